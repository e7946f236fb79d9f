//! Encodes the ways between a float and its flonum, which `layout::word` describes.

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::Encoder;
use super::operands::{FIRST, SECOND};
use crate::codegen::machine::Place;
use crate::layout::WORD;
use crate::layout::object::{self, CONTENTS, Kind};
use crate::layout::word::{FLONUM_BIAS, FLONUM_ROTATION, FLONUM_TAG, OBJECT_TAG, TAG_MASK};

impl Encoder {
    pub(super) fn box_float(&mut self, to: u8, float: u8) {
        let done = self.code.new_dynamic_label();
        self.load(SECOND, Place::Word(FLONUM_BIAS));
        emit!(self
            ; fmov x16, D(float)
            ; add x16, x16, x17
            ; ror x16, x16, u64::BITS - FLONUM_ROTATION
            ; add XSP(to), x16, FLONUM_TAG as u32
            ; tst x16, TAG_MASK
            ; b.eq =>done
        );
        self.load(FIRST, Place::Word(Kind::Flonum.header(1)));
        emit!(self
            ; str x16, [x20]
            ; str D(float), [x20, object::offset(0, CONTENTS) as u32]
            ; add XSP(to), x20, OBJECT_TAG as u32
            ; add x20, x20, (Kind::Flonum.words(1) * WORD) as u32
            ; =>done
        );
    }

    /// The flags say "equal" if the value is a flonum.
    pub(super) fn unbox(&mut self, float: u8, value: u8) {
        let [small, done] = [(); 2].map(|()| self.code.new_dynamic_label());
        let field = |field| object::offset(OBJECT_TAG, field);
        emit!(self
            ; sub x16, XSP(value), FLONUM_TAG as u32
            ; tst x16, TAG_MASK
            ; b.eq =>small
            ; sub x16, XSP(value), OBJECT_TAG as u32
            ; tst x16, TAG_MASK
            ; b.ne =>done
            ; ldurb w16, [XSP(value), field(0)]
            ; cmp w16, Kind::Flonum as u32
            ; b.ne =>done
            ; ldur D(float), [XSP(value), field(CONTENTS)]
            ; b =>done
            ; =>small
        );
        self.load(SECOND, Place::Word(FLONUM_BIAS));
        emit!(self; ror x16, x16, FLONUM_ROTATION; sub x16, x16, x17; fmov D(float), x16; =>done);
    }
}
