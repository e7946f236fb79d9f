//! Which calls cannot capture their caller's frame in a way that runs it again.
//!
//! A primitive qualifies even though it may raise, and so does `error`: the handler may capture,
//! but it cannot return. A procedure of the unit qualifies if all its calls do. So does a
//! `call/cc` whose continuation is only called from its own frame, since `escapes` then removes it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Clause, Core, Expr, Global, Item, Lambda, Loops, Unit, Variable};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Name {
    Global(Global),
    Local(Variable),
}

#[derive(Default)]
pub struct CaptureFree(FxHashSet<Name>);

enum Verdict {
    Never,
    Maybe,
    IfItDoes(Name),
}

fn judge(callee: &Expr) -> Verdict {
    match callee {
        _ if callee.as_core().is_some_and(Core::is_capture_free) => Verdict::Never,
        _ if callee.is_plain_primitive() => Verdict::Never,
        Expr::Global(global, _) => Verdict::IfItDoes(Name::Global(global.clone())),
        Expr::Local(variable) => Verdict::IfItDoes(Name::Local(variable.clone())),
        _ => Verdict::Maybe,
    }
}

/// The variable and the procedure of a `call/cc` whose continuation is only called, in its frame.
fn as_local_exit(expr: &Expr) -> Option<(&Variable, &Lambda)> {
    let (Core::CallCc, [Expr::Lambda(lambda)], _) = expr.as_core_call()? else {
        return None;
    };
    let Clause { required, body, .. } = lambda.only_clause()?;
    let [k] = &required[..] else { return None };
    let mut calls = 0;
    Loops::of(body).walk_frames(body, true, &mut |expr, same_frame| {
        calls +=
            usize::from(same_frame && matches!(expr, Expr::Call(callee, ..) if callee.is_local(k)))
    });
    (!k.is_assigned() && calls == body.count_mentions(k)).then_some((k, lambda))
}

/// Judges each call that running `expr` makes itself.
fn for_each_verdict(expr: &Expr, visit: &mut impl FnMut(Verdict)) {
    match expr {
        _ if expr.pushes_mark() => visit(Verdict::Maybe),
        Expr::Lambda(_) => {}
        Expr::Fix(_, body) => for_each_verdict(body, visit),
        _ => {
            if let Some((k, _)) = as_local_exit(expr) {
                visit(Verdict::IfItDoes(Name::Local(k.clone())));
            } else if let Expr::Call(callee, ..) = expr {
                visit(judge(callee));
            }
            expr.for_each_child(|child| for_each_verdict(child, visit));
        }
    }
}

impl CaptureFree {
    pub fn of(unit: &Unit) -> Self {
        let mut procedures: Vec<(Name, &Lambda)> = Vec::new();
        for item in unit.support.iter().chain(&unit.body) {
            if let Item::Define(global, Expr::Lambda(lambda)) = item
                && global.is_fixed()
            {
                procedures.push((Name::Global(global.clone()), lambda));
            }
            item.expr().walk(&mut |expr| {
                if let Expr::Fix(bindings, _) = expr {
                    procedures.extend(
                        bindings
                            .iter()
                            .map(|(name, lambda)| (Name::Local(name.clone()), &**lambda)),
                    );
                } else if let Some((k, lambda)) = as_local_exit(expr) {
                    procedures.push((Name::Local(k.clone()), lambda));
                }
            });
        }
        // Assume the best, and spread each doubt to the callers.
        let mut free: FxHashSet<Name> = procedures.iter().map(|(name, _)| name.clone()).collect();
        let (mut callers, mut doubted) = (FxHashMap::<Name, Vec<&Name>>::default(), Vec::new());
        for (name, lambda) in &procedures {
            for clause in &lambda.clauses {
                for_each_verdict(&clause.body, &mut |verdict| match verdict {
                    Verdict::Never => {}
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
        Self(free)
    }

    pub fn is_safe_callee(&self, callee: &Expr) -> bool {
        match judge(callee) {
            Verdict::Never => true,
            Verdict::Maybe => false,
            Verdict::IfItDoes(name) => self.0.contains(&name),
        }
    }
}
