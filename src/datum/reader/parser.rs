//! Joins tokens into data. What is still open sits on an explicit stack, so depth costs only
//! memory.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Token};
use crate::datum::Number;

/// A stretch of input, in whatever unit [`Input::position`] counts.
pub type Extent = Range<usize>;

/// A supply of characters. The reader looks one ahead, and never past the delimiter of a datum.
///
/// An input that can fail should end early, and remember why.
pub trait Input {
    fn peek(&mut self) -> Option<char>;
    /// Consumes the character that `peek` has just returned.
    fn advance(&mut self, peeked: char);
    fn position(&self) -> usize;

    /// The number that `word` spells, if it looks like one. That may take long, so an input that
    /// can be interrupted has its own way.
    #[inline]
    fn number(&mut self, word: &str) -> Result<Option<Number>, String> {
        Number::parse(word, 10).map_err(|error| error.to_string())
    }
}

impl<I: Input + ?Sized> Input for &mut I {
    fn peek(&mut self) -> Option<char> {
        I::peek(self)
    }

    fn advance(&mut self, peeked: char) {
        I::advance(self, peeked);
    }

    fn position(&self) -> usize {
        I::position(self)
    }

    fn number(&mut self, word: &str) -> Result<Option<Number>, String> {
        I::number(self, word)
    }
}

/// A datum with no other datum inside.
#[derive(Debug)]
pub enum Atom<'a> {
    Boolean(bool),
    Number(Number),
    Character(char),
    String(&'a str),
    Symbol(&'a str),
    Bytevector(&'a [u8]),
}

pub type Built<B> = Result<<B as Builder>::Value, <B as Builder>::Error>;

/// Makes data, children before their parents.
pub trait Builder {
    type Value: Clone;
    type Error: From<ReadError>;
    const MAX_DEPTH: usize;

    fn atom(&mut self, atom: Atom<'_>, at: Extent) -> Built<Self>;
    fn list(&mut self, items: Items<Self>, tail: Option<Self::Value>, at: Extent) -> Built<Self>;
    fn vector(&mut self, items: Items<Self>, at: Extent) -> Built<Self>;
    /// `#label=value`
    fn labelled(&mut self, label: u32, value: Self::Value, at: Extent) -> Built<Self>;
    /// `#label#`. In a cycle there is no `target` yet: a later call of `labelled` brings it.
    fn reference(&mut self, label: u32, target: Option<&Self::Value>, at: Extent) -> Built<Self>;

    /// Fails if what has been built, and the reader's own `scratch` bytes, are too much.
    fn check_memory(&self, _scratch: usize) -> Result<(), Self::Error> {
        Ok(())
    }
}

const TOKENS_BETWEEN_CHECKS: usize = 64;

pub type Items<'a, B> = std::vec::Drain<'a, <B as Builder>::Value>;

#[derive(Debug)]
pub struct ReadError {
    pub message: String,
    pub at: Extent,
    /// The input ended too soon, so more of it might mend this.
    pub incomplete: bool,
}

impl ReadError {
    pub(super) fn new(at: Extent, message: impl Into<String>) -> Self {
        Self { message: message.into(), at, incomplete: false }
    }

    pub(super) fn incomplete(at: Extent, message: impl Into<String>) -> Self {
        Self { incomplete: true, ..Self::new(at, message) }
    }
}

/// Something that has begun, and waits for data.
struct Open {
    form: Form,
    opener: Extent,
    /// Where its items start in `Reader::items`.
    base: usize,
}

pub(super) enum Form {
    List {
        closer: char,
        dot: Dot,
    },
    Vector,
    Abbreviation(&'static str),
    Label(u32),
    /// `#;`. The labels of the datum that it hides go with that datum.
    Comment {
        labels_before: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dot {
    Unseen,
    WantsTail,
    HasTail,
}

pub struct Reader<I, B: Builder> {
    lexer: Lexer<I>,
    builder: B,
    open: Vec<Open>,
    /// The finished items of every open list and vector, end to end.
    items: Vec<B::Value>,
    labels: FxHashMap<u32, Option<B::Value>>,
    labels_in_order: Vec<u32>,
}

impl<I: Input, B: Builder> Reader<I, B> {
    pub fn new(input: I, builder: B, fold_case: bool) -> Self {
        Self {
            lexer: Lexer::new(input, fold_case),
            builder,
            open: Vec::new(),
            items: Vec::new(),
            labels: FxHashMap::default(),
            labels_in_order: Vec::new(),
        }
    }

    /// Whether `#!fold-case` is in force. A port remembers this from one `read` to the next.
    pub fn folds_case(&self) -> bool {
        self.lexer.fold_case
    }

    pub fn into_builder(self) -> B {
        self.builder
    }

    /// The next datum, or none at the end of the input. An error ends the reader's use.
    pub fn read(&mut self) -> Result<Option<B::Value>, B::Error> {
        self.forget_labels(0);
        let mut tokens = 0_usize;
        loop {
            tokens += 1;
            if tokens.is_multiple_of(TOKENS_BETWEEN_CHECKS) {
                self.builder.check_memory(self.scratch_bytes())?;
            }
            let (token, at) = self.lexer.token()?;
            let end = at.end;
            let (value, at) = match token {
                Token::Atom(atom) => (self.builder.atom(atom, at.clone())?, at),
                Token::Reference(label) => (self.reference(label, at.clone())?, at),
                Token::Close(closer) => self.close(closer, at)?,
                Token::Open(form) => {
                    self.begin(form, at)?;
                    continue;
                }
                Token::Dot => {
                    self.dot(at)?;
                    continue;
                }
                Token::End => return self.unfinished().map_or(Ok(None), |error| Err(error.into())),
            };
            if let Some(datum) = self.deliver(value, at.start..end)? {
                return Ok(Some(datum));
            }
        }
    }

    fn scratch_bytes(&self) -> usize {
        size_of_val(&self.open[..])
            + size_of_val(&self.items[..])
            + self.labels.capacity() * size_of::<(u32, Option<B::Value>)>()
    }

    fn begin(&mut self, mut form: Form, opener: Extent) -> Result<(), ReadError> {
        if self.open.len() >= B::MAX_DEPTH {
            let message = format!("this is nested more than {} levels deep", B::MAX_DEPTH);
            return Err(ReadError::new(opener, message));
        }
        match &mut form {
            Form::Label(label) => {
                if self.labels.insert(*label, None).is_some() {
                    return Err(ReadError::new(opener, format!("`#{label}=` is defined twice")));
                }
                self.labels_in_order.push(*label);
            }
            Form::Comment { labels_before } => *labels_before = self.labels_in_order.len(),
            _ => {}
        }
        self.open.push(Open { form, opener, base: self.items.len() });
        Ok(())
    }

    fn dot(&mut self, at: Extent) -> Result<(), ReadError> {
        match self.open.last_mut() {
            Some(Open { form: Form::List { dot: dot @ Dot::Unseen, .. }, base, .. })
                if self.items.len() > *base =>
            {
                *dot = Dot::WantsTail;
                Ok(())
            }
            _ => Err(ReadError::new(at, "unexpected `.`: it belongs before the tail of a list")),
        }
    }

    fn close(&mut self, found: char, at: Extent) -> Result<(B::Value, Extent), B::Error> {
        let complain = |message: String| Err(ReadError::new(at.clone(), message).into());
        let Some(Open { form, opener, base }) = self.open.pop() else {
            return complain(format!("unexpected `{found}`: there is no list to close"));
        };
        let whole = opener.start..at.end;
        let value = match form {
            Form::List { dot: Dot::WantsTail, .. } => {
                return complain(format!("expected a datum after `.`, but found `{found}`"));
            }
            Form::List { closer, dot } if closer == found => {
                let tail = if dot == Dot::HasTail { self.items.pop() } else { None };
                self.builder.list(self.items.drain(base..), tail, whole.clone())?
            }
            Form::List { closer, .. } => {
                return complain(format!(
                    "expected `{closer}` to close the list, but found `{found}`"
                ));
            }
            Form::Vector if found == ')' => {
                self.builder.vector(self.items.drain(base..), whole.clone())?
            }
            Form::Vector => {
                return complain(format!("expected `)` to close the vector, but found `{found}`"));
            }
            _ => return complain(format!("expected a datum, but found `{found}`")),
        };
        Ok((value, whole))
    }

    fn reference(&mut self, label: u32, at: Extent) -> Built<B> {
        let Some(target) = self.labels.get(&label) else {
            let message = format!("`#{label}#` has no `#{label}=` before it");
            return Err(ReadError::new(at, message).into());
        };
        let mut pending_labels = self.open.iter().rev().map_while(|open| match open.form {
            Form::Label(label) => Some(label),
            _ => None,
        });
        if pending_labels.any(|pending| pending == label) {
            return Err(ReadError::new(at, format!("`#{label}=` labels nothing but itself")).into());
        }
        self.builder.reference(label, target.as_ref(), at)
    }

    /// Hands a finished datum to whatever waits for it, and returns it if nothing does.
    fn deliver(
        &mut self,
        mut value: B::Value,
        mut at: Extent,
    ) -> Result<Option<B::Value>, B::Error> {
        while let Some(Open { form, opener, base }) = self.open.last_mut() {
            let whole = opener.start..at.end;
            match *form {
                Form::List { dot: Dot::HasTail, .. } => {
                    let message = "expected the list to end: only one datum may follow `.`";
                    return Err(ReadError::new(at, message).into());
                }
                Form::List { dot: ref mut dot @ Dot::WantsTail, .. } => {
                    *dot = Dot::HasTail;
                    self.items.push(value);
                    return Ok(None);
                }
                Form::List { .. } | Form::Vector => {
                    self.items.push(value);
                    return Ok(None);
                }
                Form::Comment { labels_before } => {
                    self.forget_labels(labels_before);
                    self.open.pop();
                    return Ok(None);
                }
                Form::Abbreviation(keyword) => {
                    let keyword = self.builder.atom(Atom::Symbol(keyword), opener.clone())?;
                    self.items.extend([keyword, value]);
                    value = self.builder.list(self.items.drain(*base..), None, whole.clone())?;
                }
                Form::Label(label) => {
                    value = self.builder.labelled(label, value, whole.clone())?;
                    self.labels.insert(label, Some(value.clone()));
                }
            }
            at = whole;
            self.open.pop();
        }
        Ok(Some(value))
    }

    fn forget_labels(&mut self, keep: usize) {
        for label in self.labels_in_order.drain(keep..) {
            self.labels.remove(&label);
        }
    }

    /// What is wrong with the input ending here, if anything.
    fn unfinished(&self) -> Option<ReadError> {
        let Open { form, opener, .. } = self.open.last()?;
        let message = match form {
            Form::List { closer, .. } => &format!("this list is never closed: missing `{closer}`"),
            Form::Vector => "this vector is never closed: missing `)`",
            _ => "expected a datum after this, but the input ends",
        };
        Some(ReadError::incomplete(opener.clone(), message))
    }
}
