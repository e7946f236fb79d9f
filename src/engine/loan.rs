//! A cell whose user can hand it on while still holding it.
//!
//! A call from the host holds the runtime, and calls a host function, which needs it too. So the
//! holder lends its own reference back to the cell for that long. At any moment one reference is
//! usable, and it derives from those before it.

use std::cell::Cell;
use std::ptr::NonNull;

pub struct Loan<T> {
    /// None while someone holds it.
    available: Cell<Option<NonNull<T>>>,
    owned: Cell<Option<NonNull<T>>>,
    /// How many calls of [`Loan::with`] are under way.
    depth: Cell<usize>,
    /// A holder has panicked, so the value may be in any state.
    is_broken: Cell<bool>,
}

/// Runs when a scope ends, however it does.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    #[inline]
    fn drop(&mut self) {
        self.0();
    }
}

impl<T> Loan<T> {
    pub fn empty() -> Self {
        let (available, owned, depth, is_broken) = Default::default();
        Self { available, owned, depth, is_broken }
    }

    /// The value stays until [`Loan::clear`].
    pub fn fill(&self, value: Box<T>) {
        assert!(self.owned.get().is_none() && self.depth.get() == 0);
        self.owned.set(Some(NonNull::from(Box::leak(value))));
        self.available.set(self.owned.get());
    }

    /// Drops the value, unless a holder will never finish.
    pub fn clear(&self) {
        if let (0, Some(value)) = (self.depth.get(), self.owned.take()) {
            self.available.set(None);
            // SAFETY: `fill` leaked this box, nobody holds it, and it can no longer be taken.
            drop(unsafe { Box::from_raw(value.as_ptr()) });
        }
    }

    /// None if the value is held, broken or gone.
    #[inline]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        let mut value = self.available.take().filter(|_| !self.is_broken.get())?;
        self.depth.update(|depth| depth + 1);
        let has_finished = Cell::new(false);
        let _end = Finally(|| {
            self.depth.update(|depth| depth - 1);
            self.is_broken.update(|is_broken| is_broken || !has_finished.get());
        });
        // SAFETY: the pointer is that of the box, or of a reference that `lend` has set aside. It
        // has been taken out, so there is no other user until `work` ends or lends it.
        let result = work(unsafe { value.as_mut() });
        has_finished.set(true);
        self.available.set(Some(value));
        Some(result)
    }

    /// Makes the holder's reference available for as long as `work` runs.
    #[inline]
    pub fn lend<R>(&self, value: &mut T, work: impl FnOnce() -> R) -> R {
        let depth = self.depth.get();
        self.available.set(Some(NonNull::from(value)));
        let _end = Finally(|| {
            if self.depth.get() != depth {
                interleaved();
            }
            self.available.set(None);
        });
        work()
    }

    /// Whether nobody holds the value, and it can be used.
    pub fn is_idle(&self) -> bool {
        self.depth.get() == 0 && self.available.get().is_some() && !self.is_broken()
    }

    pub fn is_gone(&self) -> bool {
        self.owned.get().is_none()
    }

    pub fn depth(&self) -> usize {
        self.depth.get()
    }

    #[inline]
    pub fn is_broken(&self) -> bool {
        self.is_broken.get()
    }
}

/// A borrower is suspended on some coroutine and still holds the value, so the lender cannot go on
/// and cannot unwind.
#[cold]
fn interleaved() -> ! {
    eprintln!(
        "segue: a host function ended while a later call of its engine was suspended on another \
         coroutine; use a suspendable function instead"
    );
    std::process::abort()
}
