//! Turns a heap value into a tree, so that `eval` can hand it to the compiler.
//!
//! Mere sharing is copied, since code that uses one list twice is ordinary code. Only cycles get
//! labels, and these are forgotten when the outermost cycle closes, so each constant stands alone.
//!
//! A tree takes many times the memory of its value. So a quoted value that the compiler would have no
//! room for is not copied, and the code gets that very object.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::deeper;
use crate::datum::printer::{Look, View, cycle_entries};
use crate::datum::{Datum, Shape, Span, Symbol};
use crate::runtime::{Failure, Mutator, Value};

/// Copying shared structure can take exponential space, so it has to stop somewhere.
const MAX_BYTES: usize = 512 << 20;
/// The expander makes a few more copies of a quoted value, so one gets only this part of the room.
const QUOTED_SHARE: usize = 8;

impl Mutator {
    /// `value` as a tree, every part of which is said to be written at `span`.
    pub fn datum_of_value(&mut self, value: Value, span: &Span) -> Result<Datum, Failure> {
        let cycle_entries = cycle_entries(self, value).into_iter().collect();
        let (labels, room) = (FxHashMap::default(), self.room_to_compile());
        let (labels_used, bytes, is_quoted) = Default::default();
        let mut quoter = Quoter {
            mutator: self,
            span,
            cycle_entries,
            labels,
            labels_used,
            bytes,
            room,
            is_quoted,
        };
        let datum = quoter.datum(value, 0)?;
        // The compiler may keep its names and strings. The next major collection finds out.
        quoter.mutator.heap.add_outside(quoter.bytes);
        Ok(datum)
    }

    /// A constant that is this very object.
    pub fn foreign(&self, value: Value) -> Shape {
        Shape::Foreign(Rc::new(self.hold(value)))
    }
}

struct Quoter<'a> {
    mutator: &'a mut Mutator,
    span: &'a Span,
    cycle_entries: FxHashSet<usize>,
    labels: FxHashMap<usize, u32>,
    labels_used: u32,
    bytes: usize,
    room: usize,
    is_quoted: bool,
}

impl Quoter<'_> {
    fn datum(&mut self, value: Value, depth: usize) -> Result<Datum, Failure> {
        let Some(identity) = self.cycle_entry(value) else { return self.unlabelled(value, depth) };
        if let Some(&label) = self.labels.get(&identity) {
            return self.finish(Shape::Reference(label));
        }
        let (label, is_outermost) = (self.labels_used, self.labels.is_empty());
        self.labels_used += 1;
        self.labels.insert(identity, label);
        let inner = self.unlabelled(value, depth + 1)?;
        if is_outermost {
            self.labels.clear();
        }
        self.finish(Shape::Labelled(label, Rc::new(inner)))
    }

    fn cycle_entry(&self, value: Value) -> Option<usize> {
        self.mutator.identity(value).filter(|identity| self.cycle_entries.contains(identity))
    }

    fn unlabelled(&mut self, value: Value, depth: usize) -> Result<Datum, Failure> {
        if depth > Datum::MAX_DEPTH {
            let message =
                format!("the expression is nested more than {} levels deep", Datum::MAX_DEPTH);
            return Err(Failure::error(message, &[]));
        }
        let shape = match self.mutator.look(value) {
            Look::Boolean(value) => Shape::Boolean(value),
            Look::Number(number) => Shape::Number(number),
            Look::Character(character) => Shape::Character(character),
            Look::String(text) => Shape::String(text.into()),
            Look::Symbol(name) => Shape::Symbol(Symbol::new(name)),
            Look::Bytevector(bytes) => Shape::Bytevector(bytes.into()),
            Look::Null => Shape::List(Rc::new([])),
            Look::Pair(car, cdr) => deeper(|| self.list(car, cdr, depth + 1))?,
            Look::Vector => {
                let slots = value.as_vector().unwrap_or_default().iter();
                let items = slots.map(|slot| self.datum(slot.get(), depth + 1));
                Shape::Vector(deeper(|| items.collect::<Result<_, _>>())?)
            }
            Look::Opaque(_) | Look::Labelled(..) | Look::Reference(_) => {
                self.mutator.foreign(value)
            }
        };
        self.finish(shape)
    }

    fn list(&mut self, first: Value, mut rest: Value, depth: usize) -> Result<Shape, Failure> {
        let mut items = vec![self.datum(first, depth)?];
        if matches!(&items[0].shape, Shape::Symbol(head) if head.as_str() == "quote")
            && !self.is_quoted
            && self.labels.is_empty()
            && self.cycle_entry(rest).is_none()
            && let Some(only) = rest.as_pair().filter(|pair| pair.cdr() == Value::NULL)
        {
            items.push(self.quoted(only.car(), depth)?);
            return Ok(Shape::List(items.into()));
        }
        while let Some(pair) = rest.as_pair()
            && self.cycle_entry(rest).is_none()
        {
            items.push(self.datum(pair.car(), depth)?);
            rest = pair.cdr();
        }
        if rest == Value::NULL {
            return Ok(Shape::List(items.into()));
        }
        Ok(Shape::Dotted(items.into(), Rc::new(self.datum(rest, depth)?)))
    }

    fn quoted(&mut self, value: Value, depth: usize) -> Result<Datum, Failure> {
        let share = self.room.min(self.bytes + self.room / QUOTED_SHARE);
        let room = std::mem::replace(&mut self.room, share);
        self.is_quoted = true;
        let copy = self.datum(value, depth);
        (self.room, self.is_quoted) = (room, false);
        match copy {
            Err(failure) if failure.wants_collection() => {
                self.labels.clear();
                self.finish(self.mutator.foreign(value))
            }
            copy => copy,
        }
    }

    fn finish(&mut self, shape: Shape) -> Result<Datum, Failure> {
        self.bytes += size_of::<Datum>() + shape.own_bytes();
        if self.bytes > MAX_BYTES {
            return Err(Failure::error("the expression is too large", &[]));
        } else if self.bytes > self.room {
            return Err(Failure::out_of_memory());
        }
        self.mutator.interrupts.take()?;
        Ok(Datum { shape, span: self.span.clone() })
    }
}
