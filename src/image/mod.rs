//! Compiled code as data.
//!
//! An image holds no address: its code is position-independent, and reaches everything else
//! through numbered slots after the context. Loading it fills those slots.

mod architecture;
mod code_space;
pub mod debug;
#[cfg(feature = "cli")]
mod decode;
pub mod executable;
pub mod file;
#[cfg(feature = "cli")]
mod listing;

use std::any::Any;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::{Rc, Weak};

pub use architecture::{Architecture, Processor};
pub use code_space::{CodeSpace, prepare_to_run};
#[cfg(feature = "cli")]
pub use listing::listing;
use serde::{Deserialize, Serialize};

use crate::datum::{Datum, Site, Span, Symbol};
use crate::layout::Arity;
use crate::layout::context::Role;
use crate::primitive::Primitive;

/// A hash of Segue's sources. Code and a runtime fit each other only if theirs are equal.
const STAMP: [u8; 20] = *include_bytes!(concat!(env!("OUT_DIR"), "/stamp"));

/// What a built program or a file holds beside its image. The numbers are slots.
#[derive(Default, Serialize, Deserialize)]
pub struct Interface<'a> {
    /// The library's procedures that a run starts in.
    pub entries: Vec<u32>,
    pub exports: Vec<(String, u32)>,
    /// The names that the code uses and nothing defines.
    pub imports: BTreeSet<(String, u32)>,
    /// How to make the compiler that made it.
    #[serde(borrow)]
    pub recipe: Cow<'a, [u8]>,
}

#[derive(Debug, Default)]
pub struct Image {
    pub architecture: Architecture,
    pub code: Vec<u8>,
    /// The slots that this image is the first to use, and what each starts with.
    pub slots: Vec<(u32, Literal)>,
    /// The slot of a procedure that runs the unit's support and returns its body as a thunk.
    pub entry: u32,
    /// The most arguments that any call passes or any procedure names.
    pub most_arguments: usize,
    /// In order of offset.
    pub procedures: Vec<Procedure>,
    /// The offset of each return address, in order, and the call that returns there.
    pub sites: Vec<(u32, Site)>,
    /// The return addresses, in order, at which an error must not see some of the innermost `handle`
    /// marks, and how many.
    pub hidden_handlers: Vec<(u32, u32)>,
    /// What in the code is no instruction, in order, each by the offset just after it.
    pub data: Vec<(u32, Data)>,
    /// In order of offset. Empty if no value of the program can cross to another runtime.
    pub parts: Vec<Part>,
    pub map: debug::CodeMap,
}

/// A stretch of code, up to the next, and all that running it may need. The part that runs a unit's
/// support leaves out the body, which it only returns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Part {
    pub offset: u32,
    /// The slots that it reads.
    pub slots: Vec<u32>,
    /// The parts that it goes to, or makes closures of, by their indices.
    pub successors: Vec<u32>,
    /// It is the procedure of a `define-effect`.
    pub is_operation: bool,
}

/// What the runtime must know to free an image and its slots once they are unreachable.
#[derive(Debug, Default)]
pub struct Usage {
    /// Every slot that the code mentions, each once.
    pub slots: Vec<u32>,
    /// Those of the image's new slots that may be freed.
    pub mortal: Vec<(u32, Claim)>,
}

/// While this lives, the compiler may mention the slot in more code. None if it never will.
pub type Claim = Option<Weak<dyn Any>>;

#[derive(Clone, Copy, Debug)]
pub enum Data {
    /// A frame's descriptor, before its return address.
    Descriptor,
    /// A `u32` that counts the parameters before a rest list, for the routine that gathers it.
    RequiredCount,
}

#[derive(Clone, Debug)]
pub enum Literal {
    /// A global that has not been defined yet.
    Global(Role),
    Symbol(Symbol),
    /// Too large for a fixnum.
    Integer(i64),
    Datum(Rc<Datum>),
    /// One that the program may not change.
    Frozen(Rc<Datum>),
    Primitive(Primitive),
    /// A procedure that captures nothing, by its index in [`Image::procedures`].
    Procedure(u32),
}

#[derive(Clone, Debug)]
pub struct Procedure {
    /// Where a call through a closure enters.
    pub offset: u32,
    pub name: Option<Symbol>,
    /// None for the top level of a unit.
    pub span: Option<Span>,
    pub arities: Vec<Arity>,
}

impl Image {
    /// About how much memory it takes once it is loaded, without its literals and sources.
    pub fn bytes(&self) -> usize {
        const TABLES: usize = 640;
        const SITE: usize = 128;
        const PROCEDURE: usize = 128;
        const SLOT: usize = 96;
        const PART: usize = 128;
        let names = self.procedures.iter().flat_map(|procedure| &procedure.name);
        TABLES
            + names.map(|name| name.as_str().len()).sum::<usize>()
            + self.code.len()
            + SITE * self.sites.len()
            + PROCEDURE * self.procedures.len()
            + SLOT * self.slots.len()
            + PART * self.parts.len()
    }

    pub fn site_at(&self, offset: u32) -> Option<&Site> {
        let index = self.sites.binary_search_by_key(&offset, |&(offset, _)| offset).ok()?;
        Some(&self.sites[index].1)
    }

    pub fn procedure_at(&self, offset: u32) -> Option<&Procedure> {
        let index = self.procedures.binary_search_by_key(&offset, |each| each.offset).ok()?;
        Some(&self.procedures[index])
    }
}
