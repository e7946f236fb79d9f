//! Literals that no program may change: those of Segue's own libraries, and those whose contents
//! the optimiser has built into code.
//!
//! A pair has no header in which to flag it as frozen. Instead all frozen literals lie in one range
//! of addresses, and every operation that changes an object checks its address against that range.
//! They never move, and each is freed whole once nothing leads to any part of it.

use std::collections::BTreeMap;
use std::ops::Range;

use range_alloc::RangeAllocator;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Heap;
use super::nursery::POISON;
use crate::layout::WORD;
use crate::layout::object::{self, CONTENTS, Kind};
use crate::runtime::memory::{Address, PAGE, Reservation, SharedContext};
use crate::runtime::{Failure, Limits, Slot, Value};

const MOST_BYTES: usize = 256 << 20;

/// What the tables take for each literal.
const ENTRY_BYTES: usize = 48;

pub struct Frozen {
    memory: Reservation,
    /// In words.
    offsets: RangeAllocator<usize>,
    /// No literal has ever lain beyond this.
    top: Address,
    /// The end of each literal, by its start.
    literals: BTreeMap<Address, Address>,
    bytes: usize,
}

impl Frozen {
    pub fn new(context: &SharedContext) -> std::io::Result<Self> {
        let bytes = MOST_BYTES.min(Limits::allowance() / 32).next_multiple_of(PAGE);
        let (memory, offsets) = (context.reserve(bytes)?, RangeAllocator::new(0..bytes / WORD));
        context.frozen_start.set(memory.start().bits());
        Ok(Self { top: memory.start(), memory, offsets, literals: BTreeMap::new(), bytes: 0 })
    }

    pub fn region(&self) -> Range<Address> {
        self.memory.start()..self.top
    }

    pub fn literals(&self) -> impl Iterator<Item = Range<Address>> {
        self.literals.iter().map(|(&start, &end)| start..end)
    }

    pub fn literal_at(&self, address: Address) -> Option<Range<Address>> {
        let (&start, &end) = self.literals.range(..=address).next_back()?;
        (address < end).then_some(start..end)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    fn allocate(&mut self, words: usize) -> Option<Address> {
        let room = self.offsets.allocate_range(words).ok()?;
        if self.memory.commit(room.end * WORD).is_err() {
            self.offsets.free_range(room);
            return None;
        }
        let start = self.memory.start().plus(room.start);
        self.literals.insert(start, start.plus(words));
        self.top = self.top.max(start.plus(words));
        self.bytes += words * WORD + ENTRY_BYTES;
        Some(start)
    }

    /// Frees the literals that do not start at one of these addresses.
    pub fn sweep(&mut self, live: &FxHashSet<u64>, poison: bool) {
        let offset = |address| self.memory.start().words_until(address);
        for (start, end) in self.literals.extract_if(.., |start, _| !live.contains(&start.bits())) {
            self.offsets.free_range(offset(start)..offset(end));
            self.bytes -= start.words_until(end) * WORD + ENTRY_BYTES;
            if poison {
                // SAFETY: the literal's words are committed, and nothing leads to them.
                unsafe { start.cells(start.words_until(end)) }.iter().for_each(|it| it.set(POISON));
            }
        }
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
        // First give each object its offset, so that a lack of room changes nothing.
        let (mut places, mut total) = (FxHashMap::default(), 0);
        let mut pending = vec![literal];
        while let Some(object) = pending.pop() {
            let Some((words, _)) = layout(object) else { continue };
            places.entry(object.word()).or_insert_with(|| {
                pending
                    .extend(object.as_pair().into_iter().flat_map(|pair| [pair.car(), pair.cdr()]));
                pending.extend(object.as_vector().into_iter().flatten().map(Slot::get));
                total += words;
                (object, total - words)
            });
        }
        if total == 0 {
            return Ok(literal);
        }
        let start = self.allocate_frozen(total)?;
        let copy_of = |value: Value| {
            // SAFETY: the loop below fills every place before any copy is looked at.
            places
                .get(&value.word())
                .map(|&(_, offset)| unsafe { Value::pointer(start.plus(offset), value.tag()) })
        };
        for &(object, offset) in places.values() {
            let place = start.plus(offset);
            let (words, fields) = layout(object).expect("it has been given a place");
            // SAFETY: both have this size, and the place has just been committed.
            unsafe { object.address().copy_to(place, words) };
            for field in fields.map(|field| place.plus(field)) {
                // SAFETY: `layout` says that this word of the copy is a value.
                let slot = unsafe { Slot::at(field) };
                let value = slot.get();
                self.store(slot, copy_of(value).unwrap_or(value));
            }
        }
        Ok(copy_of(literal).unwrap_or(literal))
    }

    /// As [`Heap::allocate`], for objects that are freed together. Their fields need the write barrier.
    pub(in crate::runtime) fn allocate_frozen(&mut self, words: usize) -> Result<Address, Failure> {
        let start = self.frozen.allocate(words).ok_or_else(Failure::out_of_memory)?;
        let region = self.frozen.region();
        self.context.frozen_bytes.set(region.end.bits() - region.start.bits());
        Ok(start)
    }

    #[inline]
    pub fn is_frozen(&self, value: Value) -> bool {
        self.is_frozen_address(Address::new(value.word())) && value.is_pointer()
    }

    #[inline]
    pub(in crate::runtime) fn is_frozen_address(&self, address: Address) -> bool {
        address.bits().wrapping_sub(self.context.frozen_start.get())
            < self.context.frozen_bytes.get()
    }

    /// Gives the object back, unless it is frozen.
    #[inline]
    pub fn changeable<'a>(&self, object: &'a Value) -> Result<&'a Value, Failure> {
        if self.is_frozen(*object) {
            return Err(Failure::error(
                "cannot change a literal that code depends on:",
                &[*object],
            ));
        }
        Ok(object)
    }
}
