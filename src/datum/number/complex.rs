//! Inexact complex numbers, where the textbook formulas overflow or cancel on the way to an ordinary
//! result. Infinities, signed zeros and branch cuts follow Annex G of the C standard.

use num_complex::Complex64;

use super::Number::{self, Float};
use super::Result;

// Both supported ABIs pass a `double complex` as they do a struct of two doubles, which `Complex64`
// is. These functions take any value, and touch no memory but `errno`.
unsafe extern "C" {
    pub safe fn cexp(z: Complex64) -> Complex64;
    pub safe fn clog(z: Complex64) -> Complex64;
    pub safe fn csqrt(z: Complex64) -> Complex64;
    pub safe fn csin(z: Complex64) -> Complex64;
    pub safe fn ccos(z: Complex64) -> Complex64;
    pub safe fn ctan(z: Complex64) -> Complex64;
    pub safe fn casin(z: Complex64) -> Complex64;
    pub safe fn cacos(z: Complex64) -> Complex64;
    pub safe fn catan(z: Complex64) -> Complex64;
}

impl Number {
    /// For two complex numbers whose product by the usual formula, `plain`, is not finite.
    pub(super) fn multiply_extremes(&self, other: &Self, plain: Self) -> Result {
        if self.is_finite() && other.is_finite() {
            return Ok(self.exact()?.multiply(&other.exact()?)?.to_complex().into());
        }
        let (z, w) = (self.clamped_complex(), other.clamped_complex());
        let is_lost = plain.parts().iter().all(|part| part.is_nan());
        Ok(if is_lost { (direction(z) * direction(w) * f64::INFINITY).into() } else { plain })
    }

    /// For a complex divisor, where either number is inexact.
    pub(super) fn divide_inexactly(&self, divisor: &Self) -> Result {
        let (z, w) = (self.clamped_complex(), divisor.clamped_complex());
        let plain = smiths_quotient(z, w);
        let is_moderate = |part: &f64| *part == 0.0 || (1e-100..1e100).contains(&part.abs());
        Ok(if divisor.is_zero() {
            z * f64::INFINITY.copysign(w.re)
        } else if [z.re, z.im, w.re, w.im].iter().all(is_moderate) {
            plain
        } else if z.is_finite() && w.is_finite() {
            let quotient = self.exact()?.divide(&divisor.exact()?)?;
            // An exact zero has no sign to give.
            let signed = |exact: &Self, plain: f64| {
                if exact.is_zero() && plain == 0.0 { plain } else { exact.to_f64() }
            };
            let [re, im] = quotient.parts();
            Complex64::new(signed(re, plain.re), signed(im, plain.im))
        } else if !(plain.re.is_nan() && plain.im.is_nan()) {
            plain
        } else if z.is_finite() && divisor.is_infinite() {
            z / 2.0 * direction(w).conj() * 0.0
        } else if self.is_infinite() && w.is_finite() {
            direction(z) * w.conj() * f64::INFINITY
        } else {
            plain
        }
        .into())
    }

    pub fn polar(magnitude: &Self, angle: &Self) -> Result {
        let (magnitude, angle) = (magnitude.real()?, angle.real()?);
        if *angle == Self::ZERO || *magnitude == Self::ZERO {
            return Ok(magnitude.clone());
        }
        let (sine, cosine) = angle.radians()?.sin_cos();
        let imaginary = if angle.is_zero() && magnitude.is_infinite() {
            Float(magnitude.to_f64().signum() * sine)
        } else {
            magnitude.multiply(&Float(sine))?
        };
        Ok(Self::from_parts(magnitude.multiply(&Float(cosine))?, imaginary))
    }
}

/// Smith's method, which never squares the divisor.
fn smiths_quotient(dividend: Complex64, divisor: Complex64) -> Complex64 {
    let (Complex64 { re: a, im: b }, Complex64 { re: c, im: d }) = (dividend, divisor);
    if c.abs() >= d.abs() {
        let slope = d / c;
        Complex64::new(a + b * slope, b - a * slope) / (c + d * slope)
    } else {
        let slope = c / d;
        Complex64::new(a * slope + b, b * slope - a) / (c * slope + d)
    }
}

/// A finite number that points the same way. Beside an infinite part, the other counts for nothing.
fn direction(z: Complex64) -> Complex64 {
    let unit = |part: f64| f64::from(part.is_infinite()).copysign(part);
    if z.is_finite() { z } else { Complex64::new(unit(z.re), unit(z.im)) }
}
