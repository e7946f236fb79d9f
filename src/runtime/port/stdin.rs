//! Waits for the process's standard input in a way that an interrupt can end.

use std::io::{self, BufRead};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};

use crate::runtime::{Failure, Interrupter};

/// No event reports an interrupt here, so a wait looks for one this often.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// Returns once a read will not wait.
pub fn await_input(interrupts: &Interrupter) -> Result<(), Failure> {
    if would_wait() {
        while stays_silent(io::stdin(), TICK) {
            interrupts.take()?;
        }
    }
    Ok(())
}

pub fn would_wait() -> bool {
    is_silent(io::stdin()) && !has_buffered_input()
}

pub fn is_silent(stream: impl AsFd) -> bool {
    stays_silent(stream, Timespec::default())
}

fn stays_silent(stream: impl AsFd, time: Timespec) -> bool {
    let ready = poll(&mut [PollFd::new(&stream, PollFlags::IN)], Some(&time));
    matches!(ready, Ok(0) | Err(rustix::io::Errno::INTR))
}

/// The host may have left input in the standard library's buffer, and only a read can tell. So for
/// that one read, the descriptor does not block.
fn has_buffered_input() -> bool {
    let mut stdin = io::stdin().lock();
    let Ok(flags) = fcntl_getfl(&stdin) else { return false };
    if fcntl_setfl(&stdin, flags | OFlags::NONBLOCK).is_err() {
        return false;
    }
    let has_input = stdin.fill_buf().is_ok();
    fcntl_setfl(&stdin, flags).ok();
    has_input
}
