//! The context: the one block of memory through which compiled code reaches its runtime.
//!
//! A register always points at it. The slots for globals and heap constants follow it directly,
//! so code holds no address and is never patched.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::WORD;

/// How many arguments travel in registers. Argument `i` beyond them is in `arguments[i]`.
pub const REGISTER_ARGUMENTS: usize = 6;

/// The nursery lies within this many bytes of `Context::nursery`, and nothing else does.
pub const NURSERY_SPAN: u64 = 64 << 20;

/// Bytes that may be allocated after one check of the heap limit.
pub const HEAP_SLACK: usize = 4096;

/// A word of the context. It is atomic because an interrupt writes to two of them.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct Field(AtomicU64);

impl Field {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline]
    pub fn add(&self, amount: u64) {
        self.set(self.get() + amount);
    }

    /// Changes it in one step, and gives what it was.
    pub fn update(&self, change: impl Fn(u64) -> u64) -> u64 {
        self.0.fetch_update(Relaxed, Relaxed, |word| Some(change(word))).unwrap_or_else(|word| word)
    }
}

macro_rules! context {
    ($($(#[$doc:meta])* $field:ident,)*) => {
        #[derive(Debug, Default)]
        #[repr(C)]
        pub struct Context {
            $($(#[$doc])* pub $field: Field,)*
            /// The address of each [`Routine`].
            pub routines: [Field; Routine::ALL.len()],
        }

        /// Each field's name and offset, for `asm/` and for listings.
        pub const FIELDS: &[(&str, usize)] =
            &[$((stringify!($field), std::mem::offset_of!(Context, $field)),)*];
    };
}

context! {
    /// A stack pointer below this needs a new segment. An interrupt sets it to the maximum.
    stack_limit,
    /// An allocation pointer above this needs a collection.
    heap_limit,
    /// Its low byte is not zero while an interrupt is pending, and its low half while a pause is too.
    interrupt,
    nursery,
    /// `word::FLONUM_BIAS`, which is too long for an instruction of x86-64.
    flonum_bias,
    /// Where the write barrier notes the next old field that points into the nursery.
    remembered_top,
    /// The end of that buffer, and the start of a table of the addresses that were noted last. An
    /// address's low byte is its offset in the table.
    remembered_end,
    /// The current segment's bounds, which tell whether a cut leaves it.
    segment_start,
    segment_bytes,
    /// The address of the array that holds the arguments of a call.
    arguments,
    /// Where the literals lie that may not be changed.
    frozen_start,
    frozen_bytes,
    /// The registers of compiled code, while Rust runs.
    stack_pointer,
    heap_top,
    mark,
    procedure,
    argument_count,
    /// While compiled code runs: Rust's stack pointer, its `Runtime`, and a function for each service.
    host_stack,
    runtime,
    entries,
    /// In a traced run, an address that stands for the call in the program that is being carried out.
    last_call,
    /// In a traced run, the captured frames that were last copied back from.
    restored_from,
    /// The [`Probe`] that is asking for a service.
    probe,
    /// Advances by one at each capture. The address of a mark is good until then, so the library reads
    /// this before and after it calls a winder.
    capture_clock,
    /// Counters for `--stats`.
    bytes_captured,
    underflows,
    marks_searched,
    bytes_restored,
}

impl Context {
    #[inline]
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.get() as u8 != 0
    }

    /// Whether an interrupt or a pause is pending.
    #[inline]
    pub fn has_request(&self) -> bool {
        self.interrupt.get() as u32 != 0
    }
}

/// What a slot is to another runtime that gets the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// One of the user's variables, by its name.
    Variable(Arc<str>),
    /// A literal, or a procedure that the compiler has made.
    Constant,
    /// A definition of Segue's own libraries, which each runtime evaluates for itself.
    Builtin,
    /// The same for one that is assigned. That takes no write barrier, so every collection looks at it.
    Root,
}

/// The offset from the context of the slot with this number.
pub const fn slot_offset(slot: u32) -> usize {
    size_of::<Context>() + slot as usize * WORD
}

/// The number of the slot at this offset, unless a field of the context is there.
pub fn slot_at(offset: usize) -> Option<u32> {
    offset.checked_sub(slot_offset(0)).map(|bytes| (bytes / WORD) as u32)
}

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$each_doc:meta])* $each:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub enum $name {
            $($(#[$each_doc])* $each,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$each,)*];
        }
    };
}

numbered! {
    /// The trampolines in `asm/`. Each is described there, under its name in snake case.
    Routine {
        Enter,
        Primitive,
        CallHost,
        ReturnToHost,
        Extend,
        Wrapper,
        Apply,
        ApplyValues,
        Values,
        ReturnValues,
        CallMarked,
        CallMerged,
        EnterMark,
        Suspend,
        Freeze,
        Snapshot,
        Jump,
        Cut,
        Escape,
        ReturnInto,
        Replace,
        GrowStack,
        Poll,
        NotePause,
        Collect,
        Remember,
        GatherRest,
        Misapplied,
        Underflow,
        SegmentUnderflow,
        Leave,
    }
}

impl Routine {
    pub const fn offset(self) -> usize {
        std::mem::offset_of!(Context, routines) + self as usize * WORD
    }

    /// Whether a call must pass the primitive as its closure, for an error to name. The routines
    /// for marks are called only by Segue's own libraries, and check nothing.
    pub fn reads_closure(self) -> bool {
        matches!(self, Self::Primitive | Self::Apply | Self::Values)
    }
}

numbered! {
    /// What a trampoline can ask of Rust. `runtime::machine` describes each.
    Service {
        CallHost,
        ReturnToHost,
        Apply,
        ApplyValues,
        Misapplied,
        GatherRest,
        PackValues,
        ReturnValues,
        Collect,
        GrowStack,
        Poll,
        NewSegment,
        LeaveSegment,
        FindSegment,
        Freeze,
        RestoreFrames,
        FlushRemembered,
        Probe,
        /// This is the first of them, and the others follow by their numbers.
        Primitive,
    }
}

numbered! {
    /// What a traced trampoline has just done, or with `Cutting` and `Returning` is about to do.
    Probe {
        Mark,
        Extend,
        Capture,
        Cutting,
        Replacing,
        Cut,
        Underflow,
        Returning,
        Return,
        Pause,
    }
}
