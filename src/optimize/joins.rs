//! Passes several values to a join point, where they were packed in a tuple only to be unpacked.
//!
//! ```text
//! (let-values (((q r) (if p (values 1 2) (values 3 4)))) body)
//!   =>   (fix ((join (lambda (q r) body))) (if p (join 1 2) (join 3 4)))
//! ```
//!
//! Sound:  each tail of the producer gives the right number of values, so the check cannot fail.
//!         The calls are in tail position, so the join point is a label and no closure.

use rustc_hash::FxHashMap;

use crate::datum::Symbol;
use crate::ir::{Constant, Expr, Primitive, Unit, Variable};

pub fn run(unit: &mut Unit) {
    for item in unit.support.iter_mut().chain(&mut unit.body) {
        let mut tuples = FxHashMap::default();
        item.expr_mut().rewrite(&mut |expr| {
            if let Some(joined) = join(expr, &mut tuples) {
                *expr = joined;
            }
        });
        if tuples.is_empty() {
            continue;
        }
        // The expander uses a tuple in no other way.
        item.expr_mut().rewrite(&mut |expr| {
            if let Some((
                Primitive::ValuesRef,
                [Expr::Local(tuple), Expr::Constant(Constant::Integer(index))],
            )) = expr.as_primitive_call()
                && let Some(parts) = tuples.get(tuple)
            {
                *expr = Expr::Local(parts[*index as usize].clone());
            }
        });
    }
}

/// Adds to `tuples` the variable that it removes, and those that now hold its parts.
fn join(expr: &mut Expr, tuples: &mut FxHashMap<Variable, Vec<Variable>>) -> Option<Expr> {
    let Expr::Let(bindings, body) = expr else { return None };
    let [(tuple, init)] = &mut bindings[..] else { return None };
    let (Primitive::ExpectValues, &[_, Expr::Constant(Constant::Integer(count @ 2..))]) =
        init.as_primitive_call()?
    else {
        return None;
    };
    let Expr::Call(_, operands, site) = init else { return None };
    let Expr::Pack(producer) = &mut operands[0] else { return None };
    let mut all_packed = true;
    producer.for_each_tail(&mut |tail| {
        all_packed &= matches!(tail.as_primitive_call(), Some((Primitive::Values, values)) if values.len() == count as usize);
    });
    if !all_packed {
        return None;
    }

    let parts: Vec<_> = (0..count).map(|_| Variable::new(Symbol::new("value"))).collect();
    tuples.insert(tuple.clone(), parts.clone());
    let label = Variable::new(Symbol::new("join"));
    producer.for_each_tail(&mut |tail| {
        if let Expr::Call(callee, ..) = tail {
            **callee = Expr::Local(label.clone());
        }
    });
    let Expr::Lambda(lambda) = Expr::lambda(parts, body.take(), site.span()) else { return None };
    Some(Expr::Fix(vec![(label, lambda)], Box::new(producer.take())))
}
