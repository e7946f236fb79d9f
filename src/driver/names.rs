//! What a host does with names, without compiling anything.

use super::{Compiler, Lifetime};
use crate::codegen::Slots;
use crate::datum::{Datum, Diagnostic, Symbol};
use crate::runtime::host::Extra;
use crate::runtime::{Failure, Mutator, Value};
use crate::syntax::{Environment, Expander, Meaning};

/// What a name holds.
pub enum Lookup {
    Unbound,
    Value(Value),
    /// It must be evaluated: it is syntax, say, or a built-in procedure that has not been compiled.
    Unknown,
}

/// About what the compiler and the runtime keep for a variable.
const VARIABLE_BYTES: usize = 256;

impl Compiler {
    pub fn interaction_environment(&self) -> Environment {
        self.expander.borrow().interaction_environment()
    }

    /// As [`Compiler::require_extra`], in a running program.
    pub fn require_extra_in(&self, mutator: &Mutator, extra: Extra) -> u32 {
        // Withdrawing a unit afterwards would take the requirement back too.
        drop(self.current_expander(mutator));
        self.require_extra(extra)
    }

    /// See [`Expander::script_environment`].
    pub fn script_environment(
        &self,
        mutator: &mut Mutator,
        import_sets: &[Datum],
    ) -> Result<Result<Environment, Diagnostic>, Failure> {
        let import = |expander: &mut Expander| expander.script_environment(import_sets);
        self.metered(mutator, Lifetime::Entry, |mutator| self.expand(mutator, import))
    }

    pub fn look_up(
        &self,
        mutator: &mut Mutator,
        name: &str,
        environment: &Environment,
    ) -> Result<Lookup, Failure> {
        let meaning = self.current_expander(mutator).meaning(&Symbol::new(name), environment);
        let slot = match meaning {
            Meaning::Unbound => None,
            Meaning::Variable(global) => self.slots.borrow().of_global(&global),
            Meaning::Primitive(it) => Some(self.add_slots(mutator, |slots| slots.primitive(it))?),
            Meaning::Other => return Ok(Lookup::Unknown),
        };
        let value = slot.and_then(|slot| mutator.globals.get_if_loaded(slot));
        Ok(value.filter(|&value| value != Value::UNDEFINED).map_or(Lookup::Unbound, Lookup::Value))
    }

    pub fn define(
        &self,
        mutator: &mut Mutator,
        name: &str,
        value: Value,
        environment: &Environment,
    ) -> Result<(), Failure> {
        let global =
            self.current_expander(mutator).define_variable(&Symbol::new(name), environment);
        let slot = self.add_slots(mutator, |slots| slots.global(&global))?;
        mutator.set_slot(slot, value);
        Ok(())
    }

    /// Defines a library that exports these values.
    pub fn define_library(
        &self,
        mutator: &mut Mutator,
        name: &Datum,
        exports: &[(Symbol, Value)],
    ) -> Result<Result<(), Diagnostic>, Failure> {
        let names = Vec::from_iter(exports.iter().map(|(name, _)| name.clone()));
        let mut expander = self.current_expander(mutator);
        let defined = expander.define_host_library(name, &names, |globals| {
            let number =
                |slots: &mut Slots| Vec::from_iter(globals.iter().map(|it| slots.global(it)));
            let slots = self.add_slots(mutator, number)?;
            slots.into_iter().zip(exports).for_each(|(slot, (_, it))| mutator.set_slot(slot, *it));
            Ok(())
        });
        defined.map_or_else(|fault| Ok(Err(fault)), |filled| filled.map(Ok))
    }

    /// Has the runtime make the slots that `number` is the first to ask for.
    fn add_slots<T>(
        &self,
        mutator: &mut Mutator,
        number: impl FnOnce(&mut Slots) -> T,
    ) -> Result<T, Failure> {
        self.expect_garbage();
        self.with_new_slots(mutator, |mutator| {
            let mut slots = self.slots.borrow_mut();
            let (numbers, fresh) = (number(&mut slots), slots.fresh());
            mutator.heap.add_outside(fresh.len() * VARIABLE_BYTES);
            mutator.add_slots(fresh, slots.take_usage()).map(|()| numbers)
        })
    }
}
