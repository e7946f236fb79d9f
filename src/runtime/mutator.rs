//! The context of a primitive: all of a runtime but the power to collect or to run Scheme.

use std::io;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use super::crossing::{Catalog, Membership, Numbers, Rules, Supports};
use super::failed_threads::FailedThreads;
use super::globals::Globals;
use super::host::Roots;
use super::memory::{SharedContext, Spares};
use super::port::Ports;
use super::positions::Positions;
use super::program::{Interpret, Program};
use super::stack::Stack;
use super::timer::Timer;
use super::unloading::MortalImages;
use super::workers::Workers;
use super::{Heap, Host, Interrupter, Limits, Tracer, Value, trampolines};
use crate::layout::context::Routine;
use crate::layout::word::FLONUM_BIAS;

/// No object moves while this is borrowed apart from its [`Runtime`](super::Runtime). So code that
/// is given only this may hold any [`Value`], and any view of one, until it returns.
pub struct Mutator {
    /// Dropped first, which stops them.
    pub(super) workers: Workers,
    /// Dropped next: its ports flush to `ports`, and its resources may run the host's destructors.
    pub heap: Heap,
    pub globals: Globals,
    pub positions: Positions,
    pub ports: Ports,
    pub interrupts: Interrupter,
    pub roots: Rc<Roots>,
    pub limits: Limits,
    /// What `(command-line)` returns.
    pub command_line: Vec<String>,
    pub(super) program: Arc<Program>,
    pub(super) mortal_images: MortalImages,
    pub(super) catalog: Catalog,
    pub(super) supports: Supports,
    pub(super) membership: Option<Membership>,
    pub(super) rules: Rules,
    pub(super) copier_tables: Numbers,
    pub(super) context: SharedContext,
    pub(super) stack: Stack,
    pub(super) hooks: RuntimeHooks,
    pub(super) timer: Timer,
    pub(super) host: Rc<dyn Host>,
    pub(super) failed_threads: Rc<FailedThreads>,
}

/// Scheme procedures that the runtime calls. Each is #f until the library sets it.
pub(super) struct RuntimeHooks {
    /// Raises a primitive's error.
    pub error: Value,
    /// Stands in for a primitive whose stream is not ready.
    pub blocked: Value,
    /// Decides whether to pause a computation, at a poll.
    pub pause: Value,
    /// Stands in for arithmetic that may have outrun a time limit.
    pub overdue: Value,
    /// Stops the threads that remain at the end.
    pub last: Value,
    /// No procedure: what [`Mutator::origin`] gave last.
    pub last_origin: Value,
}

impl Mutator {
    pub(super) fn new(
        limits: Limits,
        host: Rc<dyn Host>,
        spares: &Weak<Spares>,
    ) -> io::Result<Self> {
        let context = SharedContext::new(spares)?;
        for &routine in Routine::ALL {
            context.routines[routine as usize].set(trampolines::address(limits.strategy, routine));
        }
        context.flonum_bias.set(FLONUM_BIAS);
        let interrupts = Interrupter::new(context.clone());
        Ok(Self {
            workers: Workers::default(),
            heap: Heap::new(context.clone(), &limits)?,
            globals: Globals::new(context.clone()),
            positions: Positions::default(),
            ports: Ports::new(interrupts.clone()),
            roots: Rc::default(),
            command_line: Vec::new(),
            program: Arc::default(),
            mortal_images: MortalImages::default(),
            catalog: Catalog::default(),
            supports: Supports::default(),
            membership: None,
            rules: Rules::NONE,
            copier_tables: Numbers::default(),
            stack: Stack::new(context.clone(), &limits),
            hooks: RuntimeHooks {
                error: Value::FALSE,
                blocked: Value::FALSE,
                pause: Value::FALSE,
                overdue: Value::FALSE,
                last: Value::FALSE,
                last_origin: Value::FALSE,
            },
            timer: Timer::default(),
            failed_threads: FailedThreads::new(host.clone()).into(),
            interrupts,
            limits,
            context,
            host,
        })
    }

    #[inline]
    pub(super) fn routine(&self, routine: Routine) -> u64 {
        self.context.routines[routine as usize].get()
    }

    /// Only cleanups are left to run. Neither a request to quit that has been made, nor a standard
    /// output that nobody reads, may cut one short.
    pub(super) fn begin_ending(&self) {
        match self.workers.parent() {
            Some(post) => post.begin_ending(),
            None => self.interrupts.forget_quit(),
        }
        self.ports.set_ending(true);
    }

    /// The procedure that stops the threads that remain, if any has a cleanup. Whoever owns the
    /// process calls it once the program has ended.
    pub fn take_final_hook(&mut self) -> Option<Value> {
        self.begin_ending();
        Some(std::mem::replace(&mut self.hooks.last, Value::FALSE)).filter(|hook| hook.is_true())
    }

    /// Has every runtime of the program run it this way.
    pub fn interpret_with(&self, interpreter: Arc<dyn Interpret>) {
        self.program.interpreter.get_or_init(|| interpreter);
    }

    /// For the interpreter. The trampolines advance the clock themselves.
    pub fn count_capture(&self) {
        self.context.capture_clock.add(1);
    }

    /// The counters that `--stats` prints.
    pub fn statistics(&self) -> [(&'static str, u64); 16] {
        let (context, heap) = (&self.context, &self.heap.counters);
        [
            ("captures", context.capture_clock.get()),
            ("bytes copied to the heap", context.bytes_captured.get()),
            ("bytes copied to the stack", context.bytes_restored.get()),
            ("underflows", context.underflows.get()),
            ("marks passed in long searches", context.marks_searched.get()),
            ("segment overflows", self.stack.overflows),
            ("segments mapped", self.stack.segments_mapped),
            ("minor collections", heap.minor_collections),
            ("major collections", heap.major_collections),
            ("units of code freed", self.mortal_images.freed),
            ("bytes allocated", self.heap.bytes_allocated()),
            ("bytes promoted", heap.bytes_promoted),
            ("peak heap bytes", heap.peak_bytes),
            ("collections of a millisecond or more", heap.long_pauses),
            ("microseconds collecting", heap.time_collecting.as_micros() as u64),
            ("microseconds in the longest pause", heap.longest_pause.as_micros() as u64),
        ]
    }
}

impl RuntimeHooks {
    pub fn trace(&mut self, tracer: &mut Tracer<'_>) {
        let Self { error, blocked, pause, overdue, last, last_origin } = self;
        [error, blocked, pause, overdue, last, last_origin]
            .into_iter()
            .for_each(|it| tracer.value(it));
    }
}
