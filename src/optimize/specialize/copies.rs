//! Residual copies of a procedure: one for each set of known arguments and handlers. All the calls
//! with the same set share one copy, including recursive calls inside that copy.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Specializer;
use super::budget::{self, MEDIUM};
use super::fold::Selection;
use super::handlers::HandlerId;
use super::value::*;
use crate::datum::Site;
use crate::ir::{CallSite, Constant, Global, GlobalId, Linkage, Variable};

/// Tells known values apart, no less finely than `eq?` does.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Unknown,
    Atom(String),
    /// A quotation, or the steps into one.
    Object(usize, Vec<Selection>),
    Closure(ClosureId),
    Escape(GroupId),
}

#[derive(Default)]
pub struct Copies(FxHashMap<(ClosureId, usize, Vec<Key>, Option<HandlerId>), ClosureId>);

impl Copies {
    pub fn forget_from(&mut self, first: ClosureId) {
        self.0.retain(|_, copy| *copy < first);
    }
}

impl Specializer<'_> {
    fn key(&self, value: Option<&Value>) -> Key {
        match value {
            None => Key::Unknown,
            Some(Value::Closure(id)) => Key::Closure(*id),
            Some(Value::Escape(_, group)) => Key::Escape(*group),
            Some(Value::Constant(Constant::Datum(datum))) if !super::fold::is_atom(datum) => {
                Key::Object(Rc::as_ptr(datum) as usize, Vec::new())
            }
            Some(Value::Part(_, access)) => {
                let (root, steps) = super::fold::path(access);
                Key::Object(Rc::as_ptr(root) as usize, steps)
            }
            Some(atom) => Key::Atom(self.describe(atom)),
        }
    }

    /// Calls a specialised copy of the clause in three cases: a parameter that is declared
    /// `specialize` has a known argument; the procedure may perform an operation of a known
    /// handler; or the procedure is recursive and is passed an escape.
    pub(super) fn call_copy(
        &mut self,
        id: ClosureId,
        index: usize,
        declared: Option<(Vec<&Variable>, &Site)>,
        arguments: &[Value],
        site: &CallSite,
    ) -> Option<Outcome> {
        if self.context.testing {
            return None;
        }
        let lambda = self.closures[id].lambda.clone();
        let clause = &lambda.clauses[index];
        let is_chosen =
            |parameter| declared.as_ref().is_some_and(|(chosen, _)| chosen.contains(&parameter));
        let takes_escapes = self.closures[id].recursive
            && !lambda.span.source.builtin
            && budget::size(&clause.body, MEDIUM) <= MEDIUM;
        let chosen = clause.required.iter().zip(arguments);
        let known: Vec<_> = chosen
            .map(|(parameter, value)| match value {
                Value::Escape(..) => takes_escapes.then(|| value.clone()),
                _ => (is_chosen(parameter) && value.is_known()).then(|| value.clone()),
            })
            .collect();
        let staged = known.iter().flatten().any(Value::is_known);
        let has_escape = known.iter().flatten().any(|value| !value.is_known());
        let handlers = self.handlers_for_copy(id);
        let explain = |this: &mut Self, verdict: &str| {
            if let Some((_, declaration)) = declared {
                let text = format!("declare specialize: the call at {} {verdict}", site.span());
                this.explain(declaration, text);
            }
        };
        if !staged {
            explain(self, "stays general, because none of those arguments is known");
        }
        if !staged && !has_escape && handlers.is_none() {
            return None;
        }

        let key =
            (id, index, known.iter().map(|value| self.key(value.as_ref())).collect(), handlers);
        let copy = match self.copies.0.get(&key) {
            Some(&copy) => copy,
            // The procedure passes itself a new escape at each level of its recursion, so each copy
            // would be called only once.
            None if has_escape && !staged && self.is_inside(&lambda) => return None,
            None => {
                let is_paid = if staged {
                    self.afford_staged(clause, site)
                } else {
                    self.budget.afford_large(&clause.body)
                };
                if !is_paid {
                    explain(self, "stays general, because the budget ran out");
                    return None;
                }
                let (arguments, ancestry) = (Some((index, known.clone())), self.context.ancestry);
                let made_in = self.context.unfolding.clone().filter(|_| has_escape);
                let copy = self.new_copy(
                    id,
                    Assumptions {
                        arguments,
                        handlers,
                        ancestry,
                        made_in,
                        staged,
                        ..Assumptions::default()
                    },
                );
                *self.copies.0.entry(key).or_insert(copy)
            }
        };
        if staged {
            let values: Vec<_> = known.iter().flatten().map(|value| self.describe(value)).collect();
            explain(self, &format!("goes to the copy for {}", values.join(", ")));
        }
        let is_passed =
            |&(position, _): &(usize, &Value)| known.get(position).is_none_or(Option::is_none);
        let passed: Vec<_> = arguments
            .iter()
            .enumerate()
            .filter(is_passed)
            .map(|(_, value)| value.clone())
            .collect();
        Some(self.leave_call(&Value::Closure(copy), &passed, site))
    }

    /// A copy must be in the scope of the original, and of every procedure, escape and handler that
    /// it assumes. So it is defined in the innermost of their groups.
    fn new_copy(&mut self, id: ClosureId, assumes: Assumptions) -> ClosureId {
        let mut group = self.closures[id]
            .group
            .max(assumes.handlers.map_or(TOP_LEVEL, |handler| self.handlers[handler].group));
        for value in assumes.arguments.iter().flat_map(|(_, known)| known).flatten() {
            match *value {
                Value::Closure(argument) => {
                    self.closures[argument].shared = true;
                    group = group.max(self.closures[argument].group);
                }
                Value::Escape(_, inside) => group = group.max(inside),
                _ => {}
            }
        }
        self.closures[id].shared = true;
        let original = &self.closures[id];
        let name = match &original.name {
            Name::Global(global) => global.name().clone(),
            Name::Local(variable) => variable.name().clone(),
        };
        let name = if group == TOP_LEVEL {
            self.state.copies += 1;
            Name::Global(Global::new(
                GlobalId::Copy(self.state.copies),
                name,
                Linkage::Sealed,
                None,
            ))
        } else {
            Name::Local(Variable::new(name))
        };
        self.closures.push(Closure { name, group, needed: false, assumes, ..original.clone() });
        self.closures.len() - 1
    }
}
