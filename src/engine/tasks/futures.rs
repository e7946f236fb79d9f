//! Async host functions. `scheme/threads/futures.scm` is the other side.
//!
//! A future is first polled as its function is called. If that is not enough it is kept here, and is
//! polled again between turns, where it may itself await a task.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::Operation;
use crate::engine::{Engine, Error, ErrorKind, IntoScheme, Pair, Parameters, Result, Value};
use crate::runtime;
use crate::runtime::host::{Action, Panic};

/// A future whose result can be given to Scheme.
trait Job {
    fn poll(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        engine: &Engine,
    ) -> Poll<Result<Value>>;
}

impl<R: IntoScheme, F: Future<Output = Result<R>>> Job for F {
    fn poll(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        engine: &Engine,
    ) -> Poll<Result<Value>> {
        Future::poll(self, context).map(|result| engine.value(result?))
    }
}

struct Wait {
    /// That of its function.
    name: Rc<str>,
    job: Pin<Box<dyn Job>>,
    waker: Waker,
}

type Ending = std::result::Result<Result<Value>, Panic>;

impl Wait {
    fn poll(&mut self, engine: &Engine) -> Option<Ending> {
        let poll = || self.job.as_mut().poll(&mut Context::from_waker(&self.waker), engine);
        match catch_unwind(AssertUnwindSafe(poll)) {
            Ok(Poll::Pending) => None,
            Ok(Poll::Ready(result)) => Some(Ok(result)),
            Err(panic) => Some(Err(panic)),
        }
    }
}

enum Entry {
    Free,
    Waiting(Wait),
    /// It is being polled, or has ended and its thread has yet to hear.
    Taken,
    /// Its thread has stopped waiting while it was being polled.
    Unwanted,
}

#[derive(Default)]
pub struct Futures {
    /// The newest, until Scheme has it kept.
    fresh: Option<Wait>,
    entries: Vec<Entry>,
    free: Vec<usize>,
    /// Those that have been polled for a turn that has yet to begin. Their numbers are not reused.
    polling: Vec<usize>,
    /// Whether the first poll of a future is under way.
    pub is_starting: bool,
}

impl Futures {
    fn next_number(&self) -> usize {
        self.free.last().copied().unwrap_or(self.entries.len())
    }

    fn take(&mut self, number: usize) -> Option<Wait> {
        let entry = self.entries.get_mut(number).filter(|it| matches!(it, Entry::Waiting(_)))?;
        let Entry::Waiting(wait) = std::mem::replace(entry, Entry::Taken) else { return None };
        Some(wait)
    }

    fn release(&mut self, number: usize) {
        self.entries[number] = Entry::Free;
        self.free.push(number);
    }
}

impl Engine {
    /// A procedure that awaits the future that a Rust closure gives. Only the green thread that calls
    /// it waits. If that thread is cancelled or stopped, the future is dropped.
    ///
    /// The thread must be a [`Task`](super::Task) or a forked one, since a plain call has no way to
    /// return to the executor. Errors and panics are as for [`Engine::function`].
    ///
    /// ```
    /// # use segue::{Engine, Value};
    /// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
    /// let engine = Engine::new()?;
    /// let fetch = engine.async_function("fetch", |_, (id,): (i64,)| async move {
    ///     tokio::task::yield_now().await;
    ///     Ok(format!("user {id}"))
    /// })?;
    /// assert_eq!(engine.call_async::<String>(&fetch, (7,)).await?, "user 7");
    /// # Ok::<(), segue::Error>(()) })
    /// ```
    pub fn async_function<P: Parameters, R: IntoScheme, F: Future<Output = Result<R>> + 'static>(
        &self,
        name: &str,
        body: impl Fn(&Engine, P) -> F + 'static,
    ) -> Result<Value> {
        self.connect()?;
        self.procedure(name, move |engine, name, runtime| {
            let arguments = P::hold(&runtime.received());
            engine.lend(runtime, || {
                let start = || Ok(Box::pin(body(engine, P::take(engine, arguments?)?)));
                match catch_unwind(AssertUnwindSafe(start)) {
                    Ok(Ok(job)) => {
                        let wait = Wait { name: name.clone(), job, waker: Waker::noop().clone() };
                        engine.set_fresh_future(Some(wait));
                        Action::TailCall(engine.operation(Operation::Await).0.clone())
                    }
                    Ok(Err(error)) => engine.action_for(name, error),
                    Err(panic) => Action::Panic(panic),
                }
            })
        })
    }

    /// Defines `name` as an [`Engine::async_function`].
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.define_async("answer", |_, ()| async { Ok(42) })?;
    /// assert_eq!(engine.eval::<i64>("(join (fork answer))")?, 42);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn define_async<P: Parameters, R: IntoScheme, F: Future<Output = Result<R>> + 'static>(
        &self,
        name: &str,
        body: impl Fn(&Engine, P) -> F + 'static,
    ) -> Result<()> {
        self.define(name, self.async_function(name, body)?)
    }

    /// A future's destructor may use the engine, so none runs while the table is borrowed.
    fn set_fresh_future(&self, wait: Option<Wait>) -> Option<Wait> {
        std::mem::replace(&mut self.shared.threads.futures.borrow_mut().fresh, wait)
    }

    /// Drops a future that its thread was kept from waiting for.
    pub(super) fn drop_fresh_future(&self) {
        self.set_fresh_future(None);
    }

    /// `poll-future`, `keep-future` and `drop-future`.
    pub(super) fn future_procedures(&self) -> Result<[Value; 3]> {
        let poll = self.procedure("await", |engine, _, runtime| {
            let whose = runtime.received().hold(0).as_immediate();
            engine.lend(runtime, || {
                let poll = || engine.poll_fresh_future(whose.and_then(runtime::Value::as_boolean));
                catch_unwind(AssertUnwindSafe(poll)).unwrap_or_else(Action::Panic)
            })
        })?;
        let keep = self.function("await", |engine, ()| {
            let futures = &mut *engine.shared.threads.futures.borrow_mut();
            let number = futures.free.pop().unwrap_or_else(|| {
                futures.entries.push(Entry::Free);
                futures.entries.len() - 1
            });
            futures.entries[number] = futures.fresh.take().map_or(Entry::Taken, Entry::Waiting);
            Ok(number)
        })?;
        let drop = self.function("await", |engine, (number,): (usize,)| {
            let mut futures = engine.shared.threads.futures.borrow_mut();
            if matches!(futures.entries.get(number), None | Some(Entry::Free)) {
                return Ok(());
            }
            let wait = futures.take(number);
            if wait.is_none() && futures.polling.contains(&number) {
                futures.entries[number] = Entry::Unwanted;
            } else {
                futures.release(number);
            }
            drop(futures);
            drop(wait);
            Ok(())
        })?;
        Ok([poll, keep, drop])
    }

    /// `is_guests` says whether the thread is of the task whose turn it is, unless it cannot wait.
    fn poll_fresh_future(&self, is_guests: Option<bool>) -> Action {
        let threads = &self.shared.threads;
        let Some(mut wait) = self.set_fresh_future(None) else {
            return self.action_for("await", Error::of(ErrorKind::Misuse, "there is no future"));
        };
        let Some(is_guests) = is_guests else {
            let message = "only a task or a forked thread can call an async function";
            return self.action_for(&wait.name, Error::of(ErrorKind::Misuse, message));
        };
        let inbox = threads.guest.borrow().clone().filter(|_| is_guests);
        let inbox = inbox.unwrap_or_else(|| self.connection().common.clone());
        let number = threads.futures.borrow().next_number();
        wait.waker = inbox.clone().waker(number);
        let was_starting = std::mem::replace(&mut threads.futures.borrow_mut().is_starting, true);
        let ending = wait.poll(self);
        threads.futures.borrow_mut().is_starting = was_starting;
        if let Some(ending) = ending {
            return self.action_at(&wait.name, ending);
        }
        // The poll may have called Scheme, and that may have dropped or kept other futures.
        let now = threads.futures.borrow().next_number();
        if now != number {
            wait.waker = inbox.waker(now);
            wait.waker.wake_by_ref();
        }
        self.set_fresh_future(Some(wait));
        Action::TailCall(self.operation(Operation::WaitForFuture).0.clone())
    }

    fn action_at(&self, name: &str, ending: Ending) -> Action {
        self.conclude(name, || ending.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// Polls these futures. Gives the elements of the argument of `deliver!`.
    pub(super) fn poll_futures(&self, numbers: Vec<usize>) -> Vec<Result<Value>> {
        let futures = &self.shared.threads.futures;
        let outer = futures.borrow().polling.len();
        let poll = |number| {
            let mut wait = futures.borrow_mut().take(number)?;
            futures.borrow_mut().polling.push(number);
            let ending = wait.poll(self);
            let mut futures = futures.borrow_mut();
            match (ending, futures.entries.get_mut(number)?) {
                (None, entry @ Entry::Taken) => *entry = Entry::Waiting(wait),
                (ending, _) => return Some((number, wait.name.clone(), ending?)),
            }
            None
        };
        let mut ended = Vec::from_iter(numbers.into_iter().filter_map(poll));
        // A later poll may have run a turn, in which a thread stopped waiting for an earlier future.
        let mut table = futures.borrow_mut();
        let unwanted = Vec::from_iter(ended.extract_if(.., |(number, ..)| {
            !matches!(table.entries.get(*number), Some(Entry::Taken))
        }));
        while table.polling.len() > outer
            && let Some(number) = table.polling.pop()
        {
            if matches!(table.entries[number], Entry::Unwanted) {
                table.release(number);
            }
        }
        drop(table);
        drop(unwanted);
        ended.into_iter().map(|(number, name, ending)| self.outcome(number, name, ending)).collect()
    }

    /// What `deliver!` takes for a future that has ended.
    fn outcome(&self, number: usize, name: Rc<str>, ending: Ending) -> Result<Value> {
        let is_single =
            |value: &Value| self.with(|it| !it.open(&value.0).is_tuple()).unwrap_or(false);
        match ending {
            Ok(Ok(value)) if is_single(&value) => self.value((number, value)),
            ending => {
                let ending = Cell::new(Some(ending));
                let finish = self.procedure(&name, move |engine, name, runtime| {
                    let ending = ending.take().expect("a thread is woken once");
                    engine.lend(runtime, || engine.action_at(name, ending))
                })?;
                self.value(Pair(number, finish))
            }
        }
    }
}
