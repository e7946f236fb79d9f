//! A call of Scheme that runs as a green thread, a turn at a time.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use super::inbox::{Inbox, Recipient};
use super::turns::{Operation, Turn};
use crate::engine::{Arguments, Engine, Error, ErrorKind, FromScheme, Result, Value, convert};

/// A call of Scheme that may wait. See [`Engine::call_async`].
///
/// It is a green thread, and owns those that it forks. They run only while it is polled or
/// [`run`](Task::run). When its procedure returns, or it is dropped, those that remain are stopped: each
/// runs its cleanups, and no handler.
#[must_use = "a task does nothing unless it is awaited or run"]
pub struct Task<T> {
    engine: Engine,
    number: u64,
    stage: Stage,
    inbox: Arc<Inbox>,
    limit: Option<Duration>,
    result: PhantomData<fn() -> T>,
}

enum Stage {
    /// With its procedure, and the list of arguments.
    New(Result<[Value; 2]>),
    /// With its group.
    Waiting(Value),
    Ended,
}

impl Engine {
    /// Calls a procedure in a green thread of its own, as a future that any executor can poll on this
    /// engine's thread. While it waits, it costs only its continuation.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
    /// let engine = segue::Engine::new()?;
    /// let slow_square = engine.eval("(lambda (n) (sleep 0.01) (* n n))")?;
    /// let [a, b] = [3, 4].map(|n| engine.call_async::<i64>(&slow_square, (n,)));
    /// assert_eq!(tokio::try_join!(a, b)?, (9, 16));
    /// # Ok::<(), segue::Error>(()) })
    /// ```
    pub fn call_async<T: FromScheme>(
        &self,
        procedure: &Value,
        arguments: impl Arguments,
    ) -> Task<T> {
        let call = self.check_own(procedure).and_then(|()| convert::list(arguments, self));
        let made = &self.shared.threads.tasks_made;
        made.update(|count| count + 1);
        Task {
            engine: self.view(),
            number: made.get(),
            stage: Stage::New(call.map(|arguments| [procedure.clone(), arguments])),
            inbox: Inbox::new(Recipient::Nobody),
            limit: None,
            result: PhantomData,
        }
    }
}

impl<T> Task<T> {
    /// Limits the time of each poll or run, and that of the cleanups when it is dropped, as
    /// [`Engine::within`] does. Time spent waiting does not count.
    ///
    /// ```
    /// # use {segue::{Engine, ErrorKind}, std::time::Duration};
    /// let engine = Engine::new()?;
    /// let spin = engine.eval("(lambda () (let spin () (spin)))")?;
    /// let mut task = engine.call_async::<()>(&spin, ()).time_limit(Duration::from_millis(5));
    /// assert_eq!(task.run().unwrap_err().kind(), ErrorKind::TimedOut);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.limit = Some(limit);
        self
    }

    /// What tells it from the engine's other tasks in an [`Origin`](super::Origin).
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let [a, b] = [(); 2].map(|()| engine.call_async::<()>(&engine.get("list").unwrap(), ()));
    /// assert_ne!(a.id(), b.id());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn id(&self) -> u64 {
        self.number
    }

    /// When [`Task::run`] is next worth calling, or none if only the host or another task can wake it.
    /// This may be too early, but never too late.
    ///
    /// ```
    /// # use std::time::{Duration, Instant};
    /// let engine = segue::Engine::new()?;
    /// let mut task = engine.call_async::<()>(&engine.get("sleep")?, (60,));
    /// assert_eq!(task.run()?, None);
    /// assert!(task.next_run() > Some(Instant::now() + Duration::from_secs(30)));
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn next_run(&self) -> Option<Instant> {
        match self.stage {
            Stage::New(_) => Some(Instant::now()),
            Stage::Waiting(_) => self.engine.shared.threads.next_run(self.inbox.has_mail()),
            Stage::Ended => None,
        }
    }

    /// Gives it a turn. Without an executor, it cannot tell that there is nothing to do.
    fn advance(&mut self, has_executor: bool) -> Result<Option<Value>> {
        let engine = self.engine.view();
        engine.prepare_turn()?;
        let turn = match self.limit {
            Some(limit) => engine.within(limit, || self.take_turn(has_executor)),
            None => self.take_turn(has_executor),
        };
        match turn? {
            Turn::Waiting(group) => {
                engine.shared.threads.inboxes.borrow_mut().insert(self.number, self.inbox.clone());
                self.stage = Stage::Waiting(group);
                Ok(None)
            }
            Turn::Ended(result) => result.map(Some),
        }
    }

    /// The stage is `Ended` once the turn has begun, since a panic in it ends the task.
    fn take_turn(&mut self, has_executor: bool) -> Result<Turn> {
        let (engine, inbox) = (&self.engine, Some(&self.inbox));
        let group = match &self.stage {
            Stage::Waiting(group) => group.clone(),
            _ => {
                let Stage::New(call) = std::mem::replace(&mut self.stage, Stage::Ended) else {
                    return Err(Error::of(ErrorKind::Misuse, "this task has ended"));
                };
                let [procedure, arguments] = call?;
                return Ok(engine.turn(
                    inbox,
                    Operation::StartTask,
                    (self.number, procedure, arguments),
                ));
            }
        };
        let (has_rung, (mut futures, is_due)) = (engine.clock().answer(), self.inbox.empty());
        if has_rung || !has_executor {
            futures.extend(engine.connection().common.empty().0);
        }
        let outcomes = engine.poll_futures(futures).into_iter().collect::<Result<Vec<_>>>()?;
        if has_executor && outcomes.is_empty() && !is_due && !has_rung {
            return Ok(Turn::Waiting(group));
        }
        let wants_events =
            has_rung || !has_executor && engine.shared.threads.outlook.get().waits_for_sockets;
        self.stage = Stage::Ended;
        Ok(engine.turn(inbox, Operation::RunTurn, (group, outcomes, wants_events)))
    }

    /// Stops what is left of it, now if Scheme can be called and otherwise at the next turn.
    fn end(&mut self) {
        let (engine, threads) = (&self.engine, &self.engine.shared.threads);
        let stage = std::mem::replace(&mut self.stage, Stage::Ended);
        if threads.inboxes.borrow_mut().remove(&self.number).is_some() {
            engine.clock().remove_sleeper(self.number);
        }
        if Arc::strong_count(&self.inbox) > 1 {
            self.inbox.address_to(Recipient::Forward(engine.connection().common.clone()));
        }
        if let Stage::Waiting(group) = stage {
            threads.abandoned.borrow_mut().push((group, self.limit));
        }
        engine.stop_abandoned_tasks();
    }
}

impl<T: FromScheme> Task<T> {
    /// For a host with no executor: runs its threads until none is ready, and gives its result if it
    /// has ended. It never waits. Threads that only yield get 64 turns each.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.eval::<()>("(define mail (make-channel 1)) (define (next) (channel-get mail))")?;
    /// let mut task = engine.call_async::<i64>(&engine.get("next")?, ());
    /// assert_eq!(task.run()?, None);
    /// engine.eval::<()>("(channel-put! mail 7)")?;
    /// assert_eq!(task.run()?, Some(7));
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn run(&mut self) -> Result<Option<T>> {
        if self.engine.shared.runtime.depth() > 0 {
            return Err(super::nested_turn());
        }
        self.step(None)
    }

    fn step(&mut self, waker: Option<&Waker>) -> Result<Option<T>> {
        let stepped = self.advance(waker.is_some()).and_then(|result| {
            if let (None, Some(waker)) = (&result, waker) {
                self.sleep(waker)?;
            }
            Ok(result)
        });
        if !matches!(stepped, Ok(None)) {
            self.end();
        }
        stepped?.map(|value| self.engine.converted(value)).transpose()
    }

    fn sleep(&self, waker: &Waker) -> Result<()> {
        let clock = self.engine.clock();
        if clock.add_sleeper(self.number, waker) {
            self.engine.publish_outlook()?;
        }
        self.inbox.address_to(Recipient::Executor(waker.clone()));
        if clock.is_ringing() {
            waker.wake_by_ref();
        }
        Ok(())
    }
}

impl<T: FromScheme> Future for Task<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let shared = &self.engine.shared;
        if shared.runtime.depth() > 0 && shared.threads.futures.borrow().is_starting {
            // An async function awaits this task. Its future is polled again between turns.
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        self.get_mut().step(Some(context.waker())).transpose().map_or(Poll::Pending, Poll::Ready)
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.end();
    }
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").field("id", &self.number).finish_non_exhaustive()
    }
}
