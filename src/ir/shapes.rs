//! Recognising and building the trees that several passes care about.

use std::rc::Rc;

use super::{CallSite, Clause, Constant, Core, Effect, Expr, Lambda, Primitive, Variable};
use crate::datum::{Datum, Shape, Span};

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
        Self::Lambda(Rc::new(Lambda::new(None, clauses, span.clone())))
    }

    pub fn integer(value: usize) -> Self {
        Self::Constant(Constant::Integer(value as i64))
    }

    pub fn as_primitive_call(&self) -> Option<(Primitive, &[Self])> {
        let Self::Call(callee, operands, _) = self else { return None };
        let Self::Primitive(primitive) = **callee else { return None };
        Some((primitive, operands))
    }

    pub fn as_core(&self) -> Option<Core> {
        let Self::Global(global, _) = self else { return None };
        global.core()
    }

    pub fn as_core_call(&self) -> Option<(Core, &[Self], &CallSite)> {
        let Self::Call(callee, operands, site) = self else { return None };
        Some((callee.as_core()?, operands, site))
    }

    /// Whether this is a procedure of the library that never returns.
    pub fn never_returns(&self) -> bool {
        self.as_core().is_some_and(Core::never_returns)
    }

    /// Whether it runs a body above a new mark. That is a call, and of code that may do anything.
    pub fn pushes_mark(&self) -> bool {
        matches!(self, Self::LetEscape(..) | Self::Handle(..))
    }

    pub fn is_local(&self, variable: &Variable) -> bool {
        matches!(self, Self::Local(found) if found == variable)
    }

    /// Whether evaluating it calls anything but plain primitives, and so might capture a
    /// continuation that makes it return a second time.
    pub fn may_return_twice(&self) -> bool {
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            match expr {
                Self::Lambda(_) => {}
                _ if expr.pushes_mark() => return true,
                Self::Call(callee, ..) if !callee.is_plain_primitive() => return true,
                _ => expr.for_each_child(|child| pending.push(child)),
            }
        }
        false
    }

    /// The variable, the procedure and the site of a `call/cc` of a `lambda`.
    pub fn as_call_cc(&self) -> Option<(&Variable, &Rc<Lambda>, &CallSite)> {
        let (Core::CallCc, [Self::Lambda(lambda)], site) = self.as_core_call()? else {
            return None;
        };
        let [k] = &lambda.only_clause()?.required[..] else { return None };
        Some((k, lambda, site))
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
