//! The failures of green threads that no call from the host answers for.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fmt;
use std::rc::Rc;

use super::Threads;
use crate::engine::{Engine, Error, ErrorKind, Frame};
use crate::runtime;

/// What began a green thread, or its oldest ancestor. See [`Engine::on_thread_failure`].
///
/// ```
/// assert_eq!(segue::Origin::Task(7).to_string(), "task 7");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The task with this [`id`](super::Task::id).
    Task(u64),
    /// Any other call from the host, and where it forked. A tail call may leave no trace of that.
    Call(Option<Frame>),
}

impl From<&runtime::Origin> for Origin {
    fn from(origin: &runtime::Origin) -> Self {
        match origin {
            runtime::Origin::Task(number) => Self::Task(*number),
            runtime::Origin::Call(_, site) => Self::Call(site.as_ref().map(|it| Frame::of(it, 1))),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Task(number) => write!(f, "task {number}"),
            Self::Call(Some(frame)) => write!(f, "{frame}"),
            Self::Call(None) => f.write_str("a call from the host"),
        }
    }
}

type Handler = Rc<dyn Fn(&Engine, Error, Origin)>;

/// How much the failures of one call may take while they wait for it to return.
const MOST_BYTES: usize = 4 << 20;
/// About what one takes besides its message.
const FAILURE_BYTES: usize = 1024;

#[derive(Default)]
pub struct Failures {
    waiting: RefCell<VecDeque<(Error, Origin)>>,
    bytes: Cell<usize>,
    /// How many there was no room for, and the origin of the last.
    left_out: Cell<Option<(usize, Origin)>>,
    handler: RefCell<Option<Handler>>,
}

impl Failures {
    pub fn close(&self) {
        drop(self.handler.take());
    }
}

impl Threads {
    /// The handler is called later, since Scheme code or the collector is running now.
    pub fn note_failure(&self, error: Error, origin: Origin) {
        let Failures { waiting, bytes, left_out, .. } = &self.failures;
        if bytes.get() < MOST_BYTES {
            bytes.update(|bytes| bytes + FAILURE_BYTES + error.to_string().len());
            waiting.borrow_mut().push_back((error, origin));
        } else {
            left_out.set(Some((left_out.take().map_or(1, |(count, _)| count + 1), origin)));
        }
        self.has_news.set(true);
    }
}

impl Engine {
    /// Says what to do when a green thread fails, unless it is joined, or the call that forked it is
    /// still running and fails instead. The handler is called as Scheme returns to the host. Without
    /// one, the failure is written to standard error.
    ///
    /// ```
    /// # use {segue::Engine, std::{cell::RefCell, rc::Rc}};
    /// let (engine, log) = (Engine::new()?, Rc::new(RefCell::new(Vec::new())));
    /// let own = log.clone();
    /// engine.on_thread_failure(move |_, error, origin| own.borrow_mut().push((error, origin)));
    /// engine.eval::<()>("(fork (lambda () (yield) (error \"lost\")))")?;
    /// assert_eq!(engine.eval::<i64>("(yield) 2")?, 2);
    /// let (error, origin) = log.take().remove(0);
    /// assert_eq!(error.to_string(), "in a thread that was never joined: lost");
    /// assert_eq!(origin.to_string(), "top level at <eval>:1:1");
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn on_thread_failure(&self, handler: impl Fn(&Engine, Error, Origin) + 'static) {
        drop(self.shared.threads.failures.handler.replace(Some(Rc::new(handler))));
    }

    pub(super) fn deliver_failures(&self) {
        let Failures { waiting, bytes, left_out, handler } = &self.shared.threads.failures;
        bytes.set(0);
        waiting.borrow_mut().extend(left_out.take().map(|(count, origin)| {
            (Error::of(ErrorKind::Exhausted, format!("more threads failed: {count}")), origin)
        }));
        let next = || waiting.borrow_mut().pop_front();
        while let Some((error, origin)) = next() {
            let handler = handler.borrow().clone();
            match handler {
                Some(handler) => handler(self, error, origin),
                None => {
                    let report = format!("error: {error:#}\nforked by {origin}");
                    self.with(|runtime| runtime.ports.write_stderr_line(&report)).ok();
                }
            }
        }
    }
}
