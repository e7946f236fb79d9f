//! Encodes tests, and the jumps on their outcomes.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::operands::{Memory, RAX, RDX, emit_at, immediate, number};
use super::operations::emit_with;
use super::padding::BRANCH;
use super::{Encoder, HEAP_LIMIT, INTERRUPT, STACK_LIMIT};
use crate::codegen::graph::{Relation, Test};
use crate::codegen::machine::Place;
use crate::layout::object::{self, RECORD_TYPE};
use crate::layout::word::{RECORD_TAG, TAG_MASK};

/// What the flags say when a test holds.
#[derive(Clone, Copy)]
enum Flags {
    Equal,
    Less,
    Greater,
    Below,
    Above,
    Overflow,
}

impl Encoder {
    pub(super) fn branch(
        &mut self,
        test: Test,
        result: Option<Place>,
        operands: &[Place],
        when: bool,
        target: DynamicLabel,
    ) {
        if !matches!(test, Test::IsFlonum | Test::HasKind(_) | Test::IsRecord) {
            return self.branch_on_flags(test, result, operands, when, target);
        }
        // These look at a tag first, and so fail by more than one jump.
        let otherwise = if when { self.code.new_dynamic_label() } else { target };
        let value = self.general(operands[0], RDX);
        if let (Test::IsFlonum, Some(float)) = (test, result.and_then(number)) {
            self.unbox(float, value, otherwise);
            if when {
                self.jump(target);
            }
        } else {
            let tag = if let Test::HasKind(kind) = test { kind.tag() } else { RECORD_TAG };
            self.before_branch(|it| it.test_tag(value, tag));
            emit!(self; jne =>otherwise);
            self.before_branch(|it| it.test_contents(value, test, operands));
            if when { emit!(self; je =>target) } else { emit!(self; jne =>target) }
        }
        if when {
            emit!(self; =>otherwise);
        }
    }

    fn test_tag(&mut self, value: u8, tag: u64) {
        match tag {
            0 => emit!(self; test Rb(value), TAG_MASK as i8),
            _ => emit!(self; lea eax, [BYTE Rq(value) + -(tag as i8)]; test al, TAG_MASK as i8),
        }
    }

    /// Compares an object's kind, or a record's type.
    fn test_contents(&mut self, object: u8, test: Test, operands: &[Place]) {
        if let Test::HasKind(kind) = test {
            return emit!(self; cmp BYTE [BYTE Rq(object) + -(kind.tag() as i8)], kind as i8);
        }
        let of_type = self.general(operands[1], RAX);
        emit!(self; cmp Rq(of_type), [BYTE Rq(object) + object::offset(RECORD_TAG, RECORD_TYPE) as i8]);
    }

    fn branch_on_flags(
        &mut self,
        test: Test,
        result: Option<Place>,
        operands: &[Place],
        when: bool,
        target: DynamicLabel,
    ) {
        let (flags, holds) = match test {
            // The processor fuses none of these tests with its jump, so only the jump must fit in a
            // window.
            Test::Floats(_) | Test::Fits(_) | Test::NoRequest { .. } => {
                let outcome = self.test(test, result, operands);
                self.fit_jump(BRANCH);
                outcome
            }
            _ => self.before_branch(|it| it.test(test, result, operands)),
        };
        if test == Test::Floats(Relation::Equal) {
            // A NaN sets the parity flag as well as the zero flag.
            let unordered = if when { self.code.new_dynamic_label() } else { target };
            emit!(self; jp =>unordered);
            self.fit_jump(BRANCH);
            return if when {
                emit!(self; je =>target; =>unordered)
            } else {
                emit!(self; jne =>target)
            };
        }
        match (flags, holds == when) {
            (Flags::Equal, true) => emit!(self; je =>target),
            (Flags::Equal, false) => emit!(self; jne =>target),
            (Flags::Less, true) => emit!(self; jl =>target),
            (Flags::Less, false) => emit!(self; jge =>target),
            (Flags::Greater, true) => emit!(self; jg =>target),
            (Flags::Greater, false) => emit!(self; jle =>target),
            (Flags::Below, true) => emit!(self; jb =>target),
            (Flags::Below, false) => emit!(self; jae =>target),
            (Flags::Above, true) => emit!(self; ja =>target),
            (Flags::Above, false) => emit!(self; jbe =>target),
            (Flags::Overflow, true) => emit!(self; jo =>target),
            (Flags::Overflow, false) => emit!(self; jno =>target),
        }
    }

    fn compare(&mut self, left: u8, right: Place) {
        match immediate(right).map(i8::try_from) {
            Some(Ok(0)) => emit!(self; test Rq(left), Rq(left)),
            // dynasm never chooses this form of `cmp`, whose constant is one byte.
            Some(Ok(short)) => {
                self.code.extend([0x48 | left >> 3, 0x83, 0xf8 | left & 7, short as u8])
            }
            _ => emit_with!(self; cmp left, right),
        }
    }

    /// Sets the flags. The test holds when the returned condition has the returned value.
    fn test(&mut self, test: Test, result: Option<Place>, operands: &[Place]) -> (Flags, bool) {
        match test {
            Test::Integers(relation) => {
                let left = self.general(operands[0], RAX);
                self.compare(left, operands[1]);
                match relation {
                    Relation::Equal => (Flags::Equal, true),
                    Relation::Less => (Flags::Less, true),
                    Relation::LessOrEqual => (Flags::Greater, false),
                    Relation::Greater => (Flags::Greater, true),
                    Relation::GreaterOrEqual => (Flags::Less, false),
                    Relation::Below => (Flags::Below, true),
                }
            }
            // A NaN reads as "below", so every order is asked as "above".
            Test::Floats(relation) => {
                let [left, right] =
                    [0, 1].map(|index| number(operands[index]).expect("floats are in registers"));
                match relation {
                    Relation::Less | Relation::LessOrEqual => {
                        emit!(self; ucomisd Rx(right), Rx(left))
                    }
                    _ => emit!(self; ucomisd Rx(left), Rx(right)),
                }
                let strict = matches!(relation, Relation::Less | Relation::Greater);
                if strict { (Flags::Above, true) } else { (Flags::Below, false) }
            }
            Test::HasTag(tag) => {
                let value = self.general(operands[0], RAX);
                self.test_tag(value, tag);
                (Flags::Equal, true)
            }
            Test::HasLowByte(byte) => {
                let value = self.general(operands[0], RAX);
                emit!(self; cmp Rb(value), byte as i8);
                (Flags::Equal, true)
            }
            Test::IsFlonum | Test::HasKind(_) | Test::IsRecord => {
                unreachable!("`branch` does these")
            }
            Test::BitsClear => {
                let (value, bits) =
                    (self.general(operands[0], RAX), self.general(operands[1], RDX));
                emit!(self; test Rq(value), Rq(bits));
                (Flags::Equal, true)
            }
            Test::Fits(op) => {
                self.integer(op, result.and_then(number).unwrap_or(RAX), operands[0], operands[1]);
                (Flags::Overflow, false)
            }
            Test::StackRoom(bytes) => {
                match bytes {
                    0 => emit!(self; cmp rsp, [BYTE r14 + STACK_LIMIT]),
                    _ => {
                        emit!(self; lea rax, [rsp + -(bytes as i32)]; cmp rax, [BYTE r14 + STACK_LIMIT])
                    }
                }
                (Flags::Below, false)
            }
            Test::HeapRoom(bytes) => {
                match bytes {
                    0 => emit!(self; cmp r15, [BYTE r14 + HEAP_LIMIT]),
                    _ => {
                        emit!(self; lea rax, [r15 + bytes as i32]; cmp rax, [BYTE r14 + HEAP_LIMIT])
                    }
                }
                (Flags::Above, false)
            }
            Test::NoRequest { with_pauses } => {
                match with_pauses {
                    true => emit!(self; cmp DWORD [BYTE r14 + INTERRUPT], BYTE 0),
                    false => emit!(self; cmp BYTE [BYTE r14 + INTERRUPT], 0),
                }
                (Flags::Equal, true)
            }
        }
    }
}
