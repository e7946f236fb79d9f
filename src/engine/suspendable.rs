//! Host functions that run on coroutines, so that a continuation can hold their frames.

use std::cell::Cell;
use std::rc::Rc;

use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::{
    Arguments, Engine, Error, ErrorKind, FromScheme, IntoScheme, Parameters, Result, Value, lending,
};
use crate::native::{LEAST_MEASURED_BYTES, Room, STACK_BYTES, Stack, room};
use crate::runtime::host::{Action, Callback, HostFrame, Reply};
use crate::runtime::{Runtime, Size};

/// What each waiting function counts for against the limit on memory.
const CHARGE_BYTES: usize = 16 << 10;

/// None tells the function that nothing will ever return to it.
type Resumption = Option<Reply>;

/// What a suspendable function calls Scheme with. See [`Engine::suspendable`].
///
/// A `Caller` cannot outlive the call of the function that it was passed to.
///
/// ```compile_fail,E0521
/// # use std::{cell::Cell, rc::Rc};
/// let (engine, kept) = (segue::Engine::new()?, Rc::new(Cell::new(None)));
/// engine.suspendable("leak", move |caller, ()| Ok(kept.set(Some(caller))))?;
/// # Ok::<(), segue::Error>(())
/// ```
pub struct Caller<'call> {
    engine: &'call Engine,
    yielder: &'call Yielder<Resumption, Callback>,
    /// How many calls of the engine are under way while this function's own code runs. None while
    /// it waits, and for good once it has been abandoned.
    depth: Cell<Option<usize>>,
    /// The [`lending::nesting`] when this function was last resumed. Any more is in its own frames.
    loans: Cell<usize>,
    is_abandoned: Cell<bool>,
}

impl Caller<'_> {
    /// Calls a procedure as Scheme would, with this function's frames in the continuation.
    ///
    /// The callback may suspend through them, and be resumed in a later call from the host. What it
    /// raises comes back as an `Err`. So does an escape, and so does abandonment, when the collector
    /// finds that nothing can resume it. Inside [`lend`](super::lend) or
    /// [`Lent::with`](super::Lent::with) the frames may not wait, so there this is an error.
    ///
    /// ```
    /// # use segue::{Engine, Value};
    /// let engine = Engine::new()?;
    /// engine.define_suspendable("add-one-to", |caller, (thunk,): (Value,)| {
    ///     // SAFETY: these frames borrow nothing from the thread.
    ///     Ok(unsafe { caller.call::<i64>(&thunk, ()) }? + 1)
    /// })?;
    /// engine.eval::<()>("(define k (reset (add-one-to (lambda () (shift k k)))))")?;
    /// assert_eq!(engine.eval::<i64>("(k 41)")?, 42);
    /// # Ok::<(), segue::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// No frame between the start of the suspendable function and this call is inside
    /// `LocalKey::with` or another call that
    /// [borrows from the thread](crate::native#borrows-from-the-thread). The script decides how long
    /// the frames wait, and here they might go on once `DATA` has gone:
    ///
    /// ```compile_fail,E0133
    /// thread_local!(static DATA: Vec<u8> = vec![7]);
    /// segue::Engine::new()?.suspendable("lend", |caller, (f,): (segue::Value,)| {
    ///     DATA.with(|data| caller.call::<()>(&f, ()).map(|()| data[0]))
    /// })?;
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub unsafe fn call<T: FromScheme>(
        &self,
        procedure: &Value,
        arguments: impl Arguments,
    ) -> Result<T> {
        self.engine.check_own(procedure)?;
        let arguments = arguments.give(self.engine)?.into();
        let callback = Callback { procedure: procedure.0.clone(), arguments };
        if self.is_abandoned.get() {
            return Err(abandoned());
        } else if self.depth.get() != Some(self.engine.shared.runtime.depth()) {
            let message = "only a suspendable function itself may call through its caller";
            return Err(Error::of(ErrorKind::Misuse, message));
        } else if self.loans.get() != lending::nesting() {
            let message = "a function cannot be suspended while it lends data or uses lent data";
            return Err(Error::of(ErrorKind::Misuse, message));
        } else if room() == Room::UsedUp {
            return Err(Error::no_room());
        }
        self.depth.set(None);
        let Some(reply) = self.yielder.suspend(callback) else {
            self.is_abandoned.set(true);
            return Err(abandoned());
        };
        self.depth.set(Some(self.engine.shared.runtime.depth()));
        self.loans.set(lending::nesting());
        self.engine.converted(self.engine.receive(reply)?)
    }

    /// The engine, for everything but calls that may suspend.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.define_suspendable("show", |caller, (x,): (segue::Value,)| caller.engine().write(x))?;
    /// assert_eq!(engine.eval::<String>("(show '(a b))")?, "(a b)");
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn engine(&self) -> &Engine {
        self.engine
    }
}

fn abandoned() -> Error {
    Error::of(ErrorKind::Escape, "the continuation that held this function has been abandoned")
}

struct Activation {
    coroutine: Coroutine<Resumption, Callback, Action, Stack>,
    engine: Engine,
    _charge: Rc<()>,
}

impl HostFrame for Activation {
    fn resume(mut self: Box<Self>, runtime: &mut Runtime, reply: Reply) -> Action {
        let engine = self.engine.view();
        engine.lend(runtime, || match self.coroutine.resume(Some(reply)) {
            CoroutineResult::Yield(callback) => Action::CallBack(self, callback),
            CoroutineResult::Return(action) => action,
        })
    }
}

impl Drop for Activation {
    /// An abandoned function ends by returning, since C frames cannot be unwound. It never yields
    /// again.
    fn drop(&mut self) {
        if self.coroutine.started() && !self.coroutine.done() {
            self.coroutine.resume(None);
        }
    }
}

impl Engine {
    /// A procedure that runs a Rust closure on a stack of its own, of 8 MiB.
    ///
    /// It is like [`Engine::function`], but what it calls through its [`Caller`] may capture its
    /// frames. Those cannot be copied, so each callback returns once: extending a continuation
    /// whose frames have gone on is a continuation violation.
    ///
    /// ```
    /// # use segue::{Engine, Value};
    /// let engine = Engine::new()?;
    /// let each_word = engine.suspendable("each-word", |caller, (text, f): (String, Value)| {
    ///     // SAFETY: these frames borrow nothing from the thread.
    ///     text.split(' ').try_for_each(|word| unsafe { caller.call(&f, (word,)) })
    /// })?;
    /// engine.define("each-word", each_word)?;
    /// let words: Vec<String> = engine.eval(
    ///     r#"(reset (each-word "to be" (lambda (word) (shift k (cons word (k #f))))) '())"#,
    /// )?;
    /// assert_eq!(words, ["to", "be"]);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn suspendable<P: Parameters, R: IntoScheme>(
        &self,
        name: &str,
        body: impl Fn(&Caller<'_>, P) -> Result<R> + 'static,
    ) -> Result<Value> {
        self.suspendable_with_stack(name, STACK_BYTES, body)
    }

    /// As [`Engine::suspendable`], but each call gets a stack of `stack_bytes`, or 128 KiB if that is
    /// more. Only the pages that it touches cost memory. Overflowing it ends the process.
    ///
    /// ```
    /// fn depth(n: u32) -> u32 {
    ///     if n == 0 { 0 } else { 1 + std::hint::black_box(depth(n - 1)) }
    /// }
    /// let engine = segue::Engine::new()?;
    /// let deep = engine.suspendable_with_stack("deep", 256 << 20, |_, ()| Ok(depth(1_000_000)))?;
    /// assert_eq!(engine.call::<u32>(&deep, ())?, 1_000_000);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn suspendable_with_stack<P: Parameters, R: IntoScheme>(
        &self,
        name: &str,
        stack_bytes: usize,
        body: impl Fn(&Caller<'_>, P) -> Result<R> + 'static,
    ) -> Result<Value> {
        let (body, stack_bytes) = (Rc::new(body), stack_bytes.max(LEAST_MEASURED_BYTES));
        self.procedure(name, move |engine, name, runtime| {
            let arguments = P::hold(&runtime.received());
            let stack = match engine.stack(runtime, stack_bytes) {
                Ok(stack) => stack,
                Err(error) => return engine.lend(runtime, || engine.action_for(name, error)),
            };
            let (own, name, body) = (engine.view(), name.clone(), body.clone());
            let coroutine = Coroutine::with_stack(stack, move |yielder, _| {
                let depth = Some(own.shared.runtime.depth()).into();
                let (loans, is_abandoned) = (lending::nesting().into(), false.into());
                let caller = Caller { engine: &own, yielder, depth, loans, is_abandoned };
                own.conclude(&name, || body(&caller, P::take(&own, arguments?)?))
            });
            let _charge = engine.shared.activations.clone();
            let activation = Box::new(Activation { coroutine, engine: engine.view(), _charge });
            // The first resumption only starts it.
            activation.resume(runtime, Reply::Escaping)
        })
    }

    /// Defines `name` as an [`Engine::suspendable`].
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.define_suspendable("run", |caller, (f,): (segue::Value,)| {
    ///     // SAFETY: these frames borrow nothing from the thread.
    ///     unsafe { caller.call::<i64>(&f, ()) }
    /// })?;
    /// assert_eq!(engine.eval::<i64>("(let/ec e (run (lambda () (e 7))))")?, 7);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn define_suspendable<P: Parameters, R: IntoScheme>(
        &self,
        name: &str,
        body: impl Fn(&Caller<'_>, P) -> Result<R> + 'static,
    ) -> Result<()> {
        self.define(name, self.suspendable(name, body)?)
    }

    /// A stack for one call. If there is no room, collects and tries again, since the collector
    /// frees the stacks of abandoned functions.
    fn stack(&self, runtime: &mut Runtime, bytes: usize) -> Result<Stack> {
        let most = runtime.limits.max_memory / CHARGE_BYTES;
        let has_room = || Rc::strong_count(&self.shared.activations) <= most;
        let attempt = || has_room().then(|| Stack::new(bytes).ok()).flatten();
        let stack = attempt()
            .or_else(|| super::access::collect(runtime, true).ok().and_then(|()| attempt()));
        stack.ok_or_else(|| {
            let cause = if has_room() {
                format!("the system has refused a stack of {}", Size(bytes))
            } else {
                "too many host functions are waiting".into()
            };
            Error::of(ErrorKind::Exhausted, format!("out of memory: {cause}"))
        })
    }
}
