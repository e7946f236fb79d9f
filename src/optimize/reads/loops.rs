//! Small loops that call nothing, so that it is plain which fields they change.
//!
//! If one reads the same field on every turn, its first turn is copied out in front:
//!
//! ```text
//! (let loop ((i 0)) (if (< i n) (let ((row (car m))) ... (loop (+ i 1)))))
//! =>  (let ((i 0)) (if (< i n) (let ((row (car m))) ... (let loop ((i (+ i 1))) <the same>))))
//! ```
//!
//! The loop then has the value at hand. Moving only the read would change which error comes first.

use std::iter::successors;
use std::ptr;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::fields::{Atom, Field, Groups, read};
use crate::ir::{Clause, Expr, Lambda, Loops, Variable};
use crate::optimize::pauses;

/// A loop may have this many nodes, and so may the code that enters it.
const LARGEST: usize = 200;

/// It need not call itself in tail position, since no other code runs until it has ended.
pub struct SmallLoop<'a> {
    pub name: &'a Variable,
    lambda: &'a Rc<Lambda>,
    entry: &'a Expr,
    /// What a turn binds.
    variables: Vec<&'a Variable>,
    pub changes: Groups,
}

impl<'a> SmallLoop<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        let Expr::Fix(bindings, entry) = expr else { return None };
        let [(name, lambda)] = &bindings[..] else { return None };
        let Clause { required, body, .. } = lambda.only_clause()?;
        let variables = required.iter().collect();
        let mut found = Self { name, lambda, entry, variables, changes: Groups::NONE };
        [body, entry].into_iter().all(|part| found.survey(part, &mut 0)).then_some(found)
    }

    /// Returns whether the loop may still be a small one.
    fn survey(&mut self, expr: &'a Expr, size: &mut usize) -> bool {
        *size += 1;
        match expr {
            _ if *size > LARGEST || expr.is_local(self.name) => return false,
            Expr::Lambda(_) | Expr::Fix(..) | Expr::Label(..) => return false,
            Expr::Let(bindings, _) => self.variables.extend(bindings.iter().map(|(name, _)| name)),
            Expr::Call(callee, operands, _) if callee.is_local(self.name) => {
                return operands.iter().all(|operand| self.survey(operand, size));
            }
            Expr::Call(callee, ..) if callee.never_returns() => {}
            _ => self.changes = self.changes.and(Groups::changed_by(expr)),
        }
        let mut is_small = self.changes != Groups::ALL;
        expr.for_each_child(|child| is_small = is_small && self.survey(child, size));
        is_small
    }

    fn clause(&self) -> &'a Clause {
        &self.lambda.clauses[0]
    }

    /// The fields that stay the same, and that each turn reads before it goes on.
    pub fn steady_reads(&self) -> impl Iterator<Item = (Atom, Field)> {
        let varies = |atom: &Atom| matches!(atom, Atom::Local(it) if self.variables.contains(&it));
        successors(Some(&self.clause().body), |expr| toward_calls(self.name, expr))
            .filter_map(|expr| match expr {
                Expr::Let(bindings, _) if bindings.len() == 1 => read(&bindings[0].1),
                _ => None,
            })
            .filter(move |(object, field)| {
                let moves =
                    matches!(field, Field::Element(it) | Field::Record(it, _) if varies(it));
                !varies(object) && !moves && !self.changes.has(field.group())
            })
    }

    /// A copy of the first turn, with the loop inside it.
    pub fn peeled(&self) -> Option<Expr> {
        let Clause { required, body, .. } = self.clause();
        let Expr::Call(callee, operands, _) = self.entry else { return None };
        if !callee.is_local(self.name)
            || operands.len() != required.len()
            || operands.iter().any(|operand| mentions(operand, self.name))
        {
            return None;
        }
        let copies: FxHashMap<_, _> = self.variables.iter().map(|&it| (it, it.renamed())).collect();
        let rename = |variable: &mut Variable| {
            copies.get(variable).inspect(|&copy| *variable = copy.clone());
        };
        let bindings = required.iter().cloned().zip(operands.iter().cloned()).collect();
        let mut first = Expr::Let(bindings, Box::new(body.clone()));
        first.rewrite(&mut |expr| match expr {
            Expr::Local(variable) | Expr::SetLocal(variable, _) => rename(variable),
            Expr::Let(bindings, _) => bindings.iter_mut().for_each(|(name, _)| rename(name)),
            _ => {}
        });
        self.bind_innermost(&mut first);
        Some(first)
    }

    /// The same, as the body of a procedure `restart` that takes the loop's arguments. A recursion
    /// would go on in its older frames with what they knew before a pause, so this refuses one.
    pub fn peeled_within(&self, restart: &Variable) -> Option<Expr> {
        let whole = vec![(self.name.clone(), self.lambda.clone())];
        let is_loop = Loops::of(&Expr::Fix(whole, Box::new(self.entry.clone()))).is_loop(self.name);
        let (Expr::Let(bindings, body), Expr::Call(.., site), true) =
            (self.peeled()?, self.entry, is_loop)
        else {
            return None;
        };
        let (required, operands) = bindings.into_iter().unzip();
        let clauses = vec![Clause { required, rest: None, body: *body }];
        let lambda = Lambda::new(self.lambda.name.clone(), clauses, self.lambda.span.clone());
        let entry = Expr::Call(Box::new(Expr::Local(restart.clone())), operands, site.clone());
        Some(Expr::Fix(vec![(restart.clone(), Rc::new(lambda))], Box::new(entry)))
    }

    fn bind_innermost(&self, expr: &mut Expr) {
        match toward_calls(self.name, expr).map(ptr::from_ref) {
            Some(next) => expr.for_each_child_mut(|child| {
                if ptr::eq(child, next) {
                    self.bind_innermost(child)
                }
            }),
            None => {
                let binding = (self.name.clone(), self.lambda.clone());
                *expr = Expr::Fix(vec![binding], Box::new(expr.take()));
            }
        }
    }
}

/// Has the loop go to `restart` when a poll is due. That call then polls.
pub fn restart_after_pause(looping: &mut Expr, restart: &Variable) {
    let Expr::Fix(bindings, _) = looping else { return };
    let (name, required) = (bindings[0].0.clone(), &bindings[0].1.clauses[0].required);
    let operands = required.iter().cloned().map(Expr::Local).collect();
    if let (Some(site), Expr::Fix(bindings, _)) = (pauses::take_over_polls(looping, &name), looping)
    {
        let again = Expr::Call(Box::new(Expr::Local(restart.clone())), operands, site.clone());
        pauses::begin_with_test(&mut bindings[0].1, &site, |test, body| {
            Expr::If(test, pauses::seldom(again, &site), Box::new(body))
        });
    }
}

/// The part in tail position that holds all the calls of the loop, if one does.
fn toward_calls<'a>(name: &Variable, expr: &'a Expr) -> Option<&'a Expr> {
    let is_free = |part: &Expr| !mentions(part, name);
    match expr {
        Expr::Let(bindings, body) if bindings.iter().all(|(_, init)| is_free(init)) => Some(body),
        Expr::Sequence(effects, last) if effects.iter().all(is_free) => Some(last),
        Expr::If(test, yes, no) if is_free(test) && is_free(no) => Some(yes),
        Expr::If(test, yes, no) if is_free(test) && is_free(yes) => Some(no),
        _ => None,
    }
}

fn mentions(expr: &Expr, name: &Variable) -> bool {
    let mut found = false;
    expr.walk(&mut |part| found |= part.is_local(name));
    found
}
