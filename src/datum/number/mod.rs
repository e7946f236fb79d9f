//! The numeric tower: its representation, predicates and conversions.
//!
//! Every operation is total. One that is given the wrong kind of number says so in a
//! [`NumberError`], which lets the specialiser fold by simply trying.

mod arithmetic;
mod bitwise;
mod complex;
mod format;
mod fraction;
mod integer;
mod large;
mod parse;
mod powers;
mod range;
#[cfg(test)]
mod tests;
mod transcendental;

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;

use dashu_base::BitTest;
use dashu_int::{IBig, UBig};
use num_complex::Complex64;

pub use fraction::Fraction;
pub use integer::Rounding;
pub use large::within_memory;

/// A number in its simplest representation. Build the boxed ones with `from` and `rectangular`.
#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Float(f64),
    /// An integer beyond `i64`.
    Big(Rc<IBig>),
    /// An exact fraction whose denominator is at least 2.
    Ratio(Rc<Fraction>),
    /// The real and imaginary parts: two floats, or two exact reals of which the second is not 0.
    Complex(Rc<[Number; 2]>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum NumberError {
    /// What was expected, such as "an integer", and what came.
    Expected(&'static str, Number),
    DivisionByZero,
    TooLarge,
    /// Of an exact number as it is written.
    ExponentTooLarge,
    /// Only under [`watching`](super::interruption::watching).
    Interrupted,
    /// Only under [`within_memory`].
    OutOfMemory,
}

impl fmt::Display for NumberError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Expected(kind, number) => write!(f, "expected {kind}, but got {number}"),
            Self::DivisionByZero => f.write_str("division by zero"),
            Self::Interrupted => f.write_str("interrupted"),
            Self::OutOfMemory => f.write_str("out of memory"),
            Self::TooLarge => write!(f, "number too large: the limit is {MAX_BITS} bits"),
            Self::ExponentTooLarge => {
                write!(f, "exponent too large: the limit for an exact number is {MAX_EXPONENT}")
            }
        }
    }
}

type Result<T = Number> = std::result::Result<T, NumberError>;

/// Operations that can outgrow this refuse before they start.
const MAX_BITS: usize = 1 << 30;

/// A few characters of input must not cost minutes.
const MAX_EXPONENT: u32 = 100_000;

fn check_size(bits: usize) -> Result<usize> {
    if bits <= MAX_BITS { Ok(bits) } else { Err(NumberError::TooLarge) }
}

impl From<IBig> for Number {
    fn from(integer: IBig) -> Self {
        i64::try_from(&integer).map_or_else(|_| Self::Big(Rc::new(integer)), Self::Integer)
    }
}

impl From<UBig> for Number {
    fn from(natural: UBig) -> Self {
        IBig::from(natural).into()
    }
}

impl From<Fraction> for Number {
    fn from(ratio: Fraction) -> Self {
        let is_integer = ratio.parts()[1].is_one();
        if is_integer { ratio.into_numerator().into() } else { Self::Ratio(Rc::new(ratio)) }
    }
}

impl From<Complex64> for Number {
    fn from(Complex64 { re, im }: Complex64) -> Self {
        Self::Complex(Rc::new([Self::Float(re), Self::Float(im)]))
    }
}

impl Number {
    const ZERO: Self = Self::Integer(0);
    const ONE: Self = Self::Integer(1);

    pub fn rectangular(real: &Self, imaginary: &Self) -> Result {
        Ok(Self::from_parts(real.real()?.clone(), imaginary.real()?.clone()))
    }

    fn from_parts(real: Self, imaginary: Self) -> Self {
        if imaginary == Self::ZERO {
            real
        } else if real.is_exact() && imaginary.is_exact() {
            Self::Complex(Rc::new([real, imaginary]))
        } else {
            Complex64::new(real.to_f64(), imaginary.to_f64()).into()
        }
    }

    /// The real and the imaginary part.
    pub fn parts(&self) -> [&Self; 2] {
        match self {
            Self::Complex(parts) => parts.each_ref(),
            _ => [self, &Self::Integer(0)],
        }
    }

    pub fn is_exact(&self) -> bool {
        !matches!(self.parts()[0], Self::Float(_))
    }

    pub fn is_real(&self) -> bool {
        !matches!(self, Self::Complex(_))
    }

    pub fn is_rational(&self) -> bool {
        self.is_real() && self.is_finite()
    }

    pub fn is_integer(&self) -> bool {
        self.is_exact_integer() || matches!(self, Self::Float(float) if float.fract() == 0.0)
    }

    pub fn is_exact_integer(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Big(_))
    }

    pub fn is_zero(&self) -> bool {
        self.parts().iter().all(|part| matches!(part, Self::Integer(0) | Self::Float(0.0)))
    }

    pub fn is_finite(&self) -> bool {
        !self.is_infinite() && !self.is_nan()
    }

    pub fn is_infinite(&self) -> bool {
        self.parts().iter().any(|part| matches!(part, Self::Float(float) if float.is_infinite()))
    }

    pub fn is_nan(&self) -> bool {
        self.parts().iter().any(|part| matches!(part, Self::Float(float) if float.is_nan()))
    }

    /// Scheme's `eqv?`. Unlike `==`, it tells the two zeros apart and finds a NaN the same as itself.
    pub fn eqv(&self, other: &Self) -> bool {
        self.parts().into_iter().zip(other.parts()).all(|parts| match parts {
            (Self::Float(a), Self::Float(b)) => {
                a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
            }
            (a, b) => a == b,
        })
    }

    pub fn exact(&self) -> Result {
        const INTEGER_LIMIT: f64 = -(i64::MIN as f64);
        match self {
            _ if !self.is_finite() => Err(self.is_not("a finite number")),
            Self::Float(float) if float.fract() == 0.0 && float.abs() < INTEGER_LIMIT => {
                Ok(Self::Integer(*float as i64))
            }
            Self::Float(_) => Ok(self.ratio()?.into_owned().into()),
            Self::Complex(parts) => Ok(Self::from_parts(parts[0].exact()?, parts[1].exact()?)),
            _ => Ok(self.clone()),
        }
    }

    pub fn inexact(&self) -> Self {
        if self.is_real() { Self::Float(self.to_f64()) } else { self.to_complex().into() }
    }

    /// The float nearest to the real part.
    pub fn to_f64(&self) -> f64 {
        match self {
            Self::Integer(integer) => *integer as f64,
            Self::Float(float) => *float,
            Self::Big(big) => big.to_f64().value(),
            Self::Ratio(ratio) => ratio.to_f64(),
            Self::Complex(parts) => parts[0].to_f64(),
        }
    }

    fn to_complex(&self) -> Complex64 {
        let [re, im] = self.parts().map(Self::to_f64);
        Complex64 { re, im }
    }

    /// This result, made inexact if any of its operands was.
    fn with_exactness_of(self, operands: &[&Self]) -> Self {
        if operands.iter().all(|operand| operand.is_exact()) { self } else { self.inexact() }
    }

    /// The length of the longest integer inside.
    pub fn bits(&self) -> usize {
        match self {
            Self::Integer(integer) => integer.unsigned_abs().bit_len(),
            Self::Float(_) => 0,
            Self::Big(big) => big.bit_len(),
            Self::Ratio(ratio) => ratio.parts()[0].bit_len().max(ratio.parts()[1].bit_len()),
            Self::Complex(parts) => parts[0].bits().max(parts[1].bits()),
        }
    }

    /// Whether every operation on such numbers, other than a power or a shift, is over in a few
    /// milliseconds and takes little memory.
    #[inline]
    pub fn is_modest(&self) -> bool {
        match self {
            Self::Integer(_) | Self::Float(_) => true,
            Self::Big(big) => big.bit_len() <= 1 << 16,
            Self::Ratio(_) | Self::Complex(_) => self.bits() <= 1 << 12,
        }
    }

    fn is_not(&self, kind: &'static str) -> NumberError {
        NumberError::Expected(kind, self.clone())
    }

    fn real(&self) -> Result<&Self> {
        if self.is_real() { Ok(self) } else { Err(self.is_not("a real number")) }
    }

    /// The exact value of a rational, be it exact or not.
    fn ratio(&self) -> Result<Cow<'_, Fraction>> {
        let ratio = match self {
            Self::Integer(integer) => Some(IBig::from(*integer).into()),
            Self::Float(float) => Fraction::of_float(*float),
            Self::Big(big) => Some(IBig::clone(big).into()),
            Self::Ratio(ratio) => return Ok(Cow::Borrowed(ratio)),
            Self::Complex(_) => None,
        };
        ratio.map(Cow::Owned).ok_or_else(|| self.is_not("a rational number"))
    }

    /// The exact value of an integer, be it exact or not.
    fn integer(&self) -> Result<Cow<'_, IBig>> {
        match self {
            Self::Integer(integer) => Ok(Cow::Owned(IBig::from(*integer))),
            Self::Big(big) => Ok(Cow::Borrowed(big)),
            _ if self.is_integer() => Ok(Cow::Owned(self.ratio()?.into_owned().into_numerator())),
            _ => Err(self.is_not("an integer")),
        }
    }

    fn exact_integer(&self) -> Result<Cow<'_, IBig>> {
        if self.is_exact_integer() { self.integer() } else { Err(self.is_not("an exact integer")) }
    }
}
