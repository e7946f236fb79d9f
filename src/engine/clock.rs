//! The system thread that keeps time for an engine. It starts when it is first needed.
//!
//! It ends a call at its deadline. It also *rings* when green threads have something to do and no task
//! is to be told: a sleep is over, say, or a socket is ready. The turn of any task sees to that, so
//! ringing wakes one. Its owner may have stopped polling it, so if no turn follows, twice as many are
//! woken, and so on.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};

use super::tasks::Inbox;
use super::{Error, ErrorKind, Interrupter, Result};
use crate::runtime::lock;

/// How long the tasks that have been woken get, before more are.
const PATIENCE: Duration = Duration::from_millis(10);

pub struct Clock {
    this: Weak<Self>,
    interrupter: Interrupter,
    state: Mutex<State>,
    /// It has rung since the last turn began.
    is_ringing: AtomicBool,
}

#[derive(Default)]
struct State {
    deadline: Option<Instant>,
    has_expired: bool,
    /// When to ring.
    alarm: Option<Instant>,
    /// Readable when a socket is ready, and whether to ring then.
    events: Option<Arc<OwnedFd>>,
    wants_events: bool,
    /// The tasks that an executor waits for, by their numbers.
    sleepers: BTreeMap<u64, Arc<Inbox>>,
    /// While it rings: when to wake more of them, and how many.
    insistence: Option<(Instant, usize)>,
    /// Ends the thread's wait. None until there is a thread.
    nudge: Option<Arc<OwnedFd>>,
    /// When that wait ends anyway.
    next_look: Option<Instant>,
    thread: Option<JoinHandle<()>>,
    /// The thread is running wakers, which are the host's code.
    is_waking: bool,
    is_closed: bool,
}

impl State {
    fn next_event(&self) -> Option<Instant> {
        let deadline = self.deadline.filter(|_| !self.has_expired);
        [deadline, self.alarm, self.insistence.map(|(when, _)| when)].into_iter().flatten().min()
    }

    fn nudge(&mut self) {
        self.next_look = Some(Instant::now());
        self.nudge.as_ref().map(|nudge| rustix::io::write(nudge, &1_u64.to_ne_bytes()));
    }

    /// Gives the tasks to wake, since a waker may run any code and so must not run under the lock.
    fn insist(&mut self, count: usize) -> Vec<Arc<Inbox>> {
        let is_last = count >= self.sleepers.len();
        self.insistence = (!is_last).then(|| (Instant::now() + PATIENCE, 2 * count));
        self.sleepers.values().rev().take(count).cloned().collect()
    }
}

impl Clock {
    pub fn new(interrupter: Interrupter) -> Arc<Self> {
        let (state, is_ringing) = Default::default();
        Arc::new_cyclic(|this| Self { this: this.clone(), interrupter, state, is_ringing })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.state().deadline
    }

    /// The thread expires a deadline under the same lock, so an earlier one can never come late.
    pub fn set_deadline(&self, deadline: Option<Instant>) -> Result<()> {
        let mut state = self.state();
        state.deadline = deadline;
        state.has_expired = deadline.is_some_and(|deadline| deadline <= Instant::now());
        if state.has_expired {
            self.interrupter.expire()
        } else {
            self.interrupter.renew()
        }
        self.reschedule(&mut state, false)
    }

    /// Has it ring at this time, and when `events` is readable. Nobody would hear that without
    /// sleepers, and it then needs no thread.
    pub fn set_alarm(&self, alarm: Option<Instant>, events: Option<Arc<OwnedFd>>) -> Result<()> {
        let mut state = self.state();
        if state.sleepers.is_empty() {
            (state.alarm, state.wants_events) = (None, false);
            return Ok(());
        }
        let has_news = events.is_some() && !state.wants_events;
        (state.alarm, state.wants_events) = (alarm, events.is_some());
        state.events = events.or(state.events.take());
        self.reschedule(&mut state, has_news)
    }

    /// Gives whether it is the only one. The alarm must then be set again.
    pub fn add_sleeper(&self, number: u64, inbox: Arc<Inbox>) -> bool {
        let mut state = self.state();
        state.sleepers.insert(number, inbox);
        state.sleepers.len() == 1
    }

    pub fn sleeper(&self, number: u64) -> Option<Arc<Inbox>> {
        self.state().sleepers.get(&number).cloned()
    }

    /// If it may have been woken to answer, another is.
    pub fn remove_sleeper(&self, number: u64) {
        let sleeper = self.state().sleepers.remove(&number);
        if sleeper.is_some() && self.is_ringing() {
            self.wake_one();
        }
    }

    pub fn ring(&self) {
        if !self.is_ringing.swap(true, Ordering::SeqCst) {
            self.wake_one();
        }
    }

    fn wake_one(&self) {
        let mut state = self.state();
        let sleepers = state.insist(1);
        // Without a thread, the one task that is woken must do.
        self.reschedule(&mut state, false).ok();
        drop(state);
        wake(sleepers);
    }

    pub fn is_ringing(&self) -> bool {
        self.is_ringing.load(Ordering::SeqCst)
    }

    /// Begins a turn. Gives whether it was ringing.
    pub fn answer(&self) -> bool {
        self.is_ringing() && {
            let mut state = self.state();
            state.insistence = None;
            self.is_ringing.swap(false, Ordering::SeqCst)
        }
    }

    /// Ends the thread, and wakes the tasks so that they find their engine gone.
    ///
    /// It waits for the thread, since the host may unload this library next. But a waker on that thread
    /// may have caused this call, or may be waiting for a lock that the caller holds. The thread is then
    /// left to end by itself.
    pub fn close(&self) {
        let mut state = self.state();
        state.is_closed = true;
        state.nudge();
        let sleepers = std::mem::take(&mut state.sleepers);
        let thread = state.thread.take().filter(|_| !state.is_waking);
        drop(state);
        if let Some(thread) = thread {
            thread.join().ok();
        }
        wake(sleepers.into_values());
    }

    /// A thread that will wake soon enough is left to do so. Most changes then cost no system call.
    fn reschedule(&self, state: &mut State, has_news: bool) -> Result<()> {
        let is_sooner =
            state.next_event().is_some_and(|next| state.next_look.is_none_or(|look| next < look));
        if state.is_closed || !(has_news || is_sooner) {
            return Ok(());
        }
        if state.nudge.is_none() {
            self.start(state).map_err(|cause| {
                Error::of(ErrorKind::Exhausted, format!("cannot start a timer: {cause}"))
            })?;
        }
        state.nudge();
        Ok(())
    }

    fn start(&self, state: &mut State) -> io::Result<()> {
        let nudge = Arc::new(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?);
        let (clock, own) = (self.this.upgrade().expect("it is borrowed"), nudge.clone());
        let thread = std::thread::Builder::new().name("segue clock".into());
        state.thread = Some(thread.spawn(move || clock.keep_time(&own))?);
        state.nudge = Some(nudge);
        Ok(())
    }

    fn keep_time(&self, nudge: &OwnedFd) {
        let mut has_events = false;
        loop {
            let (mut state, now) = (self.state(), Instant::now());
            if state.is_closed {
                return;
            }
            if !state.has_expired && state.deadline.is_some_and(|deadline| deadline <= now) {
                state.has_expired = true;
                self.interrupter.expire();
            }
            let is_due = state.alarm.take_if(|alarm| *alarm <= now).is_some();
            let rings = is_due || has_events && state.wants_events;
            state.wants_events &= !has_events;
            let sleepers = match state.insistence {
                _ if rings && !self.is_ringing.swap(true, Ordering::SeqCst) => state.insist(1),
                Some((when, count)) if when <= now => state.insist(count),
                _ => Vec::new(),
            };
            state.next_look = state.next_event();
            let limit = state.next_look.map(|next| next.saturating_duration_since(now));
            let events = state.events.clone().filter(|_| state.wants_events);
            state.is_waking = !sleepers.is_empty();
            drop(state);
            if !sleepers.is_empty() {
                wake(sleepers);
                self.state().is_waking = false;
            }
            has_events = wait(nudge, events.as_deref(), limit);
        }
    }
}

fn wake(sleepers: impl IntoIterator<Item = Arc<Inbox>>) {
    sleepers.into_iter().for_each(|inbox| inbox.post(None));
}

/// Gives whether `events` is readable.
fn wait(nudge: &OwnedFd, events: Option<&OwnedFd>, limit: Option<Duration>) -> bool {
    let sources = [nudge].into_iter().chain(events);
    let mut sources = Vec::from_iter(sources.map(|source| PollFd::new(source, PollFlags::IN)));
    poll(&mut sources, limit.and_then(|limit| Timespec::try_from(limit).ok()).as_ref()).ok();
    rustix::io::read(nudge, &mut [0; 8]).ok();
    sources.get(1).is_some_and(|events| !events.revents().is_empty())
}

#[cfg(all(test, feature = "compiler"))]
mod tests {
    use std::pin::pin;
    use std::sync::mpsc::{Sender, channel};
    use std::task::{Context, Wake, Waker};

    use super::*;
    use crate::engine::Engine;

    #[test]
    fn the_thread_ends_before_its_engine_does() {
        let engine = Engine::new().unwrap();
        engine.within(Duration::from_secs(9000), || Ok(())).unwrap();
        let clock = Arc::downgrade(engine.clock());
        drop(engine);
        assert_eq!(clock.strong_count(), 0);
    }

    #[test]
    fn a_waker_on_the_thread_may_close_it() {
        struct Closer(Arc<Clock>, Sender<Option<String>>);

        impl Wake for Closer {
            fn wake(self: Arc<Self>) {
                self.0.close();
                self.1.send(std::thread::current().name().map(Into::into)).unwrap();
            }
        }

        let (engine, (sender, closed)) = (Engine::new().unwrap(), channel());
        let waker = Waker::from(Arc::new(Closer(engine.clock().clone(), sender)));
        let task = pin!(engine.call_async::<()>(&engine.get("sleep").unwrap(), (9000,)));
        assert!(task.poll(&mut Context::from_waker(&waker)).is_pending());
        drop(waker);
        engine.clock().set_alarm(Some(Instant::now()), None).unwrap();
        assert_eq!(closed.recv().unwrap().as_deref(), Some("segue clock"));
    }
}
