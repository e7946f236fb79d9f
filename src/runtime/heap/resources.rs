//! The Rust resources that objects own. The heap drops one when its owner dies.
//!
//! Young and old owners are held apart, so a minor collection visits only the young.

use std::any::{Any, TypeId};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Heap;
use crate::layout::object::Kind;
use crate::runtime::Value;
use crate::runtime::port::Stream;

/// A stream is asked for at nearly every read or write, so it needs no virtual call to say what it is.
#[derive(Clone)]
enum Resource {
    Stream(Rc<Stream>),
    Host(Rc<HostData>),
    Other(Rc<dyn Any>),
}

/// An object of the host's. It has one owner at a time, so that it is `eq?` to itself.
pub struct HostData {
    pub data: Rc<dyn Any>,
    name: fn(&dyn Any) -> String,
}

impl HostData {
    /// What prints between `#<` and `>`.
    pub fn name(&self) -> String {
        (self.name)(&*self.data)
    }
}

impl Resource {
    fn into_any(self) -> Rc<dyn Any> {
        match self {
            Self::Stream(stream) => stream,
            Self::Host(host) => host,
            Self::Other(other) => other,
        }
    }
}

#[derive(Default)]
pub struct Resources {
    by_number: Vec<Option<Resource>>,
    free_numbers: Vec<usize>,
    /// Each owner, with the number of its resource.
    young: Vec<(Value, usize)>,
    old: Vec<(Value, usize)>,
    /// The owner of each [`HostData`], by the address of its data.
    host_owners: FxHashMap<usize, Value>,
    /// Those that the last collection found unreachable.
    dead: Vec<Rc<dyn Any>>,
    /// How many resources survived the last major collection.
    survivors: usize,
}

/// A collection is due after this many new resources: files run out long before memory does.
const RESOURCES_PER_COLLECTION: usize = 128;

impl Resources {
    pub fn update(&mut self, major: bool, moved: impl Fn(Value) -> Option<Value>) {
        if major {
            self.young.append(&mut self.old);
        }
        for (owner, number) in self.young.drain(..) {
            let survivor = moved(owner);
            if let Some(Resource::Host(host)) = &self.by_number[number] {
                let address = Rc::as_ptr(&host.data).addr();
                match survivor {
                    Some(owner) => self.host_owners.insert(address, owner),
                    None => self.host_owners.remove(&address),
                };
            }
            if let Some(owner) = survivor {
                self.old.push((owner, number));
            } else {
                self.dead.extend(self.by_number[number].take().map(Resource::into_any));
                self.free_numbers.push(number);
            }
        }
        if major {
            self.survivors = self.old.len();
        }
    }

    pub fn want_major_collection(&self) -> bool {
        self.old.len() > 2 * self.survivors + RESOURCES_PER_COLLECTION
    }
}

impl Heap {
    /// An object that owns `resource`, which is dropped after the collection that finds the object
    /// unreachable. The resource must hold no bare `Value`.
    pub fn resource(&mut self, resource: Rc<dyn Any>) -> Value {
        self.new_owner(resource.downcast().map_or_else(Resource::Other, Resource::Stream))
    }

    /// The object that owns `data`, which is a new one only if there is none.
    pub fn host_data(&mut self, data: Rc<dyn Any>, name: fn(&dyn Any) -> String) -> Value {
        let address = Rc::as_ptr(&data).addr();
        self.resources.host_owners.get(&address).copied().unwrap_or_else(|| {
            let owner = self.new_owner(Resource::Host(Rc::new(HostData { data, name })));
            self.resources.host_owners.insert(address, owner);
            owner
        })
    }

    #[inline]
    pub fn as_host_data(&self, owner: Value) -> Option<&HostData> {
        match self.any_resource(owner)? {
            Resource::Host(host) => Some(host),
            _ => None,
        }
    }

    fn new_owner(&mut self, resource: Resource) -> Value {
        let table = &mut self.resources;
        let number = table.free_numbers.pop().unwrap_or_else(|| {
            table.by_number.push(None);
            table.by_number.len() - 1
        });
        table.by_number[number] = Some(resource);
        let owner = self.raw_word(Kind::Resource, number as u64);
        self.resources.young.push((owner, number));
        if self.resources.young.len() >= RESOURCES_PER_COLLECTION {
            self.request_collection();
        }
        owner
    }

    /// The resource that `owner` owns, if it is a `T`.
    #[inline]
    pub fn resource_of<T: Any>(&self, owner: Value) -> Option<Rc<T>> {
        self.any_resource(owner)?.clone().into_any().downcast().ok()
    }

    #[inline(always)]
    pub fn resource_ref<T: Any>(&self, owner: Value) -> Option<&T> {
        match self.any_resource(owner)? {
            Resource::Stream(stream) => <dyn Any>::downcast_ref(&**stream),
            Resource::Host(_) => None,
            Resource::Other(_) if TypeId::of::<T>() == TypeId::of::<Stream>() => None,
            Resource::Other(other) => other.downcast_ref(),
        }
    }

    #[inline]
    fn any_resource(&self, owner: Value) -> Option<&Resource> {
        self.resources.by_number[owner.as_raw_words(Kind::Resource)?[0] as usize].as_ref()
    }

    pub(in crate::runtime) fn take_dead_resources(&mut self) -> Vec<Rc<dyn Any>> {
        std::mem::take(&mut self.resources.dead)
    }

    /// For a heap that will run nothing more: closes its files now, and ends its share of the limit.
    pub(in crate::runtime) fn retire(&mut self) {
        self.resources = Resources::default();
        self.share.set(0);
    }

    /// Every resource of type `T` that has not been dropped.
    pub fn resources<T: Any>(&self) -> impl Iterator<Item = Rc<T>> {
        self.resources.by_number.iter().filter_map(|each| each.clone()?.into_any().downcast().ok())
    }
}
