//! Tail position.
//!
//! An expression is a *tail* of another if it has the same continuation: the same frame to return
//! to, and the same marks.
//!
//! | Form | Its tails |
//! | --- | --- |
//! | `If` | both arms |
//! | `Sequence` | the last expression |
//! | `Let`, `Fix` | the body |
//! | `Label` | the body, and the operand of each `Jump` to it |
//! | `LetEscape`, `Handle` | none: a mark lies between the form and its body |
//! | any other | none |
//!
//! An expression is in tail position if it is the body of a procedure's clause, or a tail of one
//! that is in tail position. A call there leaves no frame, unless it calls a plain primitive or is
//! sure to fail: those keep the frame, to give an error its position.

use super::Expr;

impl Expr {
    /// Visits the innermost tails, or the expression itself if it has none. A `Label` is visited
    /// whole, because the jumps to it may lie anywhere inside.
    pub fn for_each_tail(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match self {
            Self::If(_, yes, no) => [yes, no].into_iter().for_each(|arm| arm.for_each_tail(visit)),
            Self::Sequence(_, last) | Self::Let(_, last) | Self::Fix(_, last) => {
                last.for_each_tail(visit)
            }
            _ => visit(self),
        }
    }
}
