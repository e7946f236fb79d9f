//! Code is loaded whole or not at all, whichever step of loading fails.

use std::cell::Cell;
use std::ffi::{c_int, c_long, c_void};

use segue::{Engine, ErrorKind, Options};

use super::show;
use crate::common::Folder;

/// Has a library, a macro, constants, and support that no earlier unit has needed.
const UNIT: &str = "(begin
  (define-library (stock) (export table) (import (scheme base) (srfi 69))
    (begin (define table (alist->hash-table '((1 . \"one\"))))))
  (import (stock))
  (define-syntax stocked (syntax-rules () ((_ key) (hash-table-ref table key))))
  (force (delay (stocked 1))))";

/// After a failure none of the unit may show, unless its body had begun. Then it must work.
#[track_caller]
fn check_retry(engine: &Engine, had_loaded: bool) {
    if !had_loaded {
        assert!(show(engine, "(stocked 1)").starts_with("error: unbound variable: stocked"));
        assert!(show(engine, "(import (stock))").contains("cannot find the library (stock)"));
    }
    assert_eq!(show(engine, "(hash-table-size (alist->hash-table '((1 . 2))))"), "1");
    assert_eq!(show(engine, UNIT), "\"one\"");
    engine.collect().unwrap();
}

thread_local! {
    /// How many more changes to the address space succeed on this thread, before one is refused.
    static GRANTS_LEFT: Cell<Option<usize>> = const { Cell::new(None) };
}

fn system_call(number: c_long, [a, b, c, d, e, f]: [usize; 6]) -> c_long {
    let left = GRANTS_LEFT.get();
    GRANTS_LEFT.set(left.and_then(|left| left.checked_sub(1)));
    // SAFETY: this is the thread's own `errno`, or the call that the caller asked the C library for.
    unsafe {
        if left == Some(0) {
            *libc::__errno_location() = libc::ENOMEM;
            return -1;
        }
        libc::syscall(number, a, b, c, d, e, f)
    }
}

// Segue is linked into this executable, so it calls these in place of the C library's.

#[unsafe(no_mangle)]
extern "C" fn mmap(
    at: usize,
    bytes: usize,
    access: c_int,
    flags: c_int,
    file: c_int,
    offset: usize,
) -> *mut c_void {
    system_call(libc::SYS_mmap, [at, bytes, access as _, flags as _, file as _, offset]) as _
}

#[unsafe(no_mangle)]
extern "C" fn mmap64(
    at: usize,
    bytes: usize,
    access: c_int,
    flags: c_int,
    file: c_int,
    offset: usize,
) -> *mut c_void {
    mmap(at, bytes, access, flags, file, offset)
}

#[unsafe(no_mangle)]
extern "C" fn mprotect(at: usize, bytes: usize, access: c_int) -> c_int {
    system_call(libc::SYS_mprotect, [at, bytes, access as _, 0, 0, 0]) as _
}

#[unsafe(no_mangle)]
extern "C" fn mremap(from: usize, old: usize, new: usize, flags: c_int, to: usize) -> *mut c_void {
    system_call(libc::SYS_mremap, [from, old, new, flags as _, to, 0]) as _
}

#[test]
fn the_system_refuses_each_mapping_in_turn() {
    for grants in 0.. {
        let engine = Engine::new().unwrap();
        // This procedure is running meanwhile, in the block that the new code is added to.
        let try_eval = "(lambda (text) (guard (e (#t #f)) (eval (read (open-input-string text)))))";
        let try_eval = engine.eval(try_eval).unwrap();
        // A constant this large is mapped on its own.
        let unit = format!("(begin (dynamic \"{}\") {UNIT})", "x".repeat(70_000));
        GRANTS_LEFT.set(Some(grants));
        let outcome = engine.call::<Option<String>>(&try_eval, (unit,)).unwrap();
        if GRANTS_LEFT.take().is_some() {
            assert_eq!(outcome.as_deref(), Some("one"));
            return assert!(grants >= 4, "only {grants} steps could be refused");
        }
        check_retry(&engine, outcome.is_some());
    }
}

#[test]
fn the_stack_overflows_at_each_depth_in_turn() {
    let descend = format!(
        "(define deepest 0)
         (define (down n stop)
           (set! deepest n)
           (if (= n stop) (eval '{UNIT}) (car (list ((dynamic down) (+ n 1) stop)))))
         (define (try stop) (guard (e (#t #f)) (down 0 stop)))
         (try -1)"
    );
    let (mut withdrawn, mut loaded) = (0, 0);
    for room in 0.. {
        let engine = Engine::with_options(Options::new().max_stack(64 << 10)).unwrap();
        engine.eval::<()>(&descend).unwrap();
        let outcome = show(&engine, &format!("(try (- deepest {room}))"));
        let had_loaded = !show(&engine, "(import (stock))").contains("cannot find");
        *if had_loaded { &mut loaded } else { &mut withdrawn } += 1;
        check_retry(&engine, had_loaded);
        if outcome != "#f" || loaded > 2 {
            break;
        }
    }
    assert!(withdrawn > 0 && loaded > 0, "{withdrawn} withdrawn and {loaded} loaded");
}

#[test]
fn the_heap_has_no_room_for_a_constant() {
    let engine = Engine::with_options(Options::new().max_memory(4 << 20)).unwrap();
    let unit = |characters| format!("(begin (dynamic \"{}\") {UNIT})", "x".repeat(characters));
    assert_eq!(engine.eval::<()>(&unit(2 << 20)).unwrap_err().kind(), ErrorKind::Exhausted);
    check_retry(&engine, false);

    // Garbage is no reason to fail.
    engine.eval::<()>("(define junk (make-vector 400000 0)) (set! junk #f)").unwrap();
    assert_eq!(show(&engine, &unit(400_000)), "\"one\"");
}

#[test]
fn a_library_whose_body_raised_is_refused() {
    let engine = super::engine();
    let refusal = |name| format!("the library ({name}) has not finished running");
    let raising = "(define-library (a) (export x) (import (segue)) (begin (car 0) (define x 1)))
                   (define-library (b) (export y) (import (segue)) (begin (define y 2)))
                   (import (a) (b))";
    assert!(show(&engine, raising).starts_with("error: car"));
    for (text, name) in [("x", "a"), ("y", "b"), ("(import (a))", "a"), ("(environment '(b))", "b")]
    {
        assert!(show(&engine, text).contains(&refusal(name)), "{}", show(&engine, text));
    }
    assert!(engine.get::<i64>("x").unwrap_err().to_string().contains(&refusal("a")));
}

#[test]
fn a_library_that_failed_is_read_again_from_its_file() {
    let library = |value| {
        format!("(define-library (mended) (export x) (import (segue)) (begin (define x {value})))")
    };
    let folder = Folder::with(&[("mended.sld", &library("(car 0)"))]);
    let engine = Engine::with_options(Options::new().library_folder(folder.path())).unwrap();
    assert!(show(&engine, "(import (mended))").starts_with("error: car"));
    std::fs::write(folder.path().join("mended.sld"), library("7")).unwrap();
    assert_eq!(show(&engine, "(import (mended)) x"), "7");
}
