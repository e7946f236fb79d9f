//! Lowers `Lambda` and `Fix`: to labels, constants or closures.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Builder, Destination, Home, Passing};
use crate::codegen::graph::{Op, Operand, ProcedureId};
use crate::datum::Site;
use crate::ir::{Expr, Lambda, Variable};
use crate::layout::object::{Kind, PROCEDURE_CAPTURES};
use crate::layout::word::PROCEDURE_TAG;

type Bindings = [(Variable, Rc<Lambda>)];

impl Builder<'_, '_> {
    pub(super) fn loops(&mut self, labels: &Bindings, body: &Expr, destination: Destination) {
        let mut blocks = Vec::new();
        for (name, lambda) in labels {
            let block = self.block_with(lambda.clauses[0].required.len());
            self.graph.blocks[block].site = Some(Site::new(lambda.span.clone(), None));
            self.homes.insert(name.clone(), Home::Loop(block));
            blocks.push(block);
        }
        self.lower(body, destination);
        for ((_, lambda), block) in labels.iter().zip(blocks) {
            self.enter_clause(block, &lambda.clauses[0], destination);
        }
    }

    pub(super) fn closure(&mut self, lambda: &Rc<Lambda>) -> Operand {
        let captures = self.captures(lambda, None);
        let values: Vec<_> = captures.iter().map(|variable| self.fetch(variable)).collect();
        let known = self.unit.schedule(lambda, None, captures, Passing::InClosure);
        self.allocate_closure(known.id, &values)
    }

    pub(super) fn procedures(&mut self, bindings: &Bindings) {
        let members: FxHashMap<_, _> = bindings.iter().map(|(name, _)| name).zip(0..).collect();
        let member = |variable: &Variable| members.get(variable).copied();
        let mut captures: Vec<_> =
            bindings.iter().map(|(name, lambda)| self.captures(lambda, Some(name))).collect();
        if captures.iter().flatten().all(|variable| member(variable).is_some()) {
            captures.iter_mut().for_each(Vec::clear);
        }

        let mut cycles = Vec::new();
        for (index, ((name, lambda), captures)) in bindings.iter().zip(captures).enumerate() {
            let mut values = Vec::new();
            for (position, variable) in captures.iter().enumerate() {
                values.push(if member(variable).is_some_and(|later| later > index) {
                    cycles.push((name, position, variable.clone()));
                    Operand::Word(0)
                } else {
                    self.fetch(variable)
                });
            }
            let is_its_capture =
                bindings.len() == 1 && values.len() == 1 && !self.unit.loops.escapes(name);
            let passing = if is_its_capture { Passing::AsClosure } else { Passing::InClosure };
            let known = self.unit.schedule(lambda, Some(name), captures, passing);
            let closure =
                if is_its_capture { values[0] } else { self.allocate_closure(known.id, &values) };
            self.bind(name, closure);
            self.unit.known_locals.insert(name.clone(), known);
        }
        for (name, position, later) in cycles {
            let (closure, value) = (self.fetch(name), self.fetch(&later));
            self.store(closure, PROCEDURE_TAG, PROCEDURE_CAPTURES + position, value);
        }
    }

    /// A procedure needs no copy of a constant, nor of itself.
    pub(super) fn captures(&self, lambda: &Rc<Lambda>, name: Option<&Variable>) -> Vec<Variable> {
        let needed = |variable: &&Variable| {
            Some(*variable) != name && !self.unit.constants.contains_key(*variable)
        };
        self.unit.free.of(lambda).iter().filter(needed).cloned().collect()
    }

    fn allocate_closure(&mut self, id: ProcedureId, captured: &[Operand]) -> Operand {
        if captured.is_empty() {
            return Operand::Slot(self.slots.procedure(id));
        }
        let head = [Operand::Word(Kind::Procedure.header(1 + captured.len())), Operand::Code(id)];
        self.compute(Op::Allocate { tag: PROCEDURE_TAG }, &[&head, captured].concat())
    }
}
