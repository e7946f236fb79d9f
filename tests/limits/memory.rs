//! Huge data, huge stacks, and a system that has little to give.

use crate::common::run_source;

#[test]
fn data_may_be_a_million_deep_or_long_or_circular() {
    let program = "
        (define (nest) (do ((i 0 (+ i 1)) (x '() (if (odd? i) (list x) (vector x)))) ((= i 1000000) x)))
        (define (refusal thunk) (guard (e (#t (error-object-message e))) (thunk)))
        (define deep (nest))
        (define long (iota 1000000))
        (define ring (apply circular-list long))
        (print (list (equal? deep (nest)) (equal? ring (cons 0 (cdr ring))) (equal? ring long)))
        (print (list (length long) (apply + long)))
        (print (refusal (lambda () (length ring))))
        (print (refusal (lambda () (apply + ring))))";
    let run = run_source(&["--stats"], program);
    let expected = "(#t #t #f)\n(1000000 499999500000)\n\
                    \"length: expected a list, got\"\n\"apply: expected a list, got\"\n";
    assert_eq!(run.output(), expected);
    assert!(run.statistic("major collections") > 0);
}

#[test]
fn the_report_of_a_huge_stack_has_its_ends() {
    let program = "(define (f) (+ 1 (f)))\n(define (g) (list (f)))\n(write (g))";
    let run = run_source(&["-O0", "--max-stack", "64M"], program);
    run.expect(70, &["f at main.scm:1:18 (at least ", "g at main.scm:2:19\n"]);
    assert!(!run_source(&["--max-stack", "8M"], program).stderr.contains("at least"));
}

#[test]
fn a_number_that_cannot_fit_is_not_computed() {
    // The first would take minutes.
    for form in ["(expt 3 600000000)", "(expt 2/3 -600000000)", "(arithmetic-shift 1 1000000000)"] {
        run_source(&["--max-memory", "8M"], form).expect(70, &["heap is limited to 8M"]);
    }
    let small = "(write (list (expt -1 600000001) (arithmetic-shift 0 1000000000)))";
    assert_eq!(run_source(&["--max-memory", "8M"], small).output(), "(-1 0)");
    run_source(&[], "(expt 3 6000000000)").expect(70, &["the limit is 1073741824 bits"]);
    run_source(&[], "#e1e300000000").expect(65, &["exponent too large"]);
}

#[test]
fn escapes_nest_deeply() {
    let (opening, closing) = ("(let/ec k (if (x) (k 1) (+ 1 ".repeat(300), ")))".repeat(300));
    let program =
        format!("(define (f x) {opening} 0 {closing}) (write (f (eval '(lambda () #f))))");
    assert_eq!(run_source(&[], &program).output(), "300");
}

/// An emulator's own memory would count against these limits.
#[cfg(target_arch = "x86_64")]
mod under_ulimit {
    use crate::common::Folder;
    use crate::limits::limited;

    const LIMITS: [&str; 2] = ["-v 200000", "-d 80000"];

    #[test]
    fn exhaustion_can_still_be_caught() {
        let program = "
            (define (message thunk) (guard (e (#t (substring (error-object-message e) 0 13))) (thunk)))
            (print (message (lambda () (let deep () (+ 1 (deep))))))
            (print (message (lambda () (let grow ((all '())) (if all (grow (cons 1 all)) all)))))";
        let folder = Folder::with(&[("main.scm", program)]);
        for limit in LIMITS {
            let run = limited(limit, &folder, &["main.scm"]);
            assert_eq!(run.output(), "\"stack overflo\"\n\"out of memory\"\n", "{limit}");
        }
    }

    #[test]
    fn code_may_nest_less_deeply() {
        let nested =
            |depth| format!("(define (f) {}1{})", "(lambda () ".repeat(depth), ")".repeat(depth));
        let data = format!("(define x '{}{})", "(".repeat(9990), ")".repeat(9990));
        let unfolded = "(define (power f n)
                          (declare (inline (known? n)))
                          (if (= n 0) 1 (f (power f (- n 1)))))
                        (define (g f) (power f 2400))";
        let folder = Folder::with(&[
            ("deep.scm", &(nested(2000) + &data + unfolded)),
            ("deeper.scm", &nested(9000)),
        ]);
        for limit in LIMITS {
            limited(limit, &folder, &["deep.scm"]).output();
            limited(limit, &folder, &["deeper.scm"]).expect(65, &["levels of nesting"]);
        }
    }

    #[test]
    fn a_refused_allocation_loses_no_output() {
        let program = r#"(define log (open-output-file "log"))
                         (display "to the file" log)
                         (display "to the pipe")
                         (load "/dev/zero")"#;
        let folder = Folder::with(&[("main.scm", program)]);
        let run = limited("-d 80000", &folder, &["main.scm"]);
        assert_eq!(run.expect(70, &["the system refuses more"]).stdout, "to the pipe");
        assert_eq!(std::fs::read_to_string(folder.path().join("log")).unwrap(), "to the file");
    }

    #[test]
    fn a_refused_mapping_is_an_error() {
        let folder = Folder::with(&[]);
        let refusals: [(_, &[_], _); 6] = [
            ("-d 80000", &["check", "/dev/zero"], "the system refuses more"),
            ("-v 70000", &["eval", "1"], "cannot reserve memory"),
            ("-d 20000", &["eval", "1"], "cannot map the compiler's stack"),
            ("-d 20000", &["check", "-"], "out of memory"),
            (
                "-d 80000",
                &["eval", "--max-stack", "1G", "(let f () (+ 1 (f)))"],
                "cannot map more stack",
            ),
            ("-d 80000", &["eval", "--max-memory", "1G", "(iota 50000000)"], "out of memory"),
        ];
        for (limit, arguments, message) in refusals {
            limited(limit, &folder, arguments).expect(70, &[message]);
        }
    }
}
