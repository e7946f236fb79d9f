//! Which calls are sure not to do a certain thing, however deep they go.
//!
//! A procedure of the unit is safe if all its calls are.

use rustc_hash::{FxHashMap, FxHashSet};

use super::procedures::{Name, for_each_named};
use crate::ir::{Core, Effect, Expr, Lambda, LetEscape, Loops, Part, Primitive, Unit, Variable};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    /// Capturing the caller's frame in a way that runs it again. A primitive is safe even though it
    /// may raise, and so is `error`: the handler may capture, but it cannot return. So is a
    /// `call/cc` whose continuation is only called from its own frame, since `escapes` removes it.
    Capturing,
    /// Looking at a mark, or letting other code run, except by raising.
    SeeingMarks,
    /// Setting or reading the continuation marks of the call's own frame, which only a chain of tail
    /// calls can do.
    TouchingFrame,
}

pub struct SafeCallees {
    hazard: Hazard,
    procedures: FxHashSet<Name>,
}

enum Verdict {
    Never,
    Maybe,
    IfItDoes(Name),
}

impl Hazard {
    fn judge(self, callee: &Expr) -> Verdict {
        let is_safe = match (self, callee) {
            (Self::Capturing, _) => {
                callee.as_core().is_some_and(Core::is_capture_free) || callee.is_plain_primitive()
            }
            (Self::SeeingMarks, &Expr::Primitive(primitive)) => {
                primitive.effect() <= Effect::Mutates && primitive != Primitive::TopMark
            }
            (Self::TouchingFrame, _) => callee.never_returns() || callee.is_plain_primitive(),
            (Self::SeeingMarks, _) => callee.as_core().is_some_and(Core::only_raises),
        };
        if is_safe {
            Verdict::Never
        } else {
            Name::of(callee).map_or(Verdict::Maybe, Verdict::IfItDoes)
        }
    }

    /// Judges each call that running `expr` makes itself.
    fn for_each_verdict(self, expr: &Expr, visit: &mut impl FnMut(Verdict)) {
        match expr {
            _ if self == Self::TouchingFrame => self.for_each_tail_verdict(expr, visit),
            _ if expr.pushes_mark() => visit(Verdict::Maybe),
            Expr::Lambda(_) => {}
            Expr::Fix(_, body) => self.for_each_verdict(body, visit),
            _ => {
                if let Some((k, ..)) = expr.as_call_cc().filter(|_| self == Self::Capturing) {
                    visit(Verdict::IfItDoes(Name::Local(k.clone())));
                } else if let Expr::Call(callee, ..) = expr {
                    visit(self.judge(callee));
                }
                expr.for_each_child(|child| self.for_each_verdict(child, visit));
            }
        }
    }

    /// The body of an `abort`, and a handler's clause, are tail calls of the form that they leave.
    fn for_each_tail_verdict(self, expr: &Expr, visit: &mut impl FnMut(Verdict)) {
        match expr {
            Expr::If(_, yes, no) => {
                [yes, no].into_iter().for_each(|arm| self.for_each_tail_verdict(arm, visit))
            }
            Expr::Sequence(_, last) | Expr::Let(_, last) | Expr::Fix(_, last) => {
                self.for_each_tail_verdict(last, visit)
            }
            Expr::Call(callee, ..) => visit(self.judge(callee)),
            Expr::LetEscape(form, _) if only_escapes(form) => {}
            _ if expr.pushes_mark() => visit(Verdict::Maybe),
            _ => {}
        }
    }
}

fn only_escapes(form: &LetEscape) -> bool {
    let (k, mut other_uses) = (form.variable(), 0);
    form.clause().body.walk(&mut |expr| match (expr, expr.as_core_call()) {
        (_, Some((Core::EscapeWith, [target, _], _))) if target.is_local(k) => other_uses -= 1,
        (Expr::Call(callee, ..), _) if callee.is_local(k) => other_uses -= 1,
        _ => other_uses += isize::from(expr.is_local(k)),
    });
    other_uses == 0
}

/// Finds the uses of `call/cc` whose continuation is only called, in its own frame.
struct LocalExits<'a> {
    loops: Loops,
    found: FxHashMap<&'a Variable, &'a Lambda>,
}

impl<'a> LocalExits<'a> {
    fn of(item: &'a Expr) -> FxHashMap<&'a Variable, &'a Lambda> {
        let mut found = FxHashMap::default();
        item.walk(&mut |expr| {
            let exit = expr.as_call_cc().filter(|(k, ..)| !k.is_assigned());
            found.extend(exit.map(|(k, lambda, _)| (k, &**lambda)));
        });
        if found.is_empty() {
            return found;
        }
        let mut exits = Self { loops: Loops::of(item), found };
        exits.rule_out(item, None);
        exits.found
    }

    /// `own` is the variable of the `call/cc` whose frame this is.
    fn rule_out(&mut self, expr: &'a Expr, own: Option<&Variable>) {
        if let Some((k, lambda, _)) = expr.as_call_cc() {
            return self.rule_out(&lambda.clauses[0].body, Some(k));
        }
        let mut inside = None;
        match expr {
            Expr::Local(variable) => _ = self.found.remove(variable),
            Expr::Call(callee, operands, _) if own.is_some_and(|k| callee.is_local(k)) => {
                return operands.iter().for_each(|operand| self.rule_out(operand, own));
            }
            Expr::Fix(bindings, _) if self.loops.are_loops(bindings) => inside = own,
            _ => {}
        }
        expr.for_each_part(|part| match part {
            Part::Expr(child) => self.rule_out(child, own),
            Part::Procedure(lambda) => {
                lambda.clauses.iter().for_each(|clause| self.rule_out(&clause.body, inside))
            }
        });
    }
}

impl SafeCallees {
    /// Knows only of primitives and the library.
    pub fn without_procedures(hazard: Hazard) -> Self {
        Self { hazard, procedures: FxHashSet::default() }
    }

    pub fn of(unit: &Unit, hazard: Hazard) -> Self {
        Self::analyse(unit, hazard, false)
    }

    /// Leaves out the user's loops and recursions too, so that a safe call cannot go on for ever.
    pub fn that_end(unit: &Unit, hazard: Hazard) -> Self {
        Self::analyse(unit, hazard, true)
    }

    fn analyse(unit: &Unit, hazard: Hazard, must_end: bool) -> Self {
        let mut procedures: Vec<(Name, &Lambda)> = Vec::new();
        for item in unit.support.iter().chain(&unit.body) {
            for_each_named(item, |name, lambda| procedures.push((name, lambda)));
            if hazard == Hazard::Capturing {
                let exits = LocalExits::of(item.expr()).into_iter();
                procedures.extend(exits.map(|(k, lambda)| (Name::Local(k.clone()), lambda)));
            }
        }
        // Assume the best, and spread each doubt to the callers.
        let mut free: FxHashSet<Name> = procedures.iter().map(|(name, _)| name.clone()).collect();
        let (mut callers, mut doubted) = (FxHashMap::<Name, Vec<&Name>>::default(), Vec::new());
        // No cycle can go through the user's procedures if each is called only by later ones of them.
        let is_own = |lambda: &Lambda| must_end && !lambda.span.source.is_library();
        let own = procedures.iter().filter(|(_, lambda)| is_own(lambda));
        let ranks: FxHashMap<&Name, usize> = own.map(|(name, _)| name).zip(0..).collect();
        for (name, lambda) in &procedures {
            for clause in &lambda.clauses {
                hazard.for_each_verdict(&clause.body, &mut |verdict| match verdict {
                    Verdict::Never => {}
                    Verdict::IfItDoes(callee)
                        if ranks.get(&callee).is_some_and(|rank| Some(rank) >= ranks.get(name)) =>
                    {
                        doubted.push(name)
                    }
                    Verdict::IfItDoes(callee) if free.contains(&callee) => {
                        callers.entry(callee).or_default().push(name)
                    }
                    _ => doubted.push(name),
                });
            }
        }
        while let Some(name) = doubted.pop() {
            if free.remove(name) {
                doubted.extend(callers.remove(name).unwrap_or_default());
            }
        }
        Self { hazard, procedures: free }
    }

    fn accepts(&self, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Never => true,
            Verdict::Maybe => false,
            Verdict::IfItDoes(name) => self.procedures.contains(&name),
        }
    }

    pub fn is_safe_callee(&self, callee: &Expr) -> bool {
        self.accepts(self.hazard.judge(callee))
    }

    /// Whether every call that running `expr` makes is safe.
    pub fn is_safe(&self, expr: &Expr) -> bool {
        let mut is_safe = true;
        self.hazard.for_each_verdict(expr, &mut |verdict| is_safe &= self.accepts(verdict));
        is_safe
    }
}
