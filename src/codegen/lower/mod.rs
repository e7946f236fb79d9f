//! Turns the tree into graphs, one for each clause of each procedure.
//!
//! Takes:  a unit in which every read of a global that may be undefined is checked.
//! Gives:  graphs with explicit closures, boxes and calls, and inline primitives still whole.
//!
//! Closures are flat, and as small as Keep, Hearn and Dybvig make them: a procedure that captures
//! nothing is a constant, and one that is only called and captures one value *is* that value.

mod calls;
mod expression;
mod procedures;
mod values;

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::floats::LikelyFloats;
use super::free_variables::FreeVariables;
use super::graph::{Action, BlockId, Exit, Graph, Op, Operand, ProcedureId, Temp, Width};
use super::slots::Slots;
use crate::ir::{Clause, Expr, Global, Item, Lambda, Loops, Unit, Variable};
use crate::layout::context::REGISTER_ARGUMENTS;
use crate::layout::object::{self, CONTENTS, Kind};
use crate::layout::word;

/// A procedure of the image, and a graph for each of its clauses.
pub struct Lowered {
    pub id: ProcedureId,
    /// None for the two procedures that hold the unit's top level.
    pub lambda: Option<Rc<Lambda>>,
    pub graphs: Vec<Graph>,
}

/// The procedure that runs the unit's support, and returns the next one, which runs its body.
pub const SUPPORT: ProcedureId = 0;
pub const BODY: ProcedureId = 1;

/// A procedure whose code is known wherever its name is in scope.
#[derive(Clone)]
struct Known {
    id: ProcedureId,
    lambda: Rc<Lambda>,
    needs_closure: bool,
}

/// A procedure whose closure has been made, and whose code has not.
struct Pending {
    known: Known,
    name: Option<Variable>,
    captures: Vec<Variable>,
    passing: Passing,
}

/// How a procedure gets what it captures.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passing {
    InClosure,
    /// The closure register holds the only captured value.
    AsClosure,
    /// The captured values are passed as arguments, to a procedure that has no parameters of its
    /// own.
    AsArguments,
}

/// Lowers one unit, a procedure at a time.
pub struct Lowering<'a> {
    unit: &'a Unit,
    loops: Loops,
    free: FreeVariables,
    floats: LikelyFloats,
    next_id: ProcedureId,
    top_levels: std::ops::RangeInclusive<ProcedureId>,
    pending: VecDeque<Pending>,
    known_globals: FxHashMap<Global, Known>,
    known_locals: FxHashMap<Variable, Known>,
    /// Variables whose value is the same in every procedure, so that none captures them.
    constants: FxHashMap<Variable, Operand>,
}

/// Where the clause being lowered finds a variable's value, or its box if it is assigned.
#[derive(Clone, Copy)]
enum Home {
    Operand(Operand),
    Captured(usize),
    /// An assigned variable that needs no box.
    Mutable(Temp),
    Loop(BlockId),

    Label(Destination),
}

/// Builds the graph of one clause.
struct Builder<'a, 'unit> {
    unit: &'a mut Lowering<'unit>,
    slots: &'a mut Slots,
    graph: Graph,
    current: BlockId,
    homes: FxHashMap<Variable, Home>,
    /// The clause, and the block that a tail call of it jumps to.
    own: Option<(ProcedureId, usize, BlockId)>,
}

/// Where an expression's value goes.
#[derive(Clone, Copy)]
enum Destination {
    Return,
    /// To a block's only parameter.
    Value(BlockId),
    /// The same, for any number of values as one.
    Packed(BlockId),
    Effect(BlockId),
    Test {
        yes: BlockId,
        no: BlockId,
    },
}

impl<'a> Lowering<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let mut lowering = Self {
            unit,
            loops: Loops::default(),
            free: FreeVariables::default(),
            floats: LikelyFloats::of(unit),
            next_id: BODY + 1,
            top_levels: SUPPORT..=BODY,
            pending: VecDeque::new(),
            known_globals: FxHashMap::default(),
            known_locals: FxHashMap::default(),
            constants: FxHashMap::default(),
        };
        for item in unit.support.iter().chain(&unit.body) {
            lowering.loops.analyse(item.expr());
            lowering.free.analyse(item.expr());
            if let Item::Define(global, Expr::Lambda(lambda)) = item
                && global.is_fixed()
            {
                let known = lowering.schedule(lambda, None, Vec::new(), Passing::InClosure);
                lowering.known_globals.insert(global.clone(), known);
            }
        }
        lowering
    }

    /// Procedures come in order of their ids.
    pub fn next(&mut self, slots: &mut Slots) -> Option<Lowered> {
        if let Some(id) = self.top_levels.next() {
            let graph = Builder::new(self, slots).top_level(id);
            return Some(Lowered { id, lambda: None, graphs: vec![graph] });
        }
        let procedure = self.pending.pop_front()?;
        let Known { id, lambda, .. } = procedure.known.clone();
        let clauses = 0..lambda.clauses.len();
        let graphs =
            clauses.map(|index| Builder::new(self, slots).clause(&procedure, index)).collect();
        Some(Lowered { id, lambda: Some(lambda), graphs })
    }

    fn schedule(
        &mut self,
        lambda: &Rc<Lambda>,
        name: Option<&Variable>,
        captures: Vec<Variable>,
        passing: Passing,
    ) -> Known {
        let known = Known {
            id: self.next_id,
            lambda: lambda.clone(),
            needs_closure: !captures.is_empty() && passing != Passing::AsArguments,
        };
        self.next_id += 1;
        self.pending.push_back(Pending {
            known: known.clone(),
            name: name.cloned(),
            captures,
            passing,
        });
        known
    }
}

impl<'a, 'unit> Builder<'a, 'unit> {
    fn new(unit: &'a mut Lowering<'unit>, slots: &'a mut Slots) -> Self {
        let mut graph = Graph { lacks_floats: unit.floats.are_absent, ..Graph::default() };
        let current = graph.block();
        Self { unit, slots, graph, current, homes: FxHashMap::default(), own: None }
    }

    /// Every item is a non-tail call, so a backtrace always reaches the top level. The last one's
    /// values are returned packed.
    fn top_level(mut self, id: ProcedureId) -> Graph {
        let unit = self.unit.unit;
        let mut value = Operand::Word(word::UNSPECIFIED);
        for item in if id == SUPPORT { &unit.support } else { &unit.body } {
            value = match item {
                Item::Evaluate(expr) => self.packed(expr),
                Item::Define(global, expr) => {
                    let value = match self.unit.known_globals.get(global) {
                        Some(known) => Operand::Slot(self.slots.procedure(known.id)),
                        None => self.value(expr),
                    };
                    self.store_global(global, value)
                }
            };
        }
        if id == SUPPORT {
            value = Operand::Slot(self.slots.procedure(BODY));
        }
        self.end(Exit::Return, &[value]);
        self.graph
    }

    fn clause(mut self, procedure: &Pending, index: usize) -> Graph {
        let clause = &procedure.known.lambda.clauses[index];
        let mut arguments = Vec::new();
        for position in 0..clause.parameters().count() {
            let argument = if position < REGISTER_ARGUMENTS {
                let argument = self.graph.temp();
                self.graph.blocks[0].parameters.push(argument);
                argument.into()
            } else {
                self.compute(Op::LoadArgument(position as u32), &[])
            };
            arguments.push(argument);
        }
        if procedure.passing == Passing::AsArguments {
            for variable in &procedure.captures {
                let argument = self.graph.temp();
                self.graph.blocks[0].parameters.push(argument);
                self.homes.insert(variable.clone(), Home::Operand(argument.into()));
            }
        }
        if procedure.known.needs_closure {
            let closure = self.graph.temp();
            self.graph.closure = Some(closure);
            for (position, variable) in procedure.captures.iter().enumerate() {
                let home = if procedure.passing == Passing::AsClosure {
                    Home::Operand(closure.into())
                } else {
                    Home::Captured(position)
                };
                self.homes.insert(variable.clone(), home);
            }
            self.homes
                .extend(procedure.name.clone().map(|name| (name, Home::Operand(closure.into()))));
        }
        let start = self.block_with(arguments.len());
        self.end(Exit::Jump(start), &arguments);
        self.own = Some((procedure.known.id, index, start));
        self.enter_clause(start, clause, Destination::Return);
        self.graph
    }

    /// Lowers a clause whose arguments are the parameters of `start`.
    fn enter_clause(&mut self, start: BlockId, clause: &Clause, destination: Destination) {
        self.current = start;
        for (variable, argument) in
            clause.parameters().zip(self.graph.blocks[start].parameters.clone())
        {
            self.bind(variable, argument.into());
        }
        self.lower(&clause.body, destination);
    }

    /// An assigned variable gets a box, so that every copy of its frame shares one location.
    fn bind(&mut self, variable: &Variable, mut value: Operand) {
        if variable.is_assigned() && !variable.needs_box() {
            let location = self.graph.temp();
            self.homes.insert(variable.clone(), Home::Mutable(location));
            return self.graph.push(self.current, Action::Move, Some(location), &[value]);
        }
        if variable.needs_box() {
            let words = [Operand::Word(Kind::Box.header(1)), value];
            value = self.compute(Op::Allocate { tag: word::OBJECT_TAG }, &words);
        }
        if value.temp().is_some() {
            self.homes.insert(variable.clone(), Home::Operand(value));
        } else {
            self.unit.constants.insert(variable.clone(), value);
        }
    }

    /// A variable's value, or its box.
    fn fetch(&mut self, variable: &Variable) -> Operand {
        match (self.homes.get(variable), self.graph.closure) {
            (Some(&Home::Operand(operand)), _) => operand,
            (Some(&Home::Mutable(location)), _) => self.perform(Action::Move, &[location.into()]),
            (Some(&Home::Captured(position)), Some(closure)) => self.load(
                closure.into(),
                word::PROCEDURE_TAG,
                object::PROCEDURE_CAPTURES + position,
            ),
            _ => self.unit.constants[variable],
        }
    }

    fn read_variable(&mut self, variable: &Variable) -> Operand {
        let value = self.fetch(variable);
        if variable.needs_box() { self.load(value, word::OBJECT_TAG, CONTENTS) } else { value }
    }

    fn write_variable(&mut self, variable: &Variable, value: Operand) -> Operand {
        if let Some(&Home::Mutable(location)) = self.homes.get(variable) {
            self.graph.push(self.current, Action::Move, Some(location), &[value]);
            return Operand::Word(word::UNSPECIFIED);
        }
        let location = self.fetch(variable);
        self.store(location, word::OBJECT_TAG, CONTENTS, value)
    }

    fn store_global(&mut self, global: &Global, value: Operand) -> Operand {
        let op = Op::StoreSlot { slot: self.slots.global(global), barrier: !global.is_root() };
        self.graph.push(self.current, Action::Op(op), None, &[value]);
        Operand::Word(word::UNSPECIFIED)
    }

    fn load(&mut self, base: Operand, tag: u64, field: usize) -> Operand {
        self.compute(Op::Load { offset: object::offset(tag, field), width: Width::Word }, &[base])
    }

    fn store(&mut self, base: Operand, tag: u64, field: usize, value: Operand) -> Operand {
        let op =
            Op::Store { offset: object::offset(tag, field), width: Width::Word, barrier: true };
        self.graph.push(self.current, Action::Op(op), None, &[value, base]);
        Operand::Word(word::UNSPECIFIED)
    }

    fn compute(&mut self, op: Op, operands: &[Operand]) -> Operand {
        self.perform(Action::Op(op), operands)
    }

    fn perform(&mut self, action: Action, operands: &[Operand]) -> Operand {
        /// `versions` forgets what it knows of dead temporaries only between blocks.
        const LONGEST_BLOCK: usize = 64;
        if self.graph.blocks[self.current].instructions.len() >= LONGEST_BLOCK {
            self.begin_block();
        }
        let result = self.graph.temp();
        self.graph.push(self.current, action, Some(result), operands);
        result.into()
    }

    fn begin_block(&mut self) {
        let next = self.graph.block();
        self.end(Exit::Jump(next), &[]);
        self.current = next;
    }

    fn block_with(&mut self, parameters: usize) -> BlockId {
        let block = self.graph.block();
        let parameters: Vec<Temp> = (0..parameters).map(|_| self.graph.temp()).collect();
        self.graph.blocks[block].parameters = parameters;
        block
    }

    fn end(&mut self, exit: Exit, operands: &[Operand]) {
        self.graph.end(self.current, exit, operands);
    }
}
