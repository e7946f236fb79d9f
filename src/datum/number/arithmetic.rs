//! The four operations, and order.
//!
//! Arithmetic on an exact number and a float converts the exact one, as generated code does, unless
//! it is out of the range of floats. Comparison converts the float, which keeps it transitive.

use std::cmp::Ordering;

use dashu_int::IBig;

use super::Number::{self, Big, Complex, Float, Integer, Ratio};
use super::{Fraction, NumberError, Result, check_size, large};

type OnFractions = fn(&Fraction, &Fraction) -> Result<Fraction>;

impl Number {
    pub fn add(&self, other: &Self) -> Result {
        match (self, other) {
            (Complex(_), _) | (_, Complex(_)) => self.partwise(other, Self::add),
            _ => {
                self.combine(other, i64::checked_add, |a, b| a + b, |a, b| Ok(a + b), Fraction::add)
            }
        }
    }

    pub fn subtract(&self, other: &Self) -> Result {
        match (self, other) {
            (Complex(_), _) | (_, Complex(_)) => self.partwise(other, Self::subtract),
            _ => self.combine(
                other,
                i64::checked_sub,
                |a, b| a - b,
                |a, b| Ok(a - b),
                Fraction::subtract,
            ),
        }
    }

    pub fn multiply(&self, other: &Self) -> Result {
        check_size(self.bits() + other.bits())?;
        let ([a, b], [c, d]) = (self.parts(), other.parts());
        let (real, imaginary) = match (self, other) {
            (Complex(_), Complex(_)) => {
                let real = a.multiply(c)?.subtract(&b.multiply(d)?)?;
                let plain = Self::from_parts(real, a.multiply(d)?.add(&b.multiply(c)?)?);
                return if plain.is_finite() {
                    Ok(plain)
                } else {
                    self.multiply_extremes(other, plain)
                };
            }
            (Complex(_), _) => (a.multiply(c)?, b.multiply(c)?),
            (_, Complex(_)) => (a.multiply(c)?, a.multiply(d)?),
            _ => {
                return a.combine(
                    c,
                    i64::checked_mul,
                    |a, b| a * b,
                    large::multiply,
                    Fraction::multiply,
                );
            }
        };
        Ok(Self::from_parts(real, imaginary))
    }

    pub fn divide(&self, other: &Self) -> Result {
        match (self, other) {
            (_, Complex(_)) if self.is_exact() && other.is_exact() => {
                let conjugate =
                    Self::from_parts(other.parts()[0].clone(), other.parts()[1].negate());
                self.multiply(&conjugate)?.divide(&other.multiply(&conjugate)?)
            }
            (_, Complex(_)) => self.divide_inexactly(other),
            (Complex(parts), _) => {
                Ok(Self::from_parts(parts[0].divide(other)?, parts[1].divide(other)?))
            }
            (_, Float(0.0)) => Ok(Float(self.clamped() / other.to_f64())),
            (Float(_), _) | (_, Float(_)) => {
                self.combine_inexactly(other, |a, b| a / b, Fraction::divide)
            }
            (_, Integer(0)) => Err(NumberError::DivisionByZero),
            (Integer(a), Integer(b)) if a.checked_rem(*b) == Some(0) => Ok(Integer(a / b)),
            _ => self.combine_ratios(other, Fraction::divide),
        }
    }

    fn partwise(&self, other: &Self, operation: fn(&Self, &Self) -> Result) -> Result {
        let ([a, b], [c, d]) = (self.parts(), other.parts());
        Ok(Self::from_parts(operation(a, c)?, operation(b, d)?))
    }

    /// One operation on two reals, in the narrowest representation that holds both.
    fn combine(
        &self,
        other: &Self,
        small: impl Fn(i64, i64) -> Option<i64>,
        float: impl Fn(f64, f64) -> f64,
        big: impl Fn(&IBig, &IBig) -> Result<IBig>,
        ratio: OnFractions,
    ) -> Result {
        if let (Integer(a), Integer(b)) = (self, other)
            && let Some(result) = small(*a, *b)
        {
            return Ok(Integer(result));
        }
        match (self, other) {
            (Float(_), _) | (_, Float(_)) => self.combine_inexactly(other, float, ratio),
            (Ratio(_), _) | (_, Ratio(_)) => self.combine_ratios(other, ratio),
            _ => Ok(big(&*self.integer()?, &*other.integer()?)?.into()),
        }
    }

    fn combine_inexactly(
        &self,
        other: &Self,
        float: impl Fn(f64, f64) -> f64,
        ratio: OnFractions,
    ) -> Result {
        let (a, b) = (self.to_f64(), other.to_f64());
        if a.is_normal() && b.is_normal() || !self.is_out_of_range() && !other.is_out_of_range() {
            return Ok(Float(float(a, b)));
        }
        if self.is_finite() && other.is_finite() {
            let exact = self.combine_ratios(other, ratio)?;
            // The sign of a zero is left to the floats.
            if !exact.is_zero() {
                return Ok(exact.inexact());
            }
        }
        Ok(Float(float(self.clamped(), other.clamped())))
    }

    fn combine_ratios(&self, other: &Self, operation: OnFractions) -> Result {
        check_size(self.bits() + other.bits())?;
        Ok(operation(&*self.ratio()?, &*other.ratio()?)?.into())
    }

    pub fn negate(&self) -> Self {
        match self {
            Integer(small) => {
                small.checked_neg().map_or_else(|| (-IBig::from(*small)).into(), Integer)
            }
            Float(float) => Float(-float),
            Big(big) => (-&**big).into(),
            Ratio(ratio) => ratio.negate().into(),
            Complex(parts) => Self::from_parts(parts[0].negate(), parts[1].negate()),
        }
    }

    pub fn abs(&self) -> Result {
        Ok(match self {
            Float(float) => Float(float.abs()),
            _ if self.is_negative()? => self.negate(),
            _ => self.clone(),
        })
    }

    /// Scheme's `=`.
    pub fn equals(&self, other: &Self) -> bool {
        let mut parts = self.parts().into_iter().zip(other.parts());
        parts.all(|parts| match parts {
            // Putting fractions in order takes a multiplication, which may be interrupted.
            (a @ Ratio(_), b) | (b, a @ Ratio(_)) => b.exact().is_ok_and(|b| *a == b),
            (a, b) => a.compare(b) == Ok(Some(Ordering::Equal)),
        })
    }

    /// The order of two reals, or none if either is a NaN.
    pub fn compare(&self, other: &Self) -> Result<Option<Ordering>> {
        let converts_exactly = |number: &Self| match number {
            Integer(integer) => integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS,
            _ => matches!(number, Float(_)),
        };
        Ok(match (self.real()?, other.real()?) {
            (Integer(a), Integer(b)) => Some(a.cmp(b)),
            (a, b) if converts_exactly(a) && converts_exactly(b) => {
                a.to_f64().partial_cmp(&b.to_f64())
            }
            (Float(a), _) if !a.is_finite() => a.partial_cmp(&0.0),
            (_, Float(b)) if !b.is_finite() => 0.0.partial_cmp(b),
            (a, b) if a.is_integer() && b.is_integer() => Some(a.integer()?.cmp(&b.integer()?)),
            (a, b) => Some(a.ratio()?.compare(&*b.ratio()?)?),
        })
    }

    pub fn is_negative(&self) -> Result<bool> {
        Ok(self.compare(&Self::ZERO)? == Some(Ordering::Less))
    }

    pub fn is_positive(&self) -> Result<bool> {
        Ok(self.compare(&Self::ZERO)? == Some(Ordering::Greater))
    }

    pub fn max(&self, other: &Self) -> Result {
        self.extreme(other, Ordering::Greater)
    }

    pub fn min(&self, other: &Self) -> Result {
        self.extreme(other, Ordering::Less)
    }

    fn extreme(&self, other: &Self, wanted: Ordering) -> Result {
        let winner = match self.compare(other)? {
            None => Float(f64::NAN),
            Some(order) if order == wanted.reverse() => other.clone(),
            Some(_) => self.clone(),
        };
        Ok(winner.with_exactness_of(&[self, other]))
    }
}
