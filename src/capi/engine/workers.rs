//! The host's say over workers.

use super::{own, segue_engine};
use crate::capi::barrier::barrier;
use crate::capi::status::segue_status;

/// Limits how many workers may run at once, with those that workers start. The default is none in a
/// sandbox, and otherwise 2,000. Those that are running go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_limit_workers(
    engine: *mut segue_engine,
    count: usize,
) -> segue_status {
    // SAFETY: the header's rules.
    barrier(|| unsafe { own(engine) }?.attempt(|engine| Ok(engine.limit_workers(count)?)))
}
