//! The failures of threads that have not been joined.
//!
//! A failed thread holds a note of its failure, and `join` dismisses the note. A note that is not
//! dismissed is reported when its thread is collected, when the program is about to block, or when
//! the program ends.
//!
//! A host makes many calls, and threads outlive them. So each thread has an [`Origin`], and its failure
//! counts against no other call.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::port::Ports;
use super::workers::Recalled;
use super::{Backtrace, Host, Mutator, Uncaught, Value};
use crate::datum::Site;

pub const UNJOINED: &str = "in a thread that was never joined: ";

/// How far down the stack to look for the user's call of `fork`.
const MOST_LIBRARY_FRAMES: usize = 16;

/// What began a thread, or its oldest ancestor.
#[derive(Clone, Debug)]
pub enum Origin {
    /// By the host's number for it.
    Task(u64),
    /// A call from the host, by its number, and where that forked.
    Call(u64, Option<Site>),
}

impl Mutator {
    /// The origin of a thread that the first one is forking.
    pub fn origin(&mut self) -> Value {
        let frames = self.stack.frames().take(MOST_LIBRARY_FRAMES);
        let mut sites = self.positions.sites(frames).flat_map(Site::chain);
        let site = sites.find(|site| !site.span().source.builtin).cloned();
        let call = self.failed_threads.call.get();
        // A loop that forks makes one object, since many resources would hasten collections.
        let last = self.hooks.last_origin;
        let is_same = |earlier: &Option<Site>| {
            earlier.as_ref().map(Site::identity) == site.as_ref().map(Site::identity)
        };
        if !matches!(self.heap.resource_ref(last), Some(Origin::Call(of, at)) if *of == call && is_same(at))
        {
            self.hooks.last_origin = self.heap.resource(Rc::new(Origin::Call(call, site)));
        }
        self.hooks.last_origin
    }

    /// What the field `origin` of a thread stands for.
    pub fn origin_of(&self, field: Value) -> Option<Origin> {
        let task = field.as_fixnum().map(|number| Origin::Task(number as u64));
        task.or_else(|| self.heap.resource_ref(field).cloned())
    }
}

pub struct Note {
    /// None once it has been reported or dismissed.
    report: Cell<Option<Uncaught>>,
    /// About what the report takes, or 0 without one.
    bytes: Cell<usize>,
    /// The tally that counts this failure, until the note is dismissed.
    tally: Cell<Option<Tally>>,
    /// If the object has come from a worker.
    pub recalled: Option<Recalled>,
}

/// How many failures of one program, or one entry of the REPL, have not been joined.
type Tally = Rc<Cell<usize>>;

pub struct FailedThreads {
    host: Rc<dyn Host>,
    /// Oldest first.
    unreported: RefCell<Vec<Rc<Note>>>,
    /// With the call that it is of.
    tally: RefCell<(u64, Tally)>,
    /// The number of the current call from the host.
    pub call: Cell<u64>,
    /// The size of the notes that survived the last major collection. None during one.
    surviving_bytes: Cell<Option<usize>>,
}

impl FailedThreads {
    pub fn new(host: Rc<dyn Host>) -> Self {
        let (unreported, tally, call, surviving_bytes) = Default::default();
        Self { host, unreported, tally, call, surviving_bytes }
    }

    /// What a major collection counts for the notes, before it knows which of them are dead.
    pub fn bytes_to_count(&self) -> usize {
        self.surviving_bytes.take().unwrap_or(0).min(total_bytes(&self.unreported.borrow()))
    }

    pub fn report_all(&self) {
        self.report(self.unreported.take());
    }

    /// When consecutive failures have the same backtrace, the command shows only the first one's.
    fn report(&self, notes: Vec<Rc<Note>>) {
        let mut shown = Backtrace::default();
        for mut error in notes.into_iter().filter_map(|note| note.report.take()) {
            if let Some(Origin::Call(origin, _)) = error.origin {
                // The call that it failed in may have been terminated before it could be told.
                error.is_unrelated = origin != self.call.get();
            }
            if error.origin.is_none() && error.backtrace.has_calls_of(&shown) {
                error.backtrace = Backtrace::default();
                self.host.report(&error);
            } else {
                self.host.report(&error);
                shown = error.backtrace;
            }
        }
    }

    pub fn note(&self, mut error: Uncaught, recalled: Option<Recalled>) -> Rc<Note> {
        error.message.insert_str(0, UNJOINED);
        let call = self.call.get();
        error.is_unrelated = match error.origin {
            None => false,
            Some(Origin::Task(_)) => true,
            Some(Origin::Call(origin, _)) => origin != call,
        };
        let mut tally = self.tally.borrow_mut();
        if tally.0 != call {
            *tally = (call, Tally::default());
        }
        let tally = (!error.is_unrelated).then(|| tally.1.clone());
        tally.iter().for_each(|tally| tally.update(|count| count + 1));
        let bytes = (error.message.len() + size_of_val(&error.backtrace.calls[..])).into();
        let note =
            Rc::new(Note { report: Some(error).into(), bytes, tally: tally.into(), recalled });
        self.unreported.borrow_mut().push(note.clone());
        note
    }

    /// After a collection, which has dropped the notes of the threads that nothing can join.
    pub fn report_collected(&self, ports: &Ports) {
        let mut unreported = self.unreported.borrow_mut();
        let collected =
            Vec::from_iter(unreported.extract_if(.., |note| Rc::strong_count(note) == 1));
        self.surviving_bytes.update(|bytes| bytes.or_else(|| Some(total_bytes(&unreported))));
        drop(unreported);
        if !collected.is_empty() {
            ports.catch_up_stdout();
            self.report(collected);
        }
    }

    /// Reports what is left, and gives whether any of this call's own failures is still unjoined.
    pub fn settle(&self, ports: &Ports) -> bool {
        if self.unreported.borrow().is_empty() && self.tally.borrow().1.get() == 0 {
            return false;
        }
        ports.catch_up_stdout();
        self.report_all();
        let (call, tally) = self.tally.take();
        call == self.call.get() && tally.get() > 0
    }
}

fn total_bytes(notes: &[Rc<Note>]) -> usize {
    notes.iter().map(|note| note.bytes()).sum()
}

impl Note {
    pub fn bytes(&self) -> usize {
        self.bytes.get()
    }

    pub fn dismiss(&self) {
        self.report.take();
        self.bytes.set(0);
        if let Some(tally) = self.tally.take() {
            tally.update(|count| count - 1);
        }
    }
}
