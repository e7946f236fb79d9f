//! Multiplication: chooses how to split the factors.

use dashu_base::BitTest;
use dashu_int::{IBig, UBig};

use super::{Result, WORD_BITS, check_memory, fourier, piece_bits, poll, poll_before};

#[inline]
pub fn multiply(a: &IBig, b: &IBig) -> Result<IBig> {
    let bits = a.bit_len() + b.bit_len();
    poll_before(bits)?;
    if bits <= 2 * piece_bits() {
        return Ok(a * b);
    }
    let magnitude = in_pieces(a.as_sign_words().1, b.as_sign_words().1)?;
    Ok(IBig::from_parts(a.sign() * b.sign(), magnitude))
}

#[inline]
pub fn multiply_naturals(a: &UBig, b: &UBig) -> Result<UBig> {
    Ok(multiply(a.as_ibig(), b.as_ibig())?.into_parts().1)
}

fn in_pieces(a: &[u64], b: &[u64]) -> Result<UBig> {
    let length = a.len() + b.len();
    check_memory(length * size_of::<u64>())?;
    // Low words that are zero only shift the product.
    let [a, b] = [a, b].map(|words| &words[words.iter().take_while(|&&word| word == 0).count()..]);
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let mut product = vec![0; length];
    let rest = &mut product[length - a.len() - b.len()..];
    let piece = piece_bits() / WORD_BITS;
    if short.len() <= piece {
        let short = UBig::from_words(short);
        for (index, part) in long.chunks(piece).enumerate() {
            poll()?;
            add(&mut rest[index * piece..], (UBig::from_words(part) * &short).as_words());
        }
    } else {
        fourier::multiply(short, long, rest)?;
    }
    poll()?;
    Ok(UBig::from_words(&product))
}

/// Adds `addend`, which is no longer than `sum`, and gives whether that carried out of `sum`.
pub(super) fn add(sum: &mut [u64], addend: &[u64]) -> bool {
    ripple(sum, addend, u64::carrying_add)
}

/// The same for subtraction, which gives whether it borrowed.
pub(super) fn subtract(difference: &mut [u64], subtrahend: &[u64]) -> bool {
    ripple(difference, subtrahend, u64::borrowing_sub)
}

#[inline(always)]
fn ripple(words: &mut [u64], other: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) -> bool {
    let (low, high) = words.split_at_mut(other.len());
    let ((blocks, last), (other_blocks, other_last)) =
        (low.as_chunks_mut::<8>(), other.as_chunks::<8>());
    let mut carry = false;
    // Within an unrolled block the carry stays in the processor's flag.
    for (block, other_block) in blocks.iter_mut().zip(other_blocks) {
        for index in 0..8 {
            (block[index], carry) = step(block[index], other_block[index], carry);
        }
    }
    for (word, &operand) in last.iter_mut().zip(other_last) {
        (*word, carry) = step(*word, operand, carry);
    }
    for word in high {
        if !carry {
            break;
        }
        (*word, carry) = step(*word, 0, true);
    }
    carry
}
