//! Libraries, environments and scripts of the host's.

use segue::{Engine, ErrorKind, Options, Value};

use super::{engine, show};
use crate::common::Folder;

fn refusal(result: segue::Result<Value>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn an_environment_has_only_what_it_is_granted() {
    let engine = engine();
    engine.define("secret", 1).unwrap();
    engine.define_library("(game)", [("lives", 3), ("cheat", 99)]).unwrap();
    let script = engine.environment("(scheme base) (only (game) lives)").unwrap();
    assert_eq!(script.eval::<i64>("(import (prefix (scheme base) s:)) (s:+ lives 1)").unwrap(), 4);
    for name in ["secret", "cheat", "display", "eval"] {
        assert!(refusal(script.eval(name)).starts_with(&format!("unbound variable: {name}")));
    }
    for library in ["(game)", "(only (game) cheat)", "(segue)", "(segue core)", "(scheme eval)"] {
        let message = refusal(script.eval(&format!("(import {library})")));
        assert!(message.contains("is not granted to this script"), "{message}");
    }
    assert!(!script.eval::<bool>("(cond-expand ((library (game)) #t) (else #f))").unwrap());
    let hijack = "(define-library (game) (export lives) (import (segue)) (begin (define lives 0)))";
    assert!(refusal(script.eval(hijack)).contains("cannot define a library in this environment"));
    assert!(refusal(script.eval("(set! lives 9)")).contains("cannot assign `lives`"));
    assert_eq!(show(&engine, "(import (game)) (list lives cheat)"), "(3 99)");
}

#[test]
fn environments_do_not_share_definitions_or_macros() {
    let engine = engine();
    let [first, second] = [(); 2].map(|()| engine.environment("(scheme base)").unwrap());
    first
        .eval::<()>("(define (car x) 'mine) (define-syntax if (syntax-rules () ((_ . _) 0)))")
        .unwrap();
    second.define("x", 5).unwrap();
    assert_eq!(second.eval::<i64>("(if #t (car (list x)) 1)").unwrap(), 5);
    assert_eq!(first.find::<Value>("x").unwrap(), None);
    assert_eq!(show(&engine, "(if #t (car '(1)))"), "1");
    let procedure: Value = second.eval("(lambda () (set! x (+ x 1)) x)").unwrap();
    drop(second);
    engine.collect().unwrap();
    assert_eq!(engine.call::<i64>(&procedure, ()).unwrap(), 6);
}

#[test]
fn a_library_that_is_defined_again_changes_only_later_imports() {
    let engine = engine();
    engine.define_library("(config)", [("level", 1)]).unwrap();
    let early = engine.environment("(config)").unwrap();
    assert_eq!(show(&engine, "(define e (environment '(config))) (eval 'level e)"), "1");
    engine.define_library("(config)", [("level", 2)]).unwrap();
    engine.collect().unwrap();
    assert_eq!(early.get::<i64>("level").unwrap(), 1);
    assert_eq!(engine.environment("(config)").unwrap().get::<i64>("level").unwrap(), 2);
    assert_eq!(
        show(&engine, "(list (eval 'level e) (eval 'level (environment '(config))))"),
        "(1 2)"
    );
    for name in ["", "config", "(a) (b)", "(a \"b\")", "("] {
        let error = engine.define_library(name, [("level", 3)]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Syntax, "{name}");
    }
}

#[test]
fn a_script_runs_its_libraries_once_and_its_body_each_time() {
    let library = "(define-library (count) (export next!) (import (scheme base))
                     (begin (define n 0) (define (next!) (set! n (+ n 1)) n)))";
    let folder = Folder::with(&[("count.sld", library)]);
    let options = || Options::new().library_folder(folder.path());
    let engine = Engine::with_options(options()).unwrap();
    let script = engine.compile("a.scm", "(import (count)) (define seen (next!)) seen").unwrap();
    assert_eq!(engine.find::<i64>("seen").unwrap(), None);
    assert_eq!([(); 2].map(|()| engine.call::<i64>(&script, ()).unwrap()), [1, 2]);
    assert_eq!(engine.environment("(count)").unwrap().eval::<i64>("(next!)").unwrap(), 3);
    assert!(refusal(engine.compile("b.scm", "\n(if)")).starts_with("b.scm:2:1: "));

    let engine = Engine::with_options(options()).unwrap();
    assert!(
        refusal(engine.compile("c.scm", "1 (import (count))"))
            .contains("must come before all else")
    );
    assert_eq!(engine.environment("(count)").unwrap().eval::<i64>("(next!)").unwrap(), 1);
}

#[test]
fn looking_for_a_name_tells_missing_from_false_and_finds_what_is_built_in() {
    let engine = engine();
    engine.eval::<()>("(define off #f) (define (uses-hook) (on-tick))").unwrap();
    assert_eq!(engine.find::<bool>("off").unwrap(), Some(false));
    assert_eq!(engine.find::<Value>("on-tick").unwrap(), None);
    assert_eq!(engine.get::<Value>("on-tick").unwrap_err().kind(), ErrorKind::Raised);
    assert_eq!(engine.get::<Value>("if").unwrap_err().kind(), ErrorKind::Syntax);
    for name in ["car", "fold-right"] {
        let found: Value = engine.get(name).unwrap();
        engine.collect().unwrap();
        assert_eq!(
            (&engine.get::<Value>(name).unwrap(), &engine.eval(name).unwrap()),
            (&found, &found)
        );
    }
}

#[test]
fn an_environment_may_outlive_its_engine() {
    let environment = engine().environment("(scheme base)").unwrap();
    assert_eq!(refusal(environment.eval("1")), "the engine has been dropped");
}

#[test]
fn a_sandboxed_script_cannot_close_the_standard_ports() {
    let engine = segue::Engine::with_options(segue::Options::new().sandboxed(true)).unwrap();
    let ports = "(list (current-input-port) (current-output-port) (current-error-port))";
    let script = engine.environment("(scheme base)").unwrap();
    script.eval::<()>(&format!("(for-each close-port {ports})")).unwrap();
    let open =
        format!("(map (lambda (p) (or (input-port-open? p) (output-port-open? p))) {ports})");
    assert_eq!(engine.eval::<Vec<bool>>(&open).unwrap(), [true; 3]);
}
