//! What compiled code runs on: the heap, the stack and the primitives.
//!
//! It knows no compiler. Code arrives as an [`Image`](crate::image::Image), and `eval` reaches
//! a compiler through the [`Host`](crate::runtime::host::Host).

mod cgroup;
mod datum;
mod errors;
mod failed_threads;
mod failure;
mod heap;
pub mod host;
mod interrupts;
mod limits;
mod machine;
mod memory;
mod number;
mod port;
mod primitives;
mod procedures;
mod stack;
mod statistics;
mod symbols;
#[cfg(any(test, fuzzing))]
mod testing;
pub mod trace;
mod trampolines;
mod value;
mod values;
mod verifier;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

pub use errors::{Backtrace, Uncaught};
use failed_threads::FailedThreads;
pub use failure::{ErrorKind, Failure, Stop};
pub use heap::{Heap, Tracer};
pub use host::Host;
use host::{Calls, Roots};
pub use interrupts::Interrupter;
pub use limits::{Limits, Size};
use memory::SharedContext;
pub use port::{Patient, rescue_output};
pub use procedures::Callable;
use stack::Stack;
pub use symbols::Symbols;
pub use value::{Pair, Slot, SymbolId, Value};
use verifier::{Moment, Verifier};

pub use crate::layout::Strategy;
use crate::layout::context::Routine;
use crate::layout::object::Kind;

pub struct Runtime {
    pub heap: Heap,
    pub symbols: Symbols,
    /// What `(command-line)` returns.
    pub command_line: Vec<String>,
    pub limits: Limits,
    pub roots: Rc<Roots>,
    pub calls: Calls,
    context: SharedContext,
    stack: Stack,
    procedures: procedures::Procedures,
    definitions: &'static primitives::Definitions,
    ports: port::Ports,
    host: Rc<dyn Host>,
    slot_count: u32,
    /// The slots that compiled code assigns with no write barrier.
    root_slots: Vec<u32>,
    /// Objects with no written form that code given to `eval` refers to.
    foreign: Vec<Value>,
    /// The Scheme procedure that raises a primitive's error, or #f.
    error_hook: Value,
    /// The Scheme procedure that stands in for a primitive whose socket is not ready.
    blocked_hook: Value,
    /// The Scheme procedure that stops the threads that remain at the end, or #f.
    final_hook: Value,
    failed_threads: Rc<FailedThreads>,
    /// What `Context::arguments` points to.
    arguments: Vec<Value>,
    most_arguments: usize,
    /// The heap is over its limit, and the program has been told.
    in_heap_reserve: bool,
    ending: Option<machine::Ending>,
    recorder: Option<Box<trace::Recorder>>,
    verifier: Verifier,
}

impl Runtime {
    pub fn new(limits: Limits, host: Rc<dyn Host>) -> io::Result<Self> {
        let context = SharedContext::new()?;
        for &routine in Routine::ALL {
            context.routines[routine as usize].set(trampolines::address(limits.strategy, routine));
        }
        Ok(Self {
            heap: Heap::new(context.clone(), &limits)?,
            symbols: Symbols::default(),
            command_line: Vec::new(),
            stack: Stack::new(context.clone(), &limits),
            procedures: procedures::Procedures::default(),
            definitions: if limits.sandboxed {
                &primitives::SANDBOXED
            } else {
                &primitives::UNRESTRICTED
            },
            ports: port::Ports::default(),
            slot_count: 0,
            root_slots: Vec::new(),
            foreign: Vec::new(),
            error_hook: Value::FALSE,
            blocked_hook: Value::FALSE,
            final_hook: Value::FALSE,
            failed_threads: FailedThreads::new(host.clone()).into(),
            arguments: Vec::new(),
            most_arguments: 0,
            in_heap_reserve: false,
            ending: None,
            recorder: None,
            verifier: Verifier::default(),
            roots: Rc::default(),
            calls: Calls::default(),
            limits,
            context,
            host,
        })
    }

    /// Collects garbage. `roots` traces the caller's values; any others that it holds go stale.
    /// Fails when the live data pass the limit, once: the handler then has a reserve.
    pub fn collect(
        &mut self,
        major: bool,
        roots: impl FnOnce(&mut Tracer<'_>),
    ) -> Result<(), Failure> {
        const RESERVE: usize = 1 << 20;
        let (before, outside) = (self.heap.old_bytes(), self.symbols.bytes());
        self.verify_if_stressed(Moment::Before);
        let major = self.heap.collect(major, outside, |tracer| {
            roots(tracer);
            self.stack.trace(tracer);
            self.roots.trace(tracer);
            self.recorder.iter_mut().for_each(|recorder| recorder.trace_roots(tracer));
            self.foreign
                .iter_mut()
                .chain([&mut self.error_hook, &mut self.blocked_hook, &mut self.final_hook])
                .for_each(|root| tracer.value(root));
            if tracer.is_major() {
                (0..self.slot_count).for_each(|slot| tracer.word(self.context.slot(slot)));
            } else {
                self.root_slots.iter().for_each(|&slot| tracer.word(self.context.slot(slot)));
            }
        });
        self.observe(|recorder, runtime| recorder.collected(runtime, major, before));
        self.verify_if_stressed(Moment::After);
        // The host's destructors run now that the heap is whole again.
        for resource in self.heap.take_dead_resources() {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| drop(resource))) {
                self.calls.panic = Some(panic);
            }
        }
        self.report_collected_failures();
        if !major {
            return Ok(());
        }
        let (live, limit) = (self.heap.old_bytes() + outside, self.limits.max_memory);
        match (std::mem::replace(&mut self.in_heap_reserve, live > limit), live > limit) {
            (false, true) => Err(Failure::out_of_memory()),
            (true, _) if live > limit + limit / 2 + RESERVE => {
                Err(self.give_up("out of memory while handling a lack of memory", None).into())
            }
            _ => Ok(()),
        }
    }

    pub fn symbol(&mut self, name: &str) -> Value {
        self.symbols.intern(name).into()
    }

    pub fn keep_foreign(&mut self, value: Value) -> u32 {
        self.foreign.push(value);
        self.foreign.len() as u32 - 1
    }

    pub fn foreign(&self, number: u32) -> Value {
        self.foreign[number as usize]
    }

    /// The name of a record's type, and its fields. A type is itself a record, with no type.
    pub fn describe_record<'a>(&self, record: Value) -> Option<(&str, &'a [Slot])> {
        let (of_type, fields) = record.as_slots(Kind::Record)?.split_first()?;
        Some(match of_type.get().as_slots(Kind::Record) {
            Some(description) => {
                let name = self.symbols.name(description[1].get().as_symbol()?);
                // A type hides its fields by not naming them. Those of a thread lead to all the others.
                (name, if description[2].get().is_true() { fields } else { &[] })
            }
            None => ("record-type", &fields[..1]),
        })
    }
}
