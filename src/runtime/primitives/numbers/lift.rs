//! Lifts operations on [`Number`]s to primitives on [`Value`]s.

use std::cmp::Ordering;

use num_complex::Complex64;

use crate::datum::{Number, NumberError};
use crate::layout::object::Kind;
use crate::runtime::primitives::Outcome;
use crate::runtime::{Failure, Mutator, Value};

pub type Computed<T = Number> = Result<T, NumberError>;

pub fn number(value: Value) -> Result<Number, Failure> {
    value.as_number().ok_or_else(|| Failure::expected("a number", value))
}

#[cold]
pub fn failure(mutator: &mut Mutator, error: NumberError) -> Failure {
    match &error {
        NumberError::Expected(kind, got) => match mutator.heap.number(got) {
            Ok(got) => Failure::expected(kind, got),
            Err(failure) => failure,
        },
        _ => refusal(mutator, &error),
    }
}

/// For an error that is not about the kind of an operand.
pub fn refusal(mutator: &Mutator, error: &NumberError) -> Failure {
    let pending = match error {
        NumberError::OutOfMemory => Some(Failure::out_of_memory()),
        NumberError::Interrupted => mutator
            .interrupts
            .take()
            .err()
            .or_else(|| mutator.hooks.overdue.is_true().then(|| Failure::to_be_retried(None))),
        _ => None,
    };
    pending.unwrap_or_else(|| Failure::error(error.to_string(), &[]))
}

/// Runs arithmetic on these operands. Modest ones are spared the cost of watching for interrupts.
#[inline(always)]
fn compute<T>(
    mutator: &mut Mutator,
    operands: &[&Number],
    arithmetic: impl FnOnce() -> Computed<T>,
) -> Result<T, Failure> {
    let result = if operands.iter().all(|operand| operand.is_modest()) {
        arithmetic()
    } else {
        mutator.interrupts.take()?;
        mutator.calculate_in_time(arithmetic)
    };
    result.map_err(|error| failure(mutator, error))
}

pub fn store(mutator: &mut Mutator, result: Computed) -> Outcome {
    let number = result.map_err(|error| failure(mutator, error))?;
    mutator.heap.number(&number)
}

/// An operation that gives two values, packed. A missing second argument is zero.
pub fn pair(
    mutator: &mut Mutator,
    args: &[Value],
    operation: fn(&Number, &Number) -> Computed<[Number; 2]>,
) -> Outcome {
    let (a, b) = (number(args[0])?, args.get(1).map_or(Ok(Number::Integer(0)), |&b| number(b))?);
    let [first, second] = compute(mutator, &[&a, &b], || operation(&a, &b))?;
    let values = [mutator.heap.number(&first)?, mutator.heap.number(&second)?];
    Ok(mutator.heap.tuple(&values))
}

/// For a bignum, a small integer with its sign and parity, which is all that a predicate asks about.
/// Copying the bignum would take time in proportion to its size.
fn stand_in(value: Value) -> Value {
    let Some(&[sign, lowest, ..]) = value.as_raw_words(Kind::Bignum) else { return value };
    let size = 2 + (lowest & 1) as i64;
    Value::fixnum(if sign == 0 { size } else { -size }).expect("it is small")
}

/// A predicate on any object.
pub fn is(args: &[Value], predicate: fn(&Number) -> bool) -> Outcome {
    Ok(stand_in(args[0]).as_number().is_some_and(|number| predicate(&number)).into())
}

/// A predicate on numbers only.
pub fn test(
    mutator: &mut Mutator,
    args: &[Value],
    predicate: fn(&Number) -> Computed<bool>,
) -> Outcome {
    predicate(&number(stand_in(args[0]))?).map(Value::from).map_err(|error| failure(mutator, error))
}

pub fn unary(
    mutator: &mut Mutator,
    args: &[Value],
    operation: impl Fn(&Number) -> Computed,
) -> Outcome {
    let operand = number(args[0])?;
    let result = compute(mutator, &[&operand], || operation(&operand))?;
    mutator.heap.number(&result)
}

pub fn binary(
    mutator: &mut Mutator,
    args: &[Value],
    operation: fn(&Number, &Number) -> Computed,
) -> Outcome {
    let (a, b) = (number(args[0])?, number(args[1])?);
    let result = compute(mutator, &[&a, &b], || operation(&a, &b))?;
    mutator.heap.number(&result)
}

/// Folds one or more arguments from the left. `integers` and `floats` are short cuts for two
/// fixnums and two flonums, and may decline; `numbers` is the operation's definition.
#[inline]
pub fn fold(
    mutator: &mut Mutator,
    args: &[Value],
    integers: impl Fn(i64, i64) -> Option<i64>,
    floats: impl Fn(f64, f64) -> Option<f64>,
    numbers: fn(&Number, &Number) -> Computed,
) -> Outcome {
    if !args[0].is_number() {
        return Err(Failure::expected("a number", args[0]));
    }
    fold_onto(mutator, args[0], &args[1..], integers, floats, numbers)
}

/// The same, starting from the number `first`.
#[inline]
pub fn fold_onto(
    mutator: &mut Mutator,
    first: Value,
    rest: &[Value],
    integers: impl Fn(i64, i64) -> Option<i64>,
    floats: impl Fn(f64, f64) -> Option<f64>,
    numbers: fn(&Number, &Number) -> Computed,
) -> Outcome {
    let mut a = first;
    for (index, &b) in rest.iter().enumerate() {
        if let Some(integer) = a.as_fixnum().zip(b.as_fixnum()).and_then(|(a, b)| integers(a, b)) {
            a = mutator.heap.integer(integer)?;
        } else if let Some(float) = a.as_flonum().zip(b.as_flonum()).and_then(|(a, b)| floats(a, b))
        {
            a = mutator.heap.flonum(float);
        } else {
            return fold_numbers(mutator, a, &rest[index..], numbers);
        }
    }
    Ok(a)
}

/// Keeps the results on the way out of the heap, where nothing could collect them.
fn fold_numbers(
    mutator: &mut Mutator,
    first: Value,
    rest: &[Value],
    operation: fn(&Number, &Number) -> Computed,
) -> Outcome {
    let mut result = number(first)?;
    for (index, &next) in rest.iter().enumerate() {
        if index > 0 {
            mutator.interrupts.take()?;
            mutator.heap.check_room(result.bits() / 8)?;
        }
        let next = number(next)?;
        result = compute(mutator, &[&result, &next], || operation(&result, &next))?;
    }
    mutator.heap.number(&result)
}

/// A short cut for two inexact complex numbers. It declines if the formula may have overflowed.
#[inline]
pub fn complexes(
    mutator: &mut Mutator,
    args: &[Value],
    operation: impl Fn(Complex64, Complex64) -> Complex64,
) -> Option<Outcome> {
    let &[a, b] = args else { return None };
    let result = operation(a.as_inexact_complex()?, b.as_inexact_complex()?);
    (result.re + result.im).is_finite().then(|| Ok(mutator.heap.inexact_complex(result)))
}

pub fn no_integers(_: i64, _: i64) -> Option<i64> {
    None
}

pub fn no_floats(_: f64, _: f64) -> Option<f64> {
    None
}

/// Whether each argument is in the `wanted` order with the next. All of them are checked.
#[inline]
pub fn chain(
    mutator: &mut Mutator,
    args: &[Value],
    wanted: impl Fn(Ordering) -> bool,
    compare: fn(&Number, &Number) -> Computed<Option<Ordering>>,
) -> Outcome {
    let mut order = |a: Value, b: Value| {
        if let Some((a, b)) = a.as_fixnum().zip(b.as_fixnum()) {
            Ok(Some(a.cmp(&b)))
        } else if let Some((a, b)) = a.as_flonum().zip(b.as_flonum()) {
            Ok(a.partial_cmp(&b))
        } else {
            if args.len() > 2 {
                mutator.interrupts.take()?;
            }
            let (a, b) = (number(a)?, number(b)?);
            compute(mutator, &[&a, &b], || compare(&a, &b))
        }
    };
    if let [only] = *args {
        order(only, only)?;
    }
    let mut holds = true;
    for &[a, b] in args.array_windows() {
        holds &= order(a, b)?.is_some_and(&wanted);
    }
    Ok(holds.into())
}
