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
}

impl Site {
    /// `procedure` is the nearest named procedure around `span`, or none at top level.
    pub fn new(span: Span, procedure: Option<Symbol>) -> Self {
        Self(Rc::new(Details { span, procedure, caller: None, original: None, is_tail: false }))
    }

    pub fn span(&self) -> &Span {
        &self.0.span
    }

    pub fn procedure(&self) -> Option<&Symbol> {
        self.0.procedure.as_ref()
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
        let original = Some(self.original().clone());
        Self(Rc::new(Details { span, procedure, caller, original, is_tail }))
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
}
