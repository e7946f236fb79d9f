//! Handles, and who frees them.

use std::cell::OnceCell;
use std::rc::Rc;

use super::copies::{Account, Copies};
use super::error::Fault;
use super::make::make;
use super::{pointers, segue_engine};
use crate::capi::barrier::{Thread, barrier, required};
use crate::capi::status::segue_status::{self, *};
use crate::engine::{self, Engine, FromScheme, Value};

/// A handle on a Scheme value, which the collector keeps while the handle lives.
///
/// One that is stored through a `segue_value **` is new: free it with `segue_value_free`, before or
/// after its engine. One that is lent, as an argument or an element, is not yours to free. Passing a
/// handle to a function never gives it up.
///
/// Giving it to another engine is `SEGUE_MISUSE`, unless it is a small integer, a character or a
/// constant.
pub struct segue_value {
    thread: Thread,
    pub(super) value: Value,
    is_lent: bool,
    copies: OnceCell<Box<Copies>>,
}

impl segue_value {
    fn new(value: Value, is_lent: bool) -> Self {
        Self { thread: Thread::current(), value, is_lent, copies: OnceCell::new() }
    }

    pub(super) fn lent(value: Value) -> Self {
        Self::new(value, true)
    }

    pub(super) fn copies(&self, account: &Rc<Account>) -> &Copies {
        self.copies.get_or_init(|| Box::new(Copies::new(account.clone())))
    }

    pub(super) fn give(value: Value) -> *mut Self {
        Box::into_raw(Box::new(Self::new(value, false)))
    }
}

/// Converting straight to handles lets the limit on conversions see their size.
impl FromScheme for segue_value {
    fn from_scheme(value: Value, _: &Engine) -> engine::Result<Self> {
        Ok(Self::lent(value))
    }
}

/// An array of handles that C may use but not free.
#[derive(Default)]
pub(super) struct Lent {
    handles: Vec<segue_value>,
    pointers: Vec<*mut segue_value>,
}

impl Lent {
    pub(super) const BYTES_EACH: usize = size_of::<segue_value>() + size_of::<*mut segue_value>();

    pub(super) fn new(handles: Vec<segue_value>) -> Self {
        let pointers = handles.iter().map(|handle| (&raw const *handle).cast_mut()).collect();
        Self { handles, pointers }
    }

    pub(super) fn holds(&self, others: &[segue_value]) -> bool {
        self.handles.iter().map(|handle| &handle.value).eq(others.iter().map(|other| &other.value))
    }

    pub(super) fn pointers(&self) -> &[*mut segue_value] {
        &self.pointers
    }
}

/// # Safety
/// `handle` is null, or outlives the result.
pub(super) unsafe fn handle_of<'a>(
    handle: *const segue_value,
) -> Result<&'a segue_value, segue_status> {
    // SAFETY: the caller's promise.
    let handle = unsafe { required(handle)?.as_ref() };
    handle.thread.check().map(|()| handle)
}

/// # Safety
/// As for [`handle_of`].
pub(super) unsafe fn value_of<'a>(handle: *const segue_value) -> Result<&'a Value, segue_status> {
    // SAFETY: the caller's promise.
    Ok(&unsafe { handle_of(handle) }?.value)
}

/// # Safety
/// As for [`handle_of`], of the array and of each element.
pub(super) unsafe fn values_of<'a>(
    handles: *const *mut segue_value,
    count: usize,
) -> Result<Vec<&'a Value>, segue_status> {
    // SAFETY: the caller's promise.
    unsafe { pointers::array(handles, count)?.iter().map(|&each| value_of(each)).collect() }
}

/// # Safety
/// `result` is null or writable.
pub(super) unsafe fn store_if_wanted(result: *mut *mut segue_value, value: Value) {
    if !result.is_null() {
        // SAFETY: the caller's promise.
        unsafe { result.write(segue_value::give(value)) };
    }
}

/// Checks `result` before `find` runs, so that no value is lost.
///
/// # Safety
/// `result` is null or writable.
pub(super) unsafe fn store_or_null(
    result: *mut *mut segue_value,
    find: impl FnOnce() -> Result<Option<Value>, Fault>,
) -> Result<(), Fault> {
    // SAFETY: the caller's promise.
    unsafe { required(result)?.write(find()?.map_or(std::ptr::null_mut(), segue_value::give)) };
    Ok(())
}

/// The value of a host function's result, whose handle is freed unless it is lent.
///
/// # Safety
/// As for [`handle_of`], and C has given it up.
pub(super) unsafe fn take(handle: *mut segue_value) -> Result<Value, Fault> {
    // SAFETY: the caller's promise. One that is not lent came from `give`.
    unsafe {
        Ok(match handle_of(handle)? {
            segue_value { value, is_lent: true, .. } => value.clone(),
            _ => Box::from_raw(handle).value,
        })
    }
}

/// Gives a new handle on the same value. This is how to keep one that is lent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_value_copy(
    engine: *mut segue_engine,
    value: *const segue_value,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(value_of(value)?)) }
}

/// Frees a handle, and whatever has been lent from it. Null is allowed, and does nothing.
///
/// Fails with `SEGUE_MISUSE` if the handle is itself lent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_value_free(value: *mut segue_value) -> segue_status {
    if value.is_null() {
        return SEGUE_OK;
    }
    // SAFETY: the header's rules. One that is not lent came from `give`, and the caller gives it up.
    barrier(|| unsafe {
        if handle_of(value)?.is_lent {
            return Err(SEGUE_MISUSE);
        }
        drop(Box::from_raw(value));
        Ok(())
    })
}
