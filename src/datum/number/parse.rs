//! From text to numbers. `reader::numeral` has the grammar, and this has the arithmetic.

use super::Number::{self, Float, Integer};
use super::{MAX_EXPONENT, NumberError, Result, check_size, large};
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

    /// Whether [`Number::parse`] is sure to be quick. A prefix can make a short text a large number,
    /// as in `#e1e100000`.
    #[inline]
    pub fn is_modest_text(text: &str) -> bool {
        text.len() <= 256 && !text.starts_with('#')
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
    let (numerator, denominator) = (natural(numerator, radix)?, natural(denominator, radix)?);
    match exact {
        Some(false) if denominator.is_zero() => numerator.inexact().divide(&denominator),
        Some(false) => numerator.divide(&denominator).map(|ratio| ratio.inexact()),
        _ if denominator == Number::ONE => Ok(numerator),
        _ => numerator.divide(&denominator),
    }
}

fn decimal(whole: &str, fraction: &str, exponent: &str, notation: Notation) -> Result {
    let exact = notation.exact == Some(true);
    if notation.radix == 10 && !exact {
        return Ok(Float([whole, ".", fraction, "e", exponent].concat().parse().expect(CHECKED)));
    }
    let digits = natural(&[whole, fraction].concat(), notation.radix)?;
    let exponent = if digits.is_zero() { Some(0) } else { exponent.parse::<i32>().ok() };
    let exponent = exponent.filter(|exponent| exponent.unsigned_abs() <= MAX_EXPONENT);
    let exponent = i64::from(exponent.ok_or(NumberError::ExponentTooLarge)?);
    let exponent = Integer(exponent - fraction.len() as i64);
    let value = Integer(notation.radix.into()).expt(&exponent)?.multiply(&digits)?;
    Ok(if exact { value } else { value.inexact() })
}

fn natural(digits: &str, radix: u32) -> Result {
    let after_first = digits.trim_start_matches('0').len().saturating_sub(1);
    check_size((after_first as f64 * f64::from(radix).log2()) as usize)?;
    Ok(large::from_digits(&digits[digits.len() - after_first - 1..], radix as u8)?.into())
}

const CHECKED: &str = "`Numeral::split` has checked the digits";
