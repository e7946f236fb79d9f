//! Primitives that would run for minutes, or for ever, end when they are asked to.

use std::io::{self, Read};
use std::thread;
use std::time::Duration;

use segue::{Engine, ErrorKind, Interrupter, Options};

use super::streams::Captured;
use crate::common::run_source;

const DATA: &str = "
    (define (tower n) (if (= n 0) 1 (let ((x (tower (- n 1)))) (cons x x))))
    (define (ones bits) (- (arithmetic-shift 1 bits) 1))
    (define (noise bits seed) (quotient (ones bits) seed))
    (define huge (noise 200000000 1000003))
    (define large (noise 100000000 999983))
    (define text (make-string 4000000 #\\7))
    (define (many x) (make-list 1000000 x))";

/// `(soon)` has another thread make the request once the next operation is under way.
fn engine_that(request: fn(&Interrupter), options: Options) -> Engine {
    let engine = Engine::with_options(options).unwrap();
    let interrupter = engine.interrupter();
    let soon = move |_: &Engine, ()| {
        let interrupter = interrupter.clone();
        thread::spawn(move || {
            thread::sleep(Duration::from_millis(30));
            request(&interrupter);
        });
        Ok(())
    };
    engine.define_function("soon", soon).unwrap();
    engine.eval::<()>(DATA).unwrap();
    engine
}

/// Each case is a procedure and its arguments. The call must not get as far as a result.
fn terminate_each(options: Options, cases: &[&str]) {
    let engine = engine_that(Interrupter::terminate, options);
    for case in cases {
        let program = format!(
            "(define finished #f)
             (let ((call (list {case}))) (soon) (apply (car call) (cdr call)) (set! finished #t))"
        );
        let error = engine.eval::<()>(&program).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Interrupted, "{case}: {error}");
        assert!(!engine.get::<bool>("finished").unwrap(), "{case}");
    }
}

#[test]
fn arithmetic_ends() {
    terminate_each(
        Options::new().max_memory(2 << 30),
        &[
            "* huge large",
            "quotient huge large",
            "floor/ huge large",
            "gcd (expt 7 1000000) (expt 3 1500000)",
            "lcm (expt 7 1000000) (expt 3 1500000)",
            "/ (expt 7 1000000) (expt 3 1500000)",
            "expt 7 300000000",
            "expt 2/3 -300000000",
            "expt 27 300000001/3",
            "expt 2+3i 100000000",
            "expt +i huge",
            "expt huge 1/5",
            "sqrt huge",
            "exact-integer-sqrt huge",
            "magnitude (make-rectangular huge large)",
            "sin large",
            "make-polar 1 large",
            "rationalize (expt 7/3 300000) 0",
            "round (expt 7/3 4000000)",
            "number->string huge",
            "string->number (make-string 40000000 #\\7)",
            "apply + (many large)",
            "apply = (many large)",
            "apply bitwise-xor (many large)",
            "apply * (many 1000003)",
        ],
    );
}

#[test]
fn printing_and_reading_end() {
    terminate_each(
        Options::new().stdin(io::repeat(b' ')).stdout(io::sink()).max_memory(2 << 30),
        &[
            "display (tower 60)",
            "write (tower 60) (open-output-string)",
            "write-shared (many text)",
            "write (list huge)",
            "write (many (noise 60000 1000003))",
            "read (open-input-string (apply string-append (make-list 10000 \"#;#e1e100000 \")))",
            "read (open-input-string (make-string 40000000 #\\7))",
            "read",
            "read-line",
        ],
    );
}

#[test]
fn one_large_object_many_times_ends() {
    terminate_each(
        Options::new().max_memory(1 << 40),
        &[
            "apply append (make-list 100000 (iota 100000))",
            "apply apply (let ((items (list apply #f))) (set-car! (cdr items) items) items)",
            "apply string=? (many text)",
            "apply string<=? (many text)",
            "apply string-ci=? (many (make-string 60000))",
            "equal? (many text) (many (string-copy text))",
            "equal? (many huge) (many (- (+ huge 1) 1))",
            "(lambda (key) (hash-table-set! (make-hash-table equal?) key 1)) (many text)",
        ],
    );
}

#[test]
fn an_interrupted_display_keeps_its_output_and_its_port() {
    let printed = Captured::default();
    let engine = engine_that(Interrupter::interrupt, Options::new().stdout(printed.clone()));
    let program = "(guard (e (#t (display (error-object-message e))))
                     (display \"before\") (soon) (display (tower 60)))";
    engine.eval::<()>(program).unwrap();
    let printed = printed.take();
    assert!(printed.starts_with(&format!("before{}1 . 1) 1 . 1)", "(".repeat(60))));
    assert!(printed.ends_with("interrupted"));
}

#[test]
fn an_interrupted_read_consumes_nothing() {
    /// Gives a digit at a time, and interrupts at the fifth.
    struct Ringing(usize, std::sync::mpsc::Receiver<Interrupter>);
    impl Read for Ringing {
        fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
            self.0 += 1;
            if self.0 == 5 {
                self.1.recv().unwrap().interrupt();
            }
            b"123456789".get(self.0 - 1..self.0).unwrap_or_default().read(bytes)
        }
    }
    let (sender, receiver) = std::sync::mpsc::channel();
    let engine = Engine::with_options(Options::new().stdin(Ringing(0, receiver))).unwrap();
    sender.send(engine.interrupter()).unwrap();
    assert_eq!(engine.eval::<()>("(read)").unwrap_err().kind(), ErrorKind::Interrupted);
    assert_eq!(engine.eval::<i64>("(read)").unwrap(), 123_456_789);
}

#[test]
fn work_that_is_done_in_strides_gives_the_whole_result() {
    let program = "
        (define n 200001)
        (define numbers (iota n))
        (define (moved to from)
          (let ((vector (list->vector numbers)))
            (vector-copy! vector to vector from (+ from (- n 1)))
            (vector->list vector)))
        (define text (list->string (map (lambda (i) (integer->char (modulo i 999))) numbers)))
        (define port (open-output-string))
        (write-string text port)
        (write (list (equal? (moved 1 0) (cons 0 (iota (- n 1))))
                     (equal? (moved 0 1) (append (iota (- n 1) 1) (list (- n 1))))
                     (equal? (append numbers (iota n n) (iota 3 (* 2 n))) (iota (+ n n 3)))
                     (string=? (get-output-string port) (utf8->string (string->utf8 text)) text)
                     (string<? (string-append text \"a\") (string-append text \"b\"))
                     (not (equal? (string-append text \"a\") (string-append text \"b\")))
                     (not (equal? (list->vector (append numbers '(1)))
                                  (list->vector (append numbers '(2)))))))";
    assert_eq!(run_source(&[], program).output(), "(#t #t #t #t #t #t #t)");
}
