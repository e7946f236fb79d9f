//! How much is left of the running stack, and how to get more.
//!
//! The stack is found by address: it is one of Segue's own, or the thread's, or unknown. So a switch
//! between coroutines, of any library, has nothing to update.

use std::cell::{Cell, OnceCell};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::{io, ptr};

use super::body_stack::here;
use super::stack::{Stack, stack_at};

/// The *reserve* is the lowest quarter of a stack, within these bounds. It is kept for the code that
/// runs between one call of [`room`] and the next.
const LEAST_RESERVE: usize = 64 << 10;
const MOST_RESERVE: usize = 256 << 10;
/// The room on a smaller stack is [`Room::Unreliable`].
pub(crate) const LEAST_MEASURED_BYTES: usize = 2 * LEAST_RESERVE;
/// Under `ulimit -s unlimited` a thread's stack seems to reach far down, among other mappings.
const MOST_THREAD_BYTES: usize = 1 << 30;
/// What Linux gives a process by default.
pub(crate) const USUAL_STACK_BYTES: usize = 8 << 20;

thread_local! {
    /// The start and length of what lies above the reserve, on the stack that was measured last.
    static ROOMY: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    static THREAD_STACK: OnceCell<Option<Range<usize>>> = const { OnceCell::new() };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Room {
    Enough,
    /// Only the reserve is left.
    UsedUp,
    /// The stack is another library's, of unknown size, or is too small to hold a reserve.
    Unreliable,
}

/// The room under the caller's frame.
#[inline]
pub(crate) fn room() -> Room {
    let (start, bytes) = ROOMY.with(|roomy| roomy.get());
    if here().wrapping_sub(start) < bytes { Room::Enough } else { measure(here()) }
}

#[cold]
fn measure(frame: usize) -> Room {
    let stack = stack_at(frame)
        .or_else(|| THREAD_STACK.with(|stack| stack.get_or_init(thread_stack).clone()));
    let is_fit =
        |stack: &Range<usize>| stack.contains(&frame) && stack.len() >= LEAST_MEASURED_BYTES;
    let Some(stack) = stack.filter(is_fit) else { return Room::Unreliable };
    let roomy = stack.start + (stack.len() / 4).clamp(LEAST_RESERVE, MOST_RESERVE)..stack.end;
    ROOMY.set((roomy.start, roomy.len()));
    if roomy.contains(&frame) { Room::Enough } else { Room::UsedUp }
}

/// Must be called when a stack is unmapped, since a new stack may then get the same addresses.
pub(super) fn forget_measurement() {
    ROOMY.set((0, 0));
}

/// Says that the thread's stack has `bytes` under the caller's frame. To find that out for a
/// process's first thread, the C library would read all of `/proc/self/maps`.
pub(crate) fn declare_room(bytes: usize) {
    _ = THREAD_STACK.with(|stack| stack.set(Some(here() - bytes..here())));
}

fn thread_stack() -> Option<Range<usize>> {
    let (mut attributes, mut start, mut bytes) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: `attributes` is read and destroyed only after `pthread_getattr_np` has initialised it.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut start, &raw mut bytes);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    let end = start.addr() + bytes;
    Some(end - bytes.min(MOST_THREAD_BYTES)..end)
}

/// Runs `work` on a stack from the thread's pool.
pub(crate) fn on_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> io::Result<T> {
    Ok(corosensei::on_stack(Stack::new(bytes)?, work))
}

/// As [`on_stack`], for a stack so large that it should be unmapped afterwards.
pub(crate) fn on_unpooled_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> io::Result<T> {
    Ok(corosensei::on_stack(Stack::unpooled(bytes)?, work))
}

/// Runs one level of a recursion, on a new stack unless this one has enough room. If the system
/// refuses a stack, this unwinds with the `io::Error`, as the collector does when out of memory.
#[inline]
pub(crate) fn with_room<T>(recur: impl FnOnce() -> T) -> T {
    #[cold]
    #[inline(never)]
    fn grow<T>(recur: impl FnOnce() -> T) -> T {
        on_stack(4 * MOST_RESERVE, recur)
            .unwrap_or_else(|cause| std::panic::resume_unwind(Box::new(cause)))
    }
    if room() == Room::Enough { recur() } else { grow(recur) }
}

/// Runs one level of a recursion that may have no end, or gives `None` if the stack is used up.
/// If the room on this stack cannot be measured, the recursion moves to a new one.
#[inline]
pub(crate) fn within_room<T>(recur: impl FnOnce() -> T) -> Option<T> {
    match room() {
        Room::Enough => Some(recur()),
        Room::UsedUp => None,
        Room::Unreliable => on_stack(USUAL_STACK_BYTES, recur).ok(),
    }
}
