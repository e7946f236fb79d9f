//! The calls of `scheme/threads/tasks.scm`, and its calls back.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::futures::{Outcome, Outcomes};
use super::inbox::{Inbox, Recipient};
use super::{Connection, Guest, Origin, Outlook, nested_turn};
use crate::engine::{Arguments, Engine, Error, ErrorKind, FromScheme, Result, Value};
use crate::layout::object::Kind;
use crate::runtime::host::{Extra, Held, Reply};
use crate::runtime::{self, Runtime};

/// In microseconds, this is still a fixnum.
const LONGEST_LIMIT: Duration = Duration::from_secs(u32::MAX as u64);

/// In the order of what `connect-host` gives.
#[derive(Clone, Copy)]
pub enum Operation {
    StartTask,
    RunTurn,
    StopGroup,
    StopCommonGroup,
    Repair,
    WaitForFuture,
    /// No procedure, but the record type of groups.
    GroupType,
}

pub enum Request<'a> {
    Start {
        number: u64,
        procedure: &'a Value,
        arguments: &'a [Held],
        limit: Option<Duration>,
        slice: Option<Duration>,
    },
    /// Without a group, the turn is no task's.
    Run { group: Option<&'a Value>, outcomes: Outcomes, wants_events: bool },
}

/// How a task's turn ended.
pub enum Turn {
    /// With its result.
    Ended(Value),
    /// With the task's group.
    Waiting(Value),
}

impl Engine {
    pub(super) fn connect(&self) -> Result<()> {
        if self.shared.threads.connection.get().is_some() {
            return Ok(());
        }
        let slot = self.slot_of(Extra::Tasks)?;
        let wake = self.function("wake-task", |engine, (number,): (u64,)| {
            let inbox = engine.shared.threads.inboxes.borrow().get(&number).cloned();
            inbox.or_else(|| engine.clock().sleeper(number)).inspect(|inbox| inbox.post(None));
            Ok(())
        })?;
        let idle = self.function("report-idle", |engine, (is_busy, wait)| {
            engine.note_outlook(is_busy, &wait)
        })?;
        let [adopt, drop, refuse] = self.future_procedures()?;
        let connect = self.make(|runtime| Ok(runtime.globals.get(slot)))?;
        let procedures = (wake, self.wake_stopped_procedure()?, idle, adopt, drop, refuse);
        let operations = self.call_uninterrupted(&connect, procedures)?;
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

    /// What the call leaves for [`Engine::catch_up_with_threads`] waits too.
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
            let waits_for_sockets = wait.is_true() && runtime.ports.may_have_events();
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

    /// Fails unless a turn can be run now. Runs the cleanups that are due.
    pub(super) fn prepare_turn(&self) -> Result<()> {
        if !self.shared.runtime.is_idle() {
            return self.with(|_| ()).and(Err(nested_turn()));
        }
        self.connect()?;
        if self.shared.threads.has_news() {
            self.catch_up_with_threads();
        }
        self.run_cleanups();
        Ok(())
    }

    /// A turn of no running task: that of a stopped group, or with none that of the common one.
    pub(super) fn run_unowned_turn(&self, group: Option<&Value>) -> Result<()> {
        let (has_rung, common) = (self.clock().answer(), &self.connection().common);
        let outcomes = self.poll_futures(common.empty().0);
        let wants_events = has_rung || self.shared.threads.outlook.get().waits_for_sockets;
        let request = Request::Run { group, outcomes, wants_events };
        self.turn(&mut Some(common.clone()), &request).map(drop)
    }

    pub(super) fn turn(&self, guest: &mut Guest, request: &Request<'_>) -> Result<Turn> {
        let threads = &self.shared.threads;
        threads.guest.replace(Some(guest.take()));
        drop(self.shared.ledger.borrow_mut().uncaught.take());
        let reply = self.with(|runtime| self.enter_turn(runtime, request));
        *guest = threads.guest.take().flatten();
        let turn = match reply? {
            (Reply::Returned(group), true) => Ok(Turn::Waiting(Value(group))),
            (Reply::Panicked(panic), _) => {
                self.repair(false).ok();
                resume_unwind(panic)
            }
            (reply, _) => match self.receive(reply) {
                Ok(result) => Ok(Turn::Ended(result)),
                Err(error) => self.after_failed_turn(error, guest, request),
            },
        };
        if threads.has_news() {
            self.catch_up_with_threads();
        }
        turn
    }

    /// Also gives whether the reply is a group.
    fn enter_turn(&self, runtime: &mut Runtime, request: &Request<'_>) -> (Reply, bool) {
        let open = |runtime: &Runtime, value: &Held| runtime.open(value);
        // A call from the host is much slower with more than three arguments.
        let (operation, [first, second, third]) = match request {
            Request::Start { number, procedure, arguments, limit, slice } => {
                let list = arguments.iter().rfold(runtime::Value::NULL, |rest, argument| {
                    let argument = open(runtime, argument);
                    runtime.heap.cons(argument, rest)
                });
                let list = [slice, limit].into_iter().fold(list, |rest, time| {
                    let jiffies = time.map(|time| time.min(LONGEST_LIMIT).as_micros() as usize);
                    runtime.heap.cons(jiffies.map_or(runtime::Value::FALSE, Into::into), rest)
                });
                let (number, procedure) = ((*number as usize).into(), open(runtime, &procedure.0));
                (Operation::StartTask, [number, procedure, list])
            }
            Request::Run { group, outcomes, wants_events } => {
                runtime.interrupts.hold();
                let list =
                    outcomes.iter().rfold(runtime::Value::NULL, |rest, (number, outcome)| {
                        let (Outcome::Value(value) | Outcome::Other(value)) = outcome;
                        let mut value = open(runtime, &value.0);
                        if let Outcome::Value(_) = outcome {
                            value = runtime.heap.cons(value, runtime::Value::NULL);
                        }
                        let entry = runtime.heap.cons((*number).into(), value);
                        runtime.heap.cons(entry, rest)
                    });
                let task = group.map_or(runtime::Value::TRUE, |group| open(runtime, &group.0));
                (Operation::RunTurn, [task, list, (*wants_events).into()])
            }
        };
        let arguments = [runtime.hold(first), runtime.hold(second), runtime.hold(third)];
        let reply = runtime.call_for_host(&self.operation(operation).0, &arguments);
        runtime.interrupts.release();
        let is_group = |value: runtime::Value| {
            let of_type = value.as_slots(Kind::Record).map(|fields| fields[0].get());
            of_type.is_some_and(|it| it == open(runtime, &self.operation(Operation::GroupType).0))
        };
        let is_group = matches!(&reply, Reply::Returned(value) if is_group(open(runtime, value)));
        (reply, is_group)
    }

    /// If another's thread has cut the turn short, that is a failure of that thread, and no more.
    #[cold]
    fn after_failed_turn(
        &self,
        error: Error,
        guest: &mut Guest,
        request: &Request<'_>,
    ) -> Result<Turn> {
        let threads = &self.shared.threads;
        if !threads.needs_repair.get() {
            return Err(error);
        }
        let has_exited = matches!(error.kind(), ErrorKind::Exit(_));
        let Some((origin, group)) = self.repair(!has_exited)? else {
            if has_exited && !matches!(request, Request::Run { group: None, .. }) {
                self.run_unowned_turn(None)?;
            }
            return Err(error);
        };
        threads.note_failure(error, origin);
        guest.get_or_insert_with(|| threads.new_inbox()).post(None);
        Ok(Turn::Waiting(group))
    }

    /// See `repair!`.
    pub(super) fn repair(&self, drops_task: bool) -> Result<Option<(Origin, Value)>> {
        self.shared.threads.needs_repair.set(false);
        let futures = self.shared.threads.futures.borrow().capacity();
        let culprit: Option<(Value, Value)> =
            self.operate(Operation::Repair, (drops_task, futures))?;
        culprit.map(|(field, group)| Ok((self.origin_of(&field)?, group))).transpose()
    }

    /// What the field `origin` of a thread stands for.
    pub(super) fn origin_of(&self, field: &Value) -> Result<Origin> {
        let origin = self.with(|runtime| runtime.origin_of(runtime.open(&field.0)))?;
        Ok(origin.as_ref().map_or(Origin::Call(None), Origin::from))
    }
}
