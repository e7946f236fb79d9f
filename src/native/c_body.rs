//! The stack of a C body, and the suspended frames that take turns on it.
//!
//! Cloning suspended frames makes *twins*. C frames cannot move, so twins need the same stack, and
//! at most one has its frames there: the one that is running, or else the *resident*. The others
//! have a copy on the heap. A body that is never cloned is therefore never copied.

use std::cell::{Cell, OnceCell, RefCell};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{ptr, slice};

use super::body_stack::{BodyStack, here};
use super::{Stack, memcheck, registry};

pub(crate) enum Refusal {
    OutOfMemory,
    TwinRunning,
}

/// A mark and its stack. The registry owns it while it runs, and so does each [`Hunk`] of it.
pub(crate) struct CBody {
    /// Never zero, and never given to another body in the process.
    pub(crate) mark: u64,
    pub(super) stack: BodyStack,
    is_running: Cell<bool>,
    resident: RefCell<Weak<Frames>>,
    memory: Stack,
}

impl CBody {
    /// A body that is about to run, so it is already registered.
    pub(crate) fn start(stack_bytes: usize) -> Result<Rc<CBody>, Refusal> {
        static NEXT_MARK: AtomicU64 = AtomicU64::new(1);
        let memory = Stack::new(stack_bytes).map_err(|_| Refusal::OutOfMemory)?;
        memcheck::make_writable(memory.addresses());
        let body = Rc::new(CBody {
            mark: NEXT_MARK.fetch_add(1, Ordering::Relaxed),
            stack: BodyStack::new(memory.addresses()),
            is_running: Cell::new(true),
            resident: RefCell::default(),
            memory,
        });
        registry::add_c_body(body.clone());
        Ok(body)
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        self.memory.addresses()
    }

    /// Where the switch into the body must save its stack pointer. Valid while the body runs.
    pub(crate) fn extender_slot(&self) -> *mut usize {
        self.stack.extender.as_ptr()
    }

    /// Makes a hunk of the frames that have just stopped at `stack_pointer`.
    fn pause(self: Rc<CBody>, stack_pointer: usize) -> Hunk {
        let frames = Rc::new(Frames { body: self, stack_pointer, copy: OnceCell::new() });
        frames.body.is_running.set(false);
        frames.body.resident.replace(Rc::downgrade(&frames));
        Hunk(frames)
    }
}

/// The stack pointer of the frame that started or extended the body of `mark`, if `mark` is live.
#[inline]
pub(crate) fn extender_of(mark: u64) -> Option<usize> {
    registry::find_extender(here(), |body: &CBody| body.mark == mark)
}

/// Pauses each body from the one that stopped at `stack_pointer` out to that of `mark`, which was
/// live there. The hunks are in that order.
pub(crate) fn pause_up_to(mark: u64, mut stack_pointer: usize) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    loop {
        let body = registry::take_c_body(stack_pointer).expect("the mark is live");
        let (is_last, extender) = (body.mark == mark, body.stack.extender.get());
        hunks.push(body.pause(stack_pointer));
        if is_last {
            return hunks;
        }
        stack_pointer = extender;
    }
}

/// Undoes [`pause_up_to`]: puts the hunks on their stacks and registers their bodies. Gives the
/// [`CBody::extender_slot`] of the outermost and the stack pointer of the innermost.
///
/// # Safety
/// The hunks are those of one continuation. [`Hunk::vacate_stack`] has succeeded for each, and no
/// body has run since.
pub(crate) unsafe fn install(hunks: Vec<Hunk>) -> (*mut usize, usize) {
    let mut ends = None;
    for hunk in hunks.into_iter().rev() {
        let stack_pointer = hunk.0.stack_pointer;
        // SAFETY: the caller has vacated the stack, and the earlier hunks went to other stacks: a
        // continuation has one hunk for each body.
        let body = unsafe { hunk.restore() };
        let (outermost, extender) = ends.unwrap_or((body.extender_slot(), 0));
        body.stack.extender.set(extender);
        ends = Some((outermost, stack_pointer));
        registry::add_c_body(body);
    }
    ends.expect("a continuation has a mark")
}

/// The suspended frames of one body. A continuation has a hunk for each of its marks.
pub(crate) struct Hunk(Rc<Frames>);

struct Frames {
    body: Rc<CBody>,
    stack_pointer: usize,
    /// Empty exactly while these frames are the resident. Their padding is uninitialised.
    copy: OnceCell<Vec<MaybeUninit<u8>>>,
}

impl Frames {
    fn bytes(&self) -> Result<Vec<MaybeUninit<u8>>, Refusal> {
        let length = self.body.addresses().end - self.stack_pointer;
        let bytes = match self.copy.get() {
            Some(copy) => copy,
            // SAFETY: frames without a copy are still on the stack, which `self.body` keeps mapped.
            // Nothing runs there until `vacate_stack` has copied them or `restore` has used them up.
            None => unsafe { slice::from_raw_parts(self.stack_pointer as *const _, length) },
        };
        let mut copy = Vec::new();
        copy.try_reserve_exact(length).map_err(|_| Refusal::OutOfMemory)?;
        copy.extend_from_slice(bytes);
        Ok(copy)
    }
}

impl Hunk {
    pub(crate) fn twin(&self) -> Result<Hunk, Refusal> {
        let (body, copy) = (self.0.body.clone(), self.0.bytes()?.into());
        Ok(Hunk(Rc::new(Frames { body, stack_pointer: self.0.stack_pointer, copy })))
    }

    /// If a twin has its frames on the stack, copies them to the heap.
    pub(crate) fn vacate_stack(&self) -> Result<(), Refusal> {
        let body = &self.0.body;
        if body.is_running.get() {
            return Err(Refusal::TwinRunning);
        }
        let resident = body.resident.borrow().upgrade();
        if let Some(twin) = resident.filter(|resident| !Rc::ptr_eq(resident, &self.0)) {
            _ = twin.copy.set(twin.bytes()?);
            body.resident.take();
        }
        Ok(())
    }

    /// Puts the frames on their stack, to run.
    ///
    /// # Safety
    /// [`Self::vacate_stack`] has succeeded, and nothing has used the stack since.
    unsafe fn restore(self) -> Rc<CBody> {
        let Frames { body, stack_pointer, copy } = &*self.0;
        if let Some(copy) = copy.get() {
            memcheck::make_writable(body.addresses());
            // SAFETY: the copy was made from these addresses, which `body` keeps mapped, and
            // `vacate_stack` has saved any twin that was there.
            unsafe { ptr::copy_nonoverlapping(copy.as_ptr(), *stack_pointer as _, copy.len()) };
        }
        body.is_running.set(true);
        body.clone()
    }
}

/// Runs `action` with every enclosing C mark dead.
pub(crate) fn hiding_marks<T>(action: impl FnOnce() -> T) -> T {
    registry::hiding::<CBody, T>(action)
}
