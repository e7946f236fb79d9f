//! Finds the free variables of each procedure.
//!
//! Cost:   one walk, and each variable once for each procedure that captures it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::datum::meter;
use crate::ir::{Expr, Lambda, Variable};

/// Each variable is listed here, and again when its procedure is lowered.
const CAPTURE_BYTES: usize = 16;

#[derive(Default)]
pub struct FreeVariables {
    free: FxHashMap<*const Lambda, Vec<Variable>>,
    /// The variables that the procedure being walked has mentioned so far and not bound.
    mentioned: Vec<Variable>,
    /// How many procedures lie around each variable's binding, and around the walk.
    depths: FxHashMap<Variable, usize>,
    depth: usize,
}

impl FreeVariables {
    /// In order of first mention.
    pub fn of(&self, lambda: &Rc<Lambda>) -> &[Variable] {
        &self.free[&Rc::as_ptr(lambda)]
    }

    pub fn analyse(&mut self, expr: &Expr) {
        match expr {
            Expr::Local(variable) | Expr::SetLocal(variable, _) => self.mention(variable),
            Expr::Let(bindings, _) => self.bind(bindings.iter().map(|(variable, _)| variable)),
            Expr::Lambda(lambda) => return self.procedure(lambda),
            Expr::Fix(bindings, body) => {
                self.bind(bindings.iter().map(|(variable, _)| variable));
                bindings.iter().for_each(|(_, lambda)| self.procedure(lambda));
                return self.analyse(body);
            }
            _ => {}
        }
        expr.for_each_child(|child| self.analyse(child));
    }

    fn bind<'a>(&mut self, variables: impl Iterator<Item = &'a Variable>) {
        self.depths.extend(variables.map(|variable| (variable.clone(), self.depth)));
    }

    fn mention(&mut self, variable: &Variable) {
        if self.depths[variable] < self.depth {
            self.mentioned.push(variable.clone());
        }
    }

    fn procedure(&mut self, lambda: &Rc<Lambda>) {
        let outer = std::mem::take(&mut self.mentioned);
        self.depth += 1;
        for clause in &lambda.clauses {
            self.bind(clause.parameters());
            self.analyse(&clause.body);
        }
        self.depth -= 1;
        let mut free = std::mem::replace(&mut self.mentioned, outer);
        meter::spend(CAPTURE_BYTES * free.len());
        let mut seen = FxHashSet::default();
        free.retain(|variable| seen.insert(variable.clone()));
        free.iter().for_each(|variable| self.mention(variable));
        self.free.insert(Rc::as_ptr(lambda), free);
    }
}
