//! Finds the definitions in a built-in file without reading them, which would dominate start-up.
//!
//! This rests on layout: each top-level form starts a line, and no other line starts with `(`.
//! Reading an excerpt reports a file that breaks the rule, and a test reads them all.

use std::ops::Range;

use super::Result;
use super::form::Form;
use crate::datum::{self, Diagnostic, Source};

/// The path and the text of an embedded file.
pub type File = (&'static str, &'static str);

/// One top-level form of a file, and the comments after it.
#[derive(Clone)]
pub struct Excerpt {
    file: &'static File,
    range: Range<usize>,
    lines_before: usize,
}

impl Excerpt {
    pub fn all_in(file: &'static File) -> Vec<Self> {
        let (_, text) = file;
        let mut excerpts = vec![Self { file, range: 0..text.len(), lines_before: 0 }];
        for (lines_before, (end, _)) in (1..).zip(text.match_indices('\n')) {
            let start = end + 1;
            if text[start..].starts_with('(') {
                excerpts.last_mut().expect("it starts with one").range.end = start;
                excerpts.push(Self { file, range: start..text.len(), lines_before });
            }
        }
        excerpts
    }

    /// The one name that it defines, if it is a `define` or a `define-syntax`.
    pub fn defined_name(&self) -> Option<&'static str> {
        let text = &self.file.1[self.range.clone()];
        let rest =
            text.strip_prefix("(define ").or_else(|| text.strip_prefix("(define-syntax "))?;
        rest.trim_start_matches([' ', '(']).split([' ', '\n', ')']).next()
    }

    /// None if it holds only comments.
    pub fn read(&self) -> Result<Option<Form>> {
        let (path, text) = *self.file;
        let source = Source::builtin(path, &text[self.range.clone()], self.lines_before);
        match &datum::read_all(&source)?[..] {
            [_, second, ..] => {
                Err(Diagnostic::new(&second.span, "a built-in definition must start a line"))
            }
            data => Ok(data.first().map(Form::from)),
        }
    }
}
