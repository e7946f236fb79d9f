//! The tree language that the expander writes, the optimiser rewrites, and the code generator and
//! the interpreter read.
//!
//! It is lexically scoped, every variable is bound exactly once, and operands are evaluated left
//! to right. It has no control operators: those are library code over the stack primitives.

mod loops;
mod primitives;
mod print;
mod rewrite;
mod shapes;
mod tree;
mod values;
mod variable;
mod verify;

pub use loops::Loops;
pub use primitives::{Effect, Primitive, pair_path};
pub use print::{print, print_idiomatically};
pub use shapes::NEVER_RETURN;
pub use tree::{Clause, Constant, Expr, Item, Lambda, Unit};
pub use variable::{Global, Linkage, Variable};
pub use verify::verify;
