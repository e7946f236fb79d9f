//! The printer: from data to text that the reader takes back.
//!
//! It sees data through a [`View`], so source trees and heap values share it. What remains to be
//! printed sits on an explicit stack, so depth costs only memory.

mod atoms;
mod pretty;
mod sharing;
#[cfg(test)]
mod tests;
mod tree;

use std::borrow::Cow;
use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use super::Number;
pub use pretty::pretty;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Strings, characters and symbols as they are, and labels on cycles.
    Display,
    /// What reads back, with labels on cycles. This serves `write-simple` too, which differs only
    /// in being allowed never to finish.
    Write,
    /// What reads back, with labels on everything that appears twice.
    Shared,
}

/// The outermost layer of a datum.
pub enum Look<'a, Node> {
    Boolean(bool),
    Number(Number),
    Character(char),
    String(Cow<'a, str>),
    Symbol(&'a str),
    Bytevector(Cow<'a, [u8]>),
    Null,
    Pair(Node, Node),
    Vector,
    /// `#<description child ...>`, for something with no written form.
    Opaque(Cow<'a, str>),
    /// A label that was written in source text, and a use of one.
    Labelled(u32, Node),
    Reference(u32),
}

pub trait View {
    type Node: Copy;

    fn look(&self, node: Self::Node) -> Look<'_, Self::Node>;
    /// The elements of a vector, the fields of something opaque, or the car and then the cdr.
    fn child(&self, node: Self::Node, index: usize) -> Option<Self::Node>;
    /// What tells this object from all others, if it can be shared and that is worth a label.
    fn identity(&self, node: Self::Node) -> Option<usize>;
}

/// Prints `root`. Only `out` can fail, and that stops the printer.
pub fn print<V: View>(view: &V, root: V::Node, style: Style, out: &mut dyn Write) -> fmt::Result {
    Printer::new(view, root, style, usize::MAX).run(out)
}

/// `root` as text, cut off with `...` after `limit` bytes. The time taken is limited likewise.
pub fn abridged<V: View>(view: &V, root: V::Node, style: Style, limit: usize) -> String {
    let mut out = Limited { text: String::new(), limit };
    if Printer::new(view, root, style, limit).run(&mut out).is_err() {
        out.text.push_str("...");
    }
    out.text
}

/// The identities of enough objects under `root` that every cycle passes through one.
pub fn cycle_entries<V: View>(view: &V, root: V::Node) -> Vec<usize> {
    sharing::needing_labels(view, root, false, usize::MAX)
}

struct Limited {
    text: String,
    limit: usize,
}

impl Write for Limited {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fitting = text.floor_char_boundary(self.limit - self.text.len());
        self.text.push_str(&text[..fitting]);
        if fitting == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

enum Task<Node> {
    Datum(Node),
    /// The rest of a list whose first element is out.
    Tail(Node),
    Children {
        parent: Node,
        next: usize,
        separator: &'static str,
        closer: char,
    },
    CloseList,
}

struct Printer<'a, V: View> {
    view: &'a V,
    style: Style,
    limit: usize,
    tasks: Vec<Task<V::Node>>,
    /// The objects that need a label, which each gets when it is first printed.
    labels: FxHashMap<usize, Option<usize>>,
    labels_used: usize,
}

impl<'a, V: View> Printer<'a, V> {
    fn new(view: &'a V, root: V::Node, style: Style, limit: usize) -> Self {
        let labelled = sharing::needing_labels(view, root, style == Style::Shared, limit);
        let labels = labelled.into_iter().map(|identity| (identity, None)).collect();
        Self { view, style, limit, tasks: vec![Task::Datum(root)], labels, labels_used: 0 }
    }

    fn run(mut self, out: &mut dyn Write) -> fmt::Result {
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Datum(node) => self.datum(node, out)?,
                Task::Tail(node) => self.tail(node, out)?,
                Task::CloseList => out.write_char(')')?,
                Task::Children { parent, next, separator, closer } => {
                    let Some(child) = self.view.child(parent, next) else {
                        out.write_char(closer)?;
                        continue;
                    };
                    out.write_str(separator)?;
                    let rest = Task::Children { parent, next: next + 1, separator: " ", closer };
                    self.tasks.extend([rest, Task::Datum(child)]);
                }
            }
        }
        Ok(())
    }

    fn datum(&mut self, node: V::Node, out: &mut dyn Write) -> fmt::Result {
        match self.view.identity(node).and_then(|identity| self.labels.get_mut(&identity)) {
            Some(Some(label)) => return write!(out, "#{label}#"),
            Some(unused) => {
                write!(out, "#{}=", unused.insert(self.labels_used))?;
                self.labels_used += 1;
            }
            None => {}
        }
        let raw = self.style == Style::Display;
        let children =
            |separator, closer| Task::Children { parent: node, next: 0, separator, closer };
        match self.view.look(node) {
            Look::Boolean(value) => out.write_str(if value { "#t" } else { "#f" }),
            // Finding the leading digits of a huge number takes as long as finding them all.
            Look::Number(number) if number.bits() / 64 > self.limit => {
                write!(out, "#<number of {} bits>", number.bits())
            }
            Look::Number(number) => write!(out, "{number}"),
            Look::Character(character) if raw => out.write_char(character),
            Look::Character(character) => atoms::character(character, out),
            Look::String(text) if raw => out.write_str(&text),
            Look::String(text) => atoms::quoted(&text, '"', out),
            Look::Symbol(name) if raw => out.write_str(name),
            Look::Symbol(name) => atoms::symbol(name, out),
            Look::Bytevector(bytes) => atoms::bytevector(&bytes, out),
            Look::Null => out.write_str("()"),
            Look::Pair(car, cdr) => {
                self.tasks.extend([Task::Tail(cdr), Task::Datum(car)]);
                out.write_char('(')
            }
            Look::Vector => {
                self.tasks.push(children("", ')'));
                out.write_str("#(")
            }
            Look::Opaque(description) => {
                self.tasks.push(children(" ", '>'));
                write!(out, "#<{description}")
            }
            Look::Labelled(label, inner) => {
                self.tasks.push(Task::Datum(inner));
                write!(out, "#{label}=")
            }
            Look::Reference(label) => write!(out, "#{label}#"),
        }
    }

    fn tail(&mut self, node: V::Node, out: &mut dyn Write) -> fmt::Result {
        let identity = self.view.identity(node);
        let labelled = identity.is_some_and(|identity| self.labels.contains_key(&identity));
        match self.view.look(node) {
            Look::Null => out.write_char(')'),
            Look::Pair(car, cdr) if !labelled => {
                self.tasks.extend([Task::Tail(cdr), Task::Datum(car)]);
                out.write_char(' ')
            }
            _ => {
                self.tasks.extend([Task::CloseList, Task::Datum(node)]);
                out.write_str(" . ")
            }
        }
    }
}
