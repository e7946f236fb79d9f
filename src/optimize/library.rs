//! The definitions that have been seen so far, as they were written.

use rustc_hash::FxHashMap;

use crate::datum::Shape;
use crate::ir::{CallSite, Constant, Core, Expr, Global, Item, Linkage, Primitive, Unit};

#[derive(Default)]
pub struct Library {
    definitions: FxHashMap<Global, Expr>,
    core: FxHashMap<Core, Global>,
}

/// Whether it is a literal that `eq?` can tell from a copy.
fn is_object(expr: &Expr) -> bool {
    match expr {
        Expr::Constant(Constant::Datum(datum)) => match &datum.shape {
            Shape::Symbol(_) | Shape::Character(_) => false,
            Shape::List(elements) => !elements.is_empty(),
            _ => true,
        },
        _ => false,
    }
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

    /// For a unit whose literals were loaded without this compiler. Unfolding a definition would make
    /// a second object for each literal in it. That is harmless only inside the library's procedures,
    /// whose literals cannot be changed and are never compared.
    pub fn forget_literals(&mut self, unit: &Unit) {
        let is_procedure = |item: &&Item| matches!(item.expr(), Expr::Lambda(_));
        for item in unit.support.iter().filter(|item| !is_procedure(item)).chain(&unit.body) {
            let mut has_object = false;
            item.expr().walk(&mut |expr| has_object |= is_object(expr));
            if let (Item::Define(global, Expr::Lambda(_) | Expr::Constant(_)), true) =
                (item, has_object)
            {
                self.definitions.remove(global);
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
