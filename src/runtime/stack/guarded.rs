//! The memory of a segment.

use std::cell::Cell;
use std::io;

use crate::layout::WORD;
use crate::native::{GUARD_BYTES, install_guard};
use crate::runtime::memory::{Address, Mapping};

/// Zeroed memory with a guard below it. Compiled code checks for room itself. The guard is for a
/// signal handler that outgrows the spare room under the limit, and would write on other memory.
pub struct Guarded {
    mapping: Mapping,
    bytes: usize,
}

impl Guarded {
    /// A shadow is as many bytes again, just after the end.
    pub fn new(bytes: usize, has_shadow: bool) -> io::Result<Self> {
        let mapping = Mapping::new(GUARD_BYTES + if has_shadow { 2 * bytes } else { bytes })?;
        // SAFETY: the mapping is new, and `start` leaves these pages out.
        unsafe { install_guard(mapping.start().bits() as usize) }?;
        Ok(Self { mapping, bytes })
    }

    pub fn start(&self) -> Address {
        self.mapping.start().plus(GUARD_BYTES / WORD)
    }

    pub fn end(&self) -> Address {
        self.start().plus(self.bytes / WORD)
    }

    pub fn words(&self) -> &[Cell<u64>] {
        &self.mapping.words()[GUARD_BYTES / WORD..][..self.bytes / WORD]
    }

    /// Empty if it has none.
    pub fn shadow(&self) -> &[Cell<u64>] {
        &self.mapping.words()[(GUARD_BYTES + self.bytes) / WORD..]
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}
