//! Powers and roots of integers.

use dashu_base::{BitTest, Sign, SquareRootRem, UnsignedAbs};
use dashu_int::{IBig, UBig};

use super::{
    Result, check_memory, divide_naturals, multiply, multiply_naturals, piece_bits, poll_before,
};

pub fn power(base: &IBig, count: usize) -> Result<IBig> {
    let bits = base.bit_len().saturating_mul(count);
    poll_before(bits)?;
    if bits <= 2 * piece_bits() || base.bit_len() <= 1 || count == 1 {
        return Ok(base.pow(count));
    }
    check_memory((bits - count) / 8)?;
    if let Some(zeros @ 1..) = base.trailing_zeros() {
        return Ok(power(&(base >> zeros), count)? << (zeros * count));
    }
    let half = power(base, count / 2)?;
    let square = multiply(&half, &half)?;
    drop(half);
    if count.is_multiple_of(2) { Ok(square) } else { multiply(&square, base) }
}

/// The root, rounded down, and what is left over. This is Zimmermann's "Karatsuba square root".
pub fn square_root(number: &UBig) -> Result<(UBig, UBig)> {
    poll_before(number.bit_len())?;
    if number.bit_len() <= piece_bits() {
        return Ok(number.sqrt_rem());
    }
    let quarter = (number.bit_len() - 1) / 4;
    let (low, high) = number.clone().split_bits(2 * quarter);
    let (lowest, middle) = low.split_bits(quarter);
    let (upper, rest) = square_root(&high)?;
    drop(high);
    let (lower, rest) = divide_naturals(&((rest << quarter) | middle), &(&upper << 1))?;
    let mut rest = IBig::from((rest << quarter) | lowest) - multiply_naturals(&lower, &lower)?;
    let mut root = (upper << quarter) + lower;
    while rest.sign() == Sign::Negative {
        root -= 1_u8;
        rest += (&root << 1) + 1_u8;
    }
    Ok((root, rest.unsigned_abs()))
}

/// The root, rounded down, by Newton's method. `number` has more bits than `degree`.
pub fn root(number: &UBig, degree: usize) -> Result<UBig> {
    if degree == 2 {
        return Ok(square_root(number)?.0);
    } else if number.bit_len() <= piece_bits() / 1024 {
        return Ok(number.nth_root(degree));
    }
    let mut root = above_root(number, degree)?;
    loop {
        let (_, divisor) = power(root.as_ibig(), degree - 1)?.into_parts();
        let next = (&root * (degree - 1) + divide_naturals(number, &divisor)?.0) / degree;
        if next >= root {
            return Ok(root);
        }
        root = next;
    }
}

/// No less than the root rounded down, and so close that a step or two reaches it.
fn above_root(number: &UBig, degree: usize) -> Result<UBig> {
    let root_bits = number.bit_len().div_ceil(degree);
    if root_bits <= 40 {
        let ignored = number.bit_len().saturating_sub(64);
        let logarithm = (number >> ignored).to_f64().value().log2() + ignored as f64;
        return Ok(UBig::from(((logarithm / degree as f64).exp2() + 0.1) as u64));
    }
    // A step doubles the correct bits, less those of the degree.
    let unknown = (root_bits - degree.ilog2() as usize) / 2;
    Ok((root(&(number >> (unknown * degree)), degree)? + 1_u8) << unknown)
}
