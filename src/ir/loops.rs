//! Finds the procedures that are only loops.
//!
//! ```text
//! (fix ((f (lambda (i) ... (f (+ i 1))))) (f 0))     f's calls are jumps within one frame
//! ```
//!
//! Sound:  a `Fix` is a loop only if every use of its variables is a call whose continuation is
//!         that of the `Fix` itself, so no call needs a return address.
//! Cost:   one walk.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Expr, Lambda, Part, Variable};

/// Names the place that an expression returns to.
type Continuation = usize;

#[derive(Default)]
pub struct Loops {
    loops: FxHashSet<Variable>,
    /// Variables of a `Fix` that are used other than by a call that one of their clauses accepts.
    escaping: FxHashSet<Variable>,
    /// For the variables of each `Fix` being walked, the procedure and its calls' continuations.
    calls: FxHashMap<Variable, (Rc<Lambda>, Vec<Continuation>)>,
    /// A union-find forest: the body of a loop has the continuation of its `Fix`.
    same_as: Vec<Continuation>,
}

impl Loops {
    pub fn of(expr: &Expr) -> Self {
        let mut loops = Self::default();
        loops.analyse(expr);
        loops
    }

    pub fn analyse(&mut self, expr: &Expr) {
        let continuation = self.fresh();
        self.walk(expr, continuation);
    }

    pub fn is_loop(&self, variable: &Variable) -> bool {
        self.loops.contains(variable)
    }

    /// Whether the procedures of a `Fix` are loops. All are, or none.
    pub fn are_loops(&self, bindings: &[(Variable, Rc<Lambda>)]) -> bool {
        bindings.iter().all(|(name, _)| self.is_loop(name))
    }

    /// Whether a call with this callee is a jump to a loop.
    pub fn is_called(&self, callee: &Expr) -> bool {
        matches!(callee, Expr::Local(name) if self.is_loop(name))
    }

    pub fn escapes(&self, variable: &Variable) -> bool {
        self.escaping.contains(variable)
    }

    /// Visits every node, saying whether it runs in the same frame as `expr`.
    pub fn walk_frames<'a>(
        &self,
        expr: &'a Expr,
        same: bool,
        visit: &mut impl FnMut(&'a Expr, bool),
    ) {
        visit(expr, same);
        match expr {
            Expr::Fix(bindings, body) => {
                for (name, lambda) in bindings {
                    let same = same && self.is_loop(name);
                    lambda
                        .clauses
                        .iter()
                        .for_each(|clause| self.walk_frames(&clause.body, same, visit));
                }
                self.walk_frames(body, same, visit);
            }
            _ => expr.for_each_part(|part| match part {
                Part::Expr(child) => self.walk_frames(child, same, visit),
                Part::Procedure(lambda) => lambda
                    .clauses
                    .iter()
                    .for_each(|each| self.walk_frames(&each.body, false, visit)),
            }),
        }
    }

    fn fresh(&mut self) -> Continuation {
        self.same_as.push(self.same_as.len());
        self.same_as.len() - 1
    }

    fn root(&self, mut continuation: Continuation) -> Continuation {
        while self.same_as[continuation] != continuation {
            continuation = self.same_as[continuation];
        }
        continuation
    }

    fn walk(&mut self, expr: &Expr, continuation: Continuation) {
        match expr {
            Expr::Local(variable) if self.calls.contains_key(variable) => {
                _ = self.escaping.insert(variable.clone())
            }
            Expr::If(test, yes, no) => {
                self.analyse(test);
                self.walk(yes, continuation);
                self.walk(no, continuation);
            }
            Expr::Sequence(effects, last) => {
                effects.iter().for_each(|effect| self.analyse(effect));
                self.walk(last, continuation);
            }
            Expr::Let(bindings, body) => {
                bindings.iter().for_each(|(_, init)| self.analyse(init));
                self.walk(body, continuation);
            }
            Expr::Label(_, body) => self.walk(body, continuation),
            Expr::Fix(bindings, body) => self.fix(bindings, body, continuation),
            Expr::Call(callee, operands, _) => {
                if let Expr::Local(variable) = &**callee
                    && let Some((lambda, calls)) = self.calls.get_mut(variable)
                    && lambda.clause_for(operands.len()).is_some()
                {
                    calls.push(continuation);
                } else {
                    self.analyse(callee);
                }
                operands.iter().for_each(|operand| self.analyse(operand));
            }
            _ => expr.for_each_child(|child| self.analyse(child)),
        }
    }

    fn fix(
        &mut self,
        bindings: &[(Variable, Rc<Lambda>)],
        body: &Expr,
        continuation: Continuation,
    ) {
        for (variable, lambda) in bindings {
            self.calls.insert(variable.clone(), (lambda.clone(), Vec::new()));
        }
        let inside = self.fresh();
        bindings
            .iter()
            .flat_map(|(_, lambda)| &lambda.clauses)
            .for_each(|clause| self.walk(&clause.body, inside));
        self.walk(body, continuation);

        let mut all_loops = true;
        for (variable, lambda) in bindings {
            let calls = self.calls.remove(variable).map(|(_, calls)| calls).unwrap_or_default();
            all_loops &= lambda.only_clause().is_some()
                && !self.escapes(variable)
                && calls.iter().all(|&call| [inside, continuation].contains(&self.root(call)));
        }
        if all_loops {
            self.same_as[inside] = continuation;
            self.loops.extend(bindings.iter().map(|(variable, _)| variable.clone()));
        }
    }
}
