//! Deadlines, and the limits on what a script can make the compiler do.

use std::time::Duration;

use segue::{Engine, ErrorKind, Options, Value};

use super::{engine, show};

const SOON: Duration = Duration::from_millis(20);
const NEVER: Duration = Duration::from_secs(3600);
const SPIN: &str = "(let spin () (spin))";

fn limited(bytes: usize) -> Engine {
    Engine::with_options(Options::new().sandboxed(true).max_memory(bytes)).unwrap()
}

/// Each `(b)` expands to 2^`depth` calls.
fn bomb(depth: usize, uses: usize) -> String {
    let nest = format!("{}{}", "(".repeat(depth), ")".repeat(depth));
    "(define-syntax b (syntax-rules () ((_ ()) (f)) ((_ (x)) (g (b x) (b x)))))".to_owned()
        + &format!("(lambda () (b {nest}))").repeat(uses)
}

#[test]
fn a_deadline_ends_a_loop_a_sleep_and_the_compiler_and_no_handler_sees_it() {
    let engine = Engine::new().unwrap();
    let stubborn =
        "(let again () (guard (e (#t (again))) (unwind-protect (let spin () (spin)) (again))))";
    let staged = "(lambda () (let loop ((n 0)) (declare (inline)) (if (< n 2400) (loop (+ n 1)))))";
    for text in [SPIN, stubborn, "(sleep 3600)", &bomb(18, 2000), &staged.repeat(100_000)] {
        let error = engine.within(SOON, || engine.eval::<()>(text)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut, "{}", &text[..12]);
        assert_eq!(show(&engine, "(fold + 0 (iota 4))"), "6");
    }
}

#[test]
fn a_deadline_that_passes_late_never_ends_a_later_call() {
    let engine = Engine::new().unwrap();
    let count: Value = engine.eval("(lambda (n) (do ((i 0 (+ i 1))) ((= i n) i)))").unwrap();
    for micros in (0..3000).map(|round| round % 150) {
        let limited = || engine.call::<i64>(&count, (50_000,));
        if let Err(error) = engine.within(Duration::from_micros(micros), limited) {
            assert_eq!(error.kind(), ErrorKind::TimedOut);
        }
        assert_eq!(engine.call::<i64>(&count, (20_000,)).unwrap(), 20_000);
    }
    let outlast = || {
        std::thread::sleep(SOON);
        Ok(())
    };
    engine.within(Duration::from_millis(1), outlast).unwrap();
    assert_eq!(engine.call::<i64>(&count, (20_000,)).unwrap(), 20_000);
}

#[test]
fn the_earliest_deadline_counts_for_all_of_its_scope() {
    let engine = engine();
    let kind = |result: segue::Result<()>| result.unwrap_err().kind();
    engine
        .within(SOON, || {
            assert_eq!(kind(engine.within(NEVER, || engine.eval(SPIN))), ErrorKind::TimedOut);
            assert_eq!(kind(engine.eval(SPIN)), ErrorKind::TimedOut);
            Ok(())
        })
        .unwrap();
    let after_inner = engine.within(Duration::MAX, || {
        assert_eq!(kind(engine.within(Duration::ZERO, || engine.eval(SPIN))), ErrorKind::TimedOut);
        engine.eval::<usize>("(length (iota 100))")
    });
    assert_eq!(after_inner.unwrap(), 100);
}

#[test]
fn a_script_cannot_catch_a_termination_that_the_compiler_has_noticed() {
    let engine = engine();
    let compile = |engine: &Engine, ()| {
        engine.interrupter().terminate();
        engine.eval::<()>(&bomb(18, 2000))
    };
    engine.define_function("compile", compile).unwrap();
    assert_eq!(
        show(&engine, "(guard (e (#t (let spin () (spin)))) (compile))"),
        "error: terminated"
    );
    assert_eq!(show(&engine, "1"), "1");
}

#[test]
fn filling_a_huge_vector_can_be_interrupted() {
    let engine = Engine::new().unwrap();
    engine.interrupter().interrupt();
    let filled = engine.value(&vec![7; 3 << 20][..]);
    assert_eq!(filled.unwrap_err().kind(), ErrorKind::Interrupted);
    let again = "(let again () (make-vector 10000000 (list 1)) (again))";
    assert_eq!(
        engine.within(SOON, || engine.eval::<()>(again)).unwrap_err().kind(),
        ErrorKind::TimedOut
    );
    engine.collect().unwrap();
}

#[test]
fn sleepers_still_wake_after_a_call_has_timed_out_among_them() {
    let engine = engine();
    engine.eval::<()>("(define t (fork (lambda () (sleep 0.3) 'woke)))").unwrap();
    let sleep = engine.get("sleep").unwrap();
    engine.within(SOON, || engine.call::<()>(&sleep, (3600,))).unwrap_err();
    assert_eq!(show(&engine, "(join t)"), "woke");
}

#[test]
fn the_limit_on_memory_covers_the_compiler_and_what_it_keeps() {
    let closures = (0..3000).map(|i| format!("(lambda (x{i}) ")).collect::<String>()
        + &format!("(list {})", (0..3000).map(|i| format!("x{i} ")).collect::<String>())
        + &")".repeat(3000);
    let name = "(string->symbol (string-append \"n\" (number->string i)))";
    let forever = |form: &str| format!("(do ((i 0 (+ i 1))) (#f) (eval `{form}))");
    let keeping = |form: &str| {
        format!(
            "(define text (make-string 50000 #\\a)) (define long (string->symbol text))
             (do ((i 0 (+ i 1)) (kept '() (cons {form} kept))) ((= i 400) (length kept)))"
        )
    };
    for text in [
        bomb(18, 20),
        closures,
        "(define-syntax d (syntax-rules () ((_ x ...) (d x ... x ...)))) (d 1)".into(),
        "(eval (let dag ((n 40)) (if (= n 0) 1 (let ((d (dag (- n 1)))) (list 'cons d d)))))"
            .into(),
        keeping(&format!("(eval `(define-library (,{name} ,long)))")),
        keeping(&format!("(eval `(define-syntax ,{name} (syntax-rules () ((_) ,text))))")),
        keeping("(eval `(let ((,long (lambda (x) (car x)))) (cons ,long ,long)))"),
        keeping(&format!("(environment `(only (rename (scheme base) (car ,long) (cdr ,{name}))))")),
        forever(&format!("(define (,{name}) ,@(make-list 200 '(display 1)))")),
        forever(&format!(
            "(define-syntax ,{name} (syntax-rules () ((_) ,(make-string 9999 #\\a))))"
        )),
    ] {
        let engine = limited(2 << 20);
        let error = engine.eval::<()>(&text).expect_err(&text);
        assert_eq!(error.kind(), ErrorKind::Exhausted, "{text:.300}: {error}");
        assert_eq!(show(&engine, "(+ 1 2)"), "3");
    }
}

#[test]
fn a_quotation_too_large_to_copy_is_passed_to_eval_as_it_is() {
    let dag = "(define d (let dag ((n 40)) (if (= n 0) 1 (let ((d (dag (- n 1)))) (cons d d)))))";
    assert_eq!(show(&limited(16 << 20), &format!("{dag} (eq? d (eval (list 'quote d)))")), "#t");
}

#[test]
fn eval_works_after_an_exhaustion_is_caught_with_the_data_still_alive() {
    let text = "(define kept '())
                (guard (e (#t (eval '(fold-right + 0 '(1 2 3)))))
                  (let grow () (set! kept (cons (make-vector 100) kept)) (grow)))";
    assert_eq!(show(&limited(16 << 20), text), "6");
}

#[test]
fn calls_that_each_run_out_do_not_add_up() {
    let (engine, limit) = (limited(4 << 20), 4 << 20);
    let text = "(define kept '()) (define count 0)
                (define (grow) (set! kept (cons (make-vector 125) kept)) (set! count (+ count 1)) (grow))
                (define (stubborn) (guard (e (#t (stubborn))) (grow)))";
    engine.eval::<()>(text).unwrap();
    let stubborn = engine.get("stubborn").unwrap();
    let kept_after = |calls| {
        for _ in 0..calls {
            assert_eq!(engine.call::<()>(&stubborn, ()).unwrap_err().kind(), ErrorKind::Exhausted);
        }
        engine.get::<usize>("count").unwrap() * 1024
    };
    assert!(kept_after(40) < 5 * limit / 2);
    assert_eq!(show(&engine, "(set! kept '()) (set! count 0) 'freed"), "freed");
    assert!(kept_after(400) < 2 * limit + (5 << 20));
    engine.define("kept", false).unwrap();
    assert_eq!(show(&engine, "(length (iota 100000))"), "100000");
}

#[test]
fn a_turn_that_a_full_heap_refuses_loses_no_result_of_a_future() {
    let engine = limited(1 << 20);
    engine.define_async("answer", |_, ()| async { Ok(42) }).unwrap();
    let text = "(define kept '()) (define heard #f) (fork (lambda () (set! heard (answer))))
                (define (grow) (set! kept (cons (make-vector 125) kept)) (grow))";
    engine.eval::<()>(text).unwrap();
    let [grow, cheap] = ["grow", "list"].map(|name| engine.get(name).unwrap());
    while engine.call::<()>(&cheap, ()).is_ok() {
        engine.call::<()>(&grow, ()).unwrap_err();
    }
    assert_eq!(engine.run_threads().unwrap_err().kind(), ErrorKind::Exhausted);
    engine.define("kept", false).unwrap();
    engine.run_threads().unwrap();
    assert_eq!(engine.get::<i64>("heard").unwrap(), 42);
}
