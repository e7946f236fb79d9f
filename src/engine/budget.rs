//! Limits what one conversion copies out of the heap, and lets it be interrupted.
//!
//! A script can share one part of a value many times, and each use becomes a copy in Rust. So a
//! conversion pays for whatever it allocates, however small the value is in the heap.

use std::cell::Cell;
use std::fmt::{self, Display};

use super::{Engine, Error, ErrorKind, FromScheme, Result, Value};
use crate::datum::Style;
use crate::runtime::{self, Mutator, Size, Stop};

/// The limit and the interrupts are checked each time that this much more has been spent.
const STRIDE_BYTES: usize = 64 << 10;
/// `write` stops here even if `max_memory` is more, since gigabytes of text take minutes.
const MOST_WRITTEN_BYTES: usize = 256 << 20;

/// Each [`Engine`] has its own, and so does the view of it that each host function gets.
#[derive(Default)]
pub(super) struct Budget {
    /// How many [`Meter`]s there are.
    depth: Cell<usize>,
    /// Since the oldest of them was made.
    spent: Cell<usize>,
}

impl Budget {
    /// Gives whether a check is due.
    #[inline]
    fn add(&self, bytes: usize) -> bool {
        let before = self.spent.replace(self.spent.get().saturating_add(bytes));
        before / STRIDE_BYTES != self.spent.get() / STRIDE_BYTES || before == usize::MAX
    }
}

/// A conversion that is under way.
pub(super) struct Meter<'a>(&'a Budget);

impl Drop for Meter<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.depth.update(|depth| depth - 1);
        if self.0.depth.get() == 0 {
            self.0.spent.set(0);
        }
    }
}

impl Engine {
    /// Begins a conversion, or a part of the one that is under way.
    #[inline]
    pub(super) fn meter(&self) -> Meter<'_> {
        self.budget.depth.update(|depth| depth + 1);
        Meter(&self.budget)
    }

    #[inline]
    pub(super) fn metered<T>(&self, convert: impl FnOnce() -> T) -> T {
        let _meter = self.meter();
        convert()
    }

    /// Converts with one budget, however many conversions the host's `from_scheme` makes.
    #[inline]
    pub(super) fn converted<T: FromScheme>(&self, value: Value) -> Result<T> {
        if T::IS_SCALAR {
            return T::from_scheme(value, self);
        }
        self.metered(|| T::from_scheme(value, self))
    }

    /// As [`Engine::inspect`], for a `look` that must [pay](Engine::pay) for what it copies.
    #[inline]
    pub(super) fn copy_out<T>(
        &self,
        value: &Value,
        expected: impl Display,
        look: impl FnOnce(&Mutator, runtime::Value) -> Option<Result<T>>,
    ) -> Result<T> {
        self.metered(|| self.inspect(value, expected, look)?)
    }

    /// For use inside [`Engine::copy_out`].
    #[inline]
    pub(super) fn pay(&self, runtime: &Mutator, bytes: usize) -> Result<()> {
        if self.budget.add(bytes) { self.check_budget(runtime) } else { Ok(()) }
    }

    /// For use inside [`Engine::metered`], while the runtime is not borrowed.
    #[inline]
    pub(super) fn spend(&self, bytes: usize) -> Result<()> {
        if self.budget.add(bytes) {
            self.with(|runtime| self.check_budget(runtime))?
        } else {
            Ok(())
        }
    }

    #[cold]
    fn check_budget(&self, runtime: &Mutator) -> Result<()> {
        if self.budget.spent.get() > runtime.limits.max_memory {
            return Err(Error::too_much_to_copy(runtime.limits.max_memory));
        }
        self.check_interrupts(runtime)
    }

    fn check_interrupts(&self, runtime: &Mutator) -> Result<()> {
        runtime.interrupts.take().map_err(|failure| match runtime.explain(failure) {
            Ok(interrupt) => Error::of(ErrorKind::Interrupted, interrupt.message),
            Err(stop) => {
                // The script could catch the error of a host function, so the request must stand.
                // One holder of the runtime is this conversion, and any other is running Scheme.
                if stop == Stop::Terminated && self.shared.runtime.depth() > 1 {
                    runtime.interrupts.terminate();
                }
                self.stopped(stop)
            }
        })
    }

    /// The characters of a string, a stride at a time so that a huge one can be interrupted.
    #[inline]
    pub(super) fn copy_text(&self, runtime: &Mutator, string: &[Cell<char>]) -> Result<String> {
        let mut text = String::with_capacity(string.len());
        for stride in string.chunks(STRIDE_BYTES) {
            let before = text.len();
            text.extend(stride.iter().map(Cell::get));
            self.pay(runtime, text.len() - before)?;
        }
        Ok(text)
    }

    pub(super) fn written(&self, value: &Value) -> Result<String> {
        self.copy_out(value, "a value", |runtime, it| {
            let mut page = Page { engine: self, runtime, text: String::new(), refusal: None };
            let printed =
                runtime.interrupts.watching(|| runtime.print(it, Style::Write, &mut page));
            Some(match (printed, page.refusal) {
                (Ok(()), _) => Ok(page.text),
                (Err(_), Some(refusal)) => Err(refusal),
                // The printer gives up by itself only for an interrupt.
                (Err(_), None) => self
                    .check_interrupts(runtime)
                    .and(Err(Error::of(ErrorKind::Interrupted, "interrupted"))),
            })
        })
    }

    #[cfg(feature = "capi")]
    pub(crate) fn max_memory(&self) -> Result<usize> {
        self.with(|runtime| runtime.limits.max_memory)
    }
}

impl Error {
    #[cold]
    pub(crate) fn too_much_to_copy(limit: usize) -> Self {
        let message =
            format!("out of memory: copies of Scheme's data are limited to {}", Size(limit));
        Self::of(ErrorKind::Exhausted, message)
    }
}

/// Text that is paid for as it is printed.
struct Page<'a> {
    engine: &'a Engine,
    runtime: &'a Mutator,
    text: String,
    refusal: Option<Error>,
}

impl fmt::Write for Page<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let paid = if self.text.len() + text.len() > MOST_WRITTEN_BYTES {
            Err(Error::too_much_to_copy(MOST_WRITTEN_BYTES))
        } else {
            self.engine.pay(self.runtime, text.len())
        };
        paid.map(|()| self.text.push_str(text)).map_err(|refusal| {
            self.refusal = Some(refusal);
            fmt::Error
        })
    }
}
