//! Finding a host's addresses. The system's resolver blocks, so each name gets a system thread.
//!
//! That thread shares only the answer and an eventfd with the runtime. If the green thread stops
//! waiting, the system thread still ends by itself, and the collector drops the rest.

use std::cell::{Cell, RefCell};
use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use rustix::event::{EventfdFlags, eventfd};

use super::{Ports, explain, file_error};
use crate::runtime::Failure;

pub struct Lookup {
    host: String,
    port: u16,
    query: RefCell<Option<Query>>,
    has_failed: Cell<bool>,
}

struct Query {
    answer: Receiver<io::Result<Vec<SocketAddr>>>,
    /// Readable once the answer has been sent.
    bell: Arc<OwnedFd>,
}

impl Lookup {
    pub fn new(host: String, port: u16) -> Self {
        Self { host, port, query: RefCell::default(), has_failed: false.into() }
    }

    /// Gives at least one. For a name, the first call only asks, and fails as blocked.
    pub fn addresses(&self, ports: &Ports) -> Result<Vec<SocketAddr>, Failure> {
        if let Ok(literal) = self.host.parse::<IpAddr>() {
            return Ok(vec![(literal, self.port).into()]);
        }
        let query = match self.query.take() {
            None => self.ask().map_err(|error| self.not_found(error).in_opening())?,
            Some(query) => match query.answer.try_recv() {
                Ok(answer) => return answer.map_err(|error| self.failed(error)),
                Err(_) => query,
            },
        };
        let event = ports.waits.event_of(query.bell.as_fd())?;
        self.query.replace(Some(query));
        Err(Failure::blocked(event))
    }

    fn ask(&self) -> io::Result<Query> {
        let bell = Arc::new(eventfd(0, EventfdFlags::CLOEXEC)?);
        let (sender, answer) = sync_channel(1);
        let (host, port, rope) = (self.host.clone(), self.port, Arc::downgrade(&bell));
        thread::Builder::new().name("segue lookup".into()).spawn(move || {
            sender.send(resolve(&host, port)).ok();
            if let Some(bell) = rope.upgrade() {
                rustix::io::write(&bell, &1u64.to_ne_bytes()).ok();
            }
        })?;
        Ok(Query { answer, bell })
    }

    /// The resolver may have lacked a descriptor. Then it is asked once more, after a collection.
    fn failed(&self, error: io::Error) -> Failure {
        let failure = self.not_found(error);
        if self.has_failed.replace(true) { failure } else { failure.in_opening() }
    }

    fn not_found(&self, error: io::Error) -> Failure {
        file_error(explain("find", &format!("{:?}", self.host), error))
    }
}

fn resolve(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    let found = Vec::from_iter((host, port).to_socket_addrs()?);
    if found.is_empty() { Err(io::Error::other("it has no address")) } else { Ok(found) }
}
