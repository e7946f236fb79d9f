//! Calls between the host and compiled code. `scheme/core/host.scm` is the other side.
//!
//! Scheme drives. To call back, a host function has its service tail-call `call-for-host`, and it
//! goes on when Scheme calls `%return-to-host`. Whatever it finally returns goes to the continuation
//! of that call, wherever the stack has been in between. So no jump ever passes a host frame.
//!
//! ```text
//!                 to call back                     `%return-to-host`
//! plain           enters compiled code again       leaves it
//! suspendable     yields its coroutine             resumes it
//! ```

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::Held;
use crate::layout::context::Routine;
use crate::native::{Room, room, within_room};
use crate::runtime::machine::{Next, RETURN};
use crate::runtime::{ErrorKind, Failure, Heap, Mutator, Runtime, Stop, Uncaught, Value};

/// The limit on nested calls from the host. An error is described again at each host frame that it
/// passes, so the time to unwind is quadratic in the depth.
const MOST_NESTED: usize = 200;

pub type Panic = Box<dyn Any + Send>;
type Served = Result<Next, Failure>;

pub(in crate::runtime) struct HostFunction<F: ?Sized = dyn Fn(&mut Runtime) -> Served> {
    pub name: Rc<str>,
    service: F,
}

/// The arguments of the host function that is being called.
pub struct Received<'a>(&'a Runtime);

impl Received<'_> {
    #[inline]
    pub fn count(&self) -> usize {
        self.0.argument_count()
    }

    #[inline]
    pub fn hold(&self, index: usize) -> Held {
        self.0.hold(self.0.arguments[index])
    }
}

/// A call that a suspendable function asks for.
pub struct Callback {
    pub procedure: Held,
    pub arguments: Vec<Held>,
}

/// A suspendable function that waits for a callback. It is dropped if nothing can resume it.
pub trait HostFrame {
    fn resume(self: Box<Self>, runtime: &mut Runtime, reply: Reply) -> Action;
}

/// What a host function does next.
pub enum Action {
    Return(Held),
    Raise(Held),
    /// Raises an error object with this string as its message.
    Fail(ErrorKind, Held),
    Panic(Panic),
    /// Calls the procedure with a number, in the function's place.
    Wait(Held, usize),
    CallBack(Box<dyn HostFrame>, Callback),
}

/// How a call from the host ended.
pub enum Reply {
    Returned(Held),
    Raised(Rc<Uncaught>),
    /// Control is leaving the host function, and goes on when that returns.
    Escaping,
    TooDeep,
    /// Too little is left of the host's stack.
    NoRoom,
    Stopped(Stop),
    Panicked(Panic),
}

/// The slots of the procedures in [`Hooks::NAMES`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Hooks(pub [u32; 4]);

impl Hooks {
    pub const NAMES: [&str; 4] = ["call-for-host", "raise", "unwind-to-host", "raise-for-runtime"];
    const CALL: usize = 0;
    const RAISE: usize = 1;
    const UNWIND: usize = 2;
    const ERROR: usize = 3;
}

/// A procedure of the library that is compiled when a host first needs it. An image has them all, after
/// its hooks.
#[derive(Clone, Copy)]
pub enum Extra {
    Tasks,
    Parcels,
}

impl Extra {
    pub const ALL: [Self; 2] = [Self::Tasks, Self::Parcels];

    pub fn name(self) -> &'static str {
        ["connect-host", "parcels-for-host"][self as usize]
    }
}

#[derive(Default)]
pub struct Calls {
    pub hooks: Hooks,
    /// How many calls from the host are in compiled code.
    depth: usize,
    /// The stack has gone, and the host frames that remain are returning.
    stopped: Option<Stop>,
    /// On its way to the nearest host frame.
    pub panic: Option<Panic>,
}

impl Calls {
    /// Whether Scheme code is waiting for a host function.
    pub fn are_nested(&self) -> bool {
        self.depth > 0
    }
}

/// One call of a suspendable function, as a heap resource. The token for a callback is a pair of
/// this resource and the value of `turn`, so a second return from the same callback is detected.
#[derive(Default)]
struct Parked {
    frame: RefCell<Option<Box<dyn HostFrame>>>,
    /// How many callbacks have returned to it.
    turn: Cell<usize>,
}

impl Mutator {
    /// The whole service is compiled for each `body`, so that its values stay in registers.
    pub fn host_procedure(
        &mut self,
        name: Rc<str>,
        body: Rc<impl Fn(&mut Runtime) -> Action + 'static>,
    ) -> Value {
        let service = move |runtime: &mut Runtime| {
            let action = body(runtime);
            runtime.take_action(action, None)
        };
        let function: Rc<HostFunction> = Rc::new(HostFunction { name, service });
        let resource = self.heap.resource(Rc::new(function));
        self.heap.procedure(self.routine(Routine::CallHost), &[resource])
    }
}

impl Heap {
    #[inline]
    pub(in crate::runtime) fn host_function(&self, procedure: Value) -> Rc<HostFunction> {
        let resource = procedure.as_procedure().map(|(_, captures)| captures[0].get());
        let function = resource.and_then(|each| self.resource_ref::<Rc<HostFunction>>(each));
        function.expect("`host_procedure` made it").clone()
    }

    pub(in crate::runtime) fn host_waits(&self, token: Value) -> bool {
        self.waiting_host(token).is_some()
    }

    fn waiting_host(&self, token: Value) -> Option<(Value, Rc<Parked>)> {
        let token = token.as_pair()?;
        let parked = self.resource_of::<Parked>(token.car())?;
        (token.cdr() == parked.turn.get().into()).then_some((token.car(), parked))
    }
}

impl Runtime {
    #[inline]
    pub fn received(&self) -> Received<'_> {
        Received(self)
    }

    /// Calls a procedure, on an empty stack or from a host function.
    #[inline(always)]
    pub fn call_for_host(&mut self, procedure: &Held, arguments: &[Held]) -> Reply {
        if let Some(stop) = self.calls.stopped {
            return Reply::Stopped(stop);
        } else if self.calls.depth > MOST_NESTED {
            return Reply::TooDeep;
        } else if room() != Room::Enough {
            return self.call_without_room(procedure, arguments);
        }
        let is_nested = self.calls.depth > 0;
        if let Err(failure) = if is_nested { self.interrupts.take() } else { self.check_fullness() }
        {
            return self.reply_with(failure);
        }
        let code = self.enter_for_host(self.calls.depth.into(), procedure, arguments);
        self.failed_threads.call.update(|call| call + u64::from(!is_nested));
        self.calls.depth += 1;
        let ending =
            if is_nested { self.run(code) } else { self.run_afresh(code, self.hook(Hooks::ERROR)) };
        self.calls.depth -= 1;
        self.calls.stopped = ending.err().filter(|_| is_nested);
        self.reply(ending)
    }

    #[cold]
    #[inline(never)]
    fn call_without_room(&mut self, procedure: &Held, arguments: &[Held]) -> Reply {
        within_room(|| self.call_for_host(procedure, arguments)).unwrap_or(Reply::NoRoom)
    }

    /// As [`Mutator::explain`]. A script could catch the error of a host function, so a request to
    /// terminate stands until that has returned.
    pub fn explain_to_host(&self, failure: Failure) -> Result<Uncaught, Stop> {
        self.explain(failure).inspect_err(|&stop| {
            if stop == Stop::Terminated && self.calls.are_nested() {
                self.interrupts.terminate();
            }
        })
    }

    #[cold]
    fn reply_with(&mut self, failure: Failure) -> Reply {
        self.explain(failure).map(|error| Reply::Raised(Rc::new(error))).unwrap_or_else(|stop| {
            self.stack.clear();
            self.calls.stopped = Some(stop);
            Reply::Stopped(stop)
        })
    }

    /// The value for the call from the host that was made at this depth.
    ///
    /// A newer call from the host can still be waiting only if an interrupt or an overflow was
    /// raised in the few instructions before its callback had pushed a handler. Nothing can return
    /// to that call now, so the whole run is terminated.
    #[inline]
    pub(in crate::runtime) fn return_at(
        &mut self,
        depth: usize,
        value: Value,
    ) -> Result<Value, Stop> {
        if self.calls.depth <= depth + 1 {
            return Ok(value);
        }
        self.stack.clear();
        Err(Stop::Terminated)
    }

    /// What `%return-to-host` was given: a token, and a value or `UNDEFINED` for an escape.
    #[inline]
    fn returned(&self) -> (Value, Value) {
        let is_escape = self.argument_count() == 1;
        (self.arguments[0], if is_escape { Value::UNDEFINED } else { self.arguments[1] })
    }

    /// How a run has ended, if `%return-to-host` left it with no service.
    #[inline]
    pub(in crate::runtime) fn returned_directly(&mut self) -> Result<Value, Stop> {
        let (token, value) = self.returned();
        self.return_at(token.as_fixnum().expect("the trampoline has checked") as usize, value)
    }

    #[inline(always)]
    fn enter_for_host(&mut self, token: Value, procedure: &Held, arguments: &[Held]) -> Next {
        self.set_argument_count(2 + arguments.len());
        self.arguments[0] = token;
        self.arguments[1] = self.open(procedure);
        for (index, argument) in arguments.iter().enumerate() {
            self.arguments[2 + index] = self.open(argument);
        }
        self.enter(self.hook(Hooks::CALL))
    }

    #[inline]
    fn hook(&self, index: usize) -> Value {
        self.globals.get(self.calls.hooks.0[index])
    }

    #[inline(always)]
    fn reply(&mut self, ending: Result<Value, Stop>) -> Reply {
        self.ports.catch_up_stdout();
        match (self.calls.panic.take(), ending) {
            (Some(panic), _) => Reply::Panicked(panic),
            (None, Err(stop)) => {
                self.stop_workers_after(stop);
                Reply::Stopped(stop)
            }
            (None, Ok(Value::UNDEFINED)) => Reply::Escaping,
            (None, Ok(value)) if !value.is_pointer() => Reply::Returned(self.hold(value)),
            (None, Ok(value)) => match self.heap.resource_of::<Uncaught>(value) {
                Some(error) => Reply::Raised(error),
                None => Reply::Returned(self.hold(value)),
            },
        }
    }

    /// The service for a call of a host function.
    #[inline]
    pub(in crate::runtime) fn call_host(&mut self) -> Served {
        self.ports.catch_up_stdout();
        (self.heap.host_function(self.procedure()).service)(self)
    }

    /// The service for `%return-to-host`, to a suspendable function.
    pub(in crate::runtime) fn return_to_host(&mut self) -> Served {
        let (token, value) = self.returned();
        let Some((owner, parked)) = self.heap.waiting_host(token) else {
            let message = "this continuation holds a host function that has already been resumed";
            let violation = || Failure::plain(ErrorKind::Violation, message, &[]);
            return if value == Value::UNDEFINED { Ok(RETURN) } else { Err(violation()) };
        };
        let (owner, frame) = (self.hold(owner), parked.frame.take().expect("it waits"));
        parked.turn.update(|turn| turn + 1);
        let reply = self.reply(Ok(value));
        let action = frame.resume(self, reply);
        self.take_action(action, Some(owner))
    }

    /// `owner` is that of the function's [`Parked`], if it has called back before.
    #[inline(always)]
    fn take_action(&mut self, action: Action, owner: Option<Held>) -> Served {
        match action {
            Action::Return(value) if self.calls.stopped.is_none() => {
                self.arguments[0] = self.open(&value);
                let is_tuple = self.arguments[0].is_tuple();
                let next = if is_tuple { self.routine(Routine::ReturnValues) } else { RETURN };
                self.collect_if_due(1, false).map(|()| next)
            }
            action => self.take_rare_action(action, owner),
        }
    }

    #[inline(never)]
    fn take_rare_action(&mut self, action: Action, owner: Option<Held>) -> Served {
        let (hook, arguments) = match (action, self.calls.stopped) {
            (Action::Panic(panic), stopped) => {
                self.calls.panic = Some(panic);
                stopped.map_or(Ok(()), Err)?;
                (self.hook(Hooks::UNWIND), vec![])
            }
            (_, Some(stop)) => return Err(stop.into()),
            (Action::Return(_), None) => unreachable!("`take_action` has returned it"),
            (Action::Wait(procedure, number), None) => {
                self.set_arguments(&[number.into()]);
                return Ok(self.enter(self.open(&procedure)));
            }
            (Action::Raise(object), None) => (self.hook(Hooks::RAISE), vec![self.open(&object)]),
            (Action::Fail(kind, message), None) => (
                self.hooks.error,
                vec![self.heap.symbol(kind.name()), self.open(&message), Value::NULL],
            ),
            (Action::CallBack(frame, Callback { procedure, arguments }), None) => {
                let owner = match owner {
                    Some(owner) => self.open(&owner),
                    None => self.heap.resource(Rc::new(Parked::default())),
                };
                let parked = self.heap.resource_of::<Parked>(owner).expect("it is the owner");
                parked.frame.replace(Some(frame));
                let token = self.heap.cons(owner, parked.turn.get().into());
                return Ok(self.enter_for_host(token, &procedure, &arguments));
            }
        };
        self.set_arguments(&arguments);
        Ok(self.enter(hook))
    }
}
