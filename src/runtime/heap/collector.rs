//! When to collect, and in what order.
//!
//! Every collection empties the nursery. A major one then marks the old generation. If that finds
//! too much memory in holes, a second pass moves the objects out of the emptiest chunks.

use std::time::Instant;

use super::Heap;
use super::copier::Copier;
use super::marker::Marker;
use super::sightings::Sightings;
use super::thresholds::{Fullness, RATION, Thresholds};
use super::tracer::{Pass, Tracer};
use crate::runtime::Slot;
use crate::runtime::memory::Address;

/// A chunk that is fuller than this, in percent, is not worth evacuating.
const SPARSE: usize = 70;

/// How many remembered words ahead to fetch into the cache.
const LOOKAHEAD: usize = 8;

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
        if self.fullness >= Fullness::Rationed {
            self.nursery.shrink_to(&self.context, RATION);
        }
        let pause = started.elapsed();
        self.counters.time_collecting += pause;
        self.counters.longest_pause = self.counters.longest_pause.max(pause);
        self.counters.long_pauses += u64::from(pause.as_millis() > 0);
        major
    }

    pub(super) fn is_major_due(&self) -> bool {
        self.counted_bytes() > self.thresholds.bytes
            || self.old.footprint() > self.thresholds.footprint
    }

    fn collect_old(&mut self, roots: &mut dyn FnMut(&mut Tracer<'_>)) {
        self.old.clear_marks();
        self.pass(Job::Mark, roots);
        let live = self.counted_bytes();
        self.share.set(live);
        let others = self.share.others();
        self.fullness = Fullness::of(live + others, self.max_bytes);
        let Thresholds { bytes, footprint } = Thresholds::after(live, others, self.max_bytes);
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
            _ => {
                let sightings = Sightings::new(self.symbols.capacity());
                Pass::Major(Marker::new(copier, &self.frozen, sightings, job == Job::Evacuate))
            }
        });
        if !is_major {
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
        tracer.finish();
        // These tables refer to objects weakly.
        self.identities.update(is_major, |value| tracer.survivor(value));
        self.frame_notes.update(is_major, |value| tracer.survivor(value));
        self.passports.update(is_major, |value| tracer.survivor(value));
        self.resources.update(is_major, |value| tracer.survivor(value));
        if let Some(sightings) = tracer.into_sightings() {
            if job == Job::Mark {
                self.outside_bytes = sightings.outside_bytes;
                self.symbols.sweep(&sightings.symbols);
                self.frozen.sweep(&sightings.literals, self.stress);
            }
            self.old.release_unmarked(self.stress);
        }
    }

    /// Just after a collection, makes sure that compiled code can allocate this much at once.
    pub(in crate::runtime) fn make_room(&mut self, bytes: usize) -> std::io::Result<()> {
        self.nursery.make_room(&self.context, bytes)
    }
}
