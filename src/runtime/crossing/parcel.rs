//! Some values, and all that another runtime needs in order to use them.
//!
//! A closure or a frame leads to code, and code reads slots, whose values may lead to more code. So
//! packing goes back and forth between the two. Unpacking fills only the slots that are still empty,
//! and so code that arrives sees the variables of its new runtime.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::census::Assumptions;
use super::copier::{Graph, Obstacle, Reference, Writer};
use super::manifest::Manifest;
use super::passage::{Passage, Portable};
use crate::layout::context::Role;
use crate::runtime::globals::SlotFacts;
use crate::runtime::loading::no_memory;
use crate::runtime::{Failure, Mutator, Value};

/// A variable whose value takes this many words is worth the census's notice.
const LARGE_WORDS: usize = 256;

/// What to pack.
#[derive(Clone, Copy, Default)]
pub struct Cargo<'a> {
    pub values: &'a [Value],
    /// These come after the others. As for a variable, one that cannot cross gets a stand-in.
    pub bindings: &'a [Value],
    /// The channel that will hold the parcel.
    pub carrier: Option<&'a Portable>,
    /// The values are for the compiler. When the code comes back, each procedure and record in it must
    /// be the original, as `eval` promises.
    pub is_code: bool,
}

pub struct Parcel {
    graph: Graph,
    values: Vec<Reference>,
    slots: Vec<Filling>,
    slot_count: u32,
    manifests: Vec<Arc<Manifest>>,
    _assumptions: Assumptions,
}

struct Filling {
    facts: SlotFacts,
    value: Reference,
    is_large: bool,
}

impl Parcel {
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.graph.bytes() + size_of_val(&self.slots[..])
    }
}

/// For each image that has been met, by its address: the indices of the parts that have been.
pub(super) type Reached = FxHashMap<u64, (Arc<Manifest>, FxHashSet<u32>)>;

#[derive(Default)]
pub(super) struct Packer {
    writer: Writer,
    pub reached: Reached,
    slots_met: FxHashSet<u32>,
    /// Those whose values have yet to be packed.
    waiting: Vec<SlotFacts>,
    slots: Vec<Filling>,
    assumptions: Assumptions,
}

impl Packer {
    pub fn pack(&mut self, mutator: &mut Mutator, cargo: Cargo<'_>) -> Result<Parcel, Failure> {
        let mut values = Vec::new();
        self.writer = Writer::new(std::mem::take(&mut mutator.copier_tables));
        self.writer.is_code = cargo.is_code;
        for &value in cargo.values {
            values.push(self.add(mutator, value, None)?);
        }
        self.writer.is_code = false;
        for &value in cargo.bindings {
            values.push(self.add(mutator, value, Some(&|| "a parameter".into()))?);
        }
        while let Some(facts) = self.waiting.pop() {
            self.add_slot(mutator, facts)?;
        }
        let (mut graph, tables) = std::mem::take(&mut self.writer).finish(&mutator.heap);
        mutator.copier_tables = tables;
        for passage in graph.passages() {
            if let (Passage::Shared(Portable(held)), Some(Portable(carrier))) =
                (&passage, cargo.carrier)
                && Arc::ptr_eq(held, carrier)
            {
                *passage = Passage::Carrier(Arc::downgrade(held));
            }
        }
        Ok(Parcel {
            graph,
            values,
            slots: std::mem::take(&mut self.slots),
            slot_count: mutator.globals.count(),
            manifests: self.reached.values().map(|(manifest, _)| manifest.clone()).collect(),
            _assumptions: std::mem::take(&mut self.assumptions),
        })
    }

    /// If something that cannot cross is no error, `holder` says what has the value.
    fn add(
        &mut self,
        mutator: &mut Mutator,
        value: Value,
        holder: Option<&dyn Fn() -> String>,
    ) -> Result<Reference, Failure> {
        let reference = match (self.writer.add(mutator, value), holder) {
            (Ok(reference), _) => reference,
            (Err(Obstacle::Failed(failure)), _) => return Err(failure),
            (Err(Obstacle::Refused(what, route)), None) => {
                return Err(mutator.refusal(&what, &route));
            }
            (Err(Obstacle::Refused(what, _)), Some(holder)) => {
                let text = format!("{}, whose {what} cannot cross to another worker", holder());
                self.writer.add_made(Passage::StandIn(text))
            }
        };
        while let Some(address) = self.writer.code.pop() {
            if !mutator.is_routine(address) {
                self.follow(mutator.manifest_of(address), address);
            }
        }
        Ok(reference)
    }

    /// Finds the slots that code may read from this address on.
    fn follow(&mut self, manifest: &Arc<Manifest>, address: u64) {
        let (_, met) = self
            .reached
            .entry(manifest.code.start)
            .or_insert_with(|| (manifest.clone(), FxHashSet::default()));
        let mut parts = vec![manifest.part_at(address)];
        while let Some(index) = parts.pop() {
            if manifest.support.get().is_some_and(|it| it.contains(&index)) || !met.insert(index) {
                continue;
            }
            let part = &manifest.parts[index as usize];
            parts.extend(&part.successors);
            let slots = part.slots.iter().filter(|&&slot| self.slots_met.insert(slot));
            self.waiting.extend(slots.map(|&slot| manifest.facts(slot).clone()));
        }
    }

    fn add_slot(&mut self, mutator: &mut Mutator, facts: SlotFacts) -> Result<(), Failure> {
        let value = mutator.globals.get(facts.number);
        if matches!(facts.role, Role::Builtin | Role::Root)
            || value == Value::UNDEFINED
            || mutator.membership().assume(&facts, &mut self.assumptions)
        {
            return Ok(());
        }
        let before = self.writer.words();
        // Code may count on what it knows of a constant, so that gets no stand-in.
        let (value, is_lasting) = match &facts.role {
            Role::Variable(name) => {
                (self.add(mutator, value, Some(&|| format!("the variable {name}")))?, true)
            }
            _ => (self.add(mutator, value, None)?, !facts.is_mortal),
        };
        let is_large = is_lasting && self.writer.words() - before >= LARGE_WORDS;
        if is_large {
            mutator.membership().hold(&facts);
        }
        self.slots.push(Filling { facts, value, is_large });
        Ok(())
    }
}

impl Mutator {
    pub fn pack(&mut self, cargo: Cargo<'_>) -> Result<Parcel, Failure> {
        self.publish_supports()?;
        let waiting = self.membership().owed_to_newcomers();
        let slots_met = waiting.iter().map(|facts| facts.number).collect();
        Packer { waiting, slots_met, ..Packer::default() }.pack(self, cargo)
    }

    /// Gives copies of the values. If it fails, it may be tried again.
    ///
    /// The parcel must be of this runtime's program, and [`Mutator::next_support`] must have given
    /// none since it was packed. Only `workers` and the engine have parcels, and they see to both.
    pub fn unpack(&mut self, parcel: &Parcel) -> Result<Vec<Value>, Failure> {
        self.globals.grow(parcel.slot_count).map_err(no_memory)?;
        // SAFETY: the parcel is of this program, and its manifests keep its code.
        let copies = unsafe { parcel.graph.read(self) }?;
        let values = parcel.values.iter().map(|&value| copies.get(value)).collect();
        let fillings = Vec::from_iter(parcel.slots.iter().map(|slot| copies.get(slot.value)));
        parcel.manifests.iter().for_each(|manifest| self.link(manifest));
        for (Filling { facts, is_large, .. }, value) in parcel.slots.iter().zip(fillings) {
            if !self.globals.learn(facts) {
                continue;
            } else if self.globals.get(facts.number) == Value::UNDEFINED {
                self.set_slot(facts.number, value);
            }
            if *is_large {
                self.membership().hold(facts);
            }
        }
        Ok(values)
    }
}
