//! Workers: system threads with runtimes of their own, which run one program.
//!
//! | File | Job |
//! | --- | --- |
//! | `life` | A worker's own thread, from its first instruction to its last. |
//! | `post` | What passes between a worker and its parent: news one way, orders the other. |
//! | `channel` | Shared channels, and choosing among them. |
//! | `message` | Parcels as Scheme holds them. |
//! | `trace` | The backtrace of a worker's error. |
//!
//! This file is the parent's side. In Scheme, a green thread stands for each worker and reads its news:
//! see `scheme/workers/workers.scm`.

mod channel;
mod life;
mod message;
mod post;
mod trace;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

pub use channel::{Channel, Choice, Got};
use life::Birth;
pub use message::{Carried, Message};
pub use post::{News, Order, Post};
pub use trace::{Recalled, Trace};

use super::crossing::Cargo;
use super::heap::Share;
use super::memory::Spares;
use super::port::{Tone, Turn};
use super::{ErrorKind, Failure, Mutator, Stop};

/// How long the cleanups of a worker may take, when no Scheme code is left to wait for them.
const PATIENCE: Duration = Duration::from_secs(1);
/// What a worker counts for against the limit on memory, beside its live data.
const WORKER_BYTES: usize = 512 << 10;

/// What a program and all its workers share.
#[derive(Default)]
struct Crew {
    running: AtomicUsize,
    turn: Turn,
    spares: Arc<Spares>,
}

/// Counts one worker against the limits.
struct Seat {
    crew: Arc<Crew>,
    _memory: Share,
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.crew.running.fetch_sub(1, Relaxed);
    }
}

/// Those of one runtime.
#[derive(Default)]
pub struct Workers {
    crew: Option<Arc<Crew>>,
    /// Its own post, if it is a worker.
    parent: Option<Arc<Post>>,
    children: Vec<Child>,
    /// What it has returned, if it is one.
    pub result: Option<Message>,
    pub recalled: Option<Recalled>,
    /// It has called `emergency-exit`.
    is_abrupt: bool,
}

struct Child {
    post: Arc<Post>,
    thread: JoinHandle<()>,
    /// The call from the host that started it.
    call: u64,
}

/// A worker, as a resource of its parent. If nothing is left to read its news, it is stopped.
pub struct Handle {
    pub post: Arc<Post>,
    /// None once its last news has been read.
    pub tone: Cell<Option<Tone>>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.post.order(Order::Stop);
    }
}

impl Workers {
    pub fn parent(&self) -> Option<&Post> {
        self.parent.as_deref()
    }

    /// For `emergency-exit`: no worker runs any cleanup.
    pub fn abandon(&mut self) {
        self.is_abrupt = true;
        self.children.iter().for_each(|child| child.post.order(Order::Terminate));
    }

    /// Has these workers run their cleanups, and waits until they have ended.
    fn stop(&mut self, mut is_chosen: impl FnMut(&Child) -> bool) {
        let chosen = Vec::from_iter(self.children.extract_if(.., |child| is_chosen(child)));
        chosen.iter().for_each(|child| child.post.order(Order::Stop));
        for Child { post, .. } in &chosen {
            if !post.ends_by(post.stopped_at() + PATIENCE) {
                post.order(Order::Terminate);
            }
        }
        // One that is stuck in a system call hears no order. It is left to end by itself.
        let deadline = Instant::now() + PATIENCE;
        for child in chosen.into_iter().filter(|child| child.post.ends_by(deadline)) {
            child.thread.join().ok();
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.stop(|_| true);
    }
}

impl Mutator {
    /// Starts at least one worker and at most `count`. Each calls its copy of the first value, with
    /// those of the others.
    pub(super) fn start_workers(
        &mut self,
        count: usize,
        job: Cargo<'_>,
    ) -> Result<Vec<Handle>, Failure> {
        for child in self.workers.children.extract_if(.., |child| child.thread.is_finished()) {
            child.thread.join().ok();
        }
        let crew = self.workers.crew.get_or_insert_default().clone();
        let first = self.take_seat(&crew)?;
        let seats = std::iter::once(first).chain(std::iter::from_fn(|| self.take_seat(&crew).ok()));
        // They join the census first, since the parcel must assume nothing of them.
        let places = seats.take(count).map(|seat| Ok((seat, self.invite(), self.ports.tone()?)));
        let places: Vec<_> = places.collect::<Result<_, Failure>>()?;
        let job = self.message_of(job)?;
        self.heap.expect_company();
        self.ports.share_console(Some(crew.turn.clone()));
        let mut handles = Vec::new();
        for (seat, invitation, tone) in places {
            let post = Arc::new(Post::new(self.ports.bell(), tone.event));
            let birth = Birth {
                crew: crew.clone(),
                share: self.heap.share.beside(0),
                limits: self.limits,
                streams: self.ports.streams(),
                command_line: self.command_line.clone(),
                job: job.clone(),
                invitation,
            };
            match life::start(post.clone(), seat, birth) {
                Ok(thread) => {
                    let call = self.failed_threads.call.get();
                    self.workers.children.push(Child { post: post.clone(), thread, call });
                    handles.push(Handle { post, tone: Some(tone).into() });
                }
                Err(cause) if handles.is_empty() => {
                    self.note_end_of_worker();
                    return Err(Failure::new(
                        ErrorKind::Exhaustion,
                        format!("cannot start a thread: {cause}"),
                        &[],
                    ));
                }
                Err(_) => break,
            }
        }
        Ok(handles)
    }

    fn take_seat(&self, crew: &Arc<Crew>) -> Result<Seat, Failure> {
        let (most, _memory) = (self.limits.most_workers(), self.charge(WORKER_BYTES)?);
        let taken = crew.running.fetch_update(Relaxed, Relaxed, |it| (it < most).then_some(it + 1));
        taken.map_err(|_| match (most, self.limits.max_workers) {
            (0, None) => Failure::new(ErrorKind::File, "not allowed in a sandbox", &[]),
            (0, _) => Failure::error("workers are not allowed", &[]),
            _ => Failure::error(format!("too many workers: the limit is {most}"), &[]),
        })?;
        Ok(Seat { crew: crew.clone(), _memory })
    }

    /// Counts memory that no heap has against the limit.
    fn charge(&self, bytes: usize) -> Result<Share, Failure> {
        let share = self.heap.share.beside(bytes);
        if share.total() > self.limits.max_memory {
            Err(Failure::out_of_memory())
        } else {
            Ok(share)
        }
    }

    /// Once the last has ended, unfinished lines need wait no longer.
    pub(super) fn note_end_of_worker(&self) {
        let Workers { parent, children, .. } = &self.workers;
        if parent.is_none() && children.iter().all(|child| child.post.has_ended()) {
            self.ports.share_console(None);
        }
    }

    /// Has every worker run its cleanups, and waits until they have ended.
    pub fn stop_workers(&mut self) {
        self.stop_workers_after(Stop::Exit(0));
    }

    /// For a call from the host that has been cut short.
    #[cold]
    pub(super) fn stop_workers_after(&mut self, stop: Stop) {
        let call = self.failed_threads.call.get();
        if !self.workers.children.is_empty() {
            self.workers.stop(|child| match stop {
                Stop::Exit(_) | Stop::Terminated => true,
                Stop::TimedOut => child.call == call,
                Stop::Failed => false,
            });
            self.note_end_of_worker();
        }
    }
}
