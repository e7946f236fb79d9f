//! Evaluating, defining, and values on their way in and out.

use std::cell::Cell;
use std::rc::Rc;

use segue::{
    Continuation, Engine, ErrorKind, IntoScheme, Pair, Result, Symbol, Value, Values, Vector,
};

use super::{engine, show};

#[test]
fn values_survive_the_round_trip() {
    let engine = engine();
    macro_rules! check {
        ($($type:ty: $value:expr => $written:literal,)*) => {$(
            let value: $type = $value;
            assert_eq!(engine.write(value.clone()).unwrap(), $written);
            assert_eq!(engine.convert::<$type>(value.clone()).unwrap(), value);
        )*};
    }
    check! {
        bool: false => "#f",
        char: 'λ' => "#\\λ",
        i8: -128 => "-128",
        i64: i64::MIN => "-9223372036854775808",
        u64: u64::MAX => "18446744073709551615",
        i128: i128::MIN => "-170141183460469231731687303715884105728",
        f64: -0.5 => "-0.5",
        String: "naïve \"x\"".into() => "\"naïve \\\"x\\\"\"",
        Symbol: Symbol("two words".into()) => "|two words|",
        Box<[u8]>: [1, 255].into() => "#u8(1 255)",
        Vec<Option<String>>: vec![Some("a".into()), None] => "(\"a\" #f)",
        Vec<Pair<Symbol, f64>>: vec![Pair(Symbol("x".into()), 1.5)] => "((x . 1.5))",
        Vector<(i32, Vec<u8>)>: Vector(vec![(1, vec![]), (2, vec![3])]) => "#((1 ()) (2 (3)))",
    }
}

#[test]
fn a_value_of_the_wrong_type_says_what_was_expected() {
    let engine = engine();
    let said =
        |error: segue::Error| (error.kind() == ErrorKind::Conversion).then(|| error.to_string());
    let errors = [
        engine.eval::<u8>("256").unwrap_err(),
        engine.eval::<i64>("1.0").unwrap_err(),
        engine.eval::<f64>("1+2i").unwrap_err(),
        engine.eval::<(i64, i64)>("(values 1 2 3)").unwrap_err(),
        engine.eval::<Vec<i64>>("(circular-list 1)").unwrap_err(),
        engine.eval::<Continuation>("car").unwrap_err(),
        engine.eval::<Rc<u8>>("(current-output-port)").unwrap_err(),
    ];
    assert_eq!(
        errors.map(|error| said(error).unwrap()),
        [
            "expected an integer that fits u8, got 256",
            "expected an integer that fits i64, got 1.0",
            "expected a real number, got 1+2i",
            "expected a list of 2, got #<values 1 2 3>",
            "expected a list, got #0=(1 . #0#)",
            "expected a continuation, got #<procedure car>",
            "expected host data of the type u8, got #<output port>",
        ]
    );
}

#[test]
fn several_values_go_both_ways() {
    let engine = engine();
    assert_eq!(engine.eval::<(i64, String)>("(values 1 \"a\")").unwrap(), (1, "a".into()));
    engine.define_function("none", |_, ()| Ok(Values(()))).unwrap();
    engine.define_function("all", |_, all: Vec<Value>| Ok(Values(all))).unwrap();
    assert_eq!(show(&engine, "(call-with-values none list)"), "()");
    assert_eq!(show(&engine, "(call-with-values (lambda () (apply all (iota 20))) +)"), "190");
}

#[test]
fn any_number_of_arguments_can_be_passed() {
    let (engine, numbers) = (engine(), || (0..).map(|n: i64| n.to_string()));
    let list = engine.get("list").unwrap();
    for count in (0..10).chain([300]) {
        let arguments: Vec<_> = numbers().take(count).collect();
        assert_eq!(engine.call::<Vec<String>>(&list, arguments.clone()).unwrap(), arguments);
    }
}

#[test]
fn held_values_follow_their_objects() {
    let engine = engine();
    let held: Vec<Value> = (0..500).map(|n| engine.value(vec![n.to_string()]).unwrap()).collect();
    let kept: Vec<_> = held.into_iter().step_by(7).collect();
    engine.eval::<()>("(map list (iota 1000))").unwrap();
    engine.collect().unwrap();
    for (index, value) in kept.iter().enumerate() {
        assert_eq!(engine.convert::<Vec<String>>(value).unwrap(), [(7 * index).to_string()]);
    }
    assert!(kept[0] == kept[0].clone() && kept[0] != engine.value(vec!["0"]).unwrap());
}

#[test]
fn a_definition_reaches_code_from_before_and_after() {
    let engine = engine();
    engine.eval::<()>("(define (twice) (* 2 rate))").unwrap();
    for rate in [2, 5] {
        engine.define("rate", rate).unwrap();
        assert_eq!(engine.eval::<(i64, i64)>("(list rate (twice))").unwrap(), (rate, 2 * rate));
    }
    engine.eval::<()>("(set! rate 'high)").unwrap();
    assert_eq!(engine.get::<Symbol>("rate").unwrap().0, "high");
    engine.define("if", "shadowed").unwrap();
    assert_eq!(show(&engine, "if"), "\"shadowed\"");
    let error = engine.get::<Value>("twise").unwrap_err();
    assert_eq!(error.to_string(), "unbound variable: twise; did you mean `twice`?");
}

#[test]
fn host_data_keeps_its_type_and_is_dropped_when_unreachable() {
    let (engine, counter) = (engine(), Rc::new(Cell::new(0)));
    engine.define("counter", counter.clone()).unwrap();
    engine
        .define_function("bump", |_, (it,): (Rc<Cell<i32>>,)| Ok(it.replace(it.get() + 1)))
        .unwrap();
    assert_eq!(
        show(&engine, "(list (bump counter) (bump counter) bump)"),
        "(0 1 #<procedure bump>)"
    );
    assert!(engine.get::<Rc<Cell<u32>>>("counter").is_err());
    engine.define("counter", false).unwrap();
    engine.collect().unwrap();
    assert_eq!((counter.get(), Rc::strong_count(&counter)), (2, 1));
}

#[test]
fn a_continuation_is_extended_many_times_and_from_inside_itself() {
    let engine = engine();
    let k: Continuation = engine
        .eval("(let/ec e (parameterize () (map (lambda (x) (if (= x 2) ((suspend (d e) d)) x)) '(1 2 3))))")
        .unwrap();
    for n in 0..20 {
        let thunk = engine.function("n", move |_, ()| Ok(n)).unwrap();
        assert_eq!(k.extend::<Vec<i64>>(&engine, thunk).unwrap(), [1, n, 3]);
    }
    let (inner, zero) = (k.clone(), engine.function("zero", |_, ()| Ok(0)).unwrap());
    let again = engine.function("again", move |engine, ()| inner.extend::<Value>(engine, &zero));
    let nested: Value = k.extend(&engine, again.unwrap()).unwrap();
    assert_eq!(engine.write(nested).unwrap(), "(1 (1 0 3) 3)");
}

#[test]
fn a_value_cannot_cross_to_another_engine() {
    struct Smuggled(Value);
    impl IntoScheme for Smuggled {
        fn into_scheme(self, _: &Engine) -> Result<Value> {
            Ok(self.0)
        }
    }
    let (first, second) = (engine(), engine());
    let list: Value = second.get("list").unwrap();
    let foreign: Vec<Value> = first.eval("(list \"text\" 'symbol 1.5 car)").unwrap();
    drop(first);
    for value in foreign {
        let copy = value.clone();
        let give = second.function("give", move |_, ()| Ok(copy.clone())).unwrap();
        let errors = [
            second.call::<()>(&value, ()).unwrap_err(),
            second.call::<()>(&list, (&value,)).unwrap_err(),
            second.call::<()>(&list, (vec![Pair(1, Smuggled(value.clone()))],)).unwrap_err(),
            second.convert::<String>(&value).unwrap_err(),
            second.define("x", &value).unwrap_err(),
            second.call::<()>(&give, ()).unwrap_err(),
        ];
        assert!(
            errors.iter().all(|error| error.to_string().ends_with("belongs to another engine"))
        );
    }
}

#[test]
fn engines_on_several_threads_share_nothing() {
    let threads = (0..4).map(|own| {
        std::thread::spawn(move || {
            let engine = engine();
            engine.define("own", own).unwrap();
            engine.eval::<i64>(
                "(apply + (map (lambda (n) (reset (* own (shift k (k n))))) (iota 100)))",
            )
        })
    });
    let threads: Vec<_> = threads.collect();
    let sums = threads.into_iter().map(|thread| thread.join().unwrap().unwrap());
    assert_eq!(Vec::from_iter(sums), [0, 4950, 9900, 14850]);
}

#[test]
fn one_engine_can_call_another() {
    let (outer, inner) = (engine(), engine());
    outer.define_function("ask", move |_, (text,): (String,)| inner.eval::<i64>(&text)).unwrap();
    assert_eq!(show(&outer, "(+ 1 (ask \"(* 6 7)\"))"), "43");
    assert_eq!(show(&outer, "(ask \"(raise 'x)\")"), "error: ask: uncaught exception: x");
}
