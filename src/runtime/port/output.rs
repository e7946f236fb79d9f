//! The writing end of a port.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::rc::Rc;

use super::lines::Lines;
use super::outbox::{Outbox, Peer};
use super::{Connection, Console, Ports, explain, file_error};
use crate::runtime::{Failure, Heap};

const FILE_BUFFER: usize = 8 << 10;

/// The methods that write take `room`, the memory that an outbox's unsent output may fill.
pub struct Output(Sink);

enum Sink {
    /// None once it is closed.
    File(Option<OpenFile>),
    /// For a socket or a child process. None once it is closed.
    Outbox(Option<Outbox>),
    Standard(Rc<Console>),
    /// Buffered only within one operation.
    Error(BufWriter<Lines>, Rc<Console>),
}

struct OpenFile {
    name: String,
    file: File,
    /// Not a `BufWriter`, since compiled code writes here too.
    buffer: Box<[u8]>,
    filled: usize,
    /// Where to report a failure to flush, if the port is dropped without being closed.
    lost_output: Option<Rc<Cell<Option<io::Error>>>>,
}

impl Output {
    pub fn file(ports: &Ports, name: String, file: File) -> Self {
        let (buffer, lost_output) = ([0; FILE_BUFFER].into(), Some(ports.lost_output.clone()));
        Self(Sink::File(Some(OpenFile { name, file, buffer, filled: 0, lost_output })))
    }

    pub fn socket(connection: Rc<Connection>) -> Self {
        Self(Sink::Outbox(Some(Outbox::new(Peer::Socket(connection)))))
    }

    /// For the input of a child process. `file` must not block.
    pub fn pipe(ports: &Ports, name: String, file: File) -> Self {
        let peer = Peer::Pipe { name, file: file.into(), waits: ports.waits.clone() };
        Self(Sink::Outbox(Some(Outbox::new(peer))))
    }

    pub fn standard(ports: &Ports) -> Self {
        Self(Sink::Standard(ports.console.clone()))
    }

    pub fn error(ports: &Ports) -> Self {
        Self(Sink::Error(BufWriter::new(ports.console.error_stream()), ports.console.clone()))
    }

    /// The buffer, if others may add to it, and how much of it is filled.
    #[inline]
    pub(super) fn buffer(&mut self) -> Option<(&mut [u8], &mut usize)> {
        let Sink::File(Some(file)) = &mut self.0 else { return None };
        Some((&mut file.buffer, &mut file.filled))
    }

    pub(super) fn is_standard(&self) -> bool {
        matches!(self.0, Sink::Standard(_) | Sink::Error(..))
    }

    pub(super) fn connection(&self) -> Option<&Rc<Connection>> {
        match &self.0 {
            Sink::Outbox(Some(Outbox { peer: Peer::Socket(connection), .. })) => Some(connection),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn write(&mut self, bytes: &[u8], heap: &Heap) -> Result<(), Failure> {
        match &mut self.0 {
            Sink::File(Some(file)) => file.write(bytes).map_err(file_error),
            _ => self.write_elsewhere(bytes, heap.room()),
        }
    }

    #[inline]
    fn write_elsewhere(&mut self, bytes: &[u8], room: usize) -> Result<(), Failure> {
        self.begin()?;
        self.put(bytes, room)?;
        self.finish()
    }

    /// Writes whatever `write` does, as one operation. If that fails, an outbox takes it all back,
    /// and any other port keeps what it has been given.
    pub fn write_pieces(
        &mut self,
        room: usize,
        write: impl FnOnce(&mut Pieces<'_>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        self.begin()?;
        let before = self.retractable().map_or(0, |bytes| bytes.len());
        let written = write(&mut Pieces { output: self, room, failure: None });
        if written.is_err()
            && let Some(bytes) = self.retractable()
        {
            bytes.truncate(before);
        }
        written.and(self.finish())
    }

    /// The buffer, if a whole write goes into it before any byte is sent on, so that a failed write
    /// can be taken back.
    fn retractable(&mut self) -> Option<&mut Vec<u8>> {
        let Sink::Outbox(Some(outbox)) = &mut self.0 else { return None };
        Some(&mut outbox.queue.bytes)
    }

    #[inline]
    fn begin(&mut self) -> Result<(), Failure> {
        if let Sink::Outbox(Some(outbox)) = &mut self.0 { outbox.make_room() } else { Ok(()) }
    }

    #[inline]
    fn put(&mut self, bytes: &[u8], room: usize) -> Result<(), Failure> {
        match &mut self.0 {
            Sink::File(file) => {
                file.as_mut().map_or(Ok(()), |file| file.write(bytes)).map_err(file_error)
            }
            Sink::Outbox(outbox) => outbox.as_mut().map_or(Ok(()), |each| each.put(bytes, room)),
            Sink::Standard(console) => console.write(bytes).or_else(|it| judge_stdout(console, it)),
            Sink::Error(writer, console) => {
                if writer.buffer().is_empty() {
                    console.catch_up();
                }
                writer.write_all(bytes).map_err(stderr_failure)
            }
        }
    }

    #[inline]
    fn finish(&mut self) -> Result<(), Failure> {
        let Sink::Error(writer, _) = &mut self.0 else { return Ok(()) };
        writer.flush().map_err(stderr_failure)
    }

    pub fn flush(&mut self) -> Result<(), Failure> {
        match &mut self.0 {
            Sink::File(file) => file.as_mut().map_or(Ok(()), OpenFile::flush).map_err(file_error),
            Sink::Outbox(outbox) => outbox.as_mut().map_or(Ok(()), Outbox::flush),
            Sink::Standard(console) => console.flush().or_else(|it| judge_stdout(console, it)),
            Sink::Error(writer, _) => {
                writer.flush().and_then(|()| writer.get_ref().release()).map_err(stderr_failure)
            }
        }
    }

    /// Flushes when no thread is there to wait for a socket, or to hear that its peer has gone.
    pub(super) fn hand_over(&mut self) -> io::Result<()> {
        match &mut self.0 {
            Sink::File(Some(file)) => return file.flush(),
            Sink::Outbox(Some(outbox)) => outbox.offer(),
            _ => {}
        }
        Ok(())
    }

    /// Leaves what a socket or a child has not taken to the drain.
    pub(super) fn disconnect(&mut self) {
        if let Sink::Outbox(outbox) = &mut self.0 {
            *outbox = None;
        }
    }

    pub(super) fn close(&mut self) -> Result<(), Failure> {
        let result = self.flush();
        match &mut self.0 {
            Sink::File(file) => file.take().into_iter().for_each(OpenFile::close),
            Sink::Outbox(outbox) if !result.as_ref().is_err_and(Failure::is_blocked) => {
                outbox.take().into_iter().for_each(Outbox::close);
            }
            _ => {}
        }
        result
    }
}

impl OpenFile {
    fn close(mut self) {
        self.lost_output = None;
    }

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > self.buffer.len() - self.filled {
            self.flush()?;
        }
        let Some(places) = self.buffer[self.filled..].get_mut(..bytes.len()) else {
            return self
                .file
                .write_all(bytes)
                .map_err(|error| explain("write to", &self.name, error));
        };
        places.copy_from_slice(bytes);
        self.filled += bytes.len();
        Ok(())
    }

    /// What the file refuses stays in the buffer.
    #[inline(never)]
    fn flush(&mut self) -> io::Result<()> {
        while self.filled > 0 {
            let error = match self.file.write(&self.buffer[..self.filled]) {
                Ok(0) => io::ErrorKind::WriteZero.into(),
                Ok(written) => {
                    self.buffer.copy_within(written..self.filled, 0);
                    self.filled -= written;
                    continue;
                }
                Err(error) => error,
            };
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(explain("write to", &self.name, error));
            }
        }
        Ok(())
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        if let Some(lost_output) = self.lost_output.take()
            && let Err(error) = self.flush()
        {
            lost_output.set(Some(error));
        }
    }
}

/// An output during one operation.
pub struct Pieces<'a> {
    output: &'a mut Output,
    room: usize,
    /// The reason that `fmt::Error` has no place for.
    failure: Option<Failure>,
}

impl Pieces<'_> {
    #[inline]
    pub fn put(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.output.put(bytes, self.room)
    }

    pub fn take_failure(&mut self) -> Option<Failure> {
        self.failure.take()
    }
}

impl fmt::Write for Pieces<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.put(text.as_bytes()).map_err(|failure| {
            self.failure = Some(failure);
            fmt::Error
        })
    }
}

/// When the reader of a pipe has seen enough, as `head` does, the program has nothing left to do.
fn judge_stdout(console: &Console, error: io::Error) -> Result<(), Failure> {
    match error.kind() {
        io::ErrorKind::BrokenPipe if console.is_ending.get() => Ok(()),
        io::ErrorKind::BrokenPipe => {
            console.is_unread.set(true);
            Err(Failure::quit())
        }
        _ => Err(file_error(error)),
    }
}

fn stderr_failure(error: io::Error) -> Failure {
    file_error(explain("write to", "standard error", error))
}
