//! Standard streams that the host supplies.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use crate::runtime::lock;

/// Where one is missing, the process's own serves.
#[derive(Clone, Debug, Default)]
pub struct StandardStreams {
    pub input: Option<SuppliedInput>,
    pub output: Option<SuppliedOutput>,
    pub error: Option<SuppliedOutput>,
}

pub type SuppliedInput = Supplied<dyn BufRead + Send>;
pub type SuppliedOutput = Supplied<dyn Write + Send>;

/// A stream that engines on any threads may share.
pub struct Supplied<T: ?Sized>(Arc<Turns<T>>);

struct Turns<T: ?Sized> {
    /// The thread that is inside the stream.
    user: Mutex<Option<usize>>,
    stream: Mutex<T>,
}

impl SuppliedInput {
    pub fn reading(stream: impl Read + Send + 'static) -> Self {
        Self(Arc::new(Turns { user: Mutex::default(), stream: Mutex::new(BufReader::new(stream)) }))
    }
}

impl SuppliedOutput {
    pub fn writing(stream: impl Write + Send + 'static) -> Self {
        Self(Arc::new(Turns { user: Mutex::default(), stream: Mutex::new(stream) }))
    }
}

/// `thread::current` would allocate a handle that a C program's main thread never frees.
fn this_thread() -> usize {
    thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| std::ptr::from_ref(place).addr())
}

impl<T: ?Sized> Supplied<T> {
    /// A panic becomes an error, since the runtime may be in the middle of anything.
    pub(super) fn with<R>(&self, action: impl FnOnce(&mut T) -> io::Result<R>) -> io::Result<R> {
        let (Turns { user, stream }, this_thread) = (&*self.0, Some(this_thread()));
        // The stream has called another engine that shares it, and would wait for itself.
        if *lock(user) == this_thread {
            return Err(io::Error::other("the host's stream is already in use"));
        }
        let mut stream = lock(stream);
        *lock(user) = this_thread;
        let result = catch_unwind(AssertUnwindSafe(|| action(&mut stream)));
        *lock(user) = None;
        result.unwrap_or_else(|_| Err(io::Error::other("the host's stream panicked")))
    }
}

impl Write for SuppliedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Callers slice by the count, so one that is too large would make them panic.
        self.with(|stream| stream.write(bytes)).map(|count| count.min(bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with(|stream| stream.flush())
    }
}

impl<T: ?Sized> Clone for Supplied<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> fmt::Debug for Supplied<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Supplied").finish_non_exhaustive()
    }
}
