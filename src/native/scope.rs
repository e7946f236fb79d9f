//! Bodies that borrow from their caller.
//!
//! A scope knows the frames of each of its bodies, even if their continuation has been forgotten,
//! and unwinds those that remain before it ends. So no frame outlives what it borrows.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::{Rc, Weak};
use std::{fmt, io, process};

use super::{Continuation, Mark, Outcome, STACK_BYTES, Stack};

/// Runs `work`, whose bodies may borrow whatever outlives this call.
///
/// ```
/// use segue::native::{Mark, ScopedOutcome, scope};
///
/// let (text, mut words) = (String::from("to be"), Vec::new());
/// scope(|scope| {
///     let mut outcome = scope.let_ec(|mark: Mark<(), &str>| {
///         // SAFETY: these frames borrow nothing from the thread.
///         text.split(' ').for_each(|word| unsafe { mark.suspend(word) })
///     });
///     while let ScopedOutcome::Suspended(word, rest) = outcome {
///         words.push(word);
///         outcome = rest.extend(());
///     }
/// });
/// assert_eq!(words, ["to", "be"]);
/// ```
///
/// A body that is still suspended when `work` ends is abandoned, and its continuation cannot leave:
///
/// ```compile_fail
/// use segue::native::{Mark, scope};
///
/// let _outcome = scope(|scope| scope.let_ec(|_: Mark<(), ()>| ()));
/// ```
///
/// Nor can a body borrow what ends sooner than the scope:
///
/// ```compile_fail,E0373
/// use segue::native::{Mark, scope};
///
/// scope(|scope| {
///     let local = String::new();
///     std::mem::forget(scope.let_ec(|_: Mark<usize, ()>| local.len()));
/// });
/// ```
///
/// With `panic = "abort"` nothing can unwind, so every body must have returned by the end of the
/// scope. If one has escaped or is suspended, the process aborts.
pub fn scope<'env, T>(work: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T) -> T {
    let scope = Scope { bodies: RefCell::default(), unfinished: Rc::new(()), env: PhantomData };
    let result = catch_unwind(AssertUnwindSafe(|| work(&scope)));
    let mut panics = Vec::new();
    while let Some(body) = scope.take_newest() {
        panics.extend(catch_unwind(AssertUnwindSafe(|| body.abandon())).err());
    }
    if Rc::strong_count(&scope.unfinished) > 1 {
        eprintln!("segue: a scope has ended with a body that cannot be unwound");
        process::abort();
    }
    match (result, panics.into_iter().next()) {
        (Err(panic), _) | (_, Some(panic)) => resume_unwind(panic),
        (Ok(value), None) => value,
    }
}

/// Starts bodies that may borrow for `'env`. See [`scope()`].
pub struct Scope<'scope, 'env: 'scope> {
    bodies: RefCell<Vec<Weak<dyn Abandon + 'scope>>>,
    /// The oldest frame of each body holds one of these.
    unfinished: Rc<()>,
    env: PhantomData<&'env mut &'env ()>,
}

/// As [`Outcome`], for a body in a [`scope()`].
#[derive(Debug)]
#[must_use = "dropping a suspended body abandons it"]
pub enum ScopedOutcome<'scope, R, Y = Infallible, I = ()> {
    /// The body returned this value, or escaped with it.
    Returned(R),
    /// The body suspended with this value, and the continuation is the rest of it.
    Suspended(Y, ScopedContinuation<'scope, R, Y, I>),
}

/// As [`Continuation`], for a body in a [`scope()`].
pub struct ScopedContinuation<'scope, R, Y, I = ()> {
    berth: Rc<Berth<R, Y, I>>,
    scope: PhantomData<&'scope ()>,
}

/// Where the frames wait. It is empty while they run.
type Berth<R, Y, I> = Cell<Option<Continuation<R, Y, I>>>;

trait Abandon {
    fn abandon(&self);
}

impl<R, Y, I> Abandon for Berth<R, Y, I> {
    fn abandon(&self) {
        drop(self.take());
    }
}

impl<'scope> Scope<'scope, '_> {
    /// As [`let_ec`](super::let_ec), for a body that borrows.
    ///
    /// # Panics
    ///
    /// If the body does, with its payload, or if there is no memory for its stack.
    #[track_caller]
    pub fn let_ec<R: 'scope, Y: 'scope, I: 'scope>(
        &'scope self,
        body: impl FnOnce(Mark<R, Y, I>) -> R + 'scope,
    ) -> ScopedOutcome<'scope, R, Y, I> {
        self.try_let_ec(STACK_BYTES, body).expect("no memory for a stack")
    }

    /// As [`try_let_ec`](super::try_let_ec), for a body that borrows.
    ///
    /// # Errors
    ///
    /// If the kernel refuses the stack or its guard. The body has then not run.
    pub fn try_let_ec<R: 'scope, Y: 'scope, I: 'scope>(
        &'scope self,
        stack_bytes: usize,
        body: impl FnOnce(Mark<R, Y, I>) -> R + 'scope,
    ) -> io::Result<ScopedOutcome<'scope, R, Y, I>> {
        let stack = Stack::new(stack_bytes)?;
        let berth = Rc::new(Berth::<R, Y, I>::new(None));
        self.add(Rc::downgrade(&berth) as _);
        let unfinished = self.unfinished.clone();
        let counted = move |mark| {
            let _unfinished = unfinished;
            body(mark)
        };
        // SAFETY: the body and its types are valid for `'scope`, and `scope` does not end while any
        // frame holds `unfinished`.
        let outcome = unsafe { Continuation::start(stack, counted) };
        Ok(ScopedContinuation { berth, scope: PhantomData }.keep(outcome))
    }

    fn add(&self, body: Weak<dyn Abandon + 'scope>) {
        let mut bodies = self.bodies.borrow_mut();
        // A scope may start any number of bodies, so it forgets those that have ended.
        if bodies.len() == bodies.capacity() {
            bodies.retain(|body| body.strong_count() > 0);
            let remaining = bodies.len();
            bodies.reserve(remaining);
        }
        bodies.push(body);
    }

    fn take_newest(&self) -> Option<Rc<dyn Abandon + 'scope>> {
        let mut bodies = self.bodies.borrow_mut();
        std::iter::from_fn(|| bodies.pop()).find_map(|body| body.upgrade())
    }
}

impl<'scope, R, Y, I> ScopedContinuation<'scope, R, Y, I> {
    /// As [`Continuation::extend`].
    ///
    /// # Panics
    ///
    /// If the body does, with its payload. Also if the scope is ending and has already abandoned
    /// the body, which only the destructors of its other bodies can see.
    #[inline]
    pub fn extend(self, value: I) -> ScopedOutcome<'scope, R, Y, I> {
        let rest = self.berth.take().expect("the scope has abandoned this body");
        self.keep(rest.extend(value))
    }

    #[inline]
    fn keep(self, outcome: Outcome<R, Y, I>) -> ScopedOutcome<'scope, R, Y, I> {
        match outcome {
            Outcome::Returned(value) => ScopedOutcome::Returned(value),
            Outcome::Suspended(value, rest) => {
                self.berth.set(Some(rest));
                ScopedOutcome::Suspended(value, self)
            }
        }
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Scope").finish_non_exhaustive()
    }
}

impl<R, Y, I> fmt::Debug for ScopedContinuation<'_, R, Y, I> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("ScopedContinuation").finish_non_exhaustive()
    }
}
