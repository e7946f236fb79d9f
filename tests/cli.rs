//! The commands, their options and their exit statuses.

use std::ffi::CString;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use crate::common::signalled::Signalled;
use crate::common::{Folder, Run, command, executable, run_source, segue};
use libc::{SIGHUP, SIGINT, SIGTERM};

const MODES: [&str; 3] = ["-O1", "-O0", "--interpret"];

#[test]
fn arguments_after_the_file_go_to_the_program() {
    let folder = Folder::with(&[("p.scm", "(write (command-line))")]);
    let arguments = ["p.scm", "--", "--help", "-O0", "run", "", "-"];
    for before in [&[][..], &["run"], &["-O0"], &["run", "--max-stack", "1M"]] {
        let run = folder.segue(&[before, &arguments].concat());
        assert_eq!(run.output(), r#"("p.scm" "--" "--help" "-O0" "run" "" "-")"#);
    }
    assert_eq!(folder.segue(&["p.scm", "eval"]).output(), r#"("p.scm" "eval")"#);
    assert_eq!(folder.segue(&["p.scm", "--version"]).output(), r#"("p.scm" "--version")"#);
}

#[test]
fn a_dash_reads_the_program_from_standard_input() {
    let run = Run::of(command().args(["-", "a"]), "(write (command-line))");
    assert_eq!(run.output(), r#"("-" "a")"#);
}

#[test]
fn eval_writes_the_values_of_the_last_form() {
    for (text, expected) in [
        ("(define x 2) 'first (list x \"a\" #\\b)", "(2 \"a\" #\\b)\n"),
        ("-5", "-5\n"),
        ("(values 1 2)", "1\n2\n"),
        ("(values)", ""),
        ("1 (define x 2)", ""),
        ("(display 1)", "1"),
        ("(display 1) 2", "1\n2\n"),
        ("(let ((x (list 1))) (set-cdr! x x) x)", "#0=(1 . #0#)\n"),
    ] {
        assert_eq!(segue(&["eval", text]).output(), expected, "{text}");
    }
    assert_eq!(segue(&["eval", "-O0", "(string-length \"ab\")"]).output(), "2\n");
}

#[test]
fn libraries_are_found_on_the_path() {
    let folder = Folder::with(&[
        (
            "lib/my/one.sld",
            "(define-library (my one) (import (segue)) (export one) (begin (define one 1)))",
        ),
        ("main.scm", "(import (segue) (my one)) (write one)"),
    ]);
    assert_eq!(folder.segue(&["run", "-I", "lib", "main.scm"]).output(), "1");
    folder.segue(&["main.scm"]).expect(65, &["(my one)"]);
}

#[test]
fn exit_gives_the_status_and_flushes_every_port() {
    let program = "(write 'kept (open-output-file \"out\")) (display 'shown) (exit 3)";
    let folder = Folder::with(&[("main.scm", program)]);
    assert_eq!(folder.segue(&["main.scm"]).expect(3, &[]).stdout, "shown");
    assert_eq!(fs::read_to_string(folder.path().join("out")).unwrap(), "kept");
    run_source(&[], "(exit #f)").expect(1, &[]);
}

#[test]
fn bad_usage_is_status_2() {
    segue(&["--frobnicate"]).expect(2, &["--frobnicate"]);
    segue(&["run"]).expect(2, &["FILE"]);
    segue(&["run", "--max-memory", "lots", "x"]).expect(2, &["expected a size"]);
    segue(&["run", "--segment-size", "8K", "x"]).expect(2, &["16K or more"]);
    segue(&[OsStr::new("x"), OsStr::from_bytes(b"a\xff")]).expect(2, &[r#""a\xFF""#, "UTF-8"]);
}

#[test]
fn an_unreadable_file_is_status_66() {
    let folder = Folder::with(&[("folder/file", "")]);
    folder.segue(&["absent.scm"]).expect(66, &["cannot read absent.scm", "No such file"]);
    folder.segue(&["folder"]).expect(66, &["cannot read folder", "directory"]);
}

#[test]
fn help_and_version_go_to_standard_output() {
    assert_eq!(segue(&["--version"]).output(), concat!("segue ", env!("CARGO_PKG_VERSION"), "\n"));
    assert!(segue(&["--help"]).output().contains("--gc-stress"));
}

#[test]
fn statistics_come_however_the_program_ends() {
    for (ending, status) in [("", 0), ("(exit 4)", 4), ("(car 1)", 70)] {
        let run = run_source(&["--stats"], &format!("(write (make-vector 1000 0)) {ending}"));
        assert!(run.expect(status, &[]).statistic("bytes allocated") >= 8000);
    }
}

#[test]
fn the_options_reach_the_stack_and_the_heap() {
    let program = "(define (build n) (if (= n 0) '() (cons n (build (- n 1)))))
                   (write (length (build 20000)))";
    let count = |options: &[&str], name| {
        run_source(&[options, &["--stats"]].concat(), program).expect(0, &[]).statistic(name)
    };
    for (options, name) in [
        (&["--segment-size", "16K"][..], "segment overflows"),
        (&["--gc-stress"], "minor collections"),
    ] {
        assert!(count(options, name) > count(&[], name), "{name}");
    }
}

#[test]
fn output_that_cannot_be_written_fails_the_program() {
    for text in ["(display 1)", "(display 1) (exit 0)", "1", "(make-vector 100000 0)"] {
        let full = File::create("/dev/full").unwrap();
        let run = Run::from(command().args(["eval", text]).stdout(full).output().unwrap());
        run.expect(70, &["cannot write to standard output"]);
    }
}

#[test]
fn closed_pipes_end_a_program_quietly() {
    let closed = || io::pipe().unwrap().1;
    for arguments in
        [&["eval", "(display 1)"][..], &["eval", "(make-vector 100000 0)"], &["--help"]]
    {
        let run = Run::from(command().args(arguments).stdout(closed()).output().unwrap());
        assert_eq!((run.status, &*run.stderr), (0, ""), "{arguments:?}");
    }
    let unheard = command().args(["eval", "--stats", "(car 1)"]).stderr(closed()).output();
    Run::from(unheard.unwrap()).expect(70, &[]);
}

/// Does `work` inside cleanups and a handler, beside a thread that has a cleanup too.
fn with_cleanups(work: &str) -> Folder {
    let program = format!(
        "(import (segue) (segue net)) {}
         (define log (open-output-file \"log\"))
         (define (note word) (print word) (write word log) (newline log))
         (fork (lambda () (unwind-protect (sleep 1000) (note 'other))))
         (note 'start)
         (unwind-protect (guard (e (#t (note 'wrong))) (unwind-protect (begin {work}) (note 'inner)))
           (flush-output-port)
           (sleep 0.001)
           (note 'outer))",
        Signalled::CUE
    );
    Folder::with(&[("main.scm", &program)])
}

const NOTES: &str = "start\ninner\nouter\nother\n";

fn log_in(folder: &Folder) -> String {
    fs::read_to_string(folder.path().join("log")).unwrap()
}

#[test]
fn a_signal_runs_the_cleanups_and_flushes_and_then_kills() {
    let works = [
        "(cue) (let spin () (spin))",
        "(cue) (sleep +inf.0)",
        "(cue) (read-line)",
        "(cue) (load \"/dev/stdin\")",
        "(cue) (open-input-file \"pipe\")",
        "(cue) (open-output-file \"pipe\")",
        "(cue) (tcp-accept (tcp-listen 0))",
        "(join (fork (lambda () (cue) (let spin () (spin)))))",
        "(cue) (do () (#f) (call/cc (lambda (k) (k 0))))",
    ];
    for (work, signal) in works.into_iter().zip([SIGTERM, SIGINT, SIGHUP].into_iter().cycle()) {
        let folder = with_cleanups(work);
        let pipe = CString::new(folder.path().join("pipe").to_str().unwrap()).unwrap();
        // SAFETY: the path is a C string.
        assert_eq!(unsafe { libc::mkfifo(pipe.as_ptr(), 0o600) }, 0);
        for mode in MODES {
            let program = Signalled::start(&mut folder.command(&[mode, "main.scm"]), &[]);
            let (stdout, stderr) = program.send_on_cue(signal).dies_of(signal);
            assert_eq!([&*stdout, &stderr, &log_in(&folder)], [NOTES, "", NOTES], "{mode} {work}");
        }
    }
}

#[test]
fn a_built_program_ends_on_a_signal_in_the_same_way() {
    let folder = with_cleanups("(cue) (read-line)");
    folder.segue(&["build", "main.scm", "-o", "built"]).output();
    let mut built = executable(folder.path().join("built").to_str().unwrap());
    let program = Signalled::start(built.current_dir(folder.path()), &[]);
    assert_eq!(program.send_on_cue(SIGTERM).dies_of(SIGTERM).0, NOTES);
    assert_eq!(log_in(&folder), NOTES);
}

#[test]
fn no_cleanup_can_call_off_a_signal() {
    for (cleanup, said) in [("(e 0)", ""), ("(exit 0)", ""), ("(car 5)", "error: car: expected")] {
        let folder = with_cleanups(&format!(
            "(do () (#f) (let/ec e (unwind-protect (begin (cue) (sleep 1000)) {cleanup})))"
        ));
        let program = Signalled::start(&mut folder.command(&["main.scm"]), &[]);
        let (stdout, stderr) = program.send_on_cue(SIGTERM).dies_of(SIGTERM);
        assert_eq!(stdout, NOTES);
        assert!(stderr.starts_with(said), "{stderr}");
    }
}

#[test]
fn a_second_signal_kills_at_once() {
    let folder = with_cleanups("(unwind-protect (begin (cue) (sleep 1000)) (cue) (do () (#f)))");
    for second in [SIGTERM, SIGINT] {
        let program = Signalled::start(&mut folder.command(&["main.scm"]), &[]);
        assert_eq!(program.send_on_cue(SIGTERM).send_on_cue(second).dies_of(second).0, "start\n");
    }
}

#[test]
fn a_signal_that_was_ignored_stays_so() {
    let folder = with_cleanups("(cue) (read-line) (cue) (read-line)");
    let program = Signalled::start(&mut folder.command(&["main.scm"]), &[SIGHUP]);
    let program = program.send_on_cue(SIGHUP);
    program.child.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
    assert_eq!(program.send_on_cue(SIGTERM).dies_of(SIGTERM).0, NOTES);
}

#[test]
fn a_signal_ends_a_session_that_waits_for_its_next_entry() {
    let session = Signalled::start(&mut command(), &[]);
    let entries =
        "(define t (fork (lambda () (unwind-protect (sleep 1000) (print 'other))))) (cue)";
    writeln!(session.child.stdin.as_ref().unwrap(), "{} {entries}", Signalled::CUE).unwrap();
    assert_eq!(session.send_on_cue(SIGINT).dies_of(SIGINT), ("other\n".into(), String::new()));
}

#[test]
fn cleanups_run_whole_when_the_reader_goes_away() {
    for work in ["(do () (#f) (print 1))", "(join (fork (lambda () (do () (#f) (print 1)))))"] {
        let folder = with_cleanups(work);
        for mode in MODES {
            let closed = io::pipe().unwrap().1;
            let run =
                Run::from(folder.command(&[mode, "main.scm"]).stdout(closed).output().unwrap());
            assert_eq!((run.status, &*run.stderr, &*log_in(&folder)), (0, "", NOTES));
        }
    }
}

fn dump(stage: &str, options: &[&str], source: &str) -> String {
    let arguments = [&["dump", "--stage", stage], options, &["main.scm"]].concat();
    Folder::with(&[("main.scm", source)]).segue(&arguments).output().into()
}

#[test]
fn dump_prints_only_the_programs_own_definitions() {
    let source = "(define (f x) (when x (filter odd? x)))";
    assert_eq!(dump("expanded", &[], source), "(define (f x) (if x (filter odd? x)))\n");
    let optimized = dump("optimized", &["-O0"], "(define (f) nowhere)");
    assert_eq!(optimized, "(define (f) (%bound nowhere 'nowhere))\n");
    segue(&["dump", "--stage", "baked", "x"]).expect(2, &["expanded, optimized, asm"]);
}

#[test]
fn dump_shows_control_forms_as_they_were_written() {
    for form in ["(let/ec k (f k))", "(handle (f) ((f) k (k 1)) ((f x y) _ x))"] {
        let source = format!("(define (g f) {form})\n");
        assert_eq!(dump("expanded", &[], &source), source);
    }
}

#[test]
fn each_optimisation_can_be_left_out() {
    let source = "
        (define-effect (ask))
        (define (count n) (if (= n 0) 0 (+ (ask) (count (- n 1)))))
        (define (halves n) (let-values (((a b) (if (odd? n) (values n 1) (values 1 n)))) (- a b)))
        (define (first-even l)
          (call/cc (lambda (k) (for-each (lambda (x) (if (even? x) (k x))) l) #f)))
        (define (merge a b)
          (cond ((null? a) b) ((null? b) a) ((< (car a) (car b)) (merge (cdr a) b)) (else (merge a (cdr b)))))
        (define (twice l) (+ (car l) (car l)))
        (define (sums n)
          (let ((shared 0) (own 0))
            (do ((i 0 (+ i 1))) ((= i n)) (set! shared (+ shared i)) (set! own (+ own 1)))
            (list own ((dynamic (lambda () shared))))))
        (write (list (handle (count 3) ((ask) k (k (abs (dynamic 2))))) (halves 5) (first-even '(1 4))
                     (merge '(1 5) '(2 3)) (sums 4) ((dynamic twice) '(1))))";
    let help = segue(&["run", "--help"]).output().to_owned();
    let passes = help.split_once("--without").unwrap().1.split_once("values: ").unwrap().1;
    let (folder, whole) = (Folder::with(&[("main.scm", source)]), dump("asm", &[], source));
    for pass in passes.split_once(']').unwrap().0.split(',').map(str::trim) {
        let output = folder.segue(&["run", "--without", pass, "main.scm"]).output().to_owned();
        assert_eq!(output, "(6 4 4 (5) (4 6) 2)", "{pass}");
        assert!(dump("asm", &["--without", pass], source) != whole, "{pass} changes nothing");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_listing_explains_the_code_and_its_data() {
    let source = "(define (f g x . rest)\n  (cons (g 'mark) x))\n(define kept (filter f '()))";
    for level in ["-O0", "-O1"] {
        let listing = dump("asm", &[level], source);
        let titles: Vec<_> =
            listing.lines().filter(|line| line.starts_with(char::is_alphabetic)).collect();
        assert_eq!(titles, ["top level:", "f:  ; main.scm:1:1"]);
        let call = listing.lines().find(|line| line.ends_with("; main.scm:2:9 (g 'mark)"));
        assert!(call.is_some_and(|line| line.contains(".frame 16 bytes, live [0]")), "{listing}");
        for part in [".required 2", "; routine GatherRest", "; stack limit", "; 'mark", "; kept"] {
            assert!(listing.contains(part), "no {part:?} in:\n{listing}");
        }
        assert!(!listing.contains(".byte"), "{listing}");
    }
}

#[test]
fn a_listing_has_the_clauses_of_a_handler() {
    let source = "(define-effect (ask))\n(define (f g) (handle (g) ((ask) k (k (read)))))";
    assert!(dump("asm", &[], source).contains("; main.scm:2:39 (read)"));
}

#[test]
fn every_command_takes_the_deepest_program() {
    let source = format!("(define x '{}{})", "(".repeat(9990), ")".repeat(9990));
    let folder = Folder::with(&[("main.scm", &source)]);
    folder.segue(&["main.scm"]).output();
    folder.segue(&["check", "main.scm"]).output();
    for stage in ["expanded", "optimized", "asm"] {
        folder.segue(&["dump", "--stage", stage, "main.scm"]).output();
    }
    Run::of(&mut command(), &source).output();
    Run::of(command().arg("-"), source + ")").expect(65, &["unexpected `)`"]);
}
