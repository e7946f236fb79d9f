//! Finds what the uses of each escape need, in one walk.
//!
//! Each procedure's body starts as a frame of its own. That of a form which can be a label joins the
//! frame around it, so the forms further out see through it.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::Form;
use crate::ir::{Core, Expr, Loops, Part, Variable};
use crate::optimize::safe_callees::SafeCallees;

type Frame = usize;

#[derive(Default)]
pub struct Uses {
    /// Why it must be a real object.
    pub general: Option<&'static str>,
    /// Why it needs a mark.
    pub marked: Option<&'static str>,
    /// Another form inside it is no label.
    pub holds_form: bool,
    is_call_cc: bool,
    frame_may_move: bool,
    /// Where it is escaped to from.
    frames: Vec<Frame>,
}

impl Uses {
    pub fn allows_label(&self) -> bool {
        self.general.or(self.marked).is_none() && !(self.is_call_cc && self.frame_may_move)
    }
}

pub struct Survey {
    pub uses: FxHashMap<Variable, Uses>,
    pub loops: Loops,
}

struct Walk<'a> {
    found: Survey,
    takes_call_cc: bool,
    capture_free: &'a SafeCallees,
    frames: UnionFind<Frame>,
    frame: Frame,
    /// Whether anything so far may move this frame.
    may_move: bool,
    /// The variable of the nearest form around the walk.
    innermost: Option<Variable>,
    /// How many forms have turned out to be no labels.
    forms_kept: usize,
}

pub fn of(expr: &Expr, takes_call_cc: bool, capture_free: &SafeCallees) -> Survey {
    let found = Survey { uses: FxHashMap::default(), loops: Loops::of(expr) };
    let frames = UnionFind::new(1);
    let mut walk = Walk {
        found,
        takes_call_cc,
        capture_free,
        frames,
        frame: 0,
        may_move: false,
        innermost: None,
        forms_kept: 0,
    };
    walk.expr(expr);
    walk.found
}

impl Walk<'_> {
    fn uses_of(&mut self, expr: &Expr) -> Option<&mut Uses> {
        let Expr::Local(variable) = expr else { return None };
        self.found.uses.get_mut(variable)
    }

    fn expr(&mut self, expr: &Expr) {
        if let Some(form) = Form::of(expr).filter(|form| self.takes_call_cc || !form.is_call_cc) {
            return self.form(&form);
        }
        self.may_move |= expr.pushes_mark();
        match expr {
            Expr::Call(callee, operands, _) => self.call(callee, operands),
            Expr::Fix(bindings, body) if self.found.loops.are_loops(bindings) => {
                bindings.iter().for_each(|(_, lambda)| self.expr(&lambda.clauses[0].body));
                self.expr(body);
            }
            _ => {
                if let Some(uses) = self.uses_of(expr) {
                    uses.general.get_or_insert("it is used as a value");
                }
                expr.for_each_part(|part| match part {
                    Part::Expr(child) => self.expr(child),
                    Part::Procedure(lambda) => {
                        lambda.clauses.iter().for_each(|clause| _ = self.in_new_frame(&clause.body))
                    }
                });
            }
        }
    }

    /// Gives the frame, and whether it may move.
    fn in_new_frame(&mut self, body: &Expr) -> (Frame, bool) {
        let outer = (self.frame, self.may_move);
        (self.frame, self.may_move) = (self.frames.new_set(), false);
        self.expr(body);
        let inner = (self.frame, self.may_move);
        (self.frame, self.may_move) = outer;
        inner
    }

    fn form(&mut self, form: &Form<'_>) {
        let (k, kept_before) = (form.variable(), self.forms_kept);
        self.found.uses.insert(k.clone(), Uses { is_call_cc: form.is_call_cc, ..Uses::default() });
        let outer = self.innermost.replace(k.clone());
        let (frame, may_move) = self.in_new_frame(form.body());
        self.innermost = outer;
        let uses = self.found.uses.get_mut(k).expect("it has just been entered");
        (uses.frame_may_move, uses.holds_form) = (may_move, self.forms_kept > kept_before);
        if k.is_assigned() {
            uses.general.get_or_insert("it is used as a value");
        }
        if uses
            .frames
            .drain(..)
            .any(|user| self.frames.find_mut(user) != self.frames.find_mut(frame))
        {
            uses.marked = Some("it is used from another frame");
        }
        if uses.allows_label() {
            self.frames.union(frame, self.frame);
        } else {
            self.forms_kept += 1;
        }
        self.may_move |= may_move || !uses.allows_label();
    }

    fn call(&mut self, callee: &Expr, mut operands: &[Expr]) {
        let frame = self.frame;
        if let Some(uses) = self.uses_of(callee) {
            uses.frames.push(frame);
            let is_innermost = self.innermost.as_ref().is_some_and(|k| callee.is_local(k));
            self.may_move |= !is_innermost && !self.capture_free.is_safe_callee(callee);
        } else if let Some(operator @ (Core::EscapeWith | Core::AbortWith | Core::EscapeMark)) =
            callee.as_core()
            && let [target, others @ ..] = operands
            && let Some(uses) = self.uses_of(target).filter(|uses| !uses.is_call_cc)
        {
            uses.frames.push(frame);
            match operator {
                Core::AbortWith => uses.marked = Some("an abort cuts back to it"),
                Core::EscapeMark => uses.general = Some("it delimits a capture"),
                _ => {}
            }
            self.may_move |= !self.capture_free.is_safe_callee(callee);
            operands = others;
        } else {
            self.may_move |=
                !self.found.loops.is_called(callee) && !self.capture_free.is_safe_callee(callee);
            self.expr(callee);
        }
        operands.iter().for_each(|operand| self.expr(operand));
    }
}
