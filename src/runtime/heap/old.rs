//! The old generation: chunks whose objects stay where they are, and whose holes are filled again.
//!
//! A major collection clears the marks, and sets those of what lives. Nothing is swept: the
//! allocator finds a hole when it needs one, and marks what it has used of it when it moves on.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use super::LARGE_WORDS;
use super::chunk::{CHUNK_BYTES, Chunk, MARK_BYTES, Mark};
use super::nursery::POISON;
use crate::layout::WORD;
use crate::runtime::memory::Address;

/// Chunks double from this size, so that a small heap stays small.
const FIRST_CHUNK_BYTES: usize = 64 << 10;
/// Filling a shorter hole would take more time than its memory is worth.
const LEAST_HOLE_WORDS: usize = 4;
const SIZE_CLASSES: usize = LARGE_WORDS.ilog2() as usize;

/// The hole that is being filled.
#[derive(Clone, Copy, Default)]
struct Hole {
    start: Address,
    top: Address,
    end: Address,
}

/// Where a search for a hole goes on.
#[derive(Clone, Copy, Default)]
struct Search {
    chunk: usize,
    from: Address,
}

#[derive(Default)]
pub struct OldSpace {
    hole: Hole,
    /// One for each power of two, so that a long object does not pass over the holes that short
    /// ones could fill.
    searches: [Search; SIZE_CLASSES],
    chunks: Vec<Chunk>,
    /// Each holds one object.
    large: Vec<Chunk>,
    /// Emptied chunks, kept because mapping and faulting cost more than filling.
    spare: Vec<Chunk>,
    /// New objects that the collector has yet to look inside.
    unscanned: Vec<Range<Address>>,
    marked_bytes: usize,
    footprint: usize,
}

impl OldSpace {
    #[inline(always)]
    pub fn allocate(&mut self, words: usize) -> Address {
        let address = self.hole.top;
        if address.plus(words) > self.hole.end {
            return self.allocate_elsewhere(words);
        }
        self.hole.top = address.plus(words);
        address
    }

    /// For an object that the collector will look inside, whether or not anything leads to it.
    pub fn allocate_unscanned(&mut self, words: usize) -> Address {
        let address = self.allocate(words);
        self.note_unscanned(address, words);
        address
    }

    pub fn note_unscanned(&mut self, address: Address, words: usize) {
        match self.unscanned.last_mut() {
            Some(last) if last.end == address => last.end = address.plus(words),
            _ => self.unscanned.push(address..address.plus(words)),
        }
    }

    #[inline(never)]
    fn allocate_elsewhere(&mut self, words: usize) -> Address {
        let found =
            if words < LARGE_WORDS { self.change_hole(words) } else { self.allocate_large(words) };
        // Half-way through a collection there is no program left to raise an error in.
        found.unwrap_or_else(|cause| std::panic::resume_unwind(Box::new(cause)))
    }

    fn change_hole(&mut self, words: usize) -> io::Result<Address> {
        self.leave_hole();
        let Range { start, end } = self.find_hole(words.max(LEAST_HOLE_WORDS))?;
        self.hole = Hole { start, top: start.plus(words), end };
        Ok(start)
    }

    fn leave_hole(&mut self) {
        let Hole { start, top, .. } = std::mem::take(&mut self.hole);
        if start < top {
            // SAFETY: the first object of the hole begins there.
            unsafe { Mark::of(start) }.cover(start.words_until(top));
            self.marked_bytes += start.words_until(top) * WORD;
        }
    }

    fn find_hole(&mut self, words: usize) -> io::Result<Range<Address>> {
        let class = words.ilog2() as usize;
        loop {
            let search = &mut self.searches[class];
            let Some(chunk) = self.chunks.get(search.chunk) else {
                self.add_chunk(MARK_BYTES + words * WORD)?;
                continue;
            };
            let mut holes = chunk.runs(search.from.max(chunk.room().start), false);
            if let Some(hole) = holes.find(|hole| hole.start.words_until(hole.end) >= words) {
                search.from = hole.start;
                return Ok(hole);
            }
            *search = Search { chunk: search.chunk + 1, ..Search::default() };
        }
    }

    #[cold]
    fn add_chunk(&mut self, least_bytes: usize) -> io::Result<()> {
        let bytes = self.footprint.clamp(FIRST_CHUNK_BYTES, CHUNK_BYTES).max(least_bytes);
        let chunk = self.empty_chunk(bytes.next_power_of_two())?;
        self.footprint += chunk.bytes();
        self.chunks.push(chunk);
        Ok(())
    }

    fn empty_chunk(&mut self, bytes: usize) -> io::Result<Chunk> {
        if let Some(index) = self.spare.iter_mut().rposition(|spare| spare.fit(bytes)) {
            self.spare[index].clear_marks();
            return Ok(self.spare.swap_remove(index));
        }
        // This takes up some of the growth for which the spare ones were kept.
        self.keep_spare(self.spare.iter().map(Chunk::bytes).sum::<usize>().saturating_sub(bytes));
        Chunk::new(bytes)
    }

    pub fn allocate_large(&mut self, words: usize) -> io::Result<Address> {
        let chunk = self.empty_chunk(MARK_BYTES + words * WORD)?;
        let room = chunk.room();
        chunk.mark(room.start).cover(words);
        self.marked_bytes += words * WORD;
        self.footprint += chunk.bytes();
        self.large.push(chunk);
        Ok(room.start)
    }

    /// What lived at the last major collection, and all that has come since.
    pub fn bytes(&self) -> usize {
        self.marked_bytes + self.hole.start.words_until(self.hole.top) * WORD
    }

    /// The size of the chunks that hold those bytes.
    pub fn footprint(&self) -> usize {
        self.footprint
    }

    /// The next stretch of new objects that the collector has not scanned.
    #[inline]
    pub fn take_unscanned(&mut self) -> Option<Range<Address>> {
        self.unscanned.pop()
    }

    /// Starts to mark, once all has been scanned. Holes cannot be told from unmarked objects until
    /// [`OldSpace::release_unmarked`], so only new chunks are filled meanwhile.
    pub fn clear_marks(&mut self) {
        self.leave_hole();
        self.chunks.iter().chain(&self.large).for_each(Chunk::clear_marks);
        self.searches.fill(Search { chunk: self.chunks.len(), ..Search::default() });
    }

    /// As [`OldSpace::clear_marks`], and has the emptiest chunks evacuated: those that are at most
    /// `percent` full, as far as their objects come to no more than `budget` bytes. If that would
    /// free less than `least_gain`, changes nothing and returns false.
    pub fn plan_evacuation(&mut self, percent: usize, budget: usize, least_gain: usize) -> bool {
        let mut chosen: Vec<_> = self.chunks.iter().map(Chunk::marked_bytes).enumerate().collect();
        let fullness = |&(index, live): &(usize, usize)| 100 * live / self.chunks[index].bytes();
        chosen.sort_by_key(fullness);
        let mut moving = 0;
        chosen.retain(|chunk| {
            moving += chunk.1;
            fullness(chunk) <= percent && moving <= budget
        });
        let gains = chosen.iter().map(|&(index, live)| self.chunks[index].bytes() - live);
        if gains.sum::<usize>() < least_gain {
            return false;
        }
        self.clear_marks();
        chosen.iter().for_each(|&(index, _)| self.chunks[index].evacuate());
        true
    }

    /// Ends marking. What has no mark is free from now on.
    pub fn release_unmarked(&mut self, poison: bool) {
        self.leave_hole();
        self.searches.fill(Search::default());
        if poison {
            for chunk in &self.chunks {
                let holes = chunk.runs(chunk.room().start, false);
                holes.for_each(|hole| chunk.words(hole).iter().for_each(|word| word.set(POISON)));
            }
        }
        self.spare.extend(self.large.extract_if(.., |chunk| chunk.marked_bytes() == 0));
        let mut bytes = self.large.iter().map(|chunk| chunk.bytes() - MARK_BYTES).sum();
        self.spare.extend(self.chunks.extract_if(.., |chunk| {
            let live = chunk.marked_bytes();
            bytes += live;
            live == 0
        }));
        self.marked_bytes = bytes;
        self.footprint = self.chunks.iter().chain(&self.large).map(Chunk::bytes).sum();
    }

    /// Unmaps the empty chunks beyond this many bytes.
    pub fn keep_spare(&mut self, mut bytes: usize) {
        self.spare
            .retain(|spare| bytes.checked_sub(spare.bytes()).map(|rest| bytes = rest).is_some());
    }

    /// Runs of whole objects, and of captured frames whose hunk has lost its header.
    pub fn regions(&self) -> impl Iterator<Item = &[Cell<u64>]> {
        self.chunks.iter().chain(&self.large).flat_map(|chunk| {
            let Hole { start, top, .. } = self.hole;
            let newest = chunk.room().contains(&start).then_some(start..top);
            chunk.runs(chunk.room().start, true).chain(newest).map(|run| chunk.words(run))
        })
    }

    /// The words from this one to the end of its chunk, if it is in use.
    pub fn words_from(&self, address: Address) -> Option<&[Cell<u64>]> {
        let chunk =
            self.chunks.iter().chain(&self.large).find(|it| it.room().contains(&address))?;
        (chunk.mark(address).is_set() || (self.hole.start..self.hole.top).contains(&address))
            .then(|| chunk.words(address..chunk.room().end))
    }
}
