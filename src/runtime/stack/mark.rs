//! A mark on the stack, as Rust sees it.

use std::cell::Cell;

use crate::layout::stack::{
    MARK_CACHE, MARK_PAYLOAD, MARK_REST, MARK_TAG, MARK_WORDS, SEGMENT_TAG,
};
use crate::runtime::memory::Address;
use crate::runtime::{Contents, Slot, Value};

/// It borrows from its segment, which therefore stays mapped.
#[derive(Clone, Copy)]
pub struct Mark<'segment>(pub(super) &'segment [Cell<u64>; MARK_WORDS]);

impl<'segment> Mark<'segment> {
    pub fn address(self) -> Address {
        Address::of(self.0)
    }

    /// The fields, as `layout::stack` numbers them.
    pub fn words(self) -> &'segment [Cell<u64>; MARK_WORDS] {
        self.0
    }

    /// Whether it is not the pseudo-mark that begins a segment.
    pub fn is_real(self) -> bool {
        self.0[MARK_TAG].get() != SEGMENT_TAG
    }

    pub fn rest(self) -> &'segment Slot {
        self.slot(MARK_REST)
    }

    pub fn tag(self) -> &'segment Slot {
        self.slot(MARK_TAG)
    }

    /// The payload of a pseudo-mark is an aligned address, which looks like a fixnum.
    pub fn payload(self) -> &'segment Slot {
        self.slot(MARK_PAYLOAD)
    }

    pub fn cache(self) -> &'segment Slot {
        self.slot(MARK_CACHE)
    }

    pub fn contents(self) -> Contents {
        Contents { tag: self.tag().get(), payload: self.payload().get(), frames: self.rest().get() }
    }

    /// Only for a mark in the current segment, which every collection scans.
    pub(super) fn set_contents(self, Contents { tag, payload, frames }: Contents) {
        self.tag().overwrite(tag);
        self.payload().overwrite(payload);
        self.rest().overwrite(frames);
        self.cache().overwrite(Value::NULL);
    }

    /// Every field that holds a value.
    pub fn slots(self) -> [&'segment Slot; 4] {
        [MARK_REST, MARK_TAG, MARK_PAYLOAD, MARK_CACHE].map(|field| self.slot(field))
    }

    fn slot(self, field: usize) -> &'segment Slot {
        // SAFETY: `Segment::mark` is given only the addresses of marks. Whoever pushes one puts
        // values in the fields above, and `Stack::trace` keeps them current.
        unsafe { Slot::at(self.address().plus(field)) }
    }
}

impl PartialEq for Mark<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}
