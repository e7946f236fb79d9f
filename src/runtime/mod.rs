//! What compiled code runs on: the heap, the stack and the primitives.
//!
//! ```text
//! Runtime         runs code and collects: the arguments of a call, host frames, the tracer
//! `- Mutator      what a primitive gets, which can do neither
//!    |- Program   machine code and its descriptors, which OS threads may share
//!    |- Heap      objects and symbols
//!    `- the running state: Stack, Globals, Ports, interrupts and hooks
//! ```
//!
//! It knows no compiler. Code arrives as an [`Image`](crate::image::Image), and `eval` reaches
//! a compiler through the [`Host`](crate::runtime::host::Host).

mod bundle;
mod cgroup;
mod datum;
mod errors;
mod failed_threads;
mod failure;
mod globals;
mod heap;
pub mod host;
mod interrupts;
mod limits;
mod loading;
mod machine;
mod memory;
mod mutator;
mod number;
mod port;
mod positions;
mod primitives;
mod procedures;
mod program;
mod stack;

#[cfg(any(test, feature = "fuzzing"))]
mod testing;
pub mod trace;
mod trampolines;
mod value;

mod verifier;

use std::io;
use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

pub use bundle::{Contents, Node};
pub use errors::{Backtrace, Uncaught};
pub use failure::{ErrorKind, Failure, Stop};
pub use heap::{Heap, Tracer};
use host::Calls;
pub use host::Host;
pub use interrupts::Interrupter;
pub use limits::{Limits, Size};
pub use mutator::Mutator;
pub use port::{Patient, rescue_output};
pub use procedures::Callable;
pub use value::{Pair, Slot, SymbolId, Value};
use verifier::{Moment, Verifier};

pub use crate::layout::Strategy;

/// Running Scheme may collect, so its owner keeps any value across a call as a
/// [`Held`](host::Held).
pub struct Runtime {
    pub mutator: Mutator,
    pub calls: Calls,
    /// What `Context::arguments` points to.
    arguments: Vec<Value>,
    /// The heap is over its limit, and the program has been told.
    in_heap_reserve: bool,
    ending: Option<machine::Ending>,
    recorder: Option<Box<trace::Recorder>>,
    verifier: Verifier,
}

impl Runtime {
    pub fn new(limits: Limits, host: Rc<dyn Host>) -> io::Result<Self> {
        Ok(Self {
            mutator: Mutator::new(limits, host)?,
            calls: Calls::default(),
            arguments: Vec::new(),
            in_heap_reserve: false,
            ending: None,
            recorder: None,
            verifier: Verifier::default(),
        })
    }

    /// Collects garbage. Fails when the live data first pass the limit. The program may then use a
    /// reserve beyond the limit, so that its handler has room to run.
    ///
    /// # Safety
    ///
    /// Each call of `roots` must trace every [`Value`] that the caller, or any of its callers, will use again.
    pub unsafe fn collect(
        &mut self,
        major: bool,
        mut roots: impl FnMut(&mut Tracer<'_>),
    ) -> Result<(), Failure> {
        const RESERVE: usize = 1 << 20;
        let before = self.heap.old_bytes();
        self.verify_if_stressed(Moment::Before);
        let Mutator { heap, stack, globals, hooks, roots: held, .. } = &mut self.mutator;
        let mut all_roots = |tracer: &mut Tracer<'_>| {
            roots(tracer);
            stack.trace(tracer);
            held.trace(tracer);
            self.recorder.iter_mut().for_each(|recorder| recorder.trace_roots(tracer));
            hooks.trace(tracer);
            globals.trace(tracer);
        };
        // SAFETY: those are all the values that a runtime keeps, and the caller vouches for its own.
        let major = unsafe { heap.collect(major, &mut all_roots) };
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
        let (live, limit) =
            (self.heap.old_bytes() + self.heap.symbols.bytes(), self.limits.max_memory);
        match (std::mem::replace(&mut self.in_heap_reserve, live > limit), live > limit) {
            (false, true) => Err(Failure::out_of_memory()),
            (true, _) if live > limit + limit / 2 + RESERVE => {
                Err(self.give_up("out of memory while handling a lack of memory", None).into())
            }
            _ => Ok(()),
        }
    }
}

impl Deref for Runtime {
    type Target = Mutator;

    #[inline]
    fn deref(&self) -> &Mutator {
        &self.mutator
    }
}

impl DerefMut for Runtime {
    #[inline]
    fn deref_mut(&mut self) -> &mut Mutator {
        &mut self.mutator
    }
}
