//! A value is one word, and its low three bits say what the rest means.
//!
//! ```text
//! nnnnnnnn nnnnn000   fixnum: 5 is 0x28, so tagged words add and compare as they are
//! aaaaaaaa aaaaattt   pointer: the pair at 0x1000 is 0x1001, and its cdr is at that word + 7
//! ffffffff fffff010   flonum: the bits of a double of ordinary size, biased and rotated
//! pppppppp kkkk0111   immediate of kind k with payload p
//! llllllll kkkk1111   not a value: the header of an object
//! ```

pub const TAG_BITS: u32 = 3;
pub const TAG_MASK: u64 = 0b111;

pub const FIXNUM_TAG: u64 = 0;
pub const PAIR_TAG: u64 = 1;
/// A flonum that is no pointer. See [`flonum`].
pub const FLONUM_TAG: u64 = 2;
pub const PROCEDURE_TAG: u64 = 3;
pub const RECORD_TAG: u64 = 4;
/// Any other object. Its header gives its kind.
pub const OBJECT_TAG: u64 = 5;
/// A captured frame, and through it all the older ones of its slice.
pub const FRAMES_TAG: u64 = 6;
pub const IMMEDIATE_TAG: u64 = 7;

pub const FIXNUM_MAX: i64 = i64::MAX >> TAG_BITS;
pub const FIXNUM_MIN: i64 = i64::MIN >> TAG_BITS;

/// The low byte of an immediate says what it is, and its payload lies above.
pub const PAYLOAD_SHIFT: u32 = 8;
pub const BOOLEAN_BYTE: u64 = 0x07;
pub const CHARACTER_BYTE: u64 = 0x17;
/// The payload is an index into the runtime's table of names.
pub const SYMBOL_BYTE: u64 = 0x27;

pub const FALSE: u64 = BOOLEAN_BYTE;
pub const TRUE: u64 = 1 << PAYLOAD_SHIFT | BOOLEAN_BYTE;
pub const NULL: u64 = 0x37;
pub const UNSPECIFIED: u64 = 0x47;
pub const EOF: u64 = 0x57;
/// What a variable holds until its definition has run.
pub const UNDEFINED: u64 = 0x67;

pub const fn fixnum(value: i64) -> Option<u64> {
    if FIXNUM_MIN <= value && value <= FIXNUM_MAX { Some((value << TAG_BITS) as u64) } else { None }
}

/// Added to a double, this clears the second to fourth bits of its exponent if it is zero, infinite, not
/// a number, or from 2⁻⁶³ to 2⁶⁵ in size.
pub const FLONUM_BIAS: u64 = 1 << 58;
/// Rotating left this far brings those three bits to where a tag goes.
pub const FLONUM_ROTATION: u32 = 5;

/// The word for a double that needs no box, by Melançon, Feeley and Serrano's self-tagging.
#[inline]
pub const fn flonum(value: f64) -> Option<u64> {
    let word = value.to_bits().wrapping_add(FLONUM_BIAS).rotate_left(FLONUM_ROTATION);
    if word & TAG_MASK == 0 { Some(word + FLONUM_TAG) } else { None }
}

#[inline]
pub const fn flonum_value(word: u64) -> f64 {
    f64::from_bits((word - FLONUM_TAG).rotate_right(FLONUM_ROTATION).wrapping_sub(FLONUM_BIAS))
}

#[inline]
pub const fn is_pointer(word: u64) -> bool {
    const OTHERS: u64 = 1 << FIXNUM_TAG | 1 << FLONUM_TAG | 1 << IMMEDIATE_TAG;
    OTHERS >> (word & TAG_MASK) & 1 == 0
}

pub const fn boolean(value: bool) -> u64 {
    if value { TRUE } else { FALSE }
}

pub const fn character(value: char) -> u64 {
    (value as u64) << PAYLOAD_SHIFT | CHARACTER_BYTE
}
