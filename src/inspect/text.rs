//! A trace as lines of text: each event, and under it the marks and frames that it concerned.

use super::document::{Document, LeftOut, Told};
use super::narrate::counted;
use crate::datum::Span;
use crate::runtime::trace::{Cell, Event, Kind, Trace};

const MOST_FORM_CHARACTERS: usize = 48;

pub fn text(document: &Document<'_>) -> String {
    let Document { totals, left_out: LeftOut { before, after }, events, trace, ended, .. } =
        document;
    let mut lines = Vec::from_iter(events.iter().flat_map(|told| lines_of(told, trace)));
    lines.extend(heading("end", ended.kind(), ended.call(), &ended.sentence()));
    lines.push(format!(
        "{} in all, which copied {} bytes to the heap and {} to the stack.",
        counted(totals.events, "event"),
        totals.bytes_to_heap,
        totals.bytes_to_stack
    ));
    if before + after > 0 {
        lines.push(format!(
            "Left out: {} before these and {after} after. --skip and --limit choose the window.",
            counted(*before, "event")
        ));
    }
    lines.join("\n") + "\n"
}

fn lines_of(Told { event, sentence }: &Told<'_>, trace: &Trace) -> Vec<String> {
    let Event { number, kind, place, subject, after, .. } = event;
    let place = place.map(|index| &trace.places[index]);
    let base = match kind {
        Kind::Overflow => after
            .stack
            .cells
            .iter()
            .copied()
            .find(|&it| matches!(trace.cells[it], Cell::Segment { .. })),
        _ => subject.mark.filter(|mark| !subject.cells.contains(mark)),
    };
    let unlisted = subject.frame_count + subject.mark_count - subject.cells.len();
    // The oldest is on top, as in memory.
    let details = (base.iter().map(|&index| describe(index, trace)))
        .chain((unlisted > 0).then(|| format!("... {unlisted} more")))
        .chain(subject.cells.iter().rev().map(|&index| describe(index, trace)));
    let heading = heading(&number.to_string(), kind.name(), place, sentence);
    heading.into_iter().chain(details.map(|detail| format!("       {detail}"))).collect()
}

fn heading(number: &str, kind: &str, call: Option<&Span>, sentence: &str) -> [String; 2] {
    let call = call.map_or(String::new(), |call| format!("{call}  {}", form(call)));
    [format!("{number:<4} {kind:<9} {call}").trim_end().into(), format!("     {sentence}")]
}

/// The start of a form's text.
pub(super) fn form(span: &Span) -> String {
    let form = String::from_iter(span.opening().chars().take(MOST_FORM_CHARACTERS));
    let is_whole = form.len() == (span.end - span.start) as usize;
    form + if is_whole { "" } else { " ..." }
}

fn describe(index: usize, trace: &Trace) -> String {
    match &trace.cells[index] {
        Cell::Frame { address, name, place, slots, .. } => {
            let place = place.map_or(String::new(), |it| format!(" at {}", trace.places[it]));
            let slots = Vec::from_iter(slots.iter().map(|slot| slot.as_deref().unwrap_or("_")));
            format!("{address}  frame  {name}{place}  [{}]", slots.join(", "))
        }
        Cell::Mark { address, label, rest, .. } => {
            let rest = rest.map_or(String::new(), |rest| format!("  rest -> {rest}"));
            format!("{address}  mark   {label}{rest}")
        }
        Cell::Segment { address, number, bytes, .. } => {
            format!("{address}  segment {number}, of {bytes} bytes")
        }
        Cell::Gap { bytes } => format!("... {bytes} bytes"),
    }
}
