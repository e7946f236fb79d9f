//! The standard streams, and the order between them.

use std::cell::{Cell, OnceCell, RefCell};
use std::io::{self, BufRead, BufWriter, IsTerminal, Write};
use std::rc::Rc;

use super::lines::{Lines, Turn};
use super::{Patient, StandardStreams, Unsent, explain, stdin};
use crate::runtime::failed_threads::FailedThreads;

const OUTPUT_BUFFER: usize = 32 << 10;

pub struct Console {
    output: RefCell<BufWriter<Lines>>,
    /// What lies under that buffer, and standard error.
    lines: [Lines; 2],
    pub streams: StandardStreams,
    pub is_terminal: bool,
    at_line_start: Cell<bool>,
    /// Something has been written since the last flush.
    is_behind: Cell<bool>,
    /// The buffer of standard input is known to hold more input, so reading will not wait.
    input_buffered: Cell<bool>,
    lines_read: Cell<usize>,
    /// Only cleanups are left, which go on even if nobody reads their output.
    pub is_ending: Cell<bool>,
    /// The program has been told to quit, because nobody reads its output.
    pub is_unread: Cell<bool>,
    /// The failures to report before a wait, if someone is there to see them.
    pub failed_threads: OnceCell<Rc<FailedThreads>>,
}

impl Console {
    pub fn new(streams: StandardStreams) -> Self {
        let is_terminal = streams.output.is_none() && io::stdout().is_terminal();
        // `Stdout` buffers by lines already, which is what a terminal wants.
        let capacity = if is_terminal { 0 } else { OUTPUT_BUFFER };
        let output = Lines::new(match streams.output.clone() {
            Some(supplied) => Box::new(supplied),
            None => Box::new(Patient(io::stdout())),
        });
        let error = Lines::new(match streams.error.clone() {
            Some(supplied) => Box::new(supplied),
            None => Box::new(Patient(io::stderr())),
        });
        Self {
            output: BufWriter::with_capacity(capacity, output.clone()).into(),
            lines: [output, error],
            streams,
            is_terminal,
            at_line_start: true.into(),
            is_behind: false.into(),
            input_buffered: false.into(),
            lines_read: 0.into(),
            is_ending: false.into(),
            is_unread: false.into(),
            failed_threads: OnceCell::new(),
        }
    }

    pub fn error_stream(&self) -> Lines {
        self.lines[1].clone()
    }

    /// With a turn, workers write to the same streams from now on. What came before goes out first.
    pub fn share(&self, turn: Option<Turn>) {
        if turn.is_some() == self.is_shared() {
            return self.catch_up();
        }
        self.release().ok();
        self.lines.iter().for_each(|lines| lines.share(turn.clone()));
    }

    fn is_shared(&self) -> bool {
        self.lines[0].is_shared()
    }

    #[inline]
    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        if let Some(&last) = bytes.last() {
            self.at_line_start.set(last == b'\n');
            self.is_behind.set(true);
        }
        self.output.borrow_mut().write_all(bytes).map_err(output_error)
    }

    pub fn flush(&self) -> io::Result<()> {
        self.output
            .borrow_mut()
            .flush()
            .and_then(|()| self.lines[0].release())
            .map_err(output_error)
    }

    /// Flushes both streams, with any unfinished line.
    fn release(&self) -> io::Result<()> {
        let flushed = self.flush();
        self.lines[1].release().ok();
        flushed
    }

    /// Flushes so that something else can be seen to come later. If that fails the output stays
    /// in the buffer, and whoever flushes it next is told.
    #[inline]
    pub fn catch_up(&self) {
        if self.is_behind.get() {
            self.is_behind.set(false);
            self.output.borrow_mut().flush().ok();
        }
    }

    /// Shows all that there is to show, since the program may now block for ever.
    pub fn before_waiting(&self) {
        self.catch_up();
        self.failed_threads.get().inspect(|failed| failed.report_all());
    }

    /// Leaves both streams to the host, which may read from the one and write to the other.
    pub fn hand_over(&self) -> io::Result<()> {
        self.forget_input();
        match self.release() {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result,
        }
    }

    pub fn at_line_start(&self) -> bool {
        self.at_line_start.get()
    }

    /// The host is about to run, and may take what standard input has buffered.
    #[inline]
    pub fn forget_input(&self) {
        self.input_buffered.set(false);
    }

    pub fn has_supplied_input(&self) -> bool {
        self.streams.input.is_some()
    }

    pub fn lines_read(&self) -> usize {
        self.lines_read.get()
    }

    /// Fails with `WouldBlock` rather than wait for the process's stream. A stream of the host's
    /// cannot be asked whether it is ready, so a read of that may wait.
    pub fn read(&self, chunk: &mut [u8]) -> io::Result<usize> {
        let may_wait = !self.input_buffered.get() || self.is_shared();
        if self.is_shared() {
            // An unfinished line may be a prompt.
            self.release().ok();
        }
        if let Some(supplied) = &self.streams.input {
            if may_wait {
                self.before_waiting();
            }
            return supplied.with(|stream| self.read_line(stream, chunk));
        }
        if may_wait {
            if stdin::would_wait() {
                return Err(io::ErrorKind::WouldBlock.into());
            }
            self.catch_up();
        }
        self.read_line(&mut Patient(io::stdin().lock()), chunk)
    }

    /// Reads no further than the end of a line, so that a REPL on the same stream gets the next.
    fn read_line(
        &self,
        stdin: &mut (impl BufRead + ?Sized),
        chunk: &mut [u8],
    ) -> io::Result<usize> {
        let available = stdin.fill_buf()?;
        let line = available.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let count = line.len().min(chunk.len());
        chunk[..count].copy_from_slice(&line[..count]);
        self.input_buffered.set(count < available.len());
        self.lines_read.update(|lines| lines + usize::from(chunk[..count].ends_with(b"\n")));
        stdin.consume(count);
        Ok(count)
    }
}

impl Unsent for Console {
    fn rescue(&self) {
        if let Ok(mut output) = self.output.try_borrow_mut() {
            output.flush().ok();
            self.lines[0].release().ok();
        }
    }
}

fn output_error(error: io::Error) -> io::Error {
    explain("write to", "standard output", error)
}
