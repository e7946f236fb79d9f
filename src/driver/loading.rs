//! Adds code to a running program: whole, or not at all.
//!
//! Later units count on what an earlier one's support defines. So a unit is only on trial until the
//! last item of its support says that it has run. If anything fails before that, be it a mapping,
//! the heap or the stack, the next use of the compiler finds the trial still open, and withdraws the
//! unit. Nothing else can have happened meanwhile, since support runs none of the user's code and
//! no such error can be resumed.

use std::cell::RefMut;
use std::mem;
use std::rc::Rc;

use super::{Compiler, try_with_deep_stack};
use crate::datum::meter;
use crate::datum::{Datum, Diagnostic, Site, Span};
use crate::image::Processor;
use crate::ir::{Constant, Expr, Global, Item, Primitive, Unit};
use crate::runtime::host::Handle;
use crate::runtime::{Failure, Globals, Host, Mutator, Runtime, Uncaught, Value};
use crate::syntax::{Environment, Expander};

/// The command's own program holds Segue's libraries too, so it may take this much in any case.
const LEAST_PROGRAM_ROOM: usize = 64 << 20;

/// How long a unit's code lasts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// As long as the runtime. So do the values of its variables, which may be open ports.
    Program,
    /// Until nothing can reach it.
    Entry,
}

/// A procedure that runs a unit's support and returns its body as a thunk, unless the unit is not
/// valid code.
pub type Loaded = Result<Value, Diagnostic>;

impl Compiler {
    /// The expander, told of all that has happened at run time since its last unit.
    pub(super) fn current_expander(&self, mutator: &Mutator) -> RefMut<'_, Expander> {
        let mut expander = self.expander.borrow_mut();
        if self.is_loading.take() {
            expander.withdraw_unit();
        }
        expander.note_finished_libraries(|global| self.is_defined(mutator, global));
        expander
    }

    fn is_defined(&self, mutator: &Mutator, global: &Global) -> bool {
        let value = self.slot_of(global).and_then(|slot| mutator.globals.get_if_loaded(slot));
        value.is_some_and(|value| value != Value::UNDEFINED)
    }

    /// Loads the unit that `expand` makes, for a caller outside Scheme. It may collect.
    pub fn load_forms(
        &self,
        runtime: &mut Runtime,
        lifetime: Lifetime,
        expand: impl Fn(&mut Expander) -> Result<Unit, Diagnostic>,
    ) -> Result<Loaded, Failure> {
        if !runtime.calls.are_nested() {
            self.current_expander(runtime).forget_abandoned_libraries();
        }
        // SAFETY: whoever owns a runtime keeps its values across this call as `Held`s.
        let collect = |runtime: &mut Runtime, major| unsafe { runtime.collect(major, |_| {}) };
        // Units that are rejected run no code, but leave garbage all the same.
        if runtime.heap.wants_collection() {
            collect(runtime, false)?;
        }
        match self.load(runtime, lifetime, &expand) {
            Err(failure) if failure.wants_collection() => {
                collect(runtime, true)?;
                self.load(runtime, lifetime, &expand)
            }
            loaded => loaded,
        }
    }

    fn load(
        &self,
        mutator: &mut Mutator,
        lifetime: Lifetime,
        expand: impl FnOnce(&mut Expander) -> Result<Unit, Diagnostic>,
    ) -> Result<Loaded, Failure> {
        self.metered(mutator, lifetime, |mutator| {
            let unit = match self.expand(mutator, expand)? {
                Ok(unit) => unit,
                Err(fault) => return Ok(Err(fault)),
            };
            self.is_loading.set(true);
            let loaded = self.load_unit(mutator, unit, lifetime);
            loaded.inspect_err(|_| drop(self.current_expander(mutator))).map(Ok)
        })
    }

    /// Runs the compiler on its stack, within the limit on memory, and until an interrupt.
    pub(super) fn metered<T>(
        &self,
        mutator: &mut Mutator,
        lifetime: Lifetime,
        work: impl FnOnce(&mut Mutator) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let least = if lifetime == Lifetime::Program { LEAST_PROGRAM_ROOM } else { 0 };
        if lifetime == Lifetime::Entry {
            self.expect_garbage();
        }
        let (room, interrupts) = (mutator.room_to_compile().max(least), mutator.interrupts.clone());
        try_with_deep_stack(|| interrupts.watching(|| meter::within(room, || work(mutator))))?
    }

    /// What the expander keeps of its work counts against the limit on memory, until the next major
    /// collection finds how much that really is.
    pub(super) fn expand<T>(
        &self,
        mutator: &mut Mutator,
        work: impl FnOnce(&mut Expander) -> Result<T, Diagnostic>,
    ) -> Result<Result<T, Diagnostic>, Failure> {
        let (mut expander, room) = (self.current_expander(mutator), meter::room());
        let expanded = work(&mut expander);
        // The reader, in a file that is included, leaves no refusal of its own.
        match expander.take_refusal().or_else(|| expanded.as_ref().err().and(meter::refusal(1))) {
            Some(refusal) => Err(mutator.refused(refusal)),
            None => {
                let built = room.saturating_sub(meter::room());
                mutator.heap.add_outside(built);
                Ok(expanded)
            }
        }
    }

    fn load_unit(
        &self,
        mutator: &mut Mutator,
        mut unit: Unit,
        lifetime: Lifetime,
    ) -> Result<Value, Failure> {
        self.remember_unbound(&unit);
        let nowhere = Site::new(Span::nowhere(), None);
        let (mut prelude, mut support_entry, has_support) =
            (Vec::new(), None, !unit.support.is_empty());
        if lifetime == Lifetime::Entry && self.interpreter.is_none() && has_support {
            // Support lasts for good, so it gets an image of its own, and keeps none of the body.
            let (support, frozen) = (mem::take(&mut unit.support), mem::take(&mut unit.frozen));
            let support = Unit { support, frozen, ..Unit::default() };
            let load = || self.load_code(mutator, support, Vec::new(), lifetime);
            let entry = meter::within(usize::MAX, load)?;
            support_entry = Some(entry);
            let entry = Datum { shape: mutator.foreign(entry), span: Span::nowhere() };
            let entry = Box::new(Expr::Constant(Constant::Datum(Rc::new(entry))));
            prelude.push(Expr::Call(entry, Vec::new(), nowhere.clone().into()));
        }
        prelude.push(Expr::primitive_call(Primitive::SupportHasRun, Vec::new(), nowhere));
        let entry = self.load_code(mutator, unit, prelude, lifetime)?;
        mutator.expect_support(has_support.then(|| support_entry.unwrap_or(entry)));
        Ok(entry)
    }

    /// `prelude` runs after the unit's support.
    fn load_code(
        &self,
        mutator: &mut Mutator,
        mut unit: Unit,
        prelude: Vec<Expr>,
        lifetime: Lifetime,
    ) -> Result<Value, Failure> {
        meter::stoppable(|| self.optimize_for(&mut unit, Some(mutator)))
            .map_err(|why| mutator.refused(why))?;
        unit.support.extend(prelude.into_iter().map(Item::Evaluate));
        if let Some(interpreter) = &self.interpreter {
            return interpreter.load(mutator, &unit);
        }
        self.with_new_slots(mutator, |mutator| {
            let image = meter::stoppable(|| self.generate(&unit, Processor::This))
                .map_err(|why| mutator.refused(why))?;
            let usage = self.slots.borrow_mut().take_usage();
            if lifetime == Lifetime::Program {
                return mutator.load(image);
            }
            // Segue's own libraries are not the program's to pay for.
            let bytes = if unit.body.is_empty() { 0 } else { image.bytes() };
            self.note_sources(mutator, &image);
            mutator.load_mortal(image, usage, bytes)
        })
    }

    /// The slots that `fill` numbers are forgotten if it fails to fill them.
    pub(super) fn with_new_slots<T>(
        &self,
        mutator: &mut Mutator,
        fill: impl FnOnce(&mut Mutator) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.slots.borrow_mut().release(mutator.globals.take_freed());
        let before = self.slots.borrow().checkpoint();
        let filled = fill(mutator);
        match filled {
            Ok(_) => self.slots.borrow_mut().commit(),
            Err(_) => self.slots.borrow_mut().roll_back(before),
        }
        filled
    }
}

/// A syntax error in code that the running program has given to `eval` or `load`.
fn as_failure(fault: Diagnostic) -> Failure {
    let place = if fault.span.source.builtin { String::new() } else { format!("{}: ", fault.span) };
    let help = fault.help.map_or(String::new(), |help| format!("; {help}"));
    Failure::error(format!("{place}{}{help}", fault.message), &[])
}

impl Host for Compiler {
    fn environment(
        &self,
        mutator: &mut Mutator,
        import_sets: Option<&[Datum]>,
    ) -> Result<Handle, Failure> {
        let Some(import_sets) = import_sets else {
            return Ok(self.expander.borrow().interaction_environment().into_handle());
        };
        let import =
            |it: &mut Mutator| self.expand(it, |expander| expander.environment(import_sets));
        let environment = self.metered(mutator, Lifetime::Entry, import)?;
        environment.map(Environment::into_handle).map_err(as_failure)
    }

    fn compile(
        &self,
        mutator: &mut Mutator,
        form: &Datum,
        environment: Handle,
    ) -> Result<Value, Failure> {
        let environment = Environment::from_handle(environment).expect("`environment` gave it");
        let expand = |expander: &mut Expander| expander.entry(form, &environment);
        self.load(mutator, Lifetime::Entry, expand)?.map_err(as_failure)
    }

    fn forget_unreachable(&self, globals: &Globals, images_freed: u64) -> usize {
        self.sweep(globals, images_freed)
    }

    fn support_has_run(&self) {
        self.is_loading.set(false);
    }

    fn report(&self, error: &Uncaught) {
        self.blame(error);
        (self.reporter.uncaught)(error, self.suggestion(error));
    }
}
