//! The tools that the inline expansions of primitives share.
//!
//! An expansion handles only the common cases. For the rest it calls the primitive's Rust
//! definition, which also words every error.

use super::facts::{Facts, Type};
use super::path::{Emitter, Path};
use crate::codegen::graph::{
    Action, BlockId, Call, Callee, Exit, Inlined, IntegerOp, Op, Operand, Operands, Relation, Temp,
    Test,
};
use crate::layout::context::Routine;
use crate::layout::word;
use crate::primitive::inlining::{Inlining, Predicate};

/// One use of a primitive, being expanded.
pub struct Expansion<'a, 'out> {
    pub out: &'a mut Emitter<'out>,
    pub path: Path,
    pub operands: &'a [Operand],
    pub result: Temp,
    inlined: &'a Inlined,
    /// The path as it was before any test, which is all that the Rust call may assume.
    start: Path,
    slow: Option<BlockId>,
    failure: Option<BlockId>,
    /// Finished paths, and for a predicate whether it holds on each.
    finished: Vec<(Path, bool)>,
}

pub fn value(
    out: &mut Emitter<'_>,
    mut path: Path,
    inlined: &Inlined,
    operands: &[Operand],
    result: Temp,
) -> impl Iterator<Item = Path> + use<> {
    let inlining = inlined.primitive.inlining();
    if !matches!(inlining, Some(Inlining::Numeric(_))) {
        out.all_boxed(&mut path, operands);
    }
    let mut expansion = Expansion::new(out, path, inlined, operands, result);
    match inlining {
        Some(Inlining::Numeric(operation)) => expansion.arithmetic(operation),
        Some(Inlining::Text(text)) => expansion.text(text),
        Some(Inlining::Access(access)) => expansion.access(access),
        Some(Inlining::Predicate(_)) | None => {
            unreachable!("`lower` has made it a branch or a call")
        }
    }
    if let Some(path) = expansion.slow_call() {
        expansion.path = path;
        expansion.finish(None);
    }
    expansion.close().into_iter().map(|(path, _)| path)
}

pub fn predicate(
    out: &mut Emitter<'_>,
    mut path: Path,
    inlined: &Inlined,
    operands: &[Operand],
) -> Vec<(Path, bool)> {
    let Some(Inlining::Predicate(predicate)) = inlined.primitive.inlining() else {
        unreachable!("`lower` branches only on predicates")
    };
    if !compares_numbers(inlined) {
        out.all_boxed(&mut path, operands);
    }
    let result = out.graph.temp();
    let mut expansion = Expansion::new(out, path, inlined, operands, result);
    expansion.predicate(predicate);
    if let Some(path) = expansion.slow_call() {
        expansion.path = path;
        expansion
            .decide(Test::Integers(Relation::Equal), &[result.into(), Operand::Word(word::TRUE)]);
    }
    expansion.close()
}

/// Such a predicate takes its floats unboxed.
fn compares_numbers(inlined: &Inlined) -> bool {
    matches!(
        inlined.primitive.inlining(),
        Some(Inlining::Predicate(Predicate::Compare(_) | Predicate::Sign(_)))
    )
}

impl<'a, 'out> Expansion<'a, 'out> {
    fn new(
        out: &'a mut Emitter<'out>,
        path: Path,
        inlined: &'a Inlined,
        operands: &'a [Operand],
        result: Temp,
    ) -> Self {
        out.graph.expanding = Some(inlined.site.position.clone());
        let start = path.clone();
        Self {
            out,
            path,
            operands,
            result,
            inlined,
            start,
            slow: None,
            failure: None,
            finished: Vec::new(),
        }
    }

    fn close(self) -> Vec<(Path, bool)> {
        self.out.graph.expanding = None;
        self.finished
    }

    pub fn type_of(&self, operand: Operand) -> Option<Type> {
        self.out.type_of(&self.path, operand)
    }

    pub fn is_comparison(&self) -> bool {
        compares_numbers(self.inlined)
    }

    pub fn started_cold(&self) -> bool {
        self.start.cold
    }

    fn call_rust(&mut self, block: BlockId) -> Path {
        let mut path = Path { block, ..self.start.clone() };
        path.cold |= self.out.graph.blocks[block].unlikely;
        let mut operands: Operands = self.out.all_boxed(&mut path, self.operands);
        operands.push(Operand::Slot(self.inlined.slot));
        let call = Call::new(Callee::Routine(Routine::Primitive), true, Some(&self.inlined.site));
        self.out.graph.push(block, Action::Call(call), Some(self.result), &operands);
        path
    }

    /// Fills the slow block, if there is one, and gives the path after its call. Versions with no
    /// unboxed float share a call that assumes nothing, and only the first goes on from it.
    fn slow_call(&mut self) -> Option<Path> {
        let slow = self.slow?;
        let has_unboxed = self.start.facts.iter().any(|(_, known)| known == Type::Unboxed);
        if has_unboxed || !self.out.graph.blocks[slow].unlikely {
            return Some(self.call_rust(slow));
        }
        let Emitter { graph, slow_calls, .. } = self.out;
        let fresh = graph.blocks.len();
        let shared = *slow_calls.entry(self.inlined).or_insert_with(|| graph.unlikely_block());
        graph.end(slow, Exit::Jump(shared), &[]);
        self.start.facts = Facts::default();
        (shared == fresh).then(|| self.call_rust(shared))
    }

    /// The block that leaves the whole job to Rust.
    pub fn slow(&mut self) -> BlockId {
        *self.slow.get_or_insert_with(|| self.out.graph.unlikely_block())
    }

    /// Ends the current path by leaving the job to Rust, as an ordinary call.
    pub fn give_up(&mut self) {
        let slow = *self.slow.get_or_insert_with(|| self.out.graph.block());
        self.out.graph.blocks[slow].unlikely = false;
        self.out.graph.end(self.path.block, Exit::Jump(slow), &[]);
    }

    /// The block for operands that Rust is sure to reject. Nothing is live after it, so all versions
    /// share it, unless this one must box an operand first.
    pub fn failure(&mut self) -> BlockId {
        let is_unboxed = |&operand| self.out.type_of(&self.start, operand) == Some(Type::Unboxed);
        let key = (!self.operands.iter().any(is_unboxed)).then_some(&raw const *self.inlined);
        if let Some(&block) =
            self.failure.as_ref().or(key.and_then(|key| self.out.failures.get(&key)))
        {
            return block;
        }
        let block = self.out.graph.unlikely_block();
        self.call_rust(block);
        self.out.failures.extend(key.map(|key| (key, block)));
        *self.failure.insert(block)
    }

    /// Starts again at `block`, knowing only what was known at first.
    pub fn restart(&mut self, block: BlockId) {
        self.path = Path { block, ..self.start.clone() };
        self.path.cold |= self.out.graph.blocks[block].unlikely;
    }

    /// It is an error unless the operand has this type.
    pub fn expect(&mut self, operand: Operand, wanted: Type) -> Operand {
        if self.type_of(operand) != Some(wanted) {
            let failure = self.failure();
            self.out.require_type(&mut self.path, operand, wanted, failure);
        }
        operand
    }

    /// It is an error unless the test holds.
    pub fn insist(&mut self, test: Test, operands: &[Operand]) {
        let failure = self.failure();
        self.out.require(&mut self.path, test, None, operands, failure);
    }

    /// It is an error if the test holds.
    pub fn forbid(&mut self, test: Test, operands: &[Operand]) {
        let (yes, no) = (self.failure(), self.out.graph.block());
        self.out.graph.end(self.path.block, Exit::Branch { test, result: None, yes, no }, operands);
        self.path.block = no;
    }

    /// Rust takes over unless the test holds.
    pub fn assume(&mut self, test: Test, result: Option<Temp>, operands: &[Operand]) {
        let slow = self.slow();
        self.out.require(&mut self.path, test, result, operands, slow);
    }

    /// Rust takes over unless the operand has this type.
    pub fn assume_type(&mut self, operand: Operand, wanted: Type) {
        let slow = self.slow();
        self.out.require_type(&mut self.path, operand, wanted, slow);
    }

    pub fn compute(&mut self, op: Op, operands: &[Operand]) -> Operand {
        self.out.compute(&self.path, op, operands)
    }

    pub fn integer(&mut self, op: IntegerOp, left: Operand, right: u64) -> Operand {
        self.compute(Op::Integer(op), &[left, Operand::Word(right)])
    }

    /// Ends the current path, on which the result has been defined.
    pub fn finish(&mut self, known: Option<Type>) {
        self.path.facts.set(self.result, known);
        self.answer(true);
    }

    /// Ends the current path with the result of one more operation.
    pub fn finish_with(&mut self, op: Op, operands: &[Operand], known: Option<Type>) {
        let result = if known == Some(Type::Unboxed) { self.result.unboxed() } else { self.result };
        self.out.op(&self.path, op, Some(result), operands);
        self.finish(known);
    }

    pub fn finish_as(&mut self, value: Operand, known: Option<Type>) {
        let result = if known == Some(Type::Unboxed) { self.result.unboxed() } else { self.result };
        self.out.graph.push(self.path.block, Action::Move, Some(result), &[value]);
        self.finish(known);
    }

    /// Ends the current path of a predicate.
    pub fn answer(&mut self, holds: bool) {
        self.finished.push((self.path.clone(), holds));
    }

    /// Ends the current path of a predicate, which holds if the test does.
    pub fn decide(&mut self, test: Test, operands: &[Operand]) {
        let otherwise = self.out.fork(&mut self.path, test, operands);
        self.answer(true);
        self.finished.push((otherwise, false));
    }
}
