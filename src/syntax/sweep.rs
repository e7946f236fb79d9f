//! Forgets the namespaces and names that no later code can mention.
//!
//! Code can name a library, and is expanded in an environment. From those it reaches other
//! namespaces through imports, and through the identifiers of macros. A name that a macro has
//! introduced at top level cannot be written, so it is reached only through another macro.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Expander;
use super::form::Identifier;
use super::namespace::{Entry, NamespaceId, Namespaces, Role};
use super::rules::Macro;
use super::scope::Binding;
use super::support::global_uses;
use super::transaction::Undo;
use super::unfinished::Unfinished;
use crate::ir::Global;

/// What a sweep has kept.
#[derive(Default)]
pub struct Kept {
    /// Those that later code may name.
    pub globals: Vec<Global>,
    /// About how much memory the user's names and macros take.
    pub bytes: usize,
}

struct Search<'a> {
    all: &'a Namespaces,
    namespaces: FxHashSet<NamespaceId>,
    /// The renamed identifiers that have been reached.
    renamed: FxHashSet<Identifier>,
    /// The entries of reached namespaces whose renamed identifiers have not been.
    hidden: FxHashMap<&'a Identifier, Vec<&'a Entry>>,
    macros: FxHashSet<*const Macro>,
    pending: Vec<&'a Entry>,
    kept: Kept,
}

impl<'a> Search<'a> {
    fn finish(&mut self) {
        while let Some(entry) = self.pending.pop() {
            match entry {
                Entry::Imported(origin) => {
                    self.namespace(origin.namespace);
                    self.identifier(&origin.name);
                }
                Entry::Defined(Binding::Global(global)) => self.kept.globals.push(global.clone()),
                Entry::Defined(Binding::Macro(rules)) if self.macros.insert(&raw const **rules) => {
                    self.kept.bytes += rules.bytes;
                    self.namespace(rules.scope.namespace);
                    rules.free_identifiers().for_each(|identifier| self.identifier(identifier));
                }
                _ => {}
            }
        }
    }

    fn namespace(&mut self, id: NamespaceId) {
        if !self.namespaces.insert(id) {
            return;
        }
        for (name, entry) in &self.all[id].names {
            if matches!(name, Identifier::Written(_)) || self.renamed.contains(name) {
                self.pending.push(entry);
            } else {
                self.hidden.entry(name).or_default().push(entry);
            }
        }
    }

    fn identifier(&mut self, mut identifier: &'a Identifier) {
        while let Identifier::Renamed(renaming) = identifier
            && self.renamed.insert(identifier.clone())
        {
            self.pending.extend(self.hidden.remove(identifier).unwrap_or_default());
            self.namespace(renaming.scope.namespace);
            identifier = &renaming.original;
        }
    }
}

impl Expander {
    /// Differs from one time to another if a sweep may find more to forget.
    pub fn changes(&mut self, is_on_trial: bool) -> u64 {
        let has_settled = self.undo.is_some() && !is_on_trial;
        self.changes += u64::from(has_settled || self.environments.has_dropped_any());
        self.changes
    }

    /// `is_on_trial` says whether the last unit may yet be withdrawn, which brings back what it has
    /// replaced. `is_used` says whether loaded code mentions a global: if that is unbound, a later
    /// definition must still find it.
    pub fn sweep(&mut self, is_on_trial: bool, is_used: impl Fn(&Global) -> bool) -> Kept {
        self.undo.take_if(|_| !is_on_trial);
        let mut count = self.libraries.count();
        let settled = self.undo.as_mut().map_or(&mut count, |undo| &mut undo.libraries);
        let roots = [self.environments.sweep(), self.libraries.sweep(settled)].concat();
        let own = self.builtin_namespaces();
        let (renamed, hidden, macros, pending, kept) = Default::default();
        let (all, namespaces) = (&self.namespaces, own.clone());
        let mut search = Search { all, namespaces, renamed, hidden, macros, pending, kept };
        roots.into_iter().for_each(|root| search.namespace(root));
        for (place, entry) in self.undo.iter().flat_map(|undo| &undo.overwritten) {
            search.namespace(place.namespace);
            search.identifier(&place.name);
            search.pending.extend(entry);
        }
        search.finish();
        let Search { namespaces: reached, renamed, mut kept, .. } = search;
        kept.bytes += self.libraries.bytes() + self.environments.bytes();

        let is_reached =
            |name: &_| matches!(name, Identifier::Written(_)) || renamed.contains(name);
        for id in self.namespaces.ids() {
            if !reached.contains(&id) {
                self.namespaces.remove(id);
                continue;
            }
            let namespace = &mut self.namespaces[id];
            if !own.contains(&id) {
                namespace.names.retain(|name, _| is_reached(name));
                kept.bytes += namespace.names.keys().map(name_bytes).sum::<usize>();
            }
            namespace.cells.retain(|name, cell| {
                let is_defined = matches!(
                    namespace.names.get(name),
                    Some(Entry::Defined(Binding::Global(global))) if global == cell
                );
                let is_kept = is_reached(name) && (is_defined || is_used(cell));
                kept.bytes += if is_kept && !is_defined { name_bytes(name) } else { 0 };
                is_kept
            });
        }
        let is_kept = |each: &Unfinished| reached.contains(&each.namespace);
        if let Some(Undo { unfinished: earlier, .. }) = &mut self.undo {
            *earlier = self.unfinished.iter().take(*earlier).filter(|each| is_kept(each)).count();
        }
        self.unfinished.retain(is_kept);
        self.unbound.retain(|global, it| reached.contains(&it.place.namespace) && is_used(global));
        let waiting = self.items.iter().chain(self.undo.iter().flat_map(|undo| &undo.items));
        let waiting = waiting.flat_map(|item| global_uses(item.expr()));
        kept.globals.extend(waiting.map(|(global, _)| global.clone()));
        kept
    }

    /// They last for good, and lead to no other.
    fn builtin_namespaces(&self) -> FxHashSet<NamespaceId> {
        let ids = self.namespaces.ids().into_iter();
        let definitions = ids.filter(|&id| self.namespaces[id].role == Role::Builtin);
        definitions.chain(self.builtins.exports()).collect()
    }

    /// Whether this is a name that code has used while nothing defined it.
    pub fn is_unbound(&self, global: &Global) -> bool {
        self.unbound.contains_key(global)
    }
}

fn name_bytes(name: &Identifier) -> usize {
    Entry::BYTES + name.name().as_str().len()
}
