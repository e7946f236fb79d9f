//! Pairs, and the operations on whole lists. Short walks are in `scheme/core/lists.scm`.

use std::iter::{repeat_n, successors};

use super::arguments::{length, list_length, pair};
use super::pace::{Pace, STRIDE, measure};
use super::{Function, Outcome};
use crate::layout::WORD;
use crate::primitive::family::Lists;
use crate::runtime::{Failure, Heap, Mutator, Pair, Value};

pub const fn definition(primitive: Lists) -> Function {
    match primitive {
        Lists::IsPair => |_, args| Ok(args[0].as_pair().is_some().into()),
        Lists::IsNull => |_, args| Ok((args[0] == Value::NULL).into()),
        Lists::IsList => |mutator, args| {
            Ok(matches!(measure(&mutator.interrupts, args[0])?, Some((_, Value::NULL))).into())
        },
        Lists::IsCircularList => {
            |mutator, args| Ok(measure(&mutator.interrupts, args[0])?.is_none().into())
        }
        Lists::Cons => |mutator, args| Ok(mutator.heap.cons(args[0], args[1])),
        Lists::SetCar => set_car,
        Lists::SetCdr => set_cdr,
        Lists::List => |mutator, args| build(mutator, args.iter().copied()),
        Lists::MakeList => make_list,
        Lists::Length => |mutator, args| Ok(list_length(&mutator.interrupts, args[0])?.into()),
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
pub fn build(mutator: &mut Mutator, elements: impl ExactSizeIterator<Item = Value>) -> Outcome {
    build_onto(mutator, elements.len(), elements, Value::NULL)
}

#[inline]
fn build_onto(
    mutator: &mut Mutator,
    count: usize,
    elements: impl Iterator<Item = Value>,
    tail: Value,
) -> Outcome {
    check_room_for_pairs(&mutator.heap, count)?;
    if count <= STRIDE {
        Ok(mutator.heap.pairs(count, elements, tail))
    } else {
        build_in_strides(mutator, count, elements, tail)
    }
}

#[inline(never)]
fn build_in_strides(
    Mutator { heap, interrupts, .. }: &mut Mutator,
    count: usize,
    mut elements: impl Iterator<Item = Value>,
    tail: Value,
) -> Outcome {
    /// Few enough to be in the cache still when their end is looked for.
    const PAIRS: usize = 1024;
    let (mut list, mut last) = (tail, None::<Pair>);
    for start in (0..count).step_by(PAIRS) {
        interrupts.take()?;
        let length = PAIRS.min(count - start);
        let part = heap.pairs(length, &mut elements, tail);
        match last {
            Some(last) => heap.store(last.cdr_slot(), part),
            None => list = part,
        }
        last = successors(part.as_pair(), |pair| pair.cdr().as_pair()).nth(length - 1);
    }
    Ok(list)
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
    build(mutator, repeat_n(fill, length(args[0])?))
}

fn append(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let Some((&last, lists)) = args.split_last() else { return Ok(Value::NULL) };
    if let [first] = *lists {
        let count = list_length(&mutator.interrupts, first)?;
        return build_onto(mutator, count, elements(first), last);
    }
    let (mut count, mut pace) = (0, Pace::new(&mutator.interrupts));
    for &list in lists {
        let length = list_length(&mutator.interrupts, list)?;
        count += length;
        pace.spend(length)?;
        check_room_for_pairs(&mutator.heap, count)?;
    }
    build_onto(mutator, count, lists.iter().flat_map(|&list| elements(list)), last)
}

fn list_copy(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let measured = measure(&mutator.interrupts, args[0])?;
    let (count, end) = measured.ok_or_else(|| Failure::expected("a list", args[0]))?;
    build_onto(mutator, count, elements(args[0]), end)
}
