//! Scheme calls Rust, Rust calls back, and the callback yields right through the Rust frames.

use segue::{Caller, Engine, Result, Value};

/// Stands for anything with a destructor: a file, a lock, a transaction.
struct Journal(u32);

impl Drop for Journal {
    fn drop(&mut self) {
        println!("closed the journal of {} disks", self.0);
    }
}

/// An ordinary recursive function. It does not know that it is paused at every move.
fn hanoi(
    disks: u32,
    [from, via, to]: [char; 3],
    visit: &dyn Fn(char, char) -> Result<()>,
) -> Result<()> {
    if disks > 0 {
        hanoi(disks - 1, [from, to, via], visit)?;
        visit(from, to)?;
        hanoi(disks - 1, [via, from, to], visit)?;
    }
    Ok(())
}

fn for_each_move(caller: &Caller<'_>, (disks, visit): (u32, Value)) -> Result<()> {
    let _journal = Journal(disks);
    hanoi(disks, ['A', 'B', 'C'], &|from, to| {
        // SAFETY: neither this function nor `hanoi` borrows from the thread.
        unsafe { caller.call(&visit, (format!("{from}{to}"),)) }
    })
}

fn main() -> Result<()> {
    let engine = Engine::new()?;
    engine.define_suspendable("for-each-move", for_each_move)?;
    engine.eval::<()>(
        "(define (moves disks)
           (make-coroutine-generator (lambda (yield) (for-each-move disks yield))))",
    )?;

    println!("two recursions, taking turns:");
    engine.eval::<()>(
        "(define tall (moves 30)) (print (generator->list (gmap list (moves 2) tall)))",
    )?;
    println!("the tall one goes on in a later call: {}", engine.eval::<String>("(tall)")?);

    println!("an escape:");
    engine.eval::<()>("(print (let/ec e (for-each-move 20 e)))")?;

    println!("abandoning the tall one:");
    engine.eval::<()>("(set! tall #f)")?;
    engine.collect()
}
