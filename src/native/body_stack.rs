//! Where the frames of a body lie, and from where the body was entered.

use std::arch::asm;
use std::cell::Cell;
use std::ops::Range;

/// What the [registry](super::registry) knows of a body's stack. It does not own the memory.
pub(super) struct BodyStack {
    pub(super) start: usize,
    /// Zero while the stack is hidden, and once a Rust body has finished, so that no address matches.
    pub(super) bytes: Cell<usize>,
    /// The stack pointer of the *extender*: the frame that last started or extended the body.
    pub(super) extender: Cell<usize>,
}

impl BodyStack {
    pub(super) fn new(addresses: Range<usize>) -> BodyStack {
        BodyStack {
            start: addresses.start,
            bytes: Cell::new(addresses.len()),
            extender: Cell::new(0),
        }
    }

    #[inline]
    pub(super) fn holds(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.bytes.get()
    }
}

/// The caller's stack pointer. The address of a local would not do: a large buffer in the same
/// frame could lie below it, and the stack would seem to have more room than it has.
#[inline(always)]
pub(super) fn here() -> usize {
    let pointer;
    // SAFETY: the instruction only copies the stack pointer to the output register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, rsp", out(reg) pointer, options(nomem, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mov {}, sp", out(reg) pointer, options(nomem, preserves_flags));
    }
    pointer
}
