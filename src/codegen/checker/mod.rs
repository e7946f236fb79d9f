//! Checks the register allocator's steps against its graph, by running both on symbols.
//!
//! After regalloc2's checker. A state is a set of facts, each saying that a location holds the
//! current value of a temporary or a constant. Moves copy facts, definitions and calls destroy
//! them, and where paths meet only the common ones remain. Every operand must then be where the
//! step reads it, and every slot that the collector will read must hold a tagged value.
//!
//! It shares neither liveness nor state with the allocator.

#[cfg(test)]
mod tests;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Action, BlockId, Call, Exit, Graph, Instruction, Op, Operand, Temp, Test};
use super::machine::{CLOSURE, Descriptor, FLOAT_SCRATCH, Label, Place, RESULT, Registers, Step};
use super::order;
use crate::layout::context::{REGISTER_ARGUMENTS, slot_offset};

type Checked<T = ()> = Result<T, String>;

macro_rules! require {
    ($holds:expr, $($fault:tt)*) => {{
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($fault)*));
        }
    }};
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Location {
    Register(Place),
    /// From the frame's oldest end.
    Slot(u32),
    Argument(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Symbol {
    Temp(Temp),
    /// A place that is only read.
    Constant(Place),
    Cell(u32),
}

impl From<Operand> for Symbol {
    fn from(operand: Operand) -> Self {
        Self::Constant(match operand {
            Operand::Temp(temp) => return Self::Temp(temp),
            Operand::Cell(cell) => return Self::Cell(cell),
            Operand::Word(bits) => Place::Word(bits),
            Operand::Slot(slot) => Place::Context(slot_offset(slot) as u32),
            Operand::Code(procedure) => Place::Code(procedure),
            Operand::Field(offset) => Place::Context(offset),
        })
    }
}

#[derive(Clone, Default)]
struct State {
    facts: FxHashSet<(Location, Symbol)>,
    frame_words: u32,
    /// How many of the oldest slots are cells.
    cells: u32,
}

impl State {
    /// None for a constant.
    fn locate(&self, place: Place) -> Checked<Option<Location>> {
        Ok(match place {
            Place::Word(_) | Place::Context(_) | Place::Code(_) => None,
            Place::Frame(slot) => {
                require!(slot + 2 <= self.frame_words, "{place:?} is outside the frame");
                Some(Location::Slot(self.frame_words - 2 - slot))
            }
            _ => Some(Location::Register(place)),
        })
    }

    fn cell_at(&self, location: Location) -> Option<u32> {
        let Location::Slot(slot) = location else { return None };
        (slot < self.cells).then_some(slot)
    }

    fn contents(&self, place: Place) -> Checked<Vec<Symbol>> {
        let Some(location) = self.locate(place)? else { return Ok(vec![Symbol::Constant(place)]) };
        if let Some(cell) = self.cell_at(location) {
            return Ok(vec![Symbol::Cell(cell)]);
        }
        Ok(self.facts.iter().filter(|fact| fact.0 == location).map(|fact| fact.1).collect())
    }

    fn write(&mut self, location: Location, contents: Vec<Symbol>) {
        self.facts.retain(|fact| fact.0 != location);
        self.facts.extend(contents.into_iter().map(|symbol| (location, symbol)));
    }

    fn expect_at(&self, location: Location, operand: Operand) -> Checked {
        let is_there = self.facts.contains(&(location, operand.into()))
            || self.cell_at(location).map(Operand::Cell) == Some(operand);
        require!(is_there, "{location:?} does not hold {operand:?}");
        Ok(())
    }

    fn expect(&self, places: &[Place], operands: &[Operand]) -> Checked {
        require!(places.len() == operands.len(), "{places:?} stand for {operands:?}");
        for (&place, &operand) in places.iter().zip(operands) {
            match self.locate(place)? {
                Some(location) => self.expect_at(location, operand)?,
                None => require!(
                    Symbol::Constant(place) == operand.into(),
                    "{place:?} is not {operand:?}"
                ),
            }
        }
        Ok(())
    }

    /// The graph gives the temporaries these values, all at once.
    fn assign(&mut self, temps: &[Temp], values: &[Operand]) {
        let mut gained = Vec::new();
        for (&temp, &value) in temps.iter().zip(values) {
            let holders = self.facts.iter().filter(|fact| fact.1 == value.into());
            gained.extend(holders.map(|fact| (fact.0, Symbol::Temp(temp))));
        }
        self.facts.retain(|fact| !matches!(fact.1, Symbol::Temp(temp) if temps.contains(&temp)));
        self.facts.extend(gained);
    }

    fn define(&mut self, register: Place, temp: Temp) {
        let (location, symbol) = (Location::Register(register), Symbol::Temp(temp));
        self.facts.retain(|fact| fact.0 != location && fact.1 != symbol);
        self.facts.insert((location, symbol));
    }

    /// Any step but a move may use the scratch registers, and change a global or a cell.
    fn forget_volatile(&mut self) {
        self.facts.retain(|fact| {
            !matches!(
                fact,
                (Location::Register(Place::Scratch | Place::Float(FLOAT_SCRATCH)), _)
                    | (_, Symbol::Constant(Place::Context(_)) | Symbol::Cell(_))
            )
        });
    }

    /// Only the slots that the collector updates survive a call, and the unboxed floats.
    fn survive_call(&mut self, descriptor: &Descriptor) -> Checked {
        let Descriptor { words, live_slots, cells, .. } = descriptor;
        require!(*cells == self.cells, "the frame has {} cells", self.cells);
        require!(*words == self.frame_words, "the frame has {} words", self.frame_words);
        let mut traced = FxHashSet::default();
        for &slot in live_slots {
            traced.extend(self.locate(Place::Frame(slot))?);
        }
        self.facts.retain(|fact| match fact {
            (slot @ Location::Slot(_), Symbol::Temp(temp)) => {
                temp.is_float() != traced.contains(slot)
            }
            _ => false,
        });
        self.facts.iter().for_each(|fact| _ = traced.remove(&fact.0));
        require!(traced.is_empty(), "the collector would read {traced:?}, with no tagged value");
        Ok(())
    }
}

struct Checker<'a> {
    graph: &'a Graph,
    steps: &'a [Step],
    registers: Registers,
    first_label: u32,
    positions: FxHashMap<Label, usize>,
    on_entry: Vec<Option<State>>,
    /// The blocks whose entry has lost facts since they were last run.
    stale: Vec<bool>,
    /// The index of the next step.
    next: usize,
    /// The cells that the call which follows has emptied.
    emptied: Vec<u32>,
    state: State,
}

/// Block `n` begins at the local label `first_label + n`.
pub fn check(graph: &Graph, steps: &[Step], registers: Registers, first_label: u32) -> Checked {
    let labelled = steps.iter().enumerate().filter_map(|(index, step)| match step {
        Step::Label(label) => Some((*label, index + 1)),
        _ => None,
    });
    let mut checker = Checker {
        graph,
        steps,
        registers,
        first_label,
        positions: labelled.collect(),
        on_entry: vec![None; graph.blocks.len()],
        stale: vec![false; graph.blocks.len()],
        next: 0,
        emptied: Vec::new(),
        state: State::default(),
    };
    let arguments = (0..).map(Place::Register).zip(graph.blocks[0].parameters.iter().copied());
    for (register, temp) in arguments.chain(graph.closure.map(|closure| (CLOSURE, closure))) {
        checker.state.define(register, temp);
    }
    checker.enter(0)?;
    let order = order::reverse_postorder(graph);
    while checker.stale.contains(&true) {
        for &id in &order {
            if std::mem::take(&mut checker.stale[id]) {
                checker.block(id).map_err(|fault| {
                    format!("{fault}, in block {id} at {:?}", steps[checker.next.saturating_sub(1)])
                })?;
            }
        }
    }
    Ok(())
}

impl<'a> Checker<'a> {
    fn label(&self, block: BlockId) -> Label {
        Label::Local(self.first_label + block as u32)
    }

    fn go_to(&mut self, label: Label) -> Checked {
        self.next = *self.positions.get(&label).ok_or_else(|| format!("there is no {label:?}"))?;
        Ok(())
    }

    /// Runs the steps that only move values, and returns the one after them.
    fn advance(&mut self) -> Checked<&'a Step> {
        loop {
            let step = self.steps.get(self.next).ok_or("the steps end too soon")?;
            self.next += 1;
            let ends_call =
                matches!(step, Step::Call { .. } | Step::Move { from: Place::Word(0), .. });
            require!(self.emptied.is_empty() || ends_call, "a cell is emptied too soon");
            match *step {
                Step::Move { to, from } => {
                    let to = self.state.locate(to)?.ok_or("a constant is overwritten")?;
                    if let (Some(cell), Place::Word(0)) = (self.state.cell_at(to), from) {
                        self.emptied.push(cell);
                        continue;
                    }
                    require!(self.state.cell_at(to).is_none(), "a cell is overwritten");
                    self.state.write(to, self.state.contents(from)?);
                }
                Step::Op { op: Op::StoreArgument(position), ref operands, .. } => {
                    let contents = self.state.contents(operands[0])?;
                    self.state.write(Location::Argument(position), contents);
                }
                Step::Resize { from, to } => {
                    require!(from == self.state.frame_words, "the frame is of another size");
                    require!(to % self.registers.frame_alignment == 0, "the frame is misaligned");
                    self.state.frame_words = to;
                    let is_cut = |location| matches!(location, Location::Slot(at) if at + 2 > to);
                    self.state.facts.retain(|fact| !is_cut(fact.0));
                }
                _ => return Ok(step),
            }
        }
    }

    fn block(&mut self, id: BlockId) -> Checked {
        let block = &self.graph.blocks[id];
        self.state = self.on_entry[id].clone().expect("only a block that was entered is stale");
        self.go_to(self.label(id))?;
        let mut step = self.advance()?;
        for Instruction { action, result, operands, .. } in &block.instructions {
            match (action, step) {
                // These two actions have no step of their own. Any move that they need has been run
                // already. Its place in the order does not matter, since a move copies every fact
                // about its source.
                (Action::Move, _) => {
                    self.state.assign(result.as_slice(), operands);
                    continue;
                }
                (Action::ReserveFrame(_), _) => {
                    self.state.cells = self.graph.cells;
                    continue;
                }
                (Action::Op(wanted), Step::Op { op, result: register, operands: places, .. })
                    if wanted == op =>
                {
                    self.state.expect(places, operands)?;
                    self.state.forget_volatile();
                    self.define(*register, *result)?;
                }
                (Action::Call(call), Step::Call { descriptor: Some(descriptor), .. }) => {
                    self.pass(call, operands, step)?;
                    require!(descriptor.words > 0, "there is no room for the return address");
                    self.state.survive_call(descriptor)?;
                    result.inspect(|&result| self.state.define(RESULT, result));
                }
                _ => return Err(format!("{action:?} has no step")),
            }
            step = self.advance()?;
        }

        let operands = &block.exit_operands[..];
        match (&block.exit, step) {
            (Exit::Unreachable, Step::Unreachable) => return Ok(()),
            (Exit::Return, Step::Return) => self.state.expect(&[RESULT], operands)?,
            (Exit::TailCall(call), Step::Call { descriptor: None, .. }) => {
                self.pass(call, operands, step)?
            }
            (&Exit::Jump(target), &Step::Jump(label)) => return self.edge(label, target, operands),
            (
                &Exit::Branch { test: wanted, result, yes, no },
                &Step::Branch {
                    test, result: register, operands: ref places, when, target, ..
                },
            ) if wanted == test && !when => {
                self.state.expect(places, operands)?;
                self.state.forget_volatile();
                let (state, next) = (self.state.clone(), self.next);
                match register {
                    Some(register) if places.contains(&register) => {
                        self.go_to(target)?;
                        self.undo(test, register, places)?;
                        self.jump(no)?;
                    }
                    _ => {
                        register
                            .inspect(|&at| self.state.write(Location::Register(at), Vec::new()));
                        self.edge(target, no, &[])?;
                    }
                }
                (self.state, self.next) = (state, next);
                self.define(register, result)?;
                return self.jump(yes);
            }
            (exit, _) => return Err(format!("{exit:?} has no step")),
        }
        require!(self.state.frame_words == 0, "the frame is left behind");
        Ok(())
    }

    /// A failed test has left its result in an operand's register. The next step must restore it.
    fn undo(&mut self, test: Test, register: Place, places: &[Place]) -> Checked {
        let is_undone = matches!(self.steps.get(self.next), Some(Step::Op { op, result, operands, .. })
            if Some(*op) == test.undoing() && *result == Some(register) && operands[..] == *places);
        require!(is_undone && places[1] != register, "the result overwrites an operand");
        self.next += 1;
        Ok(())
    }

    fn jump(&mut self, target: BlockId) -> Checked {
        let &Step::Jump(label) = self.advance()? else { return Err("no jump".into()) };
        self.edge(label, target, &[])
    }

    fn define(&mut self, register: Option<Place>, result: Option<Temp>) -> Checked {
        let suits = match (register, result.map(Temp::is_float)) {
            (Some(Place::Register(number)), Some(false)) => number < self.registers.general,
            (Some(Place::Float(number)), Some(true)) => number < FLOAT_SCRATCH,
            (register, result) => register.is_none() && result.is_none(),
        };
        require!(suits, "{register:?} is no register for {result:?}");
        register.zip(result).inspect(|&(register, temp)| self.state.define(register, temp));
        Ok(())
    }

    fn pass(&mut self, call: &Call, operands: &[Operand], step: &Step) -> Checked {
        let (arguments, closure) =
            operands.split_at(operands.len() - usize::from(call.passes_closure));
        let is_same = matches!(*step, Step::Call { callee, count, .. }
            if callee == call.callee && count as usize == arguments.len());
        require!(is_same, "the call is not {call:?}");
        require!(std::mem::take(&mut self.emptied) == *call.spent_cells, "other cells are emptied");
        for (position, &argument) in arguments.iter().enumerate() {
            let location = match position {
                ..REGISTER_ARGUMENTS => Location::Register(Place::Register(position as u8)),
                _ => Location::Argument(position as u32),
            };
            self.state.expect_at(location, argument)?;
        }
        closure.iter().try_for_each(|&closure| self.state.expect(&[CLOSURE], &[closure]))
    }

    /// Follows a jump to its block, perhaps through a stub of moves.
    fn edge(&mut self, mut label: Label, target: BlockId, arguments: &[Operand]) -> Checked {
        if label != self.label(target) {
            self.go_to(label)?;
            if let &Step::Jump(further) = self.advance()? {
                label = further;
            }
        }
        require!(label == self.label(target), "the jump is not to block {target}");
        self.state.assign(&self.graph.blocks[target].parameters, arguments);
        self.enter(target)
    }

    fn enter(&mut self, block: BlockId) -> Checked {
        let arriving = std::mem::take(&mut self.state);
        let Some(known) = &mut self.on_entry[block] else {
            (self.on_entry[block], self.stale[block]) = (Some(arriving), true);
            return Ok(());
        };
        require!(known.frame_words == arriving.frame_words, "frames of two sizes meet");
        let before = known.facts.len();
        known.facts.retain(|fact| arriving.facts.contains(fact));
        self.stale[block] |= known.facts.len() < before;
        Ok(())
    }
}
