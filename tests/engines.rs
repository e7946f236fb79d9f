//! An engine frees all that it took.

use std::alloc::{GlobalAlloc, Layout, System};
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::common::alone::alone;
use crate::common::{self, call_back};
use segue::{Continuation, Engine, Options, Value};

struct Counting;

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        ALLOCATED.fetch_sub(layout.size(), Relaxed);
        // SAFETY: `alloc` got the block there.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const PROGRAM: &str = "
(define-syntax pausing (syntax-rules () ((_ e form) (let/ec e form))))
(define (run) (sleep 0) (pausing e (host (lambda () (suspend (d e) d)))))";

/// Leaves a suspended host function, a cycle through the host, an error and a scheduler behind.
fn exercise(engine: &Engine) {
    let run: Value = engine.get("run").unwrap();
    let cycle = run.clone();
    engine
        .define_suspendable("host", move |caller, (f,): (Value,)| {
            call_back::<()>(caller, &f, ()).map(|()| cycle.clone())
        })
        .unwrap();
    engine.define("kept", engine.call::<Continuation>(&run, ()).unwrap()).unwrap();
    engine.call::<()>(&run, (1,)).unwrap_err();
}

/// The bytes allocated, the mappings, and the open files.
fn usage() -> [usize; 3] {
    let mappings = fs::read_to_string("/proc/self/maps").unwrap().lines().count();
    let files = fs::read_dir("/proc/self/fd").unwrap().count();
    [ALLOCATED.load(Relaxed), mappings, files]
}

fn assert_flat(count: usize, make: impl Fn() -> Engine) {
    (0..2).for_each(|_| exercise(&make()));
    let [bytes, mappings, files] = usage();
    (0..count).for_each(|_| exercise(&make()));
    let after = usage();
    assert_eq!([after[0], after[2]], [bytes, files]);
    // `malloc` may have moved a boundary, but one mapping for each engine would show.
    assert!(after[1] < mappings + 5, "{mappings} mappings became {}", after[1]);
}

#[test]
fn engines_come_and_go_and_leave_nothing() {
    alone("engines::engines_come_and_go_and_leave_nothing", come_and_go);
}

fn come_and_go() {
    // Primes, so that leftovers which are swept at intervals show too.
    let (from_images, from_source) = if common::is_emulated() { (1009, 11) } else { (10_007, 101) };
    let image = common::image_of(&format!("{PROGRAM} (define (peek) kept)"), &[]);
    // SAFETY: `segue build` has just written it.
    assert_flat(from_images, || unsafe { Engine::from_image(&image, Options::new()) }.unwrap());
    assert_flat(from_source, || {
        let engine = Engine::new().unwrap();
        engine.eval::<()>(PROGRAM).unwrap();
        engine
    });
}
