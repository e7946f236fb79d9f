//! A worker's own thread.

use std::cell::Cell;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::{Crew, Message, News, Order, Post, Seat, Trace};
use crate::native::{USUAL_STACK_BYTES, declare_room};
use crate::runtime::crossing::{Cargo, Invitation};
use crate::runtime::heap::Share;
use crate::runtime::host::Held;
use crate::runtime::{ErrorKind, Host, Limits, Runtime, StandardStreams, Stop, Uncaught, Value};

/// What a worker gets from its parent.
pub struct Birth {
    pub crew: Arc<Crew>,
    pub share: Share,
    pub limits: Limits,
    pub streams: StandardStreams,
    pub command_line: Vec<String>,
    pub invitation: Invitation,
    pub job: Message,
}

pub fn start(post: Arc<Post>, seat: Seat, birth: Birth) -> io::Result<JoinHandle<()>> {
    let bell = post.bell.clone();
    let thread = thread::Builder::new().name("segue worker".into()).stack_size(USUAL_STACK_BYTES);
    let started = thread.spawn(move || {
        leave_signals_to_the_program();
        declare_room(USUAL_STACK_BYTES / 2);
        // Its memory is unmapped only once the parent has heard, which need not wait for that.
        let mut runtime = None;
        let last = catch_unwind(AssertUnwindSafe(|| live(&mut runtime, &post, birth)))
            .unwrap_or_else(|panic| {
                // The collector cannot fail half way, so it throws when the system has no more memory.
                match panic.downcast_ref::<io::Error>() {
                    Some(cause) => {
                        News::failure(ErrorKind::Exhaustion, format!("out of memory: {cause}"))
                    }
                    None => News::failure(
                        ErrorKind::General,
                        "a bug in Segue has ended a worker".into(),
                    ),
                }
            });
        // Whoever hears of the end may start another worker at once.
        runtime.iter_mut().for_each(|runtime| runtime.heap.retire());
        drop(seat);
        post.end(last);
    });
    started.inspect_err(|_| bell.leave())
}

/// Only on the program's own thread does a signal cut a system call short to any purpose.
fn leave_signals_to_the_program() {
    // SAFETY: zero is a valid set, and these calls touch only it and this thread's mask.
    unsafe {
        let mut signals: libc::sigset_t = std::mem::zeroed();
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGALRM] {
            libc::sigaddset(&mut signals, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
    }
}

/// Hears of the errors that nothing catches.
struct Witness {
    post: Arc<Post>,
    /// The one that ends the worker, and the object that was raised.
    fatal: Cell<Option<(Trace, Option<Held>)>>,
}

impl Host for Witness {
    fn report(&self, error: &Uncaught) {
        let (trace, earlier) = (Trace::of(error), self.fatal.take());
        if error.is_unjoined || earlier.is_some() {
            self.fatal.set(earlier);
            self.post.send(News::Unjoined(trace.into()));
        } else {
            self.fatal.set(Some((trace, error.raised.clone())));
            self.post.begin_ending();
        }
    }
}

/// Gives the worker's last news.
fn live(place: &mut Option<Runtime>, post: &Arc<Post>, birth: Birth) -> News {
    let witness = Rc::new(Witness { post: post.clone(), fatal: Cell::default() });
    let runtime = match Runtime::from_spares(
        birth.limits,
        witness.clone(),
        &Arc::downgrade(&birth.crew.spares),
    ) {
        Ok(runtime) => place.insert(runtime),
        Err(cause) => {
            return News::failure(
                ErrorKind::Exhaustion,
                format!("cannot reserve memory for a worker: {cause}"),
            );
        }
    };
    runtime.accept(birth.invitation);
    runtime.heap.join(birth.share);
    runtime.command_line = birth.command_line;
    runtime.ports.use_streams(birth.streams);
    runtime.ports.share_console(Some(birth.crew.turn.clone()));
    runtime.ports.bell_or(|| post.bell.clone());
    (runtime.workers.crew, runtime.workers.parent) = (Some(birth.crew), Some(post.clone()));

    let ending = work(runtime, post, birth.job);
    let was_dismissed = post.strongest_order() >= Some(Order::Stop);
    let hook = runtime.take_final_hook().filter(|_| ending != Err(Stop::Terminated));
    hook.map(|hook| runtime.call(hook, &[]));
    if post.strongest_order() == Some(Order::Terminate) {
        runtime.workers.abandon();
    }
    runtime.stop_workers();
    runtime.settle_failures();
    let flushed =
        runtime.ports.flush(&runtime.heap).and(runtime.ports.drain_sockets(&runtime.heap));

    match (witness.fatal.take(), ending, flushed) {
        (Some((trace, _)), ..) if trace.kind == ErrorKind::Interrupt => News::Cancelled,
        (Some((trace, object)), ..) => {
            News::Raised(trace.into(), object.and_then(|it| pack_raised(runtime, &it)))
        }
        (_, _, Err(cause)) => News::failure(ErrorKind::File, cause.to_string()),
        (_, Err(Stop::Exit(status)), _) if !was_dismissed => {
            News::Exited { status, is_abrupt: runtime.workers.is_abrupt }
        }
        _ => runtime.workers.result.take().map_or(News::Cancelled, News::Returned),
    }
}

fn work(runtime: &mut Runtime, post: &Post, job: Message) -> Result<Value, Stop> {
    runtime.run_supports()?;
    post.attach(runtime.interrupts.clone());
    let values = runtime.unpack(&job.parcel).map_err(|failure| runtime.abandon(failure))?;
    drop(job);
    runtime.call(values[0], &values[1..])
}

fn pack_raised(runtime: &mut Runtime, object: &Held) -> Option<Message> {
    let habits = runtime.call(runtime.rules.habits, &[]).ok()?;
    let values = &[habits, runtime.open(object)];
    runtime.message_of(Cargo { values, ..Cargo::default() }).ok()
}
