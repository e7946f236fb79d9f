//! Inline expansions that branch. A type test that passes becomes a fact of its path.

use super::expansion::Expansion;
use super::facts::Type;
use crate::codegen::graph::{BlockId, Op, Operand, Relation, Test, Width};
use crate::layout::context::Routine;
use crate::layout::object::{self, Kind, PROCEDURE_CODE};
use crate::layout::word::{self, TAG_BITS};

const SAME: Test = Test::Integers(Relation::Equal);

fn numeric_relation(name: &str) -> Option<Relation> {
    Some(match name {
        "=" | "zero?" => Relation::Equal,
        "<" | "negative?" => Relation::Less,
        ">" | "positive?" => Relation::Greater,
        "<=" => Relation::LessOrEqual,
        ">=" => Relation::GreaterOrEqual,
        _ => return None,
    })
}

/// Whether the predicate takes its floats unboxed.
pub fn takes_numbers(name: &str) -> bool {
    numeric_relation(name).is_some()
}

impl Expansion<'_, '_> {
    pub fn predicate(&mut self) {
        let (name, first) = (self.name(), self.operands[0]);
        if let Some(relation) = numeric_relation(name) {
            let operands = [first, self.operands.get(1).copied().unwrap_or(Operand::Word(0))];
            let fixnums = |this: &mut Self, operands: &[Operand]| {
                this.decide(Test::Integers(relation), operands)
            };
            let floats = |this: &mut Self, operands: &[Operand]| {
                this.decide(Test::Floats(relation), operands)
            };
            return self.by_type(&operands, Some(&fixnums), Some(&floats));
        }
        match name {
            "eq?" => self.decide(SAME, self.operands),
            "eqv?" | "equal?" => self.equivalence(),
            "null?" => self.decide(SAME, &[first, Operand::Word(word::NULL)]),
            "eof-object?" => self.decide(SAME, &[first, Operand::Word(word::EOF)]),
            "even?" | "odd?" => self.by_type(self.operands, Some(&Self::parity), None),
            "number?" | "integer?" | "exact-integer?" => self.numeric_type(first),
            "pair?" => self.has_type(Type::Pair),
            "procedure?" => self.has_type(Type::Procedure),
            "symbol?" => self.has_type(Type::Symbol),
            "boolean?" => self.has_type(Type::Boolean),
            "char?" => self.has_type(Type::Character),
            "vector?" => self.has_type(Type::Object(Kind::Vector)),
            "%tuple?" => self.has_type(Type::Object(Kind::Tuple)),
            "string?" => self.has_type(Type::Object(Kind::String)),
            "bytevector?" => self.has_type(Type::Object(Kind::Bytevector)),
            "%record?" => self.passes(|this, no| {
                this.out.require_record(&mut this.path, first, this.operands[1], no)
            }),
            "%slice?" => self.has_code(Routine::Extend),
            "%wrapper?" => self.has_code(Routine::Wrapper),
            _ => {
                let relation =
                    numeric_relation(name.trim_start_matches("char").trim_end_matches('?'));
                self.operands.iter().for_each(|&operand| _ = self.expect(operand, Type::Character));
                self.decide(
                    Test::Integers(relation.expect("`inlining` lists no others")),
                    self.operands,
                );
            }
        }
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

    /// Answers `holds` if the test passes, and goes on if it does not.
    fn shortcut(&mut self, test: Test, operands: &[Operand], holds: bool) {
        let otherwise = self.out.fork(&mut self.path, test, operands);
        self.answer(holds);
        self.path = otherwise;
    }

    fn equivalence(&mut self) {
        if self.operands.iter().any(|&operand| self.out.is_immediate(&self.path, operand)) {
            return self.decide(SAME, self.operands);
        }
        self.shortcut(SAME, self.operands, true);
        let by_identity: &[u64] = match self.name() {
            "eqv?" => &[word::FIXNUM_TAG, word::IMMEDIATE_TAG, word::PAIR_TAG, word::RECORD_TAG],
            _ => &[word::FIXNUM_TAG, word::IMMEDIATE_TAG],
        };
        by_identity
            .iter()
            .for_each(|&tag| self.shortcut(Test::HasTag(tag), &self.operands[..1], false));
        self.give_up();
    }

    fn numeric_type(&mut self, operand: Operand) {
        if self.type_of(operand) == Some(Type::Fixnum) {
            return self.answer(true);
        }
        self.shortcut(Test::HasTag(word::FIXNUM_TAG), &[operand], true);
        for tag in [word::PAIR_TAG, word::IMMEDIATE_TAG, word::RECORD_TAG] {
            self.shortcut(Test::HasTag(tag), &[operand], false);
        }
        self.give_up();
    }

    fn parity(&mut self, operands: &[Operand]) {
        let wants_even = self.name() == "even?";
        self.shortcut(Test::BitsClear, &[operands[0], Operand::Word(1 << TAG_BITS)], wants_even);
        self.answer(!wants_even);
    }
}
