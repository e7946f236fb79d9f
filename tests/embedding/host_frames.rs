//! Control that passes through Rust's frames.

use std::cell::RefCell;
use std::rc::Rc;

use segue::native::{self, Mark, Outcome};
use segue::{Continuation, Engine, ErrorKind, Options, Result, Value};

use super::show;
use crate::common::call_back;

const RESUMED: &str =
    "error: this continuation holds a host function that has already been resumed";
const BARRIER: &str = "error: cannot capture through a host function that is not suspendable";

#[derive(Clone, Default)]
struct Log(Rc<RefCell<Vec<String>>>);

struct Guard(Log, String);

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.note(&self.1);
    }
}

impl Log {
    fn note(&self, text: &str) {
        self.0.borrow_mut().push(text.into());
    }

    fn take(&self) -> String {
        self.0.take().join(" ")
    }

    /// Calls back for each number below `count`, holding a guard, and lists the results.
    fn each(
        &self,
        name: &str,
        count: i64,
        call: impl Fn(i64) -> Result<Value>,
    ) -> Result<Vec<Value>> {
        let _guard = Guard(self.clone(), format!("drop-{name}"));
        (0..count).map(call).collect::<Result<_>>().inspect_err(|error| {
            self.note(&format!("{:?}", error.kind()));
        })
    }
}

/// `(soft name count f)` is suspendable, `(plain name count f)` is not, and `(note text)` logs.
fn setup_with(options: Options) -> (Engine, Log) {
    type Each = (String, i64, Value);
    let (engine, log) = (Engine::with_options(options).unwrap(), Log::default());
    let [a, b, c] = [(); 3].map(|()| log.clone());
    engine
        .define_suspendable("soft", move |caller, (name, count, f): Each| {
            a.each(&name, count, |n| call_back(caller, &f, (n,)))
        })
        .unwrap();
    engine
        .define_function("plain", move |engine, (name, count, f): Each| {
            b.each(&name, count, |n| engine.call(&f, (n,)))
        })
        .unwrap();
    engine
        .define_function("note", move |_, (text,): (String,)| {
            c.note(&text);
            Ok(())
        })
        .unwrap();
    engine.eval::<()>("(define-effect (emit x))").unwrap();
    (engine, log)
}

fn setup() -> (Engine, Log) {
    setup_with(Options::new().gc_stress(true))
}

#[test]
fn every_kind_of_escape_reaches_each_function_as_an_error_in_order() {
    let (engine, log) = setup();
    let frames = |exit: &str| {
        format!(
            r#"(unwind-protect
                 (soft "a" 3 (lambda (n)
                   (unwind-protect (plain "b" 3 (lambda (n) (unwind-protect {exit} (note "1"))))
                     (note "2"))))
                 (note "3"))"#
        )
    };
    for text in [
        format!("(let/ec e {})", frames("(escape e 'out)")),
        format!("(let/ec e {})", frames("(abort e 'out)")),
        format!("(handle {} ((emit x) _ x))", frames("(emit 'out)")),
        format!(
            "(call-with-continuation-prompt (lambda () {}) 'tag values)",
            frames("(abort-current-continuation 'tag 'out)")
        ),
    ] {
        assert_eq!(show(&engine, &text), "out");
        assert_eq!(log.take(), "1 Escape drop-b 2 Escape drop-a 3");
    }
    assert_eq!(show(&engine, &format!("(guard (e (#t e)) {})", frames("(raise 'out)"))), "out");
    assert_eq!(log.take(), "1 Raised drop-b 2 Raised drop-a 3");
}

#[test]
fn a_host_function_cannot_swallow_an_escape_but_may_call_back_during_it() {
    let (engine, log) = setup();
    let ignore = |engine: &Engine, (first, then): (Value, Value)| {
        engine.call::<()>(&first, ()).ok();
        engine.call::<Value>(&then, ())
    };
    engine.define_function("ignore", ignore).unwrap();
    let text = r#"(let/ec e (ignore (lambda () (e 'out)) (lambda () (note "then"))) 'stayed)"#;
    assert_eq!((show(&engine, text), log.take()), ("out".into(), "then".into()));
}

#[test]
fn callbacks_see_the_parameters_of_their_callers() {
    let (engine, _) = setup();
    let text = r#"(define p (make-parameter 0))
        (parameterize ((p 7)) (soft "a" 1 (lambda (n) (plain "b" 2 (lambda (n) (+ n (p)))))))"#;
    assert_eq!(show(&engine, text), "((7 8))");
}

#[test]
fn every_kind_of_capture_pauses_a_suspendable_function() {
    let (engine, log) = setup();
    let frames =
        |pause: &str| format!(r#"(soft "a" 2 (lambda (n) (soft "b" 1 (lambda (m) {pause}))))"#);
    for text in [
        format!("(let/ec e {})", frames("(suspend (d e) d)")),
        format!("(let/ec e {})", frames("(let/dc (d e) (escape e d))")),
        format!("(reset {})", frames("(shift k k)")),
        format!("(handle {} ((emit x) k k))", frames("(emit 0)")),
    ] {
        let first: Continuation = engine.eval(&text).unwrap();
        engine.collect().unwrap();
        assert_eq!(log.take(), "");
        let second: Continuation = first.extend(&engine, "x").unwrap();
        assert_eq!(log.take(), "drop-b");
        assert_eq!(
            second.extend::<Vec<(String,)>>(&engine, "y").unwrap(),
            [("x".into(),), ("y".into(),)]
        );
        assert_eq!(log.take(), "drop-b drop-a");
        for spent in [first, second] {
            let error = spent.extend::<()>(&engine, "z").unwrap_err();
            assert_eq!(format!("error: {error}"), RESUMED);
        }
    }
}

#[test]
fn a_second_resume_is_a_violation_before_anything_runs() {
    let (engine, log) = setup();
    let text = r#"(handle (soft "a" 1 (lambda (n) (let ((x (emit n))) (note "resumed") x)))
        ((emit x) k (list (k 1) (guard (e (#t (continuation-violation? e))) (k 2)))))"#;
    assert_eq!(show(&engine, text), "((1) #t)");
    assert_eq!(log.take(), "resumed drop-a");
    // Here the copy returns to the function first, and the original finds it gone.
    let text = r#"(let/ec e (soft "a" 1 (lambda (n) (let/dc (d e) (d 'copy) 'original))))"#;
    assert_eq!(show(&engine, text), RESUMED);
}

#[test]
fn a_callback_may_backtrack_within_itself() {
    let (engine, _) = setup();
    for function in ["soft", "plain"] {
        let text = format!(
            r#"({function} "a" 2 (lambda (n) (reset (+ n (shift k (list (k 1) (k 2)))))))"#
        );
        assert_eq!(show(&engine, &text), "((1 2) (2 3))");
        let text =
            format!(r#"({function} "a" 2 (lambda (n) (+ 1 (call/cc (lambda (k) (k n) 9)))))"#);
        assert_eq!(show(&engine, &text), "(1 2)");
    }
    assert_eq!(show(&engine, r#"(call/cc (lambda (k) (soft "a" 3 k)))"#), "0");
}

#[test]
fn a_plain_function_is_a_barrier_to_every_kind_of_capture() {
    let (engine, log) = setup();
    let frames = |pause: &str| format!(r#"(plain "a" 2 (lambda (n) {pause}))"#);
    for text in [
        format!("(let/ec e {})", frames("(suspend (d e) d)")),
        format!("(let/ec e {})", frames("(let/dc (d e) d)")),
        format!("(reset {})", frames("(shift k k)")),
        format!("(handle {} ((emit x) k k))", frames("(emit 0)")),
        // The optimiser runs this clause in place, which must not show.
        format!("(handle {} ((emit x) k (k x)))", frames("(emit 0)")),
        format!("(join (fork (lambda () {})))", frames("(yield)")),
    ] {
        assert_eq!(show(&engine, &text), BARRIER, "{text}");
        assert_eq!(log.take(), "Raised drop-a");
    }
}

#[test]
fn abandoned_functions_end_after_a_collection_or_with_the_engine() {
    let (engine, log) = setup();
    let pause =
        |name: &str| format!(r#"(let/ec e (soft "{name}" 2 (lambda (n) (suspend (d e) d))))"#);
    let [dropped, kept] = ["a", "b"].map(|name| engine.eval::<Value>(&pause(name)).unwrap());
    drop(dropped);
    engine.collect().unwrap();
    assert_eq!(log.take(), "Escape drop-a");
    drop(engine);
    assert_eq!(log.take(), "Escape drop-b");
    drop(kept);
}

#[test]
fn an_engine_in_a_thread_local_abandons_its_functions_as_the_thread_ends() {
    thread_local!(static ENGINE: Engine = super::engine());
    let (sender, receiver) = std::sync::mpsc::channel();
    let wait = move |caller: &segue::Caller<'_>, (f,): (Value,)| {
        let ending = call_back::<()>(caller, &f, ());
        Ok(sender.send(ending.map_err(|error| error.kind())).is_ok())
    };
    let thread = std::thread::spawn(|| {
        ENGINE.with(|engine| {
            engine.define_suspendable("wait", wait)?;
            engine.eval::<()>("(define k (reset (wait (lambda () (shift k k)))))")
        })
    });
    thread.join().unwrap().unwrap();
    assert_eq!(receiver.try_recv(), Ok(Err(ErrorKind::Escape)));
}

#[test]
fn discontinuing_reaches_the_function_as_an_error() {
    let (engine, log) = setup();
    let text = r#"(guard (e (#t e)) (discontinue (let/ec e (soft "a" 2 (lambda (n) (suspend (d e) d)))) 'stop))"#;
    assert_eq!((show(&engine, text), log.take()), ("stop".into(), "Raised drop-a".into()));
}

#[test]
fn green_threads_and_generators_switch_inside_suspendable_functions() {
    let (engine, log) = setup();
    let text = r#"(define (work name) (soft name 2 (lambda (n) (note name) (yield) n)))
        (let ((threads (list (fork work "a") (fork work "b")))) (map join threads))"#;
    assert_eq!(show(&engine, text), "((0 1) (0 1))");
    assert_eq!(log.take(), "a b a b drop-a drop-b");
    let text =
        r#"(generator->list (make-coroutine-generator (lambda (yield) (soft "g" 3 yield))))"#;
    assert_eq!(show(&engine, text), "(0 1 2)");
}

#[test]
fn a_suspendable_function_may_evaluate_and_collect() {
    let (engine, _) = setup();
    let nested = format!("{}0{}", "(+ 1 ".repeat(500), ")".repeat(500));
    engine
        .define_suspendable("busy", move |caller, (f, text): (Value, Value)| {
            call_back::<()>(caller, &f, ())?;
            caller.engine().collect()?;
            Ok((caller.engine().eval::<i64>(&nested)?, text))
        })
        .unwrap();
    let text = r#"((reset (list (string #\a) (busy (lambda () (shift k k)) (string #\b)))) 0)"#;
    assert_eq!(show(&engine, text), r#"("a" (500 "b"))"#);
}

#[test]
fn runaway_recursion_through_host_functions_is_an_error() {
    let (engine, _) = setup_with(Options::new().max_memory(16 << 20));
    for function in ["plain", "soft"] {
        let text = format!(r#"(let deep ((n 0)) ({function} "a" 1 deep))"#);
        assert_eq!(engine.eval::<()>(&text).unwrap_err().kind(), ErrorKind::Exhausted);
    }
    // Ten times as many as fit at once.
    let text = r#"(do ((n 0 (+ n 1))) ((= n 10000) n) (let/ec e (soft "a" 1 (lambda (n) (suspend (d e) d)))))"#;
    assert_eq!(show(&engine, text), "10000");
}

#[test]
fn a_callback_may_use_many_segments() {
    let (engine, _) = setup_with(Options::new());
    let text = r#"(define (under n thunk) (if (= n 0) (thunk) (car (list (under (- n 1) thunk)))))
        (let/ec e
          (under 50000 (lambda ()
            (plain "a" 2 (lambda (n) (under 50000 (lambda () (if (= n 1) (e 'out) n))))))))"#;
    assert_eq!(show(&engine, text), "out");
}

#[test]
fn a_native_mark_is_dead_beyond_an_engine() {
    let Outcome::Returned(live) = native::let_ec(|mark: Mark<[bool; 2]>| {
        let (engine, inner) = (super::engine(), mark.clone());
        engine.define_function("live?", move |_, ()| Ok(inner.is_live())).unwrap();
        [engine.eval("(live?)").unwrap(), mark.is_live()]
    });
    assert_eq!(live, [false, true]);
}

#[test]
fn a_suspendable_function_has_the_stack_that_the_host_asks_for() {
    let engine = super::engine();
    let deep = |_: &segue::Caller<'_>, (bytes,): (usize,)| Ok(crate::native::use_stack(bytes) > 0);
    engine.define_suspendable("usual", deep).unwrap();
    for (name, bytes) in [("least", 0), ("large", 40 << 20), ("absurd", 1 << 60)] {
        engine.define(name, engine.suspendable_with_stack(name, bytes, deep).unwrap()).unwrap();
    }
    assert_eq!(
        show(&engine, "(list (least 100000) (usual 8000000) (large 40000000))"),
        "(#t #t #t)"
    );
    let refused = "error: absurd: out of memory: the system has refused a stack of 1073741824G";
    assert_eq!(show(&engine, "(absurd 0)"), refused);
}
