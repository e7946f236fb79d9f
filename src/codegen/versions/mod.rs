//! Expands inline primitives, copying blocks so that each copy knows the types of its numbers.
//!
//! This is static basic-block versioning (Melançon, Feeley and Serrano). A type test that has
//! passed is not made again, and a loop over floats gets a copy in which they stay in registers.
//!
//! Takes:  a graph from `lower`.
//! Gives:  a graph with no `Inline`.
//! Sound:  a temporary's type never changes, and a path enters only a version whose assumptions
//!         it implies. Values alone are shared between paths, so a frame may run twice.
//! Cost:   a few versions of each block at most. Slow paths share one that assumes little.

mod arithmetic;
mod expansion;
mod facts;
mod numbers;
mod objects;
mod path;
mod predicates;
mod text;

use std::collections::BTreeMap;

use facts::{Facts, Type};
use path::{Emitter, Path};

use super::graph::{
    Action, BlockId, Call, Callee, Exit, Graph, Instruction, Op, Operand, Operands, Relation, Test,
};
use super::liveness::Liveness;
use super::slots::Slots;
use super::{cells, order};
use crate::ir::{Optimization, Optimizations, Pausing, Primitive};
use crate::layout::context::Routine;
use crate::layout::word;

/// How many versions of a block may be made for the sake of its numbers.
const MOST_VERSIONS: usize = 4;

/// A path that has reached the start of a source block.
struct Arrival {
    path: Path,
    arguments: Operands,
    /// What holds once the arguments are in the parameters.
    facts: Facts,
    /// What the jump allows, if it ends a turn of a loop.
    pausing: Pausing,
}

struct Version {
    assumes: Facts,
    block: BlockId,
    cold: bool,
}

struct Versioner<'a> {
    source: &'a Graph,
    liveness: Liveness,
    position: Vec<usize>,
    is_loop_header: Vec<bool>,
    most_versions: usize,
    /// By position, so that a block's turn comes after that of all its forward predecessors.
    arrivals: BTreeMap<usize, (BlockId, Vec<Arrival>)>,
    versions: Vec<Vec<Version>>,
    out: Emitter<'a>,
}

/// With `Optimization::Versions` off, paths that meet share one version.
pub fn expand(source: &mut Graph, slots: &Slots, enabled: Optimizations) -> Graph {
    let optimize = enabled.has(Optimization::Versions) && !source.runs_seldom;
    let (order, liveness) = cells::relieve(source);
    let source = &*source;
    let position = order::positions(source, &order);
    let mut is_loop_header = vec![false; source.blocks.len()];
    for &id in &order {
        let block = &source.blocks[id];
        for next in block.successors().into_iter().filter(|&next| position[next] <= position[id]) {
            is_loop_header[next] = true;
        }
    }
    let mut versioner = Versioner {
        source,
        liveness,
        position,
        is_loop_header,
        most_versions: if optimize { MOST_VERSIONS } else { 0 },
        arrivals: BTreeMap::new(),
        versions: source.blocks.iter().map(|_| Vec::new()).collect(),
        out: Emitter::new(source, slots),
    };
    versioner.copy(0, Path { block: 0, facts: Facts::default(), cold: false });
    while let Some((_, (id, arrivals))) = versioner.arrivals.pop_first() {
        versioner.join(id, arrivals);
    }
    versioner.out.graph
}

impl Versioner<'_> {
    fn copy(&mut self, id: BlockId, path: Path) {
        if self.source.blocks[id].instructions.is_empty() {
            return self.exit(id, path);
        }
        let (mut paths, mut further) = (vec![path], Vec::new());
        for instruction in &self.source.blocks[id].instructions {
            for path in paths.drain(..) {
                self.instruction(instruction, path, &mut further);
            }
            std::mem::swap(&mut paths, &mut further);
        }
        for path in paths {
            self.exit(id, path);
        }
    }

    fn instruction(&mut self, instruction: &Instruction, mut path: Path, paths: &mut Vec<Path>) {
        let Instruction { action, result, operands, .. } = instruction;
        if let (Action::Inline(inlined), Some(result)) = (action, *result) {
            return paths.extend(expansion::value(&mut self.out, path, inlined, operands, result));
        }
        if let (Action::Move, Some(result)) = (action, *result) {
            self.out.copy(&mut path, result, operands[0]);
            return paths.push(path);
        }
        let operands = self.out.all_boxed(&mut path, operands);
        let known = match *action {
            Action::Op(op) => {
                self.out.op(&path, op, *result, &operands);
                match op {
                    Op::Allocate { tag: word::PAIR_TAG } => Some(Type::Pair),
                    _ => None,
                }
            }
            _ => {
                if let Action::Call(call) = action {
                    self.check_callee(&mut path, call, &operands);
                    self.forget_redefinable_types(&mut path.facts);
                }
                self.out.graph.push(path.block, action.clone(), *result, &operands);
                None
            }
        };
        result.inspect(|&result| path.facts.set(result, known));
        paths.push(path);
    }

    /// During a call, a continuation may run a `define-record-type` again, which makes a new type.
    fn forget_redefinable_types(&self, facts: &mut Facts) {
        let slots = self.out.slots;
        facts.retain(|_, known| !matches!(known, Type::Record(slot) if slots.is_redefinable(slot)));
    }

    fn check_callee(&mut self, path: &mut Path, call: &Call, operands: &[Operand]) {
        if let (Callee::Closure, Some(&closure)) = (call.callee, operands.last())
            && self.out.type_of(path, closure) != Some(Type::Procedure)
        {
            let failure = self.out.graph.unlikely_block();
            let misapplied = Call { callee: Callee::Routine(Routine::Misapplied), ..call.clone() };
            self.out.graph.push(failure, Action::Call(misapplied), None, &[closure]);
            self.out.require_type(path, closure, Type::Procedure, failure);
        }
    }

    fn exit(&mut self, id: BlockId, mut path: Path) {
        let block = &self.source.blocks[id];
        let operands = &block.exit_operands;
        let (outcomes, yes, no) = match block.exit {
            Exit::Jump(target) if self.position[target] <= self.position[id] => {
                return self.arrive(target, path, operands, block.pausing);
            }
            Exit::Jump(target) => return self.arrive(target, path, operands, Pausing::Never),
            Exit::Inline { ref predicate, yes, no } => {
                (expansion::predicate(&mut self.out, path, predicate, operands), yes, no)
            }
            Exit::Branch { test, yes, no, .. } => {
                let operands = self.out.all_boxed(&mut path, operands);
                let otherwise = self.out.fork(&mut path, test, &operands);
                (vec![(path, true), (otherwise, false)], yes, no)
            }
            ref leaving => {
                let operands = self.out.all_boxed(&mut path, operands);
                if let Exit::TailCall(call) = leaving {
                    self.check_callee(&mut path, call, &operands);
                }
                return self.out.graph.end(path.block, leaving.clone(), &operands);
            }
        };
        for (path, holds) in outcomes {
            self.arrive(if holds { yes } else { no }, path, &[], Pausing::Never);
        }
    }

    fn arrive(&mut self, id: BlockId, mut path: Path, arguments: &[Operand], pausing: Pausing) {
        if let Some(next) = self.foregone_branch(id, arguments) {
            self.out.copy(&mut path, self.source.blocks[id].parameters[0], arguments[0]);
            return self.arrive(next, path, &[], pausing);
        }
        let mut facts = path.facts.clone();
        facts.retain(|temp, _| self.liveness.on_entry(id).contains(temp));
        for (&parameter, &argument) in self.source.blocks[id].parameters.iter().zip(arguments) {
            // That a loop starts with a pair says little about its next turn.
            let lasting = |known: &Type| known.is_numeric() || !self.is_loop_header[id];
            // A parameter is one register.
            let known = self.out.type_of(&path, argument).filter(lasting);
            let known = known.map(|known| if known.is_float() { Type::Unboxed } else { known });
            facts.set(parameter, known.filter(|_| self.liveness.needs_parameter(id, parameter)));
        }
        // Where nothing speaks of floats, they are not worth another copy of a whole loop.
        path.cold |= self.is_loop_header[id]
            && !self.out.expects_floats
            && facts.iter().any(|(_, known)| known.is_float());
        if arguments.is_empty() {
            path.facts = facts.clone();
        }
        let arrival = Arrival { path, arguments: arguments.into(), facts, pausing };
        self.arrivals.entry(self.position[id]).or_insert((id, Vec::new())).1.push(arrival);
    }

    /// Where a block goes that only compares its parameter with a literal, if it is given one.
    fn foregone_branch(&self, id: BlockId, arguments: &[Operand]) -> Option<BlockId> {
        let block = &self.source.blocks[id];
        let (&[Operand::Word(given)], &[Operand::Temp(tested), Operand::Word(literal)]) =
            (arguments, &block.exit_operands[..])
        else {
            return None;
        };
        let are_fixnums = (given | literal) & word::TAG_MASK == word::FIXNUM_TAG;
        let (yes, no) = match &block.exit {
            &Exit::Branch { test: Test::Integers(Relation::Equal), yes, no, .. } => (yes, no),
            Exit::Inline { predicate, yes, no } => match predicate.primitive {
                Primitive::IsEq | Primitive::IsEqv => (*yes, *no),
                Primitive::NumberEqual if are_fixnums => (*yes, *no),
                _ => return None,
            },
            _ => return None,
        };
        let is_bare = block.instructions.is_empty()
            && tested == block.parameters[0]
            && !self.is_loop_header[id];
        is_bare.then_some(if given == literal { yes } else { no })
    }

    /// Sends each arrival to a version of the block, making those that are worth it.
    fn join(&mut self, id: BlockId, mut arrivals: Vec<Arrival>) {
        arrivals.sort_by_key(|arrival| arrival.path.cold);
        let existing = self.versions[id].len();
        for (index, arrival) in arrivals.iter().enumerate() {
            if self.choose(id, arrival).is_none() {
                let assumes = self.assumptions(id, arrival, &arrivals[index + 1..]);
                let block = self.out.graph.block();
                self.versions[id].push(Version { assumes, block, cold: arrival.path.cold });
            }
        }
        for arrival in arrivals {
            let version =
                self.best_fit(id, &arrival).expect("a version was made for each that had none");
            self.enter(id, version, arrival);
        }
        for index in existing..self.versions[id].len() {
            let Version { ref assumes, block, cold } = self.versions[id][index];
            let source = &self.source.blocks[id];
            let parameters =
                source.parameters.iter().map(|&parameter| path::home(assumes, parameter));
            let copy = &mut self.out.graph.blocks[block];
            copy.parameters = parameters.collect();
            (copy.unlikely, copy.site) = (source.unlikely, source.site.clone());
            self.copy(id, Path { block, facts: assumes.clone(), cold });
        }
    }

    fn may_add_version(&self, id: BlockId, arrival: &Arrival) -> bool {
        !arrival.path.cold && self.versions[id].len() < self.most_versions
    }

    /// An existing version that is good enough.
    fn choose(&self, id: BlockId, arrival: &Arrival) -> Option<usize> {
        self.best_fit(id, arrival).filter(|&index| {
            let version = &self.versions[id][index];
            !self.may_add_version(id, arrival)
                || !version.cold && version.assumes.same_numbers(&arrival.facts)
        })
    }

    fn best_fit(&self, id: BlockId, arrival: &Arrival) -> Option<usize> {
        let versions = self.versions[id].iter().enumerate().rev();
        let fitting = versions.filter(|(_, version)| arrival.facts.implies(&version.assumes));
        let merit = |version: &Version| {
            (
                !version.cold,
                version.assumes.same_numbers(&arrival.facts),
                version.assumes.iter().count(),
            )
        };
        fitting.max_by_key(|(_, version)| merit(version)).map(|(index, _)| index)
    }

    /// What a new version for this arrival assumes, given the others that it should serve.
    fn assumptions(&self, id: BlockId, arrival: &Arrival, later: &[Arrival]) -> Facts {
        let mut assumes = arrival.facts.clone();
        if self.may_add_version(id, arrival) {
            let alike = later
                .iter()
                .filter(|other| !other.path.cold && other.facts.same_numbers(&arrival.facts));
            alike.for_each(|other| assumes.meet(&other.facts));
        } else if self.versions[id].len() <= self.most_versions && !self.is_loop_header[id] {
            let unserved = later.iter().filter(|other| self.choose(id, other).is_none());
            unserved.for_each(|other| assumes.meet(&other.facts));
        } else {
            // The last resort serves every path, so there is never another.
            assumes = Facts::default();
        }
        assumes
    }

    /// Boxes the floats that the version expects so, and jumps to it.
    fn enter(&mut self, id: BlockId, version: usize, arrival: Arrival) {
        let Arrival { mut path, arguments, pausing, .. } = arrival;
        let Version { assumes, block, .. } = &self.versions[id][version];
        let mut passed = Operands::new();
        for (&parameter, &argument) in self.source.blocks[id].parameters.iter().zip(&arguments) {
            passed.push(match assumes.get(parameter) {
                _ if !self.liveness.needs_parameter(id, parameter) => Operand::Word(0),
                Some(Type::Unboxed) => self.out.unboxed(&path, argument),
                _ => self.out.boxed(&mut path, argument),
            });
        }
        for (temp, known) in path.facts.clone().iter() {
            let needs_box = known == Type::Unboxed && assumes.get(temp) != Some(Type::Unboxed);
            if needs_box && self.liveness.on_entry(id).contains(temp) {
                self.out.boxed(&mut path, temp.into());
            }
        }
        self.out.graph.end(path.block, Exit::Jump(*block), &passed);
        self.out.graph.blocks[path.block].pausing = pausing;
    }
}
