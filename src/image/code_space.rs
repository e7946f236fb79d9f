//! Executable memory. No page of it is ever writable and executable at once, and code that has been
//! installed stays executable whatever the system refuses later.

use std::io;

use memmap2::{Mmap, MmapMut};

use super::Image;
use super::debug::{self, Registration};

/// Small images share a block, so that a million `eval`s do not take a million pages. Each addition
/// copies the block, so it is as small as the largest page.
const BLOCK_BYTES: usize = 64 << 10;
const ALIGNMENT: usize = 64;

#[derive(Debug, Default)]
pub struct CodeSpace {
    /// Dropped first, so that a debugger never knows of code that is gone.
    registrations: Vec<Registration>,
    blocks: Vec<Mmap>,
    /// How much of the last block is taken.
    used: usize,
}

impl CodeSpace {
    /// Takes the image's code and map, and returns the code's address. A failure changes nothing.
    pub fn install(&mut self, image: &mut Image) -> io::Result<u64> {
        let address = self.copy_in(&image.code)?;
        self.registrations.extend(debug::announce(image, address));
        (image.code, image.map) = Default::default();
        Ok(address)
    }

    fn copy_in(&mut self, code: &[u8]) -> io::Result<u64> {
        let start = match self.blocks.last_mut() {
            Some(block) if self.used + code.len() <= block.len() => {
                let extended = executable(&[&block[..self.used], code], block.len())?;
                replace(block, extended)?;
                self.used
            }
            _ => {
                self.blocks.push(executable(&[code], code.len().max(BLOCK_BYTES))?);
                0
            }
        };
        let filled = &self.blocks.last().expect("the code is in it")[..start + code.len()];
        dynasmrt::cache_control::synchronize_icache(filled);
        dynasmrt::cache_control::prepare_for_execution(filled);
        self.used = filled.len().next_multiple_of(ALIGNMENT);
        Ok(filled[start..].as_ptr() as u64)
    }
}

/// A new block that starts with these parts.
fn executable(parts: &[&[u8]], bytes: usize) -> io::Result<Mmap> {
    let (mut block, mut at) = (MmapMut::map_anon(bytes)?, 0);
    for part in parts {
        block[at..][..part.len()].copy_from_slice(part);
        at += part.len();
    }
    block.make_exec()
}

/// Moves the pages of `new` to the address of `old`, in one step. Making `old` writable instead
/// would leave its code unable to run, if the system then refused to change it back.
fn replace(old: &mut Mmap, new: Mmap) -> io::Result<()> {
    let (from, to) = (new.as_ptr().cast_mut().cast(), old.as_ptr());
    let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
    // SAFETY: both blocks are the caller's and have one length. `new` begins with all the code of
    // `old`, and nothing borrows the rest.
    if unsafe { libc::mremap(from, new.len(), old.len(), flags, to) } == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    // Its address range is free now, and `old` will unmap the pages.
    std::mem::forget(new);
    Ok(())
}
