//! Which large variables every runtime of a program has, so that a closure need not bring them again.
//!
//! Whoever packs a message cannot know who will get it. A runtime that starts while the message waits
//! may, and lacks the variable. So the census also knows what waiting parcels *assume*, and every
//! other parcel brings those variables for as long as some runtime lacks them.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::runtime::globals::SlotFacts;
use crate::runtime::{Mutator, lock};

/// A slot's number and generation.
type Key = (u32, u32);

fn key(facts: &SlotFacts) -> Key {
    (facts.number, facts.generation)
}

#[derive(Default)]
pub struct Census(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    /// Beside the loader.
    guests: usize,
    variables: FxHashMap<Key, Tally>,
}

struct Tally {
    facts: SlotFacts,
    holders: usize,
    assumptions: usize,
}

impl Counts {
    fn lower(&mut self, key: Key, count: fn(&mut Tally) -> &mut usize) {
        let tally = self.variables.get_mut(&key).expect("it has been counted");
        *count(tally) -= 1;
        if tally.holders + tally.assumptions == 0 {
            self.variables.remove(&key);
        }
    }
}

/// One runtime's entry in the census.
pub struct Membership {
    census: Arc<Census>,
    is_guest: bool,
    /// The generation of each large variable that it has, by its number.
    held: FxHashMap<u32, u32>,
}

/// The variables that one parcel has left out.
#[derive(Default)]
pub struct Assumptions(Vec<(Arc<Census>, Key)>);

impl Membership {
    pub(super) fn new(census: &Arc<Census>) -> Self {
        lock(&census.0).guests += 1;
        Self { census: census.clone(), is_guest: true, held: FxHashMap::default() }
    }

    pub(super) fn hold(&mut self, facts: &SlotFacts) {
        let mut counts = lock(&self.census.0);
        let fresh = || Tally { facts: facts.clone(), holders: 0, assumptions: 0 };
        counts.variables.entry(key(facts)).or_insert_with(fresh).holders += 1;
        if let Some(generation) = self.held.insert(facts.number, facts.generation) {
            counts.lower((facts.number, generation), |tally| &mut tally.holders);
        }
    }

    /// Whether a parcel may leave the variable out. If so, that is added to its assumptions.
    pub(super) fn assume(&self, facts: &SlotFacts, assumptions: &mut Assumptions) -> bool {
        if self.held.get(&facts.number) != Some(&facts.generation) {
            return false;
        }
        let Counts { guests, variables } = &mut *lock(&self.census.0);
        let tally = variables.get_mut(&key(facts)).filter(|tally| tally.holders > *guests);
        let assume = |tally: &mut Tally| {
            tally.assumptions += 1;
            assumptions.0.push((self.census.clone(), key(facts)));
        };
        tally.map(assume).is_some()
    }

    /// The variables that some parcel assumes and some runtime lacks.
    pub(super) fn owed_to_newcomers(&self) -> Vec<SlotFacts> {
        if self.held.is_empty() {
            return Vec::new();
        }
        let counts = lock(&self.census.0);
        let held =
            self.held.iter().map(|(&number, &generation)| &counts.variables[&(number, generation)]);
        held.filter(|it| it.assumptions > 0 && it.holders <= counts.guests)
            .map(|it| it.facts.clone())
            .collect()
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        let mut counts = lock(&self.census.0);
        counts.guests -= usize::from(self.is_guest);
        self.held.drain().for_each(|key| counts.lower(key, |tally| &mut tally.holders));
    }
}

impl Drop for Assumptions {
    fn drop(&mut self) {
        for (census, key) in self.0.drain(..) {
            lock(&census.0).lower(key, |tally| &mut tally.assumptions);
        }
    }
}

impl Mutator {
    pub(super) fn membership(&mut self) -> &mut Membership {
        self.membership.get_or_insert_with(|| Membership {
            census: self.program.commons.census.clone(),
            is_guest: false,
            held: FxHashMap::default(),
        })
    }
}
