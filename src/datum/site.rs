//! The places that errors and backtraces name.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Span, Symbol};

/// Where an operation was written, and the calls that were unfolded to bring it where it is.
#[derive(Clone, Debug)]
pub struct Site(Rc<Details>);

#[derive(Debug)]
struct Details {
    span: Span,
    procedure: Option<Symbol>,
    caller: Option<Site>,
    /// The site that the expander made, if this is an unfolded copy of it.
    original: Option<Site>,
    is_tail: bool,
    /// It is part of the procedure that `define-effect` writes for an operation.
    is_in_effect: bool,
}

impl Site {
    /// `procedure` is the nearest named procedure around `span`, or none at top level.
    pub fn new(span: Span, procedure: Option<Symbol>) -> Self {
        Self::written(span, procedure, false)
    }

    pub fn written(span: Span, procedure: Option<Symbol>, is_in_effect: bool) -> Self {
        let (caller, original, is_tail) = (None, None, false);
        Self(Rc::new(Details { span, procedure, caller, original, is_tail, is_in_effect }))
    }

    pub fn span(&self) -> &Span {
        &self.0.span
    }

    pub fn procedure(&self) -> Option<&Symbol> {
        self.0.procedure.as_ref()
    }

    /// What a backtrace calls the procedure.
    pub fn procedure_name(&self) -> &str {
        self.procedure().map_or("top level", Symbol::as_str)
    }

    /// Whether the two were written at the same place.
    pub fn is_at(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.span(), other.span());
        ours.start == theirs.start && Rc::ptr_eq(&ours.source, &theirs.source)
    }

    /// Whether the two are one operation. A macro can write several at the same place.
    pub fn is_same_operation(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.original().0, &other.original().0)
    }

    /// The same for clones of one site, and different for any other that is alive.
    pub fn identity(&self) -> *const () {
        Rc::as_ptr(&self.0).cast()
    }

    /// The site that the expander made.
    pub fn original(&self) -> &Self {
        self.0.original.as_ref().unwrap_or(self)
    }

    /// This site as the specialiser finds it, in a procedure that it has unfolded at `caller`.
    pub fn unfolded(&self, caller: Option<&Self>, is_tail: bool) -> Self {
        let (span, procedure, caller) =
            (self.span().clone(), self.0.procedure.clone(), caller.cloned());
        let (original, is_in_effect) = (Some(self.original().clone()), self.0.is_in_effect);
        Self(Rc::new(Details { span, procedure, caller, original, is_tail, is_in_effect }))
    }

    /// This site, once the procedure at the end of its chain has been unfolded at `caller` too.
    /// `moved` holds the sites that have been through this already, so that chains stay shared.
    pub fn within(&self, caller: &Self, moved: &mut FxHashMap<*const (), [Self; 2]>) -> Self {
        if let Some([_, new]) = moved.get(&self.identity()) {
            return new.clone();
        }
        let caller = self.0.caller.as_ref().map_or(caller.clone(), |it| it.within(caller, moved));
        let new = self.unfolded(Some(&caller), self.0.is_tail);
        // Keeping the old one keeps its identity its own.
        moved.insert(self.identity(), [self.clone(), new.clone()]);
        new
    }

    /// It is a tail call as written, so without unfolding there would be no frame for it.
    pub fn is_tail(&self) -> bool {
        self.0.is_tail
    }

    /// This site and its unfolded callers, innermost first.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |site| site.0.caller.as_ref())
    }

    /// The innermost of the chain that the program wrote.
    pub fn in_program(&self) -> Option<&Self> {
        self.chain().find(|site| site.is_programs())
    }

    /// Whether it has ended up in one of the library's procedures, whoever wrote it.
    pub fn runs_in_library(&self) -> bool {
        !self.chain().last().is_some_and(Self::is_programs)
    }

    /// An effect's procedure counts as the library's, so that a trace names the call of the effect and
    /// not its definition.
    fn is_programs(&self) -> bool {
        !self.span().source.builtin && !self.0.is_in_effect
    }
}
