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
//!         nothing in between can move its frame. The body of a `let/ec` is in no tail position, which
//!         continuation marks would show, so a label keeps a frame at any call that could set one.
//! Cost:   a few walks, however deep the forms nest.

mod labels;
mod survey;

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::safe_callees::{Hazard, SafeCallees};
use super::{NoteKind, Optimizer};
use crate::ir::{
    CallSite, Core, EscapeTag, Expr, Lambda, LetEscape, Loops, Optimization, Primitive, Unit,
    Variable,
};
use survey::Uses;

/// A label can turn a procedure around it into a loop, and that can make another label possible. This
/// is how often that is followed up.
const ROUNDS: usize = 4;

/// A `let/ec`, or a `call/cc` of a `lambda`.
struct Form<'a> {
    procedure: &'a Rc<Lambda>,
    site: &'a CallSite,
    is_call_cc: bool,
}

impl<'a> Form<'a> {
    fn of(expr: &'a Expr) -> Option<Self> {
        if let Expr::LetEscape(form, site) = expr {
            return Some(Self { procedure: &form.body, site, is_call_cc: false });
        }
        expr.as_call_cc().map(|(_, procedure, site)| Self { procedure, site, is_call_cc: true })
    }

    fn variable(&self) -> &'a Variable {
        &self.procedure.clauses[0].required[0]
    }

    fn body(&self) -> &'a Expr {
        &self.procedure.clauses[0].body
    }

    fn explain(&self, outcome: &str, state: &mut Optimizer) {
        let keyword = if self.is_call_cc { "call/cc" } else { "let/ec" };
        let text = format!("{keyword} {} {outcome}", self.variable().name());
        state.note(NoteKind::Explanation, self.site.span(), text);
    }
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
    let has_marks =
        has_escape.contains(&true) && state.library.may_be_used(Core::MarkKeyType, unit);
    let frameless = has_marks.then(|| SafeCallees::of(unit, Hazard::TouchingFrame));
    for (item, _) in unit.body.iter_mut().zip(has_escape).filter(|&(_, has_escape)| has_escape) {
        let survey = |expr: &Expr| survey::of(expr, takes_call_cc, &capture_free);
        let mut found = survey(item.expr());
        for _ in 0..ROUNDS {
            if !found.uses.values().any(Uses::allows_label) {
                break;
            }
            labels::make(item.expr_mut(), &found, frameless.as_ref(), state);
            found = survey(item.expr());
        }
        item.expr_mut().rewrite(&mut |expr| {
            if let Some(form) = Form::of(expr)
                && let Some(uses) = found.uses.get(form.variable())
                && let Some(cheaper) = numbered_mark(&form, uses, &capture_free, state)
            {
                *expr = cheaper;
            }
        });
    }
}

/// The form in tier 2, if its uses allow. Says which tier it is.
fn numbered_mark(
    form: &Form<'_>,
    uses: &Uses,
    capture_free: &SafeCallees,
    state: &mut Optimizer,
) -> Option<Expr> {
    let is_contained =
        || !uses.holds_form && is_self_contained(form.variable(), form.body(), capture_free);
    let obstacle = match uses.marked {
        _ if !form.is_call_cc => None,
        Some(_) => (!is_contained())
            .then_some("it might be used after it has returned, or from a moved frame"),
        None => Some("a call inside it might capture its frame"),
    };
    if let Some(reason) = uses.general.or(obstacle) {
        let outcome = if form.is_call_cc {
            "captures its continuation"
        } else {
            "is a general mark (tier 3)"
        };
        form.explain(&format!("{outcome}, because {reason}"), state);
        return None;
    }
    let reason = uses.marked.unwrap_or("it is around too many loops and escapes");
    form.explain(&format!("is a mark with no escape object (tier 2), because {reason}"), state);
    let cheaper = LetEscape { body: form.procedure.clone(), tag: EscapeTag::Number };
    Some(Expr::LetEscape(cheaper, form.site.clone()))
}

/// Whether the body makes no closure that could outlive it, and no call that could capture.
fn is_self_contained(k: &Variable, body: &Expr, capture_free: &SafeCallees) -> bool {
    let (loops, mut own, mut contained) = (Loops::of(body), FxHashSet::from_iter([k]), true);
    body.walk(&mut |expr| match expr {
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
