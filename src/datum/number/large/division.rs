//! Division, by Burnikel and Ziegler's recursion.

use dashu_base::{BitTest, DivRem, Sign, UnsignedAbs};
use dashu_int::{IBig, UBig};

use super::{Result, WORD_BITS, multiply_naturals, piece_bits, poll, poll_before};

/// The truncated quotient, and the remainder. The divisor is not zero.
#[inline]
pub fn divide(dividend: &IBig, divisor: &IBig) -> Result<(IBig, IBig)> {
    poll_before(dividend.bit_len())?;
    if dividend.bit_len() <= piece_bits() {
        return Ok(dividend.div_rem(divisor));
    }
    let (quotient, remainder) = match (dividend.as_ubig(), divisor.as_ubig()) {
        (Some(dividend), Some(divisor)) => divide_naturals(dividend, divisor),
        _ => divide_naturals(&dividend.unsigned_abs(), &divisor.unsigned_abs()),
    }?;
    Ok((quotient * (dividend.sign() * divisor.sign()), remainder * dividend.sign()))
}

pub fn quotient(dividend: &IBig, divisor: &IBig) -> Result<IBig> {
    if divisor.is_one() { Ok(dividend.clone()) } else { Ok(divide(dividend, divisor)?.0) }
}

pub fn divide_naturals(dividend: &UBig, divisor: &UBig) -> Result<(UBig, UBig)> {
    poll_before(dividend.bit_len())?;
    let (length, divisor_length) = (dividend.as_words().len(), divisor.as_words().len());
    if dividend.bit_len() <= piece_bits() || length < divisor_length {
        return Ok(dividend.div_rem(divisor));
    }
    let quotient_length = length - divisor_length + 1;
    let zeros = divisor.trailing_zeros().unwrap_or(0) / WORD_BITS;
    if divisor.bit_len() <= piece_bits() / 2 {
        by_short_divisor(dividend, divisor)
    } else if zeros > 0 || divisor_length > quotient_length + 1 {
        let ignored = zeros.max(divisor_length.saturating_sub(quotient_length + 1));
        by_leading_words(dividend, divisor, ignored)
    } else {
        let half = quotient_length / 2;
        let (low, high) = split(dividend, half);
        let (upper, remainder) = divide_naturals(&high, divisor)?;
        drop(high);
        let (lower, remainder) = divide_naturals(&join(low, remainder, half), divisor)?;
        Ok((join(lower, upper, half), remainder))
    }
}

/// Long division, whose digits are half a piece each.
fn by_short_divisor(dividend: &UBig, divisor: &UBig) -> Result<(UBig, UBig)> {
    let digit_words = piece_bits() / 2 / WORD_BITS;
    let (mut quotient, mut remainder) = (vec![0; dividend.as_words().len()], UBig::ZERO);
    let digits = dividend.as_words().chunks(digit_words);
    for (place, digit) in quotient.chunks_mut(digit_words).zip(digits).rev() {
        poll()?;
        let found;
        (found, remainder) = join(UBig::from_words(digit), remainder, digit.len()).div_rem(divisor);
        place[..found.as_words().len()].copy_from_slice(found.as_words());
    }
    Ok((UBig::from_words(&quotient), remainder))
}

/// Divides without the `ignored` low words of each, and corrects that. Either those of the divisor
/// are zero, or more of it is left than the quotient has, so the estimate is at most one too large.
fn by_leading_words(dividend: &UBig, divisor: &UBig, ignored: usize) -> Result<(UBig, UBig)> {
    let ((low, high), (divisor_low, divisor_high)) =
        (split(dividend, ignored), split(divisor, ignored));
    let (mut quotient, remainder) = divide_naturals(&high, &divisor_high)?;
    drop((high, divisor_high));
    let owed = multiply_naturals(&quotient, &divisor_low)?;
    let mut remainder = IBig::from(join(low, remainder, ignored)) - owed;
    poll()?;
    while remainder.sign() == Sign::Negative {
        quotient -= 1_u8;
        remainder += divisor;
    }
    Ok((quotient, remainder.unsigned_abs()))
}

/// The low `words`, and the others.
fn split(number: &UBig, words: usize) -> (UBig, UBig) {
    let (low, high) = number.as_words().split_at(words);
    (UBig::from_words(low), UBig::from_words(high))
}

fn join(low: UBig, high: UBig, words: usize) -> UBig {
    (high << (words * WORD_BITS)) | low
}
