//! How the rest of the API reaches the runtime. While the runtime is borrowed, none of the host's
//! code runs except destructors, and a destructor that uses the engine finds it busy.

use std::fmt::Display;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{Arguments, Engine, Error, ErrorKind, Result, Value};
use crate::native::hiding_marks;
use crate::runtime::host::{Held, Reply};
use crate::runtime::{self, Failure, Mutator, Runtime, Stop};

impl Error {
    #[cold]
    pub(super) fn no_room() -> Self {
        Self::of(ErrorKind::Exhausted, "stack overflow: the host's stack is nearly used up")
    }
}

pub(super) fn collect(runtime: &mut Runtime, major: bool) -> Result<(), Failure> {
    // SAFETY: the engine turns each value that it keeps into a `Held`, which is a root, before it
    // calls this. The code that it lends bare values to gets a `Mutator`, which cannot call it.
    unsafe { runtime.collect(major, |_| {}) }
}

#[inline]
pub(super) fn collect_if_due(runtime: &mut Runtime) -> Result<(), Failure> {
    if runtime.heap.wants_collection() { collect(runtime, false) } else { Ok(()) }
}

impl Engine {
    #[inline]
    pub(super) fn with<T>(&self, work: impl FnOnce(&mut Runtime) -> T) -> Result<T> {
        match catch_unwind(AssertUnwindSafe(|| hiding_marks(|| self.shared.runtime.with(work)))) {
            Ok(Some(result)) => Ok(result),
            // The collector cannot fail half way, so it throws when the system has no more memory.
            Err(panic) if !panic.is::<io::Error>() => resume_unwind(panic),
            _ => Err(self.unavailable()),
        }
    }

    #[cold]
    fn unavailable(&self) -> Error {
        if self.shared.runtime.is_broken() {
            Error::of(ErrorKind::Exhausted, "the engine failed in a collection, and cannot go on")
        } else if self.shared.runtime.is_gone() {
            Error::of(ErrorKind::Misuse, "the engine has been dropped")
        } else {
            Error::of(ErrorKind::Misuse, "the engine cannot be used while it frees host values")
        }
    }

    /// As `with`, for work that may fail as a primitive does.
    pub(super) fn attempt<T>(
        &self,
        work: impl FnOnce(&mut Runtime) -> Result<T, Failure>,
    ) -> Result<T> {
        let (result, panic) = self.with(|runtime| {
            let result = work(runtime).map_err(|failure| runtime.explain_to_host(failure));
            if let Err(Err(Stop::Terminated)) = result {
                runtime.stop_workers();
            }
            (result, runtime.calls.panic.take())
        })?;
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
        result.map_err(|error| match error {
            Ok(uncaught) => self.shared.error_of(&uncaught),
            Err(stop) => self.stopped(stop),
        })
    }

    #[inline]
    pub(super) fn immediate(&self, value: runtime::Value) -> Result<Value> {
        Held::immediate(value).map_or_else(|| self.make(|_| Ok(value)), |held| Ok(Value(held)))
    }

    /// Allocates, and collects when a collection is due, since a host may make many values without
    /// ever running Scheme code.
    pub(super) fn make(
        &self,
        build: impl Fn(&mut Mutator) -> Result<runtime::Value, Failure>,
    ) -> Result<Value> {
        self.attempt(|runtime| {
            let value = match build(runtime) {
                Err(failure) if failure.wants_collection() => {
                    collect(runtime, true)?;
                    build(runtime)
                }
                built => built,
            }?;
            let held = runtime.hold(value);
            collect_if_due(runtime).map(|()| Value(held))
        })
    }

    pub(super) fn compound(
        &self,
        parts: impl Arguments,
        build: impl Fn(&mut Mutator, &[runtime::Value]) -> Result<runtime::Value, Failure>,
    ) -> Result<Value> {
        let parts = parts.give(self)?;
        self.make(|runtime| {
            let parts: Vec<_> = parts.as_ref().iter().map(|part| runtime.open(part)).collect();
            build(runtime, &parts)
        })
    }

    /// Looks at a value. `look` gives none if it is not what is `expected`.
    #[inline]
    pub(super) fn inspect<T>(
        &self,
        value: &Value,
        expected: impl Display,
        look: impl FnOnce(&Mutator, runtime::Value) -> Option<T>,
    ) -> Result<T> {
        self.check_own(value)?;
        self.with(|runtime| {
            let value = runtime.open(&value.0);
            look(runtime, value).ok_or_else(|| {
                let message = format!("expected {expected}, got {}", runtime.brief(value));
                Error::of(ErrorKind::Conversion, message)
            })
        })?
    }

    #[inline]
    pub(super) fn check_own(&self, value: &Value) -> Result<()> {
        if value.0.belongs_to(&self.shared.roots) {
            return Ok(());
        }
        Err(Error::of(ErrorKind::Misuse, "this value belongs to another engine"))
    }

    /// The value of a call that has ended.
    #[inline]
    pub(super) fn receive(&self, reply: Reply) -> Result<Value> {
        match reply {
            Reply::Returned(value) => Ok(Value(value)),
            _ => self.receive_rare(reply),
        }
    }

    #[cold]
    fn receive_rare(&self, reply: Reply) -> Result<Value> {
        match reply {
            Reply::Returned(_) => unreachable!("`receive` has returned it"),
            Reply::Raised(uncaught) => Err(self.shared.error_of(&uncaught)),
            Reply::Escaping => Err(Error::of(ErrorKind::Escape, "an escape is passing")),
            Reply::TooDeep => {
                Err(Error::of(ErrorKind::Exhausted, "host functions are nested too deeply"))
            }
            Reply::NoRoom => Err(Error::no_room()),
            Reply::Stopped(stop) => Err(self.stopped(stop)),
            Reply::Panicked(panic) => {
                self.shared.threads.note_cut_short();
                resume_unwind(panic)
            }
        }
    }

    #[cold]
    pub(super) fn stopped(&self, stop: Stop) -> Error {
        self.shared.threads.note_cut_short();
        match stop {
            Stop::Exit(status) => Error::of(ErrorKind::Exit(status), format!("exit {status}")),
            Stop::Terminated => Error::of(ErrorKind::Interrupted, "terminated"),
            Stop::TimedOut => Error::of(ErrorKind::TimedOut, "the time limit has passed"),
            Stop::Failed => {
                let uncaught = self.shared.ledger.borrow().uncaught.clone();
                uncaught.unwrap_or_else(|| Error::of(ErrorKind::Raised, "the program has failed"))
            }
        }
    }

    /// Runs a unit that has just been loaded.
    pub(super) fn run_unit(&self, support: &Value, is_first: bool) -> Result<Value> {
        self.call(&self.run_support(support, is_first)?, ())
    }

    /// Gives the unit's body. Later units count on its support, so no interrupt may cut that short.
    pub(super) fn run_support(&self, support: &Value, is_first: bool) -> Result<Value> {
        self.with(|runtime| runtime.interrupts.hold())?;
        let body = if is_first {
            // `Engine::call` cannot be used yet: the first unit's support defines the Scheme
            // procedures that it relies on.
            self.attempt(|runtime| {
                let body = runtime.call(runtime.open(&support.0), &[])?;
                Ok(Value(runtime.hold(body)))
            })
        } else {
            self.call(support, ())
        };
        self.with(|runtime| runtime.interrupts.release())?;
        body
    }
}
