//! Segue's own libraries: how they load, and that they are sound.

use super::indexer::index;
use super::{enter, expander, outcome, printed, read};
use crate::ir::{self, Item, Unit};
use crate::syntax::Expander;
use crate::syntax::library::LibraryName;
use crate::syntax::namespace::Origin;

const SAMPLE: &[(&str, &str)] = &[
    ("segue/core.sld", "(define-library (segue core) (include-folder \"core\"))"),
    ("segue.sld", "(define-library (segue) (re-export (small) (absent) (unloadable)))"),
    ("unloadable.sld", "(no-library)"),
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
         (define-syntax where (syntax-rules () ((_) (%named-lambda here () 1))))",
    ),
    (
        "core/faulty.scm",
        "(define (broken) (if))\n(define (stray) nowhere)\n(define twice 1)\n(define twice 2)",
    ),
];

fn expander_of(files: impl IntoIterator<Item = (&'static str, &'static str)>) -> Expander {
    let files = files.into_iter().map(|(path, text)| index(path, text).unwrap());
    Expander::new(files.collect::<Vec<_>>().leak(), Vec::new())
}

fn sample() -> Expander {
    expander_of(SAMPLE.iter().copied())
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
    let global = expander.require(&["segue", "core"], "box");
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
fn only_a_real_assignment_makes_a_variable_mutable() {
    let text =
        "(define a 0)\n(define b 0)\n(define c 0)\n(define d 0)\n(define e 0)\n(define f 0)\n\
                (define (change!) ; (set! a 1)
                   #| (set! b 1) |# #;(set! c 1) \"(set! d 1)\"
                   (set!
                     e 1)
                   [ set! ; which?
                     f(list)])";
    let mut expander = expander_of([
        (
            "segue.sld",
            "(define-library (segue) (export a b c d e f) (include \"a.scm\")
                         (import (segue core)))",
        ),
        ("segue/core.sld", "(define-library (segue core))"),
        ("a.scm", text),
    ]);
    let is_mutable = |name: &&str| match &enter(&mut expander, name).unwrap().support[..] {
        [Item::Define(global, _)] => !global.is_fixed(),
        _ => panic!("`{name}` should need only its own definition"),
    };
    let mutable: Vec<_> = ["a", "b", "c", "d", "e", "f"].into_iter().filter(is_mutable).collect();
    assert_eq!(mutable, ["e", "f"]);
}

#[test]
fn the_index_finds_forms_whatever_their_layout() {
    let text = "; λ\n(define\n(f) \"\n(define no 1)\") ; f\n#|\n(define no 2)\n|#\n\
                [define-syntax g h]\n(define |a b| 1)\n(define-values (i) 1)";
    let forms = index("a.scm", text).unwrap().forms.iter().map(|form| {
        (form.lines_before, form.name.clone().map(|name| &text[name]), &text[form.range.clone()])
    });
    let expected = [
        (1, Some("f"), "(define\n(f) \"\n(define no 1)\")"),
        (7, Some("g"), "[define-syntax g h]"),
        (8, None, "(define |a b| 1)"),
        (9, None, "(define-values (i) 1)"),
    ];
    assert_eq!(forms.collect::<Vec<_>>(), expected);
}

#[test]
fn the_index_says_where_a_file_is_wrong() {
    for (text, expected) in [
        ("(a)\n(b (c)", "a.scm:2:1: this list is never closed: missing `)`"),
        ("(a\n λ #xZ)", "a.scm:2:4: malformed number `#xz`"),
        ("(define one 1) (define two 2)", "a.scm:1:16: a built-in definition must start a line"),
        ("#!fold-case\n(a)", "a.scm:2:1: a built-in file may not use `#!fold-case`"),
    ] {
        assert_eq!(index("a.scm", text).err().as_deref(), Some(expected));
    }
}

#[test]
fn a_builtin_macro_takes_the_span_of_its_use() {
    assert_eq!(outcome(enter(&mut sample(), "\n  (where)")), "(lambda () 1)");
}

/// Everything that is wrong with the built-in libraries, once they are expanded in full.
fn audit(mut expander: Expander) -> Vec<String> {
    for file in expander.builtins.sources {
        let Some(name) = file.path.strip_suffix(".sld") else { continue };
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
    let sources = SAMPLE.iter().copied().filter(|(path, _)| *path != "unloadable.sld");
    let expected = [
        "(absent) does not exist",
        "(unloadable) does not exist",
        "core/faulty.scm:1:18: malformed `if`: expected (if test consequent [alternative])",
        "core/faulty.scm:2:17: `nowhere` is defined nowhere",
        "core/faulty.scm:4:1: `twice` is defined twice",
        "small.sld:2:69: `missing` is exported but not defined",
    ];
    assert_eq!(audit(expander_of(sources)), expected);
}

#[test]
fn the_library_defines_all_that_the_compiler_knows() {
    let mut expander = expander();
    for &core in ir::Core::ALL {
        assert_eq!(expander.require(&["segue", "core"], core.name()).core(), Some(core));
    }
}

#[test]
fn the_builtin_libraries_are_sound() {
    let faults = audit(expander());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_builtin_libraries_agree_on_every_name() {
    let paths = crate::scheme::SOURCES.iter().filter_map(|file| file.path.strip_suffix(".sld"));
    let public = paths.filter(|path| !path.starts_with("segue/core"));
    let sets: String = public.map(|path| format!("({})", path.replace('/', " "))).collect();
    expander().environment(&read(&sets)).unwrap();
}
