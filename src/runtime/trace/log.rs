//! Counts every event, and keeps those in the window, each with a snapshot.

use super::callers::Call;
use super::describe::glimpse;
use super::overview::{Cost, Ledger, Line, Period};
use super::snapshot::{Camera, Tables};
use super::{Event, Kind, Subject, Totals, Trace, Window};
use crate::runtime::{Contents, Runtime, Tracer, Value};

const KEPT_SLICES: usize = 4;

pub struct Log {
    window: Window,
    trace: Trace,
    tables: Tables,
    ledger: Ledger,
    /// Oldest first.
    kept: Vec<Kept>,
    /// What the stack held before the next event shrank it.
    stack_bytes: u64,
    pub has_program_ended: bool,
}

pub struct Kept {
    pub event: u64,
    pub call: Call,
    pub slice: Contents,
}

/// What is known of an event without a look at the stack.
pub struct Fact {
    pub kind: Kind,
    pub call: Call,
    pub bytes: u64,
    pub value: Option<Value>,
    /// The captured frames that it copied from.
    pub originals: Option<Value>,
}

impl Fact {
    /// At the call that is being carried out.
    pub fn new(runtime: &Runtime, kind: Kind) -> Self {
        Self { kind, call: runtime.context.last_call.get(), bytes: 0, value: None, originals: None }
    }
}

impl Log {
    pub fn new(window: Window) -> Self {
        let (trace, tables, ledger, kept, stack_bytes, has_program_ended) = Default::default();
        Self { window, trace, tables, ledger, kept, stack_bytes, has_program_ended }
    }

    pub fn take_trace(&mut self) -> Trace {
        let mut trace = Trace { lines: self.lines(), ..std::mem::take(&mut self.trace) };
        std::mem::take(&mut self.tables).move_into(&mut trace);
        trace
    }

    pub fn lines(&self) -> Vec<Line> {
        self.ledger.lines()
    }

    pub fn totals(&self) -> &Totals {
        &self.trace.totals
    }

    pub fn trace_roots(&mut self, tracer: &mut Tracer<'_>) {
        for Kept { slice: Contents { tag, payload, frames }, .. } in &mut self.kept {
            [tag, payload, frames].into_iter().for_each(|value| tracer.value(value));
        }
    }

    /// For the capture that is the next event.
    pub fn keep_slice(&mut self, call: Call, slice: Contents) {
        if self.kept.len() == KEPT_SLICES {
            self.kept.remove(0);
        }
        self.kept.push(Kept { event: self.trace.totals.events + 1, call, slice });
    }

    /// Looks at a stack that is about to shrink. There is a camera if any of the next `events` is kept.
    pub fn before<'a>(&'a mut self, runtime: &'a Runtime, events: u64) -> Option<Camera<'a>> {
        self.stack_bytes = runtime.stack.bytes_used() as u64;
        let earlier = self.trace.totals.events;
        let is_wanted = (earlier..earlier + events).any(|earlier| self.window.keeps(earlier));
        is_wanted.then_some(Camera { runtime, tables: &mut self.tables })
    }

    /// Gives the event, if it is kept.
    pub fn record(
        &mut self,
        runtime: &Runtime,
        fact: Fact,
        subject: impl FnOnce(&mut Camera<'_>) -> Subject,
    ) -> Option<&mut Event> {
        let earlier = self.trace.totals.events;
        self.count(runtime, &fact);
        if !self.window.keeps(earlier) {
            if earlier >= self.window.skip {
                self.kept.clear();
            }
            return None;
        }
        let Fact { kind, call, bytes, value, originals } = fact;
        let camera = &mut Camera { runtime, tables: &mut self.tables };
        self.trace.events.push(Event {
            number: earlier + 1,
            kind,
            place: camera.place(call),
            bytes,
            value: value.map(|value| glimpse(runtime, value)),
            is_after_end: self.has_program_ended,
            subject: subject(camera),
            after: camera.snapshot(&self.kept, originals),
        });
        self.trace.events.last_mut()
    }

    fn count(&mut self, runtime: &Runtime, &Fact { kind, call, bytes, .. }: &Fact) {
        let Trace { totals, timeline, .. } = &mut self.trace;
        let cost = match kind {
            Kind::Capture => Some(Cost { captures: 1, bytes_to_heap: bytes, bytes_to_stack: 0 }),
            Kind::Underflow => Some(Cost { captures: 0, bytes_to_heap: 0, bytes_to_stack: bytes }),
            _ => None,
        };
        let Cost { bytes_to_heap, bytes_to_stack, .. } = cost.unwrap_or_default();
        let stack_bytes =
            std::mem::take(&mut self.stack_bytes).max(runtime.stack.bytes_used() as u64);
        timeline.add(totals.events, Period { stack_bytes, bytes_to_heap, bytes_to_stack });
        totals.events += 1;
        totals.bytes_to_heap += bytes_to_heap;
        totals.bytes_to_stack += bytes_to_stack;
        *totals.kinds.entry(kind).or_default() += 1;
        if let Some(cost) = cost {
            self.ledger.charge(runtime, call, totals.events, cost);
        }
    }
}
