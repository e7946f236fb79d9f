//! Gathers the built-in definitions that a unit is the first to reach.

use rustc_hash::FxHashMap;

use super::builtin::Deferred;
use super::form::Identifier;
use super::namespace::{Entry, NamespaceId, Origin};
use super::order::recursive_groups;
use super::scope::Binding;
use super::{Expander, Result};
use crate::datum::{Site, Symbol};
use crate::ir::{Expr, Global, Item, Primitive};

/// The deferred variables found so far, numbered in the order of finding.
#[derive(Default)]
struct Reached {
    globals: Vec<Global>,
    numbers: FxHashMap<Global, usize>,
}

impl Reached {
    fn add(&mut self, global: &Global, deferred: &FxHashMap<Global, Deferred>) -> Option<usize> {
        deferred.contains_key(global).then(|| {
            *self.numbers.entry(global.clone()).or_insert_with(|| {
                self.globals.push(global.clone());
                self.globals.len() - 1
            })
        })
    }
}

impl Expander {
    /// The support for `self.items`, each definition after those that it uses. Among definitions
    /// that use each other, procedures come first. What it takes from the deferred goes to `defined`.
    pub(super) fn support(&mut self, defined: &mut Vec<(Global, Deferred)>) -> Result<Vec<Item>> {
        let mut reached = Reached::default();
        for global in &self.builtins.required {
            reached.add(global, &self.builtins.deferred);
        }
        let items = std::mem::take(&mut self.items);
        items.iter().for_each(|item| _ = self.reach_from(item.expr(), &mut reached));
        self.items = items;
        let (mut values, mut uses) = (Vec::new(), Vec::new());
        while let Some(global) = reached.globals.get(values.len()) {
            let value = self.deferred_value(global)?;
            uses.push(self.reach_from(&value, &mut reached));
            values.push(Some(value));
        }

        self.builtins.required.clear();
        let numbers: Vec<usize> = (0..values.len()).collect();
        let mut items = Vec::new();
        for mut group in recursive_groups(&numbers, |number| uses[number].iter().copied()) {
            group.sort_by_key(|&number| !matches!(values[number], Some(Expr::Lambda(_))));
            for number in group {
                let global = &reached.globals[number];
                defined.extend(self.builtins.deferred.remove_entry(global));
                items
                    .extend(values[number].take().map(|value| Item::Define(global.clone(), value)));
            }
        }
        Ok(items)
    }

    /// Adds the definitions that `expr` uses, or may once it is optimised. Returns their numbers.
    fn reach_from(&mut self, expr: &Expr, reached: &mut Reached) -> Vec<usize> {
        let mut numbers = Vec::new();
        for node in nodes(expr) {
            if let Expr::Global(global, _) | Expr::SetGlobal(global, ..) = node {
                numbers.extend(reached.add(global, &self.builtins.deferred));
            }
            for core in node.may_need() {
                let global = self.core_variable(core.name());
                numbers.extend(reached.add(&global, &self.builtins.deferred));
            }
        }
        numbers
    }

    /// Whether the support of any unit has held `eval`.
    pub(super) fn reaches_eval(&self) -> bool {
        let name = Identifier::Written(Symbol::new("eval"));
        matches!(
            self.namespaces.entry(&Origin { namespace: NamespaceId::CORE, name }),
            Some(Entry::Defined(Binding::Global(eval))) if !self.builtins.deferred.contains_key(eval)
        )
    }

    pub(super) fn deferred_value(&mut self, global: &Global) -> Result<Expr> {
        let Deferred { namespace, name, value } = self.builtins.deferred[global].clone();
        self.budget.refill();
        self.within(namespace, |this| this.initialiser(&name, &value))
    }
}

/// Every reference and assignment to a global in `expr`, in written order.
pub fn global_uses(expr: &Expr) -> impl Iterator<Item = (&Global, &Site)> {
    nodes(expr).filter_map(|node| match node {
        Expr::Global(global, site) | Expr::SetGlobal(global, _, site) => Some((global, site)),
        _ => None,
    })
}

/// In written order, and without recursion. The operand of `%if-reached` is left out.
fn nodes(expr: &Expr) -> impl Iterator<Item = &Expr> {
    let mut pending = vec![expr];
    std::iter::from_fn(move || {
        let expr = pending.pop()?;
        let siblings = pending.len();
        if !matches!(expr.as_primitive_call(), Some((Primitive::IfReached, _))) {
            expr.for_each_child(|child| pending.push(child));
        }
        pending[siblings..].reverse();
        Some(expr)
    })
}
