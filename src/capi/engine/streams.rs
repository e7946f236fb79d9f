//! Standard streams as callbacks.

use std::ffi::c_void;
use std::io::{self, Read, Write};
use std::sync::Arc;

use super::data::{Owned, segue_destructor};
use crate::engine::Options;

/// Stores up to `capacity` bytes, and returns how many: zero at the end, or negative if it fails.
pub type segue_reader =
    Option<unsafe extern "C" fn(data: *mut c_void, buffer: *mut c_void, capacity: usize) -> isize>;

/// Takes all the bytes, or returns false.
pub type segue_writer =
    Option<unsafe extern "C" fn(data: *mut c_void, bytes: *const c_void, length: usize) -> bool>;

/// The standard streams of an engine. One that is null keeps its default. The callbacks run on the
/// engine's thread, and cannot use the engine. If one fails, the script gets a file error.
#[repr(C)]
pub struct segue_streams {
    /// Standard input. It is read ahead in blocks, and a deadline or an interrupt waits for a read.
    pub input: segue_reader,
    /// Standard output. It is flushed whenever Scheme returns to the host or calls it.
    pub output: segue_writer,
    /// Standard error. It is flushed after each operation.
    pub error: segue_writer,
    /// Given to each callback.
    pub data: *mut c_void,
    /// Releases `data`. It may be null.
    pub destructor: segue_destructor,
}

struct Data(Owned);

// SAFETY: `Options` asks for this since it may be sent. Those made here go straight into one engine,
// which uses and drops its streams on its own thread.
unsafe impl Send for Data {}
// SAFETY: as for `Send`.
unsafe impl Sync for Data {}

struct Stream<F>(F, Arc<Data>);

impl segue_streams {
    /// # Safety
    /// The callbacks may be called with `data`, and then the destructor, once.
    pub(super) unsafe fn options(&self) -> Options {
        // SAFETY: the caller's promise.
        let data = Arc::new(Data(unsafe { Owned::new(self.data, self.destructor) }));
        let mut options = Options::new();
        if let Some(read) = self.input {
            options = options.stdin(Stream(read, data.clone()));
        }
        if let Some(write) = self.output {
            options = options.stdout(Stream(write, data.clone()));
        }
        if let Some(write) = self.error {
            options = options.stderr(Stream(write, data));
        }
        options
    }
}

fn failure() -> io::Error {
    io::Error::other("the host's stream failed")
}

impl Read for Stream<unsafe extern "C" fn(*mut c_void, *mut c_void, usize) -> isize> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(read, data) = self;
        // SAFETY: the promise of `options`, and the buffer has that capacity.
        let count = unsafe { read(data.0.pointer(), buffer.as_mut_ptr().cast(), buffer.len()) };
        usize::try_from(count).ok().filter(|&count| count <= buffer.len()).ok_or_else(failure)
    }
}

impl Write for Stream<unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> bool> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Self(write, data) = self;
        // SAFETY: the promise of `options`, and the bytes have that length.
        let is_taken = unsafe { write(data.0.pointer(), bytes.as_ptr().cast(), bytes.len()) };
        is_taken.then_some(bytes.len()).ok_or_else(failure)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
