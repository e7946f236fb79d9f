//! Scheme values as Rust sees them.
//!
//! A [`Value`], and any view of one, is good until the next collection. Primitives may therefore
//! hold them freely: the collector runs only between primitives, never inside one.

use std::cell::Cell;

use super::memory::Address;
use crate::layout::object::{self, CAR, CDR, CONTENTS, Kind};
use crate::layout::word::*;

/// One tagged word. `==` is `eq?`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Value(u64);

#[derive(Clone, Copy, Debug)]
pub struct Pair(Value);

/// A word of a heap object that holds a value. [`super::Heap::store`] writes to one.
#[derive(Debug)]
#[repr(transparent)]
pub struct Slot(Cell<u64>);

/// An index into the runtime's [`super::Symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolId(pub(super) u32);

impl Value {
    pub const FALSE: Self = Self(FALSE);
    pub const TRUE: Self = Self(TRUE);
    pub const NULL: Self = Self(NULL);
    pub const UNSPECIFIED: Self = Self(UNSPECIFIED);
    pub const UNDEFINED: Self = Self(UNDEFINED);
    pub const EOF: Self = Self(EOF);

    /// For words that compiled code or the collector hands over. Primitives have no use for it.
    #[inline]
    pub(super) fn from_word(word: u64) -> Self {
        Self(word)
    }

    #[inline]
    pub(super) fn pointer(address: Address, tag: u64) -> Self {
        Self(address.bits() + tag)
    }

    #[inline]
    pub const fn word(self) -> u64 {
        self.0
    }

    /// The fixnum for this integer, if it is small enough.
    #[inline]
    pub fn fixnum(integer: i64) -> Option<Self> {
        fixnum(integer).map(Self)
    }

    #[inline]
    pub(super) fn tag(self) -> u64 {
        self.0 & TAG_MASK
    }

    #[inline]
    pub fn is_pointer(self) -> bool {
        !matches!(self.tag(), FIXNUM_TAG | IMMEDIATE_TAG)
    }

    /// Where a pointer points.
    #[inline]
    pub(super) fn address(self) -> Address {
        debug_assert!(self.is_pointer());
        // SAFETY: only the heap and compiled code make pointers, and only to whole objects. None
        // has moved, since no value outlives a collection unless that updates it as a root.
        unsafe { Address::new(self.0 & !TAG_MASK) }
    }

    #[inline]
    pub fn is_true(self) -> bool {
        self != Self::FALSE
    }

    #[inline]
    pub fn as_fixnum(self) -> Option<i64> {
        (self.tag() == FIXNUM_TAG).then_some(self.0 as i64 >> TAG_BITS)
    }

    #[inline]
    pub fn as_flonum(self) -> Option<f64> {
        (self.tag() == FLONUM_TAG).then(|| f64::from_bits(self.address().get(CONTENTS)))
    }

    #[inline]
    fn payload(self, low_byte: u64) -> Option<u32> {
        (self.0 as u8 == low_byte as u8).then_some((self.0 >> PAYLOAD_SHIFT) as u32)
    }

    #[inline]
    pub fn as_boolean(self) -> Option<bool> {
        self.payload(BOOLEAN_BYTE).map(|payload| payload != 0)
    }

    #[inline]
    pub fn as_character(self) -> Option<char> {
        self.payload(CHARACTER_BYTE).and_then(char::from_u32)
    }

    #[inline]
    pub fn as_symbol(self) -> Option<SymbolId> {
        self.payload(SYMBOL_BYTE).map(SymbolId)
    }

    #[inline]
    pub fn as_pair(self) -> Option<Pair> {
        (self.tag() == PAIR_TAG).then_some(Pair(self))
    }

    /// The kind of any heap object but a pair or a frame.
    #[inline]
    pub fn kind(self) -> Option<Kind> {
        match self.tag() {
            FLONUM_TAG | PROCEDURE_TAG | RECORD_TAG | OBJECT_TAG => {
                Kind::of_header(self.address().get(0))
            }
            _ => None,
        }
    }

    #[inline]
    fn contents<'a, T: Copy>(self, kind: Kind) -> Option<&'a [Cell<T>]> {
        let header = (self.tag() == kind.tag()).then(|| self.address().get(0))?;
        (header as u8 == kind as u8)
            .then(|| self.address().plus(CONTENTS).cells(object::length(header)))
    }

    /// The values in a vector, tuple, box, ratio, complex or record. A record's type comes first.
    #[inline]
    pub fn as_slots<'a>(self, kind: Kind) -> Option<&'a [Slot]> {
        use Kind::*;
        assert!(matches!(kind, Vector | Tuple | Box | Ratio | Complex | Record));
        self.contents(kind).map(Slot::view)
    }

    #[inline]
    pub fn as_vector<'a>(self) -> Option<&'a [Slot]> {
        self.as_slots(Kind::Vector)
    }

    #[inline]
    pub fn as_string<'a>(self) -> Option<&'a [Cell<char>]> {
        self.contents(Kind::String)
    }

    #[inline]
    pub fn as_bytevector<'a>(self) -> Option<&'a [Cell<u8>]> {
        self.contents(Kind::Bytevector)
    }

    /// The words of a bignum or a resource, which the collector does not interpret.
    #[inline]
    pub fn as_raw_words<'a>(self, kind: Kind) -> Option<&'a [Cell<u64>]> {
        assert!(matches!(kind, Kind::Bignum | Kind::Resource));
        self.contents(kind)
    }

    /// A procedure's code address and the values that it has captured.
    #[inline]
    pub fn as_procedure<'a>(self) -> Option<(u64, &'a [Slot])> {
        let (code, captures) = self.contents::<u64>(Kind::Procedure)?.split_first()?;
        Some((code.get(), Slot::view(captures)))
    }

    /// A string's characters, copied.
    pub fn to_text(self) -> Option<String> {
        self.as_string().map(|characters| characters.iter().map(Cell::get).collect())
    }

    /// The elements of a list, unless it is improper or cyclic.
    pub fn to_elements(self) -> Option<Vec<Self>> {
        let length = self.list_length()?;
        let pairs = std::iter::successors(self.as_pair(), |pair| pair.cdr().as_pair());
        let mut elements = Vec::with_capacity(length);
        elements.extend(pairs.map(Pair::car));
        Some(elements)
    }

    /// The length of a list, unless it is improper or cyclic. Brent's algorithm finds a cycle.
    pub fn list_length(self) -> Option<usize> {
        let (mut rest, mut milestone, mut length) = (self, self, 0_usize);
        while let Some(pair) = rest.as_pair() {
            rest = pair.cdr();
            length += 1;
            if rest == milestone {
                return None;
            }
            if length.is_power_of_two() {
                milestone = rest;
            }
        }
        (rest == Self::NULL).then_some(length)
    }

    #[inline]
    pub fn is_tuple(self) -> bool {
        self.as_slots(Kind::Tuple).is_some()
    }

    /// The values that this stands for: those of a tuple, or else itself.
    pub fn to_values(self) -> Vec<Self> {
        self.as_slots(Kind::Tuple).map_or(vec![self], |slots| slots.iter().map(Slot::get).collect())
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(value: bool) -> Self {
        Self(boolean(value))
    }
}

impl From<char> for Value {
    #[inline]
    fn from(value: char) -> Self {
        Self(character(value))
    }
}

/// Counts and indices of things in memory, which are always fixnums.
impl From<usize> for Value {
    #[inline]
    fn from(count: usize) -> Self {
        debug_assert!(count <= FIXNUM_MAX as usize);
        Self((count as u64) << TAG_BITS)
    }
}

impl From<SymbolId> for Value {
    #[inline]
    fn from(symbol: SymbolId) -> Self {
        Self(u64::from(symbol.0) << PAYLOAD_SHIFT | SYMBOL_BYTE)
    }
}

impl Pair {
    #[inline]
    pub fn car(self) -> Value {
        self.car_slot().get()
    }

    #[inline]
    pub fn cdr(self) -> Value {
        self.cdr_slot().get()
    }

    #[inline]
    pub fn car_slot<'a>(self) -> &'a Slot {
        Slot::at(self.0.address().plus(CAR))
    }

    #[inline]
    pub fn cdr_slot<'a>(self) -> &'a Slot {
        Slot::at(self.0.address().plus(CDR))
    }
}

impl Slot {
    #[inline]
    fn view(cells: &[Cell<u64>]) -> &[Self] {
        // SAFETY: `Slot` is a transparent wrapper of the cell.
        unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) }
    }

    #[inline]
    pub(super) fn at<'a>(address: Address) -> &'a Self {
        &Self::view(address.cells(1))[0]
    }

    #[inline]
    pub fn get(&self) -> Value {
        Value(self.0.get())
    }

    /// Writes with no barrier, and returns the slot's address.
    #[inline]
    pub(super) fn overwrite(&self, value: Value) -> u64 {
        self.0.set(value.0);
        self.0.as_ptr() as u64
    }
}
