//! Finds the assigned variables that can live in a register or a frame slot, with no box.
//!
//! Sound:  a box exists so that closures, and copies of a frame, share one location. A variable
//!         needs none if it is used only in the frame that binds it, and no call between its
//!         binding and a use can capture that frame.
//! Cost:   one walk.

use rustc_hash::FxHashMap;

use super::safe_callees::{Hazard, SafeCallees};
use crate::ir::{Expr, Lambda, Loops, Unit, Variable};

/// Names a stretch of code that runs in one frame, with no call that could capture it.
type Stretch = usize;

struct Binding {
    stretch: Stretch,
    /// How many bindings the walk had met before this one.
    order: usize,
    shared: bool,
}

struct Walk<'a> {
    loops: Loops,
    capture_free: &'a SafeCallees,
    bindings: FxHashMap<&'a Variable, Binding>,
    /// The uses that a later turn of an enclosing loop could still put after a capture.
    uses: Vec<&'a Variable>,
    stretch: Stretch,
    stretches: usize,
}

pub fn run(unit: &Unit) {
    let mut capture_free = None;
    for item in unit.support.iter().chain(&unit.body).map(|item| item.expr()) {
        let mut has_assigned = false;
        item.walk(&mut |expr| has_assigned |= assigned_variable(expr).is_some());
        if has_assigned {
            let mut walk = Walk {
                loops: Loops::of(item),
                capture_free: capture_free
                    .get_or_insert_with(|| SafeCallees::of(unit, Hazard::Capturing)),
                bindings: FxHashMap::default(),
                uses: Vec::new(),
                stretch: 0,
                stretches: 0,
            };
            walk.expr(item);
            let unshared = walk.bindings.iter().filter(|(_, binding)| !binding.shared);
            unshared.for_each(|(variable, _)| variable.mark_unshared());
        }
    }
}

fn assigned_variable(expr: &Expr) -> Option<&Variable> {
    let (Expr::Local(variable) | Expr::SetLocal(variable, _)) = expr else { return None };
    variable.is_assigned().then_some(variable)
}

impl<'a> Walk<'a> {
    /// Goes in the order of evaluation.
    fn expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::If(test, yes, no) => {
                self.expr(test);
                let before = self.stretch;
                self.expr(yes);
                let after_yes = std::mem::replace(&mut self.stretch, before);
                self.expr(no);
                if after_yes != before {
                    self.stretch = after_yes;
                }
            }
            Expr::Let(bindings, body) => {
                bindings.iter().for_each(|(_, init)| self.expr(init));
                self.bind(bindings.iter().map(|(variable, _)| variable));
                self.expr(body);
            }
            Expr::Lambda(lambda) => self.procedure(lambda),
            Expr::Fix(bindings, body) => {
                let lambdas = bindings.iter().map(|(_, lambda)| &**lambda);
                if self.loops.are_loops(bindings) {
                    self.looping(lambdas, body);
                } else {
                    lambdas.for_each(|lambda| self.procedure(lambda));
                    self.expr(body);
                }
            }
            _ => expr.for_each_child(|child| self.expr(child)),
        }
        if let Some(variable) = assigned_variable(expr) {
            let binding = self.bindings.get_mut(variable).expect("a use follows its binding");
            binding.shared |= binding.stretch != self.stretch;
            self.uses.push(variable);
        } else if let Expr::Call(callee, ..) = expr
            && !self.capture_free.is_safe_callee(callee)
            && !self.loops.is_called(callee)
        {
            self.begin_stretch();
        }
    }

    fn begin_stretch(&mut self) {
        self.stretches += 1;
        self.stretch = self.stretches;
    }

    fn bind(&mut self, variables: impl Iterator<Item = &'a Variable>) {
        for variable in variables.filter(|variable| variable.is_assigned()) {
            let (stretch, order) = (self.stretch, self.bindings.len());
            self.bindings.insert(variable, Binding { stretch, order, shared: false });
        }
    }

    fn procedure(&mut self, lambda: &'a Lambda) {
        let outer = self.stretch;
        for clause in &lambda.clauses {
            self.begin_stretch();
            self.bind(clause.parameters());
            self.expr(&clause.body);
        }
        self.stretch = outer;
    }

    /// A later turn of a loop puts every call in the loop before every use in it. So if the loop
    /// has a call that may capture, each variable that is bound outside and used inside needs a
    /// box.
    fn looping(&mut self, lambdas: impl Iterator<Item = &'a Lambda>, entry: &'a Expr) {
        self.expr(entry);
        let (before, outside, first_use) = (self.stretch, self.bindings.len(), self.uses.len());
        for clause in lambdas.flat_map(|lambda| &lambda.clauses) {
            self.bind(clause.parameters());
            self.expr(&clause.body);
        }
        if self.stretch != before {
            for variable in self.uses.drain(first_use..) {
                let binding = self.bindings.entry(variable);
                binding.and_modify(|binding| binding.shared |= binding.order < outside);
            }
        }
    }
}
