//! Runs compiled code, and serves the trampolines when they ask Rust for something.
//!
//! During a service the registers are in the context and the arguments in `Runtime::arguments`,
//! and the stack pointer is at a return address. So a service may collect, grow the stack, or
//! call any procedure in place of returning, which is how it raises an error.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::primitives::{self, Outcome};
use super::stack::Growth;
use super::trace::Recorder;
use super::{Failure, Runtime, Stop, Tracer, Value};

use crate::layout::context::{Context, Probe, REGISTER_ARGUMENTS, Routine, Service};
use crate::layout::word::TAG_BITS;
use crate::primitive::{Family, Primitive, for_each_primitive};

/// Where compiled code goes on: at an address, or with `RETURN` by returning the first argument.
pub type Next = u64;
pub const RETURN: Next = 0;

/// How a run ended. A panic must not unwind through compiled code, so it is carried around it.
pub type Ending = Result<Result<Value, Stop>, Box<dyn Any + Send>>;

/// What a trampoline calls: with its number in `ENTRIES`, and an address for the service.
type Entry = extern "C" fn(*mut Runtime, u32, u64) -> Next;

/// One for each service before `Service::Primitive`, and then one for each primitive, into which its
/// checks and its definition can be compiled.
static ENTRIES: [Entry; Service::Primitive as usize + Primitive::ALL.len()] = {
    let primitives: [Entry; Primitive::ALL.len()] = for_each_primitive!(primitive_entry);
    let mut entries: [Entry; _] = [service_entry; _];
    entries[Service::CallHost as usize] = host_entry;
    entries.split_at_mut(Service::Primitive as usize).1.copy_from_slice(&primitives);
    entries
};

extern "C" fn service_entry(runtime: *mut Runtime, number: u32, address: u64) -> Next {
    let service = Service::ALL[number as usize];
    contain(runtime, service, |runtime| runtime.serve(service, address))
}

extern "C" fn host_entry(runtime: *mut Runtime, _: u32, _: u64) -> Next {
    contain(runtime, Service::CallHost, Runtime::call_host)
}

extern "C" fn primitive_entry<const NUMBER: usize>(runtime: *mut Runtime, _: u32, _: u64) -> Next {
    contain(runtime, Service::Primitive, |runtime| {
        let primitive = const { Primitive::ALL[NUMBER] };
        let arguments = &runtime.arguments[..runtime.argument_count()];
        let definition = const { primitives::definition(Primitive::ALL[NUMBER]) };
        match runtime.mutator.attempt_primitive(primitive, definition, arguments) {
            // `eval` and a parcel, which are of those families, may bring new code.
            Ok(value)
                if !runtime.heap.wants_collection()
                    && const {
                        !matches!(
                            Primitive::ALL[NUMBER].family(),
                            Family::Control(_) | Family::Workers(_)
                        )
                    } =>
            {
                runtime.arguments[0] = value;
                Ok(RETURN)
            }
            outcome => runtime.finish_primitive(primitive, outcome),
        }
    })
}

#[inline(always)]
fn contain(
    runtime: *mut Runtime,
    service: Service,
    serve: impl FnOnce(&mut Runtime) -> Result<Next, Failure>,
) -> Next {
    // SAFETY: `Runtime::run` put its own `&mut self` in the context, and does not touch that
    // again until compiled code has left.
    let runtime = unsafe { &mut *runtime };
    let served = catch_unwind(AssertUnwindSafe(|| {
        serve(runtime).unwrap_or_else(|failure| runtime.raise(failure, service))
    }));
    served.unwrap_or_else(|panic| runtime.leave(Err(panic)))
}

impl Runtime {
    /// Calls a procedure in an empty continuation.
    pub fn call(&mut self, procedure: Value, arguments: &[Value]) -> Result<Value, Stop> {
        if let Some(interpreter) = self.program.interpreter.get().cloned() {
            return interpreter.call(self, procedure, arguments);
        }
        self.set_arguments(arguments);
        let code = self.enter(procedure);
        self.run_afresh(code, Value::FALSE)
    }

    #[inline(always)]
    pub(super) fn run_afresh(&mut self, code: Next, error_hook: Value) -> Result<Value, Stop> {
        self.hooks.error = error_hook;
        if let Err(cause) = self.stack.start() {
            return Err(self.give_up(&format!("cannot map the stack: {cause}"), None));
        }
        let ending = self.run(code);
        self.stack.rewind();
        ending
    }

    /// Runs compiled code until it leaves. A service may do so too, on the stack as it stands.
    #[inline(always)]
    pub(super) fn run(&mut self, code: Next) -> Result<Value, Stop> {
        let context: *const Context = &*self.context;
        let outer = [self.context.host_stack.get(), self.context.runtime.get()];
        self.context.entries.set(ENTRIES.as_ptr() as u64);
        let enter = self.routine(Routine::Enter) as *const ();
        let runtime = std::ptr::from_mut(self);
        // SAFETY: `enter` has this type. `code` is the compiler's or a trampoline, and `self` keeps
        // it mapped. The context holds its arguments, a stack, the heap's limits and the routines.
        unsafe {
            (*context).runtime.set(runtime as u64);
            let enter: unsafe extern "C" fn(*const Context, Next) = std::mem::transmute(enter);
            enter(context, code);
        }
        self.context.host_stack.set(outer[0]);
        self.context.runtime.set(outer[1]);
        if self.ending.is_none() { self.returned_directly() } else { self.take_ending() }
    }

    #[inline(never)]
    fn take_ending(&mut self) -> Result<Value, Stop> {
        self.ending.take().expect("`leave` has set it").unwrap_or_else(|panic| resume_unwind(panic))
    }

    #[inline(never)]
    pub(super) fn leave(&mut self, ending: Ending) -> Next {
        if !matches!(ending, Ok(Ok(_))) {
            self.stack.clear();
        }
        if self.stack.is_empty() {
            // The trampoline reloads the stack pointer on its way out, and a signal may come then.
            self.context.stack_pointer.set(self.context.host_stack.get());
        }
        self.ending = Some(ending);
        self.routine(Routine::Leave)
    }

    #[inline]
    pub(super) fn argument_count(&self) -> usize {
        self.context.argument_count.get() as usize
    }

    #[inline]
    pub(super) fn procedure(&self) -> Value {
        // SAFETY: only services whose caller has put a value in the closure register call this, and
        // `collect_call` keeps that value current.
        unsafe { Value::from_word(self.context.procedure.get()) }
    }

    /// Makes room for the arguments of any call in the loaded code, and for `count`.
    pub(super) fn reserve_arguments(&mut self, count: usize) {
        let length = self
            .arguments
            .len()
            .max(count)
            .max(self.program.most_arguments())
            .max(REGISTER_ARGUMENTS);
        self.arguments.resize(length, Value::FALSE);
        self.mutator.context.arguments.set(self.arguments.as_mut_ptr() as u64);
    }

    #[inline]
    pub(super) fn set_argument_count(&mut self, count: usize) {
        if self.arguments.len() < count.max(self.program.most_arguments()).max(REGISTER_ARGUMENTS) {
            self.reserve_arguments(count);
        }
        self.context.argument_count.set(count as u64);
    }

    pub(super) fn set_arguments(&mut self, arguments: &[Value]) {
        self.set_argument_count(arguments.len());
        self.arguments[..arguments.len()].copy_from_slice(arguments);
    }

    /// Calls a procedure with the arguments as they are.
    #[inline]
    pub(super) fn enter(&mut self, procedure: Value) -> Next {
        self.context.procedure.set(procedure.word());
        procedure.as_procedure().map_or(self.routine(Routine::Misapplied), |(code, _)| code)
    }

    #[cold]
    #[inline(never)]
    fn raise(&mut self, failure: Failure, service: Service) -> Next {
        let is_in_caller = matches!(service, Service::Primitive | Service::ReturnValues);
        let caller = is_in_caller.then(|| self.stack.top_frame()).flatten();
        let hidden = caller.and_then(|frame| self.program.hidden_handlers(frame.return_address()));
        match self.error_call(failure) {
            Ok((hook, arguments)) => {
                let hidden = hidden.map(|count| (count as usize).into());
                self.set_arguments(&[&arguments, hidden.as_slice()].concat());
                self.enter(hook)
            }
            Err(stop) => self.leave(Ok(Err(stop))),
        }
    }

    /// Collects, keeping the first `count` arguments and, if `with_procedure`, the closure.
    #[cold]
    fn collect_call(
        &mut self,
        major: bool,
        count: usize,
        with_procedure: bool,
    ) -> Result<(), Failure> {
        let mut arguments = std::mem::take(&mut self.arguments);
        let mut procedure = with_procedure.then(|| self.procedure());
        let roots = |tracer: &mut Tracer<'_>| {
            arguments[..count].iter_mut().chain(&mut procedure).for_each(|root| tracer.value(root));
        };
        // SAFETY: a service keeps what it will use again in the arguments and the closure register.
        let outcome = unsafe { self.collect(major, roots) };
        self.arguments = arguments;
        procedure.inspect(|procedure| self.context.procedure.set(procedure.word()));
        outcome
    }

    #[inline]
    pub(super) fn collect_if_due(
        &mut self,
        count: usize,
        with_procedure: bool,
    ) -> Result<(), Failure> {
        if self.heap.wants_collection() {
            self.collect_call(false, count, with_procedure)
        } else {
            Ok(())
        }
    }

    #[inline(never)]
    fn finish_primitive(
        &mut self,
        primitive: Primitive,
        outcome: Outcome,
    ) -> Result<Next, Failure> {
        let count = self.argument_count();
        self.arguments[0] = match outcome {
            Ok(value) => value,
            Err(failure) if failure.wants_collection() => {
                self.collect_call(true, count, true)?;
                self.mutator.apply_primitive(self.procedure(), &self.arguments[..count])?
            }
            Err(failure) => {
                return Err(failure.of_primitive(
                    primitive,
                    self.procedure(),
                    &self.arguments[..count],
                ));
            }
        };
        self.reserve_arguments(0);
        self.collect_if_due(1, false)?;
        Ok(RETURN)
    }

    /// `again` is where the trampoline that asks would go on.
    #[inline(never)]
    fn serve(&mut self, service: Service, again: Next) -> Result<Next, Failure> {
        let (count, first) = (self.argument_count(), self.arguments[0]);
        let bytes = (first.word() >> TAG_BITS) as usize;
        match service {
            Service::Primitive | Service::CallHost => {
                unreachable!("these have entries of their own")
            }
            Service::ReturnToHost => self.return_to_host(),
            Service::Apply => {
                // `apply` can apply itself for ever, with no other poll.
                if first == self.procedure() {
                    self.interrupts.take()?;
                }
                let arguments = self.spread(self.procedure(), &self.arguments[..count])?;
                self.set_arguments(&arguments);
                Ok(self.enter(first))
            }
            Service::ApplyValues => {
                self.set_arguments(&self.arguments[1].to_values());
                Ok(self.enter(first))
            }
            Service::Misapplied => Err(self.misapplied(self.procedure(), count)),
            Service::GatherRest => {
                // SAFETY: `Step::GatherRest` puts the number just before the address.
                let required = unsafe { (again as *const u32).sub(1).read_unaligned() } as usize;
                self.arguments[required] = self.mutator.heap.list(&self.arguments[required..count]);
                self.collect_if_due(required + 1, true).map(|()| again)
            }
            Service::PackValues => {
                self.arguments[0] = self.mutator.heap.tuple(&self.arguments[..count]);
                self.context.argument_count.set(1);
                self.collect_if_due(1, true).map(|()| again)
            }
            Service::ReturnValues => self.return_values(),
            Service::Collect => {
                self.collect_call(false, 0, false)?;
                self.heap.make_room(bytes).map_err(|_| Failure::out_of_memory())?;
                Ok(RETURN)
            }
            Service::GrowStack => self.make_stack_room(bytes).map(|()| RETURN),
            Service::Poll => {
                let hook = self.take_pause();
                self.make_stack_room(0)?;
                self.set_arguments(&[]);
                // A `%poll` gives this as its value.
                self.arguments[0] = Value::UNSPECIFIED;
                Ok(hook.map_or(RETURN, |hook| self.enter(hook)))
            }
            Service::NewSegment => self.make_stack_room(0).map(|()| again),
            Service::LeaveSegment if self.stack.pop_segment() => {
                self.observe(|recorder, runtime| recorder.left_segment(runtime));
                Ok(RETURN)
            }
            Service::LeaveSegment => {
                let ending = self.return_at(0, first);
                Ok(self.leave(Ok(ending)))
            }
            Service::FindSegment => {
                self.stack.pop_segments_above(first.word());
                Ok(again)
            }
            Service::Freeze => {
                self.observe(|recorder, runtime| recorder.freezing(runtime));
                self.mutator.stack.freeze(&mut self.mutator.heap);
                self.observe(Recorder::frozen);
                self.collect_if_due(count, false).map(|()| again)
            }
            Service::RestoreFrames => {
                let prepared =
                    self.mutator.stack.prepare_restore(self.mutator.limits.strategy.copy_all);
                let growth = prepared.map(|(restore, growth)| {
                    self.observe(|recorder, runtime| recorder.grew(runtime));
                    self.stack.restore(restore);
                    self.observe(|recorder, runtime| recorder.probe(runtime, Probe::Underflow));
                    growth
                });
                self.judge_growth(growth).map(|()| RETURN)
            }
            Service::Probe => {
                let probe = Probe::ALL[self.context.probe.get() as usize];
                self.observe(|recorder, runtime| recorder.probe(runtime, probe));
                Ok(again)
            }
            Service::FlushRemembered => {
                self.heap.flush_remembered();
                Ok(again)
            }
        }
    }

    /// A failed stack check means an interrupt, a pause, or else the end of the segment.
    fn make_stack_room(&mut self, bytes: usize) -> Result<(), Failure> {
        let interrupt = self.interrupts.take();
        self.stack.enter_segment();
        if !self.stack.has_room(bytes) {
            let growth = self.stack.grow(bytes);
            self.observe(|recorder, runtime| recorder.grew(runtime));
            self.judge_growth(growth)?;
        }
        interrupt
    }

    fn judge_growth(&mut self, growth: io::Result<Growth>) -> Result<(), Failure> {
        match growth {
            Ok(Growth::Allowed) => Ok(()),
            Ok(Growth::Exhausted) => Err(self.stack_overflow()),
            Ok(Growth::Hopeless) => {
                Err(self.give_up("stack overflow while handling a stack overflow", None).into())
            }
            Err(cause) => {
                Err(self.give_up(&format!("cannot map more stack: {cause}"), None).into())
            }
        }
    }

    /// The service for returning a tuple of several values, when the next frame refuses it or a
    /// mark lies in between. The code that returns a tuple checks the descriptor of the receiving
    /// frame, so neither a return of one value nor its receiver needs any check.
    fn return_values(&mut self) -> Result<Next, Failure> {
        let Some(receiver) = self.stack.taker_of_one_value() else { return Ok(RETURN) };
        // The error belongs to the receiver, outside any handler that the values have left.
        self.stack.return_to(receiver);
        Err(Failure::value_count(1, self.arguments[0].to_values().len()))
    }
}
