//! Workers inside an engine, and values that the host moves between engines.

use std::io::{self, PipeReader};
use std::rc::Rc;
use std::thread;
use std::time::{Duration, Instant};

use segue::{Continuation, Engine, ErrorKind, Options, Value};

use super::show;
use crate::common::{image_of, is_emulated};

fn with_workers(options: Options) -> Engine {
    let engine = Engine::with_options(options).unwrap();
    engine.eval::<()>("(import (segue workers))").unwrap();
    engine
}

/// `(busy)` starts a worker that spins inside a cleanup. The reader gets what they print.
fn with_busy_workers() -> (Engine, PipeReader) {
    let (printed, stream) = io::pipe().unwrap();
    let engine = with_workers(Options::new().stdout(stream).max_workers(1));
    let busy = "(define (busy)
        (let* ((ready (make-shared-channel))
               (spin (lambda () (channel-put! ready #t) (let spin () (spin))))
               (worker (spawn-worker (lambda () (unwind-protect (spin) (print 'cleaned))))))
          (channel-get ready)
          worker))";
    engine.eval::<()>(busy).unwrap();
    (engine, printed)
}

#[test]
fn a_sandbox_has_workers_only_if_it_is_given_some_and_they_are_in_it_too() {
    let spawn = r#"(join (spawn-worker file-exists? "."))"#;
    for (options, said) in [
        (Options::new(), "#t"),
        (Options::new().max_workers(0), "error: spawn-worker: workers are not allowed"),
        (Options::new().sandboxed(true), "error: spawn-worker: not allowed in a sandbox"),
        (
            Options::new().sandboxed(true).max_workers(1),
            "error: file-exists?: not allowed in a sandbox",
        ),
    ] {
        assert_eq!(show(&with_workers(options), spawn), said);
    }
}

/// Only one may run, so each start shows that the last has ended.
#[test]
fn whatever_ends_a_call_for_good_stops_its_workers() {
    let (engine, printed) = with_busy_workers();
    let interrupter = engine.interrupter();
    engine
        .define_function("terminate", move |_, ()| {
            interrupter.terminate();
            Ok(())
        })
        .unwrap();
    assert_eq!(show(&engine, "(busy) (terminate) (let spin () (spin))"), "error: terminated");
    engine.eval::<()>("(busy)").unwrap();
    engine.interrupter().terminate();
    assert_eq!(show(&engine, "(let spin () (spin))"), "error: terminated");
    assert_eq!(show(&engine, "(busy) (exit 2)"), "error: exit 2");
    let wait: Value = engine.eval("(lambda () (join (busy)))").unwrap();
    let late = engine.within(Duration::from_secs(if is_emulated() { 5 } else { 1 }), || {
        engine.call::<()>(&wait, ())
    });
    assert_eq!(late.unwrap_err().kind(), ErrorKind::TimedOut);
    engine.eval::<()>("(busy)").unwrap();
    drop(engine);
    assert_eq!(io::read_to_string(printed).unwrap(), "cleaned\n".repeat(5));
}

#[test]
fn a_worker_that_will_not_stop_is_terminated() {
    let (printed, stream) = io::pipe().unwrap();
    let engine = with_workers(Options::new().stdout(stream));
    let stubborn = "(define ready (make-shared-channel))
        (define (spin) (unwind-protect (begin (channel-put! ready #t) (do () (#f))) (do () (#f))))
        (spawn-worker spin) (channel-get ready)";
    engine.eval::<()>(stubborn).unwrap();
    drop(engine);
    // The pipe ends only when the worker has let go of it.
    assert_eq!(io::read_to_string(printed).unwrap(), "");
}

#[test]
fn a_task_waits_for_a_worker_without_blocking_and_takes_it_along_when_dropped() {
    let (engine, printed) = with_busy_workers();
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let square: Value =
        engine.eval("(lambda (n) (join (spawn-worker (lambda () (sleep 0.02) (* n n)))))").unwrap();
    assert_eq!(executor.block_on(engine.call_async::<i64>(&square, (7,))).unwrap(), 49);
    let wait: Value =
        engine.eval("(lambda () (let ((w (busy))) (set! has-started #t) (join w)))").unwrap();
    engine.define("has-started", false).unwrap();
    executor.block_on(async {
        let mut task = std::pin::pin!(engine.call_async::<()>(&wait, ()));
        while !engine.get::<bool>("has-started").unwrap() {
            tokio::time::timeout(Duration::from_millis(10), &mut task).await.unwrap_err();
        }
    });
    while engine.run_threads().unwrap().is_some() {
        thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(show(&engine, "(join (spawn-worker + 1 2))"), "3");
    drop(engine);
    assert_eq!(io::read_to_string(printed).unwrap(), "cleaned\n");
}

#[test]
fn a_host_need_not_look_for_news_once_the_workers_have_ended() {
    let engine = with_workers(Options::new());
    engine.eval::<()>("(join (spawn-worker +)) (fork sleep 9000)").unwrap();
    let next = engine.run_threads().unwrap().unwrap();
    assert!(next > Instant::now() + Duration::from_secs(4500));
}

#[test]
fn what_is_the_hosts_cannot_cross() {
    let engine = with_workers(Options::new().gc_stress(true));
    engine.define_function("rate", |_, ()| Ok(3)).unwrap();
    engine.define("data", Rc::new(5u8)).unwrap();
    let refusal = |what| format!("error: spawn-worker: a {what} cannot cross to another worker");
    assert_eq!(show(&engine, "(spawn-worker rate)"), refusal("host procedure rate"));
    assert_eq!(show(&engine, "(spawn-worker values data)"), refusal("host object u8"));
    assert_eq!(
        show(&engine, "(join (spawn-worker (lambda () (rate))))"),
        "error: expected a procedure to call, got \
         #<the variable rate, whose host procedure rate cannot cross to another worker>"
    );
    engine
        .define_suspendable("through", |caller, (thunk,): (Value,)| {
            crate::common::call_back::<Value>(caller, &thunk, ())
        })
        .unwrap();
    let held = show(&engine, "(spawn-worker (reset (through (lambda () (shift k k)))) 1)");
    assert!(held.starts_with(&refusal("host frame")), "{held}");
}

#[test]
fn a_continuation_moves_to_engines_on_other_threads_and_back() {
    let stress = || Options::new().gc_stress(true);
    let first = Engine::with_options(stress()).unwrap();
    let program = first.program().unwrap();
    let made = "(define-record-type point (make-point x) point? (x point-x))
        (define scale 10)
        (define (work) (let ((n (shift k k))) (set! scale (* scale n)) (make-point (+ scale (shift k k)))))
        (reset (work))";
    let parcel = first.pack(first.eval::<Value>(made).unwrap()).unwrap();
    let threads = [2, 3].map(|n| {
        let (program, parcel) = (program.clone(), parcel.clone());
        thread::spawn(move || {
            let engine = Engine::from_program(&program, stress()).unwrap();
            assert_eq!(show(&engine, "1"), "error: this engine has no compiler");
            let k: Continuation = engine.unpack(&parcel).unwrap();
            engine.pack(k.extend::<Value>(&engine, n).unwrap()).unwrap()
        })
    });
    for (thread, wanted) in threads.into_iter().zip(["21", "31"]) {
        first.define("rest", first.unpack::<Value>(&thread.join().unwrap()).unwrap()).unwrap();
        assert_eq!(show(&first, "(point-x (rest 1))"), wanted);
    }
    assert_eq!(show(&first, "scale"), "10");
}

#[test]
fn a_program_outlives_its_engine_and_may_be_from_an_image() {
    let image = image_of("(define table (iota 1000)) (define (nth n) (list-ref table n))", &[]);
    // SAFETY: the bytes are from `segue build`.
    let first = unsafe { Engine::from_image(&image, Options::new()) }.unwrap();
    let nth: Value = first.get("nth").unwrap();
    let (program, parcels) =
        (first.program().unwrap(), [(); 2].map(|()| first.pack(&nth).unwrap()));
    drop((nth, first));
    for parcel in parcels {
        let second = Engine::from_program(&program, Options::new()).unwrap();
        assert_eq!(second.call::<i64>(&second.unpack(&parcel).unwrap(), (7,)).unwrap(), 7);
    }
}

#[test]
fn two_engines_talk_over_a_shared_channel() {
    let first = with_workers(Options::new());
    let echo = "(define c (make-shared-channel)) (lambda () (sleep 0.02) (channel-put! c (+ 1 (channel-get c))))";
    let parcel = first.pack(first.eval::<Value>(echo).unwrap()).unwrap();
    let program = first.program().unwrap();
    let second = thread::spawn(move || {
        let engine = Engine::from_program(&program, Options::new()).unwrap();
        engine.call::<()>(&engine.unpack(&parcel).unwrap(), ()).unwrap();
    });
    assert_eq!(show(&first, "(channel-put! c 1) (channel-get c)"), "2");
    second.join().unwrap();
}
