//! The number primitives as a program calls them.

use proptest::prelude::*;

use crate::datum::reader::Text;
use crate::datum::{Number, Style};
use crate::primitive::{Family, Primitive};
use crate::runtime::failure::Cause;
use crate::runtime::primitives::{Function, definition};
use crate::runtime::{Runtime, Value};

fn primitives() -> impl Iterator<Item = Primitive> {
    Primitive::all().filter(|each| matches!(each.family(), Family::Numbers(_)))
}

fn named(name: &str) -> Function {
    definition(primitives().find(|each| each.name() == name).unwrap())
}

/// The value or the error of a call such as `+ 1 2`.
fn call(rt: &mut Runtime, text: &str) -> String {
    let form =
        rt.heap.read(Text::new(&format!("({text})")), &mut false).unwrap().to_elements().unwrap();
    let function = named(&rt.brief(form[0]));
    match function(rt, &form[1..]).map_err(|failure| *failure.0) {
        Ok(value) => rt.show(value, Style::Write),
        Err(Cause::Error { message, irritants, .. }) => {
            irritants.iter().fold(message, |text, &irritant| text + " " + &rt.brief(irritant))
        }
        Err(cause) => format!("{cause:?}"),
    }
}

#[test]
fn calls_give_what_the_report_says() {
    let cases = r#"+ => 0; * => 1; + -0.0 => -0.0; - 0.0 => -0.0; / 4 => 1/4; - 10 1 2.5 => 6.5
        / 1. 0 => +inf.0; / 6 3 2 => 1; * 0 1.5 => 0.0; square 1/2 => 1/4; / 0 => division by zero
        < 1 2 3 => #t; < 1 3 2 => #f; = 1 1. 1+0.i => #t; >= +nan.0 +nan.0 => #f; < 1 => #t
        max 1 2. 3 => 3.0; min 1 => 1; gcd => 0; gcd -4 => 4; gcd 12 -18 => 6; lcm 4 6. => 12.0
        %floor/ -5 2 => #<values -3 1>; %truncate/ -5. 2 => #<values -2.0 -1.0>; modulo 5 -3 => -1
        %exact-integer-sqrt 17 => #<values 4 1>; expt 2 64 => 18446744073709551616; expt 2 -1 => 1/2
        integer? 2. => #t; integer? a => #f; rational? +inf.0 => #f; real? 1+0.i => #f
        exact-integer? 2. => #f; even? 4. => #t; odd? -3 => #t; nan? 1+nan.0i => #t
        number->string -255 16 => "-ff"; number->string .75 2 => "0.11"; string->number "11" 2 => 3
        string->number "1/0" => #f; string->number "" => #f; log 8 2 => 3.0; atan 0 1 => 0.0
        bitwise-and => -1; bitwise-not 5 => -6; bitwise-xor 1 3 7 => 5; arithmetic-shift -5 -99 => -1
        + a => expected a number, got a; < 2 1 b => expected a number, got b
        < +i => expected a real number, got +i; odd? 1.5 => expected an integer, got 1.5
        exact +nan.0 => expected a finite number, got +nan.0; modulo 1 0 => division by zero
        bitwise-and 1. => expected an exact integer, got 1.0
        number->string 1 37 => expected a radix from 2 to 36, got 37"#;
    let rt = &mut Runtime::for_test();
    for case in cases.split([';', '\n']) {
        let (text, expected) = case.split_once(" => ").unwrap();
        assert_eq!(call(rt, text), expected, "{text}");
    }
}

#[test]
fn no_operand_makes_a_primitive_panic() {
    let operands = "0 1 -1 2 -2 1152921504606846975 -1152921504606846976 -9223372036854775808 \
        #e1e400 #e-1e-400 1/2 -7/3 1/1152921504606846975 0. -0. 2. -1.5 1e308 5e-324 +inf.0 -inf.0 \
        +nan.0 +i -1-i 1/2+3i 0.+0.i +inf.0+nan.0i 1.5-2.i";
    let rt = &mut Runtime::for_test();
    for name in primitives().map(Primitive::name) {
        for a in operands.split(' ') {
            for b in operands.split(' ') {
                assert_ne!(call(rt, &format!("{name} {a} {b}")), "OutOfMemory", "{name} {a} {b}");
            }
        }
    }
}

fn near_the_fixnum_limit() -> impl Strategy<Value = i64> {
    (prop_oneof![0..7_u32, 29..32_u32, 59..62_u32], -2..=2_i64, prop_oneof![Just(1_i64), Just(-1)])
        .prop_map(|(power, step, sign)| ((1 << power) + step) * sign)
}

proptest! {
    #[test]
    fn short_cuts_agree_with_the_tower(a in near_the_fixnum_limit(), b in near_the_fixnum_limit()) {
        let rt = &mut Runtime::for_test();
        let (x, y) = (Number::Integer(a), Number::Integer(b));
        let args = [rt.heap.integer(a).unwrap(), rt.heap.integer(b).unwrap()];
        for (name, expected) in [
            ("+", x.add(&y)),
            ("-", x.subtract(&y)),
            ("*", x.multiply(&y)),
            ("gcd", x.gcd(&y)),
            ("quotient", x.truncate_divide(&y).map(|[q, _]| q)),
            ("remainder", x.truncate_divide(&y).map(|[_, r]| r)),
            ("floor-quotient", x.floor_divide(&y).map(|[q, _]| q)),
            ("modulo", x.floor_divide(&y).map(|[_, r]| r)),
            ("bitwise-xor", x.bitwise_xor(&y)),
        ] {
            let function = named(name);
            let result = function(rt, &args).ok();
            prop_assert_eq!(result.and_then(Value::as_number), expected.clone().ok(), "{}", name);
            if let Ok(Number::Integer(integer)) = expected {
                prop_assert_eq!(result.filter(|value| !value.is_pointer()), Value::fixnum(integer));
            }
        }
    }
}
