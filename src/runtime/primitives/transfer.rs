//! Reading from ports and writing to them. `scheme/core/ports.scm` supplies the default ports.

use std::cell::{Cell, RefMut};

use super::arguments::{byte, bytevector, character, length, part, string};
use super::{Function, Outcome};
use crate::datum::{Style, reader};
use crate::primitive::family::Transfer;
use crate::runtime::failure::Cause;
use crate::runtime::port::Content::{self, Binary, Textual};
use crate::runtime::port::{Direction, Input, Output, Port};
use crate::runtime::{ErrorKind, Failure, Heap, Mutator, Value};

pub const fn definition(primitive: Transfer) -> Function {
    match primitive {
        Transfer::EofObject => |_, _| Ok(Value::EOF),
        Transfer::IsEofObject => |_, args| Ok((args[0] == Value::EOF).into()),
        Transfer::Read => |mutator, args| reading(mutator, args[0], Textual, read),
        Transfer::ReadChar => |mutator, args| scanning(mutator, args[0], Textual, read_char),
        Transfer::PeekChar => |mutator, args| scanning(mutator, args[0], Textual, peek_char),
        Transfer::ReadLine => |mutator, args| reading(mutator, args[0], Textual, read_line),
        Transfer::ReadString => read_string,
        Transfer::IsCharReady => |mutator, args| reading(mutator, args[0], Textual, is_ready),
        Transfer::ReadU8 => |mutator, args| scanning(mutator, args[0], Binary, read_u8),
        Transfer::PeekU8 => |mutator, args| scanning(mutator, args[0], Binary, peek_u8),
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
        Transfer::FlushOutputPort => |mutator, args| writing(mutator, args[0], None, Output::flush),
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

#[inline(always)]
fn input_of(
    port: Option<&Port>,
    value: Value,
    content: Content,
) -> Result<RefMut<'_, Input>, Failure> {
    match port.filter(|port| port.is_open() && port.content == content) {
        Some(Port { direction: Direction::Input(input), .. }) => Ok(input.borrow_mut()),
        _ => Err(unsuitable(value, Some(content), "input")),
    }
}

fn reading(
    mutator: &mut Mutator,
    value: Value,
    content: Content,
    action: impl FnOnce(&mut Mutator, &mut Input) -> Outcome,
) -> Outcome {
    let port = mutator.heap.resource_of::<Port>(value);
    action(mutator, &mut *input_of(port.as_deref(), value, content)?)
}

/// As `reading`, and quicker, for what allocates nothing.
#[inline(always)]
fn scanning(
    mutator: &Mutator,
    value: Value,
    content: Content,
    action: impl FnOnce(&mut Input, &Heap) -> Outcome,
) -> Outcome {
    action(&mut *input_of(mutator.heap.resource_ref(value), value, content)?, &mutator.heap)
}

/// Consumes the bytes that `value` was made from. If there were none, that was the end.
#[inline]
fn deliver(input: &mut Input, bytes: usize, value: Value) -> Outcome {
    if bytes == 0 {
        input.consume_end();
        return Ok(Value::EOF);
    }
    input.consume(bytes);
    Ok(value)
}

fn is_ready(mutator: &mut Mutator, input: &mut Input) -> Outcome {
    Ok(input.is_ready(mutator.heap.room())?.into())
}

#[inline(always)]
fn peek_char(input: &mut Input, heap: &Heap) -> Outcome {
    match input.ahead() {
        &[ascii @ ..0x80, ..] => Ok(char::from(ascii).into()),
        _ => decode_char(input, heap, false),
    }
}

#[inline(always)]
fn read_char(input: &mut Input, heap: &Heap) -> Outcome {
    match input.ahead() {
        &[ascii @ ..0x80, ..] => deliver(input, 1, char::from(ascii).into()),
        _ => decode_char(input, heap, true),
    }
}

#[inline(never)]
fn decode_char(input: &mut Input, heap: &Heap, consumes: bool) -> Outcome {
    let next = input.character_at(0, heap.room())?;
    let value = next.map_or(Value::EOF, Value::from);
    let bytes = next.map_or(0, char::len_utf8);
    input.check_text(bytes)?;
    if consumes { deliver(input, bytes, value) } else { Ok(value) }
}

fn string_ahead(mutator: &mut Mutator, input: &Input, bytes: usize) -> Outcome {
    mutator.heap.string_from(&String::from_utf8_lossy(&input.ahead()[..bytes]))
}

fn read_line(mutator: &mut Mutator, input: &mut Input) -> Outcome {
    let (bytes, ending) = input.measure_line(mutator.heap.room())?;
    input.check_text(bytes + ending)?;
    let line = string_ahead(mutator, input, bytes)?;
    deliver(input, bytes + ending, line)
}

fn read_string(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let count = length(args[0])?;
    reading(mutator, args[1], Textual, |mutator, input| {
        let bytes = input.measure_characters(count, mutator.heap.room())?;
        input.check_text(bytes)?;
        let text = string_ahead(mutator, input, bytes)?;
        if count == 0 { Ok(text) } else { deliver(input, bytes, text) }
    })
}

#[inline]
fn peek_u8(input: &mut Input, heap: &Heap) -> Outcome {
    let next = input.bytes(1, heap.room())?.first();
    Ok(next.map_or(Value::EOF, |&byte| usize::from(byte).into()))
}

#[inline]
fn read_u8(input: &mut Input, heap: &Heap) -> Outcome {
    let next = peek_u8(input, heap)?;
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
struct Lookahead<'a> {
    input: &'a mut Input,
    offset: usize,
    room: usize,
    failure: Option<Failure>,
}

impl reader::Input for &mut Lookahead<'_> {
    #[inline]
    fn peek(&mut self) -> Option<char> {
        // Fetch nothing after a failure. If the socket has blocked, its thread is about to wait for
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
    }

    fn position(&self) -> usize {
        self.offset
    }
}

fn read(mutator: &mut Mutator, input: &mut Input) -> Outcome {
    let mut folds_case = input.folds_case;
    let mut lookahead = Lookahead { input, offset: 0, room: mutator.heap.room(), failure: None };
    let mut result = mutator.heap.read(&mut lookahead, &mut folds_case);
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
fn writing(
    mutator: &Mutator,
    value: Value,
    content: Option<Content>,
    action: impl FnOnce(&mut Output) -> Result<(), Failure>,
) -> Outcome {
    if let Some(port) = mutator.heap.resource_ref::<Port>(value)
        && port.is_open()
        && content.is_none_or(|content| port.content == content)
        && let Direction::Output(output) = &port.direction
    {
        return action(&mut output.borrow_mut()).map(|()| Value::UNSPECIFIED);
    }
    Err(unsuitable(value, content, "output"))
}

#[inline(always)]
fn write(mutator: &Mutator, port: Value, content: Content, bytes: &[u8]) -> Outcome {
    writing(
        mutator,
        port,
        Some(content),
        #[inline(always)]
        |output| output.write(bytes, &mutator.heap),
    )
}

fn print(mutator: &Mutator, args: &[Value], style: Style) -> Outcome {
    writing(mutator, args[1], Some(Textual), |output| {
        output.write_text(mutator.heap.room(), |out| mutator.print(args[0], style, out))
    })
}

fn write_char(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    match character(args[0])? {
        // A length that is known here saves a call of `memcpy`.
        ascii @ ..'\u{80}' => write(mutator, args[1], Textual, &[ascii as u8]),
        other => write(mutator, args[1], Textual, other.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}

fn write_string(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let text: String = part(string(&args[0])?, &args[2..])?.iter().map(Cell::get).collect();
    write(mutator, args[1], Textual, text.as_bytes())
}

fn write_bytevector(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let bytes: Vec<u8> = part(bytevector(&args[0])?, &args[2..])?.iter().map(Cell::get).collect();
    write(mutator, args[1], Binary, &bytes)
}
