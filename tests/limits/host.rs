//! A host with signals, or with a small stack.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{mem, ptr, thread};

use corosensei::stack::StackPointer;
use segue::native::{Mark, Outcome, try_let_ec};
use segue::{Engine, ErrorKind, FromScheme, Options, Pair, Result, Value};

use super::{limited, limited_command};
use crate::common::{Folder, call_back, image_of};

static OWN_STACK: AtomicUsize = AtomicUsize::new(0);
static ON_SEGMENTS: AtomicUsize = AtomicUsize::new(0);

/// Overwrites 32K under the stack pointer, as a profiler's handler might.
extern "C" fn tick(_: libc::c_int) {
    let scribble = [0xa5_u8; 32 << 10];
    let here = black_box(&scribble).as_ptr().addr();
    if OWN_STACK.load(Relaxed).wrapping_sub(here) > 1 << 20 {
        ON_SEGMENTS.fetch_add(1, Relaxed);
    }
}

#[test]
fn timer_signals_harm_nothing() {
    let engine = Engine::new().unwrap();
    // Each level crosses segments, marks, captures, underflows and allocates in turn.
    let program = "
        (define (dive n)
          (cond ((= n 0) (shift k (+ (k 1) (k 2))))
                ((= 0 (remainder n 100)) (let/ec e (+ 1 (apply dive (list (- n 1))))))
                (else (exact (+ 1. (dive (- n 1)))))))
        (lambda () (sleep 0.001) (reset (dive 50000)))";
    let work = engine.eval(program).unwrap();
    let is_over = AtomicBool::new(false);
    OWN_STACK.store(ptr::from_ref(&is_over).addr(), Relaxed);
    // SAFETY: zero is an action with no flags, so that system calls are interrupted too. The handler
    // touches only its own frame and atomics.
    let this_thread = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = tick as *const () as usize;
        assert_eq!(libc::sigaction(libc::SIGALRM, &action, ptr::null_mut()), 0);
        libc::pthread_self()
    };
    let mut results = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                // SAFETY: that thread outlives the scope.
                unsafe { libc::pthread_kill(this_thread, libc::SIGALRM) };
                thread::sleep(Duration::from_micros(50));
            }
        });
        while ON_SEGMENTS.load(Relaxed) < 300 && results.len() < 10_000 {
            results.push(engine.call::<i64>(&work, ()).map_err(|error| error.to_string()));
        }
        is_over.store(true, Relaxed);
    });
    results.dedup();
    assert_eq!(results, [Ok(100_003)]);
    assert!(ON_SEGMENTS.load(Relaxed) >= 300);
}

#[test]
fn the_deepest_datum_needs_little_of_the_hosts_stack() {
    let source = format!("(define x '{}{})", "(".repeat(9990), ")".repeat(9990));
    let image = image_of(&source, &[]);
    let host = move || {
        // SAFETY: `segue build` has just written it.
        let engine = unsafe { Engine::from_image(&image, Options::new()) }.unwrap();
        engine.eval::<bool>("(equal? x (eval (list 'quote x)))").unwrap()
    };
    assert!(thread::Builder::new().stack_size(256 << 10).spawn(host).unwrap().join().unwrap());
}

/// Another library's stack, of which Segue cannot know the size.
struct Foreign(Vec<u128>);

// SAFETY: the tests would fail if they overflowed it, with a guard or without.
unsafe impl corosensei::stack::Stack for Foreign {
    fn base(&self) -> StackPointer {
        self.0.as_ptr_range().end.addr().try_into().unwrap()
    }

    fn limit(&self) -> StackPointer {
        self.0.as_ptr().addr().try_into().unwrap()
    }
}

/// Runs `check` on small threads, in a mark, in a suspendable function and on a foreign stack.
fn on_every_kind_of_stack(check: fn(&Engine)) {
    let run = move || check(&Engine::new().unwrap());
    for bytes in [64 << 10, 256 << 10] {
        thread::Builder::new().stack_size(bytes).spawn(run).unwrap().join().unwrap();
    }
    let Outcome::Returned(()) = try_let_ec(128 << 10, move |_: Mark<()>| run()).unwrap();
    corosensei::on_stack(Foreign(vec![0; 16 << 10]), run);
    let engine = Engine::new().unwrap();
    let inside = engine.suspendable("inside", move |caller, ()| {
        check(caller.engine());
        Ok(())
    });
    engine.call::<()>(&inside.unwrap(), ()).unwrap();
}

#[track_caller]
fn assert_no_room<T>(result: Result<T>) {
    let error = result.err().expect("it has succeeded");
    assert_eq!(error.kind(), ErrorKind::Exhausted, "{error}");
    assert!(error.to_string().ends_with("the host's stack is nearly used up"), "{error}");
}

#[test]
fn nested_host_functions_stop_before_the_stack_ends() {
    fn with_buffer<const BYTES: usize>(engine: &Engine, (thunk,): (Value,)) -> Result<Value> {
        let buffer = [0_u8; BYTES];
        black_box(&buffer);
        let result = engine.call(&thunk, ());
        black_box(&buffer);
        result
    }
    on_every_kind_of_stack(|engine| {
        engine.define_function("with-buffer", with_buffer::<{ 44 << 10 }>).unwrap();
        assert_no_room(engine.eval::<()>("(let again () (with-buffer again))"));
        assert_eq!(engine.eval::<i64>("(with-buffer (lambda () 7))").unwrap(), 7);
    });
}

#[test]
fn a_recursive_conversion_stops_before_the_stack_ends() {
    /// Each of these nests through another conversion.
    struct ByVec;
    struct ByPair;
    struct ByTuple;
    impl FromScheme for ByVec {
        fn from_scheme(value: Value, engine: &Engine) -> Result<Self> {
            Vec::<Self>::from_scheme(value, engine).map(|_| Self)
        }
    }
    impl FromScheme for ByPair {
        fn from_scheme(value: Value, engine: &Engine) -> Result<Self> {
            engine.convert::<Pair<Self, ()>>(value).map(|_| Self)
        }
    }
    impl FromScheme for ByTuple {
        fn from_scheme(value: Value, engine: &Engine) -> Result<Self> {
            engine.convert::<(Self,)>(value).map(|_| Self)
        }
    }
    on_every_kind_of_stack(|engine| {
        let cycle: Value = engine.eval("'#0=(#0#)").unwrap();
        assert_no_room(engine.convert::<ByVec>(&cycle));
        assert_no_room(engine.convert::<ByPair>(&cycle));
        assert_no_room(engine.convert::<ByTuple>(&cycle));
        engine.eval::<ByVec>("'(() ((())))").unwrap();
    });
}

#[test]
fn a_walk_that_a_script_leads_stops_before_the_stack_ends() {
    fn walk(value: &Value, step: &dyn Fn(&Value) -> Result<Value>) -> Result<()> {
        black_box(walk(&step(value)?, step))
    }
    let engine = Engine::new().unwrap();
    let [car, cycle] = ["car", "'#0=(#0#)"].map(|text| engine.eval::<Value>(text).unwrap());
    assert_no_room(walk(&cycle, &|value| engine.call(&car, (value,))));
    assert_no_room(walk(&cycle, &|value| engine.convert(value).map(|(part,)| part)));
    let inside = engine.suspendable("inside", move |caller, ()| {
        walk(&cycle, &|value| call_back(caller, &car, (value,)))
    });
    assert_no_room(engine.call::<()>(&inside.unwrap(), ()));
}

#[test]
fn the_deepest_datum_is_quoted_on_any_stack() {
    on_every_kind_of_stack(|engine| {
        let text = "(define x (do ((n 0 (+ n 1)) (x '() (list x))) ((= n 9990) x)))
                    (equal? x (eval (list 'quote x)))";
        assert!(engine.eval::<bool>(text).unwrap());
    });
}

#[test]
fn the_command_and_built_programs_run_under_a_small_ulimit() {
    let source = format!("(write (length (eval ''{}{})))", "(".repeat(5000), ")".repeat(5000));
    let folder = Folder::with(&[("main.scm", &source)]);
    // An emulator runs under the limit too, and needs more for itself.
    let limit = if crate::common::is_emulated() { "-s 1024" } else { "-s 32" };
    assert_eq!(limited(limit, &folder, &["main.scm"]).output(), "1");
    limited(limit, &folder, &["build", "main.scm", "-o", "app"]).output();
    assert_eq!(limited_command(limit, &folder, &crate::common::executable("./app")).output(), "1");
}
