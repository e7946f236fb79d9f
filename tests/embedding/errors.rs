//! Errors and panics, and the engine after them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use segue::{Engine, Error, ErrorKind, Value};

use super::{engine, show};
use crate::common::call_back;

fn panic_of(work: impl FnOnce()) -> &'static str {
    *catch_unwind(AssertUnwindSafe(work)).unwrap_err().downcast().unwrap()
}

#[test]
fn an_error_has_a_backtrace_and_runs_cleanups() {
    let engine = engine();
    let text = "(define cleaned #f)\n(define (down n)\n  (if (= n 0) (error \"bottom:\" n) (+ 1 (down (- n 1)))))\n(unwind-protect (down 9) (set! cleaned #t))";
    let error = engine.eval::<()>(text).unwrap_err();
    assert_eq!(
        format!("{error:?}"),
        "Raised: bottom: 0\n  down at <eval>:3:15\n  down at <eval>:3:40 (9 times)\n  top level at <eval>:4:1"
    );
    assert!(engine.get::<bool>("cleaned").unwrap());
    let message = engine.get("error-object-message").unwrap();
    assert_eq!(engine.call::<String>(&message, (engine.raised(&error),)).unwrap(), "bottom:");
    std::thread::spawn(move || drop(error)).join().unwrap();
}

#[test]
fn text_with_a_syntax_error_does_not_run_at_all() {
    let engine = engine();
    assert_eq!(show(&engine, "(define x 1)\n(let (x) x)").split(": ").nth(1), Some("<eval>:2:7"));
    assert_eq!(engine.eval::<()>("(define x 1) (").unwrap_err().kind(), ErrorKind::Syntax);
    assert_eq!(show(&engine, "x"), "error: unbound variable: x");
}

#[test]
fn wrong_arguments_name_the_host_function() {
    let engine = engine();
    engine.define_function("repeat", |_, (text, n): (String, usize)| Ok(text.repeat(n))).unwrap();
    assert_eq!(show(&engine, "(repeat \"a\")"), "error: repeat: expected 2 arguments, got 1");
    assert_eq!(
        show(&engine, "(guard (e (#t (error-object-message e))) (repeat \"a\" -1))"),
        "\"repeat: argument 2: expected an integer that fits usize, got -1\""
    );
}

#[test]
fn an_error_keeps_its_object_cause_and_backtrace_through_host_frames() {
    let engine = engine();
    engine.define_function("plain", |engine, (f,): (Value,)| engine.call::<Value>(&f, ())).unwrap();
    engine
        .define_suspendable("soft", |caller, (f,): (Value,)| call_back::<Value>(caller, &f, ()))
        .unwrap();
    engine.define_function("fail", |_, ()| Err::<(), _>(Error::new(std::fmt::Error))).unwrap();
    engine.eval::<()>("(define (through f)\n(list (plain (lambda ()\n(list (soft f))))))").unwrap();
    let same = "(let ((it (list 1))) (eq? it (guard (e (#t e)) (through (lambda () (raise it))))))";
    assert_eq!(show(&engine, same), "#t");
    let error = engine.eval::<()>("\n\n\n(through (lambda () (list (fail))))").unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&std::fmt::Error));
    assert_eq!(Vec::from_iter(error.backtrace().iter().map(|frame| frame.line))[..3], [4, 3, 2]);
}

#[test]
fn a_host_function_can_recover_from_its_callback() {
    let engine = engine();
    let attempt = |engine: &Engine, (f,): (Value,)| {
        engine.call::<Value>(&f, ()).or_else(|error| engine.value(error.to_string()))
    };
    engine.define_function("attempt", attempt).unwrap();
    let text = "(guard (e (#t 'outer)) (list (attempt (lambda () (car 1))) (attempt list)))";
    assert_eq!(show(&engine, text), "(\"car: expected a pair, got 1\" ())");
}

#[test]
fn exit_ends_the_call_and_not_the_process() {
    let engine = engine();
    engine
        .define_function("ignore", |engine, (f,): (Value,)| Ok(engine.call::<()>(&f, ()).is_ok()))
        .unwrap();
    engine.eval::<()>("(define log '()) (define (note x) (set! log (cons x log)))").unwrap();
    for (exit, log) in [("exit", "(outer inner)"), ("emergency-exit", "(outer inner)")] {
        let text = format!(
            "(unwind-protect (begin (ignore (lambda () (unwind-protect ({exit} 3) (note 'inner))))
                                    (note 'never))
               (note 'outer))"
        );
        assert_eq!(engine.eval::<()>(&text).unwrap_err().kind(), ErrorKind::Exit(3));
        assert_eq!(show(&engine, "log"), log);
    }
}

#[test]
fn a_panic_passes_every_frame_runs_cleanups_and_leaves_the_engine_usable() {
    let (engine, held) = (engine(), Rc::new(()));
    engine.define_function("boom", |_, ()| -> segue::Result<()> { panic!("boom") }).unwrap();
    engine.define_function("plain", |engine, (f,): (Value,)| engine.call::<()>(&f, ())).unwrap();
    let weak = Rc::downgrade(&held);
    engine
        .define_suspendable("soft", move |caller, (f,): (Value,)| {
            let _held = weak.upgrade();
            call_back::<()>(caller, &f, ())
        })
        .unwrap();
    let text = "(define log '()) (define (note x) (set! log (cons x log)))
        (guard (e (#t (note 'caught)))
          (unwind-protect (soft (lambda () (plain (lambda () (unwind-protect (boom) (note 1))))))
            (note 2)))";
    assert_eq!(panic_of(|| drop(engine.eval::<()>(text))), "boom");
    assert_eq!((show(&engine, "log").as_str(), Rc::strong_count(&held)), ("(2 1)", 1));
}

#[test]
fn a_host_function_can_catch_a_panic_and_go_on() {
    let engine = engine();
    engine.define_function("boom", |_, ()| -> segue::Result<()> { panic!("boom") }).unwrap();
    let catch = |engine: &Engine, (f,): (Value,)| Ok(panic_of(|| drop(engine.call::<()>(&f, ()))));
    engine.define_function("catch", catch).unwrap();
    assert_eq!(show(&engine, "(list 1 (catch (lambda () (list (boom)))) 3)"), "(1 \"boom\" 3)");
}

#[test]
fn a_destructor_may_panic_or_ask_for_the_engine() {
    struct OnDrop(Box<dyn Fn()>);
    impl Drop for OnDrop {
        fn drop(&mut self) {
            self.0();
        }
    }
    let engine = Rc::new(Engine::new().unwrap());
    let weak = Rc::downgrade(&engine);
    let meddle = move || {
        let refusal = weak.upgrade().unwrap().eval::<()>("1").unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::Misuse);
        panic!("dropped");
    };
    drop(engine.value(Rc::new(OnDrop(Box::new(meddle)))));
    assert_eq!(panic_of(|| drop(engine.collect())), "dropped");
    assert_eq!(show(&engine, "(+ 1 2)"), "3");
}

#[test]
fn a_thread_that_fails_unjoined_fails_the_call() {
    let engine = engine();
    let error = show(&engine, "(fork (lambda () (error \"lost\"))) 'done");
    assert_eq!(error, "error: in a thread that was never joined: lost");
    assert_eq!(show(&engine, "(join (fork (lambda () 'fine)))"), "fine");
}
