//! Ten times the size gives about ten times the code, and the heap stays near what lives in it.

use crate::common::{Folder, run_source};

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// Bodies of a procedure of `f` and `x`, in which this many values are live at once.
const CROWDED: [fn(usize) -> String; 6] = [
    |n| {
        // Each clause drops every other value.
        let bindings = repeated(n, |i| format!("(a{i} (f x)) (b{i} (f x))"));
        let clauses = repeated(n, |i| format!("((f {i}) (f a{i}))"));
        format!("(let* ({bindings}) (list (cond {clauses}) {}))", repeated(n, |i| format!(" b{i}")))
    },
    |n| format!("(list {})", repeated(n, |i| format!("(cons {i} (f x))"))),
    |n| {
        let bindings = repeated(n, |i| format!("(a{i} (* {i} (f x)))"));
        format!("(let ({bindings}) {})", repeated(n, |i| format!("(f (+ a{i} 1))")))
    },
    |n| repeated(n, |_| "(do ((i 0 (+ i 1))) ((= i x))".into()) + "(f x)" + &")".repeat(n),
    |n| {
        let escapes = repeated(n, |i| format!("(if (f x) (k{i} 1))"));
        repeated(n, |i| format!("(let/ec k{i} (+ (f x) "))
            + &format!("(begin {escapes} 0)")
            + &"))".repeat(n)
    },
    |n| {
        let procedure = |i| format!("(p{i} (lambda (y) (if (f y) {i} (p{} x))))", (i + 1) % n);
        format!(
            "(letrec ({}) (list {}))",
            repeated(n, procedure),
            repeated(n, |i| format!("(p{i} 3)"))
        )
    },
];

#[test]
fn code_grows_no_faster_than_the_values_that_are_live() {
    for body in CROWDED {
        let [small, large] = [120, 1200].map(|count| {
            let source = format!("(define (g f x) {}) (write g)", body(count));
            let folder = Folder::with(&[("main.scm", &source)]);
            folder.segue(&["dump", "--stage", "asm", "main.scm"]).output().lines().count()
        });
        assert!(large < 15 * small, "{small} and {large} lines for {}", body(2));
    }
}

#[test]
fn a_crowded_frame_lets_go_of_what_it_has_used() {
    let bindings = repeated(200, |i| format!("(a{i} (f {i}))"));
    let sum = repeated(200, |i| format!(" a{i}"));
    let total = format!("(f (+ {sum}))");
    // In all but the first, the stream is live among all the others, and so has a cell itself.
    for terms in [
        format!("(drop s 500000) {sum}"),
        format!("{total} (drop s 500000)"),
        format!("{total} (if (f #f) (drop s 1) (drop s 500000))"),
        format!("{total} (if (f #t) (drop s 500000) (drop s 1))"),
        format!("{total} (let ((t (f s))) (if (f #f) (drop s 1) (drop t 500000)))"),
        format!("{total} (do ((i 0 (+ i 1))) ((= i 2) (drop s 499998)) (set! s (cdr (force s))))"),
        format!("{total} (do ((i 0 (+ i 1)) (t #f (f s))) ((= i 3) (drop t 500000)))"),
        format!("{total} (let next ((i 0)) (if (f (< i 3)) (next (+ i 1)) (drop s 500000)))"),
        format!("{total} ((f (lambda (t . others) (drop t 500000))) s {sum})"),
        format!("{total} ((f (lambda (a b c d e g h i j t) (drop t 500000))) 1 2 3 4 5 6 7 8 9 s)"),
    ] {
        let program = format!(
            "(define (stream n) (delay (cons n (stream (+ n 1)))))
             (define (drop s n) (if (= n 0) (car (force s)) (drop (cdr (force s)) (- n 1))))
             (define (crowded f) (let* ((s (f (stream 0))) {bindings}) (+ {terms})))
             (write (crowded (dynamic values)))"
        );
        assert_eq!(run_source(&["--max-memory", "8M"], &program).output(), "519900", "{terms}");
    }
}

#[test]
fn a_crowded_frame_keeps_a_variable_that_a_loop_assigns() {
    let program = format!(
        "(define (crowded x)
           (let* ((seen '()) {})
             (do ((i 0 (+ i 1))) ((= i 3)) (set! seen (cons i seen)))
             (cons (+ {}) seen)))
         (write (crowded (dynamic 1)))",
        repeated(200, |i| format!("(a{i} (* x {i}))")),
        repeated(200, |i| format!(" a{i}"))
    );
    assert_eq!(run_source(&[], &program).output(), "(19900 2 1 0)");
}

#[test]
fn bits_are_read_and_joined_without_copying_the_number_for_each() {
    let program = "(define big (- (expt 3 20000) (expt 2 40000)))
                   (write (bitwise-fold (lambda (bit n) (if bit (+ n 1) n)) 0 big))
                   (write (= (- (list->bits (bits->list big 40000)) (expt 2 40000)) big))
                   (write (bit-count (expt 3 20000)))";
    let run = run_source(&["--stats"], program);
    let (ones, expected) = run.stdout.split_once("#t").unwrap();
    assert_eq!(ones, expected);
    assert!(run.statistic("bytes allocated") < 8 << 20, "{run:?}");
}

#[test]
fn ports_in_memory_force_no_collection() {
    let run = run_source(
        &["--stats"],
        "(do ((i 0 (+ i 1))) ((= i 1000)) (close-port (open-output-string)))",
    );
    assert_eq!(run.statistic("minor collections") + run.statistic("major collections"), 0);
    assert_eq!(run.statistic("microseconds collecting"), 0);
}

#[test]
fn pauses_are_timed() {
    let run = run_source(&["--stats"], "(write (length (iota 1000000)))");
    let longest = run.statistic("microseconds in the longest pause");
    assert!(0 < longest && longest <= run.statistic("microseconds collecting"), "{run:?}");
}

/// An emulator's own memory would count.
#[cfg(target_arch = "x86_64")]
#[test]
fn the_heap_stays_within_half_as_much_again_as_its_limit() {
    const PRELUDE: &str = r#"
        (define (peak-kilobytes)
          (call-with-input-file "/proc/self/status"
            (lambda (port)
              (do ((word #f (read-string 6 port))) ((equal? word "VmHWM:") (read port))
                (read-line port)))))
        (define seed 1)
        (define (below n) (set! seed (modulo (* seed 48271) 2147483647)) (remainder seed n))
        (define (filled count make)
          (let ((all (make-vector count)))
            (do ((i 0 (+ i 1))) ((= i count) all) (vector-set! all i (make)))))
        (define (replace! all make)
          (do ((i (* 3 (vector-length all)) (- i 1))) ((= i 0))
            (vector-set! all (below (vector-length all)) (make))))
        (define before (peak-kilobytes))"#;
    for work in [
        "(guard (e (#t 0)) (let grow ((all '())) (if all (grow (cons 1 all)) all)))",
        "(let ((make (lambda () (make-string (below 200))))) (replace! (filled 120000 make) make))",
        // Every chunk keeps a few pairs, and large objects can use none of the holes between them.
        "(define sparse (let ((all (filled 2400000 (lambda () (list 0)))))
                          (filled 50000 (lambda () (vector-ref all (below 2400000))))))
         (define large (filled 100 (lambda () (make-vector 70000 0))))",
    ] {
        let program = format!("{PRELUDE} {work} (write (- (peak-kilobytes) before))");
        let grown: u64 = run_source(&["--max-memory", "64M"], &program).output().parse().unwrap();
        assert!((48 << 10..96 << 10).contains(&grown), "{grown}K for {work}");
    }
}
