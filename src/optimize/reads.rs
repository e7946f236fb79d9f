//! Does not read a field whose value is at hand, from an earlier read or from making the object.
//!
//! ```text
//! (let ((p (cons a b))) (f (car p)))     =>     (let ((p (cons a b))) (f a))
//! ```
//!
//! `tidy` then drops an object that was only taken apart.
//!
//! Sound:  a value is forgotten when anything may have changed such a field, and is not known inside
//!         a procedure. The read cannot fail, since the earlier one did not.
//! Cost:   one walk. It finds what the specialiser has named, which is every intermediate value.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::ir::{Constant, Effect, Expr, Global, Part, Primitive, Unit, Variable};
use crate::primitive::inlining::{Access, Inlining};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Atom {
    Local(Variable),
    Global(Global),
    Integer(i64),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Field {
    /// `car`, `cadr` or one of their kin.
    Pair(Primitive),
    Element(Atom),
    /// With the record's type.
    Record(Atom, usize),
}

/// A store changes fields of one group only.
const GROUPS: usize = 16;
const PAIRS: usize = 0;
const ELEMENTS: usize = 1;

fn record_group(index: usize) -> usize {
    2 + index % (GROUPS - 2)
}

impl Field {
    fn group(&self) -> usize {
        match *self {
            Self::Pair(_) => PAIRS,
            Self::Element(_) => ELEMENTS,
            Self::Record(_, index) => record_group(index),
        }
    }
}

type Time = u32;

#[derive(Default)]
struct Reads {
    /// For an object and a field: its value, and when that was learnt.
    known: FxHashMap<(Atom, Field), (Expr, Time)>,
    /// The keys of `known`, so that each goes at the end of its scope.
    learnt: Vec<(Atom, Field)>,
    /// When each group may last have changed.
    changed: [Time; GROUPS],
    now: Time,
    /// Variables that only stood for another, or for a constant.
    aliases: FxHashMap<Variable, Expr>,
}

pub fn run(unit: &mut Unit) {
    let mut reads = Reads::default();
    unit.support.iter_mut().chain(&mut unit.body).for_each(|item| reads.walk(item.expr_mut()));
}

fn atom(expr: &Expr) -> Option<Atom> {
    match expr {
        Expr::Local(variable) if !variable.is_assigned() => Some(Atom::Local(variable.clone())),
        // Its definition can run again only during a call.
        Expr::Global(global, _) if global.is_fixed() => Some(Atom::Global(global.clone())),
        &Expr::Constant(Constant::Integer(integer)) => Some(Atom::Integer(integer)),
        _ => None,
    }
}

fn is_stable(expr: &Expr) -> bool {
    matches!(expr, Expr::Constant(_)) || matches!(atom(expr), Some(Atom::Local(_)))
}

/// The object and the field, if this is a read.
fn read(expr: &Expr) -> Option<(Atom, Field)> {
    let (primitive, operands) = expr.as_primitive_call()?;
    let field = match (primitive.inlining_for(operands.len())?, operands) {
        (Inlining::Access(Access::Path(_)), _) => Field::Pair(primitive),
        (Inlining::Access(Access::VectorRef), [_, index]) => Field::Element(atom(index)?),
        (
            Inlining::Access(Access::RecordRef),
            [_, of_type, Expr::Constant(Constant::Integer(index)), _],
        ) => Field::Record(atom(of_type)?, *index as usize),
        _ => return None,
    };
    Some((atom(&operands[0])?, field))
}

impl Reads {
    fn walk(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Local(variable) => {
                self.aliases.get(variable).inspect(|&alias| *expr = alias.clone());
            }
            Expr::Let(bindings, body) => {
                let (scope, count) = (self.learnt.len(), bindings.len());
                bindings.retain_mut(|(variable, init)| self.bind(variable, init));
                // After several, it would not be plain which stores came after each.
                if let (1, [(variable, init)]) = (count, &bindings[..]) {
                    self.learn_from(variable, init);
                }
                self.walk(body);
                self.learnt.drain(scope..).for_each(|key| _ = self.known.remove(&key));
                if bindings.is_empty() {
                    *expr = body.take();
                }
            }
            Expr::If(test, yes, no) => {
                self.walk(test);
                let before = self.changed;
                self.walk(yes);
                let after_yes = std::mem::replace(&mut self.changed, before);
                self.walk(no);
                self.changed =
                    std::array::from_fn(|group| self.changed[group].max(after_yes[group]));
            }
            _ => {
                expr.for_each_part_mut(|part| match part {
                    Part::Expr(child) => self.walk(child),
                    Part::Procedure(lambda) => {
                        let before = self.changed;
                        for clause in &mut Rc::make_mut(lambda).clauses {
                            self.change(0..GROUPS);
                            self.walk(&mut clause.body);
                        }
                        self.changed = before;
                    }
                });
                self.perform(expr);
            }
        }
    }

    /// Returns whether the binding is still needed.
    fn bind(&mut self, variable: &Variable, init: &mut Expr) -> bool {
        self.walk(init);
        let is_alias = !variable.is_assigned() && is_stable(init);
        if is_alias {
            self.aliases.insert(variable.clone(), init.take());
        }
        !is_alias
    }

    fn learn_from(&mut self, variable: &Variable, init: &Expr) {
        if variable.is_assigned() {
            return;
        }
        let object = || Atom::Local(variable.clone());
        match init.as_primitive_call() {
            Some((Primitive::Cons, [car, cdr])) => {
                self.learn((object(), Field::Pair(Primitive::Car)), car);
                self.learn((object(), Field::Pair(Primitive::Cdr)), cdr);
            }
            Some((Primitive::Vector, elements)) => {
                (0..).zip(elements).for_each(|(index, element)| {
                    self.learn((object(), Field::Element(Atom::Integer(index))), element)
                })
            }
            Some((Primitive::Record, [of_type, fields @ ..])) => {
                let Some(of_type) = atom(of_type) else { return };
                for (index, value) in fields.iter().enumerate() {
                    self.learn((object(), Field::Record(of_type.clone(), index)), value);
                }
            }
            _ => read(init)
                .into_iter()
                .for_each(|key| self.learn(key, &Expr::Local(variable.clone()))),
        }
    }

    fn learn(&mut self, key: (Atom, Field), value: &Expr) {
        if is_stable(value) {
            self.learnt.push(key.clone());
            self.known.insert(key, (value.clone(), self.now));
        }
    }

    /// Does what is left of an expression once its parts have been evaluated.
    fn perform(&mut self, expr: &mut Expr) {
        if let Some(key) = read(expr)
            && let Some((value, since)) = self.known.get(&key)
            && *since >= self.changed[key.1.group()]
        {
            return *expr = value.clone();
        }
        match expr.as_primitive_call() {
            Some((primitive, _)) if primitive.effect() <= Effect::Raises => {}
            Some((Primitive::SetCar | Primitive::SetCdr, _)) => self.change([PAIRS]),
            Some((Primitive::VectorSet, _)) => self.change([ELEMENTS]),
            Some((Primitive::RecordSet, &[_, _, Expr::Constant(Constant::Integer(index)), ..])) => {
                self.change([record_group(index as usize)])
            }
            _ if matches!(expr, Expr::Call(..) | Expr::LetEscape(..) | Expr::Handle(..)) => {
                self.change(0..GROUPS)
            }
            _ => {}
        }
    }

    fn change(&mut self, groups: impl IntoIterator<Item = usize>) {
        self.now += 1;
        groups.into_iter().for_each(|group| self.changed[group] = self.now);
    }
}
