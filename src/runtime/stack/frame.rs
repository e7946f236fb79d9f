//! Reading a frame, on the stack or in the heap, through its descriptor.

use crate::layout::stack::{
    FRAME_SIZE_BEFORE, MASKED_WORDS, TAKES_SEVERAL, frame_mask_before, is_link, link,
};
use crate::layout::word::FRAMES_TAG;
use crate::layout::{Strategy, WORD};
use crate::runtime::memory::Address;
use crate::runtime::{Slot, Value};

/// Knows how far before a return address the descriptor ends, which depends on the strategy.
#[derive(Clone, Copy, Debug)]
pub struct Reader {
    gap: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Frame(Address, Reader);

impl Reader {
    pub fn new(strategy: Strategy) -> Self {
        Self { gap: strategy.descriptor_gap(cfg!(target_arch = "aarch64")) as u64 }
    }

    /// # Safety
    ///
    /// A whole frame must begin at `address`, on the stack or in a hunk, for as long as the result is used.
    #[inline]
    pub unsafe fn at(self, address: Address) -> Frame {
        Frame(address, self)
    }

    /// The captured frames that start at `frames`, which may be none.
    pub fn chain(self, frames: Value) -> impl Iterator<Item = Frame> {
        let first = move |frames: Value| {
            // SAFETY: a value with this tag leads to a captured frame.
            (frames.tag() == FRAMES_TAG).then(|| unsafe { self.at(frames.address()) })
        };
        // SAFETY: each frame here is a captured one.
        std::iter::successors(first(frames), move |frame| first(unsafe { frame.older() }))
    }
}

impl Frame {
    /// The frames after a captured one.
    ///
    /// # Safety
    ///
    /// The frame must be in a hunk, not on the stack.
    pub unsafe fn older(self) -> Value {
        // SAFETY: in a hunk, a frame is followed by a link or by another frame.
        unsafe {
            match self.end().get(0) {
                word if is_link(word) => Value::from_word(link(word)),
                _ => Value::pointer(self.end(), FRAMES_TAG),
            }
        }
    }

    pub fn start(self) -> Address {
        self.0
    }

    #[inline]
    pub fn return_address(self) -> u64 {
        // SAFETY: a frame begins with it.
        unsafe { self.0.get(0) }
    }

    #[inline]
    fn descriptor<T>(self, bytes_before: usize) -> T {
        // SAFETY: the code generator puts a descriptor before every return address, and code stays
        // mapped as long as its runtime does.
        unsafe {
            ((self.return_address() - self.1.gap - bytes_before as u64) as *const T)
                .read_unaligned()
        }
    }

    #[inline]
    pub fn words(self) -> usize {
        self.descriptor::<u32>(FRAME_SIZE_BEFORE) as usize / WORD
    }

    #[inline]
    pub fn end(self) -> Address {
        self.0.plus(self.words())
    }

    pub fn takes_several(self) -> bool {
        self.descriptor::<u8>(frame_mask_before(0)) & TAKES_SEVERAL != 0
    }

    #[inline]
    pub fn for_each_live_slot(self, mut visit: impl FnMut(&Slot)) {
        let words = self.words();
        let (mut first, mut mask) =
            (0, self.descriptor::<u8>(frame_mask_before(0)) & !TAKES_SEVERAL);
        loop {
            while mask != 0 {
                // SAFETY: the descriptor's mask lists the words of this frame that hold values.
                visit(unsafe { Slot::at(self.0.plus(first + mask.trailing_zeros() as usize)) });
                mask &= mask - 1;
            }
            first += 8;
            if first >= words {
                return;
            }
            mask = match first {
                ..MASKED_WORDS => self.descriptor(frame_mask_before(first)),
                _ => u8::MAX >> (first + 8).saturating_sub(words),
            };
        }
    }
}
