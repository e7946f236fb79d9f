//! Which words are numerals, by the grammar of R7RS section 7.1.1. It does no arithmetic, so the
//! build script can tell a number from a symbol without the numeric tower.
//!
//! Beyond that grammar, a point is allowed in any radix, so that every float can be read back from
//! `number->string`, and so are the exponent markers of R5RS.

const EXPONENT_MARKERS: [char; 5] = ['e', 's', 'f', 'd', 'l'];

/// What the prefixes of a numeral say.
#[derive(Clone, Copy)]
pub struct Notation {
    pub radix: u32,
    pub exact: Option<bool>,
}

pub enum Numeral<'a> {
    Real(Real<'a>),
    Polar(Real<'a>, Real<'a>),
    Rectangular(Real<'a>, Real<'a>),
}

pub struct Real<'a> {
    pub negative: bool,
    pub size: Size<'a>,
}

/// Each part is digits in the numeral's radix, but an exponent is decimal and may have a sign.
pub enum Size<'a> {
    Infinity,
    NotANumber,
    Fraction { numerator: &'a str, denominator: &'a str },
    Decimal { whole: &'a str, fraction: &'a str, exponent: &'a str },
}

impl<'a> Numeral<'a> {
    /// The parts of `text`, which must be in lower case, if it is a numeral.
    pub fn split(mut text: &'a str, default_radix: u32) -> Option<(Notation, Self)> {
        let (mut radix, mut exact) = (None, None);
        while let [b'#', letter, ..] = text.as_bytes() {
            let repeated = match letter {
                b'b' => radix.replace(2).is_some(),
                b'o' => radix.replace(8).is_some(),
                b'd' => radix.replace(10).is_some(),
                b'x' => radix.replace(16).is_some(),
                b'e' | b'i' => exact.replace(*letter == b'e').is_some(),
                _ => return None,
            };
            if repeated {
                return None;
            }
            text = &text[2..];
        }

        let notation = Notation { radix: radix.unwrap_or(default_radix), exact };
        Some((notation, notation.complex(text)?))
    }
}

impl Notation {
    fn complex(self, text: &str) -> Option<Numeral<'_>> {
        if let Some(real) = self.real(text) {
            return Some(Numeral::Real(real));
        }
        if let Some((magnitude, angle)) = text.split_once('@') {
            return Some(Numeral::Polar(self.real(magnitude)?, self.real(angle)?));
        }
        // The imaginary part starts at the last sign, or the last but one if it has an exponent.
        let text = text.strip_suffix('i')?;
        text.rmatch_indices(['+', '-']).take(2).find_map(|(sign, _)| {
            let (real, imaginary) = text.split_at(sign);
            let real = self.real(if real.is_empty() { "0" } else { real })?;
            let imaginary = match imaginary {
                "+" => self.real("1"),
                "-" => self.real("-1"),
                _ => self.real(imaginary),
            };
            Some(Numeral::Rectangular(real, imaginary?))
        })
    }

    fn real(self, text: &str) -> Option<Real<'_>> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let size = match text {
            "+inf.0" | "-inf.0" => Size::Infinity,
            "+nan.0" | "-nan.0" => Size::NotANumber,
            _ => self.fraction(unsigned).or_else(|| self.decimal(unsigned))?,
        };
        Some(Real { negative: text.starts_with('-'), size })
    }

    /// `digits` or `digits/digits`
    fn fraction(self, text: &str) -> Option<Size<'_>> {
        let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
        (self.is_natural(numerator) && self.is_natural(denominator))
            .then_some(Size::Fraction { numerator, denominator })
    }

    /// Digits with a point, an exponent or both.
    fn decimal(self, text: &str) -> Option<Size<'_>> {
        let split = text.split_once(EXPONENT_MARKERS).filter(|_| self.radix == 10);
        let (mantissa, exponent) = split.unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let has_digits = match (whole, fraction) {
            ("", only) | (only, "") => self.is_natural(only),
            _ => self.is_natural(whole) && self.is_natural(fraction),
        };
        let unsigned_exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        (has_digits && self.is_natural(unsigned_exponent)).then_some(Size::Decimal {
            whole,
            fraction,
            exponent,
        })
    }

    fn is_natural(self, text: &str) -> bool {
        !text.is_empty() && text.chars().all(|digit| digit.is_digit(self.radix))
    }
}
