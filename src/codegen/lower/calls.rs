//! Lowers calls: to jumps, inline primitives, direct calls, or calls through a closure.

use std::rc::Rc;

use super::{Builder, Destination, Home, Known, Passing};
use crate::codegen::graph::{
    Action, BlockId, Call, Callee, Exit, Inlined, Op, Operand, ProcedureId,
};

use crate::ir::{CallSite, Constant, Effect, Expr, Global, Lambda, Linkage, Primitive};
use crate::layout::context::{REGISTER_ARGUMENTS, Routine};
use crate::layout::word;
use crate::primitive::inlining::{Inlining, Predicate};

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
        matches!(callee, Expr::Primitive(primitive) if primitive.gives_several(operands.len()))
            || Self::is_predicate_call(callee, operands)
    }

    fn is_predicate_call(callee: &Expr, operands: &[Expr]) -> bool {
        matches!(callee, Expr::Primitive(primitive) if matches!(primitive.inlining_for(operands.len()), Some(Inlining::Predicate(_))))
    }

    pub(super) fn call_for_value(
        &mut self,
        callee: &Expr,
        operands: &[Expr],
        site: &CallSite,
        takes_several: bool,
    ) -> Operand {
        let prepared = self.prepare(callee, operands, site);
        self.complete(callee, prepared, takes_several)
    }

    pub(super) fn call_to(
        &mut self,
        callee: &Expr,
        operands: &[Expr],
        site: &CallSite,
        destination: Destination,
    ) {
        match callee {
            Expr::Local(name) if self.unit.loops.is_loop(name) => {
                let arguments = self.values(operands);
                if let Home::Loop(block) = self.homes[name] {
                    self.graph.blocks[self.current].pausing = site.pausing;
                    self.end(Exit::Jump(block), &arguments);
                }
            }
            Expr::Primitive(Primitive::Unpack) => {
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
        if callee.never_returns() {
            self.end(Exit::Unreachable, &[]);
            self.graph.blocks[self.current].unlikely = self.current != 0;
            self.current = self.graph.block();
        }
        value
    }

    fn tail_call(&mut self, call: Call, operands: &[Operand]) {
        match self.own {
            // A tail call of the current clause is a jump. Inside a procedure its name always means
            // the running closure, so the closure need not be passed.
            Some((id, clause, start)) if call.callee == Callee::Direct(id, clause as u32) => {
                let count = self.graph.blocks[start].parameters.len();
                self.graph.blocks[self.current].pausing = call.pausing();
                self.end(Exit::Jump(start), &operands[..count]);
            }
            _ => self.end(Exit::TailCall(call), operands),
        }
    }

    fn values(&mut self, operands: &[Expr]) -> Vec<Operand> {
        operands.iter().map(|operand| self.value(operand)).collect()
    }

    fn prepare(&mut self, callee: &Expr, operands: &[Expr], site: &CallSite) -> Prepared {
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
        site: &CallSite,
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
        site: &CallSite,
    ) -> Prepared {
        if primitive == Primitive::Seldom {
            if self.own.is_some_and(|(_, _, start)| start == self.current) {
                self.graph.runs_seldom = true;
            } else {
                self.graph.blocks[self.current].unlikely = self.current != 0;
            }
            return Prepared::Done(Operand::Word(word::UNSPECIFIED));
        }
        if matches!(primitive, Primitive::CallMarked | Primitive::CallMerged)
            && let Some(prepared) =
                self.prepare_marked(operands, primitive == Primitive::CallMerged, site)
        {
            return prepared;
        }
        let mut operands = self.primitive_operands(primitive, operands);
        let inlined = self.inlined(primitive, site);
        Prepared::Done(match primitive.inlining_for(operands.len()) {
            Some(Inlining::Access(_)) => self.perform(Action::Inline(inlined), &operands),
            Some(Inlining::Numeric(_) | Inlining::Text(_)) if operands.len() <= 2 => {
                self.forking(inlined, &operands)
            }
            Some(Inlining::Numeric(_) | Inlining::Text(_)) => operands[1..]
                .iter()
                .fold(operands[0], |sum, &next| self.forking(inlined.clone(), &[sum, next])),
            Some(Inlining::Predicate(_)) | None => {
                let accepted = primitive.arity().accepts(operands.len());
                let routine = primitive.routine().filter(|_| accepted);
                let passes_closure = routine.is_none_or(Routine::reads_closure);
                operands.extend(passes_closure.then_some(Operand::Slot(inlined.slot)));
                let callee = Callee::Routine(routine.unwrap_or(Routine::Primitive));
                let call = Call::new(callee, passes_closure, Some(site));
                let may_be_tail = accepted && primitive.effect() == Effect::Control;
                return Prepared::Call { call, operands, may_be_tail };
            }
        })
    }

    /// Pushes a mark in line and calls its body directly, with no closure, if the registers allow.
    fn prepare_marked(
        &mut self,
        operands: &[Expr],
        merges: bool,
        site: &CallSite,
    ) -> Option<Prepared> {
        let [.., Expr::Constant(Constant::Integer(0)), Expr::Lambda(body)] = operands else {
            return None;
        };
        let (body, operands) = match self.forwarded_call(body) {
            Some((callee, arguments)) => {
                let tag_and_payload = self.values(&operands[..2]);
                (callee, [self.values(arguments), tag_and_payload].concat())
            }
            None => self.marked_body(body, &operands[..2])?,
        };
        let call = Call::new(Callee::Marked { body, merges }, false, Some(site));
        Some(Prepared::Call { call, operands, may_be_tail: true })
    }

    /// The procedure and the arguments, if a mark's body does nothing but call one of the program's
    /// own procedures. That procedure can then be the body.
    fn forwarded_call<'e>(&self, body: &'e Lambda) -> Option<(ProcedureId, &'e [Expr])> {
        let Expr::Call(callee, arguments, _) = &body.only_clause()?.body else { return None };
        let Expr::Global(global, _) = &**callee else { return None };
        let known = self.unit.known_globals.get(global).filter(|known| !known.needs_closure)?;
        let is_plain = |argument: &Expr| matches!(argument, Expr::Local(_) | Expr::Constant(_));
        let fits = known.lambda.only_clause()?.required.len() == arguments.len()
            && arguments.len() + 2 <= REGISTER_ARGUMENTS;
        (fits && global.linkage() != Linkage::Builtin && arguments.iter().all(is_plain))
            .then_some((known.id, arguments))
    }

    fn marked_body(
        &mut self,
        body: &Rc<Lambda>,
        tag_and_payload: &[Expr],
    ) -> Option<(ProcedureId, Vec<Operand>)> {
        let captures = Some(self.captures(body, None))
            .filter(|captures| captures.len() + 2 <= REGISTER_ARGUMENTS)?;
        let tag_and_payload = self.values(tag_and_payload);
        let operands =
            captures.iter().map(|variable| self.fetch(variable)).chain(tag_and_payload).collect();
        Some((self.unit.schedule(body, None, captures, Passing::AsArguments).id, operands))
    }

    /// A variable that no other operand can assign is used in place, not copied to a temporary.
    /// What a type check learns about it then holds for its later uses too.
    fn primitive_operands(&mut self, primitive: Primitive, operands: &[Expr]) -> Vec<Operand> {
        let in_place =
            operands.iter().all(|operand| matches!(operand, Expr::Local(_) | Expr::Constant(_)));
        let lower = |(position, operand): (usize, &Expr)| match operand {
            Expr::Global(global, _) if global.is_fixed() => match (primitive, position) {
                // Pass the type as its slot, by which `versions` recognises a repeated check.
                (Primitive::Record, 0)
                | (
                    Primitive::IsRecord
                    | Primitive::RecordRef
                    | Primitive::RecordSet
                    | Primitive::KnownRecord,
                    1,
                ) => Operand::Slot(self.slots.record_type(global)),
                (Primitive::IsEq, 1) if self.never_changes(global) => {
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
        let lowered: Vec<_> = operands.iter().enumerate().map(lower).collect();
        let likely = operands.iter().zip(&lowered).filter(|(it, _)| self.unit.floats.is_likely(it));
        self.graph.likely_floats.extend(likely.filter_map(|(_, operand)| operand.temp()));
        lowered
    }

    /// Whether a fixed global keeps its value even if a continuation runs its definition again.
    fn never_changes(&self, fixed: &Global) -> bool {
        fixed.linkage() == Linkage::Builtin || self.unit.known_globals.contains_key(fixed)
    }

    /// Ends the block after an operation with several paths, so that they have a
    /// block in which to meet again.
    fn forking(&mut self, inlined: Inlined, operands: &[Operand]) -> Operand {
        let value = self.perform(Action::Inline(inlined), operands);
        self.begin_block();
        value
    }

    pub(super) fn inlined(&mut self, primitive: Primitive, site: &CallSite) -> Inlined {
        Inlined { primitive, slot: self.slots.primitive(primitive), site: site.clone() }
    }

    fn predicate(
        &mut self,
        primitive: Primitive,
        operands: &[Expr],
        site: &CallSite,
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
        if primitive.inlining() == Some(Inlining::Predicate(Predicate::Not)) {
            return self.lower(&operands[0], Destination::Test { yes: no, no: yes });
        }
        let operands = self.primitive_operands(primitive, operands);
        if operands.len() > 2 {
            return self.compare_in_turn(primitive, &operands, site, [yes, no]);
        }
        let predicate = self.inlined(primitive, site);
        self.end(Exit::Inline { predicate, yes, no }, &operands);
    }

    /// Compares each operand with the next. It goes on after a comparison has failed, since an
    /// operand of the wrong type is an error wherever it stands.
    fn compare_in_turn(
        &mut self,
        primitive: Primitive,
        operands: &[Operand],
        site: &CallSite,
        destinations: [BlockId; 2],
    ) {
        let mut failed = None;
        for (index, pair) in operands.windows(2).enumerate() {
            let is_last = index + 2 == operands.len();
            let [yes, no] =
                if is_last { destinations } else { [(); 2].map(|()| self.graph.block()) };
            let predicate = self.inlined(primitive, site);
            self.end(Exit::Inline { predicate: predicate.clone(), yes, no }, pair);
            if let Some(block) = failed.replace(no) {
                self.current = block;
                self.end(Exit::Inline { predicate, yes: no, no }, pair);
            }
            self.current = yes;
        }
    }
}
