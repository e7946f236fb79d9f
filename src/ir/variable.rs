//! Local and global variables. Both compare by identity; their names are only for people.

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::Core;
use crate::datum::Symbol;

#[derive(Clone, Debug)]
pub struct Variable(Rc<Facts>);

#[derive(Clone, Debug)]
pub struct Global(Rc<(Facts, Linkage, Option<Core>)>);

#[derive(Debug)]
struct Facts {
    name: Symbol,
    assigned: Cell<bool>,
    redefinable: Cell<bool>,
    unshared: Cell<bool>,
    uses: Cell<u32>,
}

/// Who can change a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Defined by a program or library: the unit that defines it holds all its assignments.
    Sealed,
    /// Sealed, and defined by one of Segue's own libraries.
    Builtin,
    /// Of the REPL, `load` or `eval`, or defined nowhere: any later unit may define or assign it.
    Cell,
}

impl Facts {
    fn new(name: Symbol) -> Self {
        let (assigned, redefinable, unshared, uses) = Default::default();
        Self { name, assigned, redefinable, unshared, uses }
    }
}

impl Variable {
    pub fn new(name: Symbol) -> Self {
        Self(Rc::new(Facts::new(name)))
    }

    pub fn name(&self) -> &Symbol {
        &self.0.name
    }

    pub fn is_assigned(&self) -> bool {
        self.0.assigned.get()
    }

    pub fn mark_assigned(&self) {
        self.0.assigned.set(true);
    }

    /// Whether it is assigned, and a closure or a second run of its frame may share it.
    pub fn needs_box(&self) -> bool {
        self.is_assigned() && !self.0.unshared.get()
    }

    pub fn mark_unshared(&self) {
        self.0.unshared.set(true);
    }

    /// How often the specialiser has counted it in the source.
    pub fn uses(&self) -> u32 {
        self.0.uses.get()
    }

    pub fn add_use(&self) {
        self.0.uses.set(self.uses().saturating_add(1));
    }
}

impl Global {
    pub fn new(name: Symbol, linkage: Linkage) -> Self {
        let core = Core::named(name.as_str()).filter(|_| linkage == Linkage::Builtin);
        Self(Rc::new((Facts::new(name), linkage, core)))
    }

    pub fn core(&self) -> Option<Core> {
        self.0.2
    }

    pub fn name(&self) -> &Symbol {
        &self.0.0.name
    }

    pub fn linkage(&self) -> Linkage {
        self.0.1
    }

    /// Whether one definition is all that ever gives it a value.
    pub fn is_fixed(&self) -> bool {
        self.linkage() != Linkage::Cell && !self.0.0.assigned.get()
    }

    /// Records a `set!` or a second definition.
    pub fn mark_assigned(&self) {
        self.0.0.assigned.set(true);
    }

    /// Whether a continuation might run its definition a second time.
    pub fn is_redefinable(&self) -> bool {
        self.0.0.redefinable.get()
    }

    pub fn mark_redefinable(&self) {
        self.0.0.redefinable.set(true);
    }
}

macro_rules! compare_by_identity {
    ($($name:ident)*) => {$(
        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                Rc::ptr_eq(&self.0, &other.0)
            }
        }

        impl Eq for $name {}

        impl Hash for $name {
            fn hash<H: Hasher>(&self, state: &mut H) {
                Rc::as_ptr(&self.0).hash(state);
            }
        }
    )*};
}

compare_by_identity!(Variable Global);
