//! Guards: the pages under a stack that fault when it overflows.
//!
//! Linux allows a process about 65,000 mappings, and a guard made by `mprotect` splits one in
//! three. Since 6.13 a guard can be a marker in the page table, which splits nothing.

use std::ffi::c_int;
use std::io;
use std::ops::Range;
use std::sync::OnceLock;

/// A multiple of every page size. C compilers do not probe a large frame page by page, so such a
/// frame could step over a narrow guard.
pub(crate) const GUARD_BYTES: usize = 64 << 10;
const MADV_GUARD_INSTALL: c_int = 102;

/// Makes a guard of the [`GUARD_BYTES`] at `start`, until they are unmapped.
///
/// # Safety
/// The pages are the caller's, and hold nothing that is needed.
pub(crate) unsafe fn install_guard(start: usize) -> io::Result<()> {
    static MARKERS_WORK: OnceLock<bool> = OnceLock::new();
    let guard = start..start + GUARD_BYTES;
    // SAFETY: each call affects only `guard`, which the caller owns and whose contents may be lost.
    unsafe {
        // An emulator may accept advice and ignore it, so check that reading the first guard faults.
        let faults = || {
            advise(guard.clone(), libc::MADV_POPULATE_READ)
                .is_err_and(|error| error.raw_os_error() == Some(libc::EFAULT))
        };
        if advise(guard.clone(), MADV_GUARD_INSTALL).is_ok() && *MARKERS_WORK.get_or_init(faults) {
            return Ok(());
        }
        protect(guard, libc::PROT_NONE)
    }
}

/// # Safety
/// The pages are the caller's, and hold nothing that is needed.
pub(super) unsafe fn advise(pages: Range<usize>, advice: c_int) -> io::Result<()> {
    // SAFETY: the caller owns the pages, and does not need the contents that advice may discard.
    succeeded(unsafe { libc::madvise(pages.start as _, pages.len(), advice) })
}

/// # Safety
/// As for [`advise`].
pub(super) unsafe fn protect(pages: Range<usize>, protection: c_int) -> io::Result<()> {
    // SAFETY: the caller owns the pages, so no other code relies on access to them.
    succeeded(unsafe { libc::mprotect(pages.start as _, pages.len(), protection) })
}

fn succeeded(result: c_int) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
