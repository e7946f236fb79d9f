//! Limits, interrupts and the sandbox.

use std::sync::mpsc;
use std::time::Duration;

use segue::{Engine, ErrorKind, Options, Value};

use super::show;
use crate::common::{Folder, call_back};

#[test]
fn the_engine_goes_on_after_exhausting_stack_or_heap() {
    let engine =
        Engine::with_options(Options::new().max_memory(8 << 20).max_stack(1 << 20)).unwrap();
    for _ in 0..2 {
        for text in ["(let deep () (+ 1 (deep)))", "(let grow ((all '())) (grow (cons all all)))"] {
            assert_eq!(engine.eval::<()>(text).unwrap_err().kind(), ErrorKind::Exhausted);
            assert_eq!(show(&engine, "(length (iota 10000))"), "10000");
        }
    }
}

#[test]
fn the_hosts_own_values_are_collected_and_limited() {
    let engine = Engine::with_options(Options::new().max_memory(8 << 20)).unwrap();
    let text = "x".repeat(10_000);
    (0..2_000).for_each(|_| drop(engine.value(&text).unwrap()));
    let kept: segue::Result<Vec<Value>> = (0..2_000).map(|_| engine.value(&text)).collect();
    assert_eq!(kept.unwrap_err().kind(), ErrorKind::Exhausted);
    assert_eq!(engine.value(text.repeat(1000)).unwrap_err().kind(), ErrorKind::Exhausted);
    assert_eq!(show(&engine, "(make-string 3 #\\x)"), "\"xxx\"");
}

#[test]
fn another_thread_stops_a_loop_a_sleep_and_a_stubborn_callback() {
    let engine = Engine::new().unwrap();
    let (ready, started) = mpsc::channel();
    let interrupter = engine.interrupter();
    std::thread::spawn(move || {
        started
            .iter()
            .for_each(|hard| if hard { interrupter.terminate() } else { interrupter.interrupt() })
    });
    engine
        .define_function("ready", move |_, (hard,): (bool,)| Ok(ready.send(hard).is_ok()))
        .unwrap();
    engine
        .define_function("ignore", |engine, (f,): (Value,)| Ok(engine.call::<()>(&f, ()).is_ok()))
        .unwrap();
    for text in [
        "(ready #f) (let spin () (spin))",
        "(ready #f) (sleep 1000)",
        "(ready #t) (sleep 1000)",
        "(ready #t) (let again () (guard (e (#t #f)) (ignore (lambda () (let spin () (spin))))) (again))",
    ] {
        assert_eq!(engine.eval::<()>(text).unwrap_err().kind(), ErrorKind::Interrupted, "{text}");
        assert_eq!(show(&engine, "(join (fork list 1))"), "(1)");
    }
}

/// Only some direct tail calls poll, by the order in which their procedures are compiled.
#[test]
fn every_cycle_of_tail_calls_can_be_interrupted() {
    let engine = Engine::new().unwrap();
    let interrupter = engine.interrupter();
    let interrupt = move |_: &Engine, (): ()| {
        let interrupter = interrupter.clone();
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(20));
            interrupter.interrupt();
        });
        Ok(())
    };
    engine.define_function("interrupt-soon", interrupt).unwrap();
    for [a, b, c, d] in ["bcda", "bdac", "cdba", "cadb", "dcab", "dabc"]
        .map(|callees| <[u8; 4]>::try_from(callees.as_bytes()).unwrap().map(char::from))
    {
        let text = format!(
            "(letrec ((a (lambda () (declare (inline #f)) ({a})))
                      (b (lambda () (declare (inline #f)) ({b})))
                      (c (lambda () (declare (inline #f)) ({c})))
                      (d (lambda () (declare (inline #f)) ({d}))))
               (interrupt-soon)
               ((car (dynamic (list a b c d)))))"
        );
        assert_eq!(engine.eval::<()>(&text).unwrap_err().kind(), ErrorKind::Interrupted, "{text}");
    }
}

#[test]
fn an_interrupt_never_leaves_a_library_half_defined() {
    let engine = Engine::new().unwrap();
    let text =
        "(let ((table (make-hash-table))) (hash-table-set! table 1 2) (hash-table->alist table))";
    engine.interrupter().terminate();
    assert_eq!(show(&engine, text), "error: terminated");
    assert_eq!(show(&engine, text), "((1 . 2))");
}

#[test]
fn an_interrupt_may_come_at_any_instruction() {
    let engine = Engine::new().unwrap();
    engine.define_function("plain", |engine, (f,): (Value,)| engine.call::<Value>(&f, ())).unwrap();
    engine
        .define_suspendable("soft", |caller, (f,): (Value,)| call_back::<Value>(caller, &f, ()))
        .unwrap();
    let nest =
        "(lambda () (guard (e (#f #f)) (plain (lambda () (soft (lambda () (plain list)))))))";
    let nest: Value = engine.eval(nest).unwrap();
    let interrupter = engine.interrupter();
    let pest = std::thread::spawn(move || {
        for pause in 0..3000 {
            interrupter.interrupt();
            std::thread::sleep(Duration::from_micros(pause % 40));
        }
    });
    let uses = ["(generator->list (generator 1))", "(eval '(sort '(1) <))"];
    uses.iter().for_each(|text| drop(engine.eval::<()>(text)));
    while !pest.is_finished() {
        if let Err(error) = engine.call::<()>(&nest, ()) {
            assert_eq!(error.kind(), ErrorKind::Interrupted, "{error:?}");
        }
    }
    // The last one may still be pending.
    engine.call::<()>(&nest, ()).ok();
    assert_eq!(uses.map(|text| show(&engine, text)), ["(1)"; 2]);
}

#[test]
fn a_sandbox_reaches_no_file_socket_or_variable() {
    let folder =
        Folder::with(&[("secret.scm", "1"), ("secret.sld", "(define-library (secret) (export))")]);
    let options = Options::new().library_folder(folder.path());
    let open = Engine::with_options(options.clone()).unwrap();
    let sandbox = Engine::with_options(options.sandboxed(true)).unwrap();
    let [file, new] = ["secret.scm", "new"].map(|name| format!("{:?}", folder.path().join(name)));
    for text in [
        format!("(file-exists? {file})"),
        format!("(open-input-file {file})"),
        format!("(open-binary-input-file {file})"),
        format!("(with-input-from-file {file} read)"),
        format!("(load {file})"),
        format!("(include {file})"),
        format!("(eval '(include-ci {file}) (environment '(scheme base)))"),
        format!("(define-library (x) (include {file}))"),
        format!("(open-output-file {new})"),
        format!("(open-binary-output-file {new})"),
        format!("(delete-file {new})"),
        "(get-environment-variable \"PATH\")".into(),
        "(get-environment-variables)".into(),
        "(import (segue net)) (tcp-listen 0)".into(),
    ] {
        assert!(show(&sandbox, &text).contains("not allowed in a sandbox"), "{text}");
        open.eval::<()>(&text).unwrap();
    }
    let test = "(cond-expand ((library (secret)) 'seen) (else 'unseen))";
    assert_eq!([show(&open, test), show(&sandbox, test)], ["seen", "unseen"]);
    assert_eq!(sandbox.eval::<()>("(import (secret))").unwrap_err().kind(), ErrorKind::Syntax);
    assert_eq!(show(&sandbox, "(read (open-input-string \"(1)\"))"), "(1)");
}

#[test]
fn a_file_is_loaded_as_it_was_saved() {
    let folder = Folder::with(&[("a b.scm", "\u{feff}(define x 1)\r\n(car x)")]);
    let (engine, path) = (Engine::new().unwrap(), folder.path().join("a b.scm"));
    let frame = engine.load::<()>(&path).unwrap_err().backtrace()[0].clone();
    assert_eq!((frame.file, frame.line), (path.display().to_string(), 2));
    let missing = engine.load::<()>(folder.path().join("missing")).unwrap_err();
    assert!(missing.to_string().contains("missing: No such file"));
}
