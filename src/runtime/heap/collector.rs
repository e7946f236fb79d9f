//! When to collect, and in what order.
//!
//! Every collection empties the nursery. A major one then marks the old generation. If that finds
//! too much memory in holes, a second pass moves the objects out of the emptiest chunks.

use std::time::Instant;

use super::Heap;
use super::chunk::CHUNK_BYTES;
use super::copier::Copier;
use super::marker::Marker;
use super::scan::Visitor;
use crate::runtime::memory::Address;
use crate::runtime::stack::Frame;
use crate::runtime::{Slot, Value};

/// The old generation may grow to this before its first major collection.
const LEAST_THRESHOLD: usize = 16 << 20;
/// A heap may triple between major collections, but grows by no more than this and half its size.
const FREE_GROWTH: usize = 32 << 20;
/// A chunk that is fuller than this, in percent, is not worth evacuating.
const SPARSE: usize = 70;

/// How many remembered words ahead to fetch into the cache.
const LOOKAHEAD: usize = 8;

/// The sizes of the old generation that call for a major collection.
#[derive(Clone, Copy)]
pub struct Thresholds {
    bytes: usize,
    /// With its holes, which may be of no use to the objects that come.
    footprint: usize,
}

impl Thresholds {
    pub fn after(live: usize, max_bytes: usize) -> Self {
        let wanted = (live + (2 * live).min(FREE_GROWTH + live / 2)).max(LEAST_THRESHOLD);
        let bytes = wanted.min(max_bytes.max(live + max_bytes / 16));
        Self { bytes, footprint: bytes + bytes / 16 + 2 * CHUNK_BYTES }
    }
}

/// One pass over the heap. The owners of roots show each of them to it exactly once.
pub struct Tracer<'heap>(Pass<'heap>);

#[allow(clippy::large_enum_variant, reason = "there is one at a time, on the stack")]
enum Pass<'heap> {
    Minor(Copier<'heap>),
    Major(Marker<'heap>),
}

impl Tracer<'_> {
    pub fn is_major(&self) -> bool {
        matches!(self.0, Pass::Major(_))
    }

    pub fn value(&mut self, root: &mut Value) {
        *root = self.visit(*root).unwrap_or(*root);
    }

    #[inline]
    pub(in crate::runtime) fn slot(&mut self, slot: &Slot) {
        if slot.get().is_pointer()
            && let Some(moved) = self.visit(slot.get())
        {
            slot.overwrite(moved);
        }
    }

    #[inline]
    pub(in crate::runtime) fn frame(&mut self, frame: Frame) {
        frame.for_each_live_slot(|slot| self.slot(slot));
    }

    #[inline]
    fn visit(&mut self, value: Value) -> Option<Value> {
        match &mut self.0 {
            Pass::Minor(copier) => copier.visit(value),
            Pass::Major(marker) => marker.visit(value),
        }
    }

    fn finish(&mut self) {
        match &mut self.0 {
            Pass::Minor(copier) => copier.finish(),
            Pass::Major(marker) => marker.finish(),
        }
    }

    fn survivor(&self, value: Value) -> Option<Value> {
        match &self.0 {
            Pass::Minor(copier) => copier.survivor(value),
            Pass::Major(marker) => marker.survivor(value),
        }
    }
}

/// What a pass does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Job {
    Promote,
    Mark,
    Evacuate,
}

impl Heap {
    /// Collects, and returns whether it was a major collection.
    ///
    /// # Safety
    ///
    /// Each call of `roots` must trace every value outside the heap that will be used again. A minor
    /// pass may skip those written through [`Heap::store`].
    pub(in crate::runtime) unsafe fn collect(
        &mut self,
        force_major: bool,
        roots: &mut dyn FnMut(&mut Tracer<'_>),
    ) -> bool {
        let started = Instant::now();
        let (before, young) = (self.old_bytes(), self.nursery.used(&self.context));
        self.counters.bytes_allocated += young as u64;
        self.counters.peak_bytes = self.counters.peak_bytes.max((before + young) as u64);
        self.pass(Job::Promote, roots);
        let survivors = self.old_bytes() - before;
        self.nursery.empty(&self.context, survivors, self.max_bytes);

        let count = self.counters.minor_collections + self.counters.major_collections;
        // Stress makes major collections often, but not so often that a large heap takes hours.
        let stressed = self.stress && count.is_multiple_of(4 + before as u64 / 4096);
        let major = force_major
            || stressed
            || self.is_major_due()
            || self.resources.want_major_collection();
        if major {
            self.collect_old(roots);
            self.counters.major_collections += 1;
        } else {
            self.counters.bytes_promoted += survivors as u64;
            self.counters.minor_collections += 1;
        }
        let pause = started.elapsed();
        self.counters.time_collecting += pause;
        self.counters.longest_pause = self.counters.longest_pause.max(pause);
        major
    }

    pub(super) fn is_major_due(&self) -> bool {
        self.old_bytes() + self.symbols.bytes() > self.thresholds.bytes
            || self.old.footprint() > self.thresholds.footprint
    }

    fn collect_old(&mut self, roots: &mut dyn FnMut(&mut Tracer<'_>)) {
        self.old.clear_marks();
        self.pass(Job::Mark, roots);
        let live = self.old_bytes() + self.symbols.bytes();
        let Thresholds { bytes, footprint } = Thresholds::after(live, self.max_bytes);
        let evacuates = if self.stress && self.counters.major_collections % 2 == 1 {
            self.old.plan_evacuation(100, usize::MAX, 0)
        } else {
            // The copies need new chunks before the old ones are freed, so their size is limited.
            let held = self.old.footprint();
            held > footprint && self.old.plan_evacuation(SPARSE, held / 16, held / 64)
        };
        if evacuates {
            self.nursery.release_pages();
            self.pass(Job::Evacuate, roots);
        }
        let held = self.old.footprint();
        self.old.keep_spare(footprint.saturating_sub(held));
        // Even a heap that stays full of holes gets some room, or it would do nothing but collect.
        self.thresholds = Thresholds { bytes, footprint: footprint.max(held + (bytes - live) / 4) };
    }

    fn pass(&mut self, job: Job, roots: &mut dyn FnMut(&mut Tracer<'_>)) {
        let copier = Copier::new(&mut self.old, self.reader, self.nursery.start());
        let is_major = job != Job::Promote;
        let mut tracer = Tracer(match job {
            Job::Promote => Pass::Minor(copier),
            _ => Pass::Major(Marker::new(copier, self.frozen.region(), job == Job::Evacuate)),
        });
        if is_major {
            // SAFETY: these are fields of frozen literals, which never move.
            self.frozen.outgoing.iter().for_each(|&word| tracer.slot(unsafe { Slot::at(word) }));
        } else {
            let drained = self.remembered.drain(&self.context);
            let words = drained.as_slice();
            for (index, &word) in words.iter().enumerate() {
                // SAFETY: the barrier notes only words of old objects and context slots. Only a major
                // pass frees or moves any, and the set is empty by then.
                let slot = |word| unsafe { Slot::at(Address::new(word)) };
                words.get(index + 2 * LOOKAHEAD).inspect(|&&word| Address::new(word).prefetch());
                let later = words.get(index + LOOKAHEAD).map(|&word| slot(word).get());
                later.inspect(|later| Address::new(later.word()).prefetch());
                tracer.slot(slot(word));
            }
        }
        roots(&mut tracer);
        self.foreign.iter_mut().for_each(|root| tracer.value(root));
        tracer.finish();
        // These two tables refer to objects weakly.
        self.identities.update(is_major, |value| tracer.survivor(value));
        self.resources.update(is_major, |value| tracer.survivor(value));
        if is_major {
            self.old.release_unmarked(self.stress);
        }
    }

    /// Just after a collection, makes sure that compiled code can allocate this much at once.
    pub(in crate::runtime) fn make_room(&mut self, bytes: usize) -> std::io::Result<()> {
        self.nursery.make_room(&self.context, bytes)
    }
}
