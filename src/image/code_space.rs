//! Executable memory. No page of it is ever writable and executable at once, and code that has been
//! installed stays executable whatever the system refuses later.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use memmap2::{Mmap, MmapMut};
use range_alloc::RangeAllocator;

use super::Image;
use super::debug::{self, Registration};

/// Small images share a block, so that a million `eval`s do not take a million pages. Each addition
/// copies the block, so it is as small as the largest page.
const BLOCK_BYTES: usize = 64 << 10;
const ALIGNMENT: usize = 64;

#[derive(Debug, Default)]
pub struct CodeSpace {
    /// By address. Dropped first, so that a debugger never knows of code that is gone.
    registrations: BTreeMap<u64, Registration>,
    /// By address. None is empty.
    blocks: BTreeMap<u64, Block>,
    /// The block that had room last, which is where the search for more starts.
    roomy: u64,
}

#[derive(Debug)]
struct Block {
    memory: Mmap,
    offsets: RangeAllocator<usize>,
    /// No code has ever lain beyond this.
    filled: usize,
}

impl CodeSpace {
    /// Takes the image's code and map, and returns the code's addresses. A failure changes nothing.
    pub fn install(&mut self, image: &mut Image) -> io::Result<Range<u64>> {
        let address = self.copy_in(&image.code)?;
        self.registrations.extend(debug::announce(image, address).map(|it| (address, it)));
        let length = image.code.len() as u64;
        (image.code, image.map) = Default::default();
        Ok(address..address + length)
    }

    /// Frees addresses that [`CodeSpace::install`] gave.
    pub fn remove(&mut self, code: Range<u64>) {
        self.registrations.remove(&code.start);
        let (&start, block) =
            self.blocks.range_mut(..=code.start).next_back().expect("it was installed");
        let end = ((code.end - start) as usize).next_multiple_of(ALIGNMENT);
        block.offsets.free_range((code.start - start) as usize..end);
        if block.offsets.is_empty() {
            self.blocks.remove(&start);
        }
        self.roomy = self.roomy.min(start);
    }

    fn copy_in(&mut self, code: &[u8]) -> io::Result<u64> {
        let bytes = code.len().next_multiple_of(ALIGNMENT);
        for (&start, block) in self.blocks.range_mut(self.roomy..) {
            if let Ok(room) = block.offsets.allocate_range(bytes) {
                self.roomy = start;
                return block.add(code, room.start).inspect_err(|_| block.offsets.free_range(room));
            }
        }
        let length = bytes.max(BLOCK_BYTES);
        let memory = executable(length, |block| block[..code.len()].copy_from_slice(code))?;
        make_visible(&memory[..code.len()]);
        let mut offsets = RangeAllocator::new(0..length);
        offsets.allocate_range(bytes).expect("the block is that long");
        self.roomy = memory.as_ptr() as u64;
        self.blocks.insert(self.roomy, Block { memory, offsets, filled: code.len() });
        Ok(self.roomy)
    }
}

impl Block {
    fn add(&mut self, code: &[u8], offset: usize) -> io::Result<u64> {
        let extended = executable(self.memory.len(), |block| {
            block[..self.filled].copy_from_slice(&self.memory[..self.filled]);
            block[offset..][..code.len()].copy_from_slice(code);
        })?;
        replace(&mut self.memory, extended)?;
        self.filled = self.filled.max(offset + code.len());
        make_visible(&self.memory[..self.filled]);
        Ok(self.memory[offset..].as_ptr() as u64)
    }
}

fn executable(bytes: usize, fill: impl FnOnce(&mut [u8])) -> io::Result<Mmap> {
    let mut block = MmapMut::map_anon(bytes)?;
    fill(&mut block);
    block.make_exec()
}

/// For a thread that is about to run code which another has installed, and told it of through a lock.
/// That thread has cleaned the caches of every core, but this core may have fetched ahead.
pub fn prepare_to_run() {
    dynasmrt::cache_control::prepare_for_execution(&[]);
}

fn make_visible(code: &[u8]) {
    dynasmrt::cache_control::synchronize_icache(code);
    dynasmrt::cache_control::prepare_for_execution(code);
}

/// Moves the pages of `new` to the address of `old`, in one step. Making `old` writable instead
/// would leave its code unable to run, if the system then refused to change it back.
fn replace(old: &mut Mmap, new: Mmap) -> io::Result<()> {
    let (from, to) = (new.as_ptr().cast_mut().cast(), old.as_ptr());
    let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
    // SAFETY: both blocks are the caller's and have one length. `new` holds all the code of `old`
    // that can still run, and nothing borrows the rest.
    if unsafe { libc::mremap(from, new.len(), old.len(), flags, to) } == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    // Its address range is free now, and `old` will unmap the pages.
    std::mem::forget(new);
    Ok(())
}
