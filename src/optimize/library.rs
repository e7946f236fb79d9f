//! The definitions that have been seen so far, as they were written.

use rustc_hash::FxHashMap;

use crate::ir::{CallSite, Core, Expr, Global, Item, Linkage, Primitive};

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

    pub fn call(&self, core: Core, operands: Vec<Expr>, site: &CallSite) -> Expr {
        let callee = Expr::Global(self.core(core).clone(), site.position.clone());
        Expr::Call(Box::new(callee), operands, site.clone())
    }
}
