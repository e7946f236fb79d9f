//! The reference interpreter: the oracle that compiled code is tested against.
//!
//! It is a CEK machine (Felleisen and Friedman, 1986) whose environments, frames and marks are all
//! Scheme objects. So it never recurses, a capture copies nothing, and its only roots are its
//! registers. It shares the libraries and the Rust primitives with compiled
//! code, and nothing of the code generator, the trampolines or the stack.
//!
//! Two things tell it from compiled code. Its frames count against the heap's limit as well as the
//! stack's, and a frame keeps all of its procedure's variables alive, not only those still needed.

mod continuation;
mod environment;
mod machine;
mod operations;
mod program;
mod resolve;

use std::cell::RefCell;
use std::sync::Arc;

use program::{Code, SharedCode};

use crate::ir::{Global, Unit};
use crate::runtime::{Failure, Interpret, Mutator, Runtime, Stop, Value};

/// All the code of one program. It is shared, since `eval` loads more during a call.
#[derive(Default)]
pub struct Interpreter {
    code: Arc<SharedCode>,
    slots: RefCell<resolve::Slots>,
}

impl Interpreter {
    /// Gives a procedure that runs the unit's support, and returns its body as a thunk. The unit's
    /// checks that globals are defined must be explicit.
    pub fn load(&self, mutator: &mut Mutator, unit: &Unit) -> Result<Value, Failure> {
        mutator.interpret_with(self.code.clone());
        resolve::unit(&self.code, &mut self.slots.borrow_mut(), mutator, unit)
    }

    pub fn slot_of(&self, global: &Global) -> Option<u32> {
        self.slots.borrow().of_global(global)
    }
}

impl Interpret for SharedCode {
    fn call(
        &self,
        runtime: &mut Runtime,
        procedure: Value,
        arguments: &[Value],
    ) -> Result<Value, Stop> {
        machine::Machine::new(runtime, Code::new(self)).run(procedure, arguments)
    }
}
