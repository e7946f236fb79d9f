//! Reads a source text into trees that know where they were written.

use std::rc::Rc;

use super::text::Text;
use super::{Atom, Builder, Built, Extent, Items, ReadError, Reader};
use crate::datum::{Datum, Diagnostic, Shape, Source, Span, Symbol, meter};

/// Every datum in `source`.
pub fn read_all(source: &Rc<Source>) -> Result<Vec<Datum>, Diagnostic> {
    read_source(source, false)
}

/// As if `source` began with `#!fold-case`, for `include-ci`.
pub fn read_all_folded(source: &Rc<Source>) -> Result<Vec<Datum>, Diagnostic> {
    read_source(source, true)
}

fn read_source(source: &Rc<Source>, fold_case: bool) -> Result<Vec<Datum>, Diagnostic> {
    let trees = Trees(source);
    if u32::try_from(source.text.len()).is_err() {
        return Err(Diagnostic::new(&trees.span(0..0), "a source must be smaller than 4 GiB"));
    }
    let mut reader = Reader::new(Text::new(&source.text), trees, fold_case);
    std::iter::from_fn(|| reader.read().transpose()).collect::<Result<_, _>>().map_err(|error| {
        let ReadError { message, at, incomplete } = error;
        Diagnostic { incomplete, ..Diagnostic::new(&trees.span(at), message) }
    })
}

#[derive(Clone, Copy)]
struct Trees<'a>(&'a Rc<Source>);

impl Trees<'_> {
    fn span(&self, at: Extent) -> Span {
        Span { source: self.0.clone(), start: at.start as u32, end: at.end as u32 }
    }

    fn datum(&self, shape: Shape, at: Extent) -> Built<Self> {
        // Segue's own libraries are small, and must not be left half read.
        if !self.0.builtin {
            // Each is moved from a stack that grows by doubling into its parent.
            meter::charge(2 * size_of::<Datum>() + shape.own_bytes());
            if meter::room() == 0 {
                return Err(ReadError { message: "out of memory".into(), at, incomplete: false });
            }
        }
        Ok(Datum { shape, span: self.span(at) })
    }
}

impl Builder for Trees<'_> {
    type Value = Datum;
    type Error = ReadError;
    const MAX_DEPTH: usize = Datum::MAX_DEPTH;

    fn atom(&mut self, atom: Atom<'_>, at: Extent) -> Built<Self> {
        let shape = match atom {
            Atom::Boolean(value) => Shape::Boolean(value),
            Atom::Number(number) => Shape::Number(number),
            Atom::Character(character) => Shape::Character(character),
            Atom::String(text) => Shape::String(text.into()),
            Atom::Symbol(name) => Shape::Symbol(Symbol::new(name)),
            Atom::Bytevector(bytes) => Shape::Bytevector(bytes.into()),
        };
        self.datum(shape, at)
    }

    fn list(&mut self, items: Items<Self>, tail: Option<Datum>, at: Extent) -> Built<Self> {
        let shape = match tail {
            None => Shape::List(items.collect()),
            Some(tail) => Shape::dotted(items, tail),
        };
        self.datum(shape, at)
    }

    fn vector(&mut self, items: Items<Self>, at: Extent) -> Built<Self> {
        self.datum(Shape::Vector(items.collect()), at)
    }

    fn labelled(&mut self, label: u32, value: Datum, at: Extent) -> Built<Self> {
        self.datum(Shape::Labelled(label, Rc::new(value)), at)
    }

    fn reference(&mut self, label: u32, _: Option<&Datum>, at: Extent) -> Built<Self> {
        self.datum(Shape::Reference(label), at)
    }
}
