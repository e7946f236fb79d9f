//! Raw memory: the mappings that the runtime owns, and addresses in them.

use std::arch::asm;
use std::cell::Cell;
use std::io;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use memmap2::{MmapOptions, MmapRaw};

use super::{Limits, lock};
use crate::layout::WORD;
use crate::layout::context::{Context, slot_offset};

/// The address of a word. As with a raw pointer, only reaching the word is unsafe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(u64);

impl Address {
    #[inline]
    pub fn new(bits: u64) -> Self {
        Self(bits)
    }

    pub fn of(words: &[Cell<u64>]) -> Self {
        Self(words.as_ptr() as u64)
    }

    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub fn plus(self, words: usize) -> Self {
        Self(self.0 + (words * WORD) as u64)
    }

    #[inline]
    pub fn minus(self, words: usize) -> Self {
        Self(self.0 - (words * WORD) as u64)
    }

    #[inline]
    pub fn words_until(self, end: Self) -> usize {
        (end.0 - self.0) as usize / WORD
    }

    /// Asks the processor to bring the word into its cache.
    #[inline(always)]
    pub fn prefetch(self) {
        // SAFETY: it is only a hint, which never faults.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!("prefetcht0 [{}]", in(reg) self.0, options(nostack, readonly, preserves_flags));
            #[cfg(target_arch = "aarch64")]
            asm!("prfm pldl1keep, [{}]", in(reg) self.0, options(nostack, readonly, preserves_flags));
        }
    }

    /// # Safety
    ///
    /// The word must be in memory that this thread's runtime has mapped.
    #[inline]
    pub unsafe fn get(self, field: usize) -> u64 {
        // SAFETY: the caller vouches for the word.
        unsafe { (self.plus(field).0 as *const u64).read() }
    }

    /// # Safety
    ///
    /// As for [`Address::get`]. The new word must be what `layout` says belongs there.
    #[inline]
    pub unsafe fn set(self, field: usize, word: u64) {
        // SAFETY: the caller vouches for the word, and Rust refers to such memory only as cells.
        unsafe { (self.plus(field).0 as *mut u64).write(word) }
    }

    /// # Safety
    ///
    /// As for [`Address::get`], for `count` elements and for all of `'a`. What is read must be a `T`.
    #[inline]
    pub unsafe fn cells<'a, T: Copy>(self, count: usize) -> &'a [Cell<T>] {
        // SAFETY: the caller vouches for the memory. Only one thread runs a runtime, and Rust holds
        // no reference into it but shared ones to cells, which may alias.
        unsafe { std::slice::from_raw_parts(self.0 as *const Cell<T>, count) }
    }

    /// # Safety
    ///
    /// As for [`Address::get`] and [`Address::set`], for both ranges. They may overlap.
    #[inline]
    pub unsafe fn copy_to(self, target: Self, words: usize) {
        // SAFETY: the caller vouches for both ranges.
        unsafe { std::ptr::copy(self.0 as *const u64, target.0 as *mut u64, words) }
    }
}

/// Zeroed memory, unmapped when dropped.
#[derive(Debug)]
pub struct Mapping(MmapRaw);

impl Mapping {
    pub fn new(bytes: usize) -> io::Result<Self> {
        Ok(Self(MmapOptions::new().len(bytes).map_anon()?.into()))
    }

    pub fn start(&self) -> Address {
        Address(self.0.as_ptr() as u64)
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    pub fn words(&self) -> &[Cell<u64>] {
        // SAFETY: the mapping lives as long as the borrow, and any bits are a word.
        unsafe { self.start().cells(self.bytes() / WORD) }
    }
}

pub const HUGE_PAGE: usize = 2 << 20;

/// As [`Reservation::prefer_huge_pages`], for a long vector that is about to be filled.
pub fn prefer_huge_pages<T>(vector: &Vec<T>) {
    const SMALL_PAGE: usize = 4 << 10;
    let (start, bytes) = (vector.as_ptr().addr(), vector.capacity() * size_of::<T>());
    if bytes >= 2 * HUGE_PAGE {
        // SAFETY: the advice changes no contents. It goes by whole pages, so that the allocator's
        // mapping stays in one piece.
        unsafe {
            libc::madvise(
                (start & !(SMALL_PAGE - 1)) as *mut _,
                bytes + start % SMALL_PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

/// Zeroed memory that starts at a multiple of `HUGE_PAGE`, and will all be used.
#[derive(Debug)]
pub struct AlignedMapping {
    memory: Reservation,
    words: usize,
}

impl AlignedMapping {
    pub fn new(bytes: usize) -> io::Result<Self> {
        let mut memory = Reservation::new(bytes.next_multiple_of(PAGE) + HUGE_PAGE)?;
        let skipped = (memory.start.0 as usize).wrapping_neg() % HUGE_PAGE;
        memory.trim(skipped, bytes.next_multiple_of(PAGE));
        memory.commit(bytes)?;
        if bytes >= HUGE_PAGE {
            memory.prefer_huge_pages();
        }
        Ok(Self { memory, words: bytes / WORD })
    }

    /// Takes on this size, if its pages allow that and at most an eighth more.
    pub fn fit(&mut self, bytes: usize) -> bool {
        let fits =
            (bytes..=(bytes + bytes / 8).next_multiple_of(PAGE)).contains(&self.memory.bytes);
        if fits {
            self.words = bytes / WORD;
        }
        fits
    }

    #[inline]
    pub fn words(&self) -> &[Cell<u64>] {
        // SAFETY: they are committed for as long as the borrow, and any bits are a word.
        unsafe { self.memory.start.cells(self.words) }
    }
}

/// Address space that never moves, of which only a prefix is accessible and counts as memory.
#[derive(Debug)]
pub struct Reservation {
    start: Address,
    bytes: usize,
    committed: AtomicUsize,
    /// Where it goes when it is dropped, if that is still there.
    home: Weak<Spares>,
}

/// Reservations that workers have hardly used, for the next to take. Unmapping them would be half of
/// what a short worker costs.
#[derive(Debug, Default)]
pub struct Spares(Mutex<Vec<Reservation>>);

impl Spares {
    const MOST: usize = 12;
    const MOST_COMMITTED: usize = 1 << 20;
}

/// A multiple of every page size.
pub const PAGE: usize = 64 << 10;

impl Reservation {
    pub fn new(bytes: usize) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping, at an address of the kernel's choice, affects nothing.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_NONE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self {
            start: Address(start as u64),
            bytes,
            committed: AtomicUsize::new(0),
            home: Weak::new(),
        })
    }

    /// As `new`, but some of it may be committed already, and then holds anything.
    fn from_spares(home: &Weak<Spares>, bytes: usize) -> io::Result<Self> {
        let take =
            |spares: Arc<Spares>| lock(&spares.0).extract_if(.., |it| it.bytes == bytes).next();
        let mut reservation = home.upgrade().and_then(take).map_or_else(|| Self::new(bytes), Ok)?;
        reservation.home = home.clone();
        Ok(reservation)
    }

    pub fn start(&self) -> Address {
        self.start
    }

    /// Gives back all but the `bytes` that follow the first `skipped`, before any is committed.
    fn trim(&mut self, skipped: usize, bytes: usize) {
        let kept = self.start.plus(skipped / WORD);
        let after = (kept.plus(bytes / WORD), self.bytes - skipped - bytes);
        for (start, length) in [(self.start, skipped), after] {
            // SAFETY: the range lies in this reservation, and nothing uses it. An empty one is refused.
            unsafe { libc::munmap(start.0 as *mut _, length) };
        }
        (self.start, self.bytes) = (kept, bytes);
    }

    /// Makes at least the first `bytes` accessible.
    pub fn commit(&self, bytes: usize) -> io::Result<()> {
        let bytes = bytes.next_multiple_of(PAGE);
        if bytes > self.bytes {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        if bytes > self.committed.load(Ordering::Relaxed) {
            let access = libc::PROT_READ | libc::PROT_WRITE;
            // SAFETY: the range lies in this reservation, and only gains access.
            if unsafe { libc::mprotect(self.start.0 as *mut _, bytes, access) } != 0 {
                return Err(io::Error::last_os_error());
            }
            self.committed.store(bytes, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Gives the pages back to the system.
    ///
    /// # Safety
    ///
    /// Nothing may need their contents.
    pub unsafe fn discard(&self) {
        // SAFETY: the range is this reservation, and it stays accessible.
        unsafe { libc::madvise(self.start.0 as *mut _, self.bytes, libc::MADV_DONTNEED) };
    }

    /// One fault then does the work of 512. A kernel without huge pages ignores it.
    pub fn prefer_huge_pages(&self) {
        // SAFETY: the range is this reservation, and the advice changes no contents.
        unsafe { libc::madvise(self.start.0 as *mut _, self.bytes, libc::MADV_HUGEPAGE) };
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let (start, bytes, committed) = (self.start, self.bytes, *self.committed.get_mut());
        if let Some(home) = self.home.upgrade().filter(|_| committed <= Spares::MOST_COMMITTED)
            && let mut spares = lock(&home.0)
            && spares.len() < Spares::MOST
        {
            return spares.push(Self {
                start,
                bytes,
                committed: committed.into(),
                home: Weak::new(),
            });
        }
        // SAFETY: this is the range that `new` mapped, and its owner is done with it.
        unsafe { libc::munmap(self.start.0 as *mut _, self.bytes) };
    }
}

/// The context and the slots after it, shared by the heap and the stack.
#[derive(Clone, Debug)]
pub struct SharedContext {
    start: Address,
    memory: Arc<Reservation>,
    /// Ends the wait of an idle scheduler, once there has been one.
    pub waker: Arc<OnceLock<mio::Waker>>,
}

impl SharedContext {
    const MOST_SLOTS: u32 = 16 << 20;

    pub fn new(spares: &Weak<Spares>) -> io::Result<Self> {
        let bytes = slot_offset(Self::MOST_SLOTS).min(Limits::allowance() / 16);
        let memory = Reservation::from_spares(spares, bytes.next_multiple_of(PAGE))?;
        memory.commit(size_of::<Context>())?;
        // SAFETY: that much has just been committed, and nothing else has it.
        unsafe { (memory.start.0 as *mut Context).write(Context::default()) };
        Ok(Self { start: memory.start(), memory: Arc::new(memory), waker: Arc::default() })
    }

    /// Address space for the heap, from the same spares.
    pub fn reserve(&self, bytes: usize) -> io::Result<Reservation> {
        Reservation::from_spares(&self.memory.home, bytes)
    }

    pub fn commit_slots(&self, count: u32) -> io::Result<()> {
        self.memory.commit(slot_offset(count))
    }

    pub fn slot(&self, slot: u32) -> Address {
        self.start.plus(slot_offset(slot) / WORD)
    }
}

impl Deref for SharedContext {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        // SAFETY: `new` put a context there, and `memory` keeps it mapped.
        unsafe { &*(self.start.0 as *const Context) }
    }
}
