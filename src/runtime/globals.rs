//! The slots after the context, which hold the program's global variables and constants.

use std::io;

use super::memory::SharedContext;
use super::{Slot, Tracer, Value};

pub struct Globals {
    context: SharedContext,
    count: u32,
    reserved: u32,
    /// Those that compiled code assigns with no write barrier.
    unbarriered: Vec<u32>,
}

impl Globals {
    pub(super) fn new(context: SharedContext) -> Self {
        Self { context, count: 0, reserved: 0, unbarriered: Vec::new() }
    }

    pub(super) fn count(&self) -> u32 {
        self.count
    }

    /// Gets the memory for this many, so that [`Globals::grow_to`] cannot fail.
    pub(super) fn reserve(&mut self, count: u32) -> io::Result<()> {
        self.context.commit_slots(count)?;
        self.reserved = self.reserved.max(count);
        Ok(())
    }

    pub(super) fn grow_to(&mut self, count: u32) {
        assert!(count <= self.reserved);
        self.count = self.count.max(count);
    }

    /// Has every collection look at this slot.
    pub(super) fn make_root(&mut self, number: u32) {
        self.unbarriered.push(number);
    }

    #[inline]
    pub fn slot(&self, number: u32) -> &Slot {
        assert!(number < self.count);
        // SAFETY: `reserve` has committed the word, `context` keeps it mapped, and `trace` keeps
        // its value current.
        unsafe { Slot::at(self.context.slot(number)) }
    }

    #[inline]
    pub fn get(&self, number: u32) -> Value {
        self.slot(number).get()
    }

    /// As [`Globals::get`], for a slot that the compiler may only have numbered so far.
    pub fn get_if_loaded(&self, number: u32) -> Option<Value> {
        (number < self.count).then(|| self.get(number))
    }

    pub(super) fn trace(&self, tracer: &mut Tracer<'_>) {
        if tracer.is_major() {
            (0..self.count).for_each(|number| tracer.slot(self.slot(number)));
        } else {
            self.unbarriered.iter().for_each(|&number| tracer.slot(self.slot(number)));
        }
    }
}
