//! What the owners of roots see of a collection.

use super::copier::Copier;
use super::marker::Marker;
use super::scan::Visitor;
use super::sightings::Sightings;
use crate::runtime::stack::Frame;
use crate::runtime::{Slot, Value};

/// One pass over the heap. The owners of roots show each of them to it exactly once.
pub struct Tracer<'heap>(pub(super) Pass<'heap>);

#[allow(clippy::large_enum_variant, reason = "there is one at a time, on the stack")]
pub(super) enum Pass<'heap> {
    Minor(Copier<'heap>),
    Major(Marker<'heap>),
}

impl Tracer<'_> {
    pub fn is_major(&self) -> bool {
        matches!(self.0, Pass::Major(_))
    }

    /// Whether this is the first pass over the old generation, which decides what lives. Nothing moves
    /// in it, so it may be shown a root twice.
    pub fn is_marking(&self) -> bool {
        matches!(&self.0, Pass::Major(marker) if !marker.evacuates)
    }

    pub fn value(&mut self, root: &mut Value) {
        *root = self.visit(*root).unwrap_or(*root);
    }

    #[inline]
    pub(in crate::runtime) fn slot(&mut self, slot: &Slot) {
        if let Some(moved) = self.visit(slot.get()) {
            slot.overwrite(moved);
        }
    }

    #[inline]
    pub(in crate::runtime) fn frame(&mut self, frame: Frame) {
        if let Pass::Major(marker) = &mut self.0 {
            marker.sightings.code(frame.return_address());
        }
        frame.for_each_live_slot(|slot| self.slot(slot));
    }

    /// An address of code that a live closure or frame leads to. None once all have been given.
    pub(in crate::runtime) fn next_code(&mut self) -> Option<u64> {
        let Pass::Major(marker) = &mut self.0 else { return None };
        marker.sightings.code.pop().or_else(|| {
            marker.finish();
            marker.sightings.code.pop()
        })
    }

    /// Counts memory outside the heap that has been found alive.
    pub(in crate::runtime) fn count_outside(&mut self, bytes: usize) {
        if let Pass::Major(marker) = &mut self.0 {
            marker.sightings.outside_bytes += bytes;
        }
    }

    #[inline]
    fn visit(&mut self, value: Value) -> Option<Value> {
        match &mut self.0 {
            Pass::Minor(copier) => copier.visit(value),
            Pass::Major(marker) => marker.visit(value),
        }
    }

    pub(super) fn finish(&mut self) {
        match &mut self.0 {
            Pass::Minor(copier) => copier.finish(),
            Pass::Major(marker) => marker.finish(),
        }
    }

    pub(super) fn into_sightings(self) -> Option<Sightings> {
        if let Pass::Major(marker) = self.0 { Some(marker.sightings) } else { None }
    }

    pub(super) fn survivor(&self, value: Value) -> Option<Value> {
        match &self.0 {
            Pass::Minor(copier) => copier.survivor(value),
            Pass::Major(marker) => marker.survivor(value),
        }
    }
}
