//! One level of Schönhage and Strassen's multiplication. `dashu` does the products inside it.
//!
//! Each factor is cut into parts, and the product is the convolution of those. A Fourier transform
//! modulo 2^N + 1 turns that into one product for each part. There 2 is a root of unity, so the
//! transform only shifts and adds.
//!
//! A *residue* is from 0 to 2^N. It takes N / 64 words and one more, which is 0 or 1.

use dashu_int::UBig;

use super::product::{add, subtract};
use super::{Result, WORD_BITS, check_memory, poll};

/// `product` is zero at first, and as long as both factors together.
pub fn multiply(a: &[u64], b: &[u64], product: &mut [u64]) -> Result<()> {
    let levels = product.len().ilog2() as usize / 2 + 2;
    let parts = 1 << levels;
    let part_words = product.len().div_ceil(parts);
    // A residue must hold a sum of products of two parts, and `parts` must divide 2N.
    let words = (2 * part_words + 1).next_multiple_of(parts.div_ceil(2 * WORD_BITS));
    let mut ring = Ring { bits: words * WORD_BITS, spare: vec![0; words + 1] };
    let (width, is_square) = (words + 1, std::ptr::eq(a, b));
    check_memory(if is_square { 1 } else { 2 } * parts * width * size_of::<u64>())?;

    let mut transformed = |factor: &[u64]| -> Result<Vec<u64>> {
        let mut residues = vec![0; parts * width];
        for (residue, part) in residues.chunks_mut(width).zip(factor.chunks(part_words)) {
            poll()?;
            residue[..part.len()].copy_from_slice(part);
        }
        ring.scatter(&mut residues).map(|()| residues)
    };
    let mut residues = transformed(a)?;
    let others = if is_square { None } else { Some(transformed(b)?) };
    for (index, residue) in residues.chunks_mut(width).enumerate() {
        poll()?;
        let own = UBig::from_words(residue);
        let whole = match &others {
            Some(others) => own * UBig::from_words(&others[index * width..][..width]),
            None => own.sqr(),
        };
        ring.reduce_and_divide(whole.as_words(), levels, residue);
    }
    drop(others);
    ring.gather(&mut residues)?;

    for (index, start) in (0..product.len()).step_by(part_words).enumerate() {
        poll()?;
        // Transforming twice in the same direction has reversed the order.
        let residue = &residues[(parts - index) % parts * width..][..width];
        let place = &mut product[start..];
        add(place, &residue[..width.min(place.len())]);
    }
    Ok(())
}

struct Ring {
    /// N
    bits: usize,
    /// Room for one residue.
    spare: Vec<u64>,
}

impl Ring {
    /// The transform, which leaves its results at indices whose bits are reversed.
    fn scatter(&mut self, residues: &mut [u64]) -> Result<()> {
        let width = self.spare.len();
        if residues.len() == width {
            return Ok(());
        }
        let (low, high) = residues.split_at_mut(residues.len() / 2);
        let step = self.bits / (low.len() / width);
        for (index, (a, b)) in low.chunks_mut(width).zip(high.chunks_mut(width)).enumerate() {
            poll()?;
            self.spare.copy_from_slice(a);
            subtract(&mut self.spare, b);
            normalize(&mut self.spare);
            add(a, b);
            normalize(a);
            shift(&mut self.spare, index * step, b);
        }
        self.scatter(low)?;
        self.scatter(high)
    }

    /// The same transform, from that order to the natural one.
    fn gather(&mut self, residues: &mut [u64]) -> Result<()> {
        let width = self.spare.len();
        if residues.len() == width {
            return Ok(());
        }
        let (low, high) = residues.split_at_mut(residues.len() / 2);
        self.gather(low)?;
        self.gather(high)?;
        let step = self.bits / (low.len() / width);
        for (index, (a, b)) in low.chunks_mut(width).zip(high.chunks_mut(width)).enumerate() {
            poll()?;
            shift(b, index * step, &mut self.spare);
            b.copy_from_slice(a);
            subtract(b, &self.spare);
            normalize(b);
            add(a, &self.spare);
            normalize(a);
        }
        Ok(())
    }

    /// Gives the residue of a product of two residues, divided by 2^`exponent`. Since 2^N is -1,
    /// that is the high half less the low half, times 2^(N - `exponent`).
    fn reduce_and_divide(&mut self, whole: &[u64], exponent: usize, result: &mut [u64]) {
        let (low, high) = whole.split_at(whole.len().min(self.bits / WORD_BITS));
        self.spare[..high.len()].copy_from_slice(high);
        self.spare[high.len()..].fill(0);
        subtract(&mut self.spare, low);
        normalize(&mut self.spare);
        shift(&mut self.spare, self.bits - exponent, result);
    }
}

/// Makes a residue of words whose last is a small signed number.
fn normalize(words: &mut [u64]) {
    let (top, low) = words.split_last_mut().expect("a residue has words");
    let excess = std::mem::take(top) as i64;
    let is_negative = if excess >= 0 {
        subtract(low, &[excess as u64])
    } else {
        add(low, &[excess.unsigned_abs()]) && subtract(low, &[1])
    };
    if is_negative {
        *top = add(low, &[1]).into();
    }
}

/// Multiplies by 2^`distance`, which is less than 2^N. It spoils `residue`.
fn shift(residue: &mut [u64], distance: usize, result: &mut [u64]) {
    let (words, bits, top) = (distance / WORD_BITS, distance % WORD_BITS, residue.len() - 1);
    if bits > 0 {
        let mut carried = 0;
        for word in residue.iter_mut() {
            (*word, carried) = (*word << bits | carried, *word >> (WORD_BITS - bits));
        }
    }
    // What leaves at the top comes back at the bottom, negated.
    let (kept, wrapped) = residue.split_at(top - words);
    result[..words].fill(0);
    result[words..top].copy_from_slice(kept);
    result[top] = 0;
    subtract(result, wrapped);
    normalize(result);
}
