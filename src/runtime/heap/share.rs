//! One limit on memory, for several heaps and for the messages between them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A part of a total, which is taken off again when this is dropped.
#[derive(Default)]
pub struct Share {
    total: Arc<AtomicUsize>,
    own: usize,
}

impl Share {
    /// Another part of the same total.
    pub fn beside(&self, bytes: usize) -> Self {
        self.total.fetch_add(bytes, Relaxed);
        Self { total: self.total.clone(), own: bytes }
    }

    pub fn set(&mut self, bytes: usize) {
        self.total.fetch_add(bytes.wrapping_sub(self.own), Relaxed);
        self.own = bytes;
    }

    pub fn own(&self) -> usize {
        self.own
    }

    pub fn total(&self) -> usize {
        self.total.load(Relaxed)
    }

    pub fn others(&self) -> usize {
        self.total().saturating_sub(self.own)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.set(0);
    }
}
