//! Parcels as Scheme holds them, between packing and sending, or between getting and unpacking.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::Channel;
use crate::runtime::crossing::{Cargo, Parcel};
use crate::runtime::heap::Share;
use crate::runtime::{Failure, Mutator, Value};

/// One of this size asks for a collection, in case it is never sent.
const LARGE_BYTES: usize = 256 << 10;

/// A parcel that counts against the limit on memory.
#[derive(Clone)]
pub struct Message {
    pub parcel: Arc<Parcel>,
    _memory: Option<Arc<Share>>,
}

/// A message as a resource.
pub struct Carried {
    /// None once it has been sent or unpacked.
    message: RefCell<Option<Message>>,
    /// Where it has come from. It goes back there if an error keeps it from being unpacked.
    source: Option<Arc<Channel>>,
}

impl Carried {
    pub fn peek(&self) -> Message {
        self.message.borrow().clone().expect("the library uses each parcel once")
    }

    pub fn spend(&self) {
        self.message.take();
    }
}

impl Drop for Carried {
    fn drop(&mut self) {
        if let (Some(message), Some(source)) = (self.message.take(), &self.source) {
            source.give_back(message);
        }
    }
}

impl Mutator {
    pub(in crate::runtime) fn message_of(&mut self, cargo: Cargo<'_>) -> Result<Message, Failure> {
        let parcel = self.pack(cargo)?;
        let bytes = parcel.bytes();
        if bytes >= LARGE_BYTES {
            self.heap.request_collection();
        }
        Ok(Message { _memory: Some(self.charge(bytes)?.into()), parcel: parcel.into() })
    }

    pub(in crate::runtime) fn carry(
        &mut self,
        message: Message,
        source: Option<Arc<Channel>>,
    ) -> Value {
        self.heap.resource(Rc::new(Carried { message: Some(message).into(), source }))
    }

    /// For the host: a resource that `%open-parcel` takes. The parcel must be of this program.
    pub fn import_parcel(&mut self, parcel: Arc<Parcel>) -> Value {
        self.carry(Message { parcel, _memory: None }, None)
    }

    /// For the host: takes the parcel out of what `%parcel` gave.
    pub fn export_parcel(&self, resource: Value) -> Option<Arc<Parcel>> {
        Some(self.heap.resource_ref::<Carried>(resource)?.message.take()?.parcel)
    }

    /// From now on, engines on other threads may have this one's channels and code.
    pub fn expect_outsiders(&self) {
        self.ports.bell().keep_awake();
    }
}
