//! The reader: from characters to data, by the lexical syntax of R7RS section 7.1.
//!
//! It takes from any [`Input`] and gives to any [`Builder`], so source files, run-time `read` and
//! the build script share it. The build script includes every file here but `trees`, so the others
//! may use only the part of `datum` that `scheme/indexing/datum.rs` supplies.

pub mod index;
mod lexer;
pub(super) mod numeral;
mod parser;
#[cfg(test)]
mod tests;
mod text;
mod trees;

pub use parser::{Atom, Builder, Built, Extent, Input, Items, ReadError, Reader};
#[cfg(any(test, feature = "fuzzing"))]
pub use text::Text;
pub use trees::{read_all, read_all_folded};
