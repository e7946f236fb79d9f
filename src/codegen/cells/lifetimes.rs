//! Where the value of each cell stops being needed.
//!
//! This is liveness, with a bit for each cell. It takes a word of them at a time, since a set of
//! them all for each block is just what cells are there to avoid.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::codegen::backwards::Backwards;
use crate::codegen::graph::{Block, BlockId, Graph, Operand, Temp};

type Bits = u128;

/// The cells that a block must empty.
#[derive(Clone, Default)]
pub struct Endings {
    /// Those that only other branches need. Some in each range may be empty already.
    pub on_entry: Vec<Range<u32>>,
    /// Those that it uses for the last time.
    pub within: FxHashSet<u32>,
    /// No live cell has been met since the last range, so that may still grow.
    is_open: bool,
}

/// The blocks that define and use the cells of one word.
#[derive(Clone, Default)]
struct Mentions {
    definitions: Vec<(BlockId, u32)>,
    uses: Vec<(BlockId, u32)>,
}

/// Gives the endings of each block. `cells` are numbered from 0.
pub fn endings(graph: &Graph, order: &[BlockId], cells: &FxHashMap<Temp, u32>) -> Vec<Endings> {
    let backwards = Backwards::new(graph, order);
    let successors: Vec<_> = graph.blocks.iter().map(Block::successors).collect();
    let after =
        |live: &[Bits], id: BlockId| successors[id].iter().fold(0, |all, &next| all | live[next]);
    let mut endings = vec![Endings::default(); graph.blocks.len()];
    for (first, mentions) in (0..).step_by(Bits::BITS as usize).zip(mentions(graph, order, cells)) {
        let by_block = |mentions: &[(BlockId, u32)]| {
            let mut bits: Vec<Bits> = vec![0; graph.blocks.len()];
            mentions.iter().for_each(|&(id, cell)| bits[id] |= 1 << (cell - first));
            bits
        };
        let (defined, used) = (by_block(&mentions.definitions), by_block(&mentions.uses));
        let (mut live, mut dying) = (by_block(&[]), by_block(&[]));
        backwards.settle(|id| {
            let needed = (after(&live, id) | used[id]) & !defined[id];
            std::mem::replace(&mut live[id], needed) != needed
        });
        for &(id, cell) in &mentions.uses {
            if after(&live, id) & 1 << (cell - first) == 0 {
                endings[id].within.insert(cell);
            }
        }
        for &id in order {
            successors[id].iter().for_each(|&next| dying[next] |= after(&live, id) & !live[next]);
        }
        order.iter().for_each(|&id| endings[id].add(first, dying[id], live[id]));
    }
    endings
}

fn mentions(graph: &Graph, order: &[BlockId], cells: &FxHashMap<Temp, u32>) -> Vec<Mentions> {
    let mut words = vec![Mentions::default(); cells.len().div_ceil(Bits::BITS as usize)];
    let word = |cell: u32| (cell / Bits::BITS) as usize;
    for &id in order {
        let block = &graph.blocks[id];
        let results = block.instructions.iter().filter_map(|it| it.result.as_ref());
        for &cell in results.chain(&block.parameters).filter_map(|temp| cells.get(temp)) {
            words[word(cell)].definitions.push((id, cell));
        }
        for &cell in block.operands().filter_map(Operand::temp).filter_map(|it| cells.get(&it)) {
            words[word(cell)].uses.push((id, cell));
        }
    }
    words
}

impl Endings {
    /// Covers the dying cells of the next word, which begins at `first`. Only a live cell parts two
    /// ranges, so that they are few.
    fn add(&mut self, first: u32, mut dying: Bits, mut live: Bits) {
        while dying | live != 0 {
            // Either is all ones if there is no such cell.
            let [before_live, before_dying] =
                [live, dying].map(|bits| !bits & bits.wrapping_sub(1));
            let run = dying & before_live;
            if run == 0 {
                (self.is_open, live) = (false, live & !before_dying);
                continue;
            }
            let end = first + run.ilog2() + 1;
            match self.on_entry.last_mut() {
                Some(last) if self.is_open => last.end = end,
                _ => self.on_entry.push(first + run.trailing_zeros()..end),
            }
            (self.is_open, dying) = (true, dying & !run);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_pass_over_empty_cells_and_words_but_no_live_cell() {
        let mut endings = Endings::default();
        endings.add(0, 0b1001_0101, 0b0110_0000);
        endings.add(128, 0, 0);
        endings.add(256, 0b10, 1 << 127);
        endings.add(384, 1 | 1 << 127, 0);
        assert_eq!(endings.on_entry, [0..5, 7..258, 384..512]);
    }
}
