//! Adds code to a running program: whole, or not at all.
//!
//! Later units count on what an earlier one's support defines. So a unit is only on trial until the
//! last item of its support says that it has run. If anything fails before that, be it a mapping,
//! the heap or the stack, the next use of the compiler finds the trial still open, and withdraws the
//! unit. Nothing else can have happened meanwhile, since support runs none of the user's code and
//! no such error can be resumed.

use std::cell::RefMut;

use super::{Compiler, try_with_deep_stack};
use crate::datum::{Datum, Diagnostic, Site, Span, Symbol};
use crate::image::Processor;
use crate::ir::{Expr, Global, Item, Primitive, Unit};
use crate::runtime::{Failure, Host, Mutator, Runtime, Uncaught, Value};
use crate::syntax::Expander;

/// A procedure that runs a unit's support and returns its body as a thunk, unless the unit is not
/// valid code.
pub type Loaded = Result<Value, Diagnostic>;

impl Compiler {
    /// The expander, told of all that has happened at run time since its last unit.
    fn current_expander(&self, mutator: &Mutator) -> RefMut<'_, Expander> {
        let mut expander = self.expander.borrow_mut();
        if self.is_loading.take() {
            expander.withdraw_unit();
        }
        expander.note_finished_libraries(|global| self.is_defined(mutator, global));
        expander
    }

    fn is_defined(&self, mutator: &Mutator, global: &Global) -> bool {
        let value = match &self.interpreter {
            Some(interpreter) => Some(interpreter.global(global)),
            None => self
                .slots
                .borrow()
                .of_global(global)
                .and_then(|slot| mutator.globals.get_if_loaded(slot)),
        };
        value.is_some_and(|value| value != Value::UNDEFINED)
    }

    /// Loads the unit that `expand` makes, for a caller outside Scheme. It may collect.
    pub fn load_forms(
        &self,
        runtime: &mut Runtime,
        expand: impl Fn(&mut Expander) -> Result<Unit, Diagnostic>,
    ) -> Result<Loaded, Failure> {
        if !runtime.calls.are_nested() {
            self.current_expander(runtime).forget_abandoned_libraries();
        }
        match self.load(runtime, &expand) {
            Err(failure) if failure.wants_collection() => {
                // SAFETY: whoever owns a runtime keeps its values across this call as `Held`s.
                unsafe { runtime.collect(true, |_| {}) }?;
                self.load(runtime, &expand)
            }
            loaded => loaded,
        }
    }
    fn load(
        &self,
        mutator: &mut Mutator,
        expand: impl FnOnce(&mut Expander) -> Result<Unit, Diagnostic>,
    ) -> Result<Loaded, Failure> {
        try_with_deep_stack(|| {
            let expanded = expand(&mut self.current_expander(mutator));
            match expanded {
                Ok(unit) => self.load_unit(mutator, unit).map(Ok),
                Err(fault) => Ok(Err(fault)),
            }
        })?
    }

    fn load_unit(&self, mutator: &mut Mutator, mut unit: Unit) -> Result<Value, Failure> {
        self.is_loading.set(true);
        self.remember_unbound(&unit);
        self.optimize(&mut unit);
        let nowhere = Site::new(Span::nowhere(), None);
        let end_trial = Expr::primitive_call(Primitive::SupportHasRun, Vec::new(), nowhere);
        unit.support.push(Item::Evaluate(end_trial));
        match &self.interpreter {
            Some(interpreter) => interpreter.load(mutator, &unit),
            None => self.with_new_slots(|| mutator.load(self.generate(&unit, Processor::This))),
        }
    }

    /// The slots that `fill` numbers are forgotten if it fails to fill them.
    fn with_new_slots<T>(&self, fill: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        let before = self.slots.borrow().checkpoint();
        fill().inspect_err(|_| self.slots.borrow_mut().roll_back(before))
    }

    /// The slot of a variable of the interaction environment, if any code has used it.
    pub fn variable(&self, mutator: &Mutator, name: &str) -> Option<u32> {
        let global = self.current_expander(mutator).variable(&Symbol::new(name))?;
        self.slots.borrow().of_global(&global)
    }

    /// Adds a variable to the interaction environment, and gives its slot.
    pub fn define_variable(&self, mutator: &mut Mutator, name: &str) -> Result<u32, Failure> {
        let global = self.current_expander(mutator).define_variable(&Symbol::new(name));
        self.with_new_slots(|| {
            let slot = self.slot(&global);
            mutator.add_slots(self.slots.borrow_mut().take_fresh()).map(|()| slot)
        })
    }
}

/// A syntax error in code that the running program has given to `eval` or `load`.
fn as_failure(fault: Diagnostic) -> Failure {
    let place = if fault.span.source.builtin { String::new() } else { format!("{}: ", fault.span) };
    Failure::error(format!("{place}{}", fault.message), &[])
}

impl Host for Compiler {
    fn environment(
        &self,
        mutator: &Mutator,
        import_sets: Option<&[Datum]>,
    ) -> Result<u32, Failure> {
        let Some(import_sets) = import_sets else {
            return Ok(self.expander.borrow().interaction_environment().into());
        };
        try_with_deep_stack(|| self.current_expander(mutator).environment(import_sets))?
            .map(u32::from)
            .map_err(as_failure)
    }

    fn compile(
        &self,
        mutator: &mut Mutator,
        form: &Datum,
        environment: u32,
    ) -> Result<Value, Failure> {
        let expand = |expander: &mut Expander| {
            let environment =
                expander.environment_numbered(environment).expect("`environment` gave the number");
            expander.entry(form, environment)
        };
        self.load(mutator, expand)?.map_err(as_failure)
    }

    fn support_has_run(&self) {
        self.is_loading.set(false);
    }

    fn report(&self, error: &Uncaught) {
        (self.reporter.uncaught)(error, self.suggestion(error));
    }
}
