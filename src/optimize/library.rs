//! The definitions that have been seen so far, as they were written.

use rustc_hash::FxHashMap;

use crate::datum::{Site, Symbol};
use crate::ir::{Expr, Global, Item, Linkage};

#[derive(Default)]
pub struct Library {
    definitions: FxHashMap<Global, Expr>,
    builtins: FxHashMap<Symbol, Global>,
}

impl Library {
    /// Keeps those definitions of fixed globals that say what the value is.
    pub fn learn(&mut self, items: &[Item]) {
        for item in items {
            let Item::Define(global, expr) = item else { continue };
            if global.linkage() == Linkage::Builtin {
                self.builtins.insert(global.name().clone(), global.clone());
            }
            // If it runs again, it must give the same object.
            let telling = match expr {
                Expr::Lambda(_) | Expr::Constant(_) | Expr::Primitive(_) => true,
                Expr::Global(original, _) => self.is_unchanging(original),
                _ => {
                    matches!(expr.as_primitive_call(), Some(("%make-record-type", _)))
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

    /// A procedure of `(segue core)`. The library form that a pass rewrites names those that the
    /// pass may put in its place, so they have been seen.
    pub fn builtin(&self, name: &str) -> &Global {
        self.builtins.get(&Symbol::new(name)).unwrap_or_else(|| panic!("`{name}` was not reached"))
    }

    pub fn call(&self, name: &str, operands: Vec<Expr>, site: &Site) -> Expr {
        Expr::Call(
            Box::new(Expr::Global(self.builtin(name).clone(), site.clone())),
            operands,
            site.clone(),
        )
    }
}
