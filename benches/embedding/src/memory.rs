//! What a host's process holds while calls wait, and while it compiles one thing after another.

use std::future::pending;
use std::pin::Pin;
use std::task::{Context, Waker};

use segue::{Engine, Result, Value};

const WAITING_CALLS: usize = 100_000;

fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    size.trim().trim_end_matches(" kB").parse::<usize>().unwrap() << 10
}

pub fn waiting() {
    let engine = Engine::new().unwrap();
    engine.define_async("never", |_, ()| pending::<Result<i64>>()).unwrap();
    let request: Value = engine.eval("(lambda (n) (+ n (never)))").unwrap();
    let before = resident_bytes();
    let start = |n| {
        let mut task = engine.call_async::<i64>(&request, (n,));
        assert!(Pin::new(&mut task).poll(&mut Context::from_waker(Waker::noop())).is_pending());
        task
    };
    let tasks = Vec::from_iter((0..WAITING_CALLS).map(start));
    println!(
        "{} waiting calls take {} bytes each",
        tasks.len(),
        (resident_bytes() - before) / tasks.len()
    );
}

pub fn evals() {
    let engine = Engine::new().unwrap();
    peaks("evals", 1_000_000, |n| {
        engine.eval(&format!("(list 'name-{n} \"text\" (lambda () {n}))"))
    });
}

/// Of a script of 3 KB, each time into a new environment.
pub fn reloads() {
    let part = |n| {
        format!(
            "(define-record-type unit{n} (make{n} x hp) unit{n}? (x x{n} set-x{n}!) (hp hp{n}))
             (define-syntax twice{n} (syntax-rules () ((_ e) (begin e e))))
             (define (tick{n} units)
               (for-each (lambda (u) (when (> (hp{n} u) 0) (twice{n} (set-x{n}! u (+ (x{n} u) 1.5))))) units)
               (case (length units) ((0) 'none) ((1 2) \"few\") (else '(very many))))"
        )
    };
    let (engine, script) = (Engine::new().unwrap(), String::from_iter((0..8).map(part)));
    peaks("reloads", 10_000, |_| {
        let environment = engine.environment("(scheme base)")?;
        engine.call(&environment.compile("units.scm", &script)?, ())
    });
}

/// Prints the most that is resident in each fifth of the run.
fn peaks(name: &str, count: usize, step: impl Fn(usize) -> Result<()>) {
    let peak = |fifth: usize| {
        let sizes = (fifth * count / 5..(fifth + 1) * count / 5).filter_map(|n| {
            step(n).unwrap();
            n.is_multiple_of(count / 1000).then(resident_bytes)
        });
        format!("{} MB", sizes.max().unwrap() >> 20)
    };
    println!("{count} {name}: {}", Vec::from_iter((0..5).map(peak)).join(", "));
}
