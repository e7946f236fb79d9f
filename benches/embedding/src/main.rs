//! Times Segue as a library beside its peers, in one run. An argument selects the rows that contain
//! it. The arguments `waiting`, `evals` and `reloads` measure memory instead.

mod awaiting;
mod calls;
mod memory;
mod switch;

use std::time::Instant;

use awaiting::Body;

const OPERATIONS: u64 = 500_000;
const ROUNDS: usize = 15;

/// Does an operation as often as it is told.
type Repeat = Box<dyn Fn(u64)>;

/// One operation, in Segue and in a peer. Setting up is not timed.
struct Row {
    operation: &'static str,
    segue: fn() -> Repeat,
    peer_name: &'static str,
    peer: fn() -> Repeat,
}

const ROWS: &[Row] = &[
    Row {
        operation: "suspend and extend",
        segue: || Box::new(switch::segue),
        peer_name: "corosensei",
        peer: || Box::new(switch::corosensei),
    },
    Row {
        operation: "Scheme calls Rust",
        segue: calls::scheme::to_rust,
        peer_name: "mlua",
        peer: calls::lua::to_rust,
    },
    Row {
        operation: "Rust calls Scheme",
        segue: calls::scheme::from_rust,
        peer_name: "mlua",
        peer: calls::lua::from_rust,
    },
    Row {
        operation: "a plain function calls back",
        segue: calls::scheme::callback,
        peer_name: "mlua",
        peer: calls::lua::callback,
    },
    Row {
        operation: "a suspendable function calls back",
        segue: calls::scheme::suspendable_callback,
        peer_name: "mlua, not suspendable",
        peer: calls::lua::callback,
    },
    Row {
        operation: "Rust awaits Scheme",
        segue: || awaiting::scheme(Body::Adds),
        peer_name: "mlua",
        peer: || awaiting::lua(Body::Adds, 0),
    },
    Row {
        operation: "Rust awaits Scheme",
        segue: || awaiting::scheme(Body::Adds),
        peer_name: "mlua, with a pool",
        peer: || awaiting::lua(Body::Adds, 16),
    },
    Row {
        operation: "Rust awaits Scheme, which awaits a ready future",
        segue: || awaiting::scheme(Body::Awaits(0)),
        peer_name: "mlua",
        peer: || awaiting::lua(Body::Awaits(0), 0),
    },
    Row {
        operation: "Rust awaits Scheme, which awaits a ready future",
        segue: || awaiting::scheme(Body::Awaits(0)),
        peer_name: "mlua, with a pool",
        peer: || awaiting::lua(Body::Awaits(0), 16),
    },
    Row {
        operation: "Rust awaits Scheme, which has to wait once",
        segue: || awaiting::scheme(Body::Awaits(1)),
        peer_name: "mlua",
        peer: || awaiting::lua(Body::Awaits(1), 0),
    },
    Row {
        operation: "Rust awaits Scheme, which has to wait once",
        segue: || awaiting::scheme(Body::Awaits(1)),
        peer_name: "mlua, with a pool",
        peer: || awaiting::lua(Body::Awaits(1), 16),
    },
];

fn nanoseconds_each(repeat: &Repeat) -> f64 {
    let start = Instant::now();
    repeat(OPERATIONS);
    start.elapsed().as_secs_f64() * 1e9 / OPERATIONS as f64
}

fn main() {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    match wanted.as_str() {
        "waiting" => memory::waiting(),
        "evals" => memory::evals(),
        "reloads" => memory::reloads(),
        _ => time(&wanted),
    }
}

fn time(wanted: &str) {
    println!("| Operation | Segue, ns | Peer | Peer, ns | Ratio |");
    println!("| --- | --- | --- | --- | --- |");
    for Row { operation, segue, peer_name, peer } in ROWS {
        if !operation.contains(wanted) {
            continue;
        }
        let (segue, peer) = (segue(), peer());
        // The two take turns, so that both meet the same noise, and each keeps its best round.
        let (mut ours, mut theirs) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..ROUNDS {
            ours = ours.min(nanoseconds_each(&segue));
            theirs = theirs.min(nanoseconds_each(&peer));
        }
        println!("| {operation} | {ours:.2} | {peer_name} | {theirs:.2} | {:.2} |", ours / theirs);
    }
}
