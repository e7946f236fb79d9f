//! Threads, as far as `tests/programs/threads` cannot show: failing programs, memory, the REPL.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::common::{Run, command, run_source};

const MODES: [&[&str]; 3] = [&[], &["-O0"], &["--interpret"]];

#[test]
fn a_failure_that_nobody_joins_is_reported_at_exit_with_its_place() {
    let program = "(define (risky x) (yield) (+ 1 (car x)))
        (fork (lambda () (unwind-protect (risky 5) (print 'cleanup))))
        (fork raise 'second)
        (guard (e (#t #f)) (join (fork raise 'joined)))
        (wait-for-threads)
        (print 'end)";
    for options in MODES {
        for ending in ["", "(exit 0)", "(fork exit 0) (print 'not-reached)"] {
            let run = run_source(options, &format!("{program} {ending}"));
            let first = "in a thread that was never joined: car: expected a pair, got 5";
            run.expect(70, &[first, "main.scm:1:32", "uncaught exception: second"]);
            assert_eq!(run.stdout, "cleanup\nend\n");
            assert!(!run.stderr.contains("exception: joined"), "{}", run.stderr);
        }
    }
}

#[test]
fn a_failure_is_reported_before_the_program_blocks() {
    for options in MODES {
        for block in ["(sleep +inf.0)", "(read-line)"] {
            let program = format!("(define kept (fork car 5)) {block}");
            let mut command = command();
            command.arg("eval").args(options).arg(program);
            let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            let line = BufReader::new(child.stderr.take().unwrap()).lines().next();
            child.kill().and_then(|()| child.wait()).unwrap();
            assert!(line.unwrap().unwrap().contains("never joined: car: expected a pair"));
        }
    }
}

#[test]
fn a_failure_that_is_joined_does_not_fail_the_program() {
    let prompt = "(define (fate thread) (guard (e (#t 'failed)) (join thread)))
        (fork sleep 0.001)
        (fate (fork (lambda () (unwind-protect (error \"joined\") (sleep 0.002)))))
        (print (length (map fate (map (lambda (n) (fork raise n)) (iota 300)))))";
    let late = "(define t (fork raise 'late)) (sleep 0.05) (guard (e (#t (print e))) (join t))";
    for options in MODES {
        let run = run_source(options, prompt);
        assert_eq!((run.output(), &*run.stderr), ("300\n", ""));
        assert_eq!(run_source(options, late).output(), "late\n");
    }
}

#[test]
fn failures_do_not_pile_up_and_each_is_reported() {
    let program = "(do ((i 0 (+ i 1))) ((= i 3000))
          (fork (lambda () (error \"handler failed\" i (make-string 500)))))
        (display \"still serving\n\")
        (emergency-exit 0)";
    for options in MODES {
        let run = run_source(&[options, &["--max-memory", "1M"]].concat(), program);
        assert_eq!((run.status, &*run.stdout), (0, "still serving\n"));
        assert_eq!(run.stderr.matches("never joined: handler failed").count(), 3000);
    }
}

fn outlive_300_000_failed_threads(mode: &str) {
    let program =
        "(do ((i 0 (+ i 1))) ((= i 300000)) (fork (lambda () (error \"handler failed\" i))))
        (display \"still serving\n\")
        (flush-output-port)
        (emergency-exit 0)";
    let run = run_source(&[mode, "--max-memory", "32M"], program);
    assert_eq!((run.status, &*run.stdout), (0, "still serving\n"));
}

#[test]
fn a_server_outlives_300_000_failed_threads() {
    ["-O0", "-O1"].into_iter().for_each(outlive_300_000_failed_threads);
}

#[test]
#[ignore = "takes a minute, so only `.ci/run` runs it"]
fn an_interpreted_server_outlives_300_000_failed_threads() {
    outlive_300_000_failed_threads("--interpret");
}

#[test]
fn the_threads_that_remain_run_their_cleanups_however_the_program_ends() {
    let program = "(fork (lambda () (unwind-protect (sleep 100) (print 'other))))";
    for options in MODES {
        for (ending, status) in [("0", 0), ("(exit 3)", 3), ("(fork exit 4)", 4), ("(car 1)", 70)] {
            let run =
                run_source(options, &format!("{program} (unwind-protect {ending} (print 'first))"));
            assert_eq!(run.expect(status, &[]).stdout, "first\nother\n");
        }
        let run = Run::of(command().arg("repl").args(options), format!("{program} (car 1) 'last"));
        assert!(run.expect(70, &[]).stdout.ends_with("last\nother\n"), "{}", run.stdout);
        assert_eq!(run_source(options, &format!("{program} (emergency-exit)")).output(), "");
    }
}

#[test]
fn a_failure_whose_cleanup_waits_past_the_end_is_reported() {
    let program = "(fork (lambda () (unwind-protect (car 1) (sleep 0.01) (print 'cleanup))))";
    for options in MODES {
        let run = run_source(options, program);
        assert_eq!(run.expect(70, &["never joined: car"]).stdout, "cleanup\n");
    }
}

#[test]
fn a_waiting_thread_that_has_left_its_winders_is_collected() {
    let program = "(do ((i 0 (+ i 1))) ((= i 1000))
          (fork (lambda ()
                  (let ((held (make-vector 1000 i)))
                    (unwind-protect (yield) #f)
                    (channel-get (make-channel))
                    (dynamic held))))
          (yield))
        (print 'ok)";
    for options in MODES {
        assert_eq!(
            run_source(&[options, &["--max-memory", "2M"]].concat(), program).output(),
            "ok\n"
        );
    }
}

#[test]
fn a_cleanup_that_fails_at_the_end_is_reported_and_the_next_runs() {
    let program = "(fork (lambda ()
          (unwind-protect (guard (e (#t (print 'wrong))) (unwind-protect (sleep 100) (+ 1 (car 5))))
            (print 'next))))";
    for options in MODES {
        let run = run_source(options, program);
        assert_eq!(run.expect(70, &["car: expected a pair", "main.scm:2:91"]).stdout, "next\n");
    }
}

#[test]
fn cleanups_that_wait_for_ever_do_not_keep_the_program() {
    let program = "(define (remaining cleanup)
          (fork (lambda () (unwind-protect (unwind-protect (sleep 100) (cleanup)) (print 'next)))))
        (remaining (lambda () (sleep +inf.0)))
        (remaining (lambda () (do () (#f) (guard (e (#t #f)) (sleep 0.01)))))";
    assert_eq!(run_source(&[], program).output(), "next\nnext\n");
}

#[test]
fn a_deadlock_ends_the_program_and_shows_the_failure_behind_it() {
    let program = "(define c (make-channel))
        (fork (lambda () (channel-put! c (vector-ref #() 0))))
        (unwind-protect (print (channel-get c)) (print 'cleanup))";
    for options in MODES {
        let run = run_source(options, program);
        run.expect(70, &["deadlock: every thread", "main.scm:3:32", "never joined: vector-ref"]);
        assert_eq!(run.stdout, "cleanup\n");
    }
}

#[test]
fn exit_in_a_thread_gives_its_status() {
    run_source(&[], "(join (fork (lambda () (yield) (exit 3))))").expect(3, &[]);
}

#[test]
fn a_stack_overflow_ends_only_its_thread() {
    let program = "(define (down) (+ 1 (down)))
        (define other (fork (lambda () (yield) (yield) 'fine)))
        (print (guard (e (#t (error-object-message e))) (join (fork down))))
        (print (join other))";
    let run = run_source(&["--max-stack", "1M"], program);
    assert_eq!(run.output(), "\"stack overflow: the stack is limited to 1M\"\nfine\n");
}

#[test]
fn threads_go_on_from_one_entry_to_the_next() {
    let input = "(define c (make-channel))
        (define t (fork (lambda () (print (channel-get c)) (sleep 0.001) (print 'slept) 'done)))
        (channel-get c)
        (channel-put! c 'sent)
        (car 'oops)
        (yield)
        (join t)
        (define failed (fork raise 'early))
        (guard (e (#t e)) (join failed))";
    for options in MODES {
        let run = Run::of(command().arg("repl").args(options), input);
        run.expect(70, &["deadlock", "oops", "never joined: uncaught exception: early"]);
        assert_eq!(run.stdout, "sent\nslept\ndone\nearly\n");
    }
}

#[test]
fn a_million_threads_wait_on_one_channel_and_all_finish() {
    let program = "(define gate (make-channel))
        (define total 0)
        (define (wait) (let ((n (channel-get gate))) (set! total (+ total n))))
        (do ((i 0 (+ i 1))) ((= i 1000000)) (fork wait))
        (do ((i 0 (+ i 1))) ((= i 1000000)) (channel-put! gate i))
        (wait-for-threads)
        (print total)";
    // Copying what is live takes as much again, and the nursery 32M.
    let run = run_source(&["--stats", "--max-memory", "200M"], program);
    assert_eq!(run.output(), "499999500000\n");
    assert!(run.statistic("peak heap bytes") < 400 << 20);
}

#[test]
fn threads_that_come_and_go_leave_nothing_behind() {
    let program = "(define idle (make-channel))
        (define (relay n) (when (> n 0) (yield) (fork relay (- n 1))))
        (fork relay 200000)
        (do ((i 0 (+ i 1))) ((= i 200000))
          (cancel (fork channel-get idle))
          (fork channel-get (make-channel))
          (cancel (fork sleep 1000))
          (guard (e (#t e)) (join (fork raise i))))
        (guard (e ((deadlock? e))) (wait-for-threads))
        (print (generator-count odd? (make-for-each-generator generator-for-each
                                                              (make-iota-generator 1000000))))";
    assert_eq!(run_source(&["--max-memory", "2M"], program).output(), "500000\n");
}

#[test]
fn a_switch_copies_the_same_whatever_the_depth_of_the_threads() {
    let copied = |depth: u32, turns: u32| {
        let program = format!(
            "(define (down n)
               (if (= n 0) (do ((i 0 (+ i 1))) ((= i {turns}) 0) (yield)) (- (down (- n 1)))))
             (fork down (dynamic {depth}))
             (down (dynamic {depth}))"
        );
        run_source(&["--stats"], &program).expect(0, &[]).statistic("bytes copied to the heap")
    };
    let [shallow, deep] = [10, 10_000].map(|depth| copied(depth, 2000) - copied(depth, 1000));
    assert!(shallow > 0);
    assert_eq!(shallow, deep);
}

#[test]
fn the_scheduler_cannot_be_imported() {
    run_source(&[], "(import (segue core scheduler))").expect(65, &["is internal"]);
}

#[test]
fn the_last_cleanups_of_a_program_are_not_paused() {
    for (end, status) in [("(exit 3)", 3), ("(error \"boom\")", 70)] {
        let source = format!(
            "(define ending? #f)
             (let again ((work (lambda () (unwind-protect {end} (set! ending? #t) (sleep 0.02) (print 'clean)))))
               (run-for 0.001 work list (lambda (resume) (if ending? (print 'went-on) (again resume)))))"
        );
        let run = run_source(&[], &source);
        assert_eq!((run.status, run.stdout.as_str()), (status, "clean\n"));
    }
}
