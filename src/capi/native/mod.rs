//! The operators for C frames.
//!
//! [`c_body`] keeps the stacks and knows which marks are live. This module checks arguments and
//! switches stacks. A body's *extender* is the frame that started or last extended it.
//!
//! C bodies are not corosensei coroutines, as Rust bodies are, because cloning must know exactly
//! which bytes are a continuation. Those bytes include frames of this module, which may be returned
//! into twice, or never. So no function here holds a value with a destructor across a switch.

mod switch;
#[cfg(test)]
mod tests;

use std::ffi::c_void;
use std::ptr;

use super::barrier::{Thread, barrier, catching, required};
use super::status::segue_status::{self, *};
use crate::native::STACK_BYTES;
pub(super) use crate::native::c_body::hiding_marks;
use crate::native::c_body::{self, CBody, Hunk, Refusal};
use switch::switch;

/// Names one call of `segue_let_ec`. It is a plain value: copy it freely, and never free it. No two
/// calls get the same one, and a zeroed one names none.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct segue_mark {
    /// Not to be interpreted.
    pub id: u64,
}

/// The frames of a suspended body, with its mark and every mark inside it. It belongs to the thread
/// that made it, which must either extend it or free it.
pub struct segue_continuation {
    thread: Thread,
    /// One for each mark, the innermost first.
    hunks: Vec<Hunk>,
}

/// How control came back to `segue_let_ec` or `segue_extend`.
#[repr(C)]
pub struct segue_outcome {
    /// What the body returned, escaped or suspended with.
    pub value: *mut c_void,
    /// The rest of the body if it suspended, which is now the caller's. Otherwise null.
    pub continuation: *mut segue_continuation,
}

/// What runs inside a mark. Neither `longjmp` nor a C++ exception may leave it.
pub type segue_body =
    Option<unsafe extern "C" fn(mark: segue_mark, argument: *mut c_void) -> *mut c_void>;

/// The message that starts a body.
#[derive(Clone, Copy)]
struct Start {
    body: unsafe extern "C" fn(segue_mark, *mut c_void) -> *mut c_void,
    mark: segue_mark,
    argument: *mut c_void,
}

/// The message from a body to its extender.
#[derive(Clone, Copy)]
struct Exit {
    mark: segue_mark,
    value: *mut c_void,
    /// True for a suspension, and false for a return or an escape.
    keeps_frames: bool,
    /// The stack pointer of the innermost body, saved by the switch.
    stack_pointer: usize,
}

/// Pushes a mark and runs `body(mark, argument)` inside it, until it returns, escapes or suspends.
///
/// The body gets a stack of its own, of at least `stack_bytes`, or 8 MiB if that is zero. Only the
/// pages that it touches cost memory. Overflowing it is a segmentation fault.
///
/// Fails with `SEGUE_OUT_OF_MEMORY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_let_ec(
    body: segue_body,
    argument: *mut c_void,
    stack_bytes: usize,
    outcome: *mut segue_outcome,
) -> segue_status {
    catching(|| {
        let (body, outcome) = (body.ok_or(SEGUE_NULL_ARGUMENT)?, required(outcome)?);
        let record = CBody::start(if stack_bytes == 0 { STACK_BYTES } else { stack_bytes })?;
        let mut start = Start { body, mark: segue_mark { id: record.mark }, argument };
        let extender = record.extender_slot();
        // SAFETY: no frame is on a new body's stack, and its end is on a page boundary.
        let first_frame = unsafe { switch::prepare(record.addresses().end, run_body) };
        // This frame may be cloned or discarded during `enter`, so it must own nothing.
        drop(record);
        // SAFETY: the registry keeps `extender` valid, `first_frame` calls `run_body`, which expects
        // a `Start`, and the header requires `outcome` to be writable.
        unsafe { outcome.write(enter(extender, first_frame, (&raw mut start).cast())) };
        Ok(())
    })
}

/// Leaves the body of `mark` for good, with `value` as its result. On success it does not return.
///
/// The frames up to the mark are discarded, as by `longjmp`: nothing in them runs again, not even a
/// C++ destructor or a cleanup attribute. Release what they hold first.
///
/// Fails with `SEGUE_DEAD_MARK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_escape(mark: segue_mark, value: *mut c_void) -> segue_status {
    catching(|| leave(mark, value, false).map(drop))
}

/// Pauses the frames up to `mark`, which come out with `value` as the outcome of the `segue_let_ec`
/// or `segue_extend` that entered them. Returns when they are extended, having stored the value
/// that they were extended with in `*received`, unless that is null.
///
/// Fails with `SEGUE_DEAD_MARK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_suspend(
    mark: segue_mark,
    value: *mut c_void,
    received: *mut *mut c_void,
) -> segue_status {
    catching(|| {
        let input = leave(mark, value, true)?;
        if !received.is_null() {
            // SAFETY: `received` is not null, so the header requires it to be writable.
            unsafe { received.write(input) };
        }
        Ok(())
    })
}

/// Whether the caller runs inside the body of `mark`. It does not while that is suspended, once it
/// has finished, on another thread, or on a stack that some other library has switched to.
#[unsafe(no_mangle)]
pub extern "C" fn segue_mark_is_live(mark: segue_mark) -> bool {
    c_body::extender_of(mark.id).is_some()
}

/// Puts the frames of `continuation` back on top of the caller's, and gives `value` to their
/// `segue_suspend`. They run until the body returns, escapes or suspends again.
///
/// Success uses the continuation up: do not free it. To run it more than once, extend clones.
///
/// Fails with `SEGUE_TWIN_RUNNING`, `SEGUE_WRONG_THREAD` or `SEGUE_OUT_OF_MEMORY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_extend(
    continuation: *mut segue_continuation,
    value: *mut c_void,
    outcome: *mut segue_outcome,
) -> segue_status {
    catching(|| {
        let outcome = required(outcome)?;
        // SAFETY: the header requires both pointers to be valid, and the caller to give the
        // continuation up on success. Every stack is vacated just before `install`, and the
        // innermost body stopped in `leave`, which expects the value.
        unsafe {
            hunks_of(continuation)?.iter().try_for_each(Hunk::vacate_stack)?;
            let (extender, newest_frame) = c_body::install(into_hunks(continuation));
            outcome.write(enter(extender, newest_frame, value));
        }
        Ok(())
    })
}

/// Stores in `*clone` a twin of `continuation`, which can be extended or freed independently.
///
/// C frames hold their own addresses, so the clone is a copy of their bytes, and extending it puts
/// them back where they were. It costs time and memory in proportion to those bytes. The rules:
///
/// - Local variables are copied, and nothing else is. Twins share the heap, globals and open files,
///   so frames that will run twice must not free, close or unlock anything that they got before.
///   Frames of C++ or Rust with destructors pending must not be cloned, nor those of a library that
///   does not expect to return twice.
/// - Twins take turns on one stack. Extending one from inside another, or from anything that the
///   other has entered, is `SEGUE_TWIN_RUNNING`. It is fine once the other has suspended or ended.
///   Continuations that twins later suspend as are twins too.
/// - A pointer to a local of a suspended body, held outside it, is good only until a twin is
///   extended. Pointers among the frames themselves are always good.
/// - Twins have the same marks. A mark means the twin that is running.
///
/// Fails with `SEGUE_WRONG_THREAD` or `SEGUE_OUT_OF_MEMORY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_continuation_clone(
    continuation: *const segue_continuation,
    clone: *mut *mut segue_continuation,
) -> segue_status {
    barrier(|| {
        let clone = required(clone)?;
        // SAFETY: the header requires a continuation that is not used up, and a writable `clone`.
        unsafe {
            let hunks = hunks_of(continuation)?.iter().map(Hunk::twin);
            clone.write(new_continuation(hunks.collect::<Result<_, _>>()?));
        }
        Ok(())
    })
}

/// Discards the frames of a continuation, as `segue_escape` does. To let them clean up instead,
/// extend it with a value that tells them to. Null is allowed, and does nothing.
///
/// Fails with `SEGUE_WRONG_THREAD`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_continuation_free(
    continuation: *mut segue_continuation,
) -> segue_status {
    barrier(|| {
        if !continuation.is_null() {
            // SAFETY: the header requires a continuation that is not used up, so this is a box from
            // `new_continuation`. `hunks_of` checks that its `Rc`s belong to this thread.
            unsafe {
                hunks_of(continuation)?;
                drop(Box::from_raw(continuation));
            }
        }
        Ok(())
    })
}

impl From<Refusal> for segue_status {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::OutOfMemory => SEGUE_OUT_OF_MEMORY,
            Refusal::TwinRunning => SEGUE_TWIN_RUNNING,
        }
    }
}

fn new_continuation(hunks: Vec<Hunk>) -> *mut segue_continuation {
    Box::into_raw(Box::new(segue_continuation { thread: Thread::current(), hunks }))
}

/// # Safety
/// `continuation` is null, or came from [`new_continuation`] and outlives the result.
unsafe fn hunks_of<'a>(
    continuation: *const segue_continuation,
) -> Result<&'a [Hunk], segue_status> {
    // SAFETY: `required` rejects null, and the caller promises that any other pointer is valid.
    let continuation = unsafe { required(continuation)?.as_ref() };
    continuation.thread.check().map(|()| &continuation.hunks[..])
}

/// Frees `continuation` before returning, so that the caller's frame owns nothing when it switches.
///
/// # Safety
/// `continuation` came from [`new_continuation`], and is not used again.
unsafe fn into_hunks(continuation: *mut segue_continuation) -> Vec<Hunk> {
    // SAFETY: `new_continuation` made the pointer from a box, and the caller gives it up.
    unsafe { Box::from_raw(continuation) }.hunks
}

/// Switches to a body. When control comes back, pauses the bodies that it has left, and frees them
/// unless they suspended.
///
/// # Safety
/// `extender` is the [`CBody::extender_slot`] of the outermost body that is being entered,
/// `newest_frame` is where the innermost stopped, and the code there expects `message`.
unsafe fn enter(extender: *mut usize, newest_frame: usize, message: *mut c_void) -> segue_outcome {
    // SAFETY: the caller promises a writable slot and a stopped stack. Only `leave` switches back,
    // with a pointer to an `Exit` on a stack that the registry owns until `pause_up_to`.
    let exit = unsafe { switch(extender, newest_frame, message).cast::<Exit>().read() };
    let hunks = c_body::pause_up_to(exit.mark.id, exit.stack_pointer);
    let continuation = if exit.keeps_frames { new_continuation(hunks) } else { ptr::null_mut() };
    segue_outcome { value: exit.value, continuation }
}

/// Switches to the extender of `mark`, and gives the value that the frames are extended with.
fn leave(
    mark: segue_mark,
    value: *mut c_void,
    keeps_frames: bool,
) -> Result<*mut c_void, segue_status> {
    let extender = c_body::extender_of(mark.id).ok_or(SEGUE_DEAD_MARK)?;
    let mut exit = Exit { mark, value, keeps_frames, stack_pointer: 0 };
    let exit = &raw mut exit;
    // SAFETY: the extender of a live mark is waiting in `enter`, which expects an `Exit`.
    Ok(unsafe { switch(&raw mut (*exit).stack_pointer, extender, exit.cast()) })
}

/// The oldest frame on the stack of every C body.
unsafe extern "C" fn run_body(start: *mut c_void) -> ! {
    // SAFETY: `segue_let_ec` sent a `Start`, and its frame lasts until this body first leaves. The
    // caller of `segue_let_ec` promises that `body` can be called with `argument`.
    let (mark, value) = unsafe {
        let Start { body, mark, argument } = start.cast::<Start>().read();
        (mark, body(mark, argument))
    };
    _ = leave(mark, value, false);
    unreachable!("a mark is live on its own stack, and discarded frames never run")
}
