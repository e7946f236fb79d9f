//! Exact reals that are too large or too small to be floats. `(* 1e-300 (expt 10 400))` is an
//! ordinary number, so such an operand must not turn into an infinity or a zero before it is used.

use std::f64::consts::TAU;

use dashu_int::{IBig, UBig};
use num_complex::Complex64;

use super::Number::{self, Big, Ratio};
use super::large::{self, multiply, quotient};
use super::{Fraction, Result, Rounding};

/// The least positive float.
const LEAST: f64 = f64::from_bits(1);

impl Number {
    /// Whether a part would lose all or some of its digits in becoming a float.
    pub(super) fn is_out_of_range(&self) -> bool {
        self.parts()
            .iter()
            .any(|part| matches!(part, Big(_) | Ratio(_)) && !part.to_f64().is_normal())
    }

    /// The nearest float that is finite and not zero if this real is. Beside a zero or an infinity,
    /// no more than that and the sign matter.
    pub(super) fn clamped(&self) -> f64 {
        let float = self.to_f64();
        if !self.is_out_of_range() {
            return float;
        }
        let size = float.abs().clamp(LEAST, f64::MAX);
        if self.is_negative() == Ok(true) { -size } else { size }
    }

    pub(super) fn clamped_complex(&self) -> Complex64 {
        let [re, im] = self.parts().map(Self::clamped);
        Complex64 { re, im }
    }

    /// The base 2 logarithm of a real's size, to within one. None for a zero or a float's specials.
    fn binary_exponent(&self) -> Option<isize> {
        Some(self.ratio().ok().filter(|ratio| !ratio.is_zero())?.binary_exponent())
    }

    /// This real divided by 2^`exponent`, exactly unless it is a zero, an infinity or a NaN.
    pub(super) fn scaled_down(&self, exponent: isize) -> Self {
        let Some(ratio) = self.ratio().ok().filter(|ratio| !ratio.is_zero()) else {
            return self.clone();
        };
        ratio.scaled_down(exponent).into()
    }

    /// Two reals as floats times one even power of two. That is 2^0 if they are in range, and
    /// otherwise brings the larger near 1.
    pub(super) fn scale_together(reals: [&Self; 2]) -> ([f64; 2], isize) {
        if !reals.iter().any(|real| real.is_out_of_range()) {
            return (reals.map(Self::to_f64), 0);
        }
        let larger = reals.iter().filter_map(|real| real.binary_exponent()).max();
        let exponent = larger.unwrap_or(0) / 2 * 2;
        (reals.map(|real| real.scaled_down(exponent).to_f64()), exponent)
    }

    /// This number as floats times an even power of two.
    pub(super) fn scaled(&self) -> (Complex64, isize) {
        let ([re, im], exponent) = Self::scale_together(self.parts());
        (Complex64 { re, im }, exponent)
    }

    /// This real as an angle. Rounding a large exact one would change its sine completely, so whole
    /// turns come off first.
    pub(super) fn radians(&self) -> Result<f64> {
        const DIGITS: usize = f64::MANTISSA_DIGITS as usize;
        let float = self.to_f64();
        if !self.is_exact()
            || float.abs() < (1_u64 << DIGITS) as f64
            || self.equals(&Self::Float(float))
        {
            return Ok(float);
        }
        // The series for π has numbers several times as long as the angle.
        large::check_memory(8 * self.bits().div_ceil(8))?;
        let (whole, rest) = self.ratio()?.split(Rounding::Truncate)?;
        let bits = self.bits() + 2 * DIGITS;
        let pi = scaled_pi(bits)?;
        let half_turns = quotient(&(whole << (2 * bits)), &pi)?;
        let turns = Fraction::in_lowest_terms(half_turns, UBig::ONE << (bits + 1));
        Ok(turns.split(Rounding::Nearest)?.1.to_f64() * TAU + rest.to_f64())
    }
}

/// `float` times 2^`exponent`, where that power alone may be out of range.
pub(super) fn scale_up(float: f64, exponent: isize) -> f64 {
    // Beyond this, any float gives an infinity or a zero.
    let exponent = exponent.clamp(-4096, 4096);
    if exponent == 0 { float } else { Number::Float(float).scaled_down(-exponent).to_f64() }
}

/// π times 2^`bits`, by the Chudnovskys' series, which gains 47 bits with each term.
fn scaled_pi(bits: usize) -> Result<IBig> {
    /// The terms of a range as one fraction: the products of the numerators and of the denominators
    /// of their ratios, and their sum times the latter.
    fn terms(first: u64, end: u64) -> Result<[IBig; 3]> {
        if end - first > 1 {
            let middle = first.midpoint(end);
            let ([p, q, sum], [next_p, next_q, next_sum]) =
                (terms(first, middle)?, terms(middle, end)?);
            let sum = multiply(&sum, &next_q)? + multiply(&p, &next_sum)?;
            return Ok([multiply(&p, &next_p)?, multiply(&q, &next_q)?, sum]);
        }
        let p = -IBig::from(6 * first - 5) * (2 * first - 1) * (6 * first - 1);
        let sum = &p * (13_591_409 + 545_140_134 * first);
        Ok([p, IBig::from(first).pow(3) * (640_320_u64.pow(3) / 24), sum])
    }
    let (root, _) = large::square_root(&(UBig::from(10_005_u32) << (2 * bits)))?;
    let [_, q, sum] = terms(1, bits as u64 / 47 + 2)?;
    quotient(&multiply(&(&q * 426_880), root.as_ibig())?, &(&q * 13_591_409 + sum))
}
