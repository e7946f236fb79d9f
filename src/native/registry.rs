//! Tells which marks are live, for Rust bodies and C bodies alike.
//!
//! ```text
//!  thread's stack        outer body's          inner body's
//! | extend | <--------- extender
//!                       | extend | <--------- extender
//!                                             | suspend | <- stack pointer
//! ```
//!
//! A mark is live if this chain, followed from the stack pointer, reaches the stack of the mark's
//! body. Stacks are found by address, and nothing records which body is running, so another
//! library can switch stacks without making the registry wrong.
//!
//! The chain ends at a stack that is unregistered, is hidden, or is of the other language. So a C
//! escape never discards a Rust body, and a Rust escape never unwinds through a C body.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::rc::Rc;

use super::body_stack::{BodyStack, here};
#[cfg(feature = "capi")]
use super::c_body::CBody;
use super::rust_body::RustBody;

thread_local! {
    /// It has no destructor: a body that calls `exit` is still on its stack while thread-locals are
    /// destroyed, and their destructors and the exit handlers may use marks. So whatever empties
    /// one of its collections also frees that collection's memory.
    static REGISTRY: ManuallyDrop<RefCell<Registry>> = const {
        ManuallyDrop::new(RefCell::new(Registry {
            rust: BTreeMap::new(),
            #[cfg(feature = "capi")]
            c: Vec::new(),
        }))
    };
}

pub(super) struct Registry {
    /// The unfinished Rust bodies, by the start of their stacks. Suspended ones stay, so that
    /// suspending through many marks has nothing to update.
    rust: BTreeMap<usize, Rc<RustBody>>,
    /// The running C bodies, the newest last. Every suspension removes some, so a map would make
    /// nested marks much slower. The list may hold more than the current chain: a foreign coroutine
    /// can be paused with a running body inside it.
    #[cfg(feature = "capi")]
    c: Vec<Rc<CBody>>,
}

/// A Rust body or a C body.
pub(super) trait Body: Sized + 'static {
    fn stack(&self) -> &BodyStack;

    /// Gives a function from an address to the body whose stack holds it. The function serves one
    /// chain, and must be asked about the innermost body first.
    fn finder<'a>(registry: &'a Registry) -> impl FnMut(usize) -> Option<&'a Rc<Self>>;
}

impl Body for RustBody {
    #[inline]
    fn stack(&self) -> &BodyStack {
        &self.stack
    }

    #[inline]
    fn finder<'a>(registry: &'a Registry) -> impl FnMut(usize) -> Option<&'a Rc<Self>> {
        |address| {
            // Every call into an engine comes here, and most programs have no body.
            if registry.rust.is_empty() {
                return None;
            }
            let (_, body) = registry.rust.range(..=address).next_back()?;
            body.stack.holds(address).then_some(body)
        }
    }
}

#[cfg(feature = "capi")]
impl Body for CBody {
    #[inline]
    fn stack(&self) -> &BodyStack {
        &self.stack
    }

    #[inline]
    fn finder<'a>(registry: &'a Registry) -> impl FnMut(usize) -> Option<&'a Rc<Self>> {
        // A body is listed after the one that it was entered from, so one pass serves a chain.
        let mut older = registry.c.iter();
        move |address| older.rfind(|body| body.stack.holds(address))
    }
}

pub(super) fn add_rust_body(body: Rc<RustBody>) {
    REGISTRY.with(|registry| registry.borrow_mut().rust.insert(body.stack.start, body));
}

pub(super) fn remove_rust_body(body: &RustBody) {
    REGISTRY.with(|registry| {
        let bodies = &mut registry.borrow_mut().rust;
        bodies.remove(&body.stack.start);
        if bodies.is_empty() {
            *bodies = BTreeMap::new();
        }
    });
}

#[cfg(feature = "capi")]
#[inline]
pub(super) fn add_c_body(body: Rc<CBody>) {
    REGISTRY.with(|registry| registry.borrow_mut().c.push(body));
}

/// Removes the C body whose stack holds `address`.
#[cfg(feature = "capi")]
#[inline]
pub(super) fn take_c_body(address: usize) -> Option<Rc<CBody>> {
    REGISTRY.with(|registry| {
        let bodies = &mut registry.borrow_mut().c;
        let body = bodies.remove(bodies.iter().rposition(|body| body.stack.holds(address))?);
        if bodies.is_empty() {
            *bodies = Vec::new();
        }
        Some(body)
    })
}

/// Follows the chain outwards from `frame` to the first body that `is_wanted`, and gives the stack
/// pointer of that body's extender.
#[inline]
pub(super) fn find_extender<B: Body>(
    mut frame: usize,
    is_wanted: impl Fn(&B) -> bool,
) -> Option<usize> {
    REGISTRY.with(|registry| {
        let registry = registry.borrow();
        let mut body_at = B::finder(&registry);
        loop {
            let body = body_at(frame)?;
            frame = body.stack().extender.get();
            if is_wanted(body) {
                return Some(frame);
            }
        }
    })
}

/// Runs `action` with the mark of every enclosing `B` dead.
#[inline]
pub(super) fn hiding<B: Body, T>(action: impl FnOnce() -> T) -> T {
    struct Hidden<B: Body> {
        bytes: usize,
        body: Rc<B>,
    }
    impl<B: Body> Drop for Hidden<B> {
        fn drop(&mut self) {
            self.body.stack().bytes.set(self.bytes);
        }
    }
    // Hiding the caller's stack is enough: every chain to an enclosing mark passes through it.
    let body = REGISTRY.with(|registry| B::finder(&registry.borrow())(here()).cloned());
    let _hidden = body.map(|body| Hidden { bytes: body.stack().bytes.take(), body });
    action()
}
