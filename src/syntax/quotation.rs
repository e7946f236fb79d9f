//! From data to forms, and back for `quote`.
//!
//! A datum label makes one form appear in several places. A reference to a label from inside its
//! own datum stays an atom, so forms have no cycles, and only quotation can close one again.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::{Cost, with_stack};
use super::form::{Form, Identifier, Kind};
use super::namespace::Role;
use super::{Expander, Result};
use crate::datum::meter;
use crate::datum::{Datum, Shape};
use crate::ir::{Constant, Expr};

impl From<&Datum> for Form {
    fn from(datum: &Datum) -> Self {
        convert(datum, false, &mut FxHashMap::default())
    }
}

fn convert(datum: &Datum, literal: bool, labels: &mut FxHashMap<u32, Form>) -> Form {
    let mut convert_all = |items: &[Datum], literal| -> Vec<Form> {
        with_stack(|| items.iter().map(|item| convert(item, literal, labels)).collect())
    };
    let kind = match &datum.shape {
        Shape::Symbol(name) => Kind::Identifier(Identifier::Written(name.clone())),
        Shape::List(items) => Kind::List(convert_all(items, literal || is_quotation(items))),
        Shape::Vector(items) => Kind::Vector(convert_all(items, true)),
        Shape::Dotted(items, tail) => {
            let items = convert_all(items, literal);
            let tail = with_stack(|| convert(tail, literal, labels));
            // A labelled tail keeps its identity in a literal. In code it is just more elements.
            if !literal {
                return Form::join(items, Some(tail), &datum.span);
            }
            Kind::Dotted(items, tail)
        }
        Shape::Labelled(label, inner) => {
            labels.remove(label);
            let form = with_stack(|| convert(inner, literal, labels));
            let form = if form.label().is_some() { form } else { form.labelled(*label) };
            labels.insert(*label, form.clone());
            return form;
        }
        Shape::Reference(label) if labels.contains_key(label) => return labels[label].clone(),
        atom => Kind::Atom(atom.clone()),
    };
    Form::new(kind, &datum.span)
}

fn is_quotation(items: &[Datum]) -> bool {
    matches!(items, [Datum { shape: Shape::Symbol(head), .. }, _] if head.as_str() == "quote")
}

/// Whether a datum of this kind can be mutated, so that a program can tell if it is shared. Any
/// other datum loses its label, so `#0=#f` is plainly false.
fn has_identity(kind: &Kind) -> bool {
    match kind {
        Kind::Identifier(_) => false,
        Kind::Atom(shape) => matches!(shape, Shape::String(_) | Shape::Bytevector(_)),
        Kind::List(items) => !items.is_empty(),
        Kind::Dotted(..) | Kind::Vector(_) => true,
    }
}

/// What the latest quotations have labelled, for others in the same form to refer to.
#[derive(Default)]
pub struct Quoted {
    forms: FxHashMap<u32, Form>,
    /// For the labelled forms that were quoted whole.
    constants: FxHashMap<u32, (Form, Constant)>,
}

impl Quoted {
    fn constant(&self, form: &Form) -> Option<&Constant> {
        let (quoted, constant) = self.constants.get(&form.label()?)?;
        quoted.is(form).then_some(constant)
    }

    /// The literal around `reference` that has the label.
    fn target(&self, label: u32, reference: &Form) -> Option<Form> {
        self.forms.get(&label).filter(|form| form.span().contains(reference.span())).cloned()
    }
}

impl Expander {
    pub(super) fn quote(&mut self, form: &Form) -> Result<Expr> {
        if let Some(constant) = self.quoted.constant(form) {
            return Ok(Expr::Constant(constant.clone()));
        }
        let constant = Constant::of(self.strip(form, 0, &mut FxHashSet::default())?);
        if let Some(label) = form.label() {
            self.quoted.constants.insert(label, (form.clone(), constant.clone()));
        }
        if let Constant::Datum(datum) = &constant
            && has_identity(form.kind())
            && self.namespaces[self.context.scope.namespace].role == Role::Builtin
        {
            self.frozen.push(datum.clone());
        }
        Ok(Expr::Constant(constant))
    }

    fn strip(&mut self, form: &Form, depth: usize, labels: &mut FxHashSet<u32>) -> Result<Datum> {
        if depth > Datum::MAX_DEPTH {
            let most = Datum::MAX_DEPTH;
            return Err(form.error(format!("this literal has more than {most} levels of nesting")));
        }
        self.budget.spend(Cost::NODE, form.span())?;
        meter::charge(2 * size_of::<Datum>());
        let datum = |shape| Datum { shape, span: form.span().clone() };
        let label = form.label().filter(|_| has_identity(form.kind()));
        if let Some(label) = label {
            if !labels.insert(label) {
                return Ok(datum(Shape::Reference(label)));
            }
            self.quoted.forms.insert(label, form.clone());
        }
        let mut strip_all = |items: &[Form]| -> Result<Rc<[Datum]>> {
            with_stack(|| items.iter().map(|item| self.strip(item, depth + 1, labels)).collect())
        };
        let shape = match form.kind() {
            Kind::Identifier(identifier) => Shape::Symbol(identifier.name().clone()),
            Kind::List(items) => Shape::List(strip_all(items)?),
            Kind::Vector(items) => Shape::Vector(strip_all(items)?),
            Kind::Dotted(items, tail) => {
                let items = strip_all(items)?;
                Shape::Dotted(items, Rc::new(with_stack(|| self.strip(tail, depth + 1, labels))?))
            }
            Kind::Atom(Shape::Reference(label)) if !labels.contains(label) => {
                // This may be part of a cycle that an earlier quotation has closed.
                let Some(target) = self.quoted.target(*label, form) else {
                    return Err(form.error("code cannot be circular: only a literal can"));
                };
                return with_stack(|| self.strip(&target, depth + 1, labels));
            }
            Kind::Atom(shape) => {
                // Each mention is a copy in the heap, where a character takes four bytes.
                meter::charge(4 * shape.own_bytes());
                shape.clone()
            }
        };
        Ok(match label {
            Some(label) => datum(Shape::Labelled(label, Rc::new(datum(shape)))),
            None => datum(shape),
        })
    }
}
