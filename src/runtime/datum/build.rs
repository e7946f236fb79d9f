//! Builds heap values from text, for `read`, and from trees, for constants.
//!
//! A reference inside the datum that it refers to has nothing to point at yet. It gets a box, which
//! no datum can otherwise contain. The label's value is put in the box when it is finished, and at
//! the end every box is replaced by its contents.

use rustc_hash::FxHashMap;

use super::deeper;
use crate::datum::reader::{Atom, Builder, Built, Extent, Input, Items, ReadError, Reader};
use crate::datum::{Datum, Shape};
use crate::layout::WORD;
use crate::layout::object::Kind;
use crate::runtime::host::Held;
use crate::runtime::{ErrorKind, Failure, Heap, Slot, Value};

impl Heap {
    /// The next datum of `input`, or the eof object. `#!fold-case` lasts as long as `fold_case`.
    pub fn read(&mut self, input: impl Input, fold_case: &mut bool) -> Result<Value, Failure> {
        let mut reader = Reader::new(input, Values::new(self), *fold_case);
        let datum = reader.read();
        *fold_case = reader.folds_case();
        reader.into_builder().close_cycles();
        Ok(datum?.unwrap_or(Value::EOF))
    }

    /// A fresh copy of `datum` on the heap, in which labels have become sharing and cycles.
    pub fn value_of_datum(&mut self, datum: &Datum) -> Result<Value, Failure> {
        let mut values = Values::new(self);
        let value = values.copy(datum, &mut FxHashMap::default());
        values.close_cycles();
        value
    }

    /// The same, as a literal that cannot be changed.
    pub fn frozen_value_of_datum(&mut self, datum: &Datum) -> Result<Value, Failure> {
        let value = self.value_of_datum(datum)?;
        self.freeze(value)
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        Self::new(ErrorKind::Read, error.message, &[])
    }
}

struct Values<'a> {
    heap: &'a mut Heap,
    /// The box for each unfinished label that has been referred to.
    boxes: FxHashMap<u32, Value>,
    has_cycles: bool,
    /// The pairs and vectors that hold boxes.
    holders: Vec<Value>,
    /// How far [`bytes_made`] may go.
    most_bytes: usize,
}

fn bytes_made(heap: &Heap) -> usize {
    heap.bytes_allocated() as usize + heap.symbols.bytes()
}

impl<'a> Values<'a> {
    fn new(heap: &'a mut Heap) -> Self {
        let most_bytes = bytes_made(heap) + heap.room();
        Self {
            heap,
            boxes: FxHashMap::default(),
            has_cycles: false,
            holders: Vec::new(),
            most_bytes,
        }
    }

    fn make_atom(&mut self, atom: Atom<'_>) -> Result<Value, Failure> {
        match atom {
            Atom::Boolean(value) => Ok(value.into()),
            Atom::Number(number) => self.heap.number(&number),
            Atom::Character(character) => Ok(character.into()),
            Atom::String(text) => self.heap.string_from(text),
            Atom::Symbol(name) => Ok(self.heap.symbol(name)),
            Atom::Bytevector(bytes) => self.heap.bytevector(bytes.iter().copied()),
        }
    }

    fn make_list(&mut self, items: &[Value], tail: Option<Value>) -> Result<Value, Failure> {
        self.heap.check_room(items.len() * 2 * WORD)?;
        let list = self.heap.list_onto(items, tail.unwrap_or(Value::NULL));
        if self.has_cycles {
            let pairs = std::iter::successors(Some(list), |rest| Some(rest.as_pair()?.cdr()));
            pairs.take(items.len()).for_each(|pair| self.note_holder(pair));
        }
        Ok(list)
    }

    fn make_vector(&mut self, items: &[Value]) -> Result<Value, Failure> {
        let vector = self.heap.vector(items.iter().copied())?;
        if self.has_cycles {
            self.note_holder(vector);
        }
        Ok(vector)
    }

    fn box_for(&mut self, label: u32) -> Value {
        self.has_cycles = true;
        let heap = &mut *self.heap;
        *self.boxes.entry(label).or_insert_with(|| heap.object(Kind::Box, &[Value::UNSPECIFIED]))
    }

    fn fill_box(&mut self, label: u32, value: Value) {
        if let Some(slot) = self.boxes.remove(&label).as_ref().and_then(inside_box) {
            self.heap.store(slot, value);
        }
    }

    fn note_holder(&mut self, object: Value) {
        let mut holds_box = false;
        for_each_slot(object, |slot| holds_box |= inside_box(&slot.get()).is_some());
        self.holders.extend(holds_box.then_some(object));
    }

    fn close_cycles(self) {
        for holder in self.holders {
            for_each_slot(holder, |slot| {
                if let Some(target) = inside_box(&slot.get()) {
                    self.heap.store(slot, target.get());
                }
            });
        }
    }

    fn copy(&mut self, datum: &Datum, labels: &mut Labels) -> Result<Value, Failure> {
        let atom = match &datum.shape {
            Shape::Boolean(value) => Atom::Boolean(*value),
            Shape::Number(number) => Atom::Number(number.clone()),
            Shape::Character(character) => Atom::Character(*character),
            Shape::String(text) => Atom::String(text),
            Shape::Symbol(symbol) => Atom::Symbol(symbol.as_str()),
            Shape::Bytevector(bytes) => Atom::Bytevector(bytes),
            Shape::Foreign(held) => {
                return Ok(held.downcast_ref::<Held>().expect("`foreign` made it").current());
            }
            Shape::List(items) => {
                let items = self.copy_all(items, labels)?;
                return self.make_list(&items, None);
            }
            Shape::Dotted(items, tail) => {
                let items = self.copy_all(items, labels)?;
                let tail = deeper(|| self.copy(tail, labels))?;
                return self.make_list(&items, Some(tail));
            }
            Shape::Vector(items) => {
                let items = self.copy_all(items, labels)?;
                return self.make_vector(&items);
            }
            Shape::Labelled(label, inner) => {
                labels.insert(*label, None);
                let value = deeper(|| self.copy(inner, labels))?;
                self.fill_box(*label, value);
                labels.insert(*label, Some(value));
                return Ok(value);
            }
            Shape::Reference(label) => {
                let Some(target) = labels.get(label) else {
                    let message = format!("`#{label}#` refers to a label outside its constant");
                    return Err(Failure::error(format!("{}: {message}", datum.span), &[]));
                };
                return Ok(target.unwrap_or_else(|| self.box_for(*label)));
            }
        };
        self.make_atom(atom)
    }

    fn copy_all(&mut self, items: &[Datum], labels: &mut Labels) -> Result<Vec<Value>, Failure> {
        deeper(|| items.iter().map(|item| self.copy(item, labels)).collect())
    }
}

/// The labels met so far, with the values of those that are finished.
type Labels = FxHashMap<u32, Option<Value>>;

fn for_each_slot(object: Value, visit: impl FnMut(&Slot)) {
    match object.as_pair() {
        Some(pair) => [pair.car_slot(), pair.cdr_slot()].into_iter().for_each(visit),
        None => object.as_vector().into_iter().flatten().for_each(visit),
    }
}

fn inside_box(value: &Value) -> Option<&Slot> {
    value.as_slots(Kind::Box)?.first()
}

impl Builder for Values<'_> {
    type Value = Value;
    type Error = Failure;
    const MAX_DEPTH: usize = 1 << 24;

    fn atom(&mut self, atom: Atom<'_>, _: Extent) -> Built<Self> {
        self.make_atom(atom)
    }

    fn list(&mut self, items: Items<Self>, tail: Option<Value>, _: Extent) -> Built<Self> {
        self.make_list(items.as_slice(), tail)
    }

    fn vector(&mut self, items: Items<Self>, _: Extent) -> Built<Self> {
        self.make_vector(items.as_slice())
    }

    fn labelled(&mut self, label: u32, value: Value, _: Extent) -> Built<Self> {
        self.fill_box(label, value);
        Ok(value)
    }

    fn reference(&mut self, label: u32, target: Option<&Value>, _: Extent) -> Built<Self> {
        Ok(target.copied().unwrap_or_else(|| self.box_for(label)))
    }

    fn check_memory(&self, scratch: usize) -> Result<(), Failure> {
        let fits = bytes_made(self.heap) + scratch <= self.most_bytes;
        if fits { Ok(()) } else { Err(Failure::out_of_memory()) }
    }
}
