//! Guarded stacks, carved from slabs and pooled for each thread.
//!
//! ```text
//! slab   | guard | stack | guard | stack | not yet carved |
//!        ^ limit         ^ base
//! ```
//!
//! A *slab* is one mapping, and a *slot* is a guard with the stack above it. A slot keeps its slab
//! mapped, so a stack that is leaked stays valid and is never reused.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::{io, ptr};

use corosensei::stack::valgrind::ValgrindStackRegistration;
use corosensei::stack::{MIN_STACK_SIZE, StackPointer};

use super::guard::{GUARD_BYTES, advise, install_guard, protect};
use super::room::{USUAL_STACK_BYTES, forget_measurement};

/// A thread's slabs grow between these sizes as it maps more of them. So a few stacks take little
/// address space, and very many take few mappings.
const LEAST_SLAB_BYTES: usize = 16 << 20;
const MOST_SLAB_BYTES: usize = 512 << 20;
/// How many idle stacks a thread keeps with their memory.
const WARM_STACKS: usize = 16;
const WRITABLE: libc::c_int = libc::PROT_READ | libc::PROT_WRITE;

thread_local! {
    /// Idle slots that still have their memory, the newest first.
    static WARM: RefCell<VecDeque<Slot>> = const { RefCell::new(VecDeque::new()) };
    /// The slabs that have a free or uncarved slot, by their slots' size and their address.
    static OPEN: RefCell<BTreeMap<(usize, usize), Weak<Slab>>> =
        const { RefCell::new(BTreeMap::new()) };
    /// The start and the slots' size of every slab, by its end. It has no destructor, so that the
    /// destructors of other thread-locals can still find their stacks.
    static MAPPED: ManuallyDrop<RefCell<BTreeMap<usize, (usize, usize)>>> =
        const { ManuallyDrop::new(RefCell::new(BTreeMap::new())) };
}

/// The [`Stack::addresses`] that hold `frame`, if it is on a stack of this thread's.
pub(super) fn stack_at(frame: usize) -> Option<Range<usize>> {
    let (slab, slot_bytes) = MAPPED.with(|all| Some(*all.borrow().range(frame..).next()?.1))?;
    let start = frame - frame.checked_sub(slab)? % slot_bytes;
    Some(start + GUARD_BYTES..start + slot_bytes)
}

/// A stack with a guard below it. Dropping it returns it to the thread's pool.
pub(crate) struct Stack {
    slot: ManuallyDrop<Slot>,
    is_pooled: bool,
}

impl Stack {
    /// A stack with room for at least `bytes`, of which only the pages that are touched cost memory.
    pub(crate) fn new(bytes: usize) -> io::Result<Stack> {
        let size = slot_bytes(bytes)?;
        let warm = WARM.try_with(|warm| {
            let mut warm = warm.borrow_mut();
            let index = warm.iter().position(|slot| slot.slab.slot_bytes == size)?;
            warm.remove(index)
        });
        let slot = match warm {
            Ok(Some(slot)) => slot,
            _ => Slab::new_slot(size)?,
        };
        Ok(Stack { slot: ManuallyDrop::new(slot), is_pooled: true })
    }

    /// A stack in a slab of its own, which is unmapped as soon as the stack is dropped.
    pub(super) fn unpooled(bytes: usize) -> io::Result<Stack> {
        let slab = Slab::map(slot_bytes(bytes)?, 1)?;
        slab.close();
        let start = slab.addresses.start;
        let slot = Slot::at(start, slab);
        // `install_guard` would allocate page tables for every such stack.
        let (pages, protection) = if is_mapped_writable(slot.slab.slot_bytes) {
            (start..start + GUARD_BYTES, libc::PROT_NONE)
        } else {
            (slot.addresses(), WRITABLE)
        };
        // SAFETY: the slab is new and closed, so only `slot` refers to these pages.
        unsafe { protect(pages, protection) }?;
        Ok(Stack { slot: ManuallyDrop::new(slot), is_pooled: false })
    }

    /// The addresses that frames may occupy.
    pub(crate) fn addresses(&self) -> Range<usize> {
        self.slot.addresses()
    }
}

// SAFETY: every slot starts with a guard. `slot_bytes` leaves at least `MIN_STACK_SIZE` above the
// guard, and puts both ends on page boundaries.
unsafe impl corosensei::stack::Stack for Stack {
    #[inline]
    fn base(&self) -> StackPointer {
        self.slot.base
    }

    #[inline]
    fn limit(&self) -> StackPointer {
        StackPointer::new(self.slot.start()).expect("nothing is mapped at zero")
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: `self` is being dropped, so nothing reads `self.slot` again.
        let slot = unsafe { ManuallyDrop::take(&mut self.slot) };
        if !self.is_pooled {
            return;
        }
        // If the thread is ending and its pool has gone, the slot is dropped with the closure.
        _ = WARM.try_with(|warm| {
            let mut warm = warm.borrow_mut();
            warm.truncate(WARM_STACKS - 1);
            warm.push_front(slot);
        });
    }
}

/// A guard and the stack above it. Dropping it gives its memory back to the kernel.
struct Slot {
    slab: Rc<Slab>,
    base: StackPointer,
    _valgrind: ValgrindStackRegistration,
}

impl Slot {
    fn at(start: usize, slab: Rc<Slab>) -> Slot {
        Slot {
            base: StackPointer::new(start + slab.slot_bytes).expect("a slot is not empty"),
            _valgrind: ValgrindStackRegistration::new(start as *mut u8, slab.slot_bytes),
            slab,
        }
    }

    fn start(&self) -> usize {
        self.base.get() - self.slab.slot_bytes
    }

    fn addresses(&self) -> Range<usize> {
        self.start() + GUARD_BYTES..self.base.get()
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // Dropping the last slot unmaps the whole slab, which frees this memory anyway.
        if Rc::strong_count(&self.slab) == 1 {
            return;
        }
        // SAFETY: the slot owns these pages, and no frame outlives the `Stack` that held the slot.
        _ = unsafe { advise(self.addresses(), libc::MADV_DONTNEED) };
        self.slab.free.borrow_mut().push(self.start());
        self.slab.open();
    }
}

/// One mapping, of slots of one size. It is unmapped with its last slot.
struct Slab {
    addresses: Range<usize>,
    slot_bytes: usize,
    /// Where the next new slot starts.
    uncarved: Cell<usize>,
    /// The start of each slot that was carved and has since been dropped.
    free: RefCell<Vec<usize>>,
}

impl Slab {
    fn new_slot(slot_bytes: usize) -> io::Result<Slot> {
        Slab::with_room(slot_bytes).and_then(Slab::take_slot).or_else(|_| {
            // Under `ulimit -v` the idle stacks, or a slab's spare slots, may be what does not fit.
            _ = WARM.try_with(RefCell::take);
            Slab::open_one(slot_bytes).map_or_else(|| Slab::map(slot_bytes, 1), Ok)?.take_slot()
        })
    }

    fn with_room(slot_bytes: usize) -> io::Result<Rc<Slab>> {
        Slab::open_one(slot_bytes).map(Ok).unwrap_or_else(|| {
            let slabs = MAPPED.with(|all| all.borrow().len());
            let slots = slabs.clamp(LEAST_SLAB_BYTES / slot_bytes, MOST_SLAB_BYTES / slot_bytes);
            Slab::map(slot_bytes, slots.max(1))
        })
    }

    fn open_one(slot_bytes: usize) -> Option<Rc<Slab>> {
        let fitting = (slot_bytes, 0)..=(slot_bytes, usize::MAX);
        OPEN.try_with(|open| open.borrow().range(fitting).next()?.1.upgrade()).ok()?
    }

    fn map(slot_bytes: usize, slots: usize) -> io::Result<Rc<Slab>> {
        let bytes = slots * slot_bytes;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        let protection = if is_mapped_writable(slot_bytes) { WRITABLE } else { libc::PROT_NONE };
        // SAFETY: without `MAP_FIXED` the kernel picks unused addresses, so no memory is replaced.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = start.expose_provenance();
        // Before Linux 6.7 `MAP_STACK` does not say this, and a stack's first page could be a huge one.
        // SAFETY: the mapping is new.
        _ = unsafe { advise(start..start + bytes, libc::MADV_NOHUGEPAGE) };
        let slab = Rc::new(Slab {
            addresses: start..start + bytes,
            slot_bytes,
            uncarved: Cell::new(start),
            free: RefCell::default(),
        });
        MAPPED.with(|all| all.borrow_mut().insert(slab.addresses.end, (start, slot_bytes)));
        slab.open();
        Ok(slab)
    }

    fn take_slot(self: Rc<Slab>) -> io::Result<Slot> {
        let used_before = self.free.borrow_mut().pop();
        let start = used_before.map_or_else(|| self.carve(), Ok)?;
        if self.free.borrow().is_empty() && self.uncarved.get() == self.addresses.end {
            self.close();
        }
        Ok(Slot::at(start, self))
    }

    fn carve(&self) -> io::Result<usize> {
        let start = self.uncarved.get();
        let end = start + self.slot_bytes;
        // SAFETY: an open slab without a free slot has an uncarved one, which nothing uses yet.
        unsafe {
            if !is_mapped_writable(self.slot_bytes) {
                protect(start..end, WRITABLE)?;
            }
            install_guard(start)?;
        }
        self.uncarved.set(end);
        Ok(start)
    }

    fn key(&self) -> (usize, usize) {
        (self.slot_bytes, self.addresses.start)
    }

    /// Offers the slab's slots to [`Slab::with_room`], until [`Slab::close`].
    fn open(self: &Rc<Slab>) {
        _ = OPEN.try_with(|open| open.borrow_mut().insert(self.key(), Rc::downgrade(self)));
    }

    fn close(&self) {
        _ = OPEN.try_with(|open| open.borrow_mut().remove(&self.key()));
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        self.close();
        MAPPED.with(|all| {
            let mut all = all.borrow_mut();
            all.remove(&self.addresses.end);
            if all.is_empty() {
                // An emptied map keeps a node, and `MAPPED` has no destructor to free it.
                *all = BTreeMap::new();
            }
        });
        forget_measurement();
        // SAFETY: every slot holds an `Rc` of its slab, so no stack is left in this mapping.
        unsafe { libc::munmap(self.addresses.start as _, self.addresses.len()) };
    }
}

/// A small slot becomes writable only when it is carved, so that spare ones do not count against
/// `ulimit -d`. For a large one that would be slow under Valgrind, which visits each of its bytes.
fn is_mapped_writable(slot_bytes: usize) -> bool {
    slot_bytes >= USUAL_STACK_BYTES
}

/// The size of a slot whose stack has room for `bytes`.
fn slot_bytes(bytes: usize) -> io::Result<usize> {
    let size = bytes.max(MIN_STACK_SIZE).checked_next_multiple_of(page_bytes());
    Ok(size.and_then(|size| size.checked_add(GUARD_BYTES)).ok_or(io::ErrorKind::OutOfMemory)?)
}

fn page_bytes() -> usize {
    // SAFETY: `sysconf` has no precondition.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

#[cfg(test)]
mod tests {
    use corosensei::Coroutine;

    use super::*;

    #[test]
    fn a_stack_runs_a_coroutine_and_is_then_reused() {
        let stack = Stack::new(100_000).unwrap();
        let addresses = stack.addresses();
        assert!(addresses.len() >= 100_000);
        let mut coroutine = Coroutine::<u8, (), _, _>::with_stack(stack, |_, local| {
            ptr::from_ref(std::hint::black_box(&local)).addr()
        });
        assert!(addresses.contains(&coroutine.resume(0).as_return().unwrap()));
        drop(coroutine);
        assert_eq!(Stack::new(100_000).unwrap().addresses(), addresses);
    }

    #[test]
    fn stacks_in_use_never_overlap() {
        let mut stacks = Vec::new();
        for round in 0..600 {
            stacks.push(Stack::new((round % 3) << 19).unwrap());
            if round % 100 == 99 {
                stacks.retain(|stack| stack.addresses().end / page_bytes() % 7 < 3);
            }
        }
        stacks.sort_by_key(|stack| stack.addresses().start);
        for pair in stacks.windows(2) {
            assert!(pair[0].addresses().end + GUARD_BYTES <= pair[1].addresses().start);
        }
    }

    #[test]
    fn only_slabs_with_a_warm_stack_outlive_their_stacks() {
        let stacks: Vec<_> = (0..1000).map(|_| Stack::new(1 << 16).unwrap()).collect();
        let slabs: BTreeMap<_, _> = stacks
            .iter()
            .map(|stack| (stack.slot.slab.key(), Rc::downgrade(&stack.slot.slab)))
            .collect();
        let mapped = || slabs.values().filter(|slab| slab.strong_count() > 0).count();
        assert_eq!(mapped(), 8);
        drop(stacks);
        assert_eq!(mapped(), 1);
        WARM.take();
        assert_eq!((mapped(), OPEN.with_borrow(BTreeMap::len)), (0, 0));
    }

    #[test]
    fn large_stacks_share_slabs_once_there_are_many() {
        let slabs = || MAPPED.with(|all| all.borrow().len());
        let mut stacks = vec![Stack::new(8 << 20).unwrap()];
        assert_eq!(stacks[0].slot.slab.addresses.len(), (8 << 20) + GUARD_BYTES);
        stacks.extend((1..1000).map(|_| Stack::new(8 << 20).unwrap()));
        assert!(slabs() < 50);
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        for bytes in [usize::MAX, usize::MAX - (1 << 16), 1 << 60] {
            assert_eq!(Stack::new(bytes).err().unwrap().kind(), io::ErrorKind::OutOfMemory);
        }
    }
}
