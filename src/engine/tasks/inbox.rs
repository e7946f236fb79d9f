//! Where a task finds out, at its next turn, what has woken it.

use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Wake, Waker};

use smallvec::SmallVec;

use crate::engine::clock::Clock;
use crate::runtime::lock;

pub type Numbers = SmallVec<[usize; 2]>;

pub struct Inbox(Mutex<Contents>);

struct Contents {
    /// The numbers of the futures to poll.
    futures: Numbers,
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
        Arc::new(Self(Mutex::new(Contents { futures: Numbers::new(), is_due: false, recipient })))
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        lock(&self.0)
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
    pub fn empty(&self) -> (Numbers, bool) {
        let mut contents = self.contents();
        (std::mem::take(&mut contents.futures), std::mem::take(&mut contents.is_due))
    }

    /// Has the next letter wake this, or wakes it now if there is one already.
    pub fn wake_with(&self, waker: &Waker) {
        let mut contents = self.contents();
        if contents.is_due || !contents.futures.is_empty() {
            drop(contents);
            return waker.wake_by_ref();
        }
        let earlier =
            std::mem::replace(&mut contents.recipient, Recipient::Executor(waker.clone()));
        drop(contents);
        drop(earlier);
    }

    /// Sends on what is there, and all that comes.
    pub fn forward_to(&self, common: &Arc<Self>) {
        let forward = Recipient::Forward(common.clone());
        let earlier = std::mem::replace(&mut self.contents().recipient, forward);
        drop(earlier);
        self.empty().0.into_iter().for_each(|future| common.post(Some(future)));
    }

    /// Whether nothing else refers to it. It is then as good as new.
    pub fn recycle(self: &mut Arc<Self>) -> bool {
        let fresh =
            Contents { futures: Numbers::new(), is_due: false, recipient: Recipient::Nobody };
        Arc::get_mut(self).map(|inbox| inbox.0 = Mutex::new(fresh)).is_some()
    }
}
