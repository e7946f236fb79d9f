//! C marks beside other kinds of stack. `tests/c/native.c` tests them alone.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::sync::mpsc;

use corosensei::Coroutine;

use super::*;
use crate::native::{Mark, Outcome, Stack, let_ec};

/// Runs `body` inside a C mark, and gives its continuation, which is null unless it suspended.
fn c_let_ec<F: FnOnce(segue_mark)>(body: F) -> *mut segue_continuation {
    unsafe extern "C" fn run<F: FnOnce(segue_mark)>(
        mark: segue_mark,
        body: *mut c_void,
    ) -> *mut c_void {
        // SAFETY: `c_let_ec` passes its own local, and is still waiting when the body starts.
        let body = unsafe { (*body.cast::<Option<F>>()).take() };
        body.unwrap()(mark);
        ptr::null_mut()
    }
    let (mut body, mut outcome) = (Some(body), MaybeUninit::uninit());
    // SAFETY: both pointers are to locals, and success stores the outcome.
    unsafe {
        let status = segue_let_ec(Some(run::<F>), (&raw mut body).cast(), 0, outcome.as_mut_ptr());
        assert_eq!(status, SEGUE_OK);
        outcome.assume_init().continuation
    }
}

fn rust_let_ec(body: impl FnOnce(Mark<()>) + 'static) {
    let Outcome::Returned(()) = let_ec(body);
}

/// Suspends through `depth` inner marks, and is extended to its end.
fn suspend_and_finish(depth: usize) {
    fn nest(depth: usize, outer: segue_mark) {
        if depth == 0 {
            // SAFETY: a null `received` is allowed.
            assert_eq!(unsafe { segue_suspend(outer, ptr::null_mut(), ptr::null_mut()) }, SEGUE_OK);
        } else {
            assert!(c_let_ec(|_| nest(depth - 1, outer)).is_null());
        }
        assert!(segue_mark_is_live(outer));
    }
    let (rest, mut outcome) = (c_let_ec(|outer| nest(depth, outer)), MaybeUninit::uninit());
    // SAFETY: `rest` is used once, and success stores the outcome.
    unsafe {
        assert_eq!(segue_extend(rest, ptr::null_mut(), outcome.as_mut_ptr()), SEGUE_OK);
        assert!(outcome.assume_init().continuation.is_null());
    }
}

#[test]
fn a_c_mark_is_dead_beyond_a_rust_body() {
    c_let_ec(|outer| {
        rust_let_ec(move |_| {
            assert!(!segue_mark_is_live(outer));
            c_let_ec(|inner| assert!(segue_mark_is_live(inner) && !segue_mark_is_live(outer)));
        });
        assert!(segue_mark_is_live(outer));
    });
}

#[test]
fn a_rust_mark_is_dead_beyond_a_c_body() {
    rust_let_ec(|outer| {
        c_let_ec(|_| {
            assert!(!outer.is_live());
            let outer = outer.clone();
            rust_let_ec(move |inner| assert!(inner.is_live() && !outer.is_live()));
        });
        assert!(outer.is_live());
    });
}

#[test]
fn foreign_coroutines_may_finish_their_c_bodies_in_any_order() {
    let start = || {
        let stack = Stack::new(STACK_BYTES).unwrap();
        let mut coroutine = Coroutine::with_stack(stack, |yielder, ()| {
            c_let_ec(|mark| {
                yielder.suspend(mark);
                assert!(segue_mark_is_live(mark));
            });
        });
        (coroutine.resume(()).as_yield().unwrap(), coroutine)
    };
    let mut paused = [start(), start(), start()];
    for index in [1, 0, 2] {
        c_let_ec(|_| assert!(!paused.iter().any(|(mark, _)| segue_mark_is_live(*mark))));
        assert!(paused[index].1.resume(()).as_return().is_some());
    }
}

#[test]
fn a_suspension_takes_a_hundred_marks_along() {
    suspend_and_finish(100);
}

#[test]
fn c_marks_work_while_a_thread_ends() {
    struct Late(mpsc::Sender<()>);
    impl Drop for Late {
        fn drop(&mut self) {
            suspend_and_finish(2);
            self.0.send(()).unwrap();
        }
    }
    thread_local!(static LATE: Cell<Option<Late>> = const { Cell::new(None) });
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::spawn(|| {
        // Used before the library's own thread-locals, so destroyed after them.
        LATE.set(Some(Late(sender)));
        suspend_and_finish(2);
    });
    thread.join().unwrap();
    assert_eq!(receiver.try_recv(), Ok(()));
}
