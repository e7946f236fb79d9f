//! A round trip into a body and out again, which carries a number in and its successor out.

use std::hint::black_box;

use corosensei::{Coroutine, CoroutineResult};
use segue::native::{Mark, Outcome, let_ec};

pub fn segue(trips: u64) {
    let mut outcome = let_ec(|mark: Mark<(), u64, u64>| {
        // SAFETY: these frames borrow nothing from the thread.
        let give = |number| unsafe { mark.suspend(number) };
        let mut number = give(0);
        loop {
            number = give(number + 1);
        }
    });
    for _ in 0..trips {
        let Outcome::Suspended(number, rest) = outcome else { unreachable!() };
        outcome = rest.extend(black_box(number));
    }
    assert!(matches!(outcome, Outcome::Suspended(number, _) if number == trips));
}

pub fn corosensei(trips: u64) {
    let mut coroutine = Coroutine::<u64, u64, ()>::new(|yielder, mut number| {
        loop {
            number = yielder.suspend(number + 1);
        }
    });
    let mut number = 0;
    for _ in 0..trips {
        let CoroutineResult::Yield(next) = coroutine.resume(black_box(number)) else {
            unreachable!()
        };
        number = next;
    }
    assert_eq!(number, trips);
}
