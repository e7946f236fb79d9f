//! The host's objects: their names, their identity, and loans of them.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use segue::native::{Mark, Outcome, let_ec};
use segue::{Engine, ErrorKind, Lent, Value, lend, lend_mut};

use super::{engine, show};
use crate::common::call_back;

struct Player(i32);

#[test]
fn host_data_prints_the_name_of_its_type() {
    let engine = engine();
    let all = (Rc::new(Player(0)), Rc::new(RefCell::new(vec![(Player(0), String::new())])));
    assert_eq!(engine.write(all).unwrap(), "(#<Player> #<Vec<(Player, String)>>)");
    assert_eq!(lend("text", |text| engine.write(text)).unwrap(), "#<lent str>");
}

#[test]
fn the_same_object_is_always_the_same_value() {
    let (engine, players) = (engine(), Vec::from_iter((0..300).map(|n| Rc::new(Player(n)))));
    let all = players.clone();
    engine.define_function("player", move |_, (n,): (usize,)| Ok(all[n].clone())).unwrap();
    let text = "(define table (make-hash-table eq?))
                (for-each (lambda (n) (hash-table-set! table (player n) n)) (iota 150 0 2))";
    engine.eval::<()>(text).unwrap();
    for _ in 0..3 {
        engine.collect().unwrap();
        let text = "(map (lambda (n) (hash-table-ref/default table (player n) #f)) (iota 300))";
        let found: Vec<Option<i32>> = engine.eval(text).unwrap();
        assert_eq!(found, Vec::from_iter((0..300).map(|n| (n % 2 == 0).then_some(n))));
    }
    // Remembering an object's value keeps neither alive.
    engine.define("table", false).unwrap();
    engine.collect().unwrap();
    assert!(players.iter().all(|player| Rc::strong_count(player) == 2));
    assert_eq!(engine.eval::<Rc<Player>>("(player 8)").unwrap().0, 8);
}

/// With `score`, `bump!`, and `while-reading` and `while-changing`, which call a thunk.
fn engine_for_players() -> Engine {
    let engine = engine();
    type One = (Lent<Player>,);
    type Two = (Lent<Player>, Value);
    engine.define_function("score", |_, (it,): One| it.with(|it| it.0)).unwrap();
    engine.define_function("bump!", |_, (it,): One| it.with_mut(|it| it.0 += 1)).unwrap();
    let reading = |engine: &Engine, (it, f): Two| it.with(|_| engine.call::<Value>(&f, ()))?;
    engine.define_function("while-reading", reading).unwrap();
    let changing = |engine: &Engine, (it, f): Two| it.with_mut(|_| engine.call::<Value>(&f, ()))?;
    engine.define_function("while-changing", changing).unwrap();
    engine
}

#[test]
fn lent_data_is_usable_only_until_the_loan_ends() {
    let (engine, mut player) = (engine_for_players(), Player(1));
    let script = engine.eval("(define kept #f) (lambda (it) (set! kept it) (bump! it) (score it))");
    let script: Value = script.unwrap();
    assert_eq!(lend_mut(&mut player, |it| engine.call::<i32>(&script, (it,))).unwrap(), 2);
    let ended = "this Player was lent for a call that has ended";
    assert_eq!(show(&engine, "(score kept)"), format!("error: score: {ended}"));
    // A later loan of the same data does not revive it.
    let again = lend_mut(&mut player, |_| show(&engine, "(bump! kept)"));
    assert_eq!((again, player.0), (format!("error: bump!: {ended}"), 2));

    let refused = lend(&player, |it| engine.call::<i32>(&script, (it,))).unwrap_err();
    assert_eq!(refused.to_string(), "bump!: this Player was lent only for reading");
    assert!(show(&engine, "(score 5)").contains("expected lent data of the type"));
}

#[test]
fn a_panic_ends_a_loan() {
    let mut kept = None;
    let lending = || {
        lend(&Player(1), |it| {
            kept = Some(it);
            panic!("during the loan")
        })
    };
    assert!(catch_unwind(AssertUnwindSafe(lending)).is_err());
    assert_eq!(kept.unwrap().with(|it| it.0).unwrap_err().kind(), ErrorKind::Misuse);
}

#[test]
fn a_script_cannot_alias_data_that_is_being_changed() {
    let engine = engine_for_players();
    lend_mut(&mut Player(1), |it| {
        engine.define("it", it).unwrap();
        assert_eq!(show(&engine, "(while-reading it (lambda () (score it)))"), "1");
        for text in [
            "(while-reading it (lambda () (bump! it)))",
            "(while-changing it (lambda () (score it)))",
        ] {
            assert!(show(&engine, text).ends_with("this Player is already in use"), "{text}");
        }
        assert_eq!(show(&engine, "(bump! it) (score it)"), "2");
    });
}

#[test]
fn frames_that_lend_or_use_lent_data_cannot_be_suspended() {
    let engine = engine_for_players();
    engine
        .define_suspendable("using", |caller, (it, f): (Lent<Player>, Value)| {
            it.with(|_| call_back::<()>(caller, &f, ()))?
        })
        .unwrap();
    engine
        .define_suspendable("lending", |caller, (f,): (Value,)| {
            lend(&Player(0), |_| call_back::<()>(caller, &f, ()))
        })
        .unwrap();
    engine
        .define_suspendable("twice", |caller, (f,): (Value,)| {
            Ok(call_back::<i32>(caller, &f, ())? + call_back::<i32>(caller, &f, ())?)
        })
        .unwrap();
    let refusal = "a function cannot be suspended while it lends data or uses lent data";
    lend(&Player(1), |it| {
        engine.define("it", it).unwrap();
        for text in ["(reset (using it (lambda () (shift k k))))", "(lending list)"] {
            assert!(show(&engine, text).ends_with(refusal), "{text}");
        }
        // A loan outside the function is no obstacle, even if it ends meanwhile.
        engine.eval::<()>("(define k (reset (twice (lambda () (shift k k)))))").unwrap();
    });
    assert_eq!(show(&engine, "((k 1) 2)"), "3");

    let Outcome::Returned(live) = let_ec(|mark: Mark<_>| {
        let lending = lend(&(), |_| mark.is_live());
        let using = lend(&(), |it| {
            let Outcome::Returned(live) = let_ec(move |own: Mark<_>| it.with(|()| own.is_live()));
            live.unwrap()
        });
        [lending, using, mark.is_live()]
    });
    assert_eq!(live, [false, false, true]);
}
