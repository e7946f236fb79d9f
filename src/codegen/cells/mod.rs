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
//! Cost:   a load and a check of its type at each use, and a store to empty it on each path on which
//!         it is needed no more.

mod lifetimes;

use lifetimes::{Access, Endings};
use rustc_hash::FxHashMap;

use super::graph::{Action, BlockId, Exit, Graph, Instruction, Op, Operand, Temp};
use super::liveness::Liveness;
use super::order;

pub const MOST_LIVE: usize = 96;
/// Only calls and allocations have more operands than this, and they take them from anywhere.
const MOST_LOADED: usize = 8;

struct Rewriter<'a> {
    graph: &'a mut Graph,
    cells: FxHashMap<Temp, u32>,
    /// For a parameter in a cell, another that takes its next value. A jump assigns all at once.
    arriving: FxHashMap<Temp, u32>,
    /// For each access to a cell in the rest of the block, last first: is the value needed after it?
    needed: Vec<bool>,
    instructions: Vec<Instruction>,
}

/// Returns the order and the liveness of the graph as it is then.
pub fn relieve(graph: &mut Graph) -> (Vec<BlockId>, Liveness) {
    let order = order::reverse_postorder(graph);
    let (liveness, crowded_out) = Liveness::of_at_most(MOST_LIVE, graph, &order);
    if crowded_out.is_empty() {
        return (order, liveness);
    }
    let cells = number(graph, &order, crowded_out);
    let mut endings = lifetimes::endings(graph, &order, &cells);
    let parameters: Vec<_> = graph.blocks.iter().map(|block| block.parameters.clone()).collect();
    let in_cells = parameters.iter().flatten().copied().filter(|it| cells.contains_key(it));
    let arriving: FxHashMap<_, _> = in_cells.zip(cells.len() as u32..).collect();
    graph.cells = (cells.len() + arriving.len()) as u32;
    let (needed, instructions) = Default::default();
    let mut rewriter = Rewriter { graph, cells, arriving, needed, instructions };
    for &id in &order {
        rewriter.begin(id, std::mem::take(&mut endings[id]), &parameters[id]);
        rewriter.instructions(id);
        rewriter.exit(id, &parameters);
    }
    let liveness = Liveness::of(graph, &order);
    (order, liveness)
}

/// In the order of their last uses, so that those which one branch needs lie together.
fn number(graph: &Graph, order: &[BlockId], mut temps: Vec<Temp>) -> FxHashMap<Temp, u32> {
    let uses = order.iter().flat_map(|&id| graph.blocks[id].operands()).filter_map(Operand::temp);
    let last_use: FxHashMap<Temp, usize> = uses.zip(0..).collect();
    temps.sort_unstable_by_key(|temp| last_use[temp]);
    temps.into_iter().zip(0..).collect()
}

impl Rewriter<'_> {
    fn begin(&mut self, id: BlockId, endings: Endings, parameters: &[Temp]) {
        self.instructions.extend(endings.on_entry.into_iter().map(Instruction::empty_cells));
        let mut dead = endings.within;
        for (temp, access) in lifetimes::accesses(&self.graph.blocks[id]) {
            self.needed.extend(self.cells.get(&temp).map(|&cell| match access {
                Access::Read => !dead.remove(&cell),
                Access::Write => dead.insert(cell),
            }));
        }
        for parameter in parameters {
            if let Some(&arrived) = self.arriving.get(parameter) {
                if self.is_needed() {
                    self.store(self.cells[parameter], Operand::Cell(arrived));
                }
                self.store(arrived, Operand::Word(0));
            }
        }
        self.graph.blocks[id].parameters.retain(|parameter| !self.arriving.contains_key(parameter));
    }

    /// Steps over one access to a cell.
    fn is_needed(&mut self) -> bool {
        self.needed.pop().expect("`begin` has seen each access")
    }

    fn instructions(&mut self, id: BlockId) {
        for mut instruction in std::mem::take(&mut self.graph.blocks[id].instructions) {
            let mut spent = self.load(&mut instruction.operands);
            if let Action::Call(call) = &mut instruction.action {
                call.spent_cells = std::mem::take(&mut spent).into();
            }
            let cell = instruction.result.and_then(|result| self.cells.get(&result).copied());
            let result = cell.map(|_| *instruction.result.insert(self.graph.temp()));
            self.instructions.push(instruction);
            spent.into_iter().for_each(|spent| self.store(spent, Operand::Word(0)));
            if let Some((cell, result)) = cell.zip(result)
                && self.is_needed()
            {
                self.store(cell, result.into());
            }
        }
    }

    fn exit(&mut self, id: BlockId, parameters: &[Vec<Temp>]) {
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
            let Some(&cell) = self.cells.get(&temp) else { continue };
            if !self.is_needed() {
                spent.push(cell);
            }
            *operand = Operand::Cell(cell);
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
