//! Inline arithmetic on fixnums and flonums. Overflow and all other numbers go to Rust.

use super::expansion::Expansion;
use super::facts::Type;
use super::numbers::literal_fixnum;
use super::objects::load;
use crate::codegen::graph::{FloatOp, IntegerOp, Op, Operand, Relation, Test};
use crate::layout::object::{CONTENTS, Kind};
use crate::layout::word::{self, PAYLOAD_SHIFT, TAG_BITS};
use crate::primitive::inlining::{Numeric, Rounding};

const ZERO: Operand = Operand::Word(0);

impl Expansion<'_, '_> {
    pub fn arithmetic(&mut self, operation: Numeric) {
        let operands = self.operands;
        let checked =
            |op| move |this: &mut Self, terms: &[Operand]| this.checked(op, terms[0], terms[1]);
        let float = |op| {
            move |this: &mut Self, terms: &[Operand]| {
                this.finish_with(Op::Float(op), terms, Some(Type::Unboxed))
            }
        };
        let bitwise = |op| {
            move |this: &mut Self, terms: &[Operand]| {
                this.finish_with(Op::Integer(op), terms, Some(Type::Fixnum))
            }
        };
        match operation {
            Numeric::Add => {
                self.by_type(operands, Some(&checked(IntegerOp::Add)), Some(&float(FloatOp::Add)))
            }
            Numeric::Subtract if operands.len() == 1 => {
                let negate = |this: &mut Self, terms: &[Operand]| {
                    this.checked(IntegerOp::Subtract, ZERO, terms[0])
                };
                self.by_type(operands, Some(&negate), Some(&float(FloatOp::Negate)));
            }
            Numeric::Subtract => self.by_type(
                operands,
                Some(&checked(IntegerOp::Subtract)),
                Some(&float(FloatOp::Subtract)),
            ),
            Numeric::Multiply | Numeric::Square => {
                let factors = [operands[0], operands[operands.len() - 1]];
                self.by_type(&factors, Some(&Self::multiply), Some(&float(FloatOp::Multiply)));
            }
            Numeric::Divide => self.by_type(operands, None, Some(&float(FloatOp::Divide))),
            Numeric::Quotient | Numeric::Remainder | Numeric::Modulo => {
                self.by_type(operands, Some(&|this, terms| this.divide(operation, terms)), None)
            }
            Numeric::Abs => {
                self.by_type(operands, Some(&Self::absolute), Some(&float(FloatOp::Absolute)))
            }
            Numeric::Min | Numeric::Max => {
                let wins = match operation {
                    Numeric::Min => [Relation::LessOrEqual, Relation::Greater],
                    _ => [Relation::GreaterOrEqual, Relation::Less],
                };
                self.by_type(
                    operands,
                    Some(&|this, terms| {
                        this.extreme(wins.map(Test::Integers), terms, Type::Fixnum)
                    }),
                    Some(&|this, terms| this.extreme(wins.map(Test::Floats), terms, Type::Unboxed)),
                )
            }
            Numeric::And => self.by_type(operands, Some(&bitwise(IntegerOp::And)), None),
            Numeric::Or => self.by_type(operands, Some(&bitwise(IntegerOp::Or)), None),
            Numeric::Xor => self.by_type(operands, Some(&bitwise(IntegerOp::Xor)), None),
            Numeric::Not => {
                let flip = |this: &mut Self, terms: &[Operand]| {
                    bitwise(IntegerOp::Xor)(this, &[terms[0], Operand::Word(!word::TAG_MASK)])
                };
                self.by_type(operands, Some(&flip), None)
            }
            Numeric::Exact => self.by_type(operands, Some(&Self::keep_fixnum), Some(&Self::exact)),
            Numeric::Round(rounding) => {
                let round = |this: &mut Self, floats: &[Operand]| this.round(rounding, floats[0]);
                self.by_type(operands, Some(&Self::keep_fixnum), Some(&round))
            }
            Numeric::Part(index) => {
                let number = self.out.boxed(&mut self.path, operands[0]);
                self.assume_type(number, Type::Object(Kind::Complex));
                self.finish_with(load(word::OBJECT_TAG, CONTENTS + index), operands, None);
            }
            Numeric::Shift => self.by_type(operands, Some(&Self::shift), None),
            Numeric::ToCharacter => self.by_type(operands, Some(&Self::character), None),
            Numeric::SquareRoot => self.by_type(operands, None, Some(&Self::square_root)),
            Numeric::Inexact => {
                let keep = |this: &mut Self, floats: &[Operand]| {
                    this.finish_as(floats[0], Some(Type::Unboxed))
                };
                let convert = |this: &mut Self, fixnums: &[Operand]| {
                    let float = this.convert(fixnums[0]);
                    keep(this, &[float]);
                };
                self.by_type(operands, Some(&convert), Some(&keep));
            }
        }
    }

    fn checked(&mut self, op: IntegerOp, left: Operand, right: Operand) {
        self.assume(Test::Fits(op), Some(self.result), &[left, right]);
        self.finish(Some(Type::Fixnum));
    }

    /// One factor loses its tag, so that the product has one.
    fn multiply(&mut self, factors: &[Operand]) {
        let (tagged, other) = match *factors {
            [literal @ Operand::Word(_), other] | [other, literal] => (other, literal),
            _ => unreachable!("there are two factors"),
        };
        let untagged = match literal_fixnum(other) {
            Some(literal) => Operand::Word(literal as u64),
            None => self.integer(IntegerOp::ShiftRight, other, TAG_BITS.into()),
        };
        self.checked(IntegerOp::Multiply, tagged, untagged);
    }

    /// Divides by a positive number. The tags cancel in a quotient, and stay in a remainder.
    fn divide(&mut self, operation: Numeric, operands: &[Operand]) {
        let (dividend, divisor) = (operands[0], operands[1]);
        let literal = literal_fixnum(divisor).filter(|&divisor| divisor > 0);
        if literal.is_none() {
            if matches!(divisor, Operand::Word(_) | Operand::Slot(_)) {
                return self.give_up();
            }
            self.assume(Test::Integers(Relation::Greater), None, &[divisor, ZERO]);
        }
        let quotient = literal.map(|literal| self.quotient_by_literal(dividend, literal));
        if operation == Numeric::Quotient {
            let quotient = quotient
                .unwrap_or_else(|| self.compute(Op::Integer(IntegerOp::Quotient), operands));
            let operands = [quotient, Operand::Word(TAG_BITS.into())];
            return self.finish_with(
                Op::Integer(IntegerOp::ShiftLeft),
                &operands,
                Some(Type::Fixnum),
            );
        }
        let mut remainder = match quotient {
            Some(quotient) => {
                let multiple = self.compute(Op::Integer(IntegerOp::Multiply), &[quotient, divisor]);
                self.compute(Op::Integer(IntegerOp::Subtract), &[dividend, multiple])
            }
            None => self.compute(Op::Integer(IntegerOp::Remainder), operands),
        };
        if operation == Numeric::Modulo {
            let sign = self.integer(IntegerOp::ShiftRight, remainder, 63);
            let correction = self.compute(Op::Integer(IntegerOp::And), &[sign, divisor]);
            remainder = self.compute(Op::Integer(IntegerOp::Add), &[remainder, correction]);
        }
        self.finish_as(remainder, Some(Type::Fixnum));
    }

    /// The untagged quotient, by Granlund and Montgomery's multiplication. A fixnum has three bits
    /// to spare, so the multiplier always fits a signed word.
    fn quotient_by_literal(&mut self, dividend: Operand, divisor: i64) -> Operand {
        let bits = (divisor as u64).next_power_of_two().ilog2();
        let multiplier = (1_u128 << (61 + bits)) / divisor as u128 + 1;
        let high = self.integer(IntegerOp::MultiplyHigh, dividend, multiplier as u64);
        let floor = self.integer(IntegerOp::ShiftRight, high, bits.into());
        let sign = self.integer(IntegerOp::ShiftRight, dividend, 63);
        self.compute(Op::Integer(IntegerOp::Subtract), &[floor, sign])
    }

    fn absolute(&mut self, operands: &[Operand]) {
        let sign = self.integer(IntegerOp::ShiftRight, operands[0], 63);
        let flipped = self.compute(Op::Integer(IntegerOp::Xor), &[operands[0], sign]);
        self.checked(IntegerOp::Subtract, flipped, sign);
    }

    /// Each test says that one of the operands wins. With a NaN, neither does.
    fn extreme(&mut self, [first, second]: [Test; 2], operands: &[Operand], result: Type) {
        let otherwise = self.out.fork(&mut self.path, first, operands);
        self.finish_as(operands[0], Some(result));
        self.path = otherwise;
        if result.is_float() {
            self.assume(second, None, operands);
        }
        self.finish_as(operands[1], Some(result));
    }

    fn keep_fixnum(&mut self, operands: &[Operand]) {
        self.finish_as(operands[0], Some(Type::Fixnum));
    }

    /// Rust takes over unless the float is so small that it may have a fraction.
    fn assume_modest(&mut self, float: Operand) {
        let size = self.compute_float(FloatOp::Absolute, float);
        let bound =
            self.out.float_constant(&self.path, (1_u64 << (f64::MANTISSA_DIGITS - 1)) as f64);
        self.assume(Test::Floats(Relation::Less), None, &[size, bound]);
    }

    fn round(&mut self, rounding: Rounding, float: Operand) {
        self.assume_modest(float);
        self.finish_with(Op::Float(FloatOp::Round(rounding)), &[float], Some(Type::Unboxed));
    }

    fn exact(&mut self, floats: &[Operand]) {
        self.assume_modest(floats[0]);
        let integer = self.compute(Op::Float(FloatOp::ToInteger), floats);
        let whole = self.compute_float(FloatOp::FromInteger, integer);
        self.assume(Test::Floats(Relation::Equal), None, &[whole, floats[0]]);
        let operands = [integer, Operand::Word(TAG_BITS.into())];
        self.finish_with(Op::Integer(IntegerOp::ShiftLeft), &operands, Some(Type::Fixnum));
    }

    pub fn compute_float(&mut self, op: FloatOp, operand: Operand) -> Operand {
        let float = self.out.graph.temp().unboxed();
        self.out.op(&self.path, Op::Float(op), Some(float), &[operand]);
        float.into()
    }

    fn shift(&mut self, operands: &[Operand]) {
        match literal_fixnum(operands[1]) {
            Some(left @ 0..=60) => {
                self.checked(IntegerOp::Multiply, operands[0], Operand::Word(1 << left))
            }
            Some(right @ -60..0) => {
                self.shift_right(operands[0], Operand::Word(right.unsigned_abs()))
            }
            Some(_) => self.give_up(),
            None => {
                let count = self.integer(IntegerOp::ShiftRight, operands[1], TAG_BITS.into());
                let modest = |count| [count, Operand::Word(61)];
                let other =
                    self.out.fork(&mut self.path, Test::Integers(Relation::Below), &modest(count));
                let factor =
                    self.compute(Op::Integer(IntegerOp::ShiftLeft), &[Operand::Word(1), count]);
                self.checked(IntegerOp::Multiply, operands[0], factor);
                self.path = other;
                let count = self.compute(Op::Integer(IntegerOp::Subtract), &[ZERO, count]);
                self.assume(Test::Integers(Relation::Below), None, &modest(count));
                self.shift_right(operands[0], count);
            }
        }
    }

    fn shift_right(&mut self, fixnum: Operand, count: Operand) {
        let shifted = self.compute(Op::Integer(IntegerOp::ShiftRight), &[fixnum, count]);
        let operands = [shifted, Operand::Word(!word::TAG_MASK)];
        self.finish_with(Op::Integer(IntegerOp::And), &operands, Some(Type::Fixnum));
    }

    fn character(&mut self, operands: &[Operand]) {
        const FIRST_SURROGATE: u64 = 0xd800;
        let bound = Operand::Word(FIRST_SURROGATE << TAG_BITS);
        self.assume(Test::Integers(Relation::Below), None, &[operands[0], bound]);
        let shifted =
            self.integer(IntegerOp::ShiftLeft, operands[0], (PAYLOAD_SHIFT - TAG_BITS).into());
        let operands = [shifted, Operand::Word(word::CHARACTER_BYTE)];
        self.finish_with(Op::Integer(IntegerOp::Or), &operands, Some(Type::Character));
    }

    /// The root of a negative number is complex.
    fn square_root(&mut self, operands: &[Operand]) {
        let zero = self.out.float_constant(&self.path, 0.0);
        self.assume(Test::Floats(Relation::GreaterOrEqual), None, &[operands[0], zero]);
        self.finish_with(Op::Float(FloatOp::SquareRoot), operands, Some(Type::Unboxed));
    }
}
