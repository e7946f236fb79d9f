//! The stack that the compiler runs on. Its passes recurse over trees as deep as `levels`.

use std::io;

use crate::native::{USUAL_STACK_BYTES, declare_room, on_stack, on_unpooled_stack};
use crate::runtime::{ErrorKind, Failure, Limits};

/// About twice what the hungriest pass takes for one level of a tree in a debug build.
const LEVEL_BYTES: usize = 8 << 10;

fn bytes() -> usize {
    (Limits::allowance() / 2).clamp(32 << 20, 512 << 20)
}

/// How deep a tree the stack has room for.
pub fn levels() -> usize {
    bytes() / LEVEL_BYTES
}

fn run<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    on_unpooled_stack(bytes(), work)
}

fn throw<T>(cause: io::Error) -> T {
    std::panic::resume_unwind(Box::new(cause))
}

/// Runs the whole command or built program, on a stack of its own if `ulimit -s` is less than usual.
pub fn with_usual_stack<T>(work: impl FnOnce() -> T) -> T {
    if Limits::process_stack() >= USUAL_STACK_BYTES {
        // Linux lets the arguments and the environment take a quarter at most.
        declare_room(USUAL_STACK_BYTES / 2);
        return work();
    }
    on_stack(USUAL_STACK_BYTES, work).unwrap_or_else(throw)
}

/// Runs `work` on the compiler's stack, for a command, which cannot go on without that stack. If
/// the stack cannot be mapped, this unwinds, as the collector does when memory runs out.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    run(work).unwrap_or_else(throw)
}

/// As `with_deep_stack`, for a running program or an engine, which can survive the failure.
pub fn try_with_deep_stack<T>(work: impl FnOnce() -> T) -> Result<T, Failure> {
    run(work).map_err(|cause| {
        let message = format!("out of memory: cannot map the compiler's stack: {cause}");
        Failure::plain(ErrorKind::Exhaustion, message, &[])
    })
}
