//! Finds what a return would go to, beyond any marks that it would only pop.

use super::Stack;
use crate::layout::stack::HIDING_TAG;
use crate::runtime::memory::Address;

/// The stack pointer and the top mark, once those marks have been popped.
pub struct Receiver {
    pointer: Address,
    mark: Address,
}

impl Stack {
    /// The receiver of the next return, unless it takes any number of values.
    pub fn taker_of_one_value(&self) -> Option<Receiver> {
        for stretch in self.survey() {
            let takes_several = match stretch.frames_and_rest().next() {
                Some(frame) => frame.takes_several(),
                None if stretch.mark.tag().get().word() == HIDING_TAG => false,
                None => continue,
            };
            let receiver = Receiver { pointer: stretch.start(), mark: stretch.mark.address() };
            return (!takes_several).then_some(receiver);
        }
        None
    }

    pub fn return_to(&mut self, Receiver { pointer, mark }: Receiver) {
        self.pop_segments_above(mark.bits());
        self.context.stack_pointer.set(pointer.bits());
        self.context.mark.set(mark.bits());
        // The receiver may lie between the marks of a bundle.
        let mark = self.top_mark();
        while pointer == mark.address()
            && !mark.rest().get().is_pointer()
            && let Some(contents) = mark.contents().popped()
        {
            mark.set_contents(contents);
        }
    }
}
