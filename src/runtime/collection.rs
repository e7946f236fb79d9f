//! A collection as the whole runtime sees it: the roots, and what happens at the limit on memory.
//!
//! ```text
//! live data    up to the limit    the program runs
//!              in the reserve     it has been told, and its handlers and cleanups run
//!              beyond that        the run ends. A later one fails too, soon after it adds anything
//!              beyond the last    no call starts, or many that each added a little would add up
//! ```

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::heap::Fullness;
use super::verifier::Moment;
use super::{Failure, Mutator, Runtime, Tracer};

impl Runtime {
    /// Collects garbage. Fails when the live data first pass the limit. The program may then use a
    /// reserve beyond the limit, so that its handler has room to run.
    ///
    /// # Safety
    ///
    /// Each call of `roots` must trace every [`Value`](super::Value) that the caller, or any of its
    /// callers, will use again.
    pub unsafe fn collect(
        &mut self,
        major: bool,
        roots: impl FnMut(&mut Tracer<'_>),
    ) -> Result<(), Failure> {
        let (before, images_freed) = (self.heap.old_bytes(), self.mortal_images.freed);
        self.verify_if_stressed(Moment::Before);
        // SAFETY: the caller's promise.
        let major = unsafe { self.collect_heap(major, roots) };
        if self.mortal_images.freed != images_freed {
            self.verifier.forget_addresses();
        }
        self.observe(|recorder, runtime| recorder.collected(runtime, major, before));
        self.verify_if_stressed(Moment::After);
        // The host's destructors run now that the heap is whole again.
        for resource in self.heap.take_dead_resources() {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| drop(resource))) {
                self.calls.panic = Some(panic);
            }
        }
        self.failed_threads.report_collected(&self.ports);
        if !major {
            return Ok(());
        }
        self.copier_tables = Default::default();
        self.judge_fullness()
    }

    /// # Safety
    ///
    /// As for [`Runtime::collect`].
    unsafe fn collect_heap(&mut self, major: bool, mut roots: impl FnMut(&mut Tracer<'_>)) -> bool {
        let Mutator {
            heap,
            stack,
            globals,
            hooks,
            roots: held,
            host,
            failed_threads,
            mortal_images,
            program,
            positions,
            catalog,
            rules,
            ..
        } = &mut self.mutator;
        let mut all_roots = |tracer: &mut Tracer<'_>| {
            if tracer.is_marking() {
                tracer.count_outside(host.forget_unreachable(globals, mortal_images.freed));
                tracer.count_outside(failed_threads.bytes_to_count());
            }
            roots(tracer);
            stack.trace(tracer);
            held.trace(tracer);
            self.recorder.iter_mut().for_each(|recorder| recorder.trace_roots(tracer));
            hooks.trace(tracer);
            rules.trace(tracer);
            globals.trace(tracer);
            if tracer.is_marking() {
                mortal_images.mark(globals, catalog, tracer);
                mortal_images.sweep(program, positions, globals, catalog);
            }
        };
        // SAFETY: those are all the values that a runtime keeps, and the caller vouches for its own.
        unsafe { heap.collect(major, &mut all_roots) }
    }

    fn judge_fullness(&mut self) -> Result<(), Failure> {
        let fullness = self.heap.fullness;
        match (std::mem::replace(&mut self.in_heap_reserve, fullness > Fullness::Within), fullness)
        {
            (_, Fullness::Within) | (true, Fullness::InReserve) => Ok(()),
            (false, _) => Err(Failure::out_of_memory()),
            (true, _) => {
                Err(self.give_up("out of memory while handling a lack of memory", None).into())
            }
        }
    }

    /// Fails if so much is alive that no call may start, unless the host has since let go of some.
    #[inline]
    pub fn check_fullness(&mut self) -> Result<(), Failure> {
        if self.heap.fullness == Fullness::Choked {
            // SAFETY: this runs before a call from the host, which keeps its values as `Held`s.
            unsafe { self.collect(true, |_| {}) }.ok();
        }
        if self.heap.fullness == Fullness::Choked { Err(Failure::out_of_memory()) } else { Ok(()) }
    }
}
