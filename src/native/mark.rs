//! Marks, through which a body escapes or suspends.

use std::convert::Infallible;
use std::fmt;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::rc::Rc;

use corosensei::Yielder;

use super::rust_body::RustBody;

/// Why an unfinished body switched back to its extender, the frame that started or extended it.
pub(super) enum Exit<R, Y> {
    Escape(R),
    Suspend(Y),
}

/// Names a [`let_ec`](super::let_ec) whose body returns `R`, suspends with `Y` and is extended
/// with `I`.
///
/// A mark can be cloned, stored, and used from inside other marks:
///
/// ```
/// use segue::native::{Mark, Outcome, let_ec};
///
/// let outcome = let_ec(|outer| {
///     let Outcome::Returned(n) = let_ec(move |inner: Mark<i32>| {
///         // SAFETY: these frames borrow nothing from the thread.
///         inner.escape(unsafe { outer.suspend(()) })
///     });
///     n + 1
/// });
/// let Outcome::Suspended((), both) = outcome else { unreachable!() };
/// assert!(matches!(both.extend(41), Outcome::Returned(42)));
/// ```
///
/// It stays on its thread:
///
/// ```compile_fail,E0277
/// use segue::native::{Mark, let_ec};
///
/// let _ = let_ec(|mark: Mark<()>| _ = std::thread::spawn(move || mark.is_live()));
/// ```
///
/// ```compile_fail,E0277
/// use segue::native::{Mark, let_ec};
///
/// let _ = let_ec(|mark: Mark<()>| std::thread::scope(|scope| _ = scope.spawn(|| mark.is_live())));
/// ```
pub struct Mark<R, Y = Infallible, I = ()> {
    body: Rc<RustBody>,
    /// Points into the body's stack, so it dangles once the body has finished.
    yielder: NonNull<Yielder<MaybeUninit<I>, Exit<R, Y>>>,
}

impl<R, Y, I> Mark<R, Y, I> {
    /// # Safety
    /// `yielder` belongs to the coroutine that runs `body`, and every input that resumes that
    /// coroutine after a suspension is initialised.
    pub(super) unsafe fn new(
        body: Rc<RustBody>,
        yielder: &Yielder<MaybeUninit<I>, Exit<R, Y>>,
    ) -> Self {
        Mark { body, yielder: NonNull::from(yielder) }
    }

    /// Leaves the body for good: runs the destructors of the frames up to the mark, and makes
    /// `value` its result. See [unwinding](super#unwinding). With `panic = "abort"` this is `unsafe`,
    /// as [`suspend`](Self::suspend) is.
    ///
    /// ```
    /// use segue::native::{Mark, Outcome, let_ec};
    ///
    /// let Outcome::Returned(found) = let_ec(|mark: Mark<Option<u32>>| {
    ///     (1..100).for_each(|n| if n * n > 50 { mark.escape(Some(n)) });
    ///     None
    /// });
    /// assert_eq!(found, Some(8));
    /// ```
    ///
    /// # Panics
    ///
    /// If the mark is not [live](Self::is_live).
    #[cfg(panic = "unwind")]
    #[track_caller]
    pub fn escape(&self, value: R) -> ! {
        // SAFETY: `Continuation::enter` unwinds the frames as soon as it sees `Escape`, so their
        // borrows from the thread end in order.
        unsafe { self.leave(Exit::Escape(value)) };
        unreachable!("a body that escapes is never extended")
    }

    /// Leaves the body for good, and makes `value` its result. With `panic = "abort"` nothing can
    /// unwind, so the frames up to the mark stay paused for ever.
    ///
    /// # Safety
    ///
    /// As for [`suspend`](Self::suspend).
    ///
    /// # Panics
    ///
    /// If the mark is not [live](Self::is_live).
    #[cfg(not(panic = "unwind"))]
    #[track_caller]
    pub unsafe fn escape(&self, value: R) -> ! {
        // SAFETY: the caller promises that the frames borrow nothing from the thread.
        unsafe { self.leave(Exit::Escape(value)) };
        unreachable!("a body that escapes is never extended")
    }

    /// Pauses the frames up to the mark, which come out with `value` as [`Outcome::Suspended`].
    /// Returns what they are extended with.
    ///
    /// ```
    /// use segue::native::{Outcome, let_ec};
    ///
    /// // SAFETY: these frames borrow nothing from the thread.
    /// let outcome = let_ec(|mark| unsafe { mark.suspend("ping") });
    /// let Outcome::Suspended(ping, rest) = outcome else { unreachable!() };
    /// assert_eq!(ping, "ping");
    /// assert!(matches!(rest.extend("pong"), Outcome::Returned("pong")));
    /// ```
    ///
    /// The value outlives the frames, so it cannot borrow from them:
    ///
    /// ```compile_fail,E0597
    /// let _ = segue::native::let_ec(|mark| {
    ///     let local = 1;
    ///     let () = unsafe { mark.suspend(&local) };
    /// });
    /// ```
    ///
    /// # Safety
    ///
    /// No frame between the mark and this call, in the bodies of inner marks too, is inside
    /// `LocalKey::with` or another call that [borrows from the thread](super#borrows-from-the-thread).
    /// Another thread-local's destructor could drop these frames once `DATA` has gone:
    ///
    /// ```compile_fail,E0133
    /// use segue::native::{Mark, let_ec};
    ///
    /// thread_local!(static DATA: Vec<u8> = vec![7]);
    /// let _ = let_ec(|mark: Mark<(), ()>| DATA.with(|_data| mark.suspend(())));
    /// ```
    ///
    /// # Panics
    ///
    /// If the mark is not [live](Self::is_live).
    ///
    /// [`Outcome::Suspended`]: super::Outcome::Suspended
    #[inline]
    #[track_caller]
    pub unsafe fn suspend(&self, value: Y) -> I {
        // SAFETY: the caller promises that the frames borrow nothing from the thread.
        unsafe { self.leave(Exit::Suspend(value)) }
    }

    /// Whether the caller runs inside the mark's body. This is false while the body is suspended,
    /// once it has finished or is being abandoned, and from a coroutine of some other kind.
    ///
    /// ```
    /// use segue::native::{Mark, Outcome, let_ec};
    ///
    /// struct Leaked(Mark<Leaked>);
    ///
    /// let Outcome::Returned(Leaked(mark)) = let_ec(|mark| {
    ///     assert!(mark.is_live());
    ///     Leaked(mark)
    /// });
    /// assert!(!mark.is_live());
    /// ```
    pub fn is_live(&self) -> bool {
        !self.body.is_abandoned.get() && self.body.encloses_caller()
    }

    /// # Safety
    /// As for [`Self::suspend`], unless the frames are unwound at once.
    #[inline]
    #[track_caller]
    unsafe fn leave(&self, exit: Exit<R, Y>) -> I {
        // An abandoned body gets here if it has caught the unwinding. It may switch out, because
        // `force_unwind` in `Frames::drop` then unwinds it again.
        assert!(self.body.encloses_caller(), "the mark is not in the current continuation");
        // SAFETY: the assertion shows that the caller is inside the body, so the yielder is still on
        // the body's stack and the extender is waiting. If the caller is on an inner body's stack,
        // corosensei saves that stack pointer and resumes at it.
        let input = unsafe { self.yielder.as_ref() }.suspend(exit);
        // SAFETY: the caller of `new` promised that every input after a suspension is initialised.
        unsafe { input.assume_init() }
    }
}

impl<R, Y, I> Clone for Mark<R, Y, I> {
    fn clone(&self) -> Self {
        Mark { body: self.body.clone(), yielder: self.yielder }
    }
}

impl<R, Y, I> fmt::Debug for Mark<R, Y, I> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Mark").field("is_live", &self.is_live()).finish()
    }
}
