//! Whether a read of the process's standard input would wait.

use std::io::{self, BufRead};

use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};

use super::waits::is_silent;

pub fn would_wait() -> bool {
    is_silent(&io::stdin()) && !has_buffered_input()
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
