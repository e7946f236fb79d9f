//! A trace with all that a reader needs beside it. It serialises to the documented JSON.

use std::rc::Rc;

use serde::Serialize;

use super::narrate;
use crate::datum::Source;
use crate::runtime::Strategy;
use crate::runtime::trace::{Cell, Event, Totals, Trace, Window};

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
    #[serde(skip)]
    pub(super) trace: &'a Trace,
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

impl<'a> Document<'a> {
    pub fn new(
        trace: &'a Trace,
        program: &'a Rc<Source>,
        window: Window,
        strategy: Strategy,
        optimized: bool,
    ) -> Self {
        let mut sources = vec![program];
        let places = trace.places.iter().map(|span| {
            let known = sources.iter().position(|source| Rc::ptr_eq(source, &span.source));
            let source = known.unwrap_or_else(|| {
                sources.push(&span.source);
                sources.len() - 1
            });
            let (line, column) = span.line_and_column();
            Position { source, line, column, start: span.start, end: span.end }
        });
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
            places: places.collect(),
            sources: sources.iter().map(|it| Text { name: &it.name, text: &it.text }).collect(),
            cells: &trace.cells,
            events: trace.events.iter().map(told).collect(),
            trace,
        }
    }
}
