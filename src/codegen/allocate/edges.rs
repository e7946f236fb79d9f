//! The edges between blocks: the first into a block sets its state, and the others conform.

use super::{Allocator, Moves, State, shuffle};
use crate::codegen::graph::{Action, BlockId, Graph, Operand, Temp, Test};
use crate::codegen::machine::{Label, Step};
use crate::codegen::order;
use crate::datum::Site;

/// For each block, whether it heads a loop with a call among its `likely` blocks.
pub fn loops_with_calls(graph: &Graph, likely: &[BlockId]) -> Vec<bool> {
    let position = order::positions(graph, likely);
    let (mut loop_calls, mut last_call) = (vec![false; graph.blocks.len()], None);
    for &id in likely {
        let block = &graph.blocks[id];
        if block
            .instructions
            .iter()
            .any(|instruction| matches!(instruction.action, Action::Call(_)))
        {
            last_call = Some(position[id]);
        }
        for header in block.successors() {
            loop_calls[header] |= last_call.is_some_and(|call| position[header] <= call);
        }
    }
    loop_calls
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
        // What a loop would save on every turn is saved once, before it.
        if self.loop_calls[target] {
            self.save(|temp| live.contains(temp));
        }
        let mut state = self.state.clone();
        state.retain(|temp| live.contains(temp));
        if self.loop_calls[target] {
            state.release_registers();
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
                moves.push((State::frame_place(slot, self.state.words), self.place(source(temp))));
            }
        }
        shuffle(&mut moves, self.steps);
        self.resize(wanted.words);
        self.on_entry[target] = Some(wanted);
    }
}
