//! A chunk of the old generation, and the bits that say which of its words are in use.
//!
//! ```text
//! [marks: a bit for each word][object][object][ hole ][object][    hole    ]
//! ^ a multiple of CHUNK_BYTES, so an object's address leads to its marks
//! ```
//!
//! The marks lie beside the objects because a pair has no header, and a captured frame lives or
//! dies apart from the rest of its hunk.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use crate::layout::WORD;
use crate::runtime::memory::{Address, AlignedMapping, HUGE_PAGE};

pub const CHUNK_BYTES: usize = HUGE_PAGE;
const CHUNK_WORDS: usize = CHUNK_BYTES / WORD;
const BITS: usize = u64::BITS as usize;
const MARK_WORDS: usize = CHUNK_WORDS / BITS;
pub const MARK_BYTES: usize = MARK_WORDS * WORD;

/// The marks' own words need no marks, so the first of those bits is free for this.
const EVACUATING: usize = 0;

/// One that is longer than `CHUNK_BYTES` holds a single object, and only its start has marks.
pub struct Chunk(AlignedMapping);

/// The mark of one word.
#[derive(Clone, Copy)]
pub struct Mark<'chunk> {
    bits: &'chunk [Cell<u64>; MARK_WORDS],
    index: usize,
}

impl Mark<'_> {
    /// # Safety
    ///
    /// An object or a captured frame of a chunk must begin at the address, and the chunk must
    /// outlast the result.
    #[inline]
    pub unsafe fn of(address: Address) -> Self {
        let offset = address.bits() as usize % CHUNK_BYTES;
        // SAFETY: all objects and frames begin in the first `CHUNK_BYTES` of their chunk, which is
        // aligned, and begins with this many words.
        let bits = unsafe { Address::new(address.bits() - offset as u64).cells(MARK_WORDS) };
        Self { bits: bits.try_into().expect("it has that length"), index: offset / WORD }
    }

    #[inline]
    pub fn is_set(self) -> bool {
        self.bits[self.index / BITS].get() >> (self.index % BITS) & 1 == 1
    }

    /// Returns whether it was clear.
    #[inline]
    pub fn claim(self) -> bool {
        let (cell, bit) = (&self.bits[self.index / BITS], 1 << (self.index % BITS));
        cell.replace(cell.get() | bit) & bit == 0
    }

    /// Sets the marks of this many words from here, of which there is at least one.
    #[inline]
    pub fn cover(self, words: usize) {
        let (cell, shift) = (&self.bits[self.index / BITS], self.index % BITS);
        if shift + words <= BITS {
            return cell.set(cell.get() | u64::MAX >> (BITS - words) << shift);
        }
        cell.set(cell.get() | u64::MAX << shift);
        let last = (self.index + words).min(CHUNK_WORDS) - 1;
        if let [whole @ .., end] = &self.bits[self.index / BITS + 1..last / BITS + 1] {
            whole.iter().for_each(|cell| cell.set(u64::MAX));
            end.set(end.get() | u64::MAX >> (BITS - 1 - last % BITS));
        }
    }

    /// Whether this collection moves all that lives in the chunk.
    #[inline]
    pub fn is_evacuating(self) -> bool {
        Self { index: EVACUATING, ..self }.is_set()
    }
}

impl Chunk {
    /// One of this size with its marks.
    pub fn new(bytes: usize) -> io::Result<Self> {
        AlignedMapping::new(bytes).map(Self)
    }

    /// Takes on this size, if that is about what it has.
    pub fn fit(&mut self, bytes: usize) -> bool {
        self.0.fit(bytes)
    }

    pub fn bytes(&self) -> usize {
        self.0.words().len() * WORD
    }

    /// Where its objects may lie.
    pub fn room(&self) -> Range<Address> {
        self.address(MARK_WORDS)..self.address(self.0.words().len())
    }

    fn address(&self, index: usize) -> Address {
        Address::of(self.0.words()).plus(index)
    }

    fn bits(&self) -> &[Cell<u64>; MARK_WORDS] {
        self.0.words().first_chunk().expect("a chunk is longer than its marks")
    }

    fn bits_in_use(&self) -> &[Cell<u64>] {
        &self.bits()[..self.0.words().len().div_ceil(BITS).min(MARK_WORDS)]
    }

    /// The mark of a word of its room.
    pub fn mark(&self, address: Address) -> Mark<'_> {
        Mark { bits: self.bits(), index: self.address(0).words_until(address).min(CHUNK_WORDS - 1) }
    }

    pub fn clear_marks(&self) {
        self.bits_in_use().iter().for_each(|cell| cell.set(0));
    }

    /// Lasts until the marks are cleared.
    pub fn evacuate(&self) {
        Mark { bits: self.bits(), index: EVACUATING }.claim();
    }

    pub fn marked_bytes(&self) -> usize {
        let bits = self.bits_in_use()[MARK_WORDS / BITS..].iter();
        bits.map(|cell| cell.get().count_ones() as usize * WORD).sum()
    }

    /// The first word from this one on whose mark is as wanted, or else the end.
    #[inline]
    fn next(&self, from: Address, is_set: bool) -> Address {
        let (bits, flip) = (self.bits_in_use(), if is_set { 0 } else { u64::MAX });
        let mut index = self.address(0).words_until(from);
        while let Some(cell) = bits.get(index / BITS) {
            match (cell.get() ^ flip) >> (index % BITS) {
                0 => index = (index / BITS + 1) * BITS,
                found => {
                    return self
                        .address(index + found.trailing_zeros() as usize)
                        .min(self.room().end);
                }
            }
        }
        self.room().end
    }

    /// The runs of words from this one on that are all marked, or all clear.
    #[inline]
    pub fn runs(&self, mut from: Address, are_set: bool) -> impl Iterator<Item = Range<Address>> {
        std::iter::from_fn(move || {
            let start = self.next(from, are_set);
            from = self.next(start, !are_set);
            (start < from).then_some(start..from)
        })
    }

    pub fn words(&self, Range { start, end }: Range<Address>) -> &[Cell<u64>] {
        &self.0.words()[self.address(0).words_until(start)..][..start.words_until(end)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_covered_run_is_found_again_wherever_it_lies() {
        let chunk = Chunk::new(64 << 10).unwrap();
        let room = chunk.room();
        for (skipped, words) in (0..130).flat_map(|skipped| (1..200).map(move |it| (skipped, it))) {
            let run = room.start.plus(skipped)..room.start.plus(skipped + words);
            chunk.clear_marks();
            chunk.mark(run.start).cover(words);
            assert_eq!(chunk.marked_bytes(), words * WORD);
            assert_eq!(chunk.runs(room.start, false).last(), Some(run.end..room.end));
            assert!(chunk.runs(room.start, true).eq([run]));
        }
    }
}
