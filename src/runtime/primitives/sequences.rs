//! What vectors, strings and bytevectors have in common, written once over [`Sequence`].

use std::cell::Cell;

use super::arguments::{self, indexed, list_length, part};
use super::pace::{Pace, STRIDE, strides};
use super::{Function, Outcome, lists};
use crate::primitive::family::Sequences;
use crate::runtime::heap::copies;
use crate::runtime::{Failure, Heap, Interrupter, Mutator, Slot, Value};

pub const fn definition(primitive: Sequences) -> Function {
    match primitive {
        Sequences::IsVector => |_, args| Ok(args[0].as_vector().is_some().into()),
        Sequences::Vector => of_arguments::<Vectors>,
        Sequences::MakeVector => make::<Vectors>,
        Sequences::VectorLength => length::<Vectors>,
        Sequences::VectorRef => get::<Vectors>,
        Sequences::VectorSet => set::<Vectors>,
        Sequences::VectorCopy => copy::<Vectors>,
        Sequences::VectorCopyInto => copy_into::<Vectors>,
        Sequences::VectorFill => fill::<Vectors>,
        Sequences::VectorAppend => append::<Vectors>,
        Sequences::VectorToList => to_list::<Vectors>,
        Sequences::ListToVector => of_list::<Vectors>,
        Sequences::VectorToString => convert::<Vectors, Strings>,
        Sequences::StringToVector => convert::<Strings, Vectors>,
        Sequences::IsString => |_, args| Ok(args[0].as_string().is_some().into()),
        Sequences::String => of_arguments::<Strings>,
        Sequences::MakeString => make::<Strings>,
        Sequences::StringLength => length::<Strings>,
        Sequences::StringRef => get::<Strings>,
        Sequences::StringSet => set::<Strings>,
        Sequences::Substring => copy::<Strings>,
        Sequences::StringCopy => copy::<Strings>,
        Sequences::StringCopyInto => copy_into::<Strings>,
        Sequences::StringFill => fill::<Strings>,
        Sequences::StringAppend => append::<Strings>,
        Sequences::StringToList => to_list::<Strings>,
        Sequences::ListToString => of_list::<Strings>,
        Sequences::IsBytevector => |_, args| Ok(args[0].as_bytevector().is_some().into()),
        Sequences::Bytevector => of_arguments::<Bytevectors>,
        Sequences::MakeBytevector => make::<Bytevectors>,
        Sequences::BytevectorLength => length::<Bytevectors>,
        Sequences::BytevectorU8Ref => get::<Bytevectors>,
        Sequences::BytevectorU8Set => set::<Bytevectors>,
        Sequences::BytevectorCopy => copy::<Bytevectors>,
        Sequences::BytevectorCopyInto => copy_into::<Bytevectors>,
        Sequences::BytevectorAppend => append::<Bytevectors>,
    }
}

/// A kind of heap object that is a row of places, each holding one element.
trait Sequence {
    type Storage: 'static;
    type Element: Copy;
    /// What a new sequence holds when the program does not say.
    const BLANK: Self::Element;

    fn places(sequence: &Value) -> Result<&[Self::Storage], Failure>;
    fn allocate(heap: &mut Heap, elements: impl ExactSizeIterator<Item = Self::Element>)
    -> Outcome;
    fn load(place: &Self::Storage) -> Self::Element;
    fn store(heap: &mut Heap, place: &Self::Storage, element: Self::Element);
    fn element(value: Value) -> Result<Self::Element, Failure>;
    fn value(element: Self::Element) -> Value;
}

struct Vectors;
struct Strings;
struct Bytevectors;

impl Sequence for Vectors {
    type Storage = Slot;
    type Element = Value;
    const BLANK: Value = Value::UNSPECIFIED;

    fn places(sequence: &Value) -> Result<&[Slot], Failure> {
        sequence.as_vector().ok_or_else(|| Failure::expected("a vector", *sequence))
    }

    fn allocate(heap: &mut Heap, elements: impl ExactSizeIterator<Item = Value>) -> Outcome {
        heap.vector(elements)
    }

    fn load(place: &Slot) -> Value {
        place.get()
    }

    fn store(heap: &mut Heap, place: &Slot, element: Value) {
        heap.store(place, element);
    }

    fn element(value: Value) -> Outcome {
        Ok(value)
    }

    fn value(element: Value) -> Value {
        element
    }
}

impl Sequence for Strings {
    type Storage = Cell<char>;
    type Element = char;
    const BLANK: char = ' ';

    fn places(sequence: &Value) -> Result<&[Cell<char>], Failure> {
        arguments::string(sequence)
    }

    fn allocate(heap: &mut Heap, elements: impl ExactSizeIterator<Item = char>) -> Outcome {
        heap.string(elements)
    }

    fn load(place: &Cell<char>) -> char {
        place.get()
    }

    fn store(_: &mut Heap, place: &Cell<char>, element: char) {
        place.set(element);
    }

    fn element(value: Value) -> Result<char, Failure> {
        arguments::character(value)
    }

    fn value(element: char) -> Value {
        element.into()
    }
}

impl Sequence for Bytevectors {
    type Storage = Cell<u8>;
    type Element = u8;
    const BLANK: u8 = 0;

    fn places(sequence: &Value) -> Result<&[Cell<u8>], Failure> {
        arguments::bytevector(sequence)
    }

    fn allocate(heap: &mut Heap, elements: impl ExactSizeIterator<Item = u8>) -> Outcome {
        heap.bytevector(elements)
    }

    fn load(place: &Cell<u8>) -> u8 {
        place.get()
    }

    fn store(_: &mut Heap, place: &Cell<u8>, element: u8) {
        place.set(element);
    }

    fn element(value: Value) -> Result<u8, Failure> {
        arguments::byte(value)
    }

    fn value(element: u8) -> Value {
        usize::from(element).into()
    }
}

fn length<S: Sequence>(_: &mut Mutator, args: &[Value]) -> Outcome {
    Ok(S::places(&args[0])?.len().into())
}

fn get<S: Sequence>(_: &mut Mutator, args: &[Value]) -> Outcome {
    Ok(S::value(S::load(indexed(S::places(&args[0])?, args[1])?)))
}

fn set<S: Sequence>(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let places = S::places(mutator.heap.changeable(&args[0])?)?;
    S::store(&mut mutator.heap, indexed(places, args[1])?, S::element(args[2])?);
    Ok(Value::UNSPECIFIED)
}

fn make<S: Sequence>(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let length = arguments::length(args[0])?;
    let fill = args.get(1).map_or(Ok(S::BLANK), |&fill| S::element(fill))?;
    S::allocate(&mut mutator.heap, copies(fill, length))
}

fn copy<S: Sequence>(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    S::allocate(&mut mutator.heap, part(S::places(&args[0])?, &args[1..])?.iter().map(S::load))
}

/// `(vector-copy! to at from [start [end]])`, where `to` and `from` may overlap.
fn copy_into<S: Sequence>(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let to = part(S::places(mutator.heap.changeable(&args[0])?)?, &args[1..2])?;
    let from = part(S::places(&args[2])?, &args[3..])?;
    if from.len() > to.len() {
        let what = format!("room for {} elements", from.len());
        return Err(Failure::error(format!("expected {what}, got room for"), &[to.len().into()]));
    }
    transfer::<S>(&mut mutator.heap, &mutator.interrupts, to, from)?;
    Ok(Value::UNSPECIFIED)
}

/// Copies all of `from` to the start of `to`. They may overlap.
#[inline(always)]
fn transfer<S: Sequence>(
    heap: &mut Heap,
    interrupts: &Interrupter,
    to: &[S::Storage],
    from: &[S::Storage],
) -> Result<(), Failure> {
    let mut copy_stride = |to: &[S::Storage], from: &[S::Storage]| {
        let step = |(to, from)| S::store(heap, to, S::load(from));
        if to.as_ptr() <= from.as_ptr() {
            to.iter().zip(from).for_each(step);
        } else {
            to.iter().zip(from).rev().for_each(step);
        }
    };
    if from.len() <= STRIDE {
        copy_stride(to, from);
        return Ok(());
    }
    let mut parts = to[..from.len()].chunks(STRIDE).zip(strides(interrupts, from));
    let step = |(to, from): (_, Result<_, _>)| from.map(|from| copy_stride(to, from));
    if to.as_ptr() <= from.as_ptr() {
        parts.try_for_each(step)
    } else {
        parts.rev().try_for_each(step)
    }
}

fn fill<S: Sequence>(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let (places, element) = (S::places(mutator.heap.changeable(&args[0])?)?, S::element(args[1])?);
    for stride in strides(&mutator.interrupts, part(places, &args[2..])?) {
        stride?.iter().for_each(|place| S::store(&mut mutator.heap, place, element));
    }
    Ok(Value::UNSPECIFIED)
}

fn append<S: Sequence>(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let length = args.iter().map(|each| Ok(S::places(each)?.len())).sum::<Result<_, Failure>>()?;
    let whole = S::allocate(&mut mutator.heap, copies(S::BLANK, length))?;
    let (mut empty, mut pace) = (S::places(&whole)?, Pace::new(&mutator.interrupts));
    for each in args {
        let from = S::places(each)?;
        if length > STRIDE {
            pace.spend(from.len())?;
            transfer::<S>(&mut mutator.heap, &mutator.interrupts, empty, from)?;
        } else {
            let step = |(to, from)| S::store(&mut mutator.heap, to, S::load(from));
            empty.iter().zip(from).for_each(step);
        }
        empty = &empty[from.len()..];
    }
    Ok(whole)
}

fn to_list<S: Sequence>(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    lists::build(mutator, values::<S>(part(S::places(&args[0])?, &args[1..])?))
}

fn of_list<S: Sequence>(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let length = list_length(&mutator.interrupts, args[0])?;
    of_values::<S>(mutator, length, lists::elements(args[0]))
}

fn of_arguments<S: Sequence>(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    of_values::<S>(mutator, args.len(), args.iter().copied())
}

fn convert<From: Sequence, To: Sequence>(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let places = part(From::places(&args[0])?, &args[1..])?;
    of_values::<To>(mutator, places.len(), values::<From>(places))
}

fn values<S: Sequence>(
    places: &[S::Storage],
) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
    places.iter().map(|place| S::value(S::load(place)))
}

/// Checks all the values first, since the heap cannot hold half an object.
fn of_values<S: Sequence>(
    mutator: &mut Mutator,
    length: usize,
    values: impl Iterator<Item = Value> + Clone,
) -> Outcome {
    if length > STRIDE {
        return of_many_values::<S>(mutator, length, values);
    }
    values.clone().try_for_each(|value| S::element(value).map(drop))?;
    let mut elements = values.flat_map(S::element);
    S::allocate(&mut mutator.heap, (0..length).map(|_| elements.next().unwrap_or(S::BLANK)))
}

/// Makes a whole blank object first, so that it can stop at any time.
#[inline(never)]
fn of_many_values<S: Sequence>(
    mutator: &mut Mutator,
    length: usize,
    mut values: impl Iterator<Item = Value>,
) -> Outcome {
    let whole = S::allocate(&mut mutator.heap, copies(S::BLANK, length))?;
    for stride in strides(&mutator.interrupts, S::places(&whole)?) {
        for (place, value) in stride?.iter().zip(&mut values) {
            S::store(&mut mutator.heap, place, S::element(value)?);
        }
    }
    Ok(whole)
}
