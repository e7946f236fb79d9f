//! Shared channels. As on any channel, getters wait only while the buffer is empty, and putters only
//! while it is full.
//!
//! A thread that must wait has a *ticket*, which stands in the queue of each shared channel that it is
//! choosing among. Whoever serves the thread decides the ticket, and so does the thread's own runtime
//! before any other event may happen. A ticket is decided once, so exactly one event happens.
//!
//! A channel's lock is taken before a ticket's, and that before a bell's.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::{Carried, Message};
use crate::native::with_room;
use crate::runtime::lock;
use crate::runtime::port::{Bell, Tone};

pub struct Channel {
    capacity: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    buffer: VecDeque<Message>,
    getters: Queue<()>,
    putters: Queue<Message>,
    is_closed: bool,
}

/// By the serial of each ticket, so oldest first, and the index of the option.
type Queue<T> = BTreeMap<(u64, usize), (Arc<Ticket>, T)>;

pub enum Got {
    Message(Message),
    Nothing,
    Closed,
}

struct Ticket {
    fate: Mutex<Fate>,
    bell: Arc<Bell>,
    event: usize,
}

enum Fate {
    Open,
    Withdrawn,
    /// The index of the option, and the message if that was a get.
    Served(usize, Option<Message>),
}

/// Serves the first waiter whose ticket is still open, and gives what it offered.
fn serve_first<T>(queue: &mut Queue<T>, message: Option<&Message>) -> Option<T> {
    while let Some(((_, option), (ticket, offer))) = queue.pop_first() {
        let mut fate = lock(&ticket.fate);
        if let Fate::Open = *fate {
            *fate = Fate::Served(option, message.cloned());
            drop(fate);
            ticket.ring();
            return Some(offer);
        }
    }
    None
}

impl Ticket {
    fn ring(&self) {
        self.bell.ring(Some(self.event));
    }
}

impl Channel {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, state: Mutex::default() }
    }

    pub fn try_get(&self) -> Got {
        let state = &mut *lock(&self.state);
        if state.buffer.len() <= self.capacity && !state.is_closed {
            state.buffer.extend(serve_first(&mut state.putters, None));
        }
        match state.buffer.pop_front() {
            Some(message) => Got::Message(message),
            None if state.is_closed => Got::Closed,
            None => Got::Nothing,
        }
    }

    /// Whether the message has gone, or none if the channel is closed.
    pub fn try_put(&self, message: Message) -> Option<bool> {
        let state = &mut *lock(&self.state);
        if state.is_closed {
            return None;
        } else if serve_first(&mut state.getters, Some(&message)).is_some() {
            return Some(true);
        }
        let has_room = state.buffer.len() < self.capacity;
        state.buffer.extend(has_room.then_some(message));
        Some(has_room)
    }

    /// Makes a message that has been taken the next to come out again, even if there is no room.
    pub(super) fn give_back(&self, message: Message) {
        let state = &mut *lock(&self.state);
        if serve_first(&mut state.getters, Some(&message)).is_none() {
            state.buffer.push_front(message);
        }
    }

    /// Each waiter tries again, and so finds out.
    pub fn close(&self) {
        let state = &mut *lock(&self.state);
        state.is_closed = true;
        std::mem::take(&mut state.getters).values().for_each(|(ticket, _)| ticket.ring());
        std::mem::take(&mut state.putters).values().for_each(|(ticket, _)| ticket.ring());
    }

    /// Gives false if the get or the put need not wait after all.
    fn enqueue(&self, key: (u64, usize), ticket: &Arc<Ticket>, offer: Option<Message>) -> bool {
        let State { buffer, getters, putters, is_closed } = &mut *lock(&self.state);
        let is_other = |&(serial, _): &(u64, usize)| serial != key.0;
        match offer {
            _ if *is_closed => return false,
            None if !buffer.is_empty() || putters.keys().any(is_other) => return false,
            Some(_) if buffer.len() < self.capacity || getters.keys().any(is_other) => {
                return false;
            }
            None => _ = getters.insert(key, (ticket.clone(), ())),
            Some(message) => _ = putters.insert(key, (ticket.clone(), message)),
        }
        true
    }
}

/// A message may hold a channel that holds a message, to any depth.
impl Drop for Channel {
    fn drop(&mut self) {
        with_room(|| drop(std::mem::take(&mut self.state)));
    }
}

/// A ticket, as the thread that waits holds it.
pub struct Choice {
    ticket: Arc<Ticket>,
    serial: u64,
    /// Each channel, and for a put what it offers.
    options: Vec<(Arc<Channel>, Option<Rc<Carried>>)>,
    /// None once the wait has ended.
    tone: Cell<Option<Tone>>,
}

/// The option that has happened.
pub struct Served {
    pub index: usize,
    /// For a get: the message, and where it has come from.
    pub got: Option<(Message, Arc<Channel>)>,
}

impl Choice {
    /// The bell rings once an option has been served, or is worth trying again.
    pub fn new(
        options: Vec<(Arc<Channel>, Option<Rc<Carried>>)>,
        bell: Arc<Bell>,
        tone: Tone,
    ) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let ticket = Arc::new(Ticket { fate: Fate::Open.into(), bell, event: tone.event });
        let serial = SERIAL.fetch_add(1, Relaxed);
        let must_wait = options.iter().enumerate().all(|(index, (channel, offer))| {
            channel.enqueue((serial, index), &ticket, offer.as_deref().map(Carried::peek))
        });
        if !must_wait {
            ticket.ring();
        }
        Self { ticket, serial, options, tone: Some(tone).into() }
    }

    pub fn event(&self) -> usize {
        self.ticket.event
    }

    pub fn ring(&self) {
        self.ticket.ring();
    }

    /// Lets nobody serve the thread from now on. Gives whether somebody already has.
    pub fn withdraw(&self) -> bool {
        let mut fate = lock(&self.ticket.fate);
        if let Fate::Open = *fate {
            *fate = Fate::Withdrawn;
        }
        matches!(*fate, Fate::Served(..))
    }

    /// Ends the wait.
    pub fn settle(&self) -> Option<Served> {
        self.tone.take()?;
        let fate = std::mem::replace(&mut *lock(&self.ticket.fate), Fate::Withdrawn);
        for (index, (channel, _)) in self.options.iter().enumerate() {
            let (key, mut state) = ((self.serial, index), lock(&channel.state));
            let entries = (state.getters.remove(&key), state.putters.remove(&key));
            drop(state);
            drop(entries);
        }
        let Fate::Served(index, message) = fate else { return None };
        let (channel, offer) = &self.options[index];
        offer.as_deref().inspect(|offer| offer.spend());
        Some(Served { index, got: message.map(|message| (message, channel.clone())) })
    }

    /// Ends the wait of a thread that will never take what it has got.
    pub fn abandon(&self) {
        if let Some(Served { got: Some((message, channel)), .. }) = self.settle() {
            channel.give_back(message);
        }
    }
}

impl Drop for Choice {
    fn drop(&mut self) {
        self.abandon();
    }
}
