//! Lets a turn of a loop skip the loop's first test, if it has changed none of the operands.
//!
//! ```text
//! (let merge ((a a) (b b))
//!   (cond ((null? a) ...)
//!         ...
//!         (else (merge a (cdr b)))))      goes straight to the second clause
//! ```

use super::Versioner;
use super::facts::{Facts, Verdict};
use super::path::Path;
use crate::codegen::graph::{Block, BlockId, Exit, Operand, Temp};
use crate::ir::Primitive;

/// Whether the header only makes a test, whose outcome a jump with these arguments may leave alone.
pub fn may_stand(header: &Block, arguments: &[Operand]) -> bool {
    // `equal?` alone looks at what can be mutated.
    let is_stable = matches!(&header.exit, Exit::Inline { predicate, .. }
        if predicate.primitive != Primitive::IsEqual);
    is_stable
        && header.instructions.is_empty()
        && changes(header, arguments).all(|(changed, _)| !tests(header, changed))
}

fn tests(header: &Block, temp: Temp) -> bool {
    header.exit_operands.contains(&temp.into())
}

/// The parameters that a jump changes, and their new values.
fn changes(target: &Block, arguments: &[Operand]) -> impl Iterator<Item = (Temp, Operand)> {
    let passed = target.parameters.iter().copied().zip(arguments.iter().copied());
    passed.filter(|&(parameter, argument)| argument != parameter.into())
}

impl Versioner<'_> {
    pub(super) fn note_verdict(&self, facts: &mut Facts, id: BlockId, holds: bool) {
        if self.keeps_verdict[id] {
            facts.verdict = Some(Verdict { header: id as u32, holds });
        }
    }

    /// The temporary is about to get a new value.
    pub(super) fn void_verdict(&self, facts: &mut Facts, temp: Temp) {
        facts.verdict.take_if(|verdict| tests(&self.source.blocks[verdict.header as usize], temp));
    }

    /// Takes the path's verdict across a jump. If it settles the target's test, this passes the
    /// arguments, and gives the block that the test leads to.
    pub(super) fn skip_test(
        &mut self,
        path: &mut Path,
        id: BlockId,
        arguments: &[Operand],
    ) -> Option<BlockId> {
        let target = &self.source.blocks[id];
        for (changed, _) in changes(target, arguments) {
            self.void_verdict(&mut path.facts, changed);
        }
        // No version of a loop's start depends on one.
        path.facts.verdict.take_if(|it| self.is_loop_header[id] && it.header as usize != id);
        let verdict = path.facts.verdict.filter(|verdict| verdict.header as usize == id)?;
        let Exit::Inline { yes, no, .. } = target.exit else { unreachable!("it has a verdict") };

        // The parameters are assigned at once.
        let held: Vec<_> = changes(target, arguments)
            .filter(|&(parameter, _)| self.liveness.needs_parameter(id, parameter))
            .map(|(parameter, argument)| {
                let value = self.out.graph.temp();
                self.out.copy(path, value, argument);
                (parameter, value)
            })
            .collect();
        for (parameter, value) in held {
            self.out.copy(path, parameter, value.into());
        }
        Some(if verdict.holds { yes } else { no })
    }
}
