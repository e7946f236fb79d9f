//! What a runtime and its owner ask of each other.

mod calls;
mod roots;

pub use calls::{Action, Callback, Calls, Hooks, HostFrame, Received, Reply};
pub use roots::{Held, Roots};

use super::{Failure, Mutator, Uncaught, Value};
use crate::datum::Datum;

/// What a runtime asks of its owner.
pub trait Host {
    /// The number of the environment with these imports, or without any of the interactive one.
    fn environment(&self, _: &Mutator, _import_sets: Option<&[Datum]>) -> Result<u32, Failure> {
        Err(no_compiler())
    }

    /// A procedure that runs what the form needs first, and returns the form as a thunk.
    fn compile(&self, _: &mut Mutator, _form: &Datum, _environment: u32) -> Result<Value, Failure> {
        Err(no_compiler())
    }

    /// The support of the newest unit has run to its end. Until then the unit may yet be withdrawn.
    fn support_has_run(&self) {}

    fn report(&self, error: &Uncaught);
}

fn no_compiler() -> Failure {
    Failure::error("this engine has no compiler", &[])
}
