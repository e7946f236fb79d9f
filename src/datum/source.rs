//! Source texts, places in them, and complaints about those places.

use std::cell::OnceCell;
use std::fmt;
use std::rc::Rc;

/// The text of one file, REPL entry or `eval`.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// Part of Segue's own libraries. Errors point past these, at the user's code.
    pub builtin: bool,
    /// A computation may be paused at its calls. That is false of the libraries that hold the address
    /// of a mark, or have structures of their own.
    pub is_pausable: bool,
    /// How many lines of the same stream came before this text.
    pub lines_before: usize,
    line_starts: OnceCell<Vec<u32>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Rc<Self> {
        Self::continuing(name, text, 0)
    }

    /// A later part of a stream, such as an entry of the REPL.
    pub fn continuing(
        name: impl Into<String>,
        text: impl Into<String>,
        lines_before: usize,
    ) -> Rc<Self> {
        Rc::new(Self::create(name.into(), text.into(), lines_before))
    }

    pub fn builtin(name: &str, text: &str, lines_before: usize, is_pausable: bool) -> Rc<Self> {
        let source = Self::create(name.into(), text.into(), lines_before);
        Rc::new(Self { builtin: true, is_pausable, ..source })
    }

    fn create(name: String, text: String, lines_before: usize) -> Self {
        let line_starts = OnceCell::new();
        Self { name, text, builtin: false, is_pausable: true, lines_before, line_starts }
    }

    /// Code that is given to `eval` counts as `builtin` too, since it has no text to point at.
    pub fn is_library(&self) -> bool {
        self.builtin && !self.text.is_empty()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let ends = self.text.match_indices(['\n', '\r']).map(|(at, _)| at);
            let ends = ends.filter(|&at| !self.text[at..].starts_with("\r\n"));
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }
}

/// The source that a file's bytes spell, in UTF-8 or in UTF-16 with a byte order mark.
pub fn decode(name: impl Into<String>, bytes: &[u8]) -> Result<Rc<Source>, Diagnostic> {
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(room.expect("a text in memory is not that long"));
    let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
    if result == encoding_rs::DecoderResult::InputEmpty {
        return Ok(Source::new(name, text));
    }
    let start = text.len() as u32;
    text.push(char::REPLACEMENT_CHARACTER);
    let span = Span { source: Source::new(name, text), start, end: start };
    Err(Diagnostic::new(&span, format!("this is not valid {} text", decoder.encoding().name())))
}

/// A range of bytes in a source.
#[derive(Clone)]
pub struct Span {
    pub source: Rc<Source>,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// For what has no place in any file.
    pub fn nowhere() -> Self {
        Self { source: Source::builtin("", "", 0, false), start: 0, end: 0 }
    }

    /// Whether `inner` lies within this span, and is not all of it.
    pub fn encloses(&self, inner: &Self) -> bool {
        Rc::ptr_eq(&self.source, &inner.source) && self.start < inner.start && inner.end <= self.end
    }

    pub fn contains(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.source, &other.source)
            && self.start <= other.start
            && other.end <= self.end
    }

    /// The line and the column of the start, in characters, both from 1.
    pub fn line_and_column(&self) -> (usize, usize) {
        let (line, before, _) = self.first_line();
        (line, before.chars().count() + 1)
    }

    /// The number of the line where this starts, and that line's text before and from the start.
    pub fn first_line(&self) -> (usize, &str, &str) {
        let starts = self.source.line_starts();
        let line = starts.partition_point(|&start| start <= self.start);
        let end = starts.get(line).map_or(self.source.text.len(), |&next| next as usize);
        let before = &self.source.text[starts[line - 1] as usize..self.start as usize];
        let rest = self.source.text[self.start as usize..end].trim_end_matches(['\r', '\n']);
        (self.source.lines_before + line, before, rest)
    }

    /// As much of this as lies on its first line.
    pub fn opening(&self) -> &str {
        let (_, _, rest) = self.first_line();
        &rest[..rest.len().min((self.end - self.start) as usize)]
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = self.line_and_column();
        write!(f, "{}:{line}:{column}", self.source.name)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What is wrong with a piece of source, and perhaps how to mend it.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    pub span: Span,
    pub help: Option<String>,
    /// The text ended in the middle of a datum, so a REPL should ask for another line.
    pub incomplete: bool,
}

impl Diagnostic {
    pub fn new(span: &Span, message: impl Into<String>) -> Self {
        Self { message: message.into(), span: span.clone(), help: None, incomplete: false }
    }
}
