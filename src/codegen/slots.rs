//! Numbers the slots after the context. A later image finds the globals and literals of an earlier
//! one where that left them. A number is used again once the runtime has freed its slot.

use std::rc::{Rc, Weak};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::graph::{Operand, ProcedureId};
use crate::datum::{Datum, Number, Shape, Symbol};
use crate::image::{Literal, Usage};
use crate::ir::{Constant, Global, GlobalId, Linkage, Primitive};
use crate::layout::word;

#[derive(Debug, Default)]
pub struct Slots {
    count: u32,
    free: Vec<u32>,
    globals: FxHashMap<GlobalId, (u32, Symbol)>,
    primitives: FxHashMap<Primitive, u32>,
    /// The `Weak` keeps any other datum from taking its address.
    data: FxHashMap<*const Datum, (u32, Weak<Datum>)>,
    /// How to find a slot in those three tables, if it may be freed.
    keys: FxHashMap<u32, Key>,
    frozen: FxHashMap<*const Datum, Weak<Datum>>,
    /// The slots of the globals whose definitions may run again.
    redefinable: FxHashSet<u32>,
    floats: FxHashMap<u32, f64>,
    /// A symbol is the same object in any slot, so each image has its own.
    symbols: FxHashMap<Symbol, u32>,
    symbol_slots: FxHashSet<u32>,
    /// The slots that no image has filled yet.
    fresh: Vec<(u32, Literal)>,
    /// That of the image being compiled.
    usage: Usage,
}

#[derive(Debug)]
enum Key {
    Global(GlobalId),
    Primitive(Primitive),
    Datum(*const Datum),
}

/// The slots that were waiting to be filled at one time.
pub struct Checkpoint(Vec<(u32, Literal)>);

/// What later code must share with an image that was compiled in another process. A symbol is the
/// same object in any slot, so those are left out.
#[derive(Serialize, Deserialize)]
pub struct SharedSlots {
    count: u32,
    /// Each in order, so that a program always builds to the same bytes.
    globals: Vec<(GlobalId, u32, String)>,
    primitives: Vec<(usize, u32)>,
    /// For each literal of the unit as it was written: its slot, and whether it is frozen.
    literals: Vec<(Option<u32>, bool)>,
}

impl Slots {
    /// `literals` are those of the unit before it was optimised, in order.
    pub fn to_shared(&self, literals: &[Rc<Datum>]) -> SharedSlots {
        let written = self.globals.iter().filter(|(id, _)| matches!(id, GlobalId::Written { .. }));
        let mut globals: Vec<_> =
            written.map(|(&id, (slot, name))| (id, *slot, name.to_string())).collect();
        let mut primitives: Vec<_> =
            self.primitives.iter().map(|(&primitive, &slot)| (primitive as usize, slot)).collect();
        globals.sort_unstable();
        primitives.sort_unstable();
        let fate = |address| {
            (self.data.get(&address).map(|&(slot, _)| slot), self.frozen.contains_key(&address))
        };
        let literals = literals.iter().map(Rc::as_ptr).map(fate).collect();
        SharedSlots { count: self.count, globals, primitives, literals }
    }

    pub fn from_shared(shared: SharedSlots, written: &[Rc<Datum>]) -> Option<Self> {
        let SharedSlots { count, globals, primitives, literals } = shared;
        let globals = globals.into_iter().map(|(id, slot, name)| (id, (slot, Symbol::new(&name))));
        let primitives =
            primitives.into_iter().map(|(number, slot)| Some((Primitive::numbered(number)?, slot)));
        let mut slots = Self {
            count,
            globals: globals.collect(),
            primitives: primitives.collect::<Option<_>>()?,
            ..Self::default()
        };
        for (datum, &(slot, is_frozen)) in written.iter().zip(&literals) {
            slot.inspect(|&slot| slots.note_datum(datum, slot));
            slots.frozen.extend(is_frozen.then(|| (Rc::as_ptr(datum), Rc::downgrade(datum))));
        }
        (written.len() == literals.len()).then_some(slots)
    }

    pub fn is_frozen(&self, literal: &Rc<Datum>) -> bool {
        self.frozen.contains_key(&Rc::as_ptr(literal))
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.fresh.clone())
    }

    /// Forgets the slots that have been numbered since, for an image that was not loaded.
    pub fn roll_back(&mut self, Checkpoint(earlier): Checkpoint) {
        let unfilled = std::mem::replace(&mut self.fresh, earlier);
        self.release(unfilled[self.fresh.len()..].iter().map(|&(slot, _)| slot));
        self.take_usage();
    }

    /// Every slot has been filled.
    pub fn commit(&mut self) {
        self.fresh = Vec::new();
    }

    /// Has these numbers used again.
    pub fn release(&mut self, slots: impl IntoIterator<Item = u32>) {
        for slot in slots {
            match self.keys.remove(&slot) {
                Some(Key::Global(id)) => _ = self.globals.remove(&id),
                Some(Key::Primitive(primitive)) => _ = self.primitives.remove(&primitive),
                Some(Key::Datum(address)) => _ = self.data.remove(&address),
                None => {}
            }
            self.redefinable.remove(&slot);
            self.floats.remove(&slot);
            self.free.push(slot);
        }
    }

    pub fn forget_dropped_literals(&mut self) {
        self.frozen.retain(|_, literal| literal.strong_count() > 0);
    }

    fn add(&mut self, literal: Literal) -> u32 {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.count += 1;
            self.count - 1
        });
        self.fresh.push((slot, literal));
        slot
    }

    /// A slot that only the image being compiled will ever mention.
    fn add_private(&mut self, literal: Literal) -> u32 {
        let slot = self.add(literal);
        self.usage.mortal.push((slot, None));
        self.mention(slot)
    }

    fn mention(&mut self, slot: u32) -> u32 {
        self.usage.slots.push(slot);
        slot
    }

    pub fn global(&mut self, global: &Global) -> u32 {
        let slot = self.of_global(global).unwrap_or_else(|| {
            let slot = self.add(Literal::Global(global.role()));
            self.globals.insert(global.id(), (slot, global.name().clone()));
            self.keys.insert(slot, Key::Global(global.id()));
            if global.linkage() != Linkage::Builtin {
                self.usage.mortal.push((slot, Some(global.claim())));
            }
            slot
        });
        self.mention(slot)
    }

    /// The slot of a record's type, for code that remembers which records have that type.
    pub fn record_type(&mut self, global: &Global) -> u32 {
        let slot = self.global(global);
        self.redefinable.extend(global.is_redefinable().then_some(slot));
        slot
    }

    /// Whether a call may leave another type in this slot.
    pub fn is_redefinable(&self, record_type: u32) -> bool {
        self.redefinable.contains(&record_type)
    }

    pub fn of_global(&self, global: &Global) -> Option<u32> {
        self.globals.get(&global.id()).map(|&(slot, _)| slot)
    }

    pub fn global_names(&self) -> FxHashMap<u32, Symbol> {
        self.globals.values().cloned().collect()
    }

    pub fn primitive(&mut self, primitive: Primitive) -> u32 {
        self.primitives.get(&primitive).copied().unwrap_or_else(|| {
            let slot = self.add(Literal::Primitive(primitive));
            self.primitives.insert(primitive, slot);
            self.keys.insert(slot, Key::Primitive(primitive));
            slot
        })
    }

    pub fn procedure(&mut self, procedure: ProcedureId) -> u32 {
        self.add_private(Literal::Procedure(procedure))
    }

    /// The slot that the image being compiled has given the procedure last.
    pub fn of_procedure(&self, procedure: ProcedureId) -> Option<u32> {
        let holds_it =
            |(_, it): &&(u32, Literal)| matches!(*it, Literal::Procedure(id) if id == procedure);
        self.fresh.iter().rfind(holds_it).map(|&(slot, _)| slot)
    }

    fn symbol(&mut self, symbol: &Symbol) -> u32 {
        self.symbols.get(symbol).copied().unwrap_or_else(|| {
            let slot = self.add_private(Literal::Symbol(symbol.clone()));
            self.symbols.insert(symbol.clone(), slot);
            self.symbol_slots.insert(slot);
            slot
        })
    }

    pub fn freeze(&mut self, literals: &[Rc<Datum>]) {
        self.frozen.extend(literals.iter().map(|datum| (Rc::as_ptr(datum), Rc::downgrade(datum))));
    }

    fn datum(&mut self, datum: &Rc<Datum>) -> u32 {
        let known = self.data.get(&Rc::as_ptr(datum)).map(|&(slot, _)| slot);
        let slot = known.unwrap_or_else(|| {
            let literal = if self.is_frozen(datum) { Literal::Frozen } else { Literal::Datum };
            let slot = self.add(literal(datum.clone()));
            self.note_datum(datum, slot);
            self.keys.insert(slot, Key::Datum(Rc::as_ptr(datum)));
            self.usage.mortal.push((slot, Some(Rc::<Datum>::downgrade(datum))));
            slot
        });
        self.mention(slot)
    }

    fn note_datum(&mut self, datum: &Rc<Datum>, slot: u32) {
        self.data.insert(Rc::as_ptr(datum), (slot, Rc::downgrade(datum)));
        if let Shape::Number(Number::Float(value)) = datum.shape {
            self.floats.insert(slot, value);
        }
    }

    pub fn constant(&mut self, constant: &Constant) -> Operand {
        match constant {
            Constant::Unspecified => Operand::Word(word::UNSPECIFIED),
            Constant::Undefined => Operand::Word(word::UNDEFINED),
            Constant::Boolean(value) => Operand::Word(word::boolean(*value)),
            Constant::Integer(value) => word::fixnum(*value).map_or_else(
                || Operand::Slot(self.add_private(Literal::Integer(*value))),
                Operand::Word,
            ),
            Constant::Datum(datum) => match &datum.shape {
                Shape::Character(character) => Operand::Word(word::character(*character)),
                Shape::List(elements) if elements.is_empty() => Operand::Word(word::NULL),
                Shape::Symbol(symbol) => Operand::Slot(self.symbol(symbol)),
                _ => Operand::Slot(self.datum(datum)),
            },
        }
    }

    pub fn is_symbol(&self, operand: Operand) -> bool {
        matches!(operand, Operand::Slot(slot) if self.symbol_slots.contains(&slot))
    }

    /// The value of an operand that is a literal float.
    pub fn float(&self, operand: Operand) -> Option<f64> {
        let Operand::Slot(slot) = operand else { return None };
        self.floats.get(&slot).copied()
    }

    /// The slots that the next image must fill.
    pub fn fresh(&self) -> Vec<(u32, Literal)> {
        self.fresh.clone()
    }

    /// Ends an image.
    pub fn take_usage(&mut self) -> Usage {
        (self.symbols, self.symbol_slots) = Default::default();
        let mut usage = std::mem::take(&mut self.usage);
        usage.slots.sort_unstable();
        usage.slots.dedup();
        usage
    }
}
