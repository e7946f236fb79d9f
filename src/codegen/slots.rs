//! Numbers the slots after the context. They are append-only, so that a later image finds the
//! globals of an earlier one where that left them.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::graph::{Operand, ProcedureId};
use crate::datum::{Datum, Number, Shape, Symbol};
use crate::image::Literal;
use crate::ir::{Constant, Global, GlobalId, Linkage, Primitive};
use crate::layout::word;

#[derive(Debug, Default)]
pub struct Slots {
    count: u32,
    globals: FxHashMap<GlobalId, (u32, Symbol)>,
    /// The slots of the globals whose definitions may run again.
    redefinable: FxHashSet<u32>,
    symbols: FxHashMap<Symbol, u32>,
    symbol_slots: FxHashSet<u32>,
    primitives: FxHashMap<Primitive, u32>,
    /// The `Rc` keeps each datum alive, so that no other datum can take its address.
    data: FxHashMap<*const Datum, (u32, Rc<Datum>)>,
    frozen: FxHashMap<*const Datum, Rc<Datum>>,
    floats: FxHashMap<u32, f64>,
    /// The slots that the image being compiled is the first to use.
    fresh: Vec<(u32, Literal)>,
}

/// Whether every collection scans this global, so that assigning it needs no write barrier. The
/// built-in libraries have few assigned variables, and each capture or switch of threads assigns
/// some, so the scan costs less than the barrier would.
pub fn is_root(global: &Global) -> bool {
    global.linkage() == Linkage::Builtin && !global.is_fixed()
}

/// The numbering as it stood at one time.
pub struct Checkpoint {
    count: u32,
    fresh: Vec<(u32, Literal)>,
}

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
            slots.frozen.extend(is_frozen.then(|| (Rc::as_ptr(datum), datum.clone())));
        }
        (written.len() == literals.len()).then_some(slots)
    }

    pub fn is_frozen(&self, literal: &Rc<Datum>) -> bool {
        self.frozen.contains_key(&Rc::as_ptr(literal))
    }
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { count: self.count, fresh: self.fresh.clone() }
    }

    /// Forgets the slots of an image that could not be loaded.
    pub fn roll_back(&mut self, Checkpoint { count, fresh }: Checkpoint) {
        self.globals.retain(|_, (slot, _)| *slot < count);
        self.redefinable.retain(|slot| *slot < count);
        self.symbols.retain(|_, slot| *slot < count);
        self.symbol_slots.retain(|slot| *slot < count);
        self.primitives.retain(|_, slot| *slot < count);
        self.data.retain(|_, (slot, _)| *slot < count);
        self.floats.retain(|slot, _| *slot < count);
        (self.count, self.fresh) = (count, fresh);
    }

    fn add(&mut self, literal: Literal) -> u32 {
        self.fresh.push((self.count, literal));
        self.count += 1;
        self.count - 1
    }

    pub fn global(&mut self, global: &Global) -> u32 {
        self.of_global(global).unwrap_or_else(|| {
            let slot = self.add(if is_root(global) { Literal::Root } else { Literal::Undefined });
            self.globals.insert(global.id(), (slot, global.name().clone()));
            slot
        })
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
            slot
        })
    }

    pub fn procedure(&mut self, procedure: ProcedureId) -> u32 {
        self.add(Literal::Procedure(procedure))
    }

    fn symbol(&mut self, symbol: &Symbol) -> u32 {
        self.symbols.get(symbol).copied().unwrap_or_else(|| {
            let slot = self.add(Literal::Symbol(symbol.clone()));
            self.symbols.insert(symbol.clone(), slot);
            self.symbol_slots.insert(slot);
            slot
        })
    }

    pub fn freeze(&mut self, literals: &[Rc<Datum>]) {
        self.frozen.extend(literals.iter().map(|datum| (Rc::as_ptr(datum), datum.clone())));
    }

    fn datum(&mut self, datum: &Rc<Datum>) -> u32 {
        self.data.get(&Rc::as_ptr(datum)).map(|&(slot, _)| slot).unwrap_or_else(|| {
            let literal = if self.is_frozen(datum) { Literal::Frozen } else { Literal::Datum };
            let slot = self.add(literal(datum.clone()));
            self.note_datum(datum, slot);
            slot
        })
    }

    fn note_datum(&mut self, datum: &Rc<Datum>, slot: u32) {
        self.data.insert(Rc::as_ptr(datum), (slot, datum.clone()));
        if let Shape::Number(Number::Float(value)) = datum.shape {
            self.floats.insert(slot, value);
        }
    }

    pub fn constant(&mut self, constant: &Constant) -> Operand {
        match constant {
            Constant::Unspecified => Operand::Word(word::UNSPECIFIED),
            Constant::Undefined => Operand::Word(word::UNDEFINED),
            Constant::Boolean(value) => Operand::Word(word::boolean(*value)),
            Constant::Integer(value) => word::fixnum(*value)
                .map_or_else(|| Operand::Slot(self.add(Literal::Integer(*value))), Operand::Word),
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

    /// Ends an image, and gives the slots that it must fill.
    pub fn take_fresh(&mut self) -> Vec<(u32, Literal)> {
        std::mem::take(&mut self.fresh)
    }
}
