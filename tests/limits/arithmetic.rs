//! Compiled arithmetic where fixnums end, against `i128`, and where floats end.

use proptest::prelude::*;
use segue::{Engine, Value};

fn near_a_boundary() -> impl Strategy<Value = i128> {
    (prop_oneof![0..4_u32, 28..34_u32, 58..63_u32], -2..=2_i128, prop_oneof![Just(1), Just(-1)])
        .prop_map(|(power, step, sign)| ((1 << power) + step) * sign)
}

fn floor_remainder(a: i128, b: i128) -> Option<i128> {
    Some((a.checked_rem(b)? + b) % b)
}

type Definition = fn(i128, i128) -> Option<i128>;

const OPERATIONS: [(&str, Definition); 16] = [
    ("(+ a b)", i128::checked_add),
    ("(- a b)", i128::checked_sub),
    ("(* a b)", i128::checked_mul),
    ("(- a)", |a, _| Some(-a)),
    ("(abs a)", |a, _| Some(a.abs())),
    ("(- (+ a b) b)", |a, _| Some(a)),
    ("(quotient a b)", i128::checked_div),
    ("(remainder a b)", i128::checked_rem),
    ("(modulo a b)", floor_remainder),
    ("(floor-quotient a b)", |a, b| Some((a - floor_remainder(a, b)?) / b)),
    ("(if (< a b) (max a b) (if (= a b) 0 (min a b)))", |a, b| Some(if a == b { 0 } else { b })),
    ("(bitwise-xor (bitwise-and a b) (bitwise-not a))", |a, b| Some(a & b ^ !a)),
    ("(arithmetic-shift a 3)", |a, _| Some(a << 3)),
    ("(arithmetic-shift a (- (modulo b 64) 32))", |a, b| Some(a << b.rem_euclid(64) >> 32)),
    ("(exact (inexact a))", |a, _| Some(a as f64 as i128)),
    ("(if (< a (inexact b)) 1 0)", |a, b| Some((a < b as f64 as i128).into())),
];

thread_local! {
    static ENGINE: Engine = Engine::new().unwrap();
}

/// Applies a procedure that has these variables as constants, and the others as parameters.
fn compiled(forms: &str, constants: &str, parameters: &str, arguments: &str) -> String {
    let procedure = format!("(lambda ({parameters}) (let ({constants}) (list {forms})))");
    ENGINE.with(|engine| {
        let [procedure, arguments]: [Value; 2] =
            [procedure, format!("'({arguments})")].map(|text| engine.eval(&text).unwrap());
        let results = engine.call::<Value>(&engine.get("apply").unwrap(), (procedure, arguments));
        engine.write(results.unwrap()).unwrap()
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]

    #[test]
    fn inline_code_agrees_whichever_operands_are_constant(a in near_a_boundary(), b in near_a_boundary()) {
        let results = OPERATIONS.map(|(_, it)| it(a, b).map_or("error".into(), |n| n.to_string()));
        let expected = format!("({})", results.join(" "));
        let forms = OPERATIONS.map(|(form, _)| format!("(guard (e (#t 'error)) {form})")).join(" ");
        prop_assert_eq!(&compiled(&forms, "", "a b", &format!("{a} {b}")), &expected);
        prop_assert_eq!(&compiled(&forms, &format!("(a {a})"), "b", &b.to_string()), &expected);
        prop_assert_eq!(&compiled(&forms, &format!("(b {b})"), "a", &a.to_string()), &expected);
    }
}

#[test]
fn inline_and_folded_code_keep_an_exact_operand_that_is_no_float() {
    // `f` is known to be a float, even when `b` is not known.
    let forms = "(let ((f (* 1.0 b))) (list (* a f) (/ f a) (- a f) (< f a)))";
    for (a, b, expected) in [
        ("#e2e308", "1e308", "((+inf.0 0.5 1.0e308 #t))"),
        ("#e1e400", "0.0", "((0.0 0.0 +inf.0 #t))"),
        ("#e1e-400", "+inf.0", "((+inf.0 +inf.0 -inf.0 #f))"),
        ("#e-1e-400", "0.0", "((-0.0 -0.0 -0.0 #f))"),
    ] {
        assert_eq!(compiled(forms, "", "a b", &format!("{a} {b}")), expected);
        assert_eq!(compiled(forms, &format!("(a {a})"), "b", b), expected);
        assert_eq!(compiled(forms, &format!("(b {b})"), "a", a), expected);
        assert_eq!(compiled(forms, &format!("(a {a}) (b {b})"), "", ""), expected);
    }
}
