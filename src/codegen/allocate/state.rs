//! Where each live temporary is, at one point on one path.

use smallvec::SmallVec;

use crate::codegen::graph::Temp;
use crate::codegen::machine::{Descriptor, Place, Registers};

/// A temporary is in a register, a slot, or both.
#[derive(Debug, Default)]
pub struct State {
    /// The occupied registers, least recently used first. There is a state for each block, so this
    /// keeps only their numbers: the temporary says which kind they are.
    registers: SmallVec<[(u8, Temp); 6]>,
    /// From the frame's oldest end after the cells, so that growing the frame renumbers nothing here.
    slots: SmallVec<[Option<Temp>; 4]>,
    /// The frame's size, as `Step::Resize` counts it.
    pub words: u32,
    pub cells: u32,
}

/// The derived one would copy element by element.
impl Clone for State {
    fn clone(&self) -> Self {
        let (registers, slots) =
            (SmallVec::from_slice(&self.registers), SmallVec::from_slice(&self.slots));
        Self { registers, slots, ..*self }
    }
}

fn widen((number, temp): (u8, Temp)) -> (Place, Temp) {
    (if temp.is_float() { Place::Float(number) } else { Place::Register(number) }, temp)
}

impl State {
    pub fn register_of(&self, temp: Temp) -> Option<Place> {
        self.registers.iter().find(|&&(_, held)| held == temp).map(|&entry| widen(entry).0)
    }

    pub fn is_free(&self, register: Place) -> bool {
        self.registers.iter().all(|&entry| widen(entry).0 != register)
    }

    pub fn in_registers(&self) -> impl Iterator<Item = (Place, Temp)> + use<> {
        SmallVec::<[_; 8]>::from_slice(&self.registers).into_iter().map(widen)
    }

    pub fn in_slots(&self) -> impl Iterator<Item = (usize, Temp)> {
        self.slots.iter().enumerate().filter_map(|(slot, held)| Some((slot, (*held)?)))
    }

    pub fn slot_of(&self, temp: Temp) -> Option<usize> {
        self.slots.iter().position(|&held| held == Some(temp))
    }

    pub fn holds(&self, slot: usize, temp: Temp) -> bool {
        self.slots.get(slot) == Some(&Some(temp))
    }

    pub fn frame_place(&self, slot: usize) -> Place {
        self.cell_place(self.cells + slot as u32)
    }

    pub fn cell_place(&self, cell: u32) -> Place {
        Place::Frame(self.words - 2 - cell)
    }

    /// A live temporary's register if it has one, or else its slot.
    pub fn place_of(&self, temp: Temp) -> Place {
        self.register_of(temp).unwrap_or_else(|| {
            self.frame_place(self.slot_of(temp).expect("a live temporary is somewhere"))
        })
    }

    /// Puts the temporary in this register, as the most recently used.
    pub fn assign(&mut self, register: Place, temp: Temp) {
        let (Place::Register(number) | Place::Float(number)) = register else {
            unreachable!("{register:?} is no register")
        };
        debug_assert_eq!(widen((number, temp)).0, register);
        self.release_register(temp);
        self.registers.push((number, temp));
    }

    pub fn assign_slot(&mut self, temp: Temp) -> usize {
        let slot = self.slots.iter().position(Option::is_none).unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some(temp);
        slot
    }

    pub fn release_register(&mut self, temp: Temp) {
        self.registers.retain(|&mut (_, held)| held != temp);
    }

    pub fn release_registers(&mut self) {
        self.registers.clear();
    }

    pub fn forget(&mut self, temp: Temp) {
        self.retain(|held| held != temp);
    }

    pub fn retain(&mut self, keep: impl Fn(Temp) -> bool) {
        self.registers.retain(|&mut (_, held)| keep(held));
        self.slots.iter_mut().for_each(|held| *held = held.filter(|&temp| keep(temp)));
    }

    /// Gives `to` the places of `from`.
    pub fn rename(&mut self, from: Temp, to: Temp) {
        let held =
            self.registers.iter_mut().map(|(_, temp)| temp).chain(self.slots.iter_mut().flatten());
        held.filter(|temp| **temp == from).for_each(|temp| *temp = to);
    }

    /// The size of a frame that holds the occupied slots and a return address.
    pub fn words_needed(&self, registers: Registers) -> u32 {
        let slots = self.slots.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        (self.cells + slots as u32 + 1).next_multiple_of(registers.frame_alignment)
    }

    /// About what a copy takes, beyond its own size.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.slots[..]) + size_of_val(&self.registers[..])
    }

    pub fn descriptor(&self, takes_several: bool) -> Descriptor {
        let tagged = self.in_slots().filter(|(_, temp)| !temp.is_float());
        Descriptor {
            words: self.words,
            live_slots: tagged.map(|(slot, _)| self.words - 2 - self.cells - slot as u32).collect(),
            cells: self.cells,
            takes_several,
        }
    }
}
