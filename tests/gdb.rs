//! What gdb and perf make of compiled code, under `segue run` and in built executables.

use std::fs;
use std::process::{Command, Stdio};

use crate::common::{Folder, Run};

const SEGUE: &str = env!("CARGO_BIN_EXE_segue");
const IMPORTS: &str = "(import (scheme base) (scheme eval) (scheme repl) (scheme process-context) \
                       (scheme write) (segue) (segue control))";
/// The Rust definition of `get-environment-variable`.
const IN_PRIMITIVE: &str = "break environment_variable";

/// A folder whose `main.scm` is `source`, with the imports on its first line.
fn program(source: &str) -> Folder {
    let steps = include_str!("gdb/steps.py");
    Folder::with(&[("main.scm", &format!("{IMPORTS}{source}")), ("steps.py", steps)])
}

/// What gdb prints for these commands.
#[track_caller]
fn gdb(folder: &Folder, command_line: &[&str], commands: &[&str]) -> String {
    let mut gdb = Command::new("gdb");
    gdb.current_dir(folder.path()).args(["-nx", "-batch", "-iex", "set auto-load off"]);
    for command in ["set breakpoint pending on", "set print address off"].iter().chain(commands) {
        gdb.args(["-ex", command]);
    }
    let run = Run::of(gdb.arg("--args").args(command_line), "");
    assert!(!run.stderr.contains("Error"), "{}", run.stderr);
    run.output().into()
}

/// The same under `segue run` and in a built executable.
fn gdb_both(source: &str, level: &str, commands: &[&str]) -> [String; 2] {
    let folder = program(source);
    folder.segue(&["build", level, "main.scm", "-o", "main"]).output();
    [&[SEGUE, "run", level, "main.scm"][..], &["./main"]].map(|run| gdb(&folder, run, commands))
}

/// The frames that `backtrace` printed, each as its name and its line in `main.scm`, if any.
fn frames(output: &str) -> Vec<String> {
    let describe = |line: &str| {
        let name = line.strip_prefix('#')?.split_whitespace().nth(1)?;
        let place = line.rsplit_once(" at main.scm:");
        Some(place.map_or(name.into(), |(_, number)| format!("{name}:{number}")))
    };
    output.lines().filter_map(describe).collect()
}

/// The frames of a backtrace from a primitive to `main` that are between Rust's.
#[track_caller]
fn compiled_frames(output: &str) -> Vec<String> {
    let frames = frames(output);
    assert!(frames[0].contains("environment_variable"), "{output}");
    assert!(frames.last().unwrap().ends_with("main"), "{output}");
    assert!(!output.contains("Backtrace stopped") && !output.contains("??"), "{output}");
    let service = frames.iter().position(|name| name == "segue_service").unwrap();
    let base = frames.iter().rposition(|name| name == "segue_segment").unwrap();
    assert_eq!([&frames[service + 1], &frames[base + 1]], ["__morestack"; 2]);
    frames[service + 2..base].into()
}

/// As far as the first frame of the top level, beyond which are the marks that every run has.
#[track_caller]
fn own_frames(output: &str) -> String {
    let frames = compiled_frames(output);
    let top = frames.iter().position(|name| name.starts_with("top-level:")).expect(output);
    frames[..=top].join(" ")
}

const MARKED: &str = "
(define (inner name)
  (list (get-environment-variable name)))
(define (middle name)
  (cons 1 (inner name)))
(define depth (make-parameter 0))
(define (outer name)
  (cons 2 (parameterize ((depth 1))
            (cons 3 (middle name)))))
(write (outer (car (command-line))))";

#[test]
#[ignore = "needs gdb"]
fn a_backtrace_goes_from_a_primitive_through_marks_to_main() {
    for level in ["-O0", "-O1"] {
        for output in gdb_both(MARKED, level, &[IN_PRIMITIVE, "run", "backtrace"]) {
            let expected = "inner:3 middle:5 lambda:9 segue_mark outer:8 top-level:10";
            assert_eq!(own_frames(&output), expected, "{level}");
        }
    }
}

#[test]
#[ignore = "needs gdb"]
fn a_backtrace_crosses_segments() {
    let source = |depth| {
        format!(
            "\n(define (down n)\n  (if (= n 0) (list (get-environment-variable \"A\"))
               (cons n (down (- n 1)))))\n(length (down {depth}))"
        )
    };
    let check = |output: String, depth: usize, least_segments: usize| {
        let frames = own_frames(&output);
        assert!(frames.matches("segue_segment __morestack").count() >= least_segments - 1);
        let expected = format!("down:3 {}top-level:5", "down:4 ".repeat(depth));
        assert_eq!(frames.replace("segue_segment __morestack ", ""), expected);
    };
    let commands = [IN_PRIMITIVE, "run", "backtrace"];
    let small_segments = [SEGUE, "run", "-O0", "--segment-size", "16K", "main.scm"];
    check(gdb(&program(&source(4000)), &small_segments, &commands), 4000, 4);
    gdb_both(&source(5000), "-O0", &commands).into_iter().for_each(|each| check(each, 5000, 2));
}

#[test]
#[ignore = "needs gdb"]
fn a_resumed_continuation_shows_its_frames_as_they_come_back() {
    let source = "
(define (newer top)
  (list (get-environment-variable (let/dc (d top) (escape top d)))))
(define (older top)
  (cons (newer top)
        (get-environment-variable \"B\")))
(define slice (let/ec top (list (older top))))
(define (resume)
  (list (extend slice \"A\")))
(write (resume))";
    for (commands, innermost) in [(&["run"][..], "newer:3"), (&["run", "continue"], "older:6")] {
        let commands = [&[IN_PRIMITIVE], commands, &["backtrace"]].concat();
        for output in gdb_both(source, "-O0", &commands) {
            let expected = format!("{innermost} segue_mark resume:9 top-level:10");
            assert_eq!(own_frames(&output), expected);
        }
    }
}

#[test]
#[ignore = "needs gdb"]
fn evaluated_code_has_names() {
    let source = "
(define (callback)
  (list (get-environment-variable \"A\")))
(eval '(define (evaluated f) (list (f))) (interaction-environment))
(write ((eval 'evaluated (interaction-environment)) callback))";
    let commands = ["break evaluated", "run", IN_PRIMITIVE, "continue", "backtrace"];
    for output in gdb_both(source, "-O1", &commands) {
        assert_eq!(own_frames(&output), "callback:3 evaluated top-level:5");
    }
}

#[test]
#[ignore = "needs gdb"]
fn a_breakpoint_stops_each_call_or_line_once() {
    let source = "
(define twice->sum!
  (case-lambda
    ((x) (+ x x))
    ((x . more) (cons x more))))
(define (sign x)
  (if (< x 0)
      (- x)
      (* x 3)))
(define n (length (command-line)))
(write (twice->sum! n))
(write (twice->sum! n n))
(write (apply twice->sum! (list n)))
(write (list (sign n) (sign (- n)) (sign n)))";
    let source = format!("(import (scheme case-lambda)){source}");
    let commands = [
        ["break twice->sum!", "break main.scm:8", "break main.scm:9"],
        ["ignore 1 99", "ignore 2 99", "ignore 3 99"],
        ["run", "echo \\n", "info breakpoints"],
    ];
    for level in ["-O0", "-O1"] {
        for output in gdb_both(&source, level, commands.as_flattened()) {
            let hits = output.lines().filter_map(|line| line.split_once("already hit "));
            let hits: Vec<_> = hits.map(|(_, times)| times).collect();
            assert_eq!(hits, ["3 times", "1 time", "2 times"], "{level}: {output}");
        }
    }
}

#[test]
#[ignore = "needs gdb"]
fn finish_returns_into_a_mark() {
    let commands = ["break middle", "run", "up", "finish", "backtrace 2"];
    let output = gdb(&program(MARKED), &[SEGUE, "run", "-O0", "main.scm"], &commands);
    assert!(frames(&output).ends_with(&["segue_mark".into(), "outer:8".into()]), "{output}");
}

/// Asserts that every backtrace of `steps.py` is whole, and that each of `visited` begins one.
#[track_caller]
fn check_steps(output: &str, visited: &[&str]) {
    let stacks = output.lines().filter_map(|line| line.strip_prefix("stack: "));
    let stacks: Vec<Vec<_>> = stacks.map(|stack| stack.split(' ').collect()).collect();
    for stack in &stacks {
        let is_whole = stack.contains(&"anchor") && stack.last().unwrap().ends_with("main");
        assert!(is_whole && !stack.contains(&"??"), "{stack:?}");
    }
    for name in visited {
        assert!(stacks.iter().any(|stack| stack[0] == *name), "never in {name}");
    }
}

#[test]
#[ignore = "needs gdb"]
fn every_instruction_unwinds() {
    let source = "
(define old (make-vector 100000 #f))
(define (gather . all) all)
(define (inside top n)
  (vector-set! old 0 (list n))
  (+ n (suspend (d top) (extend d 1))))
(define (bundled n)
  (let/ec a (+ 1 (let/ec b (+ 1 (let/ec c (+ (let/dc (d a) (let/ec e (extend d n))) (let/dc (d c) 1))))))))
(define (work n)
  (+ (let/ec top (+ 1 (inside top n) (escape top 2)))
     (call-with-continuation-prompt
      (lambda ()
        (+ (call/cc (lambda (k) (+ 2 (k n))))
           (call/cc (lambda (k) (call-with-continuation-prompt (lambda () (k n))))))))
     (bundled n)
     (length (apply gather (list n n)))))
(define (done x) (write x))
(define (anchor)
  (done (work 1))
  (newline))
(anchor)";
    let commands = ["break work", "run", "source steps.py", "python step(20000, until='done')"];
    let output = gdb(&program(source), &[SEGUE, "run", "-O0", "main.scm"], &commands);
    let routines = "remember freeze snapshot jump replace return_into suspend extend mark escape apply gather_rest";
    let routines: Vec<_> = routines.split(' ').map(|name| format!("segue_{name}")).collect();
    check_steps(&output, &routines.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs gdb"]
fn entering_and_leaving_a_segment_unwind() {
    let source = "
(define (down n) (if (= n 0) '() (cons n (down (- n 1)))))
(define (anchor) (list (down 1100)))
(write (length (anchor)))";
    let step = "python step(40)";
    let commands = [
        ["break anchor", "run", "source steps.py"],
        ["break segue_grow_stack", "continue", step],
        ["break segue_segment_underflow", "continue", step],
    ];
    let run = [SEGUE, "run", "-O0", "--segment-size", "16K", "main.scm"];
    let output = gdb(&program(source), &run, commands.as_flattened());
    check_steps(&output, &["segue_grow_stack", "segue_segment", "segue_service", "down"]);
}

#[test]
#[ignore = "needs gdb"]
fn a_backtrace_from_the_write_barrier_reaches_main() {
    let source = "
(define old (make-vector 100000 #f))
(do ((index 0 (+ index 1))) ((= index 5000)) (vector-set! old index (list index)))";
    let commands = ["break main.scm:3", "run", "delete", "break flush", "continue"];
    let commands = [&commands[..], &["backtrace"]].concat();
    let frames = frames(&gdb(&program(source), &[SEGUE, "run", "main.scm"], &commands)).join(" ");
    assert!(
        frames.contains("segue_service __morestack run") && frames.ends_with("main"),
        "{frames}"
    );
}

#[test]
fn a_perf_map_is_written_on_request() {
    let folder = program(
        "(define (counted n) (list n))
         (eval '(define (|two\\nlines|) 1) (interaction-environment))",
    );
    let map_of = |options: &[&str]| {
        let mut command = folder.command(&[&["run", "-O0"], options, &["main.scm"]].concat());
        let mut child = command.stdin(Stdio::null()).spawn().unwrap();
        let path = format!("/tmp/perf-{}.map", child.id());
        assert!(child.wait().unwrap().success());
        fs::read_to_string(&path).ok().inspect(|_| fs::remove_file(&path).unwrap())
    };
    assert_eq!(map_of(&[]), None);
    let map = map_of(&["--perf-map"]).unwrap();
    let (mut names, mut end) = (Vec::new(), 0);
    for line in map.lines() {
        let [start, size, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!() };
        let [start, size] = [start, size].map(|hex| u64::from_str_radix(hex, 16).unwrap());
        assert!(start >= end && size > 0, "{line}");
        end = start + size;
        names.push(name);
    }
    assert!(names.contains(&"scheme:counted") && names.contains(&"scheme:two?lines"), "{map}");
}
