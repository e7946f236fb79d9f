//! Computes primitives whose operands are known. Whatever would raise is left to do so.

use std::cmp::Ordering;
use std::rc::Rc;

use super::Specializer;
use super::value::*;
use crate::datum::{Datum, Number, Shape, Site};
use crate::ir::{Constant, Expr, Primitive};

/// Larger results are left for run time, where they may never be needed.
const MOST_BITS: usize = 4096;

/// Each `cdr` copies the rest of a list, so walking a longer one is left for run time.
const MOST_ELEMENTS: usize = 1_000;

/// Whether `eq?` on it is decided by how it is written.
pub fn is_atom(datum: &Datum) -> bool {
    match &datum.shape {
        Shape::Boolean(_) | Shape::Character(_) | Shape::Symbol(_) | Shape::Number(_) => true,
        Shape::List(elements) => elements.is_empty(),
        _ => false,
    }
}

/// The quotation that the code of a [`Value::Part`] starts from, and the steps that it takes.
pub fn path(mut access: &Expr) -> (&Rc<Datum>, String) {
    let mut steps = String::new();
    while let Some((step, operands)) = access.as_primitive_call() {
        steps += step;
        if let [_, Expr::Constant(Constant::Integer(index))] = operands {
            steps += &index.to_string();
        }
        access = &operands[0];
    }
    let Expr::Constant(Constant::Datum(root)) = access else {
        unreachable!("a part is of a quotation")
    };
    (root, steps)
}

fn shape(value: &Value) -> Option<Shape> {
    match value {
        Value::Constant(Constant::Boolean(truth)) => Some(Shape::Boolean(*truth)),
        Value::Constant(Constant::Integer(integer)) => {
            Some(Shape::Number(Number::Integer(*integer)))
        }
        Value::Constant(Constant::Datum(datum)) | Value::Part(datum, _) => match datum.shape {
            Shape::Labelled(..) | Shape::Reference(_) | Shape::Foreign(_) => None,
            ref plain => Some(plain.clone()),
        },
        _ => None,
    }
}

fn number(value: &Value) -> Option<Number> {
    let Shape::Number(number) = shape(value)? else { return None };
    (number.bits() <= MOST_BITS).then_some(number)
}

fn has_type(predicate: &str, value: &Value) -> Option<bool> {
    let shape = match value {
        Value::Primitive(_) | Value::Closure(_) | Value::Escape(..) => None,
        _ => Some(shape(value)?),
    };
    Some(match (predicate, shape) {
        ("pair?", Some(Shape::List(elements))) => !elements.is_empty(),
        ("null?", Some(Shape::List(elements))) => elements.is_empty(),
        ("integer?", Some(Shape::Number(number))) => number.is_integer(),
        ("exact-integer?", Some(Shape::Number(number))) => number.is_exact_integer(),
        ("procedure?", None)
        | ("pair?", Some(Shape::Dotted(..)))
        | ("number?", Some(Shape::Number(_)))
        | ("symbol?", Some(Shape::Symbol(_)))
        | ("string?", Some(Shape::String(_)))
        | ("char?", Some(Shape::Character(_)))
        | ("boolean?", Some(Shape::Boolean(_)))
        | ("vector?", Some(Shape::Vector(_))) => true,
        _ => false,
    })
}

/// `strict` is for `eq?`, which on equal flonums or bignums depends on their boxes.
fn are_same(left: &Value, right: &Value, strict: bool) -> Option<bool> {
    let is_procedure = |value| has_type("procedure?", value) == Some(true);
    match (left, right) {
        (Value::Primitive(left), Value::Primitive(right)) => return Some(left == right),
        (Value::Closure(left), Value::Closure(right)) => return Some(left == right),
        _ if is_procedure(left) || is_procedure(right) => {
            return (shape(left).is_some() || shape(right).is_some()).then_some(false);
        }
        _ => {}
    }
    match (shape(left)?, shape(right)?) {
        (Shape::Boolean(left), Shape::Boolean(right)) => Some(left == right),
        (Shape::Character(left), Shape::Character(right)) => Some(left == right),
        (Shape::Symbol(left), Shape::Symbol(right)) => Some(left == right),
        (Shape::Number(Number::Integer(left)), Shape::Number(Number::Integer(right)))
            if i32::try_from(left).is_ok() =>
        {
            Some(left == right)
        }
        (Shape::Number(left), Shape::Number(right)) => (!strict).then(|| left.eqv(&right)),
        (Shape::List(left), Shape::List(right)) if left.is_empty() || right.is_empty() => {
            Some(left.len() == right.len())
        }
        (Shape::List(_) | Shape::Dotted(..), Shape::List(_) | Shape::Dotted(..)) => None,
        (left, right) => {
            (std::mem::discriminant(&left) != std::mem::discriminant(&right)).then_some(false)
        }
    }
}

fn arithmetic(name: &str, numbers: &[Number]) -> Option<Shape> {
    let reduce = |step: fn(&Number, &Number) -> Result<Number, _>| {
        let (first, rest) = numbers.split_first()?;
        rest.iter().try_fold(first.clone(), |sum, next| step(&sum, next).ok()).map(Shape::Number)
    };
    let order = |left: &Number, right: &Number, holds: fn(Ordering) -> bool| {
        Some(Shape::Boolean(left.compare(right).ok()?.is_some_and(holds)))
    };
    let integer =
        |result: Option<i64>| result.map(|integer| Shape::Number(Number::Integer(integer)));
    let zero = Number::Integer(0);
    match (name, numbers) {
        ("-", [single]) => Some(Shape::Number(single.negate())),
        ("+", _) => reduce(Number::add),
        ("-", _) => reduce(Number::subtract),
        ("*", _) => reduce(Number::multiply),
        ("/", [_, _, ..]) => reduce(Number::divide),
        ("min", [_, _, ..]) => reduce(Number::min),
        ("max", [_, _, ..]) => reduce(Number::max),
        ("square", [single]) => single.multiply(single).ok().map(Shape::Number),
        ("abs", [single]) => single.abs().ok().map(Shape::Number),
        ("inexact", [single]) => Some(Shape::Number(single.inexact())),
        ("=", [left, right]) => Some(Shape::Boolean(left.equals(right))),
        ("<", [left, right]) => order(left, right, Ordering::is_lt),
        (">", [left, right]) => order(left, right, Ordering::is_gt),
        ("<=", [left, right]) => order(left, right, Ordering::is_le),
        (">=", [left, right]) => order(left, right, Ordering::is_ge),
        ("zero?", [single]) => Some(Shape::Boolean(single.is_zero())),
        ("positive?", [single]) => order(single, &zero, Ordering::is_gt),
        ("negative?", [single]) => order(single, &zero, Ordering::is_lt),
        ("even?" | "odd?", [Number::Integer(n)]) => {
            Some(Shape::Boolean((n % 2 == 0) == (name == "even?")))
        }
        (_, &[Number::Integer(left), Number::Integer(right)]) => match name {
            "quotient" => integer(left.checked_div(right)),
            "remainder" => integer(left.checked_rem(right)),
            "modulo" if right > 0 => integer(left.checked_rem_euclid(right)),
            "expt" => integer(left.checked_pow(right.try_into().ok()?)),
            "bitwise-and" => integer(Some(left & right)),
            "bitwise-ior" => integer(Some(left | right)),
            "bitwise-xor" => integer(Some(left ^ right)),
            "arithmetic-shift" if (-63..=0).contains(&right) => integer(Some(left >> -right)),
            "arithmetic-shift" => {
                integer(left.checked_mul(2_i64.checked_pow(right.try_into().ok()?)?))
            }
            _ => None,
        },
        _ => None,
    }
}

impl Specializer<'_> {
    pub(super) fn fold(
        &mut self,
        primitive: Primitive,
        operands: &[Value],
        site: &Site,
    ) -> Option<Outcome> {
        let name = primitive.name();
        let answer = |truth: bool| Constant::Boolean(truth).into();
        match (name, operands) {
            _ if !primitive.arity().accepts(operands.len()) => None,
            ("not", [value]) => value.truth().map(|truth| answer(!truth)),
            ("eq?" | "eqv?" | "equal?", [left, right]) => {
                are_same(left, right, name == "eq?").map(answer)
            }
            (
                "pair?" | "null?" | "procedure?" | "symbol?" | "string?" | "char?" | "boolean?"
                | "vector?" | "number?" | "integer?" | "exact-integer?",
                [value],
            ) => has_type(name, value).map(answer),
            ("known?", [value]) if self.place.testing => Some(answer(value.is_known())),
            ("char=?", [left, right]) if has_type("char?", left)? && has_type("char?", right)? => {
                are_same(left, right, false).map(answer)
            }

            ("values" | "%unpack" | "%tuple?", _)
            | ("%expect-values" | "%values-ref" | "%apply-values", _) => {
                self.fold_several(name, operands, site)
            }

            _ => {
                if self.place.staged
                    && let Some(part) = self.read_literal(name, operands, site)
                {
                    return Some(part.into());
                }
                let numbers: Vec<_> = operands.iter().map(number).collect::<Option<_>>()?;
                Some(Constant::shaped(arithmetic(name, &numbers)?, site.span()).into())
            }
        }
    }

    /// Reading freezes the literal, so only what the programmer has staged does it.
    fn read_literal(&mut self, name: &str, operands: &[Value], site: &Site) -> Option<Value> {
        let literal = match operands.first()? {
            Value::Constant(Constant::Datum(literal)) => literal,
            Value::Part(_, access) => path(access).0,
            _ => return None,
        };
        let can_change = !is_atom(literal) && !matches!(name, "vector-length" | "string-length");
        if can_change && !self.state.literals.may_read(literal) {
            return None;
        }
        let part = self.select(name, operands, site)?;
        if can_change && !self.place.testing {
            self.state.literals.freeze(literal);
        }
        Some(part)
    }

    fn select(&mut self, name: &str, operands: &[Value], site: &Site) -> Option<Value> {
        let whole = operands.first()?;
        let constant = |shape| Some(Value::Constant(Constant::shaped(shape, site.span())));
        let count = |length: usize| constant(Shape::Number(Number::Integer(length as i64)));
        let index = match operands.get(1) {
            Some(Value::Constant(Constant::Integer(index))) => usize::try_from(*index).ok(),
            _ => None,
        };
        let datum = |shape| Datum { shape, span: site.span().clone() };
        let part = match (name, shape(whole)?) {
            ("length", Shape::List(elements)) | ("vector-length", Shape::Vector(elements)) => {
                return count(elements.len());
            }
            ("string-length", Shape::String(text)) => return count(text.chars().count()),
            ("string-ref", Shape::String(text)) => {
                return constant(Shape::Character(text.chars().nth(index?)?));
            }
            ("char->integer", Shape::Character(character)) => return count(character as usize),
            ("vector-ref", Shape::Vector(elements)) => elements.get(index?)?.clone(),
            ("car", Shape::List(elements) | Shape::Dotted(elements, _)) => {
                elements.first()?.clone()
            }
            ("cdr", Shape::List(elements) | Shape::Dotted(elements, _))
                if elements.len() > MOST_ELEMENTS =>
            {
                return None;
            }
            ("cdr", Shape::List(elements)) => datum(Shape::List(elements.get(1..)?.into())),
            ("cdr", Shape::Dotted(elements, tail)) if elements.len() == 1 => Datum::clone(&tail),
            ("cdr", Shape::Dotted(elements, tail)) => {
                datum(Shape::Dotted(elements[1..].into(), tail))
            }
            _ => {
                let steps = crate::ir::pair_path(name).filter(|steps| steps.len() > 1)?;
                let step = |value: Value, step| {
                    self.select(if step == 'a' { "car" } else { "cdr" }, &[value], site)
                };
                return steps.chars().rev().try_fold(whole.clone(), step);
            }
        };
        if is_atom(&part) {
            return Some(Value::Constant(Constant::of(part)));
        }
        let access = Expr::primitive_call(
            name,
            operands.iter().map(|operand| self.residual(operand)).collect(),
            site.clone(),
        );
        Some(Value::Part(Rc::new(part), Rc::new(access)))
    }
}
