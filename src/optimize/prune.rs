//! Drops the library's procedures that a program's last unit no longer mentions, so that they need
//! not be compiled. Most have been unfolded wherever they were called.

use rustc_hash::FxHashSet;

use super::procedures::{defined_by, walk_reachable};
use crate::ir::{Global, Unit};

pub fn run(unit: &mut Unit) {
    let Some(entries) = &unit.last_entries else { return };
    let own: FxHashSet<_> = unit.body.iter().filter_map(defined_by).map(|(name, _)| name).collect();
    let is_entry = |global: &Global| own.contains(global) || entries.contains(global);
    let items = unit.support.iter().chain(&unit.body);
    let unreached: FxHashSet<_> = walk_reachable(items, is_entry, |_| {}).cloned().collect();
    unit.support.retain(|item| defined_by(item).is_none_or(|(name, _)| !unreached.contains(name)));
}
