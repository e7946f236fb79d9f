//! Encodes tests, and the jumps on their outcomes.

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::Encoder;
use super::operands::{CONTEXT, FIRST, HEAP_TOP, SECOND, SP, immediate, number};
use crate::codegen::graph::{IntegerOp, Relation, Test};
use crate::codegen::machine::{Label, Place};
use crate::layout::context::Context;
use crate::layout::object::{self, RECORD_TYPE};
use crate::layout::word::{RECORD_TAG, TAG_MASK};

/// What the flags say when a test holds.
#[derive(Clone, Copy)]
pub enum Flags {
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Lower,
    LowerOrSame,
    Negative,
    NoOverflow,
}

impl Flags {
    pub fn of(test: Test) -> Self {
        match test {
            // These two, unlike the signed conditions, are false for a NaN.
            Test::Floats(Relation::Less) => Self::Negative,
            Test::Floats(Relation::LessOrEqual) | Test::StackRoom(_) | Test::HeapRoom(_) => {
                Self::LowerOrSame
            }
            Test::Integers(relation) | Test::Floats(relation) => match relation {
                Relation::Equal => Self::Equal,
                Relation::Less => Self::Less,
                Relation::LessOrEqual => Self::LessOrEqual,
                Relation::Greater => Self::Greater,
                Relation::GreaterOrEqual => Self::GreaterOrEqual,
                Relation::Below => Self::Lower,
            },
            Test::Fits(IntegerOp::Add | IntegerOp::Subtract) => Self::NoOverflow,
            Test::Fits(_)
            | Test::HasTag(_)
            | Test::HasLowByte(_)
            | Test::HasKind(_)
            | Test::IsRecord
            | Test::IsFlonum
            | Test::BitsClear
            | Test::NoRequest { .. } => Self::Equal,
        }
    }
}

impl Encoder {
    pub(super) fn branch(
        &mut self,
        test: Test,
        result: Option<Place>,
        operands: &[Place],
        when: bool,
        target: Label,
    ) {
        self.test(test, result.and_then(number).unwrap_or(FIRST), operands);
        self.jump_if(Flags::of(test), when, target);
    }

    /// In a long procedure, branches the other way around a jump that reaches.
    pub(super) fn jump_if(&mut self, flags: Flags, when: bool, target: Label) {
        let target = self.label(target);
        if !self.is_long {
            return self.near_jump_if(flags, when, target);
        }
        let stay = self.code.new_dynamic_label();
        self.near_jump_if(flags, !when, stay);
        emit!(self; b =>target; =>stay);
    }

    fn near_jump_if(&mut self, flags: Flags, when: bool, target: DynamicLabel) {
        macro_rules! either {
            ($holds:ident $fails:ident) => {
                if when { emit!(self; b.$holds =>target) } else { emit!(self; b.$fails =>target) }
            };
        }
        match flags {
            Flags::Equal => either!(eq ne),
            Flags::Less => either!(lt ge),
            Flags::LessOrEqual => either!(le gt),
            Flags::Greater => either!(gt le),
            Flags::GreaterOrEqual => either!(ge lt),
            Flags::Lower => either!(lo hs),
            Flags::LowerOrSame => either!(ls hi),
            Flags::Negative => either!(mi pl),
            Flags::NoOverflow => either!(vc vs),
        }
    }

    /// Leaves the flags of `compare` if the value has this tag, and otherwise "not equal".
    fn test_object(&mut self, value: Place, tag: u64, compare: impl FnOnce(&mut Self, u8)) {
        let (value, done) = (self.general(value, SECOND), self.code.new_dynamic_label());
        emit!(self; sub x16, XSP(value), tag as u32; tst x16, TAG_MASK; b.ne =>done);
        compare(self, value);
        emit!(self; =>done);
    }

    fn test(&mut self, test: Test, to: u8, operands: &[Place]) {
        match test {
            Test::Integers(_) => {
                let left = self.general(operands[0], FIRST);
                if let Some(small) = immediate(operands[1]) {
                    return emit!(self; cmp XSP(left), small);
                }
                let right = self.general(operands[1], SECOND);
                emit!(self; cmp X(left), X(right));
            }
            Test::Floats(_) => {
                let [left, right] =
                    [0, 1].map(|index| number(operands[index]).expect("floats are in registers"));
                emit!(self; fcmp D(left), D(right));
            }
            Test::HasTag(tag) => {
                let value = self.general(operands[0], FIRST);
                match tag {
                    0 => emit!(self; tst X(value), TAG_MASK),
                    _ => emit!(self; sub x16, XSP(value), tag as u32; tst x16, TAG_MASK),
                }
            }
            Test::HasLowByte(byte) => {
                let value = self.general(operands[0], FIRST);
                emit!(self; and x16, X(value), 0xff; cmp x16, byte as u32);
            }
            Test::HasKind(kind) => self.test_object(operands[0], kind.tag(), |it, object| {
                emit!(it; ldurb w16, [XSP(object), -(kind.tag() as i32)]; cmp w16, kind as u32);
            }),
            Test::IsRecord => self.test_object(operands[0], RECORD_TAG, |it, record| {
                it.load_word(FIRST, record, object::offset(RECORD_TAG, RECORD_TYPE));
                let of_type = it.general(operands[1], SECOND);
                emit!(it; cmp x16, X(of_type));
            }),
            Test::IsFlonum => {
                let value = self.general(operands[0], SECOND);
                self.unbox(to, value);
            }
            Test::BitsClear => {
                let (value, bits) =
                    (self.general(operands[0], FIRST), self.general(operands[1], SECOND));
                emit!(self; tst X(value), X(bits));
            }
            // The product fits if its upper word only repeats the sign of the lower.
            Test::Fits(IntegerOp::Multiply) => {
                let (left, right) =
                    (self.general(operands[0], FIRST), self.general(operands[1], SECOND));
                emit!(self; smulh x30, X(left), X(right); mul X(to), X(left), X(right); cmp x30, X(to), asr 63);
            }
            Test::Fits(op) => self.integer(op, to, operands[0], operands[1]),
            Test::StackRoom(bytes) => {
                self.load_word(FIRST, CONTEXT, offset_of!(Context, stack_limit) as i32);
                self.add_constant(SECOND, SP, -i64::from(bytes));
                emit!(self; cmp x16, x17);
            }
            Test::HeapRoom(bytes) => {
                self.load_word(FIRST, CONTEXT, offset_of!(Context, heap_limit) as i32);
                let top = if bytes == 0 { HEAP_TOP } else { SECOND };
                if bytes > 0 {
                    self.add_constant(top, HEAP_TOP, bytes.into());
                }
                emit!(self; cmp X(top), x16);
            }
            Test::NoRequest { with_pauses } => {
                self.load_word(FIRST, CONTEXT, offset_of!(Context, interrupt) as i32);
                match with_pauses {
                    true => emit!(self; tst w16, w16),
                    false => emit!(self; tst x16, 0xff),
                }
            }
        }
    }
}
