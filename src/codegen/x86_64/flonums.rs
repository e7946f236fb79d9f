//! Encodes the ways between a float and its flonum, which `layout::word` describes, and rounding.

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::{Encoder, RareWork};
use crate::layout::WORD;
use crate::layout::context::Context;
use crate::layout::object::{self, CONTENTS, Kind};
use crate::layout::word::{FLONUM_ROTATION, FLONUM_TAG, OBJECT_TAG, TAG_MASK};
use crate::primitive::inlining::Rounding;

const BIAS: i8 = offset_of!(Context, flonum_bias) as i8;

impl Encoder {
    pub(super) fn box_float(&mut self, to: u8, float: u8) {
        let [boxed, back] = self.detour(RareWork::Box { to, float });
        emit!(self; movq rax, Rx(float); add rax, [BYTE r14 + BIAS]; rol rax, FLONUM_ROTATION as i8);
        self.before_branch(|it| emit!(it; test al, TAG_MASK as i8));
        emit!(self; jnz =>boxed; lea Rq(to), [BYTE rax + FLONUM_TAG as i8]; =>back);
    }

    pub(super) fn box_in_heap(&mut self, to: u8, float: u8) {
        emit!(self
            ; mov QWORD [r15], Kind::Flonum.header(1) as i32
            ; movsd QWORD [BYTE r15 + object::offset(0, CONTENTS) as i8], Rx(float)
            ; lea Rq(to), [BYTE r15 + OBJECT_TAG as i8]
            ; add r15, BYTE (Kind::Flonum.words(1) * WORD) as i8
        );
    }

    /// Jumps to `otherwise` if the value is no flonum.
    pub(super) fn unbox(&mut self, float: u8, value: u8, otherwise: DynamicLabel) {
        let [boxed, back] = self.detour(RareWork::Unbox { float, value, otherwise });
        emit!(self; lea rax, [BYTE Rq(value) + -(FLONUM_TAG as i8)]);
        self.before_branch(|it| emit!(it; test al, TAG_MASK as i8));
        emit!(self
            ; jnz =>boxed
            ; ror rax, FLONUM_ROTATION as i8
            ; sub rax, [BYTE r14 + BIAS]
            ; movq Rx(float), rax
            ; =>back
        );
    }

    pub(super) fn unbox_from_heap(&mut self, float: u8, value: u8, otherwise: DynamicLabel) {
        let field = |field| object::offset(OBJECT_TAG, field) as i8;
        emit!(self
            ; lea eax, [BYTE Rq(value) + field(0)]
            ; test al, TAG_MASK as i8
            ; jnz =>otherwise
            ; cmp BYTE [BYTE Rq(value) + field(0)], Kind::Flonum as i8
            ; jne =>otherwise
            ; movsd Rx(float), QWORD [BYTE Rq(value) + field(CONTENTS)]
        );
    }

    /// Goes by way of an integer, since not every x86-64 has `roundsd`.
    pub(super) fn round(&mut self, rounding: Rounding, to: u8, from: u8) {
        match rounding {
            Rounding::Nearest => emit!(self; cvtsd2si rax, Rx(from)),
            _ => emit!(self; cvttsd2si rax, Rx(from)),
        }
        if matches!(rounding, Rounding::Down | Rounding::Up) {
            emit!(self; xorps xmm15, xmm15; cvtsi2sd xmm15, rax);
        }
        match rounding {
            Rounding::Down => emit!(self; ucomisd Rx(from), xmm15; sbb rax, BYTE 0),
            Rounding::Up => emit!(self; ucomisd xmm15, Rx(from); adc rax, BYTE 0),
            Rounding::TowardZero | Rounding::Nearest => {}
        }
        // A zero keeps the sign.
        emit!(self
            ; movaps xmm15, Rx(from); psrlq xmm15, 63; psllq xmm15, 63
            ; xorps Rx(to), Rx(to); cvtsi2sd Rx(to), rax; orpd Rx(to), xmm15
        );
    }
}
