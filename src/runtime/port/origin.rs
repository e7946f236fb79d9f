//! The streams that an input port fetches from, and how to wait for each.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::rc::Rc;

use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};

use super::reactor::Readiness::Readable;
use super::{Connection, Console, Waits};
use crate::runtime::Failure;

pub enum Origin {
    /// A regular file, which is never waited for.
    File(File),
    /// Any other file. The console has the prompt to show before a wait.
    Pipe(File, Rc<Console>),
    Standard(Rc<Console>),
    Socket(Rc<Connection>),
}

impl Origin {
    /// The runtime must have opened `file` itself. Then no other descriptor shares its flags, even
    /// if its path was `/dev/stdin`.
    pub fn of_file(file: File, console: &Rc<Console>) -> Self {
        let unblock = || fcntl_setfl(&file, fcntl_getfl(&file)? | OFlags::NONBLOCK);
        if file.metadata().is_ok_and(|it| !it.is_file()) && unblock().is_ok() {
            Self::Pipe(file, console.clone())
        } else {
            Self::File(file)
        }
    }

    /// Whether a read may hold up the process, so that there is no event to wait for.
    pub fn is_blocking(&self) -> bool {
        match self {
            Self::File(_) => true,
            Self::Standard(console) => console.has_supplied_input(),
            Self::Pipe(..) | Self::Socket(_) => false,
        }
    }

    /// None if nothing has come yet.
    pub fn read(&self, chunk: &mut [u8]) -> Result<Option<io::Result<usize>>, Failure> {
        let count = match self {
            Self::File(file) | Self::Pipe(file, _) => (&*file).read(chunk),
            Self::Standard(console) => console.read(chunk),
            Self::Socket(connection) => match connection.receive(chunk) {
                Err(failure) if failure.is_blocked() => return Ok(None),
                count => Ok(count?),
            },
        };
        let is_empty = count.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock);
        Ok((!is_empty || self.is_blocking()).then_some(count))
    }

    /// After a read has found nothing: the event that says when to read again.
    pub fn event(&self, waits: &Waits) -> Result<usize, Failure> {
        let stdin = io::stdin();
        let (stream, console) = match self {
            Self::File(_) => unreachable!("a read of a regular file always gives something"),
            Self::Pipe(file, console) => (file.as_fd(), console),
            Self::Standard(console) => (stdin.as_fd(), console),
            Self::Socket(connection) => return Ok(connection.expect(Readable)),
        };
        console.catch_up();
        waits.event_of(stream)
    }

    /// After a read has found nothing: fails as blocked, or returns when it is time to read again.
    pub fn wait(&self, waits: &Waits) -> Result<(), Failure> {
        match self {
            Self::Pipe(_, console) | Self::Standard(console) if !waits.can_park.get() => {
                console.before_waiting();
                waits.block_on(self.descriptor())
            }
            _ => Err(Failure::blocked(self.event(waits)?)),
        }
    }

    /// Has the threads that wait for this stream look at its port again.
    pub fn wake_readers(&self, waits: &Waits) {
        waits.wake_readers(self.descriptor());
    }

    fn descriptor(&self) -> RawFd {
        match self {
            Self::File(file) | Self::Pipe(file, _) => file.as_raw_fd(),
            Self::Standard(_) => libc::STDIN_FILENO,
            Self::Socket(connection) => connection.descriptor(),
        }
    }
}
