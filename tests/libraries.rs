//! Where the command looks for libraries.

use crate::common::Folder;

const MAIN: &str = "(import (scheme write) (where am i)) (display place)";

fn library(place: &str) -> String {
    format!(
        "(define-library (where am i) (import (scheme base)) (export place)
           (begin (define place '{place})))"
    )
}

#[test]
fn the_path_is_searched_in_order() {
    let (one, two) = (library("one"), library("two"));
    let folder =
        Folder::with(&[("main.scm", MAIN), ("1/where/am/i.sld", &one), ("2/where/am/i.sld", &two)]);
    assert_eq!(folder.segue(&["run", "-I", "1", "-I", "2", "main.scm"]).output(), "one");
    assert_eq!(folder.segue(&["run", "-I", "none", "-I", "2", "main.scm"]).output(), "two");
    folder.segue(&["run", "-I", "none", "main.scm"]).expect(65, &["cannot find the library"]);
}

#[test]
fn the_folder_of_the_program_comes_before_the_path() {
    let folder = Folder::with(&[
        ("app/main.scm", MAIN),
        ("app/where/am/i.sld", &library("beside")),
        ("lib/where/am/i.sld", &library("path")),
    ]);
    assert_eq!(folder.segue(&["run", "-I", "lib", "app/main.scm"]).output(), "beside");
}

#[test]
fn eval_uses_the_path() {
    let folder = Folder::with(&[
        ("main.scm", "(display (eval 'place (environment '(where am i))))"),
        ("lib/where/am/i.sld", &library("late")),
    ]);
    assert_eq!(folder.segue(&["run", "-I", "lib", "main.scm"]).output(), "late");
}
