//! Frames and marks, on the stack and in the heap.
//!
//! ```text
//!    higher addresses
//!   | older frame    |        A frame holds no frame pointer, no saved register and no address
//!   | cache          | \      in the stack, so it moves by plain copying.
//!   | previous mark  | |
//!   | payload        | | mark
//!   | tag            | |
//!   | rest           | | ---> [return address][slots][return address][slots][link] ---> ...
//!   | underflow      | /      captured frames, which lie logically between the mark
//!   | slots ...      | \      and the frames after it
//!   | return address | / frame
//!                      <- sp, on entry to a procedure
//! ```
//!
//! A frame's descriptor lies in the code, just before its return address:
//!
//! ```text
//!   ... [mask of words 8-15][mask of words 0-7][size: u32] return address:
//! ```
//!
//! With `Strategy::call_and_ret`, the call instruction lies between the two.
//!
//! The size is in bytes, and includes the return address. A set bit is a slot with a live value.
//! The mask ends at `MASKED_WORDS`, and any word after that holds a value.
//! Word 0 is the return address, and its bit says that any number of values may be returned to it.

use super::WORD;
use super::object::{CONTENTS, PROCEDURE_CAPTURES};

/// How far before a return address its frame's size is.
pub const FRAME_SIZE_BEFORE: usize = 4;

/// How far before a return address the mask byte for this word of the frame is.
pub const fn frame_mask_before(word: usize) -> usize {
    FRAME_SIZE_BEFORE + 1 + word / 8
}

/// The mask has a bit for no more words than this, so that the descriptors of a huge frame are small.
pub const MASKED_WORDS: usize = 256;

/// The return address's own bit, in the first mask byte.
pub const TAKES_SEVERAL: u8 = 1;

/// A frame up to this many bytes fits whenever the stack check passes. Larger ones ask.
pub const SMALL_FRAME: usize = 1024;

// Marks are pushed whole, by `push_mark` in `asm/` and for `Callee::Marked`, in this order.
pub const MARK_RETURN: usize = 0;
pub const MARK_REST: usize = 1;
pub const MARK_TAG: usize = 2;
pub const MARK_PAYLOAD: usize = 3;
pub const MARK_PREVIOUS: usize = 4;
/// What lookups from here have found further down. Rebuilding a mark empties it.
pub const MARK_CACHE: usize = 5;
pub const MARK_WORDS: usize = 6;
pub const MARK_BYTES: usize = MARK_WORDS * WORD;

/// The tag of the pseudo-mark at the base of each segment. Its payload is the stack pointer in the
/// segment before, and it returns to `segment_underflow`.
pub const SEGMENT_TAG: u64 = super::word::TRUE;

/// The tag of a mark that hides others. It stands for `(k x)` in a clause, so it takes one value.
pub const HIDING_TAG: u64 = super::word::NULL;

/// The tag of a bundle: a mark that stands for several captured ones, as a `rest` stands for
/// captured frames. Its payload is the node of the newest. No program can get hold of this value.
pub const BUNDLE_TAG: u64 = super::word::UNDEFINED;

/// The payload of a mark that an extended slice may share, if it is pushed straight onto it.
pub const MERGEABLE: u64 = super::word::TRUE;

/// A `rest`, or the frames of a slice, when there are none. It is the fixnum 0.
pub const NO_FRAMES: u64 = 0;

/// The word that ends a run of captured frames and leads to the `older` ones. Complementing makes
/// it negative, which no return address is, and complementing again undoes it.
pub const fn link(older: u64) -> u64 {
    !older
}

pub const fn is_link(word: u64) -> bool {
    (word as i64) < 0
}

/// A slice is one mark and the frames above it, as a procedure whose code extends it.
pub const SLICE_TAG: usize = PROCEDURE_CAPTURES;
pub const SLICE_PAYLOAD: usize = PROCEDURE_CAPTURES + 1;
pub const SLICE_FRAMES: usize = PROCEDURE_CAPTURES + 2;
pub const SLICE_WORDS: usize = PROCEDURE_CAPTURES + 3;

/// A jump, the continuation of a `call/cc`, begins as a slice does. Its code puts its frames back
/// above the top mark, if that is still the same. Otherwise it calls (detour jump packed).
pub const JUMP_DETOUR: usize = SLICE_WORDS;
pub const JUMP_WORDS: usize = SLICE_WORDS + 1;

// A node is one mark of a bundle. It is a vector, which `%node` makes of these fields in this order.
pub const NODE_TAG: usize = CONTENTS;
pub const NODE_PAYLOAD: usize = CONTENTS + 1;
/// The frames that this mark returns to.
pub const NODE_FRAMES: usize = CONTENTS + 2;
/// The node of the next older mark, or the base.
pub const NODE_NEXT: usize = CONTENTS + 3;
/// The slice of the bundle's oldest mark.
pub const NODE_BASE: usize = CONTENTS + 4;
/// The winders from this mark down to the base.
pub const NODE_WINDERS: usize = CONTENTS + 5;
/// What lookups from here have found in the bundle. No other field ever changes.
pub const NODE_CACHE: usize = CONTENTS + 6;

/// A wrapper is a procedure that calls another, and carries a label and data for the libraries.
/// Escapes, parameters and continuations that must do more than extend a slice are wrappers.
pub const WRAPPER_PROCEDURE: usize = PROCEDURE_CAPTURES;
pub const WRAPPER_LABEL: usize = PROCEDURE_CAPTURES + 1;
pub const WRAPPER_DATA: usize = PROCEDURE_CAPTURES + 2;
pub const WRAPPER_WORDS: usize = PROCEDURE_CAPTURES + 3;
