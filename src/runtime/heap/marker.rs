//! Marks what lives in the old generation, while the nursery is empty.
//!
//! An object is white until the mark of its first word is set, grey while it waits here, and black
//! once its other words are marked and its values visited. That is all the state there is, and
//! nothing moves, so marking could stop after any object and go on later. Only an evacuation, which
//! is a second pass, must be done in one go.

use std::ops::Range;

use super::chunk::Mark;
use super::copier::{Copier, new_place};
use super::frozen::Frozen;
use super::scan::{self, Visitor};
use super::sightings::Sightings;
use super::worklist::Worklist;
use crate::layout::object::{self, PROCEDURE_CODE};
use crate::layout::stack::is_link;
use crate::layout::word::{FRAMES_TAG, PAIR_TAG, PROCEDURE_TAG};
use crate::runtime::memory::Address;
use crate::runtime::{Slot, Value};

/// A longer object is visited in parts, so that few of its elements wait at once.
const PART_WORDS: usize = 512;

pub struct Marker<'heap> {
    copier: Copier<'heap>,
    frozen: &'heap Frozen,
    frozen_region: Range<Address>,
    pub sightings: Sightings,
    /// Whether any chunk is being evacuated.
    pub evacuates: bool,
    grey: Worklist<Value>,
    /// The values of long objects, and of copies, that have yet to be visited.
    parts: Vec<Range<Address>>,
    /// Frozen literals that have yet to be visited.
    literals: Vec<Range<Address>>,
}

impl Visitor for Marker<'_> {
    #[inline(always)]
    fn visit(&mut self, value: Value) -> Option<Value> {
        match self.shade(value) {
            Shaded::Moved(copy) => return Some(copy),
            Shaded::Grey => self.grey.push(value),
            Shaded::Unchanged => {}
        }
        None
    }
}

enum Shaded {
    Unchanged,
    /// It was white until now.
    Grey,
    Moved(Value),
}

impl<'heap> Marker<'heap> {
    pub fn new(
        copier: Copier<'heap>,
        frozen: &'heap Frozen,
        sightings: Sightings,
        evacuates: bool,
    ) -> Self {
        let (grey, parts, literals) = Default::default();
        let frozen_region = frozen.region();
        Self { copier, frozen, frozen_region, sightings, evacuates, grey, parts, literals }
    }

    #[inline(always)]
    fn mark_of(&self, value: Value) -> Option<Mark<'heap>> {
        // SAFETY: the nursery is empty, so an object that is not frozen lies in a chunk.
        (value.is_pointer() && !self.frozen_region.contains(&value.address()))
            .then(|| unsafe { Mark::of(value.address()) })
    }

    #[inline(always)]
    fn shade(&mut self, value: Value) -> Shaded {
        match self.mark_of(value) {
            Some(mark) if self.evacuates && mark.is_evacuating() => {
                Shaded::Moved(self.evacuate(value))
            }
            Some(mark) if mark.claim() => Shaded::Grey,
            Some(_) => Shaded::Unchanged,
            None => {
                if let Some(symbol) = value.as_symbol() {
                    self.sightings.symbol(symbol);
                } else if value.is_pointer() {
                    self.meet_frozen(value.address());
                }
                Shaded::Unchanged
            }
        }
    }

    /// Any part of a literal keeps all of it.
    #[inline(never)]
    fn meet_frozen(&mut self, address: Address) {
        let literal = self.frozen.literal_at(address).expect("only dead literals are freed");
        if self.sightings.literals.insert(literal.start.bits()) {
            self.literals.push(literal);
        }
    }

    #[inline(never)]
    fn evacuate(&mut self, value: Value) -> Value {
        let (copy, values) = self.copier.copy(value);
        self.parts.extend((!values.is_empty()).then_some(values));
        copy
    }

    /// Where an object is now, if it lives. This is how a weak reference is updated, once marking has
    /// finished.
    pub fn survivor(&self, value: Value) -> Option<Value> {
        match self.mark_of(value) {
            Some(mark) if mark.is_evacuating() => new_place(value),
            Some(mark) if !mark.is_set() => None,
            _ => Some(value),
        }
    }

    /// Marks all that can be reached from what has been visited.
    #[inline(never)]
    pub fn finish(&mut self) {
        let (mut newest, mut last) = (None, Address::default());
        loop {
            // SAFETY: only objects of chunks turn grey, parts are values, a literal is whole objects,
            // and the old generation hands out only what has been copied into it.
            unsafe {
                if let Some(object) = self.grey.next(newest.take(), last, Value::address) {
                    (newest, last) = (self.blacken(object), object.address());
                } else if let Some(part) = self.parts.pop() {
                    newest = self.values(part);
                } else if let Some(objects) =
                    self.literals.pop().or_else(|| self.copier.old.take_unscanned())
                {
                    scan::objects(objects, self.copier.reader, self);
                } else {
                    return;
                }
            }
        }
    }

    /// Gives back an object as [`Marker::values`] does.
    ///
    /// # Safety
    ///
    /// The object must lie in a chunk.
    #[inline(always)]
    unsafe fn blacken(&mut self, object: Value) -> Option<Value> {
        let at = object.address();
        // SAFETY: its tag or its header says what its words are.
        unsafe {
            match object.tag() {
                PAIR_TAG => {
                    Mark::of(at).cover(2);
                    self.values(at..at.plus(2))
                }
                FRAMES_TAG => {
                    self.blacken_frame(at);
                    None
                }
                tag => {
                    if tag == PROCEDURE_TAG {
                        self.sightings.code(at.get(PROCEDURE_CODE));
                    }
                    let (first, words) = object::extent(at.get(0));
                    Mark::of(at).cover(words);
                    self.values(at.plus(first)..at.plus(words))
                }
            }
        }
    }

    /// A captured frame is an object of its own, which refers to the next.
    ///
    /// # Safety
    ///
    /// A frame of a hunk in a chunk must begin there.
    #[inline(never)]
    unsafe fn blacken_frame(&mut self, at: Address) {
        // SAFETY: in a hunk, a frame is followed by a link or by another frame.
        unsafe {
            let frame = self.copier.reader.at(at);
            self.sightings.code(frame.return_address());
            let is_last = is_link(frame.end().get(0));
            Mark::of(at).cover(frame.words() + usize::from(is_last));
            if is_last {
                scan::older_frames(frame.end(), self);
            } else {
                self.visit(frame.older());
            }
            frame.for_each_live_slot(|slot| self.slot(slot));
        }
    }

    /// Visits them, but gives back the first that turns grey in place of queueing it. So a car is
    /// taken up before its cdr, and the elements of a list do not pile up.
    ///
    /// # Safety
    ///
    /// Each word of the range must be a value.
    #[inline(always)]
    unsafe fn values(&mut self, Range { start, end }: Range<Address>) -> Option<Value> {
        let (mut count, mut first) = (start.words_until(end), None);
        if count > PART_WORDS {
            self.parts.push(start.plus(PART_WORDS)..end);
            count = PART_WORDS;
        }
        for index in (0..count).rev() {
            // SAFETY: the caller vouches for the word.
            let slot = unsafe { Slot::at(start.plus(index)) };
            match self.shade(slot.get()) {
                Shaded::Moved(copy) => _ = slot.overwrite(copy),
                Shaded::Grey => _ = first.replace(slot.get()).map(|later| self.grey.push(later)),
                Shaded::Unchanged => {}
            }
        }
        first
    }
}
