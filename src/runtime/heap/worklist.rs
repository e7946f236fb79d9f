//! The objects that a pass has yet to look at, in an order that seldom waits for memory.
//!
//! An object near the last one is taken at once, depth first. Any other waits its turn in a short
//! queue while it is fetched into the cache.

use crate::runtime::memory::Address;

const QUEUE_LENGTH: usize = 16;
/// An object within this many bytes of the last one is in the cache, or soon will be.
const NEAR: u64 = 256;

#[derive(Default)]
pub struct Worklist<T> {
    stack: Vec<T>,
    queue: [T; QUEUE_LENGTH],
    /// How many have entered the queue, and how many have left it.
    entered: usize,
    left: usize,
}

impl<T: Copy> Worklist<T> {
    #[inline(always)]
    pub fn push(&mut self, entry: T) {
        self.stack.push(entry);
    }

    /// The entry to take up after the object at `last`. `newest` is one more that has just been
    /// found, and `address` gives an entry's object.
    #[inline(always)]
    pub fn next(
        &mut self,
        mut newest: Option<T>,
        last: Address,
        address: impl Fn(T) -> Address,
    ) -> Option<T> {
        while let Some(entry) = newest.take().or_else(|| self.stack.pop()) {
            if address(entry).bits().wrapping_sub(last.bits()).wrapping_add(NEAR) <= 2 * NEAR {
                return Some(entry);
            }
            address(entry).prefetch();
            self.queue[self.entered % QUEUE_LENGTH] = entry;
            self.entered += 1;
            if self.entered - self.left == QUEUE_LENGTH {
                break;
            }
        }
        (self.left < self.entered).then(|| {
            self.left += 1;
            self.queue[(self.left - 1) % QUEUE_LENGTH]
        })
    }
}
