//! Local and global variables. Both compare by identity; their names are only for people.

use std::any::Any;
use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::rc::{Rc, Weak};

use serde::{Deserialize, Serialize};

use super::Core;
use crate::datum::Symbol;
use crate::layout::context::Role;

#[derive(Clone, Debug)]
pub struct Variable(Rc<LocalFacts>);

#[derive(Debug)]
struct LocalFacts {
    name: Symbol,
    assigned: Cell<bool>,
    unshared: Cell<bool>,
    uses: Cell<u32>,
    recursive: Cell<bool>,
}

#[derive(Clone, Debug)]
pub struct Global(Rc<GlobalFacts>);

#[derive(Debug)]
struct GlobalFacts {
    id: GlobalId,
    name: Symbol,
    linkage: Linkage,
    core: Option<Core>,
    assigned: Cell<bool>,
    redefinable: Cell<bool>,
}

/// Tells apart the globals of one compiler. Expanding the same sources gives the same identities
/// in any process, which is how `eval` finds the variables of a program that was built earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum GlobalId {
    /// Both are numbered in the order in which the expander meets them.
    Written { namespace: u64, number: u64 },
    /// A copy of a procedure that the specialiser has made. No other unit can mention it.
    Copy(u64),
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

impl Variable {
    pub fn new(name: Symbol) -> Self {
        let (assigned, unshared, uses, recursive) = Default::default();
        Self(Rc::new(LocalFacts { name, assigned, unshared, uses, recursive }))
    }

    /// Another like it, for a copy of the code that binds it.
    pub fn renamed(&self) -> Self {
        let variable = Self::new(self.name().clone());
        variable.0.assigned.set(self.is_assigned());
        variable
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

    /// Whether the specialiser has found it inside the procedure that it names.
    pub fn is_recursive(&self) -> bool {
        self.0.recursive.get()
    }

    pub fn mark_recursive(&self) {
        self.0.recursive.set(true);
    }
}

impl Global {
    pub fn new(id: GlobalId, name: Symbol, linkage: Linkage, core: Option<Core>) -> Self {
        let (assigned, redefinable) = Default::default();
        Self(Rc::new(GlobalFacts { id, name, linkage, core, assigned, redefinable }))
    }

    pub fn id(&self) -> GlobalId {
        self.0.id
    }

    /// Something that lives for as long as any part of the compiler knows this global.
    pub fn claim(&self) -> Weak<dyn Any> {
        Rc::<GlobalFacts>::downgrade(&self.0)
    }

    pub fn name(&self) -> &Symbol {
        &self.0.name
    }

    pub fn linkage(&self) -> Linkage {
        self.0.linkage
    }

    /// Which definition of `(segue core)` it is, if the compiler knows it.
    pub fn core(&self) -> Option<Core> {
        self.0.core
    }

    /// Whether one definition is all that ever gives it a value.
    pub fn is_fixed(&self) -> bool {
        self.linkage() != Linkage::Cell && !self.0.assigned.get()
    }

    /// Whether every collection scans it, so that assigning it needs no write barrier. The built-in
    /// libraries have few assigned variables, and each capture or switch of threads assigns some, so
    /// the scan costs less than the barrier would.
    pub fn is_root(&self) -> bool {
        self.linkage() == Linkage::Builtin && !self.is_fixed()
    }

    pub fn role(&self) -> Role {
        match (self.id(), self.linkage()) {
            (GlobalId::Copy(_), _) => Role::Constant,
            _ if self.is_root() => Role::Root,
            (_, Linkage::Builtin) => Role::Builtin,
            _ => Role::Variable(self.name().as_str().into()),
        }
    }

    /// Records a `set!` or a second definition.
    pub fn mark_assigned(&self) {
        self.0.assigned.set(true);
    }

    /// Whether a continuation might run its definition a second time.
    pub fn is_redefinable(&self) -> bool {
        self.0.redefinable.get()
    }

    pub fn mark_redefinable(&self) {
        self.0.redefinable.set(true);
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
