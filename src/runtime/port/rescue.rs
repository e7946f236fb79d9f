//! Finds the buffers of output when the process must end at once, wherever the runtime is.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

/// Output that can be written out without allocating.
pub trait Unsent {
    /// Does nothing if the buffer is in use.
    fn rescue(&self);
}

thread_local! {
    static BUFFERS: RefCell<Vec<Weak<dyn Unsent>>> = const { RefCell::new(Vec::new()) };
}

pub fn watched<T: Unsent + 'static>(buffer: T) -> Rc<T> {
    let buffer = Rc::new(buffer);
    BUFFERS.with_borrow_mut(|buffers| {
        if buffers.len() == buffers.capacity() {
            buffers.retain(|each| each.strong_count() > 0);
            buffers.reserve(buffers.len());
        }
        buffers.push(Rc::<T>::downgrade(&buffer));
    });
    buffer
}

/// Flushes this thread's standard output and files, as far as that goes.
pub fn rescue_output() {
    let _ = BUFFERS.try_with(|buffers| {
        // If reporting a failed write runs out of memory too, the second call stops here.
        let Ok(buffers) = buffers.try_borrow_mut() else { return };
        buffers.iter().filter_map(Weak::upgrade).for_each(|buffer| buffer.rescue());
    });
}
