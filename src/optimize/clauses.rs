//! Turns the clauses of handlers that only resume at once into direct calls.
//!
//! ```text
//! ((get) k (if done (finish) (k state)))   =>   (lambda () (if done (leave-clause finish) state))
//! ```
//!
//! Gives:  a clause of a direct kind wherever every use of `k` is a call in tail position.
//! Sound:  a direct clause runs above a mark that hides its handler and all between, and a capture
//!         through that mark first makes the suspension real. See `scheme/core/effects.scm`.

use std::rc::Rc;

use super::directions::walk_code;
use super::{NoteKind, Optimizer};
use crate::ir::{CallSite, ClauseKind, Constant, Core, Expr, HandlerClause, Primitive, Unit};

pub fn run(unit: &mut Unit, state: &mut Optimizer) {
    for item in &mut unit.body {
        item.expr_mut().rewrite(&mut |expr| {
            let Expr::Handle(form, site) = expr else { return };
            for clause in &mut form.clauses {
                let outcome = match clause.kind {
                    ClauseKind::Aborting => "aborts, and captures nothing",
                    _ => make_direct(clause, site, state),
                };
                let text = format!("the clause for {} {outcome}", clause.name);
                state.note(NoteKind::Explanation, &clause.span, text);
            }
        });
    }
}

fn make_direct(handler: &mut HandlerClause, site: &CallSite, state: &Optimizer) -> &'static str {
    let clause = &mut Rc::make_mut(&mut handler.procedure).clauses[0];
    let k = clause.required[0].clone();
    let resumes = |tail: &Expr| matches!(tail, Expr::Call(callee, ..) if callee.is_local(&k));
    let (mut in_tail, mut single) = (0, true);
    clause.body.for_each_tail(&mut |tail| {
        if let (true, Expr::Call(_, values, _)) = (resumes(tail), tail) {
            in_tail += 1;
            single &= values.len() == 1;
        }
    });
    let mut uses = 0;
    walk_code(&clause.body, &mut |expr| uses += usize::from(expr.is_local(&k)));
    if k.is_assigned() || uses > in_tail {
        return "captures its continuation, because it does more with it than call it in tail position";
    }

    clause.body.for_each_tail(&mut |tail| {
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
