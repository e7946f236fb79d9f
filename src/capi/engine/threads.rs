//! The green threads that belong to no task, and the failures of all.

use std::ffi::{c_char, c_void};

use super::data::{Owned, segue_destructor};
use super::error::for_c;
use super::time::seconds_until;
use super::{enter, segue_engine};
use crate::capi::status::segue_status::{self, *};
use crate::engine::Origin;

/// Hears that a green thread has failed. The failure is the engine's last error while it runs.
///
/// `task` is the `segue_task_id` of the task that forked the thread or its oldest ancestor, or zero if
/// another call did. `origin` says the same for people to read, such as `task 7` or
/// `start at rules.scm:3:5`, and is lent until the handler returns.
pub type segue_failure_handler = Option<
    unsafe extern "C" fn(
        engine: *mut segue_engine,
        data: *mut c_void,
        task: u64,
        origin: *const c_char,
    ),
>;

/// Runs the green threads that belong to no task, until none is ready. It never waits. Threads that
/// only yield get 64 turns each.
///
/// Gives the seconds until it should be called again, or `INFINITY` if only the host can wake a
/// thread. `seconds` may be null.
///
/// Fails with `SEGUE_MISUSE` inside a host function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_run_threads(
    engine: *mut segue_engine,
    seconds: *mut f64,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter(engine, |engine| {
            let next = engine.run_threads()?;
            if !seconds.is_null() {
                seconds.write(seconds_until(next));
            }
            Ok(())
        })
    }
}

/// Stops every green thread that belongs to no task. Each runs its cleanups, and no handler.
///
/// Fails with `SEGUE_MISUSE` inside a host function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_cancel_threads(engine: *mut segue_engine) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { enter(engine, |engine| Ok(engine.cancel_threads()?)) }
}

/// Has `handler` called when a green thread fails, unless it is joined, or the call that forked it is
/// still running and fails instead. The handler is called as Scheme returns to the host, and replaces
/// any earlier one. Without one, the failure is written to standard error. `destructor` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_on_thread_failure(
    engine: *mut segue_engine,
    handler: segue_failure_handler,
    data: *mut c_void,
    destructor: segue_destructor,
) -> segue_status {
    // SAFETY: the header's rules. The engine outlives its handler, which gets what its type promises.
    unsafe {
        let data = Owned::new(data, destructor);
        enter(engine, |inner| {
            let handler = handler.ok_or(SEGUE_NULL_ARGUMENT)?;
            inner.on_thread_failure(move |_, error, origin| {
                let task = if let Origin::Task(id) = origin { id } else { 0 };
                let origin = for_c(origin.to_string());
                (*engine).last_error.showing(error.into(), || {
                    handler(engine, data.pointer(), task, origin.as_ptr());
                });
            });
            Ok(())
        })
    }
}
