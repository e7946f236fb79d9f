//! From the tree language to itself.

#![forbid(unsafe_code)]

mod callers;
mod clauses;
mod definedness;
mod directions;
mod escapes;
mod hiding;
mod joins;
mod keep_frames;
mod library;
mod literals;
mod lower_control;
mod mirror;
mod pauses;
mod procedures;
mod prune;
mod reads;
mod resumers;
mod safe_callees;
mod specialize;
mod tidy;
mod unshared;

use library::Library;
use literals::Literals;

use crate::datum::{Diagnostic, Span};
use crate::ir::{self, Core, Global, Optimization, Optimizations, Unit};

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
pub struct Optimizer {
    enabled: Optimizations,
    /// How deep a tree the passes have room for. The specialiser nests each step inside the last, so
    /// it makes deep code from long code.
    most_levels: usize,
    library: Library,
    literals: Literals,
    /// How many top-level copies of procedures the specialiser has made.
    copies: u64,
    notes: Vec<Note>,
}

/// A pass with no switch settles what a program means or what errors it gets, so it runs at `-O0`
/// and for the interpreter too.
type Pass = (&'static str, Option<Optimization>, fn(&mut Unit, &mut Optimizer));

const PIPELINE: &[Pass] = &[
    ("definedness", None, |unit, _| definedness::run(unit)),
    ("learn the library", None, |unit, state| state.library.learn(&unit.support)),
    ("clauses", Some(Optimization::Clauses), clauses::run),
    ("keep frames", Some(Optimization::Specialize), keep_frames::run),
    ("specialize", Some(Optimization::Specialize), specialize::run),
    ("pauses", None, |unit, state| {
        if state.may_pause(unit) {
            pauses::run(unit)
        }
    }),
    ("directions", None, |unit, _| directions::erase(unit)),
    ("reads", Some(Optimization::Reads), |unit, state| reads::run(unit, state.may_pause(unit))),
    ("tidy", Some(Optimization::Tidy), |unit, state| tidy::run(unit, &state.library)),
    ("joins", Some(Optimization::Joins), |unit, _| joins::run(unit)),
    ("escapes", Some(Optimization::Escapes), escapes::run),
    ("lower control", None, |unit, state| lower_control::run(unit, &state.library)),
    ("hiding", Some(Optimization::Hiding), |unit, state| hiding::run(unit, state)),
    ("prune", Some(Optimization::Tidy), |unit, _| prune::run(unit)),
    ("unshared", Some(Optimization::Unshared), |unit, _| unshared::run(unit)),
    ("mirror", Some(Optimization::Mirror), |unit, _| mirror::run(unit)),
    ("keep frames", None, keep_frames::run),
];

impl Optimizer {
    pub fn new(enabled: Optimizations, most_levels: usize) -> Self {
        let (library, literals, notes) = Default::default();
        Self { enabled, most_levels, library, literals, copies: 0, notes }
    }

    pub fn run(&mut self, unit: &mut Unit) -> Vec<Note> {
        // The last unit may have been cut short.
        self.literals.frozen.clear();
        self.notes.clear();
        let enabled = self.enabled;
        let is_on = |(_, switch, _): &&Pass| switch.is_none_or(|switch| enabled.has(switch));
        for (name, _, pass) in PIPELINE.iter().filter(is_on) {
            pass(unit, self);
            if cfg!(debug_assertions) {
                ir::verify(unit).unwrap_or_else(|fault| panic!("after the pass `{name}`: {fault}"));
            }
        }
        std::mem::take(&mut self.notes)
    }

    /// Learns from a unit that was compiled in another process, in place of optimising it. Its
    /// `frozen` must be as optimising left it.
    pub fn recall(&mut self, unit: &mut Unit) {
        definedness::run(unit);
        self.library.learn(&unit.support);
        if self.enabled.has(Optimization::Clauses) {
            clauses::run(unit, self);
        }
        if self.enabled.has(Optimization::Specialize) {
            keep_frames::run(unit, self);
            specialize::learn(unit, self);
        }
        // They have been loaded as frozen, so the next unit must not report them again.
        unit.frozen.iter().for_each(|literal| self.literals.freeze(literal));
    }

    /// Forgets the user's definitions that later code cannot reach, if it can name only `globals`.
    /// Gives about the size of those that are left.
    pub fn keep_only(&mut self, globals: Vec<Global>) -> usize {
        self.literals.begin_unit(&self.library, Vec::new());
        let bytes = self.library.keep_only(globals);
        self.literals.forget_dropped();
        bytes
    }

    fn may_pause(&self, unit: &Unit) -> bool {
        self.library.may_be_used(Core::PausesMatter, unit)
    }

    /// Segue's own libraries need no comment.
    fn note(&mut self, kind: NoteKind, span: &Span, text: impl Into<String>) {
        if !span.source.builtin {
            self.notes.push((kind, Diagnostic::new(span, text)));
        }
    }
}
