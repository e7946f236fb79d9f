//! Async calls of a function that adds two integers, under the least executor that there can be.

use std::future::poll_fn;
use std::hint::black_box;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use crate::Repeat;

/// What the guest's function does.
#[derive(Clone, Copy)]
pub enum Body {
    Adds,
    /// It calls an async function that adds, after returning to the executor this often.
    Awaits(u32),
}

struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

fn block_on(future: impl Future<Output = ()>) {
    let flag = Arc::new(Flag(false.into()));
    let (mut future, waker) = (pin!(future), Waker::from(flag.clone()));
    while future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
        assert!(flag.0.swap(false, Relaxed), "nothing has woken it");
    }
}

fn add(a: u64, b: u64, body: Body) -> impl Future<Output = u64> {
    let mut waits = if let Body::Awaits(waits) = body { waits } else { 0 };
    poll_fn(move |context| {
        let Some(left) = waits.checked_sub(1) else { return Poll::Ready(a + b) };
        waits = left;
        context.waker().wake_by_ref();
        Poll::Pending
    })
}

fn add_up(count: u64, add_one: impl AsyncFn(u64) -> u64) {
    block_on(async {
        let mut total = 0;
        for _ in 0..count {
            total = add_one(black_box(total)).await;
        }
        assert_eq!(total, count);
    });
}

pub fn scheme(body: Body) -> Repeat {
    let engine = segue::Engine::new().unwrap();
    engine.define_async("add", move |_, (a, b)| async move { Ok(add(a, b, body).await) }).unwrap();
    let text = match body {
        Body::Adds => "(lambda (a b) (+ a b))",
        Body::Awaits(_) => "(lambda (a b) (+ 0 (add a b)))",
    };
    let procedure = engine.eval(text).unwrap();
    Box::new(move |count| {
        add_up(count, async |total| engine.call_async(&procedure, (total, 1)).await.unwrap());
    })
}

/// By default mlua has no pool, and each call makes a coroutine.
pub fn lua(body: Body, pool_size: usize) -> Repeat {
    let options = mlua::LuaOptions::new().thread_pool_size(pool_size);
    let lua = mlua::Lua::new_with(mlua::StdLib::ALL_SAFE, options).unwrap();
    let function =
        lua.create_async_function(move |_, (a, b)| async move { Ok(add(a, b, body).await) });
    lua.globals().set("add", function.unwrap()).unwrap();
    let text = match body {
        Body::Adds => "return function(a, b) return a + b end",
        Body::Awaits(_) => "local add = add; return function(a, b) return 0 + add(a, b) end",
    };
    let function: mlua::Function = lua.load(text).eval().unwrap();
    Box::new(move |count| {
        let _alive = &lua;
        add_up(count, async |total| function.call_async((total, 1)).await.unwrap());
    })
}
