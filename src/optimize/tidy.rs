//! Cleans up after the specialiser, which names every intermediate value.
//!
//! ```text
//! (let ((t (car x))) (let ((u (cons 1 2))) (f t)))     =>     (f (car x))
//! ```
//!
//! Drops bindings and expressions that are unused and have no effect, and moves what is used once
//! to its use.
//!
//! Sound:  an expression moves only past constants and unassigned variables, so nothing is reordered.
//!         An expression that may give several values never moves from a place that refuses them
//!         to a place that accepts them.
//! Cost:   two walks. Scopes are cleaned from the inside out, so whole dead chains go at once.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::library::Library;
use crate::datum::Symbol;
use crate::ir::{Constant, Effect, Expr, Item, Lambda, Part, Unit, Variable};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    /// Exactly one value is needed.
    Value,
    /// Any number will do.
    Values,
    /// Only whether it is false matters.
    Test,
    Effect,
}

struct Tidier<'a> {
    library: &'a Library,
    /// The uses in what has been kept so far.
    uses: FxHashMap<Variable, usize>,
}

pub fn run(unit: &mut Unit, library: &Library) {
    for item in unit.support.iter_mut().chain(&mut unit.body) {
        let context =
            if matches!(item, Item::Define(..)) { Context::Value } else { Context::Values };
        let expr = item.expr_mut();
        *expr = Tidier { library, uses: FxHashMap::default() }.tidy(expr.take(), context);
    }
}

/// A search for the use of a variable, among what an expression evaluates first.
struct Search<'a> {
    variable: &'a Variable,
    library: &'a Library,
    stops_at_call: bool,
    /// What is to take the variable's place, unless that is a procedure.
    replacement: Option<&'a Expr>,
    steps_left: usize,
}

impl<'a> Search<'a> {
    /// Keeps the pass linear on long chains and long lists of operands.
    const MOST_STEPS: usize = 64;

    fn new(variable: &'a Variable, library: &'a Library) -> Self {
        Self {
            variable,
            library,
            stops_at_call: false,
            replacement: None,
            steps_left: Self::MOST_STEPS,
        }
    }

    /// Finds a use before which nothing is evaluated that has or sees an effect.
    fn first_use<'e>(&mut self, expr: &'e mut Expr) -> Option<&'e mut Expr> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        match expr {
            _ if expr.is_local(self.variable) => Some(expr),
            _ if self.stops_at_call && is_call_of(expr, self.variable) => Some(expr),
            Expr::If(first, ..) | Expr::SetLocal(_, first) | Expr::SetGlobal(_, first, _) => {
                self.first_use(first)
            }
            Expr::Pack(values)
                if !values.is_local(self.variable)
                    || self.replacement.is_none_or(Expr::is_single) =>
            {
                self.first_use(values)
            }
            Expr::Sequence(effects, _) => self.first_use(&mut effects[0]),
            Expr::Let(bindings, _) => self.among(bindings.iter_mut().map(|(_, init)| init)),
            Expr::Call(callee, operands, _) => {
                self.among([&mut **callee].into_iter().chain(operands))
            }
            _ => None,
        }
    }

    /// As `first_use`, but if that use is a call of the variable, finds the whole call.
    fn first_use_or_call<'e>(&mut self, expr: &'e mut Expr) -> Option<&'e mut Expr> {
        self.stops_at_call = true;
        self.first_use(expr)
    }

    fn among<'e>(&mut self, parts: impl Iterator<Item = &'e mut Expr>) -> Option<&'e mut Expr> {
        let first = parts
            .take(Self::MOST_STEPS)
            .find(|part| part.is_local(self.variable) || !is_atom(part, self.library))?;
        self.first_use(first)
    }
}

fn is_call_of(expr: &Expr, variable: &Variable) -> bool {
    matches!(expr, Expr::Call(callee, ..) if callee.is_local(variable))
}

fn is_atom(expr: &Expr, library: &Library) -> bool {
    match expr {
        Expr::Constant(_) | Expr::Primitive(_) | Expr::Lambda(_) => true,
        Expr::Local(variable) => !variable.is_assigned(),
        Expr::Global(global, _) => library.is_unchanging(global),
        Expr::Pack(value) => matches!(**value, Expr::Constant(_)),
        _ => false,
    }
}

/// An expression that drops the value of `expr`, and still fails unless there is exactly one.
fn dropping_one(expr: Expr) -> Expr {
    if expr.is_single() {
        return expr;
    }
    Expr::Let(vec![(Variable::new(Symbol::new("unused")), expr)], Box::new(Expr::UNSPECIFIED))
}

impl Tidier<'_> {
    fn uses(&self, variable: &Variable) -> usize {
        self.uses.get(variable).copied().unwrap_or(0)
    }

    fn tidy(&mut self, expr: Expr, context: Context) -> Expr {
        match expr {
            Expr::Constant(_)
            | Expr::Local(_)
            | Expr::Global(..)
            | Expr::Primitive(_)
            | Expr::Lambda(_)
                if context == Context::Effect =>
            {
                Expr::UNSPECIFIED
            }
            Expr::Constant(_) | Expr::Global(..) | Expr::Primitive(_) => expr,
            Expr::Local(ref variable) => {
                *self.uses.entry(variable.clone()).or_default() += 1;
                expr
            }
            Expr::SetLocal(variable, value) => {
                *self.uses.entry(variable.clone()).or_default() += 1;
                Expr::SetLocal(variable, Box::new(self.tidy(*value, Context::Value)))
            }
            Expr::SetGlobal(global, value, site) => {
                Expr::SetGlobal(global, Box::new(self.tidy(*value, Context::Value)), site)
            }
            Expr::Lambda(lambda) => Expr::Lambda(self.lambda(lambda)),
            mut control @ (Expr::LetEscape(..) | Expr::Handle(..)) => {
                control.for_each_part_mut(|part| match part {
                    Part::Expr(operation) => {
                        *operation = self.tidy(operation.take(), Context::Value)
                    }
                    Part::Procedure(lambda) => self.tidy_bodies(lambda),
                });
                control
            }
            Expr::Label(..) | Expr::Jump(..) => unreachable!("a later pass makes these"),
            Expr::Pack(values) if context == Context::Effect => self.tidy(*values, context),
            Expr::Pack(values) => self.tidy(*values, Context::Values).packed(),
            Expr::If(test, yes, no) => self.conditional(*test, *yes, *no, context),
            Expr::Sequence(effects, last) => {
                let last = self.tidy(*last, context);
                self.after_effects(effects, last)
            }
            Expr::Let(bindings, body) => {
                let body = self.tidy(*body, context);
                self.bindings(bindings, body, context)
            }
            Expr::Fix(bindings, body) => {
                let body = self.tidy(*body, context);
                self.procedures(bindings, body)
            }
            Expr::Call(callee, operands, site) => match *callee {
                Expr::Primitive(primitive)
                    if context == Context::Effect
                        && primitive.effect() == Effect::None
                        && primitive.arity().accepts(operands.len()) =>
                {
                    self.after_effects(
                        operands.into_iter().map(dropping_one).collect(),
                        Expr::UNSPECIFIED,
                    )
                }
                callee => {
                    let callee = Box::new(self.tidy(callee, Context::Value));
                    Expr::Call(
                        callee,
                        operands
                            .into_iter()
                            .map(|operand| self.tidy(operand, Context::Value))
                            .collect(),
                        site,
                    )
                }
            },
        }
    }

    fn lambda(&mut self, mut lambda: Rc<Lambda>) -> Rc<Lambda> {
        self.tidy_bodies(&mut lambda);
        lambda
    }

    fn tidy_bodies(&mut self, lambda: &mut Rc<Lambda>) {
        for clause in &mut Rc::make_mut(lambda).clauses {
            clause.body = self.tidy(clause.body.take(), Context::Values);
        }
    }

    fn conditional(&mut self, test: Expr, yes: Expr, no: Expr, context: Context) -> Expr {
        let (yes, no) = (self.tidy(yes, context), self.tidy(no, context));
        if context == Context::Effect && is_atom(&yes, self.library) && is_atom(&no, self.library) {
            return self.tidy(dropping_one(test), Context::Effect);
        }
        Expr::If(Box::new(self.tidy(test, Context::Test)), Box::new(yes), Box::new(no))
    }

    /// `last` is tidy already.
    fn after_effects(&mut self, effects: Vec<Expr>, last: Expr) -> Expr {
        let mut kept = Vec::new();
        for effect in effects {
            match self.tidy(effect, Context::Effect) {
                Expr::Sequence(inner, last) => kept.extend(inner.into_iter().chain([*last])),
                other => kept.push(other),
            }
        }
        kept.retain(|effect| !matches!(effect, Expr::Constant(_)));
        match last {
            Expr::Sequence(more, last) => {
                kept.extend(more);
                Expr::Sequence(kept, last)
            }
            last => Expr::sequence(kept, last),
        }
    }

    fn bindings(
        &mut self,
        mut bindings: Vec<(Variable, Expr)>,
        mut body: Expr,
        context: Context,
    ) -> Expr {
        if let [(variable, init)] = &mut bindings[..] {
            // `or` expands to `(let ((t x)) (if t t y))`. Where only the truth of the result
            // matters, the second `t` can be `#t`, which leaves `t` with one use.
            if let Expr::If(test, yes, _) = &mut body
                && matches!(context, Context::Test | Context::Effect)
                && test.is_local(variable)
                && yes.is_local(variable)
            {
                **yes = Expr::Constant(Constant::Boolean(true));
                self.uses.entry(variable.clone()).and_modify(|uses| *uses -= 1);
            }
            if self.uses(variable) == 0 && init.is_single() {
                return self.after_effects(vec![init.take()], body);
            }
            let is_tested = matches!(&body, Expr::If(test, ..) if test.is_local(variable));
            if self.uses(variable) == 1
                && !variable.is_assigned()
                && !(context == Context::Values && body.is_local(variable) && !init.is_single())
                && let Some(place) =
                    (Search { replacement: Some(init), ..Search::new(variable, self.library) })
                        .first_use(&mut body)
            {
                *place =
                    self.tidy(init.take(), if is_tested { Context::Test } else { Context::Value });
                return body;
            }
        }
        bindings.iter_mut().for_each(|(_, init)| *init = self.tidy(init.take(), Context::Value));
        Expr::Let(bindings, Box::new(body))
    }

    /// Keeps the procedures that the body can reach. The specialiser lists each procedure after the
    /// first one that uses it, so the first round of the loop finds nearly all of them.
    fn procedures(&mut self, mut waiting: Vec<(Variable, Rc<Lambda>)>, mut body: Expr) -> Expr {
        let uses_in_body: usize = waiting.iter().map(|(name, _)| self.uses(name)).sum();
        let entry =
            waiting.iter().find(|(name, _)| self.uses(name) > 0).map(|(name, _)| name.clone());
        let mut kept = Vec::new();
        loop {
            let count = kept.len();
            for (name, lambda) in std::mem::take(&mut waiting) {
                if self.uses(&name) > 0 {
                    kept.push((name, self.lambda(lambda)));
                } else {
                    waiting.push((name, lambda));
                }
            }
            if kept.len() == count {
                break;
            }
        }
        let Some(entry) = entry else { return body };
        // Move the `Fix` inward to the only use of its procedures. A call there is in tail position
        // of the `Fix`, so they can become a loop even if the body goes on afterwards.
        if uses_in_body == 1
            && let Some(place) = Search::new(&entry, self.library).first_use_or_call(&mut body)
        {
            *place = match place.take() {
                Expr::Local(_) if self.uses(&entry) == 1 && kept.len() == 1 => {
                    Expr::Lambda(kept.remove(0).1)
                }
                only_use => Expr::Fix(kept, Box::new(only_use)),
            };
            return body;
        }
        Expr::Fix(kept, Box::new(body))
    }
}
