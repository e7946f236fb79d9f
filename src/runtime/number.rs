//! Numbers, between the heap and the tower of [`crate::datum`].

use dashu_int::{IBig, Sign};
use num_complex::Complex64;

use super::{Failure, Heap, Mutator, Value};
use crate::datum::{Fraction, Number, within_memory};
use crate::layout::object::Kind;

impl Value {
    #[inline]
    pub fn is_number(self) -> bool {
        use Kind::{Bignum, Complex, Flonum, Ratio};
        self.as_fixnum().is_some() || matches!(self.kind(), Some(Flonum | Bignum | Ratio | Complex))
    }

    /// A complex number whose parts are floats.
    #[inline(always)]
    pub fn as_inexact_complex(self) -> Option<Complex64> {
        let parts = self.as_slots(Kind::Complex)?;
        Some(Complex64::new(parts[0].get().as_flonum()?, parts[1].get().as_flonum()?))
    }

    pub fn as_number(self) -> Option<Number> {
        if let Some(integer) = self.as_fixnum() {
            return Some(Number::Integer(integer));
        }
        let part = |kind, index: usize| Some(self.as_slots(kind)?[index].get());
        match self.kind()? {
            Kind::Flonum => self.as_flonum().map(Number::Float),
            Kind::Bignum => self.as_exact_integer().map(Number::from),
            Kind::Ratio => {
                let [numerator, denominator] =
                    [0, 1].map(|at| part(Kind::Ratio, at)?.as_exact_integer());
                Some(Fraction::in_lowest_terms(numerator?, denominator?.into_parts().1).into())
            }
            Kind::Complex => {
                let [real, imaginary] = [0, 1].map(|at| part(Kind::Complex, at)?.as_number());
                Number::rectangular(&real?, &imaginary?).ok()
            }
            _ => None,
        }
    }

    /// A bit of an exact integer, in two's complement. It takes the same time for any size.
    pub fn has_bit(self, index: usize) -> bool {
        let (at, bit) = (index / 64, index % 64);
        let Some((sign, magnitude)) = self.as_raw_words(Kind::Bignum).and_then(<[_]>::split_first)
        else {
            return self.as_fixnum().is_some_and(|integer| integer >> index.min(63) & 1 == 1);
        };
        let word = magnitude.get(at).copied().unwrap_or(0);
        let word = match *sign as usize {
            0 => word,
            // Negating complements and adds one, which carries through the words that are zero.
            reached => (!word).wrapping_add((at < reached).into()),
        };
        word >> bit & 1 == 1
    }

    fn as_exact_integer(self) -> Option<IBig> {
        if let Some(integer) = self.as_fixnum() {
            return Some(integer.into());
        }
        let (negative, magnitude) = self.as_raw_words(Kind::Bignum)?.split_first()?;
        Some(IBig::from_sign_words(Sign::from(*negative != 0), magnitude))
    }
}

impl Mutator {
    /// Runs arithmetic that may take long or need much memory. It then gives up for an interrupt,
    /// which stays pending, and for a workspace that is larger than the heap may be.
    #[inline(never)]
    pub fn calculate<T>(&self, arithmetic: impl FnOnce() -> T) -> T {
        self.interrupts.watching(|| within_memory(self.limits.max_memory, arithmetic))
    }
}

impl Heap {
    pub fn number(&mut self, number: &Number) -> Result<Value, Failure> {
        match number {
            Number::Integer(integer) => self.integer(*integer),
            Number::Float(float) => Ok(self.flonum(*float)),
            Number::Big(big) => self.exact_integer(big),
            Number::Ratio(ratio) => {
                let numerator = self.exact_integer(ratio.parts()[0])?;
                let denominator = self.exact_integer(ratio.parts()[1])?;
                Ok(self.object(Kind::Ratio, &[numerator, denominator]))
            }
            Number::Complex(parts) => {
                let parts = [self.number(&parts[0])?, self.number(&parts[1])?];
                Ok(self.object(Kind::Complex, &parts))
            }
        }
    }

    #[inline(always)]
    pub fn inexact_complex(&mut self, Complex64 { re, im }: Complex64) -> Value {
        let parts = [self.flonum(re), self.flonum(im)];
        self.object(Kind::Complex, &parts)
    }

    /// A fixnum if possible, and otherwise a bignum.
    #[inline]
    pub fn integer(&mut self, integer: i64) -> Result<Value, Failure> {
        Value::fixnum(integer)
            .map_or_else(|| self.bignum(integer < 0, &[integer.unsigned_abs()]), Ok)
    }

    fn exact_integer(&mut self, integer: &IBig) -> Result<Value, Failure> {
        if let Ok(small) = i64::try_from(integer) {
            return self.integer(small);
        }
        let (sign, magnitude) = integer.as_sign_words();
        self.bignum(sign == Sign::Negative, magnitude)
    }
}
