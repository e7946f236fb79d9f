//! Recognising and building the trees that several passes care about.

use std::rc::Rc;

use super::{Clause, Constant, Effect, Expr, Lambda, Linkage, Variable};
use crate::datum::{Datum, Shape, Site, Span};

/// The procedures of `(segue core)` that never return.
pub const NEVER_RETURN: &[&str] = &[
    "error",
    "raise",
    "expected",
    "violation",
    "unhandled",
    "clause-mismatch",
    "exit",
    "escape-with",
    "abort-with",
    "escape-to-number",
    "abort-to-number",
    "abort-current-continuation",
    "leave-clause",
    "leave-handler",
];

impl Lambda {
    /// The clause of a procedure that takes one fixed number of arguments.
    pub fn only_clause(&self) -> Option<&Clause> {
        match &self.clauses[..] {
            [clause] if clause.rest.is_none() => Some(clause),
            _ => None,
        }
    }
}

impl Constant {
    pub fn shaped(shape: Shape, span: &Span) -> Self {
        Self::of(Datum { shape, span: span.clone() })
    }

    pub fn is_false(&self) -> bool {
        matches!(self, Self::Boolean(false))
    }
}

impl Expr {
    pub fn lambda(required: Vec<Variable>, body: Self, span: &Span) -> Self {
        let clauses = vec![Clause { required, rest: None, body }];
        Self::Lambda(Rc::new(Lambda { name: None, clauses, span: span.clone() }))
    }

    pub fn integer(value: usize) -> Self {
        Self::Constant(Constant::Integer(value as i64))
    }

    /// The name and operands of a call of a primitive.
    pub fn as_primitive_call(&self) -> Option<(&'static str, &[Self])> {
        let Self::Call(callee, operands, _) = self else { return None };
        let Self::Primitive(primitive) = **callee else { return None };
        Some((primitive.name(), operands))
    }

    /// The name of a global of Segue's own libraries.
    pub fn as_builtin(&self) -> Option<&str> {
        let Self::Global(global, _) = self else { return None };
        (global.linkage() == Linkage::Builtin).then(|| global.name().as_str())
    }

    /// The name, operands and site of a call of a procedure of Segue's own libraries.
    pub fn as_builtin_call(&self) -> Option<(&str, &[Self], &Site)> {
        let Self::Call(callee, operands, site) = self else { return None };
        Some((callee.as_builtin()?, operands, site))
    }

    /// The parts of `(%label (lambda (k) body))`. The body runs in place, and `(%jump k value)`
    /// within its frame returns the value from it. Only the optimiser makes these.
    pub fn as_label(&self) -> Option<(&Variable, &Self)> {
        let ("%label", [Self::Lambda(lambda)]) = self.as_primitive_call()? else { return None };
        lambda.only_clause().map(|clause| (&clause.required[0], &clause.body))
    }

    pub fn is_local(&self, variable: &Variable) -> bool {
        matches!(self, Self::Local(found) if found == variable)
    }

    /// Visits the expressions whose value is this one's, through conditionals and bindings.
    pub fn for_each_tail(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match self {
            Self::If(_, yes, no) => [yes, no].into_iter().for_each(|arm| arm.for_each_tail(visit)),
            Self::Sequence(_, last) | Self::Let(_, last) | Self::Fix(_, last) => {
                last.for_each_tail(visit)
            }
            _ => visit(self),
        }
    }

    /// Whether evaluating it calls anything but plain primitives, and so might capture a
    /// continuation that makes it return a second time.
    pub fn may_return_twice(&self) -> bool {
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            match expr {
                Self::Lambda(_) => {}
                Self::Call(callee, ..) if !callee.is_plain_primitive() => return true,
                _ => expr.for_each_child(|child| pending.push(child)),
            }
        }
        false
    }

    /// Whether this is a primitive that calls no procedure and leaves the stack alone.
    pub fn is_plain_primitive(&self) -> bool {
        matches!(self, Self::Primitive(primitive) if primitive.effect() < Effect::Control)
    }

    pub fn count_mentions(&self, variable: &Variable) -> usize {
        let mut count = 0;
        self.walk(&mut |expr| count += usize::from(expr.is_local(variable)));
        count
    }
}
