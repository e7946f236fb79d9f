//! Each event points at the form that caused it.

use super::Trace;

/// The source of each event's form, up to its first space, with runs of the same one joined.
fn operators(options: &[&str], source: &str) -> String {
    let trace = Trace::of(options, source);
    let events =
        trace.events().iter().filter(|it| !it["kind"].as_str().unwrap().contains("collection"));
    let mut forms = Vec::from_iter(events.map(|event| {
        let start = trace.lookup("places", &event["place"])["start"].as_u64().unwrap() as usize;
        source[start + 1..].split([' ', ')', '\n']).next().unwrap()
    }));
    forms.dedup();
    forms.join(" ")
}

#[test]
fn events_point_at_their_operator_after_the_library_has_called_the_program() {
    let winding = |body: &str| {
        format!(
            r#"(dynamic-wind (lambda () (display "in")) (lambda () {body}) (lambda () (display "out")))"#
        )
    };
    let cases = [
        (format!("(let/ec a {})", winding("(escape a 42)")), "let/ec dynamic-wind escape"),
        (format!("(reset {})", winding("(display 1)")), "reset dynamic-wind reset"),
        (
            format!("(guard (e ((display e) 1)) {})", winding("(raise 1)")),
            "guard dynamic-wind raise",
        ),
        (
            format!("(define k (reset {})) (k 1)", winding("(list (shift c c))")),
            "reset dynamic-wind shift k shift dynamic-wind k",
        ),
        (
            "(define-effect (ask)) (handle (list (ask)) ((ask) k (list (k 1))))".into(),
            "handle ask k ask k",
        ),
    ];
    for (source, expected) in cases {
        for options in [&[][..], &["--calls", "ret", "--gc-stress"]] {
            assert_eq!(operators(options, &source), expected, "{source}");
        }
        assert!(!operators(&["-O1"], &source).contains("display"), "{source}");
    }
}

/// Both cleanups are captured in the same frames of the library, which then move in every way.
#[test]
fn an_operator_is_remembered_while_its_frames_are_in_the_heap() {
    let source = "(define (deep n) (if (= n 0) (shift k k) (+ 1 (deep (- n 1)))))
        (define (leave how) (let/ec a (dynamic-wind list (lambda () (how a)) (lambda () (deep DEPTH)))))
        (define one (reset (leave (lambda (a) (escape a 1)))))
        (define two (reset (leave (lambda (a) (abort a 2)))))
        (define (churn n) (when (> n 0) (make-list 100 0) (churn (- n 1))))
        (churn 100) (one 0) (churn 100) (two 0) (one 0)";
    for (depth, options) in
        [("1", &["--gc-stress"][..]), ("1200", &["--segment-size", "16K", "--copy-back", "all"])]
    {
        let order = operators(options, &source.replace("DEPTH", depth));
        let exits =
            order.split(' ').filter(|form| ["one", "two", "escape", "abort"].contains(form));
        let mut exits = Vec::from_iter(exits.skip_while(|&form| form != "one"));
        exits.dedup();
        assert_eq!(exits.join(" "), "one escape one two abort two one escape one", "{order}");
    }
}

#[test]
fn an_unfolded_loop_of_the_library_works_for_its_caller() {
    let source = "(define (walk yield items) (display 1) (for-each yield items))
        (set! walk walk)
        (generator->list (make-coroutine-generator (lambda (yield) (walk yield '(1 2)))))";
    for level in ["-O0", "-O1"] {
        let trace = Trace::of(&[level], source);
        let captures = trace.outline().into_iter().filter(|event| event.starts_with("capture"));
        assert_eq!(Vec::from_iter(captures), ["capture 1:40"; 2], "{level}");
    }
}

#[test]
fn stopping_the_last_threads_is_explained() {
    let trace = Trace::of(&[], "(fork (lambda () (unwind-protect (sleep 10) 1))) (display 1)");
    assert!(trace.events().last().unwrap()["place"].is_null());
    for event in trace.events().iter().filter(|event| event["place"].is_null()) {
        assert!(event["sentence"].as_str().unwrap().ends_with("threads are being stopped."));
    }
}
