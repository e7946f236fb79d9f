//! The collector: Cheney's copying algorithm, for the nursery alone or for the whole heap.
//!
//! A captured frame is an object of its own, forwarded through its return-address word. So the
//! frames that a slice has already run die although their neighbours live, and slices that share
//! older frames still share them afterwards.

use std::ops::Range;

use super::old::{LargeObjects, OldSpace};
use super::{Heap, LARGE_WORDS, LEAST_THRESHOLD};
use crate::layout::context::NURSERY_SPAN;
use crate::layout::object::{self, CONTENTS, Kind, LENGTH_SHIFT, PROCEDURE_CAPTURES};
use crate::layout::stack::{is_link, link};
use crate::layout::word::{FRAMES_TAG, PAIR_TAG};
use crate::runtime::memory::Address;
use crate::runtime::stack::{Frame, Reader};
use crate::runtime::{Slot, Value};

/// One collection in progress. The owners of roots show each of them to it exactly once.
pub struct Tracer<'heap> {
    old: &'heap mut OldSpace,
    large: &'heap mut LargeObjects,
    /// The addresses being collected, as a start and a length.
    condemned: (u64, u64),
    major: bool,
    reader: Reader,
}

impl Heap {
    /// Collects, and returns whether it was a major collection.
    ///
    /// # Safety
    ///
    /// `roots` must trace every value outside the heap that will be used again. A minor collection
    /// may skip those written through [`Heap::store`].
    pub(in crate::runtime) unsafe fn collect(
        &mut self,
        force_major: bool,
        roots: impl FnOnce(&mut Tracer<'_>),
    ) -> bool {
        let outside = self.symbols.bytes();
        let (before, young) = (self.old_bytes(), self.nursery.used(&self.context));
        let count = self.counters.minor_collections + self.counters.major_collections;
        // Stress makes major collections often, but not so often that a large heap takes hours.
        let stressed = self.stress && count.is_multiple_of(4 + before as u64 / 4096);
        let major = force_major
            || stressed
            || before + outside > self.threshold
            || self.resources.want_major_collection();

        let from_space = if major { self.old.evacuate() } else { Vec::new() };
        // Every address but those of the frozen literals, as one range that starts at their end and
        // wraps around.
        let all_but_frozen =
            (self.frozen.region().end.bits(), u64::MAX - self.frozen.bytes() as u64);
        let condemned = if major { all_but_frozen } else { (self.nursery.start(), NURSERY_SPAN) };
        let mut tracer = Tracer {
            old: &mut self.old,
            large: &mut self.large,
            condemned,
            major,
            reader: self.reader,
        };
        let remembered = self.remembered.drain(&self.context);
        if major {
            drop(remembered);
            tracer.large.forget_unscanned();
            // SAFETY: these are fields of frozen literals, which never move.
            self.frozen.outgoing.iter().for_each(|&word| tracer.slot(unsafe { Slot::at(word) }));
        } else {
            // SAFETY: the barrier notes only words of old objects and context slots, which stay
            // where they are until a major collection, and that empties the set.
            remembered.for_each(|word| tracer.slot(unsafe { Slot::at(Address::new(word)) }));
        }
        roots(&mut tracer);
        self.foreign.iter_mut().for_each(|root| tracer.value(root));
        tracer.finish();
        self.identities.update(major, |value| tracer.survivor(value));
        self.resources.update(major, |value| tracer.survivor(value));

        let survivors = if major { young / 32 } else { self.old_bytes() - before };
        self.counters.bytes_allocated += young as u64;
        self.counters.peak_bytes = self.counters.peak_bytes.max((before + young) as u64);
        if major {
            self.large.sweep();
            let live = self.old_bytes() + outside;
            let ceiling = self.max_bytes.max(live + self.max_bytes / 16);
            self.threshold = (3 * live).max(LEAST_THRESHOLD).min(ceiling);
            self.old.recycle(from_space, self.threshold, self.stress);
            self.counters.major_collections += 1;
        } else {
            self.counters.bytes_promoted += survivors as u64;
            self.counters.minor_collections += 1;
        }
        self.nursery.empty(&self.context, survivors, self.max_bytes);
        major
    }

    /// Just after a collection, makes sure that compiled code can allocate this much at once.
    pub(in crate::runtime) fn make_room(&mut self, bytes: usize) -> std::io::Result<()> {
        self.nursery.make_room(&self.context, bytes)
    }
}

impl Tracer<'_> {
    pub fn is_major(&self) -> bool {
        self.major
    }

    pub fn value(&mut self, root: &mut Value) {
        if self.is_condemned(*root) {
            *root = self.copy(*root);
        }
    }

    #[inline]
    pub(in crate::runtime) fn slot(&mut self, slot: &Slot) {
        if self.is_condemned(slot.get()) {
            slot.overwrite(self.copy(slot.get()));
        }
    }

    /// Traces a frame's live slots, and returns the address after it.
    #[inline]
    pub(in crate::runtime) fn frame(&mut self, frame: Frame) -> Address {
        frame.for_each_live_slot(|slot| self.slot(slot));
        frame.end()
    }

    #[inline]
    fn is_condemned(&self, value: Value) -> bool {
        value.word().wrapping_sub(self.condemned.0) < self.condemned.1 && value.is_pointer()
    }

    /// Where an object is now, once tracing has finished.
    fn survivor(&self, value: Value) -> Option<Value> {
        if !self.is_condemned(value) || self.large.is_reached(value.address()) {
            return Some(value);
        }
        forwarded(value)
    }

    #[inline(always)]
    fn copy(&mut self, value: Value) -> Value {
        if value.tag() == FRAMES_TAG {
            return self.copy_frames(value);
        }
        if let Some(moved) = forwarded(value) {
            return moved;
        }
        let from = value.address();
        // SAFETY: `value` points to a whole object that has not moved yet. It is a pair, or else
        // its header gives its size, and `allocate` gives that much room.
        unsafe {
            let first = from.get(0);
            let to = if value.tag() == PAIR_TAG {
                let to = self.old.allocate(2);
                from.copy_to(to, 2);
                to
            } else {
                let kind = Kind::of_header(first).expect("all objects but pairs have headers");
                let words = kind.words(object::length(first));
                if words >= LARGE_WORDS && self.large.reach(from) {
                    return value;
                }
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
                to
            };
            from.set(0, forwarding_word(to));
            Value::pointer(to, value.tag())
        }
    }

    /// Copies a run of frames, as far as its link or the first frame that has moved already.
    ///
    /// In a frame that has moved, the return address is replaced by the complement of a forwarding
    /// word. That is negative, as a link is. But a link is the complement of a value, and no value
    /// looks like a forwarding word, so the two can be told apart.
    #[inline(never)]
    fn copy_frames(&mut self, frames: Value) -> Value {
        let is_moved = |word| is_link(word) && link(word) as u8 == Kind::Forwarded as u8;
        let first = frames.address();
        // SAFETY: `frames` points into a hunk, which is whole frames and then a link. So a word that
        // follows a frame and is not negative begins another. The copy has room for them all.
        unsafe {
            if is_moved(first.get(0)) {
                return Value::from_word((link(first.get(0)) >> LENGTH_SHIFT) + FRAMES_TAG);
            }
            let mut end = first;
            while !is_link(end.get(0)) {
                end = self.reader.at(end).end();
            }
            let words = first.words_until(end);
            let hunk = self.old.allocate(Kind::Hunk.words(words + 1));
            hunk.set(0, Kind::Hunk.header(words + 1));
            let to = hunk.plus(CONTENTS);
            first.copy_to(to, words + 1);
            if is_moved(end.get(0)) {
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

    fn finish(&mut self) {
        while let Some(objects) = self.old.take_unscanned().or_else(|| self.large.take_unscanned())
        {
            // SAFETY: both spaces hand out what they have allocated, which has been filled since.
            unsafe { self.scan(objects) };
        }
    }

    /// Traces every word as a value, except headers and the words that a header says are not
    /// values.
    ///
    /// # Safety
    ///
    /// The range must hold whole objects.
    unsafe fn scan(&mut self, objects: Range<Address>) {
        let mut at = objects.start;
        while at < objects.end {
            // SAFETY: `at` is in the range, and at a header or a value: each case skips all else.
            at = unsafe {
                let word = at.get(0);
                match Kind::of_header(word) {
                    None => {
                        self.slot(Slot::at(at));
                        at.plus(1)
                    }
                    Some(Kind::Procedure) => at.plus(PROCEDURE_CAPTURES),
                    Some(Kind::Hunk) => self.scan_frames(at.plus(CONTENTS)),
                    Some(kind) if kind.is_raw() => at.plus(kind.words(object::length(word))),
                    Some(_) => at.plus(CONTENTS),
                }
            };
        }
    }

    /// # Safety
    ///
    /// `at` must be the contents of a hunk.
    unsafe fn scan_frames(&mut self, mut at: Address) -> Address {
        // SAFETY: a hunk is whole frames, and then a link that holds a value.
        unsafe {
            while !is_link(at.get(0)) {
                at = self.frame(self.reader.at(at));
            }
            let mut older = Value::from_word(link(at.get(0)));
            self.value(&mut older);
            at.set(0, link(older.word()));
        }
        at.plus(1)
    }
}

#[inline]
fn forwarding_word(to: Address) -> u64 {
    to.bits() << LENGTH_SHIFT | Kind::Forwarded as u64
}

/// Where a condemned object has moved to, if it has.
#[inline]
fn forwarded(value: Value) -> Option<Value> {
    // SAFETY: condemned memory stays mapped until the collection ends, and only `copy` writes a
    // forwarding word, once the copy is whole.
    unsafe {
        let first = value.address().get(0);
        (first as u8 == Kind::Forwarded as u8)
            .then(|| Value::from_word((first >> LENGTH_SHIFT) + value.tag()))
    }
}
