//! Changing a tree in place, for passes that touch few of its nodes.

use std::rc::Rc;

use super::{Expr, Item, Lambda};

impl Item {
    pub fn expr_mut(&mut self) -> &mut Expr {
        let (Self::Define(_, expr) | Self::Evaluate(expr)) = self;
        expr
    }
}

fn bodies(lambda: &mut Rc<Lambda>) -> impl Iterator<Item = &mut Expr> {
    Rc::make_mut(lambda).clauses.iter_mut().map(|clause| &mut clause.body)
}

impl Expr {
    /// Lets `change` replace every node, children before their parent.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Self)) {
        let mut visit = |child: &mut Self| child.rewrite(change);
        match self {
            Self::Constant(_) | Self::Local(_) | Self::Global(..) | Self::Primitive(_) => {}
            Self::SetLocal(_, value) | Self::SetGlobal(_, value, _) | Self::Pack(value) => {
                visit(value)
            }
            Self::If(test, yes, no) => [test, yes, no].into_iter().for_each(|child| visit(child)),
            Self::Sequence(effects, last) => {
                effects.iter_mut().chain([&mut **last]).for_each(visit)
            }
            Self::Lambda(lambda) => bodies(lambda).for_each(visit),
            Self::Let(bindings, body) => {
                bindings.iter_mut().map(|(_, init)| init).chain([&mut **body]).for_each(visit);
            }
            Self::Fix(bindings, body) => {
                bindings
                    .iter_mut()
                    .flat_map(|(_, lambda)| bodies(lambda))
                    .chain([&mut **body])
                    .for_each(visit);
            }
            Self::Call(callee, operands, _) => {
                [&mut **callee].into_iter().chain(operands).for_each(visit)
            }
        }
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
