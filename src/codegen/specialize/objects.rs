//! Inline expansions that make, read and write objects and marks.

use std::mem::offset_of;

use super::expansion::Expansion;
use super::facts::Type;
use crate::codegen::graph::IntegerOp::{Add, Or, ShiftLeft, ShiftRight, Subtract};
use crate::codegen::graph::{Exit, Op, Operand, Relation, Test, Width};
use crate::ir::pair_path;
use crate::layout::context::{Context, Routine};
use crate::layout::object::{
    self, CAR, CDR, CONTENTS, Kind, LENGTH_SHIFT, PROCEDURE_CAPTURES, RECORD_FIELDS,
};
use crate::layout::stack::{MARK_CACHE, MARK_PAYLOAD, MARK_PREVIOUS, MARK_TAG};
use crate::layout::word::{
    self, OBJECT_TAG, PAIR_TAG, PAYLOAD_SHIFT, PROCEDURE_TAG, RECORD_TAG, TAG_BITS,
};

fn load(tag: u64, field: usize) -> Op {
    Op::Load { offset: object::offset(tag, field), width: Width::Word }
}

/// The libraries and the expander give indices to these primitives as literals.
fn literal_index(operand: Operand) -> usize {
    let Operand::Word(bits) = operand else {
        unreachable!("an index of a % primitive is a literal")
    };
    (bits >> TAG_BITS) as usize
}

impl Expansion<'_, '_> {
    pub fn object(&mut self) {
        const CHARACTER_TO_FIXNUM: u64 = (PAYLOAD_SHIFT - TAG_BITS) as u64;
        match (self.name(), self.operands) {
            ("cons", halves) => {
                self.finish_with(Op::Allocate { tag: PAIR_TAG }, halves, Some(Type::Pair))
            }
            ("list", elements) => {
                let list = elements.iter().rfold(Operand::Word(word::NULL), |rest, &element| {
                    self.compute(Op::Allocate { tag: PAIR_TAG }, &[element, rest])
                });
                self.finish_as(list, (!elements.is_empty()).then_some(Type::Pair));
            }
            (name @ ("set-car!" | "set-cdr!"), &[pair, value]) => {
                self.expect(pair, Type::Pair);
                self.expect_changeable(pair);
                self.store(PAIR_TAG, if name == "set-car!" { CAR } else { CDR }, pair, value);
            }

            ("vector", elements) => {
                self.allocate(Kind::Vector, elements, Some(Type::Object(Kind::Vector)))
            }
            ("vector-length", _) => self.finish_length(Kind::Vector),
            ("string-length", _) => self.finish_length(Kind::String),
            ("bytevector-length", _) => self.finish_length(Kind::Bytevector),
            ("vector-ref", _) => {
                let element = self.element(Kind::Vector, None);
                self.finish_as(element, None);
            }
            ("string-ref", _) => {
                let code_point = self.element(Kind::String, None);
                let shifted = self.integer(ShiftLeft, code_point, PAYLOAD_SHIFT.into());
                let operands = [shifted, Operand::Word(word::CHARACTER_BYTE)];
                self.finish_with(Op::Integer(Or), &operands, Some(Type::Character));
            }
            ("bytevector-u8-ref", _) => {
                let operands =
                    [self.element(Kind::Bytevector, None), Operand::Word(TAG_BITS.into())];
                self.finish_with(Op::Integer(ShiftLeft), &operands, Some(Type::Fixnum));
            }
            ("vector-set!", &[_, _, value]) => self.set_element(Kind::Vector, value),
            ("string-set!", &[_, _, character]) => {
                self.expect(character, Type::Character);
                let code_point = self.integer(ShiftRight, character, PAYLOAD_SHIFT.into());
                self.set_element(Kind::String, code_point);
            }
            ("bytevector-u8-set!", &[_, _, byte]) => {
                self.expect(byte, Type::Fixnum);
                self.insist(
                    Test::Integers(Relation::Below),
                    &[byte, Operand::Word(256 << TAG_BITS)],
                );
                let byte = self.integer(ShiftRight, byte, TAG_BITS.into());
                self.set_element(Kind::Bytevector, byte);
            }
            // The kind's bits in the low byte are all shifted out.
            ("char->integer", &[character]) => {
                self.expect(character, Type::Character);
                let operands = [character, Operand::Word(CHARACTER_TO_FIXNUM)];
                self.finish_with(Op::Integer(ShiftRight), &operands, Some(Type::Fixnum));
            }
            ("eof-object", _) => self.finish_as(Operand::Word(word::EOF), None),

            ("%record", words) => self.allocate(Kind::Record, words, Type::record(words[0])),
            ("%record-ref", &[record, of_type, index, _]) => {
                self.expect_record(record, of_type);
                self.finish_with(
                    load(RECORD_TAG, RECORD_FIELDS + literal_index(index)),
                    &[record],
                    None,
                );
            }
            ("%record-set!", &[record, of_type, index, value, _]) => {
                self.expect_record(record, of_type);
                self.store(RECORD_TAG, RECORD_FIELDS + literal_index(index), record, value);
            }

            ("%defined" | "%bound", &[value, _]) => {
                let undefined = Operand::Word(word::UNDEFINED);
                self.forbid(Test::Integers(Relation::Equal), &[value, undefined]);
                self.finish_as(value, None);
            }

            ("values" | "dynamic", &[single]) => self.finish_as(single, self.type_of(single)),
            ("values", values) => self.allocate(Kind::Tuple, values, None),
            ("%expect-values", &[values, count]) => {
                self.expect_values(values, literal_index(count))
            }
            ("%values-ref", &[tuple, index]) => {
                self.finish_with(load(OBJECT_TAG, CONTENTS + literal_index(index)), &[tuple], None);
            }

            ("%wrap", parts) => {
                let words = [&[Operand::routine(Routine::Wrapper)], parts].concat();
                self.allocate(Kind::Procedure, &words, Some(Type::Procedure));
            }
            ("%captured", &[procedure, index]) => {
                let field = PROCEDURE_CAPTURES + literal_index(index);
                self.finish_with(load(PROCEDURE_TAG, field), &[procedure], None);
            }
            ("%fixnum+", terms) => self.finish_with(Op::Integer(Add), terms, Some(Type::Fixnum)),
            ("%known-pair", &[pair]) => self.finish_as(pair, Some(Type::Pair)),
            ("%known-procedure", &[code]) => self.finish_as(code, Some(Type::Procedure)),
            ("%known-record", &[record, of_type]) => self.finish_as(record, Type::record(of_type)),

            // A mark's address is aligned, so it passes for a fixnum.
            ("%top-mark", _) => self.finish_with(Op::TopMark, &[], None),
            ("%mark-tag", mark) => self.finish_with(load(0, MARK_TAG), mark, None),
            ("%mark-payload", mark) => self.finish_with(load(0, MARK_PAYLOAD), mark, None),
            ("%mark-previous", mark) => self.finish_with(load(0, MARK_PREVIOUS), mark, None),
            ("%mark-cache", mark) => self.finish_with(load(0, MARK_CACHE), mark, None),
            ("%set-mark-cache!", &[mark, cache]) => {
                let store = Op::Store {
                    offset: object::offset(0, MARK_CACHE),
                    width: Width::Word,
                    barrier: false,
                };
                self.finish_store(store, &[cache, mark]);
            }

            (name, operands) => {
                let mut value = operands[0];
                for step in pair_path(name).expect("`inlining` lists no others").bytes().rev() {
                    self.expect(value, Type::Pair);
                    value = self
                        .compute(load(PAIR_TAG, if step == b'a' { CAR } else { CDR }), &[value]);
                }
                self.finish_as(value, None);
            }
        }
    }

    fn allocate(&mut self, kind: Kind, contents: &[Operand], known: Option<Type>) {
        let words = [&[Operand::Word(kind.header(contents.len()))], contents].concat();
        self.finish_with(Op::Allocate { tag: kind.tag() }, &words, known);
    }

    fn store(&mut self, tag: u64, field: usize, object: Operand, value: Operand) {
        let store =
            Op::Store { offset: object::offset(tag, field), width: Width::Word, barrier: true };
        self.finish_store(store, &[value, object]);
    }

    fn finish_store(&mut self, store: Op, operands: &[Operand]) {
        self.out.op(&self.path, store, None, operands);
        self.finish_as(Operand::Word(word::UNSPECIFIED), None);
    }

    /// See `runtime::heap::frozen`. What is no object may fail here too, as it would anyway.
    fn expect_changeable(&mut self, object: Operand) {
        let [start, bytes] = [offset_of!(Context, frozen_start), offset_of!(Context, frozen_bytes)]
            .map(|offset| Operand::Field(offset as u32));
        let distance = self.compute(Op::Integer(Subtract), &[object, start]);
        self.forbid(Test::Integers(Relation::Below), &[distance, bytes]);
    }

    fn expect_record(&mut self, record: Operand, of_type: Operand) {
        let failure = self.failure();
        self.out.require_record(&mut self.path, record, of_type, failure);
    }

    fn expect_values(&mut self, values: Operand, count: usize) {
        if count == 1 {
            let (failure, single) = (self.failure(), self.out.graph.block());
            self.out.require_type(&mut self.path, values, Type::Object(Kind::Tuple), single);
            self.out.graph.end(self.path.block, Exit::Jump(failure), &[]);
            self.restart(single);
        } else {
            self.insist(Test::HasTag(OBJECT_TAG), &[values]);
            let header = self.compute(load(OBJECT_TAG, 0), &[values]);
            self.insist(
                Test::Integers(Relation::Equal),
                &[header, Operand::Word(Kind::Tuple.header(count))],
            );
        }
        self.finish_as(values, None);
    }

    /// The length of the first operand, as a fixnum.
    fn length(&mut self, kind: Kind) -> Operand {
        let sequence = self.expect(self.operands[0], Type::Object(kind));
        let header = self.compute(load(OBJECT_TAG, 0), &[sequence]);
        self.integer(ShiftRight, header, LENGTH_SHIFT.into())
    }

    fn finish_length(&mut self, kind: Kind) {
        let length = self.length(kind);
        self.finish_as(length, Some(Type::Fixnum));
    }

    fn set_element(&mut self, kind: Kind, raw: Operand) {
        self.expect_changeable(self.operands[0]);
        self.element(kind, Some(raw));
        self.finish_as(Operand::Word(word::UNSPECIFIED), None);
    }

    /// Checks the first two operands, a sequence and an index, and loads or stores that element.
    fn element(&mut self, kind: Kind, stored: Option<Operand>) -> Operand {
        let length = self.length(kind);
        let (sequence, index) = (self.operands[0], self.expect(self.operands[1], Type::Fixnum));
        // A negative index is a huge unsigned one.
        self.insist(Test::Integers(Relation::Below), &[index, length]);

        let (width, shift) = match kind {
            Kind::String => (Width::Character, 1),
            Kind::Bytevector => (Width::Byte, TAG_BITS.into()),
            _ => (Width::Word, 0),
        };
        let mut offset = object::offset(OBJECT_TAG, CONTENTS);
        let mut operands: Vec<_> = stored.into_iter().chain([sequence]).collect();
        match index {
            Operand::Word(small @ ..0x10_0000) => offset += (small >> shift) as i32,
            _ if shift == 0 => operands.push(index),
            _ => operands.push(self.integer(ShiftRight, index, shift)),
        }
        let Some(stored) = stored else {
            return self.compute(Op::Load { offset, width }, &operands);
        };
        self.out.op(
            &self.path,
            Op::Store { offset, width, barrier: kind == Kind::Vector },
            None,
            &operands,
        );
        stored
    }
}
