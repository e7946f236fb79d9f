//! Gives temporaries registers and frame slots, in one pass over the blocks in layout order.
//!
//! After Burger, Waddell and Dybvig: a value is saved only when a call is about to destroy it,
//! restored only when it is used, and arguments are shuffled greedily. A frame is made the same
//! way, so a path without calls has none, and the frame of each call is as small as it can be,
//! which is what a capture copies.
//!
//! The first path to reach a block decides where its values are. Likely paths come first, so slow
//! paths and the back edges of loops do the moving.

mod edges;
mod shuffle;
mod state;

use shuffle::{Moves, shuffle};
use smallvec::SmallVec;
use state::State;

use super::graph::{Action, Block, BlockId, Call, Exit, Graph, Instruction, Op, Operand, Temp};
use super::liveness::{Liveness, TempSet};
use super::machine::{CLOSURE, FLOAT_SCRATCH, Label, Place, Places, RESULT, Registers, Step};
use super::order;
use crate::datum::meter;
use crate::layout::context::{REGISTER_ARGUMENTS, slot_offset};

/// Where a temporary will be wanted.
#[derive(Clone, Copy)]
enum Hint {
    Register(Place),
    /// Wherever this parameter of a block is.
    Parameter(Temp),
}

struct Allocator<'a> {
    graph: &'a Graph,
    liveness: &'a Liveness,
    registers: Registers,
    hints: Vec<Option<Hint>>,
    /// The register that each temporary had last.
    latest: Vec<Option<Place>>,
    /// For each block, the loop that it heads.
    loops: Vec<edges::Loop>,
    on_entry: Vec<Option<State>>,
    state: State,
    steps: &'a mut Vec<Step>,
    /// The moves of edges that have no block of their own.
    stubs: Vec<Step>,
    first_label: u32,
    next_label: u32,
}

/// Appends to `steps`. Takes local labels from `next_label` on, and advances it.
pub fn allocate(
    graph: &Graph,
    order: &[BlockId],
    liveness: &Liveness,
    registers: Registers,
    next_label: &mut u32,
    steps: &mut Vec<Step>,
) {
    steps.reserve(6 * order.len());
    let (layout, likely) = order::layout(graph, order);
    let mut allocator = Allocator {
        graph,
        liveness,
        registers,
        hints: hints(graph, &layout[..likely]),
        latest: vec![None; graph.temp_bound as usize],
        loops: edges::loops(graph, &layout[..likely]),
        on_entry: vec![None; graph.blocks.len()],
        state: State::default(),
        steps,
        stubs: Vec::new(),
        first_label: *next_label,
        next_label: *next_label + graph.blocks.len() as u32,
    };
    allocator.receive_arguments();
    layout.iter().for_each(|&id| allocator.block(id));
    *next_label = allocator.next_label;
    allocator.steps.append(&mut allocator.stubs);
}

/// The register in which a call passes an operand, if it does.
fn argument_register(call: &Call, position: usize, count: usize) -> Option<Place> {
    if call.passes_closure && position + 1 == count {
        return Some(CLOSURE);
    }
    (position < REGISTER_ARGUMENTS).then_some(Place::Register(position as u8))
}

/// Each temporary's first use that cares where it is.
fn hints(graph: &Graph, likely: &[BlockId]) -> Vec<Option<Hint>> {
    let mut hints = vec![None; graph.temp_bound as usize];
    let mut suggest = |operands: &[Operand], wanted: &dyn Fn(usize) -> Option<Hint>| {
        for (position, operand) in operands.iter().enumerate() {
            if let Operand::Temp(temp) = operand {
                hints[temp.index()] = hints[temp.index()].or_else(|| wanted(position));
            }
        }
    };
    for block in likely.iter().map(|&id| &graph.blocks[id]) {
        for Instruction { action, result, operands, .. } in &block.instructions {
            match action {
                Action::Call(call) => suggest(operands, &|at| {
                    argument_register(call, at, operands.len()).map(Hint::Register)
                }),
                Action::Move => suggest(operands, &|_| result.map(Hint::Parameter)),
                _ => {}
            }
        }
        let operands = &block.exit_operands;
        suggest(operands, &|at| match &block.exit {
            Exit::Return => Some(Hint::Register(RESULT)),
            Exit::TailCall(call) => argument_register(call, at, operands.len()).map(Hint::Register),
            Exit::Jump(target) => Some(Hint::Parameter(graph.blocks[*target].parameters[at])),
            _ => None,
        });
    }
    hints
}

impl Allocator<'_> {
    fn label(&self, block: BlockId) -> Label {
        Label::Local(self.first_label + block as u32)
    }

    fn receive_arguments(&mut self) {
        for (position, &parameter) in self.graph.blocks[0].parameters.iter().enumerate() {
            self.state.assign(Place::Register(position as u8), parameter);
        }
        self.graph.closure.inspect(|&closure| self.state.assign(CLOSURE, closure));
        self.state.retain(|temp| {
            self.liveness.on_entry(0).contains(temp) || self.liveness.needs_parameter(0, temp)
        });
        self.on_entry[0] = Some(self.state.clone());
    }

    fn block(&mut self, id: BlockId) {
        let block = &self.graph.blocks[id];
        self.state = self.on_entry[id].clone().expect("the layout puts a predecessor first");
        let before = self.steps.len() + self.stubs.len();
        self.steps.push(Step::Label(self.label(id)));
        if !block.instructions.is_empty() {
            self.instructions(block);
        }
        self.exit(block);
        let steps = (self.steps.len() + self.stubs.len()).saturating_sub(before);
        meter::spend(steps * size_of::<Step>() + self.state.bytes());
    }

    fn instructions(&mut self, block: &Block) {
        // For each instruction, from the last: the operands and the result that die with it.
        let mut live = self.liveness.before_exit(block);
        let mut deaths = SmallVec::<[TempSet; 2]>::new();
        for instruction in block.instructions.iter().rev() {
            let mut dying = TempSet::default();
            instruction
                .result
                .filter(|&result| !live.remove(result))
                .map(|unused| dying.insert(unused));
            let last_uses = instruction
                .operands
                .iter()
                .filter_map(Operand::temp)
                .filter(|&temp| live.insert(temp));
            last_uses.for_each(|temp| _ = dying.insert(temp));
            deaths.push(dying);
        }
        for (instruction, dying) in block.instructions.iter().zip(deaths.iter().rev()) {
            self.instruction(instruction, dying);
            dying.iter().for_each(|temp| self.state.forget(temp));
        }
    }

    fn exit(&mut self, block: &Block) {
        let operands = &block.exit_operands;
        match &block.exit {
            Exit::Unreachable => self.steps.push(Step::Unreachable),
            Exit::Return => {
                shuffle(&mut Moves::from_slice(&[(RESULT, self.place(operands[0]))]), self.steps);
                self.resize(0);
                self.steps.push(Step::Return);
            }
            Exit::TailCall(call) => {
                let count = self.pass_arguments(call, operands);
                self.resize(0);
                self.steps.push(Step::Call {
                    callee: call.callee,
                    count,
                    descriptor: None,
                    site: call.site.clone(),
                });
            }
            Exit::Jump(target) => self.jump(*target, operands),
            &Exit::Branch { test, result, yes, no } => {
                self.branch(test, result, operands, [yes, no], block.exit_site.clone())
            }
            Exit::Inline { .. } => unreachable!("`versions` expands every primitive"),
        }
    }

    fn instruction(
        &mut self,
        Instruction { action, result, operands, site }: &Instruction,
        dying: &TempSet,
    ) {
        match (action, *result) {
            (Action::Move, Some(result)) => match operands[0] {
                _ if dying.contains(result) => {}
                Operand::Temp(source) if dying.contains(source) => {
                    self.state.rename(source, result)
                }
                source => {
                    let to = self.define(result, operands);
                    self.steps.push(Step::Move { to, from: self.place(source) });
                }
            },
            (&Action::Op(op), result) => {
                // An object may have more words than there are registers.
                let places = match op {
                    Op::Allocate { .. } => None,
                    _ => Some(self.load_all(operands)),
                };
                if places.is_some() {
                    dying.iter().for_each(|temp| self.state.release_register(temp));
                }
                let result = result.map(|result| {
                    self.define(result, if places.is_some() { operands } else { &[] })
                });
                let operands = places.unwrap_or_else(|| {
                    operands.iter().map(|&operand| self.place(operand)).collect()
                });
                self.steps.push(Step::Op { op, result, operands, site: site.clone() });
            }
            (Action::Call(call), result) => {
                self.save(|temp| !dying.contains(temp));
                self.resize(self.state.words.max(self.registers.frame_alignment));
                let count = self.pass_arguments(call, operands);
                for &cell in &call.spent_cells {
                    let to = self.state.cell_place(cell);
                    self.steps.push(Step::Move { to, from: Place::Word(0) });
                }
                self.state.release_registers();
                dying.iter().for_each(|temp| self.state.forget(temp));
                let (descriptor, site) =
                    (Some(self.state.descriptor(call.takes_several)), call.site.clone());
                self.steps.push(Step::Call { callee: call.callee, count, descriptor, site });
                result.inspect(|&result| self.state.assign(RESULT, result));
            }
            (Action::ReserveFrame(slots), _) => {
                self.state.cells = self.graph.cells;
                self.resize((slots + 1).next_multiple_of(self.registers.frame_alignment))
            }
            (Action::Move | Action::Inline(_), _) => {
                unreachable!("`versions` leaves no such instruction")
            }
        }
    }

    /// Returns the number of arguments.
    fn pass_arguments(&mut self, call: &Call, operands: &[Operand]) -> u32 {
        let mut moves = Moves::new();
        for (position, &operand) in operands.iter().enumerate() {
            let from = self.place(operand);
            match argument_register(call, position, operands.len()) {
                Some(register) => moves.push((register, from)),
                None => {
                    let op = Op::StoreArgument(position as u32);
                    self.steps.push(Step::Op {
                        op,
                        result: None,
                        operands: [from].into_iter().collect(),
                        site: None,
                    });
                }
            }
        }
        shuffle(&mut moves, self.steps);
        operands.len() as u32 - u32::from(call.passes_closure)
    }

    fn place(&self, operand: Operand) -> Place {
        match operand {
            Operand::Temp(temp) => self.state.place_of(temp),
            Operand::Word(bits) => Place::Word(bits),
            Operand::Slot(slot) => Place::Context(slot_offset(slot) as u32),
            Operand::Code(procedure) => Place::Code(procedure),
            Operand::Field(offset) => Place::Context(offset),
            Operand::Cell(cell) => self.state.cell_place(cell),
        }
    }

    /// Brings the temporaries among the operands into registers.
    fn load_all(&mut self, operands: &[Operand]) -> Places {
        for temp in operands.iter().filter_map(Operand::temp) {
            let register = self.state.register_of(temp).unwrap_or_else(|| {
                let to = self.take_register(temp, operands);
                self.steps.push(Step::Move { to, from: self.state.place_of(temp) });
                to
            });
            self.state.assign(register, temp);
        }
        operands.iter().map(|&operand| self.place(operand)).collect()
    }

    fn define(&mut self, temp: Temp, spared: &[Operand]) -> Place {
        self.state.forget(temp);
        let register = self.take_register(temp, spared);
        self.state.assign(register, temp);
        register
    }

    /// Finds a register for `temp`, if need be by evicting one that is not `spared`.
    fn take_register(&mut self, temp: Temp, spared: &[Operand]) -> Place {
        let register = self.free_register(&self.state, temp).unwrap_or_else(|| {
            let evictable = |&(_, held): &(Place, Temp)| {
                held.is_float() == temp.is_float() && !spared.contains(&held.into())
            };
            let (register, victim) = self
                .state
                .in_registers()
                .find(evictable)
                .expect("no operation takes every register");
            self.save(|held| held == victim);
            self.state.release_register(victim);
            register
        });
        self.latest[temp.index()] = Some(register);
        register
    }

    fn hinted_register(&self, temp: Temp) -> Option<Place> {
        let hints = std::iter::successors(self.hints[temp.index()], |hint| match hint {
            Hint::Parameter(parameter) => self.hints[parameter.index()],
            Hint::Register(_) => None,
        });
        let hinted = hints.take(4).find_map(|hint| match hint {
            Hint::Register(register) => Some(register),
            Hint::Parameter(parameter) => self.latest[parameter.index()],
        });
        hinted.filter(|register| matches!(register, Place::Float(_)) == temp.is_float())
    }

    /// The hinted register if it is free, or else the last one, which is least likely to be wanted.
    fn free_register(&self, state: &State, temp: Temp) -> Option<Place> {
        let (count, class): (u8, fn(u8) -> Place) = match temp.is_float() {
            true => (FLOAT_SCRATCH, Place::Float),
            false => (self.registers.general, Place::Register),
        };
        self.hinted_register(temp)
            .into_iter()
            .chain((0..count).rev().map(class))
            .find(|&register| state.is_free(register))
    }

    /// Gives the chosen temporaries that are in registers a copy in the frame, if they have none.
    fn save(&mut self, chosen: impl Fn(Temp) -> bool) {
        let mut saves = SmallVec::<[_; 8]>::new();
        for (register, temp) in self.state.in_registers().filter(|&(_, temp)| chosen(temp)) {
            if self.state.slot_of(temp).is_none() {
                saves.push((self.state.assign_slot(temp), register));
            }
        }
        if !saves.is_empty() {
            self.resize(self.state.words.max(self.state.words_needed(self.registers)));
        }
        self.steps.extend(
            saves
                .into_iter()
                .map(|(slot, from)| Step::Move { to: self.state.frame_place(slot), from }),
        );
    }

    fn resize(&mut self, to: u32) {
        let from = std::mem::replace(&mut self.state.words, to);
        if from != to {
            self.steps.push(Step::Resize { from, to });
        }
    }
}
