//! Numbers, between the heap and the tower of [`crate::datum`].

use std::cell::Cell;

use dashu_int::{IBig, Sign};
use dashu_ratio::RBig;
use num_complex::Complex64;

use super::{Failure, Heap, Value};
use crate::datum::Number;
use crate::layout::object::Kind;

impl Value {
    #[inline]
    pub fn is_number(self) -> bool {
        use Kind::{Bignum, Complex, Flonum, Ratio};
        self.as_fixnum().is_some() || matches!(self.kind(), Some(Flonum | Bignum | Ratio | Complex))
    }

    /// A complex number whose parts are floats.
    #[inline]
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
                Some(RBig::from_parts_signed(numerator?, denominator?).into())
            }
            Kind::Complex => {
                let [real, imaginary] = [0, 1].map(|at| part(Kind::Complex, at)?.as_number());
                Number::rectangular(&real?, &imaginary?).ok()
            }
            _ => None,
        }
    }

    fn as_exact_integer(self) -> Option<IBig> {
        if let Some(integer) = self.as_fixnum() {
            return Some(integer.into());
        }
        let (negative, magnitude) = self.as_raw_words(Kind::Bignum)?.split_first()?;
        let magnitude: Vec<u64> = magnitude.iter().map(Cell::get).collect();
        Some(IBig::from_sign_words(Sign::from(negative.get() != 0), &magnitude))
    }
}

impl Heap {
    pub fn number(&mut self, number: &Number) -> Result<Value, Failure> {
        match number {
            Number::Integer(integer) => self.integer(*integer),
            Number::Float(float) => Ok(self.flonum(*float)),
            Number::Big(big) => self.exact_integer(big),
            Number::Ratio(ratio) => {
                let numerator = self.exact_integer(ratio.numerator())?;
                let denominator = self.exact_integer(ratio.denominator().as_ibig())?;
                Ok(self.object(Kind::Ratio, &[numerator, denominator]))
            }
            Number::Complex(parts) => {
                let parts = [self.number(&parts[0])?, self.number(&parts[1])?];
                Ok(self.object(Kind::Complex, &parts))
            }
        }
    }

    #[inline]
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
