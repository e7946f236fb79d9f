//! What reading and compiling a source may take of a running program.

use crate::datum::meter::{self, Refusal};
use crate::datum::{self, Datum, Diagnostic, Source};
use crate::runtime::{ErrorKind, Failure, Mutator, Size};

/// Even a full heap leaves the compiler this much, so that a handler can use `eval`, and so can a host
/// that wants to let go of something.
const LEAST_ROOM: usize = 8 << 20;

impl Mutator {
    pub fn room_to_compile(&self) -> usize {
        self.heap.room().max(LEAST_ROOM)
    }

    /// As [`datum::read_all`], within the limit on memory, and until an interrupt.
    pub fn read_source(
        &self,
        source: &std::rc::Rc<Source>,
    ) -> Result<Result<Vec<Datum>, Diagnostic>, Failure> {
        let read = || match datum::read_all(source) {
            Err(fault) => meter::refusal(1).map_or(Ok(Err(fault)), |why| Err(self.refused(why))),
            forms => Ok(forms),
        };
        self.interrupts.watching(|| meter::within(self.room_to_compile(), read))
    }

    pub fn refused(&self, refusal: Refusal) -> Failure {
        match refusal {
            Refusal::Interrupted => {
                self.interrupts.take().expect_err("a request stays until taken")
            }
            Refusal::OutOfMemory => {
                let limit = Size(self.limits.max_memory);
                let message =
                    format!("out of memory: compiling this takes more than is left of {limit}");
                Failure::plain(ErrorKind::Exhaustion, message, &[]).after_collecting()
            }
        }
    }
}
