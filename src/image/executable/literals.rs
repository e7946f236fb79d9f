//! An image's literals as bytes.
//!
//! They are a program for a stack machine, each datum after its parts, so that reading one of any
//! depth takes no recursion.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{decode, encode};
use crate::datum::{Datum, Number, Shape, Span, Symbol};
use crate::image::Literal;
use crate::layout::context::Role;
use crate::primitive::Primitive;

const RADIX: u8 = 16;

#[derive(Serialize, Deserialize)]
enum Command<'a> {
    /// Pops the parts of a datum, and pushes the whole.
    Push(#[serde(borrow)] Node<'a>),
    Fill(u32, #[serde(borrow)] Filling<'a>),
}

#[derive(Serialize, Deserialize)]
enum Filling<'a> {
    Variable(&'a str),
    Constant,
    Builtin,
    Root,
    Symbol(&'a str),
    Integer(i64),
    /// These two pop it.
    Datum,
    Frozen,
    Primitive(usize),
    Procedure(u32),
}

#[derive(Serialize, Deserialize)]
enum Node<'a> {
    Boolean(bool),
    Real(Numeral),
    Complex([Numeral; 2]),
    Character(char),
    String(&'a str),
    Symbol(&'a str),
    Bytevector(&'a [u8]),
    List(usize),
    Dotted(usize),
    Vector(usize),
    Labelled(u32),
    Reference(u32),
}

#[derive(Serialize, Deserialize)]
enum Numeral {
    Integer(i64),
    Float(f64),
    Digits(String),
}

/// Recurses as deeply as the data nest.
pub fn pack(slots: &[(u32, Literal)]) -> Vec<u8> {
    let mut commands = Vec::new();
    for (slot, literal) in slots {
        let filling = match literal {
            Literal::Global(Role::Variable(name)) => Filling::Variable(name),
            Literal::Global(Role::Constant) => Filling::Constant,
            Literal::Global(Role::Builtin) => Filling::Builtin,
            Literal::Global(Role::Root) => Filling::Root,
            Literal::Symbol(name) => Filling::Symbol(name.as_str()),
            Literal::Integer(integer) => Filling::Integer(*integer),
            Literal::Datum(datum) => {
                push(datum, &mut commands);
                Filling::Datum
            }
            Literal::Frozen(datum) => {
                push(datum, &mut commands);
                Filling::Frozen
            }
            Literal::Primitive(primitive) => Filling::Primitive(*primitive as usize),
            Literal::Procedure(index) => Filling::Procedure(*index),
        };
        commands.push(Command::Fill(*slot, filling));
    }
    encode(&commands)
}

fn push<'a>(datum: &'a Datum, commands: &mut Vec<Command<'a>>) {
    let mut push_all = |parts: &'a [Datum]| {
        parts.iter().for_each(|part| push(part, commands));
        parts.len()
    };
    let node = match &datum.shape {
        Shape::Boolean(value) => Node::Boolean(*value),
        Shape::Number(Number::Complex(parts)) => Node::Complex(parts.each_ref().map(Numeral::of)),
        Shape::Number(real) => Node::Real(Numeral::of(real)),
        Shape::Character(character) => Node::Character(*character),
        Shape::String(text) => Node::String(text),
        Shape::Symbol(name) => Node::Symbol(name.as_str()),
        Shape::Bytevector(bytes) => Node::Bytevector(bytes),
        Shape::List(items) => Node::List(push_all(items)),
        Shape::Vector(items) => Node::Vector(push_all(items)),
        Shape::Dotted(items, tail) => {
            let count = push_all(items);
            push(tail, commands);
            Node::Dotted(count)
        }
        Shape::Labelled(label, inner) => {
            push(inner, commands);
            Node::Labelled(*label)
        }
        Shape::Reference(label) => Node::Reference(*label),
        Shape::Foreign(_) => unreachable!("only `eval` is given objects with no written form"),
    };
    commands.push(Command::Push(node));
}

pub fn unpack(bytes: &[u8]) -> Option<Vec<(u32, Literal)>> {
    let nowhere = Span::nowhere();
    let (mut slots, mut stack) = (Vec::new(), Stack(Vec::new()));
    for command in decode::<Vec<Command>>(bytes)? {
        match command {
            Command::Push(node) => {
                let shape = stack.shape(node)?;
                stack.0.push(Datum { shape, span: nowhere.clone() });
            }
            Command::Fill(slot, filling) => slots.push((slot, stack.literal(filling)?)),
        }
    }
    Some(slots)
}

struct Stack(Vec<Datum>);

impl Stack {
    fn pop(&mut self) -> Option<Rc<Datum>> {
        self.0.pop().map(Rc::new)
    }

    fn pop_many(&mut self, count: usize) -> Option<Rc<[Datum]>> {
        Some(self.0.drain(self.0.len().checked_sub(count)?..).collect())
    }

    fn literal(&mut self, filling: Filling<'_>) -> Option<Literal> {
        Some(match filling {
            Filling::Variable(name) => Literal::Global(Role::Variable(name.into())),
            Filling::Constant => Literal::Global(Role::Constant),
            Filling::Builtin => Literal::Global(Role::Builtin),
            Filling::Root => Literal::Global(Role::Root),
            Filling::Symbol(name) => Literal::Symbol(Symbol::new(name)),
            Filling::Integer(integer) => Literal::Integer(integer),
            Filling::Datum => Literal::Datum(self.pop()?),
            Filling::Frozen => Literal::Frozen(self.pop()?),
            Filling::Primitive(number) => Literal::Primitive(Primitive::numbered(number)?),
            Filling::Procedure(index) => Literal::Procedure(index),
        })
    }

    fn shape(&mut self, node: Node<'_>) -> Option<Shape> {
        Some(match node {
            Node::Boolean(value) => Shape::Boolean(value),
            Node::Real(numeral) => Shape::Number(numeral.number()?),
            Node::Complex([real, imaginary]) => {
                Shape::Number(Number::rectangular(&real.number()?, &imaginary.number()?).ok()?)
            }
            Node::Character(character) => Shape::Character(character),
            Node::String(text) => Shape::String(text.into()),
            Node::Symbol(name) => Shape::Symbol(Symbol::new(name)),
            Node::Bytevector(bytes) => Shape::Bytevector(bytes.into()),
            Node::List(count) => Shape::List(self.pop_many(count)?),
            Node::Vector(count) => Shape::Vector(self.pop_many(count)?),
            Node::Dotted(count) => {
                let tail = self.pop()?;
                Shape::Dotted(self.pop_many(count)?, tail)
            }
            Node::Labelled(label) => Shape::Labelled(label, self.pop()?),
            Node::Reference(label) => Shape::Reference(label),
        })
    }
}

impl Numeral {
    fn of(real: &Number) -> Self {
        match real {
            Number::Integer(integer) => Self::Integer(*integer),
            Number::Float(float) => Self::Float(*float),
            _ => Self::Digits(real.in_radix(RADIX).to_string()),
        }
    }

    fn number(&self) -> Option<Number> {
        match self {
            Self::Integer(integer) => Some(Number::Integer(*integer)),
            Self::Float(float) => Some(Number::Float(*float)),
            Self::Digits(digits) => Number::parse(digits, RADIX.into()).ok()?,
        }
    }
}
