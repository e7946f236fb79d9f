//! Finds the helpers through which a clause may resume, as in `(define (skip k) (k #f))`.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::directions::walk_code;
use super::procedures::{Name, for_each_named};
use crate::ir::{Expr, Item, Lambda, Variable};

/// How long a chain of helpers is followed.
const MOST_HELPERS: usize = 4;

/// The unit's own procedures.
#[derive(Default)]
pub struct Helpers {
    procedures: FxHashMap<Name, Rc<Lambda>>,
    /// The parameters that have been found to resume, so that no helper is followed twice.
    resuming: RefCell<FxHashSet<Variable>>,
}

impl Helpers {
    pub fn of(items: &[Item]) -> Self {
        let mut helpers = Self::default();
        for item in items {
            for_each_named(item, |name, lambda| {
                _ = helpers.procedures.insert(name, lambda.clone())
            });
        }
        helpers
    }

    /// If `call` passes `k` to a helper that always ends by calling it with one value, and does
    /// nothing else with it, gives the position of that operand.
    pub fn resuming_operand(&self, call: &Expr, k: &Variable) -> Option<usize> {
        self.follow(call, k, MOST_HELPERS)
    }

    fn follow(&self, call: &Expr, k: &Variable, steps: usize) -> Option<usize> {
        let Expr::Call(callee, operands, _) = call else { return None };
        let helper = self.procedures.get(&Name::of(callee)?)?;
        let clause = helper.only_clause().filter(|it| it.required.len() == operands.len())?;
        let position = operands.iter().position(|operand| operand.is_local(k))?;
        let parameter = &clause.required[position];
        if self.resuming.borrow().contains(parameter) {
            return Some(position);
        }
        let mut uses = 0;
        walk_code(&clause.body, &mut |expr| uses += usize::from(expr.is_local(parameter)));
        let tails = self.resuming_tails(&clause.body, parameter, steps.checked_sub(1)?)?;
        (uses == tails && !parameter.is_assigned()).then(|| {
            self.resuming.borrow_mut().insert(parameter.clone());
            position
        })
    }

    /// How many tails `body` has, if each of them resumes `k`.
    fn resuming_tails(&self, body: &Expr, k: &Variable, steps: usize) -> Option<usize> {
        match body {
            Expr::If(_, yes, no) => {
                Some(self.resuming_tails(yes, k, steps)? + self.resuming_tails(no, k, steps)?)
            }
            Expr::Sequence(_, last) | Expr::Let(_, last) | Expr::Fix(_, last) => {
                self.resuming_tails(last, k, steps)
            }
            Expr::Call(callee, operands, _) if callee.is_local(k) => {
                (operands.len() == 1).then_some(1)
            }
            _ => self.follow(body, k, steps).map(|_| 1),
        }
    }
}
