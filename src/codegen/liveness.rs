//! Which temporaries each block needs on entry.
//!
//! Sets are sorted vectors: a long procedure has many temporaries, but few at any one point.

use smallvec::SmallVec;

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
}

impl Liveness {
    /// `order` is a reverse postorder.
    pub fn of(graph: &Graph, order: &[BlockId]) -> Self {
        let empty = vec![TempSet::default(); graph.blocks.len()];
        let mut liveness = Self { on_entry: empty.clone(), parameters: empty, peak: 0 };
        let mut predecessors = vec![SmallVec::<[BlockId; 2]>::new(); graph.blocks.len()];
        for &id in order {
            graph.blocks[id].successors().into_iter().for_each(|next| predecessors[next].push(id));
        }
        let mut stale = vec![true; graph.blocks.len()];
        while order.iter().any(|&id| stale[id]) {
            for &id in order.iter().rev() {
                if std::mem::take(&mut stale[id]) && liveness.update(id, &graph.blocks[id]) {
                    predecessors[id].iter().for_each(|&before| stale[before] = true);
                }
            }
        }
        liveness
    }

    fn update(&mut self, id: BlockId, block: &Block) -> bool {
        let mut live = self.before_exit(block);
        for instruction in block.instructions.iter().rev() {
            self.peak = self.peak.max(live.0.len());
            instruction.result.map(|result| live.remove(result));
            instruction
                .operands
                .iter()
                .filter_map(Operand::temp)
                .for_each(|temp| _ = live.insert(temp));
        }
        self.peak = self.peak.max(live.0.len());
        for &parameter in block.parameters.iter().filter(|&&parameter| live.remove(parameter)) {
            self.parameters[id].insert(parameter);
        }
        std::mem::replace(&mut self.on_entry[id], live) != self.on_entry[id]
    }

    pub fn on_entry(&self, block: BlockId) -> &TempSet {
        &self.on_entry[block]
    }

    pub fn needs_parameter(&self, block: BlockId, parameter: Temp) -> bool {
        self.parameters[block].contains(parameter)
    }

    pub fn before_exit(&self, block: &Block) -> TempSet {
        let successors = block.successors();
        let mut live =
            successors.first().map(|&next| self.on_entry[next].clone()).unwrap_or_default();
        if let Exit::Branch { result: Some(result), .. } = block.exit {
            live.remove(result);
        }
        let others = successors.iter().skip(1).flat_map(|&next| self.on_entry[next].iter());
        for temp in others.chain(block.exit_operands.iter().filter_map(Operand::temp)) {
            live.insert(temp);
        }
        live
    }
}
