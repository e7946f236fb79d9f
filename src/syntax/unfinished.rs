//! Keeps later units away from a library whose body has raised, or is still running.
//!
//! Within one unit, `optimize::definedness` checks each read that may come too early. A later unit
//! checks nothing, and neither do the library's procedures that only it can call. So each body ends
//! by defining a flag, and a later unit may use the library only once that is defined.

use super::form::{Form, with_help};
use super::namespace::{NamespaceId, Role};
use super::{Expander, Result};
use crate::datum::Symbol;
use crate::ir::{Constant, Expr, Global, Item, Linkage, Unit};

pub struct Unfinished {
    /// As an error calls it, such as "the library (a b)".
    description: String,
    /// Where its variables are defined.
    pub namespace: NamespaceId,
    flag: Global,
}

impl Expander {
    /// The item that must end the body of this namespace.
    pub(super) fn finish_flag(&mut self, namespace: NamespaceId, description: String) -> Item {
        let flag = self.namespaces[namespace]
            .new_global(Symbol::new(&format!("{description} has run")), Linkage::Sealed);
        self.unfinished.push(Unfinished { description, namespace, flag: flag.clone() });
        Item::Define(flag, Expr::Constant(Constant::Boolean(true)))
    }

    /// For a unit that no other can follow.
    pub(super) fn drop_finish_flags(&mut self, unit: &mut Unit) {
        let mut flags = self.unfinished.drain(..).map(|each| each.flag).peekable();
        unit.body.retain(
            |item| !matches!(item, Item::Define(global, _) if flags.next_if_eq(global).is_some()),
        );
    }

    pub fn note_finished_libraries(&mut self, is_defined: impl Fn(&Global) -> bool) {
        self.unfinished.retain(|each| !is_defined(&each.flag));
    }

    /// For when no Scheme code is running. A library whose body was cut short is read from its
    /// file again if it is imported again, so the user can mend it.
    pub fn forget_abandoned_libraries(&mut self) {
        let abandoned = self.unfinished.iter().filter(|each| self.is_handed_out(each.namespace));
        for namespace in abandoned.map(|each| each.namespace).collect::<Vec<_>>() {
            if self.libraries.forget_file(namespace) {
                self.environments.forget_imports();
            }
        }
    }

    fn is_handed_out(&self, namespace: NamespaceId) -> bool {
        self.namespaces[namespace].role != (Role::Sealed { unit: self.units })
    }

    /// The code that an earlier unit gave this namespace, if that has not run to its end.
    pub(super) fn unfinished_at(&self, namespace: NamespaceId) -> Option<&Unfinished> {
        let found = self.unfinished.iter().find(|each| each.namespace == namespace);
        found.filter(|_| self.is_handed_out(namespace))
    }

    /// `mention` imports the namespace, or uses one of its variables.
    pub(super) fn check_finished(&self, namespace: NamespaceId, mention: &Form) -> Result<()> {
        let Some(Unfinished { description, .. }) = self.unfinished_at(namespace) else {
            return Ok(());
        };
        let error = mention.error(format!("{description} has not finished running"));
        Err(with_help(
            error,
            "its body is still running, or was cut short by an error or an escape",
        ))
    }
}
