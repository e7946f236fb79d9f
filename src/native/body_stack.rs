//! Tells whether a mark is in the current continuation.
//!
//! ```text
//!  thread's stack        outer body's          inner body's
//! | extend | <--------- extender
//!                       | extend | <--------- extender
//!                                             | suspend | <- here
//! ```
//!
//! A mark is live if this chain, followed from the running frame, reaches its stack. Nothing records
//! which body is running, so a suspension through many marks has nothing to update, and coroutines of
//! another kind cannot make a record stale. Their stacks are unknown here, so they end the chain.

use std::arch::asm;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::rc::Rc;

thread_local! {
    /// The places of unfinished bodies, by their lowest address. It has no destructor, so that the
    /// destructors of other thread-locals can still use marks.
    static OCCUPIED: ManuallyDrop<RefCell<BTreeMap<usize, Rc<BodyStack>>>> =
        const { ManuallyDrop::new(RefCell::new(BTreeMap::new())) };
}

/// Where a body's frames are.
pub(super) struct BodyStack {
    start: usize,
    /// Zero once the body has finished, since another may then have the stack, or while hidden.
    bytes: Cell<usize>,
    /// An address in the frame that last entered the body.
    extender: Cell<usize>,
    /// Whether the frames are being unwound for good.
    pub(super) is_cut: Cell<bool>,
}

impl BodyStack {
    pub(super) fn new(stack: Range<usize>) -> Rc<BodyStack> {
        Rc::new(BodyStack {
            start: stack.start,
            bytes: Cell::new(stack.len()),
            extender: Cell::new(0),
            is_cut: Cell::new(false),
        })
    }

    /// Notes that the caller is about to switch to the body.
    #[inline]
    pub(super) fn enter(&self) {
        self.extender.set(here());
    }

    /// Whether the caller runs inside the body, however deeply.
    #[inline]
    pub(super) fn encloses_caller(&self) -> bool {
        self.holds(here()) || self.encloses(here())
    }

    #[inline]
    fn holds(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.bytes.get()
    }

    fn encloses(&self, mut address: usize) -> bool {
        OCCUPIED.with(|occupied| {
            let occupied = occupied.borrow();
            while !self.holds(address) {
                match occupied.range(..=address).next_back() {
                    Some((_, inner)) if inner.holds(address) => address = inner.extender.get(),
                    _ => return false,
                }
            }
            true
        })
    }
}

/// Lives in a body's oldest frame, and vacates its place however the body ends.
pub(super) struct Occupant(Rc<BodyStack>);

impl Occupant {
    pub(super) fn of(place: &Rc<BodyStack>) -> Occupant {
        OCCUPIED.with(|occupied| occupied.borrow_mut().insert(place.start, place.clone()));
        Occupant(place.clone())
    }
}

impl Drop for Occupant {
    fn drop(&mut self) {
        self.0.bytes.set(0);
        OCCUPIED.with(|occupied| {
            let mut occupied = occupied.borrow_mut();
            occupied.remove(&self.0.start);
            if occupied.is_empty() {
                // Frees the last node, which nothing else would.
                *occupied = BTreeMap::new();
            }
        });
    }
}

/// Runs `action` with every enclosing mark dead, so that the caller's frames are never suspended.
/// It is for code that calls a user's closure and relies on such calls ending in order.
#[inline]
pub(crate) fn hiding_marks<T>(action: impl FnOnce() -> T) -> T {
    struct Hidden(Rc<BodyStack>, usize);
    impl Drop for Hidden {
        fn drop(&mut self) {
            self.0.bytes.set(self.1);
        }
    }
    // Every chain to an enclosing mark passes through this stack.
    let _hidden = OCCUPIED.with(|occupied| {
        let occupied = Some(occupied.borrow()).filter(|occupied| !occupied.is_empty())?;
        let (_, place) = occupied.range(..=here()).next_back()?;
        place.holds(here()).then(|| Hidden(place.clone(), place.bytes.take()))
    });
    action()
}

/// The stack pointer. The address of a local could lie above a large buffer of the same frame.
#[inline(always)]
pub(crate) fn here() -> usize {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, rsp", out(reg) pointer, options(nomem, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mov {}, sp", out(reg) pointer, options(nomem, preserves_flags));
    }
    pointer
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
