//! An image inside an executable, which is a copy of `segue` with one more segment.
//!
//! ```text
//! .segue.data   [magic][size of the contents][size of the code][contents]
//! .segue.text   [code]
//! ```
//!
//! The code runs where the kernel maps it. Of the contents, a program decodes its literals when it
//! starts, and the rest only if it comes to need them.

#[cfg(feature = "cli")]
mod elf;
mod literals;
pub mod positions;
mod segment;

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[cfg(feature = "cli")]
pub use elf::Template;

use super::{Image, Interface, Literal};

const MAGIC: [u8; 8] = *b"\0segue\r\n";
const HEADER_BYTES: usize = 24;
const CODE_ALIGNMENT: usize = 64;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Contents<'a> {
    entry: u32,
    most_arguments: usize,
    literals: &'a [u8],
    offsets: &'a [u8],
    hidden_handlers: &'a [u8],
    positions: &'a [u8],
    attachment: &'a [u8],
}

/// The bytes of `.segue.data`.
pub(super) fn pack(image: &Image, attachment: &[u8]) -> Vec<u8> {
    let offsets: Vec<u32> = image.procedures.iter().map(|procedure| procedure.offset).collect();
    let contents = encode(&Contents {
        entry: image.entry,
        most_arguments: image.most_arguments,
        literals: &literals::pack(&image.slots),
        offsets: &encode(&offsets),
        hidden_handlers: &encode(&image.hidden_handlers),
        positions: &positions::pack(image),
        attachment,
    });
    let sizes = [contents.len(), image.code.len()].map(|size| (size as u64).to_le_bytes());
    [&MAGIC, sizes.as_flattened(), &contents].concat()
}

/// The image that [`pack`] was given, with this code, and the attachment. None for other bytes.
pub(super) fn unpack(data: &[u8], code: Vec<u8>) -> Option<(Image, &[u8])> {
    let Contents {
        entry, most_arguments, literals, hidden_handlers, positions, attachment, ..
    } = decode(data.get(HEADER_BYTES..)?)?;
    let slots = literals::unpack(literals)?;
    let hidden_handlers = decode(hidden_handlers)?;
    let image = Image {
        code,
        slots,
        entry,
        most_arguments,
        hidden_handlers,
        ..positions::unpack(positions)?
    };
    Some((image, attachment))
}

/// An executable trusts its own data, as it does its code.
const INTACT: &str = "the executable is not damaged";

/// The image in the running executable.
#[derive(Clone, Copy)]
pub struct Resident {
    code: &'static [u8],
    contents: Contents<'static>,
}

impl Resident {
    /// None in `segue` itself.
    pub fn find() -> Option<Self> {
        let segment = segment::last_if_code()?;
        let (sizes, _) = segment.get(..HEADER_BYTES)?.strip_prefix(&MAGIC)?.as_chunks();
        let [contents, code] = [sizes[0], sizes[1]].map(|size| u64::from_le_bytes(size) as usize);
        let code_start = (HEADER_BYTES + contents).next_multiple_of(CODE_ALIGNMENT);
        Some(Self {
            code: &segment[code_start..][..code],
            contents: decode(&segment[HEADER_BYTES..][..contents]).expect(INTACT),
        })
    }

    pub fn code(&self) -> Range<u64> {
        let Range { start, end } = self.code.as_ptr_range();
        start as u64..end as u64
    }

    /// As [`Image::entry`].
    pub fn entry(&self) -> u32 {
        self.contents.entry
    }

    /// As [`Image::most_arguments`].
    pub fn most_arguments(&self) -> usize {
        self.contents.most_arguments
    }

    /// As [`Image::slots`].
    pub fn slots(&self) -> Vec<(u32, Literal)> {
        literals::unpack(self.contents.literals).expect(INTACT)
    }

    /// The offset of each of [`Image::procedures`].
    pub fn offsets(&self) -> Vec<u32> {
        decode(self.contents.offsets).expect(INTACT)
    }

    /// As [`Image::hidden_handlers`].
    pub fn hidden_handlers(&self) -> Vec<(u32, u32)> {
        decode(self.contents.hidden_handlers).expect(INTACT)
    }

    /// An image that has only the procedures, the sites and the parts.
    pub fn positions(&self) -> Image {
        positions::unpack(self.contents.positions).expect(INTACT)
    }

    /// What [`Template::fill`] was given beside the image.
    pub fn interface(&self) -> Interface<'static> {
        decode(self.contents.attachment).expect(INTACT)
    }
}

/// The format of everything in an executable's data.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data can be written")
}

/// Reads what [`encode`] wrote. The stamp has made sure that both come from the same sources.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}
