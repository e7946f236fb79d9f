//! What a trace holds. The fields are those of the JSON in `docs/tracing.md`.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};

use super::{Line, Timeline};
use crate::datum::Span;

/// The events to keep, of all that happen.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub skip: u64,
    pub limit: u64,
}

impl Window {
    pub const EMPTY: Self = Self { skip: 0, limit: 0 };

    /// Whether it keeps the event that has `earlier` others before it.
    pub(super) fn keeps(self, earlier: u64) -> bool {
        earlier.checked_sub(self.skip).is_some_and(|position| position < self.limit)
    }
}

#[derive(Default)]
pub struct Trace {
    pub events: Vec<Event>,
    /// Most of the stack is the same from one event to the next, so events hold indices of these.
    pub cells: Vec<Cell>,
    /// The forms in the user's source that cells and events name by index.
    pub places: Vec<Span>,
    pub totals: Totals,
    pub timeline: Timeline,
    pub lines: Vec<Line>,
}

/// Over the whole run, whatever the window.
#[derive(Default, Serialize)]
pub struct Totals {
    pub events: u64,
    pub bytes_to_heap: u64,
    pub bytes_to_stack: u64,
    pub kinds: BTreeMap<Kind, u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Mark,
    Capture,
    /// The stack copies of what has just been captured go.
    Drop,
    /// A capture that is not to cut pushes its marks again.
    PutBack,
    Cut,
    Extend,
    Underflow,
    Return,
    /// Preemption has stopped the computation at a poll. Its capture follows.
    Pause,
    Overflow,
    LeaveSegment,
    MinorCollection,
    MajorCollection,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mark => "mark",
            Self::Capture => "capture",
            Self::Drop => "drop",
            Self::PutBack => "put-back",
            Self::Cut => "cut",
            Self::Extend => "extend",
            Self::Underflow => "underflow",
            Self::Return => "return",
            Self::Pause => "pause",
            Self::Overflow => "overflow",
            Self::LeaveSegment => "leave-segment",
            Self::MinorCollection => "minor-collection",
            Self::MajorCollection => "major-collection",
        }
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Serialize)]
pub struct Event {
    /// From 1, among all the events of the run.
    pub number: u64,
    pub kind: Kind,
    pub place: Option<usize>,
    /// What was copied.
    pub bytes: u64,
    pub value: Option<String>,
    /// It is part of stopping the threads that outlive the program.
    #[serde(skip)]
    pub is_after_end: bool,
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(flatten)]
    pub after: Snapshot,
}

/// What an event acted on.
#[derive(Default, Serialize)]
pub struct Subject {
    pub mark: Option<usize>,
    /// The newest few of the frames and marks that were copied or removed.
    pub cells: Vec<usize>,
    /// The newest few of the frames that were copied from.
    pub originals: Vec<usize>,
    pub frame_count: usize,
    pub mark_count: usize,
    /// How many segments, besides the mark's, the frames lay in.
    pub segment_count: usize,
}

#[derive(Serialize)]
pub struct Snapshot {
    #[serde(flatten)]
    pub stack: StackView,
    pub hunks: Vec<Hunk>,
    /// Newest first.
    pub slices: Vec<Slice>,
}

#[derive(Serialize)]
pub struct StackView {
    /// Newest first.
    #[serde(rename = "stack")]
    pub cells: Vec<usize>,
    pub segments: usize,
}

/// Captured frames that are adjacent in the heap.
#[derive(Serialize)]
pub struct Hunk {
    /// Newest first.
    pub frames: Vec<usize>,
    /// The frame after the last of these, which the snapshot may have left out.
    pub older: Option<Hex>,
}

/// A recent capture.
#[derive(Serialize)]
pub struct Slice {
    pub event: u64,
    pub place: Option<usize>,
    #[serde(flatten)]
    pub label: Label,
    pub frames: Option<Hex>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Cell {
    Frame {
        address: Hex,
        bytes: usize,
        name: String,
        /// The call that it waits for. The library's frames have none.
        place: Option<usize>,
        /// None where a slot holds no live value.
        slots: Vec<Option<String>>,
    },
    Mark {
        address: Hex,
        #[serde(flatten)]
        label: Label,
        payload: Option<String>,
        rest: Option<Hex>,
    },
    /// The pseudo-mark that begins a segment.
    Segment { address: Hex, number: usize, limit: Hex, bytes: u64 },
    /// Stack that the snapshot leaves out.
    Gap { bytes: u64 },
}

/// What a mark is for.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Label {
    pub role: &'static str,
    pub name: Option<String>,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.role)?;
        self.name.iter().try_for_each(|name| write!(f, " {name}"))
    }
}

/// An address. In JSON it is a string, since many readers would round so large a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Hex(pub u64);

impl fmt::Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
