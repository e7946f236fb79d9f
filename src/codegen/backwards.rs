//! Carries facts from each block to those before it, until none changes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::graph::{BlockId, Graph};
use crate::datum::meter;

pub struct Backwards<'a> {
    order: &'a [BlockId],
    /// For each block, the positions of its predecessors in the order.
    predecessors: Vec<SmallVec<[u32; 4]>>,
}

impl<'a> Backwards<'a> {
    /// `order` is a reverse postorder.
    pub fn new(graph: &Graph, order: &'a [BlockId]) -> Self {
        let mut predecessors = vec![SmallVec::new(); graph.blocks.len()];
        for (position, &id) in (0..).zip(order) {
            for next in graph.blocks[id].successors() {
                predecessors[next].push(position);
            }
        }
        Self { order, predecessors }
    }

    /// `update` returns whether the block has something new for its predecessors.
    pub fn settle(&self, mut update: impl FnMut(BlockId) -> bool) {
        // One sweep from the end, and then the loops that it has left stale. Outer ones go first, so
        // that an inner one learns at once of all that lives through it.
        let (mut stale, mut again) = (vec![true; self.order.len()], BinaryHeap::new());
        let mut sweep = (0..self.order.len()).rev().map(|position| (Reverse(0), position));
        while let Some((header, position)) = sweep.next().or_else(|| again.pop()) {
            meter::tick();
            let id = self.order[position];
            stale[position] = false;
            if !update(id) {
                continue;
            }
            for before in self.predecessors[id].iter().map(|&before| before as usize) {
                if !std::mem::replace(&mut stale[before], true) {
                    again.push((
                        if before >= position { Reverse(position) } else { header },
                        before,
                    ));
                }
            }
        }
    }
}
