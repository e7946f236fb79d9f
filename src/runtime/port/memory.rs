//! Ports on strings and bytevectors. They are plain heap objects, with their contents in a bytevector.

use std::cell::Cell;

use super::{Content, Input, State};
use crate::layout::object::{CONTENTS, Kind};
use crate::layout::port::{BYTES, FOLDS_CASE, LIMIT, POSITION, STATE, WINDOW};
use crate::layout::word::TAG_BITS;
use crate::runtime::heap::copies;
use crate::runtime::{Failure, Heap, Slot, Value};

/// An output port starts with room for this many bytes.
const FIRST_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub struct MemoryPort(Value);

impl Heap {
    /// `bytes` is a bytevector that nothing else refers to.
    #[inline]
    pub fn memory_port(&mut self, state: State, bytes: Value) -> Value {
        let mut fields = [Value::FALSE; FOLDS_CASE];
        let limit = bytes.as_bytevector().map_or(0, <[_]>::len);
        for (field, value) in
            [(STATE, state.into()), (POSITION, 0.into()), (LIMIT, limit.into()), (BYTES, bytes)]
        {
            fields[field - CONTENTS] = value;
        }
        let port = MemoryPort(self.object(Kind::Port, &fields));
        port.field(WINDOW).overwrite(port.0);
        port.0
    }

    pub fn memory_output_port(&mut self, state: State) -> Result<Value, Failure> {
        let bytes = self.bytevector(copies(0, FIRST_BYTES))?;
        Ok(self.memory_port(state, bytes))
    }
}

impl From<State> for Value {
    fn from(state: State) -> Self {
        ((state.word() >> TAG_BITS) as usize).into()
    }
}

impl MemoryPort {
    #[inline]
    pub(super) fn of(value: Value) -> Option<Self> {
        (value.as_slots(Kind::Port)?[WINDOW - CONTENTS].get() == value).then_some(Self(value))
    }

    #[inline]
    fn field(&self, field: usize) -> &Slot {
        &self.0.as_slots(Kind::Port).expect("`of` has checked that")[field - CONTENTS]
    }

    #[inline]
    pub fn state(self) -> State {
        State::from_word(self.field(STATE).get().word())
    }

    #[inline]
    fn position(self) -> usize {
        self.field(POSITION).get().as_fixnum().unwrap_or(0) as usize
    }

    /// An output port keeps its contents.
    pub fn close(self) {
        self.field(STATE).overwrite(State { is_open: false, ..self.state() }.into());
        if self.state().is_input {
            self.field(BYTES).overwrite(Value::FALSE);
        }
    }

    /// Shows all of the buffer to `action`, which must not write to this port.
    #[inline]
    fn with_buffer<T>(self, action: impl FnOnce(&[u8]) -> T) -> T {
        let buffer = self.field(BYTES).get();
        let cells = buffer.as_bytevector().unwrap_or_default();
        // SAFETY: a cell has the layout of its contents. Only this port refers to these, and its two
        // callers below read an input port, or copy what an output port holds.
        action(unsafe { &*(std::ptr::from_ref::<[Cell<u8>]>(cells) as *const [u8]) })
    }

    #[inline]
    pub fn with_input<T>(self, action: impl FnOnce(&mut Input<'_>) -> T) -> T {
        self.with_buffer(|bytes| {
            let mut input = Input::memory(bytes);
            (input.consumed, input.folds_case) =
                (self.position(), self.field(FOLDS_CASE).get().is_true());
            let result = action(&mut input);
            self.field(POSITION).overwrite(input.consumed.into());
            self.field(FOLDS_CASE).overwrite(input.folds_case.into());
            result
        })
    }

    /// All that has been written, as a string or a bytevector.
    pub fn contents(self, heap: &mut Heap) -> Result<Value, Failure> {
        self.with_buffer(|bytes| match self.state().content {
            Content::Textual => heap.string_from_utf8(&bytes[..self.position()]),
            Content::Binary => heap.bytevector(bytes[..self.position()].iter().copied()),
        })
    }

    #[inline]
    pub fn write(self, bytes: &[u8], heap: &mut Heap) -> Result<(), Failure> {
        let (position, mut buffer) = (self.position(), self.field(BYTES).get());
        let (end, old) = (position + bytes.len(), buffer.as_bytevector().unwrap_or_default());
        if end > old.len() {
            let limit = end.max(2 * old.len());
            let larger = heap.bytevector(copies(0, limit))?;
            let places = larger.as_bytevector().unwrap_or_default();
            places.iter().zip(old).for_each(|(place, byte)| place.set(byte.get()));
            buffer = larger;
            heap.store(self.field(BYTES), buffer);
            self.field(LIMIT).overwrite(limit.into());
        }
        let places = &buffer.as_bytevector().unwrap_or_default()[position..];
        places.iter().zip(bytes).for_each(|(place, &byte)| place.set(byte));
        self.field(POSITION).overwrite(end.into());
        Ok(())
    }
}
