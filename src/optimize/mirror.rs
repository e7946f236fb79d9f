//! Lets a loop read a boxed variable from a register.
//!
//! ```text
//! (fix (loop ... n ... (set! n e)) ...)
//!   =>   (let ((m n)) (fix (loop ... m ... (begin (set! m e) (set! n m))) ...))
//! ```
//!
//! Takes:  a unit in which `unshared` has marked the variables that need no box.
//! Sound:  every assignment still writes the box, so an exception handler finds it current. No
//!         other code runs and then comes back into the loop, so the mirror is never stale. The
//!         exception is a pause, so a loop that allows one polls by itself, and reads the box again.
//! Cost:   a few walks of each loop, in items that have a box.

use super::pauses;
use crate::ir::{Effect, Expr, Loops, Primitive, Unit, Variable};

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
                let candidates = candidates(expr, &loops);
                if !candidates.is_empty() {
                    in_frame(expr, &loops, &mut |inner| show_polls(inner, &loops));
                }
                for variable in candidates.iter().take(MOST_MIRRORS) {
                    mirror(variable, expr, &loops);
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
        Expr::Primitive(Primitive::Poll) => true,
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

/// If `expr` is a loop that may be paused between two turns, has it call `%poll` for that.
fn show_polls(expr: &mut Expr, loops: &Loops) {
    let Expr::Fix(bindings, _) = expr else { return };
    let names: Vec<_> = bindings.iter().map(|(name, _)| name.clone()).collect();
    for (index, name) in names.iter().enumerate().filter(|(_, name)| loops.is_loop(name)) {
        if let (Some(site), Expr::Fix(bindings, _)) =
            (pauses::take_over_polls(expr, name), &mut *expr)
        {
            let poll = Expr::primitive_call(Primitive::Poll, Vec::new(), site.position.clone());
            pauses::begin_with_test(&mut bindings[index].1, &site, |test, body| {
                let poll = Expr::If(test, pauses::seldom(poll, &site), Box::new(Expr::UNSPECIFIED));
                Expr::sequence(vec![poll], body)
            });
        }
    }
}

fn mirror(boxed: &Variable, looping: &mut Expr, loops: &Loops) {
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
    in_frame(looping, loops, &mut |expr| {
        if let Some((Primitive::Poll, _)) = expr.as_primitive_call() {
            let read = Expr::SetLocal(mirror.clone(), Box::new(Expr::Local(boxed.clone())));
            *expr = Expr::sequence(vec![expr.take()], read);
        }
    });
    *looping = Expr::Let(vec![(mirror, Expr::Local(boxed.clone()))], Box::new(looping.take()));
}

/// As [`Expr::rewrite`], for the nodes that run in the same frame as `expr`.
fn in_frame(expr: &mut Expr, loops: &Loops, change: &mut impl FnMut(&mut Expr)) {
    match expr {
        Expr::Lambda(_) => {}
        Expr::Fix(bindings, body) if !loops.are_loops(bindings) => in_frame(body, loops, change),
        _ => expr.for_each_child_mut(|child| in_frame(child, loops, change)),
    }
    change(expr);
}
