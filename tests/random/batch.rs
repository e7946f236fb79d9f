//! Many programs in one file, as a value that proptest can make and shrink. Sharing a process
//! spares each program the compilation of the libraries.

use std::fmt;
use std::rc::Rc;
use std::sync::LazyLock;

use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::grammar::Grammar;
use super::tree::Tree;

/// A grammar, and the definitions that its programs need.
pub struct Language {
    grammar: LazyLock<Grammar>,
    pub prelude: &'static str,
}

pub static EVERYTHING: Language = Language {
    grammar: LazyLock::new(|| Grammar::new(include_str!("forms.txt"))),
    prelude: include_str!("prelude.scm"),
};

pub static JOURNEYS: Language = Language {
    grammar: LazyLock::new(|| Grammar::new(include_str!("forms.txt"))),
    prelude: concat!(include_str!("prelude.scm"), include_str!("journeys.scm")),
};

pub static MARKS: Language = Language {
    grammar: LazyLock::new(|| Grammar::new(include_str!("marks.txt"))),
    prelude: include_str!("marks.scm"),
};

#[derive(Clone)]
pub struct Batch(pub Vec<Rc<Tree>>, pub &'static Language);

/// The programs, one on each line.
impl fmt::Debug for Batch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|program| write!(formatter, "\n{program}"))
    }
}

impl Batch {
    /// Without half of the programs, then without a quarter and so on, then with a smaller one.
    fn smaller(&self) -> impl Iterator<Item = Self> {
        let count = self.0.len();
        let lengths = std::iter::successors(Some(count / 2), |length| Some(length / 2));
        let fewer = lengths.take_while(|&length| length > 0).flat_map(move |length| {
            let without = move |start: usize| {
                Self([&self.0[..start], &self.0[count.min(start + length)..]].concat(), self.1)
            };
            (0..count).step_by(length).map(without)
        });
        let simpler = self.0.iter().enumerate().flat_map(move |(index, program)| {
            program.smaller(&|sort| self.1.grammar.simplest(sort)).into_iter().map(move |program| {
                let mut batch = self.clone();
                batch.0[index] = program;
                batch
            })
        });
        fewer.chain(simpler)
    }
}

/// Makes batches of this many programs.
pub struct Batches(pub usize, pub &'static Language);

impl fmt::Debug for Batches {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "batches of {}", self.0)
    }
}

impl Strategy for Batches {
    type Tree = Shrinker;
    type Value = Batch;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let batch = Batch(self.1.grammar.programs(self.0, runner), self.1);
        Ok(Shrinker { failing: batch.clone(), trying: batch, position: 0 })
    }
}

/// Goes through the smaller batches, and moves to each that still fails.
pub struct Shrinker {
    failing: Batch,
    trying: Batch,
    /// That of `trying` among the batches smaller than `failing`.
    position: usize,
}

impl Shrinker {
    fn try_next(&mut self) -> bool {
        let next = self.failing.smaller().nth(self.position);
        let found = next.is_some();
        self.trying = next.unwrap_or_else(|| self.failing.clone());
        found
    }
}

impl ValueTree for Shrinker {
    type Value = Batch;

    fn current(&self) -> Batch {
        self.trying.clone()
    }

    fn simplify(&mut self) -> bool {
        (self.failing, self.position) = (self.trying.clone(), 0);
        self.try_next()
    }

    fn complicate(&mut self) -> bool {
        self.position += 1;
        self.try_next()
    }
}
