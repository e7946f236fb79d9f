//! Turns a recursive walk into an iterator, and compares the leaves of two trees lazily.

use std::rc::Rc;

use segue::native::{Continuation, Mark, Outcome, let_ec};

/// The values that a body suspends with.
struct Generator<T>(Option<Continuation<(), Option<T>>>);

impl<T: 'static> Generator<T> {
    /// # Safety
    /// `body` never gives a value from inside a call that borrows from the thread, such as
    /// `LocalKey::with`.
    unsafe fn new(body: impl FnOnce(&dyn Fn(T)) + 'static) -> Self {
        let outcome = let_ec(|mark: Mark<(), Option<T>>| {
            // SAFETY: the caller's promise.
            let pause = |value| unsafe { mark.suspend(value) };
            // Nothing runs until the first value is wanted.
            pause(None);
            body(&|value| pause(Some(value)));
        });
        let Outcome::Suspended(_, rest) = outcome else { unreachable!("it suspends first") };
        Generator(Some(rest))
    }
}

impl<T> Iterator for Generator<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let Outcome::Suspended(value, rest) = self.0.take()?.extend(()) else { return None };
        self.0 = Some(rest);
        value
    }
}

enum Tree {
    Leaf(u32),
    Fork(Rc<Tree>, Rc<Tree>),
}

fn walk(tree: &Tree, visit: &dyn Fn(u32)) {
    match tree {
        Tree::Leaf(value) => visit(*value),
        Tree::Fork(left, right) => {
            walk(left, visit);
            walk(right, visit);
        }
    }
}

fn leaves(tree: &Rc<Tree>) -> Generator<u32> {
    let tree = tree.clone();
    // SAFETY: `walk` borrows nothing from the thread.
    unsafe { Generator::new(move |give| walk(&tree, give)) }
}

struct Farewell;

impl Drop for Farewell {
    fn drop(&mut self) {
        println!("the endless generator was abandoned, and cleaned up");
    }
}

fn main() {
    let leaf = |value| Rc::new(Tree::Leaf(value));
    let fork = |left, right| Rc::new(Tree::Fork(left, right));
    let leans_left = fork(fork(leaf(1), leaf(2)), leaf(3));
    let leans_right = fork(leaf(1), fork(leaf(2), leaf(3)));
    println!("leaves: {:?}", Vec::from_iter(leaves(&leans_left)));
    println!("same fringe: {}", leaves(&leans_left).eq(leaves(&leans_right)));

    let endless = |give: &dyn Fn(u64)| {
        let _farewell = Farewell;
        let (mut this, mut next) = (0_u64, 1);
        loop {
            give(this);
            (this, next) = (next, this + next);
        }
    };
    // SAFETY: the loop borrows nothing from the thread.
    let fibonacci = unsafe { Generator::new(endless) };
    let first: Vec<_> = fibonacci.take(10).collect();
    println!("fibonacci: {first:?}");
}
