//! Lets long work that knows no runtime, such as arithmetic or compiling, ask whether to stop.

use std::cell::RefCell;
use std::rc::Rc;

/// Whether the running program has been asked to stop.
pub type Request = Rc<dyn Fn() -> bool>;

thread_local! {
    static WATCHED: RefCell<Option<Request>> = const { RefCell::new(None) };
}

/// Has [`is_requested`] consult `request` for as long as `work` runs.
pub fn watching<T>(request: Request, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Request>);
    impl Drop for Restore {
        fn drop(&mut self) {
            _ = WATCHED.try_with(|watched| watched.replace(self.0.take()));
        }
    }
    let _outer = Restore(WATCHED.try_with(|watched| watched.replace(Some(request))).ok().flatten());
    work()
}

/// Always false outside [`watching`].
pub fn is_requested() -> bool {
    WATCHED.try_with(|watched| watched.borrow().as_ref().is_some_and(|ask| ask())) == Ok(true)
}
