//! Reading from ports and writing to them. `scheme/core/ports.scm` supplies the default ports.

use std::cell::Cell;
use std::fmt;

use smallvec::SmallVec;

use super::arguments::{byte, bytevector, character, length, part, string, utf8};
use super::pace::{STRIDE, strides};
use super::{Function, Outcome};
use crate::datum::{Number, NumberError, Style, reader, within_memory};
use crate::primitive::family::Transfer;
use crate::runtime::failure::Cause;
use crate::runtime::port::Content::{self, Binary, Textual};
use crate::runtime::port::{Input, Output, Port, State};
use crate::runtime::{ErrorKind, Failure, Interrupter, Mutator, Size, Value};

pub const fn definition(primitive: Transfer) -> Function {
    match primitive {
        Transfer::EofObject => |_, _| Ok(Value::EOF),
        Transfer::IsEofObject => |_, args| Ok((args[0] == Value::EOF).into()),
        Transfer::Read => |mutator, args| reading(mutator, args[0], Textual, read),
        Transfer::ReadChar => |mutator, args| reading(mutator, args[0], Textual, read_char),
        Transfer::PeekChar => |mutator, args| reading(mutator, args[0], Textual, peek_char),
        Transfer::ReadLine => |mutator, args| reading(mutator, args[0], Textual, read_line),
        Transfer::ReadString => read_string,
        Transfer::IsCharReady => |mutator, args| reading(mutator, args[0], Textual, is_ready),
        Transfer::ReadU8 => |mutator, args| reading(mutator, args[0], Binary, read_u8),
        Transfer::PeekU8 => |mutator, args| reading(mutator, args[0], Binary, peek_u8),
        Transfer::IsU8Ready => |mutator, args| reading(mutator, args[0], Binary, is_ready),
        Transfer::ReadBytevector => read_bytevector,
        Transfer::ReadIntoBytevector => read_into_bytevector,
        Transfer::ReadAvailable => read_available,
        Transfer::Write => |mutator, args| print(mutator, args, Style::Write),
        Transfer::WriteShared => |mutator, args| print(mutator, args, Style::Shared),
        Transfer::WriteSimple => |mutator, args| print(mutator, args, Style::Write),
        Transfer::Display => |mutator, args| print(mutator, args, Style::Display),
        Transfer::WriteChar => write_char,
        Transfer::WriteString => write_string,
        Transfer::Newline => |mutator, args| write(mutator, args[0], Textual, b"\n"),
        Transfer::WriteU8 => |mutator, args| write(mutator, args[1], Binary, &[byte(args[0])?]),
        Transfer::WriteBytevector => write_bytevector,
        Transfer::FlushOutputPort => flush,
    }
}

#[cold]
fn unsuitable(port: Value, content: Option<Content>, direction: &str) -> Failure {
    let content = match content {
        Some(Textual) => "textual ",
        Some(Binary) => "binary ",
        None => "",
    };
    Failure::expected(&format!("an open {content}{direction} port"), port)
}

fn reading(
    mutator: &mut Mutator,
    value: Value,
    content: Content,
    action: impl FnOnce(&mut Mutator, &mut Input<'_>) -> Outcome,
) -> Outcome {
    match mutator.heap.port(value).filter(|port| port.state() == State::reading(content)) {
        Some(Port::Memory(port)) => Some(port.with_input(|input| action(mutator, input))),
        Some(Port::Stream(_)) => (mutator.heap.shared_stream(value))
            .and_then(|stream| stream.with_input(|input| action(mutator, input))),
        None => None,
    }
    .unwrap_or_else(|| Err(unsuitable(value, Some(content), "input")))
}

/// Consumes the bytes that `value` was made from. If there were none, that was the end.
#[inline]
fn deliver(input: &mut Input<'_>, bytes: usize, value: Value) -> Outcome {
    if bytes == 0 {
        input.consume_end();
        return Ok(Value::EOF);
    }
    input.consume(bytes);
    Ok(value)
}

fn is_ready(mutator: &mut Mutator, input: &mut Input<'_>) -> Outcome {
    Ok(input.is_ready(mutator.heap.room())?.into())
}

fn peek_char(mutator: &mut Mutator, input: &mut Input<'_>) -> Outcome {
    let next = input.character_at(0, mutator.heap.room())?;
    input.check_text(next.map_or(0, char::len_utf8))?;
    Ok(next.map_or(Value::EOF, Value::from))
}

fn read_char(mutator: &mut Mutator, input: &mut Input<'_>) -> Outcome {
    let next = peek_char(mutator, input)?;
    deliver(input, next.as_character().map_or(0, char::len_utf8), next)
}

fn string_ahead(mutator: &mut Mutator, input: &Input<'_>, bytes: usize) -> Outcome {
    mutator.heap.string_from_utf8(&input.ahead()[..bytes])
}

fn read_line(mutator: &mut Mutator, input: &mut Input<'_>) -> Outcome {
    let (bytes, ending) = input.measure_line(mutator.heap.room(), &mutator.interrupts)?;
    input.check_text(bytes + ending)?;
    let line = string_ahead(mutator, input, bytes)?;
    deliver(input, bytes + ending, line)
}

fn read_string(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let count = length(args[0])?;
    reading(mutator, args[1], Textual, |mutator, input| {
        let bytes = input.measure_characters(count, mutator.heap.room(), &mutator.interrupts)?;
        input.check_text(bytes)?;
        let text = string_ahead(mutator, input, bytes)?;
        if count == 0 { Ok(text) } else { deliver(input, bytes, text) }
    })
}

fn peek_u8(mutator: &mut Mutator, input: &mut Input<'_>) -> Outcome {
    let next = input.bytes(1, mutator.heap.room())?.first();
    Ok(next.map_or(Value::EOF, |&byte| usize::from(byte).into()))
}

fn read_u8(mutator: &mut Mutator, input: &mut Input<'_>) -> Outcome {
    let next = peek_u8(mutator, input)?;
    deliver(input, usize::from(next != Value::EOF), next)
}

fn read_bytevector(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let count = length(args[0])?;
    reading(mutator, args[1], Binary, |mutator, input| {
        let bytes = input.bytes(count, mutator.heap.room())?;
        let (found, result) = (bytes.len(), mutator.heap.bytevector(bytes.iter().copied())?);
        if count == 0 { Ok(result) } else { deliver(input, found, result) }
    })
}

fn read_available(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    reading(mutator, args[0], Binary, |mutator, input| {
        input.bytes(1, mutator.heap.room())?;
        let bytes = mutator.heap.bytevector(input.ahead().iter().copied())?;
        deliver(input, input.ahead().len(), bytes)
    })
}

fn read_into_bytevector(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let places = part(bytevector(mutator.heap.changeable(&args[0])?)?, &args[2..])?;
    reading(mutator, args[1], Binary, |mutator, input| {
        let bytes = input.bytes(places.len(), mutator.heap.room())?;
        places.iter().zip(bytes).for_each(|(place, &byte)| place.set(byte));
        let found = bytes.len();
        if places.is_empty() { Ok(found.into()) } else { deliver(input, found, found.into()) }
    })
}

/// The reader's way through a port, which consumes nothing.
struct Lookahead<'a, 'memory> {
    input: &'a mut Input<'memory>,
    offset: usize,
    room: usize,
    failure: Option<Failure>,
    interrupts: &'a Interrupter,
    max_memory: usize,
    /// The offset at which to poll next.
    poll_at: usize,
}

/// So few, because ten of them can spell a number that takes a millisecond to make.
const BYTES_BETWEEN_POLLS: usize = 128;

impl reader::Input for &mut Lookahead<'_, '_> {
    #[inline]
    fn peek(&mut self) -> Option<char> {
        // Fetch nothing after a failure. If the stream has blocked, its thread is about to wait for
        // more bytes, and would miss any that had been fetched meanwhile.
        if self.failure.is_some() {
            return None;
        }
        self.input.character_at(self.offset, self.room).unwrap_or_else(|failure| {
            self.failure = Some(failure);
            None
        })
    }

    #[inline]
    fn advance(&mut self, peeked: char) {
        self.offset += peeked.len_utf8();
        if self.offset >= self.poll_at && self.failure.is_none() {
            self.poll_at += BYTES_BETWEEN_POLLS;
            self.failure = self.interrupts.take().err();
        }
    }

    fn position(&self) -> usize {
        self.offset
    }

    #[inline]
    fn number(&mut self, word: &str) -> Result<Option<Number>, String> {
        let parse = || Number::parse(word, 10);
        let parsed = if self.failure.is_some() {
            // The word may have been cut short, and the datum is going to be dropped.
            Ok(None)
        } else if Number::is_modest_text(word) {
            parse()
        } else {
            self.interrupts.watching(|| within_memory(self.max_memory, parse))
        };
        parsed.map_err(|error| {
            self.failure = match error {
                NumberError::Interrupted => self.interrupts.take().err(),
                NumberError::OutOfMemory => Some(Failure::out_of_memory()),
                _ => None,
            };
            error.to_string()
        })
    }
}

fn read(mutator: &mut Mutator, input: &mut Input<'_>) -> Outcome {
    let mut folds_case = input.folds_case;
    let Mutator { heap, interrupts, limits, .. } = mutator;
    let mut lookahead = Lookahead {
        input,
        offset: 0,
        room: heap.room(),
        failure: None,
        interrupts,
        max_memory: limits.max_memory,
        poll_at: BYTES_BETWEEN_POLLS,
    };
    let mut result = heap.read(&mut lookahead, &mut folds_case);
    let Lookahead { offset, failure, .. } = lookahead;
    failure.map_or(Ok(()), Err)?;
    match result.as_mut().map_err(|failure| &mut *failure.0) {
        Ok(&mut Value::EOF) => input.consume_end(),
        Ok(_) => {}
        // Malformed text is consumed too, so that a program can carry on after it.
        Err(Cause::Error { kind: ErrorKind::Read, message, .. }) => {
            if let Some(name) = input.name() {
                *message = format!("in {name}: {message}");
            }
        }
        // Nothing has been consumed, so this can be tried again after a collection.
        Err(_) => return result,
    }
    input.check_text(offset)?;
    input.consume(offset);
    input.folds_case = folds_case;
    result
}

#[inline(always)]
fn output_port(mutator: &Mutator, value: Value, content: Content) -> Result<Port<'_>, Failure> {
    let port = mutator.heap.port(value).filter(|port| port.state() == State::writing(content));
    port.ok_or_else(|| unsuitable(value, Some(content), "output"))
}

#[inline(always)]
fn done(result: Option<Result<(), Failure>>) -> Outcome {
    result
        .expect("the port is for output, and no primitive is running")
        .map(|()| Value::UNSPECIFIED)
}

#[inline(always)]
fn write(mutator: &mut Mutator, port: Value, content: Content, bytes: &[u8]) -> Outcome {
    done(match output_port(mutator, port, content)? {
        Port::Memory(port) => Some(port.write(bytes, &mut mutator.heap)),
        Port::Stream(stream) => stream.with_output(|output| output.write(bytes, &mutator.heap)),
    })
}

fn flush(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let is_writing = |port: &Port<'_>| port.state().is_open && !port.state().is_input;
    match mutator.heap.port(args[0]).filter(is_writing) {
        Some(Port::Memory(_)) => Ok(Value::UNSPECIFIED),
        Some(Port::Stream(stream)) => done(stream.with_output(Output::flush)),
        None => Err(unsuitable(args[0], None, "output")),
    }
}

/// Text on its way to a port in memory. The heap cannot grow while the printer looks at it.
struct Printed {
    bytes: SmallVec<[u8; 256]>,
    room: usize,
    is_full: bool,
}

impl fmt::Write for Printed {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.bytes.len() + text.len() > self.room / 2
            || self.bytes.try_reserve(text.len()).is_err()
        {
            self.is_full = true;
            return Err(fmt::Error);
        }
        self.bytes.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

fn print(mutator: &mut Mutator, args: &[Value], style: Style) -> Outcome {
    if let (Style::Display, Some(characters)) = (style, args[0].as_string()) {
        return write_characters(mutator, args[1], characters);
    }
    let room = mutator.heap.room();
    if let Port::Stream(stream) = output_port(mutator, args[1], Textual)? {
        return done(stream.with_output(|output| {
            output.write_pieces(room, |out| {
                let printed = mutator.print(args[0], style, out);
                printed.map_err(|_| out.take_failure().unwrap_or_else(|| printer_failure(mutator)))
            })
        }));
    }
    let mut printed = Printed { bytes: SmallVec::new(), room, is_full: false };
    match mutator.print(args[0], style, &mut printed) {
        Ok(()) => write(mutator, args[1], Textual, &printed.bytes),
        Err(_) if printed.is_full => Err(Failure::out_of_memory()),
        Err(_) => Err(printer_failure(mutator)),
    }
}

/// Why the printer stopped by itself. Some of its text may be out, so it must not be called again.
#[cold]
fn printer_failure(mutator: &Mutator) -> Failure {
    mutator.interrupts.take().err().unwrap_or_else(|| {
        let limit = Size(mutator.limits.max_memory);
        let message = format!("out of memory: the heap is limited to {limit}");
        Failure::plain(ErrorKind::Exhaustion, message, &[])
    })
}

#[inline(always)]
fn write_characters(mutator: &mut Mutator, port: Value, characters: &[Cell<char>]) -> Outcome {
    if characters.len() <= STRIDE {
        write(mutator, port, Textual, &utf8(characters))
    } else {
        write_in_strides(mutator, port, Textual, characters, utf8)
    }
}

/// A stream gets each stride at once. A port in memory gets all of them or none.
#[inline(never)]
fn write_in_strides<T, Bytes: AsRef<[u8]>>(
    mutator: &mut Mutator,
    port: Value,
    content: Content,
    elements: &[T],
    encode: impl Fn(&[T]) -> Bytes,
) -> Outcome {
    let mut pieces = strides(&mutator.interrupts, elements).map(|stride| stride.map(&encode));
    if let Port::Stream(stream) = output_port(mutator, port, content)? {
        return done(stream.with_output(|output| {
            let room = mutator.heap.room();
            output.write_pieces(room, |out| pieces.try_for_each(|piece| out.put(piece?.as_ref())))
        }));
    }
    let mut bytes = Vec::with_capacity(elements.len());
    for piece in pieces {
        bytes.extend_from_slice(piece?.as_ref());
    }
    write(mutator, port, content, &bytes)
}

fn write_char(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    match character(args[0])? {
        // A length that is known here saves a call of `memcpy`.
        ascii @ ..'\u{80}' => write(mutator, args[1], Textual, &[ascii as u8]),
        other => write(mutator, args[1], Textual, other.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}

fn write_string(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    write_characters(mutator, args[1], part(string(&args[0])?, &args[2..])?)
}

fn write_bytevector(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let bytes = part(bytevector(&args[0])?, &args[2..])?;
    let copy = |bytes: &[Cell<u8>]| Vec::from_iter(bytes.iter().map(Cell::get));
    if bytes.len() <= STRIDE {
        write(mutator, args[1], Binary, &copy(bytes))
    } else {
        write_in_strides(mutator, args[1], Binary, bytes, copy)
    }
}
