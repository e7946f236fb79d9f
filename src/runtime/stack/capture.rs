//! The slow paths of copying frames to the heap and back.

use std::io;

use super::{Frame, Growth, Stack};
use crate::layout::WORD;
use crate::layout::object::{CONTENTS, Kind};
use crate::layout::stack::link;
use crate::layout::word::FRAMES_TAG;
use crate::runtime::memory::Address;
use crate::runtime::{Heap, Value};

/// A deep capture is cut into hunks of about this size, which the collector moves like any object.
const HUNK_WORDS: usize = (32 << 10) / WORD;

/// The frames that are about to be copied back.
pub struct Restore {
    mark: Address,
    count: usize,
    words: usize,
}

impl Stack {
    /// Moves all frames above the top real mark into its `rest`, leaving segments as it goes.
    pub fn freeze(&mut self, heap: &mut Heap) {
        let mut newest = None;
        // The link of the hunk before, which is to lead to the next.
        let mut open_link: Option<Address> = None;
        loop {
            let top = self.top();
            let mut frames = top.frames();
            while let Some(first) = frames.next() {
                let (start, mut end) = (first.start(), first.end());
                while start.words_until(end) < HUNK_WORDS
                    && let Some(next) = frames.next()
                {
                    end = next.end();
                }
                let words = start.words_until(end);
                let hunk = heap.allocate(Kind::Hunk.words(words + 1));
                // SAFETY: the hunk has room for a header, these frames and a link. The next turn
                // fills that link, or else the code after the loop does, and nothing collects first.
                unsafe {
                    hunk.set(0, Kind::Hunk.header(words + 1));
                    start.copy_to(hunk.plus(CONTENTS), words);
                    let copied = Value::pointer(hunk.plus(CONTENTS), FRAMES_TAG);
                    if let Some(before) = open_link.replace(hunk.plus(CONTENTS + words)) {
                        before.set(0, link(copied.word()));
                    }
                    newest.get_or_insert(copied);
                }
                self.context.bytes_captured.add((words * WORD) as u64);
            }
            if top.mark.is_real() {
                break;
            }
            drop(frames);
            self.pop_segment();
        }
        let mark = self.top_mark();
        if let (Some(newest), Some(last_link)) = (newest, open_link) {
            // SAFETY: this is the last word of the last hunk.
            unsafe { last_link.set(0, link(mark.rest().get().word())) };
            mark.rest().overwrite(newest);
        }
        self.context.stack_pointer.set(mark.address().bits());
    }

    /// Makes room for the first frame of the top mark's `rest`, or for all of them, in a new segment
    /// if they need one.
    pub fn prepare_restore(&mut self, all: bool) -> io::Result<(Restore, Growth)> {
        let (mark, frames) = (self.top_mark().address(), self.top_mark().rest().get());
        let count = if all { usize::MAX } else { 1 };
        let words: usize = self.reader.chain(frames).take(count).map(Frame::words).sum();
        let bytes = words * WORD;
        let growth = if self.has_room(bytes) { Growth::Allowed } else { self.grow(bytes)? };
        Ok((Restore { mark, count, words }, growth))
    }

    /// Copies them back. The stack must not have changed since it was prepared.
    pub fn restore(&mut self, Restore { mark, count, words }: Restore) {
        let mut to = self.pointer().minus(words);
        self.context.stack_pointer.set(to.bits());
        // If the stack has grown, the mark is in the segment before.
        let owner = self.segments.iter().rfind(|segment| segment.contains(mark.bits()));
        let rest = owner.expect("the mark is still on the stack").mark(mark.bits()).rest();
        for frame in self.reader.chain(rest.get()).take(count) {
            // SAFETY: there is room for all these frames, and `chain` gives only captured ones.
            unsafe {
                frame.start().copy_to(to, frame.words());
                rest.overwrite(frame.older());
            }
            to = to.plus(frame.words());
        }
        self.context.underflows.add(1);
        self.context.bytes_restored.add((words * WORD) as u64);
    }
}
