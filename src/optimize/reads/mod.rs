//! Does not read a field whose value is at hand, from an earlier read or from making the object.
//!
//! ```text
//! (let ((p (cons a b))) (f (car p)))     =>     (let ((p (cons a b))) (f a))
//! ```
//!
//! `tidy` then drops an object that was only taken apart.
//!
//! Sound:  a value is forgotten when anything may have changed such a field, and is not known inside
//!         a procedure, unless that is a small loop. The read cannot fail, since the earlier one did not.
//!         After a pause, such a loop begins again with its first turn, which knows nothing.
//! Cost:   one walk. It finds what the specialiser has named, which is every intermediate value.

mod fields;
mod loops;

use std::rc::Rc;

use fields::{Atom, Field, GROUPS, Groups, atom, read};
use loops::SmallLoop;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Expr, Part, Primitive, Unit, Variable};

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
    /// The loops whose first turn has been copied out.
    peeled: FxHashSet<Variable>,
    may_pause: bool,
    /// If so, for each of those loops: the procedure that begins it again.
    restarts: FxHashMap<Variable, Variable>,
}

pub fn run(unit: &mut Unit, may_pause: bool) {
    let mut reads = Reads { may_pause, ..Reads::default() };
    unit.support.iter_mut().chain(&mut unit.body).for_each(|item| reads.walk(item.expr_mut()));
}

fn is_stable(expr: &Expr) -> bool {
    matches!(expr, Expr::Constant(_)) || matches!(atom(expr), Some(Atom::Local(_)))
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
                let small_loop = SmallLoop::of(expr);
                let restart = small_loop.as_ref().and_then(|it| self.restarts.remove(it.name));
                let changed_inside = match &small_loop {
                    Some(it) if restart.is_some() || !self.may_pause => it.changes,
                    _ => Groups::ALL,
                };
                if let Some(peeled) = small_loop.and_then(|it| self.peel(&it)) {
                    *expr = peeled;
                    return self.walk(expr);
                }
                expr.for_each_part_mut(|part| match part {
                    Part::Expr(child) => self.walk(child),
                    Part::Procedure(lambda) => {
                        let before = self.changed;
                        for clause in &mut Rc::make_mut(lambda).clauses {
                            self.change(changed_inside);
                            self.walk(&mut clause.body);
                        }
                        self.changed = before;
                    }
                });
                restart.inspect(|restart| loops::restart_after_pause(expr, restart));
                self.perform(expr);
            }
        }
    }

    fn peel(&mut self, small_loop: &SmallLoop) -> Option<Expr> {
        let name = small_loop.name;
        let gains =
            small_loop.steady_reads().any(|key| self.may_pause || self.recall(&key).is_none());
        if !gains || !self.peeled.insert(name.clone()) {
            return None;
        }
        if !self.may_pause {
            return small_loop.peeled();
        }
        let restart = name.renamed();
        let peeled = small_loop.peeled_within(&restart)?;
        self.restarts.insert(name.clone(), restart);
        Some(peeled)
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

    fn recall(&self, key: &(Atom, Field)) -> Option<&Expr> {
        let (value, since) = self.known.get(key)?;
        (*since >= self.changed[key.1.group()]).then_some(value)
    }

    /// Does what is left of an expression once its parts have been evaluated.
    fn perform(&mut self, expr: &mut Expr) {
        match read(expr).and_then(|key| self.recall(&key)) {
            Some(value) => *expr = value.clone(),
            None => self.change(Groups::changed_by(expr)),
        }
    }

    fn change(&mut self, groups: Groups) {
        if groups != Groups::NONE {
            self.now += 1;
            (0..GROUPS).filter(|&it| groups.has(it)).for_each(|it| self.changed[it] = self.now);
        }
    }
}
