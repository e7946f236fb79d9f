//! Where an idle scheduler waits: for a socket, a time or an interrupt.
//!
//! Threads wait for *events*, which are small numbers, two for each descriptor. An event says only
//! that trying again is worthwhile, so a stale or a surplus one does no harm.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::rc::Rc;
use std::time::Duration;

use mio::event::Source;
use mio::{Events, Interest, Poll, Token, Waker};

use super::drain::{self, Drain};
use super::{Ports, explain, file_error};
use crate::runtime::Failure;

const INTERRUPT: Token = Token(usize::MAX);
const EVENTS_PER_WAIT: usize = 1024;

#[derive(Clone, Copy)]
pub enum Readiness {
    Readable,
    Writable,
}

impl Readiness {
    pub fn event(self, descriptor: RawFd) -> usize {
        2 * descriptor as usize + self as usize
    }
}

pub struct Reactor {
    poll: RefCell<(Poll, Events)>,
    /// Events that the kernel will not report, because they come of closing something.
    posted: RefCell<BTreeSet<usize>>,
    pub drain: Drain,
}

impl Reactor {
    /// Watches a socket until it is closed. The kernel reports only changes, so a thread may wait
    /// only after an operation has blocked.
    pub fn watch(&self, socket: &mut (impl Source + AsRawFd)) -> io::Result<()> {
        let token = Token(socket.as_raw_fd() as usize);
        let (poll, _) = &*self.poll.borrow();
        poll.registry().register(socket, token, Interest::READABLE | Interest::WRITABLE)
    }

    pub fn post(&self, event: usize) {
        self.posted.borrow_mut().insert(event);
    }

    fn wait(&self, limit: Option<Duration>) -> io::Result<Vec<usize>> {
        self.drain.advance(drain::STALL);
        let tick = (!self.drain.is_empty()).then_some(drain::TICK);
        let limit = limit.into_iter().chain(tick).min();
        let (poll, events) = &mut *self.poll.borrow_mut();
        let mut ready = Vec::from_iter(self.posted.take());
        match poll.poll(events, if ready.is_empty() { limit } else { Some(Duration::ZERO) }) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(ready),
            result => result?,
        }
        for event in events.iter().filter(|event| event.token() != INTERRUPT) {
            let descriptor = event.token().0 as RawFd;
            if event.is_readable() || event.is_read_closed() || event.is_error() {
                ready.push(Readiness::Readable.event(descriptor));
            }
            if event.is_writable() || event.is_write_closed() || event.is_error() {
                ready.push(Readiness::Writable.event(descriptor));
            }
        }
        Ok(ready)
    }
}

impl Ports {
    pub(super) fn reactor(&self) -> Result<Rc<Reactor>, Failure> {
        if let Some(reactor) = self.reactor.get() {
            return Ok(reactor.clone());
        }
        let cannot_open = |error| cannot_wait(error).in_opening();
        let poll = Poll::new().map_err(cannot_open)?;
        let waker = Waker::new(poll.registry(), INTERRUPT).map_err(cannot_open)?;
        self.interrupts.wake_with(waker);
        let reactor = Reactor {
            poll: (poll, Events::with_capacity(EVENTS_PER_WAIT)).into(),
            posted: RefCell::default(),
            drain: Drain::default(),
        };
        Ok(self.reactor.get_or_init(|| reactor.into()).clone())
    }

    /// For a host that waits in the scheduler's place: a descriptor that is readable when there are
    /// events. None if nothing has waited yet.
    pub fn event_source(&self) -> io::Result<Option<OwnedFd>> {
        let copy =
            |reactor: &Rc<Reactor>| reactor.poll.borrow().0.registry().as_fd().try_clone_to_owned();
        self.reactor.get().map(copy).transpose()
    }

    /// How soon to ask for events again, although that descriptor is not readable.
    pub fn next_unsignalled_event(&self) -> Option<Duration> {
        let reactor = self.reactor.get()?;
        let posted = (!reactor.posted.borrow().is_empty()).then_some(Duration::ZERO);
        posted.or((!reactor.drain.is_empty()).then_some(drain::TICK))
    }

    /// The events since the last call. It may give none, even before the limit.
    pub fn await_events(&self, limit: Option<Duration>) -> Result<Vec<usize>, Failure> {
        let reactor = self.reactor()?;
        self.interrupts.take()?;
        if limit != Some(Duration::ZERO) {
            self.console.before_waiting();
        }
        reactor.wait(limit).map_err(cannot_wait)
    }
}

fn cannot_wait(error: io::Error) -> Failure {
    let message = explain("wait for", "sockets and timers", error);
    file_error(message).blamed_on("scheduler")
}
