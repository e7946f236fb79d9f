//! Time limits on calls from the host.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::clock::Clock;
use super::{Engine, Result};

/// Puts the outer deadline back, however its scope ends.
struct Scope<'a> {
    clock: &'a Clock,
    outer: Option<Instant>,
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        self.clock.set_deadline(self.outer).ok();
    }
}

impl Engine {
    /// Runs `work`. Once `limit` has passed, whatever this engine is doing for it ends with
    /// [`TimedOut`](super::ErrorKind::TimedOut), as by [`terminate`](super::Interrupter::terminate). No
    /// call after `work` is affected. Limits nest, and the earliest counts.
    ///
    /// ```
    /// # use {segue::{Engine, ErrorKind}, std::time::Duration};
    /// let engine = Engine::new()?;
    /// let spun = engine.within(Duration::from_millis(5), || engine.eval::<()>("(let spin () (spin))"));
    /// assert_eq!(spun.unwrap_err().kind(), ErrorKind::TimedOut);
    /// assert_eq!(engine.eval::<i64>("(+ 1 1)")?, 2);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn within<T>(&self, limit: Duration, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let clock = self.clock();
        let scope = Scope { clock, outer: clock.deadline() };
        clock
            .set_deadline(scope.outer.into_iter().chain(Instant::now().checked_add(limit)).min())?;
        work()
    }

    pub(crate) fn clock(&self) -> &Arc<Clock> {
        self.shared.clock.get_or_init(|| Clock::new(self.interrupter()))
    }
}
