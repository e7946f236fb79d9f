//! What passes between a worker and its parent.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Instant;

use super::{Message, Trace};
use crate::runtime::port::Bell;
use crate::runtime::{ErrorKind, Failure, Interrupter, lock};

pub enum News {
    /// It waits for some code to be compiled. The number is for the answer.
    Request(usize, Message),
    /// One of its threads has failed, and was never joined.
    Unjoined(Arc<Trace>),
    /// The others are its last.
    Returned(Message),
    /// Without the object if that could not cross.
    Raised(Arc<Trace>, Option<Message>),
    Exited {
        status: u8,
        is_abrupt: bool,
    },
    Cancelled,
}

impl News {
    pub fn failure(kind: ErrorKind, message: String) -> Self {
        Self::Raised(Trace::plain(kind, message).into(), None)
    }
}

/// From the mildest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// Raises an error that it may catch.
    Cancel,
    /// Runs its cleanups and no handler.
    Stop,
    Terminate,
}

pub struct Post {
    state: Mutex<State>,
    /// At an answer, an order or the end.
    changed: Condvar,
    pub(super) bell: Arc<Bell>,
    parent: Arc<Bell>,
    /// What the parent's bell is rung with.
    pub event: usize,
}

#[derive(Default)]
struct State {
    news: VecDeque<News>,
    /// How many requests it has made, and the answer to the last.
    requests: usize,
    answer: Option<Message>,
    /// While it runs.
    interrupter: Option<Interrupter>,
    /// The strongest so far.
    order: Option<Order>,
    stopped_at: Option<Instant>,
    /// Only cleanups are left, which nothing short of termination may disturb.
    is_ending: bool,
    has_ended: bool,
}

impl State {
    fn deliver(&self) {
        match (&self.interrupter, self.order) {
            (Some(worker), Some(Order::Terminate)) => worker.terminate(),
            _ if self.is_ending => {}
            (Some(worker), Some(Order::Stop)) => worker.dismiss(),
            (Some(worker), Some(Order::Cancel)) => worker.interrupt(),
            _ => {}
        }
    }
}

/// The parent's side.
impl Post {
    pub(super) fn new(parent: &Arc<Bell>, event: usize) -> Self {
        let (state, changed) = Default::default();
        Self { state, changed, bell: parent.another(), parent: parent.clone(), event }
    }

    pub fn order(&self, order: Order) {
        let mut state = lock(&self.state);
        let is_new =
            Some(order) > state.order || (order, state.order) == (Order::Cancel, Some(order));
        if is_new && !state.has_ended {
            state.order = Some(order);
            state.stopped_at = state.stopped_at.or((order >= Order::Stop).then(Instant::now));
            state.deliver();
            self.bell.ring(None);
            self.changed.notify_all();
        }
    }

    pub fn answer(&self, request: usize, answer: Message) {
        let mut state = lock(&self.state);
        if request == state.requests {
            state.answer = Some(answer);
            self.changed.notify_all();
        }
    }

    /// Shows the oldest news to `read`, and drops it unless that fails.
    pub fn read<T, E>(&self, read: impl FnOnce(&News) -> Result<T, E>) -> Option<Result<T, E>> {
        let news = lock(&self.state).news.pop_front()?;
        Some(read(&news).inspect_err(|_| lock(&self.state).news.push_front(news)))
    }

    pub(super) fn stopped_at(&self) -> Instant {
        lock(&self.state).stopped_at.unwrap_or_else(Instant::now)
    }

    pub(super) fn has_ended(&self) -> bool {
        lock(&self.state).has_ended
    }

    pub(super) fn ends_by(&self, deadline: Instant) -> bool {
        let time = deadline.saturating_duration_since(Instant::now());
        let waited = self.changed.wait_timeout_while(lock(&self.state), time, |it| !it.has_ended);
        waited.unwrap_or_else(PoisonError::into_inner).0.has_ended
    }
}

/// The worker's side.
impl Post {
    pub(super) fn attach(&self, interrupter: Interrupter) {
        let mut state = lock(&self.state);
        state.interrupter = Some(interrupter);
        state.deliver();
    }

    /// Holds up the whole worker, as compiling would, until the answer or an interrupt comes.
    pub fn ask(&self, request: Message, interrupts: &Interrupter) -> Result<Message, Failure> {
        let mut state = lock(&self.state);
        (state.requests, state.answer) = (state.requests + 1, None);
        let news = News::Request(state.requests, request);
        state.news.push_back(news);
        self.parent.ring(Some(self.event));
        loop {
            interrupts.take()?;
            if let Some(answer) = state.answer.take() {
                return Ok(answer);
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    pub(super) fn send(&self, news: News) {
        lock(&self.state).news.push_back(news);
        self.parent.ring(Some(self.event));
    }

    pub fn begin_ending(&self) {
        let mut state = lock(&self.state);
        state.is_ending = true;
        state.interrupter.as_ref().inspect(|worker| worker.forget_dismissal());
    }

    pub(super) fn strongest_order(&self) -> Option<Order> {
        lock(&self.state).order
    }

    pub(super) fn end(&self, last: News) {
        let mut state = lock(&self.state);
        let interrupter = state.interrupter.take();
        state.has_ended = true;
        state.news.push_back(last);
        drop(state);
        self.parent.ring(Some(self.event));
        self.changed.notify_all();
        self.bell.leave();
        drop(interrupter);
    }
}
