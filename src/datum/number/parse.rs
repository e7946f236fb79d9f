//! From text to numbers. `reader::numeral` has the grammar, and this has the arithmetic.

use dashu_base::UnsignedAbs;
use dashu_int::{IBig, UBig};

use super::Number::{self, Float, Integer};
use super::{MAX_EXPONENT, NumberError, Result};
use crate::datum::reader::numeral::{Notation, Numeral, Real, Size};

impl Number {
    /// The number that `text` spells, if it looks like one. `1/0` looks like one, and is an error.
    /// The radix is from 2 to 36, and a prefix overrides it.
    #[inline]
    pub fn parse(text: &str, radix: u32) -> Result<Option<Self>> {
        let may_start = |first: char| first.is_digit(radix) || "+-.#".contains(first);
        if !text.starts_with(may_start) {
            return Ok(None);
        }
        match i64::from_str_radix(text, radix) {
            Ok(integer) => Ok(Some(Integer(integer))),
            Err(_) => parse_in_full(text, radix),
        }
    }
}

fn parse_in_full(text: &str, radix: u32) -> Result<Option<Number>> {
    let text = text.to_ascii_lowercase();
    let Some((notation, numeral)) = Numeral::split(&text, radix) else { return Ok(None) };
    let join = |first, second, make: fn(&Number, &Number) -> Result| {
        let number = make(&real(first, notation)?, &real(second, notation)?)?;
        if notation.exact == Some(true) { number.exact() } else { Ok(number) }
    };
    let number = match numeral {
        Numeral::Real(only) => real(only, notation),
        Numeral::Polar(magnitude, angle) => join(magnitude, angle, Number::polar),
        Numeral::Rectangular(real, imaginary) => join(real, imaginary, Number::rectangular),
    };
    number.map(Some)
}

fn real(Real { negative, size }: Real<'_>, notation: Notation) -> Result {
    let special = |float| match notation.exact {
        Some(true) => Float(float).exact(),
        _ => Ok(Float(float)),
    };
    let size = match size {
        Size::Infinity => special(f64::INFINITY),
        Size::NotANumber => return special(f64::NAN),
        Size::Fraction { numerator, denominator } => fraction(numerator, denominator, notation),
        Size::Decimal { whole, fraction, exponent } => decimal(whole, fraction, exponent, notation),
    }?;
    Ok(if negative { size.negate() } else { size })
}

fn fraction(numerator: &str, denominator: &str, Notation { radix, exact }: Notation) -> Result {
    let (numerator, denominator) = (natural(numerator, radix), natural(denominator, radix));
    match exact {
        Some(false) if denominator.is_zero() => numerator.inexact().divide(&denominator),
        Some(false) => numerator.divide(&denominator).map(|ratio| ratio.inexact()),
        _ => numerator.divide(&denominator),
    }
}

fn decimal(whole: &str, fraction: &str, exponent: &str, notation: Notation) -> Result {
    let exact = notation.exact == Some(true);
    if notation.radix == 10 && !exact {
        return Ok(Float([whole, ".", fraction, "e", exponent].concat().parse().expect(CHECKED)));
    }
    let digits = natural(&[whole, fraction].concat(), notation.radix);
    let exponent = if digits.is_zero() { IBig::ZERO } else { exponent.parse().expect(CHECKED) };
    if (&exponent).unsigned_abs() > MAX_EXPONENT.into() {
        return Err(NumberError::ExponentTooLarge);
    }
    let exponent = Number::from(exponent - fraction.len());
    let value = Integer(notation.radix.into()).expt(&exponent)?.multiply(&digits)?;
    Ok(if exact { value } else { value.inexact() })
}

fn natural(digits: &str, radix: u32) -> Number {
    UBig::from_str_radix(digits, radix).expect(CHECKED).into()
}

const CHECKED: &str = "`Numeral::split` has checked the digits";
