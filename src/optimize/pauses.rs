//! Decides at which calls a computation can be paused, in a unit that might ever be preempted.
//!
//! Gives:  `Pausing::Allowed` at each call that is written in the user's code, or in a library that
//!         allows it. A program that cannot be preempted has none, and its polls need never return.
//! Sound:  a pause just before a call is a capture that the callee might have made. The frames run
//!         only once, so a variable with no box stays right. But other code runs meanwhile, and marks
//!         move: `reads`, `mirror` and `hiding` each allow for that.
//! Cost:   one walk.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::directions::Declarations;
use super::procedures::{Name, for_each_named};
use crate::ir::{CallSite, Expr, Lambda, Part, Pausing, Primitive, Unit, Variable};

pub fn run(unit: &mut Unit) {
    let mut pausable = FxHashSet::default();
    for item in &unit.body {
        for_each_named(item, |name, lambda| {
            pausable.extend(lambda.span.source.is_pausable.then_some(name))
        });
    }
    for item in unit.support.iter_mut().chain(&mut unit.body) {
        allow(item.expr_mut(), &pausable);
    }
}

/// Unfolding may leave a loop with none of the user's calls, so a call of a `pausable` procedure
/// counts too, wherever it was written.
fn allow(expr: &mut Expr, pausable: &FxHashSet<Name>) {
    let calls_pausable = matches!(expr, Expr::Call(callee, ..)
        if Name::of(callee).is_some_and(|name| pausable.contains(&name)));
    if let Expr::Call(.., site) | Expr::LetEscape(_, site) | Expr::Handle(_, site) = expr
        && (calls_pausable || site.span().source.is_pausable)
    {
        site.pausing = Pausing::Allowed;
    }
    expr.for_each_part_mut(|part| match part {
        Part::Expr(child) => allow(child, pausable),
        Part::Procedure(lambda) => {
            // An operation has the user's position, but holds the address of its handler's mark.
            let clauses = Rc::make_mut(lambda).clauses.iter_mut();
            let clauses = clauses.filter(|clause| !Declarations::of(clause).is_operation);
            clauses.for_each(|clause| allow(&mut clause.body, pausable));
        }
    });
}

/// If a pause may come between two turns of the loop `name`, gives the site of a call of it. The
/// caller must then give the loop a test of its own, with [`begin_with_test`].
pub fn take_over_polls(looping: &mut Expr, name: &Variable) -> Option<CallSite> {
    let mut found = None;
    looping.rewrite(&mut |expr| {
        if let Expr::Call(callee, _, site) = expr
            && callee.is_local(name)
            && site.pausing == Pausing::Allowed
        {
            found = Some(site.clone());
            site.pausing = Pausing::InCallee;
        }
    });
    found
}

/// Replaces the body of a loop by `(join test body)`, where `test` holds when a poll is due.
pub fn begin_with_test(
    lambda: &mut Rc<Lambda>,
    site: &CallSite,
    join: impl FnOnce(Box<Expr>, Expr) -> Expr,
) {
    let test = Expr::primitive_call(Primitive::IsInterrupted, Vec::new(), site.clone());
    let body = &mut Rc::make_mut(lambda).clauses[0].body;
    *body = join(Box::new(test), body.take());
}

/// `expr`, out of the way of the likely paths.
pub fn seldom(expr: Expr, site: &CallSite) -> Box<Expr> {
    let hint = Expr::primitive_call(Primitive::Seldom, Vec::new(), site.clone());
    Box::new(Expr::sequence(vec![hint], expr))
}
