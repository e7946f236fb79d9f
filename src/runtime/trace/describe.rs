//! Short texts for values and marks. None takes longer for a larger value.

use super::Label;
use crate::datum::printer::{self, Look, Style, View};
use crate::layout::object::Kind;
use crate::layout::word::FRAMES_TAG;
use crate::runtime::{Contents, Node, Runtime, Slot, Value};

const GLIMPSE_BYTES: usize = 40;
const MOST_BUNDLED: usize = 4;

pub const BUNDLE: &str = "bundle";
pub const HANDLER: &str = "handler";
pub const PROGRAM: &str = "program";
pub const DEFAULT_PROMPT: &str = "default prompt";
pub const RESET: &str = "reset";
pub const WINDER: &str = "winder";

/// The marks whose tag is a list of this one symbol.
const ROLES: [&str; 12] = [
    PROGRAM,
    RESET,
    "reset0",
    "effects",
    WINDER,
    "cleanup",
    "winding",
    HANDLER,
    "revealed",
    "coroutine",
    "timeout",
    "cl-cont",
];

/// The start of a value as `write` prints it.
pub fn glimpse(runtime: &Runtime, value: Value) -> String {
    printer::abridged(&Glimpse(runtime), value, Style::Write, GLIMPSE_BYTES)
}

/// The runtime's view, with large atoms shortened and the library's hidden values named.
struct Glimpse<'a>(&'a Runtime);

impl View for Glimpse<'_> {
    type Node = Value;

    fn look(&self, value: Value) -> Look<'_, Value> {
        let is_long = |number: Value| {
            number.as_raw_words(Kind::Bignum).is_some_and(|words| words.len() > GLIMPSE_BYTES)
        };
        let parts = value.as_slots(Kind::Ratio).unwrap_or_default();
        if let Some(text) = value.as_string() {
            Look::String(text.iter().take(GLIMPSE_BYTES).map(|each| each.get()).collect())
        } else if let Some(bytes) = value.as_bytevector() {
            Look::Bytevector(bytes.iter().take(GLIMPSE_BYTES).map(|each| each.get()).collect())
        } else if let Some(name) = value.as_symbol().map(|symbol| self.0.heap.symbols.name(symbol))
        {
            Look::Symbol(&name[..name.ceil_char_boundary(2 * GLIMPSE_BYTES)])
        } else if is_long(value) || parts.iter().map(Slot::get).any(is_long) {
            Look::Opaque("long number".into())
        } else if value.tag() == FRAMES_TAG {
            Look::Opaque("frames".into())
        } else if value.kind() == Some(Kind::Box) {
            Look::Opaque("box".into())
        } else {
            self.0.look(value)
        }
    }

    fn child(&self, value: Value, index: usize) -> Option<Value> {
        match value.as_slots(Kind::Box) {
            Some(contents) => contents.get(index).map(Slot::get),
            None => self.0.child(value, index),
        }
    }

    /// The limit on length ends a cycle.
    fn identity(&self, _: Value) -> Option<usize> {
        None
    }
}

pub fn role(runtime: &Runtime, mark: Contents) -> &'static str {
    if mark.tag == Node::BUNDLE_TAG { BUNDLE } else { role_and_name(runtime, mark.tag).0 }
}

/// A bundle is named after its newest marks, the oldest of them first.
pub fn label(runtime: &Runtime, mark: Contents) -> Label {
    let label_of_tag = |tag| {
        let (role, name) = role_and_name(runtime, tag);
        Label { role, name: name.map(|name| glimpse(runtime, name)) }
    };
    if mark.tag != Node::BUNDLE_TAG {
        return label_of_tag(mark.tag);
    }
    let marks = mark.unbundled().take(MOST_BUNDLED + 1);
    let mut names = Vec::from_iter(marks.map(|each| label_of_tag(each.tag).to_string()));
    names.iter_mut().skip(MOST_BUNDLED).for_each(|name| *name = "...".into());
    names.reverse();
    Label { role: BUNDLE, name: Some(format!("({})", names.join(", "))) }
}

/// Tells a mark's purpose from the shape of its tag, as `scheme/core/` makes them.
fn role_and_name(runtime: &Runtime, tag: Value) -> (&'static str, Option<Value>) {
    let symbol = |value: Value| value.as_symbol().map(|symbol| runtime.heap.symbols.name(symbol));
    let sole_symbol =
        tag.as_pair().filter(|pair| pair.cdr() == Value::NULL).and_then(|pair| symbol(pair.car()));
    let (plain, named) = (|role| (role, None), |role, name| (role, Some(name)));
    if let Some(role) = ROLES.into_iter().find(|&role| sole_symbol == Some(role)) {
        return plain(role);
    }
    match (tag, runtime.describe_record(&tag)) {
        (Value::FALSE, _) => plain("join"),
        (Value::NULL, _) => plain("hiding"),
        _ if tag.as_fixnum().is_some() => plain("let/ec"),
        (_, Some(("escape", [name, _]))) => named("let/ec", name.get()),
        (_, Some(("parameter", []))) => plain("parameter"),
        (_, Some(("mark-key", [key]))) => named("key", key.get()),
        (_, Some(("prompt-tag", [name]))) => match name.get() {
            Value::FALSE => plain("prompt"),
            name if symbol(name) == Some("default") => plain(DEFAULT_PROMPT),
            name => named("prompt", name),
        },
        _ => named("prompt", tag),
    }
}
