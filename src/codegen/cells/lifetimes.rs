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
    /// Those that it uses or assigns, and that are not needed after it.
    pub within: FxHashSet<u32>,
    /// No live cell has been met since the last range, so that may still grow.
    is_open: bool,
}

/// The cell of an assigned variable is written more than once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// What a block does to temporaries, from its end to its start.
pub fn accesses(block: &Block) -> impl Iterator<Item = (Temp, Access)> {
    fn reads(operands: &[Operand]) -> impl Iterator<Item = (Temp, Access)> {
        operands.iter().rev().filter_map(Operand::temp).map(|temp| (temp, Access::Read))
    }
    let write = |&temp: &Temp| (temp, Access::Write);
    let instructions = block.instructions.iter().rev();
    reads(&block.exit_operands)
        .chain(
            instructions.flat_map(move |it| it.result.iter().map(write).chain(reads(&it.operands))),
        )
        .chain(block.parameters.iter().rev().map(write))
}

/// Gives the endings of each block. `cells` are numbered from 0.
pub fn endings(graph: &Graph, order: &[BlockId], cells: &FxHashMap<Temp, u32>) -> Vec<Endings> {
    let backwards = Backwards::new(graph, order);
    let successors: Vec<_> = graph.blocks.iter().map(Block::successors).collect();
    let after =
        |live: &[Bits], id: BlockId| successors[id].iter().fold(0, |all, &next| all | live[next]);
    let mut endings = vec![Endings::default(); graph.blocks.len()];
    let mut words = vec![Vec::new(); cells.len().div_ceil(Bits::BITS as usize)];
    for &id in order {
        for (temp, access) in accesses(&graph.blocks[id]) {
            cells
                .get(&temp)
                .inspect(|&&cell| words[(cell / Bits::BITS) as usize].push((id, cell, access)));
        }
    }
    for (first, accesses) in (0..).step_by(Bits::BITS as usize).zip(words) {
        let bit = |cell: u32| 1 << (cell - first);
        let [mut touched, mut read_first, mut live, mut dying]: [Vec<Bits>; 4] =
            std::array::from_fn(|_| vec![0; graph.blocks.len()]);
        for &(id, cell, access) in &accesses {
            touched[id] |= bit(cell);
            match access {
                Access::Read => read_first[id] |= bit(cell),
                Access::Write => read_first[id] &= !bit(cell),
            }
        }
        backwards.settle(|id| {
            let needed = after(&live, id) & !touched[id] | read_first[id];
            std::mem::replace(&mut live[id], needed) != needed
        });
        for &(id, cell, _) in &accesses {
            if after(&live, id) & bit(cell) == 0 {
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
