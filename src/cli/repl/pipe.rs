//! Entries from a pipe or a file. It reads no line before it must, so that an entry's own
//! `(read-line)` gets the next one.

use std::io::{self, BufRead};
use std::rc::Rc;

use super::is_incomplete;
use crate::cli::{Outcome, STANDARD_INPUT, report, unreadable};
use crate::datum::reader::{Atom, Builder, Built, Extent, Input, Items, ReadError, Reader};
use crate::datum::{Datum, Diagnostic, Source, Span};
use crate::runtime::Patient;

#[derive(Default)]
pub struct Pipe {
    lines_read: usize,
}

impl Pipe {
    /// The next entry, unless the input has ended. The inner error is for one that is not text.
    pub fn entry(&mut self, lines_read_by_program: usize) -> Outcome<Option<Outcome<Rc<Source>>>> {
        let lines_before = self.lines_read + lines_read_by_program;
        let mut lines = Lines::default();
        lines.fetch();
        while !lines.ended && is_incomplete(&lines.text) {
            lines.finish_datum();
        }
        if let Some(cause) = lines.failure {
            return Err(unreadable(STANDARD_INPUT, cause));
        }
        self.lines_read += lines.count;
        let source = Source::continuing(STANDARD_INPUT, lines.text, lines_before);
        Ok((lines.count > 0).then(|| match lines.malformed_at {
            None => Ok(source),
            Some(at) => {
                let span = Span { source, start: at as u32, end: at as u32 };
                Err(report::rejection(Diagnostic::new(&span, "this is not valid UTF-8 text")))
            }
        }))
    }
}

/// The text of an entry, which grows by a line whenever a reader reaches its end.
#[derive(Default)]
struct Lines {
    text: String,
    count: usize,
    position: usize,
    ended: bool,
    malformed_at: Option<usize>,
    failure: Option<io::Error>,
}

impl Lines {
    fn fetch(&mut self) {
        let mut line = Vec::new();
        self.failure = Patient(io::stdin().lock()).read_until(b'\n', &mut line).err();
        self.ended = self.failure.is_some() || !line.ends_with(b"\n");
        self.count += usize::from(!line.is_empty());
        let mark = if self.text.is_empty() { "\u{feff}" } else { "" };
        let line = line.strip_prefix(mark.as_bytes()).unwrap_or(&line);
        if let Err(fault) = str::from_utf8(line) {
            self.malformed_at.get_or_insert(self.text.len() + fault.valid_up_to());
        }
        self.text += &String::from_utf8_lossy(line);
    }

    /// Fetches up to the end of the datum that is open. Reading everything again after each line
    /// would take quadratic time.
    fn finish_datum(&mut self) {
        let count = self.count;
        self.position = 0;
        while self.count == count
            && matches!(Reader::new(&mut *self, Skip, true).read(), Ok(Some(())))
        {}
        // However that ended, the caller's loop must advance.
        if self.count == count && !self.ended {
            self.fetch();
        }
    }
}

impl Input for Lines {
    fn peek(&mut self) -> Option<char> {
        if self.position == self.text.len() && !self.ended {
            self.fetch();
        }
        self.text[self.position..].chars().next()
    }

    fn advance(&mut self, peeked: char) {
        self.position += peeked.len_utf8();
    }

    fn position(&self) -> usize {
        self.position
    }
}

/// Builds nothing.
struct Skip;

impl Builder for Skip {
    type Value = ();
    type Error = ReadError;
    const MAX_DEPTH: usize = Datum::MAX_DEPTH;

    fn atom(&mut self, _: Atom<'_>, _: Extent) -> Built<Self> {
        Ok(())
    }

    fn list(&mut self, _: Items<Self>, _: Option<()>, _: Extent) -> Built<Self> {
        Ok(())
    }

    fn vector(&mut self, _: Items<Self>, _: Extent) -> Built<Self> {
        Ok(())
    }

    fn labelled(&mut self, _: u32, (): (), _: Extent) -> Built<Self> {
        Ok(())
    }

    fn reference(&mut self, _: u32, _: Option<&()>, _: Extent) -> Built<Self> {
        Ok(())
    }
}
