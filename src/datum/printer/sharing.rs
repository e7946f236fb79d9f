//! Finds the objects that the printer must label.

use super::identities::Identities;
use super::{STRIDE, View};

/// Most data are trees smaller than this, and walking one to its end proves that without a table.
const QUICK_WALK_STEPS: usize = 10_000;

/// The identities of objects under `root` that contain themselves or, with `all_sharing`, that are
/// met twice. It walks in the order of printing, and no further than `limit` characters can show.
/// None if it `polls`, and meets an interrupt.
pub fn needing_labels<V: View>(
    view: &V,
    root: V::Node,
    all_sharing: bool,
    limit: usize,
    polls: bool,
) -> Option<Vec<usize>> {
    let mut labelled = Vec::new();
    let Some(identity) = view.identity(root) else { return Some(labelled) };
    if !all_sharing && is_small_tree(view, root) {
        return Some(labelled);
    }
    let [mut seen, mut finished, mut has_label] = <[Identities; 3]>::default();
    seen.insert(identity);
    let mut path = vec![(root, 0)];
    let (mut budget, mut steps) = (limit, 0_usize);
    while budget > 0
        && let Some((parent, next)) = path.last_mut()
    {
        steps += 1;
        if polls && steps.is_multiple_of(STRIDE) && view.is_interrupted() {
            return None;
        }
        let Some(child) = view.child(*parent, *next) else {
            if let Some(identity) = view.identity(*parent).filter(|_| !all_sharing) {
                finished.insert(identity);
            }
            path.pop();
            continue;
        };
        *next += 1;
        budget -= 1;
        let Some(identity) = view.identity(child) else { continue };
        if seen.insert(identity) {
            path.push((child, 0));
        } else if !finished.contains(identity) && has_label.insert(identity) {
            labelled.push(identity);
        }
    }
    Some(labelled)
}

fn is_small_tree<V: View>(view: &V, root: V::Node) -> bool {
    let mut pending = vec![(root, 0)];
    for _ in 0..QUICK_WALK_STEPS {
        let Some((parent, index)) = pending.pop() else { return true };
        if let Some(child) = view.child(parent, index) {
            pending.extend([(parent, index + 1), (child, 0)]);
        }
    }
    false
}
