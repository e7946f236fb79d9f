//! An image's procedures, sites and parts as bytes, for a file or for another thread.
//!
//! Backtraces compare sources and sites by identity, so each is written once, in a table, and
//! named by its index there.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{decode, encode};
use crate::datum::{Site, Source, Span, Symbol};
use crate::image::{Image, Part, Procedure};
use crate::layout::Arity;

#[derive(Default, Serialize, Deserialize)]
struct Tables<'a> {
    /// The name and the text of each of the user's files, and how many lines came before that text.
    #[serde(borrow)]
    sources: Vec<(&'a str, &'a str, usize)>,
    /// Each after those that it names.
    sites: Vec<PackedSite<'a>>,
    /// An offset in the code, and the site that returns there.
    returns: Vec<(u32, usize)>,
    procedures: Vec<PackedProcedure<'a>>,
    parts: Cow<'a, [Part]>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum PackedSpan {
    /// No message shows a place in Segue's own libraries.
    Builtin,
    Written {
        source: usize,
        start: u32,
        end: u32,
    },
}

#[derive(Serialize, Deserialize)]
enum PackedSite<'a> {
    Original { span: PackedSpan, procedure: Option<&'a str> },
    Unfolded { original: usize, caller: Option<usize>, is_tail: bool },
}

#[derive(Serialize, Deserialize)]
struct PackedProcedure<'a> {
    offset: u32,
    name: Option<&'a str>,
    span: Option<PackedSpan>,
    arities: Vec<(u32, Option<u32>)>,
}

#[derive(Default)]
struct Packer<'a> {
    tables: Tables<'a>,
    sources: FxHashMap<*const Source, usize>,
    sites: FxHashMap<*const (), usize>,
}

pub fn pack(image: &Image) -> Vec<u8> {
    let mut packer = Packer::default();
    let returns = image.sites.iter().map(|(offset, site)| (*offset, packer.site(site))).collect();
    let procedures = image.procedures.iter().map(|each| packer.procedure(each)).collect();
    encode(&Tables { returns, procedures, parts: image.parts[..].into(), ..packer.tables })
}

impl<'a> Packer<'a> {
    fn span(&mut self, Span { source, start, end }: &'a Span) -> PackedSpan {
        if source.builtin {
            return PackedSpan::Builtin;
        }
        let source = *self.sources.entry(Rc::as_ptr(source)).or_insert_with(|| {
            self.tables.sources.push((&source.name, &source.text, source.lines_before));
            self.tables.sources.len() - 1
        });
        PackedSpan::Written { source, start: *start, end: *end }
    }

    fn site(&mut self, site: &'a Site) -> usize {
        let is_new = |site: &&Site| !self.sites.contains_key(&site.identity());
        Vec::from_iter(site.chain().take_while(is_new))
            .into_iter()
            .rev()
            .for_each(|it| self.add_site(it));
        self.sites[&site.identity()]
    }

    /// Its caller has been added.
    fn add_site(&mut self, site: &'a Site) {
        let packed = if site.original().identity() == site.identity() {
            let procedure = site.procedure().map(Symbol::as_str);
            PackedSite::Original { span: self.span(site.span()), procedure }
        } else {
            PackedSite::Unfolded {
                original: self.site(site.original()),
                caller: site.chain().nth(1).map(|caller| self.sites[&caller.identity()]),
                is_tail: site.is_tail(),
            }
        };
        self.sites.insert(site.identity(), self.tables.sites.len());
        self.tables.sites.push(packed);
    }

    fn procedure(&mut self, procedure: &'a Procedure) -> PackedProcedure<'a> {
        PackedProcedure {
            offset: procedure.offset,
            name: procedure.name.as_ref().map(Symbol::as_str),
            span: procedure.span.as_ref().map(|span| self.span(span)),
            arities: procedure.arities.iter().map(|arity| (arity.least, arity.most)).collect(),
        }
    }
}

pub fn unpack(bytes: &[u8]) -> Option<Image> {
    let tables: Tables = decode(bytes)?;
    let source = |&(name, text, lines_before)| Source::continuing(name, text, lines_before);
    let sources: Vec<_> = tables.sources.iter().map(source).collect();
    let nowhere = Span::nowhere();
    let span_of = |packed| match packed {
        PackedSpan::Builtin => Some(nowhere.clone()),
        PackedSpan::Written { source, start, end } => {
            let source = sources.get(source)?;
            source.text.get(start as usize..end as usize)?;
            Some(Span { source: source.clone(), start, end })
        }
    };
    let mut sites: Vec<Site> = Vec::with_capacity(tables.sites.len());
    for packed in tables.sites {
        sites.push(match packed {
            PackedSite::Original { span, procedure } => {
                Site::new(span_of(span)?, procedure.map(Symbol::new))
            }
            PackedSite::Unfolded { original, caller, is_tail } => {
                let caller = if let Some(index) = caller { Some(sites.get(index)?) } else { None };
                sites.get(original)?.unfolded(caller, is_tail)
            }
        });
    }
    let procedures = tables.procedures.into_iter().map(|packed| {
        let PackedProcedure { offset, name, span, arities } = packed;
        let span = if let Some(span) = span { Some(span_of(span)?) } else { None };
        let arities = arities.into_iter().map(|(least, most)| Arity { least, most }).collect();
        Some(Procedure { offset, name: name.map(Symbol::new), span, arities })
    });
    let returns = tables.returns.iter().map(|&(at, site)| Some((at, sites.get(site)?.clone())));
    Some(Image {
        procedures: procedures.collect::<Option<_>>()?,
        sites: returns.collect::<Option<_>>()?,
        parts: tables.parts.into(),
        ..Image::default()
    })
}
