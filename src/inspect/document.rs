//! A trace with all that a reader needs beside it. It serialises to the documented JSON.

use std::rc::Rc;

use serde::Serialize;

use super::{Ending, narrate};
use crate::datum::{Site, Source, Span};
use crate::runtime::Strategy;
use crate::runtime::trace::{Cell, Cost, Event, Line, Timeline, Totals, Trace, Window};

/// It changes when a field goes or changes its meaning, and not when one is added.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Document<'a> {
    version: u32,
    architecture: &'static str,
    optimized: bool,
    copy_back: &'static str,
    calls: &'static str,
    pub(super) totals: &'a Totals,
    pub(super) left_out: LeftOut,
    sources: Vec<Text<'a>>,
    places: Vec<Position>,
    cells: &'a [Cell],
    pub(super) events: Vec<Told<'a>>,
    ending: End<'a>,
    timeline: &'a Timeline,
    lines: Vec<Charged>,
    #[serde(skip)]
    pub(super) trace: &'a Trace,
    #[serde(skip)]
    pub(super) ended: &'a Ending,
}

/// How many events lie outside the window.
#[derive(Serialize)]
pub(super) struct LeftOut {
    pub before: u64,
    pub after: u64,
}

#[derive(Serialize)]
struct Text<'a> {
    name: &'a str,
    text: &'a str,
}

#[derive(Serialize)]
struct Position {
    source: usize,
    line: usize,
    column: usize,
    start: u32,
    end: u32,
}

#[derive(Serialize)]
pub(super) struct Told<'a> {
    #[serde(flatten)]
    pub event: &'a Event,
    pub sentence: String,
}

#[derive(Serialize)]
struct End<'a> {
    kind: &'static str,
    place: Option<usize>,
    sentence: String,
    backtrace: Vec<Waiting<'a>>,
    omitted: usize,
}

#[derive(Serialize)]
struct Waiting<'a> {
    name: &'a str,
    place: usize,
    count: usize,
}

#[derive(Serialize)]
struct Charged {
    place: Option<usize>,
    first_event: u64,
    #[serde(flatten)]
    cost: Cost,
    leading: bool,
}

/// Numbers positions, and the sources that they are in.
struct Places<'a> {
    sources: Vec<&'a Rc<Source>>,
    positions: Vec<Position>,
}

impl<'a> Places<'a> {
    fn add(&mut self, span: &'a Span) -> usize {
        let known = self.sources.iter().position(|source| Rc::ptr_eq(source, &span.source));
        let source = known.unwrap_or_else(|| {
            self.sources.push(&span.source);
            self.sources.len() - 1
        });
        let (line, column) = span.line_and_column();
        self.positions.push(Position { source, line, column, start: span.start, end: span.end });
        self.positions.len() - 1
    }
}

impl<'a> End<'a> {
    fn new(ended: &'a Ending, places: &mut Places<'a>) -> Self {
        let place = ended.call().map(|call| places.add(call));
        let (calls, omitted) = match ended {
            Ending::Failed { backtrace, .. } => (&backtrace.calls[..], backtrace.omitted),
            _ => (&[][..], 0),
        };
        let waiting = |(site, count): &'a (Site, usize)| Waiting {
            name: site.procedure_name(),
            place: places.add(site.span()),
            count: *count,
        };
        let backtrace = calls.iter().map(waiting).collect();
        Self { kind: ended.kind(), place, sentence: ended.sentence(), backtrace, omitted }
    }
}

impl<'a> Document<'a> {
    pub fn new(
        trace: &'a Trace,
        ended: &'a Ending,
        program: &'a Rc<Source>,
        window: Window,
        strategy: Strategy,
        optimized: bool,
    ) -> Self {
        let mut places = Places { sources: vec![program], positions: Vec::new() };
        trace.places.iter().for_each(|span| _ = places.add(span));
        let ending = End::new(ended, &mut places);
        let charged = |&Line { ref call, first_event, cost, is_leading }: &'a Line| Charged {
            place: call.as_ref().map(|call| places.add(call)),
            first_event,
            cost,
            leading: is_leading,
        };
        let lines = trace.lines.iter().map(charged).collect();
        let Places { sources, positions } = places;
        let before = window.skip.min(trace.totals.events);
        let after = trace.totals.events - before - trace.events.len() as u64;
        let told = |event| Told { event, sentence: narrate::sentence(event, &trace.cells) };
        Self {
            version: VERSION,
            architecture: std::env::consts::ARCH,
            optimized,
            copy_back: if strategy.copy_all { "all" } else { "frame" },
            calls: if strategy.call_and_ret { "ret" } else { "jump" },
            totals: &trace.totals,
            left_out: LeftOut { before, after },
            places: positions,
            sources: sources.iter().map(|it| Text { name: &it.name, text: &it.text }).collect(),
            cells: &trace.cells,
            events: trace.events.iter().map(told).collect(),
            ending,
            timeline: &trace.timeline,
            lines,
            trace,
            ended,
        }
    }
}
