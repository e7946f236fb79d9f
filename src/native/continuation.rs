//! Starts, extends and abandons Rust bodies.

use std::fmt;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::rc::Rc;

use corosensei::{Coroutine, CoroutineResult};

use super::mark::Exit;
use super::rust_body::{Registration, RustBody};
use super::{Mark, Outcome, Stack};

/// The frames of a suspended body, with its mark and every mark inside it.
///
/// Dropping it abandons them and runs their destructors. See [unwinding](super#unwinding).
///
/// ```
/// use segue::native::{Mark, let_ec};
/// use std::rc::Rc;
///
/// let ours = Rc::new(());
/// let theirs = ours.clone();
/// let suspended = let_ec(move |mark: Mark<(), ()>| {
///     let _held = theirs;
///     // SAFETY: these frames borrow nothing from the thread.
///     unsafe { mark.suspend(()) };
/// });
/// assert_eq!(Rc::strong_count(&ours), 2);
/// drop(suspended);
/// assert_eq!(Rc::strong_count(&ours), 1);
/// ```
///
/// The frames may hold anything, so it stays on its thread:
///
/// ```compile_fail,E0277
/// fn send(rest: segue::native::Continuation<(), (), ()>) {
///     std::thread::spawn(move || drop(rest));
/// }
/// ```
pub struct Continuation<R, Y, I = ()>(Box<Frames<R, Y, I>>);

/// The input is `MaybeUninit` because the first `resume` only starts the body, and has no value.
type BodyCoroutine<R, Y, I> = Coroutine<MaybeUninit<I>, Exit<R, Y>, R, Stack>;

struct Frames<R, Y, I> {
    coroutine: ManuallyDrop<BodyCoroutine<R, Y, I>>,
    record: Rc<RustBody>,
}

impl<R, Y, I> Continuation<R, Y, I> {
    /// # Safety
    /// Whatever `body`, `R`, `Y` and `I` borrow stays valid until `body` has returned or been unwound.
    pub(super) unsafe fn start(
        stack: Stack,
        body: impl FnOnce(Mark<R, Y, I>) -> R,
    ) -> Outcome<R, Y, I> {
        let record = RustBody::new(stack.addresses());
        let inside = record.clone();
        // corosensei copies the closure to the stack, and refuses one of more than a kilobyte.
        let body = Box::new(body);
        let run = move |yielder: &_, _| {
            let _registration = Registration::of(&inside);
            // SAFETY: `yielder` and `inside` both belong to this coroutine. After this first entry
            // only `extend` resumes it, always with a value.
            body(unsafe { Mark::new(inside, yielder) })
        };
        // SAFETY: the caller's promise.
        let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, run) };
        let frames = Frames { coroutine: ManuallyDrop::new(coroutine), record };
        Continuation(Box::new(frames)).enter(MaybeUninit::uninit())
    }

    /// Puts the frames back on top of the caller's, and returns `value` from their
    /// [`suspend`](Mark::suspend). They run until the body returns, escapes or suspends again.
    ///
    /// ```
    /// use segue::native::{Outcome, let_ec};
    ///
    /// // SAFETY: these frames borrow nothing from the thread.
    /// let outcome = let_ec(|mark| i32::saturating_add(1, unsafe { mark.suspend(()) }));
    /// let Outcome::Suspended((), add_one) = outcome else { unreachable!() };
    /// assert!(matches!(add_one.extend(2), Outcome::Returned(3)));
    /// ```
    ///
    /// That uses the continuation up:
    ///
    /// ```compile_fail,E0382
    /// fn twice(rest: segue::native::Continuation<(), (), ()>) {
    ///     let _ = (rest.extend(()), rest.extend(()));
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// If the body does, with its payload.
    #[inline]
    pub fn extend(self, value: I) -> Outcome<R, Y, I> {
        self.enter(MaybeUninit::new(value))
    }

    #[inline]
    fn enter(mut self, input: MaybeUninit<I>) -> Outcome<R, Y, I> {
        self.0.record.enter();
        match self.0.coroutine.resume(input) {
            CoroutineResult::Yield(Exit::Suspend(value)) => Outcome::Suspended(value, self),
            // An escape is a suspension that is abandoned at once, so no `catch_unwind` can undo it.
            CoroutineResult::Yield(Exit::Escape(value)) | CoroutineResult::Return(value) => {
                drop(self);
                Outcome::Returned(value)
            }
        }
    }
}

impl<R, Y, I> Drop for Frames<R, Y, I> {
    fn drop(&mut self) {
        // Frames that cannot be unwound may hold pinned values, so their stack is never reused.
        if cfg!(panic = "unwind") || self.coroutine.done() {
            // SAFETY: `self` is being dropped, so nothing reads `self.coroutine` again.
            let mut coroutine = unsafe { ManuallyDrop::take(&mut self.coroutine) };
            self.record.is_abandoned.set(true);
            self.record.enter();
            // Dropping the coroutine would unwind it too, but would turn a panic into an abort.
            coroutine.force_unwind();
        }
    }
}

impl<R, Y, I> fmt::Debug for Continuation<R, Y, I> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Continuation").finish_non_exhaustive()
    }
}
