//! The heap: precise and generational.
//!
//! New objects are bumped into the nursery. A minor collection copies its survivors into the old
//! generation. A major one marks what lives there, and later survivors fill the holes. An old object
//! moves only if its chunk is mostly holes, and a large one, which is mapped alone, never does.
//!
//! The invariant: every old word that points into the nursery is in the remembered set, or in an
//! object made since the last collection. [`Heap::store`] and the compiled write barrier keep it.
//!
//! Allocating never collects. When the nursery is full, Rust allocates in the old generation and
//! asks for a collection, which happens once the primitive has returned.

mod chunk;
mod collector;
mod copier;
mod frame_notes;
mod frozen;
mod identities;
mod marker;
mod nursery;
mod objects;
mod old;
mod passports;
mod remembered;
mod resources;
pub(super) mod scan;
mod share;
mod sightings;
mod symbols;
mod thresholds;
mod tracer;
mod worklist;

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::time::Duration;

use frame_notes::FrameNotes;
use frozen::Frozen;
use identities::Identities;
use nursery::Nursery;
pub use objects::copies;
use old::OldSpace;
pub use passports::Passport;
use passports::Passports;
use remembered::Remembered;
use resources::Resources;
pub use share::Share;
use symbols::Symbols;
pub use thresholds::Fullness;
use thresholds::Thresholds;
pub use tracer::Tracer;

use super::memory::{Address, SharedContext};
use super::stack::Reader;
use super::{Failure, Limits, Slot, Value};
use crate::layout::WORD;

/// Objects of at least this many words are mapped on their own.
const LARGE_WORDS: usize = (256 << 10) / WORD;

pub struct Heap {
    pub symbols: Symbols,
    /// As of the last major collection.
    pub(super) fullness: Fullness,
    /// Code, and the compiler's state: what lived at the last major collection, and all since.
    outside_bytes: usize,
    context: SharedContext,
    reader: Reader,
    nursery: Nursery,
    old: OldSpace,
    frozen: Frozen,
    remembered: Remembered,
    identities: Identities,
    frame_notes: FrameNotes,
    passports: Passports,
    resources: Resources,
    thresholds: Thresholds,
    max_bytes: usize,
    /// What lived at the last major collection, as a part of all that counts against `max_bytes`.
    pub(super) share: Share,
    stress: bool,
    pub counters: HeapCounters,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct HeapCounters {
    pub minor_collections: u64,
    pub major_collections: u64,
    /// Up to the last collection. [`Heap::bytes_allocated`] is current.
    bytes_allocated: u64,
    pub bytes_promoted: u64,
    pub peak_bytes: u64,
    pub time_collecting: Duration,
    pub longest_pause: Duration,
    /// Those of a millisecond or more.
    pub long_pauses: u64,
}

impl Heap {
    pub(super) fn new(context: SharedContext, limits: &Limits) -> io::Result<Self> {
        let Limits { max_memory: max_bytes, gc_stress: stress, strategy, .. } = *limits;
        Ok(Self {
            symbols: Symbols::default(),
            fullness: Fullness::Within,
            outside_bytes: 0,
            reader: Reader::new(strategy),
            nursery: Nursery::new(&context, stress)?,
            old: OldSpace::default(),
            frozen: Frozen::new(&context)?,
            remembered: Remembered::new(&context),
            identities: Identities::default(),
            frame_notes: FrameNotes::default(),
            passports: Passports::default(),
            resources: Resources::default(),
            share: Share::default(),
            thresholds: Thresholds::after(0, 0, max_bytes),
            counters: HeapCounters::default(),
            context,
            max_bytes,
            stress,
        })
    }

    pub fn symbol(&mut self, name: &str) -> Value {
        let before = self.symbols.bytes();
        let symbol = self.symbols.intern(name);
        if self.symbols.bytes() != before && self.is_major_due() {
            self.request_collection();
        }
        symbol.into()
    }

    /// Counts memory outside the heap that a major collection may free.
    pub fn add_outside(&mut self, bytes: usize) {
        self.outside_bytes += bytes;
        if self.is_major_due() {
            self.request_collection();
        }
    }

    /// All that counts against the limit, but for the nursery.
    fn counted_bytes(&self) -> usize {
        self.old_bytes() + self.symbols.bytes() + self.outside_bytes
    }

    /// Uninitialised room for an object, which the caller must fill before anything else happens.
    #[inline(always)]
    pub(super) fn allocate(&mut self, words: usize) -> Address {
        self.nursery.allocate(&self.context, words).unwrap_or_else(|| self.allocate_old(words))
    }

    #[cold]
    fn allocate_old(&mut self, words: usize) -> Address {
        self.request_collection();
        self.counters.bytes_allocated += (words * WORD) as u64;
        self.old.allocate_unscanned(words)
    }

    /// As `allocate`, for a size that the program chose.
    #[inline(always)]
    fn try_allocate(&mut self, words: usize) -> Result<Address, Failure> {
        if words < LARGE_WORDS { Ok(self.allocate(words)) } else { self.allocate_large(words) }
    }

    #[inline(never)]
    fn allocate_large(&mut self, words: usize) -> Result<Address, Failure> {
        self.check_room(words.saturating_mul(WORD))?;
        let address = self.old.allocate_large(words).map_err(|_| Failure::out_of_memory())?;
        self.old.note_unscanned(address, words);
        self.counters.bytes_allocated += (words * WORD) as u64;
        if self.is_major_due() {
            self.request_collection();
        }
        Ok(address)
    }

    /// Fails unless the heap's limit leaves room for this much more. Call it before building
    /// something whose size the program chose, whether of many small objects or outside the heap.
    #[inline]
    pub fn check_room(&self, bytes: usize) -> Result<(), Failure> {
        if bytes < LARGE_WORDS * WORD || bytes <= self.room() {
            Ok(())
        } else {
            Err(Failure::out_of_memory())
        }
    }

    /// The most that [`Heap::check_room`] allows, for something that grows away from the heap.
    #[inline]
    pub fn room(&self) -> usize {
        let used = self.counted_bytes() + self.share.others();
        self.max_bytes.saturating_sub(used).max(LARGE_WORDS * WORD - 1)
    }

    /// For a new heap: has it share the limit of another.
    pub(super) fn join(&mut self, share: Share) {
        self.share = share;
        self.expect_company();
    }

    /// For when others begin to count against the limit, and so must hear of this heap's size.
    pub(super) fn expect_company(&mut self) {
        let shared = Thresholds::after(self.share.own(), self.share.others(), self.max_bytes);
        self.thresholds.bytes = self.thresholds.bytes.min(shared.bytes);
        self.add_outside(0);
    }

    /// Writes to an object, through the write barrier.
    #[inline]
    pub fn store(&mut self, slot: &Slot, value: Value) {
        let address = slot.overwrite(value);
        if self.nursery.spans(value.word()) && !self.nursery.spans(address) {
            self.remembered.note(&self.context, address);
        }
    }

    /// Empties the buffer that the compiled write barrier fills.
    pub(super) fn flush_remembered(&mut self) {
        self.remembered.flush(&self.context);
    }

    pub(super) fn request_collection(&self) {
        self.context.heap_limit.set(0);
    }

    #[inline]
    pub fn wants_collection(&self) -> bool {
        self.context.heap_top.get() > self.context.heap_limit.get()
    }

    pub(super) fn old_bytes(&self) -> usize {
        self.old.bytes() + self.frozen.bytes()
    }

    /// The part of the nursery that is in use.
    pub(super) fn young(&self) -> &[Cell<u64>] {
        self.words(self.nursery.region(&self.context))
    }

    /// The old generation, as runs of whole objects and captured frames.
    pub(super) fn old_regions(&self) -> impl Iterator<Item = &[Cell<u64>]> {
        self.old.regions().chain(self.frozen.literals().map(|literal| self.words(literal)))
    }

    /// If this word of the old generation is in use: it, and as many after it as are mapped.
    pub(super) fn old_words_from(&self, address: Address) -> Option<&[Cell<u64>]> {
        let literals = self.frozen.literal_at(address).map(|it| self.words(address..it.end));
        literals.or_else(|| self.old.words_from(address))
    }

    fn words(&self, Range { start, end }: Range<Address>) -> &[Cell<u64>] {
        // SAFETY: its callers pass parts of the nursery and of the frozen range, which stay mapped.
        unsafe { start.cells(start.words_until(end)) }
    }

    pub fn bytes_allocated(&self) -> u64 {
        self.counters.bytes_allocated + self.nursery.used(&self.context) as u64
    }
}
