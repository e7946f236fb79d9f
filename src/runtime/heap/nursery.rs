//! The nursery: one range of addresses, filled from the bottom by bumping `Context::heap_top`.

use std::io;
use std::ops::Range;

use crate::layout::WORD;
use crate::layout::context::{Context, HEAP_SLACK, NURSERY_SPAN};
use crate::runtime::memory::{Address, Reservation, SharedContext};

/// Until the first collection: a short program should touch few pages.
const FIRST_BYTES: usize = 512 << 10;
/// The usual size, which stays in the cache.
const USUAL_BYTES: usize = 4 << 20;
const MOST_BYTES: usize = NURSERY_SPAN as usize / 2;
/// Under `--gc-stress`, a few objects.
const STRESS_BYTES: usize = 256;

/// What `--gc-stress` writes over freed memory: a pointer to an address that cannot be mapped.
pub const POISON: u64 = 0x0bad_dead_dead_dead;

pub struct Nursery {
    memory: Reservation,
    bytes: usize,
    stress: bool,
}

impl Nursery {
    pub fn new(context: &SharedContext, stress: bool) -> io::Result<Self> {
        let memory = context.reserve(NURSERY_SPAN as usize)?;
        let mut nursery = Self { memory, bytes: 0, stress };
        nursery.resize(if stress { STRESS_BYTES } else { FIRST_BYTES })?;
        context.nursery.set(nursery.memory.start().bits());
        nursery.rewind(context);
        Ok(nursery)
    }

    /// Whether this word, taken as an address, is in the nursery. Fixnums may be, by accident.
    #[inline]
    pub fn spans(&self, word: u64) -> bool {
        word.wrapping_sub(self.start()) < NURSERY_SPAN
    }

    #[inline]
    pub fn start(&self) -> u64 {
        self.memory.start().bits()
    }

    #[inline]
    pub fn used(&self, context: &Context) -> usize {
        (context.heap_top.get() - self.start()) as usize
    }

    pub fn region(&self, context: &Context) -> Range<Address> {
        self.memory.start()..self.memory.start().plus(self.used(context) / WORD)
    }

    #[inline]
    pub fn allocate(&self, context: &Context, words: usize) -> Option<Address> {
        let top = Address::new(context.heap_top.get());
        (top.plus(words).bits() <= self.start() + self.bytes as u64).then(|| {
            context.heap_top.set(top.plus(words).bits());
            top
        })
    }

    /// Starts afresh after a collection that found `survivors` bytes alive here.
    ///
    /// Where much survives, a larger nursery gives objects time to die; where little does, a
    /// smaller one stays in the cache.
    pub fn empty(&mut self, context: &Context, survivors: usize, heap_limit: usize) {
        if self.stress {
            // SAFETY: what has been allocated is committed.
            let used = unsafe { self.memory.start().cells(self.used(context) / WORD) };
            used.iter().for_each(|word| word.set(POISON));
        } else {
            if self.bytes == FIRST_BYTES {
                self.memory.prefer_huge_pages();
            }
            let wanted = match self.bytes / survivors.max(1) {
                ..16 => self.bytes * 2,
                16..256 => self.bytes,
                _ => self.bytes / 2,
            };
            let most = (heap_limit / 8).clamp(FIRST_BYTES, MOST_BYTES);
            // Failing to grow does no harm.
            self.resize(wanted.max(USUAL_BYTES).min(most)).ok();
        }
        self.rewind(context);
    }

    /// Has an empty nursery take no more than this until the next collection.
    pub fn shrink_to(&mut self, context: &Context, bytes: usize) {
        self.bytes = self.bytes.min(bytes);
        self.rewind(context);
    }

    /// Lends the memory of an empty nursery to the rest of the heap, until it is next used.
    pub fn release_pages(&mut self) {
        if !self.stress {
            // SAFETY: it holds no object.
            unsafe { self.memory.discard() };
        }
    }

    /// Makes an empty nursery large enough for one allocation by compiled code.
    pub fn make_room(&mut self, context: &Context, bytes: usize) -> io::Result<()> {
        if bytes > self.bytes {
            self.resize(bytes)?;
            context.heap_limit.set(self.start() + self.bytes as u64);
        }
        Ok(())
    }

    fn resize(&mut self, bytes: usize) -> io::Result<()> {
        // Twice the slack: a capture takes that much for its frames, and more for its slice.
        self.memory.commit(bytes + 2 * HEAP_SLACK)?;
        self.bytes = bytes;
        Ok(())
    }

    fn rewind(&self, context: &Context) {
        context.heap_top.set(self.start());
        context.heap_limit.set(self.start() + self.bytes as u64);
    }
}
