//! From the tree language to itself.

mod capture_free;
mod clauses;
mod definedness;
mod directions;
mod escapes;
mod joins;
mod keep_frames;
mod library;
mod literals;
mod mirror;
mod specialize;
mod tidy;
mod unbox;

use library::Library;
use literals::Literals;

use crate::datum::{Diagnostic, Span};
use crate::ir::{self, Unit};

/// Something to tell the programmer about a place in the program.
pub type Note = (NoteKind, Diagnostic);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    /// What a `let/ec`, a handler's clause or a `declare` became.
    Explanation,
    Warning,
    /// What a `pe-info` prints.
    Info,
}

/// Optimises a series of units. A later one can unfold what an earlier one defined.
#[derive(Default)]
pub struct Optimizer {
    library: Library,
    literals: Literals,
    notes: Vec<Note>,
}

#[derive(PartialEq, Eq)]
enum When {
    /// It settles what errors a program gets, so it runs at `-O0` and for the interpreter too.
    Always,
    Optimizing,
}

type Pass = (&'static str, When, fn(&mut Unit, &mut Optimizer));

const PIPELINE: &[Pass] = &[
    ("definedness", When::Always, |unit, _| definedness::run(unit)),
    ("name builtins", When::Always, |unit, state| state.library.learn(&unit.support)),
    ("clauses", When::Optimizing, clauses::run),
    ("keep frames", When::Optimizing, keep_frames::run),
    ("specialize", When::Optimizing, specialize::run),
    ("directions", When::Always, |unit, _| directions::erase(unit)),
    ("tidy", When::Optimizing, |unit, state| tidy::run(unit, &state.library)),
    ("joins", When::Optimizing, |unit, _| joins::run(unit)),
    ("escapes", When::Optimizing, escapes::run),
    ("unbox", When::Optimizing, |unit, _| unbox::run(unit)),
    ("mirror", When::Optimizing, |unit, _| mirror::run(unit)),
    ("keep frames", When::Always, keep_frames::run),
];

impl Optimizer {
    pub fn run(&mut self, unit: &mut Unit, optimize: bool) -> Vec<Note> {
        for (name, _, pass) in
            PIPELINE.iter().filter(|(_, when, _)| optimize || *when == When::Always)
        {
            pass(unit, self);
            if cfg!(debug_assertions) {
                ir::verify(unit).unwrap_or_else(|fault| panic!("after the pass `{name}`: {fault}"));
            }
        }
        std::mem::take(&mut self.notes)
    }

    /// Segue's own libraries need no comment.
    fn note(&mut self, kind: NoteKind, span: &Span, text: impl Into<String>) {
        if !span.source.builtin {
            self.notes.push((kind, Diagnostic::new(span, text)));
        }
    }
}
