//! What a primitive takes outside the heap keeps in proportion to the heap's limit.

use crate::common::{Folder, Run, run_source};

const PRELUDE: &str = r#"
    (define (peak-kilobytes)
      (call-with-input-file "/proc/self/status"
        (lambda (port)
          (let next () (if (eq? (read port) 'VmHWM:) (read port) (next))))))
    (define (repeated count text)
      (let ((port (open-output-string)))
        (do ((i 0 (+ i 1))) ((= i count) (open-input-string (get-output-string port)))
          (write-string text port))))
    (define (knot length)
      (let ((pairs (make-list length)))
        (do ((rest pairs (cdr rest))) ((null? rest) pairs)
          (set-car! rest (if (null? (cdr rest)) pairs (cdr rest))))))
    (define (noise bits) (quotient (arithmetic-shift 1 bits) 1000003))"#;

/// What `form` gives or raises under a limit of 16M, where it must not take six times that.
fn outcome(form: &str) -> String {
    let program = format!(
        "{PRELUDE}
         (define before (peak-kilobytes))
         (display (guard (e (#t (error-object-message e))) {form}))
         (display (- (peak-kilobytes) before) (current-error-port))"
    );
    let Run { stdout, stderr, .. } =
        Folder::with(&[("main.scm", &program)]).segue(&["run", "--max-memory", "16M", "main.scm"]);
    assert!(stderr.parse::<usize>().is_ok_and(|taken| taken < 96 << 10), "{form}: {stderr}");
    stdout
}

#[test]
fn what_would_take_far_more_is_refused() {
    for form in [
        "(apply append (make-list 100000 (iota 100000)))",
        "(expt 27 300000001/3)",
        "(expt 2+3i 100000000)",
        "(let ((n (noise 50000000))) (* n (+ n 1)))",
        "(sin (noise 50000000))",
        "(sin (arithmetic-shift 3 125000000))",
        "(rationalize (arithmetic-shift 3 125000000) 1/3)",
        "(write (arithmetic-shift 3 90000000))",
        "(read (repeated 1500000 \"'\"))",
        "(read (repeated 100000 \"(#e1e100000 \"))",
    ] {
        assert_eq!(outcome(form), "out of memory: the heap is limited to 16M", "{form}");
    }
}

#[test]
fn results_on_the_way_do_not_pile_up() {
    assert_eq!(outcome("(even? (apply + (make-list 5000 (noise 1000000))))"), "#t");
    assert_eq!(outcome("(apply bitwise-xor (make-list 5000 (noise 1000000)))"), "0");
}

#[test]
fn data_that_nearly_fill_the_heap_can_be_printed_and_compared() {
    let print = "(write-shared (iota 800000) (open-output-file \"/dev/null\"))";
    assert_eq!(outcome(&format!("(begin {print} 'printed)")), "printed");
    assert_eq!(outcome("(equal? (knot 300000) (knot 300000))"), "#t");
}

#[test]
fn a_message_that_is_no_string_is_cut_short() {
    let program =
        "(error (let tower ((n 60)) (if (= n 0) 1 (let ((x (tower (- n 1)))) (cons x x)))))";
    let run = run_source(&[], program);
    assert!(run.expect(70, &["((((", "..."]).stderr.len() < 10_000);
}
