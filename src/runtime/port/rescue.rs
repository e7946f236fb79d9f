//! Finds the buffers of output when the process must end at once, wherever the runtime is.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

/// Output that can be written out without allocating.
pub trait Unsent {
    /// Does nothing if the buffer is in use.
    fn rescue(&self);
}

type Buffers = RefCell<Vec<Weak<dyn Unsent>>>;

thread_local! {
    static WATCHLISTS: RefCell<Vec<Rc<Buffers>>> = const { RefCell::new(Vec::new()) };
}

/// The buffers of one runtime, which its thread can find for as long as this lives.
pub struct Watchlist(Rc<Buffers>);

impl Watchlist {
    pub fn new() -> Self {
        let buffers = Rc::default();
        WATCHLISTS.with_borrow_mut(|lists| lists.push(Rc::clone(&buffers)));
        Self(buffers)
    }

    pub fn watch<T: Unsent + 'static>(&self, buffer: T) -> Rc<T> {
        let (buffer, mut buffers) = (Rc::new(buffer), self.0.borrow_mut());
        if buffers.len() == buffers.capacity() {
            buffers.retain(|each| each.strong_count() > 0);
            let living = buffers.len();
            buffers.reserve(living);
        }
        buffers.push(Rc::<T>::downgrade(&buffer));
        buffer
    }
}

impl Drop for Watchlist {
    fn drop(&mut self) {
        // A host may keep an engine in a thread-local that outlives ours.
        let _ = WATCHLISTS
            .try_with(|lists| lists.borrow_mut().retain(|each| !Rc::ptr_eq(each, &self.0)));
    }
}

/// Flushes this thread's standard output and files, as far as that goes.
pub fn rescue_output() {
    let _ = WATCHLISTS.try_with(|lists| {
        // If reporting a failed write runs out of memory too, the second call stops here.
        let Ok(lists) = lists.try_borrow_mut() else { return };
        for buffers in lists.iter().filter_map(|buffers| buffers.try_borrow().ok()) {
            buffers.iter().filter_map(Weak::upgrade).for_each(|buffer| buffer.rescue());
        }
    });
}
