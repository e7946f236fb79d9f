//! How many values an expression gives, and how many its place takes.
//!
//! An operand, a test, an initialiser and an assigned value take exactly one. An expression whose
//! value is dropped, and that of a `Pack`, take any number. A tail takes what its whole takes.
//! Giving any other number than one, where one is taken, raises an error there.
//!
//! ```text
//! (let ((v (%pack (f)))) (g) (%unpack v))     keeps the values of (f) across a call of g
//! (values (f))                                is (f), but insists on one value
//! ```
//!
//! So a pass that moves an expression to a place that takes more must first ask `is_single`.

use super::{CallSite, Expr, Primitive};

impl Primitive {
    /// Whether a call with this many operands may give several values, or none, of its own making.
    pub fn gives_several(self, operands: usize) -> bool {
        self == Self::Unpack || self == Self::Values && operands != 1
    }
}

impl Expr {
    /// Whether it is sure to give one value, if it returns.
    pub fn is_single(&self) -> bool {
        match self {
            Self::If(_, yes, no) => yes.is_single() && no.is_single(),
            Self::Sequence(_, last) | Self::Let(_, last) | Self::Fix(_, last) => last.is_single(),
            Self::Call(callee, operands, _) => match **callee {
                Self::Primitive(primitive) => {
                    callee.is_plain_primitive() && !primitive.gives_several(operands.len())
                }
                _ => callee.never_returns(),
            },
            Self::LetEscape(..) | Self::Handle(..) | Self::Label(..) => false,
            _ => true,
        }
    }

    /// The same, but an error unless it gives one value.
    pub fn single(self, site: &CallSite) -> Self {
        if self.is_single() {
            self
        } else {
            Self::primitive_call(Primitive::Values, vec![self], site.clone())
        }
    }

    pub fn packed(self) -> Self {
        Self::Pack(Box::new(self))
    }

    /// The values that this one has packed.
    pub fn unpacked(self, site: &CallSite) -> Self {
        match self {
            Self::Pack(values) => *values,
            packed => Self::primitive_call(Primitive::Unpack, vec![packed], site.clone()),
        }
    }

    /// All the same values, but never as a tail call.
    pub fn repacked(self, site: &CallSite) -> Self {
        Self::primitive_call(Primitive::Unpack, vec![self.packed()], site.clone())
    }
}
