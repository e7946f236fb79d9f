//! The x86-64 target. `asm/x86_64.S` keeps the same conventions.
//!
//! ```text
//! rdi rsi rcx r8 r9 r10   arguments; rdi is also the result      r14   context
//! rbx                     closure                                r15   allocation pointer
//! r11 rbp r12             the other allocated registers          r13   top mark
//! rax                     scratch, and the argument count        xmm0-14  allocated
//! rdx                     scratch                                xmm15    scratch
//! ```
//!
//! A call pushes its return address and jumps, and a return pops and jumps. `call` and `ret` would
//! mispredict on every frame that has been moved. `Strategy::call_and_ret` is there to show that.

macro_rules! emit {
    ($encoder:ident $($code:tt)*) => {
        dynasmrt::dynasm!($encoder.code ; .arch x64 $($code)*)
    };
}

macro_rules! push {
    ($encoder:ident; $($operand:tt)*) => {{
        emit!($encoder; push $($operand)*);
        $encoder.pushed(WORD as i32);
    }};
}

/// Emits an instruction whose `[...]` is a base and an offset, with a one-byte offset if that fits.
macro_rules! emit_near {
    ($encoder:ident, $base:expr, $offset:expr; {$($before:tt)*} [...] {$($after:tt)*}) => {{
        let (base, offset): (u8, i32) = ($base, $offset);
        match i8::try_from(offset) {
            Ok(short) => emit!($encoder; $($before)* [BYTE Rq(base) + short] $($after)*),
            Err(_) => emit!($encoder; $($before)* [Rq(base) + offset] $($after)*),
        }
    }};
}

mod branches;
mod flonums;
mod operands;
mod operations;
mod padding;

use std::mem::offset_of;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};

use super::graph::{Callee, ProcedureId};
use super::labels::Labels;
use super::machine::{Descriptor, Label, Registers, Step, Target};
use super::mapping::Depths;
use crate::image::Processor;
use crate::layout::context::{Context, Routine};
use crate::layout::object::{self, PROCEDURE_CODE};
use crate::layout::stack::{MARK_CACHE, MARK_PAYLOAD, MARK_REST, MARK_TAG, NO_FRAMES};
use crate::layout::word::{NULL, PROCEDURE_TAG};
use crate::layout::{Arity, Strategy, WORD};
use operands::{ALLOCATED, Memory};

const LAST_CALL: i32 = offset_of!(Context, last_call) as i32;
/// In a traced run, a segment's shadow follows it directly.
const SHADOW_DISTANCE: i32 = offset_of!(Context, segment_bytes) as i32;

pub struct Encoder {
    strategy: Strategy,
    pads_jumps: bool,
    code: VecAssembler<X64Relocation>,
    /// A comparison is encoded here first, since its length decides how much padding goes before
    /// it. Otherwise empty.
    aside: VecAssembler<X64Relocation>,
    labels: Labels,
    depths: Depths,
    /// What is put off to the end of this procedure.
    detours: Vec<Detour>,
}

/// The rare half of an operation.
struct Detour {
    work: RareWork,
    entry: DynamicLabel,
    back: DynamicLabel,
    stack_depth: i32,
}

enum RareWork {
    Remember(Memory),
    /// Divides rax by this register, in 64 bits.
    Divide(u8),
    Box {
        to: u8,
        float: u8,
    },
    Unbox {
        float: u8,
        value: u8,
        otherwise: DynamicLabel,
    },
}

impl Encoder {
    pub fn new(strategy: Strategy, processor: Processor) -> Self {
        Self {
            strategy,
            pads_jumps: padding::is_needed(processor),
            code: VecAssembler::new(0),
            aside: VecAssembler::new(0),
            labels: Labels::default(),
            depths: Depths::default(),
            detours: Vec::new(),
        }
    }
}

impl Target for Encoder {
    fn registers(&self) -> Registers {
        Registers { general: ALLOCATED.len() as u8, frame_alignment: 1 }
    }

    fn emit(&mut self, step: &Step) {
        match *step {
            Step::Label(label) => {
                let label = self.label(label);
                emit!(self; =>label);
            }
            Step::Move { to, from } => self.transfer(to, from),
            Step::Resize { from, to } => self.resize(from, to),
            Step::Op { op, result, ref operands, .. } => self.operation(op, result, operands),
            Step::Branch { test, result, ref operands, when, target, .. } => {
                let target = self.label(target);
                self.branch(test, result, operands, when, target);
            }
            Step::Jump(target) => {
                let target = self.label(target);
                self.jump(target);
            }
            Step::Call { callee, count, descriptor: Some(ref descriptor), .. }
                if self.strategy.call_and_ret =>
            {
                self.real_call(callee, count, descriptor)
            }
            Step::Call { callee, count, ref descriptor, .. } => {
                self.call(callee, count, descriptor.as_ref())
            }
            Step::NoteCall(_) => {
                let after = self.code.new_dynamic_label();
                emit!(self; lea rdx, [=>after]; mov [r14 + LAST_CALL], rdx; =>after);
            }
            Step::SaveLastCall => emit!(self
                ; mov rdx, [r14 + SHADOW_DISTANCE]
                ; mov rax, [r14 + LAST_CALL]
                ; mov [rsp + rdx - WORD as i32], rax
            ),
            Step::RestoreLastCall => emit!(self
                ; mov rdx, [r14 + SHADOW_DISTANCE]
                ; mov rax, [rsp + rdx - WORD as i32]
                ; mov [r14 + LAST_CALL], rax
            ),
            Step::Return if self.strategy.call_and_ret => emit!(self; ret),
            Step::Return => {
                emit!(self; pop rdx);
                self.pushed(-(WORD as i32));
                self.fit_jump(padding::JUMP_TO_REGISTER);
                emit!(self; jmp rdx);
            }
            Step::UnlessCount { arity: Arity { least, most }, target } => {
                let target = self.label(target);
                self.before_branch(|it| emit!(it; cmp eax, least as i32));
                if most.is_some() { emit!(self; jne =>target) } else { emit!(self; jb =>target) }
            }
            Step::GatherRest { required } => {
                let resume = self.code.new_dynamic_label();
                emit!(self; lea rdx, [=>resume]);
                self.jump_to(Routine::GatherRest);
                emit!(self; .u32 required; =>resume);
            }
            Step::Misapplied => self.jump_to(Routine::Misapplied),
            Step::Unreachable => emit!(self; int3),
        }
    }

    fn end_procedure(&mut self) {
        for Detour { work, entry, back, stack_depth } in std::mem::take(&mut self.detours) {
            self.depths.set(self.offset(), stack_depth);
            emit!(self; =>entry);
            match work {
                RareWork::Remember(word) => {
                    self.address_into_rax(word);
                    emit!(self; call QWORD [r14 + Routine::Remember.offset() as i32]);
                }
                RareWork::Divide(divisor) => emit!(self; cqo; idiv Rq(divisor)),
                RareWork::Box { to, float } => self.box_in_heap(to, float),
                RareWork::Unbox { float, value, otherwise } => {
                    self.unbox_from_heap(float, value, otherwise)
                }
            }
            self.jump(back);
        }
        self.labels.forget_local();
        self.code.align(64, 0xcc);
    }

    fn offset(&self) -> u32 {
        self.code.offset().0 as u32
    }

    fn depths(&mut self) -> &mut Depths {
        &mut self.depths
    }

    fn finish(self: Box<Self>) -> Vec<u8> {
        self.code.finalize().expect("every label is defined, and within 2 GiB")
    }
}

impl Encoder {
    fn label(&mut self, label: Label) -> DynamicLabel {
        self.labels.get(label, || self.code.new_dynamic_label())
    }

    /// Gives the label that starts the work, and the one that it comes back to.
    fn detour(&mut self, work: RareWork) -> [DynamicLabel; 2] {
        let [entry, back] = [(); 2].map(|()| self.code.new_dynamic_label());
        self.detours.push(Detour { work, entry, back, stack_depth: self.depths.current() });
        [entry, back]
    }

    /// The call itself pushes the frame's first word.
    fn resize(&mut self, from: u32, to: u32) {
        let bytes = (from.max(1) as i32 - to.max(1) as i32) * WORD as i32;
        match i8::try_from(bytes) {
            Ok(0) => {}
            Ok(short) => emit!(self; add rsp, BYTE short),
            Err(_) => emit!(self; add rsp, bytes),
        }
        self.pushed(-bytes);
    }

    fn call(&mut self, callee: Callee, count: u32, descriptor: Option<&Descriptor>) {
        let depth = self.depths.current();
        let resume = descriptor.map(|descriptor| (self.code.new_dynamic_label(), descriptor));
        if let Some((resume, _)) = resume {
            emit!(self; lea rdx, [=>resume]);
            push!(self; rdx);
        }
        match callee {
            Callee::Direct(procedure, clause) => {
                self.emit(&Step::Jump(Label::Clause(procedure, clause)))
            }
            Callee::Marked { body, merges } => {
                self.push_mark(body, count, merges && descriptor.is_none())
            }
            Callee::Closure => {
                let code = object::offset(PROCEDURE_TAG, PROCEDURE_CODE) as i8;
                emit!(self; mov eax, count as i32);
                self.fit_jump(padding::JUMP_THROUGH_CLOSURE);
                emit!(self; jmp QWORD [BYTE rbx + code]);
            }
            Callee::Routine(routine) => {
                emit!(self; mov eax, count as i32);
                self.jump_to(routine);
            }
        }
        self.depths.set(self.offset(), depth);
        if let Some((resume, descriptor)) = resume {
            self.code.extend(descriptor.encode());
            emit!(self; =>resume);
        }
    }

    /// The descriptor lies before the call, which is padded to `Strategy::descriptor_gap`.
    fn real_call(&mut self, callee: Callee, count: u32, descriptor: &Descriptor) {
        let depth = self.depths.current();
        let [over, pusher] = [(); 2].map(|()| self.code.new_dynamic_label());
        match callee {
            Callee::Direct(..) => {}
            Callee::Closure | Callee::Routine(_) => emit!(self; mov eax, count as i32),
            Callee::Marked { body, .. } => {
                emit!(self; jmp =>over; =>pusher);
                self.pushed(WORD as i32);
                self.push_mark(body, count, false);
                self.depths.set(self.offset(), depth);
                emit!(self; =>over);
            }
        }
        let bytes = descriptor.encode();
        if let Some(padding) = WORD.checked_sub(bytes.len()) {
            // The descriptor is the constant of a harmless `movabs rdx`, so no jump over it is
            // needed.
            self.code.extend([0x48, 0xba].into_iter().chain(std::iter::repeat_n(0, padding)));
            self.code.extend(bytes);
        } else {
            let call = self.code.new_dynamic_label();
            emit!(self; jmp =>call);
            self.code.extend(bytes);
            emit!(self; =>call);
        }
        let (start, code) = (self.offset(), object::offset(PROCEDURE_TAG, PROCEDURE_CODE));
        match callee {
            Callee::Direct(procedure, clause) => {
                let target = self.label(Label::Clause(procedure, clause));
                emit!(self; .u8 0x66; nop; call =>target);
            }
            Callee::Marked { .. } => emit!(self; .u8 0x66; nop; call =>pusher),
            Callee::Closure => emit!(self; nop; call QWORD [DWORD rbx + code]),
            Callee::Routine(routine) => {
                emit!(self; call QWORD [DWORD r14 + routine.offset() as i32])
            }
        }
        debug_assert_eq!((self.offset() - start) as usize, self.strategy.descriptor_gap(false));
    }

    /// Pushes a mark in the order of `push_mark` in the trampolines, and goes to its body.
    fn push_mark(&mut self, body: ProcedureId, count: u32, merges: bool) {
        let [tag, payload] = [2, 1].map(|back| ALLOCATED[count as usize - back]);
        let body = self.label(Label::Clause(body, 0));
        if merges {
            let push = self.code.new_dynamic_label();
            let field = |field| object::offset(0, field) as i8;
            emit!(self
                ; cmp rsp, r13
                ; jne =>push
                ; cmp Rq(tag), [BYTE r13 + field(MARK_TAG)]
                ; jne =>push
                ; cmp QWORD [BYTE r13 + field(MARK_REST)], NO_FRAMES as i32
                ; jne =>push
                ; mov [BYTE r13 + field(MARK_PAYLOAD)], Rq(payload)
                ; mov QWORD [BYTE r13 + field(MARK_CACHE)], NULL as i32
            );
            self.enter_mark(body, self.strategy.traced);
            emit!(self; =>push);
        }
        push!(self; NULL as i32);
        push!(self; r13);
        push!(self; Rq(payload));
        push!(self; Rq(tag));
        push!(self; BYTE NO_FRAMES as i8);
        push!(self; QWORD [r14 + Routine::Underflow.offset() as i32]);
        emit!(self; mov r13, rsp);
        self.enter_mark(body, self.strategy.traced || self.strategy.call_and_ret);
    }

    fn enter_mark(&mut self, body: DynamicLabel, by_routine: bool) {
        if by_routine {
            emit!(self; lea rdx, [=>body]);
            self.jump_to(Routine::EnterMark);
        } else {
            self.jump(body);
        }
    }

    /// The last instruction has moved the stack pointer down by this many bytes.
    fn pushed(&mut self, bytes: i32) {
        self.depths.set(self.offset(), self.depths.current() + bytes);
    }

    fn jump(&mut self, target: DynamicLabel) {
        self.fit_jump(padding::JUMP);
        emit!(self; jmp =>target);
    }

    fn jump_to(&mut self, routine: Routine) {
        self.fit_jump(padding::JUMP_THROUGH_CONTEXT);
        emit!(self; jmp QWORD [r14 + routine.offset() as i32]);
    }
}

const STACK_LIMIT: i8 = offset_of!(Context, stack_limit) as i8;
const HEAP_LIMIT: i8 = offset_of!(Context, heap_limit) as i8;
const INTERRUPT: i8 = offset_of!(Context, interrupt) as i8;
const NURSERY: i8 = offset_of!(Context, nursery) as i8;
const ARGUMENTS: i8 = offset_of!(Context, arguments) as i8;
