//! The shapes of heap objects. Fields are numbered in words from the object's address.
//!
//! ```text
//! pair        [car][cdr]
//! flonum      [header][double]                      unless it fits in a word
//! procedure   [header][code address][captured value ...]
//! record      [header][type][field ...]
//! vector      [header][element ...]                 tuples, boxes, ratios, complexes and ports too
//! string      [header][32-bit code point ...]       padded to a word, as a bytevector is
//! ```
//!
//! No value looks like a header, so the collector can walk the heap although pairs have none.

use super::{WORD, word};

pub const CAR: usize = 0;
pub const CDR: usize = 1;
/// The first word after a header.
pub const CONTENTS: usize = 1;
pub const PROCEDURE_CODE: usize = 1;
pub const PROCEDURE_CAPTURES: usize = 2;
pub const RECORD_TYPE: usize = 1;
pub const RECORD_FIELDS: usize = 2;

/// The low nibble of every header.
const HEADER_NIBBLE: u64 = 0xf;
/// A header shifted right this far is the object's length as a fixnum.
pub const LENGTH_SHIFT: u32 = 8;

/// What an object is: the low byte of its header. Those before `Procedure` hold only values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    Vector = 0x0f,
    /// Zero or several values.
    Tuple = 0x1f,
    /// The location of an assigned variable.
    Box = 0x2f,
    Ratio = 0x3f,
    Complex = 0x4f,
    Record = 0x5f,
    /// See [`super::port`].
    Port = 0x6f,
    Procedure = 0x7f,
    /// A run of captured frames in the old generation. Values point inside it, never at it.
    Hunk = 0x8f,
    String = 0x9f,
    Bytevector = 0xaf,
    Flonum = 0xbf,
    /// A word for the sign, then the magnitude, least significant word first. A negative one's sign
    /// counts the words up to the first that is not zero, and any other's is 0.
    Bignum = 0xcf,
    /// The number of something that Rust owns, such as a file.
    Resource = 0xdf,
    /// Moved by the collector, to the address in the header's upper bits.
    Forwarded = 0xff,
}

impl Kind {
    /// The kind that this word announces, if it is a header.
    #[inline]
    pub const fn of_header(word: u64) -> Option<Self> {
        if word & HEADER_NIBBLE == HEADER_NIBBLE { Some(Self::announced(word)) } else { None }
    }

    #[inline]
    const fn announced(header: u64) -> Self {
        use Kind::*;
        const BY_NIBBLE: [Kind; 16] = [
            Vector, Tuple, Box, Ratio, Complex, Record, Port, Procedure, Hunk, String, Bytevector,
            Flonum, Bignum, Resource, Forwarded, Forwarded,
        ];
        BY_NIBBLE[(header as usize >> 4) & 0xf]
    }

    /// `length` counts code points in a string, bytes in a bytevector, and otherwise the words
    /// after the header.
    #[inline]
    pub const fn header(self, length: usize) -> u64 {
        (length as u64) << (LENGTH_SHIFT + word::TAG_BITS) | self as u64
    }

    /// The whole object's size in words.
    #[inline]
    pub const fn words(self, length: usize) -> usize {
        CONTENTS
            + match self {
                Self::String => length.div_ceil(WORD / size_of::<char>()),
                Self::Bytevector => length.div_ceil(WORD),
                _ => length,
            }
    }

    /// Whether its contents are all values.
    #[inline]
    pub const fn holds_only_values(self) -> bool {
        (self as u8) < Self::Procedure as u8
    }

    /// The tag of pointers to such an object.
    #[inline]
    pub const fn tag(self) -> u64 {
        match self {
            Self::Procedure => word::PROCEDURE_TAG,
            Self::Record => word::RECORD_TAG,
            _ => word::OBJECT_TAG,
        }
    }
}

#[inline]
pub const fn length(header: u64) -> usize {
    (header >> (LENGTH_SHIFT + word::TAG_BITS)) as usize
}

/// For any object with a header but a hunk: the field from which on all are values, and its size in
/// words.
#[inline(always)]
pub const fn extent(header: u64) -> (usize, usize) {
    let length = length(header);
    // The usual kinds come first, so that they cost no look in a table.
    if (header as u8) < Kind::Procedure as u8 {
        return (CONTENTS, CONTENTS + length);
    }
    match Kind::announced(header) {
        Kind::Procedure => (PROCEDURE_CAPTURES, CONTENTS + length),
        raw => (raw.words(length), raw.words(length)),
    }
}

/// What to add to a pointer with this tag to reach a field.
pub const fn offset(tag: u64, field: usize) -> i32 {
    (field * WORD) as i32 - tag as i32
}
