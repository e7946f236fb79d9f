//! Turns the forms of tier 1 into labels, and their escapes into jumps.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::survey::Survey;
use super::{Form, take_escape};
use crate::datum::Site;
use crate::ir::{Expr, Loops, Part, Variable};
use crate::optimize::Optimizer;
use crate::optimize::callers::Caller;
use crate::optimize::safe_callees::SafeCallees;

struct Labeller<'a> {
    survey: &'a Survey,
    /// The calls that may become tail calls. With none given, all may.
    frameless: Option<&'a SafeCallees>,
    state: &'a mut Optimizer,
    /// For each label around the walk, how many jumps it has.
    jumps: FxHashMap<Variable, usize>,
}

pub fn make(
    expr: &mut Expr,
    survey: &Survey,
    frameless: Option<&SafeCallees>,
    state: &mut Optimizer,
) {
    Labeller { survey, frameless, state, jumps: FxHashMap::default() }.expr(expr, &mut None);
}

impl Labeller<'_> {
    fn expr(&mut self, expr: &mut Expr, caller: &mut Option<Caller>) {
        self.jump(expr);
        if let Some(caller) = caller {
            caller.name_in(expr);
        }
        if let Some(form) = Form::of(expr)
            && self.survey.uses.get(form.variable()).is_some_and(|uses| uses.allows_label())
        {
            form.explain("emits nothing, and its escapes are jumps (tier 1)", self.state);
            let frameless = self.frameless.filter(|_| !form.is_call_cc);
            let (k, procedure, site) =
                (form.variable().clone(), form.procedure.clone(), form.site.position.clone());
            // Dropping the other reference to the body saves copying it.
            drop(expr.take());
            let body = Rc::unwrap_or_clone(procedure).clauses.remove(0).body;
            *expr = self.label(k, body, site, frameless);
            return;
        }
        let is_loop =
            matches!(expr, Expr::Fix(bindings, _) if self.survey.loops.are_loops(bindings));
        expr.for_each_part_mut(|part| match part {
            Part::Expr(child) => self.expr(child, caller),
            Part::Procedure(lambda) if is_loop => {
                self.expr(&mut Rc::make_mut(lambda).clauses[0].body, caller)
            }
            Part::Procedure(lambda) => Rc::make_mut(lambda)
                .clauses
                .iter_mut()
                .for_each(|clause| self.expr(&mut clause.body, &mut None)),
        });
    }

    fn label(
        &mut self,
        k: Variable,
        mut body: Expr,
        site: Site,
        frameless: Option<&SafeCallees>,
    ) -> Expr {
        self.jumps.insert(k.clone(), 0);
        self.expr(&mut body, &mut Some(Caller::new(site)));
        let mut jumps = self.jumps.remove(&k).unwrap_or(0);
        if let Some(frameless) = frameless {
            keep_frames(&mut body, frameless, &self.survey.loops, &mut Vec::new());
        }
        return_instead(&mut body, &k, &self.survey.loops, &mut jumps);
        if jumps > 0 { Expr::Label(k, Box::new(body)) } else { body }
    }

    fn jump(&mut self, expr: &mut Expr) {
        let Expr::Call(callee, operands, _) = expr else { return };
        let Some(Expr::Local(k)) = callee.as_core().map_or(Some(&**callee), |_| operands.first())
        else {
            return;
        };
        let k = k.clone();
        if let Some(jumps) = self.jumps.get_mut(&k)
            && let Some((value, site)) = take_escape(expr, &k)
        {
            *jumps += 1;
            let mut value = value.unpacked(&site);
            if let Some(frameless) = self.frameless {
                keep_frames(&mut value, frameless, &self.survey.loops, &mut Vec::new());
            }
            *expr = Expr::Jump(k, Box::new(value));
        }
    }
}

/// Takes the calls that are not `frameless` out of tail position. `own` has the loops that are bound
/// in tail position, whose tails are thus those of the whole.
fn keep_frames(expr: &mut Expr, frameless: &SafeCallees, loops: &Loops, own: &mut Vec<Variable>) {
    match expr {
        Expr::If(_, yes, no) => {
            [yes, no].into_iter().for_each(|arm| keep_frames(arm, frameless, loops, own))
        }
        Expr::Sequence(_, last) | Expr::Let(_, last) => keep_frames(last, frameless, loops, own),
        Expr::Fix(bindings, body) => {
            if loops.are_loops(bindings) {
                own.extend(bindings.iter().map(|(name, _)| name.clone()));
                for (_, lambda) in bindings {
                    keep_frames(&mut Rc::make_mut(lambda).clauses[0].body, frameless, loops, own);
                }
            }
            keep_frames(body, frameless, loops, own);
        }
        Expr::Call(callee, ..) if own.iter().any(|name| callee.is_local(name)) => {}
        Expr::Call(.., site) | Expr::LetEscape(_, site) | Expr::Handle(_, site) => {
            let site = site.clone();
            if !frameless.is_safe(expr) {
                *expr = expr.take().repacked(&site);
            }
        }
        _ => {}
    }
}

fn is_jump(expr: &Expr, k: &Variable) -> bool {
    matches!(expr, Expr::Jump(target, _) if target == k)
}

fn always_jumps(expr: &mut Expr, k: &Variable) -> bool {
    let mut always = true;
    expr.for_each_tail(&mut |tail| always &= is_jump(tail, k));
    always
}

/// A jump in tail position is just its value. So is one that an `if` guards, once what follows the
/// `if` has moved into its other arm.
fn return_instead(expr: &mut Expr, k: &Variable, loops: &Loops, jumps: &mut usize) {
    if *jumps == 0 {
        return;
    }
    if let Expr::Sequence(effects, last) = expr
        && let Some(index) = effects.iter_mut().position(|effect| guards_jump(effect, k))
    {
        let rest = Expr::sequence(effects.split_off(index + 1), last.take());
        **last = effects.pop().unwrap_or(Expr::UNSPECIFIED);
        if let Expr::If(_, yes, no) = &mut **last {
            **(if matches!(**yes, Expr::Constant(_)) { yes } else { no }) = rest;
        }
        *expr = Expr::sequence(std::mem::take(effects), last.take());
    }

    match expr {
        Expr::Jump(target, value) if target == k => (*expr, *jumps) = (value.take(), *jumps - 1),
        Expr::If(_, yes, no) => {
            [yes, no].into_iter().for_each(|arm| return_instead(arm, k, loops, jumps))
        }
        Expr::Sequence(_, last) | Expr::Let(_, last) => return_instead(last, k, loops, jumps),
        Expr::Fix(bindings, body) => {
            for (_, lambda) in bindings.iter_mut().filter(|(name, _)| loops.is_loop(name)) {
                return_instead(&mut Rc::make_mut(lambda).clauses[0].body, k, loops, jumps);
            }
            return_instead(body, k, loops, jumps);
        }
        _ => {}
    }
}

/// Whether this is an `if` with one arm that jumps and one that does nothing.
fn guards_jump(expr: &mut Expr, k: &Variable) -> bool {
    let Expr::If(_, yes, no) = expr else { return false };
    match (&mut **yes, &mut **no) {
        (Expr::Constant(_), arm) | (arm, Expr::Constant(_)) => always_jumps(arm, k),
        _ => false,
    }
}
