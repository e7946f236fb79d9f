//! Visiting and changing the parts of a tree, for passes that care about few of its forms.

use std::rc::Rc;

use super::{Expr, Item, Lambda};
use crate::datum::meter;

impl Item {
    pub fn expr(&self) -> &Expr {
        let (Self::Define(_, expr) | Self::Evaluate(expr)) = self;
        expr
    }

    pub fn expr_mut(&mut self) -> &mut Expr {
        let (Self::Define(_, expr) | Self::Evaluate(expr)) = self;
        expr
    }
}

/// What a node holds directly.
pub enum Part<E, L> {
    Expr(E),
    /// Its body runs in another frame.
    Procedure(L),
}

/// Writes one traversal for shared references, and the same for mutable ones.
macro_rules! parts {
    ($name:ident $($mut:tt)?) => {
        /// Visits the parts in the order in which they are evaluated.
        #[inline]
        pub fn $name<'a>(
            &'a $($mut)? self,
            mut visit: impl FnMut(Part<&'a $($mut)? Self, &'a $($mut)? Rc<Lambda>>),
        ) {
            match self {
                Self::Constant(_) | Self::Local(_) | Self::Global(..) | Self::Primitive(_) => {}
                Self::SetLocal(_, only)
                | Self::SetGlobal(_, only, _)
                | Self::Pack(only)
                | Self::Label(_, only)
                | Self::Jump(_, only) => visit(Part::Expr(only)),
                Self::If(test, yes, no) => {
                    [test, yes, no].into_iter().for_each(|part| visit(Part::Expr(part)))
                }
                Self::Sequence(effects, last) => {
                    effects.into_iter().for_each(|effect| visit(Part::Expr(effect)));
                    visit(Part::Expr(last));
                }
                Self::Lambda(lambda) => visit(Part::Procedure(lambda)),
                Self::Let(bindings, body) => {
                    bindings.into_iter().for_each(|(_, init)| visit(Part::Expr(init)));
                    visit(Part::Expr(body));
                }
                Self::Fix(bindings, body) => {
                    bindings.into_iter().for_each(|(_, lambda)| visit(Part::Procedure(lambda)));
                    visit(Part::Expr(body));
                }
                Self::Call(callee, operands, _) => {
                    meter::tick();
                    visit(Part::Expr(callee));
                    operands.into_iter().for_each(|operand| visit(Part::Expr(operand)));
                }
                Self::LetEscape(form, _) => visit(Part::Procedure(&$($mut)? form.body)),
                Self::Handle(form, _) => {
                    for clause in &$($mut)? form.clauses {
                        visit(Part::Expr(&$($mut)? clause.operation));
                        visit(Part::Procedure(&$($mut)? clause.procedure));
                    }
                    visit(Part::Procedure(&$($mut)? form.body));
                }
            }
        }
    };
}

impl Expr {
    parts!(for_each_part);
    parts!(for_each_part_mut mut);

    /// Visits the immediate subexpressions, the bodies of procedures included.
    pub fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Self)) {
        self.for_each_part(|part| match part {
            Part::Expr(child) => visit(child),
            Part::Procedure(lambda) => lambda.clauses.iter().for_each(|clause| visit(&clause.body)),
        });
    }

    pub fn for_each_child_mut(&mut self, mut visit: impl FnMut(&mut Self)) {
        self.for_each_part_mut(|part| match part {
            Part::Expr(child) => visit(child),
            Part::Procedure(lambda) => {
                Rc::make_mut(lambda).clauses.iter_mut().for_each(|clause| visit(&mut clause.body))
            }
        });
    }

    /// Lets `change` replace every node, children before their parent.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Self)) {
        self.for_each_child_mut(|child| child.rewrite(change));
        change(self);
    }

    /// Visits every node, parents before their children.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.for_each_child(|child| child.walk(visit));
    }

    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::UNSPECIFIED)
    }
}
