//! `segue::native`: the operators on Rust frames, and their stacks.

use std::cell::RefCell;
use std::hint::black_box;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::{fs, mem, thread};

use segue::native::{Continuation, Mark, Outcome, ScopedOutcome, let_ec, scope, try_let_ec};

use crate::common::alone::{alone, status_alone};
use crate::common::is_emulated;

/// What `let_ec` gives a body.
const STACK_BYTES: usize = 8 << 20;

/// Records the order of events.
#[derive(Clone, Default)]
struct Log(Rc<RefCell<Vec<&'static str>>>);

impl Log {
    fn note(&self, event: &'static str) {
        self.0.borrow_mut().push(event);
    }

    fn on_drop(&self, event: &'static str) -> OnDrop<impl FnMut() + use<>> {
        let log = self.clone();
        OnDrop(move || log.note(event))
    }

    fn take(&self) -> Vec<&'static str> {
        self.0.take()
    }
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

#[track_caller]
fn suspend<R, Y, I>(mark: &Mark<R, Y, I>, value: Y) -> I {
    // SAFETY: no body in this file suspends while it borrows from the thread.
    unsafe { mark.suspend(value) }
}

#[track_caller]
fn suspended<R, Y, I>(outcome: Outcome<R, Y, I>) -> (Y, Continuation<R, Y, I>) {
    let Outcome::Suspended(value, rest) = outcome else { panic!("it returned") };
    (value, rest)
}

#[track_caller]
fn returned<R, Y, I>(outcome: Outcome<R, Y, I>) -> R {
    let Outcome::Returned(value) = outcome else { panic!("it suspended") };
    value
}

#[track_caller]
fn panic_message<T>(action: impl FnOnce() -> T) -> &'static str {
    *panic::catch_unwind(AssertUnwindSafe(action)).err().expect("no panic").downcast().unwrap()
}

const DEAD: &str = "the mark is not in the current continuation";

/// Runs `innermost` three marks deep, each with a destructor, and gives it the outermost mark.
fn nested(
    log: &Log,
    innermost: impl FnOnce(Mark<i32, i32, i32>) -> i32 + 'static,
) -> Outcome<i32, i32, i32> {
    let log = log.clone();
    let_ec(move |outer| {
        let _outer = log.on_drop("outer");
        100 + returned(let_ec(move |_: Mark<i32>| {
            let _middle = log.on_drop("middle");
            10 + returned(let_ec(move |_: Mark<i32>| {
                let _inner = log.on_drop("inner");
                innermost(outer)
            }))
        }))
    })
}

const INNERMOST_FIRST: [&str; 3] = ["inner", "middle", "outer"];

#[test]
fn values_of_any_size_travel_both_ways() {
    let large = [7_u64; 1000];
    let outcome = let_ec(move |mark: Mark<String, [u64; 1000], String>| {
        suspend(&mark, large) + &suspend(&mark, [8; 1000])
    });
    let (first, rest) = suspended(outcome);
    let (second, rest) = suspended(rest.extend("one ".into()));
    assert_eq!((first, second), (large, [8; 1000]));
    assert_eq!(returned(rest.extend("two".into())), "one two");
}

#[test]
fn a_suspension_takes_inner_marks_along() {
    let log = Log::default();
    let (one, rest) = suspended(nested(&log, |outer| suspend(&outer, suspend(&outer, 1))));
    let (two, rest) = suspended(rest.extend(2));
    assert_eq!((one, two, log.take()), (1, 2, vec![]));
    assert_eq!(returned(rest.extend(3)), 113);
    assert_eq!(log.take(), INNERMOST_FIRST);
}

#[test]
fn an_escape_runs_destructors_innermost_first() {
    let log = Log::default();
    assert_eq!(returned(nested(&log, |outer| outer.escape(5))), 5);
    assert_eq!(log.take(), INNERMOST_FIRST);
}

#[test]
fn abandonment_runs_destructors_innermost_first() {
    let log = Log::default();
    drop(suspended(nested(&log, |outer| suspend(&outer, 0))));
    assert_eq!(log.take(), INNERMOST_FIRST);
}

#[test]
fn a_panic_reaches_the_extender() {
    let log = Log::default();
    let (_, rest) = suspended(nested(&log, |outer| {
        suspend(&outer, 0);
        panic!("from inside")
    }));
    assert_eq!(panic_message(|| rest.extend(0)), "from inside");
    assert_eq!(log.take(), INNERMOST_FIRST);
}

#[test]
fn a_panic_abandons_the_continuations_that_it_passes() {
    let log = Log::default();
    let message = panic_message(|| {
        let _held = nested(&log, |outer| suspend(&outer, 0));
        panic!("outside")
    });
    assert_eq!((message, log.take()), ("outside", INNERMOST_FIRST.into()));
}

#[test]
fn marks_in_a_suspended_slice_are_dead_until_it_is_extended() {
    let outcome = let_ec(|outer: Mark<i32, Mark<i32>>| {
        1 + returned(let_ec(move |inner: Mark<i32>| {
            suspend(&outer, inner.clone());
            inner.escape(1)
        }))
    });
    let (inner, rest) = suspended(outcome);
    assert!(!inner.is_live());
    assert_eq!(panic_message(|| inner.escape(0)), DEAD);
    assert_eq!(returned(rest.extend(())), 2);
}

#[test]
fn a_finished_mark_is_dead_even_on_its_old_stack() {
    struct Leaked(Mark<Option<Leaked>, ()>);
    let Leaked(old) = returned(let_ec(|mark| Some(Leaked(mark)))).unwrap();
    assert_eq!(panic_message(|| suspend(&old, ())), DEAD);
    assert_eq!(returned(let_ec(move |_: Mark<_>| panic_message(|| suspend(&old, ())))), DEAD);
}

#[test]
fn a_slice_sees_the_marks_of_whoever_extends_it() {
    type Probe = Continuation<(), Vec<bool>, Vec<Mark<Handover>>>;
    struct Handover(Vec<bool>, Probe, Vec<Mark<Handover>>);
    fn extend_in_a_new_mark(probe: Probe, mut marks: Vec<Mark<Handover>>) -> Handover {
        returned(let_ec(move |mark| {
            marks.push(mark);
            let (live, probe) = suspended(probe.extend(marks.clone()));
            Handover(live, probe, marks)
        }))
    }
    let (_, probe): (_, Probe) = suspended(let_ec(|mark| {
        let mut marks: Vec<Mark<Handover>> = Vec::new();
        loop {
            marks = suspend(&mark, marks.iter().map(Mark::is_live).collect());
        }
    }));
    let Handover(live, probe, marks) = extend_in_a_new_mark(probe, Vec::new());
    assert_eq!(live, [true]);
    assert_eq!(extend_in_a_new_mark(probe, marks).0, [false, true]);
}

#[test]
fn a_foreign_stack_hides_the_marks_outside_it() {
    #[repr(align(16))]
    struct Bytes([u8; 1 << 18]);
    struct Foreign(Box<Bytes>);
    // SAFETY: the one call below is far too shallow to need a guard.
    unsafe impl corosensei::stack::Stack for Foreign {
        fn base(&self) -> corosensei::stack::StackPointer {
            self.0.0.as_ptr_range().end.addr().try_into().unwrap()
        }
        fn limit(&self) -> corosensei::stack::StackPointer {
            self.0.0.as_ptr().addr().try_into().unwrap()
        }
    }
    let stack = Foreign(Box::new(Bytes([0; _])));
    let outcome =
        let_ec(|mark: Mark<_>| (corosensei::on_stack(stack, || mark.is_live()), mark.is_live()));
    assert_eq!(returned(outcome), (false, true));
}

#[test]
fn catching_an_escape_only_delays_it() {
    let log = Log::default();
    let inside = log.clone();
    let outcome = let_ec(move |mark: Mark<i32, ()>| {
        assert!(panic::catch_unwind(AssertUnwindSafe(|| mark.escape(1))).is_err());
        assert!(!mark.is_live());
        assert!(panic::catch_unwind(AssertUnwindSafe(|| suspend(&mark, ()))).is_err());
        inside.note("carried on");
        2
    });
    assert_eq!((returned(outcome), log.take()), (1, vec!["carried on"]));
}

#[test]
fn a_panic_after_a_caught_abandonment_reaches_the_dropper() {
    let outcome = let_ec(|mark: Mark<(), ()>| {
        _ = panic::catch_unwind(AssertUnwindSafe(|| suspend(&mark, ())));
        panic!("too late")
    });
    assert_eq!(panic_message(|| drop(outcome)), "too late");
}

#[test]
fn a_destructor_may_panic_or_suspend() {
    let panics = || let_ec(|_: Mark<()>| drop(OnDrop(|| panic!("in a destructor"))));
    assert_eq!(panic_message(panics), "in a destructor");

    let outcome = let_ec(|outer: Mark<i32, &str>| {
        returned(let_ec(move |inner: Mark<i32>| {
            let _pause = OnDrop(|| suspend(&outer, "while unwinding"));
            inner.escape(9)
        }))
    });
    let (message, rest) = suspended(outcome);
    assert_eq!((message, returned(rest.extend(()))), ("while unwinding", 9));
}

#[test]
fn a_forgotten_continuation_keeps_its_stack_beyond_its_thread() {
    let address = thread::spawn(|| {
        let (address, rest) = suspended(let_ec(|mark: Mark<(), usize>| {
            let pinned = [0xa5_u8; 64];
            suspend(&mark, black_box(&pinned).as_ptr().expose_provenance());
        }));
        mem::forget(rest);
        returned(let_ec(|_: Mark<()>| _ = black_box([0_u8; 4096])));
        address
    });
    // SAFETY: the frame was never left, which is what is being tested.
    assert_eq!(unsafe { *(address.join().unwrap() as *const [u8; 64]) }, [0xa5; 64]);
}

#[test]
fn the_operators_work_while_a_thread_ends() {
    thread_local!(static KEPT: RefCell<Option<Outcome<(), ()>>> = const { RefCell::new(None) });
    let (sender, receiver) = std::sync::mpsc::channel();
    let thread = thread::spawn(move || {
        // Used before the library's own thread-locals, so destroyed after them.
        KEPT.set(None);
        KEPT.set(Some(let_ec(move |mark| {
            let late = || returned(nested(&Log::default(), |outer| outer.escape(4)));
            let _last = OnDrop(|| sender.send(late()).unwrap());
            suspend(&mark, ())
        })));
    });
    thread.join().unwrap();
    assert_eq!(receiver.try_recv(), Ok(4));
}

#[test]
fn an_escape_ends_a_borrow_from_the_thread_before_it_arrives() {
    thread_local!(static DATA: Vec<u8> = vec![7]);
    let (sender, receiver) = std::sync::mpsc::channel();
    let (release, released) = std::sync::mpsc::channel::<()>();
    returned(let_ec(move |mark: Mark<()>| {
        DATA.with(|data| {
            thread::scope(|scope| {
                // Only unwinding drops this, so the reader still runs when the escape starts.
                let _release = release;
                scope.spawn(move || released.recv().or_else(|_| sender.send(data[0])));
                mark.escape(())
            })
        })
    }));
    assert_eq!(receiver.try_recv(), Ok(7));
}

#[test]
fn a_thousand_marks_nest() {
    fn nest(depth: u32, outer: Mark<u32, (), u32>) -> u32 {
        match depth {
            0 => suspend(&outer, ()),
            _ => 1 + returned(let_ec(move |_: Mark<u32>| nest(depth - 1, outer))),
        }
    }
    assert_eq!(returned(suspended(let_ec(|outer| nest(1000, outer))).1.extend(5)), 1005);
}

#[test]
fn a_scoped_body_borrows_and_hands_out_borrows() {
    let (text, mut seen, mut words) = (String::from("to be or"), 0, Vec::new());
    let last = scope(|scope| {
        let mut outcome = scope.let_ec(|mark: Mark<&str, &str, usize>| {
            text.split(' ').for_each(|word| seen += suspend(&mark, word));
            mark.escape(&text[3..5])
        });
        loop {
            match outcome {
                ScopedOutcome::Returned(last) => break last,
                ScopedOutcome::Suspended(word, rest) => {
                    words.push(word);
                    outcome = rest.extend(word.len());
                }
            }
        }
    });
    assert_eq!((last, seen, words), ("be", 6, vec!["to", "be", "or"]));
}

#[test]
fn a_scope_unwinds_forgotten_bodies_however_it_ends() {
    let log = Log::default();
    let run = |panics: bool| {
        scope(|scope| {
            for name in ["older", "newer"] {
                let log = &log;
                mem::forget(scope.let_ec(move |mark: Mark<(), ()>| {
                    let _held = log.on_drop(name);
                    suspend(&mark, ())
                }));
                // The scope sweeps its list meanwhile.
                (0..100).for_each(|_| drop(scope.let_ec(|_: Mark<()>| ())));
            }
            log.note("end");
            assert!(!panics, "in the scope");
        })
    };
    run(false);
    assert_eq!(log.take(), ["end", "newer", "older"]);
    assert_eq!(panic_message(|| run(true)), "in the scope");
    assert_eq!(log.take(), ["end", "newer", "older"]);
}

#[test]
fn a_scope_unwinds_a_body_that_was_suspended_inside_another() {
    let log = Log::default();
    scope(|scope| {
        let log = &log;
        mem::forget(scope.let_ec(move |outer: Mark<(), ()>| {
            let _outer = log.on_drop("outer");
            drop(scope.let_ec(move |_: Mark<()>| {
                let _inner = log.on_drop("inner");
                suspend(&outer, ())
            }));
        }));
    });
    assert_eq!(log.take(), ["inner", "outer"]);
}

#[test]
fn a_panic_in_one_abandoned_body_does_not_spare_the_others() {
    let log = Log::default();
    let message = panic_message(|| {
        scope(|scope| {
            mem::forget(scope.let_ec(|mark: Mark<(), ()>| {
                let _held = log.on_drop("unwound");
                suspend(&mark, ())
            }));
            mem::forget(scope.let_ec(|mark: Mark<(), ()>| {
                _ = panic::catch_unwind(AssertUnwindSafe(|| suspend(&mark, ())));
                panic!("too late")
            }));
        })
    });
    assert_eq!((message, log.take()), ("too late", vec!["unwound"]));
}

#[test]
fn an_escape_passes_through_a_scope() {
    let log = Log::default();
    let inside = log.clone();
    let outcome = let_ec(move |outer: Mark<i32>| {
        scope(|scope| {
            mem::forget(scope.let_ec(|mark: Mark<(), ()>| {
                let _held = inside.on_drop("forgotten");
                suspend(&mark, ())
            }));
            drop(scope.let_ec(|_: Mark<()>| outer.escape(3)));
            0
        })
    });
    assert_eq!((returned(outcome), log.take()), (3, vec!["forgotten"]));
}

#[test]
fn a_default_stack_is_as_deep_as_a_threads() {
    assert!(returned(let_ec(|_: Mark<_>| use_stack(STACK_BYTES - (64 << 10)))) > 10_000);
}

/// Recurses until it has taken `bytes` of the stack, and gives the number of frames.
pub fn use_stack(bytes: usize) -> usize {
    fn down_to(limit: usize) -> usize {
        let frame = black_box([0_u8; 128]);
        if black_box(&frame).as_ptr().addr() < limit { 0 } else { 1 + black_box(down_to(limit)) }
    }
    down_to(black_box(&[black_box(0_u8)]).as_ptr().addr() - bytes)
}

/// A field of `/proc/self/status`, in bytes.
fn process_bytes(field: &str) -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim_matches(|each: char| !each.is_ascii_digit()).parse::<usize>().unwrap() << 10
}

#[test]
fn a_suspended_body_costs_a_page_and_a_page_table() {
    // An emulator's own memory would count too.
    if is_emulated() {
        return;
    }
    alone("native::a_suspended_body_costs_a_page_and_a_page_table", || {
        let used = || process_bytes("RssAnon") + process_bytes("VmPTE");
        let before = used();
        let parked: Vec<_> = (0..10_000).map(|number| park(number).unwrap()).collect();
        let each = (used() - before) / parked.len();
        assert!(each < 2 * page_bytes() + 1024, "{each}");
    });
}

#[test]
fn stacks_fill_a_limited_address_space_and_then_are_refused() {
    // An emulator ignores this limit.
    if is_emulated() {
        return;
    }
    alone("native::stacks_fill_a_limited_address_space_and_then_are_refused", || {
        let bytes = (process_bytes("VmSize") + 100 * (STACK_BYTES + (64 << 10)) + (4 << 20)) as _;
        // SAFETY: it only reads the limits.
        unsafe {
            libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes })
        };
        let parked: Vec<_> = (0..200).map_while(|number| park(number).ok()).collect();
        assert_eq!(parked.len(), 100);
        drop(parked);
        // This fits only if the idle stacks make way.
        park_on(95 * STACK_BYTES, 0).unwrap();
    });
}

fn page_bytes() -> usize {
    // SAFETY: `sysconf` has no precondition.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Suspends with the address of a local, and returns `number`.
fn park(number: usize) -> std::io::Result<(usize, Continuation<usize, usize>)> {
    park_on(STACK_BYTES, number)
}

fn park_on(bytes: usize, number: usize) -> std::io::Result<(usize, Continuation<usize, usize>)> {
    let body = move |mark: Mark<usize, usize>| {
        let local = number;
        suspend(&mark, std::ptr::from_ref(black_box(&local)).expose_provenance());
        local
    };
    try_let_ec(bytes, body).map(suspended)
}

/// Whether the kernel refuses to read `address`.
fn faults(address: usize) -> bool {
    let (_reader, writer) = std::io::pipe().unwrap();
    // SAFETY: the kernel checks the address.
    unsafe { libc::write(writer.as_raw_fd(), address as _, 1) == -1 }
}

#[test]
fn an_overflow_is_a_segmentation_fault() {
    fn overflow(limit: usize) {
        let frame = black_box([0_u8; 256]);
        if frame.as_ptr().addr() > limit {
            overflow(limit);
        }
        black_box(&frame);
    }
    let status = status_alone("native::an_overflow_is_a_segmentation_fault", || {
        // It stops just past the end, so without a guard it would return.
        let body =
            |_: Mark<()>| overflow(black_box(&[black_box(0_u8)]).as_ptr().addr() - STACK_BYTES);
        returned(let_ec(body));
    });
    assert_eq!(status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn a_guard_lies_under_every_stack_even_a_recycled_one() {
    for _round in 0..2 {
        let parked: Vec<_> = (0..40).map(|number| park(number).unwrap()).collect();
        for (local, _) in [&parked[1], &parked[30]] {
            let lowest = local.next_multiple_of(page_bytes()) - STACK_BYTES;
            assert_eq!([lowest, lowest - 1, lowest - 60_000].map(faults), [false, true, true]);
        }
    }
}

/// Whether guards cost no mappings. An emulator accepts the advice whatever it is given.
fn kernel_has_guard_markers() -> bool {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: a new mapping, and advice about it alone.
    unsafe {
        let page = libc::mmap(std::ptr::null_mut(), page_bytes(), libc::PROT_READ, flags, -1, 0);
        libc::madvise(page, page_bytes(), 102) == 0 && faults(page.addr())
    }
}

#[test]
fn two_hundred_thousand_are_suspended_at_once_or_it_is_an_error() {
    let has_markers = kernel_has_guard_markers();
    // An emulator shares the process's mappings, and does not itself survive running out of them.
    let wanted = if is_emulated() { 5_000 } else { 200_000 };
    alone("native::two_hundred_thousand_are_suspended_at_once_or_it_is_an_error", || {
        let mut parked = Vec::with_capacity(wanted);
        if let Err(error) = (0..wanted).try_for_each(|n| park(n).map(|each| parked.push(each))) {
            assert!(!has_markers && parked.len() > 5_000);
            assert_eq!(error.kind(), std::io::ErrorKind::OutOfMemory);
        }
        for (number, (_, rest)) in parked.into_iter().enumerate() {
            assert_eq!(returned(rest.extend(())), number);
        }
        park(0).unwrap();
    });
}

#[test]
fn a_refused_stack_is_an_error_and_the_body_does_not_run() {
    let log = Log::default();
    let (inside, held) = (log.clone(), log.on_drop("dropped"));
    let refused = try_let_ec(1 << 60, move |_: Mark<_>| (inside.note("ran"), drop(held)));
    assert_eq!(refused.unwrap_err().kind(), std::io::ErrorKind::OutOfMemory);
    assert_eq!(log.take(), ["dropped"]);
}

#[test]
fn idle_stacks_give_their_memory_back() {
    alone("native::idle_stacks_give_their_memory_back", || {
        let (locals, mut rests): (Vec<_>, Vec<_>) =
            (0..1000).map(|n| park_on(256 << 10, n).unwrap()).unzip();
        // One in ten stays, so that every slab does.
        rests = rests.into_iter().step_by(10).collect();
        // A page that has been given back reads as zeros.
        let is_kept = |local: &&usize| {
            let page = (**local - **local % page_bytes()) as *const usize;
            // SAFETY: the slab is mapped, and nothing runs on it.
            (0..page_bytes() / 8).any(|word| unsafe { page.add(word).read_volatile() } != 0)
        };
        assert_eq!(locals.iter().filter(is_kept).count(), rests.len() + 16);
    });
}

#[test]
fn a_thread_that_ends_unmaps_its_stacks() {
    const BYTES: usize = 3 << 30;
    let huge_mappings = || {
        let maps = fs::read_to_string("/proc/self/maps").unwrap();
        let address = |text| usize::from_str_radix(text, 16).unwrap();
        let ranges = maps.lines().filter_map(|line| line.split_once(" rw")?.0.split_once('-'));
        ranges.filter(|(start, end)| address(end) - address(start) >= BYTES).count()
    };
    // The list repeats a mapping if another thread changes its neighbours while it is being read.
    alone("native::a_thread_that_ends_unmaps_its_stacks", || {
        let thread = thread::spawn(move || {
            returned(try_let_ec(BYTES, |_: Mark<()>| ()).unwrap());
            huge_mappings()
        });
        assert_eq!((thread.join().unwrap(), huge_mappings()), (1, 0));
    });
}
