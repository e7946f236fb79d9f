//! A native Scheme compiler and runtime with multi-shot delimited continuations.
//!
//! An `Engine` runs Scheme inside a Rust program, and [`native`] gives plain Rust closures the
//! control operators with no Scheme involved.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | none | [`native`] |
//! | `runtime` | `Engine`, for images that `segue build --image` has compiled |
//! | `compiler` | `Engine::new` and `eval` |
//! | `cli` (default) | the `segue` command |
//! | `capi` | the C interface to whatever else is there |
//! | `serde` | `Serde`, which converts the types that implement `serde`'s traits |
//!
//! `docs/embedding.md` is the manual, and `docs/architecture.md` maps the modules.

#![warn(missing_docs)]
#![cfg_attr(not(feature = "cli"), allow(unused, reason = "the command uses the rest"))]

#[cfg(feature = "capi")]
mod capi;

// cbindgen cannot parse all of the others, and would declare what they import from `asm/`.

/// cbindgen:ignore
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
/// cbindgen:ignore
#[cfg(feature = "compiler")]
mod codegen;
/// cbindgen:ignore
#[cfg(feature = "runtime")]
mod datum;
/// cbindgen:ignore
#[cfg(feature = "compiler")]
mod driver;
/// cbindgen:ignore
#[cfg(feature = "runtime")]
mod engine;
/// cbindgen:ignore
#[cfg(all(feature = "compiler", any(test, feature = "fuzzing")))]
#[doc(hidden)]
pub mod fuzzing;
/// cbindgen:ignore
#[cfg(feature = "runtime")]
mod image;
/// cbindgen:ignore
#[cfg(feature = "cli")]
mod inspect;
/// cbindgen:ignore
#[cfg(feature = "compiler")]
mod interpreter;
/// cbindgen:ignore
#[cfg(feature = "compiler")]
mod ir;
/// cbindgen:ignore
#[allow(dead_code, reason = "some of it is only for `asm/`, through build.rs")]
#[cfg(feature = "runtime")]
mod layout;
pub mod native;
/// cbindgen:ignore
#[cfg(feature = "compiler")]
mod optimize;
/// cbindgen:ignore
#[cfg(feature = "runtime")]
mod primitive;
/// cbindgen:ignore
#[cfg(feature = "runtime")]
mod runtime;
/// cbindgen:ignore
#[cfg(feature = "compiler")]
mod scheme;
/// cbindgen:ignore
#[cfg(feature = "compiler")]
mod syntax;

#[cfg(feature = "compiler")]
pub use engine::Environment;
#[cfg(feature = "serde")]
pub use engine::Serde;
#[cfg(feature = "runtime")]
pub use engine::{
    Arguments, Caller, Continuation, Engine, Error, ErrorKind, Frame, FromScheme, Interrupter,
    IntoScheme, Lent, Optional, Options, Origin, Pair, Parameters, Parcel, Program, Record, Rest,
    Result, Symbol, Task, Type, Value, Values, Vector, lend, lend_mut,
};

#[cfg(all(doctest, feature = "compiler"))]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingManual;

#[cfg(all(doctest, feature = "compiler", feature = "serde"))]
#[doc = include_str!("../docs/values.md")]
struct ValuesManual;

#[cfg(all(doctest, feature = "compiler"))]
#[doc = include_str!("../docs/scripts.md")]
struct ScriptsManual;

#[cfg(all(doctest, feature = "compiler"))]
#[doc = include_str!("../docs/tasks.md")]
struct TasksManual;

#[cfg(all(doctest, feature = "compiler"))]
#[doc = include_str!("../docs/workers.md")]
struct WorkersManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/native.md")]
struct NativeManual;
