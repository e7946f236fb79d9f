//! Every kind of error, as its user sees it.

use crate::common::{self, Folder, Run, command, run_source};

/// Runs a program that fails, and asserts that optimisation changes nothing that the user sees.
#[track_caller]
fn fail(source: &str) -> Run {
    let run = run_source(&[], source);
    assert_eq!(run, run_source(&["-O0"], source), "{source}");
    run
}

/// Each case is the second line of a program, the column of its error, and part of the message.
#[track_caller]
fn expect_each(status: i32, first_line: &str, cases: &[(&str, usize, &str)]) {
    for (line, column, message) in cases {
        let (place, excerpt) = (format!("--> main.scm:2:{column}\n"), format!("2 | {line}\n"));
        fail(&format!("{first_line}\n{line}\n")).expect(status, &[message, &place, &excerpt]);
    }
}

fn backtrace(run: &Run) -> Vec<&str> {
    let lines = run.stderr.lines().skip_while(|line| !line.starts_with("backtrace"));
    lines.skip(1).map(str::trim).collect()
}

#[test]
fn a_report_has_a_message_an_excerpt_help_and_a_backtrace() {
    let run = fail(
        "(define (size items)\n  (+ 1 (lenght items)))\n(display \"before\")\n(write (size '()))",
    );
    assert_eq!((run.status, &*run.stdout), (70, "before"));
    let expected = "\
error: unbound variable: lenght
 --> main.scm:2:9
  |
2 |   (+ 1 (lenght items)))
  |         ^^^^^^
  |
  = help: did you mean `length`?
backtrace, innermost first:
  size at main.scm:2:9
  top level at main.scm:4:8
";
    assert_eq!(run.stderr, expected);
}

#[test]
fn read_errors() {
    expect_each(
        65,
        "(display 1)",
        &[
            ("(list (list 1)", 1, "missing `)`"),
            ("(list 1))", 9, "unexpected `)`"),
            ("(list \"abc)", 7, "never closed"),
            ("(list #\\nope)", 7, "unknown character"),
        ],
    );
    Run::of(command().arg("-"), b"1\n(a \xff)").expect(65, &["not valid UTF-8", "<stdin>:2:4"]);
}

#[test]
fn syntax_errors() {
    expect_each(
        65,
        "(define-syntax one (syntax-rules () ((_ x) x)))",
        &[
            ("(let ((y)) y)", 7, "expected a binding"),
            ("(list (if))", 7, "malformed `if`"),
            ("(list (one 1 2))", 7, "one"),
            ("(lambda (x x) x)", 12, "x"),
            ("(list (syntax-error \"no good\"))", 7, "no good"),
        ],
    );
    expect_each(65, "(import (scheme base)", &[("(no such))", 1, "help: looked for no/such.sld")]);
    assert_eq!(fail("(display 1) (if)").stdout, "");
}

#[test]
fn errors_of_primitives() {
    expect_each(
        70,
        "(define v (vector 1))",
        &[
            ("(list (car v))", 7, "car: expected a pair, got #(1)"),
            ("(list (+ 1 'a))", 7, "+: expected a number, got a"),
            ("(list (vector-ref v 1))", 7, "vector-ref: expected an index below 1, got 1"),
            ("(list (/ 1 0))", 7, "division by zero"),
            ("(list (map car 1))", 7, "map: expected a list, got 1"),
            ("(open-input-file \"absent\")", 1, "cannot open \"absent\""),
            ("(read (open-input-string \"(\"))", 1, "read: this list is never closed"),
            ("(list (eval '(if)))", 7, "malformed `if`"),
        ],
    );
}

#[test]
fn errors_of_calls_and_variables() {
    expect_each(
        70,
        "(define (f x) x)",
        &[
            ("(list (f))", 7, "f (defined at main.scm:1:1): expected 1 argument, got 0"),
            ("(list (map))", 7, "map: expected at least 2 arguments, got 0"),
            ("(list (5))", 7, "expected a procedure to call, got 5"),
            ("(list nowhere)", 7, "unbound variable: nowhere"),
            ("(set! nowhere 1)", 7, "unbound variable: nowhere"),
            ("(let ((total 1)) totl)", 18, "did you mean `total`?"),
            ("(list later) (define later 1)", 7, "used before its definition: later"),
            ("(letrec ((a b) (b 1)) a)", 13, "used before its definition: b"),
            ("(define-values (a b) (values 1))", 22, "expected 2 values, got 1"),
        ],
    );
}

#[test]
fn raised_objects_and_continuation_violations() {
    expect_each(
        70,
        "(define gone (let/ec e e))",
        &[
            ("(define (f) (error \"bad:\" 1 \"two\")) (f)", 13, "error: bad: 1 \"two\"\n"),
            ("(list (raise 'it))", 7, "uncaught exception: it"),
            ("(guard (e (#f 1)) (raise 'it))", 19, "uncaught exception: it"),
            ("(with-exception-handler list (lambda () (raise 1)))", 41, "a handler returned"),
            ("(list (gone 1))", 7, "the escape e, bound at main.scm:1:14"),
            ("(list (shift k 1))", 7, "no reset"),
        ],
    );
    fail("(define-effect (ask))\n(list (ask))").expect(70, &["effect ask", "main.scm:2:7"]);
}

#[test]
fn exhaustion() {
    for level in ["-O0", "-O1"] {
        let run = run_source(&[level, "--max-stack", "1M"], "\n(define (f) (+ 1 (f)))\n(f)");
        run.expect(70, &["stack is limited to 1M", "--> main.scm:2:", " times)"]);
        assert!(backtrace(&run).len() <= 3, "{}", run.stderr);
        let program = "\n(define (f l) (if l (f (cons 1 l)) l))\n(write (f '()))";
        let run = run_source(&[level, "--max-memory", "8M"], program);
        run.expect(70, &["heap is limited to 8M", "--> main.scm:2:"]);
    }
}

#[test]
fn errors_name_the_file_they_are_in() {
    let folder = Folder::with(&[
        (
            "part.sld",
            "(define-library (part) (import (segue)) (export f)\n(begin (define (f x) (list (car x)))))",
        ),
        ("uses.scm", "(import (segue) (part))\n(write (f 1))"),
        ("broken.scm", "1\n\n(list (if))"),
        ("includes.scm", "(include \"broken.scm\")"),
        ("fails.scm", "1\n\n(list (car 1))"),
        ("loads.scm", "(load \"fails.scm\")"),
    ]);
    for level in ["-O0", "-O1"] {
        let run = |file| folder.segue(&[level, file]);
        run("uses.scm").expect(70, &["f at part.sld:2:28", "top level at uses.scm:2:8"]);
        run("includes.scm").expect(65, &["broken.scm:3:7", "3 | (list (if))"]);
        run("loads.scm").expect(70, &["fails.scm:3:7", "top level at loads.scm:1:1"]);
    }
}

#[test]
fn recursion_is_folded() {
    let run = fail(
        "(define (ping n) (if (= n 0) (car n) (list (pong n))))\n\
         (define (pong n) (list (ping (- n 1))))\n\
         (write (ping 1000))",
    );
    assert_eq!(
        backtrace(&run),
        [
            "ping at main.scm:1:30",
            "pong at main.scm:2:24 (1000 times)",
            "ping at main.scm:1:44 (1000 times)",
            "top level at main.scm:3:8",
        ]
    );
}

#[test]
fn the_frames_of_one_macro_use_count_once() {
    let run = fail(
        "(define-syntax nest (syntax-rules () ((_ () e) e) ((_ (x . more) e)\n\
         (list (call (lambda () (nest more e)))))))\n\
         (define call #f) (set! call (lambda (thunk) (thunk)))\n\
         (define (f n) (if (= n 0) (car n) (nest (1 2 3) (f (- n 1)))))\n\
         (write (f 5))",
    );
    assert_eq!(backtrace(&run)[1], "f at main.scm:2:7 (5 times)");
}

#[test]
fn a_long_backtrace_keeps_both_ends() {
    let chain: String =
        (1..=40).map(|n| format!("(define (f{n}) (list (f{})))\n", n + 1)).collect();
    let run = fail(&(chain + "(write (f1))"));
    let frames = backtrace(&run);
    assert_eq!((frames.len(), frames[0]), (25, "f40 at main.scm:40:22"));
    assert_eq!((frames[16], frames[24]), ("... 17 more", "top level at main.scm:41:8"));
}

#[test]
fn an_unfolded_loop_names_its_caller() {
    let run = fail(
        "(define (check x) (list (car x)))
(define (each items) (list (for-each (lambda (x) (list (check x))) items)))
(set! check check) (set! each each)
(write (each (list 1)))",
    );
    let places = Vec::from_iter(backtrace(&run).iter().map(|call| call.split_once(':').unwrap().1));
    assert_eq!(places, ["1:25", "2:56", "2:28", "4:8"]);
}

#[test]
fn excerpts_of_awkward_lines() {
    let underlines =
        |source: &str, expected: &str| fail(source).expect(70, &[expected]).stderr.len();
    underlines("(car\n  1\n  )", "1 | (car\n  | ^^^^\n");
    underlines("1\r\n(car\r\n1)\r\n", "2 | (car\n  | ^^^^\n");
    underlines("\t(car 1)", "1 |     (car 1)\n  |     ^^^^^^^\n");
    underlines("'日本 (car 1)", ":1:5\n  |\n1 | '日本 (car 1)\n  |       ^^^^^^^\n");
    let padding = "\"é\" ".repeat(5000);
    assert!(underlines(&format!("'({padding}) (car 1) '({padding})"), " ^^^^^^^\n") < 1000);
    assert!(underlines(&format!("(error \"x\" '({padding}))"), "^^^") < 2000);

    let run = fail("(define (|\x1b[1m|) (error \"\x1b[31m\u{9b}\0\r\"))\n(|\x1b[1m|)");
    assert!(!run.expect(70, &["[31m"]).stderr.contains(|c: char| c.is_control() && c != '\n'));
}

fn check(source: &str) -> Run {
    Folder::with(&[("main.scm", source)]).segue(&["check", "main.scm"])
}

#[test]
fn check_reports_errors_and_runs_nothing() {
    check("(display 1)\n(if)").expect(65, &["error: malformed `if`", "main.scm:2:1"]);
    let run = check("(display 1) (exit 3)");
    assert_eq!((run.output(), &*run.stderr), ("", ""));
}

#[test]
fn check_warns_once_of_each_mistake() {
    let definitions = "(define (f x) x) (define alias f) \
                       (define-record-type point (point* x) point? (x point-x)) \
                       (define-syntax twice (syntax-rules () ((_ e) (list e e))))";
    for (line, column, message) in [
        ("(lenght '())", 2, "did you mean `length`?"),
        ("(set! nowhere 1)", 7, "unbound variable: nowhere"),
        ("(f 1 2)", 1, "it is defined at main.scm:1:1"),
        ("(alias)", 1, "f: expected 1 argument, got 0"),
        ("(cons 1)", 1, "cons: expected 2 arguments, got 1"),
        ("(filter odd?)", 1, "filter: expected 2 arguments, got 1"),
        ("(point*)", 1, "point*: expected 1 argument, got 0"),
        ("(let loop ((i 0)) (loop))", 19, "loop: expected 1 argument, got 0"),
        ("(let ((g (lambda () 1))) (g 1))", 26, "expected 0 arguments, got 1"),
        ("(twice (f))", 8, "f: expected 1 argument, got 0"),
    ] {
        let run = check(&format!("{definitions}\n{line}"));
        run.expect(0, &[message, &format!("--> main.scm:2:{column}\n")]);
        assert_eq!(run.stderr.matches("warning:").count(), 1, "{}", run.stderr);
    }
}

#[test]
fn check_is_silent_about_what_may_be_right() {
    let run = check(
        "(define (changes) 1) (set! changes list) (changes 1)
         (define either (case-lambda ((a) a) ((a b . c) b))) (either 1) (either 1 2 3)
         (let ((g car)) (set! g cons) (g 1 2))
         (define (cdr a b) a) (cdr 1 2)
         (define (early) (late)) (define (late) 1)
         (define a b) (define b a) (a)",
    );
    assert_eq!(run.expect(0, &[]).stderr, "");
}

#[test]
fn a_record_accessor_blames_the_place_that_used_it() {
    let program = "(define-record-type point (point* x) point? (x point-x))\n(list (point-x 1))";
    for options in [&[][..], &["-O0"], &["--interpret"]] {
        let run = common::run_source(options, program);
        run.expect(70, &["point-x: expected a record of type point, got 1", ":2:7\n"]);
        assert!(!run.stderr.contains("define-record-type"), "{}", run.stderr);
    }
}

#[test]
fn a_loop_at_top_level_that_fills_the_heap_has_a_position() {
    let program = "(newline)\n(let grow ((items '())) (grow (cons 1 items)))";
    common::run_source(&["--max-memory", "4M"], program).expect(70, &["out of memory", ":2:"]);
}

#[test]
fn even_a_tiny_stack_limit_gives_an_overflow_that_can_be_caught() {
    let program = "(define (f) (+ 1 (f))) (print (guard (c (#t 'caught)) (f)))";
    for limit in ["0", "1K", "4100"] {
        assert_eq!(common::run_source(&["--max-stack", limit], program).output(), "caught\n");
    }
}
