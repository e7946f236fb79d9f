//! Gives some temporaries a fixed place in the frame, where a procedure has too many live at once.
//!
//! All later steps keep something for each live temporary in each block, and each slow path saves
//! and restores them all. A table of ten thousand calls would take gigabytes. A cell is no
//! temporary, so it costs only where it is used.
//!
//! Takes:  a graph from `lower`.
//! Gives:  one with at most about `MOST_LIVE` temporaries live at any point.
//! Sound:  a cell holds a value from the start, so the collector may always read it. It is part of
//!         the frame, so each run of a frame has its own.
//! Cost:   a load and a check of its type at each use. A cell is emptied after its last use, unless
//!         a loop goes back to that or a branch goes round it.

use rustc_hash::FxHashMap;

use super::graph::{Action, BlockId, Exit, Graph, Instruction, Op, Operand, Temp};
use super::liveness::Liveness;
use super::order;

pub const MOST_LIVE: usize = 96;
/// Only calls and allocations have more operands than this, and they take them from anywhere.
const MOST_LOADED: usize = 8;

struct Cell {
    number: u32,
    /// The position in the order of its first definition, and that of its last use with the number of
    /// uses there.
    defined: usize,
    last_use: (usize, usize),
}

struct Rewriter<'a> {
    graph: &'a mut Graph,
    cells: FxHashMap<Temp, Cell>,
    /// For a parameter in a cell, another that takes its next value. A jump assigns all at once.
    arriving: FxHashMap<Temp, u32>,
    position: usize,
    /// The position of the innermost loop that may hold the block at hand.
    loop_start: Option<usize>,
    instructions: Vec<Instruction>,
}

/// Returns the order and the liveness of the graph as it is then.
pub fn relieve(graph: &mut Graph) -> (Vec<BlockId>, Liveness) {
    let order = order::reverse_postorder(graph);
    let (liveness, crowded_out) = Liveness::of_at_most(MOST_LIVE, graph, &order);
    if crowded_out.is_empty() {
        return (order, liveness);
    }
    let numbered = (0..)
        .zip(crowded_out)
        .map(|(number, temp)| (temp, Cell { number, defined: usize::MAX, last_use: (0, 0) }));
    let mut cells: FxHashMap<_, _> = numbered.collect();
    let (mut arriving, mut loop_ends) = (FxHashMap::default(), vec![None; order.len()]);
    let (position, mut count) = (order::positions(graph, &order), cells.len() as u32);
    for (here, block) in order.iter().map(|&id| &graph.blocks[id]).enumerate() {
        for &parameter in block.parameters.iter().filter(|parameter| cells.contains_key(parameter))
        {
            arriving.insert(parameter, count);
            count += 1;
        }
        for temp in block
            .instructions
            .iter()
            .filter_map(|it| it.result)
            .chain(block.parameters.iter().copied())
        {
            cells.entry(temp).and_modify(|cell| cell.defined = cell.defined.min(here));
        }
        for temp in block.operands().filter_map(Operand::temp) {
            cells.entry(temp).and_modify(|Cell { last_use, .. }| {
                *last_use = (here, 1 + if last_use.0 == here { last_use.1 } else { 0 });
            });
        }
        for next in block.successors().into_iter().filter(|&next| position[next] <= here) {
            loop_ends[position[next]] = Some(here);
        }
    }
    graph.cells = count;
    let parameters: Vec<_> = graph.blocks.iter().map(|block| block.parameters.clone()).collect();
    let mut rewriter = Rewriter {
        graph,
        cells,
        arriving,
        position: 0,
        loop_start: None,
        instructions: Vec::new(),
    };
    let mut open_loops = Vec::new();
    for (here, &id) in order.iter().enumerate() {
        while open_loops.pop_if(|&mut (_, end)| end < here).is_some() {}
        open_loops.extend(loop_ends[here].map(|end| (here, end)));
        (rewriter.position, rewriter.loop_start) =
            (here, open_loops.last().map(|&(start, _)| start));
        rewriter.block(id, &parameters);
    }
    let liveness = Liveness::of(graph, &order);
    (order, liveness)
}

impl Rewriter<'_> {
    fn block(&mut self, id: BlockId, parameters: &[Vec<Temp>]) {
        for parameter in
            parameters[id].iter().filter(|it| self.arriving.contains_key(it)).collect::<Vec<_>>()
        {
            let arrived = self.arriving[parameter];
            self.store(self.cells[parameter].number, Operand::Cell(arrived));
            self.store(arrived, Operand::Word(0));
        }
        self.graph.blocks[id].parameters.retain(|parameter| !self.arriving.contains_key(parameter));
        for mut instruction in std::mem::take(&mut self.graph.blocks[id].instructions) {
            let spent = self.load(&mut instruction.operands);
            let cell = instruction
                .result
                .and_then(|result| self.cells.get(&result))
                .map(|cell| cell.number);
            let result = cell.map(|_| *instruction.result.insert(self.graph.temp()));
            self.instructions.push(instruction);
            spent.into_iter().for_each(|spent| self.store(spent, Operand::Word(0)));
            cell.zip(result).into_iter().for_each(|(cell, result)| self.store(cell, result.into()));
        }
        let mut operands = std::mem::take(&mut self.graph.blocks[id].exit_operands);
        if let Exit::Jump(target) = self.graph.blocks[id].exit {
            for (parameter, mut argument) in
                parameters[target].iter().zip(std::mem::take(&mut operands))
            {
                self.load(std::slice::from_mut(&mut argument));
                match self.arriving.get(parameter) {
                    Some(&cell) => self.store(cell, argument),
                    None => operands.push(argument),
                }
            }
        } else {
            self.load(&mut operands);
        }
        let block = &mut self.graph.blocks[id];
        (block.instructions, block.exit_operands) =
            (self.instructions.drain(..).collect(), operands);
    }

    /// Takes operands out of their cells if they are few. If not, gives the cells that are spent
    /// once they have been used in place.
    fn load(&mut self, operands: &mut [Operand]) -> Vec<u32> {
        let (mut spent, are_few) = (Vec::new(), operands.len() <= MOST_LOADED);
        for operand in operands {
            let Operand::Temp(temp) = *operand else { continue };
            let Some(Cell { number, defined, last_use }) = self.cells.get_mut(&temp) else {
                continue;
            };
            last_use.1 -= usize::from(last_use.0 == self.position);
            if last_use.1 == 0 && self.loop_start.is_none_or(|start| start < *defined) {
                spent.push(*number);
            }
            *operand = Operand::Cell(*number);
            if are_few {
                let loaded = self.graph.temp();
                if self.graph.likely_floats.contains(&temp) {
                    self.graph.likely_floats.insert(loaded);
                }
                self.push(Action::Move, Some(loaded), &[std::mem::replace(operand, loaded.into())]);
                spent.pop().into_iter().for_each(|cell| self.store(cell, Operand::Word(0)));
            }
        }
        spent
    }

    fn store(&mut self, cell: u32, value: Operand) {
        self.push(Action::Op(Op::StoreCell), None, &[value, Operand::Cell(cell)]);
    }

    fn push(&mut self, action: Action, result: Option<Temp>, operands: &[Operand]) {
        let operands = operands.into();
        self.instructions.push(Instruction { action, result, operands, site: None });
    }
}
