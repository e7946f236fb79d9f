//! Keeps the lines of a program and its workers from mixing.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use crate::runtime::lock;

/// A longer line goes out in pieces.
const LONGEST_LINE: usize = 1 << 20;

/// Whoever holds this may write to the standard streams.
pub type Turn = Arc<Mutex<()>>;

/// A standard stream. While workers share it, the start of a line waits here for its end, even through
/// a flush, unless it is released.
#[derive(Clone)]
pub struct Lines(Rc<RefCell<Inner>>);

struct Inner {
    stream: Box<dyn Write>,
    turn: Option<Turn>,
    unfinished: Vec<u8>,
}

impl Lines {
    pub fn new(stream: Box<dyn Write>) -> Self {
        Self(Rc::new(Inner { stream, turn: None, unfinished: Vec::new() }.into()))
    }

    pub fn share(&self, turn: Option<Turn>) {
        self.0.borrow_mut().turn = turn;
    }

    pub fn is_shared(&self) -> bool {
        self.0.borrow().turn.is_some()
    }

    pub fn release(&self) -> io::Result<()> {
        match self.0.try_borrow_mut() {
            Ok(mut inner) if !inner.unfinished.is_empty() => inner.send(&[]),
            _ => Ok(()),
        }
    }
}

impl Inner {
    /// Writes the unfinished line and then `end`, with nothing between.
    fn send(&mut self, end: &[u8]) -> io::Result<()> {
        let _turn = self.turn.as_deref().map(lock);
        let start = std::mem::take(&mut self.unfinished);
        [&start, end].into_iter().try_for_each(|bytes| self.stream.write_all(bytes))?;
        self.stream.flush()
    }
}

impl Write for Lines {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let inner = &mut *self.0.borrow_mut();
        if inner.turn.is_none() && inner.unfinished.is_empty() {
            return inner.stream.write(bytes);
        }
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let may_wait =
            inner.turn.is_some() && inner.unfinished.len() + bytes.len() - whole <= LONGEST_LINE;
        let (now, later) = bytes.split_at(if may_wait { whole } else { bytes.len() });
        if !now.is_empty() {
            inner.send(now)?;
        }
        inner.unfinished.extend(later);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.borrow_mut().stream.flush()
    }
}
