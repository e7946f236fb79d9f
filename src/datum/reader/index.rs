//! What the build script learns by reading a built-in file, so that the expander can read only the
//! forms that it needs. `scheme/indexing` makes these.

use std::ops::Range;

/// One of Segue's own Scheme files.
#[derive(Clone, Copy)]
pub struct File {
    /// Relative to `src/scheme`.
    pub path: &'static str,
    pub text: &'static str,
    pub forms: &'static [TopLevelForm],
    /// Every `name` in a `(set! name ...)`, even one that is local, quoted or in a template.
    pub assigned: &'static [&'static str],
    /// It has the form `(declare pausable)`, which is not among `forms`.
    pub is_pausable: bool,
}

/// Holds ranges of the file's text and no pointers, which every process would have to relocate.
#[derive(Debug)]
pub struct TopLevelForm {
    /// Starts a line, so the columns within it are those of the file.
    pub range: Range<usize>,
    pub lines_before: usize,
    /// The one name that a `define` or a `define-syntax` defines, if it is written without bars.
    pub name: Option<Range<usize>>,
}
