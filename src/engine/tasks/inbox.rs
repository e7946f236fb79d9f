//! Where a task finds out, at its next turn, what has woken it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Wake, Waker};

use crate::engine::clock::Clock;

pub struct Inbox(Mutex<Contents>);

struct Contents {
    /// The numbers of the futures to poll.
    futures: Vec<usize>,
    /// One of the task's threads is ready.
    is_due: bool,
    recipient: Recipient,
}

#[derive(Clone)]
pub enum Recipient {
    /// The task is running, has been woken already, or has no executor.
    Nobody,
    Executor(Waker),
    /// The common inbox is read by whichever task answers the clock.
    Clock(Arc<Clock>),
    /// The task has ended. The cleanups of its threads may still wait for futures.
    Forward(Arc<Inbox>),
}

/// The waker of one future.
struct Letter {
    future: usize,
    inbox: Arc<Inbox>,
}

impl Wake for Letter {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.inbox.post(Some(self.future));
    }
}

impl Inbox {
    pub fn new(recipient: Recipient) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Contents { futures: Vec::new(), is_due: false, recipient })))
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn waker(self: Arc<Self>, future: usize) -> Waker {
        Arc::new(Letter { future, inbox: self }).into()
    }

    /// Says that this future is worth polling, or with none that a thread is ready.
    pub fn post(&self, future: Option<usize>) {
        let mut contents = self.contents();
        let recipient = match contents.recipient {
            Recipient::Executor(_) => std::mem::replace(&mut contents.recipient, Recipient::Nobody),
            ref other => other.clone(),
        };
        if !matches!(recipient, Recipient::Forward(_)) {
            contents.is_due |= future.is_none();
            // A future that is woken over and over needs only one poll.
            let future = future.filter(|future| contents.futures.last() != Some(future));
            contents.futures.extend(future);
        }
        drop(contents);
        match recipient {
            Recipient::Nobody => {}
            Recipient::Executor(waker) => waker.wake(),
            Recipient::Clock(clock) => clock.ring(),
            Recipient::Forward(common) => common.post(future),
        }
    }

    pub fn has_mail(&self) -> bool {
        let contents = self.contents();
        contents.is_due || !contents.futures.is_empty()
    }

    /// Gives the futures to poll, and whether a thread is ready.
    pub fn empty(&self) -> (Vec<usize>, bool) {
        let mut contents = self.contents();
        (std::mem::take(&mut contents.futures), std::mem::take(&mut contents.is_due))
    }

    /// What is there already goes to the new recipient too.
    pub fn address_to(&self, recipient: Recipient) {
        let earlier = std::mem::replace(&mut self.contents().recipient, recipient);
        drop(earlier);
        let (futures, is_due) = self.empty();
        let letters = futures.into_iter().map(Some).chain(is_due.then_some(None));
        letters.for_each(|letter| self.post(letter));
    }
}
