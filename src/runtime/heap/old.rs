//! The old generation: chunks that the collector copies into, and large objects that stay put.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::nursery::POISON;
use crate::layout::WORD;
use crate::runtime::memory::{Address, Mapping};

/// The size of a huge page.
const CHUNK_BYTES: usize = 2 << 20;

pub struct Chunk {
    memory: Mapping,
    /// The end of the objects. The open chunk's is `OldSpace::top`.
    top: Address,
}

/// Objects in order of arrival. The collector has yet to look inside those after `scanned`.
#[derive(Default)]
pub struct OldSpace {
    closed: Vec<Chunk>,
    closed_bytes: usize,
    open: Option<Chunk>,
    /// A chunk's index, counting the open one last, and a number of words into it.
    scanned: (usize, usize),
    /// Emptied chunks, kept because mapping and faulting cost more than copying.
    spare: Vec<Mapping>,
}

impl Chunk {
    fn used(&self) -> usize {
        self.memory.start().words_until(self.top)
    }
}

impl OldSpace {
    #[inline]
    pub fn allocate(&mut self, words: usize) -> Address {
        if let Some(chunk) = &mut self.open
            && chunk.top.plus(words) <= chunk.memory.end()
        {
            let address = chunk.top;
            chunk.top = address.plus(words);
            return address;
        }
        self.allocate_in_new_chunk(words)
    }

    #[cold]
    fn allocate_in_new_chunk(&mut self, words: usize) -> Address {
        let bytes = (words * WORD).max(CHUNK_BYTES);
        let spare = self.spare.pop_if(|memory| memory.bytes() >= bytes);
        let memory = spare.map_or_else(|| Mapping::dense(bytes), Ok).unwrap_or_else(|cause| {
            // Half-way through a collection there is no program left to raise an error in.
            std::panic::resume_unwind(Box::new(cause))
        });
        let address = memory.start();
        if let Some(full) = self.open.replace(Chunk { memory, top: address.plus(words) }) {
            self.closed_bytes += full.used() * WORD;
            self.closed.push(full);
        }
        address
    }

    pub fn bytes(&self) -> usize {
        self.closed_bytes + self.open.as_ref().map_or(0, |chunk| chunk.used() * WORD)
    }

    pub fn regions(&self) -> impl Iterator<Item = Range<Address>> {
        self.closed.iter().chain(&self.open).map(|chunk| chunk.memory.start()..chunk.top)
    }

    /// The next stretch of objects that the collector has not scanned.
    pub fn take_unscanned(&mut self) -> Option<Range<Address>> {
        loop {
            let (index, words) = self.scanned;
            let chunk = self.closed.get(index).or(self.open.as_ref())?;
            if words < chunk.used() {
                self.scanned = (index, chunk.used());
                return Some(chunk.memory.start().plus(words)..chunk.top);
            }
            if index == self.closed.len() {
                return None;
            }
            self.scanned = (index + 1, 0);
        }
    }

    /// Starts a major collection: hands over every chunk, to be copied from.
    pub fn evacuate(&mut self) -> Vec<Chunk> {
        (self.closed_bytes, self.scanned) = (0, (0, 0));
        self.closed.drain(..).chain(self.open.take()).collect()
    }

    /// Ends a major collection, keeping as many chunks as `expected_bytes` more will need.
    pub fn recycle(&mut self, chunks: Vec<Chunk>, expected_bytes: usize, poison: bool) {
        for chunk in chunks {
            if poison {
                chunk.memory.words()[..chunk.used()].iter().for_each(|word| word.set(POISON));
            }
            self.spare.push(chunk.memory);
        }
        self.spare.truncate(expected_bytes / CHUNK_BYTES);
    }
}

#[derive(Default)]
pub struct LargeObjects {
    /// Each object's memory, and whether the current major collection has reached it.
    by_address: FxHashMap<Address, (Mapping, bool)>,
    unscanned: Vec<Range<Address>>,
    bytes: usize,
}

impl LargeObjects {
    pub fn allocate(&mut self, words: usize) -> io::Result<Address> {
        let memory = Mapping::dense(words * WORD)?;
        let address = memory.start();
        self.bytes += memory.bytes();
        self.unscanned.push(address..memory.end());
        self.by_address.insert(address, (memory, false));
        Ok(address)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn regions(&self) -> impl Iterator<Item = Range<Address>> {
        self.by_address.iter().map(|(&start, (memory, _))| start..memory.end())
    }

    pub fn take_unscanned(&mut self) -> Option<Range<Address>> {
        self.unscanned.pop()
    }

    /// Starts a major collection, which scans only what it reaches.
    pub fn forget_unscanned(&mut self) {
        self.unscanned.clear();
    }

    /// Keeps the object, if it is one of these.
    pub fn reach(&mut self, address: Address) -> bool {
        let Some((memory, reached)) = self.by_address.get_mut(&address) else { return false };
        if !std::mem::replace(reached, true) {
            self.unscanned.push(address..memory.end());
        }
        true
    }

    pub fn is_reached(&self, address: Address) -> bool {
        self.by_address.get(&address).is_some_and(|&(_, reached)| reached)
    }

    pub fn sweep(&mut self) {
        self.by_address.retain(|_, (_, reached)| std::mem::take(reached));
        self.bytes = self.by_address.values().map(|(memory, _)| memory.bytes()).sum();
    }
}
