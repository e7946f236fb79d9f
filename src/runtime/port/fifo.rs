//! Opening a named pipe that has no writer yet, without holding up other threads.
//!
//! The pipe is opened at once with `O_NONBLOCK`, and held here while its thread waits and tries
//! again. The kernel reports data, but not a writer that has only opened the pipe, so the thread is
//! also woken at every tick. A pipe that nobody asks for between two ticks has been given up, as by a
//! timeout, and is closed. If a writer has come by then, it is kept for the next open instead, since
//! closing it would lose what that writer sends.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::{Duration, Instant};

use super::reactor::{Awaited, Reactor, Readiness::Readable};
use super::waits::is_silent;
use super::{Ports, files};
use crate::runtime::Failure;

const TICK: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Openings(RefCell<Vec<Opening>>);

struct Opening {
    path: String,
    /// The numbers of its device and its inode.
    identity: (u64, u64),
    file: File,
    /// None once it is only kept for the next open.
    next_tick: Option<Instant>,
    /// Whether a thread has asked for it since the last tick.
    is_wanted: bool,
}

impl Openings {
    pub fn time_to_next_tick(&self) -> Option<Duration> {
        let next = self.0.borrow().iter().filter_map(|opening| opening.next_tick).min()?;
        Some(next.saturating_duration_since(Instant::now()))
    }

    pub fn advance(&self, reactor: &Reactor) {
        self.0.borrow_mut().retain_mut(|opening| {
            if opening.next_tick.is_none_or(|tick| tick > Instant::now()) {
                return true;
            }
            reactor.wake_waiters(Readable.event(opening.file.as_raw_fd()));
            let was_wanted = std::mem::take(&mut opening.is_wanted);
            opening.next_tick = was_wanted.then(|| Instant::now() + TICK);
            was_wanted || has_had_writer(&opening.file).unwrap_or(true)
        });
    }

    fn take(&self, is_it: impl Fn(&Opening) -> bool) -> Option<Opening> {
        let mut all = self.0.borrow_mut();
        all.iter().position(is_it).map(|index| all.swap_remove(index))
    }
}

impl Ports {
    /// Fails as blocked while `path` is a named pipe with no writer, if a thread can be parked.
    pub fn open_for_reading(&self, path: &str) -> Result<io::Result<File>, Failure> {
        if self.waits.can_park.get() {
            match fs::metadata(path) {
                Ok(found) if found.file_type().is_fifo() => {
                    return self.open_pipe(path, (found.dev(), found.ino()));
                }
                Ok(_) => {}
                Err(_) => {
                    if let Some(file) = self.unlinked_pipe(path) {
                        return Ok(Ok(file));
                    }
                }
            }
        }
        files::unless_quitting(|| files::open(path))
    }

    fn open_pipe(&self, path: &str, identity: (u64, u64)) -> Result<io::Result<File>, Failure> {
        let reactor = self.waits.reactor()?;
        let held = reactor.openings.take(|opening| opening.identity == identity);
        let file = match held.map_or_else(|| files::open_at_once(path), |held| Ok(held.file)) {
            Ok(file) => file,
            error => return Ok(error),
        };
        let outcome = match has_had_writer(&file) {
            Ok(true) => {
                self.waits.wake_readers(file.as_raw_fd());
                return Ok(Ok(file));
            }
            Ok(false) => {
                self.console.catch_up();
                let event = reactor.await_input(file.as_fd(), Awaited::Writer);
                event.and_then(|event| Err(Failure::blocked(event)))
            }
            Err(error) => Ok(Err(error)),
        };
        let (path, next_tick) = (path.into(), Some(Instant::now() + TICK));
        let opening = Opening { path, identity, file, next_tick, is_wanted: true };
        reactor.openings.0.borrow_mut().push(opening);
        outcome
    }

    /// A writer may remove the pipe's name as soon as it has opened it.
    fn unlinked_pipe(&self, path: &str) -> Option<File> {
        let Opening { file, .. } = self.waits.reactor.get()?.openings.take(|it| it.path == path)?;
        self.waits.wake_readers(file.as_raw_fd());
        has_had_writer(&file).unwrap_or(true).then_some(file)
    }
}

/// Only a read tells an empty pipe with a writer from one without. `tee` does so too, and consumes
/// nothing.
fn has_had_writer(pipe: &File) -> io::Result<bool> {
    let (_reader, scratch) = io::pipe()?;
    // SAFETY: `tee` touches no memory of ours, and both descriptors are open.
    let copied =
        unsafe { libc::tee(pipe.as_raw_fd(), scratch.as_raw_fd(), 1, libc::SPLICE_F_NONBLOCK) };
    match (copied, io::Error::last_os_error()) {
        // A writer that has come and gone leaves a hang-up.
        (0, _) => Ok(!is_silent(pipe)),
        (..0, error) if error.kind() != io::ErrorKind::WouldBlock => Err(error),
        _ => Ok(true),
    }
}
