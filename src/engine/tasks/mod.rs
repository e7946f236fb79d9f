//! Green threads in the host's hands, and async calls in both directions.
//!
//! Scheme runs a *turn* at a time: a call from the host that runs the ready threads, and never waits.
//! Between turns a thread is only its continuation, so no Rust frame is held.
//!
//! | File | Job |
//! | --- | --- |
//! | `task` | A call of Scheme as a future. |
//! | `futures` | Async host functions, and the futures that threads wait for. |
//! | `inbox` | How a waker reaches a task, from any thread. |
//! | `turns` | The calls of `scheme/threads/tasks.scm`, and its calls back. |
//! | `cleanups` | The turns of threads that have been stopped. |
//! | `failures` | Where the failure of a thread goes. |

mod cleanups;
mod failures;
mod futures;
mod inbox;
mod task;
mod turns;

use std::cell::{Cell, OnceCell, RefCell};
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cleanups::Cleanups;
use failures::Failures;
pub use failures::Origin;
use futures::Futures;
pub use inbox::Inbox;
use rustc_hash::FxHashMap;
pub use task::Task;
use turns::Operation;

use super::{Engine, Error, ErrorKind, Result, Value};

/// What an engine knows of its green threads.
#[derive(Default)]
pub struct Threads {
    /// Made when the host first has to do with threads.
    connection: OnceCell<Connection>,
    /// There is something to do once Scheme has returned to the host.
    has_news: Cell<bool>,
    /// A call has ended at any step of the scheduler.
    needs_repair: Cell<bool>,
    failures: Failures,
    futures: RefCell<Futures>,
    /// The inboxes of the tasks that wait with no executor, by their numbers. The clock has the others.
    inboxes: RefCell<FxHashMap<u64, Arc<Inbox>>>,
    tasks_made: Cell<u64>,
    /// None between turns.
    guest: RefCell<Option<Guest>>,
    /// That of a task that has ended, for the next to use.
    spare_inbox: Cell<Option<Arc<Inbox>>>,
    cleanups: Cleanups,
    /// As the last call left things.
    outlook: Cell<Outlook>,
    events: OnceCell<Arc<OwnedFd>>,
}

struct Connection {
    /// By [`Operation`].
    operations: Vec<Value>,
    /// That of the threads of no running task.
    common: Arc<Inbox>,
}

/// The inbox of whoever has the turn. A task that never waits needs none.
type Guest = Option<Arc<Inbox>>;

#[derive(Clone, Copy, Default)]
struct Outlook {
    is_busy: bool,
    alarm: Option<Instant>,
    waits_for_sockets: bool,
}

impl Outlook {
    fn is_quiet(self) -> bool {
        !self.is_busy && self.alarm.is_none() && !self.waits_for_sockets
    }
}

/// How often a host with no executor is told to look at sockets.
const SOCKET_INTERVAL: Duration = Duration::from_millis(10);

impl Threads {
    #[inline]
    pub fn has_news(&self) -> bool {
        self.has_news.get()
    }

    pub fn note_cut_short(&self) {
        if self.connection.get().is_some() {
            self.needs_repair.set(true);
            self.has_news.set(true);
        }
    }

    /// Drops the host's futures and its handler, which may refer to the engine.
    pub fn close(&self) {
        self.failures.close();
        drop(self.futures.take());
    }

    fn new_inbox(&self) -> Arc<Inbox> {
        self.spare_inbox.take().unwrap_or_else(|| Inbox::new(inbox::Recipient::Nobody))
    }

    fn next_run(&self, is_due: bool) -> Option<Instant> {
        let Outlook { is_busy, alarm, waits_for_sockets } = self.outlook.get();
        let has_mail = self.connection.get().is_some_and(|it| it.common.has_mail());
        let now = Instant::now();
        let at_once = is_due || is_busy || has_mail || self.cleanups.are_due();
        let sockets = waits_for_sockets.then(|| now + SOCKET_INTERVAL);
        [at_once.then_some(now), alarm, sockets].into_iter().flatten().min()
    }
}

impl Engine {
    /// Runs the green threads that belong to no [`Task`], until none is ready. It never waits. Gives
    /// when to call it again, or none if only the host can wake one.
    ///
    /// Threads that only yield are never idle. They get 64 turns each, and the answer is now.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.eval::<()>("(define done #f) (fork (lambda () (sleep 0.01) (set! done #t)))")?;
    /// while let Some(next) = engine.run_threads()? {
    ///     std::thread::sleep(next.saturating_duration_since(std::time::Instant::now()));
    /// }
    /// assert!(engine.get::<bool>("done")?);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn run_threads(&self) -> Result<Option<Instant>> {
        self.prepare_turn()?;
        self.run_unowned_turn(None)?;
        self.run_cleanups();
        Ok(self.shared.threads.next_run(false))
    }

    /// Stops every green thread that belongs to no [`Task`]. Each runs its cleanups, and no handler.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.eval::<()>("(define log '())
    ///                    (fork (lambda () (unwind-protect (sleep 60) (set! log '(closed)))))")?;
    /// engine.cancel_threads()?;
    /// assert_eq!(engine.write(engine.get::<segue::Value>("log")?)?, "(closed)");
    /// assert_eq!(engine.run_threads()?, None);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn cancel_threads(&self) -> Result<()> {
        self.prepare_turn()?;
        self.operate::<()>(Operation::StopCommonGroup, ())?;
        self.run_unowned_turn(None)?;
        self.run_cleanups();
        Ok(())
    }

    /// Sees to what a call has left, once no Scheme code is running.
    #[cold]
    pub(super) fn catch_up_with_threads(&self) {
        let threads = &self.shared.threads;
        if self.shared.runtime.is_idle() && threads.has_news.take() {
            if threads.needs_repair.get() {
                self.repair(false).ok();
            }
            self.deliver_failures();
        }
    }
}

fn nested_turn() -> Error {
    Error::of(ErrorKind::Misuse, "green threads cannot be run from inside a host function")
}
