//! Says which operations are left to search for their handlers.
//!
//! A procedure keeps its general code even if every call goes to a specialised copy. So only the
//! code that can still be reached counts.

use rustc_hash::FxHashSet;

use super::Specializer;
use crate::ir::{Expr, Global, GlobalId, Item};
use crate::optimize::NoteKind;
use crate::optimize::procedures::{Name, defined_by, walk_reachable};

/// The globals that are mentioned outside their own definitions.
pub fn used_globals(items: &[Item]) -> FxHashSet<Global> {
    let mut used = FxHashSet::default();
    for item in items {
        item.expr().walk(&mut |expr| {
            if let Expr::Global(global, _) = expr
                && defined_by(item).is_none_or(|(own, _)| own != global)
            {
                used.insert(global.clone());
            }
        });
    }
    used
}

impl Specializer<'_> {
    /// `used` is from before specialising. A procedure that had no user may have one in a later unit.
    pub(super) fn explain_searches(&mut self, items: &[Item], used: &FxHashSet<Global>) {
        if self.operations.is_empty() {
            return;
        }
        let is_entry =
            |global: &Global| !used.contains(global) && !matches!(global.id(), GlobalId::Copy(_));
        _ = walk_reachable(items, is_entry, |expr| {
            if let Expr::Call(callee, _, site) = expr
                && Name::of(callee).is_some_and(|name| self.operations.contains(&name))
            {
                let text = "this operation searches for its handler, which is not known here";
                self.state.note(NoteKind::Explanation, site.span(), text);
            }
        });
    }
}
