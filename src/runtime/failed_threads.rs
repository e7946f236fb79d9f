//! The failures of threads that have not been joined.
//!
//! A failed thread holds a note of its failure, and `join` dismisses the note. A note that is not
//! dismissed is reported when its thread is collected, when the program is about to block, or when
//! the program ends.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::port::Ports;
use super::{Backtrace, Host, Uncaught};

pub struct Note {
    /// None once it has been reported or dismissed.
    report: Cell<Option<Uncaught>>,
    /// The tally that counts this failure, until the note is dismissed.
    tally: Cell<Option<Tally>>,
}

/// How many failures of one program, or one entry of the REPL, have not been joined.
type Tally = Rc<Cell<usize>>;

pub struct FailedThreads {
    host: Rc<dyn Host>,
    /// Oldest first.
    unreported: RefCell<Vec<Rc<Note>>>,
    tally: RefCell<Tally>,
}

impl FailedThreads {
    pub fn new(host: Rc<dyn Host>) -> Self {
        Self { host, unreported: RefCell::default(), tally: RefCell::default() }
    }

    pub fn report_all(&self) {
        self.report(self.unreported.take());
    }

    /// When consecutive failures have the same backtrace, only the first of them shows it.
    fn report(&self, notes: Vec<Rc<Note>>) {
        let mut shown = Backtrace::default();
        for mut error in notes.into_iter().filter_map(|note| note.report.take()) {
            if error.backtrace.has_calls_of(&shown) {
                error.backtrace = Backtrace::default();
                self.host.report(&error);
            } else {
                self.host.report(&error);
                shown = error.backtrace;
            }
        }
    }

    pub fn note(&self, mut error: Uncaught) -> Rc<Note> {
        error.message.insert_str(0, "in a thread that was never joined: ");
        let tally = self.tally.borrow().clone();
        tally.update(|count| count + 1);
        let note = Rc::new(Note { report: Some(error).into(), tally: Some(tally).into() });
        self.unreported.borrow_mut().push(note.clone());
        note
    }

    /// After a collection, which has dropped the notes of the threads that nothing can join.
    pub fn report_collected(&self, ports: &Ports) {
        let mut unreported = self.unreported.borrow_mut();
        let collected =
            Vec::from_iter(unreported.extract_if(.., |note| Rc::strong_count(note) == 1));
        drop(unreported);
        if !collected.is_empty() {
            ports.catch_up_stdout();
            self.report(collected);
        }
    }

    /// Reports what is left, and gives whether any failure since the last call is still unjoined.
    pub fn settle(&self, ports: &Ports) -> bool {
        if self.tally.borrow().get() == 0 {
            return false;
        }
        ports.catch_up_stdout();
        self.report_all();
        self.tally.take();
        true
    }
}

impl Note {
    pub fn dismiss(&self) {
        self.report.take();
        if let Some(tally) = self.tally.take() {
            tally.update(|count| count - 1);
        }
    }
}
