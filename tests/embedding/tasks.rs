//! Async calls in both directions.

use std::cell::{Cell, RefCell};
use std::future::{pending, poll_fn};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use segue::{Engine, Error, ErrorKind, Options, Origin, Task, Value, Values};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::oneshot;
use tokio::task::{LocalSet, spawn_local, yield_now};

use super::threads::failures;
use super::{engine, show};
use crate::common;

/// A lost wake-up fails the test, and does not hang it.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let limited = async {
        tokio::select! {
            biased;
            () = tokio::time::sleep(Duration::from_secs(120)) => panic!("nothing woke the task"),
            result = future => result,
        }
    };
    LocalSet::new().block_on(&runtime, limited)
}

fn task(engine: &Engine, body: &str) -> Task<Value> {
    engine.call_async(&engine.eval(&format!("(lambda () {body})")).unwrap(), ())
}

async fn shown(engine: &Engine, body: &str) -> String {
    let written = task(engine, body).await.and_then(|value| engine.write(value));
    written.unwrap_or_else(|error| format!("error: {error}"))
}

fn poll_once<T>(future: &mut (impl Future<Output = T> + Unpin)) -> Poll<T> {
    Pin::new(future).poll(&mut Context::from_waker(Waker::noop()))
}

/// Defines `(later x)`, `(never)`, and `(note x)` on `log`. Gives how many `never`s are alive.
fn host(engine: &Engine) -> impl Fn() -> usize + use<> {
    engine
        .define_async("later", |_, (x,): (Value,)| async {
            yield_now().await;
            Ok(x)
        })
        .unwrap();
    let alive = Rc::new(());
    let own = Rc::downgrade(&alive);
    let never = move |_: &Engine, ()| {
        let held = own.upgrade();
        async move {
            let _held = held;
            pending::<segue::Result<()>>().await
        }
    };
    engine.define_async("never", never).unwrap();
    engine
        .eval::<()>("(define log '()) (define (note x) (set! log (append log (list x))))")
        .unwrap();
    move || Rc::strong_count(&alive) - 1
}

#[test]
fn values_and_errors_cross_a_wait_in_both_directions() {
    let engine = engine();
    let _ = host(&engine);
    let two = |_: &Engine, ()| async {
        yield_now().await;
        Ok(Values((1, 2)))
    };
    let fail = |_: &Engine, ()| async {
        yield_now().await;
        Err::<(), _>(Error::new(std::fmt::Error))
    };
    engine.define_async("two", two).unwrap();
    engine.define_async("fail", fail).unwrap();
    block_on(async {
        assert_eq!(shown(&engine, "(map later '(a (b) #f))").await, "(a (b) #f)");
        assert_eq!(shown(&engine, "(call-with-values two list)").await, "(1 2)");
        assert_eq!(shown(&engine, "(guard (e (#t (later 'caught))) (fail))").await, "caught");
        assert_eq!(
            shown(&engine, "(reset (list (shift k (list (k 1) (k 2))) (later 0)))").await,
            "((1 0) (2 0))"
        );
        assert_eq!(shown(&engine, "(later)").await, "error: later: expected 1 argument, got 0");
        assert!(
            task(&engine, "(fail)").await.unwrap_err().downcast_ref::<std::fmt::Error>().is_some()
        );
        let error = task(&engine, "(later 1)\n(+ 1 (raise 'oops))").await.unwrap_err();
        assert_eq!((error.kind(), error.backtrace()[0].line), (ErrorKind::Raised, 2));
        assert_eq!(engine.write(engine.raised(&error)).unwrap(), "oops");
        let values = engine.call_async::<(i64, i64)>(&engine.get("values").unwrap(), (3, 4));
        assert_eq!(values.await.unwrap(), (3, 4));
    });
    assert_eq!(
        show(&engine, "(later 1)"),
        "error: later: only a task or a forked thread can call an async function"
    );
}

#[test]
fn only_the_calling_thread_waits() {
    let engine = engine();
    let alive = host(&engine);
    let body = "(let ((t (fork never)))
                  (note (join (fork later 1)))
                  (cancel t)
                  (guard (e ((cancellation? e) log)) (join t)))";
    assert_eq!(block_on(shown(&engine, body)), "(1)");
    assert_eq!(alive(), 0);
}

#[test]
fn dropping_a_task_runs_its_cleanups_and_drops_its_futures() {
    let engine = engine();
    let alive = host(&engine);
    let mut waiting = task(
        &engine,
        "(fork (lambda () (unwind-protect (never) (note 'child))))
         (fork sleep 3600)
         (guard (e (#t (note 'handler))) (unwind-protect (never) (note 'leader)))",
    );
    assert!(poll_once(&mut waiting).is_pending());
    assert_eq!(alive(), 2);
    drop(waiting);
    assert_eq!((show(&engine, "log"), alive()), ("(child leader)".into(), 0));
    assert_eq!(engine.run_threads().unwrap(), None);
    drop(task(&engine, "(note 'unstarted)"));
    assert_eq!(
        block_on(shown(&engine, "(fork (lambda () (unwind-protect (never) (note 'left)))) 1")),
        "1"
    );
    assert_eq!((show(&engine, "log"), alive()), ("(child leader left)".into(), 0));
}

#[test]
fn a_cleanup_that_waits_goes_on_in_the_turns_of_others_until_it_expires() {
    let engine = engine();
    let alive = host(&engine);
    block_on(async {
        let body = "(unwind-protect (never) (note (later 'closed)) (channel-put! done 1) (never))";
        engine.eval::<()>("(define done (make-channel))").unwrap();
        let mut waiting = task(&engine, body);
        assert!(poll_once(&mut waiting).is_pending());
        drop(waiting);
        assert_eq!(shown(&engine, "(channel-get done) (yield) log").await, "(closed)");
    });
    assert_eq!(alive(), 1);
    let reported = failures(&engine);
    while let Some(next) = engine.run_threads().unwrap() {
        std::thread::sleep(next.saturating_duration_since(std::time::Instant::now()));
    }
    let late = "in a thread that was never joined: its cleanup did not end within three seconds";
    assert_eq!(reported(), [(late.into(), Origin::Task(1))]);
    assert_eq!(alive(), 0);
}

#[test]
fn tasks_wake_each_other_and_share_the_engine_s_own_threads() {
    let engine = engine();
    let _ = host(&engine);
    let server = "(define requests (make-channel)) (define mail (make-channel))
                  (fork (lambda ()
                          (let serve ((n 1))
                            (let ((reply (channel-get requests)))
                              (sleep 0.001)
                              (channel-put! reply (later n))
                              (serve (+ n 1))))))
                  (define (ask) (let ((reply (make-channel))) (channel-put! requests reply) (channel-get reply)))";
    engine.eval::<()>(server).unwrap();
    let ask: Value = engine.get("ask").unwrap();
    block_on(async {
        let asking =
            Vec::from_iter((0..20).map(|_| spawn_local(engine.call_async::<i64>(&ask, ()))));
        let mut total = 0;
        for answer in asking {
            total += answer.await.unwrap().unwrap();
        }
        assert_eq!(total, 210);
        let getter = spawn_local(task(&engine, "(list (channel-get mail) (channel-get mail))"));
        yield_now().await;
        engine.eval::<()>("(channel-put! mail 'from-a-call)").unwrap();
        task(&engine, "(channel-put! mail 'from-a-task)").await.unwrap();
        assert_eq!(
            engine.write(getter.await.unwrap().unwrap()).unwrap(),
            "(from-a-call from-a-task)"
        );
    });
}

#[test]
fn a_task_that_is_never_polled_again_holds_up_no_timer_and_runs_no_thread() {
    let engine = engine();
    let _ = host(&engine);
    block_on(async {
        let sleeper = spawn_local(task(&engine, "(sleep 0.1) log"));
        yield_now().await;
        let mut neglected =
            Vec::from_iter((0..5).map(|_| task(&engine, "(sleep 0.05) (note 'ran)")));
        neglected.iter_mut().for_each(|task| assert!(poll_once(task).is_pending()));
        assert_eq!(engine.write(sleeper.await.unwrap().unwrap()).unwrap(), "()");
    });
}

#[test]
fn a_task_waits_for_a_socket_under_another_executor() {
    let engine = engine();
    block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        spawn_local(async move {
            let (mut peer, _) = listener.accept().await.unwrap();
            for _ in 0..3 {
                let byte = peer.read_u8().await.unwrap();
                tokio::time::sleep(Duration::from_millis(5)).await;
                peer.write_u8(byte + 1).await.unwrap();
            }
        });
        let client = format!(
            "(let-values (((in out) (tcp-connect \"127.0.0.1\" {port} 'binary)))
               (map (lambda (byte) (write-u8 byte out) (flush-output-port out) (read-u8 in)) '(1 5 9)))"
        );
        engine.eval::<()>("(import (segue net))").unwrap();
        assert_eq!(shown(&engine, &client).await, "(2 6 10)");
    });
}

#[test]
fn an_async_function_awaits_a_callback_and_another_system_thread() {
    let engine = engine();
    let alive = host(&engine);
    let around = |engine: &Engine, (thunk,): (Value,)| {
        let inner = engine.call_async::<i64>(&thunk, ());
        async {
            let (sender, receiver) = oneshot::channel();
            let answer = inner.await?;
            std::thread::spawn(move || sender.send(answer + 1));
            receiver.await.map_err(Error::new)
        }
    };
    engine.define_async("around", around).unwrap();
    assert_eq!(
        block_on(shown(&engine, "(around (lambda () (around (lambda () (later 40)))))")),
        "42"
    );
    let mut outer = task(&engine, "(around (lambda () (unwind-protect (never) (note 'inner))))");
    (0..2).for_each(|_| assert!(poll_once(&mut outer).is_pending()));
    assert_eq!(alive(), 1);
    drop(outer);
    assert_eq!((show(&engine, "log"), alive()), ("(inner)".into(), 0));
}

#[test]
fn a_task_that_spins_exits_or_panics_ends_alone() {
    let engine = engine();
    let (alive, failures) = (host(&engine), failures(&engine));
    engine
        .define_async("crash", |_, ()| async {
            yield_now().await;
            panic!("crash") as segue::Result<()>
        })
        .unwrap();
    engine.eval::<()>("(define mail (make-channel))").unwrap();
    let mut bystander = task(&engine, "(channel-get mail)");
    assert_eq!(bystander.run().unwrap(), None);
    let with_child = |last: &str| {
        task(
            &engine,
            &format!("(fork (lambda () (unwind-protect (never) (note 'cleanup)))) {last}"),
        )
    };
    let limit = Duration::from_millis(200);
    let error = block_on(with_child("(let spin () (spin))").time_limit(limit)).unwrap_err();
    assert_eq!(
        (error.kind(), show(&engine, "log"), alive()),
        (ErrorKind::TimedOut, "()".into(), 0)
    );
    assert_eq!(block_on(with_child("(exit 3)")).unwrap_err().kind(), ErrorKind::Exit(3));
    assert_eq!((show(&engine, "log"), alive()), ("(cleanup)".into(), 0));
    assert!(catch_unwind(AssertUnwindSafe(|| block_on(with_child("(crash)")))).is_err());
    engine.run_threads().unwrap();
    assert_eq!((show(&engine, "log"), alive()), ("(cleanup cleanup)".into(), 0));

    let mut stubborn =
        task(&engine, "(unwind-protect (never) (let spin () (spin)))").time_limit(limit);
    assert_eq!(stubborn.run().unwrap(), None);
    let origin = Origin::Task(stubborn.id());
    drop(stubborn);
    assert_eq!(failures(), [("the time limit has passed".into(), origin)]);
    engine.eval::<()>("(channel-put! mail 7)").unwrap();
    assert_eq!(engine.write(bystander.run().unwrap()).unwrap(), "7");
    assert_eq!(bystander.run().unwrap_err().kind(), ErrorKind::Misuse);
}

#[test]
fn the_failure_of_another_s_thread_does_not_fail_a_task() {
    let engine = engine();
    let failures = failures(&engine);
    let parent = task(&engine, "(fork raise 1) (wait-for-threads) 'fine");
    let origin = Origin::Task(parent.id());
    assert_eq!(engine.write(block_on(parent).unwrap()).unwrap(), "fine");
    assert_eq!(
        failures(),
        [("in a thread that was never joined: uncaught exception: 1".into(), origin)]
    );
    let innocent = task(&engine, "(yield) (yield) 'fine");
    engine.eval::<()>("(fork (lambda () (yield) (exit 1)))").unwrap();
    assert_eq!(engine.write(block_on(innocent).unwrap()).unwrap(), "fine");
    assert_eq!(failures()[0].0, "exit 1");
}

#[test]
fn a_task_that_only_yields_lets_the_executor_run() {
    let engine = engine();
    engine.eval::<()>("(define stop? #f)").unwrap();
    block_on(async {
        let busy = spawn_local(task(&engine, "(let again () (unless stop? (yield) (again)))"));
        yield_now().await;
        engine.define("stop?", true).unwrap();
        busy.await.unwrap().unwrap();
    });
}

#[test]
fn dropping_the_engine_wakes_its_tasks_and_drops_their_futures() {
    let engine = engine();
    let alive = host(&engine);
    block_on(async {
        let waiting = spawn_local(task(&engine, "(never)"));
        yield_now().await;
        assert_eq!(alive(), 1);
        drop(engine);
        assert_eq!(waiting.await.unwrap().unwrap_err().to_string(), "the engine has been dropped");
    });
    assert_eq!(alive(), 0);
}

#[test]
fn an_image_has_tasks_too() {
    let bytes = common::image_of("(define (double) (sleep 0.001) (* 2 (fetch)))", &[]);
    // SAFETY: the command has just built it.
    let engine = unsafe { Engine::from_image(&bytes, Options::new()) }.unwrap();
    engine
        .define_async("fetch", |_, ()| async {
            yield_now().await;
            Ok(21)
        })
        .unwrap();
    assert_eq!(block_on(engine.call_async::<i64>(&engine.get("double").unwrap(), ())).unwrap(), 42);
}

#[test]
fn interrupts_at_any_step_lose_no_other_task() {
    let engine = Engine::new().unwrap();
    let alive = host(&engine);
    let failures = failures(&engine);
    engine.eval::<()>("(define mail (make-channel))").unwrap();
    let mut bystanders = [task(&engine, "(channel-get mail)"), task(&engine, "(sleep 0.5) 1")];
    bystanders.iter_mut().for_each(|task| assert_eq!(task.run().unwrap(), None));
    let busy: Value = engine
        .eval("(lambda () (let again () (cancel (fork never)) (cancel (fork sleep 9)) (join (fork later 1)) (again)))")
        .unwrap();
    for micros in (0..2000).map(|round| round % 200) {
        let mut task = engine.call_async::<()>(&busy, ());
        let spin = || loop {
            task.run()?;
        };
        let error = engine.within::<()>(Duration::from_micros(micros), spin).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
    }
    engine.eval::<()>("(channel-put! mail 1)").unwrap();
    for bystander in bystanders {
        assert_eq!(engine.write(block_on(bystander).unwrap()).unwrap(), "1");
    }
    assert_eq!((alive(), engine.run_threads().unwrap(), failures()), (0, None, Vec::new()));
}

#[test]
fn a_hundred_thousand_calls_wait_at_once() {
    const COUNT: usize = 100_000;
    common::alone::alone("embedding::tasks::a_hundred_thousand_calls_wait_at_once", || {
        let engine = Engine::new().unwrap();
        let (is_open, wakers) = (Rc::new(Cell::new(false)), Rc::new(RefCell::new(Vec::new())));
        let (open, waiting) = (is_open.clone(), wakers.clone());
        let gate = move |_: &Engine, (n,): (usize,)| {
            let (open, waiting) = (open.clone(), waiting.clone());
            poll_fn(move |context| {
                waiting.borrow_mut().extend((!open.get()).then(|| context.waker().clone()));
                if open.get() { Poll::Ready(Ok(n)) } else { Poll::Pending }
            })
        };
        engine.define_async("gate", gate).unwrap();
        let request: Value = engine.eval("(lambda (n) (+ 1 (gate n)))").unwrap();
        let before = common::alone::resident_bytes();
        let mut tasks =
            Vec::from_iter((0..COUNT).map(|n| engine.call_async::<usize>(&request, (n,))));
        tasks.iter_mut().for_each(|task| assert!(poll_once(task).is_pending()));
        let each = (common::alone::resident_bytes() - before) / COUNT;
        assert!(each <= 1024, "each takes {each} bytes");
        is_open.set(true);
        wakers.take().into_iter().for_each(Waker::wake);
        for (n, task) in tasks.into_iter().enumerate() {
            assert!(matches!(poll_once(&mut pin!(task)), Poll::Ready(Ok(sum)) if sum == n + 1));
        }
    });
}

#[test]
fn a_stopped_task_s_cleanup_keeps_its_own_time_limit() {
    let engine = engine();
    let reported = failures(&engine);
    engine.eval::<()>("(define go (make-channel))").unwrap();
    let body =
        "(fork (lambda () (unwind-protect (sleep 60) (channel-get go) (let spin () (spin)))))";
    let mut limited = task(&engine, body).time_limit(Duration::from_millis(500));
    assert!(limited.run().unwrap().is_some());
    let unlimited = shown(&engine, "(channel-put! go 1) (sleep 0.01) 'done");
    assert_eq!(block_on(unlimited), "done");
    assert_eq!(Vec::from_iter(reported().into_iter().map(|it| it.1)), [Origin::Task(limited.id())]);
}

#[test]
fn a_task_with_a_time_slice_leaves_time_for_the_others() {
    let engine = engine();
    engine
        .eval::<()>("(define done #f) (define (work n) (if done 'worked (work (+ n 1))))")
        .unwrap();
    let busy = task(&engine, "(work 0)").time_slice(Duration::from_millis(1));
    let sleepy = shown(&engine, "(sleep 0.01) (set! done #t) 'slept");
    let (worked, slept) = block_on(async { tokio::join!(busy, sleepy) });
    assert_eq!([engine.write(worked.unwrap()).unwrap(), slept], ["worked", "slept"]);
}

#[test]
fn the_end_of_a_time_slice_switches_no_thread_of_the_task() {
    let engine = engine();
    engine.eval::<()>("(define done #f) (define other #f)").unwrap();
    let body = "(fork (lambda () (yield) (yield) (set! other #t)))
                (let work () (if done other (work)))";
    let mut busy = task(&engine, body).time_slice(Duration::ZERO);
    (0..5).for_each(|_| assert!(busy.run().unwrap().is_none()));
    engine.eval::<()>("(set! done #t)").unwrap();
    let result = std::iter::repeat_with(|| busy.run().unwrap()).flatten().next().unwrap();
    assert_eq!(engine.write(result).unwrap(), "#f");
}

#[test]
fn a_task_that_is_dropped_while_paused_runs_its_cleanups() {
    let engine = engine();
    engine.eval::<()>("(define state 'new)").unwrap();
    let body =
        "(unwind-protect (begin (set! state 'busy) (let spin () (spin))) (set! state 'clean))";
    let mut busy = task(&engine, body).time_slice(Duration::from_millis(1));
    while show(&engine, "state") == "new" {
        assert!(busy.run().unwrap().is_none());
    }
    drop(busy);
    assert_eq!(show(&engine, "state"), "clean");
}

#[test]
fn a_timeout_drops_the_future_that_it_waits_for() {
    let engine = engine();
    let alive = host(&engine);
    let body = "(list (guard (e ((timeout? e) 'late)) (call-with-timeout 0.001 never))
                      (call-with-timeout 9000 (lambda () (later 1))))";
    assert_eq!(block_on(shown(&engine, body)), "(late 1)");
    assert_eq!(alive(), 0);
}

#[test]
fn a_pause_waits_for_a_host_function_that_cannot_be_suspended() {
    let engine = engine();
    engine
        .define_function("through", |engine, (thunk,): (Value,)| engine.call::<Value>(&thunk, ()))
        .unwrap();
    let program = "(define returned? #f)
        (define (busy) (let ((end (+ (current-jiffy) 20000))) (let loop () (when (< (current-jiffy) end) (loop)))))
        (run-for 0.005
                 (lambda () (through busy) (set! returned? #t) (let spin () (spin)))
                 list
                 (lambda (resume) (unless returned? (run-for 0.005 resume list list)) returned?))";
    assert_eq!(show(&engine, program), "#t");
}
