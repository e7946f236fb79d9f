//! Turns the clauses of handlers that only resume at once into direct calls.
//!
//! ```text
//! ((get) k (if done (finish) (k state)))   =>   (lambda () (if done (leave-clause finish) state))
//! ```
//!
//! Gives:  a clause of a direct kind wherever every use of `k` is a call in tail position,
//!         or hands it to a helper that ends in such a call. The helper then gets the identity.
//! Sound:  a direct clause runs above a mark that hides its handler and all between, and a capture
//!         through that mark first makes the suspension real. See `scheme/core/effects.scm`.

use std::rc::Rc;

use super::directions::walk_code;
use super::resumers::Helpers;
use super::{NoteKind, Optimizer};
use crate::datum::Symbol;
use crate::ir::{
    CallSite, ClauseKind, Constant, Core, Expr, HandlerClause, Primitive, Unit, Variable,
};

pub fn run(unit: &mut Unit, state: &mut Optimizer) {
    let mut has_handle = false;
    for item in &unit.body {
        item.expr().walk(&mut |expr| has_handle |= matches!(expr, Expr::Handle(..)));
    }
    if !has_handle {
        return;
    }
    let helpers = Helpers::of(&unit.body);
    for item in &mut unit.body {
        item.expr_mut().rewrite(&mut |expr| {
            let Expr::Handle(form, site) = expr else { return };
            for clause in &mut form.clauses {
                let outcome = match clause.kind {
                    ClauseKind::Aborting => "aborts, and captures nothing",
                    _ => make_direct(clause, site, &helpers, state),
                };
                let text = format!("the clause for {} {outcome}", clause.name);
                state.note(NoteKind::Explanation, &clause.span, text);
            }
        });
    }
}

fn make_direct(
    handler: &mut HandlerClause,
    site: &CallSite,
    helpers: &Helpers,
    state: &Optimizer,
) -> &'static str {
    let clause = &mut Rc::make_mut(&mut handler.procedure).clauses[0];
    let k = clause.required[0].clone();
    let resumes = |tail: &Expr| matches!(tail, Expr::Call(callee, ..) if callee.is_local(&k));
    let (mut in_tail, mut single) = (0, true);
    clause.body.for_each_tail(&mut |tail| {
        if let (true, Expr::Call(_, values, _)) = (resumes(tail), &*tail) {
            in_tail += 1;
            single &= values.len() == 1;
        } else if helpers.resuming_operand(tail, &k).is_some() {
            in_tail += 1;
        }
    });
    let mut uses = 0;
    walk_code(&clause.body, &mut |expr| uses += usize::from(expr.is_local(&k)));
    if k.is_assigned() || uses > in_tail {
        return "captures its continuation, because it does more with it than call it in tail position";
    }

    clause.body.for_each_tail(&mut |tail| {
        if let (Some(position), Expr::Call(_, operands, _)) =
            (helpers.resuming_operand(tail, &k), &mut *tail)
        {
            let value = Variable::new(Symbol::new("value"));
            operands[position] = Expr::lambda(vec![value.clone()], Expr::Local(value), site.span());
            return;
        }
        let resuming = resumes(tail);
        *tail = match tail.take() {
            // The hiding mark insists on one value, so this can be a tail call.
            Expr::Call(_, mut values, _) if resuming && single => values.remove(0),
            Expr::Call(_, values, site) if resuming => {
                Expr::primitive_call(Primitive::Values, values, site)
            }
            other => state.library.call(
                Core::LeaveClause,
                vec![Expr::lambda(Vec::new(), other, site.span())],
                site,
            ),
        };
    });
    // A `pe-info` may still mention it.
    clause.body.rewrite(&mut |expr| {
        if expr.is_local(&k) {
            *expr = Expr::Constant(Constant::Undefined);
        }
    });
    clause.required.remove(0);
    if handler.count == 0 {
        clause.required.clear();
    }
    handler.kind = if single { ClauseKind::Direct } else { ClauseKind::DirectOfValues };
    "is a direct call, and captures nothing"
}
