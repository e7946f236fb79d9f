//! Makes each `let/ec`, and each `call/cc` that only escapes, cost what its uses need.
//!
//! ```text
//! 1  (let/ec k (f (if p (k 1) 2)))     =>  (%label (lambda (k) (f (if p (%jump k 1) 2))))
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

use super::capture_free::CaptureFree;
use super::library::Library;
use super::{NoteKind, Optimizer};
use crate::datum::Site;
use crate::ir::{Constant, Expr, Loops, Unit, Variable};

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
    let (mut has_call_cc, mut has_escape) = (false, vec![false; unit.body.len()]);
    for (item, has_escape) in unit.body.iter().zip(&mut has_escape) {
        item.expr().walk(&mut |expr| {
            let is_call_cc = expr.as_builtin() == Some("call-with-current-continuation");
            has_call_cc |= is_call_cc;
            *has_escape |= is_call_cc || expr.as_builtin() == Some("call-with-escape");
        });
    }
    let capture_free = if has_call_cc { CaptureFree::of(unit) } else { CaptureFree::default() };
    for (item, _) in unit.body.iter_mut().zip(has_escape).filter(|&(_, has_escape)| has_escape) {
        item.expr_mut().rewrite(&mut |expr| {
            let (is_call_cc, site) = match expr.as_builtin_call() {
                Some(("call-with-escape", [_, _, Expr::Lambda(_)], site)) => (false, site.clone()),
                Some(("call-with-current-continuation", [Expr::Lambda(lambda)], site))
                    if lambda.only_clause().is_some_and(|clause| clause.required.len() == 1) =>
                {
                    (true, site.clone())
                }
                _ => return,
            };
            let outcome = choose_tier(expr, is_call_cc, &site, &capture_free, &state.library);
            state.note(NoteKind::Explanation, site.span(), outcome);
        });
    }
}

fn choose_tier(
    expr: &mut Expr,
    is_call_cc: bool,
    site: &Site,
    capture_free: &CaptureFree,
    library: &Library,
) -> String {
    let Expr::Call(_, operands, _) = expr else { unreachable!("it is a call") };
    let Some((Expr::Lambda(lambda), origin)) = operands.split_last_mut() else {
        unreachable!("it has a body")
    };
    let clause = &mut Rc::make_mut(lambda).clauses[0];
    let (k, body) = (clause.required[0].clone(), &mut clause.body);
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
            // The mark of a `call/cc` is always there, so it needs no name or position.
            let nameless = [Expr::UNSPECIFIED, Expr::UNSPECIFIED];
            let origin = if is_call_cc { &nameless } else { &*origin };
            *expr = numbered_mark(&k, body.take(), origin, site, library);
            format!("{form} is a mark with no escape object (tier 2), because {reason}")
        }
        (None, None) => {
            *expr = label(&k, body.take(), site);
            format!("{form} emits nothing, and its escapes are jumps (tier 1)")
        }
    }
}

fn survey(k: &Variable, body: &Expr, is_call_cc: bool, capture_free: &CaptureFree) -> Uses {
    let (mut uses, mut unexplained) = (Uses::default(), 0_isize);
    let loops = Loops::of(body);
    loops.walk_frames(body, true, &mut |expr, same_frame| {
        unexplained += isize::from(expr.is_local(k));
        let Expr::Call(callee, operands, _) = expr else { return };
        let operator = callee
            .as_builtin()
            .filter(|_| !is_call_cc && operands.first().is_some_and(|first| first.is_local(k)));
        if callee.is_local(k) || matches!(operator, Some("escape-with" | "abort-with")) {
            unexplained -= 1;
            if !same_frame {
                uses.marked = Some("it is used from another frame");
            } else if operator == Some("abort-with") {
                uses.marked = Some("an abort cuts back to it");
            }
        } else if operator == Some("escape-mark") {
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
fn is_self_contained(k: &Variable, body: &Expr, capture_free: &CaptureFree) -> bool {
    let (loops, mut own, mut contained) = (Loops::of(body), FxHashSet::from_iter([k]), true);
    loops.walk_frames(body, true, &mut |expr, _| match expr {
        Expr::Lambda(_) => contained = false,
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
fn take_escape(expr: &mut Expr, k: &Variable) -> Option<(Expr, Site)> {
    let Expr::Call(callee, operands, site) = expr else { return None };
    let value = match &mut operands[..] {
        [target, value] if callee.as_builtin() == Some("escape-with") && target.is_local(k) => {
            value.take()
        }
        [value] if callee.is_local(k) => value.take().single(site).packed(),
        _ if callee.is_local(k) => {
            Expr::primitive_call("values", std::mem::take(operands), site.clone()).packed()
        }
        _ => return None,
    };
    Some((value, site.clone()))
}

/// `origin` is the name and the position of the `let/ec`, for the message about a dead escape.
fn numbered_mark(
    k: &Variable,
    mut body: Expr,
    origin: &[Expr],
    site: &Site,
    library: &Library,
) -> Expr {
    let operands = |last: Expr| [&[Expr::Local(k.clone())], origin, &[last]].concat();
    body.rewrite(&mut |expr| {
        if let Some((value, site)) = take_escape(expr, k) {
            *expr = library.call("escape-to-number", operands(value), &site);
        } else if let Some(("abort-with", [target, thunk], site)) = expr.as_builtin_call()
            && target.is_local(k)
        {
            *expr = library.call("abort-to-number", operands(thunk.clone()), site);
        }
    });
    let mark = vec![
        Expr::Local(k.clone()),
        Expr::Constant(Constant::Boolean(false)),
        Expr::integer(0),
        Expr::lambda(Vec::new(), body, site.span()),
    ];
    let number = library.call("next-escape-number", Vec::new(), site);
    Expr::Let(
        vec![(k.clone(), number)],
        Box::new(Expr::primitive_call("%call-marked", mark, site.clone())),
    )
}

fn label(k: &Variable, mut body: Expr, site: &Site) -> Expr {
    body.rewrite(&mut |expr| {
        if let Some((value, site)) = take_escape(expr, k) {
            let operands = vec![Expr::Local(k.clone()), value.unpacked(&site)];
            *expr = Expr::primitive_call("%jump", operands, site);
        }
    });
    let loops = Loops::of(&body);
    adopt_sites(&mut body, site, &loops);
    return_instead(&mut body, k, &loops);
    if body.count_mentions(k) == 0 {
        return body;
    }
    Expr::primitive_call(
        "%label",
        vec![Expr::lambda(vec![k.clone()], body, site.span())],
        site.clone(),
    )
}

/// The body now runs in the frame of the `let/ec`, so its backtraces must name that one's callers.
fn adopt_sites(body: &mut Expr, caller: &Site, loops: &Loops) {
    let mut in_frame = FxHashSet::default();
    loops.walk_frames(body, true, &mut |expr, same_frame| {
        if let (Expr::Call(callee, ..), true) = (expr, same_frame) {
            in_frame.insert(std::ptr::from_ref(&**callee));
        }
    });
    let mut moved = FxHashMap::default();
    body.rewrite(&mut |expr| {
        if let Expr::Call(callee, _, site) = expr
            && in_frame.contains(&std::ptr::from_ref(&**callee))
        {
            *site = site.within(caller, &mut moved);
        }
    });
}

fn is_jump(expr: &Expr, k: &Variable) -> bool {
    matches!(expr.as_primitive_call(), Some(("%jump", [target, _])) if target.is_local(k))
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
    let jumps = is_jump(expr, k);
    match expr {
        Expr::Call(_, operands, _) if jumps => *expr = operands[1].take(),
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
