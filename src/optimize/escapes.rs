//! Makes each `let/ec`, and each `call/cc` that only escapes, cost what its uses need.
//!
//! ```text
//! 1  (let/ec k (f (if p (k 1) 2)))     =>  (%label k (f (if p (%jump k 1) 2)))
//! 2  (let/ec k (g (lambda () (k 1))))  =>  a mark whose tag is a number, and no escape object
//! 3  anything else stays as it is
//! ```
//!
//! Takes:  a specialised unit, in which unfolding has exposed the uses of `k`.
//! Sound:  1: the jump and its label are in one frame, so they move together, and no mark or winder
//!         lies between. 2: a number serves as well as an object, since it is only compared,
//!         and each entry gets a new one. A `call/cc` would also restore the frames below, even
//!         after it has returned, so it qualifies only if its uses are within its extent and
//!         nothing in between can move its frame.
//! Cost:   a few walks of each body.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::safe_callees::{Hazard, SafeCallees};
use super::{NoteKind, Optimizer};
use crate::datum::Site;
use crate::ir::{
    CallSite, Core, EscapeTag, Expr, Lambda, LetEscape, Loops, Optimization, Part, Primitive, Unit,
    Variable,
};

/// What the uses of an escape need.
#[derive(Default)]
struct Uses {
    /// Why it must be a real object.
    general: Option<&'static str>,
    /// Why it needs a mark.
    marked: Option<&'static str>,
    frame_may_move: bool,
}

pub fn run(unit: &mut Unit, state: &mut Optimizer) {
    let takes_call_cc = state.enabled.has(Optimization::CallCc);
    let (mut has_call_cc, mut has_escape) = (false, vec![false; unit.body.len()]);
    for (item, has_escape) in unit.body.iter().zip(&mut has_escape) {
        item.expr().walk(&mut |expr| {
            let is_call_cc = takes_call_cc && expr.as_core() == Some(Core::CallCc);
            has_call_cc |= is_call_cc;
            *has_escape |= is_call_cc || matches!(expr, Expr::LetEscape(..));
        });
    }
    let capture_free = if has_call_cc {
        SafeCallees::of(unit, Hazard::Capturing)
    } else {
        SafeCallees::without_procedures(Hazard::Capturing)
    };
    for (item, _) in unit.body.iter_mut().zip(has_escape).filter(|&(_, has_escape)| has_escape) {
        item.expr_mut().rewrite(&mut |expr| {
            let (body, site, is_call_cc) = match (&*expr, expr.as_core_call()) {
                (Expr::LetEscape(form, site), _) => (form.body.clone(), site.clone(), false),
                (_, Some((Core::CallCc, [Expr::Lambda(lambda)], site)))
                    if takes_call_cc
                        && lambda
                            .only_clause()
                            .is_some_and(|clause| clause.required.len() == 1) =>
                {
                    (lambda.clone(), site.clone(), true)
                }
                _ => return,
            };
            let outcome = choose_tier(expr, body, is_call_cc, &site, &capture_free);
            state.note(NoteKind::Explanation, site.span(), outcome);
        });
    }
}

/// Replaces `expr`, whose body is `procedure`, if there is a cheaper way. Says what it chose.
fn choose_tier(
    expr: &mut Expr,
    procedure: Rc<Lambda>,
    is_call_cc: bool,
    site: &CallSite,
    capture_free: &SafeCallees,
) -> String {
    let (k, body) = (procedure.clauses[0].required[0].clone(), &procedure.clauses[0].body);
    let uses = survey(&k, body, is_call_cc, capture_free);
    let form = format!("{} {}", if is_call_cc { "call/cc" } else { "let/ec" }, k.name());

    let obstacle = match uses.marked {
        _ if !is_call_cc => None,
        Some(_) => (!is_self_contained(&k, body, capture_free))
            .then_some("it might be used after it has returned, or from a moved frame"),
        None => uses.frame_may_move.then_some("a call inside it might capture its frame"),
    };
    match (uses.general.or(obstacle), uses.marked) {
        (Some(reason), _) if is_call_cc => {
            format!("{form} captures its continuation, because {reason}")
        }
        (Some(reason), _) => format!("{form} is a general mark (tier 3), because {reason}"),
        (None, Some(reason)) => {
            *expr = Expr::LetEscape(
                LetEscape { body: procedure, tag: EscapeTag::Number },
                site.clone(),
            );
            format!("{form} is a mark with no escape object (tier 2), because {reason}")
        }
        (None, None) => {
            // Dropping the other reference to the body saves copying it.
            drop(expr.take());
            *expr = label(&k, Rc::unwrap_or_clone(procedure).clauses.remove(0).body, site);
            format!("{form} emits nothing, and its escapes are jumps (tier 1)")
        }
    }
}

fn survey(k: &Variable, body: &Expr, is_call_cc: bool, capture_free: &SafeCallees) -> Uses {
    let (mut uses, mut unexplained) = (Uses::default(), 0_isize);
    let loops = Loops::of(body);
    loops.walk_frames(body, true, &mut |expr, same_frame| {
        unexplained += isize::from(expr.is_local(k));
        uses.frame_may_move |= same_frame && expr.pushes_mark();
        let Expr::Call(callee, operands, _) = expr else { return };
        let operator = callee
            .as_core()
            .filter(|_| !is_call_cc && operands.first().is_some_and(|first| first.is_local(k)));
        if callee.is_local(k) || matches!(operator, Some(Core::EscapeWith | Core::AbortWith)) {
            unexplained -= 1;
            if !same_frame {
                uses.marked = Some("it is used from another frame");
            } else if operator == Some(Core::AbortWith) {
                uses.marked = Some("an abort cuts back to it");
            }
        } else if operator == Some(Core::EscapeMark) {
            uses.general = Some("it delimits a capture");
        } else if same_frame && !loops.is_called(callee) {
            uses.frame_may_move |= !capture_free.is_safe_callee(callee);
        }
    });
    if unexplained > 0 || k.is_assigned() {
        uses.general.get_or_insert("it is used as a value");
    }
    uses
}

/// Whether the body makes no closure that could outlive it, and no call that could capture.
fn is_self_contained(k: &Variable, body: &Expr, capture_free: &SafeCallees) -> bool {
    let (loops, mut own, mut contained) = (Loops::of(body), FxHashSet::from_iter([k]), true);
    loops.walk_frames(body, true, &mut |expr, _| match expr {
        Expr::Lambda(_) | Expr::LetEscape(..) | Expr::Handle(..) => contained = false,
        Expr::Fix(bindings, _) => {
            contained &= bindings.iter().all(|(name, _)| !loops.escapes(name));
            own.extend(bindings.iter().map(|(name, _)| name));
        }
        Expr::Call(callee, ..) => {
            contained &= matches!(&**callee, Expr::Local(name) if own.contains(name))
                || capture_free.is_safe_callee(callee);
        }
        _ => {}
    });
    contained
}

/// If `expr` escapes to `k`, takes the expression that packs its values.
pub fn take_escape(expr: &mut Expr, k: &Variable) -> Option<(Expr, CallSite)> {
    let Expr::Call(callee, operands, site) = expr else { return None };
    let value = match &mut operands[..] {
        [target, value] if callee.as_core() == Some(Core::EscapeWith) && target.is_local(k) => {
            value.take()
        }
        [value] if callee.is_local(k) => value.take().single(site).packed(),
        _ if callee.is_local(k) => {
            Expr::primitive_call(Primitive::Values, std::mem::take(operands), site.clone()).packed()
        }
        _ => return None,
    };
    Some((value, site.clone()))
}

fn label(k: &Variable, mut body: Expr, site: &Site) -> Expr {
    body.rewrite(&mut |expr| {
        if let Some((value, site)) = take_escape(expr, k) {
            *expr = Expr::Jump(k.clone(), Box::new(value.unpacked(&site)));
        }
    });
    let loops = Loops::of(&body);
    adopt_sites(&mut body, site, &loops, &mut FxHashMap::default());
    return_instead(&mut body, k, &loops);
    let mut has_jump = false;
    body.walk(&mut |expr| has_jump |= is_jump(expr, k));
    if has_jump { Expr::Label(k.clone(), Box::new(body)) } else { body }
}

/// The body now runs in the frame of the `let/ec`, so its backtraces must name that one's callers.
/// `moved` is for [`Site::within`].
fn adopt_sites(
    expr: &mut Expr,
    caller: &Site,
    loops: &Loops,
    moved: &mut FxHashMap<*const (), [Site; 2]>,
) {
    if let Expr::Call(_, _, site) | Expr::LetEscape(_, site) | Expr::Handle(_, site) = expr {
        site.position = site.within(caller, moved);
    }
    let is_loop = matches!(expr, Expr::Fix(bindings, _) if bindings.iter().all(|(name, _)| loops.is_loop(name)));
    expr.for_each_part_mut(|part| match part {
        Part::Expr(child) => adopt_sites(child, caller, loops, moved),
        Part::Procedure(lambda) if is_loop => {
            adopt_sites(&mut Rc::make_mut(lambda).clauses[0].body, caller, loops, moved)
        }
        Part::Procedure(_) => {}
    });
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
fn return_instead(expr: &mut Expr, k: &Variable, loops: &Loops) {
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
        Expr::Jump(target, value) if target == k => *expr = value.take(),
        Expr::If(_, yes, no) => [yes, no].into_iter().for_each(|arm| return_instead(arm, k, loops)),
        Expr::Sequence(_, last) | Expr::Let(_, last) => return_instead(last, k, loops),
        Expr::Fix(bindings, body) => {
            for (_, lambda) in bindings.iter_mut().filter(|(name, _)| loops.is_loop(name)) {
                return_instead(&mut Rc::make_mut(lambda).clauses[0].body, k, loops);
            }
            return_instead(body, k, loops);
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
