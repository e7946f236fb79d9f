//! Places as aarch64 operands, and moves between them. Constants and offsets may have any size.

use dynasmrt::DynasmApi;

use super::Encoder;
use crate::codegen::graph::Width;
use crate::codegen::machine::Place;
use crate::layout::WORD;

/// For the first and second operands of an instruction.
pub const FIRST: u8 = 16;
pub const SECOND: u8 = 17;
/// For an offset that does not fit its instruction.
pub const ADDRESS: u8 = 30;
pub const CONTEXT: u8 = 19;
pub const HEAP_TOP: u8 = 20;
pub const SP: u8 = 31;

/// The hardware's number for a general or float register.
pub fn number(place: Place) -> Option<u8> {
    match place {
        Place::Register(number) | Place::Float(number @ ..8) => Some(number),
        // The C convention would have the trampolines preserve d8 to d15.
        Place::Float(number) => Some(number + 8),
        Place::Scratch => Some(SECOND),
        _ => None,
    }
}

/// A constant that fits `add`, `sub` or `cmp`.
pub fn immediate(place: Place) -> Option<u32> {
    let Place::Word(small @ ..4096) = place else { return None };
    Some(small as u32)
}

pub(super) fn memory(place: Place) -> Option<(u8, i32)> {
    match place {
        Place::Frame(slot) => Some((SP, ((1 + slot as usize) * WORD) as i32)),
        Place::Context(offset) => Some((CONTEXT, offset as i32)),
        _ => None,
    }
}

/// Emits a load or a store in whichever of its three forms the offset allows.
macro_rules! access {
    ($encoder:ident; $scaled:tt $unscaled:tt $class:tt($register:expr), $base:expr, $offset:expr, $bytes:expr) => {{
        let (register, base, offset): (u8, u8, i32) = ($register, $base, $offset);
        if (offset as u32).is_multiple_of($bytes) && (0..4096 * $bytes).contains(&offset) {
            emit!($encoder; $scaled $class(register), [XSP(base), offset as u32]);
        } else if (-256..256).contains(&offset) {
            emit!($encoder; $unscaled $class(register), [XSP(base), offset]);
        } else {
            $encoder.constant(ADDRESS, offset as u64);
            emit!($encoder; $scaled $class(register), [XSP(base), x30]);
        }
    }};
}

impl Encoder {
    /// The general register that holds a place: its own, or else `scratch`.
    pub(super) fn general(&mut self, place: Place, scratch: u8) -> u8 {
        let register =
            number(place).filter(|_| !matches!(place, Place::Float(_))).unwrap_or(scratch);
        self.load(register, place);
        register
    }

    /// Loads a general register. Changes no flags.
    pub(super) fn load(&mut self, to: u8, from: Place) {
        match (from, number(from), memory(from)) {
            (Place::Float(_), Some(from), _) => emit!(self; fmov X(to), D(from)),
            (Place::Word(bits), ..) => self.constant(to, bits),
            (Place::Code(procedure), ..) => self.procedure_address(to, procedure),
            (_, Some(from), _) if from != to => emit!(self; mov X(to), X(from)),
            (_, _, Some((base, offset))) => self.load_word(to, base, offset),
            _ => {}
        }
    }

    /// Starts from all zeros or all ones, and sets each quarter that differs.
    fn constant(&mut self, to: u8, bits: u64) {
        let quarter = |shift: u32| u32::from((bits >> shift) as u16);
        let blank = if (bits as i64) < 0 { 0xffff } else { 0 };
        let mut shifts = [0, 16, 32, 48].into_iter().filter(|&shift| quarter(shift) != blank);
        let first = shifts.next().unwrap_or(0);
        match blank {
            0 => emit!(self; movz X(to), quarter(first), lsl first),
            _ => emit!(self; movn X(to), quarter(first) ^ blank, lsl first),
        }
        shifts.for_each(|shift| emit!(self; movk X(to), quarter(shift), lsl shift));
    }

    /// Either register may be `SP`.
    pub(super) fn add_constant(&mut self, to: u8, from: u8, amount: i64) {
        match amount {
            0..4096 => emit!(self; add XSP(to), XSP(from), amount as u32),
            -4095..0 => emit!(self; sub XSP(to), XSP(from), -amount as u32),
            _ => {
                self.constant(ADDRESS, amount as u64);
                emit!(self; add XSP(to), XSP(from), x30, uxtx);
            }
        }
    }

    pub(super) fn load_word(&mut self, to: u8, base: u8, offset: i32) {
        access!(self; ldr ldur X(to), base, offset, 8);
    }

    pub(super) fn load_field(&mut self, to: Place, base: u8, offset: i32, width: Width) {
        let register = number(to).expect("a result is a register");
        match (to, width) {
            (Place::Float(_), _) => access!(self; ldr ldur D(register), base, offset, 8),
            (_, Width::Word) => self.load_word(register, base, offset),
            (_, Width::Character) => access!(self; ldr ldur W(register), base, offset, 4),
            (_, Width::Byte) => access!(self; ldrb ldurb W(register), base, offset, 1),
        }
    }

    /// Stores through `FIRST` if it must, and returns the register that held the value.
    pub(super) fn store_field(&mut self, from: Place, base: u8, offset: i32, width: Width) -> u8 {
        if let (Place::Float(_), Some(float)) = (from, number(from)) {
            access!(self; str stur D(float), base, offset, 8);
            return float;
        }
        let register = self.general(from, FIRST);
        match width {
            Width::Word => access!(self; str stur X(register), base, offset, 8),
            Width::Character => access!(self; str stur W(register), base, offset, 4),
            Width::Byte => access!(self; strb sturb W(register), base, offset, 1),
        }
        register
    }

    pub(super) fn transfer(&mut self, to: Place, from: Place) {
        match (to, number(to), from, memory(from)) {
            (_, Some(_), _, Some((base, offset))) => self.load_field(to, base, offset, Width::Word),
            (Place::Float(_), Some(to), Place::Float(_), _) => {
                let from = number(from).expect("it is a register");
                emit!(self; fmov D(to), D(from));
            }
            (Place::Float(_), Some(to), ..) => {
                let from = self.general(from, FIRST);
                emit!(self; fmov D(to), X(from));
            }
            (_, Some(to), ..) => self.load(to, from),
            _ => {
                let (base, offset) = memory(to).expect("a constant is never a target");
                self.store_field(from, base, offset, Width::Word);
            }
        }
    }
}
