//! The slots after the context, which hold the program's global variables and constants.

use std::io;
use std::rc::{Rc, Weak};

use super::memory::SharedContext;
use super::{Slot, Tracer, Value};
use crate::image::{Claim, Usage};
use crate::layout::context::Role;

pub struct Globals {
    context: SharedContext,
    /// One for each slot.
    tenures: Vec<Tenure>,
    /// One for each slot too, in the runtime that loads the code. Any other learns them from manifests.
    roles: Vec<Role>,
    /// How often each number has been freed for another use. Those beyond the end never have.
    generations: Vec<u32>,
    /// The claim on the variables that come from another runtime, which never lapses.
    claim: Option<Rc<()>>,
    reserved: u32,
    /// Those that compiled code assigns with no write barrier.
    unbarriered: Vec<u32>,
    /// Those that have been freed, and that the compiler has yet to be told of.
    freed: Vec<u32>,
}

/// What the runtime that has loaded some code tells the others of one of its slots.
#[derive(Clone, Debug)]
pub(super) struct SlotFacts {
    pub number: u32,
    pub generation: u32,
    pub role: Role,
    pub is_mortal: bool,
}

/// How long a slot lasts.
#[derive(Clone)]
enum Tenure {
    /// It holds `UNDEFINED`.
    Free,
    Permanent,
    /// Until no image uses it and its claim has lapsed.
    Mortal {
        users: u32,
        claim: Claim,
    },
}

fn is_alive(claim: &Claim) -> bool {
    claim.as_ref().is_some_and(|claim| Weak::strong_count(claim) > 0)
}

impl Globals {
    pub(super) fn new(context: SharedContext) -> Self {
        let (tenures, roles, generations, unbarriered, freed) = Default::default();
        Self { context, tenures, roles, generations, claim: None, reserved: 0, unbarriered, freed }
    }

    #[inline]
    pub(super) fn count(&self) -> u32 {
        self.tenures.len() as u32
    }

    /// Gets the memory for this many, so that [`Globals::occupy`] cannot fail.
    pub(super) fn reserve(&mut self, count: u32) -> io::Result<()> {
        self.context.commit_slots(count)?;
        self.reserved = self.reserved.max(count);
        Ok(())
    }

    /// Brings a slot into use, for good unless [`Globals::add_user`] says otherwise.
    pub(super) fn occupy(&mut self, number: u32, role: Role) {
        self.extend_to(number + 1, Tenure::Free);
        self.tenures[number as usize] = Tenure::Permanent;
        if role == Role::Root {
            self.unbarriered.push(number);
        }
        self.roles.resize(self.tenures.len(), Role::Constant);
        self.roles[number as usize] = role;
    }

    fn extend_to(&mut self, count: u32, tenure: Tenure) {
        assert!(count <= self.reserved);
        while self.count() < count {
            self.tenures.push(tenure.clone());
            self.slot(self.count() - 1).overwrite(Value::UNDEFINED);
        }
    }

    /// Counts an image whose new slots have just been occupied. Gives the mortal slots that it uses.
    pub(super) fn add_user(&mut self, Usage { mut slots, mortal }: Usage) -> Box<[u32]> {
        for (number, claim) in mortal {
            self.tenures[number as usize] = Tenure::Mortal { users: 0, claim };
        }
        slots.retain(|&number| {
            let Tenure::Mortal { users, .. } = &mut self.tenures[number as usize] else {
                return false;
            };
            *users += 1;
            true
        });
        slots.into()
    }

    pub(super) fn remove_user(&mut self, slots: &[u32]) {
        for &number in slots {
            if let Tenure::Mortal { users, .. } = &mut self.tenures[number as usize] {
                *users -= 1;
            }
        }
    }

    /// Whether any loaded code may mention the slot.
    pub fn is_used(&self, number: u32) -> bool {
        !matches!(self.tenures.get(number as usize), Some(Tenure::Mortal { users: 0, .. }))
    }

    /// Frees the slots that no code mentions or ever will. Only the runtime that `is_loader` can give
    /// their numbers another use.
    pub(super) fn sweep(&mut self, is_loader: bool) {
        for number in 0..self.count() {
            if let Tenure::Mortal { users: 0, claim } = &self.tenures[number as usize]
                && !is_alive(claim)
            {
                self.tenures[number as usize] = Tenure::Free;
                self.slot(number).overwrite(Value::UNDEFINED);
                if is_loader {
                    self.freed.push(number);
                    self.set_generation(number, self.generation(number) + 1);
                }
            }
        }
    }

    /// The slots that have been freed since the last call.
    pub fn take_freed(&mut self) -> Vec<u32> {
        std::mem::take(&mut self.freed)
    }

    #[inline]
    pub fn slot(&self, number: u32) -> &Slot {
        assert!(number < self.count());
        // SAFETY: `reserve` has committed the word, and `context` keeps it mapped. Every collection
        // keeps its value current, or frees the slot.
        unsafe { Slot::at(self.context.slot(number)) }
    }

    #[inline]
    pub fn get(&self, number: u32) -> Value {
        self.slot(number).get()
    }

    /// As [`Globals::get`], for a slot that the compiler may only have numbered so far.
    pub fn get_if_loaded(&self, number: u32) -> Option<Value> {
        (number < self.count()).then(|| self.get(number))
    }

    /// A pass that marks leaves out the slots that only code keeps. `unloading` traces those.
    pub(super) fn trace(&self, tracer: &mut Tracer<'_>) {
        if !tracer.is_major() {
            return self.unbarriered.iter().for_each(|&number| tracer.slot(self.slot(number)));
        }
        let is_marking = tracer.is_marking();
        for (number, tenure) in (0..).zip(&self.tenures) {
            if !matches!(tenure, Tenure::Mortal { claim, .. } if is_marking && !is_alive(claim)) {
                tracer.slot(self.slot(number));
            }
        }
    }
}

/// Slots that several runtimes share the numbers of.
impl Globals {
    /// For the runtime that has loaded the code.
    pub(super) fn facts(&self, number: u32) -> SlotFacts {
        SlotFacts {
            number,
            generation: self.generation(number),
            role: self.roles[number as usize].clone(),
            is_mortal: matches!(self.tenures[number as usize], Tenure::Mortal { .. }),
        }
    }

    /// Adds undefined slots, until there are this many.
    pub(super) fn grow(&mut self, count: u32) -> io::Result<()> {
        self.reserve(count).map(|()| self.extend_to(count, Tenure::Permanent))
    }

    /// Empties a slot if what it holds is from an earlier use of its number. Gives false if it is the
    /// facts that are out of date.
    pub(super) fn learn(&mut self, facts: &SlotFacts) -> bool {
        let known = self.generation(facts.number);
        if facts.generation > known {
            self.set_generation(facts.number, facts.generation);
            self.tenures[facts.number as usize] = Tenure::Permanent;
            self.slot(facts.number).overwrite(Value::UNDEFINED);
        }
        if facts.role == Role::Root && !self.unbarriered.contains(&facts.number) {
            self.unbarriered.push(facts.number);
        }
        facts.generation >= known
    }

    /// As [`Globals::add_user`], for an image that another runtime has loaded.
    pub(super) fn add_foreign_user(&mut self, slots: &[SlotFacts]) -> Box<[u32]> {
        let mut usage = Usage::default();
        for facts in slots {
            self.learn(facts);
            if !facts.is_mortal {
                continue;
            }
            usage.slots.push(facts.number);
            if !matches!(self.tenures[facts.number as usize], Tenure::Mortal { .. }) {
                let is_variable = matches!(facts.role, Role::Variable(_));
                let claim = is_variable.then(|| Rc::downgrade(self.claim.get_or_insert_default()));
                usage.mortal.push((facts.number, claim.map(|claim| claim as _)));
            }
        }
        self.add_user(usage)
    }

    fn generation(&self, number: u32) -> u32 {
        self.generations.get(number as usize).copied().unwrap_or(0)
    }

    fn set_generation(&mut self, number: u32, generation: u32) {
        self.generations.resize(self.tenures.len(), 0);
        self.generations[number as usize] = generation;
    }
}
