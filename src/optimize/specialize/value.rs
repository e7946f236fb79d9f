//! What the specialiser knows about values, and the code that it has decided to leave.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Unfolding;
use super::handlers::HandlerId;
use crate::datum::Datum;
use crate::ir::{CallSite, Constant, Expr, Global, Lambda, Primitive, Variable};

pub type ClosureId = usize;
pub type ScopeId = usize;
/// Groups are numbered as they are opened, so of two in scope the inner has the larger number.
pub type GroupId = usize;

/// The group of the procedures that are defined at top level.
pub const TOP_LEVEL: GroupId = 0;

/// A value that can be mentioned any number of times, anywhere in its scope, at no cost.
#[derive(Clone, Debug)]
pub enum Value {
    Constant(Constant),
    /// A pair, vector or string inside a quotation, and the code that reaches that very object.
    Part(Rc<Datum>, Rc<Expr>),
    Primitive(Primitive),
    Closure(ClosureId),
    /// Values that have been packed, and unless there is just one, the variable of their tuple.
    Packed(Rc<[Value]>, Option<Variable>),
    /// The variable of a `let/ec` or a `call/cc`. Calling it does not return. The group is that
    /// of the copies that assume it.
    Escape(Variable, GroupId),
    /// Unknown, but unchanging.
    Global(Global),
    Local(Variable),
}

/// What an expression comes to, once the statements that it needs have been emitted.
pub enum Outcome {
    Known(Value),
    /// Several values, or none, and where an error would be raised if they are refused.
    Several(Rc<[Value]>, CallSite),
    /// Code that must be placed next, exactly once.
    Residual(Expr),
    /// The same, and it does not return.
    Leaves(Expr),
}

pub enum Statement {
    Bind(Variable, Expr),
    Effect(Expr),
    /// Stands for those of a group's procedures that turn out to be needed.
    Procedures(GroupId),
}

/// The variables of one run of one clause.
pub struct Scope {
    pub parent: Option<ScopeId>,
    /// The clause is being copied, so each mention of an outer variable is one of several.
    pub is_copy: bool,
    /// An assigned variable maps to the `Local` that replaces it.
    pub values: FxHashMap<Variable, Value>,
}

/// A procedure whose code is known. That code is left in the program only if something needs it.
#[derive(Clone)]
pub struct Closure {
    pub lambda: Rc<Lambda>,
    pub scope: Option<ScopeId>,
    pub name: Name,
    pub group: GroupId,
    pub needed: bool,
    /// Unfolding it would copy code: it has several users, or has been unfolded once.
    pub shared: bool,
    pub recursive: bool,
    pub assumes: Assumptions,
}

#[derive(Clone)]
pub enum Name {
    Global(Global),
    Local(Variable),
}

/// What one residual copy of a procedure may assume.
#[derive(Clone, Default)]
pub struct Assumptions {
    /// The only clause that is kept, and the arguments that are known, which are not passed.
    pub arguments: Option<(usize, Vec<Option<Value>>)>,
    pub handlers: Option<HandlerId>,
    /// The `handle` forms whose specialisation led to this copy.
    pub ancestry: Option<HandlerId>,
    /// The group that its body begins with: that of the copies for a handler.
    pub opens: Option<GroupId>,
    /// The unfoldings that the `lambda` was met in. Its code must not start those again.
    pub made_in: Option<Rc<Unfolding>>,
    pub binds_escape: bool,
    /// The programmer asked for it.
    pub staged: bool,
}

impl Value {
    /// What `(known? x)` answers.
    pub fn is_known(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Part(..) | Self::Primitive(_) | Self::Closure(_))
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Constant(constant) => Some(!constant.is_false()),
            Self::Global(_) | Self::Local(_) | Self::Packed(..) => None,
            _ => Some(true),
        }
    }
}

impl From<Value> for Outcome {
    fn from(value: Value) -> Self {
        Self::Known(value)
    }
}

impl From<Constant> for Outcome {
    fn from(constant: Constant) -> Self {
        Self::Known(Value::Constant(constant))
    }
}
