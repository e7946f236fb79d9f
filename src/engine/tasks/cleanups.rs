//! The turns of threads that have been stopped. `scheme/threads/stopping.scm` is the other side.
//!
//! Each group has turns of its own, so that its cleanups keep its time limit, and use up no other's.

use std::cell::RefCell;
use std::time::Duration;

use super::{Operation, Origin};
use crate::engine::{Engine, ErrorKind, Result, Value};

pub struct Stopped {
    pub group: Value,
    pub limit: Option<Duration>,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Cleanups {
    /// Tasks that have been dropped, and have yet to be stopped.
    pub abandoned: RefCell<Vec<Stopped>>,
    /// Groups in which a thread is ready again.
    woken: RefCell<Vec<Stopped>>,
}

impl Cleanups {
    #[inline]
    pub fn are_due(&self) -> bool {
        !self.abandoned.borrow().is_empty() || !self.woken.borrow().is_empty()
    }
}

impl Engine {
    /// `wake-stopped`.
    pub(super) fn wake_stopped_procedure(&self) -> Result<Value> {
        self.function("wake-stopped", |engine, (group, limit, field): (_, Option<u64>, Value)| {
            let (limit, origin) = (limit.map(Duration::from_micros), engine.origin_of(&field)?);
            engine.shared.threads.cleanups.woken.borrow_mut().push(Stopped {
                group,
                limit,
                origin,
            });
            engine.clock().ring();
            Ok(())
        })
    }

    /// If Scheme cannot be called now, they wait for the next turn.
    #[inline]
    pub(super) fn run_cleanups(&self) {
        if self.shared.threads.cleanups.are_due() {
            self.run_due_cleanups();
        }
    }

    /// Stopping one task may abandon more, which are stopped too. Groups that are woken meanwhile
    /// wait, since two could wake each other for ever.
    fn run_due_cleanups(&self) {
        let cleanups @ Cleanups { abandoned, woken } = &self.shared.threads.cleanups;
        abandoned.borrow_mut().extend(woken.take().into_iter().rev());
        let next = || abandoned.borrow_mut().pop();
        while self.shared.runtime.is_idle()
            && !std::thread::panicking()
            && let Some(Stopped { group, limit, origin }) = next()
        {
            let run = || {
                self.operate::<()>(Operation::StopGroup, (&group,))?;
                self.run_unowned_turn(Some(&group))
            };
            // A full heap refuses the turn itself, which is no failure of a thread.
            if let Err(error) = limit.map_or_else(run, |limit| self.within(limit, run))
                && error.kind() != ErrorKind::Exhausted
            {
                self.shared.threads.note_failure(error, origin);
                self.catch_up_with_threads();
            }
        }
        if cleanups.are_due() {
            self.clock().ring();
        }
    }
}
