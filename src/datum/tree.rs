//! Data as the compiler sees it: an immutable tree that knows where it was written.

use std::any::Any;
use std::fmt;
use std::rc::Rc;

use super::{Number, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(Rc<str>);

impl Symbol {
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug)]
pub struct Datum {
    pub shape: Shape,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Boolean(bool),
    Number(Number),
    Character(char),
    String(Rc<str>),
    Symbol(Symbol),
    Bytevector(Rc<[u8]>),
    List(Rc<[Datum]>),
    /// At least one element, and a tail that is no `List` or `Dotted`.
    Dotted(Rc<[Datum]>, Rc<Datum>),
    Vector(Rc<[Datum]>),
    /// `#n=datum`
    Labelled(u32, Rc<Datum>),
    /// `#n#`
    Reference(u32),
    /// An object with no written form inside the argument of `eval`, as the runtime holds it.
    Foreign(Rc<dyn Any>),
}

impl Datum {
    /// How deeply a tree may nest. The compiler walks trees by recursion.
    pub const MAX_DEPTH: usize = 10_000;

    /// About how much memory the tree takes.
    pub fn bytes(&self) -> usize {
        let (mut pending, mut bytes) = (vec![self], 0);
        while let Some(Self { shape, .. }) = pending.pop() {
            bytes += size_of::<Self>() + shape.own_bytes();
            match shape {
                Shape::List(items) | Shape::Vector(items) => pending.extend(items.iter()),
                Shape::Dotted(items, tail) => pending.extend(items.iter().chain([&**tail])),
                Shape::Labelled(_, inner) => pending.push(inner),
                _ => {}
            }
        }
        bytes
    }
}

/// Without recursion, since a tree may be dropped on any stack of the host's.
impl Drop for Datum {
    fn drop(&mut self) {
        let mut orphans = Vec::new();
        self.shape.give_up_parts(&mut orphans);
        while let Some(mut shape) = orphans.pop() {
            shape.give_up_parts(&mut orphans);
        }
    }
}

impl Shape {
    /// The size of an atom's contents.
    pub fn own_bytes(&self) -> usize {
        match self {
            Self::Number(number) => number.bits() / 8,
            Self::String(text) => text.len(),
            Self::Symbol(symbol) => symbol.as_str().len(),
            Self::Bytevector(bytes) => bytes.len(),
            _ => 0,
        }
    }

    /// Moves out the parts that have parts themselves, unless they are shared.
    fn give_up_parts(&mut self, orphans: &mut Vec<Self>) {
        let (items, last) = match self {
            Self::List(items) | Self::Vector(items) => (Rc::get_mut(items), None),
            Self::Dotted(items, tail) => (Rc::get_mut(items), Rc::get_mut(tail)),
            Self::Labelled(_, inner) => (None, Rc::get_mut(inner)),
            _ => return,
        };
        for Datum { shape, .. } in items.into_iter().flatten().chain(last) {
            if let Self::List(_) | Self::Vector(_) | Self::Dotted(..) | Self::Labelled(..) = shape {
                orphans.push(std::mem::replace(shape, Self::Boolean(false)));
            }
        }
    }

    /// `(item ... . tail)`, for at least one item. A tail that is a list is spliced in.
    pub fn dotted(items: impl Iterator<Item = Datum>, tail: Datum) -> Self {
        match &tail.shape {
            Self::List(rest) => Self::List(items.chain(rest.iter().cloned()).collect()),
            Self::Dotted(rest, end) => {
                Self::Dotted(items.chain(rest.iter().cloned()).collect(), end.clone())
            }
            _ => Self::Dotted(items.collect(), Rc::new(tail)),
        }
    }
}
