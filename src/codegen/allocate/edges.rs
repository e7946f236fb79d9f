//! The edges between blocks: the first into a block sets its state, and the others conform.

use rustc_hash::FxHashMap;

use super::{Allocator, Moves, shuffle};
use crate::codegen::graph::{Action, BlockId, Graph, Operand, Temp, Test};
use crate::codegen::liveness::TempSet;
use crate::codegen::machine::{Label, Step};
use crate::codegen::order;
use crate::datum::Site;

/// What the likely blocks of a loop do.
#[derive(Clone, Default)]
pub enum Loop {
    /// The block heads no loop, or one with another inside.
    #[default]
    None,
    Calls,
    /// It makes no call, and these are its operands.
    Uses(TempSet),
}

/// About how many registers the turn of a loop needs for its own values.
const WORKING_REGISTERS: usize = 4;

/// For each block, the loop that it heads.
pub fn loops(graph: &Graph, likely: &[BlockId]) -> Vec<Loop> {
    let position = order::positions(graph, likely);
    let (mut loops, mut last_call, mut last_header) =
        (vec![Loop::None; graph.blocks.len()], None, 0);
    let mut ends = FxHashMap::default();
    for (here, &id) in likely.iter().enumerate() {
        let block = &graph.blocks[id];
        if block.instructions.iter().any(|it| matches!(it.action, Action::Call(_))) {
            last_call = Some(here);
        }
        for header in block.successors().into_iter().filter(|&next| position[next] <= here) {
            if last_call.is_some_and(|call| position[header] <= call) {
                loops[header] = Loop::Calls;
                ends.remove(&header);
            } else if position[header] >= last_header {
                last_header = position[header];
                ends.insert(header, here);
            }
        }
    }
    for (header, end) in ends {
        let mut used = TempSet::default();
        for block in likely[position[header]..=end].iter().map(|&id| &graph.blocks[id]) {
            block.operands().filter_map(Operand::temp).for_each(|temp| _ = used.insert(temp));
        }
        loops[header] = Loop::Uses(used);
    }
    loops
}

impl Allocator<'_> {
    pub(super) fn jump(&mut self, target: BlockId, arguments: &[Operand]) {
        if self.on_entry[target].is_none() {
            self.settle(target, arguments);
        }
        self.conform(target, arguments);
        self.steps.push(Step::Jump(self.label(target)));
    }

    pub(super) fn branch(
        &mut self,
        test: Test,
        result: Option<Temp>,
        operands: &[Operand],
        [yes, no]: [BlockId; 2],
        site: Option<Site>,
    ) {
        let places = self.load_all(operands);
        let undo = test.undoing().filter(|_| self.may_overwrite(operands, result, yes));
        let (register, yes, no) = if let (Some(op), Some(result)) = (undo, result) {
            let undo =
                Step::Op { op, result: Some(places[0]), operands: places.clone(), site: None };
            let no = self.stub(no, Some(undo));
            self.state.forget(result);
            operands[0].temp().inspect(|&first| self.state.forget(first));
            self.state.assign(places[0], result);
            self.latest[result.index()] = Some(places[0]);
            (Some(places[0]), self.edge(yes), no)
        } else {
            let register = result.map(|result| self.define(result, operands));
            let yes = self.edge(yes);
            result.inspect(|&result| self.state.forget(result));
            (register, yes, self.edge(no))
        };
        self.steps.push(Step::Branch {
            test,
            result: register,
            operands: places,
            when: false,
            target: no,
            site,
        });
        self.steps.push(Step::Jump(yes));
    }

    /// Whether an overflow-checked sum should overwrite the register of its first operand, as suits
    /// a loop's counter. Only the overflow path needs the old value, and gets it back by undoing
    /// the operation.
    fn may_overwrite(&self, operands: &[Operand], result: Option<Temp>, yes: BlockId) -> bool {
        let (&[Operand::Temp(first), second], Some(result)) = (operands, result) else {
            return false;
        };
        second != first.into()
            && !self.liveness.on_entry(yes).contains(first)
            && self.hinted_register(result) == self.state.register_of(first)
    }

    /// The label for one arm of a branch: the target's own, unless values must move on the way.
    fn edge(&mut self, target: BlockId) -> Label {
        if self.on_entry[target].is_some() {
            return self.stub(target, None);
        }
        let mut state = self.state.clone();
        state.retain(|temp| self.liveness.on_entry(target).contains(temp));
        self.on_entry[target] = Some(state);
        self.label(target)
    }

    /// Code out of line that takes the `first` step and goes to the target.
    fn stub(&mut self, target: BlockId, first: Option<Step>) -> Label {
        let (stub, state) = (Label::Local(self.next_label), self.state.clone());
        self.next_label += 1;
        let start = self.steps.len();
        self.steps.push(Step::Label(stub));
        self.steps.extend(first);
        self.jump(target, &[]);
        self.stubs.extend(self.steps.drain(start..));
        self.state = state;
        stub
    }

    /// Decides where the target's values will be: as far as possible, where they are.
    fn settle(&mut self, target: BlockId, arguments: &[Operand]) {
        let live = self.liveness.on_entry(target);
        let ahead = std::mem::take(&mut self.loops[target]);
        // What a loop would save on every turn is saved once, before it.
        let is_crowded = live.iter().count() + arguments.len() + WORKING_REGISTERS
            > self.registers.general.into();
        let leaves_register = |temp| match &ahead {
            Loop::None => false,
            Loop::Calls => true,
            Loop::Uses(used) => is_crowded && !used.contains(temp),
        };
        self.save(|temp| live.contains(temp) && leaves_register(temp));
        let mut state = self.state.clone();
        state.retain(|temp| live.contains(temp));
        for (_, temp) in state.in_registers().filter(|&(_, temp)| leaves_register(temp)) {
            state.release_register(temp);
        }

        let parameters = self.graph.blocks[target].parameters.iter().zip(arguments);
        let mut homeless = Vec::new();
        for (&parameter, argument) in
            parameters.filter(|&(&parameter, _)| self.liveness.needs_parameter(target, parameter))
        {
            match argument.temp().and_then(|temp| self.state.register_of(temp)) {
                Some(register) if state.is_free(register) => state.assign(register, parameter),
                _ => homeless.push(parameter),
            }
        }
        for parameter in homeless {
            match self.free_register(&state, parameter) {
                Some(register) => state.assign(register, parameter),
                None => {
                    state.assign_slot(parameter);
                    state.words = state.words.max(state.words_needed(self.registers));
                }
            }
        }
        // And what it would load on every turn is loaded before it, as far as the registers go.
        if let Loop::Uses(used) = &ahead {
            for temp in used.iter().filter(|&temp| live.contains(temp)) {
                let taken =
                    state.in_registers().filter(|(_, held)| held.is_float() == temp.is_float());
                if state.register_of(temp).is_none()
                    && taken.count() + WORKING_REGISTERS < self.registers.general.into()
                    && let Some(register) = self.free_register(&state, temp)
                {
                    state.assign(register, temp);
                }
            }
        }
        state
            .in_registers()
            .for_each(|(register, temp)| self.latest[temp.index()] = Some(register));
        self.on_entry[target] = Some(state);
    }

    fn conform(&mut self, target: BlockId, arguments: &[Operand]) {
        let wanted = self.on_entry[target].take().expect("the target has been settled");
        self.resize(self.state.words.max(wanted.words));
        let parameters = &self.graph.blocks[target].parameters;
        let source = |temp: Temp| {
            parameters.iter().position(|&each| each == temp).map_or(temp.into(), |at| arguments[at])
        };

        let mut moves = Moves::new();
        wanted.in_registers().for_each(|(to, temp)| moves.push((to, self.place(source(temp)))));
        for (slot, temp) in wanted.in_slots() {
            if !source(temp).temp().is_some_and(|source| self.state.holds(slot, source)) {
                moves.push((self.state.frame_place(slot), self.place(source(temp))));
            }
        }
        shuffle(&mut moves, self.steps);
        self.resize(wanted.words);
        self.on_entry[target] = Some(wanted);
    }
}
