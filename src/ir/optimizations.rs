//! A switch for each optimisation, so that `benches/passes` can measure what it is worth.

use serde::{Deserialize, Serialize};

macro_rules! optimizations {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Optimization {
            $($(#[$doc])* $variant,)*
        }

        impl Optimization {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }
        }
    };
}

optimizations! {
    Clauses "clauses",
    Specialize "specialize",
    /// The part of `Specialize` that sends an operation straight to a known handler.
    Handlers "handlers",
    /// The part of `Specialize` that unfolds a small recursion once into itself.
    Doubling "doubling",
    Reads "reads",
    Tidy "tidy",
    Joins "joins",
    Escapes "escapes",
    /// The part of `Escapes` that treats a `call/cc` as a `let/ec` where that is sound.
    CallCc "call-cc",
    Hiding "hiding",
    Unshared "unshared",
    Mirror "mirror",
    Versions "versions",
}

/// Those that are switched on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Optimizations(u32);

impl Optimizations {
    pub const ALL: Self = Self(u32::MAX);
    pub const NONE: Self = Self(0);

    pub fn has(self, optimization: Optimization) -> bool {
        self.0 & 1 << optimization as u32 != 0
    }

    pub fn without(self, optimization: Optimization) -> Self {
        Self(self.0 & !(1 << optimization as u32))
    }
}

impl Default for Optimizations {
    fn default() -> Self {
        Self::ALL
    }
}
