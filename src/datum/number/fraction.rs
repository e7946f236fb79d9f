//! Exact fractions. `dashu`'s own look for common factors in a way that cannot be interrupted, even
//! where there are known to be none. The formulas here are those of Knuth's section 4.5.1.

use std::cmp::Ordering;

use dashu_base::{BitTest, Sign};
use dashu_int::{IBig, UBig};
use dashu_ratio::{RBig, Relaxed};

use super::large::{self, gcd, multiply, quotient};
use super::{Result, Rounding};

/// Always in lowest terms.
#[derive(Clone, Debug)]
pub struct Fraction(Relaxed);

impl PartialEq for Fraction {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl From<IBig> for Fraction {
    fn from(integer: IBig) -> Self {
        Self(integer.into())
    }
}

impl Fraction {
    /// The two must have no common factor other than a power of two.
    pub fn in_lowest_terms(numerator: IBig, denominator: UBig) -> Self {
        Self(Relaxed::from_parts(numerator, denominator))
    }

    fn of_signed(numerator: IBig, denominator: IBig) -> Self {
        let (sign, denominator) = denominator.into_parts();
        Self::in_lowest_terms(numerator * sign, denominator)
    }

    /// None unless it is finite.
    pub(super) fn of_float(float: f64) -> Option<Self> {
        RBig::try_from(float).ok().map(|ratio| Self(ratio.relax()))
    }

    /// The numerator, and the denominator, which is positive.
    pub fn parts(&self) -> [&IBig; 2] {
        [self.0.numerator(), self.0.denominator().as_ibig()]
    }

    pub(super) fn into_numerator(self) -> IBig {
        self.0.into_parts().0
    }

    pub(super) fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    pub(super) fn negate(&self) -> Self {
        Self(-&self.0)
    }

    /// The base 2 logarithm of its size, to within one.
    pub(super) fn binary_exponent(&self) -> isize {
        self.0.numerator().bit_len() as isize - self.0.denominator().bit_len() as isize
    }

    /// This divided by 2^`exponent`.
    pub(super) fn scaled_down(&self, exponent: isize) -> Self {
        let (up, down) = ((-exponent).max(0) as usize, exponent.max(0) as usize);
        Self::in_lowest_terms(self.0.numerator() << up, self.0.denominator() << down)
    }

    pub(super) fn add(&self, other: &Self) -> Result<Self> {
        self.sum(other, Sign::Positive)
    }

    pub(super) fn subtract(&self, other: &Self) -> Result<Self> {
        self.sum(other, Sign::Negative)
    }

    fn sum(&self, other: &Self, sign: Sign) -> Result<Self> {
        let ([a, b], [c, d]) = (self.parts(), other.parts());
        let common = IBig::from(gcd(b, d)?);
        if common.is_one() {
            let top = multiply(a, d)? + multiply(c, b)? * sign;
            return Ok(Self::of_signed(top, multiply(b, d)?));
        }
        let (b_alone, d_alone) = (quotient(b, &common)?, quotient(d, &common)?);
        let top = multiply(a, &d_alone)? + multiply(c, &b_alone)? * sign;
        let common = IBig::from(gcd(&top, &common)?);
        Ok(Self::of_signed(quotient(&top, &common)?, multiply(&b_alone, &quotient(d, &common)?)?))
    }

    pub(super) fn multiply(&self, other: &Self) -> Result<Self> {
        Self::product(self.parts(), other.parts())
    }

    /// `other` is not zero.
    pub(super) fn divide(&self, other: &Self) -> Result<Self> {
        let [numerator, denominator] = other.parts();
        Self::product(self.parts(), [denominator, numerator])
    }

    fn product([a, b]: [&IBig; 2], [c, d]: [&IBig; 2]) -> Result<Self> {
        let (of_ad, of_cb) = (IBig::from(gcd(a, d)?), IBig::from(gcd(c, b)?));
        let top = multiply(&quotient(a, &of_ad)?, &quotient(c, &of_cb)?)?;
        Ok(Self::of_signed(top, multiply(&quotient(b, &of_cb)?, &quotient(d, &of_ad)?)?))
    }

    pub(super) fn power(&self, count: usize) -> Result<Self> {
        let [numerator, denominator] = self.parts();
        Ok(Self::of_signed(large::power(numerator, count)?, large::power(denominator, count)?))
    }

    pub(super) fn compare(&self, other: &Self) -> Result<Ordering> {
        let ([a, b], [c, d]) = (self.parts(), other.parts());
        let sizes = [self.binary_exponent(), other.binary_exponent()];
        Ok(if b == d || a.signum() != c.signum() {
            a.cmp(c)
        } else if sizes[0].abs_diff(sizes[1]) > 1 {
            a.sign() * sizes[0].cmp(&sizes[1])
        } else {
            multiply(a, d)?.cmp(&multiply(c, b)?)
        })
    }

    pub(super) fn round(&self, rounding: Rounding) -> Result<IBig> {
        Ok(self.split(rounding)?.0)
    }

    /// This rounded to an integer, and what is left over.
    pub(super) fn split(&self, rounding: Rounding) -> Result<(IBig, Self)> {
        let [numerator, denominator] = self.parts();
        let (mut whole, mut rest) = large::divide(numerator, denominator)?;
        let goes_away_from_zero = match rounding {
            Rounding::Truncate => false,
            Rounding::Floor => rest < IBig::ZERO,
            Rounding::Ceiling => rest > IBig::ZERO,
            Rounding::Nearest => match ((&rest << 1) * rest.sign()).cmp(denominator) {
                Ordering::Equal => whole.bit(0),
                order => order.is_gt(),
            },
        };
        if goes_away_from_zero {
            whole += rest.signum();
            rest -= denominator * rest.signum();
        }
        Ok((whole, Self::of_signed(rest, denominator.clone())))
    }

    pub(super) fn to_f64(&self) -> f64 {
        const KEPT_BITS: usize = 256;
        const OUT_OF_RANGE: isize = 1100;
        let (numerator, denominator) = (self.0.numerator(), self.0.denominator());
        match self.binary_exponent() {
            OUT_OF_RANGE.. => return numerator.sign() * f64::INFINITY,
            exponent if exponent < -OUT_OF_RANGE => return numerator.sign() * 0.0,
            _ => {}
        }
        // The leading bits settle it, unless it lies almost half way between two floats.
        let ignored = numerator.bit_len().min(denominator.bit_len()).saturating_sub(KEPT_BITS);
        if ignored > 4 * KEPT_BITS {
            let (top, bottom) = (numerator >> ignored, denominator >> ignored);
            let nearest = |top, bottom| Relaxed::from_parts(top, bottom).to_f64().value();
            let outward = top.signum();
            let low = nearest(&top - &outward, &bottom + 1_u8);
            if low == nearest(top + outward, bottom) {
                return low;
            }
        }
        self.0.to_f64().value()
    }
}
