//! The definitions that have been seen so far, as they were written.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{CallSite, Constant, Core, Expr, Global, Item, Linkage, Primitive, Unit};

#[derive(Default)]
pub struct Library {
    definitions: FxHashMap<Global, Expr>,
    core: FxHashMap<Core, Global>,
}

impl Library {
    /// Keeps those definitions of fixed globals that say what the value is.
    pub fn learn(&mut self, items: &[Item]) {
        for item in items {
            let Item::Define(global, expr) = item else { continue };
            self.core.extend(global.core().map(|core| (core, global.clone())));
            // If it runs again, it must give the same object.
            let telling = match expr {
                Expr::Lambda(_) | Expr::Constant(_) | Expr::Primitive(_) => true,
                Expr::Global(original, _) => self.is_unchanging(original),
                _ => {
                    matches!(expr.as_primitive_call(), Some((Primitive::MakeRecordType, _)))
                        && !global.is_redefinable()
                }
            };
            if telling && global.is_fixed() {
                self.definitions.insert(global.clone(), expr.clone());
            }
        }
    }

    /// Keeps Segue's own definitions, and those that `pending` lead to. Gives the size of the latter.
    pub fn keep_only(&mut self, mut pending: Vec<Global>) -> usize {
        let (mut reached, mut bytes) = (FxHashSet::default(), 0);
        while let Some(global) = pending.pop() {
            let definition = self.definitions.get(&global);
            let Some(definition) = definition.filter(|_| global.linkage() != Linkage::Builtin)
            else {
                continue;
            };
            if reached.insert(global) {
                definition.walk(&mut |expr| {
                    bytes += Expr::BYTES;
                    match expr {
                        Expr::Global(used, _) => pending.push(used.clone()),
                        Expr::Constant(Constant::Datum(datum)) => bytes += datum.bytes(),
                        _ => {}
                    }
                });
            }
        }
        self.definitions
            .retain(|global, _| global.linkage() == Linkage::Builtin || reached.contains(global));
        bytes
    }

    pub fn definition(&self, global: &Global) -> Option<&Expr> {
        self.definitions.get(global)
    }

    /// Being fixed is not enough: a continuation can run a definition again, with another value.
    pub fn is_unchanging(&self, global: &Global) -> bool {
        global.is_fixed() && global.linkage() == Linkage::Builtin
            || self.definitions.contains_key(global)
    }

    /// A unit's support holds all that [`Expr::may_need`] lists for its nodes.
    pub fn core(&self, core: Core) -> &Global {
        self.core.get(&core).unwrap_or_else(|| panic!("`{}` was not reached", core.name()))
    }

    /// Whether this unit, an earlier one or a later one may use the definition.
    pub fn may_be_used(&self, core: Core, unit: &Unit) -> bool {
        unit.last_entries.is_none() || self.core.contains_key(&core)
    }

    pub fn call(&self, core: Core, operands: Vec<Expr>, site: &CallSite) -> Expr {
        let callee = Expr::Global(self.core(core).clone(), site.position.clone());
        Expr::Call(Box::new(callee), operands, site.clone())
    }
}
