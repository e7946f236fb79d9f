//! `let/ec`, escape, suspend and extend for plain Rust closures. No Scheme is involved.
//!
//! | Scheme | Rust |
//! | --- | --- |
//! | `(let/ec e body)` | [`let_ec`]`(\|mark\| body)` |
//! | `(escape e value)` | [`Mark::escape`] |
//! | `(suspend (d e) ...)` | [`Mark::suspend`], and the arm for [`Outcome::Suspended`] |
//! | `(extend d value)` | [`Continuation::extend`] |
//!
//! ```
//! use segue::native::{Outcome, let_ec};
//!
//! let mut outcome = let_ec(|mark| {
//!     // SAFETY: these frames borrow nothing from the thread.
//!     ["width", "height"].map(|side| unsafe { mark.suspend(side) })
//! });
//! let sides = loop {
//!     match outcome {
//!         Outcome::Suspended(question, rest) => outcome = rest.extend(question.len()),
//!         Outcome::Returned(sides) => break sides,
//!     }
//! };
//! assert_eq!(sides, [5, 6]);
//! ```
//!
//! Rust frames cannot move, so each body runs on a stack of its own, with a guard below it, and a
//! continuation is extended at most once.
//!
//! # Unwinding
//!
//! Escaping, or dropping a continuation, unwinds the frames as a panic would, the innermost first,
//! but calls no panic hook. So it poisons a locked mutex, and it aborts the process if a destructor
//! panics, or if the frames are those of a destructor that unwinding has called. A `catch_unwind`
//! in the body only delays it: the mark stays dead, and the next use of it unwinds again.
//!
//! With `panic = "abort"` nothing can unwind, so those frames and their stacks are leaked.
//!
//! # Borrows from the thread
//!
//! [`LocalKey::with`](std::thread::LocalKey::with) lends a thread-local to a closure, and is sound
//! because the closure returns before the thread ends. Paused frames break that order, and neither
//! the compiler nor Segue can see what they hold. So whatever pauses frames is `unsafe`, and its
//! caller promises that **none of those frames is inside a call that borrows from the thread**:
//!
//! - `LocalKey::with`, or a similar method such as `with_borrow`;
//! - a call that sets or lends a scoped thread-local, as those of the crate `scoped-tls` do;
//! - [`process::exit`](std::process::exit), which destroys the thread-locals.
//!
//! Such a call that has returned does no harm, and nor does one outside the paused frames. They may
//! be inside [`thread::scope`](std::thread::scope), whose threads can then borrow only from the
//! frames themselves. Extending, dropping and forgetting them is safe, even while the thread ends.
//!
//! No check on extending or dropping could replace that promise. Here the frames never run
//! again, and yet the scoped thread would read `DATA` after it has been freed:
//!
//! ```compile_fail,E0133
//! use segue::native::{Mark, let_ec};
//!
//! thread_local!(static DATA: Vec<u8> = vec![7]);
//! std::thread::spawn(|| {
//!     std::mem::forget(let_ec(|mark: Mark<(), ()>| {
//!         DATA.with(|data| std::thread::scope(|scope| {
//!             scope.spawn(|| loop { println!("{data:?}") });
//!             mark.suspend(())
//!         }))
//!     }))
//! });
//! ```

mod body_stack;
#[cfg(feature = "capi")]
pub(crate) mod c_body;
mod continuation;
mod guard;
mod mark;
pub(crate) mod memcheck;
mod registry;
mod room;
mod rust_body;
mod scope;
mod stack;

use std::convert::Infallible;
use std::io;

pub use continuation::Continuation;
pub(crate) use guard::{GUARD_BYTES, install_guard};
pub use mark::Mark;
pub(crate) use room::{
    LEAST_MEASURED_BYTES, Room, USUAL_STACK_BYTES, declare_room, on_stack, on_unpooled_stack, room,
    with_room, within_room,
};
pub(crate) use rust_body::hiding_marks;
pub use scope::{Scope, ScopedContinuation, ScopedOutcome, scope};
pub(crate) use stack::Stack;

/// The size of the stack that [`let_ec`] gives a body. Only the pages that it touches cost memory.
pub(crate) const STACK_BYTES: usize = USUAL_STACK_BYTES;

/// How control came back to a [`let_ec`] or an [`extend`](Continuation::extend).
///
/// `R` is what the body returns, `Y` what it suspends with, and `I` what it is extended with. By
/// default it cannot suspend, and one pattern is enough:
///
/// ```
/// use segue::native::{Outcome, let_ec};
///
/// let outcome: Outcome<i32> = let_ec(|_| 7);
/// let Outcome::Returned(seven) = outcome;
/// assert_eq!(seven, 7);
/// ```
#[derive(Debug)]
#[must_use = "dropping a suspended body abandons it"]
pub enum Outcome<R, Y = Infallible, I = ()> {
    /// The body returned this value, or escaped with it.
    Returned(R),
    /// The body suspended with this value, and the continuation is the rest of it.
    Suspended(Y, Continuation<R, Y, I>),
}

/// Pushes a mark and runs `body` inside it, until it returns, escapes or suspends.
///
/// ```
/// use segue::native::{Mark, Outcome, let_ec};
///
/// let Outcome::Returned(product) = let_ec(|mark: Mark<u64>| {
///     [u64::MAX, 0, 2].iter().map(|&n| if n == 0 { mark.escape(0) } else { n }).product()
/// });
/// assert_eq!(product, 0);
/// ```
///
/// The body owns what it uses. If it could borrow, forgetting its continuation would end the
/// borrow while its frames, or a scoped thread that they started, still held it. A body in a
/// [`scope()`] may borrow.
///
/// ```compile_fail,E0373
/// use segue::native::{Mark, let_ec};
///
/// let text = String::from("borrowed");
/// let _ = let_ec(|_: Mark<usize>| text.len());
/// ```
///
/// # Panics
///
/// If the body does, with its payload, or if there is no memory for its stack, of 8 MiB.
#[track_caller]
pub fn let_ec<R: 'static, Y: 'static, I: 'static>(
    body: impl FnOnce(Mark<R, Y, I>) -> R + 'static,
) -> Outcome<R, Y, I> {
    try_let_ec(STACK_BYTES, body).expect("no memory for a stack")
}

/// [`let_ec`] on a stack of at least `stack_bytes`. Overflowing it ends the process.
///
/// ```
/// use segue::native::{Mark, Outcome, try_let_ec};
///
/// fn depth(n: u32) -> u32 {
///     if n == 0 { 0 } else { 1 + std::hint::black_box(depth(n - 1)) }
/// }
/// let Outcome::Returned(n) = try_let_ec(64 << 20, |_: Mark<u32>| depth(100_000))?;
/// assert_eq!(n, 100_000);
/// assert!(try_let_ec(usize::MAX, |_: Mark<()>| ()).is_err());
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
///
/// If the kernel refuses the stack or its guard. The body has then not run.
pub fn try_let_ec<R: 'static, Y: 'static, I: 'static>(
    stack_bytes: usize,
    body: impl FnOnce(Mark<R, Y, I>) -> R + 'static,
) -> io::Result<Outcome<R, Y, I>> {
    let stack = Stack::new(stack_bytes)?;
    // SAFETY: the body and its types are `'static`.
    Ok(unsafe { Continuation::start(stack, body) })
}
