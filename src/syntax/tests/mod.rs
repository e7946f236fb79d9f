//! Tests of the expander, on its printed output and its error messages.

mod builtins;
mod definitions;
mod forms;
#[path = "../../scheme/indexing/indexer.rs"]
mod indexer;
mod libraries;
mod limits;
mod macros;

use std::rc::Rc;

use super::{Expander, Result};
use crate::datum::{self, Datum, Diagnostic, Source};
use crate::ir::{self, Item, Unit};
use crate::scheme::SOURCES;

fn expander() -> Expander {
    Expander::new(&SOURCES, Vec::new())
}

fn read(text: &str) -> Vec<Datum> {
    datum::read_all(&Source::new("test.scm", text)).unwrap()
}

fn program(text: &str) -> Result<Unit> {
    expander().program(&read(text))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn printed(items: &[Item]) -> String {
    one_line(&ir::print(items))
}

fn complaint(error: Diagnostic) -> String {
    let (line, column) = error.span.line_and_column();
    format!("{line}:{column}: {}", error.message)
}

/// The printed body, or the error with its position.
fn outcome(result: Result<Unit>) -> String {
    result.map_or_else(complaint, |unit| {
        ir::verify(&unit).unwrap();
        printed(&unit.body)
    })
}

fn outcome_of_source(expander: &mut Expander, source: &Rc<Source>) -> String {
    outcome(expander.program(&datum::read_all(source).unwrap()))
}

#[track_caller]
fn check(text: &str, expected: &str) {
    assert_eq!(outcome(program(text)), one_line(expected));
}

/// Expands a REPL entry.
fn enter(expander: &mut Expander, text: &str) -> Result<Unit> {
    expander.entry(&read(text)[0], &expander.interaction_environment())
}
