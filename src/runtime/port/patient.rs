//! The standard streams, whatever mode the parent process has left them in.

use std::io::{self, BufRead, Read, Write};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, poll};

/// A stream that waits even if its descriptor has `O_NONBLOCK`. Clearing that flag would clear it
/// for every process that shares the stream.
pub struct Patient<T>(pub T);

impl<T: AsFd> Patient<T> {
    fn until_done<R>(
        &mut self,
        needs: PollFlags,
        mut operation: impl FnMut(&mut T) -> io::Result<R>,
    ) -> io::Result<R> {
        loop {
            match operation(&mut self.0) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    poll(&mut [PollFd::new(&self.0, needs)], None)?;
                }
                result => return result,
            }
        }
    }
}

impl<T: Write + AsFd> Write for Patient<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.until_done(PollFlags::OUT, |stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        // Callers repeat a read or a write that a signal has cut short, but not a flush.
        loop {
            match self.until_done(PollFlags::OUT, T::flush) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }
}

impl<T: Read + AsFd> Read for Patient<T> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.until_done(PollFlags::IN, |stream| stream.read(bytes))
    }
}

impl<T: BufRead + AsFd> BufRead for Patient<T> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let ended = self.until_done(PollFlags::IN, |stream| Ok(stream.fill_buf()?.is_empty()))?;
        if ended { Ok(&[]) } else { self.0.fill_buf() }
    }

    fn consume(&mut self, count: usize) {
        self.0.consume(count);
    }
}
