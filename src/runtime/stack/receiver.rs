//! Finds what a return would go to, beyond any marks that it would only pop.

use super::Stack;
use crate::layout::stack::{HIDING_TAG, MARK_REST, MARK_TAG};
use crate::runtime::Value;
use crate::runtime::memory::Address;

/// The stack pointer and the top mark, once those marks have been popped.
pub struct Receiver {
    pointer: Address,
    mark: Address,
}

impl Stack {
    /// The receiver of the next return, unless it takes any number of values.
    pub fn taker_of_one_value(&self) -> Option<Receiver> {
        for (pointer, mark) in (0..self.segments.len()).rev().flat_map(|at| self.stretches(at)) {
            let captured = || self.reader.chain(Value::from_word(mark.get(MARK_REST))).next();
            let takes_several =
                match (pointer < mark).then(|| self.reader.at(pointer)).or_else(captured) {
                    Some(frame) => frame.takes_several(),
                    None if mark.get(MARK_TAG) == HIDING_TAG => false,
                    None => continue,
                };
            return (!takes_several).then_some(Receiver { pointer, mark });
        }
        None
    }

    pub fn return_to(&mut self, Receiver { pointer, mark }: Receiver) {
        self.pop_segments_above(mark.bits());
        self.context.stack_pointer.set(pointer.bits());
        self.context.mark.set(mark.bits());
    }
}
