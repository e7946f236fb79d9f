//! How values, objects, frames, marks and the context lie in memory.
//!
//! This is the one source for the runtime, the code generator and, through `build.rs`, `asm/`.

mod arity;
pub mod context;
pub mod object;
pub mod port;
pub mod stack;
mod strategy;
pub mod word;

pub use arity::Arity;
pub use strategy::Strategy;

/// Bytes in a word. Every object and frame is a whole number of words.
pub const WORD: usize = 8;
