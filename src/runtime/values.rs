//! Returning several values, or none.
//!
//! They travel as one tuple. Whoever returns it first looks at the descriptor of the frame that
//! will get it, so a return of one value, and the code that receives it, check nothing.

use super::machine::{Next, RETURN};
use super::{ErrorKind, Failure, Runtime};

impl Failure {
    pub fn value_count(expected: usize, got: usize) -> Self {
        let plural = if expected == 1 { "" } else { "s" };
        Self::plain(
            ErrorKind::General,
            format!("expected {expected} value{plural}, got {got}"),
            &[],
        )
    }
}

impl Runtime {
    /// The service for a tuple that the next frame refuses, or that must first pass marks.
    pub(super) fn return_values(&mut self) -> Result<Next, Failure> {
        let Some(receiver) = self.stack.taker_of_one_value() else { return Ok(RETURN) };
        // The error belongs to the receiver, outside any handler that the values have left.
        self.stack.return_to(receiver);
        Err(Failure::value_count(1, self.arguments[0].to_values().len()))
    }
}
