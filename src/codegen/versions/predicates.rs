//! Inline expansions that branch. A type test that passes becomes a fact of its path.

use super::expansion::Expansion;
use super::facts::Type;
use crate::codegen::graph::{BlockId, Exit, IntegerOp, Op, Operand, Relation, Test, Width};
use crate::layout::context::Routine;
use crate::layout::object::{self, PROCEDURE_CODE};
use crate::layout::stack::*;
use crate::layout::word::{self, TAG_BITS};
use crate::primitive::Order;
use crate::primitive::inlining::Predicate;

const SAME: Test = Test::Integers(Relation::Equal);

fn relation(order: Order) -> Relation {
    match order {
        Order::Equal => Relation::Equal,
        Order::Less => Relation::Less,
        Order::Greater => Relation::Greater,
        Order::LessOrEqual => Relation::LessOrEqual,
        Order::GreaterOrEqual => Relation::GreaterOrEqual,
    }
}

impl Expansion<'_, '_> {
    pub fn predicate(&mut self, predicate: Predicate) {
        use word::{FIXNUM_TAG, IMMEDIATE_TAG, PAIR_TAG, RECORD_TAG};
        let first = self.operands.first().copied().unwrap_or(Operand::Word(0));
        match predicate {
            Predicate::Not => self.decide(SAME, &[first, Operand::Word(word::FALSE)]),
            Predicate::Eq => self.decide(SAME, self.operands),
            Predicate::Eqv => self.equivalence(&[FIXNUM_TAG, IMMEDIATE_TAG, PAIR_TAG, RECORD_TAG]),
            Predicate::Equal => self.equivalence(&[FIXNUM_TAG, IMMEDIATE_TAG]),
            Predicate::Compare(order) => self.compare(relation(order), self.operands),
            Predicate::Sign(order) => self.compare(relation(order), &[first, Operand::Word(0)]),
            Predicate::Characters(order) => {
                self.operands.iter().for_each(|&operand| _ = self.expect(operand, Type::Character));
                self.decide(Test::Integers(relation(order)), self.operands);
            }
            Predicate::Even | Predicate::Odd => {
                let parity =
                    |this: &mut Self, _: &[Operand]| this.parity(predicate == Predicate::Even);
                self.by_type(self.operands, Some(&parity), None);
            }
            Predicate::Number => self.numeric_type(first, &[FIXNUM_TAG]),
            Predicate::Real => self.numeric_type(first, &[FIXNUM_TAG, word::FLONUM_TAG]),
            Predicate::InClass(class) => self.in_class(class),
            Predicate::Word(bits) => self.decide(SAME, &[first, Operand::Word(bits)]),
            Predicate::Pair => self.has_type(Type::Pair),
            Predicate::Procedure => self.has_type(Type::Procedure),
            Predicate::Symbol => self.has_type(Type::Symbol),
            Predicate::Boolean => self.has_type(Type::Boolean),
            Predicate::Character => self.has_type(Type::Character),
            Predicate::Object(kind) => self.has_type(Type::Object(kind)),
            Predicate::Record => self.passes(|this, no| {
                this.out.require_record(&mut this.path, first, this.operands[1], no)
            }),
            Predicate::Code(routine) => self.has_code(routine),
            Predicate::MarkInTail => self.mark_in_tail(first),
            Predicate::Interrupted => {
                self.shortcut(Test::NoRequest { with_pauses: true }, &[], false);
                self.answer(true);
            }
        }
    }

    fn compare(&mut self, relation: Relation, operands: &[Operand]) {
        let fixnums =
            |this: &mut Self, operands: &[Operand]| this.decide(Test::Integers(relation), operands);
        let floats =
            |this: &mut Self, operands: &[Operand]| this.decide(Test::Floats(relation), operands);
        self.by_type(operands, Some(&fixnums), Some(&floats));
    }

    /// The predicate holds on the path that gets through `tests`, which may leave for their block.
    fn passes(&mut self, tests: impl FnOnce(&mut Self, BlockId)) {
        let (before, no) = (self.path.block, self.out.graph.block());
        tests(self, no);
        let tested = self.path.block != before;
        self.answer(true);
        if tested {
            self.restart(no);
            self.answer(false);
        }
    }

    fn has_type(&mut self, wanted: Type) {
        let operand = self.operands[0];
        match self.type_of(operand) {
            Some(known) => self.answer(known == wanted),
            None => {
                self.passes(|this, no| this.out.require_type(&mut this.path, operand, wanted, no))
            }
        }
    }

    fn has_code(&mut self, routine: Routine) {
        let operand = self.operands[0];
        self.passes(|this, no| {
            this.out.require_type(&mut this.path, operand, Type::Procedure, no);
            let offset = object::offset(word::PROCEDURE_TAG, PROCEDURE_CODE);
            let code = this.compute(Op::Load { offset, width: Width::Word }, &[operand]);
            this.out.require(&mut this.path, SAME, None, &[code, Operand::routine(routine)], no);
        });
    }

    /// The frames below a mark begin just after it, or for a segment's pseudo-mark at its payload.
    fn mark_in_tail(&mut self, mark: Operand) {
        let field = |this: &mut Self, mark, field| {
            this.compute(Op::Load { offset: object::offset(0, field), width: Width::Word }, &[mark])
        };
        self.passes(|this, no| {
            let previous = field(this, mark, MARK_PREVIOUS);
            let end = this
                .compute(Op::Integer(IntegerOp::Add), &[mark, Operand::Word(MARK_BYTES as u64)]);
            let elsewhere = this.out.fork(&mut this.path, SAME, &[end, previous]);
            let adjacent = std::mem::replace(&mut this.path, elsewhere);
            let tag = field(this, mark, MARK_TAG);
            this.out.require(&mut this.path, SAME, None, &[tag, Operand::Word(SEGMENT_TAG)], no);
            let end = field(this, mark, MARK_PAYLOAD);
            this.out.require(&mut this.path, SAME, None, &[end, previous], no);
            this.out.graph.end(this.path.block, Exit::Jump(adjacent.block), &[]);
            this.path = adjacent;
            let rest = field(this, previous, MARK_REST);
            this.out.require(&mut this.path, SAME, None, &[rest, Operand::Word(NO_FRAMES)], no);
        });
    }

    /// Answers `holds` if the test passes, and goes on if it does not.
    pub fn shortcut(&mut self, test: Test, operands: &[Operand], holds: bool) {
        let otherwise = self.out.fork(&mut self.path, test, operands);
        self.answer(holds);
        self.path = otherwise;
    }

    /// A value with one of the tags `by_identity` is equivalent only to itself.
    fn equivalence(&mut self, by_identity: &[u64]) {
        if self.operands.iter().any(|&operand| self.out.is_immediate(&self.path, operand)) {
            return self.decide(SAME, self.operands);
        }
        self.shortcut(SAME, self.operands, true);
        by_identity
            .iter()
            .for_each(|&tag| self.shortcut(Test::HasTag(tag), &self.operands[..1], false));
        self.give_up();
    }

    /// It holds of any value with one of the tags `sure`.
    fn numeric_type(&mut self, operand: Operand, sure: &[u64]) {
        if self.type_of(operand) == Some(Type::Fixnum) {
            return self.answer(true);
        }
        sure.iter().for_each(|&tag| self.shortcut(Test::HasTag(tag), &[operand], true));
        for tag in [word::PAIR_TAG, word::IMMEDIATE_TAG, word::RECORD_TAG] {
            self.shortcut(Test::HasTag(tag), &[operand], false);
        }
        self.give_up();
    }

    fn parity(&mut self, wants_even: bool) {
        self.shortcut(
            Test::BitsClear,
            &[self.operands[0], Operand::Word(1 << TAG_BITS)],
            wants_even,
        );
        self.answer(!wants_even);
    }
}
