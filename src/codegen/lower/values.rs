//! Lowers several values, or none. They are one tuple, which only a call that takes it may get.

use super::{Builder, Destination};
use crate::codegen::graph::{Action, Call, Callee, Exit, Operand};

use crate::ir::{CallSite, Expr, Primitive};
use crate::layout::context::Routine;

impl Destination {
    /// Whether this destination is known to accept several values. `Return` may accept them too,
    /// but only the caller's descriptor can say so, at run time.
    pub(super) fn takes_several(self) -> bool {
        matches!(self, Self::Packed(_) | Self::Effect(_))
    }
}

impl Builder<'_, '_> {
    /// The values of `expr`, as one.
    pub(super) fn packed(&mut self, expr: &Expr) -> Operand {
        match self.lower_prefix(expr) {
            Expr::Call(callee, operands, site) if !Self::branches(callee, operands) => {
                self.call_for_value(callee, operands, site, true)
            }
            branching @ (Expr::Call(..)
            | Expr::If(..)
            | Expr::Fix(..)
            | Expr::Label(..)
            | Expr::Jump(..)) => self.joined(branching, Destination::Packed),
            single => self.value(single),
        }
    }

    /// Sends on the values that `packed` holds, which may be one.
    pub(super) fn unpack(&mut self, packed: Operand, site: &CallSite, destination: Destination) {
        if destination.takes_several() {
            return self.deliver(packed, destination);
        }
        let predicate = self.inlined(Primitive::IsTuple, site);
        let (yes, no) = (self.graph.unlikely_block(), self.graph.block());
        self.end(Exit::Inline { predicate, yes, no }, &[packed]);
        self.current = no;
        self.deliver(packed, destination);
        self.current = yes;
        self.deliver_tuple(packed, site, destination);
    }

    /// Sends several values to `destination`. If that needs exactly one, the tuple is passed
    /// through `Routine::ReturnValues` by a call that takes one value, which raises the error.
    pub(super) fn deliver_tuple(
        &mut self,
        tuple: Operand,
        site: &CallSite,
        destination: Destination,
    ) {
        let call = Call::new(Callee::Routine(Routine::ReturnValues), false, Some(site));
        match destination {
            Destination::Packed(_) | Destination::Effect(_) => self.deliver(tuple, destination),
            Destination::Return => self.end(Exit::TailCall(call), &[tuple]),
            Destination::Value(_) | Destination::Test { .. } => {
                self.perform(Action::Call(call), &[tuple]);
                self.end(Exit::Unreachable, &[]);
            }
        }
    }
}
