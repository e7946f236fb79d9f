//! Digits to numbers and back, by halving the digits until `dashu` can take them.

use std::iter::repeat_n;

use dashu_base::BitTest;
use dashu_int::{IBig, UBig};

use super::{
    Result, check_memory, divide_naturals, multiply_naturals, piece_bits, poll_before, power,
};

/// Where to halve a run of digits.
struct Halves {
    radix: u8,
    /// How many digits `dashu` takes at a time.
    leaf: usize,
    /// The radix to the power of `leaf`, its square, and so on.
    scales: Vec<UBig>,
}

fn bits_per_digit(radix: u8) -> f64 {
    f64::from(radix).log2()
}

impl Halves {
    fn of(digits: usize, radix: u8) -> Result<Self> {
        let most = ((piece_bits() / 4) as f64 / bits_per_digit(radix)) as usize;
        let levels = digits.div_ceil(most).next_power_of_two().ilog2();
        let (leaf, mut scales) = (digits.div_ceil(1 << levels), Vec::new());
        for _ in 0..levels {
            scales.push(match scales.last() {
                None => power(&IBig::from(radix), leaf)?.into_parts().1,
                Some(scale) => multiply_naturals(scale, scale)?,
            });
        }
        Ok(Self { radix, leaf, scales })
    }

    /// Writes `leaf` × 2^`level` digits, except for zeros at the start of `text`.
    fn write(&self, number: UBig, level: usize, text: &mut String) -> Result<()> {
        if let Some(lower) = level.checked_sub(1) {
            let (high, low) = divide_naturals(&number, &self.scales[lower])?;
            drop(number);
            self.write(high, lower, text)?;
            return self.write(low, lower, text);
        }
        poll_before(number.bit_len())?;
        let digits = number.in_radix(self.radix).to_string();
        if !text.is_empty() {
            text.extend(repeat_n('0', self.leaf - digits.len()));
        } else if number.is_zero() {
            return Ok(());
        }
        text.push_str(&digits);
        Ok(())
    }

    fn read(&self, digits: &str, level: usize) -> Result<UBig> {
        poll_before(digits.len())?;
        let Some(lower) = level.checked_sub(1) else {
            return Ok(UBig::from_str_radix(digits, self.radix.into()).expect("they are digits"));
        };
        let (high, low) = digits.split_at(digits.len().saturating_sub(self.leaf << lower));
        if high.is_empty() {
            return self.read(low, lower);
        }
        let high = multiply_naturals(&self.read(high, lower)?, &self.scales[lower])?;
        Ok(high + self.read(low, lower)?)
    }
}

/// The digits, after a minus sign if there is one.
pub fn to_digits(integer: &IBig, radix: u8) -> Result<String> {
    let most_digits = (integer.bit_len() as f64 / bits_per_digit(radix)) as usize + 2;
    check_memory(most_digits)?;
    let halves = Halves::of(most_digits, radix)?;
    if halves.scales.is_empty() {
        return Ok(integer.in_radix(radix).to_string());
    }
    let mut text = String::with_capacity(most_digits + 1);
    halves.write(integer.clone().into_parts().1, halves.scales.len(), &mut text)?;
    if *integer < IBig::ZERO {
        text.insert(0, '-');
    }
    Ok(text)
}

/// `digits` are one or more digits of that radix.
pub fn from_digits(digits: &str, radix: u8) -> Result<UBig> {
    let halves = Halves::of(digits.len(), radix)?;
    halves.read(digits, halves.scales.len())
}
