//! The forms of the tree language.

use std::rc::Rc;

use super::{CallSite, Core, Global, Handle, LetEscape, Primitive, Variable};
use crate::datum::{Datum, Number, Shape, Site, Span, Symbol};
use crate::layout::Arity;

/// What is compiled at one time: a program with its libraries, a REPL entry, or an `eval`.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// The definitions from Segue's own libraries that this unit is the first to reach. They run
    /// first, in this order, and have no effects.
    pub support: Vec<Item>,
    /// The user's libraries and code. The value of the last item is the value of the unit.
    pub body: Vec<Item>,
    /// The literals that are now known to be unchangeable. No earlier unit has loaded one.
    pub frozen: Vec<Rc<Datum>>,
    /// If no unit can follow this one: the support that is called from outside it.
    pub last_entries: Option<Vec<Global>>,
}

impl Unit {
    /// Whether a value of the program may ever be copied to another runtime.
    pub fn may_cross(&self) -> bool {
        let sets_rules = |item: &Item| matches!(item, Item::Define(global, _) if global.core() == Some(Core::CrossingMatters));
        self.last_entries.is_none() || self.support.iter().any(sets_rules)
    }
}

#[derive(Clone, Debug)]
pub enum Item {
    Define(Global, Expr),
    Evaluate(Expr),
}

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Constant),
    Local(Variable),
    Global(Global, Site),
    Primitive(Primitive),
    SetLocal(Variable, Box<Expr>),
    SetGlobal(Global, Box<Expr>, Site),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    /// Some expressions for their effects, then one for its value.
    Sequence(Vec<Expr>, Box<Expr>),
    Lambda(Rc<Lambda>),
    /// Evaluates every initialiser, and only then makes the locations.
    Let(Vec<(Variable, Expr)>, Box<Expr>),
    /// Mutually recursive procedures, whose variables are never assigned.
    Fix(Vec<(Variable, Rc<Lambda>)>, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>, CallSite),
    /// Takes any number of values, and gives one: a tuple, or a lone value as it is.
    Pack(Box<Expr>),
    /// These two come from the expander, and are gone after the optimiser.
    LetEscape(LetEscape, CallSite),
    Handle(Box<Handle>, CallSite),
    /// Runs its body in place. The variable is no value, and only a `Jump` may mention it.
    Label(Variable, Box<Expr>),
    /// Evaluates its operand in place of the label's body. The label must be in the same frame.
    Jump(Variable, Box<Expr>),
}

#[derive(Clone, Debug)]
pub enum Constant {
    Unspecified,
    /// What a variable holds before its definition has run. Programs never see it.
    Undefined,
    Boolean(bool),
    Integer(i64),
    /// Any other literal. Copies of one `Rc` are one object at run time.
    Datum(Rc<Datum>),
}

/// A procedure. `lambda` has one clause; a call runs the first that accepts its arguments.
#[derive(Clone, Debug)]
pub struct Lambda {
    pub name: Option<Symbol>,
    pub clauses: Vec<Clause>,
    pub span: Span,
    /// It is that of a `define-effect`.
    pub is_operation: bool,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub required: Vec<Variable>,
    pub rest: Option<Variable>,
    pub body: Expr,
}

impl Constant {
    pub fn of(datum: Datum) -> Self {
        match datum.shape {
            Shape::Boolean(value) => Self::Boolean(value),
            Shape::Number(Number::Integer(value)) => Self::Integer(value),
            _ => Self::Datum(Rc::new(datum)),
        }
    }
}

impl Clause {
    pub fn arity(&self) -> Arity {
        let count = self.required.len() as u32;
        if self.rest.is_some() { Arity::at_least(count) } else { Arity::exactly(count) }
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Variable> {
        self.required.iter().chain(&self.rest)
    }
}

impl Lambda {
    pub fn new(name: Option<Symbol>, clauses: Vec<Clause>, span: Span) -> Self {
        Self { name, clauses, span, is_operation: false }
    }

    /// The index of the clause that a call with `count` arguments runs.
    pub fn clause_for(&self, count: usize) -> Option<usize> {
        self.clauses.iter().position(|clause| clause.arity().accepts(count))
    }
}

impl Expr {
    /// About what a node takes, with its site and its share of variables and lists.
    pub const BYTES: usize = 160;
    pub const UNSPECIFIED: Self = Self::Constant(Constant::Unspecified);

    pub fn primitive_call(
        primitive: Primitive,
        operands: Vec<Self>,
        site: impl Into<CallSite>,
    ) -> Self {
        Self::Call(Box::new(Self::Primitive(primitive)), operands, site.into())
    }

    pub fn sequence(effects: Vec<Self>, last: Self) -> Self {
        if effects.is_empty() { last } else { Self::Sequence(effects, Box::new(last)) }
    }
}
