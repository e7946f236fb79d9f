//! Which temporaries each block needs on entry.
//!
//! Sets are sorted vectors: a long procedure has many temporaries, but few at any one point.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::backwards::Backwards;
use super::graph::{Block, BlockId, Exit, Graph, Operand, Temp};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct TempSet(SmallVec<[Temp; 6]>);

/// The derived one would copy element by element.
impl Clone for TempSet {
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl TempSet {
    pub fn contains(&self, temp: Temp) -> bool {
        self.0.binary_search(&temp).is_ok()
    }

    /// Returns whether it is new.
    pub fn insert(&mut self, temp: Temp) -> bool {
        self.0.binary_search(&temp).map_err(|index| self.0.insert(index, temp)).is_err()
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, temp: Temp) -> bool {
        self.0.binary_search(&temp).map(|index| self.0.remove(index)).is_ok()
    }

    pub fn iter(&self) -> impl Iterator<Item = Temp> {
        self.0.iter().copied()
    }
}

pub struct Liveness {
    /// For each block, without its parameters.
    on_entry: Vec<TempSet>,
    /// For each block, those of its parameters that it needs.
    parameters: Vec<TempSet>,
    /// The most temporaries that are live at once.
    pub peak: usize,
    /// No set grows beyond this. Its oldest temporaries are crowded out, and then count nowhere.
    most: usize,
    crowded_out: FxHashSet<Temp>,
    /// The parameters of the entry and the closure, which are never crowded out.
    arguments: TempSet,
}

impl Liveness {
    /// `order` is a reverse postorder.
    pub fn of(graph: &Graph, order: &[BlockId]) -> Self {
        Self::of_at_most(usize::MAX, graph, order).0
    }

    /// Also gives the temporaries without which no more than `most` are live at once. If there are
    /// any, the liveness is of no use.
    pub fn of_at_most(most: usize, graph: &Graph, order: &[BlockId]) -> (Self, Vec<Temp>) {
        let empty = vec![TempSet::default(); graph.blocks.len()];
        let (crowded_out, mut arguments) = (FxHashSet::default(), TempSet::default());
        graph.blocks[0]
            .parameters
            .iter()
            .chain(&graph.closure)
            .for_each(|&it| _ = arguments.insert(it));
        let mut liveness = Self {
            on_entry: empty.clone(),
            parameters: empty,
            peak: 0,
            most,
            crowded_out,
            arguments,
        };
        Backwards::new(graph, order).settle(|id| liveness.update(id, &graph.blocks[id]));
        let mut crowded_out: Vec<_> = liveness.crowded_out.drain().collect();
        crowded_out.sort_unstable();
        (liveness, crowded_out)
    }

    /// Returns whether the block needs more than was known.
    fn update(&mut self, id: BlockId, block: &Block) -> bool {
        let mut live = self.after(block);
        if !self.crowded_out.is_empty() {
            live.0.retain(|temp| !self.crowded_out.contains(temp));
        }
        self.add_uses(&mut live, &block.exit_operands);
        for instruction in block.instructions.iter().rev() {
            instruction.result.map(|result| live.remove(result));
            self.add_uses(&mut live, &instruction.operands);
        }
        for &parameter in block.parameters.iter().filter(|&&parameter| live.remove(parameter)) {
            self.parameters[id].insert(parameter);
        }
        let has_grown = live.iter().any(|temp| !self.on_entry[id].contains(temp));
        self.on_entry[id] = live;
        has_grown
    }

    #[inline]
    fn add_uses(&mut self, live: &mut TempSet, operands: &[Operand]) {
        for temp in operands.iter().filter_map(Operand::temp) {
            if self.crowded_out.is_empty() || !self.crowded_out.contains(&temp) {
                live.insert(temp);
            }
            self.thin(live);
        }
        self.thin(live);
        self.peak = self.peak.max(live.0.len());
    }

    #[inline]
    fn thin(&mut self, live: &mut TempSet) {
        if live.0.len() > self.most {
            let oldest = live.iter().filter(|&temp| !self.arguments.contains(temp));
            self.crowded_out.extend(oldest.take(live.0.len() - self.most / 2));
            live.0.retain(|temp| !self.crowded_out.contains(temp));
        }
    }

    pub fn on_entry(&self, block: BlockId) -> &TempSet {
        &self.on_entry[block]
    }

    pub fn needs_parameter(&self, block: BlockId, parameter: Temp) -> bool {
        self.parameters[block].contains(parameter)
    }

    /// What the block's successors need, but for the result of its exit.
    fn after(&self, block: &Block) -> TempSet {
        let successors = block.successors();
        let mut live =
            successors.first().map(|&next| self.on_entry[next].clone()).unwrap_or_default();
        if let Exit::Branch { result: Some(result), .. } = block.exit {
            live.remove(result);
        }
        successors
            .iter()
            .skip(1)
            .flat_map(|&next| self.on_entry[next].iter())
            .for_each(|temp| _ = live.insert(temp));
        live
    }

    pub fn before_exit(&self, block: &Block) -> TempSet {
        let mut live = self.after(block);
        block.exit_operands.iter().filter_map(Operand::temp).for_each(|temp| _ = live.insert(temp));
        live
    }
}
