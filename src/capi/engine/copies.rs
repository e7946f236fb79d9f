//! What the accessors lend to C, and the limit on all of it together.
//!
//! A script can share one part of a value many times. A host that walks the value gets a handle for
//! each use, and each handle keeps its own copies until it is freed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::error::Fault;
use super::handle::{Lent, segue_value};
use crate::engine::Error;

/// How much the copies from one engine take.
pub(super) struct Account {
    bytes: Cell<usize>,
    limit: usize,
}

impl Account {
    pub(super) fn new(limit: usize) -> Rc<Self> {
        Rc::new(Self { bytes: Cell::new(0), limit })
    }
}

/// Those of one handle.
pub(super) struct Copies {
    account: Rc<Account>,
    /// This handle's share of the account.
    bytes: Cell<usize>,
    pub(super) contents: RefCell<Vec<u8>>,
    pub(super) written: RefCell<Vec<u8>>,
    pub(super) elements: RefCell<Lent>,
    pub(super) entries: RefCell<Lent>,
}

impl Copies {
    pub(super) fn new(account: Rc<Account>) -> Self {
        let (bytes, contents, written, elements, entries) = Default::default();
        Self { account, bytes, contents, written, elements, entries }
    }

    /// Keeps the bytes in `buffer`, with a zero after them. If they are there already, they stay put.
    ///
    /// # Safety
    /// `length` is null or writable.
    pub(super) unsafe fn lend_bytes<T>(
        &self,
        buffer: &RefCell<Vec<u8>>,
        bytes: impl Into<Vec<u8>>,
        length: *mut usize,
    ) -> Result<*const T, Fault> {
        let (mut buffer, mut bytes) = (buffer.borrow_mut(), bytes.into());
        bytes.reserve_exact(1);
        bytes.push(0);
        if *buffer != bytes {
            self.exchange(buffer.len(), bytes.len())?;
            *buffer = bytes;
        }
        if !length.is_null() {
            // SAFETY: the caller's promise.
            unsafe { length.write(buffer.len() - 1) };
        }
        Ok(buffer.as_ptr().cast())
    }

    /// As [`Copies::lend_bytes`], for an array of handles.
    pub(super) fn lend_handles(
        &self,
        array: &RefCell<Lent>,
        handles: Vec<segue_value>,
    ) -> Result<*const *mut segue_value, Fault> {
        let mut array = array.borrow_mut();
        if !array.holds(&handles) {
            self.exchange(
                array.pointers().len() * Lent::BYTES_EACH,
                handles.len() * Lent::BYTES_EACH,
            )?;
            *array = Lent::new(handles);
        }
        Ok(array.pointers().as_ptr())
    }

    fn exchange(&self, old_bytes: usize, new_bytes: usize) -> Result<(), Fault> {
        let total = self.account.bytes.get() - old_bytes + new_bytes;
        if total > self.account.limit {
            return Err(Error::too_much_to_copy(self.account.limit).into());
        }
        self.account.bytes.set(total);
        self.bytes.update(|bytes| bytes - old_bytes + new_bytes);
        Ok(())
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        self.account.bytes.update(|total| total - self.bytes.get());
    }
}
