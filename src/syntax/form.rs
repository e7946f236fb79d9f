//! Code under expansion: data whose identifiers remember which use of a macro introduced them.

use std::hash::{Hash, Hasher};
use std::mem;
use std::rc::Rc;

use super::Result;
use super::budget::with_stack;
use super::scope::Scope;
use crate::datum::meter;
use crate::datum::{Datum, Diagnostic, Shape, Span, Symbol};

/// Two identifiers are equal when binding one would capture the other.
#[derive(Clone)]
pub enum Identifier {
    Written(Symbol),
    Renamed(Rc<Renaming>),
}

/// An identifier of a template, as introduced by one use of its macro. Unless the expansion binds
/// it, it means what `original` means in `scope`.
pub struct Renaming {
    pub original: Identifier,
    pub scope: Scope,
    name: Symbol,
    layers: usize,
    builtin: bool,
}

impl Identifier {
    pub fn rename(&self, scope: Scope, builtin: bool) -> Self {
        let (original, name, layers) = (self.clone(), self.name().clone(), self.layers() + 1);
        Self::Renamed(Rc::new(Renaming { original, scope, name, layers, builtin }))
    }

    pub fn name(&self) -> &Symbol {
        match self {
            Self::Written(name) => name,
            Self::Renamed(renaming) => &renaming.name,
        }
    }

    /// How many times it has been renamed.
    pub fn layers(&self) -> usize {
        match self {
            Self::Written(_) => 0,
            Self::Renamed(renaming) => renaming.layers,
        }
    }

    /// The name for a procedure bound to this. The temporaries of built-in macros give none, as
    /// they would mean nothing in a backtrace.
    pub fn procedure_name(&self) -> Option<&Symbol> {
        match self {
            Self::Renamed(renaming) if renaming.builtin => None,
            _ => Some(self.name()),
        }
    }
}

impl PartialEq for Identifier {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Written(left), Self::Written(right)) => left == right,
            (Self::Renamed(left), Self::Renamed(right)) => Rc::ptr_eq(left, right),
            _ => false,
        }
    }
}

impl Eq for Identifier {}

impl Hash for Identifier {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Written(name) => name.hash(state),
            Self::Renamed(renaming) => Rc::as_ptr(renaming).hash(state),
        }
    }
}

#[derive(Clone)]
pub struct Form(Rc<Node>);

struct Node {
    kind: Kind,
    span: Span,
    /// The `n` of `#n=`.
    label: Option<u32>,
}

#[derive(Clone)]
pub enum Kind {
    Identifier(Identifier),
    List(Vec<Form>),
    Dotted(Vec<Form>, Form),
    Vector(Vec<Form>),
    /// A datum with no parts, or a reference to a label around it.
    Atom(Shape),
}

impl Kind {
    pub fn has_parts(&self) -> bool {
        !matches!(self, Self::Identifier(_) | Self::Atom(_))
    }

    /// About what a node of this kind takes, without its parts.
    fn bytes(&self) -> usize {
        let extra = match self {
            Self::List(items) | Self::Dotted(items, _) | Self::Vector(items) => {
                size_of_val(&items[..])
            }
            Self::Identifier(Identifier::Renamed(_)) => size_of::<Renaming>(),
            _ => 0,
        };
        size_of::<Node>() + 32 + extra
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        meter::refund(self.kind.bytes());
        if self.kind.has_parts() {
            let parts = mem::replace(&mut self.kind, Kind::List(Vec::new()));
            with_stack(|| drop(parts));
        }
    }
}

impl Form {
    pub fn new(kind: Kind, span: &Span) -> Self {
        Self::with_label(kind, span, None)
    }

    fn with_label(kind: Kind, span: &Span, label: Option<u32>) -> Self {
        meter::charge(kind.bytes());
        Self(Rc::new(Node { kind, span: span.clone(), label }))
    }

    /// About what it would take if it shared no parts.
    pub fn bytes(&self) -> usize {
        let (mut pending, mut bytes) = (vec![self], 0);
        while let Some(form) = pending.pop() {
            bytes += form.kind().bytes();
            match form.kind() {
                Kind::List(items) | Kind::Vector(items) => pending.extend(items),
                Kind::Dotted(items, tail) => pending.extend(items.iter().chain([tail])),
                Kind::Identifier(identifier) => bytes += identifier.name().as_str().len(),
                Kind::Atom(shape) => bytes += shape.own_bytes(),
            }
        }
        bytes
    }

    /// Whether these are one node, and not merely alike.
    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// `(item ... . tail)`, in its simplest shape.
    pub fn join(mut items: Vec<Self>, tail: Option<Self>, span: &Span) -> Self {
        let Some(tail) = tail else { return Self::new(Kind::List(items), span) };
        if items.is_empty() {
            return tail;
        }
        let (more, end) = tail.parts();
        items.extend_from_slice(more);
        match end {
            Some(end) => Self::new(Kind::Dotted(items, end.clone()), span),
            None => Self::new(Kind::List(items), span),
        }
    }

    pub fn labelled(&self, label: u32) -> Self {
        Self::with_label(self.kind().clone(), self.span(), Some(label))
    }

    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub fn span(&self) -> &Span {
        &self.0.span
    }

    pub fn label(&self) -> Option<u32> {
        self.0.label
    }

    pub fn identifier(&self) -> Option<&Identifier> {
        if let Kind::Identifier(identifier) = self.kind() { Some(identifier) } else { None }
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Kind::List(items) = self.kind() { Some(items) } else { None }
    }

    /// The elements, and what ends them unless that is `()`. Any form but a list is all end.
    pub fn parts(&self) -> (&[Self], Option<&Self>) {
        match self.kind() {
            Kind::List(items) => (items, None),
            Kind::Dotted(items, tail) => (items, Some(tail)),
            _ => (&[], Some(self)),
        }
    }

    /// The identifier that this list starts with.
    pub fn head(&self) -> Option<&Identifier> {
        self.parts().0.first()?.identifier()
    }

    /// A proper list's head and its other elements, for declarations, whose words are not bindings.
    pub fn declaration(&self) -> Option<(&str, &[Self])> {
        Some((self.head()?.name().as_str(), &self.list()?[1..]))
    }

    pub fn expect_identifier(&self) -> Result<&Identifier> {
        self.identifier().ok_or_else(|| self.expected("an identifier"))
    }

    pub fn expect_list(&self, what: &str) -> Result<&[Self]> {
        self.list().ok_or_else(|| self.expected(what))
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.span(), message)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        self.error(format!("expected {what}, but found {}", self.sketch(2)))
    }

    /// The start of the written form, with at most `levels` of nesting.
    pub fn sketch(&self, levels: usize) -> String {
        const MOST_ELEMENTS: usize = 8;
        let elements = |items: &[Self]| {
            let shown = if levels == 0 { 0 } else { items.len().min(MOST_ELEMENTS) };
            let words = items[..shown].iter().map(|item| item.sketch(levels - 1));
            words.chain((shown < items.len()).then(|| "…".into())).collect::<Vec<_>>().join(" ")
        };
        match self.kind() {
            Kind::Identifier(identifier) => identifier.name().to_string(),
            Kind::List(items) => format!("({})", elements(items)),
            Kind::Dotted(..) if levels == 0 => "(…)".into(),
            Kind::Dotted(items, tail) => format!("({} . {})", elements(items), tail.sketch(0)),
            Kind::Vector(items) => format!("#({})", elements(items)),
            Kind::Atom(shape) => {
                Datum { shape: shape.clone(), span: self.span().clone() }.to_string()
            }
        }
    }
}

pub fn with_help(diagnostic: Diagnostic, help: impl Into<String>) -> Diagnostic {
    Diagnostic { help: Some(help.into()), ..diagnostic }
}
