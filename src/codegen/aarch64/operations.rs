//! Encodes operations on memory, integers and floats.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::Encoder;
use super::operands::{ADDRESS, CONTEXT, FIRST, HEAP_TOP, SECOND, immediate, memory, number};
use crate::codegen::graph::{FloatOp, IntegerOp, Op, Width};
use crate::codegen::machine::Place;
use crate::layout::WORD;
use crate::layout::context::{Context, NURSERY_SPAN, Routine, slot_offset};
use crate::primitive::inlining::Rounding;

impl Encoder {
    pub(super) fn operation(&mut self, op: Op, result: Option<Place>, operands: &[Place]) {
        let result = result.unwrap_or(Place::Scratch);
        let to = number(result).expect("a result is a register");
        match op {
            Op::TopMark => emit!(self; mov X(to), x21),
            Op::LoadArgument(position) => {
                let offset = self.argument(position);
                self.load_word(to, SECOND, offset);
            }
            Op::StoreArgument(position) => {
                let offset = self.argument(position);
                self.store_field(operands[0], SECOND, offset, Width::Word);
            }
            Op::StoreCell => self.transfer(operands[1], operands[0]),
            Op::EmptyCells => {
                // The last cell has the lowest address.
                for (to, cell) in [(SECOND, operands[0]), (FIRST, operands[1])] {
                    let (base, offset) = memory(cell).expect("a cell is in the frame");
                    self.add_constant(to, base, offset.into());
                }
                let next = self.code.new_dynamic_label();
                emit!(self; =>next; str xzr, [x16], WORD as i32; cmp x16, x17; b.ls =>next);
            }
            Op::StoreSlot { slot, barrier } => {
                self.assign(operands[0], CONTEXT, slot_offset(slot) as i32, Width::Word, barrier)
            }
            Op::Load { offset, width } => {
                let base = self.base(operands);
                self.load_field(result, base, offset, width);
            }
            Op::Store { offset, width, barrier } => {
                let base = self.base(&operands[1..]);
                self.assign(operands[0], base, offset, width, barrier);
            }
            Op::Allocate { tag } => {
                for (field, &word) in operands.iter().enumerate() {
                    self.store_field(word, HEAP_TOP, (field * WORD) as i32, Width::Word);
                }
                self.add_constant(to, HEAP_TOP, tag as i64);
                self.add_constant(HEAP_TOP, HEAP_TOP, (operands.len() * WORD) as i64);
            }
            Op::Box => self.box_float(to, number(operands[0]).expect("floats are in registers")),
            Op::Integer(op) => self.integer(op, to, operands[0], operands[1]),
            Op::Float(op) => self.float(op, to, operands),
        }
    }

    /// Points `SECOND` at the arguments, and gives the offset of one.
    fn argument(&mut self, position: u32) -> i32 {
        self.load_word(SECOND, CONTEXT, offset_of!(Context, arguments) as i32);
        (position as usize * WORD) as i32
    }

    /// The register that holds `base [+ index]`. Leaves `FIRST` free.
    fn base(&mut self, operands: &[Place]) -> u8 {
        let base = self.general(operands[0], SECOND);
        let Some(&index) = operands.get(1) else { return base };
        let index = self.general(index, FIRST);
        emit!(self; add x17, X(base), X(index));
        SECOND
    }

    /// The barrier's inline half asks only whether the value lies in the nursery.
    fn assign(&mut self, value: Place, base: u8, offset: i32, width: Width, barrier: bool) {
        let value = self.store_field(value, base, offset, width);
        if barrier {
            let done = self.code.new_dynamic_label();
            self.load_word(ADDRESS, CONTEXT, offset_of!(Context, nursery) as i32);
            emit!(self; sub x16, X(value), x30; lsr x16, x16, NURSERY_SPAN.ilog2(); cbnz x16, =>done);
            self.add_constant(FIRST, base, offset.into());
            self.load(SECOND, Place::routine(Routine::Remember));
            emit!(self; blr x17; =>done);
        }
    }

    /// Leaves the overflow flag of an addition or subtraction.
    pub(super) fn integer(&mut self, op: IntegerOp, to: u8, left: Place, right: Place) {
        use IntegerOp::*;
        let left = self.general(left, FIRST);
        match (op, immediate(right)) {
            (Add, Some(small)) => return emit!(self; adds X(to), XSP(left), small),
            (Subtract, Some(small)) => return emit!(self; subs X(to), XSP(left), small),
            (ShiftLeft, Some(count)) => return emit!(self; lsl X(to), X(left), count),
            (ShiftRight, Some(count)) => return emit!(self; asr X(to), X(left), count),
            _ => {}
        }
        let right = self.general(right, SECOND);
        match op {
            Add => emit!(self; adds X(to), X(left), X(right)),
            Subtract => emit!(self; subs X(to), X(left), X(right)),
            Multiply => emit!(self; mul X(to), X(left), X(right)),
            MultiplyHigh => emit!(self; smulh X(to), X(left), X(right)),
            Quotient => emit!(self; sdiv X(to), X(left), X(right)),
            Remainder => {
                emit!(self; sdiv x30, X(left), X(right); msub X(to), x30, X(right), X(left))
            }
            And => emit!(self; and X(to), X(left), X(right)),
            Or => emit!(self; orr X(to), X(left), X(right)),
            Xor => emit!(self; eor X(to), X(left), X(right)),
            ShiftLeft => emit!(self; lsl X(to), X(left), X(right)),
            ShiftRight => emit!(self; asr X(to), X(left), X(right)),
        }
    }

    fn float(&mut self, op: FloatOp, to: u8, operands: &[Place]) {
        use FloatOp::*;
        let left = if op == FromInteger {
            Some(self.general(operands[0], FIRST))
        } else {
            number(operands[0])
        };
        let left = left.expect("floats are in registers");
        let right = operands.get(1).copied().and_then(number).unwrap_or(left);
        match op {
            Add => emit!(self; fadd D(to), D(left), D(right)),
            Subtract => emit!(self; fsub D(to), D(left), D(right)),
            Multiply => emit!(self; fmul D(to), D(left), D(right)),
            Divide => emit!(self; fdiv D(to), D(left), D(right)),
            SquareRoot => emit!(self; fsqrt D(to), D(left)),
            Negate => emit!(self; fneg D(to), D(left)),
            Absolute => emit!(self; fabs D(to), D(left)),
            Round(Rounding::Down) => emit!(self; frintm D(to), D(left)),
            Round(Rounding::Up) => emit!(self; frintp D(to), D(left)),
            Round(Rounding::TowardZero) => emit!(self; frintz D(to), D(left)),
            Round(Rounding::Nearest) => emit!(self; frintn D(to), D(left)),
            ToInteger => emit!(self; fcvtzs X(to), D(left)),
            FromInteger => emit!(self; scvtf D(to), X(left)),
        }
    }
}
