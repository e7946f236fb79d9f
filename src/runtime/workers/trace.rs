//! The description of an error in a worker, in a form that any thread may have.

use std::rc::Rc;

use crate::image::Image;
use crate::image::executable::positions;
use crate::runtime::failed_threads::UNJOINED;
use crate::runtime::host::Held;
use crate::runtime::{Backtrace, ErrorKind, Mutator, Uncaught, Value};

pub struct Trace {
    pub kind: ErrorKind,
    pub message: String,
    /// Packed as the sites of an image, with the counts for offsets.
    calls: Vec<u8>,
    omitted: usize,
    is_partial: bool,
}

impl Trace {
    pub(super) fn of(error: &Uncaught) -> Self {
        let message = error.message.strip_prefix(UNJOINED).unwrap_or(&error.message);
        Self::new(error.kind, message.into(), &error.backtrace)
    }

    pub(super) fn plain(kind: ErrorKind, message: String) -> Self {
        Self::new(kind, message, &Backtrace::default())
    }

    fn new(kind: ErrorKind, message: String, backtrace: &Backtrace) -> Self {
        let &Backtrace { ref calls, omitted, is_partial } = backtrace;
        let sites = calls.iter().map(|(site, count)| (*count as u32, site.clone())).collect();
        let calls = positions::pack(&Image { sites, ..Image::default() });
        Self { kind, message, calls, omitted, is_partial }
    }

    fn backtrace(&self) -> Backtrace {
        let sites = positions::unpack(&self.calls).expect("`pack` wrote them").sites;
        let calls = sites.into_iter().map(|(count, site)| (site, count as usize)).collect();
        Backtrace { calls, omitted: self.omitted, is_partial: self.is_partial }
    }
}

/// An object that a worker has raised, and that its parent is raising again.
#[derive(Clone)]
pub struct Recalled {
    object: Held,
    backtrace: Rc<Backtrace>,
    /// Where the parent raises it. A number or a symbol may later be raised for some other reason.
    at: Rc<Backtrace>,
}

impl Recalled {
    pub fn again_at(&self, at: Backtrace) -> Self {
        Self { at: at.into(), ..self.clone() }
    }
}

impl Mutator {
    pub(in crate::runtime) fn recall(&mut self, trace: &Trace, object: Value) {
        let (backtrace, at) = (trace.backtrace().into(), self.machine_backtrace().into());
        self.workers.recalled = Some(Recalled { object: self.hold(object), backtrace, at });
    }

    /// What has been recalled, if it is this object.
    pub(in crate::runtime) fn recalled(
        &self,
        object: Value,
        here: &Backtrace,
    ) -> Option<&Recalled> {
        self.workers.recalled.as_ref().filter(|Recalled { object: recalled, at, .. }| {
            self.open(recalled) == object
                && (object.is_pointer() || at.calls.is_empty() || at.has_calls_of(here))
        })
    }

    /// With the worker's calls in front, if the object has come from one.
    pub(in crate::runtime) fn whole_backtrace(&self, object: Value, here: Backtrace) -> Backtrace {
        match self.recalled(object, &here) {
            Some(recalled) => recalled.backtrace.followed_by(here),
            None => here,
        }
    }
}
