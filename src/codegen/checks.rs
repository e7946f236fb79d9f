//! Inserts the checks for stack room, heap room and interrupts, each as late and as seldom as it can.
//!
//! Stack:     once on each path, before its first call of Scheme code. A leaf makes none.
//! Heap:      before the first allocation after an entry, a call or a loop's turn. It pays for
//!            `HEAP_SLACK` bytes.
//! Interrupt: the stack check doubles as the poll. A path without one polls if it could be part
//!            of a cycle, at a backward jump or a tail call.
//! Pause:     as for an interrupt, but only a check at a call that allows a pause counts. Such a
//!            check returns, so each has a slow path of its own.

use super::graph::{
    Action, Block, BlockId, Call, Callee, Exit, Graph, Instruction, Operand, ProcedureId, Test,
};
use super::order;
use crate::datum::Site;
use crate::ir::{CallSite, Pausing};
use crate::layout::WORD;
use crate::layout::context::{HEAP_SLACK, Routine};
use crate::layout::word::TAG_BITS;

/// What earlier checks have made sure of.
#[derive(Clone, Copy, Default)]
struct Assured {
    stack: bool,
    heap_bytes: usize,
    /// A pause could have come.
    pause: bool,
    /// It could have since the last call too. A continuation can return from that again and again.
    recent_pause: bool,
}

impl Assured {
    const AT_LOOP: Self = Self { stack: true, heap_bytes: 0, pause: true, recent_pause: false };

    fn and(self, other: Self) -> Self {
        Self {
            stack: self.stack && other.stack,
            heap_bytes: self.heap_bytes.min(other.heap_bytes),
            pause: self.pause && other.pause,
            recent_pause: self.recent_pause && other.recent_pause,
        }
    }
}

/// Decides which direct tail calls must poll, so that every cycle of them has one that does.
#[derive(Default)]
pub struct TailCalls {
    /// For each procedure so far, whether it goes to a later one without polling.
    goes_forward: Vec<bool>,
}

impl TailCalls {
    /// Procedures come in order of their ids.
    pub fn begin_procedure(&mut self) {
        self.goes_forward.push(false);
    }

    /// A cycle of several procedures has one with the lowest id, which is entered by a backward
    /// call and left by a forward call. So it is enough to poll at a backward call of a procedure
    /// that calls forward, and at a call of a procedure by itself.
    fn must_poll(&mut self, callee: ProcedureId) -> bool {
        let (callee, current) = (callee as usize, self.goes_forward.len() - 1);
        self.goes_forward[current] |= callee > current;
        callee == current || callee < current && self.goes_forward[callee]
    }
}

/// `site` stands for the procedure in a backtrace that begins at one of the checks. The top
/// level has none, and uses the last loop that it began.
pub fn insert(graph: &mut Graph, tail_calls: &mut TailCalls, site: Option<&Site>) {
    let order = order::reverse_postorder(graph);
    let position = order::positions(graph, &order);
    let mut on_entry: Vec<Option<Assured>> = vec![None; graph.blocks.len()];
    for &id in &order {
        for next in
            graph.blocks[id].successors().into_iter().filter(|&next| position[next] <= position[id])
        {
            debug_assert!(matches!(graph.blocks[id].exit, Exit::Jump(_)), "only jumps poll");
            on_entry[next] = Some(Assured::AT_LOOP);
        }
    }
    let (mut loop_site, mut interrupted) = (None, None);
    for &id in &order {
        let begun = graph.blocks[id].site.take().filter(|site| !site.span().source.builtin);
        if site.is_none() && begun.is_some() {
            (loop_site, interrupted) = (begun, None);
        }
        let site = site.or(loop_site.as_ref());
        let (successors, pausing) = (graph.blocks[id].successors(), graph.blocks[id].pausing);
        let mut cursor =
            Cursor { graph, block: id, assured: on_entry[id].unwrap_or_default(), site };
        cursor.instructions();
        let Assured { stack: has_stack, pause, recent_pause, .. } = cursor.assured;
        match cursor.graph.blocks[cursor.block].exit {
            Exit::Jump(header) => {
                let is_backward = position[header] <= position[id];
                let lacks_stack = is_backward
                    && on_entry[header].is_some_and(|assumed| assumed.stack)
                    && !has_stack;
                if lacks_stack {
                    cursor.check_stack(0, site);
                }
                match pausing {
                    Pausing::Allowed => cursor.offer_pause(site),
                    Pausing::Never if is_backward && !lacks_stack => cursor.poll(&mut interrupted),
                    Pausing::Never | Pausing::InCallee => {}
                }
            }
            Exit::TailCall(ref call) if call.pausing() == Pausing::Allowed => {
                let (callee, call_site) = (call.callee, call.site.clone());
                match callee {
                    Callee::Marked { .. } if !has_stack => {
                        cursor.check_for_call(call_site.as_ref())
                    }
                    Callee::Direct(..) | Callee::Marked { .. } if pause => {}
                    _ if recent_pause => {}
                    _ => cursor.offer_pause(site),
                }
            }
            Exit::TailCall(_) if has_stack => {}
            Exit::TailCall(Call { callee: Callee::Marked { .. }, ref site, .. }) => {
                let site = site.clone();
                cursor.check_stack(0, site.as_deref());
            }
            Exit::TailCall(Call { callee: Callee::Direct(callee, _), .. })
                if !tail_calls.must_poll(callee) => {}
            Exit::TailCall(_) => cursor.poll(&mut interrupted),
            _ => {}
        }
        let assured = cursor.assured;
        for next in successors.into_iter().filter(|&next| position[next] > position[id]) {
            on_entry[next] = Some(on_entry[next].map_or(assured, |before| before.and(assured)));
        }
    }
}

/// Makes the clause begin by asking for a frame too large for the usual check, and keep it.
pub fn reserve_frame(graph: &mut Graph, slots: usize, site: Option<&Site>) {
    let instructions = std::mem::take(&mut graph.blocks[0].instructions);
    let mut cursor = Cursor { graph, block: 0, assured: Assured::default(), site };
    cursor.check_stack(slots * WORD, site);
    let block = cursor.block;
    graph.push(block, Action::ReserveFrame(slots as u32), None, &[]);
    if graph.cells > 0 {
        graph.blocks[block].instructions.push(Instruction::empty_cells(0..graph.cells));
    }
    graph.blocks[block].instructions.extend(instructions);
}

/// A check goes at the end of `block`, and moves the block's exit to a new one after it.
struct Cursor<'a> {
    graph: &'a mut Graph,
    block: BlockId,
    assured: Assured,
    site: Option<&'a Site>,
}

impl Cursor<'_> {
    fn instructions(&mut self) {
        let instructions = &mut self.graph.blocks[self.block].instructions;
        let may_need_check = |instruction: &Instruction| {
            matches!(instruction.action, Action::Call(_)) || instruction.allocation() > 0
        };
        if instructions.iter().any(may_need_check) {
            std::mem::take(instructions).into_iter().for_each(|each| self.instruction(each));
        }
    }

    fn instruction(&mut self, instruction: Instruction) {
        match &instruction.action {
            Action::Op(_) => {
                let bytes = instruction.allocation() * WORD;
                if bytes > self.assured.heap_bytes {
                    let extra = if bytes > HEAP_SLACK { bytes } else { 0 };
                    self.check(Test::HeapRoom(extra as u32), Routine::Collect, extra, self.site);
                    self.assured.heap_bytes = HEAP_SLACK + extra;
                }
                self.assured.heap_bytes -= bytes;
            }
            Action::Call(call) => {
                let is_rust = matches!(
                    call.callee,
                    Callee::Routine(Routine::Primitive | Routine::Misapplied)
                );
                if !is_rust {
                    self.check_for_call(call.site.as_ref());
                    self.assured.recent_pause = false;
                }
                self.assured.heap_bytes = 0;
            }
            _ => {}
        }
        self.graph.blocks[self.block].instructions.push(instruction);
    }

    fn check_for_call(&mut self, site: Option<&CallSite>) {
        let position = site.map(|site| &site.position);
        let may_pause = site.is_some_and(|site| site.pausing == Pausing::Allowed);
        match (self.assured.stack, may_pause) {
            (false, false) => self.check_stack(0, position),
            (false, true) => {
                self.check(Test::StackRoom(0), Routine::Poll, 0, position);
                self.assured =
                    Assured { stack: true, heap_bytes: 0, pause: true, recent_pause: true };
            }
            (true, true) if !self.assured.pause => self.offer_pause(position),
            (true, _) => {}
        }
    }

    fn offer_pause(&mut self, site: Option<&Site>) {
        self.check(Test::NoRequest { with_pauses: true }, Routine::Poll, 0, site);
        self.assured = Assured { heap_bytes: 0, pause: true, recent_pause: true, ..self.assured };
    }

    fn check_stack(&mut self, bytes: usize, site: Option<&Site>) {
        self.check(Test::StackRoom(bytes as u32), Routine::GrowStack, bytes, site);
        self.assured.stack = true;
    }

    /// `GrowStack` raises the interrupt and does not come back, so polls share the block that calls it.
    fn poll(&mut self, interrupted: &mut Option<BlockId>) {
        let no = *interrupted.get_or_insert_with(|| self.calling(Routine::GrowStack, 0, self.site));
        self.require(Test::NoRequest { with_pauses: false }, no);
    }

    fn check(&mut self, test: Test, remedy: Routine, bytes: usize, site: Option<&Site>) {
        let slow = self.calling(remedy, bytes, site);
        self.require(test, slow);
        self.graph.end(slow, Exit::Jump(self.block), &[]);
    }

    fn require(&mut self, test: Test, no: BlockId) {
        let yes = self.graph.blocks.len();
        let before = &mut self.graph.blocks[self.block];
        let after = Block {
            exit: std::mem::replace(&mut before.exit, Exit::Branch { test, result: None, yes, no }),
            exit_operands: std::mem::take(&mut before.exit_operands),
            exit_site: before.exit_site.take(),
            ..Block::default()
        };
        self.graph.blocks.push(after);
        self.block = yes;
    }

    fn calling(&mut self, routine: Routine, bytes: usize, site: Option<&Site>) -> BlockId {
        let block = self.graph.unlikely_block();
        let site = site.cloned().map(Into::into);
        let call = Call::new(Callee::Routine(routine), false, site.as_ref());
        let bytes = Operand::Word((bytes as u64) << TAG_BITS);
        self.graph.push(block, Action::Call(call), None, &[bytes]);
        block
    }
}
