//! Scheme values as Rust sees them.
//!
//! A [`Value`] is good until the next collection, which only a [`Runtime`](super::Runtime) can start.
//! A view of an object's contents borrows from the `Value` that it came from. So a primitive's views
//! end with its arguments, and no view of a root lasts while the collector updates that root.

use std::cell::Cell;

use super::memory::Address;
use crate::layout::object::{self, CAR, CDR, CONTENTS, Kind};
use crate::layout::word::*;

/// One tagged word. `==` is `eq?`. The default is the fixnum 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Value(u64);

#[derive(Clone, Copy, Debug)]
pub struct Pair(Value);

/// A word of a heap object that holds a value. [`super::Heap::store`] writes to one.
#[derive(Debug)]
#[repr(transparent)]
pub struct Slot(Cell<u64>);

/// An index into the heap's table of symbols. It is good for as long as its [`Value`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolId(pub(super) u32);

impl Value {
    pub const FALSE: Self = Self(FALSE);
    pub const TRUE: Self = Self(TRUE);
    pub const NULL: Self = Self(NULL);
    pub const UNSPECIFIED: Self = Self(UNSPECIFIED);
    pub const UNDEFINED: Self = Self(UNDEFINED);
    pub const EOF: Self = Self(EOF);

    /// # Safety
    ///
    /// If the word has a pointer's tag, it must lead to a whole object of that sort, in a heap that
    /// has not collected since.
    #[inline]
    pub(super) unsafe fn from_word(word: u64) -> Self {
        Self(word)
    }

    /// # Safety
    ///
    /// As for [`Value::from_word`].
    #[inline]
    pub(super) unsafe fn pointer(address: Address, tag: u64) -> Self {
        Self(address.bits() + tag)
    }

    /// The sum of two fixnums, which wraps round.
    #[inline]
    pub fn wrapping_add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0) & !TAG_MASK | FIXNUM_TAG)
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

    /// The flonum for this double, if it needs no box.
    #[inline]
    pub fn small_flonum(double: f64) -> Option<Self> {
        flonum(double).map(Self)
    }

    #[inline]
    pub(super) fn tag(self) -> u64 {
        self.0 & TAG_MASK
    }

    #[inline]
    pub fn is_pointer(self) -> bool {
        is_pointer(self.0)
    }

    /// Where a pointer points.
    #[inline]
    pub(super) fn address(self) -> Address {
        debug_assert!(self.is_pointer());
        Address::new(self.0 & !TAG_MASK)
    }

    #[inline]
    pub fn is_true(self) -> bool {
        self != Self::FALSE
    }

    #[inline]
    pub fn as_fixnum(self) -> Option<i64> {
        (self.tag() == FIXNUM_TAG).then_some(self.0 as i64 >> TAG_BITS)
    }

    #[inline(always)]
    pub fn as_flonum(self) -> Option<f64> {
        if self.tag() == FLONUM_TAG {
            return Some(flonum_value(self.0));
        }
        // SAFETY: a flonum's box holds one double.
        unsafe { self.contents(Kind::Flonum) }?.first().copied()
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

    /// The header of any heap object but a pair or a frame.
    #[inline]
    pub(super) fn header(self) -> Option<u64> {
        // SAFETY: a value with one of these tags leads to an object, which begins with its header.
        matches!(self.tag(), PROCEDURE_TAG | RECORD_TAG | OBJECT_TAG)
            .then(|| unsafe { self.address().get(0) })
    }

    /// A flonum has one whether or not it is boxed.
    #[inline]
    pub fn kind(self) -> Option<Kind> {
        if self.tag() == FLONUM_TAG { Some(Kind::Flonum) } else { Kind::of_header(self.header()?) }
    }

    /// # Safety
    ///
    /// `T` must be what an object of this kind holds, with the same size.
    #[inline]
    unsafe fn contents<T>(&self, kind: Kind) -> Option<&[T]> {
        // SAFETY: a value with this tag leads to an object, which begins with its header.
        let header = (self.tag() == kind.tag()).then(|| unsafe { self.address().get(0) })?;
        let first = self.address().plus(CONTENTS).bits() as *const T;
        // SAFETY: the header counts the elements, and they stay put for as long as the value is good.
        (header as u8 == kind as u8)
            .then(|| unsafe { std::slice::from_raw_parts(first, object::length(header)) })
    }

    /// The values in a vector, tuple, box, ratio, complex or record. A record's type comes first.
    #[inline]
    pub fn as_slots(&self, kind: Kind) -> Option<&[Slot]> {
        assert!(kind.holds_only_values());
        // SAFETY: that has just been checked.
        unsafe { self.contents(kind) }
    }

    #[inline]
    pub fn as_vector(&self) -> Option<&[Slot]> {
        self.as_slots(Kind::Vector)
    }

    #[inline]
    pub fn as_string(&self) -> Option<&[Cell<char>]> {
        // SAFETY: only characters are ever stored in a string.
        unsafe { self.contents(Kind::String) }
    }

    #[inline]
    pub fn as_bytevector(&self) -> Option<&[Cell<u8>]> {
        // SAFETY: a bytevector holds bytes.
        unsafe { self.contents(Kind::Bytevector) }
    }

    /// The words of a bignum or a resource, which the collector does not interpret.
    #[inline]
    pub fn as_raw_words(&self, kind: Kind) -> Option<&[u64]> {
        assert!(matches!(kind, Kind::Bignum | Kind::Resource));
        // SAFETY: both kinds hold plain words, which never change.
        unsafe { self.contents(kind) }
    }

    /// A procedure's code address and the values that it has captured.
    #[inline]
    pub fn as_procedure(&self) -> Option<(u64, &[Slot])> {
        // SAFETY: all its words are values but the first, which is read here only as a word.
        let (code, captures) = unsafe { self.contents::<Slot>(Kind::Procedure) }?.split_first()?;
        Some((code.0.get(), captures))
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

    /// The length of a list, unless it is improper or cyclic.
    #[inline]
    pub fn list_length(self) -> Option<usize> {
        self.measure().and_then(|(length, end)| (end == Self::NULL).then_some(length))
    }

    /// How many pairs a chain has and what ends it, unless it is cyclic. This is Brent's algorithm.
    #[inline]
    pub fn measure(self) -> Option<(usize, Self)> {
        let (mut rest, mut count) = (self, 0);
        loop {
            let (milestone, due) = (rest, 2 * count + 64);
            while count < due {
                let Some(pair) = rest.as_pair() else { return Some((count, rest)) };
                (rest, count) = (pair.cdr(), count + 1);
                if rest == milestone {
                    return None;
                }
            }
        }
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
    pub fn car_slot(&self) -> &Slot {
        // SAFETY: only `Value::as_pair` makes a `Pair`, after testing the tag, so this is a field of one.
        unsafe { Slot::at(self.0.address().plus(CAR)) }
    }

    #[inline]
    pub fn cdr_slot(&self) -> &Slot {
        // SAFETY: as for the car.
        unsafe { Slot::at(self.0.address().plus(CDR)) }
    }
}

impl Slot {
    /// # Safety
    ///
    /// For all of `'a`, the word there must stay mapped and hold a value.
    #[inline]
    pub(super) unsafe fn at<'a>(address: Address) -> &'a Self {
        // SAFETY: `Slot` is a transparent wrapper of a cell, and the caller vouches for the word.
        unsafe { &*(address.bits() as *const Self) }
    }

    #[inline]
    pub fn get(&self) -> Value {
        Value(self.0.get())
    }

    pub(super) fn address(&self) -> Address {
        Address::new(self.0.as_ptr() as u64)
    }

    /// Writes with no barrier, and returns the slot's address.
    #[inline]
    pub(super) fn overwrite(&self, value: Value) -> u64 {
        self.0.set(value.0);
        self.0.as_ptr() as u64
    }
}
