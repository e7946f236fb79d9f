//! Stopping a running program from outside. Its stack checks double as the poll.

use std::sync::atomic::{AtomicBool, Ordering, fence};

use super::memory::SharedContext;
use super::{ErrorKind, Failure, Runtime, Stop, Value};

// The bits of `Context::interrupt`. Compiled code polls the low byte, and never comes back from a
// poll that fails. So while the word is held, requests gather in the byte above.
const RAISE: u64 = 1;
const TERMINATE: u64 = 2;
const QUIT: u64 = 4;
const WAITING_SHIFT: u32 = 8;
const HELD: u64 = 1 << 16;

/// The process has been asked to quit, and its program has yet to hear.
static QUIT_WAITS: AtomicBool = AtomicBool::new(false);

/// For a read that a signal has cut short: whether to fail, or to try again.
pub(super) fn check_quit() -> Result<(), Failure> {
    if QUIT_WAITS.load(Ordering::Relaxed) { Err(Failure::quit()) } else { Ok(()) }
}

/// Stops an engine's Scheme code. It may be used on any thread, or in a signal handler.
///
/// A request waits for a host function to return, and if no Scheme is running, for the next call.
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

    /// Ends the call from the host, running no handler and no cleanup. The engine stays usable.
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
        self.request(QUIT);
    }

    fn request(&self, bits: u64) {
        let shift = |word| if word & HELD == 0 { 0 } else { WAITING_SHIFT };
        self.0.interrupt.update(|word| word | bits << shift(word));
        // Whoever sees the limit must also see the flag.
        fence(Ordering::SeqCst);
        self.0.stack_limit.set(u64::MAX);
        if let Some(waker) = self.0.waker.get() {
            waker.wake().ok();
        }
    }
}

impl Runtime {
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.context.clone())
    }

    /// Clears a pending interrupt, and fails with it.
    pub fn take_interrupt(&self) -> Result<(), Failure> {
        if !self.context.is_interrupted() {
            return Ok(());
        }
        Err(match self.context.interrupt.update(|_| 0) {
            RAISE => Failure::plain(ErrorKind::Interrupt, "interrupted", &[]),
            bits if bits & TERMINATE == 0 => Failure::quit(),
            _ => Stop::Terminated.into(),
        })
    }

    /// Only cleanups are left to run. Neither a request to quit that has been made, nor a standard
    /// output that nobody reads, may cut one short.
    pub(super) fn begin_ending(&self) {
        QUIT_WAITS.store(false, Ordering::Relaxed);
        self.context.interrupt.update(|word| word & !QUIT);
        self.set_ending(true);
    }

    /// The procedure that stops the threads that remain, if any has a cleanup. Whoever owns the
    /// process calls it once the program has ended.
    pub fn take_final_hook(&mut self) -> Option<Value> {
        self.begin_ending();
        Some(std::mem::replace(&mut self.final_hook, Value::FALSE)).filter(|hook| hook.is_true())
    }

    /// For a unit's support, which later units count on. A failure ends the wait too.
    pub fn hold_interrupts(&self) {
        let held = |word| if word & HELD == 0 { HELD | word << WAITING_SHIFT } else { word };
        self.context.interrupt.update(held);
    }

    pub fn release_interrupts(&self) {
        if self.context.interrupt.get() & HELD != 0 {
            match (self.context.interrupt.update(|_| 0) & !HELD) >> WAITING_SHIFT {
                0 => {}
                waiting => self.interrupter().request(waiting),
            }
        }
    }
}
