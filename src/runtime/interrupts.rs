//! Stopping a running program from outside. A request sets a flag and raises the stack limit, so
//! the program's next stack check fails and notices the flag.

use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering, fence};

use super::memory::SharedContext;
use super::{ErrorKind, Failure, Stop};
use crate::datum::interruption;

// The bits of `Context::interrupt`. Most polls look only at the low byte, and cannot resume after
// finding a request there. So while `HELD` is set, requests gather in the upper half, where no poll
// sees them, until `release` makes them again.
const RAISE: u64 = 1;
const TERMINATE: u64 = 2;
const QUIT: u64 = 4;
/// Unlike the others, this stays until the host takes it back.
const EXPIRE: u64 = 8;
/// Only the polls that can resume see this.
const PAUSE: u64 = 1 << 8;
const WAITING_SHIFT: u32 = 32;
const HELD: u64 = 1 << 63;

/// The process has been asked to quit, and its program has yet to hear.
static QUIT_WAITS: AtomicBool = AtomicBool::new(false);

/// For a read that a signal has cut short: whether to fail, or to try again.
pub(super) fn check_quit() -> Result<(), Failure> {
    if QUIT_WAITS.load(Ordering::Relaxed) { Err(Failure::quit()) } else { Ok(()) }
}

/// Stops an engine's Scheme code. It may be used on any thread, or in a signal handler.
///
/// If a host function is running, the request takes effect when that function returns. If no Scheme
/// code is running, it takes effect in the next call. A [deadline](crate::Engine::within) never does.
///
/// ```
/// # use segue::{Engine, ErrorKind};
/// let engine = Engine::new()?;
/// let interrupter = engine.interrupter();
/// std::thread::spawn(move || interrupter.interrupt());
/// let error = engine.eval::<()>("(let spin () (spin))").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Interrupted);
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Interrupter(SharedContext);

impl Interrupter {
    /// Raises an error in the running code. Its cleanups run, and it may catch the error.
    ///
    /// ```
    /// # let engine = segue::Engine::new()?;
    /// let interrupter = engine.interrupter();
    /// engine.define_function("ring", move |_, ()| Ok(interrupter.interrupt()))?;
    /// let said: String = engine.eval("(guard (e (#t (error-object-message e)))
    ///                                   (ring) (let spin () (spin)))")?;
    /// assert_eq!(said, "interrupted");
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn interrupt(&self) {
        self.request(RAISE);
    }

    /// Ends the call from the host, running no handler and no cleanup. The engine stays usable. Its
    /// workers end too, and they do run their cleanups, for up to a second.
    ///
    /// ```
    /// # let engine = segue::Engine::new()?;
    /// let interrupter = engine.interrupter();
    /// engine.define_function("ring", move |_, ()| Ok(interrupter.terminate()))?;
    /// assert!(engine.eval::<()>("(guard (e (#t 0)) (ring) (let spin () (spin)))").is_err());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn terminate(&self) {
        self.request(TERMINATE);
    }

    /// Has the process's program run its cleanups and exit.
    #[cfg(feature = "cli")]
    pub(crate) fn quit(&self) {
        QUIT_WAITS.store(true, Ordering::Relaxed);
        self.dismiss();
    }

    /// The same for a worker.
    pub(super) fn dismiss(&self) {
        self.request(QUIT);
    }

    /// Ends every call from the host, until [`Interrupter::renew`].
    pub(crate) fn expire(&self) {
        self.request(EXPIRE);
    }

    /// Only the engine's own thread may call this, since compiled code must find any request that it
    /// has polled.
    pub(crate) fn renew(&self) {
        self.0.interrupt.update(|word| word & !(EXPIRE | EXPIRE << WAITING_SHIFT));
    }

    fn request(&self, bits: u64) {
        self.flag(bits);
        self.wake();
    }

    /// Ends the wait of an idle scheduler.
    pub(super) fn wake(&self) {
        if let Some(waker) = self.0.waker.get() {
            waker.wake().ok();
        }
    }

    fn flag(&self, bits: u64) {
        let shift = |word| if word & HELD == 0 { 0 } else { WAITING_SHIFT };
        self.0.interrupt.update(|word| word | bits << shift(word));
        // Code whose stack check fails on the new limit must also see the request's flag.
        fence(Ordering::SeqCst);
        self.0.stack_limit.set(u64::MAX);
    }
}

/// The runtime's own side.
impl Interrupter {
    pub(super) fn new(context: SharedContext) -> Self {
        Self(context)
    }

    /// Has each request end the wait of an idle scheduler too.
    pub(super) fn wake_with(&self, waker: mio::Waker) {
        self.0.waker.get_or_init(|| waker);
        // A request that has missed the waker has set a flag that the first wait will see.
        fence(Ordering::SeqCst);
    }

    /// Runs work that polls [`interruption::is_requested`]. If it gives up, [`Interrupter::take`]
    /// says why.
    pub(crate) fn watching<T>(&self, work: impl FnOnce() -> T) -> T {
        let context = self.0.clone();
        interruption::watching(Rc::new(move || context.is_interrupted()), work)
    }

    /// Clears a pending interrupt, and fails with it.
    pub(crate) fn take(&self) -> Result<(), Failure> {
        if !self.0.is_interrupted() {
            return Ok(());
        }
        Err(match self.0.interrupt.update(|word| word & (EXPIRE | PAUSE)) & !PAUSE {
            bits if bits & EXPIRE != 0 => Stop::TimedOut.into(),
            RAISE => Failure::plain(ErrorKind::Interrupt, "interrupted", &[]),
            bits if bits & TERMINATE == 0 => Failure::quit(),
            _ => Stop::Terminated.into(),
        })
    }

    /// A program that is waiting has nothing to pause, so this does not wake it.
    pub(super) fn request_pause(&self) {
        self.flag(PAUSE);
    }

    /// Whether a pause has been requested and not taken.
    pub(super) fn awaits_pause(&self) -> bool {
        self.0.interrupt.get() & (PAUSE | PAUSE << WAITING_SHIFT) != 0
    }

    /// Clears a pending pause, and gives whether there was one.
    pub(super) fn take_pause(&self) -> bool {
        self.0.has_request() && self.0.interrupt.update(|word| word & !PAUSE) & PAUSE != 0
    }

    pub(super) fn forget_quit(&self) {
        QUIT_WAITS.store(false, Ordering::Relaxed);
        self.0.interrupt.update(|word| word & !QUIT);
    }

    /// For a worker, which a request to raise an error cancels.
    pub(super) fn forget_dismissal(&self) {
        self.0.interrupt.update(|word| word & !(QUIT | RAISE));
    }

    /// Makes requests wait while a unit's support runs, since later units count on what it defines.
    /// A failure ends the wait too.
    pub(crate) fn hold(&self) {
        let held = |word| if word & HELD == 0 { HELD | word << WAITING_SHIFT } else { word };
        self.0.interrupt.update(held);
    }

    pub(crate) fn release(&self) {
        if self.0.interrupt.get() & HELD != 0 {
            match (self.0.interrupt.update(|_| 0) & !HELD) >> WAITING_SHIFT {
                0 => {}
                waiting => self.request(waiting),
            }
        }
    }
}
