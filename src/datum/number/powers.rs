//! Powers and roots, exact whenever the operands and the result can be.

use std::f64::consts::PI;

use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use num_complex::Complex64;

use super::Number::{self, Complex, Float, Integer, Ratio};
use super::complex::csqrt;
use super::range::scale_up;
use super::{Fraction, NumberError, Result, Rounding, check_size, large};

impl Number {
    pub fn expt(&self, exponent: &Self) -> Result {
        if exponent.is_exact_integer() {
            return self.integer_power(exponent);
        }
        if let Ratio(fraction) = exponent
            && let Ok(degree) = usize::try_from(fraction.parts()[1])
            && let Some(root) = self.exact_root(degree)?
        {
            return root.integer_power(&exponent.numerator()?);
        }
        if self.is_real() && exponent.is_real() {
            return self.real_power(exponent);
        }
        if !self.is_zero() {
            exponent.multiply(&self.log())?.exp()
        } else if exponent.is_zero() {
            Ok(Float(1.0))
        } else if exponent.parts()[0].is_positive()? {
            Ok(Self::ZERO.with_exactness_of(&[self, exponent]))
        } else {
            Err(NumberError::DivisionByZero)
        }
    }

    /// For two reals.
    fn real_power(&self, exponent: &Self) -> Result {
        let size = self.size_of_power(exponent.clamped());
        if self.clamped().is_sign_positive() || !exponent.is_finite() {
            Ok(Float(size))
        } else if exponent.is_integer() {
            Ok(Float(if exponent.is_odd()? { -size } else { size }))
        } else if self.is_negative()? {
            // Whole turns come off exactly, before the angle is rounded.
            let turns = exponent.ratio()?.scaled_down(1).split(Rounding::Nearest)?.1.to_f64();
            Self::polar(&Float(size), &Float(2.0 * PI * turns))
        } else {
            Ok(Float(size))
        }
    }

    /// A power of the absolute value of a real.
    fn size_of_power(&self, power: f64) -> f64 {
        let (fraction, exponent) = self.scaled();
        if exponent == 0 || power.is_nan() {
            return fraction.re.abs().powf(power);
        }
        // Any greater power of such a number is as far out of range as these.
        let (power, exponent) = (power.clamp(-2.0, 2.0), exponent as f64);
        let whole = (exponent * power).round();
        let rest = exponent.mul_add(power, -whole);
        scale_up(fraction.re.abs().powf(power) * rest.exp2(), whole as isize)
    }

    fn integer_power(&self, exponent: &Self) -> Result {
        if let Float(base) = self {
            // A huge exponent loses its parity when it becomes a float.
            let size = base.abs().powf(exponent.to_f64());
            return Ok(Float(if exponent.is_odd()? { size.copysign(*base) } else { size }));
        }
        let count = (&*exponent.integer()?).unsigned_abs();
        let power = self.natural_power(&count)?;
        if !exponent.is_negative()? {
            Ok(power)
        } else if self.is_exact() || power.to_complex().norm().is_normal() {
            Self::ONE.divide(&power)
        } else {
            Self::ONE.divide(self)?.natural_power(&count)
        }
    }

    /// About how large a power is, if it is allowed. Zero if powers of this number do not grow.
    pub fn bits_of_power(&self, count: usize) -> Result<usize> {
        let bits_per_factor = match self {
            _ if !self.has_growing_powers() => 0.0,
            Integer(base) => (base.unsigned_abs() as f64).log2(),
            // Even 1+i gains half a bit.
            _ => (self.bits() as f64 - 1.0).max(0.5),
        };
        check_size((count as f64 * bits_per_factor) as usize)
    }

    fn has_growing_powers(&self) -> bool {
        let stays_small =
            matches!(self.parts(), [Integer(-1..=1), Integer(0)] | [Integer(0), Integer(-1 | 1)]);
        self.is_exact() && !stays_small
    }

    fn natural_power(&self, count: &UBig) -> Result {
        if self.has_growing_powers() {
            let count = usize::try_from(count).unwrap_or(usize::MAX);
            self.bits_of_power(count)?;
            if self.is_exact_integer() {
                return Ok(large::power(&*self.integer()?, count)?.into());
            } else if let Ratio(ratio) = self {
                return Ok(ratio.power(count)?.into());
            }
        }
        (0..count.bit_len()).rev().try_fold(Self::ONE.with_exactness_of(&[self]), |power, bit| {
            large::poll()?;
            let square = power.multiply(&power)?;
            if count.bit(bit) { square.multiply(self) } else { Ok(square) }
        })
    }

    /// The root of an exact real that is not negative, if that root is rational.
    fn exact_root(&self, degree: usize) -> Result<Option<Self>> {
        let root = |integer: &IBig| -> Result<_> {
            let Some(natural) = integer.as_ubig() else { return Ok(None) };
            Ok(match natural.bit_len() {
                0 | 1 => Some(natural.clone()),
                bits if bits <= degree => None,
                _ => {
                    let root = large::root(natural, degree)?;
                    (large::power(root.as_ibig(), degree)? == *integer).then_some(root)
                }
            })
        };
        if !self.is_exact() || !self.is_real() {
            return Ok(None);
        }
        let ratio = self.ratio()?;
        let Some(top) = root(ratio.parts()[0])? else { return Ok(None) };
        let bottom = root(ratio.parts()[1])?;
        Ok(bottom.map(|bottom| Fraction::in_lowest_terms(top.into(), bottom).into()))
    }

    /// The principal square root.
    pub fn sqrt(&self) -> Result {
        Ok(match self {
            Complex(_) => match self.exact_complex_sqrt()? {
                Some(root) => root,
                None => self.inexact_complex_sqrt()?.into(),
            },
            _ if self.is_negative()? => Self::from_parts(Self::ZERO, self.negate().sqrt()?),
            Float(float) => Float(float.sqrt()),
            _ => self.exact_root(2)?.unwrap_or_else(|| {
                let (fraction, exponent) = self.scaled();
                Float(scale_up(fraction.re.sqrt(), exponent / 2))
            }),
        })
    }

    fn inexact_complex_sqrt(&self) -> Result<Complex64> {
        let ((z, exponent), imaginary) = (self.scaled(), self.parts()[1]);
        let root = csqrt(z);
        if imaginary.is_zero() && root.re == 0.0 {
            // R7RS chooses the root above the real axis, whatever the sign of a zero.
            return Ok(Complex64::new(0.0, root.im.abs()));
        } else if !self.is_out_of_range() {
            return Ok(root);
        }
        // The smaller part may have been scaled to nothing, so it comes from the larger.
        let larger = root.re.max(root.im.abs());
        let smaller = imaginary.abs()?.scaled_down(exponent / 2).divide(&Float(2.0 * larger))?;
        let (larger, smaller) = (scale_up(larger, exponent / 2), smaller.to_f64());
        let (re, im) = if z.re < 0.0 { (smaller, larger) } else { (larger, smaller) };
        Ok(Complex64::new(re, im.copysign(imaginary.clamped())))
    }

    fn exact_complex_sqrt(&self) -> Result<Option<Self>> {
        if !self.is_exact() {
            return Ok(None);
        }
        let [real, imaginary] = self.parts();
        let Some(root_real) = self.magnitude()?.add(real)?.divide(&Integer(2))?.exact_root(2)?
        else {
            return Ok(None);
        };
        let root_imaginary = imaginary.divide(&root_real.add(&root_real)?)?;
        Ok(Some(Self::from_parts(root_real, root_imaginary)))
    }

    /// The greatest integer whose square is no greater than this one, and what is left over.
    pub fn exact_integer_sqrt(&self) -> Result<[Self; 2]> {
        let integer = self.exact_integer()?;
        let natural = integer.as_ubig().ok_or_else(|| self.is_not("a non-negative integer"))?;
        Ok(<[UBig; 2]>::from(large::square_root(natural)?).map(Self::from))
    }
}
