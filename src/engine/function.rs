//! Plain host functions, and how the end of any host function reaches Scheme.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use super::{Engine, Error, ErrorKind, IntoScheme, Parameters, Result, Value};
use crate::runtime::host::{Action, Held};
use crate::runtime::{self, Runtime};

impl Engine {
    /// A procedure that runs a Rust closure.
    ///
    /// An `Err` is raised in Scheme. A panic runs Scheme's cleanups and goes on in whichever Rust
    /// called Scheme. The closure may call back with [`Engine::call`], which is a barrier: an
    /// escape comes out of it as an `Err`, and a capture through it is a continuation violation.
    ///
    /// ```
    /// # use segue::{Engine, Value};
    /// let engine = Engine::new()?;
    /// let twice = engine.function("twice", |engine, (f, x): (Value, i64)| {
    ///     engine.call::<i64>(&f, (engine.call::<i64>(&f, (x,))?,))
    /// })?;
    /// let square: Value = engine.get("square")?;
    /// assert_eq!(engine.call::<i64>(&twice, (square, 3))?, 81);
    /// # Ok::<(), segue::Error>(())
    /// ```
    ///
    /// The engine keeps the closure, so the closure cannot borrow a local variable.
    ///
    /// ```compile_fail,E0373
    /// let (engine, local) = (segue::Engine::new()?, 5);
    /// engine.function("local", |_, ()| Ok(local))?;
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn function<P: Parameters, R: IntoScheme>(
        &self,
        name: &str,
        body: impl Fn(&Engine, P) -> Result<R> + 'static,
    ) -> Result<Value> {
        self.procedure(name, move |engine, name, runtime| {
            let arguments = P::hold(&runtime.received());
            engine.lend(runtime, || {
                engine.conclude(name, || body(engine, P::take(engine, arguments?)?))
            })
        })
    }

    /// Defines `name` as an [`Engine::function`].
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.define_function("hypot", |_, (x, y): (f64, f64)| Ok(x.hypot(y)))?;
    /// assert_eq!(engine.eval::<f64>("(hypot 3 4)")?, 5.0);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn define_function<P: Parameters, R: IntoScheme>(
        &self,
        name: &str,
        body: impl Fn(&Engine, P) -> Result<R> + 'static,
    ) -> Result<()> {
        self.define(name, self.function(name, body)?)
    }

    pub(super) fn procedure(
        &self,
        name: &str,
        start: impl Fn(&Engine, &Rc<str>, &mut Runtime) -> Action + 'static,
    ) -> Result<Value> {
        let (engine, name) = (self.view(), Rc::<str>::from(name));
        let own_name = name.clone();
        let body = Rc::new(move |runtime: &mut Runtime| start(&engine, &own_name, runtime));
        self.make(|runtime| Ok(runtime.host_procedure(name.clone(), body.clone())))
    }

    /// Runs the host's code with the runtime that a service holds.
    #[inline]
    pub(super) fn lend(&self, runtime: &mut Runtime, work: impl FnOnce() -> Action) -> Action {
        let action = self.shared.runtime.lend(runtime, work);
        if self.shared.runtime.is_broken() {
            resume_unwind(Box::new(std::io::Error::other("an inner call failed")));
        }
        action
    }

    /// Runs the body of a host function, and says what Scheme must do next.
    #[inline]
    pub(super) fn conclude<R: IntoScheme>(
        &self,
        name: &str,
        body: impl FnOnce() -> Result<R>,
    ) -> Action {
        catch_unwind(AssertUnwindSafe(|| match body().and_then(|result| self.value(result)) {
            Ok(value) => Action::Return(value.0),
            Err(error) => self.action_for(name, error),
        }))
        .unwrap_or_else(Action::Panic)
    }

    #[cold]
    pub(super) fn action_for(&self, name: &str, error: Error) -> Action {
        let object = self.shared.ledger.borrow().object_of(&error);
        let (action, stand_in) = match (error.kind(), object) {
            (ErrorKind::Escape, _) => return Action::Return(Held::UNSPECIFIED),
            (_, Some(object)) => (Action::Raise(object.clone()), object),
            (kind, None) => {
                let kind = match kind {
                    ErrorKind::Exhausted => runtime::ErrorKind::Exhaustion,
                    ErrorKind::Interrupted => runtime::ErrorKind::Interrupt,
                    _ => runtime::ErrorKind::General,
                };
                // If the heap has no room for the message, use the function's name alone. That is a
                // symbol, so it needs no object on the heap.
                let message = self.value(format!("{name}: {error}"));
                let message = message.or_else(|_| self.value(super::Symbol(name.into())));
                let message = message.map_or(Held::UNSPECIFIED, |message| message.0);
                (Action::Fail(kind, message.clone()), message)
            }
        };
        let earlier = self.shared.ledger.borrow_mut().returned.replace((error, stand_in));
        drop(earlier);
        action
    }
}
