//! Reads a built-in file to make its index. The expander's tests include this too.

use std::collections::BTreeSet;

use crate::datum::reader::index::{File, TopLevelForm};
use crate::datum::reader::{Atom, Builder, Built, Extent, Items, ReadError, Reader, Text};

/// Leaks the tables that it makes. An error is `path:line:column: message`.
pub fn index(path: &'static str, text: &'static str) -> Result<File, String> {
    let complaint = |at: usize, message: &str| {
        let lines = text[..at].split('\n');
        let (line, before) = (1..).zip(lines).last().expect("`split` gives at least one");
        format!("{path}:{line}:{}: {message}", before.chars().count() + 1)
    };
    let (mut forms, mut assigned, mut is_pausable) = (Vec::new(), BTreeSet::new(), false);
    let mut reader = Reader::new(Text::new(text), Outlines, false);
    while let Some(form) = reader.read().map_err(|it| complaint(it.at.start, &it.message))? {
        let before = &text[..form.at.start];
        // Each form is read again alone, with no record of its column or of earlier directives.
        if !before.is_empty() && !before.ends_with('\n') {
            return Err(complaint(form.at.start, "a built-in definition must start a line"));
        }
        if reader.folds_case() {
            return Err(complaint(form.at.start, "a built-in file may not use `#!fold-case`"));
        }
        if matches!(form.keyword_and_target(), Some(("declare", it)) if it.symbol() == Some("pausable"))
        {
            is_pausable = true;
            continue;
        }
        form.find_assigned(&mut assigned);
        let name = form.defined_name().filter(|name| name.symbol() == text.get(name.at.clone()));
        forms.push(TopLevelForm {
            range: form.at.clone(),
            lines_before: before.matches('\n').count(),
            name: name.map(|name| name.at.clone()),
        });
    }
    let assigned: Vec<_> = assigned.into_iter().map(|name| &*name.leak()).collect();
    Ok(File { path, text, forms: forms.leak(), assigned: assigned.leak(), is_pausable })
}

/// The symbols of a datum, and how they nest.
#[derive(Clone)]
struct Outline {
    shape: Shape,
    at: Extent,
}

#[derive(Clone)]
enum Shape {
    Symbol(String),
    /// The tail of an improper list counts as its last item.
    List(Vec<Outline>),
    Vector(Vec<Outline>),
    Other,
}

impl Outline {
    fn symbol(&self) -> Option<&str> {
        if let Shape::Symbol(name) = &self.shape { Some(name) } else { None }
    }

    /// The first two items of a list that starts with a symbol.
    fn keyword_and_target(&self) -> Option<(&str, &Self)> {
        let Shape::List(items) = &self.shape else { return None };
        Some((items.first()?.symbol()?, items.get(1)?))
    }

    fn defined_name(&self) -> Option<&Self> {
        let ("define" | "define-syntax", mut target) = self.keyword_and_target()? else {
            return None;
        };
        while let Shape::List(header) = &target.shape {
            target = header.first()?;
        }
        Some(target)
    }

    /// Walks the finished datum, because a builder also sees the data that `#;` comments out.
    fn find_assigned(&self, names: &mut BTreeSet<String>) {
        if let Some(("set!", target)) = self.keyword_and_target() {
            names.extend(target.symbol().map(str::to_owned));
        }
        if let Shape::List(items) | Shape::Vector(items) = &self.shape {
            items.iter().for_each(|item| item.find_assigned(names));
        }
    }
}

struct Outlines;

impl Builder for Outlines {
    type Value = Outline;
    type Error = ReadError;
    /// Outlines are walked by recursion.
    const MAX_DEPTH: usize = 1000;

    fn atom(&mut self, atom: Atom<'_>, at: Extent) -> Built<Self> {
        let shape = match atom {
            Atom::Symbol(name) => Shape::Symbol(name.to_owned()),
            _ => Shape::Other,
        };
        Ok(Outline { shape, at })
    }

    fn list(&mut self, items: Items<Self>, tail: Option<Outline>, at: Extent) -> Built<Self> {
        let mut items: Vec<_> = items.collect();
        match tail {
            Some(Outline { shape: Shape::List(rest), .. }) => items.extend(rest),
            _ => items.extend(tail),
        }
        Ok(Outline { shape: Shape::List(items), at })
    }

    fn vector(&mut self, items: Items<Self>, at: Extent) -> Built<Self> {
        Ok(Outline { shape: Shape::Vector(items.collect()), at })
    }

    fn labelled(&mut self, _: u32, value: Outline, at: Extent) -> Built<Self> {
        Ok(Outline { at, ..value })
    }

    fn reference(&mut self, _: u32, _: Option<&Outline>, at: Extent) -> Built<Self> {
        Ok(Outline { shape: Shape::Other, at })
    }
}
