//! The procedures that a unit names, and which of them its code can reach.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::ir::{Expr, Global, Item, Lambda, Variable};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name {
    Global(Global),
    Local(Variable),
}

impl Name {
    /// The variable that `expr` reads, if it does no more.
    pub fn of(expr: &Expr) -> Option<Self> {
        match expr {
            Expr::Global(global, _) => Some(Self::Global(global.clone())),
            Expr::Local(variable) => Some(Self::Local(variable.clone())),
            _ => None,
        }
    }
}

pub fn defined_by(item: &Item) -> Option<(&Global, &Rc<Lambda>)> {
    let Item::Define(global, Expr::Lambda(lambda)) = item else { return None };
    Some((global, lambda))
}

/// Visits each procedure of the item whose name never means anything else.
pub fn for_each_named<'a>(item: &'a Item, mut visit: impl FnMut(Name, &'a Rc<Lambda>)) {
    if let Some((global, lambda)) = defined_by(item).filter(|(global, _)| global.is_fixed()) {
        visit(Name::Global(global.clone()), lambda);
    }
    item.expr().walk(&mut |expr| {
        if let Expr::Fix(bindings, _) = expr {
            bindings.iter().for_each(|(name, lambda)| visit(Name::Local(name.clone()), lambda));
        }
    });
}

/// Visits every node that can run, and gives the top-level procedures that cannot. Those for which
/// `is_entry` holds may be called from outside the items.
pub fn walk_reachable<'a>(
    items: impl IntoIterator<Item = &'a Item>,
    is_entry: impl Fn(&Global) -> bool,
    mut visit: impl FnMut(&'a Expr),
) -> impl Iterator<Item = &'a Global> {
    let (mut reached, mut unreached) = (Vec::new(), FxHashMap::default());
    for item in items {
        match defined_by(item) {
            Some((global, _)) if !is_entry(global) => _ = unreached.insert(global, item.expr()),
            _ => reached.push(item.expr()),
        }
    }
    while let Some(code) = reached.pop() {
        code.walk(&mut |expr| {
            if let Expr::Global(global, _) = expr {
                reached.extend(unreached.remove(global));
            }
            visit(expr);
        });
    }
    unreached.into_keys()
}
