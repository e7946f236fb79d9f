//! References that a script may use for the length of a call.
//!
//! A loan must not end while its reference is in use. So loans and uses nest strictly: the frames
//! inside one cannot be suspended. Rust's marks are hidden there, and `Caller::call` refuses.

use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::fmt;
use std::ptr::NonNull;
use std::rc::Rc;

use super::host_data::short_name;
use super::{Engine, Error, ErrorKind, FromScheme, IntoScheme, Result, Value};
use crate::native::hiding_marks;

thread_local! {
    static NESTING: Cell<usize> = const { Cell::new(0) };
}

/// How many loans, and uses of them, are under way on this thread.
#[inline]
pub(super) fn nesting() -> usize {
    NESTING.with(Cell::get)
}

fn without_suspending<R>(work: impl FnOnce() -> R) -> R {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            NESTING.set(NESTING.get() - 1);
        }
    }
    NESTING.set(NESTING.get() + 1);
    let _leave = Leave;
    hiding_marks(work)
}

/// Host data that stands for a reference, which [`lend`] or [`lend_mut`] has lent.
///
/// A script or the host may keep it, but once the loan has ended every use is an error.
pub struct Lent<T: ?Sized>(Rc<Reference<T>>);

struct Reference<T: ?Sized> {
    /// None once the loan has ended. The cell is borrowed as the data are.
    pointer: RefCell<Option<NonNull<T>>>,
    is_mutable: bool,
}

/// Lends `data` for as long as `work` runs.
///
/// ```
/// # use segue::{Engine, Lent};
/// let (engine, scores) = (Engine::new()?, [3, 9, 4]);
/// engine.define_function("best", |_, (all,): (Lent<[i32]>,)| {
///     all.with(|all| all.iter().copied().max())
/// })?;
/// let best = engine.get("best")?;
/// assert_eq!(segue::lend(&scores[..], |all| engine.call::<i32>(&best, (all,)))?, 9);
/// # Ok::<(), segue::Error>(())
/// ```
pub fn lend<T: ?Sized, R>(data: &T, work: impl FnOnce(Lent<T>) -> R) -> R {
    // SAFETY: `data` is borrowed for this call, and the loan does not allow writing.
    unsafe { lend_pointer(data.into(), false, work) }
}

/// As [`lend`], and allows [`Lent::with_mut`].
///
/// ```
/// # use segue::{Engine, Lent};
/// let (engine, mut total) = (Engine::new()?, 1);
/// engine.define_function("add!", |_, (sum, n): (Lent<i32>, i32)| sum.with_mut(|sum| *sum += n))?;
/// let script = engine.eval("(lambda (sum) (add! sum 2) (add! sum 3))")?;
/// segue::lend_mut(&mut total, |sum| engine.call::<()>(&script, (sum,)))?;
/// assert_eq!(total, 6);
/// # Ok::<(), segue::Error>(())
/// ```
pub fn lend_mut<T: ?Sized, R>(data: &mut T, work: impl FnOnce(Lent<T>) -> R) -> R {
    // SAFETY: `data` is borrowed exclusively for this call.
    unsafe { lend_pointer(data.into(), true, work) }
}

/// # Safety
/// Until this returns, `pointer` may be used as a `&T`, or if `is_mutable` as a `&mut T`.
unsafe fn lend_pointer<T: ?Sized, R>(
    pointer: NonNull<T>,
    is_mutable: bool,
    work: impl FnOnce(Lent<T>) -> R,
) -> R {
    struct Recall<T: ?Sized>(Rc<Reference<T>>);
    impl<T: ?Sized> Drop for Recall<T> {
        fn drop(&mut self) {
            let Ok(mut pointer) = self.0.pointer.try_borrow_mut() else {
                eprintln!("segue: a loan ended while another library's coroutine was using it");
                std::process::abort()
            };
            *pointer = None;
        }
    }
    let recall = Recall(Rc::new(Reference { pointer: Some(pointer).into(), is_mutable }));
    without_suspending(|| work(Lent(recall.0.clone())))
}

impl<T: ?Sized> Lent<T> {
    /// Reads the data. The reference cannot leave the closure:
    ///
    /// ```compile_fail
    /// let _kept = segue::lend(&5, |five| five.with(|five| five));
    /// ```
    ///
    /// # Errors
    ///
    /// [`Misuse`](ErrorKind::Misuse), if the loan has ended or the data are being changed.
    pub fn with<R>(&self, read: impl FnOnce(&T) -> R) -> Result<R> {
        let borrow = self.0.pointer.try_borrow().map_err(|_| Self::refusal(IN_USE))?;
        let pointer = borrow.ok_or_else(|| Self::refusal(ENDED))?;
        // SAFETY: the loan has not ended. While `borrow` lasts it cannot, and nothing can write.
        Ok(without_suspending(|| read(unsafe { pointer.as_ref() })))
    }

    /// Changes the data.
    ///
    /// # Errors
    ///
    /// [`Misuse`](ErrorKind::Misuse), if the loan has ended, is from [`lend`], or is in use.
    pub fn with_mut<R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        let borrow = self.0.pointer.try_borrow_mut().map_err(|_| Self::refusal(IN_USE))?;
        let mut pointer = borrow.ok_or_else(|| Self::refusal(ENDED))?;
        if !self.0.is_mutable {
            return Err(Self::refusal("was lent only for reading"));
        }
        // SAFETY: the loan allows writing and has not ended. While `borrow` lasts it cannot, and
        // nothing else can use it.
        Ok(without_suspending(|| change(unsafe { pointer.as_mut() })))
    }

    #[cold]
    fn refusal(why: &str) -> Error {
        Error::of(ErrorKind::Misuse, format!("this {} {why}", short_name(type_name::<T>())))
    }
}

const ENDED: &str = "was lent for a call that has ended";
const IN_USE: &str = "is already in use";

impl<T: ?Sized> Clone for Lent<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> fmt::Debug for Lent<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lent").finish_non_exhaustive()
    }
}

impl<T: ?Sized + 'static> IntoScheme for Lent<T> {
    fn into_scheme(self, engine: &Engine) -> Result<Value> {
        engine.host_data(self.0, |_| format!("lent {}", short_name(type_name::<T>())))
    }
}

impl<T: ?Sized + 'static> FromScheme for Lent<T> {
    fn from_scheme(value: Value, engine: &Engine) -> Result<Self> {
        let expected = format_args!("lent data of the type {}", type_name::<T>());
        engine.inspect(&value, expected, |runtime, it| {
            runtime.heap.as_host_data(it)?.data.clone().downcast().ok().map(Self)
        })
    }
}
