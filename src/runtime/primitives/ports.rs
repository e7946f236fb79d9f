//! Opening, testing and closing ports, and the files behind them.

use std::cell::Cell;
use std::fs;
use std::io;
use std::path::Path;
use std::rc::Rc;

use super::arguments::{bytevector, symbol, text};
use super::{Function, Outcome};
use crate::primitive::family::Ports;
use crate::runtime::port::Content::{self, Binary, Textual};
use crate::runtime::port::{Direction, Input, Output, Port, explain, file_error, files};
use crate::runtime::{Failure, Runtime, Value};

pub const fn definition(primitive: Ports) -> Function {
    match primitive {
        Ports::IsPort => |runtime, args| test(runtime, args[0], |_| true),
        Ports::IsInputPort => |runtime, args| test(runtime, args[0], Port::is_input),
        Ports::IsOutputPort => |runtime, args| test(runtime, args[0], |port| !port.is_input()),
        Ports::IsTextualPort => {
            |runtime, args| test(runtime, args[0], |port| port.content == Textual)
        }
        Ports::IsBinaryPort => {
            |runtime, args| test(runtime, args[0], |port| port.content == Binary)
        }
        Ports::IsInputPortOpen => |runtime, args| is_open(runtime, args[0], true),
        Ports::IsOutputPortOpen => |runtime, args| is_open(runtime, args[0], false),
        Ports::ClosePort => |runtime, args| close(runtime, args[0], "a port", |_| true),
        Ports::CloseInputPort => {
            |runtime, args| close(runtime, args[0], "an input port", Port::is_input)
        }
        Ports::CloseOutputPort => {
            |runtime, args| close(runtime, args[0], "an output port", |port| !port.is_input())
        }
        Ports::StandardInput => {
            |runtime, _| own(runtime, Port::input(Textual, Input::standard(&runtime.ports)))
        }
        Ports::StandardOutput => {
            |runtime, _| own(runtime, Port::output(Textual, Output::standard(&runtime.ports)))
        }
        Ports::StandardError => {
            |runtime, _| own(runtime, Port::output(Textual, Output::error(&runtime.ports)))
        }
        Ports::OpenInputString => {
            |runtime, args| read_memory(runtime, Textual, text(args[0])?.into())
        }
        Ports::OpenInputBytevector => |runtime, args| {
            read_memory(runtime, Binary, bytevector(args[0])?.iter().map(Cell::get).collect())
        },
        Ports::OpenOutputString => |runtime, _| write_memory(runtime, Textual),
        Ports::OpenOutputBytevector => |runtime, _| write_memory(runtime, Binary),
        Ports::GetOutputString => |runtime, args| contents(runtime, args[0], Textual),
        Ports::GetOutputBytevector => |runtime, args| contents(runtime, args[0], Binary),
        Ports::OpenInputFile => |runtime, args| open_for_caller(runtime, args, read_file),
        Ports::OpenOutputFile => |runtime, args| open_for_caller(runtime, args, write_file),
        Ports::OpenBinaryInputFile => |runtime, args| read_file(runtime, args[0], Binary),
        Ports::OpenBinaryOutputFile => |runtime, args| write_file(runtime, args[0], Binary),
        Ports::FileExists => |_, args| Ok(Path::new(&text(args[0])?).exists().into()),
        Ports::DeleteFile => delete_file,
    }
}

fn own(runtime: &mut Runtime, port: Port) -> Outcome {
    Ok(runtime.heap.resource(Rc::new(port)))
}

fn test(runtime: &Runtime, value: Value, holds: fn(&Port) -> bool) -> Outcome {
    Ok(runtime.heap.resource_of::<Port>(value).is_some_and(|port| holds(&port)).into())
}

fn is_open(runtime: &Runtime, value: Value, for_input: bool) -> Outcome {
    let port = runtime.heap.resource_of::<Port>(value);
    let port = port.ok_or_else(|| Failure::expected("a port", value))?;
    Ok((port.is_open() && port.is_input() == for_input).into())
}

fn close(runtime: &Runtime, value: Value, what: &str, suits: fn(&Port) -> bool) -> Outcome {
    let port = runtime.heap.resource_of::<Port>(value).filter(|port| suits(port));
    port.ok_or_else(|| Failure::expected(what, value))?.close()?;
    Ok(Value::UNSPECIFIED)
}

fn read_memory(runtime: &mut Runtime, content: Content, bytes: Vec<u8>) -> Outcome {
    let input = Input::memory(&runtime.ports, bytes, runtime.heap.room())?;
    own(runtime, Port::input(content, input))
}

fn write_memory(runtime: &mut Runtime, content: Content) -> Outcome {
    let output = Output::memory(&runtime.ports, runtime.heap.room())?;
    own(runtime, Port::output(content, output))
}

fn contents(runtime: &mut Runtime, value: Value, content: Content) -> Outcome {
    if let Some(port) = runtime.heap.resource_of::<Port>(value)
        && port.content == content
        && let Direction::Output(output) = &port.direction
        && let Some(bytes) = output.borrow().contents()
    {
        return match content {
            Textual => runtime.heap.string_from(&String::from_utf8_lossy(bytes)),
            Binary => runtime.heap.bytevector(bytes.iter().copied()),
        };
    }
    let opener = if content == Textual { "open-output-string" } else { "open-output-bytevector" };
    Err(Failure::expected(&format!("a port from {opener}"), value))
}

/// Several library procedures open textual files, and each passes its name before the file's.
fn open_for_caller(
    runtime: &mut Runtime,
    args: &[Value],
    open: fn(&mut Runtime, Value, Content) -> Outcome,
) -> Outcome {
    let who = symbol(args[0])?;
    open(runtime, args[1], Textual).map_err(|failure| failure.blamed_on(runtime.symbols.name(who)))
}

fn read_file(runtime: &mut Runtime, path: Value, content: Content) -> Outcome {
    let (name, file) = on_file("open", path, files::open).map_err(Failure::in_opening)?;
    own(runtime, Port::input(content, Input::file(name, file, content)))
}

fn write_file(runtime: &mut Runtime, path: Value, content: Content) -> Outcome {
    let (name, file) = on_file("create", path, files::create).map_err(Failure::in_opening)?;
    let port = Port::output(content, Output::file(&runtime.ports, name, file));
    Ok(runtime.heap.resource(runtime.ports.watchlist.watch(port)))
}

fn delete_file(_: &mut Runtime, args: &[Value]) -> Outcome {
    on_file("delete", args[0], |path| fs::remove_file(path))?;
    Ok(Value::UNSPECIFIED)
}

/// Gives the file's name as messages quote it, and the result of the operation.
fn on_file<T>(
    action: &str,
    path: Value,
    operation: fn(&str) -> io::Result<T>,
) -> Result<(String, T), Failure> {
    let path = text(path)?;
    let name = format!("{path:?}");
    let result = files::unless_quitting(|| operation(&path))?
        .map_err(|error| file_error(explain(action, &name, error)))?;
    Ok((name, result))
}
