//! The greatest common divisor, by Schönhage's "half gcd": the first steps of Euclid's algorithm
//! depend only on the leading bits, so they are found from those and then applied all at once.
//!
//! The last of those steps may be wrong for the whole numbers. That costs only time, since every
//! matrix here has determinant ±1, and so keeps the divisor.

use dashu_base::{BitTest, Gcd, Sign, UnsignedAbs};
use dashu_int::{IBig, UBig};

use super::{Result, divide_naturals, multiply, piece_bits, poll_before};

/// Two numbers, the larger first.
type Pair = [UBig; 2];
/// Each row says how one number of a later pair is made from those of an earlier pair.
type Matrix = [[IBig; 2]; 2];

/// [`halve`] may stop this many bits short, so that it does not take one more leap for so little.
const SLACK: usize = 16;

pub fn gcd(a: &IBig, b: &IBig) -> Result<UBig> {
    // `dashu` takes quadratic time here.
    let most_bits = piece_bits() / 6;
    let bits = a.bit_len().max(b.bit_len());
    poll_before(bits)?;
    if a.is_zero() {
        return Ok(b.unsigned_abs());
    } else if bits <= most_bits {
        return Ok(a.gcd(b));
    } else if a.is_one() || b.is_one() {
        return Ok(UBig::ONE);
    }
    let mut pair = [a.unsigned_abs(), b.unsigned_abs()];
    pair.sort_by(|a, b| b.cmp(a));
    while pair[0].bit_len() > most_bits && !pair[1].is_zero() {
        let gain = pair[0].bit_len() / 6;
        leap(&mut pair, gain)?;
    }
    let [a, b] = pair;
    Ok(if b.is_zero() { a } else { a.gcd(b) })
}

/// Takes about `gain` bits off a pair that has at least twice as many, or else makes one step.
fn leap(pair: &mut Pair, gain: usize) -> Result<Matrix> {
    let bits = pair[0].bit_len();
    if bits - pair[1].bit_len() < gain / 2 {
        let ignored = bits - 2 * gain;
        let [(a_low, a), (b_low, b)] = pair.clone().map(|number| number.split_bits(ignored));
        let mut leading = [a, b];
        let mut matrix = halve(&mut leading)?;
        let mut next = [UBig::ZERO, UBig::ZERO];
        for ((number, row), high) in next.iter_mut().zip(&mut matrix).zip(leading) {
            let sum = combine(row, a_low.as_ibig(), b_low.as_ibig())? + (high << ignored);
            if sum.sign() == Sign::Negative {
                *row = std::mem::take(row).map(|entry| -entry);
            }
            *number = sum.unsigned_abs();
        }
        if next[0] < next[1] {
            next.reverse();
            matrix.reverse();
        }
        if next[0].bit_len() < bits {
            *pair = next;
            return Ok(matrix);
        }
    }
    let (quotient, remainder) = divide_naturals(&pair[0], &pair[1])?;
    *pair = [std::mem::take(&mut pair[1]), remainder];
    Ok([[IBig::ZERO, IBig::ONE], [IBig::ONE, -IBig::from(quotient)]])
}

/// Goes on until the smaller number has about half the bits that the larger had.
fn halve(pair: &mut Pair) -> Result<Matrix> {
    let bits = pair[0].bit_len();
    let target = bits / 2 + 1;
    if let (Ok(a), Ok(b)) = (u128::try_from(&pair[0]), u128::try_from(&pair[1])) {
        return Ok(halve_small(a, b, target, pair));
    }
    let most_gain = if bits <= 512 { 64 } else { bits / 4 + SLACK };
    let mut whole: Option<Matrix> = None;
    while pair[1].bit_len() > target + SLACK {
        let gain = most_gain.min(pair[0].bit_len() - target);
        let latest = leap(pair, gain)?;
        whole = Some(match whole {
            None => latest,
            Some([[a, b], [c, d]]) => {
                let row = |row| -> Result<_> { Ok([combine(row, &a, &c)?, combine(row, &b, &d)?]) };
                [row(&latest[0])?, row(&latest[1])?]
            }
        });
    }
    Ok(whole.unwrap_or([[IBig::ONE, IBig::ZERO], [IBig::ZERO, IBig::ONE]]))
}

fn halve_small(mut a: u128, mut b: u128, target: usize, result: &mut Pair) -> Matrix {
    let (mut first, mut second) = ([1_i128, 0], [0, 1]);
    while b >> target != 0 {
        let quotient = a / b;
        (a, b) = (b, a - quotient * b);
        (first, second) = (second, [0, 1].map(|at| first[at] - quotient as i128 * second[at]));
    }
    *result = [a.into(), b.into()];
    [first, second].map(|row| row.map(IBig::from))
}

fn combine(row: &[IBig; 2], first: &IBig, second: &IBig) -> Result<IBig> {
    Ok(multiply(&row[0], first)? + multiply(&row[1], second)?)
}
