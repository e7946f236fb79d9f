//! Finds a segment of the running executable without opening its file.

use std::ffi::{c_int, c_void};
use std::slice;

use libc::{Elf64_Phdr, PF_R, PF_X, PT_LOAD, dl_iterate_phdr, dl_phdr_info};

/// The last loaded segment, if it is code. A linker ends an executable with its variables.
pub fn last_if_code() -> Option<&'static [u8]> {
    let Executable { offset, headers } = Executable::running();
    let last = headers.iter().rfind(|header| header.p_type == PT_LOAD)?;
    let start = offset + last.p_vaddr;
    // SAFETY: the segment was loaded there. It is readable and not writable, and stays mapped until
    // the process ends.
    (last.p_flags == PF_R | PF_X)
        .then(|| unsafe { slice::from_raw_parts(start as *const u8, last.p_filesz as usize) })
}

#[derive(Default)]
struct Executable {
    /// How far from the addresses in its headers it was loaded.
    offset: u64,
    headers: &'static [Elf64_Phdr],
}

impl Executable {
    /// Asks the C library, since a static executable may have no `PT_PHDR` to give the offset.
    fn running() -> Self {
        unsafe extern "C" fn first(info: *mut dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
            // SAFETY: the first object is the executable, whose headers nothing unmaps or changes.
            // `found` is the variable below.
            unsafe {
                let headers = slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
                *found.cast() = Executable { offset: (*info).dlpi_addr, headers };
            }
            // Anything but zero ends the search.
            1
        }
        let mut found = Self::default();
        // SAFETY: `first` expects this pointer.
        unsafe { dl_iterate_phdr(Some(first), (&raw mut found).cast()) };
        found
    }
}
