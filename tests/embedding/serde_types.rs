//! `Serde`.

use std::collections::BTreeMap;
use std::fmt::Debug;

use segue::{ErrorKind, Serde};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::copies::{assert_too_much, small_engine};
use super::engine;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Order {
    Wait,
    Say(String),
    Move(i32, i32),
    Aim { angle: f64 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Id(u128);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Robot {
    name: String,
    armed: Option<bool>,
    orders: Vec<Order>,
}

/// `serde` reads this without telling the deserializer what it wants.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Any {
    Nothing,
    Truth(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    Sequence(Vec<Any>),
    Map(BTreeMap<String, Any>),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Built {
        #[serde(flatten)]
        robot: Robot,
    },
}

#[track_caller]
fn round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(
    engine: &segue::Engine,
    data: T,
    written: &str,
) {
    let value = engine.value(Serde(&data)).unwrap();
    assert_eq!(engine.write(&value).unwrap(), written);
    assert_eq!(engine.convert::<Serde<T>>(&value).unwrap().0, data);
}

fn robot() -> Robot {
    let orders =
        vec![Order::Wait, Order::Say("hi".into()), Order::Move(1, -2), Order::Aim { angle: 0.5 }];
    Robot { name: "R2".into(), armed: Some(false), orders }
}

const ORDERS: &str = r#"#(Wait ((Say . "hi")) ((Move . #(1 -2))) ((Aim (angle . 0.5))))"#;

#[test]
fn every_shape_survives_the_round_trip() {
    let engine = engine();
    round_trip(&engine, robot(), &format!("((name . \"R2\") (armed . #f) (orders . {ORDERS}))"));
    round_trip(
        &engine,
        ((), 'λ', Id(u128::MAX)),
        "#(null #\\λ 340282366920938463463374607431768211455)",
    );
    round_trip(&engine, vec![None, Some(false)], "#(null #f)");
    round_trip(&engine, BTreeMap::from([((1, 2), 3.5_f32)]), "((#(1 2) . 3.5))");
    round_trip(&engine, std::ffi::CString::from(c"ab"), "#u8(97 98)");
}

#[test]
fn types_that_ask_what_a_value_is_survive_it_too() {
    let engine = engine();
    // `serde` makes a map of a struct that has a flattened field, so the keys are strings.
    let fields = r#"("kind" . "Built") ("name" . "R2") ("armed" . #f)"#;
    round_trip(
        &engine,
        Tagged::Built { robot: robot() },
        &format!("({fields} (\"orders\" . {ORDERS}))"),
    );
    let pair = Any::Sequence(vec![Any::Text("a".into()), Any::Integer(-1)]);
    let all = Any::Sequence(vec![
        Any::Nothing,
        Any::Truth(false),
        Any::Float(1.0),
        Any::Sequence(vec![]),
        Any::Map([].into()),
        Any::Sequence(vec![pair]),
        Any::Map([("a".into(), Any::Map([].into()))].into()),
    ]);
    round_trip(&engine, all, r#"#(null #f 1.0 #() () #(#("a" -1)) (("a")))"#);
    let Serde::<Any>(lists) = engine.eval("'((a (1 2) (3)) (b . c))").unwrap();
    assert_eq!(engine.write(Serde(lists)).unwrap(), r#"(("a" . #(#(1 2) #(3))) ("b" . "c"))"#);
}

#[test]
fn a_script_may_use_lists_records_and_hash_tables() {
    let engine = engine();
    let wanted =
        Robot { name: "R2".into(), armed: None, orders: vec![Order::Wait, Order::Move(1, 2)] };
    let text = "(define orders '(\"Wait\" ((Move 1 2))))
                (define-record-type robot (make-robot name orders) robot? (name a) (armed b) (orders c))";
    engine.eval::<()>(text).unwrap();
    for text in [
        "`((name . R2) (unknown . ,car) (orders . ,orders) (name . hidden))",
        "(alist->hash-table `((\"name\" . \"R2\") (orders . ,orders)))",
        "(make-robot \"R2\" orders)",
    ] {
        assert_eq!(engine.eval::<Serde<Robot>>(text).unwrap().0, wanted);
    }
    assert_eq!(engine.eval::<Serde<Vec<u8>>>("#u8(1 2)").unwrap().0, [1, 2]);
}

#[test]
fn an_error_says_where_the_value_is_wrong() {
    let engine = engine();
    for (text, wanted) in [
        ("'((orders))", "missing field `name`"),
        ("'((name . 5))", "name: expected a string, got 5"),
        (
            "'((orders Wait ((Move 1 x))))",
            "orders: element 2: Move: element 2: expected an integer that fits i32, got x",
        ),
        (
            "'((orders ((Move 1 2 3))))",
            "orders: element 1: Move: expected a list of 2, got (1 2 3)",
        ),
        ("'((orders 7))", "orders: element 1: expected a variant of Order, got 7"),
        (
            "'((orders ((Wait) (Wait))))",
            "orders: element 1: expected one variant of Order, got ((Wait) (Wait))",
        ),
    ] {
        let error = engine.eval::<Serde<Robot>>(text).unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Conversion, wanted));
    }
    let long = engine.eval::<Serde<Order>>("(make-string 5000 #\\a)").unwrap_err();
    assert!(long.to_string().len() < 1100);
}

#[test]
fn shared_and_circular_values_meet_a_limit() {
    #[derive(Debug, Deserialize)]
    struct Chain(#[allow(dead_code, reason = "it only recurses")] Option<Box<Chain>>);
    let engine = small_engine();
    assert_too_much::<Serde<Any>>(&engine, "(double 60 vector)");
    assert_too_much::<Serde<Vec<String>>>(&engine, "(make-list 1000 text)");
    assert_too_much::<Serde<Vec<Vec<u8>>>>(&engine, "(make-list 1000 (string->utf8 text))");
    let errors = [
        engine.eval::<Serde<Any>>("'#0=#(#0#)").unwrap_err(),
        engine.eval::<Serde<Any>>("'#0=((a . #0#))").unwrap_err(),
        engine.eval::<Serde<Chain>>("1").unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.to_string(), "a value is nested too deeply: the limit is 128 levels");
    }
}
