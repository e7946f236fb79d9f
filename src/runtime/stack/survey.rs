//! The stack's shape, for a trace or a backtrace to look at.

use std::cell::Cell;
use std::ops::Range;

use super::{Frame, Mark, Reader, Stack};
use crate::runtime::memory::Address;

/// How much of each end of the stack the report of an error looks at.
const END_BYTES: usize = 8 << 20;

/// A mark, and the frames on the stack between it and the next newer one.
#[derive(Clone, Copy)]
pub struct Stretch<'segment> {
    /// The index of its segment, from the oldest.
    pub segment: usize,
    /// The words of the frames.
    pub words: &'segment [Cell<u64>],
    pub mark: Mark<'segment>,
    pub(super) reader: Reader,
}

impl Stretch<'_> {
    pub fn start(self) -> Address {
        Address::of(self.words)
    }

    /// Newest first.
    #[inline]
    pub fn frames(self) -> impl Iterator<Item = Frame> {
        let (mut at, end) = (self.start(), self.mark.address());
        std::iter::from_fn(move || {
            // SAFETY: whenever Rust runs, whole frames fill the stack from one mark to the next.
            let frame = (at < end).then(|| unsafe { self.reader.at(at) })?;
            at = frame.end();
            Some(frame)
        })
    }

    /// The frames on the stack, and then the captured frames that the mark holds.
    pub(super) fn frames_and_rest(self) -> impl Iterator<Item = Frame> {
        let marks = self.mark.contents().unbundled();
        self.frames().chain(marks.flat_map(move |mark| self.reader.chain(mark.frames)))
    }
}

impl Stack {
    /// Newest first, through all the segments.
    pub fn survey(&self) -> impl Iterator<Item = Stretch<'_>> {
        self.survey_of(0..self.segments.len())
    }

    /// Every frame of the continuation, innermost first, whether on the stack or in a `rest`.
    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        self.survey().flat_map(Stretch::frames_and_rest)
    }

    /// As [`Stack::frames`], less the middle of a stack that would take seconds to walk. Also says
    /// whether anything is left out.
    pub fn frames_at_the_ends(&self) -> (impl Iterator<Item = Frame>, bool) {
        let count = self.segments.len();
        let kept = (count * END_BYTES).div_ceil(self.bytes.max(1));
        let middle = kept..count.saturating_sub(kept);
        let is_partial = !middle.is_empty();
        let ends = (0..count).filter(move |index| !middle.contains(index));
        (self.survey_of(ends).flat_map(Stretch::frames_and_rest), is_partial)
    }

    fn survey_of(
        &self,
        segments: impl DoubleEndedIterator<Item = usize>,
    ) -> impl Iterator<Item = Stretch<'_>> {
        segments.rev().flat_map(|segment| self.stretches(segment))
    }

    /// The addresses that frames may take in the segment with this index.
    pub fn bounds(&self, index: usize) -> Range<u64> {
        self.segments[index].limit().bits()..self.segments[index].memory.end().bits()
    }

    /// In a traced run, the word that goes with the word of the stack at this address.
    pub fn shadow(&self, address: Address) -> &Cell<u64> {
        let owner = self.segments.iter().rfind(|segment| segment.contains(address.bits()));
        owner.expect("the address is on the stack").shadow(address)
    }

    /// As [`Stack::shadow`], without the search.
    pub fn shadow_in(&self, stretch: Stretch<'_>, address: Address) -> &Cell<u64> {
        self.segments[stretch.segment].shadow(address)
    }

    /// Of all frames and marks.
    pub fn bytes_in_use(&self) -> u64 {
        let in_use = |index| self.bounds(index).end - self.top_of(index).0;
        (0..self.segments.len()).map(in_use).sum()
    }
}
