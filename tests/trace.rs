//! `segue trace`: the events, their agreement with `--stats`, and where each form goes.

mod positions;
mod whole_run;

use std::fs;

use crate::common::signalled::Signalled;
use crate::common::{self, Folder, Run};
use serde_json::{Value, json};

const EXTEND_TWICE: &str = include_str!("programs/core/extend-twice.scm");
const NESTED_MARKS: &str = include_str!("programs/core/nested-marks.scm");
const CAPTURE: &str = include_str!("../examples/capture.scm");

/// It overflows on the way down twice, and collects while it holds a deep slice.
const DEEP: &str = "
(define (deep n thunk) (if (= n 0) (thunk) (+ n (deep (- n 1) thunk))))
(deep 1500 (lambda () 0))
(print (let/ec e (deep 1500 (lambda () (let/dc (d e) (length (make-list 400000 0)))))))";

struct Trace(Value);

/// `segue trace OPTION ... main.scm`, where that file holds `source`.
fn traced(options: &[&str], source: &str) -> Run {
    Folder::with(&[("main.scm", source)]).segue(&[&["trace"], options, &["main.scm"]].concat())
}

fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

impl Trace {
    fn of(options: &[&str], source: &str) -> Self {
        Self::parse(traced(&[&["--json", "-"], options].concat(), source).output())
    }

    fn parse(text: &str) -> Self {
        Self(serde_json::from_str(text).unwrap())
    }

    fn events(&self) -> &[Value] {
        items(&self.0["events"])
    }

    fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Value> {
        self.events().iter().filter(move |event| event["kind"] == kind)
    }

    fn bytes(&self, kind: &str) -> u64 {
        self.of_kind(kind).map(|event| event["bytes"].as_u64().unwrap()).sum()
    }

    fn lookup(&self, table: &str, index: &Value) -> &Value {
        &self.0[table][index.as_u64().unwrap() as usize]
    }

    fn cells<'a>(&'a self, indices: &'a Value) -> impl Iterator<Item = &'a Value> {
        items(indices).iter().map(|index| self.lookup("cells", index))
    }

    /// Each event's kind, line and column, and then any mark's name and any value.
    fn outline(&self) -> Vec<String> {
        let line = |event: &Value| {
            let place = self.lookup("places", &event["place"]);
            let position = format!("{}:{}", place["line"], place["column"]);
            let mark = event["mark"].as_u64().map(|_| self.lookup("cells", &event["mark"]));
            let name = mark.and_then(|mark| mark["name"].as_str());
            let words = [event["kind"].as_str(), Some(&position), name, event["value"].as_str()];
            Vec::from_iter(words.into_iter().flatten()).join(" ")
        };
        self.events().iter().map(line).collect()
    }
}

fn lines(events: &str) -> Vec<&str> {
    events.split([',', '\n']).map(str::trim).filter(|event| !event.is_empty()).collect()
}

#[test]
fn the_events_of_extend_twice() {
    let expected = "
        mark 2:13 e, capture 2:28 e, drop 2:28 e, put-back 2:28 e
        extend 2:62 e 4, underflow 2:28 e 4, return 2:62 e 8
        extend 2:52 e 8, underflow 2:28 e 8, return 2:52 e 16
        cut 2:42 e 16
        mark 3:13, capture 3:25, drop 3:25, mark 3:25
        extend 3:37 4, underflow 3:25 4, return 3:37 8
        extend 3:34 8, underflow 3:25 8, return 3:13 16
        mark 5:8 e, capture 5:23 e, drop 5:23 e, put-back 5:23 e
        extend 5:42 e 5, underflow 5:23 e 5, return 5:42 e 10, underflow 5:23 e 11, return 5:8 e 22
        mark 6:8 e, capture 6:23 e, drop 6:23 e, put-back 6:23 e, underflow 6:23 e 21, return 6:8 e 42
        mark 8:8 e, capture 8:18 e, drop 8:18 e, put-back 8:18 e
        extend 8:35 1, extend 8:48 2, return 8:8 e 3";
    assert_eq!(Trace::of(&[], EXTEND_TWICE).outline(), lines(expected));
}

#[test]
fn the_events_of_nested_marks() {
    let first_form = "
        mark 3:8 a, mark 4:15 b
        capture 5:33 b, drop 5:33 b, capture 5:33 a, drop 5:33 a, put-back 5:33 BOTH
        extend 6:48 BOTH 100, underflow 5:33 BOTH 100, cut 5:23 BOTH
        underflow 4:15 a 100, return 6:48 a 101
        extend 6:63 BOTH 1000, underflow 5:33 BOTH 1000, cut 5:23 BOTH
        underflow 4:15 a 1000, return 6:63 a 1001
        cut 6:35 BOTH";
    let spelled = |line: &str| line.replace("BOTH", "(let/ec a, let/ec b)");
    let expected = Vec::from_iter(lines(first_form).into_iter().map(spelled));
    let trace = Trace::of(&[], NESTED_MARKS);
    assert_eq!(trace.outline()[..expected.len()], expected);
    let kinds = ["mark", "capture", "put-back", "extend", "underflow", "cut", "return"];
    assert_eq!(kinds.map(|kind| trace.of_kind(kind).count()), [6, 8, 5, 14, 24, 12, 17]);
}

#[test]
fn the_bytes_are_those_of_stats() {
    let settings: [&[&str]; 4] = [
        &["-O0"],
        &["-O1"],
        &["-O0", "--copy-back", "all"],
        &["-O0", "--calls", "ret", "--gc-stress"],
    ];
    for source in [EXTEND_TWICE, NESTED_MARKS] {
        for options in settings {
            let plain = common::run_source(&[options, &["--stats"]].concat(), source);
            let run = traced(&[options, &["--json", "-"]].concat(), source);
            assert_eq!(run.stderr, plain.output(), "{options:?}");
            let trace = Trace::parse(run.output());
            for (kind, count, to) in
                [("capture", "captures", "heap"), ("underflow", "underflows", "stack")]
            {
                let bytes = plain.statistic(&format!("bytes copied to the {to}"));
                assert!(bytes > 0 || options == ["-O1"]);
                assert_eq!(trace.bytes(kind), bytes, "{options:?}");
                assert_eq!(trace.0["totals"][format!("bytes_to_{to}")], bytes, "{options:?}");
                assert_eq!(trace.of_kind(kind).count() as u64, plain.statistic(count));
            }
        }
    }
}

#[test]
fn frames_have_names_and_values_and_are_shared() {
    let trace = Trace::of(&[], CAPTURE);
    let capture = trace.of_kind("capture").next().unwrap();
    let frames = Vec::from_iter(trace.cells(&capture["cells"]));
    let shown = frames.iter().map(|frame| json!([frame["name"], frame["slots"][0]]));
    assert_eq!(Value::from_iter(shown), json!([["sum", "3"], ["sum", "2"], ["sum", "1"]]));
    let addresses = Vec::from_iter(frames.iter().map(|frame| &frame["address"]));
    assert_eq!(&capture["slices"][0]["frames"], addresses[0]);

    let rests = |kind| {
        let marks = trace.of_kind(kind).map(|event| trace.lookup("cells", &event["mark"]));
        Vec::from_iter(marks.map(|mark| &mark["rest"]))
    };
    assert_eq!(rests("extend"), [addresses[0]; 2]);
    assert_eq!(rests("underflow"), [addresses[1], addresses[2], &Value::Null].repeat(2));

    let all = Trace::of(&["--copy-back", "all"], CAPTURE);
    assert_eq!(Vec::from_iter(all.of_kind("underflow").map(|it| &it["frame_count"])), [3, 3]);
}

#[test]
fn overflows_and_collections_are_events() {
    let run = traced(&["--json", "-", "--stats", "--segment-size", "16K"], DEEP);
    let trace = Trace::parse(run.output());
    for (kind, counter) in
        [("overflow", "segment overflows"), ("minor-collection", "minor collections")]
    {
        assert!(run.statistic(counter) > 0);
        assert_eq!(trace.of_kind(kind).count() as u64, run.statistic(counter));
    }
    let outline =
        Vec::from_iter(trace.events().iter().map(|it| json!([it["kind"], it["segments"]])));
    assert_eq!(outline[..2], [json!(["overflow", 2]), json!(["leave-segment", 1])]);
    assert_eq!(trace.of_kind("capture").next().unwrap()["frame_count"], 1500);
    assert_eq!(trace.bytes("capture"), run.statistic("bytes copied to the heap"));
    assert_eq!(trace.bytes("minor-collection"), run.statistic("bytes promoted"));
}

#[test]
fn marks_are_named_for_their_purpose() {
    let source = "(define-effect (ask)) (define p (make-parameter 0))
        (reset (handle (parameterize ((p 1)) (guard (e (#t 0))
          (call-with-prompt 'mine (lambda () (unwind-protect (p) 0)) list))) ((ask) k 0)))";
    let trace = Trace::of(&[], source);
    let roles = |kind| {
        let marks = trace.of_kind(kind).map(|event| trace.lookup("cells", &event["mark"]));
        Vec::from_iter(marks.map(|mark| mark["role"].as_str().unwrap()))
    };
    let mut expected = ["reset", "effects", "parameter", "handler", "prompt", "winder"];
    assert_eq!(roles("mark"), expected);
    expected.reverse();
    assert_eq!(roles("return"), expected);
}

#[test]
fn only_on_request_does_the_optimiser_remove_an_operator() {
    let source = "(print (let/ec e (+ 1 (escape e 2))))";
    assert_eq!(Trace::of(&[], source).outline(), ["mark 1:8 e", "cut 1:23 e 2"]);
    assert_eq!(Trace::of(&["-O1"], source).0["totals"]["events"], 0);
}

#[test]
fn the_window_says_what_it_left_out() {
    let (whole, window) = (Trace::of(&[], CAPTURE), ["--skip", "4", "--limit", "3"]);
    let part = Trace::of(&window, CAPTURE);
    assert_eq!(part.outline(), whole.outline()[4..7]);
    assert_eq!(part.events()[0]["number"], 5);
    assert_eq!(part.0["totals"], whole.0["totals"]);
    assert_eq!(part.0["left_out"], json!({"before": 4, "after": 8}));
    traced(&window, CAPTURE).expect(0, &["Left out: 4 events before these and 8 after."]);

    let long = traced(&[], "(do ((i 0 (+ i 1))) ((= i 5001)) (reset i))");
    long.expect(0, &["\n10000 return", "Left out: 0 events before these and 2 after."]);
}

#[test]
fn text_goes_to_standard_error_and_cannot_steer_a_terminal() {
    let run = traced(&[], "(display (let/ec e (+ 1 (escape e \"\x1b[2J\") )))");
    assert_eq!(run.output(), "\x1b[2J");
    run.expect(0, &["\n1    mark      main.scm:1:10  (let/ec e", "Pushed the let/ec e mark."]);
    assert!(!run.stderr.contains('\x1b') && !run.stderr.contains("Left out"));
}

#[test]
fn files_are_written_however_the_program_ends() {
    for (ending, status) in [("(exit 3)", 3), ("(car 0)", 70)] {
        let folder = Folder::with(&[("main.scm", &format!("(print (let/ec e 1)) {ending}"))]);
        let run = folder.segue(&["trace", "--json", "j", "--html", "h", "--text", "t", "main.scm"]);
        assert_eq!((run.status, &*run.stdout), (status, "1\n"));
        let [json, html, text] =
            ["j", "h", "t"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
        let trace = Trace::parse(&json);
        assert_eq!(trace.0["version"], 1);
        assert_eq!(trace.outline(), ["mark 1:8 e", "return 1:8 e 1"]);
        assert!(html.starts_with("<!doctype html>") && text.starts_with("1    mark"));
    }
}

#[test]
fn ctrl_c_ends_the_run_and_keeps_the_trace() {
    let source = format!("{} (reset 1) (cue) (let spin () (spin))", Signalled::CUE);
    let folder = Folder::with(&[("main.scm", &source)]);
    let program = Signalled::start(&mut folder.command(&["trace", "main.scm"]), &[]);
    let (_, trace) = program.send_on_cue(libc::SIGINT).dies_of(libc::SIGINT);
    assert!(trace.contains("stopped by SIGINT.\n2 events in all"), "{trace}");
}

#[test]
fn files_stay_as_they_were_until_there_is_a_trace() {
    let old = "old\n".repeat(10_000);
    let folder = Folder::with(&[("bad.scm", "(if)"), ("good.scm", "(reset 1)"), ("old", &old)]);
    let read = |name| fs::read_to_string(folder.path().join(name)).ok();
    for (page, program, status) in [("page", "bad.scm", 65), ("no/folder", "good.scm", 73)] {
        let arguments = ["trace", "--text", "old", "--json", "new", "--html", page, program];
        folder.segue(&arguments).expect(status, &[]);
        assert_eq!([read("old"), read("new"), read(page)], [Some(old.clone()), None, None]);
    }
    folder.segue(&["trace", "--html", "old", "bad.scm"]).expect(65, &[]);
    assert_eq!(read("old"), Some(old));
    folder.segue(&["trace", "--text", "old", "--json", "/dev/null", "good.scm"]).output();
    assert!(read("old").unwrap().ends_with("to the stack.\n"));
}

#[test]
fn bad_requests_are_refused_before_the_run() {
    let cases: [(&[&str], i32, &str); 5] = [
        (&["--interpret"], 2, "no machine stack"),
        (&["--json", "-", "--html", "-"], 2, "only one of"),
        (&["--json", "./main.scm"], 73, "would overwrite main.scm"),
        (&["--json", "out", "--html", "./out"], 73, "would overwrite out"),
        (&["--html", "no/such/folder"], 73, "cannot write no/such/folder"),
    ];
    for (options, status, message) in cases {
        assert_eq!(traced(options, "(print 1)").expect(status, &[message]).stdout, "");
    }
}

#[test]
fn continuation_marks_and_pauses_are_shown() {
    let source =
        "(run-for 0.2 (lambda () (with-continuation-mark 'step 7 (let spin () (spin)))) list list)";
    let trace = Trace::of(&[], source);
    let marks = trace.of_kind("mark").map(|event| trace.lookup("cells", &event["mark"]));
    let keys = Vec::from_iter(marks.filter(|mark| mark["role"] == "key"));
    let [pause] = Vec::from_iter(trace.of_kind("pause"))[..] else {
        panic!("{:?}", trace.outline())
    };
    assert_eq!(pause["value"], "run-for");
    assert_eq!([&keys[0]["name"], &keys[0]["payload"]], ["step", "7"]);
    assert_eq!(trace.events()[pause["number"].as_u64().unwrap() as usize]["kind"], "capture");
}

#[test]
fn a_capture_across_segments_has_its_frames() {
    let trace = Trace::of(&["--segment-size", "16K"], DEEP);
    let [capture, drop] = ["capture", "drop"].map(|kind| trace.of_kind(kind).next().unwrap());
    let values = |cells| Value::from_iter(trace.cells(cells).map(|cell| cell["slots"][0].clone()));
    let newest = json!(["1", "2", "3", "4", "5", "6", "7", "8"]);
    for cells in [&capture["originals"], &capture["cells"], &drop["cells"]] {
        assert_eq!(values(cells), newest);
    }
    assert_eq!(capture["stack"][0], capture["originals"][0]);
    assert_ne!(capture["cells"][0], capture["originals"][0]);
    assert_eq!([&capture["segments"], &drop["segments"], &drop["frame_count"]], [2, 1, 1500]);
    let sentence = drop["sentence"].as_str().unwrap();
    assert!(sentence.contains("1500 frames") && sentence.contains("in 2 segments"), "{sentence}");
}

#[test]
fn an_underflow_names_the_frame_that_it_copied() {
    for options in [&[][..], &["--copy-back", "all"]] {
        let trace = Trace::of(options, CAPTURE);
        let captured = items(&trace.of_kind("capture").next().unwrap()["cells"]);
        let originals = trace.of_kind("underflow").flat_map(|it| items(&it["originals"]));
        assert!(originals.eq(captured.iter().chain(captured)));
    }
}

#[test]
fn resuming_another_thread_is_no_put_back() {
    let source = "(define (work) (guard (e (#f 0)) (list (yield) (yield))))
        (for-each join (list (fork work) (fork work)))";
    let trace = Trace::of(&[], source);
    assert_eq!(["put-back", "extend"].map(|kind| trace.of_kind(kind).count()), [0, 4]);
}

#[test]
fn a_new_segment_is_empty_until_frames_are_copied_back() {
    let trace = Trace::of(&["--segment-size", "16K", "--copy-back", "all"], DEEP);
    let overflow = trace.of_kind("overflow").last().unwrap();
    assert_eq!(trace.lookup("cells", &overflow["stack"][0])["type"], "segment");
    assert_eq!(trace.events()[overflow["number"].as_u64().unwrap() as usize]["frame_count"], 1500);
}
