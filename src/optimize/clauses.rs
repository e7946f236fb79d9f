//! Turns the clauses of handlers that only resume at once into direct calls.
//!
//! ```text
//! ((get) k (if done (finish) (k state)))   =>   (lambda () (if done (leave-clause finish) state))
//! ```
//!
//! Takes:  clauses as `handle` writes them, `(suspending-clause 'name count (lambda (k x ...) ...))`.
//! Gives:  `direct-clause` wherever every use of `k` is a call in tail position, or
//!         `direct-clause-of-values` if any of those calls has other than one operand.
//! Sound:  a direct clause runs above a mark that hides its handler and all between, and a capture
//!         through that mark first makes the suspension real. See `scheme/core/effects.scm`.

use std::rc::Rc;

use super::directions::walk_code;
use super::{NoteKind, Optimizer};
use crate::datum::Shape;
use crate::ir::{Constant, Expr, Unit};

pub fn run(unit: &mut Unit, state: &mut Optimizer) {
    for item in &mut unit.body {
        item.expr_mut().rewrite(&mut |expr| {
            let Some((
                kind @ ("suspending-clause" | "aborting-clause"),
                [Expr::Constant(Constant::Datum(name)), ..],
                _,
            )) = expr.as_builtin_call()
            else {
                return;
            };
            let (Shape::Symbol(operation), span) = (name.shape.clone(), name.span.clone()) else {
                return;
            };
            let outcome = if kind == "aborting-clause" {
                "aborts, and captures nothing"
            } else {
                make_direct(expr, state)
            };
            state.note(
                NoteKind::Explanation,
                &span,
                format!("the clause for {operation} {outcome}"),
            );
        });
    }
}

fn make_direct(expr: &mut Expr, state: &Optimizer) -> &'static str {
    let Expr::Call(callee, operands, site) = expr else { unreachable!("it is a call") };
    let [_, count, Expr::Lambda(lambda)] = &mut operands[..] else {
        unreachable!("only `handle` makes a clause")
    };
    let clause = &mut Rc::make_mut(lambda).clauses[0];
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
            Expr::Call(_, values, site) if resuming => Expr::primitive_call("values", values, site),
            other => state.library.call(
                "leave-clause",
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
    if matches!(count, Expr::Constant(Constant::Integer(0))) {
        clause.required.clear();
    }
    let maker = if single { "direct-clause" } else { "direct-clause-of-values" };
    **callee = Expr::Global(state.library.builtin(maker).clone(), site.clone());
    "is a direct call, and captures nothing"
}
