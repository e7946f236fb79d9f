//! The [registry]'s record of a body that is a Rust closure.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use super::body_stack::{BodyStack, here};
use super::registry;

/// Shared by a body's continuation and its marks, which may outlive the stack.
pub(super) struct RustBody {
    pub(super) stack: BodyStack,
    /// Whether the frames are being unwound for good, after an escape or a dropped continuation.
    pub(super) is_abandoned: Cell<bool>,
}

impl RustBody {
    pub(super) fn new(addresses: Range<usize>) -> Rc<RustBody> {
        Rc::new(RustBody { stack: BodyStack::new(addresses), is_abandoned: Cell::new(false) })
    }

    /// Records the caller as the extender. Every switch to the body must follow a call of this.
    #[inline]
    pub(super) fn enter(&self) {
        self.stack.extender.set(here());
    }

    /// Whether the caller runs inside the body, however deeply.
    #[inline]
    pub(super) fn encloses_caller(&self) -> bool {
        self.stack.holds(here()) || self.encloses_body_at(here())
    }

    fn encloses_body_at(&self, frame: usize) -> bool {
        let is_child = |inner: &RustBody| self.stack.holds(inner.stack.extender.get());
        registry::find_extender(frame, is_child).is_some()
    }
}

/// Lives in a body's oldest frame, so that the body is unregistered whether it returns or unwinds.
pub(super) struct Registration(Rc<RustBody>);

impl Registration {
    pub(super) fn of(body: &Rc<RustBody>) -> Registration {
        registry::add_rust_body(body.clone());
        Registration(body.clone())
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // Another body may get the stack, and this body's marks must be dead there.
        self.0.stack.bytes.set(0);
        registry::remove_rust_body(&self.0);
    }
}

/// Runs `action` with every enclosing Rust mark dead, so that the caller's frames are never
/// suspended. It is for code that calls a user's closure and relies on such calls ending in order.
#[inline]
pub(crate) fn hiding_marks<T>(action: impl FnOnce() -> T) -> T {
    registry::hiding::<RustBody, T>(action)
}

#[cfg(test)]
mod tests {
    use super::hiding_marks;
    use crate::native::{Mark, Outcome, let_ec};

    #[test]
    fn hidden_marks_are_dead_for_a_while_and_new_ones_work() {
        let Outcome::Returned(live) = let_ec(|outer: Mark<[bool; 4]>| {
            let copy = outer.clone();
            let probe = move |inner: Mark<_>| inner.escape([copy.is_live(), inner.is_live()]);
            let (direct, Outcome::Returned([through, inner])) =
                hiding_marks(|| (outer.is_live(), let_ec(probe)));
            [direct, through, inner, outer.is_live()]
        });
        assert_eq!(live, [false, false, true, true]);
    }
}
