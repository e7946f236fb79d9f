//! Turns a heap value into a tree, so that `eval` can hand it to the compiler.
//!
//! Mere sharing is copied, since code that uses one list twice is ordinary code. Only cycles get
//! labels, and these are forgotten when the outermost cycle closes, so each constant stands alone.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::deeper;
use crate::datum::printer::{Look, View, cycle_entries};
use crate::datum::{Datum, Shape, Span, Symbol};
use crate::runtime::{Failure, Mutator, Value};

/// Copying shared structure can take exponential space, so it has to stop somewhere.
const MAX_BYTES: usize = 512 << 20;

impl Mutator {
    /// `value` as a tree, every part of which is said to be written at `span`.
    pub fn datum_of_value(&mut self, value: Value, span: &Span) -> Result<Datum, Failure> {
        let cycle_entries = cycle_entries(self, value).into_iter().collect();
        let labels = FxHashMap::default();
        Quoter { mutator: self, span, cycle_entries, labels, labels_used: 0, bytes: 0 }
            .datum(value, 0)
    }
}

struct Quoter<'a> {
    mutator: &'a mut Mutator,
    span: &'a Span,
    cycle_entries: FxHashSet<usize>,
    labels: FxHashMap<usize, u32>,
    labels_used: u32,
    bytes: usize,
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
                Shape::Foreign(self.mutator.heap.keep_foreign(value))
            }
        };
        self.finish(shape)
    }

    fn list(&mut self, first: Value, mut rest: Value, depth: usize) -> Result<Shape, Failure> {
        let mut items = vec![self.datum(first, depth)?];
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

    fn finish(&mut self, shape: Shape) -> Result<Datum, Failure> {
        self.bytes += size_of::<Datum>()
            + match &shape {
                Shape::Number(number) => number.bits() / 8,
                Shape::String(text) => text.len(),
                Shape::Symbol(symbol) => symbol.as_str().len(),
                Shape::Bytevector(bytes) => bytes.len(),
                _ => 0,
            };
        if self.bytes > MAX_BYTES {
            return Err(Failure::error("the expression is too large", &[]));
        }
        Ok(Datum { shape, span: self.span.clone() })
    }
}
