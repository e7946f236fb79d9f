//! Segue's own definitions in a runtime that has loaded no code.
//!
//! Their values are not copied, since each runtime needs a scheduler, ports and caches of its own. It
//! runs the support of every unit, as the loader has. The constants that this makes, such as the tag of
//! `reset`, then get the passports of the loader's, and so they are the same objects.

use std::sync::Arc;

use super::parcel::{Cargo, Packer, Parcel};
use super::passage::wrapped;
use crate::layout::context::Role;
use crate::runtime::globals::SlotFacts;
use crate::runtime::heap::Passport;
use crate::runtime::host::Held;
use crate::runtime::loading::no_memory;
use crate::runtime::{Failure, Mutator, Runtime, Stop, Value, lock};

/// That of one unit, as the loader publishes it.
pub struct Support {
    /// The procedure that runs it.
    entry: Parcel,
    /// Those of all the units so far.
    builtins: Arc<Builtins>,
}

struct Builtins {
    slot_count: u32,
    slots: Vec<SlotFacts>,
    constants: Vec<Constant>,
}

struct Constant {
    slot: u32,
    /// It is not the slot's value, but the tag inside that parameter.
    is_wrapped: bool,
    passport: Passport,
    hash: u32,
}

/// Those that one runtime has run, oldest first.
#[derive(Default)]
pub struct Supports {
    /// Holding them keeps their code.
    entries: Vec<Held>,
    /// The next, until it has run to its end.
    running: Option<Held>,
    /// How many of them the loader has published.
    published: usize,
}

impl Mutator {
    /// Notes the entry of the unit that has just been loaded, if that has any support.
    pub fn expect_support(&mut self, entry: Option<Value>) {
        self.supports.running = entry.map(|entry| self.hold(entry));
    }

    /// The same for the only unit so far, without which nothing else will run.
    pub fn add_support(&mut self, entry: Value) {
        self.supports.entries.push(self.hold(entry));
    }

    pub fn support_has_run(&mut self) {
        let Some(entry) = self.supports.running.take() else { return };
        self.supports.entries.push(entry);
        if self.catalog.is_loader {
            return;
        }
        let support = lock(&self.program.commons.supports)[self.supports.entries.len() - 1].clone();
        for &Constant { slot, is_wrapped, passport, hash } in &support.builtins.constants {
            if let Some(object) = self.builtin_constant(slot, is_wrapped) {
                self.heap.give_passport(object, passport);
                self.heap.set_hash(object, hash);
            }
        }
    }

    /// The entry of the next support that this runtime must run, before it unpacks anything.
    pub fn next_support(&mut self) -> Result<Option<Value>, Failure> {
        let next = lock(&self.program.commons.supports).get(self.supports.entries.len()).cloned();
        let Some(support) = next else { return Ok(None) };
        self.globals.grow(support.builtins.slot_count).map_err(no_memory)?;
        support.builtins.slots.iter().for_each(|facts| _ = self.globals.learn(facts));
        let entry = self.unpack(&support.entry)?[0];
        self.expect_support(Some(entry));
        Ok(Some(entry))
    }

    pub fn publish_supports(&mut self) -> Result<(), Failure> {
        let Supports { entries, published, .. } = &self.supports;
        if !self.catalog.is_loader || *published == entries.len() {
            return Ok(());
        }
        let entries = Vec::from_iter(entries[*published..].iter().map(|entry| self.open(entry)));
        let pack = |entry| {
            let mut packer = Packer::default();
            let parcel = packer.pack(self, Cargo { values: &[entry], ..Cargo::default() })?;
            Ok((parcel, packer.reached))
        };
        let packed: Vec<_> = entries.into_iter().map(pack).collect::<Result<_, Failure>>()?;
        let builtins = Arc::new(self.builtins());
        let mut supports = lock(&self.program.commons.supports);
        for (entry, reached) in packed {
            reached.into_values().for_each(|(manifest, parts)| _ = manifest.support.set(parts));
            supports.push(Arc::new(Support { entry, builtins: builtins.clone() }));
        }
        self.supports.published = supports.len();
        Ok(())
    }

    fn builtins(&mut self) -> Builtins {
        let slot_count = self.globals.count();
        let slots = (0..slot_count).map(|slot| self.globals.facts(slot));
        let slots =
            Vec::from_iter(slots.filter(|it| matches!(it.role, Role::Builtin | Role::Root)));
        let fixed = slots.iter().filter(|facts| facts.role == Role::Builtin);
        let places = fixed.flat_map(|facts| [(facts.number, false), (facts.number, true)]);
        let constant = |(slot, is_wrapped)| {
            let (passport, hash) =
                self.issue_passport(self.builtin_constant(slot, is_wrapped)?, true);
            // A procedure that captures nothing has crossed with the code that defines it.
            passport.is_everywhere.then_some(Constant { slot, is_wrapped, passport, hash })
        };
        Builtins { slot_count, constants: places.filter_map(constant).collect(), slots }
    }

    fn builtin_constant(&self, slot: u32, is_wrapped: bool) -> Option<Value> {
        let value = self.globals.get(slot);
        if is_wrapped { wrapped(self, value) } else { Some(value) }.filter(|it| it.is_pointer())
    }
}

impl Runtime {
    /// For a runtime that has just accepted an invitation. Interrupts wait until they are released.
    pub fn run_supports(&mut self) -> Result<(), Stop> {
        self.interrupts.hold();
        while let Some(entry) = self.next_support().map_err(|failure| self.abandon(failure))? {
            self.call(entry, &[])?;
            self.support_has_run();
        }
        Ok(())
    }
}
