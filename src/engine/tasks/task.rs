//! A call of Scheme that runs as a green thread, a turn at a time.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use super::cleanups::Stopped;
use super::turns::{Request, Turn};
use super::{Guest, Origin};
use crate::engine::{Arguments, Engine, Error, ErrorKind, FromScheme, Result, Value};
use crate::runtime::host::Held;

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
    inbox: Guest,
    /// Where its inbox is listed: with the clock if it has an executor, and otherwise with the engine.
    has_executor: Option<bool>,
    limit: Option<Duration>,
    slice: Option<Duration>,
    result: PhantomData<fn() -> T>,
}

enum Stage {
    /// With its procedure and arguments.
    New(Result<(Value, Vec<Held>)>),
    /// With its group.
    Waiting(Value),
    Ended,
}

impl Engine {
    /// Calls a procedure in a green thread of its own, as a future that any executor can poll on this
    /// engine's thread. While it waits, it costs only its continuation.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let engine = segue::Engine::new()?;
    /// let slow_square = engine.eval("(lambda (n) (sleep 0.01) (* n n))")?;
    /// let [a, b] = [3, 4].map(|n| engine.call_async::<i64>(&slow_square, (n,)));
    /// assert_eq!(tokio::try_join!(a, b)?, (9, 16));
    /// # Ok::<(), segue::Error>(()) }).unwrap();
    /// ```
    pub fn call_async<T: FromScheme>(
        &self,
        procedure: &Value,
        arguments: impl Arguments,
    ) -> Task<T> {
        let call = self.check_own(procedure).and_then(|()| arguments.give(self));
        let made = &self.shared.threads.tasks_made;
        made.update(|count| count + 1);
        Task {
            engine: self.view(),
            number: made.get(),
            stage: Stage::New(call.map(|arguments| (procedure.clone(), arguments.into()))),
            inbox: None,
            has_executor: None,
            limit: None,
            slice: None,
            result: PhantomData,
        }
    }
}

impl<T> Task<T> {
    /// Limits the time of each poll or run, and of each turn of its cleanups, as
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

    /// Pauses it whenever a poll or run has taken this long, so that a script that computes leaves
    /// time for the executor. It goes on where it was at the next one. Set this before the first.
    ///
    /// ```
    /// # use std::time::Duration;
    /// let engine = segue::Engine::new()?;
    /// engine.eval::<()>("(define done #f) (define (work) (if done 'finished (work)))")?;
    /// let task = engine.call_async::<segue::Value>(&engine.get("work")?, ());
    /// let mut task = task.time_slice(Duration::from_millis(1));
    /// assert!(task.run()?.is_none());
    /// engine.eval::<()>("(set! done #t)")?;
    /// assert!(task.run()?.is_some());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn time_slice(mut self, slice: Duration) -> Self {
        self.set_time_slice(slice);
        self
    }

    /// Gives false if it has begun, when it is too late.
    pub(crate) fn set_time_slice(&mut self, slice: Duration) -> bool {
        self.slice = Some(slice);
        matches!(self.stage, Stage::New(_))
    }

    /// What tells it from the engine's other tasks in an [`Origin`].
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
            Stage::Waiting(_) => {
                let is_due = self.inbox.as_ref().is_some_and(|inbox| inbox.has_mail());
                self.engine.shared.threads.next_run(is_due)
            }
            Stage::Ended => None,
        }
    }

    /// Gives it a turn, and its result if it has ended.
    fn advance(&mut self, waker: Option<&Waker>) -> Result<Option<Value>> {
        self.engine.prepare_turn()?;
        let result = match self.limit {
            Some(limit) => self.engine.view().within(limit, || self.take_turn(waker.is_some())),
            None => self.take_turn(waker.is_some()),
        }?;
        if result.is_none() {
            self.sleep(waker)?;
        }
        Ok(result)
    }

    /// Without an executor, it cannot tell that there is nothing to do.
    fn take_turn(&mut self, has_executor: bool) -> Result<Option<Value>> {
        let engine = &self.engine;
        // A panic in the turn leaves it ended.
        let turn = match std::mem::replace(&mut self.stage, Stage::Ended) {
            Stage::Ended => Err(Error::of(ErrorKind::Misuse, "this task has ended")),
            Stage::New(call) => {
                let (procedure, arguments) = &call?;
                engine.turn(
                    &mut self.inbox,
                    &Request::Start {
                        number: self.number,
                        procedure,
                        arguments,
                        limit: self.limit,
                        slice: self.slice,
                    },
                )
            }
            Stage::Waiting(group) => {
                let has_rung = engine.clock().answer();
                let (mut futures, is_due) =
                    self.inbox.as_ref().map(|it| it.empty()).unwrap_or_default();
                if has_rung || !has_executor {
                    futures.extend(engine.connection().common.empty().0);
                }
                let outcomes = engine.poll_futures(futures);
                let wants_events = has_rung
                    || !has_executor && engine.shared.threads.outlook.get().waits_for_sockets;
                if has_executor && outcomes.is_empty() && !is_due && !has_rung {
                    self.stage = Stage::Waiting(group);
                    return Ok(None);
                }
                let request = Request::Run { group: Some(&group), outcomes, wants_events };
                let turn = engine.turn(&mut self.inbox, &request);
                if turn.as_ref().is_err_and(|error| error.kind() == ErrorKind::Exhausted) {
                    // The turn may never have begun, so there may still be threads to stop.
                    self.stage = Stage::Waiting(group);
                }
                turn
            }
        };
        Ok(match turn? {
            Turn::Waiting(group) => {
                self.stage = Stage::Waiting(group);
                None
            }
            Turn::Ended(result) => Some(result),
        })
    }

    fn sleep(&mut self, waker: Option<&Waker>) -> Result<()> {
        let is_listed = self.has_executor == Some(waker.is_some());
        if !is_listed {
            self.unlist();
        }
        let (threads, clock) = (&self.engine.shared.threads, self.engine.clock());
        let inbox = self.inbox.get_or_insert_with(|| threads.new_inbox());
        self.has_executor = Some(waker.is_some());
        let Some(waker) = waker else {
            threads.inboxes.borrow_mut().entry(self.number).or_insert_with(|| inbox.clone());
            return Ok(());
        };
        if !is_listed
            && clock.add_sleeper(self.number, inbox.clone())
            && !threads.outlook.get().is_quiet()
        {
            self.engine.publish_outlook()?;
        }
        if clock.is_ringing() {
            waker.wake_by_ref()
        } else {
            inbox.wake_with(waker)
        }
        Ok(())
    }

    fn unlist(&mut self) {
        match self.has_executor.take() {
            Some(true) => self.engine.clock().remove_sleeper(self.number),
            Some(false) => _ = self.engine.shared.threads.inboxes.borrow_mut().remove(&self.number),
            None => {}
        }
    }

    /// Stops what is left of it, now if Scheme can be called and otherwise at the next turn.
    fn end(&mut self) {
        self.unlist();
        let (engine, threads) = (&self.engine, &self.engine.shared.threads);
        if let Some(mut inbox) = self.inbox.take() {
            if inbox.recycle() {
                threads.spare_inbox.set(Some(inbox));
            } else {
                inbox.forward_to(&engine.connection().common);
            }
        }
        if let Stage::Waiting(group) = std::mem::replace(&mut self.stage, Stage::Ended) {
            let (limit, origin) = (self.limit, Origin::Task(self.number));
            threads.cleanups.abandoned.borrow_mut().push(Stopped { group, limit, origin });
        }
        engine.run_cleanups();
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
        let stepped = self.advance(waker);
        match stepped {
            Ok(None) => self.engine.run_cleanups(),
            _ => self.end(),
        }
        stepped?.map(|value| self.engine.converted(value)).transpose()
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
