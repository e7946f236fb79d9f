//! The aarch64 target. `asm/aarch64.S` keeps the same conventions.
//!
//! ```text
//! x0-x5    arguments; x0 is also the result       x19  context
//! x6       closure                                x20  allocation pointer
//! x7-x15   the other allocated registers          x21  top mark
//! x16      scratch                                x30  scratch for addresses
//! x17      scratch, and the argument count        d0-d7 d16-d22  allocated; d23  scratch
//! ```
//!
//! A frame's first word is its own: a call stores the return address there and branches, and a
//! return loads it and branches, leaving `sp` alone. So `sp` is always a multiple of 16. No return
//! address is signed, since frames move, and x18 is left to the platform.

macro_rules! emit {
    ($encoder:ident $($code:tt)*) => {
        dynasmrt::dynasm!($encoder.code ; .arch aarch64 $($code)*)
    };
}

mod branches;
mod flonums;
mod operands;
mod operations;

use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};
use operands::{ADDRESS, CONTEXT, FIRST, SECOND, SP};

use super::graph::{Callee, ProcedureId, Relation, Test};
use super::labels::Labels;
use super::machine::{Descriptor, Label, Place, Registers, Step, Target};
use super::mapping::Depths;
use crate::layout::context::{Context, Routine};
use crate::layout::object::{self, PROCEDURE_CODE};
use crate::layout::stack::{
    MARK_BYTES, MARK_CACHE, MARK_PAYLOAD, MARK_PREVIOUS, MARK_REST, MARK_TAG, MASKED_WORDS,
};
use crate::layout::word::{NULL, PROCEDURE_TAG};
use crate::layout::{Strategy, WORD};

const LAST_CALL: u32 = std::mem::offset_of!(Context, last_call) as u32;
/// In a traced run, a segment's shadow follows it directly.
const SHADOW_DISTANCE: u32 = std::mem::offset_of!(Context, segment_bytes) as u32;

const INSTRUCTION: usize = 4;

pub struct Encoder {
    strategy: Strategy,
    code: VecAssembler<Aarch64Relocation>,
    labels: Labels,
    depths: Depths,
    /// This procedure may be longer than a conditional branch reaches.
    is_long: bool,
    /// Where each procedure begins.
    entries: Vec<usize>,
    /// The `adr` of each sequence that takes a procedure's address, whose distance `finish` fills in.
    addresses: Vec<(usize, ProcedureId)>,
}

impl Encoder {
    pub fn new(strategy: Strategy) -> Self {
        Self {
            strategy,
            code: VecAssembler::new(0),
            labels: Labels::default(),
            depths: Depths::default(),
            is_long: false,
            entries: Vec::new(),
            addresses: Vec::new(),
        }
    }
}

/// More bytes than the step can take.
fn size_bound(step: &Step) -> usize {
    const PER_OPERAND: usize = 12 * INSTRUCTION;
    match step {
        Step::Op { operands, .. } => PER_OPERAND * (2 + operands.len()),
        Step::Call { descriptor: Some(_), .. } => 3 * PER_OPERAND + MASKED_WORDS / 8,
        _ => 2 * PER_OPERAND,
    }
}

impl Target for Encoder {
    fn registers(&self) -> Registers {
        Registers { general: 16, frame_alignment: 2 }
    }

    fn begin_procedure(&mut self, steps: &[Step]) {
        const CONDITIONAL_REACH: usize = 1 << 20;
        self.is_long = steps.iter().map(size_bound).sum::<usize>() >= CONDITIONAL_REACH;
        self.entries.push(self.code.offset().0);
    }

    fn emit(&mut self, step: &Step) {
        match *step {
            Step::Label(label) => {
                let label = self.label(label);
                emit!(self; =>label);
            }
            Step::Move { to, from } => self.transfer(to, from),
            Step::Resize { from, to } => {
                let bytes = (to as i32 - from as i32) * WORD as i32;
                self.add_constant(SP, SP, -i64::from(bytes));
                self.pushed(bytes);
            }
            Step::Op { op, result, ref operands, .. } => self.operation(op, result, operands),
            Step::Branch { test, result, ref operands, when, target, .. } => {
                self.branch(test, result, operands, when, target)
            }
            Step::Jump(target) => {
                let target = self.label(target);
                emit!(self; b =>target);
            }
            Step::Call { callee, count, ref descriptor, .. } => {
                self.call(callee, count, descriptor.as_ref())
            }
            Step::NoteCall(_) => {
                let after = self.code.new_dynamic_label();
                emit!(self; adr x16, =>after; str x16, [x19, LAST_CALL]; =>after);
            }
            Step::SaveLastCall => emit!(self
                ; ldr x16, [x19, SHADOW_DISTANCE]
                ; ldr x17, [x19, LAST_CALL]
                ; str x17, [sp, x16]
            ),
            Step::RestoreLastCall => emit!(self
                ; ldr x16, [x19, SHADOW_DISTANCE]
                ; ldr x17, [sp, x16]
                ; str x17, [x19, LAST_CALL]
            ),
            Step::Return if self.strategy.call_and_ret => emit!(self; ldr x30, [sp]; ret),
            Step::Return => emit!(self; ldr x30, [sp]; br x30),
            Step::UnlessCount { arity, target } => {
                let relation =
                    if arity.most.is_some() { Relation::Equal } else { Relation::GreaterOrEqual };
                self.load(FIRST, Place::Word(arity.least.into()));
                emit!(self; cmp x17, x16);
                self.jump_if(branches::Flags::of(Test::Integers(relation)), false, target);
            }
            Step::GatherRest { required } => {
                let resume = self.code.new_dynamic_label();
                emit!(self; adr x16, =>resume);
                self.jump_to(Routine::GatherRest);
                emit!(self; .u32 required; =>resume);
            }
            Step::Misapplied => self.jump_to(Routine::Misapplied),
            Step::Unreachable => emit!(self; udf 0),
        }
    }

    fn end_procedure(&mut self) {
        self.labels.forget_local();
        self.code.align(16, 0);
    }

    fn offset(&self) -> u32 {
        self.code.offset().0 as u32
    }

    fn depths(&mut self) -> &mut Depths {
        &mut self.depths
    }

    fn finish(self: Box<Self>) -> Vec<u8> {
        let mut code = self.code.finalize().expect("every label is defined, and within 128 MiB");
        for (start, procedure) in self.addresses {
            let mut patch = Self::new(self.strategy);
            patch.distance(self.entries[procedure as usize].wrapping_sub(start) as u32);
            let patch = patch.code.finalize().expect("it has no labels");
            code[start + INSTRUCTION..][..patch.len()].copy_from_slice(&patch);
        }
        code
    }
}

impl Encoder {
    fn label(&mut self, label: Label) -> DynamicLabel {
        self.labels.get(label, || self.code.new_dynamic_label())
    }

    /// A procedure may be further off than `adr` reaches, and may not have been emitted yet.
    fn procedure_address(&mut self, to: u8, procedure: ProcedureId) {
        self.addresses.push((self.code.offset().0, procedure));
        emit!(self; adr X(to), 0);
        self.distance(0);
        emit!(self; add XSP(to), XSP(to), w30, sxtw);
    }

    fn distance(&mut self, bytes: u32) {
        emit!(self; movz w30, bytes & 0xffff; movk w30, bytes >> 16, lsl 16);
    }

    fn call(&mut self, callee: Callee, count: u32, descriptor: Option<&Descriptor>) {
        let depth = self.depths.current();
        let Some(descriptor) = descriptor else {
            self.go_to(callee, count, true);
            return self.depths.set(self.offset(), depth);
        };
        let [resume, link, go] = [(); 3].map(|()| self.code.new_dynamic_label());
        emit!(self; adr x30, =>resume; str x30, [sp]);
        if self.strategy.call_and_ret {
            // Only `bl` tells the return predictor of a return address, and that address is the one
            // just after the `bl`.
            emit!(self; b =>link; =>go);
        }
        self.go_to(callee, count, false);
        self.depths.set(self.offset(), depth);
        let bytes = descriptor.encode();
        self.code.extend(std::iter::repeat_n(0, bytes.len().wrapping_neg() % INSTRUCTION));
        self.code.extend(bytes);
        if self.strategy.call_and_ret {
            emit!(self; =>link; bl =>go);
        }
        emit!(self; =>resume);
    }

    fn go_to(&mut self, callee: Callee, count: u32, is_tail: bool) {
        match callee {
            Callee::Direct(procedure, clause) => {
                self.emit(&Step::Jump(Label::Clause(procedure, clause)))
            }
            Callee::Marked { body, merges } => self.push_mark(body, count, merges && is_tail),
            Callee::Closure => {
                self.load(SECOND, Place::Word(count.into()));
                emit!(self; ldur x30, [x6, object::offset(PROCEDURE_TAG, PROCEDURE_CODE)]; br x30);
            }
            Callee::Routine(routine) => {
                self.load(SECOND, Place::Word(count.into()));
                self.jump_to(routine);
            }
        }
    }

    fn push_mark(&mut self, body: ProcedureId, count: u32, merges: bool) {
        let [tag, payload] = [2, 1].map(|back| count as u8 - back);
        self.load(SECOND, Place::Word(NULL));
        if merges {
            let push = self.code.new_dynamic_label();
            emit!(self
                ; ldp x16, x30, [x21, object::offset(0, MARK_REST)]
                ; cbnz x16, =>push
                ; cmp x30, X(tag)
                ; b.ne =>push
                ; cmp sp, x21, uxtx
                ; b.ne =>push
                ; str X(payload), [x21, object::offset(0, MARK_PAYLOAD) as u32]
                ; str x17, [x21, object::offset(0, MARK_CACHE) as u32]
            );
            self.enter_mark(body, self.strategy.traced);
            emit!(self; =>push);
        }
        self.load(FIRST, Place::routine(Routine::Underflow));
        emit!(self; stp x16, xzr, [sp, -(MARK_BYTES as i32)]!);
        self.pushed(MARK_BYTES as i32);
        emit!(self
            ; stp X(tag), X(payload), [sp, object::offset(0, MARK_TAG)]
            ; stp x21, x17, [sp, object::offset(0, MARK_PREVIOUS)]
            ; mov x21, sp
        );
        self.enter_mark(body, self.strategy.traced || self.strategy.call_and_ret);
    }

    fn enter_mark(&mut self, body: ProcedureId, by_routine: bool) {
        let body = self.label(Label::Clause(body, 0));
        if by_routine {
            // `adr` may not reach the body, but `b` does.
            let near = self.code.new_dynamic_label();
            emit!(self; adr x16, =>near);
            self.jump_to(Routine::EnterMark);
            emit!(self; =>near);
        }
        emit!(self; b =>body);
    }

    /// The last instruction has moved the stack pointer down by this many bytes.
    fn pushed(&mut self, bytes: i32) {
        self.depths.set(self.offset(), self.depths.current() + bytes);
    }

    fn jump_to(&mut self, routine: Routine) {
        self.load_word(ADDRESS, CONTEXT, routine.offset() as i32);
        emit!(self; br x30);
    }
}
