//! The Rust half of a port on a file, a socket or a standard stream.
//!
//! Between two operations of Rust, compiled code may move along the buffer. So each operation first
//! shuts the window and takes the position from it, and afterwards opens it on what there is then.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{Connection, Content, Input, Output, State, Unsent};
use crate::layout::WORD;
use crate::layout::object::{self, CONTENTS};
use crate::layout::port::{BYTES, LIMIT, POSITION, STATE};
use crate::layout::word::{OBJECT_TAG, TAG_BITS};
use crate::runtime::{Failure, Value};

pub struct Stream {
    /// Its fields as `layout::port` numbers them. It is shut while its limit is 0.
    window: [Cell<u64>; BYTES + 1],
    direction: Direction,
}

enum Direction {
    Input(RefCell<Input<'static>>),
    Output(RefCell<Output>),
}

impl Stream {
    pub fn input(content: Content, input: Input<'static>) -> Self {
        Self::new(State::reading(content), Direction::Input(input.into()))
    }

    pub fn output(content: Content, output: Output) -> Self {
        Self::new(State::writing(content), Direction::Output(output.into()))
    }

    fn new(state: State, direction: Direction) -> Self {
        let stream = Self { window: Default::default(), direction };
        stream.window[STATE].set(state.word());
        stream
    }

    /// The window's address, which is aligned, and so passes for a fixnum.
    pub(super) fn window(self: &Rc<Self>) -> Value {
        (self.window.as_ptr() as usize / WORD).into()
    }

    #[inline]
    pub fn state(&self) -> State {
        State::from_word(self.window[STATE].get())
    }

    fn set_open(&self, is_open: bool) {
        self.window[STATE].set(State { is_open, ..self.state() }.word());
    }

    /// Gives the position, unless it was shut already.
    #[inline]
    fn shut_window(&self) -> Option<usize> {
        (self.window[LIMIT].replace(0) != 0)
            .then(|| (self.window[POSITION].get() >> TAG_BITS) as usize)
    }

    #[inline]
    fn open_window(&self, bytes: *const [u8], position: usize) {
        let before = object::offset(OBJECT_TAG, CONTENTS) as u64;
        self.window[BYTES].set((bytes.cast::<u8>() as u64).wrapping_sub(before));
        self.window[POSITION].set(Value::from(position).word());
        self.window[LIMIT].set(Value::from(bytes.len()).word());
    }

    /// None if it is for output.
    #[inline]
    pub fn with_input<T>(&self, action: impl FnOnce(&mut Input<'_>) -> T) -> Option<T> {
        let Direction::Input(input) = &self.direction else { return None };
        let mut input = input.borrow_mut();
        input.consumed = self.shut_window().unwrap_or(input.consumed);
        let result = action(&mut input);
        self.open_window(input.buffer(), input.consumed);
        Some(result)
    }

    /// None if it is for input, or in use.
    #[inline]
    pub fn with_output<T>(&self, action: impl FnOnce(&mut Output) -> T) -> Option<T> {
        let Direction::Output(output) = &self.direction else { return None };
        let mut output = output.try_borrow_mut().ok()?;
        if let (Some(position), Some((_, filled))) = (self.shut_window(), output.buffer()) {
            *filled = position;
        }
        let result = action(&mut output);
        if let Some((bytes, &mut filled)) = output.buffer() {
            self.open_window(&raw mut *bytes, filled);
        }
        Some(result)
    }

    /// Whether it is standard input, output or error.
    pub fn is_standard(&self) -> bool {
        match &self.direction {
            Direction::Input(input) => input.borrow().is_standard(),
            Direction::Output(output) => output.borrow().is_standard(),
        }
    }

    /// It is closed even if this fails, unless it must wait and try again.
    pub fn close(&self) -> Result<(), Failure> {
        self.with_input(|input| std::mem::take(input).close());
        let result = self.with_output(Output::close).unwrap_or(Ok(()));
        self.set_open(result.as_ref().is_err_and(Failure::is_blocked));
        result
    }

    /// Closes a socket's stream, and leaves what it has not sent to the drain.
    pub(super) fn disconnect(&self) {
        self.set_open(false);
        self.with_input(|input| *input = Input::default());
        self.with_output(Output::disconnect);
    }

    /// None unless this is an open stream of a socket.
    pub fn connection(&self) -> Option<Rc<Connection>> {
        match &self.direction {
            Direction::Input(input) => input.borrow().connection().cloned(),
            Direction::Output(output) => output.borrow().connection().cloned(),
        }
    }
}

impl Unsent for Stream {
    fn rescue(&self) {
        self.with_output(Output::hand_over);
    }
}

/// A file is flushed as it is dropped, and must know of all that compiled code has written.
impl Drop for Stream {
    fn drop(&mut self) {
        self.with_output(|_| ());
    }
}
