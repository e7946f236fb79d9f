//! Lets a loop read a boxed variable from a register.
//!
//! ```text
//! (fix (loop ... n ... (set! n e)) ...)
//!   =>   (let ((m n)) (fix (loop ... m ... (begin (set! m e) (set! n m))) ...))
//! ```
//!
//! Takes:  a unit in which `unshared` has marked the variables that need no box.
//! Sound:  every assignment still writes the box, so an exception handler finds it current. No
//!         other code runs and then comes back into the loop, so the mirror is never stale.
//! Cost:   a few walks of each loop, in items that have a box.

use crate::ir::{Effect, Expr, Loops, Unit, Variable};

/// More would only push each other out of the registers.
const MOST_MIRRORS: usize = 4;

pub fn run(unit: &mut Unit) {
    for item in &mut unit.body {
        let mut has_box = false;
        item.expr().walk(&mut |expr| has_box |= boxed_variable(expr).is_some());
        if !has_box {
            continue;
        }
        let loops = Loops::of(item.expr());
        item.expr_mut().rewrite(&mut |expr| {
            if matches!(expr, Expr::Fix(bindings, _) if loops.is_loop(&bindings[0].0))
                && runs_alone(expr, true, &loops)
            {
                for variable in candidates(expr, &loops).iter().take(MOST_MIRRORS) {
                    mirror(variable, expr);
                }
            }
        });
    }
}

fn boxed_variable(expr: &Expr) -> Option<&Variable> {
    let (Expr::Local(variable) | Expr::SetLocal(variable, _)) = expr else { return None };
    variable.needs_box().then_some(variable)
}

/// Whether each call leaves for good or runs no Scheme code.
fn runs_alone(expr: &Expr, is_tail: bool, loops: &Loops) -> bool {
    let within = |inner: &Expr| runs_alone(inner, false, loops);
    let last = |inner: &Expr| runs_alone(inner, is_tail, loops);

    match expr {
        Expr::Constant(_) | Expr::Local(_) | Expr::Global(..) | Expr::Primitive(_) => true,
        Expr::Lambda(_) => true,
        Expr::LetEscape(..) | Expr::Handle(..) => false,
        Expr::Label(_, body) => last(body),
        Expr::SetLocal(_, value)
        | Expr::SetGlobal(_, value, _)
        | Expr::Pack(value)
        | Expr::Jump(_, value) => within(value),
        Expr::If(test, yes, no) => within(test) && last(yes) && last(no),
        Expr::Sequence(effects, end) => effects.iter().all(within) && last(end),
        Expr::Let(bindings, body) => bindings.iter().all(|(_, init)| within(init)) && last(body),
        Expr::Fix(bindings, body) => {
            let mut inner_loops = bindings.iter().filter(|(name, _)| loops.is_loop(name));
            inner_loops.all(|(_, lambda)| last(&lambda.clauses[0].body)) && last(body)
        }
        Expr::Call(callee, operands, _) => {
            (is_tail || is_silent(callee) || loops.is_called(callee))
                && within(callee)
                && operands.iter().all(within)
        }
    }
}

fn is_silent(callee: &Expr) -> bool {
    match callee {
        Expr::Primitive(primitive) => primitive.effect() <= Effect::Mutates,
        _ => callee.never_returns(),
    }
}

/// The boxed variables from outside the loop that it reads, and that none of its closures mentions.
fn candidates(looping: &Expr, loops: &Loops) -> Vec<Variable> {
    let (mut read, mut excluded) = (Vec::new(), Vec::new());
    loops.walk_frames(looping, true, &mut |expr, same_frame| match expr {
        _ if !same_frame => excluded.extend(boxed_variable(expr)),
        Expr::Let(bindings, _) => excluded.extend(bindings.iter().map(|(variable, _)| variable)),
        Expr::Fix(bindings, _) => {
            excluded.extend(bindings.iter().flat_map(|(_, lambda)| &lambda.clauses[0].required))
        }
        Expr::Local(variable) if variable.needs_box() && !read.contains(variable) => {
            read.push(variable.clone())
        }
        _ => {}
    });
    read.retain(|variable| !excluded.contains(&variable));
    read
}

fn mirror(boxed: &Variable, looping: &mut Expr) {
    let mirror = Variable::new(boxed.name().clone());
    mirror.mark_assigned();
    mirror.mark_unshared();
    looping.rewrite(&mut |expr| match expr {
        Expr::Local(variable) if variable == boxed => *variable = mirror.clone(),
        Expr::SetLocal(variable, value) if variable == boxed => {
            let value = std::mem::replace(value, Box::new(Expr::Local(mirror.clone())));
            *expr = Expr::sequence(vec![Expr::SetLocal(mirror.clone(), value)], expr.take());
        }
        _ => {}
    });
    *looping = Expr::Let(vec![(mirror, Expr::Local(boxed.clone()))], Box::new(looping.take()));
}
