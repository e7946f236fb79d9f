//! The calls of `scheme/threads/tasks.scm`, and its calls back.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::inbox::{Inbox, Recipient};
use super::{Connection, Origin, Outlook, nested_turn};
use crate::engine::{Arguments, Engine, Error, ErrorKind, FromScheme, Result, Value};
use crate::runtime;
use crate::runtime::host::Hooks;

/// In the order of what `connect-host` gives.
#[derive(Clone, Copy)]
pub enum Operation {
    StartTask,
    RunTurn,
    StopGroup,
    StopCommonGroup,
    Repair,
    Await,
    WaitForFuture,
}

/// How a turn ended.
pub enum Turn {
    /// With the task's result, if the turn was a task's.
    Ended(Result<Value>),
    /// With the task's group.
    Waiting(Value),
}

impl Engine {
    pub(super) fn connect(&self) -> Result<()> {
        if self.shared.threads.connection.get().is_some() {
            return Ok(());
        }
        let slot = match self.shared.image.entries.get(Hooks::NAMES.len()) {
            Some(&slot) => slot,
            #[cfg(feature = "compiler")]
            None => self.compile_tasks()?,
            #[cfg(not(feature = "compiler"))]
            None => return Err(Error::of(ErrorKind::Image, "the image is damaged")),
        };
        let wake = self.function("wake-task", |engine, (number,): (u64,)| {
            let inbox = engine.shared.threads.inboxes.borrow().get(&number).cloned();
            inbox.inspect(|inbox| inbox.post(None));
            Ok(())
        })?;
        let waits = self.function("task-waits", |engine, (group,): (Value,)| {
            engine.shared.threads.waiting_group.set(Some(group));
            Ok(())
        })?;
        let idle = self.function("report-idle", |engine, (is_busy, wait)| {
            engine.note_outlook(is_busy, &wait)
        })?;
        let [poll, keep, drop] = self.future_procedures()?;
        let connect = self.make(|runtime| Ok(runtime.globals.get(slot)))?;
        let operations =
            self.call_uninterrupted(&connect, (wake, waits, idle, poll, keep, drop))?;
        let common = Inbox::new(Recipient::Clock(self.clock().clone()));
        self.shared.threads.connection.get_or_init(|| Connection { operations, common });
        // An earlier call may have been terminated.
        self.shared.threads.note_cut_short();
        self.catch_up_with_threads();
        Ok(())
    }

    pub(super) fn connection(&self) -> &Connection {
        self.shared.threads.connection.get().expect("`connect` has been called")
    }

    pub(super) fn operation(&self, operation: Operation) -> &Value {
        &self.connection().operations[operation as usize]
    }

    pub(super) fn operate<T: FromScheme>(
        &self,
        operation: Operation,
        arguments: impl Arguments,
    ) -> Result<T> {
        self.call_uninterrupted(self.operation(operation), arguments)
    }

    /// Interrupts wait until the procedure releases them, or returns. What the call leaves for
    /// [`Engine::catch_up_with_threads`] waits too.
    fn call_uninterrupted<T: FromScheme>(
        &self,
        procedure: &Value,
        arguments: impl Arguments,
    ) -> Result<T> {
        let arguments = arguments.give(self)?;
        if self.shared.runtime.depth() == 0 {
            drop(self.shared.ledger.borrow_mut().uncaught.take());
        }
        let reply = self.with(|runtime| {
            runtime.interrupts.hold();
            let reply = runtime.call_for_host(&procedure.0, arguments.as_ref());
            runtime.interrupts.release();
            reply
        })?;
        T::from_scheme(self.receive(reply)?, self)
    }

    /// `report-idle`.
    fn note_outlook(&self, is_busy: bool, wait: &Value) -> Result<()> {
        let threads = &self.shared.threads;
        let wait = wait.0.as_immediate().unwrap_or(runtime::Value::FALSE);
        let delay = wait.as_fixnum().map(|jiffies| Duration::from_micros(jiffies as u64));
        let (unsignalled, waits_for_sockets) = self.with(|runtime| -> Result<_> {
            let waits_for_sockets = wait.is_true() && runtime.has_used_sockets();
            if waits_for_sockets && threads.events.get().is_none() {
                runtime.ports.event_source()?.map(|source| threads.events.set(Arc::new(source)));
            }
            let unsignalled = runtime.ports.next_unsignalled_event().filter(|_| waits_for_sockets);
            Ok((unsignalled, waits_for_sockets))
        })??;
        let alarm = delay.into_iter().chain(unsignalled).min().map(|delay| Instant::now() + delay);
        threads.outlook.set(Outlook { is_busy, alarm, waits_for_sockets });
        self.publish_outlook()
    }

    /// Has the clock ring when the threads next need a turn.
    pub(super) fn publish_outlook(&self) -> Result<()> {
        let Outlook { is_busy, alarm, waits_for_sockets } = self.shared.threads.outlook.get();
        if is_busy {
            self.clock().ring();
        }
        let events = self.shared.threads.events.get().filter(|_| waits_for_sockets);
        self.clock().set_alarm(alarm, events.cloned())
    }

    /// Fails unless a turn can be run now. Stops the tasks that could not be when they were dropped.
    pub(super) fn prepare_turn(&self) -> Result<()> {
        if !self.shared.runtime.is_idle() {
            return self.with(|_| ()).and(Err(nested_turn()));
        }
        self.connect()?;
        if self.shared.threads.has_news() {
            self.catch_up_with_threads();
        }
        self.stop_abandoned_tasks();
        Ok(())
    }

    /// If Scheme cannot be called now, they wait for the next turn. Stopping one may abandon more.
    pub(super) fn stop_abandoned_tasks(&self) {
        let abandoned = &self.shared.threads.abandoned;
        let next = || abandoned.borrow_mut().pop();
        while self.shared.runtime.is_idle()
            && !std::thread::panicking()
            && let Some((group, limit)) = next()
        {
            let stop = || {
                self.operate::<()>(Operation::StopGroup, (&group,))?;
                self.run_common_turn()
            };
            // Nobody is left to tell. What the cleanups themselves do wrong goes to the handler.
            limit.map_or_else(stop, |limit| self.within(limit, stop)).ok();
        }
        if !abandoned.borrow().is_empty() {
            self.clock().ring();
        }
    }

    /// A turn of no task.
    pub(super) fn run_common_turn(&self) -> Result<()> {
        let has_rung = self.clock().answer();
        let outcomes = self.poll_futures(self.connection().common.empty().0);
        let outcomes = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
        let wants_events = has_rung || self.shared.threads.outlook.get().waits_for_sockets;
        match self.turn(None, Operation::RunTurn, (true, outcomes, wants_events)) {
            Turn::Ended(Err(error)) => Err(error),
            _ => Ok(()),
        }
    }

    /// `guest` is the inbox of the task whose turn it is.
    pub(super) fn turn(
        &self,
        guest: Option<&Arc<Inbox>>,
        operation: Operation,
        arguments: impl Arguments,
    ) -> Turn {
        let threads = &self.shared.threads;
        threads.guest.replace(guest.cloned());
        let ending = catch_unwind(AssertUnwindSafe(|| self.operate(operation, arguments)));
        threads.guest.take();
        let ending = ending.unwrap_or_else(|panic| {
            self.repair(false).ok();
            threads.waiting_group.take();
            resume_unwind(panic)
        });
        let ending = ending.or_else(|error| self.after_failed_turn(error, guest));
        self.drop_fresh_future();
        let turn = threads.waiting_group.take().map_or(Turn::Ended(ending), Turn::Waiting);
        if threads.has_news() {
            self.catch_up_with_threads();
        }
        turn
    }

    /// If another's thread has cut the turn short, that is a failure of that thread, and no more.
    #[cold]
    fn after_failed_turn(&self, error: Error, guest: Option<&Arc<Inbox>>) -> Result<Value> {
        let threads = &self.shared.threads;
        if !threads.needs_repair.get() {
            return Err(error);
        }
        threads.waiting_group.take();
        let has_exited = matches!(error.kind(), ErrorKind::Exit(_));
        let Some(origin) = self.repair(!has_exited)? else {
            if has_exited && guest.is_some() {
                self.run_common_turn()?;
            }
            return Err(error);
        };
        threads.note_failure(error, origin);
        guest.inspect(|inbox| inbox.post(None));
        self.value(())
    }

    /// See `repair!`.
    pub(super) fn repair(&self, drops_task: bool) -> Result<Option<Origin>> {
        self.shared.threads.needs_repair.set(false);
        self.drop_fresh_future();
        let culprit: Option<(Value,)> = self.operate(Operation::Repair, (drops_task,))?;
        let origin = |(field,): (Value,)| {
            let origin = self.with(|runtime| runtime.origin_of(runtime.open(&field.0)))?;
            Ok(origin.as_ref().map_or(Origin::Call(None), Origin::from))
        };
        culprit.map(origin).transpose()
    }
}
