//! The way back to an engine from an object that may outlive it.

use std::rc::{Rc, Weak};

use super::error::Fault;
use super::segue_engine;
use crate::capi::barrier::Thread;
use crate::capi::status::segue_status::{self, *};
use crate::engine::Engine;

pub(super) struct Owner {
    thread: Thread,
    engine: *const segue_engine,
    life: Weak<()>,
}

impl Owner {
    /// # Safety
    /// `engine` came from `create` on this thread, and has not been freed.
    pub(super) unsafe fn new(engine: *const segue_engine) -> Self {
        // SAFETY: the caller's promise.
        let life = Rc::downgrade(unsafe { &(*engine).life });
        Self { thread: Thread::current(), engine, life }
    }

    /// None once `segue_engine_free` has begun. Use it only to read, or through `attempt`, which
    /// keeps it from being freed.
    pub(super) fn engine(&self) -> Result<Option<&segue_engine>, segue_status> {
        self.thread.check()?;
        // SAFETY: the engine holds the only strong count, so it has not been freed.
        let engine = (self.life.strong_count() > 0).then(|| unsafe { &*self.engine });
        Ok(engine.filter(|it| it.engine.borrow().is_some()))
    }

    /// As [`segue_engine::attempt`].
    pub(super) fn attempt(
        &self,
        body: impl FnOnce(&Engine) -> Result<(), Fault>,
    ) -> Result<(), segue_status> {
        self.engine()?.ok_or(SEGUE_MISUSE)?.attempt(body)
    }
}
