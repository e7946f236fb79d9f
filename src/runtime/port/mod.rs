//! Ports. One in memory is a plain heap object. Any other owns a stream, which is a heap resource, so
//! one that becomes unreachable is flushed and closed.
//!
//! A primitive that runs out of memory is called again, so no operation here has any effect until
//! it cannot fail that way: input is consumed last, and output to a socket is taken back. A primitive
//! whose stream is not ready is called again too, once its thread has waited.

mod bell;
mod child;
mod console;
mod drain;
mod fifo;
pub mod files;
mod input;
mod lines;
mod lookup;
mod memory;
mod origin;
mod outbox;
mod output;
mod patient;
mod reactor;
mod rescue;
mod signals;
mod socket;
mod stdin;
mod stream;
mod supplied;
mod waits;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Write};
use std::rc::Rc;

pub use bell::{Bell, Tone};
pub use child::{Child, Command, Run, Wiring};
use console::Console;
pub use input::Input;
pub use lines::Turn;
pub use lookup::Lookup;
pub use memory::MemoryPort;
pub use output::Output;
pub use patient::Patient;
pub use rescue::rescue_output;
use rescue::{Unsent, Watchlist};
pub use signals::SignalListener;
pub use socket::{Connection, Listener};
pub use stream::Stream;
pub use supplied::{StandardStreams, Supplied};
use waits::Waits;

use super::failed_threads::FailedThreads;
use super::{ErrorKind, Failure, Heap, Interrupter, Value};
use crate::layout::object::{CONTENTS, Kind};
use crate::layout::port::STREAM;
pub use crate::layout::port::{Content, State};

/// What the ports of one runtime share.
pub struct Ports {
    console: Rc<Console>,
    /// Why a port could not be flushed when it was collected. Nobody was there to be told.
    lost_output: Rc<Cell<Option<io::Error>>>,
    waits: Rc<Waits>,
    pub watchlist: Watchlist,
}

impl Ports {
    pub(super) fn new(interrupts: Interrupter) -> Self {
        let (lost_output, waits) = (Rc::default(), Waits::new(interrupts).into());
        let watchlist = Watchlist::new();
        let console = watchlist.watch(Console::new(StandardStreams::default()));
        Self { console, lost_output, waits, watchlist }
    }

    /// For a new runtime, before it has made any port.
    pub fn use_streams(&mut self, streams: StandardStreams) {
        self.console = self.watchlist.watch(Console::new(streams));
    }

    pub(super) fn streams(&self) -> StandardStreams {
        self.console.streams.clone()
    }

    /// See [`Console::share`].
    pub(super) fn share_console(&self, turn: Option<Turn>) {
        self.console.share(turn);
    }

    fn drain(&self) -> io::Result<()> {
        self.waits.reactor.get().map_or(Ok(()), |reactor| reactor.drain.finish(drain::STALL))
    }
}

/// The heap, and so every port, has already been dropped when this runs.
impl Drop for Ports {
    fn drop(&mut self) {
        self.drain().ok();
    }
}

pub enum Port<'heap> {
    Memory(MemoryPort),
    Stream(&'heap Stream),
}

impl Port<'_> {
    #[inline]
    pub fn state(&self) -> State {
        match self {
            Self::Memory(port) => port.state(),
            Self::Stream(stream) => stream.state(),
        }
    }

    /// How the port prints between `#<` and `>`.
    pub fn describe(&self) -> String {
        let State { content, is_input, is_open } = self.state();
        let state = if is_open { "" } else { "closed " };
        let content = if content == Content::Binary { "binary " } else { "" };
        let direction = if is_input { "input" } else { "output" };
        format!("{state}{content}{direction} port")
    }
}

impl Heap {
    #[inline(always)]
    pub fn port(&self, value: Value) -> Option<Port<'_>> {
        let stream = || self.resource_ref(stream_owner(value)?).map(Port::Stream);
        MemoryPort::of(value).map(Port::Memory).or_else(stream)
    }

    /// For use while the heap is borrowed to allocate.
    #[inline]
    pub fn shared_stream(&self, port: Value) -> Option<Rc<Stream>> {
        self.resource_of(stream_owner(port)?)
    }

    pub fn port_on(&mut self, stream: Rc<Stream>) -> Value {
        let fields = [stream.window(), self.resource(stream)];
        self.object(Kind::Port, &fields)
    }
}

#[inline]
fn stream_owner(port: Value) -> Option<Value> {
    Some(port.as_slots(Kind::Port)?[STREAM - CONTENTS].get())
}

impl Ports {
    /// Flushes every output port, before the program ends or the host uses the standard streams.
    /// Gives the first error, which names its file. A closed pipe on standard output is none.
    pub fn flush(&self, heap: &Heap) -> io::Result<()> {
        let mut result = self.console.hand_over();
        for stream in heap.resources::<Stream>() {
            result = result.and(stream.with_output(Output::hand_over).unwrap_or(Ok(())));
        }
        self.lost_output.take().map_or(result, Err)
    }

    /// Closes every connection and every pipe to a child as the program ends, and waits for the peers to take their output.
    pub fn drain_sockets(&self, heap: &Heap) -> io::Result<()> {
        let Some(reactor) = self.waits.reactor.get() else { return Ok(()) };
        for stream in heap.resources::<Stream>() {
            let Some(connection) = stream.connection() else {
                stream.with_output(Output::disconnect);
                continue;
            };
            stream.disconnect();
            // The kernel may still hold undelivered output, even if the port's buffer was empty.
            if Rc::strong_count(&connection) == 1 {
                reactor.drain.add(connection, Default::default());
            }
        }
        self.drain()
    }

    pub(super) fn report_before_waiting(&self, failed_threads: Rc<FailedThreads>) {
        self.console.failed_threads.get_or_init(|| failed_threads);
    }

    pub(super) fn set_ending(&self, is_ending: bool) {
        self.console.is_ending.set(is_ending);
    }

    /// Lets what the host prints next come after what the program has printed.
    #[inline]
    pub fn catch_up_stdout(&self) {
        self.console.forget_input();
        self.console.catch_up();
    }

    /// Writes `text` and a newline to standard error, after what the program has printed.
    pub fn write_stderr_line(&self, text: &str) -> io::Result<()> {
        self.console.catch_up();
        let mut stream = self.console.error_stream();
        stream.write_all(format!("{text}\n").as_bytes()).and_then(|()| stream.flush())
    }

    pub fn is_stdout_unread(&self) -> bool {
        self.console.is_unread.get()
    }

    pub fn stdout_is_terminal(&self) -> bool {
        self.console.is_terminal
    }

    /// Writes to standard output, in order with what the program writes.
    pub fn write_stdout(&self, text: &str) -> io::Result<()> {
        self.console.write(text.as_bytes())
    }

    /// Whether standard output is empty so far, or ends in a newline.
    pub fn stdout_at_line_start(&self) -> bool {
        self.console.at_line_start()
    }

    /// Someone else has read standard input, and may have left in its buffer what a thread waits for.
    pub fn wake_stdin_readers(&self) {
        self.waits.wake_readers(libc::STDIN_FILENO);
    }

    /// From now on, a read that would wait fails as blocked.
    pub fn park_readers(&self) {
        self.waits.can_park.set(true);
    }

    /// See [`Waits::block_until`].
    pub fn block_until(&self, event: usize) -> Result<bool, Failure> {
        self.console.before_waiting();
        self.waits.block_until(event)
    }

    /// How many lines the program has taken from standard input.
    pub fn stdin_lines_read(&self) -> usize {
        self.console.lines_read()
    }
}

/// Says which action failed on what: "cannot open "a.txt": Permission denied".
pub fn explain(action: &str, name: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot {action} {name}: {error}"))
}

pub fn file_error(error: io::Error) -> Failure {
    Failure::new(ErrorKind::File, error.to_string(), &[])
}

pub fn cannot_open(error: io::Error) -> Failure {
    file_error(error).in_opening()
}

/// Whether the process has run out of file descriptors. Finds out by opening a file, because
/// neither a name lookup nor the expander passes on why it failed.
pub fn lacks_descriptors() -> bool {
    let code = File::open("/dev/null").err().and_then(|error| error.raw_os_error());
    matches!(code, Some(libc::EMFILE | libc::ENFILE))
}
