//! The tree language that the expander writes, the optimiser rewrites, and the code generator and
//! the interpreter read.
//!
//! It is lexically scoped, every variable is bound exactly once, and operands are evaluated left
//! to right. Its only control forms are those that the optimiser can make cheaper: `let/ec`,
//! `handle`, and the labels and jumps that a `let/ec` may become. The other operators are library
//! code over the stack primitives.

#![forbid(unsafe_code)]

mod call_site;
mod control;
mod core;
mod loops;
mod optimizations;
mod print;
mod shapes;
mod tail;
mod traversal;
mod tree;
mod values;
mod variable;
mod verify;

pub use call_site::{CallSite, Pausing};
pub use control::{ClauseKind, EscapeTag, Handle, HandlerClause, LetEscape};
pub use loops::Loops;
pub use optimizations::{Optimization, Optimizations};
pub use print::{print, print_idiomatically};
pub use traversal::Part;
pub use tree::{Clause, Constant, Expr, Item, Lambda, Unit};
pub use variable::{Global, GlobalId, Linkage, Variable};
pub use verify::verify;

pub use self::core::Core;
pub use crate::primitive::{Effect, Primitive};
