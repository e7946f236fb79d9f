//! A port, and the window on its buffer through which compiled code reads and writes.
//!
//! ```text
//! in memory   [header][window][state][position][limit][bytes][folds case?]
//!                ^-------'                                `---> a bytevector
//!
//! a stream    [header][window][resource]
//!                        `---> [ ... ][ ... ][state][position][limit][bytes]     in Rust's memory
//! ```
//!
//! Text is UTF-8. Compiled code may take or put a byte at the position while that is below the
//! limit, and leaves all else to Rust.

use super::word::TAG_BITS;

/// Without its tag, if it has one, this is the address from which the window's fields are numbered.
pub const WINDOW: usize = 1;
pub const STREAM: usize = 2;

/// This, the position and the limit are fixnums.
pub const STATE: usize = 2;
pub const POSITION: usize = 3;
pub const LIMIT: usize = 4;
/// A bytevector, or an address that is as far before the bytes as a bytevector would be.
pub const BYTES: usize = 5;
pub const FOLDS_CASE: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Textual,
    Binary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    pub content: Content,
    pub is_input: bool,
    pub is_open: bool,
}

impl State {
    pub const fn reading(content: Content) -> Self {
        Self { content, is_input: true, is_open: true }
    }

    pub const fn writing(content: Content) -> Self {
        Self { content, is_input: false, is_open: true }
    }

    #[inline]
    pub const fn word(self) -> u64 {
        (self.content as u64 | (self.is_input as u64) << 1 | (self.is_open as u64) << 2) << TAG_BITS
    }

    #[inline]
    pub const fn from_word(word: u64) -> Self {
        let bits = word >> TAG_BITS;
        let content = if bits & 1 == 0 { Content::Textual } else { Content::Binary };
        Self { content, is_input: bits & 2 != 0, is_open: bits & 4 != 0 }
    }
}
