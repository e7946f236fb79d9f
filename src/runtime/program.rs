//! The program: machine code, and the tables that running it depends on.
//!
//! Code is never changed, and holds no address of a heap, a stack or a context. So any number of
//! OS threads may share one program. What only messages need is in `positions`.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use super::crossing::Commons;
use super::{Runtime, Stop, Value};
use crate::image::executable::Resident;
use crate::image::{CodeSpace, Data, Image};

const UNPOISONED: &str = "nothing panics while it adds code";

#[derive(Default)]
pub struct Program {
    space: Mutex<CodeSpace>,
    /// By the address of each image's code.
    images: RwLock<BTreeMap<u64, Descriptors>>,
    most_arguments: AtomicUsize,
    /// What runs the program, if it has no machine code.
    pub(super) interpreter: OnceLock<Arc<dyn Interpret>>,
    pub(super) commons: Commons,
}

pub trait Interpret: Send + Sync {
    /// As [`Runtime::call`].
    fn call(
        &self,
        runtime: &mut Runtime,
        procedure: Value,
        arguments: &[Value],
    ) -> Result<Value, Stop>;
}

const _: () = {
    const fn can_be_shared<T: Send + Sync>() {}
    can_be_shared::<Program>();
};

/// Those of one image, as [`Image`] describes them. Each list is in order of offset.
struct Descriptors {
    code_bytes: u64,
    entries: Vec<u32>,
    /// Empty for an image that was read from a file.
    data: Vec<(u32, Data)>,
    hidden_handlers: Vec<(u32, u32)>,
}

impl Program {
    /// Takes the image's code and descriptors, and gives the code's addresses. A failure adds nothing.
    pub fn add(&self, image: &mut Image) -> io::Result<Range<u64>> {
        let code = self.space.lock().expect(UNPOISONED).install(image)?;
        let descriptors = Descriptors {
            code_bytes: code.end - code.start,
            entries: image.procedures.iter().map(|procedure| procedure.offset).collect(),
            data: std::mem::take(&mut image.data),
            hidden_handlers: std::mem::take(&mut image.hidden_handlers),
        };
        self.describe(code.start, descriptors, image.most_arguments);
        Ok(code)
    }

    /// Frees what [`Program::add`] gave. No closure or frame may lead there any more.
    pub fn remove(&self, code: Range<u64>) {
        self.images.write().expect(UNPOISONED).remove(&code.start);
        self.space.lock().expect(UNPOISONED).remove(code);
    }

    /// Adds code that runs where it is.
    pub fn adopt(&self, image: &Resident, entries: Vec<u32>) {
        let (code, hidden_handlers) = (image.code(), image.hidden_handlers());
        let code_bytes = code.end - code.start;
        let descriptors = Descriptors { code_bytes, entries, data: Vec::new(), hidden_handlers };
        self.describe(code.start, descriptors, image.most_arguments());
    }

    fn describe(&self, address: u64, descriptors: Descriptors, most_arguments: usize) {
        self.most_arguments.fetch_max(most_arguments, Relaxed);
        self.images.write().expect(UNPOISONED).insert(address, descriptors);
    }

    /// The most that any call passes, or any procedure names.
    #[inline]
    pub fn most_arguments(&self) -> usize {
        self.most_arguments.load(Relaxed)
    }

    /// Asks the image that holds this address about its offset there.
    fn ask<T>(
        &self,
        address: u64,
        question: impl FnOnce(&Descriptors, u32) -> Option<T>,
    ) -> Option<T> {
        let images = self.images.read().expect(UNPOISONED);
        let (start, descriptors) = images.range(..=address).next_back()?;
        // A call may be the last instruction, and then it returns to the very end.
        let offset = Some(address - start).filter(|&offset| offset <= descriptors.code_bytes)?;
        question(descriptors, offset as u32)
    }

    /// Whether a call through a closure may go to this address.
    pub fn is_entry(&self, address: u64) -> bool {
        self.ask(address, |image, offset| image.entries.binary_search(&offset).ok()).is_some()
    }

    /// An image that was read from a file does not list its return addresses, so any address in it
    /// passes for one.
    pub fn is_return_address(&self, address: u64) -> bool {
        let is_listed = |Descriptors { data, .. }: &Descriptors, offset| {
            Some(data.is_empty() || data.binary_search_by_key(&offset, |&(after, _)| after).is_ok())
        };
        self.ask(address, is_listed) == Some(true)
    }

    /// How many of the innermost `handle` marks an error must not see, if it is raised by the call
    /// that returns to this address.
    pub fn hidden_handlers(&self, return_address: u64) -> Option<u32> {
        self.ask(return_address, |Descriptors { hidden_handlers, .. }, offset| {
            let index = hidden_handlers.binary_search_by_key(&offset, |&(at, _)| at).ok()?;
            Some(hidden_handlers[index].1)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_address_beyond_an_image_passes_for_a_return_address() {
        let program = Program::default();
        let code = program.add(&mut Image { code: vec![0; 100], ..Image::default() }).unwrap();
        let addresses = [code.start - 1, code.start + 50, code.end + 1, code.start + (1 << 20)];
        assert_eq!(addresses.map(|it| program.is_return_address(it)), [false, true, false, false]);
    }
}
