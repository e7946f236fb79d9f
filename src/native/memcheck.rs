//! Tells Valgrind about stack memory that is written by copying frames, and not by a call.

use std::arch::asm;
use std::ops::Range;

const MAKE_MEM_UNDEFINED: usize = 0x4d43_0001;

/// Memcheck reports any access to frames that have returned. This makes `addresses` accessible
/// again, as uninitialised memory. Outside Valgrind it does nothing.
#[inline]
pub(crate) fn make_writable(addresses: Range<usize>) {
    let request = [MAKE_MEM_UNDEFINED, addresses.start, addresses.len(), 0, 0, 0];
    // SAFETY: the rotations add up to 128 bits, so they leave the register as it was. Valgrind
    // recognises the sequence, reads `request`, and writes only the declared output.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") request.as_ptr(), inout("rdx") 0 => _, options(nostack),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61",
            "orr x10, x10, x10",
            in("x4") request.as_ptr(), inout("x3") 0 => _, options(nostack),
        );
    }
}
