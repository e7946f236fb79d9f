//! What a trace says of the whole run: how it ended, its timeline, and what each line cost.

use serde_json::Value;

use super::{DEEP, Trace, items, traced};
use crate::common::Folder;

#[test]
fn the_trace_ends_with_how_the_program_ended() {
    let thread = "(fork (lambda () (car 1)))";
    let cases = [
        ("1".into(), "finished", "", "The program finished."),
        ("(exit 0)".into(), "exited", "1:1", "The program exited with status 0."),
        (
            "(unwind-protect (exit 70) (list 1))".into(),
            "exited",
            "1:17",
            "The program exited with status 70.",
        ),
        (
            format!("{thread}\n(cdr 2)"),
            "failed",
            "2:1",
            "The program failed: cdr: expected a pair, got 2",
        ),
        (
            thread.into(),
            "failed",
            "1:18",
            "The program failed: in a thread that was never joined: car",
        ),
    ];
    for (source, kind, position, sentence) in cases {
        let run = traced(&["--json", "-", "--text", "/dev/stderr", "--limit", "0"], &source);
        let trace = Trace::parse(&run.stdout);
        let ending = &trace.0["ending"];
        assert_eq!(ending["kind"], kind);
        assert!(ending["sentence"].as_str().unwrap().starts_with(sentence), "{ending}");
        let place = ending["place"].as_u64().map(|_| trace.lookup("places", &ending["place"]));
        assert_eq!(
            place.map_or(String::new(), |it| format!("{}:{}", it["line"], it["column"])),
            position
        );
        assert!(run.stderr.contains(&format!("end  {kind}")) && run.stderr.contains(sentence));
    }
}

#[test]
fn a_closed_output_is_no_exit() {
    let folder = Folder::with(&[("main.scm", "(let loop () (print 1) (loop))")]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = folder.command(&["trace", "main.scm"]).stdout(writer).output().unwrap();
    assert!(
        String::from_utf8_lossy(&run.stderr).contains("stopped, since nothing reads its output")
    );
}

#[test]
fn the_overview_covers_the_whole_run() {
    let trace = Trace::of(&["--segment-size", "16K", "--limit", "2"], DEEP);
    let (totals, timeline) = (&trace.0["totals"], &trace.0["timeline"]);
    let sum = |table: &Value, field: &str| -> u64 {
        items(table).iter().map(|row| row[field].as_u64().unwrap()).sum()
    };
    for field in ["bytes_to_heap", "bytes_to_stack"] {
        assert_eq!([sum(&timeline["periods"], field), sum(&trace.0["lines"], field)], [24_000; 2]);
        assert_eq!(totals[field], 24_000);
    }
    let periods = items(&timeline["periods"]);
    assert_eq!(timeline["events_per_period"], 4);
    assert_eq!(periods.len() as u64, totals["events"].as_u64().unwrap().div_ceil(4));
    let depths = Vec::from_iter(periods.iter().map(|it| it["stack_bytes"].as_u64().unwrap()));
    assert!(depths[1] > 24_000 && depths[3..].iter().all(|&bytes| bytes < 1000), "{depths:?}");
    assert_eq!([&totals["kinds"]["capture"], &totals["kinds"]["underflow"]], [1, 1500]);
}

#[test]
fn stats_can_say_which_lines_capture_and_copy() {
    let nest = "(define (nest n f) (if (= n 0) (f) (+ 1 (nest (- n 1) f))))\n";
    let line = |depth: usize| format!("(reset (nest {depth} (lambda () (shift k 0))))\n");
    let often = "(do ((i 0 (+ i 1))) ((= i 50)) (reset (shift k k)))";
    let source = format!("{nest}{}{often}", String::from_iter((1..=25).map(line)));
    let folder = Folder::with(&[("main.scm", &source)]);
    let [plain, run] =
        ["--stats", "--stats=lines"].map(|it| folder.segue(&["run", "-O0", it, "main.scm"]));
    assert!(!plain.stderr.contains("main.scm"));
    let table = run.stderr.lines().skip_while(|line| !line.contains("bytes to heap")).skip(1);
    let rows = Vec::from_iter(table.map(|row| Vec::from_iter(row.split_whitespace())));
    let names = Vec::from_iter(rows.iter().map(|row| row[3].trim_start_matches("main.scm:")));
    assert_eq!(names, ["26", "25", "24", "23", "22", "21", "20", "19", "18", "17", "27", "15"]);
    assert_eq!(rows[10][..3], ["50", "0", "0"]);
    assert_eq!(rows[11][4..], ["other", "lines"]);
    for (column, counter) in ["captures", "bytes copied to the heap", "bytes copied to the stack"]
        .into_iter()
        .enumerate()
    {
        let sum: u64 = rows.iter().map(|row| row[column].parse::<u64>().unwrap()).sum();
        assert_eq!([sum, run.statistic(counter)], [plain.statistic(counter); 2]);
    }
    folder.segue(&["--stats=lines", "--interpret", "main.scm"]).expect(2, &["no machine stack"]);
    folder.segue(&["eval", "--stats=lines", "1"]).expect(0, &["No line captured anything."]);
}
