//! The memory of a segment.

use std::cell::Cell;
use std::io;

use crate::layout::WORD;
use crate::native::{GUARD_BYTES, install_guard};
use crate::runtime::memory::{Address, Mapping};

/// Zeroed memory with a guard below it. Compiled code checks for room itself. The guard is for a
/// signal handler that outgrows the spare room under the limit, and would write on other memory.
pub struct Guarded(Mapping);

impl Guarded {
    pub fn new(bytes: usize) -> io::Result<Self> {
        let mapping = Mapping::new(GUARD_BYTES + bytes)?;
        // SAFETY: the mapping is new, and `start` leaves these pages out.
        unsafe { install_guard(mapping.start().bits() as usize) }?;
        Ok(Self(mapping))
    }

    pub fn start(&self) -> Address {
        self.0.start().plus(GUARD_BYTES / WORD)
    }

    pub fn end(&self) -> Address {
        self.0.end()
    }

    pub fn words(&self) -> &[Cell<u64>] {
        &self.0.words()[GUARD_BYTES / WORD..]
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes() - GUARD_BYTES
    }
}
