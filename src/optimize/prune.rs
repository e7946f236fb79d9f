//! Drops the library's procedures that a program's last unit no longer mentions, so that they need
//! not be compiled. Most have been unfolded wherever they were called.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Expr, Item, Unit};

pub fn run(unit: &mut Unit) {
    let Some(entries) = &unit.last_entries else { return };
    let (mut reached, mut unreached) =
        (Vec::from_iter(unit.body.iter().map(Item::expr)), FxHashMap::default());
    for item in &unit.support {
        match item {
            Item::Define(global, code @ Expr::Lambda(_)) if !entries.contains(global) => {
                unreached.insert(global.clone(), code);
            }
            _ => reached.push(item.expr()),
        }
    }
    while let Some(code) = reached.pop() {
        code.walk(&mut |expr| {
            if let Expr::Global(global, _) = expr {
                reached.extend(unreached.remove(global));
            }
        });
    }
    let unreached = FxHashSet::from_iter(unreached.into_keys());
    unit.support
        .retain(|item| !matches!(item, Item::Define(global, _) if unreached.contains(global)));
}
