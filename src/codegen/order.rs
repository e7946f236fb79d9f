//! Orders of blocks: one for analysis, and one for the page.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::graph::{BlockId, Graph, Successors};

/// Each reachable block after its predecessors, but for those that close a loop.
pub fn reverse_postorder(graph: &Graph) -> Vec<BlockId> {
    let (mut seen, mut order) = (vec![false; graph.blocks.len()], Vec::new());
    order.reserve(graph.blocks.len());
    search(0, &mut seen, &mut order, &mut Vec::new(), |id| graph.blocks[id].successors());
    order
}

/// Where each block stands in an order.
pub fn positions(graph: &Graph, order: &[BlockId]) -> Vec<usize> {
    let mut positions = vec![usize::MAX; graph.blocks.len()];
    order.iter().enumerate().for_each(|(position, &id)| positions[id] = position);
    positions
}

/// The likely blocks, with each loop's body before its exits, and then the unlikely ones. Every
/// block follows one of its predecessors. Also returns how many are likely.
pub fn layout(graph: &Graph, order: &[BlockId]) -> (Vec<BlockId>, usize) {
    let depth = loop_depths(graph, order);
    let (mut seen, mut roots) = (vec![false; graph.blocks.len()], VecDeque::from([0]));
    let (mut layout, mut path, mut likely) = (Vec::with_capacity(order.len()), Vec::new(), None);
    while let Some(root) = roots.pop_front() {
        search(root, &mut seen, &mut layout, &mut path, |id| {
            let mut successors = graph.blocks[id].successors();
            roots.extend(successors.iter().filter(|&&next| graph.blocks[next].unlikely));
            successors.retain(|&mut next| !graph.blocks[next].unlikely);
            successors.sort_by_key(|&next| std::cmp::Reverse(depth[next]));
            successors
        });
        likely.get_or_insert(layout.len());
    }
    (layout, likely.unwrap_or(0))
}

/// For each block, the position of the innermost loop header that it is likely to return to.
fn loop_depths(graph: &Graph, order: &[BlockId]) -> Vec<Option<usize>> {
    let position = positions(graph, order);
    let mut headers = vec![SmallVec::<[usize; 2]>::new(); graph.blocks.len()];
    for &id in order.iter().rev() {
        let mut reached = SmallVec::<[usize; 2]>::new();
        for next in
            graph.blocks[id].successors().into_iter().filter(|&next| !graph.blocks[next].unlikely)
        {
            if position[next] <= position[id] {
                reached.push(position[next]);
            } else {
                reached.extend_from_slice(&headers[next]);
            }
        }
        reached.retain(|&mut header| header < position[id]);
        reached.sort_unstable();
        reached.dedup();
        headers[id] = reached;
    }
    headers.iter().map(|reached| reached.last().copied()).collect()
}

/// Appends the reverse postorder of the unseen blocks under `root`, earlier successors first.
/// `path` is room to work in.
fn search(
    root: BlockId,
    seen: &mut [bool],
    order: &mut Vec<BlockId>,
    path: &mut Vec<(BlockId, Successors)>,
    mut successors: impl FnMut(BlockId) -> Successors,
) {
    if std::mem::replace(&mut seen[root], true) {
        return;
    }
    let start = order.len();
    path.push((root, successors(root)));
    while let Some((id, waiting)) = path.last_mut() {
        match waiting.pop() {
            Some(next) if std::mem::replace(&mut seen[next], true) => {}
            Some(next) => path.push((next, successors(next))),
            None => {
                order.push(*id);
                path.pop();
            }
        }
    }
    order[start..].reverse();
}
