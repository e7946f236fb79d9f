//! Segue's own libraries: how they load, and that they are sound.

use super::{enter, expander, outcome, printed, read};
use crate::ir::{self, Item, Unit};
use crate::syntax::Expander;
use crate::syntax::builtin::Sources;
use crate::syntax::library::LibraryName;
use crate::syntax::namespace::Origin;

const SAMPLE: Sources = &[
    ("segue/core.sld", "(define-library (segue core) (include-folder \"core\"))"),
    ("segue.sld", "(define-library (segue) (re-export (small) (absent) (unreadable)))"),
    ("unreadable.sld", "("),
    (
        "small.sld",
        "(define-library (small) (import (segue core))
           (export if begin set! ping counter bump! box where table missing))",
    ),
    (
        "core/a.scm",
        "(define (ping) (pong limit))\n(define (pong n) (ping))\n(define limit 1)\n\
         (define counter 0)\n(define (bump!)\n  (set! counter 1))\n\
         (define (find) table)\n(define table (list find))",
    ),
    (
        "core/b.scm",
        ";;; A comment.\n(define-record-type <box> (box) box?)\n\
         (define-syntax where (syntax-rules () ((_) (%named-lambda here () (%here)))))",
    ),
    (
        "core/faulty.scm",
        "(define (broken) (if))\n(define (stray) nowhere)\n(define twice 1)\n(define twice 2)\n\
         (define one 1) (define two 2)",
    ),
];

fn sample() -> Expander {
    Expander::new(SAMPLE, Vec::new())
}

fn support(expander: &mut Expander, text: &str) -> String {
    let unit = enter(expander, text).unwrap();
    ir::verify(&unit).unwrap();
    printed(&unit.support)
}

#[test]
fn support_holds_what_is_reached_once() {
    let mut expander = sample();
    assert!(enter(&mut expander, "(begin ping (if))").is_err());
    let expected = "(define limit 1) (define (ping) (pong limit)) (define (pong n) (ping))";
    assert_eq!(support(&mut expander, "ping"), expected);
    assert_eq!(support(&mut expander, "ping"), "");
    assert_eq!(support(&mut expander, "table"), "(define (find) table) (define table (list find))");
}

#[test]
fn a_requirement_survives_a_failure() {
    let mut expander = sample();
    let global = expander.require("box");
    assert!(enter(&mut expander, "(if)").is_err());
    let unit = enter(&mut expander, "1").unwrap();
    assert!(matches!(&unit.support[..], [_, Item::Define(defined, _)] if *defined == global));
}

#[test]
fn a_variable_is_known_to_be_assigned_before_the_assignment_is_reached() {
    let mut expander = sample();
    let unit = enter(&mut expander, "counter").unwrap();
    assert!(matches!(&unit.support[..], [Item::Define(counter, _)] if !counter.is_fixed()));
    assert_eq!(support(&mut expander, "bump!"), "(define (bump!) (set! counter 1))");
    let refusal = "1:7: cannot assign `counter`, which is imported";
    assert_eq!(outcome(enter(&mut expander, "(set! counter 2)")), refusal);
}

#[test]
fn a_builtin_macro_takes_the_span_of_its_use() {
    assert_eq!(outcome(enter(&mut sample(), "\n  (where)")), "(lambda () \"test.scm:2:3\")");
}

/// Everything that is wrong with the built-in libraries, once they are expanded in full.
fn audit(mut expander: Expander) -> Vec<String> {
    for (path, _) in expander.builtins.sources {
        let Some(name) = path.strip_suffix(".sld") else { continue };
        let name = LibraryName::of(&name.split('/').collect::<Vec<_>>());
        let fault = expander.builtin_library(&name).err();
        expander.builtins.faults.extend(fault);
    }
    let mut faults = Vec::new();
    for namespace in expander.namespaces.ids() {
        for library in &expander.namespaces[namespace].fallbacks {
            if expander.builtins.library_file(library).is_none() {
                faults.push(format!("{library} does not exist"));
            }
        }
        for name in expander.namespaces[namespace].names.keys().cloned().collect::<Vec<_>>() {
            let fault = expander.binding_at(&Origin { namespace, name }).err();
            expander.builtins.faults.extend(fault);
        }
    }
    let mut body = Vec::new();
    while let Some(global) = expander.builtins.deferred.keys().next().cloned() {
        match expander.deferred_value(&global) {
            Ok(value) => body.push(Item::Define(global.clone(), value)),
            Err(error) => expander.builtins.faults.push(error),
        }
        expander.builtins.deferred.remove(&global);
    }
    let unit = Unit { body, ..Unit::default() };
    faults.extend(ir::verify(&unit).err());
    for (global, site) in expander.unbound_uses(&unit) {
        faults.push(format!("{}: `{}` is defined nowhere", site.span(), global.name()));
    }
    faults.extend(
        expander.builtins.faults.iter().map(|each| format!("{}: {}", each.span, each.message)),
    );
    faults.sort();
    faults.dedup();
    faults
}

#[test]
fn the_audit_finds_faults() {
    let sources = SAMPLE.iter().copied().filter(|(path, _)| *path != "unreadable.sld");
    let expected = [
        "(absent) does not exist",
        "(unreadable) does not exist",
        "core/faulty.scm:1:18: malformed `if`: expected (if test consequent [alternative])",
        "core/faulty.scm:2:17: `nowhere` is defined nowhere",
        "core/faulty.scm:4:1: `twice` is defined twice",
        "core/faulty.scm:5:16: a built-in definition must start a line",
        "small.sld:2:69: `missing` is exported but not defined",
    ];
    assert_eq!(audit(Expander::new(sources.collect::<Vec<_>>().leak(), Vec::new())), expected);
}

#[test]
fn the_builtin_libraries_are_sound() {
    let faults = audit(expander());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_builtin_libraries_agree_on_every_name() {
    let paths = crate::scheme::SOURCES.iter().filter_map(|(path, _)| path.strip_suffix(".sld"));
    let public = paths.filter(|path| !path.starts_with("segue/core"));
    let sets: String = public.map(|path| format!("({})", path.replace('/', " "))).collect();
    expander().environment(&read(&sets)).unwrap();
}
