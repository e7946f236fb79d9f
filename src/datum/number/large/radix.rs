//! Digits to numbers and back, by halving the digits until `dashu` can take them. In a radix that is
//! a power of two, a run of digits is a run of words, and that takes no arithmetic.

use std::iter::repeat_n;

use dashu_base::BitTest;
use dashu_int::{IBig, UBig};

use super::{
    Result, WORD_BITS, check_memory, divide_naturals, multiply_naturals, piece_bits, poll,
    poll_before, power,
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
        push_digits(&number, self.radix, self.leaf, text);
        Ok(())
    }

    fn read(&self, digits: &str, level: usize) -> Result<UBig> {
        poll_before(digits.len())?;
        let Some(lower) = level.checked_sub(1) else {
            return Ok(read_directly(digits, self.radix));
        };
        let (high, low) = digits.split_at(digits.len().saturating_sub(self.leaf << lower));
        if high.is_empty() {
            return self.read(low, lower);
        }
        let high = multiply_naturals(&self.read(high, lower)?, &self.scales[lower])?;
        Ok(high + self.read(low, lower)?)
    }
}

/// Writes `width` digits, except for zeros at the start of `text`.
fn push_digits(number: &UBig, radix: u8, width: usize, text: &mut String) {
    let digits = if number.is_zero() { String::new() } else { number.in_radix(radix).to_string() };
    if !text.is_empty() {
        text.extend(repeat_n('0', width - digits.len()));
    }
    text.push_str(&digits);
}

fn read_directly(digits: &str, radix: u8) -> UBig {
    UBig::from_str_radix(digits, radix.into()).expect("they are digits")
}

/// For a radix that is a power of two: a number of digits, and how many words they fill exactly.
fn aligned_run(radix: u8) -> (usize, usize) {
    let digits = (piece_bits() / 4).next_multiple_of(WORD_BITS);
    (digits, digits / WORD_BITS * radix.ilog2() as usize)
}

/// The digits, after a minus sign if there is one.
pub fn to_digits(integer: &IBig, radix: u8) -> Result<String> {
    if integer.bit_len() <= piece_bits() / 4 {
        return Ok(integer.in_radix(radix).to_string());
    }
    let most_digits = (integer.bit_len() as f64 / bits_per_digit(radix)) as usize + 2;
    check_memory(most_digits)?;
    let (mut text, words) = (String::with_capacity(most_digits + 1), integer.as_sign_words().1);
    if radix.is_power_of_two() {
        let (run_digits, run_words) = aligned_run(radix);
        for run in words.chunks(run_words).rev() {
            poll()?;
            push_digits(&UBig::from_words(run), radix, run_digits, &mut text);
        }
    } else {
        let halves = Halves::of(most_digits, radix)?;
        halves.write(UBig::from_words(words), halves.scales.len(), &mut text)?;
    }
    if *integer < IBig::ZERO {
        text.insert(0, '-');
    }
    Ok(text)
}

/// `digits` are one or more digits of that radix.
pub fn from_digits(digits: &str, radix: u8) -> Result<UBig> {
    if digits.len() <= piece_bits() / 32 {
        return Ok(read_directly(digits, radix));
    } else if !radix.is_power_of_two() {
        let halves = Halves::of(digits.len(), radix)?;
        return halves.read(digits, halves.scales.len());
    }
    let ((run_digits, run_words), mut words) = (aligned_run(radix), Vec::new());
    for end in (1..=digits.len()).rev().step_by(run_digits) {
        poll()?;
        let run = read_directly(&digits[end.saturating_sub(run_digits)..end], radix);
        words.resize((digits.len() - end) / run_digits * run_words, 0);
        words.extend(run.as_words());
    }
    Ok(UBig::from_words(&words))
}
