//! The stack: a chain of mapped segments, and what the trampolines ask Rust to do with it.
//!
//! ```text
//!       older segment                        current segment
//!    | pseudo-mark  |                     | pseudo-mark  | -- payload --.
//!    | frames ...   |                     | frames ...   |              |
//!    | mark         | <---- previous ---- | mark         | <- top mark  |
//!    | frames ...   | <-.                 | frames ...   | <- sp        |
//!    |              |   |                 |              | <- limit     |
//!    | spare        |   |                 | spare        |              |
//!    | guard        |   |                 | guard        |              |
//!                       `-----------------------------------------------'
//! ```
//!
//! Each segment begins with a pseudo-mark, so the top mark is always in the current segment and no
//! fast path crosses into another. Marks never move: the library may hold their addresses until
//! the next capture.

mod capture;
mod frame;
mod guarded;
mod mark;
mod receiver;
mod survey;

use std::cell::Cell;
use std::io;
use std::sync::atomic::{Ordering, fence};

pub use frame::{Frame, Reader};
use guarded::Guarded;
pub use mark::Mark;
pub use survey::Stretch;

use super::heap::Tracer;
use super::memory::{Address, SharedContext};
use super::{Limits, Value};
use crate::layout::WORD;
use crate::layout::context::Routine;
use crate::layout::stack::*;
use crate::native::memcheck;

/// Room under the limit: for one unchecked frame, a mark, and a signal handler of the host's.
const SPARE_BYTES: usize = (64 << 10) + 4 * SMALL_FRAME + SHIFTS * SHIFT_BYTES;

const FIRST_SEGMENT: usize = 64 << 10;
/// A minor collection rescans the current segment, so doubling stops here.
const LARGEST_SEGMENT: usize = 1 << 20;
/// A segment with its guard may cost two of a process's 65,530 mappings. So a fixed
/// `Limits::segment_size` applies only to this many segments.
const MOST_FIXED_SEGMENTS: usize = 8192;
/// How much of an abandoned stack is kept for the next deep recursion.
const MOST_SPARE_BYTES: usize = 32 << 20;
/// What the handlers and cleanups of a stack overflow may use beyond the limit. Passing that is
/// another overflow, whose handlers get as much again.
const RESERVE_BYTES: usize = 2 * LARGEST_SEGMENT;
/// An overflow takes this much of the newest frames along. A loop that calls across the boundary
/// then moves to the new segment, and does not cross again on every turn.
const CARRIED_BYTES: usize = 512;
/// Marks cannot be carried, so a loop that pushes a mark on each turn may still overflow on each
/// turn. After this many overflows a segment's limit therefore moves, to take the boundary out of
/// the loop. It cycles through `SHIFTS` positions, `SHIFT_BYTES` apart.
const OVERFLOWS_PER_SHIFT: usize = 8;
const SHIFTS: usize = 8;
const SHIFT_BYTES: usize = 1024;

struct Segment {
    memory: Guarded,
    overflows: usize,
    /// Nothing has run on it since a collection traced it, so it points to nothing young.
    clean: bool,
}

pub struct Stack {
    context: SharedContext,
    pub reader: Reader,
    /// Oldest first. The last is current.
    segments: Vec<Segment>,
    spares: Vec<Guarded>,
    spare_bytes: usize,
    bytes: usize,
    fixed_size: Option<usize>,
    max_bytes: usize,
    /// In a traced run, each word of a segment has another for the recorder's notes.
    has_shadows: bool,
    /// The stack has passed its limit, and not been half empty since. The cleanups that run on
    /// the way down are near the limit themselves, so they may use the reserve too.
    reserve_is_open: bool,
    pub segments_mapped: u64,
    pub overflows: u64,
    pub bytes_carried: u64,
}

/// How the stack's size stands after it has grown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    Allowed,
    /// It has just passed its limit, and is now in the reserve.
    Exhausted,
    /// The reserve is used up too.
    Hopeless,
}

impl Segment {
    fn limit(&self) -> Address {
        let shift = self.overflows / OVERFLOWS_PER_SHIFT % SHIFTS * SHIFT_BYTES;
        self.memory.start().plus((SPARE_BYTES - shift) / WORD)
    }

    fn base(&self) -> Mark<'_> {
        Mark(self.memory.words().last_chunk().expect("a segment has room for a mark"))
    }

    fn contains(&self, address: u64) -> bool {
        (self.memory.start().bits()..self.memory.end().bits()).contains(&address)
    }

    /// The words from this address to the segment's end.
    fn words_from(&self, bits: u64) -> &[Cell<u64>] {
        &self.memory.words()[self.memory.start().words_until(self.address(bits))..]
    }

    fn shadow(&self, address: Address) -> &Cell<u64> {
        &self.memory.shadow()[self.memory.start().words_until(address)]
    }

    /// `bits` is the segment's base, the top mark, or a mark's `previous`.
    fn mark(&self, bits: u64) -> Mark<'_> {
        Mark(self.words_from(bits).first_chunk().expect("a mark lies within its segment"))
    }

    /// The address for a stack pointer or mark that compiled code has given.
    fn address(&self, bits: u64) -> Address {
        assert!(self.contains(bits), "an address of the stack is outside its segment");
        self.memory.start().plus((bits - self.memory.start().bits()) as usize / WORD)
    }
}

fn usable(memory: &Guarded) -> usize {
    memory.bytes() - SPARE_BYTES
}

impl Stack {
    pub fn new(context: SharedContext, limits: &Limits) -> Self {
        Self {
            context,
            reader: Reader::new(limits.strategy),
            segments: Vec::new(),
            spares: Vec::new(),
            spare_bytes: 0,
            bytes: 0,
            fixed_size: limits.segment_size,
            // The first segment must be within the limit, or passing it would go unnoticed.
            max_bytes: limits.max_stack.max(4 * SMALL_FRAME).next_multiple_of(2 * WORD),
            has_shadows: limits.strategy.traced,
            reserve_is_open: false,
            segments_mapped: 0,
            overflows: 0,
            bytes_carried: 0,
        }
    }

    /// Starts an empty stack, whose first mark has no previous one, unless `rewind` has left one.
    #[inline]
    pub fn start(&mut self) -> io::Result<()> {
        if !self.is_empty() {
            return Ok(());
        }
        self.context.mark.set(0);
        self.context.stack_pointer.set(0);
        self.push_segment(0)
    }

    /// Ends a run. If only the first mark is left on the stack, its segment is kept for the next
    /// run.
    #[inline]
    pub fn rewind(&mut self) {
        let is_bare = |first: &Segment| {
            first.base().address().bits() == self.context.stack_pointer.get()
                && first.base().words()[MARK_REST].get() == NO_FRAMES
        };
        if self.reserve_is_open || !self.segments.first().is_some_and(is_bare) {
            self.clear();
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    pub fn clear(&mut self) {
        while !self.is_empty() {
            self.pop_segment();
        }
    }

    fn current(&self) -> &Segment {
        self.segments.last().expect("compiled code is running")
    }

    fn pointer(&self) -> Address {
        self.current().address(self.context.stack_pointer.get())
    }

    fn top_mark(&self) -> Mark<'_> {
        self.current().mark(self.context.mark.get())
    }

    /// The top mark, and the frames above it.
    fn top(&self) -> Stretch<'_> {
        self.stretches(self.segments.len() - 1).next().expect("a segment begins with a mark")
    }

    /// The newest frame, unless a mark is newer.
    pub fn top_frame(&self) -> Option<Frame> {
        self.top().frames().next()
    }

    pub fn has_room(&self, bytes: usize) -> bool {
        self.pointer().bits() >= self.current().limit().bits() + bytes as u64
    }

    /// Goes on in a new segment, with room for a frame of `bytes`.
    pub fn grow(&mut self, bytes: usize) -> io::Result<Growth> {
        let newest = self.pointer();
        let carried = self
            .top()
            .frames()
            .take_while(|frame| newest.words_until(frame.start()) * WORD < CARRIED_BYTES);
        let end = carried.last().map_or(newest, Frame::end);
        let (words, before) = (newest.words_until(end), self.bytes);
        self.context.stack_pointer.set(end.bits());
        if let Err(cause) = self.push_segment(bytes + words * WORD) {
            self.context.stack_pointer.set(newest.bits());
            return Err(cause);
        }
        let moved = self.pointer().minus(words);
        // SAFETY: these are whole frames, which move by copying, and the new segment has room for them.
        unsafe { newest.copy_to(moved, words) };
        if self.has_shadows {
            let carry = |at| self.shadow(moved.plus(at)).set(self.shadow(newest.plus(at)).get());
            (0..words).for_each(carry);
        }
        self.context.stack_pointer.set(moved.bits());
        self.overflows += 1;
        self.bytes_carried += (words * WORD) as u64;
        if let [.., left, _] = &mut self.segments[..] {
            left.overflows += 1;
        }
        let limit = self.max_bytes + if self.reserve_is_open { RESERVE_BYTES } else { 0 };
        Ok(if before > limit + RESERVE_BYTES {
            Growth::Hopeless
        } else if before <= limit && self.bytes > limit {
            self.reserve_is_open = true;
            Growth::Exhausted
        } else {
            Growth::Allowed
        })
    }

    fn push_segment(&mut self, needed: usize) -> io::Result<()> {
        let doubled = self.bytes.clamp(FIRST_SEGMENT, LARGEST_SEGMENT);
        let fixed = self.fixed_size.filter(|_| self.segments.len() < MOST_FIXED_SEGMENTS);
        let size = fixed.unwrap_or(doubled).min(self.max_bytes).max(needed + 2 * SMALL_FRAME);
        let memory = match self.spares.pop_if(|spare| usable(spare) >= size) {
            Some(spare) => {
                self.spare_bytes -= usable(&spare);
                memcheck::make_writable(spare.start().bits() as usize..spare.end().bits() as usize);
                spare
            }
            None => {
                self.segments_mapped += 1;
                Guarded::new(SPARE_BYTES + size.next_multiple_of(2 * WORD), self.has_shadows)?
            }
        };
        self.bytes += usable(&memory);
        let segment = Segment { memory, overflows: 0, clean: false };
        let (base, address) = (segment.base().words(), segment.base().address());
        base[MARK_RETURN].set(self.context.routines[Routine::SegmentUnderflow as usize].get());
        base[MARK_REST].set(NO_FRAMES);
        base[MARK_TAG].set(SEGMENT_TAG);
        base[MARK_PAYLOAD].set(self.context.stack_pointer.get());
        base[MARK_PREVIOUS].set(self.context.mark.get());
        base[MARK_CACHE].set(Value::NULL.word());
        self.context.stack_pointer.set(address.bits());
        self.context.mark.set(address.bits());
        self.segments.push(segment);
        self.enter_segment();
        Ok(())
    }

    /// Goes back to the segment before, as it was left. Returns whether there is one.
    pub fn pop_segment(&mut self) -> bool {
        let Some(segment) = self.segments.pop() else { return false };
        self.context.stack_pointer.set(segment.base().words()[MARK_PAYLOAD].get());
        self.context.mark.set(segment.base().words()[MARK_PREVIOUS].get());
        self.bytes -= usable(&segment.memory);
        self.reserve_is_open &= self.bytes > self.max_bytes / 2;
        self.spare_bytes += usable(&segment.memory);
        self.spares.push(segment.memory);
        if self.spare_bytes > MOST_SPARE_BYTES && self.spares.len() > 1 {
            self.spare_bytes -= usable(&self.spares.remove(0));
        }
        self.enter_segment();
        !self.segments.is_empty()
    }

    pub fn pop_segments_above(&mut self, mark: u64) {
        while !self.current().contains(mark) {
            self.pop_segment();
        }
    }

    /// Points the context at the current segment. This also restores the stack limit that an
    /// interrupt has raised, unless the interrupt is still pending.
    pub fn enter_segment(&mut self) {
        let Some(segment) = self.segments.last_mut() else { return };
        segment.clean = false;
        self.context.segment_start.set(segment.memory.start().bits());
        self.context.segment_bytes.set(segment.memory.bytes() as u64);
        self.context.stack_limit.set(segment.limit().bits());
        // The store above may have overwritten an interrupter's write to the limit. This fence
        // pairs with the one in `Interrupter::request`: either the test below sees the request's
        // flag, or the interrupter's write to the limit comes last.
        fence(Ordering::SeqCst);
        if self.context.has_request() {
            self.context.stack_limit.set(u64::MAX);
        }
    }

    pub fn set_cache(&mut self, mark: u64, cache: Value) {
        if let Some(segment) = self.segments.iter_mut().rfind(|segment| segment.contains(mark)) {
            segment.mark(mark).cache().overwrite(cache);
            segment.clean = false;
        }
    }

    /// The stack pointer and the top mark of the segment with this index.
    fn top_of(&self, index: usize) -> (u64, u64) {
        match self.segments.get(index + 1).map(|next| next.base().words()) {
            Some(next) => (next[MARK_PAYLOAD].get(), next[MARK_PREVIOUS].get()),
            None => (self.context.stack_pointer.get(), self.context.mark.get()),
        }
    }

    /// Each mark of a segment with the frames above it, newest first.
    fn stretches(&self, index: usize) -> impl Iterator<Item = Stretch<'_>> {
        let segment = &self.segments[index];
        let stretch = move |(start, mark): (u64, u64)| {
            let words = &segment.words_from(start)[..(mark - start) as usize / WORD];
            Stretch { segment: index, words, mark: segment.mark(mark), reader: self.reader }
        };
        std::iter::successors(
            Some(stretch(self.top_of(index))),
            move |&Stretch { mark, .. }| {
                let (after, previous) =
                    (mark.address().plus(MARK_WORDS), &mark.words()[MARK_PREVIOUS]);
                (mark != segment.base()).then(|| stretch((after.bits(), previous.get())))
            },
        )
    }

    /// The stretches of all segments, or of those that a minor collection would trace, newest first.
    pub fn stretches_to_verify(&self, all: bool) -> impl Iterator<Item = Stretch<'_>> {
        let chosen = (0..self.segments.len()).filter(move |&at| all || !self.segments[at].clean);
        chosen.rev().flat_map(|index| self.stretches(index))
    }

    /// About how much the frames and marks take.
    pub fn bytes_used(&self) -> usize {
        let Some(current) = self.segments.last() else { return 0 };
        self.bytes - usable(&current.memory)
            + self.pointer().words_until(current.base().address()) * WORD
    }

    pub fn trace(&mut self, tracer: &mut Tracer<'_>) {
        for index in 0..self.segments.len() {
            if tracer.is_major() || !self.segments[index].clean {
                for stretch in self.stretches(index) {
                    stretch.frames().for_each(|frame| tracer.frame(frame));
                    stretch.mark.slots().into_iter().for_each(|slot| tracer.slot(slot));
                }
            }
            self.segments[index].clean = index + 1 < self.segments.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    fn stack_of(segments: usize, segment_size: Option<usize>) -> Stack {
        let limits = Limits { segment_size, max_stack: 1 << 30, ..Limits::default() };
        let mut stack = Stack::new(SharedContext::new(&Default::default()).unwrap(), &limits);
        (0..segments).for_each(|_| stack.push_segment(0).unwrap());
        stack
    }

    #[test]
    fn a_guard_lies_under_every_segment() {
        let (_reader, writer) = io::pipe().unwrap();
        // SAFETY: the kernel checks the address.
        let faults = |at: u64| unsafe { libc::write(writer.as_raw_fd(), at as _, 1) == -1 };
        for segment in &stack_of(8, None).segments {
            let lowest = segment.memory.start().bits();
            assert_eq!([lowest, lowest - 1, lowest - 60_000].map(faults), [false, true, true]);
        }
    }

    #[test]
    fn small_segments_do_not_use_up_the_mappings() {
        let stack = stack_of(MOST_FIXED_SEGMENTS + 1, Some(16 << 10));
        assert_eq!(usable(&stack.current().memory), LARGEST_SEGMENT);
    }
}
