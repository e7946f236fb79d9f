//! Ends a compilation that has been interrupted, or that takes too much memory.
//!
//! A library cannot see its own allocations, so each pass estimates what it builds. The reader and the
//! expander ask for the [`refusal`], and fail as they do for any error. Later passes cannot fail, so they
//! [`tick`], which unwinds to [`stoppable`]. With `panic = "abort"` they run to their end.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::interruption;

/// A tick stands for at most a few microseconds of work.
const TICKS_PER_LOOK: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Interrupted,
    OutOfMemory,
}

const UNLIMITED: isize = isize::MAX / 2;

thread_local! {
    /// The bytes that are left.
    static ROOM: Cell<isize> = const { Cell::new(UNLIMITED) };
    static TICKS_LEFT: Cell<u32> = const { Cell::new(TICKS_PER_LOOK) };
    static MAY_UNWIND: Cell<bool> = const { Cell::new(false) };
}

/// Puts a setting back, however its scope ends.
struct Restore<T: Copy + 'static>(&'static std::thread::LocalKey<Cell<T>>, T);

impl<T: Copy> Drop for Restore<T> {
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

/// Runs `work` with room of its own.
pub fn within<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    let _outer = Restore(&ROOM, ROOM.replace(bytes.min(UNLIMITED as usize) as isize));
    work()
}

/// For work that frees all that it builds.
pub fn briefly<T>(work: impl FnOnce() -> T) -> T {
    within(room(), work)
}

pub fn room() -> usize {
    ROOM.get().max(0) as usize
}

#[inline]
pub fn charge(bytes: usize) {
    ROOM.set(ROOM.get() - bytes as isize);
}

#[inline]
pub fn refund(bytes: usize) {
    ROOM.set(ROOM.get() + bytes as isize);
}

/// Why work that holds `uncharged` bytes more must end, if it must.
pub fn refusal(uncharged: usize) -> Option<Refusal> {
    if ROOM.get() < uncharged as isize {
        return Some(Refusal::OutOfMemory);
    }
    interruption::is_requested().then_some(Refusal::Interrupted)
}

/// Runs passes that may be cut short at any [`tick`].
pub fn stoppable<T>(work: impl FnOnce() -> T) -> Result<T, Refusal> {
    let _outer = Restore(&MAY_UNWIND, MAY_UNWIND.replace(cfg!(panic = "unwind")));
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|cause| *cause.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}

#[inline]
pub fn tick() {
    match TICKS_LEFT.get() {
        0 => look(),
        left => TICKS_LEFT.set(left - 1),
    }
}

/// Charges and ticks.
#[inline]
pub fn spend(bytes: usize) {
    charge(bytes);
    if ROOM.get() < 0 { look() } else { tick() }
}

#[cold]
fn look() {
    TICKS_LEFT.set(TICKS_PER_LOOK);
    if let Some(refusal) = refusal(0).filter(|_| MAY_UNWIND.get()) {
        resume_unwind(Box::new(refusal));
    }
}
