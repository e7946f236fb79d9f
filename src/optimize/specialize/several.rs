//! Follows several values from where they are made to where they are taken apart, so that no tuple
//! is built in between. `ir::values` has the rules.

use std::rc::Rc;

use super::Specializer;
use super::value::*;
use crate::ir::{CallSite, Constant, Expr, Primitive};
use crate::primitive::folding::Values;

fn giving(values: &[Value], site: &CallSite) -> Outcome {
    match values {
        [single] => single.clone().into(),
        _ => Outcome::Several(values.into(), site.clone()),
    }
}

impl Specializer<'_> {
    pub(super) fn pack(&mut self, values: Outcome) -> Outcome {
        match values {
            Outcome::Leaves(_) => values,
            Outcome::Residual(code) if !code.is_single() => Outcome::Residual(code.packed()),
            Outcome::Several(ref parts, _) => {
                let parts = parts.clone();
                let tuple = Outcome::Residual(self.code_for(values).packed());
                let Value::Local(tuple) = self.name(tuple, None) else {
                    unreachable!("it is code")
                };
                Value::Packed(parts, Some(tuple)).into()
            }
            single => Value::Packed(Rc::new([self.name(single, None)]), None).into(),
        }
    }

    pub(super) fn unpack(&mut self, packed: &Value, site: &CallSite) -> Outcome {
        match packed {
            Value::Packed(parts, _) => giving(parts, site),
            _ => Outcome::Residual(self.residual(packed).unpacked(site)),
        }
    }

    pub(super) fn fold_several(
        &mut self,
        folding: Values,
        operands: &[Value],
        site: &CallSite,
    ) -> Option<Outcome> {
        use Value::Packed;
        match (folding, operands) {
            (Values::Give, _) => Some(giving(operands, site)),
            (Values::Unpack, [packed]) => Some(self.unpack(packed, site)),
            (Values::AreSeveral, [Packed(_, tuple)]) => {
                Some(Constant::Boolean(tuple.is_some()).into())
            }
            (
                Values::Expect,
                [packed @ Packed(parts, _), Value::Constant(Constant::Integer(count))],
            ) if parts.len() as i64 == *count => {
                Some(if *count == 1 { &parts[0] } else { packed }.clone().into())
            }
            (Values::Pick, [Packed(parts, _), Value::Constant(Constant::Integer(index))]) => {
                Some(parts.get(*index as usize)?.clone().into())
            }
            (Values::Apply, [consumer, Packed(parts, _)]) => Some(self.call(consumer, parts, site)),
            (Values::Apply, [consumer @ Value::Closure(id), packed]) => {
                let count = self.closures[*id].lambda.only_clause()?.required.len();
                let parts = self.take_apart(packed, count, site);
                Some(self.call(consumer, &parts, site))
            }
            _ => None,
        }
    }

    /// Checks at run time that there are this many values, and names each.
    fn take_apart(&mut self, packed: &Value, count: usize, site: &CallSite) -> Vec<Value> {
        let mut emit = |primitive, whole: &Value, number| {
            let operands = vec![self.residual(whole), Expr::integer(number)];
            self.name(
                Outcome::Residual(Expr::primitive_call(primitive, operands, site.clone())),
                None,
            )
        };
        let checked = emit(Primitive::ExpectValues, packed, count);
        match count {
            1 => vec![checked],
            _ => (0..count).map(|index| emit(Primitive::ValuesRef, &checked, index)).collect(),
        }
    }
}
