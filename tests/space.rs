//! What the control operators cost, by the counters of `--stats` and under limits on memory.

use crate::common::{Run, run_source};

const TO_HEAP: &str = "bytes copied to the heap";
const TO_STACK: &str = "bytes copied to the stack";
const SEARCHED: &str = "marks passed in long searches";
const SMALL_SEGMENTS: &[&str] = &["--segment-size", "16K"];

/// `(down n bottom)` calls `bottom` under `n` frames, which no optimiser may turn into a loop.
/// `(under n bottom)` calls it under `n` marks. `(repeat n form ...)` is a loop.
const PRELUDE: &str = "
    (define (down n bottom) (if (= n 0) (bottom) (counted (down (- n 1) bottom))))
    (define counted #f)
    (set! counted (lambda (value) (if (number? value) (+ value 1) value)))
    (define-syntax repeat
      (syntax-rules () ((_ n form ...) (do ((i 0 (+ i 1))) ((= i n) 'done) form ...))))
    (define-effect (emit x))
    (define tag (make-prompt-tag))
    (define level (make-parameter 0))
    (define (under n bottom)
      (define (inside) (counted (under (- n 1) bottom)))
      (cond ((= n 0) (bottom))
            ((odd? n) (parameterize ((level n)) (inside)))
            (else (guard (c ((string? c) c)) (inside)))))";

#[track_caller]
fn run(options: &[&str], program: &str) -> Run {
    let run = run_source(&[&["--stats"], options].concat(), &format!("{PRELUDE}\n{program}"));
    run.expect(0, &[]);
    run
}

/// By how much these counters grow when `turns` in the program goes from 1000 to 2000.
fn cost_of_1000_turns<const N: usize>(
    options: &[&str],
    program: &str,
    counters: [&str; N],
) -> [u64; N] {
    let [fewer, more] =
        [1000, 2000].map(|turns| run(options, &format!("(define turns {turns}) {program}")));
    counters.map(|counter| more.statistic(counter) - fewer.statistic(counter))
}

/// A delimiter, and a form that makes it return the continuation, so that the capture is real.
const GENERATORS: [(&str, &str); 3] = [
    ("(reset BODY)", "(shift k k)"),
    ("(handle BODY ((emit x) k k))", "(emit 0)"),
    ("(let/ec e BODY)", "(suspend (d e) d)"),
];

fn bytes_for_1000_yields(producer_depth: u32, consumer_depth: u32) -> [[u64; 2]; 3] {
    GENERATORS.map(|(delimiter, pause)| {
        let body = format!("(down {producer_depth} (lambda () (repeat turns {pause})))");
        let start = delimiter.replace("BODY", &body);
        let program = format!(
            "(down {consumer_depth}
                   (lambda () (let next ((k {start})) (if (procedure? k) (next (k #f)) k))))"
        );
        cost_of_1000_turns(&[], &program, [TO_HEAP, TO_STACK])
    })
}

#[test]
fn a_recursion_ten_million_deep_returns() {
    for options in [&[][..], &["-O0"], SMALL_SEGMENTS] {
        assert_eq!(run(options, "(print (down 10000000 (lambda () 0)))").stdout, "10000000\n");
    }
}

#[test]
fn a_yield_copies_the_same_whatever_the_depth_of_either_side() {
    let shallow = bytes_for_1000_yields(10, 10);
    assert!(
        shallow.as_flattened().iter().all(|bytes| (8000..200_000).contains(bytes)),
        "{shallow:?}"
    );
    assert_eq!(bytes_for_1000_yields(100_000, 10), shallow);
    assert_eq!(bytes_for_1000_yields(10, 100_000), shallow);
}

#[test]
fn repeated_captures_copy_no_frame_twice() {
    for capture in ["(let/dc (d e) (set! kept d))", "(call/cc (lambda (k) (set! kept k)))"] {
        // A capture on the way down at every level, which would be quadratic if each copied all.
        let program = format!(
            "(define kept #f)
             (let/ec e (let descend ((n (* 10 turns)))
               (when (> n 0) {capture} (counted (descend (- n 1))))))"
        );
        let [captures, bytes] = cost_of_1000_turns(&[], &program, ["captures", TO_HEAP]);
        assert!(captures >= 10_000 && bytes < 10_000 * 200, "{capture}: {captures}, {bytes}");
    }
}

#[test]
fn a_yield_costs_the_same_across_any_number_of_marks() {
    for (delimiter, pause) in GENERATORS {
        let [few, many] = [2, 200].map(|marks| {
            let body = format!("(under {marks} (lambda () (repeat turns {pause})))");
            let start = delimiter.replace("BODY", &body);
            let program = format!("(let next ((k {start})) (if (procedure? k) (next (k #f)) k))");
            cost_of_1000_turns(&[], &program, ["captures", SEARCHED, "bytes allocated"])
        });
        assert_eq!((few[0], few[1], few), (1000, 0, many), "{pause}");
    }
}

#[test]
fn a_repeated_operation_passes_no_marks() {
    for body in [
        "(under 1000 (lambda () (repeat turns (emit 0))))",
        "(under 1000 (lambda () (repeat turns (under 1 (lambda () (emit 0))))))",
        "(under 1000 (lambda () (call/cc counted) (repeat turns (under 1 (lambda () (emit 0))))))",
        "(under 1000 (lambda ()
           (handle (under 1000 (lambda () (repeat turns (emit 0)))) ((emit x) k (k (emit x))))))",
    ] {
        let program = format!("(handle {body} ((emit x) k (k x)))");
        for options in [&[][..], SMALL_SEGMENTS] {
            assert_eq!(cost_of_1000_turns(options, &program, [SEARCHED]), [0], "{body}");
        }
        let first = run(&[], &format!("(define turns 1) {program}")).statistic(SEARCHED);
        assert!(first >= 1000, "{body}: {first}");
    }
}

#[test]
fn a_jump_pays_only_for_the_marks_that_are_new() {
    for push in ["(parameterize ((level n)) INSIDE)", "(dynamic-wind list (lambda () INSIDE) list)"]
    {
        for jump in ["(k 0)", "(under 1 (lambda () (call/cc counted) (k 0)))"] {
            let deeper = push.replace("INSIDE", "(counted (descend (- n 1)))");
            let program = format!(
                "(let descend ((n turns))
                   (call/cc (counted (lambda (k) {jump})))
                   (when (> n 0) {deeper}))"
            );
            let cost @ [captures, searched, bytes] =
                cost_of_1000_turns(&[], &program, ["captures", SEARCHED, "bytes allocated"]);
            assert!(
                captures <= 8000 && searched < 5000 && bytes < 3_000_000,
                "{program}: {cost:?}"
            );
        }
    }
}

#[test]
fn a_raise_passes_guards_that_decline_without_capturing() {
    let program = "(guard (c (#t c)) (under turns (lambda () (raise 0))))";
    let cost @ [captures, searched, bytes] =
        cost_of_1000_turns(&[], program, ["captures", SEARCHED, "bytes allocated"]);
    assert!(captures == 0 && searched == 0 && bytes < 200_000, "{cost:?}");
}

#[test]
fn a_winder_at_the_raise_costs_each_guard_the_same() {
    let program = "(guard (c (#t c))
                     (under turns (lambda () (dynamic-wind list (lambda () (raise 0)) list))))";
    let [bytes] = cost_of_1000_turns(&[], program, ["bytes allocated"]);
    assert!(bytes < 1_000_000, "{bytes}");
}

/// No counter shows this search. Were it quadratic, it would take most of an hour.
#[test]
fn a_million_handlers_can_each_raise_again() {
    let program = "
        (define (nest n)
          (if (= n 0)
              (raise 0)
              (with-exception-handler (lambda (c) (raise (+ c 1))) (lambda () (nest (- n 1))))))
        (print (guard (c (#t c)) (nest 1000000)))";
    assert_eq!(run(&[], program).stdout, "1000000\n");
}

#[test]
fn a_clause_that_resumes_through_a_helper_captures_nothing() {
    let program = "(define (skip k) (k #f)) (handle (repeat turns (emit 0)) ((emit x) k (skip k)))";
    assert_eq!(cost_of_1000_turns(&[], program, ["captures"]), [0]);
}

#[test]
fn extend_restores_one_frame_at_any_depth() {
    let [shallow, deep] = [10, 100_000].map(|depth| {
        let program = format!(
            "(define d (let/ec e (down {depth} (lambda () (suspend (d e) d) (escape e 0)))))
             (repeat turns (extend d #f))"
        );
        cost_of_1000_turns(&[], &program, ["underflows", TO_STACK])
    });
    assert_eq!((shallow[0], shallow), (1000, deep));
}

#[test]
fn a_million_suspended_continuations_coexist() {
    let program = "
        (define parked (make-vector 1000000))
        (do ((i 0 (+ i 1))) ((= i 1000000))
          (vector-set! parked i (handle (+ i (down 2 (lambda () (emit 0)))) ((emit x) k k))))
        (print (do ((i 0 (+ i 1)) (sum 0 (+ sum ((vector-ref parked i) -2))))
               ((= i 1000000) sum)))";
    assert_eq!(run(&["--max-memory", "256M"], program).stdout, "499999500000\n");
}

#[test]
fn continuations_share_their_older_frames_after_a_collection() {
    let program = "
        (define kept '())
        (let/ec e (down 50000 (lambda () (repeat 2000 (let/dc (d e) (set! kept (cons d kept)))))))
        (repeat 100 (make-vector 100000))
        (print (length kept))";
    let run = run(&["--max-memory", "8M"], program);
    assert!(run.stdout == "2000\n" && run.statistic("major collections") > 0, "{run:?}");
}

#[test]
fn dropped_continuations_are_freed() {
    let program = "
        (define latest #f)
        (repeat 2000 (set! latest (reset (down 10000 (lambda () (shift k k))))))
        (print (latest 0))";
    let run = run(&["--max-memory", "4M"], program);
    assert!(run.stdout == "10000\n" && run.statistic(TO_HEAP) > 100 << 20, "{run:?}");
}

#[test]
fn frames_that_have_run_are_freed_although_their_neighbours_live() {
    // Each continuation is captured with a large vector in its newest frames, runs past them,
    // and is captured again. The vectors would take 160M.
    let program = "
        (define (holding) (let ((large (make-vector 20000 0))) (emit 0) (counted large) 0))
        (define (parked) ((handle (down 3 (lambda () (down 1 holding) (emit 0))) ((emit x) k k)) 0))
        (print (apply + (map (lambda (k) (k 0)) (list-tabulate 1000 (lambda (i) (parked))))))";
    assert_eq!(run(&["--max-memory", "8M"], program).stdout, "3000\n");
}

/// Each runs for `turns`.
const LOOPS: &[&str] = &[
    "(reset (repeat turns (shift k (k #f))))",
    "(prompt (repeat turns (control k (k #f))))",
    "(reset (repeat turns (let/ec e (shift k (k #f)))))",
    "(reset (unwind-protect (repeat turns (shift k (k #f))) 0))",
    "(prompt (parameterize ((current-output-port (current-output-port)))
               (repeat turns (control k (k #f)))))",
    "(reset (under 3 (lambda () (repeat turns (under 2 (lambda () (shift k (k #f))))))))",
    "(prompt (under 3 (lambda () (repeat turns (under 2 (lambda () (control k (k #f))))))))",
    "(under 3 (lambda () (repeat turns (escape-live? (let/ec e e)) ((make-parameter 0)))))",
    "(let again ((n turns)) (when (> n 0) (reset (again (- n 1)))))",
    "(let again ((n turns)) (when (> n 0) (let/ec e (abort e (again (- n 1))))))",
    "(let/ec e (repeat turns (suspend (d e) (extend d #f))))",
    "(let/ec e (repeat turns (let/dc (d e) d)))",
    "(let/ec e (let again ((n turns)) (when (> n 0) (let/dc (d e) (again (- n 1))))))",
    "(handle (repeat turns (emit 0)) ((emit x) k (k x)))",
    "(handle (repeat turns (emit 0)) ((emit x) k (k x)) (=> list))",
    "(handle (handle (repeat turns (emit 0)) ((emit x) k (k (emit x)))) ((emit x) k (k x)))",
    "(let again ((n turns)) (when (> n 0) (handle (emit n) ((emit n) _ (again (- n 1))))))",
    "(let again ((k (lambda () (repeat turns (abort-to-prompt tag)))))
       (call-with-prompt tag k again))",
    "(let again ((n turns))
       (when (> n 0)
         (call-with-continuation-prompt (lambda () (abort-current-continuation tag (- n 1)))
                                        tag again)))",
    "(repeat turns (call/cc (lambda (k) (k 0))))",
    "(let again ((n turns)) (when (> n 0) (call/cc (lambda (k) (again (- n 1))))))",
    "(let* ((n 0) (k (dynamic-wind list (lambda () (call/cc values)) list)))
       (set! n (+ n 1))
       (when (< n turns) (k k)))",
    "(let again ((n turns)) (when (> n 0) (guard (c (#t (again c))) (raise (- n 1)))))",
    "(with-exception-handler values
                             (lambda () (guard (c (#f 0)) (repeat turns (raise-continuable 0)))))",
    "(let again ((n turns)) (when (> n 0) (apply again (list (- n 1)))))",
    "(let again ((n turns)) (when (> n 0) (call-with-values (lambda () (- n 1)) again)))",
    "(force (let again ((n turns)) (if (= n 0) (delay 0) (delay-force (again (- n 1))))))",
];

/// The limits are less than one word for each turn on the stack, and one pair on the heap.
fn loops_run_in_constant_space(mode: &[&str], turns: u32) {
    let limits = ["--max-stack", "64K", "--max-memory", "256K"];
    for program in LOOPS {
        let source = format!("{PRELUDE} (define turns {turns}) {program}");
        let run = run_source(&[mode, &limits].concat(), &source);
        assert_eq!(run.status, 0, "{program}\n{}", run.stderr);
    }
}

#[test]
fn optimized_loops_run_in_constant_space() {
    loops_run_in_constant_space(&[], 300_000);
}

#[test]
fn unoptimized_loops_run_in_constant_space() {
    loops_run_in_constant_space(&["-O0"], 300_000);
}

#[test]
fn interpreted_loops_run_in_constant_space() {
    loops_run_in_constant_space(&["--interpret"], 20_000);
}

/// What more turns add to a counter, for a loop that runs afresh at each depth of over a segment.
fn cost_at_every_depth(turn: &str, counter: &str) -> u64 {
    let program = format!(
        "(do ((depth 0 (+ depth 1))) ((= depth 2500))
           (down depth (lambda () (repeat (/ turns 20) {turn}))))"
    );
    cost_of_1000_turns(SMALL_SEGMENTS, &program, [counter])[0]
}

#[test]
fn a_loop_that_calls_across_a_segment_boundary_does_not_overflow_on_every_turn() {
    assert_eq!(cost_at_every_depth("(down 4 list)", "segment overflows"), 0);
}

#[test]
fn a_loop_that_marks_across_a_segment_boundary_maps_no_memory() {
    for turn in [
        "(let/ec e (down 4 e))",
        "(reset (down 4 (lambda () (shift k (k 0)))))",
        "(handle (down 4 (lambda () (emit 0))) ((emit x) k (counted (k x))))",
    ] {
        assert_eq!(cost_at_every_depth(turn, "segments mapped"), 0, "{turn}");
    }
}

const MODES: [&[&str]; 4] = [&[], &["-O0"], &["--interpret"], SMALL_SEGMENTS];

#[test]
fn stack_exhaustion_can_be_caught_again_and_again() {
    let program = "
        (define (forever) (down -1 list))
        (define (caught thunk) (guard (c ((error-object? c) (error-object-message c))) (thunk)))
        (define cleanups 0)
        (repeat 3
          (print (caught (lambda () (unwind-protect (forever) (set! cleanups (+ cleanups 1)))))))
        (print (caught (lambda () (guard (c ((string? c) 'declined)) (forever)))))
        (print (caught (lambda () (let marks () (let/ec e (counted e) (counted (marks)))))))
        (print (caught (lambda () (let ((k (reset (counted ((shift k k))))))
                                    (let more () (k more))))))
        (define (relapse)
          (with-exception-handler (lambda (c) (if c (raise c) (relapse))) (lambda () (raise #f))))
        (print (caught relapse))
        (print (let/ec e
                 (with-exception-handler (lambda (c) (e (down 5000 (lambda () 0)))) forever)))
        (print (list cleanups (down 1000 (lambda () 0))))";
    let expected =
        "\"stack overflow: the stack is limited to 1M\"\n".repeat(7) + "5000\n(3 1000)\n";
    for mode in MODES {
        assert_eq!(run(&[mode, &["--max-stack", "1M"]].concat(), program).stdout, expected);
    }
}

#[test]
fn a_stack_overflow_runs_every_cleanup() {
    let program = "
        (define open 0)
        (define (nest)
          (dynamic-wind (lambda () (set! open (+ open 1)))
                        nest
                        (lambda () (down 100 list) (set! open (- open 1)))))
        (repeat 2 (print (guard (c (#t open)) (nest))))";
    for mode in MODES {
        assert_eq!(
            run(&[mode, &["--max-stack", "256K"]].concat(), program).stdout,
            "0\n0\n",
            "{mode:?}"
        );
    }
}

#[test]
fn memory_exhaustion_can_be_caught_again_and_again() {
    let program = "
        (define (caught thunk) (guard (c ((error-object? c) (error-object-message c))) (thunk)))
        (define (hoard make) (let more ((all '())) (more (counted (cons (make) all)))))
        (repeat 3 (print (caught (lambda () (hoard (lambda () (make-vector 100)))))))
        (print (caught (lambda () (make-vector 100000000))))
        (print (caught (lambda () (hoard (lambda () (reset (down 1000 (lambda () (shift k k)))))))))
        (print (length (iota 50000)))";
    let expected = "\"out of memory: the heap is limited to 4M\"\n".repeat(5) + "50000\n";
    for mode in MODES {
        assert_eq!(
            run(&[mode, &["--max-memory", "4M"]].concat(), program).stdout,
            expected,
            "{mode:?}"
        );
    }
}

#[test]
fn a_guard_inside_a_handle_never_catches_a_clause_half_done() {
    let program = "
        (define all '())
        (define busy #f)
        (print (guard (c (#t #f))
                 (handle (guard (c (#t busy)) (let more () (emit 0) (more)))
                   ((emit x) k (set! busy #t) (set! all (cons x all)) (set! busy #f) (k #f)))))";
    for mode in MODES {
        assert_eq!(run(&[mode, &["--max-memory", "256K"]].concat(), program).stdout, "#f\n");
    }
}

#[test]
fn a_stack_overflow_can_be_caught_again_and_again_near_the_limit() {
    let program = "
        (define (caught thunk) (guard (c (#t 'caught)) (thunk)))
        (define (forever) (down -1 list))
        (define (nest) (guard (c (#t (list (caught forever) (caught forever)))) (down 100 nest)))
        (print (nest))";
    for mode in MODES {
        assert_eq!(
            run(&[mode, &["--max-stack", "1M"]].concat(), program).stdout,
            "(caught caught)\n"
        );
    }
}

#[test]
fn handlers_that_exhaust_their_reserve_end_the_program() {
    let hoard = "(let more ((all '())) (more (counted (cons (make-vector 99) all))))";
    for mode in MODES {
        for (limit, greed, message) in [
            ("--max-stack", "(down -1 list)", "stack overflow while handling"),
            ("--max-memory", hoard, "out of memory while handling"),
        ] {
            let program = format!(
                "{PRELUDE}
                 (define (greedy . ignored) {greed})
                 (with-exception-handler greedy (lambda () (with-exception-handler greedy greedy)))"
            );
            run_source(&[mode, &[limit, "2M"]].concat(), &program).expect(70, &[message]);
        }
    }
}

#[test]
fn loops_through_marks_and_bindings_run_in_constant_space() {
    let loops = [
        "(with-continuation-mark 'a i (loop))",
        "(with-continuation-mark (remainder i 40) i (loop))",
        "(parameterize ((level i) (current-output-port (current-output-port))) (loop))",
        "(with-continuation-mark 'a i (parameterize ((level i)) (emit i) (loop)))",
        "(with-continuation-mark 'a i (call/cc (lambda (k) (loop))))",
    ];
    let program = loops.map(|body| {
        format!(
            "(let ((i 0))
               (define (loop) (set! i (+ i 1)) (when (< i 100000) {body}))
               (let next ((k (handle (loop) ((emit x) k k)))) (when (procedure? k) (next (k #f)))))"
        )
    });
    for level in ["-O0", "-O1"] {
        run(&[level, "--max-stack", "256K", "--max-memory", "2M"], &program.concat());
    }
}

#[test]
fn pauses_and_choices_leave_nothing_behind() {
    let program = "
        (define quiet (make-channel))
        (define busy (make-channel))
        (fork channel-get quiet)
        (do ((i 0 (+ i 1))) ((= i 50000))
          (let ((waiter (fork sync quiet busy)))
            (if (odd? i) (cancel waiter) (channel-put! busy i))
            (yield)))
        (let again ((work (lambda () (reset (repeat 200000 (shift k (k #f)))))))
          (run-for +inf.0 (lambda () (work)) list again))";
    run(&["--pause-stress", "--max-stack", "256K", "--max-memory", "2M"], program);
}

#[test]
fn reading_a_mark_does_not_depend_on_the_marks_in_between() {
    let program = "(with-continuation-mark 'far 1
                     (under 1000 (lambda ()
                       (repeat turns (with-continuation-mark 'near 2 (continuation-mark-set-first #f 'far))))))";
    assert_eq!(cost_of_1000_turns(&[], program, [SEARCHED]), [0]);
}

#[test]
fn a_wait_does_not_depend_on_how_many_limits_are_around_it() {
    let program = "(define (nest n) (if (> n 0) (call-with-timeout 9000 (lambda () (sleep 1e-9) (nest (- n 1))))))
                   (nest turns)
                   (join (fork nest turns))";
    let [bytes] = cost_of_1000_turns(&[], program, ["bytes allocated"]);
    assert!(bytes < 4_000_000, "{bytes}");
}
