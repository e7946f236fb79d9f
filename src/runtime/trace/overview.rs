//! What a trace knows of the whole run, whatever its window. Its size does not grow with the run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::callers::{Call, span_of};
use crate::datum::Span;
use crate::runtime::Runtime;

/// It is even, since periods are merged in pairs.
const MOST_PERIODS: usize = 512;

/// The run cut into periods, each of as many events as the next.
#[derive(Serialize)]
pub struct Timeline {
    pub events_per_period: u64,
    pub periods: Vec<Period>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Period {
    /// The most that the stack held at any of its events.
    pub stack_bytes: u64,
    pub bytes_to_heap: u64,
    pub bytes_to_stack: u64,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { events_per_period: 1, periods: Vec::new() }
    }
}

impl Period {
    fn and(self, other: Self) -> Self {
        Self {
            stack_bytes: self.stack_bytes.max(other.stack_bytes),
            bytes_to_heap: self.bytes_to_heap + other.bytes_to_heap,
            bytes_to_stack: self.bytes_to_stack + other.bytes_to_stack,
        }
    }
}

impl Timeline {
    /// Adds the event that has `earlier` others before it.
    pub(super) fn add(&mut self, earlier: u64, event: Period) {
        if earlier == self.events_per_period * MOST_PERIODS as u64 {
            self.periods = self.periods.chunks(2).map(|pair| pair[0].and(pair[1])).collect();
            self.events_per_period *= 2;
        }
        match self.periods.get_mut((earlier / self.events_per_period) as usize) {
            Some(period) => *period = period.and(event),
            None => self.periods.push(event),
        }
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Cost {
    pub captures: u64,
    pub bytes_to_heap: u64,
    pub bytes_to_stack: u64,
}

impl Cost {
    pub fn and(self, other: Self) -> Self {
        Self {
            captures: self.captures + other.captures,
            bytes_to_heap: self.bytes_to_heap + other.bytes_to_heap,
            bytes_to_stack: self.bytes_to_stack + other.bytes_to_stack,
        }
    }

    fn bytes(self) -> u64 {
        self.bytes_to_heap + self.bytes_to_stack
    }
}

/// What the captures and underflows at one line of source came to.
#[derive(Clone)]
pub struct Line {
    /// The call of its first event. None for the events that have no position.
    pub call: Option<Span>,
    pub first_event: u64,
    pub cost: Cost,
    /// It is among the lines that copy most, or among those that capture most.
    pub is_leading: bool,
}

/// How many lines lead in each of the two ways.
const LEADERS: usize = 10;

#[derive(Default)]
pub struct Ledger {
    /// In the order of their first events.
    lines: Vec<Line>,
    by_position: BTreeMap<Option<(String, usize)>, usize>,
    /// A cache. An address stands for the same call only until some code is freed.
    by_call: FxHashMap<Call, usize>,
    images_freed: u64,
}

impl Ledger {
    pub(super) fn charge(&mut self, runtime: &Runtime, call: Call, event: u64, cost: Cost) {
        let Self { lines, by_position, by_call, images_freed } = self;
        if std::mem::replace(images_freed, runtime.mortal_images.freed) != *images_freed {
            by_call.clear();
        }
        let index = *by_call.entry(call).or_insert_with(|| {
            let span = span_of(runtime, call);
            let position = span.map(|span| (span.source.name.clone(), span.first_line().0));
            *by_position.entry(position).or_insert_with(|| {
                let (call, cost) = (span.cloned(), Cost::default());
                lines.push(Line { call, first_event: event, cost, is_leading: false });
                lines.len() - 1
            })
        });
        lines[index].cost = lines[index].cost.and(cost);
    }

    /// Those that copy most come first.
    pub(super) fn lines(&self) -> Vec<Line> {
        let mut lines = self.lines.clone();
        // The sorts are stable, so each measure breaks the other's ties.
        lines.sort_by_key(|line| Reverse(line.cost.bytes()));
        for measure in [|cost: Cost| cost.captures, Cost::bytes] {
            lines.sort_by_key(|line| Reverse(measure(line.cost)));
            let leaders = lines.iter_mut().take(LEADERS).filter(|line| measure(line.cost) > 0);
            leaders.for_each(|line| line.is_leading = true);
        }
        lines
    }
}
