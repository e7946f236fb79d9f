//! Arithmetic on integers of any size that can be interrupted, and that keeps to a limit on memory.
//!
//! `dashu` cannot be stopped once it has begun. So each operation here gives it small operands
//! whole, and splits larger ones into pieces that it finishes in a few milliseconds.

mod division;
mod fourier;
mod gcd;
mod powers;
mod product;
mod radix;
#[cfg(test)]
mod tests;

use std::cell::Cell;

pub use division::{divide, divide_naturals, quotient};
pub use gcd::gcd;
pub use powers::{power, root, square_root};
pub use product::{multiply, multiply_naturals};
pub use radix::{from_digits, to_digits};

use super::{NumberError, Result};
use crate::datum::interruption;

const WORD_BITS: usize = u64::BITS as usize;

/// `dashu` multiplies two numbers of this many bits in about 8 ms.
const PIECE_BITS: usize = 1 << 20;

thread_local! {
    static MOST_BYTES: Cell<usize> = const { Cell::new(usize::MAX) };
}

#[cfg(not(test))]
const fn piece_bits() -> usize {
    PIECE_BITS
}

#[cfg(test)]
use tests::piece_bits;

/// Has the arithmetic in `work` refuse any one workspace that is larger than `bytes`.
pub fn within_memory<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    let outer = MOST_BYTES.replace(bytes);
    let result = work();
    MOST_BYTES.set(outer);
    result
}

pub fn check_memory(bytes: usize) -> Result<()> {
    if bytes <= MOST_BYTES.get() { Ok(()) } else { Err(NumberError::OutOfMemory) }
}

pub fn poll() -> Result<()> {
    if interruption::is_requested() { Err(NumberError::Interrupted) } else { Ok(()) }
}

/// Polls before work on this many bits, unless that work costs little more than the poll.
#[inline]
fn poll_before(bits: usize) -> Result<()> {
    if bits > 2048 { poll() } else { Ok(()) }
}
