//! Lists what a procedure's code uses, so that a copy of a closure or a frame takes that along and no
//! more.

use super::Slots;
use super::graph::Callee;
use super::lower::{BODY, Lowered, SUPPORT};
use super::machine::{Label, Place, Step};
use crate::image::Part;
use crate::layout::context::slot_at;

/// A procedure's index among the parts is its id.
pub fn of(procedure: &Lowered, offset: u32, steps: &[Step], slots: &Slots) -> Part {
    let is_operation = procedure.lambda.as_ref().is_some_and(|lambda| lambda.is_operation);
    let mut part = Part { offset, is_operation, ..Part::default() };
    for step in steps {
        let places = match step {
            Step::Move { from, .. } => std::slice::from_ref(from),
            Step::Op { operands, .. } | Step::Branch { operands, .. } => operands,
            &Step::Call {
                callee: Callee::Direct(id, _) | Callee::Marked { body: id, .. }, ..
            }
            | &Step::Jump(Label::Procedure(id) | Label::Clause(id, _)) => &[Place::Code(id)],
            _ => &[],
        };
        for &place in places {
            match place {
                Place::Context(offset) => part.slots.extend(slot_at(offset as usize)),
                Place::Code(id) => part.successors.push(id),
                _ => {}
            }
        }
    }
    for numbers in [&mut part.slots, &mut part.successors] {
        numbers.sort_unstable();
        numbers.dedup();
    }
    if procedure.id == SUPPORT {
        let body = slots.of_procedure(BODY);
        part.slots.retain(|&slot| Some(slot) != body);
    }
    part
}
