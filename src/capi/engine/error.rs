//! The last error of an engine, which is also how a host function fails.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};

use super::handle::{segue_value, store_if_wanted, value_of};
use super::{enter, own, pointers, segue_engine};
use crate::capi::barrier::{barrier, required};
use crate::capi::status::segue_status::{self, *};
use crate::engine::{Error, ErrorKind};

/// An error with the status that C gets for it.
#[derive(Clone)]
pub(super) struct Fault {
    pub(super) status: segue_status,
    pub(super) error: Error,
}

impl Fault {
    pub(super) fn new(status: segue_status, message: impl Into<String>) -> Self {
        Self { status, error: Error::new(message.into()) }
    }

    pub(super) fn misuse(message: &str) -> Self {
        Self::new(SEGUE_MISUSE, message)
    }
}

impl From<segue_status> for Fault {
    fn from(status: segue_status) -> Self {
        Self::new(status, status.message().to_string_lossy())
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Syntax => SEGUE_SYNTAX_ERROR,
            ErrorKind::Raised => SEGUE_RAISED,
            ErrorKind::Conversion => SEGUE_WRONG_TYPE,
            // Only `load` makes one. Those of host functions come back raised.
            ErrorKind::Host => SEGUE_FILE_ERROR,
            ErrorKind::Exhausted => SEGUE_OUT_OF_MEMORY,
            ErrorKind::Interrupted => SEGUE_INTERRUPTED,
            ErrorKind::TimedOut => SEGUE_TIMED_OUT,
            ErrorKind::Escape => SEGUE_ESCAPING,
            ErrorKind::Exit(_) => SEGUE_EXITED,
            ErrorKind::Image => SEGUE_BAD_IMAGE,
            ErrorKind::Misuse => SEGUE_MISUSE,
        };
        Self { status, error }
    }
}

/// What to raise when the host fails with this status, which may be any integer.
pub(super) fn error_for(code: c_int, last_error: Option<Fault>) -> Error {
    let Some(status) = segue_status::from_code(code) else {
        return Error::new(format!("failed with the status {code}"));
    };
    last_error.filter(|it| it.status == status).unwrap_or_else(|| status.into()).error
}

pub(super) fn for_c(text: String) -> CString {
    CString::new(text.replace('\0', "\\x0;")).expect("it has no zero")
}

struct Report {
    fault: Fault,
    message: CString,
    backtrace: CString,
}

#[derive(Default)]
pub(super) struct LastError(RefCell<Option<Box<Report>>>);

thread_local! {
    /// That of making an engine.
    static WITHOUT_ENGINE: LastError = LastError::default();
}

impl LastError {
    /// The earlier error is set aside while `body` runs. So each host function has a last error of
    /// its own, however it interleaves with others.
    pub(super) fn keeping(
        &self,
        body: impl FnOnce() -> Result<(), Fault>,
    ) -> Result<(), segue_status> {
        let earlier = self.0.take();
        body().map(|()| drop(self.0.replace(earlier))).map_err(|fault| self.keep(fault))
    }

    pub(super) fn keep(&self, fault: Fault) -> segue_status {
        let Fault { status, ref error } = fault;
        let message = for_c(error.to_string());
        let backtrace = for_c(error.backtrace().iter().map(|call| format!("{call}\n")).collect());
        self.0.replace(Some(Box::new(Report { fault, message, backtrace })));
        status
    }

    /// Makes this the last error only while `body` runs.
    pub(super) fn showing(&self, fault: Fault, body: impl FnOnce()) {
        let earlier = self.0.take();
        self.keep(fault);
        body();
        self.0.replace(earlier);
    }

    pub(super) fn peek(&self) -> Option<Fault> {
        self.0.borrow().as_ref().map(|report| report.fault.clone())
    }

    pub(super) fn take(&self) -> Option<Fault> {
        self.0.take().map(|report| report.fault)
    }
}

pub(super) fn keep_without_engine(fault: Fault) -> segue_status {
    let status = fault.status;
    // It has gone by the time that exit handlers run.
    WITHOUT_ENGINE.try_with(|last| last.keep(fault)).unwrap_or(status)
}

/// None if there has been no error, or the engine is another thread's.
///
/// # Safety
/// As for [`own`].
unsafe fn look<T>(engine: *const segue_engine, field: impl FnOnce(&Report) -> T) -> Option<T> {
    let mut found = None;
    let read = |last: &LastError| found = last.0.borrow().as_deref().map(field);
    // SAFETY: the caller's promise.
    barrier(|| match unsafe { own(engine) } {
        Err(SEGUE_NULL_ARGUMENT) => WITHOUT_ENGINE.try_with(read).or(Ok(())),
        engine => engine.map(|engine| read(&engine.last_error)),
    });
    found
}

/// The status of the engine's last error, or `SEGUE_OK` if it has had none.
///
/// The last error stays until another call on the engine fails. Each call of a host function has its
/// own, and starts with none. A null engine means the last failure to make one on this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_error_status(engine: *const segue_engine) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { look(engine, |report| report.fault.status) }.unwrap_or(SEGUE_OK)
}

/// Lends the message of the last error, for as long as that stays. It is never null. `engine` may be.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_error_message(engine: *const segue_engine) -> *const c_char {
    // SAFETY: the header's rules.
    unsafe { look(engine, |report| report.message.as_ptr()) }.unwrap_or(c"".as_ptr())
}

/// As `segue_error_message`, for the Scheme calls that were waiting, innermost first. Each is a line
/// for people to read, such as `total at rules.scm:3:5`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_error_backtrace(engine: *const segue_engine) -> *const c_char {
    // SAFETY: the header's rules.
    unsafe { look(engine, |report| report.backtrace.as_ptr()) }.unwrap_or(c"".as_ptr())
}

/// The status that Scheme gave to `exit` if the last error is `SEGUE_EXITED`, and otherwise -1.
/// `engine` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_error_exit_code(engine: *const segue_engine) -> c_int {
    // SAFETY: the header's rules.
    match unsafe { look(engine, |report| report.fault.error.kind()) } {
        Some(ErrorKind::Exit(code)) => code.into(),
        _ => -1,
    }
}

/// Gives the object that was raised for the last error, or null if none was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_error_object(
    engine: *mut segue_engine,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        let error = look(engine, |report| report.fault.error.clone());
        enter(engine, |engine| {
            required(result)?.write(std::ptr::null_mut());
            if let Some(object) = error.and_then(|error| engine.raised(&error)) {
                store_if_wanted(result, object);
            }
            Ok(())
        })
    }
}

/// Makes an error with this message the last, and returns `SEGUE_RAISED`. A host function returns
/// that to raise it: `return segue_fail(engine, "no such item");`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_fail(
    engine: *mut segue_engine,
    message: *const c_char,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { enter(engine, |_| Err(Fault::new(SEGUE_RAISED, pointers::text(message)?))) }
}

/// As `segue_fail`, to raise any object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_raise(
    engine: *mut segue_engine,
    object: *const segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { enter(engine, |engine| Err(engine.raise(value_of(object)?).into())) }
}
