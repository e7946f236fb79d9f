//! Making objects. Those whose size a program chooses can fail; the others cannot.

use std::cell::Cell;

use super::Heap;
use crate::layout::WORD;
use crate::layout::object::{CAR, CDR, CONTENTS, Kind};
use crate::layout::word::PAIR_TAG;
use crate::runtime::memory::Address;
use crate::runtime::{Failure, Interrupter, Value};

/// Filling this many elements takes a few milliseconds, most of it for fresh pages.
const STRIDE: usize = 1 << 20;

/// As `repeat_n`, but an object can be filled from it several elements at a time.
pub fn copies<T: Copy>(element: T, count: usize) -> impl ExactSizeIterator<Item = T> {
    (0..count).map(move |_| element)
}

impl Heap {
    #[inline]
    pub fn cons(&mut self, car: Value, cdr: Value) -> Value {
        let address = self.allocate(2);
        // SAFETY: this is the room just allocated, and it is a whole pair before it is a value.
        unsafe {
            address.set(CAR, car.word());
            address.set(CDR, cdr.word());
            Value::pointer(address, PAIR_TAG)
        }
    }

    pub fn list(&mut self, elements: &[Value]) -> Value {
        self.list_onto(elements, Value::NULL)
    }

    pub fn list_onto(&mut self, elements: &[Value], tail: Value) -> Value {
        self.pairs(elements.len(), elements.iter().copied(), tail)
    }

    /// The first `count` elements in front of `tail`.
    #[inline]
    pub fn pairs(
        &mut self,
        mut count: usize,
        mut elements: impl Iterator<Item = Value>,
        tail: Value,
    ) -> Value {
        /// Pairs die one by one, so they must never be taken for a large object.
        const SIDE_BY_SIDE: usize = 32;
        let mut list = tail.word();
        let mut open_end = Address::new(&raw mut list as u64);
        // SAFETY: each turn fills the room that it has allocated, but for the last cdr, which is the
        // open end. So the list is whole before it is a value.
        unsafe {
            while count > 0 {
                let batch = count.min(SIDE_BY_SIDE);
                let first = self.allocate(2 * batch);
                for pair in (0..batch).map(|index| first.plus(2 * index)) {
                    open_end.set(0, Value::pointer(pair, PAIR_TAG).word());
                    pair.set(CAR, elements.next().unwrap_or(Value::UNSPECIFIED).word());
                    open_end = pair.plus(CDR);
                }
                count -= batch;
            }
            open_end.set(0, tail.word());
            Value::from_word(list)
        }
    }

    #[inline(always)]
    pub fn flonum(&mut self, value: f64) -> Value {
        Value::small_flonum(value).unwrap_or_else(|| self.raw_word(Kind::Flonum, value.to_bits()))
    }

    /// A flonum or a resource.
    #[inline]
    pub(super) fn raw_word(&mut self, kind: Kind, word: u64) -> Value {
        assert!(matches!(kind, Kind::Flonum | Kind::Resource));
        // SAFETY: these kinds hold one word, which may be any.
        unsafe { self.filled(kind, 1, [word]) }
    }

    /// # Safety
    ///
    /// There must be `length` words, and they must be what an object of this kind holds.
    #[inline(always)]
    unsafe fn filled(
        &mut self,
        kind: Kind,
        length: usize,
        words: impl IntoIterator<Item = u64>,
    ) -> Value {
        let address = self.allocate(kind.words(length));
        // SAFETY: this is the room just allocated, and the caller vouches for what fills it.
        unsafe {
            address.set(0, kind.header(length));
            words
                .into_iter()
                .enumerate()
                .for_each(|(index, word)| address.set(CONTENTS + index, word));
            Value::pointer(address, kind.tag())
        }
    }

    /// A small vector, tuple, box, ratio, complex or record.
    #[inline(always)]
    pub fn object(&mut self, kind: Kind, slots: &[Value]) -> Value {
        assert!(kind.holds_only_values());
        // SAFETY: the words are values, as the kind says.
        unsafe { self.filled(kind, slots.len(), slots.iter().map(|value| value.word())) }
    }

    #[inline]
    pub fn procedure(&mut self, code: u64, captures: &[Value]) -> Value {
        let words = std::iter::once(code).chain(captures.iter().map(|value| value.word()));
        // SAFETY: a procedure is a word that the collector skips, and then values.
        unsafe { self.filled(Kind::Procedure, 1 + captures.len(), words) }
    }

    /// Zero or several values as one; a single value as itself.
    pub fn tuple(&mut self, values: &[Value]) -> Value {
        if let [single] = values { *single } else { self.object(Kind::Tuple, values) }
    }

    pub fn vector(
        &mut self,
        elements: impl ExactSizeIterator<Item = Value>,
    ) -> Result<Value, Failure> {
        self.sequence(Kind::Vector, elements.map(Value::word))
    }

    pub fn string(
        &mut self,
        characters: impl ExactSizeIterator<Item = char>,
    ) -> Result<Value, Failure> {
        self.sequence(Kind::String, characters)
    }

    #[inline(always)]
    pub fn string_from(&mut self, text: &str) -> Result<Value, Failure> {
        if text.is_ascii() {
            return self.string(text.bytes().map(char::from));
        }
        self.counted(Kind::String, text.chars().count(), text.chars())
    }

    /// What is not UTF-8 becomes U+FFFD.
    #[inline]
    pub fn string_from_utf8(&mut self, bytes: &[u8]) -> Result<Value, Failure> {
        if bytes.is_ascii() {
            return self.string(bytes.iter().map(|&byte| byte.into()));
        }
        self.string_from(&String::from_utf8_lossy(bytes))
    }

    pub fn bytevector(
        &mut self,
        bytes: impl ExactSizeIterator<Item = u8>,
    ) -> Result<Value, Failure> {
        self.sequence(Kind::Bytevector, bytes)
    }

    pub fn bignum(&mut self, negative: bool, magnitude: &[u64]) -> Result<Value, Failure> {
        let sign =
            if negative { 1 + magnitude.iter().take_while(|&&word| word == 0).count() } else { 0 };
        let words = 1 + magnitude.len();
        let address = self.try_allocate(Kind::Bignum.words(words))?;
        // SAFETY: this is the room just allocated, and these fill it.
        unsafe {
            address.set(0, Kind::Bignum.header(words));
            address.set(CONTENTS, sign as u64);
            Address::new(magnitude.as_ptr() as u64)
                .copy_to(address.plus(CONTENTS + 1), magnitude.len());
            Ok(Value::pointer(address, Kind::Bignum.tag()))
        }
    }

    #[inline]
    fn sequence<T: Copy>(
        &mut self,
        kind: Kind,
        elements: impl ExactSizeIterator<Item = T>,
    ) -> Result<Value, Failure> {
        self.counted(kind, elements.len(), elements)
    }

    #[inline(always)]
    fn counted<T: Copy>(
        &mut self,
        kind: Kind,
        length: usize,
        elements: impl Iterator<Item = T>,
    ) -> Result<Value, Failure> {
        let address = self.try_allocate(kind.words(length.min(usize::MAX / WORD)))?;
        // SAFETY: this is the room just allocated. Each caller above gives `length` elements of the
        // type that its kind holds.
        unsafe {
            address.set(0, kind.header(length));
            let cells: &[Cell<T>] = address.plus(CONTENTS).cells(length);
            if length <= STRIDE {
                cells.iter().zip(elements).for_each(|(cell, element)| cell.set(element));
            } else if let Err(interrupt) = self.fill_until_interrupted(cells, elements) {
                // The collector will look inside it, and any words are a bytevector.
                address.set(0, Kind::Bytevector.header((kind.words(length) - CONTENTS) * WORD));
                return Err(interrupt);
            }
            Ok(Value::pointer(address, kind.tag()))
        }
    }

    #[inline(never)]
    fn fill_until_interrupted<T: Copy>(
        &self,
        cells: &[Cell<T>],
        mut elements: impl Iterator<Item = T>,
    ) -> Result<(), Failure> {
        let interrupts = Interrupter::new(self.context.clone());
        cells.chunks(STRIDE).try_for_each(|stride| {
            stride.iter().zip(&mut elements).for_each(|(cell, element)| cell.set(element));
            interrupts.take()
        })
    }
}
