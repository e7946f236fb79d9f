//! Pairs, and the operations on whole lists. Short walks are in `scheme/core/lists.scm`.

use std::iter::{repeat_n, successors};

use super::arguments::{length, list_length, pair};
use super::{Outcome, Table};
use crate::layout::WORD;
use crate::runtime::{Failure, Heap, Pair, Runtime, Value};

pub const TABLE: Table = &[
    ("pair?", |_, args| Ok(args[0].as_pair().is_some().into())),
    ("null?", |_, args| Ok((args[0] == Value::NULL).into())),
    ("list?", |_, args| Ok(args[0].list_length().is_some().into())),
    ("circular-list?", |_, args| Ok(measure(args[0]).is_none().into())),
    ("cons", |runtime, args| Ok(runtime.heap.cons(args[0], args[1]))),
    ("set-car!", set_car),
    ("set-cdr!", set_cdr),
    ("list", |runtime, args| build(&mut runtime.heap, args.iter().copied())),
    ("make-list", make_list),
    ("length", |_, args| Ok(list_length(args[0])?.into())),
    ("append", append),
    ("list-copy", list_copy),
    ("car", |_, args| Ok(pair(args[0])?.car())),
    ("cdr", |_, args| Ok(pair(args[0])?.cdr())),
    ("caar", |_, args| follow(args[0], "aa")),
    ("cadr", |_, args| follow(args[0], "ad")),
    ("cdar", |_, args| follow(args[0], "da")),
    ("cddr", |_, args| follow(args[0], "dd")),
    ("caaar", |_, args| follow(args[0], "aaa")),
    ("caadr", |_, args| follow(args[0], "aad")),
    ("cadar", |_, args| follow(args[0], "ada")),
    ("caddr", |_, args| follow(args[0], "add")),
    ("cdaar", |_, args| follow(args[0], "daa")),
    ("cdadr", |_, args| follow(args[0], "dad")),
    ("cddar", |_, args| follow(args[0], "dda")),
    ("cdddr", |_, args| follow(args[0], "ddd")),
    ("caaaar", |_, args| follow(args[0], "aaaa")),
    ("caaadr", |_, args| follow(args[0], "aaad")),
    ("caadar", |_, args| follow(args[0], "aada")),
    ("caaddr", |_, args| follow(args[0], "aadd")),
    ("cadaar", |_, args| follow(args[0], "adaa")),
    ("cadadr", |_, args| follow(args[0], "adad")),
    ("caddar", |_, args| follow(args[0], "adda")),
    ("cadddr", |_, args| follow(args[0], "addd")),
    ("cdaaar", |_, args| follow(args[0], "daaa")),
    ("cdaadr", |_, args| follow(args[0], "daad")),
    ("cdadar", |_, args| follow(args[0], "dada")),
    ("cdaddr", |_, args| follow(args[0], "dadd")),
    ("cddaar", |_, args| follow(args[0], "ddaa")),
    ("cddadr", |_, args| follow(args[0], "ddad")),
    ("cdddar", |_, args| follow(args[0], "ddda")),
    ("cddddr", |_, args| follow(args[0], "dddd")),
];

/// The cars of a chain of pairs.
pub fn elements(list: Value) -> impl Iterator<Item = Value> + Clone {
    successors(list.as_pair(), |pair| pair.cdr().as_pair()).map(Pair::car)
}

/// A list of as many elements as the program likes.
pub fn build(heap: &mut Heap, elements: impl ExactSizeIterator<Item = Value>) -> Outcome {
    check_room_for_pairs(heap, elements.len())?;
    Ok(heap.pairs(elements.len(), elements, Value::NULL))
}

fn check_room_for_pairs(heap: &Heap, count: usize) -> Result<(), Failure> {
    heap.check_room(count.saturating_mul(2 * WORD))
}

/// How many pairs a chain has and what ends it, unless it is cyclic.
fn measure(list: Value) -> Option<(usize, Value)> {
    let (mut rest, mut milestone, mut count) = (list, list, 0_usize);
    while let Some(pair) = rest.as_pair() {
        rest = pair.cdr();
        count += 1;
        if rest == milestone {
            return None;
        }
        if count.is_power_of_two() {
            milestone = rest;
        }
    }
    Some((count, rest))
}

/// Takes the cars and cdrs that `path` spells, last letter first.
fn follow(start: Value, path: &str) -> Outcome {
    path.bytes().enumerate().try_rfold(start, |value, (index, letter)| match value.as_pair() {
        Some(pair) => Ok(if letter == b'a' { pair.car() } else { pair.cdr() }),
        None if index + 1 == path.len() => Err(Failure::expected("a pair", start)),
        None => {
            let what = format!("a pair whose c{}r is a pair", &path[index + 1..]);
            Err(Failure::expected(&what, start))
        }
    })
}

fn set_car(runtime: &mut Runtime, args: &[Value]) -> Outcome {
    runtime.heap.store(pair(runtime.heap.changeable(args[0])?)?.car_slot(), args[1]);
    Ok(Value::UNSPECIFIED)
}

fn set_cdr(runtime: &mut Runtime, args: &[Value]) -> Outcome {
    runtime.heap.store(pair(runtime.heap.changeable(args[0])?)?.cdr_slot(), args[1]);
    Ok(Value::UNSPECIFIED)
}

fn make_list(runtime: &mut Runtime, args: &[Value]) -> Outcome {
    let fill = args.get(1).copied().unwrap_or(Value::UNSPECIFIED);
    build(&mut runtime.heap, repeat_n(fill, length(args[0])?))
}

fn append(runtime: &mut Runtime, args: &[Value]) -> Outcome {
    let Some((&last, lists)) = args.split_last() else { return Ok(Value::NULL) };
    let count = lists.iter().map(|&list| list_length(list)).sum::<Result<_, _>>()?;
    check_room_for_pairs(&runtime.heap, count)?;
    Ok(runtime.heap.pairs(count, lists.iter().flat_map(|&list| elements(list)), last))
}

fn list_copy(runtime: &mut Runtime, args: &[Value]) -> Outcome {
    let (count, end) = measure(args[0]).ok_or_else(|| Failure::expected("a list", args[0]))?;
    check_room_for_pairs(&runtime.heap, count)?;
    Ok(runtime.heap.pairs(count, elements(args[0]), end))
}
