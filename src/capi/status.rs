//! What every fallible function returns.

use std::ffi::{CStr, c_char, c_int};

macro_rules! messages {
    ($($status:ident => $message:literal,)*) => {
        impl segue_status {
            /// C can pass an integer that is no status.
            pub(super) fn from_code(code: c_int) -> Option<Self> {
                [$(Self::$status),*].into_iter().find(|&it| it as c_int == code)
            }

            pub(super) fn message(self) -> &'static CStr {
                match self { $(Self::$status => $message,)* }
            }
        }
    };
}

/// The result of a call. More values may be added.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum segue_status {
    /// The call succeeded.
    SEGUE_OK = 0,
    /// A pointer that may not be null was null.
    SEGUE_NULL_ARGUMENT = 1,
    /// The system refused memory or a mapping, or an engine has met its limit on heap or stack.
    SEGUE_OUT_OF_MEMORY = 2,
    /// The object belongs to another thread.
    SEGUE_WRONG_THREAD = 3,
    /// The mark is not in the current continuation.
    SEGUE_DEAD_MARK = 4,
    /// A clone of the continuation is running, on the stack that it needs.
    SEGUE_TWIN_RUNNING = 5,
    /// A bug in Segue, which has been described on standard error.
    SEGUE_INTERNAL_ERROR = 6,
    /// Scheme raised an object, and nothing handled it.
    SEGUE_RAISED = 7,
    /// The text could not be read or expanded. None of it has run.
    SEGUE_SYNTAX_ERROR = 8,
    /// A value is not of the type that was asked for, or does not fit.
    SEGUE_WRONG_TYPE = 9,
    /// The text is not UTF-8, or the number is no Unicode scalar value.
    SEGUE_INVALID_TEXT = 10,
    /// By `segue_interrupt` or `segue_terminate`.
    SEGUE_INTERRUPTED = 11,
    /// Control is leaving this host function, or nothing can resume it. It should return.
    SEGUE_ESCAPING = 12,
    /// Scheme called `exit`. The process goes on, and so may the engine.
    SEGUE_EXITED = 13,
    /// The image is damaged, or is for another machine or another build of Segue.
    SEGUE_BAD_IMAGE = 14,
    /// A file could not be read.
    SEGUE_FILE_ERROR = 15,
    /// A rule of this interface was broken.
    SEGUE_MISUSE = 16,
    /// The deadline has passed.
    SEGUE_TIMED_OUT = 17,
}

messages! {
    SEGUE_OK => c"success",
    SEGUE_NULL_ARGUMENT => c"an argument is null",
    SEGUE_OUT_OF_MEMORY => c"out of memory",
    SEGUE_WRONG_THREAD => c"the object belongs to another thread",
    SEGUE_DEAD_MARK => c"the mark is not in the current continuation",
    SEGUE_TWIN_RUNNING => c"a clone of the continuation is running",
    SEGUE_INTERNAL_ERROR => c"internal error in Segue",
    SEGUE_RAISED => c"uncaught exception",
    SEGUE_SYNTAX_ERROR => c"syntax error",
    SEGUE_WRONG_TYPE => c"a value has the wrong type",
    SEGUE_INVALID_TEXT => c"the text is not valid Unicode",
    SEGUE_INTERRUPTED => c"interrupted",
    SEGUE_ESCAPING => c"control is leaving this function",
    SEGUE_EXITED => c"the program has exited",
    SEGUE_BAD_IMAGE => c"the image was refused",
    SEGUE_FILE_ERROR => c"a file could not be read",
    SEGUE_MISUSE => c"the interface was misused",
    SEGUE_TIMED_OUT => c"the time limit has passed",
}

/// Describes a `segue_status` in a few words. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn segue_status_message(status: c_int) -> *const c_char {
    segue_status::from_code(status).map_or(c"unknown status", segue_status::message).as_ptr()
}
