//! What the compiler knows of each primitive: its name, arity and effect.
//!
//! `runtime::primitives` defines them, under the same names. A name that starts with `%` is for
//! Segue's own libraries, and may trust its arguments.

mod control;
mod data;
mod network;
mod numbers;
mod system;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::layout::Arity;

/// The most that a call can do, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Returns, whatever its arguments. A call whose value is not used can be dropped.
    None,
    /// May raise an error, but changes nothing.
    Raises,
    /// May change an object or the world. Other threads may run meanwhile, if it waits for a socket.
    Writes,
    /// Calls a procedure or moves the stack, so it matters that a tail call stays one.
    Control,
}

type Row = (&'static str, Arity, Effect);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Primitive(&'static Row);

impl Primitive {
    pub fn all() -> impl Iterator<Item = Self> {
        let tables = [control::ROWS, data::ROWS, network::ROWS, numbers::ROWS, system::ROWS];
        tables.into_iter().flatten().map(Self)
    }

    pub fn named(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, Primitive>> =
            LazyLock::new(|| Primitive::all().map(|each| (each.name(), each)).collect());
        BY_NAME.get(name).copied()
    }

    /// The primitive for a name that the compiler itself spells, not a program.
    pub fn known(name: &str) -> Self {
        Self::named(name).expect("the compiler names only real primitives")
    }

    pub fn name(self) -> &'static str {
        self.0.0
    }

    pub fn arity(self) -> Arity {
        self.0.1
    }

    pub fn effect(self) -> Effect {
        self.0.2
    }
}

/// The `ad` of `cadr`, for `car`, `cdr` and their compositions.
pub fn pair_path(name: &str) -> Option<&str> {
    let path = name.strip_prefix('c')?.strip_suffix('r')?;
    (!path.is_empty() && path.bytes().all(|step| matches!(step, b'a' | b'd'))).then_some(path)
}
