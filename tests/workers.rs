//! Workers, as far as that needs a process: errors, endings, limits and the standard streams.
//! `programs/threads/` has the rest.

use crate::common::signalled::Signalled;
use crate::common::{self, Folder, Run};

/// `(guarded name procedure)` gives a worker that has entered a cleanup, and then calls the procedure.
const PRELUDE: &str = "(import (segue) (segue workers)) \
    (define (elsewhere procedure . arguments) (join (apply spawn-worker procedure arguments))) \
    (define (spin) (spin)) \
    (define (guarded name procedure) \
      (let* ((ready (make-shared-channel)) \
             (worker (spawn-worker (lambda () \
                       (unwind-protect (begin (channel-put! ready #t) (procedure)) (print name)))))) \
        (channel-get ready) \
        worker))\n";

fn run(options: &[&str], program: &str) -> Run {
    common::run_source(options, &format!("{PRELUDE}{program}"))
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::from_iter(text.lines());
    lines.sort_unstable();
    lines
}

/// The lines after the heading.
fn backtrace(run: &Run) -> Vec<&str> {
    run.stderr
        .lines()
        .skip_while(|line| !line.starts_with("backtrace"))
        .skip(1)
        .map(str::trim)
        .collect()
}

const FAILING: &str = "(define (inner x) (+ 1 (car x)))
(define (outer x) (+ 1 (inner x)))\n";

#[test]
fn an_error_arrives_with_the_workers_backtrace() {
    let calls = ["inner at main.scm:2:24", "outer at main.scm:3:24", "top level at main.scm:4:7"];
    for options in [&[][..], &["--interpret"]] {
        for form in [
            "(list (join (spawn-worker outer 5)))",
            "(list (parallel-map outer '(5)))",
            "(list (join (spawn-worker parallel-map outer '(5))))",
        ] {
            let run = run(options, &format!("{FAILING}{form}"));
            run.expect(70, &["error: car: expected a pair, got 5\n --> main.scm:2:24"]);
            assert_eq!(backtrace(&run), calls, "{form} {options:?}");
        }
    }
}

#[test]
fn a_symbol_that_is_raised_again_elsewhere_has_only_its_own_backtrace() {
    let program = "(define (fail) (list (raise 'oops)))
                   (guard (e (#t #f)) (elsewhere fail))\n(list (raise 'oops))";
    run(&[], program).expect(70, &["uncaught exception: oops\n --> main.scm:4:7"]);
}

#[test]
fn a_failure_that_is_never_joined_fails_the_program() {
    let message =
        "error: in a thread that was never joined: car: expected a pair, got 5\n --> main.scm:2:24";
    for form in
        ["(sync (spawn-worker outer 5))", "(print (elsewhere (lambda () (fork outer 5) 'done)))"]
    {
        let run = run(&[], &format!("{FAILING}{form}"));
        run.expect(70, &[message]);
        assert_eq!(run.stdout, if form.contains("done") { "done\n" } else { "" });
    }
}

#[test]
fn a_refusal_says_where_the_object_is() {
    let program = "(define (writer port) (lambda (x) (write x port)))
(define (paused port) (write (shift k k) port))
(define (try value) (guard (e (#t (print (error-object-message e)))) (spawn-worker values value)))
(try (list (writer (open-output-string))))
(try (vector (reset (paused (open-output-string)))))";
    let start = "\"spawn-worker: an output port cannot cross to another worker; it is";
    assert_eq!(
        run(&["-O0"], program).output(),
        format!(
            "{start} in a variable of the procedure at main.scm:2:23, in a list\"\n\
             {start} in the frame at main.scm:3:30, in a continuation, at index 0 of a vector\"\n"
        )
    );
}

#[test]
fn every_ending_of_the_program_runs_the_cleanups_of_its_workers() {
    let workers = "(guarded 'busy spin)
        (guarded 'idle (lambda () (guard (e (#t (print 'handler))) (sleep 1000))))
        (let ((ready (make-shared-channel)))
          (spawn-worker (lambda ()
                          (guarded 'nested spin)
                          (fork (lambda () (unwind-protect (sleep 1000) (print 'thread))))
                          (channel-put! ready #t)
                          (spin)))
          (channel-get ready))";
    let cleanups = ["busy", "idle", "nested", "thread"];
    for (ending, status) in [("", 0), ("(exit 3)", 3), ("(car 0)", 70), ("(elsewhere exit 4)", 4)] {
        let run = run(&[], &format!("{workers} {ending}"));
        assert_eq!((run.status, sorted_lines(&run.stdout)), (status, cleanups.into()), "{ending}");
    }
    for ending in ["(emergency-exit 5)", "(elsewhere emergency-exit 5)"] {
        assert_eq!(run(&[], &format!("{workers} {ending}")).expect(5, &[]).stdout, "");
    }
    for waiting in ["(spin)", "(sleep 1000)"] {
        let program = format!("{PRELUDE} {} {workers} (cue) {waiting}", Signalled::CUE);
        let folder = Folder::with(&[("main.scm", &program)]);
        let process = Signalled::start(&mut folder.command(&["main.scm"]), &[]);
        let (stdout, stderr) = process.send_on_cue(libc::SIGTERM).dies_of(libc::SIGTERM);
        assert_eq!((sorted_lines(&stdout), &*stderr), (cleanups.into(), ""));
    }
}

#[test]
fn a_cleanup_that_never_ends_does_not_keep_the_program_and_loses_no_output() {
    let program = "(let ((ready (make-shared-channel)))
        (spawn-worker (lambda () (unwind-protect (begin (channel-put! ready #t) (spin)) (display 'begun) (spin))))
        (channel-get ready))";
    assert_eq!(run(&[], program).output(), "begun");
}

#[test]
fn a_workers_files_are_whole_once_it_is_joined() {
    let program = r#"(elsewhere (lambda () (write 'saved (open-output-file "note"))))
                     (print (call-with-input-file "note" read))"#;
    assert_eq!(run(&[], program).output(), "saved\n");
}

#[test]
fn one_limit_on_memory_covers_the_workers_and_their_messages() {
    let said = |program: &str| {
        let program = format!("(print (guard (e (#t (error-object-message e))) {program}))");
        run(&["--max-memory", "24M", "--max-stack", "1M"], &program).output().to_owned()
    };
    let full = "\"out of memory: the heap is limited to 24M\"\n";
    let grow = "(let grow ((all '())) (grow (cons all all)))";
    assert_eq!(
        said(&format!("(elsewhere (lambda () (unwind-protect {grow} (print 'cleaned))))")),
        format!("cleaned\n{full}")
    );
    for message in ["(iota 100)", "(string->symbol (make-string 50000 #\\x))"] {
        let channel = "(c (make-shared-channel 1000000000))";
        let flood =
            format!("(let ({channel} (message {message})) (do () (#f) (channel-put! c message)))");
        assert_eq!(said(&flood), full);
    }
    // Each holds 8M.
    let nested = |depth| {
        format!(
            "(let nest ((n {depth})) (if (= n 0) 0 (let ((own (iota 500000))) (+ (elsewhere nest (- n 1)) (cadr own)))))"
        )
    };
    assert_eq!([said(&nested(2)), said(&nested(6))], ["2\n", full]);
    assert_eq!(said("(do () (#f) (spawn-worker sleep 1000))"), full);
    assert_eq!(
        said("(elsewhere (lambda () (let deep () (+ 1 (deep)))))"),
        "\"stack overflow: the stack is limited to 1M\"\n"
    );
}

#[test]
fn the_number_of_workers_can_be_limited() {
    let program =
        "(print (parallel-map - '(1 2 3))) (print (elsewhere + 1)) (elsewhere elsewhere +)";
    let run = run(&["--max-workers", "1"], program);
    assert_eq!(
        run.expect(70, &["spawn-worker: too many workers: the limit is 1"]).stdout,
        "(-1 -2 -3)\n1\n"
    );
}

/// The limit has no room for a copy of `table`, or for many of `small`.
#[test]
fn a_variable_is_copied_only_where_it_is_needed_and_lacking() {
    let program = "(define table (make-vector 2500000 1))
        (define small (make-vector 100000 2))
        (define (unused) (vector-length table))
        (define k (reset (+ (shift k k) (vector-ref small 0))))
        (define jobs (make-shared-channel 1000))
        (define go (make-shared-channel))
        (define worker
          (spawn-worker (lambda () (k 0) (channel-get go) (channel-get go)
                          (generator-fold (lambda (job sum) (job sum)) 0 (lambda () (channel-get jobs))))))
        (channel-put! go #t)
        (do ((i 0 (+ i 1))) ((= i 1000)) (channel-put! jobs k))
        (channel-close! jobs)
        (channel-put! go #t)
        (print (join worker))
        (print (guard (e (#t (error-object-message e))) (elsewhere unused)))";
    for options in [&[][..], &["-O0"], &["--interpret"]] {
        let run = run(&[options, &["--max-memory", "32M"]].concat(), program);
        assert_eq!(
            run.output(),
            "2000\n\"out of memory: the heap is limited to 32M\"\n",
            "{options:?}"
        );
    }
}

#[test]
fn code_from_eval_lives_while_a_worker_has_it_and_no_longer() {
    let program = "(define there (make-shared-channel))
        (define back (make-shared-channel))
        (define (adder n) (eval `(let ((numbers '(,n))) (lambda (x) (+ x (car numbers))))))
        (spawn-worker (lambda ()
                        (let ((kept (channel-get there)))
                          (do () (#f) (channel-put! back (kept ((channel-get there) 0)))))))
        (channel-put! there (adder 1000))
        (print (do ((n 0 (+ n 1)) (sum 0 (+ sum (begin (channel-put! there (adder n)) (channel-get back)))))
                   ((= n COUNT) sum)))";
    for (options, count) in [(&["--max-memory", "3M"][..], 3000), (&["--gc-stress"], 100)] {
        let run =
            run(&[options, &["--stats"]].concat(), &program.replace("COUNT", &count.to_string()));
        assert_eq!(run.output(), format!("{}\n", count * 1000 + count * (count - 1) / 2));
        assert!(run.statistic("units of code freed") > count / 10, "{}", run.stderr);
    }
}

#[test]
fn ten_thousand_workers_leave_memory_flat() {
    let program = r#"(define (pages) (call-with-input-file "/proc/self/statm" (lambda (port) (read port) (read port))))
        (define (run-some) (do ((i 0 (+ i 1))) ((= i 5000) (pages)) (elsewhere list i)))
        (define before (run-some))
        (print (- (run-some) before))"#;
    let grown: i64 = run(&["--max-memory", "8M"], program).output().trim().parse().unwrap();
    assert!(grown < 256, "{grown} pages");
}

#[test]
fn a_long_chain_of_channels_is_freed() {
    let program = "(elsewhere (lambda ()
        (do ((n 0 (+ n 1)) (last #f (let ((c (make-shared-channel 1))) (channel-put! c last) c))) ((= n 100000)))))
        (do ((n 0 (+ n 1))) ((= n 2000))
          (let ((c (make-shared-channel 1))) (channel-put! c (cons c (make-vector 20000)))))";
    run(&["--max-memory", "128M"], program).expect(0, &[]);
}

#[test]
fn lines_do_not_mix() {
    let program = "(define (talk name)
          (do ((n 0 (+ n 1))) ((= n 2000))
            (for-each (lambda (port)
                        (display name port) (display \" says \" port) (yield) (display n port) (newline port))
                      (list (current-output-port) (current-error-port)))))
        (define workers (map (lambda (name) (spawn-worker talk name)) '(a b c)))
        (talk 'main)
        (for-each join workers)";
    let run = run(&[], program);
    for text in [run.output(), &run.stderr] {
        assert_eq!(text.lines().count(), 8000);
        for name in ["a", "b", "c", "main"] {
            let own = text.lines().filter(|line| line.starts_with(name)).map(String::from);
            assert!(own.eq((0..2000).map(|n| format!("{name} says {n}"))));
        }
    }
}

#[test]
fn output_comes_in_the_order_that_messages_give_it() {
    let program = "(define c (make-shared-channel))
        (display 1) (elsewhere display 2) (print 3)
        (define worker (spawn-worker (lambda () (print 4) (channel-put! c #t) (channel-get c) (print 6))))
        (channel-get c) (print 5) (channel-put! c #t) (join worker) (print 7)";
    assert_eq!(run(&[], program).output(), "123\n4\n5\n6\n7\n");
}

#[test]
fn a_worker_reads_standard_input() {
    let program = format!("{PRELUDE} (print (list (read-line) (elsewhere read-line) (read-line)))");
    let folder = Folder::with(&[("main.scm", &program)]);
    let run = Run::of(&mut folder.command(&["main.scm"]), "a\nb\nc\n");
    assert_eq!(run.output(), "(\"a\" \"b\" \"c\")\n");
}

#[test]
fn a_built_executable_has_workers() {
    let program = format!(
        "{PRELUDE}{FAILING}(print (parallel-map (reset (+ 10 (shift k k))) '(1 2)))
         (print (elsewhere eval '(fold + 0 (iota 4)) (environment '(segue))))
         (list (elsewhere outer 5))"
    );
    let folder = Folder::with(&[("main.scm", &program)]);
    folder.segue(&["build", "main.scm", "-o", "main"]).expect(0, &[]);
    let run = Run::of(&mut common::executable(folder.path().join("main").to_str().unwrap()), "");
    assert_eq!(run.expect(70, &["inner at main.scm:2:24"]).stdout, "(11 12)\n6\n");
}

#[test]
fn a_worker_outlives_an_entry_of_the_repl() {
    let entries = "(define x (list 1))\n(import (segue workers))\n(define c (make-shared-channel))
        (define w (spawn-worker (lambda () (list x ((channel-get c))))))
        (car 0)\n(define x 2)\n(define y (make-parameter 3))
        (channel-put! c (lambda () (parameterize ((y 4)) (list x (y)))))\n(join w)\n";
    let run = Run::of(common::command().arg("repl"), entries);
    assert_eq!(run.stdout, "((1) ((1) 4))\n");
}
