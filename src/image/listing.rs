//! Machine code as annotated text, for `segue dump --stage asm`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::decode::{Instruction, decode};
use super::{Data, Image, Literal, Procedure};
use crate::datum::{Site, Symbol};
use crate::layout::WORD;
use crate::layout::context::{FIELDS, Routine, slot_offset};
use crate::layout::stack::{MASKED_WORDS, frame_mask_before};

/// How much of a constant or a call a note shows.
const NOTE_LENGTH: usize = 60;

/// The user's procedures and top level, from the first image of a compiler. `globals` names the
/// slots that hold variables. Offsets count from the start of their procedure.
pub fn listing(image: &Image, globals: &FxHashMap<u32, Symbol>) -> String {
    let listing = Listing {
        image,
        context: context_names(image, globals),
        data: image.data.iter().map(|&(end, data)| (end as usize, data)).collect(),
    };
    let support = image.slots.iter().find_map(|(slot, literal)| match *literal {
        Literal::Procedure(index) if *slot == image.entry => Some(index as usize),
        _ => None,
    });
    let ends = image.procedures.iter().skip(1).map(|next| next.offset as usize);
    let procedures = image.procedures.iter().zip(ends.chain([image.code.len()])).enumerate();
    let own = procedures.filter(|&(index, (procedure, end))| {
        Some(index) != support && holds_users_code(image, procedure, end)
    });
    let texts: Vec<_> =
        own.map(|(_, (procedure, end))| listing.procedure(procedure, end)).collect();
    texts.join("\n")
}

/// The user's code may have been unfolded into a procedure of the libraries, such as a clause.
fn holds_users_code(image: &Image, procedure: &Procedure, end: usize) -> bool {
    let sites = &image.map.sites;
    let [first, last] = [procedure.offset as usize, end]
        .map(|bound| sites.partition_point(|&(offset, _)| (offset as usize) < bound));
    let sites = sites[first..last].iter().filter_map(|(_, site)| site.as_ref());
    procedure.span.as_ref().is_none_or(|span| !span.source.builtin)
        || sites.flat_map(Site::chain).any(|site| !site.span().source.builtin)
}

/// What lies at each offset from the context.
fn context_names(image: &Image, globals: &FxHashMap<u32, Symbol>) -> FxHashMap<usize, String> {
    let fields = FIELDS.iter().map(|&(name, offset)| (offset, name.replace('_', " ")));
    let routines = Routine::ALL.iter().map(|each| (each.offset(), format!("routine {each:?}")));
    let slots = image.slots.iter().map(|(slot, literal)| {
        let name = match literal {
            Literal::Global(_) => globals.get(slot).map(Symbol::to_string).unwrap_or_default(),
            Literal::Symbol(name) => format!("'{name}"),
            Literal::Integer(integer) => integer.to_string(),
            Literal::Datum(datum) | Literal::Frozen(datum) => datum.abridged(NOTE_LENGTH),
            Literal::Primitive(primitive) => format!("primitive {}", primitive.name()),
            Literal::Procedure(index) => {
                format!("procedure {}", name_of(&image.procedures[*index as usize]))
            }
        };
        (slot_offset(*slot), name)
    });
    fields.chain(routines).chain(slots).collect()
}

fn name_of(procedure: &Procedure) -> &str {
    let nameless = if procedure.span.is_some() { "lambda" } else { "top level" };
    procedure.name.as_ref().map_or(nameless, Symbol::as_str)
}

struct Listing<'a> {
    image: &'a Image,
    context: FxHashMap<usize, String>,
    data: BTreeMap<usize, Data>,
}

/// An instruction or a piece of data.
struct Row {
    bytes: Range<usize>,
    text: String,
    note: Option<String>,
}

impl Listing<'_> {
    fn procedure(&self, procedure: &Procedure, end: usize) -> String {
        let start = procedure.offset as usize;
        let mut out = format!("{}:", name_of(procedure));
        if let Some(span) = &procedure.span {
            write!(out, "  ; {span}").ok();
        }
        for Row { bytes, text, note } in self.rows(start..end) {
            let call = self.image.site_at(bytes.end as u32).map(describe_call);
            let notes: Vec<_> = note.into_iter().chain(call).collect();
            write!(out, "\n  {:04x}  ", bytes.start - start).ok();
            if notes.is_empty() {
                out.push_str(&text);
            } else {
                write!(out, "{text:<40} ; {}", notes.join("; ")).ok();
            }
        }
        out + "\n"
    }

    fn rows(&self, procedure: Range<usize>) -> Vec<Row> {
        let (mut rows, mut at) = (Vec::new(), procedure.start);
        for (&end, &data) in self.data.range(procedure.start + 1..=procedure.end) {
            let data = self.data_row(data, end);
            self.add_instructions(at..data.bytes.start, procedure.start, &mut rows);
            rows.push(data);
            at = end;
        }
        self.add_instructions(at..procedure.end, procedure.start, &mut rows);
        rows
    }

    fn data_row(&self, data: Data, end: usize) -> Row {
        let code = &self.image.code[..end];
        let number = u32::from_le_bytes(*code.last_chunk().expect("data end in a u32")) as usize;
        let (length, text) = match data {
            Data::RequiredCount => (size_of::<u32>(), format!(".required {number}")),
            Data::Descriptor => {
                let is_set =
                    |word: usize| code[end - frame_mask_before(word)] >> (word % 8) & 1 == 1;
                let last_word = (number / WORD).min(MASKED_WORDS) - 1;
                let live: Vec<_> = (0..last_word).filter(|slot| is_set(slot + 1)).collect();
                let rest = if number / WORD > MASKED_WORDS { " and all after" } else { "" };
                let takes = if is_set(0) { ", any values" } else { "" };
                (
                    frame_mask_before(last_word),
                    format!(".frame {number} bytes, live {live:?}{rest}{takes}"),
                )
            }
        };
        Row { bytes: end - length..end, text, note: None }
    }

    fn add_instructions(&self, mut bytes: Range<usize>, procedure: usize, rows: &mut Vec<Row>) {
        while !bytes.is_empty() {
            let code = &self.image.code[bytes.clone()];
            let Instruction { length, mut text, target, context_offset, is_padding } =
                decode(self.image.architecture, code).unwrap_or_else(|| Instruction {
                    length: 1,
                    text: format!(".byte {:#04x}", code[0]),
                    ..Instruction::default()
                });
            if let Some(distance) = target {
                text += &self.address(bytes.start.wrapping_add_signed(distance), procedure);
            }
            let note = context_offset.and_then(|offset| self.context.get(&offset)).cloned();
            if !is_padding {
                rows.push(Row { bytes: bytes.start..bytes.start + length, text, note });
            }
            bytes.start += length;
        }
    }

    /// How the procedure that starts at `from` names an offset in the image.
    fn address(&self, offset: usize, from: usize) -> String {
        let procedures = &self.image.procedures;
        let owner = &procedures[procedures.partition_point(|it| it.offset as usize <= offset) - 1];
        match offset - owner.offset as usize {
            within if owner.offset as usize == from => format!("{within:04x}"),
            0 => name_of(owner).into(),
            within => format!("{}+{within:04x}", name_of(owner)),
        }
    }
}

/// The innermost call that the user wrote, of those that were unfolded here.
fn describe_call(site: &Site) -> String {
    let span = site.chain().find(|site| !site.span().source.builtin).unwrap_or(site).span();
    let text = span.opening().chars().take(NOTE_LENGTH).filter(|each| !each.is_control());
    format!("{span} {}", text.collect::<String>())
}
