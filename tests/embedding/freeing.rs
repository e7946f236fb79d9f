//! Code, constants, symbols and definitions are freed when they are unreachable, and no sooner.

use std::rc::Rc;

use segue::{Continuation, Engine, Options, Value};

use super::{engine, show};

/// Frees what can be, and has new code take its place.
fn churn(engine: &Engine) {
    for round in 0..3 {
        engine.collect().unwrap();
        let filler =
            format!("(let ((f (lambda (x) (list x 'filler{round} \"text\" (car '(1)))))) (f f))");
        engine.eval::<()>(&filler).unwrap();
    }
}

#[test]
fn whatever_leads_to_code_keeps_it_and_its_constants() {
    let engine = engine();
    let closure: Value = engine
        .eval("(let ((n (list 0))) (lambda () (cons n '(only-here \"a\" 1.5e300))))")
        .unwrap();
    let slice: Continuation =
        engine.eval("(reset (list 'in-a-frame (shift k k) '#(after)))").unwrap();
    let part: Value =
        engine.eval("(cdr '(read (by the) optimiser 100000000000000000000))").unwrap();
    engine.eval::<()>("(define mail (make-channel))").unwrap();
    engine
        .eval::<()>("(define t (fork (lambda () (list (channel-get mail) 'from-a-thread))))")
        .unwrap();
    churn(&engine);
    let called: Value = engine.call(&closure, ()).unwrap();
    assert_eq!(engine.write(called).unwrap(), "((0) only-here \"a\" 1.5e300)");
    assert_eq!(
        engine.write(slice.extend::<Value>(&engine, 1).unwrap()).unwrap(),
        "(in-a-frame 1 #(after))"
    );
    assert_eq!(engine.write(part).unwrap(), "((by the) optimiser 100000000000000000000)");
    assert_eq!(show(&engine, "(channel-put! mail 1) (join t)"), "(1 from-a-thread)");
}

#[test]
fn a_later_definition_reaches_the_code_that_lacked_it() {
    let engine = engine();
    engine.eval::<()>("(define (early) (late))").unwrap();
    churn(&engine);
    assert_eq!(show(&engine, "(early)"), "error: unbound variable: late");
    assert_eq!(show(&engine, "(define (late) 7) (early)"), "7");
}

#[test]
fn a_macro_keeps_the_hidden_names_and_old_libraries_that_it_mentions() {
    let engine = engine();
    let library = |n| {
        format!(
            "(define-library (a) (export peek get) (import (scheme base))
               (begin (define hidden '({n})) (define (helper) hidden) (define (get) (helper))
                      (define-syntax peek (syntax-rules () ((_) (helper))))))"
        )
    };
    let counter = "(define-syntax define-counter
                     (syntax-rules ()
                       ((_ name) (begin (define count 0)
                                        (define-syntax bump (syntax-rules () ((_) (set! count (+ count 1)))))
                                        (define-syntax name (syntax-rules () ((_) (begin (bump) count))))))))
                   (define-counter next)";
    for text in [&library(1), "(import (prefix (a) old-))", &library(2), counter] {
        engine.eval::<()>(text).unwrap();
    }
    engine.eval::<()>("(define define-counter #f) (define kept (old-get))").unwrap();
    churn(&engine);
    assert_eq!(
        show(&engine, "(import (a)) (list (old-peek) (peek) (next) (next))"),
        "((1) (2) 1 2)"
    );
    assert_eq!(show(&engine, "(eq? kept (old-get))"), "#t");
}

#[test]
fn a_symbol_hashes_alike_after_it_has_been_freed() {
    let engine = engine();
    let hashes = r#"(let ((s (string->symbol "fleeting"))) (list (hash s) (hash-by-identity s)))"#;
    let before = show(&engine, hashes);
    churn(&engine);
    assert_eq!(show(&engine, hashes), before);
}

#[test]
fn host_data_goes_with_the_code_or_the_names_that_held_it() {
    let holders = [
        "(eval `(lambda () ',data))",
        "(eval `(define-syntax m (syntax-rules () ((_) ',data)))) (eval '(define m 0))",
        "(eval `(define-library (l) (export f) (import (segue)) (begin (define (f) ',data))))
         (eval '(define-library (l)))",
        "(define-syntax hide (syntax-rules () ((_ it) (define hidden it)))) (hide data)",
    ];
    for holder in holders {
        let (engine, data) = (engine(), Rc::new(0));
        engine.define("data", data.clone()).unwrap();
        engine.eval::<()>(holder).unwrap();
        engine.define("data", false).unwrap();
        engine.collect().unwrap();
        assert_eq!(Rc::strong_count(&data), 1, "{holder}");
    }
}

#[test]
fn a_dropped_environment_goes_although_its_script_was_the_first_to_use_a_library() {
    let (engine, data) = (engine(), Rc::new(0));
    let environment = engine.environment("(scheme base) (srfi 1)").unwrap();
    environment.define("data", data.clone()).unwrap();
    environment
        .eval::<()>("(define (f) (fold-right cons f (list data))) (define all (f))")
        .unwrap();
    engine.collect().unwrap();
    assert_eq!(Rc::strong_count(&data), 2);
    drop(environment);
    engine.collect().unwrap();
    assert_eq!(Rc::strong_count(&data), 1);
}

#[test]
fn symbols_and_code_that_are_dropped_do_not_count_against_the_limit() {
    let engine = Engine::with_options(Options::new().max_memory(1 << 20)).unwrap();
    let symbols = "(do ((i 0 (+ i 1))) ((= i 300000) 'done) (string->symbol (number->string i)))";
    assert_eq!(show(&engine, symbols), "done");
    let evals = "(do ((i 0 (+ i 1)) (sum 0 (+ sum (eval `(car '(,i)))))) ((= i 3000) sum))";
    assert_eq!(show(&engine, evals), "4498500");
}

/// An emulator's own memory grows with the code that it has seen.
#[cfg(target_arch = "x86_64")]
mod flat {
    use super::*;
    use crate::common::alone::{alone, resident_bytes};

    /// After `count` steps, four times as many add less than 512K.
    fn assert_flat(test: &str, count: usize, step: impl Fn(&Engine, usize)) {
        alone(&format!("embedding::freeing::flat::{test}"), || {
            let engine = Engine::with_options(Options::new().max_memory(1 << 20)).unwrap();
            engine.eval::<()>("(do ((i 0 (+ i 1))) ((= i 100000)) (make-vector 9))").unwrap();
            (0..count).for_each(|index| step(&engine, index));
            let settled = resident_bytes();
            (count..5 * count).for_each(|index| step(&engine, index));
            let growth = resident_bytes().saturating_sub(settled);
            assert!(growth < 512 << 10, "it grew by {growth} bytes");
        });
    }

    #[test]
    fn evals() {
        assert_flat("evals", 2000, |engine, i| {
            let text = format!(
                "(if (car '(#t s{i})) (list 's{i} \"{i}\" {i}e300) (lambda () unbound{i}))"
            );
            engine.eval::<()>(&text).unwrap();
        });
    }

    const SCRIPT: &str = "(define-record-type point (make-point x y) point? (x px) (y py set-py!))
                          (define-syntax twice (syntax-rules () ((_ e) (begin e e))))
                          (define names '(a b c))
                          (define (tick p) (twice (set-py! p (+ (px p) (length names)))) (py p))";

    #[test]
    fn reloads() {
        assert_flat("reloads", 200, |engine, _| engine.eval::<()>(SCRIPT).unwrap());
    }

    #[test]
    fn reloads_into_new_environments() {
        assert_flat("reloads_into_new_environments", 100, |engine, _| {
            let environment = engine.environment("(scheme base)").unwrap();
            engine.call::<()>(&environment.compile("s", SCRIPT).unwrap(), ()).unwrap();
        });
    }

    #[test]
    fn reloads_of_a_library() {
        assert_flat("reloads_of_a_library", 200, |engine, _| {
            let library = format!(
                "(define-library (l) (export tick twice make-point) (import (segue)) (begin {SCRIPT}))
                 (import (l))"
            );
            engine.eval::<()>(&library).unwrap();
            assert_eq!(engine.eval::<i64>("(twice (tick (make-point 1 2)))").unwrap(), 4);
        });
    }

    #[test]
    fn lookups_and_errors() {
        assert_flat("lookups_and_errors", 3000, |engine, i| {
            engine.get::<Value>(&format!("missing-{i}")).unwrap_err();
            engine.get::<Value>("car").unwrap();
            engine.eval::<()>(&format!("(define-library (l{i}) (export x{i})) y{i}")).unwrap_err();
        });
    }
}
