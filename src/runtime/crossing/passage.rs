//! How each kind of object crosses, if it can.

use std::any::Any;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use crate::datum::Datum;
use crate::layout::object::{Kind, PROCEDURE_CAPTURES};
use crate::layout::stack::WRAPPER_DATA;
use crate::runtime::heap::Passport;
use crate::runtime::host::Handle;
use crate::runtime::{Callable, Heap, Mutator, Tracer, Value};

/// A resource that any number of heaps may own at once.
#[derive(Clone)]
pub struct Portable(pub Arc<dyn Any + Send + Sync>);

pub enum Passage {
    Copied,
    /// The copy may not be changed either.
    Frozen,
    /// Copied only if the other heap has no object with this passport.
    Same(Passport),
    Shared(Portable),
    /// The same for the channel that carries the parcel, which would otherwise keep itself alive.
    Carrier(Weak<dyn Any + Send + Sync>),
    /// Another value arrives in its place. In a graph, that is a reference.
    Instead(Value),
    /// In place of what could not cross: an object that nothing accepts, and that prints as this.
    StandIn(String),
}

/// What `scheme/workers/parcels.scm` says of the library's own records.
#[derive(Clone, Copy)]
pub struct Rules {
    /// Two vectors of types.
    pub same: Value,
    pub refused: Value,
    /// The procedure of that name.
    pub habits: Value,
}

impl Rules {
    pub const NONE: Self = Self { same: Value::FALSE, refused: Value::FALSE, habits: Value::FALSE };

    pub fn trace(&mut self, tracer: &mut Tracer<'_>) {
        [&mut self.same, &mut self.refused, &mut self.habits]
            .into_iter()
            .for_each(|it| tracer.value(it));
    }
}

struct StandIn(String);

impl Passage {
    #[inline]
    pub fn has_contents(&self) -> bool {
        match self {
            Self::Copied | Self::Frozen => true,
            Self::Same(passport) => !passport.is_everywhere,
            _ => false,
        }
    }

    /// What arrives, unless a copy must be made.
    #[inline]
    pub fn find(&self, heap: &mut Heap) -> Option<Value> {
        Some(match self {
            Self::Copied | Self::Frozen => return None,
            Self::Same(passport) if passport.is_everywhere => {
                heap.holder_of(*passport).expect("a support has made it")
            }
            Self::Same(passport) => return heap.holder_of(*passport),
            Self::Shared(portable) => heap.resource(Rc::new(portable.clone())),
            Self::Carrier(channel) => {
                heap.resource(Rc::new(Portable(channel.upgrade().expect("the getter has it"))))
            }
            Self::Instead(_) => Value::UNDEFINED,
            Self::StandIn(text) => heap.host_data(Rc::new(StandIn(text.clone())), |it| {
                it.downcast_ref().map(|StandIn(text)| text.clone()).unwrap_or_default()
            }),
        })
    }
}

fn type_of(record: Value) -> Option<Value> {
    record.as_slots(Kind::Record).map(|slots| slots[0].get())
}

fn has_type_among(record: Value, types: Value) -> bool {
    let of_type = type_of(record);
    of_type.is_some() && types.as_vector().into_iter().flatten().any(|it| Some(it.get()) == of_type)
}

/// The data of a wrapper.
pub(super) fn wrapped(mutator: &Mutator, procedure: Value) -> Option<Value> {
    let Callable::Wrapper(fields) = mutator.callable(&procedure)? else { return None };
    Some(fields[WRAPPER_DATA - PROCEDURE_CAPTURES].get())
}

impl Mutator {
    /// How an object crosses, and the hash that goes with it. The error says what the object is.
    /// For `is_code`, see [`Cargo::is_code`](super::Cargo::is_code).
    #[inline]
    pub(super) fn passage(
        &mut self,
        object: Value,
        is_code: bool,
    ) -> Result<(Passage, Option<u32>), String> {
        if has_type_among(object, self.rules.refused) {
            return Err(self.record_name(object).unwrap_or_default().replace('-', " "));
        }
        // An object with a passport has a hash too, and few have that.
        let hash = self.heap.known_hash(object);
        if let Some(passport) = hash.and_then(|_| self.heap.passport_of(object)) {
            return Ok((Passage::Same(passport), hash));
        }
        let is_same = match object.kind() {
            Some(Kind::Record) => {
                type_of(object) == Some(Value::FALSE) || has_type_among(object, self.rules.same)
            }
            Some(Kind::Procedure) => self.is_same_procedure(object)?,
            Some(Kind::Port) => {
                return Err(self.heap.port(object).map(|it| it.describe()).unwrap_or_default());
            }
            Some(Kind::Resource) => return self.passage_of_resource(object).map(|it| (it, None)),
            _ => false,
        };
        if is_same {
            let (passport, hash) = self.issue_passport(object, false);
            return Ok((Passage::Same(passport), Some(hash)));
        } else if is_code && matches!(object.kind(), Some(Kind::Record | Kind::Procedure)) {
            let passport = Passport::new(false);
            self.heap.expect_back(object, passport);
            return Ok((Passage::Same(passport), Some(self.heap.identity_hash(object) as u32)));
        }
        Ok((if self.heap.is_frozen(object) { Passage::Frozen } else { Passage::Copied }, hash))
    }

    /// The hash is settled now, since the object must have the same one in every heap.
    pub(super) fn issue_passport(&mut self, object: Value, is_everywhere: bool) -> (Passport, u32) {
        let passport =
            self.heap.passport_of(object).unwrap_or_else(|| Passport::new(is_everywhere));
        self.heap.give_passport(object, passport);
        (passport, self.heap.identity_hash(object) as u32)
    }

    fn is_same_procedure(&mut self, procedure: Value) -> Result<bool, String> {
        Ok(match self.callable(&procedure) {
            Some(Callable::Primitive(_)) => true,
            Some(Callable::Host) => {
                return Err(format!("host {}", self.describe_procedure(procedure)));
            }
            Some(Callable::Wrapper(_)) => {
                wrapped(self, procedure).is_some_and(|it| has_type_among(it, self.rules.same))
            }
            Some(Callable::Compiled(code) | Callable::Interpreted(code, _)) => {
                matches!(procedure.as_procedure(), Some((_, [])))
                    || self.manifest_of(code).is_operation(code)
            }
            _ => false,
        })
    }

    fn passage_of_resource(&mut self, owner: Value) -> Result<Passage, String> {
        if let Some(portable) = self.heap.resource_ref::<Portable>(owner) {
            return Ok(Passage::Shared(portable.clone()));
        } else if self.heap.resource_ref::<Handle>(owner).is_some() {
            return Ok(Passage::Instead(Value::FALSE));
        } else if let Some(form) = self.heap.resource_of::<Datum>(owner)
            && let Ok(form) = self.heap.value_of_datum(&form)
        {
            // `load` has read it, and it loses only its positions.
            return Ok(Passage::Instead(form));
        }
        let Some(host) = self.heap.as_host_data(owner) else {
            return Err("part of the runtime".into());
        };
        let stand_in = host.data.downcast_ref().map(|StandIn(text)| Passage::StandIn(text.clone()));
        stand_in.ok_or_else(|| format!("host object {}", host.name()))
    }
}
