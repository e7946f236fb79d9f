//! The head of an HTTP/1 request.

use std::cell::Cell;

use httparse::{EMPTY_HEADER, Request, Status};

use super::arguments::bytevector;
use super::{Function, Outcome};
use crate::primitive::family::Http;
use crate::runtime::{ErrorKind, Failure, Mutator, Value};

const MOST_HEADERS: usize = 100;

pub const fn definition(primitive: Http) -> Function {
    match primitive {
        Http::ParseHttpRequest => parse_request,
    }
}

/// Gives `(length method target ((name . value) ...))`, or #f if the head is incomplete.
fn parse_request(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let bytes: Vec<u8> = bytevector(&args[0])?.iter().map(Cell::get).collect();
    let mut headers = [EMPTY_HEADER; MOST_HEADERS];
    let mut request = Request::new(&mut headers);
    let status = request.parse(&bytes);
    let status = status.map_err(|error| Failure::new(ErrorKind::Read, error.to_string(), &[]))?;
    let (Status::Complete(length), Some(method), Some(target)) =
        (status, request.method, request.path)
    else {
        return Ok(Value::FALSE);
    };
    let heap = &mut mutator.heap;
    let mut fields = Vec::new();
    for header in request.headers {
        let name = heap.string_from(&header.name.to_ascii_lowercase())?;
        let value = heap.string_from(&String::from_utf8_lossy(header.value))?;
        fields.push(heap.cons(name, value));
    }
    let parts =
        [length.into(), heap.string_from(method)?, heap.string_from(target)?, heap.list(&fields)];
    Ok(heap.list(&parts))
}
