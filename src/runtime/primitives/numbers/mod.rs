//! The primitives of numbers: R7RS section 6.2 and the core of SRFI 151.
//!
//! The mathematics is [`Number`]'s. The common operations try fixnums and flonums first.

mod lift;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use super::arguments::{narrow, string};
use super::pace::encode;
use super::{Function, Outcome};
use crate::datum::{Number, NumberError, Rounding};
use crate::layout::object::Kind;
use crate::primitive::family::Numbers;
use crate::runtime::{Failure, Mutator, Value};
use lift::{
    Computed, binary, chain, complexes, fold, fold_onto, is, no_floats, no_integers, number, pair,
    refusal, test, unary,
};

pub const fn definition(primitive: Numbers) -> Function {
    match primitive {
        Numbers::IsNumber => |_, args| Ok(args[0].is_number().into()),
        Numbers::IsComplex => |_, args| Ok(args[0].is_number().into()),
        Numbers::IsReal => |_, args| is(args, Number::is_real),
        Numbers::IsRational => |_, args| is(args, Number::is_rational),
        Numbers::IsInteger => |_, args| is(args, Number::is_integer),
        Numbers::IsExactInteger => |_, args| is(args, Number::is_exact_integer),
        Numbers::IsExact => |mutator, args| test(mutator, args, |z| Ok(z.is_exact())),
        Numbers::IsInexact => |mutator, args| test(mutator, args, |z| Ok(!z.is_exact())),
        Numbers::IsFinite => |mutator, args| test(mutator, args, |z| Ok(z.is_finite())),
        Numbers::IsInfinite => |mutator, args| test(mutator, args, |z| Ok(z.is_infinite())),
        Numbers::IsNan => |mutator, args| test(mutator, args, |z| Ok(z.is_nan())),
        Numbers::IsZero => |mutator, args| test(mutator, args, |z| Ok(z.is_zero())),
        Numbers::IsPositive => |mutator, args| test(mutator, args, Number::is_positive),
        Numbers::IsNegative => |mutator, args| test(mutator, args, Number::is_negative),
        Numbers::IsOdd => |mutator, args| test(mutator, args, Number::is_odd),
        Numbers::IsEven => |mutator, args| test(mutator, args, |n| Ok(!n.is_odd()?)),
        Numbers::NumberEqual => |mutator, args| chain(mutator, args, Ordering::is_eq, equality),
        Numbers::Less => |mutator, args| chain(mutator, args, Ordering::is_lt, Number::compare),
        Numbers::Greater => |mutator, args| chain(mutator, args, Ordering::is_gt, Number::compare),
        Numbers::LessOrEqual => {
            |mutator, args| chain(mutator, args, Ordering::is_le, Number::compare)
        }
        Numbers::GreaterOrEqual => {
            |mutator, args| chain(mutator, args, Ordering::is_ge, Number::compare)
        }
        Numbers::Max => |mutator, args| extreme(mutator, args, i64::max, Number::max),
        Numbers::Min => |mutator, args| extreme(mutator, args, i64::min, Number::min),
        Numbers::Add => add,
        Numbers::Subtract => subtract,
        Numbers::Multiply => multiply,
        Numbers::Divide => divide,
        Numbers::Abs => |mutator, args| unary(mutator, args, Number::abs),
        Numbers::Square => |mutator, args| multiply(mutator, &[args[0]; 2]),
        Numbers::FloorDivide => |mutator, args| pair(mutator, args, Number::floor_divide),
        Numbers::FloorQuotient => floor_quotient,
        Numbers::FloorRemainder => modulo,
        Numbers::Modulo => modulo,
        Numbers::TruncateDivide => |mutator, args| pair(mutator, args, Number::truncate_divide),
        Numbers::TruncateQuotient => quotient,
        Numbers::Quotient => quotient,
        Numbers::TruncateRemainder => remainder,
        Numbers::Remainder => remainder,
        Numbers::Gcd => |mutator, args| fold_from(0, mutator, args, gcd, Number::gcd),
        Numbers::Lcm => |mutator, args| fold_from(1, mutator, args, no_integers, Number::lcm),
        Numbers::Numerator => |mutator, args| unary(mutator, args, Number::numerator),
        Numbers::Denominator => |mutator, args| unary(mutator, args, Number::denominator),
        Numbers::Floor => |mutator, args| unary(mutator, args, |x| x.round(Rounding::Floor)),
        Numbers::Ceiling => |mutator, args| unary(mutator, args, |x| x.round(Rounding::Ceiling)),
        Numbers::Truncate => |mutator, args| unary(mutator, args, |x| x.round(Rounding::Truncate)),
        Numbers::Round => |mutator, args| unary(mutator, args, |x| x.round(Rounding::Nearest)),
        Numbers::Rationalize => |mutator, args| binary(mutator, args, Number::rationalize),
        Numbers::Exp => |mutator, args| unary(mutator, args, Number::exp),
        Numbers::Log => |mutator, args| one_or_two(mutator, args, Number::log, Number::log_in_base),
        Numbers::Sin => |mutator, args| unary(mutator, args, Number::sin),
        Numbers::Cos => |mutator, args| unary(mutator, args, Number::cos),
        Numbers::Tan => |mutator, args| unary(mutator, args, Number::tan),
        Numbers::Asin => |mutator, args| unary(mutator, args, |z| Ok(z.asin())),
        Numbers::Acos => |mutator, args| unary(mutator, args, |z| Ok(z.acos())),
        Numbers::Atan => |mutator, args| one_or_two(mutator, args, Number::atan, Number::atan2),
        Numbers::Sqrt => |mutator, args| unary(mutator, args, Number::sqrt),
        Numbers::ExactIntegerSqrt => {
            |mutator, args| pair(mutator, args, |n, _| n.exact_integer_sqrt())
        }
        Numbers::Expt => expt,
        Numbers::MakeRectangular => |mutator, args| binary(mutator, args, Number::rectangular),
        Numbers::MakePolar => |mutator, args| binary(mutator, args, Number::polar),
        Numbers::RealPart => |mutator, args| part(mutator, args, 0),
        Numbers::ImagPart => |mutator, args| part(mutator, args, 1),
        Numbers::Magnitude => |mutator, args| unary(mutator, args, Number::magnitude),
        Numbers::Angle => |mutator, args| unary(mutator, args, |z| Ok(z.angle())),
        Numbers::Exact => |mutator, args| unary(mutator, args, Number::exact),
        Numbers::InexactToExact => |mutator, args| unary(mutator, args, Number::exact),
        Numbers::Inexact => |mutator, args| unary(mutator, args, |z| Ok(z.inexact())),
        Numbers::ExactToInexact => |mutator, args| unary(mutator, args, |z| Ok(z.inexact())),
        Numbers::NumberToString => number_to_string,
        Numbers::StringToNumber => string_to_number,
        Numbers::BitwiseAnd => {
            |mutator, args| fold_from(-1, mutator, args, |a, b| Some(a & b), Number::bitwise_and)
        }
        Numbers::BitwiseIor => {
            |mutator, args| fold_from(0, mutator, args, |a, b| Some(a | b), Number::bitwise_ior)
        }
        Numbers::BitwiseXor => {
            |mutator, args| fold_from(0, mutator, args, |a, b| Some(a ^ b), Number::bitwise_xor)
        }
        Numbers::BitwiseNot => {
            |mutator, args| fold_from(-1, mutator, args, |a, b| Some(a ^ b), Number::bitwise_xor)
        }
        Numbers::ArithmeticShift => arithmetic_shift,
        Numbers::IsBitSet => {
            |_, args| Ok(args[1].has_bit(narrow(args[0]).unwrap_or(usize::MAX)).into())
        }
        Numbers::BitCount => |mutator, args| unary(mutator, args, Number::bit_count),
        Numbers::IntegerLength => |mutator, args| unary(mutator, args, Number::integer_length),
    }
}

fn equality(a: &Number, b: &Number) -> Result<Option<Ordering>, NumberError> {
    Ok(a.equals(b).then_some(Ordering::Equal))
}

fn extreme(
    mutator: &mut Mutator,
    args: &[Value],
    integers: impl Fn(i64, i64) -> i64,
    numbers: fn(&Number, &Number) -> Computed,
) -> Outcome {
    // A lone argument is compared with itself, which checks that it is real.
    let args = if let [only] = args { &[*only; 2] } else { args };
    fold(mutator, args, |a, b| Some(integers(a, b)), no_floats, numbers)
}

fn part(mutator: &mut Mutator, args: &[Value], index: usize) -> Outcome {
    match args[0].as_slots(Kind::Complex) {
        Some(parts) => Ok(parts[index].get()),
        None => unary(mutator, args, |real| Ok(real.parts()[index].clone())),
    }
}

fn add(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    match args {
        [] => mutator.heap.integer(0),
        _ => complexes(mutator, args, |a, b| a + b).unwrap_or_else(|| {
            fold(mutator, args, i64::checked_add, |a, b| Some(a + b), Number::add)
        }),
    }
}

fn subtract(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    match args {
        [_] => unary(mutator, args, |z| Ok(z.negate())),
        _ => complexes(mutator, args, |a, b| a - b).unwrap_or_else(|| {
            fold(mutator, args, i64::checked_sub, |a, b| Some(a - b), Number::subtract)
        }),
    }
}

fn multiply(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    match args {
        [] => mutator.heap.integer(1),
        _ => complexes(mutator, args, |a, b| a * b).unwrap_or_else(|| {
            fold(mutator, args, i64::checked_mul, |a, b| Some(a * b), Number::multiply)
        }),
    }
}

fn divide(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    match args {
        [_] => unary(mutator, args, |z| Number::Integer(1).divide(z)),
        _ => fold(mutator, args, no_integers, |a, b| Some(a / b), Number::divide),
    }
}

fn quotient(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    fold(mutator, args, i64::checked_div, no_floats, |a, b| a.truncate_divide(b).map(|[q, _]| q))
}

fn remainder(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    fold(mutator, args, i64::checked_rem, no_floats, |a, b| a.truncate_divide(b).map(|[_, r]| r))
}

/// Euclidean division is floor division when the divisor is positive.
fn floor_quotient(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let integers = |a: i64, b| (b > 0).then(|| a.div_euclid(b));
    fold(mutator, args, integers, no_floats, |a, b| a.floor_divide(b).map(|[q, _]| q))
}

fn modulo(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let integers = |a: i64, b| (b > 0).then(|| a.rem_euclid(b));
    fold(mutator, args, integers, no_floats, |a, b| a.floor_divide(b).map(|[_, r]| r))
}

/// A result is computed outside the heap, where no limit applies. So if it may be far larger than
/// its operands, this checks beforehand that the heap has room for it.
fn check_growth(
    mutator: &Mutator,
    operand: Value,
    count: Option<usize>,
    bits: fn(&Number, usize) -> Computed<usize>,
) -> Result<(), Failure> {
    let Some(count) = count.filter(|&count| count >= 64 || operand.is_pointer()) else {
        return Ok(());
    };
    // If the result is too large for any heap, `bits` fails, and the operation itself will refuse.
    mutator.heap.check_room(bits(&number(operand)?, count).unwrap_or(0) / 8)
}

fn arithmetic_shift(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let distance = args[1].as_fixnum().and_then(|count| count.try_into().ok());
    check_growth(mutator, args[0], distance, Number::bits_after_shift)?;
    fold(mutator, args, shift, no_floats, Number::arithmetic_shift)
}

fn expt(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let count = args[1].as_fixnum().map(|count| count.unsigned_abs() as usize);
    check_growth(mutator, args[0], count, Number::bits_of_power)?;
    let is_fixnum_power = args[0].as_fixnum().is_some() && count.is_some_and(|count| count < 1024);
    if is_fixnum_power || args.iter().any(|operand| operand.as_flonum().is_some()) {
        let integers = |a: i64, b: i64| a.checked_pow(b.try_into().ok()?);
        return fold(mutator, args, integers, no_floats, Number::expt);
    }
    // Even modest operands may have a huge power.
    let (base, exponent) = (number(args[0])?, number(args[1])?);
    let power = mutator.calculate_in_time(|| base.expt(&exponent));
    lift::store(mutator, power)
}

fn gcd(mut a: i64, mut b: i64) -> Option<i64> {
    while b != 0 {
        (a, b) = (b, a.checked_rem(b)?);
    }
    a.checked_abs()
}

fn shift(integer: i64, count: i64) -> Option<i64> {
    match count {
        ..0 => Some(integer >> count.unsigned_abs().min(63)),
        0..63 => integer.checked_mul(1 << count),
        _ => None,
    }
}

/// Folds an operation on integers, starting from `first`.
#[inline]
fn fold_from(
    first: i64,
    mutator: &mut Mutator,
    args: &[Value],
    integers: impl Fn(i64, i64) -> Option<i64>,
    numbers: fn(&Number, &Number) -> Computed,
) -> Outcome {
    let first = mutator.heap.integer(first)?;
    fold_onto(mutator, first, args, integers, no_floats, numbers)
}

fn one_or_two(
    mutator: &mut Mutator,
    args: &[Value],
    one: fn(&Number) -> Number,
    two: fn(&Number, &Number) -> Computed,
) -> Outcome {
    if args.len() == 1 { unary(mutator, args, |z| Ok(one(z))) } else { binary(mutator, args, two) }
}

fn radix(args: &[Value]) -> Result<u8, Failure> {
    let Some(&radix) = args.get(1) else { return Ok(10) };
    match radix.as_fixnum() {
        Some(radix @ 2..=36) => Ok(radix as u8),
        _ => Err(Failure::expected("a radix from 2 to 36", radix)),
    }
}

fn number_to_string(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let (number, radix) = (number(args[0])?, radix(args)?);
    mutator.heap.check_room(number.bits() / radix.ilog2() as usize * size_of::<char>())?;
    let text = if number.is_modest() {
        number.in_radix(radix).to_string()
    } else {
        mutator
            .calculate_in_time(|| number.to_text(radix))
            .map_err(|error| refusal(mutator, &error))?
    };
    mutator.heap.string_from(&text)
}

fn string_to_number(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let (text, radix) = (encode(&mutator.interrupts, string(&args[0])?)?, radix(args)?.into());
    let parse = || Number::parse(&text, radix);
    match if Number::is_modest_text(&text) { parse() } else { mutator.calculate_in_time(parse) } {
        Ok(Some(number)) => mutator.heap.number(&number),
        Ok(None) | Err(NumberError::Expected(..) | NumberError::DivisionByZero) => Ok(Value::FALSE),
        Err(error) => Err(refusal(mutator, &error)),
    }
}
