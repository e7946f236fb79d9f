//! The tower against known results, and against `i128` where representations meet.

use proptest::prelude::*;

use super::Number::{self, Float, Integer};
use super::{IBig, NumberError, Result, Rounding};

fn number(text: &str) -> Number {
    Number::parse(text, 10).unwrap().unwrap_or_else(|| panic!("{text} is no number"))
}

fn shown(result: Result) -> String {
    result.map_or_else(|error| error.to_string(), |number| number.to_string())
}

/// Each case is `operand -> result`, and commas divide them.
#[track_caller]
fn unary(operation: impl Fn(&Number) -> Result, cases: &str) {
    for (operand, expected) in cases.split(", ").map(|case| case.split_once(" -> ").unwrap()) {
        assert_eq!(shown(operation(&number(operand))), expected, "on {operand}");
    }
}

#[track_caller]
fn binary(operation: impl Fn(&Number, &Number) -> Result, cases: &str) {
    for (operands, expected) in cases.split(", ").map(|case| case.split_once(" -> ").unwrap()) {
        let (a, b) = operands.split_once(' ').unwrap();
        assert_eq!(shown(operation(&number(a), &number(b))), expected, "on {operands}");
    }
}

#[test]
fn notations() {
    let read = |cases| unary(|number| Ok(number.clone()), cases);
    read("+5 -> 5, -0 -> 0, 6/4 -> 3/2, #x-Ff -> -255, #e#b101 -> 5, #o#i17 -> 15.0, #x1e2 -> 482");
    read(".5 -> 0.5, 5. -> 5.0, -0.0 -> -0.0, #i-0 -> -0.0, 1E2 -> 100.0, 1d2 -> 100.0");
    read("1e21 -> 1.0e21, 1e20 -> 100000000000000000000.0, .00015 -> 1.5e-4, 5e-324 -> 5.0e-324");
    read("#e1.25 -> 5/4, #e1e-2 -> 1/100, #i1/4 -> 0.25, #i1/0 -> +inf.0, #b1.1 -> 1.5");
    read("1e999999999999999999999 -> +inf.0, #e0e999999999999 -> 0, -NaN.0 -> +nan.0");
    read("+i -> +i, 1-I -> 1-i, 2+0i -> 2, 1e+1-2e-1i -> 10.0-0.2i, 2@0 -> 2, #x1e+ai -> 30+10i");
    read("+inf.0-inf.0i -> +inf.0-inf.0i, 1/2+.5i -> 0.5+0.5i, #e1.5+2.i -> 3/2+2i");
    let symbols =
        "+ - ... . 1+ -> +a 1/2/3 1/-2 1e 1e+ e1 1.2.3 1_0 --1 i 2i inf.0 #x#x1 #b2 1@ #λ";
    for text in symbols.split(' ') {
        assert_eq!(Number::parse(text, 10), Ok(None), "{text}");
    }
    assert_eq!(Number::parse("1/0", 10), Err(NumberError::DivisionByZero));
}

#[test]
fn arithmetic() {
    binary(Number::add, "1/2 1/2 -> 1, 1/2 .5 -> 1.0, 1+i 1-i -> 2, 1+i .5 -> 1.5+1.0i");
    binary(Number::multiply, "0 1.5 -> 0.0, +i +i -> -1, 2 +inf.0+1.i -> +inf.0+2.0i");
    binary(Number::divide, "1 -3 -> -1/3, 1.0 0 -> +inf.0, 1 0 -> division by zero, 1 +i -> -i");
    binary(Number::divide, "1+2i 3+4i -> 11/25+2/25i, 1e300+1e300i 1e300+1e300i -> 1.0+0.0i");
    binary(Number::divide, "-9223372036854775808 -1 -> 9223372036854775808");
    binary(Number::max, "3 2.5 -> 3.0, 1/2 1/3 -> 1/2, 1 +nan.0 -> +nan.0");
    binary(Number::gcd, "0 0 -> 0, -4 0 -> 4, 0 -4 -> 4, 32 -36. -> 4.0");
    binary(Number::lcm, "0 0 -> 0, 32 -36 -> 288, 0 5 -> 0");
    binary(|a, b| Ok(a.floor_divide(b)?[1].clone()), "-13 4 -> 3, 13. -4 -> -3.0");
    unary(|n| n.round(Rounding::Nearest), "5/2 -> 2, 7/2 -> 4, -5/2 -> -2, 8/3 -> 3, -.5 -> -0.0");
    unary(Number::exact, ".1 -> 3602879701896397/36028797018963968, 1e19 -> 10000000000000000000");
    unary(Number::denominator, "0 -> 1, .75 -> 4.0, 0. -> 1.0, 4. -> 1.0");
    binary(Number::rationalize, "3/10 1/10 -> 1/3, -.3 1/10 -> -0.3333333333333333, 5/2 1/2 -> 2");
    binary(Number::rationalize, "1/4 1 -> 0, 22/7 0 -> 22/7, 3 +inf.0 -> 0.0, +inf.0 3 -> +inf.0");
}

#[test]
fn powers_and_roots() {
    binary(Number::expt, "0 0 -> 1, 0. 0 -> 1.0, 0 1. -> 0.0, 2/3 -2 -> 9/4, 1+i 4 -> -4");
    binary(Number::expt, "8/27 2/3 -> 4/9, 2 .5 -> 1.4142135623730951, 0 -1 -> division by zero");
    binary(
        Number::expt,
        "-1 #e1e30 -> 1, +i #e1e30 -> 1, -1. 9007199254740993 -> -1.0, 0 1+i -> 0",
    );
    unary(Number::sqrt, "9/4 -> 3/2, -4 -> +2i, -4. -> 0.0+2.0i, -3+4i -> 1+2i, 0 -> 0");
    unary(Number::sqrt, "-3.-4.i -> 1.0-2.0i, -1.-0.i -> 0.0+1.0i, -0. -> -0.0");
    unary(Number::sqrt, "#e1e401 -> 3.1622776601683794e200, #e1e-401 -> 3.1622776601683792e-201");
    unary(Number::magnitude, "3-4i -> 5, -1/2 -> 1/2");
    unary(|n| Ok(n.log()), "0 -> -inf.0, -1 -> 0.0+3.141592653589793i");
    binary(Number::log_in_base, "1000 10 -> 3.0, 4096 2 -> 12.0");
    assert!((number("#e1e1000").log().to_f64() - 1000.0 * 10_f64.ln()).abs() < 1e-9);
    for x in [Integer(2), Integer(-2)] {
        for back in [x.asin().sin().unwrap(), x.acos().cos().unwrap()] {
            assert!(back.subtract(&x).unwrap().magnitude().unwrap().to_f64() < 1e-12);
        }
    }
}

/// Each case is `operand ... -> result`, where each part may be off in its last digits.
#[track_caller]
fn roughly(operation: impl Fn(&[Number]) -> Result, cases: &str) {
    for (operands, expected) in cases.split(", ").map(|case| case.split_once(" -> ").unwrap()) {
        let found = operation(&operands.split(' ').map(number).collect::<Vec<_>>()).unwrap();
        let is_close = |(a, b): (&Number, &Number)| {
            a.eqv(b) || b.to_f64().is_normal() && (a.to_f64() / b.to_f64() - 1.0).abs() < 1e-14
        };
        let agrees = found.parts().into_iter().zip(number(expected).parts()).all(is_close);
        assert!(agrees, "{operands} gives {found}, not {expected}");
    }
}

#[test]
fn complex_numbers_at_the_extremes() {
    roughly(|z| z[0].exp(), "710.+1.5i -> 1.5802653829857376e307+inf.0i, +inf.0+0.i -> +inf.0+0.i");
    roughly(|z| Ok(z[0].log()), "1.+1e-10i -> 5e-21+1e-10i, -1.-0.i -> 0.-3.141592653589793i");
    roughly(|z| z[0].sin(), "0.+800.i -> 0.+inf.0i, 1e-10+720.i -> 2.4603504651319077e302+inf.0i");
    roughly(|z| z[0].cos(), "0.+800.i -> +inf.0-0.i");
    roughly(|z| z[0].tan(), "1.-inf.0i -> 0.-1.i");
    roughly(|z| Ok(z[0].acos()), "1e300+1e300i -> .7853981633974483-691.8152486690536i");
    roughly(|z| Ok(z[0].asin()), "1e308 -> 1.5707963267948966-709.889355822726i");
    roughly(|z| z[0].sqrt(), "1.5e308+1.5e308i -> 1.345607733249115e154+5.5736897274590134e153i");
    roughly(|z| z[0].sqrt(), "-1e300-1e-300i -> 0.-1e150i, +nan.0+inf.0i -> +inf.0+inf.0i");
    roughly(|z| z[0].magnitude(), "3e200+4e200i -> 5e200, +nan.0+inf.0i -> +inf.0");
    let product = |z: &[Number]| z[0].multiply(&z[1]);
    roughly(
        product,
        "1e200+1e200i 1e200+1e200i -> 0.+inf.0i, +inf.0+inf.0i 0.+1.i -> -inf.0+inf.0i",
    );
    let quotient = |z: &[Number]| z[0].divide(&z[1]);
    roughly(quotient, "1e308+1e308i 1e308+1e308i -> 1.+0.i, 1e300+0.i 1e-20+1e305i -> 0.-1e-5i");
    roughly(quotient, "1 +inf.0+inf.0i -> 0.-0.i, 1.-1.i 0.+0.i -> +inf.0-inf.0i");
    roughly(|z| z[0].expt(&z[1]), "1e155+0.i -2 -> 1e-310+0.i");
    roughly(|z| Number::polar(&z[0], &z[1]), "+inf.0 0. -> +inf.0+0.i");
}

#[test]
fn the_sign_of_a_zero_chooses_the_side_of_a_cut() {
    let check = |operation: fn(&Number) -> Number, cases: &str| {
        let cases = cases.replace('H', "1.5707963267948966").replace('A', "1.3169578969248166");
        roughly(|z| Ok(operation(&z[0])), &cases.replace('T', ".5493061443340549"));
    };
    check(Number::asin, "2.+0.i -> H+Ai, 2.-0.i -> H-Ai, 2 -> H-Ai, -2 -> -H+Ai");
    check(Number::acos, "2.+0.i -> 0.-Ai, 2.-0.i -> 0.+Ai, 2 -> 0.+Ai");
    check(Number::atan, "0.-2.i -> H-Ti, -0.-2.i -> -H-Ti, -2i -> -H-Ti, +2i -> H+Ti");
}

#[test]
fn exact_operands_beyond_the_range_of_floats() {
    let sum = |x: &[Number]| x[0].add(&x[1]);
    roughly(sum, "#e2e308 -1e308 -> 1e308, #e1e400 -inf.0 -> -inf.0, #e-1e-400 0. -> -0.");
    let product = |x: &[Number]| x[0].multiply(&x[1]);
    roughly(product, "#e1e-400 1e300 -> 1e-100, #e-1e-400 +inf.0 -> -inf.0, #e-1e400 0. -> -0.");
    roughly(product, "#e1e400+1e400i 1e-300+2e-300i -> -1e100+3e100i");
    let quotient = |x: &[Number]| x[0].divide(&x[1]);
    roughly(quotient, "1e300 #e1e400 -> 1e-100, #e1e400 +inf.0 -> 0., 0. #e-1e-400 -> -0.");
    roughly(quotient, "#e1e-400 -0. -> -inf.0, 1e300 #e1e400+1e400i -> 5e-101-5e-101i");
    let power = |x: &[Number]| x[0].expt(&x[1]);
    roughly(power, "#e1e400 .5 -> 1e200, #e1e-400 -.25 -> 1e100, #e-1e400 3. -> -inf.0");
    roughly(
        power,
        "0. #e1e-400 -> 0., #e1e400 0. -> 1., #e-1e400 .25 -> 7.071067811865475e99+7.071067811865475e99i",
    );
    roughly(
        |x| x[0].atan2(&x[1]),
        "#e1e-400 #e1e-400 -> .7853981633974483, 1e300 #e1e400 -> 1e-100",
    );
    roughly(|x| x[0].atan2(&x[1]), "#e1e400 +inf.0 -> 0., #e-1e-400 0. -> -1.5707963267948966");
    roughly(|z| z[0].sqrt(), "#e1e400+1i -> 1e200+5e-201i, #e-1e400-1i -> 5e-201-1e200i");
    roughly(|z| Ok(z[0].log()), "#e1e400+1e400i -> 921.3806107878983+.7853981633974483i");
    roughly(|z| Ok(z[0].asin()), "#e1e400 -> 1.5707963267948966-921.7271843781782i");
    roughly(|z| z[0].sin(), "#e1e400 -> -.9985382319830978, #e-1e30 -> .09011690191213806");
    roughly(|x| Number::polar(&x[0], &x[1]), "#e1e400 1e-300 -> +inf.0+1e100i");
}

#[test]
fn absurd_sizes_are_refused() {
    let huge = number("#e1e12");
    for base in ["7", "-2", "1/2", "1+i"] {
        assert_eq!(number(base).expt(&huge), Err(NumberError::TooLarge));
    }
    assert_eq!(Integer(3).expt(&number("#e1e9")), Err(NumberError::TooLarge));
    assert_eq!(Integer(1).arithmetic_shift(&huge), Err(NumberError::TooLarge));
    assert_eq!(Number::parse("#e1e999999999999", 10), Err(NumberError::ExponentTooLarge));
    assert_eq!(Number::parse("#e1e-100001", 10), Err(NumberError::ExponentTooLarge));
    assert_eq!(number("#e1e100000").bits(), 332_193);
    binary(Number::arithmetic_shift, "0 #e1e30 -> 0, 5 #e-1e30 -> 0, #e-1e30 #e-1e30 -> -1");
}

#[test]
fn comparison_is_exact() {
    let less = |a, b| number(a).compare(&number(b)).unwrap().is_some_and(|order| order.is_lt());
    assert!(less("9007199254740992.", "9007199254740993"));
    assert!(less("9223372036854775807", "9223372036854775808."));
    assert!(less("1/10", ".1") && less("#e1e400", "+inf.0") && less("-inf.0", "#e-1e400"));
    assert!(!less("1/2", "+nan.0") && !less("+nan.0", "1/2"));
    assert!(number("1.+0.i").equals(&Integer(1)) && !Float(0.0).eqv(&Float(-0.0)));
}

/// Integers within a few units of a power of two, where representations change.
fn edgy() -> impl Strategy<Value = i128> {
    let power = prop_oneof![0..4_u32, 30..33_u32, 59..65_u32];
    (power, -2..=2_i128, any::<bool>()).prop_map(|(power, step, negative)| {
        ((1_i128 << power) + step) * if negative { -1 } else { 1 }
    })
}

fn wide(integer: i128) -> Number {
    IBig::from(integer).into()
}

fn any_real() -> impl Strategy<Value = Number> {
    prop_oneof![
        (edgy(), edgy()).prop_filter_map("x/0", |(a, b)| wide(a).divide(&wide(b)).ok()),
        any::<u64>().prop_map(|bits| Float(f64::from_bits(bits))),
        any::<f32>().prop_map(|float| Float(float.into())),
    ]
}

proptest! {
    #[test]
    fn integers_agree_with_i128(a in edgy(), b in edgy(), shift in 0..60_u32) {
        let (x, y) = (wide(a), wide(b));
        prop_assert_eq!(x.add(&y), Ok(wide(a + b)));
        prop_assert_eq!(x.subtract(&y), Ok(wide(a - b)));
        prop_assert_eq!(x.negate(), wide(-a));
        prop_assert_eq!(x.compare(&y), Ok(Some(a.cmp(&b))));
        if let Some(product) = a.checked_mul(b) {
            prop_assert_eq!(x.multiply(&y), Ok(wide(product)));
        }
        if b != 0 {
            let modulo = (a % b + b) % b;
            prop_assert_eq!(x.truncate_divide(&y), Ok([wide(a / b), wide(a % b)]));
            prop_assert_eq!(x.floor_divide(&y), Ok([wide((a - modulo) / b), wide(modulo)]));
        }
        prop_assert_eq!(x.bitwise_and(&y), Ok(wide(a & b)));
        prop_assert_eq!(x.bitwise_ior(&y), Ok(wide(a | b)));
        prop_assert_eq!(x.bitwise_xor(&y), Ok(wide(a ^ b)));
        prop_assert_eq!(x.arithmetic_shift(&Integer(shift.into())), Ok(wide(a << shift)));
        prop_assert_eq!(x.arithmetic_shift(&Integer(-i64::from(shift))), Ok(wide(a >> shift)));
        let unlike_sign = a.max(!a);
        prop_assert_eq!(x.bit_count(), Ok(Integer(unlike_sign.count_ones().into())));
        prop_assert_eq!(x.integer_length(), Ok(Integer((128 - unlike_sign.leading_zeros()).into())));
        prop_assert_eq!(x.to_f64(), a as f64);
    }

    #[test]
    fn text_reads_back(a in any_real(), b in any_real(), radix in prop_oneof![Just(10), 2..=36_u8]) {
        for number in [Number::rectangular(&a, &b).unwrap(), a] {
            let text = number.in_radix(radix).to_string();
            let back = Number::parse(&text, radix.into()).unwrap();
            prop_assert!(back.is_some_and(|back| back.eqv(&number)), "{text}");
        }
    }

    #[test]
    fn floats_survive_exactness(float in any::<f64>()) {
        let exact = Float(float).exact().unwrap();
        prop_assert!(exact.to_f64() == float && exact.equals(&Float(float)));
    }
}
