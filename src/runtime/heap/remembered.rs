//! The remembered set: the addresses of old words that may point into the nursery.
//!
//! The write barrier appends to a small buffer, unless a table of recent addresses shows that it has
//! done so already. A full buffer is emptied into a list that is kept free of repeats, so a loop
//! that stores and never allocates still runs in bounded space.

use std::cell::Cell;
use std::vec::Drain;

use crate::layout::WORD;
use crate::layout::context::Context;

const BUFFER_ENTRIES: usize = 2048;
const RECENT_ENTRIES: usize = 256 / WORD;

pub struct Remembered {
    /// The buffer, and after it the table of recent addresses.
    buffer: Box<[Cell<u64>]>,
    flushed: Vec<u64>,
    /// The length of `flushed` when it last had no repeats.
    distinct: usize,
}

impl Remembered {
    pub fn new(context: &Context) -> Self {
        let buffer: Box<[_]> = vec![Cell::new(0); BUFFER_ENTRIES + RECENT_ENTRIES].into();
        context.remembered_top.set(buffer.as_ptr_range().start as u64);
        context.remembered_end.set(buffer[..BUFFER_ENTRIES].as_ptr_range().end as u64);
        Self { buffer, flushed: Vec::new(), distinct: 0 }
    }

    fn buffered(&self, context: &Context) -> usize {
        (context.remembered_top.get() - self.buffer.as_ptr() as u64) as usize / WORD
    }

    /// Does what the `remember` trampoline does.
    pub fn note(&mut self, context: &Context, address: u64) {
        let recent = &self.buffer[BUFFER_ENTRIES + usize::from(address as u8) / WORD];
        if recent.replace(address) == address {
            return;
        }
        self.buffer[self.buffered(context)].set(address);
        context.remembered_top.add(WORD as u64);
        if context.remembered_top.get() == context.remembered_end.get() {
            self.flush(context);
        }
    }

    pub fn flush(&mut self, context: &Context) {
        const TOLERATED: usize = 1 << 20;
        let fresh = &self.buffer[..self.buffered(context)];
        self.flushed.extend(fresh.iter().map(Cell::get));
        context.remembered_top.set(self.buffer.as_ptr() as u64);
        if self.flushed.len() > 2 * self.distinct + TOLERATED {
            self.flushed.sort_unstable();
            self.flushed.dedup();
            self.distinct = self.flushed.len();
        }
    }

    pub fn drain(&mut self, context: &Context) -> Drain<'_, u64> {
        self.flush(context);
        self.distinct = 0;
        self.buffer[BUFFER_ENTRIES..].iter().for_each(|recent| recent.set(0));
        self.flushed.drain(..)
    }
}
