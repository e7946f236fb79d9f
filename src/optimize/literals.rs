//! Which literals the specialiser may read.
//!
//! Programs do change quoted data, although they should not, so reading a literal freezes it: an
//! attempt to change it is then an error. That is too late for one that an earlier unit may have
//! loaded and changed, and a later unit can reach such a literal only through a known definition.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::datum::Datum;
use crate::ir::{Constant, Expr, Global};

use super::library::Library;

#[derive(Default)]
pub struct Literals {
    /// Whether each literal whose fate is settled is frozen. Holding it keeps its address its own.
    settled: FxHashMap<*const Datum, (bool, Rc<Datum>)>,
    /// Those that this unit has frozen.
    pub frozen: Vec<Rc<Datum>>,
    /// The user's definitions in the last unit.
    last_defined: Vec<Global>,
}

impl Literals {
    /// Leaves changeable what the last unit did not freeze. `defined` are the next unit's globals.
    pub fn begin_unit(&mut self, library: &Library, defined: Vec<Global>) {
        let last = std::mem::replace(&mut self.last_defined, defined);
        for definition in last.iter().filter_map(|global| library.definition(global)) {
            definition.walk(&mut |expr| {
                if let Expr::Constant(Constant::Datum(datum)) = expr {
                    self.settled.entry(Rc::as_ptr(datum)).or_insert((false, datum.clone()));
                }
            });
        }
    }

    pub fn may_read(&self, literal: &Rc<Datum>) -> bool {
        self.settled.get(&Rc::as_ptr(literal)).is_none_or(|&(is_frozen, _)| is_frozen)
    }

    pub fn freeze(&mut self, literal: &Rc<Datum>) {
        self.settled.entry(Rc::as_ptr(literal)).or_insert_with(|| {
            self.frozen.push(literal.clone());
            (true, literal.clone())
        });
    }
}
