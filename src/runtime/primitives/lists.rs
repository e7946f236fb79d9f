//! Pairs, and the operations on whole lists. Short walks are in `scheme/core/lists.scm`.

use std::iter::{repeat_n, successors};

use super::arguments::{length, list_length, pair};
use super::{Function, Outcome};
use crate::layout::WORD;
use crate::primitive::family::Lists;
use crate::runtime::{Failure, Heap, Mutator, Pair, Value};

pub const fn definition(primitive: Lists) -> Function {
    match primitive {
        Lists::IsPair => |_, args| Ok(args[0].as_pair().is_some().into()),
        Lists::IsNull => |_, args| Ok((args[0] == Value::NULL).into()),
        Lists::IsList => |_, args| Ok(args[0].list_length().is_some().into()),
        Lists::IsCircularList => |_, args| Ok(args[0].measure().is_none().into()),
        Lists::Cons => |mutator, args| Ok(mutator.heap.cons(args[0], args[1])),
        Lists::SetCar => set_car,
        Lists::SetCdr => set_cdr,
        Lists::List => |mutator, args| build(&mut mutator.heap, args.iter().copied()),
        Lists::MakeList => make_list,
        Lists::Length => |_, args| Ok(list_length(args[0])?.into()),
        Lists::Append => append,
        Lists::ListCopy => list_copy,
        Lists::Car => |_, args| Ok(pair(args[0])?.car()),
        Lists::Cdr => |_, args| Ok(pair(args[0])?.cdr()),
        Lists::Caar => |_, args| follow(args[0], "aa"),
        Lists::Cadr => |_, args| follow(args[0], "ad"),
        Lists::Cdar => |_, args| follow(args[0], "da"),
        Lists::Cddr => |_, args| follow(args[0], "dd"),
        Lists::Caaar => |_, args| follow(args[0], "aaa"),
        Lists::Caadr => |_, args| follow(args[0], "aad"),
        Lists::Cadar => |_, args| follow(args[0], "ada"),
        Lists::Caddr => |_, args| follow(args[0], "add"),
        Lists::Cdaar => |_, args| follow(args[0], "daa"),
        Lists::Cdadr => |_, args| follow(args[0], "dad"),
        Lists::Cddar => |_, args| follow(args[0], "dda"),
        Lists::Cdddr => |_, args| follow(args[0], "ddd"),
        Lists::Caaaar => |_, args| follow(args[0], "aaaa"),
        Lists::Caaadr => |_, args| follow(args[0], "aaad"),
        Lists::Caadar => |_, args| follow(args[0], "aada"),
        Lists::Caaddr => |_, args| follow(args[0], "aadd"),
        Lists::Cadaar => |_, args| follow(args[0], "adaa"),
        Lists::Cadadr => |_, args| follow(args[0], "adad"),
        Lists::Caddar => |_, args| follow(args[0], "adda"),
        Lists::Cadddr => |_, args| follow(args[0], "addd"),
        Lists::Cdaaar => |_, args| follow(args[0], "daaa"),
        Lists::Cdaadr => |_, args| follow(args[0], "daad"),
        Lists::Cdadar => |_, args| follow(args[0], "dada"),
        Lists::Cdaddr => |_, args| follow(args[0], "dadd"),
        Lists::Cddaar => |_, args| follow(args[0], "ddaa"),
        Lists::Cddadr => |_, args| follow(args[0], "ddad"),
        Lists::Cdddar => |_, args| follow(args[0], "ddda"),
        Lists::Cddddr => |_, args| follow(args[0], "dddd"),
    }
}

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

fn set_car(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    mutator.heap.store(pair(*mutator.heap.changeable(&args[0])?)?.car_slot(), args[1]);
    Ok(Value::UNSPECIFIED)
}

fn set_cdr(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    mutator.heap.store(pair(*mutator.heap.changeable(&args[0])?)?.cdr_slot(), args[1]);
    Ok(Value::UNSPECIFIED)
}

fn make_list(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let fill = args.get(1).copied().unwrap_or(Value::UNSPECIFIED);
    build(&mut mutator.heap, repeat_n(fill, length(args[0])?))
}

fn append(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let Some((&last, lists)) = args.split_last() else { return Ok(Value::NULL) };
    if let [first] = *lists {
        let count = list_length(first)?;
        check_room_for_pairs(&mutator.heap, count)?;
        return Ok(mutator.heap.pairs(count, elements(first), last));
    }
    let count = lists.iter().map(|&list| list_length(list)).sum::<Result<_, _>>()?;
    check_room_for_pairs(&mutator.heap, count)?;
    Ok(mutator.heap.pairs(count, lists.iter().flat_map(|&list| elements(list)), last))
}

fn list_copy(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let (count, end) = args[0].measure().ok_or_else(|| Failure::expected("a list", args[0]))?;
    check_room_for_pairs(&mutator.heap, count)?;
    Ok(mutator.heap.pairs(count, elements(args[0]), end))
}
