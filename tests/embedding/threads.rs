//! Green threads that outlive the call that forked them.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use segue::{Engine, ErrorKind, Origin};

use super::{engine, show};

/// Gives what has been reported since it was last called.
pub fn failures(engine: &Engine) -> impl Fn() -> Vec<(String, Origin)> + use<> {
    let log = Rc::new(RefCell::new(Vec::new()));
    let own = log.clone();
    engine.on_thread_failure(move |_, error, origin| {
        own.borrow_mut().push((error.to_string(), origin))
    });
    move || log.take()
}

#[test]
fn a_failure_goes_to_the_host_with_its_origin_and_fails_no_other_call() {
    let engine = engine();
    let failures = failures(&engine);
    let script = "(define (start) (fork (lambda () (yield) (fork error \"from A\"))) 0)\n(start)";
    engine.call::<()>(&engine.compile("a.scm", script).unwrap(), ()).unwrap();
    assert_eq!(show(&engine, "(yield) (yield) 2"), "2");
    let [(message, origin)] = failures().try_into().unwrap();
    assert_eq!(message, "in a thread that was never joined: from A");
    assert_eq!(origin.to_string(), "start at a.scm:1:17");

    let twice = "(fork raise 1) (fork raise 2) 'done";
    assert_eq!(
        show(&engine, twice),
        "error: in a thread that was never joined: uncaught exception: 1"
    );
    assert_eq!(failures().len(), 1);
    engine.eval::<()>("(define t (fork (lambda () (yield) (raise 'joined))))").unwrap();
    assert_eq!(show(&engine, "(guard (e (#t e)) (join t))"), "joined");
    assert_eq!(failures(), []);
}

#[test]
fn the_failure_of_a_terminated_call_is_not_the_next_one_s() {
    let engine = engine();
    let (failures, interrupter) = (failures(&engine), engine.interrupter());
    let stop = move |_: &Engine, ()| {
        interrupter.terminate();
        Ok(())
    };
    engine.define_function("stop", stop).unwrap();
    let text = "(define t (fork raise 1)) (stop) (let spin () (spin))";
    assert_eq!(show(&engine, text), "error: terminated");
    assert_eq!(show(&engine, "2"), "2");
    assert_eq!(failures().len(), 1);
}

#[test]
fn the_host_runs_threads_until_they_are_idle_and_learns_when_to_come_back() {
    let engine = engine();
    let text = "(define log '()) (define mail (make-channel 1))
                (fork (lambda () (yield) (set! log (list (channel-get mail))) (sleep 3600)))";
    engine.eval::<()>(text).unwrap();
    assert_eq!(engine.run_threads().unwrap(), None);
    engine.eval::<()>("(channel-put! mail 1)").unwrap();
    assert!(engine.run_threads().unwrap().unwrap() > Instant::now() + Duration::from_secs(3000));
    assert_eq!(show(&engine, "log"), "(1)");
    engine.eval::<()>("(fork (lambda () (let again () (yield) (again))))").unwrap();
    assert!(engine.run_threads().unwrap().unwrap() <= Instant::now());
    engine.cancel_threads().unwrap();
    assert_eq!(engine.run_threads().unwrap(), None);
}

#[test]
fn cancelled_threads_run_cleanups_and_no_handler_and_lose_no_message() {
    let engine = engine();
    let text = "(define log '()) (define (note x) (set! log (cons x log))) (define mail (make-channel))
                (fork (lambda () (note (channel-get mail))))
                (fork (lambda () (guard (e (#t (note 'handler))) (sleep 3600))))
                (fork (lambda () (unwind-protect (channel-get (make-channel)) (sleep 0.01) (note 'cleanup))))";
    engine.eval::<()>(text).unwrap();
    engine.cancel_threads().unwrap();
    engine.eval::<()>("(channel-put! mail 'kept) (wait-for-threads)").unwrap();
    while let Some(next) = engine.run_threads().unwrap() {
        std::thread::sleep(next.saturating_duration_since(Instant::now()));
    }
    assert_eq!(show(&engine, "(cons (channel-get mail) log)"), "(kept cleanup)");
    assert_eq!(show(&engine, "(join (fork list 1))"), "(1)");
}

#[test]
fn a_thread_that_spins_is_the_one_that_a_deadline_ends() {
    let engine = engine();
    let failures = failures(&engine);
    let text = "(define t (fork (lambda () (sleep 0.2) 'woke)))
                (fork (lambda () (yield) (let spin () (spin))))";
    engine.eval::<()>(text).unwrap();
    engine.define_async("unused", |_, ()| async { Ok(()) }).unwrap();
    engine.within(Duration::from_millis(300), || engine.run_threads()).unwrap();
    let [(message, origin)] = failures().try_into().unwrap();
    assert_eq!(
        (&*message, &*origin.to_string()),
        ("the time limit has passed", "top level at <eval>:2:17")
    );
    assert_eq!(show(&engine, "(join t)"), "woke");
}

#[test]
fn threads_cannot_be_run_inside_a_host_function() {
    let engine = engine();
    let kind =
        |engine: &Engine, ()| Ok(engine.run_threads().unwrap_err().kind() == ErrorKind::Misuse);
    engine.define_function("refused?", kind).unwrap();
    assert_eq!(show(&engine, "(refused?)"), "#t");
}

#[test]
fn a_cancelled_thread_that_waits_for_a_channel_can_be_joined_and_is_freed() {
    let engine = Engine::with_options(segue::Options::new().max_memory(4 << 20)).unwrap();
    engine.eval::<()>("(define c (make-channel)) (define t (fork channel-get c))").unwrap();
    engine.cancel_threads().unwrap();
    let join = engine.eval("(lambda () (guard (e (#t (cancellation? e))) (join t)))").unwrap();
    let mut joining = engine.call_async::<bool>(&join, ());
    assert!((0..3).find_map(|_| joining.run().unwrap()).unwrap());
    let start = "(lambda () (let ((state (make-vector 10000))) (fork (lambda () (channel-get c) state)) 1))";
    let start = engine.eval(start).unwrap();
    for _ in 0..500 {
        engine.call::<i64>(&start, ()).unwrap();
        engine.cancel_threads().unwrap();
    }
}

#[test]
fn too_many_failures_in_one_call_are_counted_and_not_kept() {
    let engine = engine();
    let reported = failures(&engine);
    let text = "(define s (make-string 60000)) (do ((i 0 (+ i 1))) ((= i 500)) (fork error s))";
    assert!(engine.eval::<()>(text).is_err());
    let mut reports = reported();
    let left_out = reports.pop().unwrap().0;
    assert!(reports.len() < 100);
    assert_eq!(left_out, format!("more threads failed: {}", 499 - reports.len()));
}

#[test]
fn the_failures_of_threads_that_can_still_be_joined_count_against_the_limit() {
    let engine = Engine::with_options(segue::Options::new().max_memory(2 << 20)).unwrap();
    let _reported = failures(&engine);
    let text = "(define s (make-string 50000)) (define kept '())
                (do ((i 0 (+ i 1))) ((= i 1000)) (set! kept (cons (fork error s) kept)))";
    assert!(engine.eval::<()>(text).is_err());
    assert!(engine.eval::<i64>("(length kept)").unwrap() < 400);
}
