//! Literals that no program may change: those of Segue's own libraries, and those whose contents
//! the optimiser has built into code.
//!
//! A pair has no header in which to flag it as frozen. Instead all frozen literals lie in one range
//! of addresses, and every operation that changes an object checks its address against that range.
//! The collector leaves the range alone.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Heap;
use crate::layout::WORD;
use crate::layout::object::{self, CONTENTS, Kind};
use crate::runtime::memory::{Address, PAGE, Reservation, SharedContext};
use crate::runtime::{Failure, Limits, Slot, Value};

const MOST_BYTES: usize = 256 << 20;

pub struct Frozen {
    memory: Reservation,
    top: Address,
    /// The words here that point into the rest of the heap, to numbers for example.
    pub outgoing: Vec<Address>,
}

impl Frozen {
    pub fn new(context: &SharedContext) -> std::io::Result<Self> {
        let memory =
            Reservation::new(MOST_BYTES.min(Limits::allowance() / 32).next_multiple_of(PAGE))?;
        context.frozen_start.set(memory.start().bits());
        Ok(Self { top: memory.start(), memory, outgoing: Vec::new() })
    }

    pub fn region(&self) -> Range<Address> {
        self.memory.start()..self.top
    }

    pub fn bytes(&self) -> usize {
        self.memory.start().words_until(self.top) * WORD
    }
}

/// The size in words of an object that can be changed, and which of those words are values.
fn layout(object: Value) -> Option<(usize, Range<usize>)> {
    if object.as_pair().is_some() {
        return Some((2, 0..2));
    }
    let kind =
        object.kind().filter(|it| matches!(it, Kind::Vector | Kind::String | Kind::Bytevector))?;
    let words = kind.words(object::length(object.header()?));
    Some((words, CONTENTS..if kind == Kind::Vector { words } else { CONTENTS }))
}

impl Heap {
    /// A frozen copy of a literal, with the same sharing and cycles.
    pub fn freeze(&mut self, literal: Value) -> Result<Value, Failure> {
        // First give each object its place, so that a lack of room changes nothing.
        let (mut places, mut top) = (FxHashMap::default(), self.frozen.top);
        let mut pending = vec![literal];
        while let Some(object) = pending.pop() {
            let Some((words, _)) = layout(object) else { continue };
            places.entry(object.word()).or_insert_with(|| {
                pending
                    .extend(object.as_pair().into_iter().flat_map(|pair| [pair.car(), pair.cdr()]));
                pending.extend(object.as_vector().into_iter().flatten().map(Slot::get));
                let place = top;
                top = place.plus(words);
                (object, place)
            });
        }
        let bytes = self.frozen.memory.start().words_until(top) * WORD;
        self.frozen.memory.commit(bytes).map_err(|_| Failure::out_of_memory())?;
        self.frozen.top = top;
        self.context.frozen_bytes.set(bytes as u64);

        let copy_of = |value: Value| {
            // SAFETY: the loop below fills every place before any copy is looked at.
            places
                .get(&value.word())
                .map(|&(_, place)| unsafe { Value::pointer(place, value.tag()) })
        };
        for &(object, place) in places.values() {
            let (words, fields) = layout(object).expect("it has been given a place");
            // SAFETY: both have this size, and the place has just been committed.
            unsafe { object.address().copy_to(place, words) };
            for field in fields.map(|field| place.plus(field)) {
                // SAFETY: `layout` says that this word of the copy is a value.
                let slot = unsafe { Slot::at(field) };
                let value = slot.get();
                self.store(slot, copy_of(value).unwrap_or(value));
                if value.is_pointer() && copy_of(value).is_none() {
                    self.frozen.outgoing.push(field);
                }
            }
        }
        Ok(copy_of(literal).unwrap_or(literal))
    }

    /// Gives the object back, unless it is frozen.
    #[inline]
    pub fn changeable<'a>(&self, object: &'a Value) -> Result<&'a Value, Failure> {
        let offset = object.word().wrapping_sub(self.context.frozen_start.get());
        if offset < self.context.frozen_bytes.get() && object.is_pointer() {
            return Err(Failure::error(
                "cannot change a literal that code depends on:",
                &[*object],
            ));
        }
        Ok(object)
    }
}
