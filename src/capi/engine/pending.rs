//! Host functions that complete later. Each call is a future that C resolves.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::data::segue_destructor;
use super::error::error_for;
use super::function::Closure;
use super::handle::{segue_value, value_of};
use super::make::make;
use super::owner::Owner;
use super::{pointers, segue_engine};
use crate::capi::barrier::{barrier, required};
use crate::capi::status::segue_status::{self, *};
use crate::engine::{self, Value};

/// A host function that completes later. Its arguments are lent until it returns. `pending` is the
/// host's, to give to `segue_pending_complete` exactly once, now or later.
pub type segue_async = Option<
    unsafe extern "C" fn(
        engine: *mut segue_engine,
        pending: *mut segue_pending,
        data: *mut c_void,
        count: usize,
        arguments: *const *mut segue_value,
    ),
>;

/// Hears that nothing waits for a `segue_pending` any more. It may complete that, and free handles.
pub type segue_cancel_handler = Option<unsafe extern "C" fn(data: *mut c_void)>;

/// One call of a `segue_async`, for which a green thread waits. It may outlive its engine.
pub struct segue_pending {
    owner: Owner,
    call: Rc<Call>,
}

/// What C and the waiting thread share.
#[derive(Default)]
struct Call {
    outcome: Cell<Option<engine::Result<Value>>>,
    waker: Cell<Option<Waker>>,
    on_cancel: Cell<Option<(unsafe extern "C" fn(*mut c_void), *mut c_void)>>,
    is_over: Cell<bool>,
}

impl Call {
    fn report_cancellation(&self) {
        if let Some((handler, data)) = self.on_cancel.take() {
            // SAFETY: C gave the two together, and has not completed the call, which clears them.
            unsafe { handler(data) };
        }
    }
}

/// The thread's side. The engine drops it when the thread stops waiting.
struct Waiter(Rc<Call>);

impl Waiter {
    fn poll(&self, context: &Context<'_>) -> Poll<engine::Result<Value>> {
        self.0.waker.set(Some(context.waker().clone()));
        self.0.outcome.take().map_or(Poll::Pending, Poll::Ready)
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.0.is_over.set(true);
        self.0.waker.take();
        self.0.report_cancellation();
    }
}

/// As `segue_make_function`, for a function that completes later. Only the green thread that calls it
/// waits. That must be a task or a forked thread: any other call is cancelled as soon as `function`
/// returns, and raises an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_async(
    engine: *mut segue_engine,
    name: *const c_char,
    arity: c_int,
    function: segue_async,
    data: *mut c_void,
    destructor: segue_destructor,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules. The engine outlives its functions, which get what their type promises.
    unsafe {
        let closure = Closure::new(engine, arity, data, destructor);
        make(engine, result, |inner| {
            let function = function.ok_or(SEGUE_NULL_ARGUMENT)?;
            Ok(inner.async_function(pointers::text(name)?, move |_, arguments| {
                let waiter = closure.lend(arguments).map(|arguments| {
                    let (call, arguments) = (Rc::<Call>::default(), arguments.pointers());
                    let pending = segue_pending { owner: Owner::new(engine), call: call.clone() };
                    let pending = Box::into_raw(Box::new(pending));
                    function(engine, pending, closure.data(), arguments.len(), arguments.as_ptr());
                    // The next host function must start with no error.
                    (*engine).last_error.take();
                    Waiter(call)
                });
                poll_fn(move |context| waiter.as_ref().map_err(Clone::clone)?.poll(context))
            })?)
        })
    }
}

/// Completes a call, and frees `pending`. The thread goes on at the next run of its task, or of
/// `segue_run_threads`. If nothing waits any more, this only frees it.
///
/// `status` is a `segue_status`, and means what that of a `segue_function` does. With `SEGUE_OK` the
/// result is `value`, which may be null. To raise an error:
/// `segue_pending_complete(pending, segue_fail(engine, "no such item"), NULL)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_pending_complete(
    pending: *mut segue_pending,
    status: c_int,
    value: *const segue_value,
) -> segue_status {
    barrier(|| {
        // SAFETY: the header's rules.
        let segue_pending { owner, call } = unsafe { required(pending)?.as_ref() };
        if let Some(engine) = owner.engine()?.filter(|_| !call.is_over.get()) {
            let last_error = engine.last_error.peek();
            engine.attempt(|engine| {
                call.outcome.set(Some(match segue_status::from_code(status) {
                    Some(SEGUE_OK) if value.is_null() => Ok(engine.value(())?),
                    // SAFETY: the header's rules.
                    Some(SEGUE_OK) => Ok(engine.value(unsafe { value_of(value) }?)?),
                    _ => Err(error_for(status, last_error)),
                }));
                Ok(())
            })?;
        }
        call.on_cancel.take();
        if let Some(waker) = call.waker.take() {
            waker.wake();
        }
        // SAFETY: `segue_make_async` boxed it, and the caller gives it up.
        drop(unsafe { Box::from_raw(pending) });
        Ok(())
    })
}

/// Has `handler` called if the thread stops waiting before the call is completed: it is cancelled, or
/// its task or its engine is freed. If it has stopped already, the handler is called now. `pending` must
/// still be completed, to free it. This replaces any earlier handler, and null removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_pending_on_cancel(
    pending: *mut segue_pending,
    handler: segue_cancel_handler,
    data: *mut c_void,
) -> segue_status {
    barrier(|| {
        // SAFETY: the header's rules.
        let segue_pending { owner, call } = unsafe { required(pending)?.as_ref() };
        owner.engine()?;
        // The handler may free `pending`.
        let call = call.clone();
        call.on_cancel.set(handler.map(|handler| (handler, data)));
        if call.is_over.get() {
            call.report_cancellation();
        }
        Ok(())
    })
}
