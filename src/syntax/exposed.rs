//! The variables of a library that its macros let later code assign.
//!
//! ```text
//! (define-syntax bump! (syntax-rules () ((_) (add! count))))      `add!` may well assign `count`
//! ```
//!
//! The library is compiled before that code is seen, so such a variable must not become a constant.
//! Any mention in a template counts, except that of a procedure which the templates only call.

use rustc_hash::FxHashSet;

use super::Expander;
use super::namespace::Entry;
use super::scope::{Binding, Resolution};
use crate::ir::{Expr, Global, Item};

impl Expander {
    /// Looks through the macros of the library under expansion, whose body is `items`.
    pub(super) fn note_exposed_variables(&mut self, items: &[Item]) {
        let procedures = items.iter().filter_map(|item| match item {
            Item::Define(global, Expr::Lambda(_)) => Some(global),
            _ => None,
        });
        let procedures: FxHashSet<&Global> = procedures.collect();
        let namespace = self.context.scope.namespace;
        for entry in self.namespaces[namespace].names.values() {
            let Entry::Defined(Binding::Macro(transformer)) = entry else { continue };
            for (name, is_only_called) in transformer.mentions() {
                if let Resolution::TopLevel(place) = self.locate(name, transformer.scope)
                    && place.namespace == namespace
                    && let Some(Entry::Defined(Binding::Global(global))) =
                        self.namespaces.entry(&place)
                    && !(is_only_called && procedures.contains(global))
                {
                    self.exposed.push(global.clone());
                }
            }
        }
    }

    /// Ends a unit. Its exposed variables stay constants only if no code can be compiled after it.
    pub(super) fn settle_exposed_variables(&mut self, is_last: bool) {
        self.exposed.drain(..).filter(|_| !is_last).for_each(|global| global.mark_assigned());
    }
}
