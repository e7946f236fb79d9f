//! Calls that may wait, for a host with its own event loop.

use std::cell::RefCell;
use std::time::Duration;

use super::error::Fault;
use super::handle::{segue_value, store_or_null, value_of, values_of};
use super::owner::Owner;
use super::time::{duration, seconds_until};
use super::{enter, segue_engine};
use crate::capi::barrier::{barrier, required};
use crate::capi::status::segue_status::{self, *};
use crate::engine::{Task, Value};

/// A call of Scheme that may wait. It is a green thread and owns those that it forks, and they run only
/// in `segue_task_run`. While it waits, it costs only its continuation.
///
/// Free it before or after its engine. After, running it is `SEGUE_MISUSE`. Its errors are its
/// engine's.
pub struct segue_task {
    owner: Owner,
    id: u64,
    /// Borrowed while it runs, and empty while it is being freed.
    task: RefCell<Option<Task<Value>>>,
}

fn running() -> Fault {
    Fault::misuse("the task is running")
}

/// As [`enter`].
///
/// # Safety
/// `task` is null, or came from [`segue_task_new`] and has not been freed.
unsafe fn enter_task(
    task: *const segue_task,
    body: impl FnOnce(&mut Task<Value>) -> Result<(), Fault>,
) -> segue_status {
    barrier(|| {
        // SAFETY: the caller's promise.
        let segue_task { owner, task, .. } = unsafe { required(task)?.as_ref() };
        owner.attempt(|_| {
            body(task.try_borrow_mut().map_err(|_| running())?.as_mut().ok_or_else(running)?)
        })
    })
}

/// Makes a task that will call a procedure. Nothing runs yet.
///
/// `time_limit` is the seconds that each run may take, and the cleanups when it is freed, or
/// `INFINITY`. Time spent waiting does not count. The engine's deadline applies too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_task_new(
    engine: *mut segue_engine,
    procedure: *const segue_value,
    count: usize,
    arguments: *const *mut segue_value,
    time_limit: f64,
    task: *mut *mut segue_task,
) -> segue_status {
    // SAFETY: the header's rules. `enter` has checked the engine.
    unsafe {
        enter(engine, |inner| {
            let (destination, limit) = (required(task)?, duration(time_limit)?);
            // Otherwise another engine's value would be refused only by the first run.
            let procedure = inner.value(value_of(procedure)?)?;
            let arguments = values_of(arguments, count)?.into_iter().map(|each| inner.value(each));
            let mut task = inner.call_async(&procedure, arguments.collect::<Result<Vec<_>, _>>()?);
            if let Some(limit) = limit {
                task = task.time_limit(limit);
            }
            let (owner, id, task) = (Owner::new(engine), task.id(), Some(task).into());
            destination.write(Box::into_raw(Box::new(segue_task { owner, id, task })));
            Ok(())
        })
    }
}

/// Has the task paused whenever a run has taken so many seconds, to go on at the next. It is
/// `SEGUE_MISUSE` once the task has run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_task_set_time_slice(
    task: *mut segue_task,
    seconds: f64,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter_task(task, |task| {
            let is_in_time = task.set_time_slice(duration(seconds)?.unwrap_or(Duration::MAX));
            if is_in_time { Ok(()) } else { Err(Fault::misuse("the task has begun")) }
        })
    }
}

/// Runs the task's threads until none is ready. It never waits. Gives the procedure's value, or null
/// if the task is waiting. Threads that only yield get 64 turns each.
///
/// When the procedure returns or fails, the task has ended, and its other threads are stopped.
///
/// Fails as `segue_call` does, and with `SEGUE_MISUSE` inside a host function or if the task has ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_task_run(
    task: *mut segue_task,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { enter_task(task, |task| store_or_null(result, || Ok(task.run()?))) }
}

/// Gives the seconds until the task should be run, or `INFINITY` if it has ended or only the host or
/// another task can wake it. This may be too early, but never too late. Ask again after Scheme has run,
/// and after `segue_pending_complete`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_task_next_run(
    task: *const segue_task,
    seconds: *mut f64,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter_task(task, |task| {
            required(seconds)?.write(seconds_until(task.next_run()));
            Ok(())
        })
    }
}

/// What tells the task from its engine's others in a `segue_failure_handler`. It is zero only for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_task_id(task: *const segue_task) -> u64 {
    // SAFETY: the header's rules. The field never changes.
    required(task).map_or(0, |task| unsafe { (*task.as_ptr()).id })
}

/// Frees a task. If it is waiting, its threads are stopped: each runs its cleanups, and no handler.
/// Inside a host function or a destructor, that is left to the next run of any task or of
/// `segue_run_threads`. Once the engine is freed, no cleanup runs. Null is allowed, and does nothing.
///
/// Fails with `SEGUE_MISUSE` while the task is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_task_free(task: *mut segue_task) -> segue_status {
    if task.is_null() {
        return SEGUE_OK;
    }
    barrier(|| {
        // SAFETY: the header's rules.
        let segue_task { owner, task: slot, .. } = unsafe { &*task };
        if let Some(engine) = owner.engine()? {
            // The cleanups may call the host, which must then be unable to free either.
            engine.attempt(|_| {
                let inner = slot.try_borrow_mut().ok().and_then(|mut it| it.take());
                inner.map(drop).ok_or_else(running)
            })?;
        }
        // SAFETY: no call is using it, and the caller gives it up.
        drop(unsafe { Box::from_raw(task) });
        Ok(())
    })
}
