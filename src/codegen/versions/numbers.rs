//! Finds out what kinds of number the operands are, and runs the expansion for each likely kind.

use smallvec::SmallVec;

use super::expansion::Expansion;
use super::facts::Type;
use crate::codegen::graph::{BlockId, Exit, FloatOp, IntegerOp, Operand, Operands, Relation, Test};
use crate::layout::word::TAG_BITS;

/// Expands one kind of number, given the operands as fixnums or as unboxed floats.
pub type Case<'a, T> = Option<&'a dyn Fn(&mut T, &[Operand])>;

pub fn literal_fixnum(operand: Operand) -> Option<i64> {
    let Operand::Word(bits) = operand else { return None };
    Some(bits as i64 >> TAG_BITS)
}

impl Expansion<'_, '_> {
    /// Tries the likelier kind of number first, as far as the facts leave either open.
    pub fn by_type(
        &mut self,
        operands: &[Operand],
        fixnums: Case<'_, Self>,
        floats: Case<'_, Self>,
    ) {
        let types: SmallVec<[_; 2]> =
            operands.iter().map(|&operand| self.type_of(operand)).collect();
        if self.out.graph.runs_seldom || types.iter().flatten().any(|known| !known.is_numeric()) {
            return self.give_up();
        }
        let has_float = types.iter().flatten().any(|known| known.is_float());
        let fixnums = fixnums.filter(|_| !has_float);
        if let Some(floats) = floats
            && !self.started_cold()
            && operands.iter().any(|&operand| self.is_likely_float(operand))
        {
            return self.floats_first(operands, fixnums, floats);
        }
        let unknown = types.iter().filter(|known| known.is_none()).count();
        // Beside a fixnum, an unknown number is nearly always another.
        let plausible =
            has_float || unknown == operands.len() || unknown > 0 && self.out.expects_floats;
        let floats = floats.filter(|_| plausible && !self.out.graph.lacks_floats);

        if let Some(fixnums) = fixnums {
            let otherwise = floats.map(|_| self.out.graph.block());
            self.require_fixnums(operands, otherwise);
            fixnums(self, operands);
            let Some(otherwise) = otherwise else { return };
            self.out.graph.blocks[otherwise].unlikely = !self.out.expects_floats;
            self.restart(otherwise);
            // Floats pay for a version only where they are computed, not merely compared.
            if !self.is_comparison() {
                self.path.cold = self.started_cold();
            }
        }
        let Some(floats) = floats else { return self.give_up() };
        let unboxed: Operands =
            operands.iter().map(|&operand| self.as_float(operand, has_float)).collect();
        floats(self, &unboxed);
    }

    fn is_likely_float(&self, operand: Operand) -> bool {
        operand.temp().is_some_and(|temp| self.out.graph.likely_floats.contains(&temp))
            && self.type_of(operand).is_none()
    }

    fn floats_first(
        &mut self,
        operands: &[Operand],
        fixnums: Case<'_, Self>,
        floats: &dyn Fn(&mut Self, &[Operand]),
    ) {
        let otherwise = match fixnums {
            Some(_) => self.out.graph.unlikely_block(),
            None => self.slow(),
        };
        for &operand in operands {
            if self.is_likely_float(operand) {
                self.out.require_float(&mut self.path, operand, otherwise);
            }
        }
        let unboxed: Operands =
            operands.iter().map(|&operand| self.as_float(operand, true)).collect();
        floats(self, &unboxed);
        if let Some(fixnums) = fixnums {
            self.restart(otherwise);
            self.require_fixnums(operands, None);
            fixnums(self, operands);
        }
    }

    /// Other operands go to `otherwise`, or else to Rust.
    fn require_fixnums(&mut self, operands: &[Operand], otherwise: Option<BlockId>) {
        for &operand in operands {
            if self.type_of(operand).is_none() {
                let no = otherwise.unwrap_or_else(|| self.slow());
                self.out.require_type(&mut self.path, operand, Type::Fixnum, no);
            }
        }
    }

    /// With `beside_float`, the operand may also be a fixnum.
    fn as_float(&mut self, operand: Operand, beside_float: bool) -> Operand {
        match self.type_of(operand) {
            Some(Type::Fixnum) => self.convert(operand),
            Some(_) => self.out.unboxed(&self.path, operand),
            None if beside_float => {
                let (slow, before) = (self.slow(), self.path.clone());
                let (mixed, join) = (self.out.graph.unlikely_block(), self.out.graph.block());
                let float = self.out.graph.temp().unboxed();
                self.out.graph.blocks[join].parameters.push(float);

                let unboxed = self.out.require_float(&mut self.path, operand, mixed);
                self.out.graph.end(self.path.block, Exit::Jump(join), &[unboxed]);

                self.path = super::Path { block: mixed, ..before.clone() };
                self.out.require_type(&mut self.path, operand, Type::Fixnum, slow);
                let converted = self.convert(operand);
                self.out.graph.end(self.path.block, Exit::Jump(join), &[converted]);

                self.path = super::Path { block: join, ..before };
                float.into()
            }
            None => {
                let slow = self.slow();
                self.out.require_float(&mut self.path, operand, slow)
            }
        }
    }

    /// A fixnum as a float. A comparison must be exact, so it takes only those that do not round.
    pub fn convert(&mut self, fixnum: Operand) -> Operand {
        const EXACT: u64 = 1 << f64::MANTISSA_DIGITS;
        let exact_enough = |small: &i64| small.unsigned_abs() < EXACT || !self.is_comparison();
        if let Some(literal) = literal_fixnum(fixnum).filter(exact_enough) {
            return self.out.float_constant(&self.path, literal as f64);
        }
        let integer = self.integer(IntegerOp::ShiftRight, fixnum, TAG_BITS.into());
        if self.is_comparison() {
            let biased = self.integer(IntegerOp::Add, integer, EXACT);
            self.assume(Test::Integers(Relation::Below), None, &[biased, Operand::Word(2 * EXACT)]);
        }
        self.compute_float(FloatOp::FromInteger, integer)
    }
}
