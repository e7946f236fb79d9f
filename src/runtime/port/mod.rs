//! Ports. Each is a heap resource, so one that becomes unreachable is flushed and closed.
//!
//! A primitive that runs out of memory is called again, so no operation here has any effect until
//! it cannot fail that way: input is consumed last, and output to memory is taken back. A primitive
//! whose socket is not ready is called again too, once its thread has waited.

mod console;
mod drain;
pub mod files;
mod input;
mod output;
mod patient;
mod reactor;
mod rescue;
mod socket;

use std::cell::{Cell, OnceCell, RefCell};
use std::fs::File;
use std::io;
use std::rc::Rc;

use console::Console;
pub use input::Input;
pub use output::Output;
pub use patient::Patient;
use reactor::Reactor;
pub use rescue::rescue_output;
use rescue::{Unsent, Watchlist};
pub use socket::{Connection, Listener};

use super::failed_threads::FailedThreads;
use super::{ErrorKind, Failure, Heap, Interrupter};

/// What the ports of one runtime share.
pub struct Ports {
    console: Rc<Console>,
    /// The bytes that ports in memory hold. They count against the heap's limit.
    memory: Rc<Cell<usize>>,
    /// Why a port could not be flushed when it was collected. Nobody was there to be told.
    lost_output: Rc<Cell<Option<io::Error>>>,
    /// Made for the first socket, or the first sleep.
    reactor: OnceCell<Rc<Reactor>>,
    interrupts: Interrupter,
    pub watchlist: Watchlist,
}

impl Ports {
    pub(super) fn new(interrupts: Interrupter) -> Self {
        let (memory, lost_output, reactor) = Default::default();
        let watchlist = Watchlist::new();
        let console = watchlist.watch(Console::default());
        Self { console, memory, lost_output, reactor, interrupts, watchlist }
    }
    fn drain(&self) -> io::Result<()> {
        self.reactor.get().map_or(Ok(()), |reactor| reactor.drain.finish(drain::STALL))
    }
}

/// The heap, and so every port, has already been dropped when this runs.
impl Drop for Ports {
    fn drop(&mut self) {
        self.drain().ok();
    }
}

pub struct Port {
    pub content: Content,
    pub direction: Direction,
    open: Cell<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Textual,
    Binary,
}

pub enum Direction {
    Input(RefCell<Input>),
    Output(RefCell<Output>),
}

impl Port {
    pub fn input(content: Content, input: Input) -> Self {
        Self { content, direction: Direction::Input(input.into()), open: true.into() }
    }

    pub fn output(content: Content, output: Output) -> Self {
        Self { content, direction: Direction::Output(output.into()), open: true.into() }
    }

    pub fn is_input(&self) -> bool {
        matches!(self.direction, Direction::Input(_))
    }

    pub fn is_open(&self) -> bool {
        self.open.get()
    }

    /// The port is closed even if this fails, unless it must wait and try again.
    pub fn close(&self) -> Result<(), Failure> {
        let result = match &self.direction {
            Direction::Input(input) => {
                input.take().close();
                Ok(())
            }
            Direction::Output(output) => output.borrow_mut().close(),
        };
        self.open.set(result.as_ref().is_err_and(Failure::is_blocked));
        result
    }

    /// None unless this is an open port of a socket.
    pub fn connection(&self) -> Option<Rc<Connection>> {
        match &self.direction {
            Direction::Input(input) => input.borrow().connection().cloned(),
            Direction::Output(output) => output.borrow().connection().cloned(),
        }
    }

    /// How the port prints between `#<` and `>`.
    pub fn describe(&self) -> String {
        let state = if self.is_open() { "" } else { "closed " };
        let content = if self.content == Content::Binary { "binary " } else { "" };
        let direction = if self.is_input() { "input" } else { "output" };
        format!("{state}{content}{direction} port")
    }
}

impl Unsent for Port {
    fn rescue(&self) {
        if let Direction::Output(output) = &self.direction
            && let Ok(mut output) = output.try_borrow_mut()
        {
            output.hand_over().ok();
        }
    }
}

impl Ports {
    /// Flushes every output port, before the program ends or the host uses the standard streams.
    /// Gives the first error, which names its file. A closed pipe on standard output is none.
    pub fn flush(&self, heap: &Heap) -> io::Result<()> {
        let mut result = self.console.hand_over();
        for port in heap.resources::<Port>() {
            if let Direction::Output(output) = &port.direction {
                result = result.and(output.borrow_mut().hand_over());
            }
        }
        self.lost_output.take().map_or(result, Err)
    }

    /// Closes every connection as the program ends, and waits for the peers to take their output.
    pub fn drain_sockets(&self, heap: &Heap) -> io::Result<()> {
        let Some(reactor) = self.reactor.get() else { return Ok(()) };
        for port in heap.resources::<Port>() {
            let Some(connection) = port.connection() else { continue };
            port.open.set(false);
            match &port.direction {
                Direction::Input(input) => drop(input.take()),
                Direction::Output(output) => output.borrow_mut().disconnect(),
            }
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
        self.console.catch_up();
    }

    /// Writes to standard output, in order with what the program writes.
    pub fn write_stdout(&self, text: &str) -> io::Result<()> {
        self.console.write(text.as_bytes())
    }

    /// Whether standard output is empty so far, or ends in a newline.
    pub fn stdout_at_line_start(&self) -> bool {
        self.console.at_line_start()
    }

    /// How many lines the program has taken from standard input.
    pub fn stdin_lines_read(&self) -> usize {
        self.console.lines_read()
    }
}

/// One port's part of [`Ports::memory`].
struct Charge {
    total: Rc<Cell<usize>>,
    bytes: usize,
}

impl Charge {
    fn new(ports: &Ports) -> Self {
        Self { total: ports.memory.clone(), bytes: 0 }
    }

    /// Accounts for a port with a buffer of this size, if all of them still fit in `room`.
    fn cover(&mut self, buffer: usize, room: usize) -> Result<(), Failure> {
        let bytes = size_of::<Port>() + buffer;
        let total = self.total.get() - self.bytes + bytes;
        if total > room {
            return Err(Failure::out_of_memory());
        }
        self.total.set(total);
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.total.set(self.total.get() - self.bytes);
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
