//! Deadlines, and times as C has them: seconds from now, or infinity for never.

use std::time::{Duration, Instant};

use super::error::Fault;
use super::{own, segue_engine};
use crate::capi::barrier::barrier;
use crate::capi::status::segue_status;

/// None if it is too long ever to pass.
pub(super) fn duration(seconds: f64) -> Result<Option<Duration>, Fault> {
    if seconds.is_nan() {
        return Err(Fault::misuse("the time is not a number"));
    }
    Ok(Duration::try_from_secs_f64(seconds.max(0.0)).ok())
}

pub(super) fn seconds_until(time: Option<Instant>) -> f64 {
    time.map_or(f64::INFINITY, |time| time.saturating_duration_since(Instant::now()).as_secs_f64())
}

/// Sets the engine's deadline to `seconds` from now, in place of any earlier one. `INFINITY` clears it.
/// Once it has passed, all Scheme code ends with `SEGUE_TIMED_OUT`, as by `segue_terminate`, until it
/// is set again or cleared. The earlier deadline then has no effect on any call.
///
/// Fails with `SEGUE_MISUSE` inside a callback, so that no script can lift its own deadline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_set_deadline(
    engine: *mut segue_engine,
    seconds: f64,
) -> segue_status {
    barrier(|| {
        // SAFETY: the header's rules.
        let owner = unsafe { own(engine) }?;
        let is_running = owner.engine.try_borrow_mut().is_err();
        owner.attempt(|engine| {
            if is_running {
                return Err(Fault::misuse("the engine is running"));
            }
            let deadline = duration(seconds)?.and_then(|limit| Instant::now().checked_add(limit));
            Ok(engine.clock().set_deadline(deadline)?)
        })
    })
}
