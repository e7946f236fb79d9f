//! The user's libraries, imports and included files.

use std::fs;
use std::rc::Rc;

use tempfile::TempDir;

use super::{Item, check, complaint, enter, expander, outcome, outcome_of_source, program, read};
use crate::datum::Source;
use crate::scheme::SOURCES;
use crate::syntax::{Environment, Expander};

const PAIR: &str = "(define-library (pair) (import (scheme base)) (export a (rename b c) car)
  (begin (define a 1) (define b 2)))\n";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// The outcome of `text` as a program in a folder with `files`, and with `lib` on the path.
fn beside(files: &[(&str, &str)], text: &str) -> String {
    let folder = folder(files);
    let source = Source::new(folder.path().join("main.scm").to_str().unwrap(), text);
    let mut expander = Expander::new(&SOURCES, vec![folder.path().join("lib")]);
    outcome_of_source(&mut expander, &source).replace(folder.path().to_str().unwrap(), "")
}

#[test]
fn import_sets() {
    let check_imports =
        |text, rest| check(&format!("{PAIR}{text}"), &format!("(define a 1) (define b 2) {rest}"));
    check_imports("(import (pair) (scheme base)) (car a c b)", "(car a b b.1)");
    check_imports("(import (prefix (only (pair) a) p:)) (p:a p:c)", "(a p:c)");
    check_imports("(import (rename (except (pair) car) (a c) (c a))) (a c cons)", "(b a cons)");
}

#[test]
fn faulty_imports() {
    let check_imports = |text, expected| check(&format!("{PAIR}{text}"), expected);
    check_imports("(import (only (pair) b))", "3:22: (pair) has no `b`");
    check_imports(
        "(import (pair)\n(rename (pair) (a c)))",
        "4:19: `c` is imported twice, with different meanings",
    );
    check_imports(
        "(import (scheme base) (rename (pair) (a cons)))",
        "3:23: `cons` is imported twice, with different meanings",
    );
    check_imports(
        "(import (pair) (scheme base)) (set! a 2)",
        "3:37: cannot assign `a`, which is imported",
    );
    check("(import (no such))", "1:9: cannot find the library (no such)");
    check("(import (segue core))", "1:9: the library (segue core) is internal");
    check("(import (segue/core scheduler))", "1:9: cannot find the library (segue/core scheduler)");
    check("(import (segue/core))", "1:9: cannot find the library (segue/core)");
    check(
        "(import scheme)",
        "1:9: expected a library name such as (scheme base), but found scheme",
    );
    check("(define-library (a) (export x))", "1:29: `x` is exported but not defined");
}

#[test]
fn an_exported_macro_reaches_private_names() {
    let library = "(define-library (count) (import (scheme base)) (export reset! set-n!)
      (begin (define n 1) (define k 1)
        (define-syntax reset! (syntax-rules () ((_) (set! n 0))))
        (define-syntax assign (syntax-rules () ((_ x) (set! x 0))))
        (define-syntax set-n! (syntax-rules () ((_) (assign k))))))";
    check(
        &format!("{library} (import (count)) (reset!) (set-n!) n"),
        "(define n 1) (define k 1) (set! n 0) (set! k 0) n.1",
    );
    let mut expander = expander();
    enter(&mut expander, &format!("(begin {library} (import (count)))")).unwrap();
    expander.note_finished_libraries(|_| true);
    assert_eq!(outcome(enter(&mut expander, "(reset!)")), "(set! n 0)");
    assert_eq!(outcome(enter(&mut expander, "(set-n!)")), "(set! k 0)");
}

#[test]
fn a_macro_leaves_constant_what_no_later_code_can_assign() {
    let library = "(define-library (l) (import (scheme base)) (export m)
      (begin (define operand 1) (define (called x) x) (define unmentioned 2)
        (define-syntax m (syntax-rules () ((_) (called operand))))))";
    let fixed = |program_text: &str| {
        let unit = program(&format!("{library} {program_text}")).unwrap();
        let is_fixed = |item: &Item| matches!(item, Item::Define(global, _) if global.is_fixed());
        unit.body[..3].iter().map(is_fixed).collect::<Vec<_>>()
    };
    assert_eq!(fixed("(import (l)) (m)"), [true, true, true]);
    assert_eq!(fixed("(import (l) (scheme eval)) eval"), [false, true, true]);
}

#[test]
fn libraries_load_once_before_their_importers() {
    let files = [
        ("my/a.sld", "(define-library (my a) (import (b 1)) (export b) (begin (in-a)))"),
        ("lib/b/1.sld", "(define-library (b 1) (include-library-declarations \"parts/d.scm\"))"),
        (
            "lib/b/parts/d.scm",
            "(cond-expand (segue (import (scheme base)))) (export b) (include-ci \"b.scm\")",
        ),
        ("lib/b/parts/b.scm", "(DEFINE B 1)"),
    ];
    assert_eq!(beside(&files, "(import (my a) (b 1)) b"), "(define b 1) (in-a) b");
}

#[test]
fn faulty_files() {
    let files = [
        ("a.sld", "(define-library (a) (import (b)))"),
        ("b.sld", "(define-library (b) (import (a)))"),
        ("c.sld", "(define-library (other))"),
        ("self.scm", "(include \"self.scm\")"),
    ];
    assert_eq!(
        beside(&files, "(import (a))"),
        "1:29: libraries import each other: (a) -> (b) -> (a)"
    );
    assert_eq!(beside(&files, "(import (c))"), "1:9: /c.sld does not define (c)");
    assert_eq!(beside(&files, "(include \"self.scm\")"), "1:10: /self.scm includes itself");
    assert!(beside(&files, "(include \"none\")").starts_with("1:10: cannot read /none: "));
}

#[test]
fn include_splices_definitions_and_expressions() {
    let files = [("x.scm", "(define x 1)"), ("two.scm", "(f) 2")];
    let text = "(let () (include \"x.scm\") (g x (include \"two.scm\") (include \"two.scm\")))";
    assert_eq!(beside(&files, text), "(let ((x 1)) (g x (begin (f) 2) (begin (f) 2)))");
}

#[test]
fn a_failed_entry_leaves_no_library_half_run() {
    let folder = folder(&[("pair.sld", PAIR)]);
    let mut expander = Expander::new(&SOURCES, vec![folder.path().into()]);
    assert!(enter(&mut expander, "(begin (import (pair)) (if))").is_err());
    assert_eq!(outcome(enter(&mut expander, "c")), "c");
    assert_eq!(
        outcome(enter(&mut expander, "(import (pair))")),
        "(define a 1) (define b 2) (define |the library (pair) has run| #t) (if #f #f)"
    );
    let refusal = "1:1: the library (pair) has not finished running";
    assert_eq!(outcome(enter(&mut expander, "c")), refusal);
    expander.note_finished_libraries(|_| true);
    assert_eq!(outcome(enter(&mut expander, "(begin (import (pair)) c)")), "b");
}

#[test]
fn environments() {
    let folder = folder(&[("pair.sld", PAIR)]);
    let mut expander = Expander::new(&SOURCES, vec![folder.path().into()]);
    let sets = read("(pair) (only (scheme base) define if)");
    let id = expander.environment(&sets).unwrap();
    assert_eq!(expander.environment(&sets).unwrap(), id);
    assert_eq!(Environment::from_handle(id.clone().into_handle()).as_ref(), Some(&id));
    assert_eq!(Environment::from_handle(Rc::new(1)), None);
    let mut eval = |text| outcome(expander.entry(&read(text)[0], &id));
    assert_eq!(eval("(define x 1)"), "1:9: cannot add a name to an immutable environment");
    assert_eq!(
        eval("(when c)"),
        "(define a 1) (define b 2) (define |the library (pair) has run| #t) (when b)"
    );
    let error = expander.environment(&read("(none)")).unwrap_err();
    assert_eq!(complaint(error), "1:1: cannot find the library (none)");
}
