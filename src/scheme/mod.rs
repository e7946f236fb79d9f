//! The libraries that are written in Scheme, embedded in the binary.
//!
//! The library `(a b)` is the file `a/b.sld`. Most definitions are in `core/`, whose files make up
//! the internal library `(segue core)`; the public libraries choose names from it.
//!
//! `build.rs` reads every Scheme file under this folder and writes `SOURCES`, which holds their
//! texts and indexes. It fails at a syntax error, or at a top-level form that does not start a
//! line.
//!
//! Preemption pauses a computation only in the files that say `(declare pausable)`. Other files must
//! not call their procedures while they hold the place of a mark, or are half way through a change.

use crate::datum::reader::index::{File, TopLevelForm};

include!(concat!(env!("OUT_DIR"), "/libraries.rs"));
