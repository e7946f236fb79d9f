//! Async host functions. `scheme/threads/futures.scm` is the other side.
//!
//! In a turn, a future is first polled as its function is called. If that is not enough it is kept
//! here, and is polled again between turns, where it may itself await a task.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use smallvec::SmallVec;

use super::Operation;
use super::inbox::Numbers;
use crate::engine::{Engine, Error, ErrorKind, IntoScheme, Parameters, Result, Value};
use crate::runtime::host::{Action, Held, Panic};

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
    /// Its thread has stopped waiting meanwhile.
    Unwanted,
}

/// What a thread is woken with.
pub enum Outcome {
    Value(Value),
    /// A procedure that gives several values, or raises.
    Other(Value),
}

pub type Outcomes = SmallVec<[(usize, Outcome); 2]>;

#[derive(Default)]
pub struct Futures {
    entries: Vec<Entry>,
    free: Vec<usize>,
    /// Whether the first poll of a future is under way.
    pub is_starting: bool,
}

impl Futures {
    /// Every number is less than this.
    pub fn capacity(&self) -> usize {
        self.entries.len()
    }

    fn reserve(&mut self) -> usize {
        let number = self.free.pop().unwrap_or_else(|| {
            self.entries.push(Entry::Free);
            self.entries.len() - 1
        });
        self.entries[number] = Entry::Taken;
        number
    }

    fn take(&mut self, number: usize) -> Option<Wait> {
        let entry = self.entries.get_mut(number).filter(|it| matches!(it, Entry::Waiting(_)))?;
        let Entry::Waiting(wait) = std::mem::replace(entry, Entry::Taken) else { return None };
        Some(wait)
    }

    /// Gives the future back if it is no longer wanted. Its destructor may use the engine.
    fn put_back(&mut self, number: usize, wait: Wait) -> Option<Wait> {
        let Some(entry @ Entry::Taken) = self.entries.get_mut(number) else {
            self.release(number);
            return Some(wait);
        };
        *entry = Entry::Waiting(wait);
        None
    }

    /// Frees a number that has been taken. Gives whether its thread still waits.
    fn release(&mut self, number: usize) -> bool {
        // A future may drop its engine, which empties this table.
        let Some(entry) = self.entries.get_mut(number) else { return false };
        self.free.push(number);
        matches!(std::mem::replace(entry, Entry::Free), Entry::Taken)
    }

    /// Gives the future to drop, unless whoever has taken it will.
    fn give_up(&mut self, number: usize) -> Option<Wait> {
        let wait = self.take(number);
        match self.entries.get_mut(number)? {
            _ if wait.is_some() => _ = self.release(number),
            entry @ Entry::Taken => *entry = Entry::Unwanted,
            _ => {}
        }
        wait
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
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let engine = Engine::new()?;
    /// let fetch = engine.async_function("fetch", |_, (id,): (i64,)| async move {
    ///     tokio::task::yield_now().await;
    ///     Ok(format!("user {id}"))
    /// })?;
    /// assert_eq!(engine.call_async::<String>(&fetch, (7,)).await?, "user 7");
    /// # Ok::<(), segue::Error>(()) }).unwrap();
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
                    Ok(Ok(job)) => engine.begin_wait(name, job),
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
    /// assert_eq!(engine.call_async::<i64>(&engine.get("answer")?, ()).run()?, Some(42));
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn define_async<P: Parameters, R: IntoScheme, F: Future<Output = Result<R>> + 'static>(
        &self,
        name: &str,
        body: impl Fn(&Engine, P) -> F + 'static,
    ) -> Result<()> {
        self.define(name, self.async_function(name, body)?)
    }

    fn begin_wait(&self, name: &Rc<str>, job: Pin<Box<dyn Job>>) -> Action {
        let threads = &self.shared.threads;
        let number = threads.futures.borrow_mut().reserve();
        let mut guest = threads.guest.borrow_mut();
        let inbox = guest.as_mut().map(|it| it.get_or_insert_with(|| threads.new_inbox()).clone());
        drop(guest);
        let is_in_turn = inbox.is_some();
        let waker = inbox.unwrap_or_else(|| self.connection().common.clone()).waker(number);
        let mut wait = Wait { name: name.clone(), job, waker };
        if is_in_turn {
            let was_starting =
                std::mem::replace(&mut threads.futures.borrow_mut().is_starting, true);
            let ending = wait.poll(self);
            threads.futures.borrow_mut().is_starting = was_starting;
            if let Some(ending) = ending {
                threads.futures.borrow_mut().release(number);
                return self.action_at(name, ending);
            }
        } else {
            wait.waker.wake_by_ref();
        }
        let unwanted = threads.futures.borrow_mut().put_back(number, wait);
        drop(unwanted);
        Action::Wait(self.operation(Operation::WaitForFuture).0.clone(), number)
    }

    /// `adopt-future`, `drop-future` and `refuse-future`.
    pub(super) fn future_procedures(&self) -> Result<[Value; 3]> {
        let adopt = self.function("await", |engine, (number,): (usize,)| {
            let waker = engine.connection().common.clone().waker(number);
            let mut futures = engine.shared.threads.futures.borrow_mut();
            if let Entry::Waiting(wait) = &mut futures.entries[number] {
                wait.waker = waker.clone();
            }
            drop(futures);
            waker.wake();
            Ok(())
        })?;
        let drop = self.function("await", |engine, (number,): (usize,)| {
            let wait = engine.shared.threads.futures.borrow_mut().give_up(number);
            drop(wait);
            Ok(())
        })?;
        let refuse = self.procedure("await", |engine, own_name, runtime| {
            let number = runtime.received().hold(0).as_immediate().and_then(|it| it.as_fixnum());
            let futures = engine.shared.threads.futures.borrow();
            let name = match number.and_then(|number| futures.entries.get(number as usize)) {
                Some(Entry::Waiting(wait)) => wait.name.clone(),
                _ => own_name.clone(),
            };
            std::mem::drop(futures);
            let message = "only a task or a forked thread can call an async function";
            engine.lend(runtime, || engine.action_for(&name, Error::of(ErrorKind::Misuse, message)))
        })?;
        Ok([adopt, drop, refuse])
    }

    fn action_at(&self, name: &str, ending: Ending) -> Action {
        self.conclude(name, || ending.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// Polls these futures, and frees the numbers of those that have ended. So the turn that delivers
    /// the outcomes must come next.
    pub(super) fn poll_futures(&self, numbers: Numbers) -> Outcomes {
        let (futures, mut outcomes) = (&self.shared.threads.futures, Outcomes::new());
        // A full heap would refuse that turn, and the outcomes would be lost.
        if !numbers.is_empty() && self.with(|it| it.check_fullness().is_err()).unwrap_or(false) {
            numbers.into_iter().for_each(|number| self.connection().common.post(Some(number)));
            return outcomes;
        }
        for number in numbers {
            let Some(mut wait) = futures.borrow_mut().take(number) else { continue };
            match wait.poll(self) {
                Some(ending) => outcomes.push((number, self.outcome(&wait.name, ending))),
                None => {
                    let unwanted = futures.borrow_mut().put_back(number, wait);
                    drop(unwanted);
                }
            }
        }
        // Not before, since a later poll may run a turn, in which a thread stops waiting.
        outcomes.retain(|(number, _)| futures.borrow_mut().release(*number));
        outcomes
    }

    fn outcome(&self, name: &str, ending: Ending) -> Outcome {
        let is_single = |value: &Value| {
            value.0.as_immediate().is_some()
                || self.with(|runtime| !runtime.open(&value.0).is_tuple()).unwrap_or(false)
        };
        match ending {
            Ok(Ok(value)) if is_single(&value) => Outcome::Value(value),
            ending => {
                let ending = Cell::new(Some(ending));
                let finish = self.procedure(name, move |engine, name, runtime| {
                    let ending = ending.take().expect("a thread is woken once");
                    engine.lend(runtime, || engine.action_at(name, ending))
                });
                // If even that cannot be made, the thread fails as it calls what is no procedure.
                Outcome::Other(finish.unwrap_or(Value(Held::UNSPECIFIED)))
            }
        }
    }
}
