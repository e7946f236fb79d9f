//! The variables that a host reads and defines by name.

use super::form::Identifier;
use super::namespace::{Entry, Origin};
use super::scope::Binding;
use super::{Expander, Result};
use crate::datum::{Datum, Symbol};
use crate::ir::{Global, Linkage, Unit};

/// A program or a file of libraries, for a host to call.
pub struct Module {
    pub unit: Unit,
    /// The variables that the last library defines and exports, or else all that the program defines.
    pub exports: Vec<(Symbol, Global)>,
}

impl Expander {
    /// Expands as `program` does, and imports the exports into the interaction environment. What
    /// the code leaves unbound is the variable of that name there.
    pub fn module(&mut self, forms: &[Datum]) -> Result<Module> {
        let (mut unit, own) = self.program_in_namespace(forms)?;
        unit.body.push(self.finish_flag(own, "the image's top level".into()));
        self.settle_exposed_variables(false);
        let is_library = forms.last().is_some_and(|form| {
            matches!(super::Form::from(form).declaration(), Some(("define-library", _)))
        });
        let source = self.libraries.newest().filter(|_| is_library).unwrap_or(own);
        let mut exports = Vec::new();
        for (name, origin) in self.own_names(source) {
            if let Some(Entry::Defined(binding)) = self.namespaces.entry(&origin)
                && let Binding::Global(global) = binding
                && global.linkage() == Linkage::Sealed
                && (is_library || origin.namespace == own)
            {
                exports.push((name.clone(), global.clone()));
            }
            if is_library || origin.namespace == own {
                self.namespaces.set(self.interactive(&name), Entry::Imported(origin));
            }
        }
        let interaction = self.environments[0];
        for (global, _) in self.unbound_uses(&unit) {
            self.namespaces[interaction].share_cell(global);
        }
        self.namespaces.commit();
        exports.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Module { unit, exports })
    }

    /// The variable that `name` is in the interaction environment, if it may be used.
    pub fn variable(&mut self, name: &Symbol) -> Option<Global> {
        let origin = self.origin(&self.interactive(name)).ok()??;
        match self.binding_at(&origin) {
            Ok(Some(Binding::Global(global))) if self.unfinished_at(origin.namespace).is_none() => {
                Some(global)
            }
            _ => None,
        }
    }

    /// Does to the interaction environment what a `define` would, and gives the variable.
    pub fn define_variable(&mut self, name: &Symbol) -> Global {
        let place = self.interactive(name);
        let global = self.namespaces[place.namespace].cell(&place.name);
        self.namespaces.set(place, Entry::Defined(Binding::Global(global.clone())));
        self.namespaces.commit();
        global
    }

    fn interactive(&self, name: &Symbol) -> Origin {
        Origin { namespace: self.environments[0], name: Identifier::Written(name.clone()) }
    }
}
