//! Writes the expanded graph, one path at a time, keeping each path's facts true.

use rustc_hash::FxHashMap;

use super::facts::{Facts, Type};
use crate::codegen::graph::{
    Action, BlockId, Exit, Graph, Inlined, Op, Operand, Operands, Temp, Test,
};
use crate::codegen::slots::Slots;
use crate::ir::Primitive;
use crate::layout::word;

/// An unfinished block, and what holds at its end.
#[derive(Clone, Debug)]
pub struct Path {
    pub block: BlockId,
    pub facts: Facts,
    /// It has been through a slow path, so it deserves no code of its own.
    pub cold: bool,
}

pub struct Emitter<'a> {
    pub graph: Graph,
    pub slots: &'a Slots,
    /// The source mentions floats, so an unknown number may well be one.
    pub expects_floats: bool,
    /// For a use of a primitive in the source, the block that reports wrong operands.
    pub failures: FxHashMap<*const Inlined, BlockId>,
    /// The same for the block that leaves the whole job to Rust.
    pub slow_calls: FxHashMap<*const Inlined, BlockId>,
}

/// The register that holds a temporary's value.
pub fn home(facts: &Facts, temp: Temp) -> Temp {
    if facts.get(temp) == Some(Type::Unboxed) { temp.unboxed() } else { temp }
}

impl<'a> Emitter<'a> {
    pub fn new(source: &Graph, slots: &'a Slots) -> Self {
        let has_float =
            |operands: &Operands| operands.iter().any(|&operand| slots.float(operand).is_some());
        let mentions_floats = source.blocks.iter().any(|block| {
            has_float(&block.exit_operands)
                || block.instructions.iter().any(|instruction| {
                    has_float(&instruction.operands)
                        || matches!(&instruction.action, Action::Inline(inlined)
                            if matches!(inlined.primitive, Primitive::Divide | Primitive::Sqrt | Primitive::Inexact))
                })
        });
        let blocks = Vec::with_capacity(8 * source.blocks.len());
        let likely_floats = source.likely_floats.clone();
        let expects_floats = mentions_floats || !likely_floats.is_empty();
        let mut graph = Graph { blocks, expanding: None, likely_floats, ..*source };
        graph.block();
        graph.blocks[0].parameters = source.blocks[0].parameters.clone();
        let (failures, slow_calls) = Default::default();
        Self { graph, slots, expects_floats, failures, slow_calls }
    }

    pub fn type_of(&self, path: &Path, operand: Operand) -> Option<Type> {
        match operand {
            Operand::Temp(temp) => path.facts.get(temp),
            Operand::Word(bits) if bits & word::TAG_MASK == word::FIXNUM_TAG => Some(Type::Fixnum),
            Operand::Word(bits) if bits & 0xff == word::CHARACTER_BYTE => Some(Type::Character),
            Operand::Word(bits) if bits & 0xff == word::BOOLEAN_BYTE => Some(Type::Boolean),
            _ => self.slots.float(operand).map(|_| Type::Flonum),
        }
    }

    /// Whether the operand is surely no pointer.
    pub fn is_immediate(&self, path: &Path, operand: Operand) -> bool {
        use Type::*;
        matches!(operand, Operand::Word(_))
            || self.slots.is_symbol(operand)
            || matches!(self.type_of(path, operand), Some(Fixnum | Character | Symbol | Boolean))
    }

    /// Drops the write barrier where the value needs none.
    pub fn op(&mut self, path: &Path, mut op: Op, result: Option<Temp>, operands: &[Operand]) {
        if let Op::Store { barrier, .. } | Op::StoreSlot { barrier, .. } = &mut op {
            *barrier &= !self.is_immediate(path, operands[0]);
        }
        self.graph.push(path.block, Action::Op(op), result, operands);
    }

    pub fn compute(&mut self, path: &Path, op: Op, operands: &[Operand]) -> Operand {
        let result = self.graph.temp();
        self.op(path, op, Some(result), operands);
        result.into()
    }

    /// Gives a temporary the value and the type of an operand.
    pub fn copy(&mut self, path: &mut Path, to: Temp, from: Operand) {
        let known = self.type_of(path, from);
        if known.is_some_and(Type::is_float) {
            let float = self.unboxed(path, from);
            self.graph.push(path.block, Action::Move, Some(to.unboxed()), &[float]);
        }
        if known != Some(Type::Unboxed) {
            self.graph.push(path.block, Action::Move, Some(to), &[from]);
        }
        path.facts.set(to, known);
    }

    /// The operand as a tagged value.
    pub fn boxed(&mut self, path: &mut Path, operand: Operand) -> Operand {
        if let Some(temp) =
            operand.temp().filter(|&temp| path.facts.get(temp) == Some(Type::Unboxed))
        {
            self.op(path, Op::Box, Some(temp), &[temp.unboxed().into()]);
            path.facts.set(temp, Some(Type::Flonum));
        }
        operand
    }

    pub fn all_boxed(&mut self, path: &mut Path, operands: &[Operand]) -> Operands {
        operands.iter().map(|&operand| self.boxed(path, operand)).collect()
    }

    /// An operand that is known to be a flonum, in a float register.
    pub fn unboxed(&mut self, path: &Path, operand: Operand) -> Operand {
        match self.slots.float(operand) {
            Some(literal) => self.float_constant(path, literal),
            None => operand.temp().expect("no other operand is a flonum").unboxed().into(),
        }
    }

    /// The float of an operand of unknown type. The path leaves for `no` unless it is a flonum.
    pub fn require_float(&mut self, path: &mut Path, operand: Operand, no: BlockId) -> Operand {
        let float = operand.temp().unwrap_or_else(|| self.graph.temp()).unboxed();
        self.require(path, Test::IsFlonum, Some(float), &[operand], no);
        operand.temp().inspect(|&temp| path.facts.set(temp, Some(Type::Flonum)));
        float.into()
    }

    pub fn float_constant(&mut self, path: &Path, value: f64) -> Operand {
        let float = self.graph.temp().unboxed();
        self.graph.push(path.block, Action::Move, Some(float), &[Operand::Word(value.to_bits())]);
        float.into()
    }

    /// The path goes on where the test holds, and otherwise leaves for the block `no`.
    pub fn require(
        &mut self,
        path: &mut Path,
        test: Test,
        result: Option<Temp>,
        operands: &[Operand],
        no: BlockId,
    ) {
        let yes = self.graph.block();
        self.graph.end(path.block, Exit::Branch { test, result, yes, no }, operands);
        path.block = yes;
    }

    /// The path goes on where the test holds. Returns the path where it does not.
    pub fn fork(&mut self, path: &mut Path, test: Test, operands: &[Operand]) -> Path {
        let otherwise = Path { block: self.graph.block(), ..path.clone() };
        self.require(path, test, None, operands, otherwise.block);
        otherwise
    }

    /// As `require`, for the type of a boxed operand. Tests nothing that is known to hold.
    pub fn require_type(&mut self, path: &mut Path, operand: Operand, wanted: Type, no: BlockId) {
        if self.type_of(path, operand) == Some(wanted) {
            return;
        }
        let test = match wanted {
            Type::Fixnum => Test::HasTag(word::FIXNUM_TAG),
            Type::Flonum | Type::Unboxed => unreachable!("`require_float` also gives the float"),
            Type::Pair => Test::HasTag(word::PAIR_TAG),
            Type::Procedure => Test::HasTag(word::PROCEDURE_TAG),
            Type::Character => Test::HasLowByte(word::CHARACTER_BYTE as u8),
            Type::Symbol => Test::HasLowByte(word::SYMBOL_BYTE as u8),
            Type::Boolean => Test::HasLowByte(word::BOOLEAN_BYTE as u8),
            Type::Object(kind) => Test::HasKind(kind),
            Type::Record(slot) => {
                return self.require_record(path, operand, Operand::Slot(slot), no);
            }
        };
        self.require(path, test, None, &[operand], no);
        operand.temp().inspect(|&temp| path.facts.set(temp, Some(wanted)));
    }

    pub fn require_record(
        &mut self,
        path: &mut Path,
        operand: Operand,
        of_type: Operand,
        no: BlockId,
    ) {
        let wanted = Type::record(of_type);
        if wanted.is_some() && self.type_of(path, operand) == wanted {
            return;
        }
        self.require(path, Test::IsRecord, None, &[operand, of_type], no);
        operand.temp().inspect(|&temp| path.facts.set(temp, wanted));
    }
}
