//! The Rust API, as a host uses it.

mod budgets;
mod copies;
mod environments;
mod errors;
mod freeing;
mod host_data;
mod host_frames;
mod images;
mod limits;
mod loading;
#[cfg(feature = "serde")]
mod serde_types;
mod structures;
mod tasks;
mod threads;
mod values;
mod workers;

use segue::{Engine, Options, Value};

/// Every test collects as often as it can.
fn engine() -> Engine {
    Engine::with_options(Options::new().gc_stress(true)).unwrap()
}

/// The value as `write` prints it, or the error's message.
fn show(engine: &Engine, text: &str) -> String {
    let written = engine.eval::<Value>(text).and_then(|value| engine.write(value));
    written.unwrap_or_else(|error| format!("error: {error}"))
}
