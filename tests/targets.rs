//! What each target must get right by itself: distances, large constants, and its listing.

use std::fmt::Write;

use crate::common::{Folder, run_source};

/// On aarch64 `long` is several times what a conditional branch or an `adr` reaches.
#[test]
fn branches_and_closures_reach_across_megabytes_of_code() {
    const STEPS: usize = 12_000;
    let mut steps = String::new();
    for step in 0..STEPS {
        writeln!(steps, "(vector-set! v 0 (+ (vector-ref v 0) {step}))").unwrap();
    }
    let program = format!(
        "(define (adder n) (lambda (x) (+ x n)))
         (define (long v turns) (do ((i 0 (+ i 1))) ((= i turns) (vector-ref v 0)) {steps}))
         (print (((dynamic adder) 1) (long (vector 0) 3)))
         (print (long (vector 0.5) 1))
         (print (guard (c (#t (error-object-message c))) (long 'no-vector 1)))"
    );
    let sum = STEPS * (STEPS - 1) / 2;
    let expected = format!("{}\n{sum}.5\n\"vector-ref: expected a vector, got\"\n", 3 * sum + 1);
    assert_eq!(run_source(&[], &program).output(), expected);
}

/// Their offsets are too large for one aarch64 instruction.
#[test]
fn frames_closures_and_calls_hold_thousands_of_values() {
    const COUNT: usize = 4_500;
    let each = |text: fn(usize) -> String| (0..COUNT).map(text).collect::<Vec<_>>().join(" ");
    let (bindings, names) = (each(|n| format!("(x{n} (dynamic {n}))")), each(|n| format!("x{n}")));
    let program = format!(
        "(define (last-two {names}) (list x{} x{}))
         (define (wide)
           (let ({bindings})
             (let ((extra (shift k k)))
               (lambda () (cons (apply + extra (list {names})) (last-two {names}))))))
         (define k (reset (wide)))
         (print (list ((k 1)) ((k 2))))",
        COUNT - 2,
        COUNT - 1
    );
    let result =
        |extra| format!("({} {} {})", COUNT * (COUNT - 1) / 2 + extra, COUNT - 2, COUNT - 1);
    let run = run_source(&["--segment-size", "16K"], &program);
    assert_eq!(run.output(), format!("({} {})\n", result(1), result(2)));
}

#[test]
fn constants_of_every_width_are_exact() {
    let magnitudes = [0_i64, 511, 512, 8191, 8192, 1 << 28, (1 << 29) + 5, 1 << 45, (1 << 60) - 1];
    let constants = magnitudes.into_iter().flat_map(|magnitude| [magnitude, -magnitude - 1]);
    let (mut program, mut expected) = (String::from("(define x (dynamic 3))"), String::new());
    for c in constants {
        writeln!(
            program,
            "(print (list (+ x {c}) (- {c} x) (* x {c}) (< x {c}) (bitwise-and x {c})))"
        )
        .unwrap();
        let less = if 3 < c { "#t" } else { "#f" };
        writeln!(expected, "({} {} {} {less} {})", 3 + c, c - 3, 3 * c, 3 & c).unwrap();
    }
    assert_eq!(run_source(&[], &program).output(), expected);
}

#[test]
fn no_page_is_writable_and_executable_after_eval() {
    let program = "(eval '(lambda (x) x) (interaction-environment))
                   (display (read-string 1000000 (open-input-file \"/proc/self/maps\")))";
    let run = run_source(&[], program);
    let permissions: Vec<_> =
        run.output().lines().filter_map(|line| line.split(' ').nth(1)).collect();
    assert!(permissions.contains(&"rw-p"), "{}", run.stdout);
    assert!(!permissions.iter().any(|each| each.starts_with("rwx")), "{}", run.stdout);
}

#[test]
fn either_target_can_be_listed_with_its_lines_and_frames() {
    let program = "(define (total n below)\n  (if (= n 0) 0 (+ n (below (- n 1)))))";
    let folder = Folder::with(&[("main.scm", program)]);
    for (target, instruction) in [("x86_64", "jmp rdx"), ("aarch64", "br x30")] {
        let run = folder.segue(&["dump", "--stage", "asm", "--target", target, "main.scm"]);
        let is_the_call = |line: &&str| line.contains("main.scm:2:22 (below (- n 1))");
        let frames: Vec<_> = run.output().lines().filter(is_the_call).collect();
        assert!(
            frames.iter().any(|line| line.contains(".frame 16 bytes, live [0]")),
            "{}",
            run.stdout
        );
        assert!(
            run.stdout.contains(instruction) && !run.stdout.contains(".byte"),
            "{}",
            run.stdout
        );
    }
}
