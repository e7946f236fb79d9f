//! How another system thread wakes a green thread of this runtime.
//!
//! It rings the runtime's bell with an event, which the reactor then reports like any other. The bells
//! of a program and its workers also count how many of them are awake. If none is, and none waits for
//! anything but its bell, none will ever wake.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use crate::runtime::{Interrupter, lock};

pub struct Bell {
    state: Mutex<State>,
    /// How many of the bells are not resting.
    awake: Arc<AtomicUsize>,
    /// The one that hears of a deadlock, unless it is this one.
    first: Option<Arc<Bell>>,
}

#[derive(Default)]
struct State {
    listener: Option<Interrupter>,
    news: Chimes,
    is_resting: bool,
}

/// What has happened since a runtime last listened.
#[derive(Default)]
pub struct Chimes {
    pub events: Vec<usize>,
    pub is_deadlocked: bool,
    has_rung: bool,
}

impl Bell {
    pub fn first() -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), awake: Arc::new(1.into()), first: None })
    }

    /// That of a new worker. It counts as awake until [`Bell::leave`].
    pub fn another(self: &Arc<Self>) -> Arc<Self> {
        self.keep_awake();
        let first = Some(self.first.as_ref().unwrap_or(self).clone());
        Arc::new(Self { state: Mutex::default(), awake: self.awake.clone(), first })
    }

    /// For when someone else may ring, such as an engine on another thread.
    pub fn keep_awake(&self) {
        self.awake.fetch_add(1, SeqCst);
    }

    pub(super) fn listen(&self, listener: Interrupter) {
        lock(&self.state).listener = Some(listener);
    }

    pub fn leave(&self) {
        let listener = lock(&self.state).listener.take();
        drop(listener);
        self.count_one_less();
    }

    /// With no event, it only keeps the runtime from counting as asleep.
    pub fn ring(&self, event: Option<usize>) {
        self.ring_with(|news| news.events.extend(event));
    }

    fn ring_with(&self, add: impl FnOnce(&mut Chimes)) {
        let mut state = lock(&self.state);
        add(&mut state.news);
        self.stop_resting(&mut state);
        let is_first = !std::mem::replace(&mut state.news.has_rung, true);
        let listener = is_first.then(|| state.listener.clone()).flatten();
        drop(state);
        listener.inspect(Interrupter::wake);
    }

    /// Before a wait. Gives whether it must not block. `is_only_hope` says that nothing else can end it.
    pub(super) fn prepare_to_wait(&self, is_only_hope: bool) -> bool {
        let mut state = lock(&self.state);
        let has_rung = state.news.has_rung;
        if is_only_hope && !has_rung {
            state.is_resting = true;
            drop(state);
            self.count_one_less();
        }
        has_rung
    }

    /// After a wait.
    pub(super) fn take_chimes(&self) -> Chimes {
        let mut state = lock(&self.state);
        self.stop_resting(&mut state);
        std::mem::take(&mut state.news)
    }

    fn stop_resting(&self, state: &mut State) {
        if std::mem::take(&mut state.is_resting) {
            self.keep_awake();
        }
    }

    fn count_one_less(&self) {
        if self.awake.fetch_sub(1, SeqCst) == 1 {
            self.first.as_deref().unwrap_or(self).ring_with(|news| news.is_deadlocked = true);
        }
    }
}

/// The numbers of the events that a runtime's bell is rung with.
#[derive(Default)]
pub struct Tones(RefCell<(usize, Vec<usize>)>);

/// One of them, which is free again once this is dropped.
pub struct Tone {
    pub event: usize,
    tones: Rc<Tones>,
}

impl Tones {
    pub(super) fn are_in_use(&self) -> bool {
        let (count, free) = &*self.0.borrow();
        free.len() < *count
    }

    /// `event` gives the event for the next new one, from how many there have been.
    pub(super) fn take(self: &Rc<Self>, event: fn(usize) -> usize) -> Tone {
        let (count, free) = &mut *self.0.borrow_mut();
        let event = free.pop().unwrap_or_else(|| event(std::mem::replace(count, *count + 1)));
        Tone { event, tones: self.clone() }
    }
}

impl Drop for Tone {
    fn drop(&mut self) {
        self.tones.0.borrow_mut().1.push(self.event);
    }
}
