//! Adds an image to the program, and fills its slots.

use std::ops::Range;

use super::{Failure, Mutator, Value};
use crate::image::executable::Resident;
use crate::image::{Image, Literal, Usage};
use crate::layout::context::Role;

pub(super) fn no_memory(_: std::io::Error) -> Failure {
    Failure::error("no memory is left for more code", &[]).blamed_on("eval")
}

/// What a slot is about to get.
enum Filling {
    Value(Value),
    Global(Role),
    /// By its index in an image whose code has no address yet.
    Procedure(usize),
}

impl Mutator {
    /// Makes an image runnable for good, and returns its entry. If that fails, no slot has changed.
    pub fn load(&mut self, image: Image) -> Result<Value, Failure> {
        self.install(image).map(|(entry, _)| entry)
    }

    /// As [`Mutator::load`], until nothing leads to its code. Meanwhile it counts for `bytes` against
    /// the limit on memory.
    pub fn load_mortal(
        &mut self,
        image: Image,
        usage: Usage,
        bytes: usize,
    ) -> Result<Value, Failure> {
        let (entry, code) = self.install(image)?;
        self.mortal_images.add(code, self.globals.add_user(usage), bytes);
        self.heap.add_outside(bytes);
        Ok(entry)
    }

    fn install(&mut self, mut image: Image) -> Result<(Value, Range<u64>), Failure> {
        let slots = self.prepare_slots(std::mem::take(&mut image.slots))?;
        let code = self.program.add(&mut image).map_err(no_memory)?;
        Ok((self.finish_loading(image, slots, code.clone()), code))
    }

    /// Fills an image's slots now that its code has a place, and returns its entry.
    fn finish_loading(
        &mut self,
        image: Image,
        slots: Vec<(u32, Filling)>,
        code: Range<u64>,
    ) -> Value {
        self.fill_slots(slots, |index| code.start + u64::from(image.procedures[index].offset));
        let entry = self.globals.get(image.entry);
        self.positions.add(code, || image);
        entry
    }

    /// As [`Mutator::load`], for the interpreter. `code` is the numbers that stand for addresses.
    pub fn load_interpreted(
        &mut self,
        mut image: Image,
        code: Range<u64>,
    ) -> Result<Value, Failure> {
        let slots = self.prepare_slots(std::mem::take(&mut image.slots))?;
        Ok(self.finish_loading(image, slots, code))
    }

    /// As [`Mutator::load`], for code that runs where it is.
    pub fn adopt(&mut self, image: Resident) -> Result<Value, Failure> {
        let (base, offsets) = (image.code().start, image.offsets());
        let slots = self.prepare_slots(image.slots())?;
        self.fill_slots(slots, |index| base + u64::from(offsets[index]));
        self.program.adopt(&image, offsets);
        self.positions.add(image.code(), move || image.positions());
        Ok(self.globals.get(image.entry()))
    }

    /// Adds slots for globals that no code has used yet.
    pub fn add_slots(&mut self, slots: Vec<(u32, Literal)>, usage: Usage) -> Result<(), Failure> {
        let slots = self.prepare_slots(slots)?;
        self.fill_slots(slots, |_| unreachable!("procedures come with code"));
        let used = self.globals.add_user(usage);
        self.globals.remove_user(&used);
        Ok(())
    }

    pub fn set_slot(&mut self, slot: u32, value: Value) {
        self.heap.store(self.globals.slot(slot), value);
    }

    /// Does all that can fail. The values need no roots, since nothing collects before they are stored.
    fn prepare_slots(
        &mut self,
        slots: Vec<(u32, Literal)>,
    ) -> Result<Vec<(u32, Filling)>, Failure> {
        let count = slots.iter().map(|&(slot, _)| slot + 1).max().unwrap_or(0);
        self.globals.reserve(count).map_err(no_memory)?;
        let prepare = |(slot, literal)| {
            let value = match literal {
                Literal::Global(role) => return Ok((slot, Filling::Global(role))),
                Literal::Symbol(name) => self.heap.symbol(name.as_str()),
                Literal::Integer(integer) => self.heap.integer(integer)?,
                Literal::Datum(datum) => self.heap.value_of_datum(&datum)?,
                Literal::Frozen(datum) => self.heap.frozen_value_of_datum(&datum)?,
                Literal::Primitive(primitive) => self.primitive(primitive),
                Literal::Procedure(index) => return Ok((slot, Filling::Procedure(index as usize))),
            };
            Ok((slot, Filling::Value(value)))
        };
        slots.into_iter().map(prepare).collect()
    }

    /// `address` gives that of a procedure's code, from its index.
    fn fill_slots(&mut self, slots: Vec<(u32, Filling)>, address: impl Fn(usize) -> u64) {
        for (slot, filling) in slots {
            let (role, value) = match filling {
                Filling::Value(value) => (Role::Constant, value),
                Filling::Global(role) => (role, Value::UNDEFINED),
                Filling::Procedure(index) => {
                    (Role::Constant, self.heap.procedure(address(index), &[]))
                }
            };
            self.globals.occupy(slot, role);
            self.set_slot(slot, value);
        }
    }
}
