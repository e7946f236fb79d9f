//! The slots after the context, which hold the program's global variables and constants.

use std::io;
use std::rc::Weak;

use super::memory::SharedContext;
use super::{Slot, Tracer, Value};
use crate::image::{Claim, Usage};

pub struct Globals {
    context: SharedContext,
    /// One for each slot.
    tenures: Vec<Tenure>,
    reserved: u32,
    /// Those that compiled code assigns with no write barrier.
    unbarriered: Vec<u32>,
    /// Those that have been freed, and that the compiler has yet to be told of.
    freed: Vec<u32>,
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
        let (tenures, unbarriered, freed) = Default::default();
        Self { context, tenures, reserved: 0, unbarriered, freed }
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
    pub(super) fn occupy(&mut self, number: u32) {
        assert!(number < self.reserved);
        while self.count() <= number {
            self.tenures.push(Tenure::Free);
            self.slot(self.count() - 1).overwrite(Value::UNDEFINED);
        }
        self.tenures[number as usize] = Tenure::Permanent;
    }

    /// Has every collection look at this slot.
    pub(super) fn make_root(&mut self, number: u32) {
        self.unbarriered.push(number);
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

    /// Frees the slots that no code mentions or ever will.
    pub(super) fn sweep(&mut self) {
        for number in 0..self.count() {
            if let Tenure::Mortal { users: 0, claim } = &self.tenures[number as usize]
                && !is_alive(claim)
            {
                self.tenures[number as usize] = Tenure::Free;
                self.slot(number).overwrite(Value::UNDEFINED);
                self.freed.push(number);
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
