//! The interface between the register allocator and a target, which only selects and encodes.
//!
//! Registers are numbered by role, the same on every target: the first `REGISTER_ARGUMENTS` carry
//! arguments, register 0 also carries the result, and the next carries the closure. No register
//! survives a call. A target keeps scratch registers of its own, so it takes any [`Place`] as an
//! operand.

use smallvec::SmallVec;

use super::graph::{Callee, Op, ProcedureId, Test};
use super::mapping::Depths;
use crate::datum::Site;
use crate::ir::CallSite;
use crate::layout::context::{REGISTER_ARGUMENTS, Routine};
use crate::layout::stack::{MASKED_WORDS, frame_mask_before};
use crate::layout::{Arity, WORD};

pub const RESULT: Place = Place::Register(0);
/// The float registers before this one are allocated.
pub const FLOAT_SCRATCH: u8 = 15;
pub const CLOSURE: Place = Place::Register(REGISTER_ARGUMENTS as u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(u8),
    Float(u8),
    /// The frame's slot with this number, counting up from the return address.
    Frame(u32),
    /// Holds one value of a cycle of moves.
    Scratch,
    /// The rest are only read.
    Word(u64),
    /// The word at this offset from the context.
    Context(u32),
    Code(ProcedureId),
}

impl Place {
    pub fn routine(routine: Routine) -> Self {
        Self::Context(routine.offset() as u32)
    }
}

pub type Places = SmallVec<[Place; 2]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// Where a call through a closure enters.
    Procedure(ProcedureId),
    Clause(ProcedureId, u32),
    /// Numbered afresh for each procedure.
    Local(u32),
}

/// A frame at a call, as the collector and the trampolines must know it.
#[derive(Clone, Debug)]
pub struct Descriptor {
    /// With the return address.
    pub words: u32,
    pub live_slots: SmallVec<[u32; 4]>,
    /// The oldest slots, which are live too.
    pub cells: u32,
    pub takes_several: bool,
}

impl Descriptor {
    /// The bytes to put just before the return address. See `layout::stack`.
    pub fn encode(&self) -> SmallVec<[u8; 16]> {
        let mask_bytes = (self.words as usize).min(MASKED_WORDS).div_ceil(8);
        let mut bytes = SmallVec::from_elem(0, mask_bytes);
        bytes.extend((self.words * WORD as u32).to_le_bytes());
        let live_words = self.live_slots.iter().map(|slot| slot + 1);
        let live_words =
            live_words.chain(self.words - self.cells..self.words.min(MASKED_WORDS as u32));
        for word in live_words.chain(self.takes_several.then_some(0)) {
            let index = bytes.len() - frame_mask_before(word as usize);
            bytes[index] |= 1 << (word % 8);
        }
        bytes
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    Label(Label),
    Move {
        to: Place,
        from: Place,
    },
    /// Changes the frame's size in words, which counts the return address of its next call, and
    /// is 0 when there is no frame. The slots keep their addresses, not their numbers.
    Resize {
        from: u32,
        to: u32,
    },
    /// A result is a register, and may be an operand's.
    Op {
        op: Op,
        result: Option<Place>,
        operands: Places,
        site: Option<Site>,
    },
    /// Jumps if the test's outcome is `when`. A result is an operand's register only if the step
    /// at the target undoes the operation.
    Branch {
        test: Test,
        result: Option<Place>,
        operands: Places,
        when: bool,
        target: Label,
        site: Option<Site>,
    },
    Jump(Label),
    /// A call with no descriptor is a tail call. All but direct calls pass the `count`.
    Call {
        callee: Callee,
        count: u32,
        descriptor: Option<Descriptor>,
        site: Option<CallSite>,
    },
    Return,
    /// For a trace: stores the address after this step as `Context::last_call`.
    NoteCall(Site),
    /// For a trace, around a call in the library: keeps `Context::last_call` in the shadow of the call's
    /// return address, and brings it back. See `runtime/trace/callers.rs`.
    SaveLastCall,
    RestoreLastCall,
    /// On entry through a closure: jumps unless the argument count suits the arity.
    UnlessCount {
        arity: Arity,
        target: Label,
    },
    /// On entry through a closure: makes a list of the arguments after the required ones.
    GatherRest {
        required: u32,
    },
    /// On entry through a closure: reports that no clause takes these arguments.
    Misapplied,
    Unreachable,
}

/// The registers that a target lets the allocator use.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    pub general: u8,
    /// A frame's size is a multiple of this many words.
    pub frame_alignment: u32,
}

pub trait Target {
    fn registers(&self) -> Registers;

    /// Lets the target look ahead at the steps of a procedure. They come in order of their ids.
    fn begin_procedure(&mut self, _steps: &[Step]) {}

    /// Encodes one step. After a call, [`Target::offset`] is its return address.
    fn emit(&mut self, step: &Step);

    /// Emits what was put off to the end of the procedure, forgets its local labels, and pads to
    /// where the next should begin.
    fn end_procedure(&mut self);

    fn offset(&self) -> u32;

    /// What the target has noted of each instruction that moves the stack pointer. A call leaves
    /// the depth as it is after the return, from its descriptor on.
    fn depths(&mut self) -> &mut Depths;

    fn finish(self: Box<Self>) -> Vec<u8>;
}
