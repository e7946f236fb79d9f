//! Lowers expressions by where their values go, as Dybvig, Hieb and Butler's destination-driven
//! code generator does: a test becomes branches, and never a boolean that is tested again.

use super::{Builder, Destination, Home};
use crate::codegen::graph::{Action, BlockId, Exit, Operand, Relation, Test};
use crate::ir::Expr;
use crate::layout::word;

impl Builder<'_, '_> {
    /// Ends the current block.
    pub(super) fn lower(&mut self, expr: &Expr, destination: Destination) {
        match self.lower_prefix(expr) {
            Expr::If(test, consequent, alternative) => {
                let (yes, no) = (self.graph.block(), self.graph.block());
                self.lower(test, Destination::Test { yes, no });
                for (block, arm) in [(yes, consequent), (no, alternative)] {
                    self.current = block;
                    self.lower(arm, destination);
                }
            }
            Expr::Fix(labels, body) => self.loops(labels, body, destination),
            Expr::Call(callee, operands, site) => self.call_to(callee, operands, site, destination),
            Expr::Label(label, body) => {
                self.homes.insert(label.clone(), Home::Label(destination));
                self.lower(body, destination);
            }
            Expr::Jump(label, value) => {
                let Home::Label(destination) = self.homes[label] else {
                    unreachable!("only a label is jumped to")
                };
                self.lower(value, destination);
            }
            Expr::LetEscape(..) | Expr::Handle(..) => {
                unreachable!("the optimiser has lowered these")
            }
            simple => {
                let value = self.value(simple);
                self.deliver(value, destination);
            }
        }
    }

    /// Lowers the effects and bindings that `expr` starts with, and returns what is left.
    pub(super) fn lower_prefix<'e>(&mut self, mut expr: &'e Expr) -> &'e Expr {
        loop {
            expr = match expr {
                Expr::Sequence(effects, last) => {
                    effects.iter().for_each(|effect| self.effect(effect));
                    last
                }
                Expr::Let(bindings, body) => {
                    let values: Vec<_> =
                        bindings.iter().map(|(_, init)| self.value(init)).collect();
                    bindings
                        .iter()
                        .zip(values)
                        .for_each(|((variable, _), value)| self.bind(variable, value));
                    body
                }
                Expr::Fix(bindings, body)
                    if !bindings.iter().any(|(name, _)| self.unit.loops.is_loop(name)) =>
                {
                    self.procedures(bindings);
                    body
                }
                _ => return expr,
            };
        }
    }

    fn effect(&mut self, expr: &Expr) {
        match self.lower_prefix(expr) {
            branching @ (Expr::If(..) | Expr::Fix(..)) => {
                let next = self.graph.block();
                self.lower(branching, Destination::Effect(next));
                self.current = next;
            }
            straight => _ = self.packed(straight),
        }
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Operand {
        match self.lower_prefix(expr) {
            Expr::Constant(constant) => self.slots.constant(constant),
            Expr::Local(variable) => self.read_variable(variable),
            Expr::Global(global, _) => {
                let slot = Operand::Slot(self.slots.global(global));
                self.perform(Action::Move, &[slot])
            }
            Expr::Primitive(primitive) => Operand::Slot(self.slots.primitive(*primitive)),
            Expr::SetLocal(variable, value) => {
                let value = self.value(value);
                self.write_variable(variable, value)
            }
            Expr::SetGlobal(global, value, _) => {
                let value = self.value(value);
                self.store_global(global, value)
            }
            Expr::Lambda(lambda) => self.closure(lambda),
            Expr::Call(callee, operands, site) if !Self::branches(callee, operands) => {
                self.call_for_value(callee, operands, site, false)
            }
            Expr::Pack(values) => self.packed(values),
            branching => self.joined(branching, Destination::Value),
        }
    }

    /// The value that all the branches of `expr` bring to a new block.
    pub(super) fn joined(&mut self, expr: &Expr, to: fn(BlockId) -> Destination) -> Operand {
        let next = self.block_with(1);
        self.lower(expr, to(next));
        self.current = next;
        self.graph.blocks[next].parameters[0].into()
    }

    pub(super) fn deliver(&mut self, value: Operand, destination: Destination) {
        match (destination, value) {
            (Destination::Return, _) => self.end(Exit::Return, &[value]),
            (Destination::Value(next) | Destination::Packed(next), _) => {
                self.end(Exit::Jump(next), &[value])
            }
            (Destination::Effect(next), _) => self.end(Exit::Jump(next), &[]),
            (Destination::Test { yes, no }, Operand::Word(constant)) => {
                self.end(Exit::Jump(if constant == word::FALSE { no } else { yes }), &[]);
            }
            (Destination::Test { yes, no }, _) => {
                let test = Test::Integers(Relation::Equal);
                let is_false = Exit::Branch { test, result: None, yes: no, no: yes };
                self.end(is_false, &[value, Operand::Word(word::FALSE)]);
            }
        }
    }
}
