//! Encodes operations on memory, integers and floats.

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::operands::{CONTEXT, HEAP_TOP, Memory, RAX, RDX, emit_at, immediate, number};
use super::{ARGUMENTS, Encoder, NURSERY, RareWork};
use crate::codegen::graph::{FloatOp, IntegerOp, Op, Width};
use crate::codegen::machine::{FLOAT_SCRATCH, Place};
use crate::layout::WORD;
use crate::layout::context::{NURSERY_SPAN, slot_offset};

/// Emits a two-operand instruction whose second operand is any place.
macro_rules! emit_with {
    ($encoder:ident; $mnemonic:tt $to:expr, $from:expr) => {{
        let (to, from): (u8, Place) = ($to, $from);
        match (immediate(from).map(|constant| (constant, i8::try_from(constant))), Memory::of(from)) {
            (Some((_, Ok(short))), _) => emit!($encoder; $mnemonic Rq(to), BYTE short as _),
            (Some((constant, _)), _) => emit!($encoder; $mnemonic Rq(to), constant),
            (_, Some(memory)) => emit_at!($encoder, memory; {$mnemonic Rq(to),} [...] {}),
            _ => {
                let from = $encoder.general(from, RDX);
                emit!($encoder; $mnemonic Rq(to), Rq(from));
            }
        }
    }};
}
pub(super) use emit_with;

impl Encoder {
    pub(super) fn operation(&mut self, op: Op, result: Option<Place>, operands: &[Place]) {
        let to = result.and_then(number).unwrap_or(RAX);
        match op {
            Op::TopMark => emit!(self; mov Rq(to), r13),
            Op::LoadArgument(position) => {
                let argument = self.argument(position);
                emit_at!(self, argument; {mov Rq(to),} [...] {});
            }
            Op::StoreArgument(position) => {
                let argument = self.argument(position);
                self.store(argument, operands[0]);
            }
            Op::StoreCell => self.transfer(operands[1], operands[0]),
            Op::EmptyCells => {
                // The last cell has the lowest address.
                let [highest, lowest] = [operands[0], operands[1]]
                    .map(|cell| Memory::of(cell).expect("a cell is in the frame"));
                let next = self.code.new_dynamic_label();
                emit_at!(self, highest; {lea rdx,} [...] {});
                self.address_into_rax(lowest);
                emit!(self; =>next; mov QWORD [rax], 0; add rax, BYTE WORD as i8; cmp rax, rdx; jbe =>next);
            }
            Op::StoreSlot { slot, barrier } => {
                self.assign(Memory::at(CONTEXT, slot_offset(slot) as i32), operands[0], barrier)
            }
            Op::Load { offset, width } => {
                let from = self.field(operands, offset);
                match (width, result) {
                    (_, Some(Place::Float(_))) => {
                        emit_at!(self, from; {movsd Rx(to), QWORD} [...] {})
                    }
                    (Width::Word, _) => emit_at!(self, from; {mov Rq(to),} [...] {}),
                    (Width::Character, _) => emit_at!(self, from; {mov Rd(to),} [...] {}),
                    (Width::Byte, _) => emit_at!(self, from; {movzx Rd(to), BYTE} [...] {}),
                }
            }
            Op::Store { offset, width, barrier } => {
                let field = self.field(&operands[1..], offset);
                if width == Width::Word {
                    return self.assign(field, operands[0], barrier);
                }
                let from = self.general(operands[0], RAX);
                match width {
                    Width::Byte => emit_at!(self, field; {mov} [...] {, Rb(from)}),
                    _ => emit_at!(self, field; {mov} [...] {, Rd(from)}),
                }
            }
            Op::Allocate { tag } => {
                for (field, &word) in operands.iter().enumerate() {
                    self.store(Memory::at(HEAP_TOP, (field * WORD) as i32), word);
                }
                emit!(self; lea Rq(to), [BYTE r15 + tag as i8]);
                emit_with!(self; add HEAP_TOP, Place::Word((operands.len() * WORD) as u64));
            }
            Op::Box => self.box_float(to, number(operands[0]).expect("floats are in registers")),
            Op::Integer(op) => self.integer(op, to, operands[0], operands[1]),
            Op::Float(op) => self.float(op, to, operands),
        }
    }

    fn argument(&mut self, position: u32) -> Memory {
        emit!(self; mov rdx, [BYTE r14 + ARGUMENTS]);
        Memory::at(RDX, (position as usize * WORD) as i32)
    }

    /// The address of `base [index]`. Takes rdx, and leaves rax free.
    fn field(&mut self, operands: &[Place], offset: i32) -> Memory {
        let base = self.general(operands[0], RDX);
        match operands.get(1).map(|&index| self.general(index, RAX)) {
            Some(RAX) => {
                emit!(self; lea rdx, [Rq(base) + rax]);
                Memory::at(RDX, offset)
            }
            index => Memory { base, index, offset },
        }
    }

    /// The barrier's inline half asks only whether the value lies in the nursery.
    fn assign(&mut self, to: Memory, value: Place, barrier: bool) {
        self.store(to, value);
        if barrier {
            let [slow, back] = self.detour(RareWork::Remember(to));
            self.load(RAX, value);
            emit!(self; sub rax, [BYTE r14 + NURSERY]);
            self.before_branch(|it| emit!(it; cmp rax, NURSERY_SPAN as i32));
            emit!(self; jb =>slow; =>back);
        }
    }

    /// Leaves the overflow flag of an addition, subtraction or multiplication.
    pub(super) fn integer(&mut self, op: IntegerOp, to: u8, mut left: Place, mut right: Place) {
        use IntegerOp::*;
        if matches!(op, Add | Multiply | And | Or | Xor)
            && (number(right) == Some(to) || number(left).is_none())
        {
            std::mem::swap(&mut left, &mut right);
        }
        if let (Multiply, Some(factor)) = (op, immediate(right)) {
            let left = self.general(left, RAX);
            return emit!(self; imul Rq(to), Rq(left), factor);
        }
        if let (ShiftLeft | ShiftRight, Some(count)) = (op, number(right)) {
            self.load(RAX, left);
            emit!(self; mov rdx, rcx; mov ecx, Rd(count));
            if op == ShiftLeft {
                emit!(self; shl rax, cl)
            } else {
                emit!(self; sar rax, cl)
            }
            return emit!(self; mov rcx, rdx; mov Rq(to), rax);
        }
        let clobbers_right = number(right) == Some(to) && left != right;
        let mut work = if clobbers_right || matches!(op, MultiplyHigh | Quotient | Remainder) {
            RAX
        } else {
            to
        };
        self.load(work, left);
        let count = immediate(right).unwrap_or(0) as i8;
        match op {
            Add => emit_with!(self; add work, right),
            Subtract => emit_with!(self; sub work, right),
            And => emit_with!(self; and work, right),
            Or => emit_with!(self; or work, right),
            Xor => emit_with!(self; xor work, right),
            ShiftLeft => emit!(self; shl Rq(work), count),
            ShiftRight => emit!(self; sar Rq(work), count),
            Multiply => {
                let right = self.general(right, RDX);
                emit!(self; imul Rq(work), Rq(right));
            }
            MultiplyHigh => {
                let right = self.general(right, RDX);
                emit!(self; imul Rq(right));
                work = RDX;
            }
            Quotient | Remainder => {
                let divisor = number(right).expect("division by a constant is a multiplication");
                let [wide, done] = self.detour(RareWork::Divide(divisor));
                // Many processors divide 32 bits three times as fast as 64.
                emit!(self
                    ; mov rdx, rax; or rdx, Rq(divisor); shr rdx, 32; jnz =>wide
                    ; div Rd(divisor)
                    ; =>done
                );
                work = if op == Quotient { RAX } else { RDX };
            }
        }
        if work != to {
            emit!(self; mov Rq(to), Rq(work));
        }
    }

    fn float(&mut self, op: FloatOp, to: u8, operands: &[Place]) {
        use FloatOp::*;
        if op == FromInteger {
            let from = self.general(operands[0], RAX);
            // Clearing the register first cuts a false dependence on its old value.
            return emit!(self; xorps Rx(to), Rx(to); cvtsi2sd Rx(to), Rq(from));
        }
        let register = |place: Option<&Place>| {
            place.copied().and_then(number).expect("floats are in registers")
        };
        let (mut left, mut right) = (register(operands.first()), register(operands.last()));
        match op {
            ToInteger => return emit!(self; cvttsd2si Rq(to), Rx(left)),
            Round(rounding) => return self.round(rounding, to, left),
            _ => {}
        }
        if right == to && matches!(op, Add | Multiply) {
            std::mem::swap(&mut left, &mut right);
        } else if right == to && left != to {
            self.transfer(Place::Float(FLOAT_SCRATCH), Place::Float(right));
            right = FLOAT_SCRATCH;
        }
        self.transfer(Place::Float(to), Place::Float(left));
        match op {
            Add => emit!(self; addsd Rx(to), Rx(right)),
            Subtract => emit!(self; subsd Rx(to), Rx(right)),
            Multiply => emit!(self; mulsd Rx(to), Rx(right)),
            Divide => emit!(self; divsd Rx(to), Rx(right)),
            SquareRoot => emit!(self; sqrtsd Rx(to), Rx(to)),
            Negate => emit!(self; pcmpeqd xmm15, xmm15; psllq xmm15, 63; xorpd Rx(to), xmm15),
            Absolute => emit!(self; pcmpeqd xmm15, xmm15; psrlq xmm15, 1; andpd Rx(to), xmm15),
            FromInteger | ToInteger | Round(_) => {}
        }
    }
}
