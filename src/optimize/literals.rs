//! Which literals the specialiser may read.
//!
//! Programs do change quoted data, although they should not. So when the specialiser reads a
//! literal it also freezes it, and an attempt to change the literal at run time is then an error.
//!
//! A literal that an earlier unit left unfrozen may have been changed already, so it must never be
//! read. A later unit can reach such a literal only through a known definition, so `begin_unit`
//! looks for them in the previous unit's definitions.

use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use crate::datum::Datum;
use crate::ir::{Constant, Expr, Global};

use super::library::Library;

#[derive(Default)]
pub struct Literals {
    /// For each literal that has been decided: true if it is frozen, and false if it must never be
    /// read. The `Weak` keeps any other datum from taking its address.
    settled: FxHashMap<*const Datum, (bool, Weak<Datum>)>,
    /// The literals that the current unit has frozen.
    pub frozen: Vec<Rc<Datum>>,
    /// The user's definitions in the last unit.
    last_defined: Vec<Global>,
}

impl Literals {
    /// Rules out reading any literal that the previous unit's definitions left unfrozen. `defined`
    /// lists the globals of the unit that is beginning.
    pub fn begin_unit(&mut self, library: &Library, defined: Vec<Global>) {
        let last = std::mem::replace(&mut self.last_defined, defined);
        for definition in last.iter().filter_map(|global| library.definition(global)) {
            definition.walk(&mut |expr| {
                if let Expr::Constant(Constant::Datum(datum)) = expr {
                    self.settled.entry(Rc::as_ptr(datum)).or_insert((false, Rc::downgrade(datum)));
                }
            });
        }
    }

    pub fn forget_dropped(&mut self) {
        self.settled.retain(|_, (_, literal)| literal.strong_count() > 0);
    }

    pub fn may_read(&self, literal: &Rc<Datum>) -> bool {
        self.settled.get(&Rc::as_ptr(literal)).is_none_or(|&(is_frozen, _)| is_frozen)
    }

    pub fn freeze(&mut self, literal: &Rc<Datum>) {
        self.settled.entry(Rc::as_ptr(literal)).or_insert_with(|| {
            self.frozen.push(literal.clone());
            (true, Rc::downgrade(literal))
        });
    }
}
