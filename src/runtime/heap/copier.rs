//! Copies objects into the old generation: the survivors of the nursery, and those of a chunk that
//! is evacuated.
//!
//! Survivors are copied depth first. The parts of a structure then lie together, so that walking it
//! is quick, and its death leaves one hole and not many.
//!
//! A captured frame is an object of its own, forwarded through its return-address word. So the
//! frames that a slice has already run die although their neighbours live, and slices that share
//! older frames still share them afterwards.

use std::ops::Range;

use super::old::OldSpace;
use super::scan::{self, Visitor};
use super::worklist::Worklist;
use crate::layout::context::NURSERY_SPAN;
use crate::layout::object::{self, CAR, CDR, CONTENTS, Kind, LENGTH_SHIFT};
use crate::layout::stack::{is_link, link};
use crate::layout::word::{FRAMES_TAG, PAIR_TAG};
use crate::runtime::Value;
use crate::runtime::memory::Address;
use crate::runtime::stack::Reader;

pub struct Copier<'heap> {
    pub old: &'heap mut OldSpace,
    pub reader: Reader,
    /// Where the nursery starts.
    nursery: u64,
    /// The fields of copies that still point into the nursery, each with its value.
    waiting: Worklist<(Address, Value)>,
}

/// It empties the nursery.
impl Visitor for Copier<'_> {
    #[inline(always)]
    fn visit(&mut self, value: Value) -> Option<Value> {
        self.is_young(value).then(|| self.promote(value))
    }
}

impl<'heap> Copier<'heap> {
    pub fn new(old: &'heap mut OldSpace, reader: Reader, nursery: u64) -> Self {
        Self { old, reader, nursery, waiting: Worklist::default() }
    }

    #[inline(always)]
    fn is_young(&self, value: Value) -> bool {
        value.word().wrapping_sub(self.nursery) < NURSERY_SPAN && value.is_pointer()
    }

    /// Copies all of the nursery that can be reached from the new objects of the old generation.
    pub fn finish(&mut self) {
        while let Some(objects) = self.old.take_unscanned() {
            // SAFETY: it hands out what it has allocated, which has been filled since.
            unsafe { scan::objects(objects, self.reader, self) };
        }
    }

    /// Where an object is now, if it lives, once copying has finished.
    pub fn survivor(&self, value: Value) -> Option<Value> {
        if self.is_young(value) { new_place(value) } else { Some(value) }
    }

    /// Copies a young object and all that it leads to, but for what captured frames lead to.
    #[inline(never)]
    fn promote(&mut self, object: Value) -> Value {
        let mut promoted = object.word();
        let (mut field, mut object) = (Address::new(&raw mut promoted as u64), object);
        // SAFETY: `field` holds `object`, and each word of the range that `copy` gives is a value.
        unsafe {
            loop {
                let (copy, Range { start, mut end }) = self.copy(object);
                field.set(0, copy.word());
                let mut first = None;
                while end > start {
                    end = end.minus(1);
                    let value = Value::from_word(end.get(0));
                    if self.is_young(value)
                        && let Some(later) = first.replace((end, value))
                    {
                        self.waiting.push(later);
                    }
                }
                let next = self.waiting.next(first, object.address(), |(_, young)| young.address());
                let Some(next) = next else { break };
                (field, object) = next;
            }
            Value::from_word(promoted)
        }
    }

    /// Gives the copy, and those of its words that hold values which have yet to be visited.
    #[inline(always)]
    pub fn copy(&mut self, value: Value) -> (Value, Range<Address>) {
        let from = value.address();
        if value.tag() == FRAMES_TAG {
            return (self.copy_frames(value), from..from);
        }
        if let Some(moved) = forwarded(value) {
            return (moved, from..from);
        }
        // SAFETY: `value` points to a whole object that has not moved yet. It is a pair, or else
        // its header gives its size, and `allocate` gives that much room.
        unsafe {
            let (to, first, words) = if value.tag() == PAIR_TAG {
                let to = self.old.allocate(2);
                // Word by word, since a wider store would hold up the loads that follow.
                [CAR, CDR].iter().for_each(|&half| to.set(half, from.get(half)));
                (to, 0, 2)
            } else {
                let (first, words) = object::extent(from.get(0));
                let to = self.old.allocate(words);
                // Most objects are shorter than a call of `memmove` is worth.
                match words {
                    2..=4 => {
                        [0, words - 2].iter().for_each(|&at| from.plus(at).copy_to(to.plus(at), 2))
                    }
                    5..=8 => {
                        [0, words - 4].iter().for_each(|&at| from.plus(at).copy_to(to.plus(at), 4))
                    }
                    _ => from.copy_to(to, words),
                }
                (to, first, words)
            };
            from.set(0, forwarding_word(to));
            (Value::pointer(to, value.tag()), to.plus(first)..to.plus(words))
        }
    }

    /// Copies a run of frames, as far as its link or the first frame that has moved already.
    #[inline(never)]
    fn copy_frames(&mut self, frames: Value) -> Value {
        let first = frames.address();
        // SAFETY: `frames` points into a hunk, which is whole frames and then a link. So a word that
        // follows a frame and is not negative begins another. The copy has room for them all.
        unsafe {
            if let Some(moved) = moved_frame(first.get(0)) {
                return moved;
            }
            let mut end = first;
            while !is_link(end.get(0)) {
                end = self.reader.at(end).end();
            }
            let words = first.words_until(end);
            let hunk = self.old.allocate_unscanned(Kind::Hunk.words(words + 1));
            hunk.set(0, Kind::Hunk.header(words + 1));
            let to = hunk.plus(CONTENTS);
            first.copy_to(to, words + 1);
            if moved_frame(end.get(0)).is_some() {
                // The next frame has moved already. Link to its old address, which the scan of this
                // hunk will forward to the new one.
                to.set(words, link(Value::pointer(end, FRAMES_TAG).word()));
            }
            let mut offset = 0;
            while offset < words {
                first.set(offset, link(forwarding_word(to.plus(offset))));
                offset = to.words_until(self.reader.at(to.plus(offset)).end());
            }
            Value::pointer(to, FRAMES_TAG)
        }
    }
}

#[inline]
fn forwarding_word(to: Address) -> u64 {
    to.bits() << LENGTH_SHIFT | Kind::Forwarded as u64
}

/// Where the frame that began with this word has moved to, if it has.
///
/// In a frame that has moved, the return address is replaced by the complement of a forwarding
/// word. That is negative, as a link is. But a link is the complement of a value, and no value
/// looks like a forwarding word, so the two can be told apart.
#[inline]
fn moved_frame(first: u64) -> Option<Value> {
    // SAFETY: only `copy_frames` writes such a word, with the address of the frame's copy.
    (is_link(first) && link(first) as u8 == Kind::Forwarded as u8)
        .then(|| unsafe { Value::from_word((link(first) >> LENGTH_SHIFT) + FRAMES_TAG) })
}

/// As [`forwarded`], for a captured frame too.
pub fn new_place(value: Value) -> Option<Value> {
    if value.tag() != FRAMES_TAG {
        return forwarded(value);
    }
    // SAFETY: what is copied from stays mapped until the pass ends.
    moved_frame(unsafe { value.address().get(0) })
}

/// Where an object that is to be copied has moved to, if it has.
#[inline]
fn forwarded(value: Value) -> Option<Value> {
    // SAFETY: what is copied from stays mapped until the pass ends, and only `copy` writes a
    // forwarding word, once the copy is whole.
    unsafe {
        let first = value.address().get(0);
        (first as u8 == Kind::Forwarded as u8)
            .then(|| Value::from_word((first >> LENGTH_SHIFT) + value.tag()))
    }
}
