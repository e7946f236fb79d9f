//! Integer division, rounding, and the parts of fractions.

use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::IBig;

use super::Number::{self, Float, Integer, Ratio};
use super::{Fraction, NumberError, Result, large};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Floor,
    Ceiling,
    Truncate,
    /// Ties go to the even neighbour.
    Nearest,
}

impl Number {
    /// Scheme's `truncate/`: the quotient, and a remainder with the sign of the dividend.
    pub fn truncate_divide(&self, divisor: &Self) -> Result<[Self; 2]> {
        self.divide_integers(divisor, large::divide)
    }

    /// Scheme's `floor/`: the quotient, and a remainder with the sign of the divisor.
    pub fn floor_divide(&self, divisor: &Self) -> Result<[Self; 2]> {
        self.divide_integers(divisor, floor_divide)
    }

    fn divide_integers(
        &self,
        divisor: &Self,
        divide: fn(&IBig, &IBig) -> Result<(IBig, IBig)>,
    ) -> Result<[Self; 2]> {
        let (a, b) = (self.integer()?, divisor.integer()?);
        if b.is_zero() {
            return Err(NumberError::DivisionByZero);
        }
        let results: [IBig; 2] = divide(&a, &b)?.into();
        Ok(results.map(|result| Self::from(result).with_exactness_of(&[self, divisor])))
    }

    pub fn is_odd(&self) -> Result<bool> {
        match self {
            Integer(integer) => Ok(integer & 1 == 1),
            _ => Ok(self.integer()?.bit(0)),
        }
    }

    pub fn gcd(&self, other: &Self) -> Result {
        let divisor = large::gcd(&*self.integer()?, &*other.integer()?)?;
        Ok(Self::from(divisor).with_exactness_of(&[self, other]))
    }

    pub fn lcm(&self, other: &Self) -> Result {
        let divisor = self.gcd(other)?;
        if divisor.is_zero() { Ok(divisor) } else { self.divide(&divisor)?.multiply(other)?.abs() }
    }

    pub fn numerator(&self) -> Result {
        Ok(Self::from(self.ratio()?.parts()[0].clone()).with_exactness_of(&[self]))
    }

    pub fn denominator(&self) -> Result {
        Ok(Self::from(self.ratio()?.parts()[1].clone()).with_exactness_of(&[self]))
    }

    pub fn round(&self, rounding: Rounding) -> Result {
        Ok(match (self.real()?, rounding) {
            (Float(float), Rounding::Floor) => Float(float.floor()),
            (Float(float), Rounding::Ceiling) => Float(float.ceil()),
            (Float(float), Rounding::Truncate) => Float(float.trunc()),
            (Float(float), Rounding::Nearest) => Float(float.round_ties_even()),
            (Ratio(ratio), _) => ratio.round(rounding)?.into(),
            _ => self.clone(),
        })
    }

    /// The simplest rational that differs from this number by no more than `tolerance`.
    pub fn rationalize(&self, tolerance: &Self) -> Result {
        // The search keeps several copies of each end of the interval.
        large::check_memory(4 * (self.bits() + tolerance.bits()).div_ceil(8))?;
        let tolerance = &tolerance.abs()?;
        let simplest = match (self.real()?.is_finite(), tolerance.is_finite()) {
            (true, true) => {
                let (centre, radius) = (self.ratio()?, tolerance.ratio()?);
                simplest_between(&centre.subtract(&radius)?, &centre.add(&radius)?)?
            }
            (true, false) if tolerance.is_infinite() => Integer(0),
            (false, true) => self.clone(),
            _ => Float(f64::NAN),
        };
        Ok(simplest.with_exactness_of(&[self, tolerance]))
    }
}

fn floor_divide(dividend: &IBig, divisor: &IBig) -> Result<(IBig, IBig)> {
    let (quotient, remainder) = large::divide(dividend, divisor)?;
    Ok(if remainder.is_zero() || remainder.sign() == divisor.sign() {
        (quotient, remainder)
    } else {
        (quotient - IBig::ONE, remainder + divisor)
    })
}

/// The simplest rational in a closed interval: the continued fraction that both ends share, and
/// then the least term that fits between them.
fn simplest_between(low: &Fraction, high: &Fraction) -> Result {
    if *high.parts()[0] < IBig::ZERO {
        return Ok(simplest_between(&high.negate(), &low.negate())?.negate());
    }
    if *low.parts()[0] <= IBig::ZERO {
        return Ok(Integer(0));
    }
    let [[mut low_top, mut low_bottom], [mut high_top, mut high_bottom]] =
        [low, high].map(|end| end.parts().map(IBig::clone));
    let (mut previous, mut convergent) = ([IBig::ZERO, IBig::ONE], [IBig::ONE, IBig::ZERO]);
    loop {
        let (low_whole, low_rest) = large::divide(&low_top, &low_bottom)?;
        let (high_whole, high_rest) = large::divide(&high_top, &high_bottom)?;
        let ceiling = &low_whole + low_rest.signum();
        let is_last = ceiling <= high_whole;
        let term = if is_last { ceiling } else { low_whole };
        let [numerator, denominator] = [0, 1]
            .map(|part| large::multiply(&term, &convergent[part]).map(|it| it + &previous[part]));
        if is_last {
            return Ok(Fraction::in_lowest_terms(numerator?, denominator?.unsigned_abs()).into());
        }
        previous = std::mem::replace(&mut convergent, [numerator?, denominator?]);
        (low_top, low_bottom, high_top, high_bottom) =
            (high_bottom, high_rest, low_bottom, low_rest);
    }
}
