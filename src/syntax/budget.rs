//! The limits that turn a runaway macro, or code too deep for later passes, into an error.

use super::form::with_help;
use super::{Expander, Result};
use crate::datum::meter::{self, Refusal};
use crate::datum::{Diagnostic, Span};
use crate::ir::Expr;

/// The passes after this one recurse on the tree.
const MOST_NESTING: usize = 20_000;

/// The work allowed for one top-level form: about a second's.
const ALLOWANCE: usize = 50_000_000;

/// How much work is done between two looks at the [`meter`].
const BETWEEN_LOOKS: usize = 4096;
/// What a unit of work may add to the captures and the unfinished lists of one use of a macro.
const SCRATCH_BYTES: usize = 8;

/// What work costs, in units of one list element copied.
pub struct Cost;

impl Cost {
    pub const NODE: usize = 10;
    pub const MACRO_USE: usize = 50;
}

pub struct Budget {
    remaining: usize,
    nesting: usize,
    most_nesting: usize,
    /// False in Segue's own libraries, which are small, and must not be left half read.
    pub is_metered: bool,
    /// What will remain at the next look, and what did when the current use of a macro began.
    next_look: usize,
    before_macro_use: Option<usize>,
    refusal: Option<Refusal>,
}

impl Budget {
    pub fn new() -> Self {
        Self {
            remaining: ALLOWANCE,
            nesting: 0,
            most_nesting: MOST_NESTING,
            is_metered: true,
            next_look: ALLOWANCE,
            before_macro_use: None,
            refusal: None,
        }
    }

    pub fn refill(&mut self) {
        (self.remaining, self.next_look) = (ALLOWANCE, ALLOWANCE);
    }

    pub fn begin_macro_use(&mut self) {
        self.before_macro_use = Some(self.remaining);
    }

    pub fn end_macro_use(&mut self) {
        self.before_macro_use = None;
    }

    #[inline]
    pub fn spend(&mut self, cost: usize, span: &Span) -> Result<()> {
        self.remaining = self.remaining.checked_sub(cost).ok_or_else(|| {
            let error = Diagnostic::new(span, "the expansion of this form does not seem to end");
            with_help(error, "look for a recursive macro that never reaches its base case")
        })?;
        if self.remaining < self.next_look && self.is_metered { self.look(span) } else { Ok(()) }
    }

    /// Fails if the meter says so. [`Expander::take_refusal`] then tells why.
    pub fn look(&mut self, span: &Span) -> Result<()> {
        self.next_look = self.remaining.saturating_sub(BETWEEN_LOOKS);
        let in_macro_use = self.before_macro_use.map_or(0, |it| it.saturating_sub(self.remaining));
        self.refusal = meter::refusal(in_macro_use * SCRATCH_BYTES).filter(|_| self.is_metered);
        self.refusal.map_or(Ok(()), |_| Err(Diagnostic::new(span, "the expansion was stopped")))
    }

    /// The exact check, on a finished tree. `nested` only estimates, to give up early.
    pub fn check_nesting(&self, expr: &Expr, span: &Span) -> Result<()> {
        let mut pending = vec![(expr, 1)];
        while let Some((expr, depth)) = pending.pop() {
            if depth > self.most_nesting {
                return Err(self.too_deep(span));
            }
            expr.for_each_child(|child| pending.push((child, depth + 1)));
        }
        Ok(())
    }

    fn too_deep(&self, span: &Span) -> Diagnostic {
        let message =
            format!("this code expands to more than {} levels of nesting", self.most_nesting);
        let help = "split it into procedures, or look for a macro that never reaches its base case";
        with_help(Diagnostic::new(span, message), help)
    }
}

impl Expander {
    /// For later passes that have room for fewer levels than usual.
    pub fn limit_nesting(&mut self, levels: usize) {
        self.budget.most_nesting = levels.min(MOST_NESTING);
    }

    /// Why the last call failed, if that was no fault of the code.
    pub fn take_refusal(&mut self) -> Option<Refusal> {
        self.budget.refusal.take()
    }

    /// Runs `expand`, whose result will lie about `levels` deeper in the tree.
    pub(super) fn nested<T>(
        &mut self,
        levels: usize,
        span: &Span,
        expand: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        meter::charge(Expr::BYTES);
        self.budget.spend(Cost::NODE, span)?;
        if self.budget.nesting + levels > self.budget.most_nesting {
            return Err(self.budget.too_deep(span));
        }
        self.budget.nesting += levels;
        let result = with_stack(|| expand(self));
        self.budget.nesting -= levels;
        result
    }
}

/// Runs one level of a recursion, on more stack if need be: data can be of any depth.
pub fn with_stack<T>(recur: impl FnOnce() -> T) -> T {
    crate::native::with_room(recur)
}
