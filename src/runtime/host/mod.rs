//! What a runtime and its owner ask of each other.

mod calls;
mod roots;

pub use calls::{Action, Callback, Calls, Extra, Hooks, HostFrame, Panic, Received, Reply};
pub use roots::{Held, Roots};

use std::any::Any;
use std::rc::Rc;

use super::{Failure, Globals, Mutator, Uncaught, Value};
use crate::datum::Datum;

/// Something of the compiler's that lasts while this does, and that only it can look inside.
pub type Handle = Rc<dyn Any>;

/// What a runtime asks of its owner.
pub trait Host {
    /// The environment with these imports, or without any the interactive one.
    fn environment(
        &self,
        _: &mut Mutator,
        _import_sets: Option<&[Datum]>,
    ) -> Result<Handle, Failure> {
        Err(no_compiler())
    }

    /// A procedure that runs what the form needs first, and returns the form as a thunk.
    fn compile(&self, _: &mut Mutator, _form: &Datum, _in: Handle) -> Result<Value, Failure> {
        Err(no_compiler())
    }

    /// Before a major collection, lets go of the definitions that no later code can mention. Gives
    /// the size of those that are left.
    fn forget_unreachable(&self, _: &Globals, _images_freed: u64) -> usize {
        0
    }

    /// The support of the newest unit has run to its end. Until then the unit may yet be withdrawn.
    fn support_has_run(&self) {}

    fn report(&self, error: &Uncaught);
}

pub fn no_compiler() -> Failure {
    Failure::error("this engine has no compiler", &[])
}
