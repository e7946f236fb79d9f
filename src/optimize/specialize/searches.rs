//! Says which operations are left to search for their handlers.
//!
//! A procedure keeps its general code even if every call goes to a specialised copy. So only the
//! code that can still be reached counts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Specializer;
use super::value::Name;
use crate::ir::{Expr, Global, GlobalId, Item};
use crate::optimize::NoteKind;

fn defined_procedure(item: &Item) -> Option<&Global> {
    let Item::Define(global, Expr::Lambda(_)) = item else { return None };
    Some(global)
}

/// The globals that are mentioned outside their own definitions.
pub fn used_globals(items: &[Item]) -> FxHashSet<Global> {
    let mut used = FxHashSet::default();
    for item in items {
        item.expr().walk(&mut |expr| {
            if let Expr::Global(global, _) = expr
                && defined_procedure(item) != Some(global)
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
        let (mut reached, mut unreached) = (Vec::new(), FxHashMap::default());
        for item in items {
            match defined_procedure(item) {
                Some(global)
                    if used.contains(global) || matches!(global.id(), GlobalId::Copy(_)) =>
                {
                    unreached.insert(global, item.expr());
                }
                _ => reached.push(item.expr()),
            }
        }
        while let Some(code) = reached.pop() {
            code.walk(&mut |expr| match expr {
                Expr::Global(global, _) => reached.extend(unreached.remove(global)),
                Expr::Call(callee, _, site) if self.is_operation(callee) => {
                    let text = "this operation searches for its handler, which is not known here";
                    self.state.note(NoteKind::Explanation, site.span(), text);
                }
                _ => {}
            });
        }
    }

    fn is_operation(&self, callee: &Expr) -> bool {
        match callee {
            Expr::Global(global, _) => self.operations.contains(&Name::Global(global.clone())),
            Expr::Local(variable) => self.operations.contains(&Name::Local(variable.clone())),
            _ => false,
        }
    }
}
