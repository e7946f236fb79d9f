//! Host functions.

use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use super::data::{Owned, segue_destructor};
use super::error::{Fault, error_for};
use super::handle::{self, Lent, segue_value, store_if_wanted, value_of, values_of};
use super::make::make;
use super::{enter, own, pointers, segue_engine};
use crate::capi::barrier::{barrier, required};
use crate::capi::status::segue_status::{self, *};
use crate::engine::{Caller, Engine, Error, Value};
use crate::native::STACK_BYTES;

/// A host function. Its arguments are lent until it returns.
///
/// To succeed, it returns `SEGUE_OK`. It may store in `*result` an argument, or a new handle, which
/// the engine frees whatever the status. Without one the value is unspecified.
///
/// Any other status raises an error in Scheme: the function's last error, if that has this status.
/// So returning the status of a failed callback raises the same object again.
///
/// Nothing ever jumps over its frames. Neither `longjmp` nor a C++ exception may leave it.
pub type segue_function = Option<
    unsafe extern "C" fn(
        engine: *mut segue_engine,
        data: *mut c_void,
        count: usize,
        arguments: *const *mut segue_value,
        result: *mut *mut segue_value,
    ) -> MaybeUninit<segue_status>,
>;

/// As `segue_function`, but it runs on a stack of its own, of 8 MiB, and can use `segue_caller_call`.
pub type segue_suspendable = Option<
    unsafe extern "C" fn(
        engine: *mut segue_engine,
        caller: *mut segue_caller,
        data: *mut c_void,
        count: usize,
        arguments: *const *mut segue_value,
        result: *mut *mut segue_value,
    ) -> MaybeUninit<segue_status>,
>;

/// What one call of a suspendable function calls Scheme with. It lasts until that call returns.
pub struct segue_caller<'call> {
    engine: *mut segue_engine,
    caller: &'call Caller<'call>,
}

/// What all kinds of function share.
pub(super) struct Closure {
    owner: *mut segue_engine,
    /// None for any number.
    arity: Option<usize>,
    data: Owned,
}

impl Closure {
    /// # Safety
    /// The pointers are as the header says.
    pub(super) unsafe fn new(
        owner: *mut segue_engine,
        arity: c_int,
        data: *mut c_void,
        destructor: segue_destructor,
    ) -> Self {
        // SAFETY: the caller's promise.
        Self { owner, arity: arity.try_into().ok(), data: unsafe { Owned::new(data, destructor) } }
    }

    pub(super) fn data(&self) -> *mut c_void {
        self.data.pointer()
    }

    /// Fails if there are too many arguments, or too few.
    pub(super) fn lend(&self, arguments: Vec<segue_value>) -> Result<Lent, Error> {
        match self.arity {
            Some(arity) if arity != arguments.len() => {
                Err(Error::wrong_count(arity, arguments.len()))
            }
            _ => Ok(Lent::new(arguments)),
        }
    }

    fn plain(self, engine: &Engine, name: &str, function: segue_function) -> Result<Value, Fault> {
        let function = function.ok_or(SEGUE_NULL_ARGUMENT)?;
        Ok(engine.function(name, move |engine, arguments| {
            // SAFETY: the function gets what its type promises.
            self.run(engine, arguments, |arguments, result| unsafe {
                function(self.owner, self.data(), arguments.len(), arguments.as_ptr(), result)
            })
        })?)
    }

    fn suspendable(
        self,
        engine: &Engine,
        name: &str,
        stack_bytes: usize,
        function: segue_suspendable,
    ) -> Result<Value, Fault> {
        let function = function.ok_or(SEGUE_NULL_ARGUMENT)?;
        Ok(engine.suspendable_with_stack(name, stack_bytes, move |caller, arguments| {
            let (engine, data) = (self.owner, self.data());
            let mut handle = segue_caller { engine, caller };
            // SAFETY: the function gets what its type promises.
            self.run(caller.engine(), arguments, |arguments, result| unsafe {
                function(engine, &raw mut handle, data, arguments.len(), arguments.as_ptr(), result)
            })
        })?)
    }

    fn run(
        &self,
        engine: &Engine,
        arguments: Vec<segue_value>,
        call: impl FnOnce(&[*mut segue_value], *mut *mut segue_value) -> MaybeUninit<segue_status>,
    ) -> Result<Value, Error> {
        let (arguments, mut result) = (self.lend(arguments)?, ptr::null_mut());
        let status = call(arguments.pointers(), &raw mut result);
        // SAFETY: C returned some integer, and gave up its result. The owner outlives its functions.
        let (code, result, last_error) = unsafe {
            let result = (!result.is_null()).then(|| handle::take(result));
            (status.as_ptr().cast::<c_int>().read(), result, (*self.owner).last_error.take())
        };
        if code != SEGUE_OK as c_int {
            return Err(error_for(code, last_error));
        }
        result.map_or_else(|| engine.value(()), |result| result.map_err(|fault| fault.error))
    }
}

/// Makes a procedure that calls `function` with `data`. `name` is for messages. A call with other
/// than `arity` arguments is an error, unless `arity` is negative. `destructor` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_function(
    engine: *mut segue_engine,
    name: *const c_char,
    arity: c_int,
    function: segue_function,
    data: *mut c_void,
    destructor: segue_destructor,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        let closure = Closure::new(engine, arity, data, destructor);
        make(engine, result, |engine| closure.plain(engine, pointers::text(name)?, function))
    }
}

/// Defines `name` as what `segue_make_function` would make.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_define_function(
    engine: *mut segue_engine,
    name: *const c_char,
    arity: c_int,
    function: segue_function,
    data: *mut c_void,
    destructor: segue_destructor,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        let closure = Closure::new(engine, arity, data, destructor);
        enter(engine, |engine| {
            let name = pointers::text(name)?;
            Ok(engine.define(name, closure.plain(engine, name, function)?)?)
        })
    }
}

/// As `segue_make_function`, for a function whose frames a continuation may hold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_suspendable(
    engine: *mut segue_engine,
    name: *const c_char,
    arity: c_int,
    function: segue_suspendable,
    data: *mut c_void,
    destructor: segue_destructor,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        segue_make_suspendable_with_stack(
            engine, name, arity, 0, function, data, destructor, result,
        )
    }
}

/// As `segue_make_suspendable`, but each call gets a stack of `stack_bytes`, and at least 128 KiB, or
/// of 8 MiB if that is zero. Only the pages that it touches cost memory. Overflowing it is a
/// segmentation fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_suspendable_with_stack(
    engine: *mut segue_engine,
    name: *const c_char,
    arity: c_int,
    stack_bytes: usize,
    function: segue_suspendable,
    data: *mut c_void,
    destructor: segue_destructor,
    result: *mut *mut segue_value,
) -> segue_status {
    let stack_bytes = if stack_bytes == 0 { STACK_BYTES } else { stack_bytes };
    // SAFETY: the header's rules.
    unsafe {
        let closure = Closure::new(engine, arity, data, destructor);
        make(engine, result, |engine| {
            closure.suspendable(engine, pointers::text(name)?, stack_bytes, function)
        })
    }
}

/// Defines `name` as what `segue_make_suspendable` would make.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_define_suspendable(
    engine: *mut segue_engine,
    name: *const c_char,
    arity: c_int,
    function: segue_suspendable,
    data: *mut c_void,
    destructor: segue_destructor,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        let closure = Closure::new(engine, arity, data, destructor);
        enter(engine, |engine| {
            let name = pointers::text(name)?;
            Ok(engine.define(name, closure.suspendable(engine, name, STACK_BYTES, function)?)?)
        })
    }
}

/// As `segue_call`, but with the suspendable function's frames in the continuation. The callback may
/// suspend through them, and be resumed in a later call from the host. They are never copied, so this
/// returns exactly once, and a second resumption is a continuation violation.
///
/// `SEGUE_ESCAPING` means that an escape is passing, or that nothing can resume the callback. Either
/// way, release what the function holds and return that status.
///
/// Only the function that was given `caller` may use it. Otherwise it fails with `SEGUE_MISUSE`.
///
/// Freeing the engine makes it return too. If that happens as the thread ends, any thread-local that
/// the function points to may already have been destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_caller_call(
    caller: *mut segue_caller,
    procedure: *const segue_value,
    count: usize,
    arguments: *const *mut segue_value,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    barrier(|| unsafe {
        let segue_caller { engine, caller } = required(caller)?.as_ref();
        // Not `attempt`, whose borrow would keep the engine from being freed while this waits.
        own(*engine)?.last_error.keeping(|| {
            let value = caller.call(value_of(procedure)?, values_of(arguments, count)?)?;
            store_if_wanted(result, value);
            Ok(())
        })
    })
}
