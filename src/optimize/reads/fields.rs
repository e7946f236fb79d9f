//! Names for the fields of objects, and what may change them.

use crate::ir::{Constant, Effect, Expr, Global, Primitive, Variable};
use crate::primitive::inlining::{Access, Inlining};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Atom {
    Local(Variable),
    Global(Global),
    Integer(i64),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Field {
    /// `car`, `cadr` or one of their kin.
    Pair(Primitive),
    Element(Atom),
    /// With the record's type.
    Record(Atom, usize),
}

/// A store changes fields of one group only.
pub const GROUPS: usize = u16::BITS as usize;
const PAIRS: usize = 0;
const ELEMENTS: usize = 1;

fn record_group(index: usize) -> usize {
    2 + index % (GROUPS - 2)
}

impl Field {
    pub fn group(&self) -> usize {
        match *self {
            Self::Pair(_) => PAIRS,
            Self::Element(_) => ELEMENTS,
            Self::Record(_, index) => record_group(index),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Groups(u16);

impl Groups {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u16::MAX);

    /// By the node itself, once its parts have been evaluated.
    pub fn changed_by(expr: &Expr) -> Self {
        match expr.as_primitive_call() {
            Some((primitive, _)) if primitive.effect() <= Effect::Raises => Self::NONE,
            Some((Primitive::SetCar | Primitive::SetCdr, _)) => Self(1 << PAIRS),
            Some((Primitive::VectorSet, _)) => Self(1 << ELEMENTS),
            Some((Primitive::RecordSet, &[_, _, Expr::Constant(Constant::Integer(index)), ..])) => {
                Self(1 << record_group(index as usize))
            }
            _ if matches!(expr, Expr::Call(..)) || expr.pushes_mark() => Self::ALL,
            _ => Self::NONE,
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, group: usize) -> bool {
        self.0 & 1 << group != 0
    }
}

pub fn atom(expr: &Expr) -> Option<Atom> {
    match expr {
        Expr::Local(variable) if !variable.is_assigned() => Some(Atom::Local(variable.clone())),
        // Its definition can run again only during a call.
        Expr::Global(global, _) if global.is_fixed() => Some(Atom::Global(global.clone())),
        &Expr::Constant(Constant::Integer(integer)) => Some(Atom::Integer(integer)),
        _ => None,
    }
}

/// The object and the field, if this is a read.
pub fn read(expr: &Expr) -> Option<(Atom, Field)> {
    let (primitive, operands) = expr.as_primitive_call()?;
    let field = match (primitive.inlining_for(operands.len())?, operands) {
        (Inlining::Access(Access::Path(_)), _) => Field::Pair(primitive),
        (Inlining::Access(Access::VectorRef), [_, index]) => Field::Element(atom(index)?),
        (
            Inlining::Access(Access::RecordRef),
            [_, of_type, Expr::Constant(Constant::Integer(index)), _],
        ) => Field::Record(atom(of_type)?, *index as usize),
        _ => return None,
    };
    Some((atom(&operands[0])?, field))
}
