//! From numbers to text that reads back as the same number.

use std::fmt;

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::Number::{self, Big, Complex, Float, Integer, Ratio};
use super::{Result, large};

impl Number {
    /// This number's digits, without a prefix, in a radix from 2 to 36.
    pub fn in_radix(&self, radix: u8) -> impl fmt::Display {
        fmt::from_fn(move |f| write_number(f, self, radix))
    }

    /// The same text, made in a way that can be interrupted.
    pub fn to_text(&self, radix: u8) -> Result<String> {
        Ok(match self {
            Big(big) => large::to_digits(big, radix)?,
            Ratio(ratio) => {
                let [numerator, denominator] = ratio.parts();
                large::to_digits(numerator, radix)? + "/" + &large::to_digits(denominator, radix)?
            }
            Complex(parts) => {
                let [real, imaginary] = &**parts;
                join_parts(real.to_text(radix)?, &imaginary.to_text(radix)?, radix)
            }
            Integer(_) | Float(_) => self.in_radix(radix).to_string(),
        })
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.in_radix(10).fmt(f)
    }
}

fn write_number(f: &mut fmt::Formatter<'_>, number: &Number, radix: u8) -> fmt::Result {
    match number {
        Integer(integer) if radix == 10 => write!(f, "{integer}"),
        Integer(integer) => write!(f, "{}", IBig::from(*integer).in_radix(radix)),
        Big(big) => write!(f, "{}", big.in_radix(radix)),
        Ratio(ratio) => {
            let [numerator, denominator] = ratio.parts();
            write!(f, "{}/{}", numerator.in_radix(radix), denominator.in_radix(radix))
        }
        Float(float) if float.is_nan() => f.write_str("+nan.0"),
        Float(f64::INFINITY) => f.write_str("+inf.0"),
        Float(f64::NEG_INFINITY) => f.write_str("-inf.0"),
        Float(float) if float.is_sign_negative() => write!(f, "-{}", Float(-float).in_radix(radix)),
        Float(size) if radix == 10 => write_decimal(f, *size),
        Float(size) => write_positional(f, *size, radix),
        Complex(parts) => {
            let [real, imaginary] = parts.each_ref().map(|part| part.in_radix(radix).to_string());
            f.write_str(&join_parts(real, &imaginary, radix))
        }
    }
}

fn join_parts(mut text: String, imaginary: &str, radix: u8) -> String {
    // From radix 19 up `i` is a digit, and a lone `+i` would read as eighteen.
    if text == "0" && radix <= 18 {
        text.clear();
    }
    match imaginary {
        "1" => text + "+i",
        "-1" => text + "-i",
        signed if signed.starts_with(['+', '-']) => text + signed + "i",
        unsigned => text + "+" + unsigned + "i",
    }
}

/// The shortest digits that read back, always with a point, as R7RS asks of `number->string`.
fn write_decimal(f: &mut fmt::Formatter<'_>, size: f64) -> fmt::Result {
    if size == 0.0 || (1e-3..1e21).contains(&size) {
        return write!(f, "{size}{}", if size.fract() == 0.0 { ".0" } else { "" });
    }
    let text = format!("{size:e}");
    f.write_str(&if text.contains('.') { text } else { text.replace('e', ".0e") })
}

/// The fewest digits after the point that read back as `size`.
fn write_positional(f: &mut fmt::Formatter<'_>, size: f64, radix: u8) -> fmt::Result {
    let exact = RBig::try_from(size).map_err(|_| fmt::Error)?;
    let (mut places, mut scale) = (1, UBig::from(radix));
    loop {
        let digits = (&exact * &scale).round();
        if RBig::from_parts(digits.clone(), scale.clone()).to_f64().value() == size {
            let digits = format!("{:01$}", digits.in_radix(radix), places + 1);
            let (whole, fraction) = digits.split_at(digits.len() - places);
            return write!(f, "{whole}.{fraction}");
        }
        places += 1;
        scale *= radix;
    }
}
