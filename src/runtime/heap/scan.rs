//! Finds the words of objects that hold values. What becomes of each is up to a [`Visitor`].

use std::ops::Range;

use crate::layout::object::{self, CONTENTS, Kind};
use crate::layout::stack::{is_link, link};
use crate::runtime::memory::Address;
use crate::runtime::stack::Reader;
use crate::runtime::{Slot, Value};

pub trait Visitor {
    /// Keeps an object alive, and gives its new place if it has moved.
    fn visit(&mut self, value: Value) -> Option<Value>;

    #[inline(always)]
    fn slot(&mut self, slot: &Slot) {
        if let Some(moved) = self.visit(slot.get()) {
            slot.overwrite(moved);
        }
    }
}

/// Visits every word as a value, except headers and the words that a header says are not values.
///
/// # Safety
///
/// The range must hold whole objects.
#[inline(always)]
pub unsafe fn objects(objects: Range<Address>, reader: Reader, visitor: &mut impl Visitor) {
    let mut at = objects.start;
    while at < objects.end {
        // SAFETY: `at` is in the range, and at a header or a value: each case skips all else.
        at = unsafe {
            let word = at.get(0);
            match Kind::of_header(word) {
                None => {
                    visitor.slot(Slot::at(at));
                    at.plus(1)
                }
                Some(Kind::Hunk) => frames(at.plus(CONTENTS), reader, visitor),
                Some(_) => at.plus(object::extent(word).0),
            }
        };
    }
}

/// Returns the address after the hunk.
///
/// # Safety
///
/// `at` must be the contents of a hunk.
#[inline(never)]
unsafe fn frames(mut at: Address, reader: Reader, visitor: &mut impl Visitor) -> Address {
    // SAFETY: a hunk is whole frames, and then a link.
    unsafe {
        while !is_link(at.get(0)) {
            let frame = reader.at(at);
            frame.for_each_live_slot(|slot| visitor.slot(slot));
            at = frame.end();
        }
        older_frames(at, visitor);
    }
    at.plus(1)
}

/// # Safety
///
/// `at` must be the link that ends a hunk.
#[inline]
pub unsafe fn older_frames(at: Address, visitor: &mut impl Visitor) {
    // SAFETY: a link holds a value.
    unsafe {
        if let Some(moved) = visitor.visit(Value::from_word(link(at.get(0)))) {
            at.set(0, link(moved.word()));
        }
    }
}
