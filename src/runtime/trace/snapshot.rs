//! Reads the stack and the captured frames into cells. Every snapshot has a bounded size.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::callers::{Call, span_of};
use super::describe::{HANDLER, glimpse, label};
use super::log::Kept;
use super::{Cell, Hex, Hunk, Slice, Snapshot, StackView, Subject, Trace};
use crate::datum::{Site, Source, Span, Symbol};
use crate::layout::WORD;
use crate::layout::stack::MARK_BYTES;
use crate::runtime::stack::{Frame, Mark, Stretch};
use crate::runtime::{Runtime, Value};

const MOST_MARKS: usize = 12;
/// Above each mark, and from each root in the heap.
const MOST_FRAMES: usize = 6;
const MOST_SLOTS: usize = 8;
const MOST_SUBJECT_CELLS: usize = 8;

/// Numbers cells and places, so that each is stored once.
#[derive(Default)]
pub struct Tables {
    cells: FxHashMap<Cell, usize>,
    places: FxHashMap<(*const Source, u32, u32), usize>,
    spans: Vec<Span>,
}

impl Tables {
    pub fn move_into(self, trace: &mut Trace) {
        let mut cells = Vec::from_iter(self.cells);
        cells.sort_unstable_by_key(|&(_, index)| index);
        trace.cells = cells.into_iter().map(|(cell, _)| cell).collect();
        trace.places = self.spans;
    }
}

pub struct Camera<'a> {
    pub runtime: &'a Runtime,
    pub tables: &'a mut Tables,
}

fn address_of(frames: Value) -> Option<Hex> {
    frames.is_pointer().then(|| Hex(frames.address().bits()))
}

impl Camera<'_> {
    fn cell(&mut self, cell: Cell) -> usize {
        let next = self.tables.cells.len();
        *self.tables.cells.entry(cell).or_insert(next)
    }

    pub fn place(&mut self, call: Call) -> Option<usize> {
        let span = span_of(self.runtime, call)?;
        let Tables { places, spans, .. } = self.tables;
        Some(*places.entry((Rc::as_ptr(&span.source), span.start, span.end)).or_insert_with(|| {
            spans.push(span.clone());
            spans.len() - 1
        }))
    }

    fn frame(&mut self, frame: Frame) -> usize {
        let mut slots = vec![None; (frame.words() - 1).min(MOST_SLOTS)];
        frame.for_each_live_slot(|live| {
            if let Some(slot) = slots.get_mut(frame.start().words_until(live.address()) - 1) {
                *slot = Some(glimpse(self.runtime, live.get()));
            }
        });
        let site = self.runtime.positions.site_at(frame.return_address());
        let name = match site.and_then(Site::in_program) {
            Some(site) => site.procedure_name(),
            None => site.and_then(Site::procedure).map_or("unnamed", Symbol::as_str),
        };
        let (address, bytes) = (Hex(frame.start().bits()), frame.words() * WORD);
        let place = self.place(frame.return_address());
        self.cell(Cell::Frame { address, bytes, name: name.into(), place, slots })
    }

    fn mark(&mut self, mark: Mark<'_>) -> usize {
        let label = label(self.runtime, mark.contents());
        // The other payloads are the library's business.
        let payload = match label.role {
            "parameter" => mark.payload().get().as_pair().map(|location| location.car()),
            "effects" | "key" => Some(mark.payload().get()),
            // How many handlers it turns off.
            HANDLER => Some(mark.payload().get()).filter(|count| count.as_fixnum().is_some()),
            _ => None,
        };
        let payload = payload.map(|value| glimpse(self.runtime, value));
        let rest = address_of(mark.rest().get());
        self.cell(Cell::Mark { address: Hex(mark.address().bits()), label, payload, rest })
    }

    fn base(&mut self, Stretch { segment, mark, .. }: Stretch<'_>) -> usize {
        if mark.is_real() {
            return self.mark(mark);
        }
        let bounds = self.runtime.stack.bounds(segment);
        self.cell(Cell::Segment {
            address: Hex(mark.address().bits()),
            number: segment + 1,
            limit: Hex(bounds.start),
            bytes: bounds.end - bounds.start,
        })
    }

    /// An event that acts on a mark, and on nothing else so far.
    pub fn about(&mut self, mark: Option<Mark<'_>>) -> Subject {
        Subject { mark: mark.map(|mark| self.mark(mark)), ..Subject::default() }
    }

    /// An event that removes all that is newer than a mark.
    pub fn above(&mut self, mark: Mark<'_>) -> Subject {
        let mut subject = self.about(Some(mark));
        for stretch in self.runtime.stack.survey() {
            self.add_frames(&mut subject, stretch.frames(), u64::MAX);
            if stretch.mark == mark {
                break;
            } else if !stretch.mark.is_real() {
                subject.segment_count += 1;
                continue;
            }
            subject.mark_count += 1;
            if subject.cells.len() < MOST_SUBJECT_CELLS {
                subject.cells.push(self.mark(stretch.mark));
            }
        }
        subject
    }

    /// Adds the first of these frames, as many as fill `bytes`.
    pub fn add_frames(
        &mut self,
        subject: &mut Subject,
        frames: impl Iterator<Item = Frame>,
        mut bytes: u64,
    ) {
        for frame in frames {
            let Some(left) = bytes.checked_sub((frame.words() * WORD) as u64) else { break };
            bytes = left;
            subject.frame_count += 1;
            if subject.cells.len() < MOST_SUBJECT_CELLS {
                subject.cells.push(self.frame(frame));
            }
        }
    }

    pub fn captured_frames(&mut self, frames: Value, count: usize) -> Vec<usize> {
        self.runtime.stack.reader.chain(frames).take(count).map(|it| self.frame(it)).collect()
    }

    /// It shows the captured frames at `also`, even if nothing leads to them any more.
    pub fn snapshot(&mut self, kept: &[Kept], also: Option<Value>) -> Snapshot {
        let stack = &self.runtime.stack;
        let marks = stack.survey().flat_map(|each| each.mark.contents().unbundled());
        let rests = marks.take(MOST_MARKS).map(|mark| mark.frames);
        let roots = kept.iter().rev().map(|kept| kept.slice.frames).chain(rests).chain(also);
        let slices = kept.iter().rev().map(|&Kept { event, call, slice }| Slice {
            event,
            place: self.place(call),
            label: label(self.runtime, slice),
            frames: address_of(slice.frames),
        });
        Snapshot { slices: slices.collect(), stack: self.stack(), hunks: self.hunks(roots) }
    }

    pub fn stack(&mut self) -> StackView {
        let (mut cells, mut left) = (Vec::new(), self.runtime.stack.bytes_in_use());
        for stretch in self.runtime.stack.survey().take(MOST_MARKS) {
            let mut end = stretch.start();
            for frame in stretch.frames().take(MOST_FRAMES) {
                cells.push(self.frame(frame));
                end = frame.end();
            }
            if end < stretch.mark.address() {
                cells.push(
                    self.cell(Cell::Gap { bytes: stretch.mark.address().bits() - end.bits() }),
                );
            }
            cells.push(self.base(stretch));
            left -= stretch.mark.address().bits() - stretch.start().bits() + MARK_BYTES as u64;
        }
        if left > 0 {
            cells.push(self.cell(Cell::Gap { bytes: left }));
        }
        let segments = self.runtime.stack.survey().next().map_or(0, |newest| newest.segment + 1);
        StackView { cells, segments }
    }

    /// A frame that several roots reach appears once. Hunks come in the order of their roots.
    fn hunks(&mut self, roots: impl Iterator<Item = Value>) -> Vec<Hunk> {
        let (reader, mut reached) = (self.runtime.stack.reader, BTreeMap::new());
        for (order, frame) in
            roots.flat_map(|root| reader.chain(root).take(MOST_FRAMES)).enumerate()
        {
            reached.entry(frame.start()).or_insert((order, frame));
        }
        let reached = Vec::from_iter(reached.into_values());
        let mut runs = Vec::from_iter(reached.chunk_by(|(_, a), (_, b)| a.end() == b.start()));
        runs.sort_by_key(|run| run.iter().map(|&(order, _)| order).min());
        let hunk = |run: &[(usize, Frame)]| Hunk {
            frames: run.iter().map(|&(_, frame)| self.frame(frame)).collect(),
            // SAFETY: `chain` gives only captured frames.
            older: run.last().and_then(|(_, frame)| address_of(unsafe { frame.older() })),
        };
        runs.into_iter().map(hunk).collect()
    }
}
