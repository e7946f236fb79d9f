//! The system thread that asks for pauses. It starts when a program first wants one.
//!
//! A request only has the pause hook called, and `scheme/threads/preemption.scm` decides what is due.
//! A limit can come back into force unannounced, as when a thread gets its turn, so requests go on
//! at every tick. The thread sleeps for as long as one goes untaken, so an idle program costs nothing.
//!
//! Long arithmetic cannot be paused, but a time limit must end it. So it gives up at a request, the
//! library says how long it may take, and it begins again.

use std::io;
use std::rc::Rc;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::{Interrupter, Mutator, Value, lock};
use crate::datum::interruption;

const TICK: Duration = Duration::from_millis(1);

/// Under `--pause-stress`, about one poll in so many pauses.
const POLLS_PER_PAUSE: u32 = 3;

#[derive(Default)]
pub struct Timer {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
    /// Scatters the pauses of `--pause-stress`.
    polls: u32,
    pub allowance: Allowance,
}

/// How long arithmetic may go on. It holds until the next pause.
#[derive(Clone, Copy, Default)]
pub enum Allowance {
    #[default]
    Unknown,
    Until(Instant),
    Unlimited,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// When to ask next, unless the last request is still untaken.
    next: Option<Instant>,
    is_closed: bool,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    fn ask_by(&self, time: Instant) {
        let mut state = self.state();
        if state.next.is_none_or(|next| time < next) {
            state.next = Some(time);
            drop(state);
            self.changed.notify_one();
        }
    }

    fn keep_time(&self, interrupts: &Interrupter) {
        let mut state = self.state();
        while !state.is_closed {
            let now = Instant::now();
            state = match state.next {
                None => self.changed.wait(state).unwrap_or_else(PoisonError::into_inner),
                Some(next) if next > now => {
                    let woken = self.changed.wait_timeout(state, next - now);
                    woken.unwrap_or_else(PoisonError::into_inner).0
                }
                Some(_) => {
                    state.next = (!interrupts.awaits_pause()).then(|| now + TICK);
                    interrupts.request_pause();
                    state
                }
            };
        }
    }
}

/// Waits for the thread, since a host may unload this library next.
impl Drop for Timer {
    fn drop(&mut self) {
        self.shared.state().is_closed = true;
        self.shared.changed.notify_one();
        self.thread.take().map(JoinHandle::join);
    }
}

impl Mutator {
    /// Has `hook` called at a poll after `delay` at the latest, and at every tick from then on.
    pub(super) fn pause_within(&mut self, delay: Duration, hook: Value) -> io::Result<()> {
        (self.hooks.pause, self.timer.allowance) = (hook, Allowance::Unknown);
        if self.limits.pause_stress || delay.is_zero() {
            self.interrupts.request_pause();
            return Ok(());
        }
        if self.timer.thread.is_none() {
            let (shared, interrupts) = (self.timer.shared.clone(), self.interrupts.clone());
            let thread =
                std::thread::Builder::new().name("segue timer".into()).stack_size(128 << 10);
            self.timer.thread = Some(thread.spawn(move || shared.keep_time(&interrupts))?);
        }
        self.timer.shared.ask_by(Instant::now() + delay.min(TICK));
        Ok(())
    }

    /// Runs the arithmetic of a primitive that can begin again, as [`Mutator::calculate`] does.
    pub(super) fn calculate_in_time<T>(&self, arithmetic: impl FnOnce() -> T) -> T {
        if !self.hooks.overdue.is_true() {
            return self.calculate(arithmetic);
        }
        let (context, allowance) = (self.context.clone(), self.timer.allowance);
        let must_stop = move || match allowance {
            Allowance::Unknown => context.has_request(),
            Allowance::Until(end) => context.is_interrupted() || Instant::now() >= end,
            Allowance::Unlimited => context.is_interrupted(),
        };
        self.calculate(|| interruption::watching(Rc::new(must_stop), arithmetic))
    }

    /// For a poll that can resume: the hook, if it must be called now.
    pub fn take_pause(&mut self) -> Option<Value> {
        self.timer.allowance = Allowance::Unknown;
        if self.limits.pause_stress {
            // The request stays, so that every poll comes here.
            self.timer.polls = self.timer.polls.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let is_due = (self.timer.polls >> 16).is_multiple_of(POLLS_PER_PAUSE);
            return (is_due && self.context.has_request())
                .then_some(self.hooks.pause)
                .filter(|hook| hook.is_true());
        }
        self.interrupts.take_pause().then(|| {
            self.timer.shared.ask_by(Instant::now() + TICK);
            self.hooks.pause
        })
    }
}
