//! Lowers calls: to jumps, inline primitives, direct calls, or calls through a closure.

use super::{Builder, Destination, Home, Known, Passing};
use crate::codegen::graph::{Action, Call, Callee, Exit, Inlined, Op, Operand};
use crate::codegen::specialize::{Inlining, inlining};
use crate::datum::Site;
use crate::ir::{Constant, Effect, Expr, Global, Linkage, NEVER_RETURN, Primitive};
use crate::layout::context::{REGISTER_ARGUMENTS, Routine};
use crate::layout::word;

/// A call whose operands have been evaluated.
enum Prepared {
    /// An inline primitive's value.
    Done(Operand),
    Call {
        call: Call,
        operands: Vec<Operand>,
        may_be_tail: bool,
    },
}

impl Builder<'_, '_> {
    /// Whether a call ends its block.
    pub(super) fn branches(callee: &Expr, operands: &[Expr]) -> bool {
        matches!(callee, Expr::Primitive(primitive) if matches!(primitive.name(), "%label" | "%jump"))
            || matches!(callee, Expr::Primitive(primitive) if primitive.gives_several(operands.len()))
            || Self::is_predicate_call(callee, operands)
    }

    fn is_predicate_call(callee: &Expr, operands: &[Expr]) -> bool {
        matches!(callee, Expr::Primitive(primitive) if inlining(*primitive, operands.len()) == Inlining::Predicate)
    }

    pub(super) fn call_for_value(
        &mut self,
        callee: &Expr,
        operands: &[Expr],
        site: &Site,
        takes_several: bool,
    ) -> Operand {
        let prepared = self.prepare(callee, operands, site);
        self.complete(callee, prepared, takes_several)
    }

    pub(super) fn call_to(
        &mut self,
        callee: &Expr,
        operands: &[Expr],
        site: &Site,
        destination: Destination,
    ) {
        match callee {
            Expr::Local(name) if self.unit.loops.is_loop(name) => {
                let arguments = self.values(operands);
                if let Home::Loop(block) = self.homes[name] {
                    self.end(Exit::Jump(block), &arguments);
                }
            }
            Expr::Primitive(primitive) if primitive.name() == "%label" => {
                let Expr::Lambda(lambda) = &operands[0] else {
                    unreachable!("see `Expr::as_label`")
                };
                self.homes.insert(lambda.clauses[0].required[0].clone(), Home::Label(destination));
                self.lower(&lambda.clauses[0].body, destination);
            }
            Expr::Primitive(primitive) if primitive.name() == "%jump" => {
                if let Expr::Local(label) = &operands[0]
                    && let Home::Label(destination) = self.homes[label]
                {
                    self.lower(&operands[1], destination);
                }
            }
            Expr::Primitive(primitive) if primitive.name() == "%unpack" => {
                let packed = self.value(&operands[0]);
                self.unpack(packed, site, destination);
            }
            Expr::Primitive(primitive) if primitive.gives_several(operands.len()) => {
                let tuple = self.call_for_value(callee, operands, site, true);
                self.deliver_tuple(tuple, site, destination);
            }
            Expr::Primitive(primitive) if Self::is_predicate_call(callee, operands) => {
                self.predicate(*primitive, operands, site, destination);
            }
            _ => match (self.prepare(callee, operands, site), destination) {
                (Prepared::Call { call, operands, may_be_tail: true }, Destination::Return) => {
                    self.tail_call(call, &operands);
                }
                (prepared, _) => {
                    let value = self.complete(callee, prepared, destination.takes_several());
                    self.deliver(value, destination);
                }
            },
        }
    }

    fn complete(&mut self, callee: &Expr, prepared: Prepared, takes_several: bool) -> Operand {
        let value = match prepared {
            Prepared::Done(value) => value,
            Prepared::Call { call, operands, .. } => {
                self.perform(Action::Call(Call { takes_several, ..call }), &operands)
            }
        };
        // Nothing is live after such a call, so the code around it saves nothing for it. It also
        // runs at most once in a frame, so it belongs outside any loop.
        if callee.as_builtin().is_some_and(|name| NEVER_RETURN.contains(&name)) {
            self.end(Exit::Unreachable, &[]);
            self.graph.blocks[self.current].unlikely = self.current != 0;
            self.current = self.graph.block();
        }
        value
    }

    fn tail_call(&mut self, call: Call, operands: &[Operand]) {
        match self.own {
            // A procedure's name, inside it, is its own closure.
            Some((id, clause, start)) if call.callee == Callee::Direct(id, clause as u32) => {
                let count = self.graph.blocks[start].parameters.len();
                self.end(Exit::Jump(start), &operands[..count]);
            }
            _ => self.end(Exit::TailCall(call), operands),
        }
    }

    fn values(&mut self, operands: &[Expr]) -> Vec<Operand> {
        operands.iter().map(|operand| self.value(operand)).collect()
    }

    fn prepare(&mut self, callee: &Expr, operands: &[Expr], site: &Site) -> Prepared {
        let known = match callee {
            Expr::Primitive(primitive) => {
                return self.prepare_primitive(*primitive, operands, site);
            }
            Expr::Local(variable) => self.unit.known_locals.get(variable),
            Expr::Global(global, _) => self.unit.known_globals.get(global),
            _ => None,
        };
        if let Some(known) = known.cloned()
            && let Some(clause) = known.lambda.clause_for(operands.len())
        {
            return self.prepare_direct(callee, &known, clause, operands, site);
        }
        // A call that is sure to fail keeps its frame, for the error's position.
        let may_be_tail = known.is_none();
        let closure = self.value(callee);
        let mut operands = self.values(operands);
        operands.push(closure);
        let call = Call::new(Callee::Closure, true, Some(site));
        Prepared::Call { call, operands, may_be_tail }
    }

    fn prepare_direct(
        &mut self,
        callee: &Expr,
        known: &Known,
        index: usize,
        operands: &[Expr],
        site: &Site,
    ) -> Prepared {
        let clause = &known.lambda.clauses[index];
        let mut operands = self.values(operands);
        if clause.rest.is_some() {
            let extra = operands.split_off(clause.required.len());
            operands.push(extra.into_iter().rfold(Operand::Word(word::NULL), |rest, element| {
                self.compute(Op::Allocate { tag: word::PAIR_TAG }, &[element, rest])
            }));
        }
        if known.needs_closure {
            operands.push(self.value(callee));
        }
        let callee = Callee::Direct(known.id, index as u32);
        let call = Call::new(callee, known.needs_closure, Some(site));
        Prepared::Call { call, operands, may_be_tail: true }
    }

    fn prepare_primitive(
        &mut self,
        primitive: Primitive,
        operands: &[Expr],
        site: &Site,
    ) -> Prepared {
        if primitive.name() == "%seldom" {
            if self.own.is_some_and(|(_, _, start)| start == self.current) {
                self.graph.runs_seldom = true;
            } else {
                self.graph.blocks[self.current].unlikely = self.current != 0;
            }
            return Prepared::Done(Operand::Word(word::UNSPECIFIED));
        }
        if let name @ ("%call-marked" | "%call-merged") = primitive.name()
            && let Some(prepared) = self.prepare_marked(operands, name == "%call-merged", site)
        {
            return prepared;
        }
        let mut operands = self.primitive_operands(primitive, operands);
        let inlined = self.inlined(primitive, site);
        Prepared::Done(match inlining(primitive, operands.len()) {
            Inlining::Straight => self.perform(Action::Inline(inlined), &operands),
            Inlining::Numeric if operands.len() <= 2 => self.numeric(inlined, &operands),
            Inlining::Numeric => operands[1..]
                .iter()
                .fold(operands[0], |sum, &next| self.numeric(inlined.clone(), &[sum, next])),
            Inlining::Predicate | Inlining::Never => {
                let accepted = primitive.arity().accepts(operands.len());
                let routine = Routine::of_primitive(primitive.name()).filter(|_| accepted);
                // Only the stack primitives trust their caller so far as to need no closure.
                let passes_closure = routine.is_none_or(|_| !primitive.name().starts_with('%'));
                operands.extend(passes_closure.then_some(Operand::Slot(inlined.slot)));
                let callee = Callee::Routine(routine.unwrap_or(Routine::Primitive));
                let call = Call::new(callee, passes_closure, Some(site));
                let may_be_tail = accepted && primitive.effect() == Effect::Control;
                return Prepared::Call { call, operands, may_be_tail };
            }
        })
    }

    /// Pushes a mark in line and calls its body directly, with no closure, if the registers allow.
    fn prepare_marked(&mut self, operands: &[Expr], merges: bool, site: &Site) -> Option<Prepared> {
        let [.., Expr::Constant(Constant::Integer(0)), Expr::Lambda(body)] = operands else {
            return None;
        };
        let captures = Some(self.captures(body, None))
            .filter(|captures| captures.len() + 2 <= REGISTER_ARGUMENTS)?;
        let tag_and_payload = self.values(&operands[..2]);
        let operands =
            captures.iter().map(|variable| self.fetch(variable)).chain(tag_and_payload).collect();
        let body = self.unit.schedule(body, None, captures, Passing::AsArguments).id;
        let callee = Callee::Marked { body, merges };
        let call = Call::new(callee, false, Some(site));
        Some(Prepared::Call { call, operands, may_be_tail: true })
    }

    /// A variable that no other operand can assign is not copied, so what a check finds out holds
    /// for its later uses too.
    fn primitive_operands(&mut self, primitive: Primitive, operands: &[Expr]) -> Vec<Operand> {
        let in_place =
            operands.iter().all(|operand| matches!(operand, Expr::Local(_) | Expr::Constant(_)));
        let lower = |(position, operand): (usize, &Expr)| match operand {
            Expr::Global(global, _) if global.is_fixed() => match (primitive.name(), position) {
                // `specialize` knows a record's type again by its slot.
                ("%record", 0)
                | ("%record?" | "%record-ref" | "%record-set!" | "%known-record", 1) => {
                    Operand::Slot(self.slots.record_type(global))
                }
                ("eq?", 1) if self.never_changes(global) => {
                    Operand::Slot(self.slots.global(global))
                }
                _ => self.value(operand),
            },
            Expr::Local(variable) if in_place => match self.homes.get(variable) {
                Some(&Home::Mutable(location)) => location.into(),
                _ => self.value(operand),
            },
            _ => self.value(operand),
        };
        operands.iter().enumerate().map(lower).collect()
    }

    /// Not even if a continuation runs the definition again.
    fn never_changes(&self, fixed: &Global) -> bool {
        fixed.linkage() == Linkage::Builtin || self.unit.known_globals.contains_key(fixed)
    }

    /// Ends the block after an operation whose paths differ by type, so that they can meet again.
    fn numeric(&mut self, inlined: Inlined, operands: &[Operand]) -> Operand {
        let value = self.perform(Action::Inline(inlined), operands);
        let next = self.graph.block();
        self.end(Exit::Jump(next), &[]);
        self.current = next;
        value
    }

    pub(super) fn inlined(&mut self, primitive: Primitive, site: &Site) -> Inlined {
        Inlined { primitive, slot: self.slots.primitive(primitive), site: site.clone() }
    }

    fn predicate(
        &mut self,
        primitive: Primitive,
        operands: &[Expr],
        site: &Site,
        destination: Destination,
    ) {
        let Destination::Test { yes, no } = destination else {
            let (yes, no) = (self.graph.block(), self.graph.block());
            self.predicate(primitive, operands, site, Destination::Test { yes, no });
            for (block, value) in [(yes, word::TRUE), (no, word::FALSE)] {
                self.current = block;
                self.deliver(Operand::Word(value), destination);
            }
            return;
        };
        if primitive.name() == "not" {
            return self.lower(&operands[0], Destination::Test { yes: no, no: yes });
        }
        let operands = self.primitive_operands(primitive, operands);
        let predicate = self.inlined(primitive, site);
        self.end(Exit::Inline { predicate, yes, no }, &operands);
    }
}
