//! Leaves out a direct clause's hiding mark for as long as the clause looks at no mark.
//!
//! ```text
//! (with-hidden place (if (p x) (car x) (f x)))
//!   =>   (begin (set! owed-hiding place)
//!               (if (p x)
//!                   (let ((v (car x))) (set! owed-hiding #f) v)
//!                   (begin (set! owed-hiding #f) (with-hidden place (f x)))))
//! ```
//!
//! Takes:  a unit whose clauses the specialiser has unfolded.
//! Sound:  such code can reach the marks only by raising, and whatever raises first pushes the mark
//!         that `owed-hiding` asks for. Nothing is captured meanwhile, so the place stays valid.
//!         So a pause waits until the mark is no longer owed, and in a unit that may be paused, such
//!         code must end.
//! Cost:   one walk, and a few of each clause.

use std::rc::Rc;

use super::Optimizer;
use super::library::Library;
use super::safe_callees::{Hazard, SafeCallees};
use crate::datum::{Shape, Symbol};
use crate::ir::{CallSite, Constant, Core, Effect, Expr, Primitive, Unit, Variable};

/// How many forms deep a hiding mark may sink. This keeps the pass linear.
const MOST_STEPS: usize = 32;

/// A call that runs some code above a hiding mark.
struct Hiding<'a> {
    /// The call, with an empty thunk.
    call: Expr,
    site: CallSite,
    /// Whether the code may change something before it needs the mark.
    acts_first: bool,
    blind: &'a SafeCallees,
    library: &'a Library,
}

pub fn run(unit: &mut Unit, state: &Optimizer) {
    let mut has_hiding = vec![false; unit.body.len()];
    for (item, found) in unit.body.iter().zip(&mut has_hiding) {
        item.expr().walk(&mut |expr| *found |= owed_by(expr).is_some());
    }
    if !has_hiding.contains(&true) {
        return;
    }
    let library = &state.library;
    let blind = &match state.may_pause(unit) {
        true => SafeCallees::that_end(unit, Hazard::SeeingMarks),
        false => SafeCallees::of(unit, Hazard::SeeingMarks),
    };
    for (item, _) in unit.body.iter_mut().zip(has_hiding).filter(|&(_, found)| found) {
        item.expr_mut().rewrite(&mut |expr| {
            let (Some(owed), Expr::Call(.., site)) = (owed_by(expr), &*expr) else { return };
            let site = site.clone();
            let body = body_of(expr).take();
            let acts_first = may_act(&body, blind);
            *expr =
                Hiding { call: expr.take(), site, acts_first, blind, library }.around(body, owed);
        });
    }
}

/// What `owed-hiding` must hold in place of the mark, if this call pushes a hiding mark.
fn owed_by(expr: &Expr) -> Option<Expr> {
    use Expr::{Constant as Known, Global, Lambda, Local};
    match (expr.as_core_call(), expr.as_primitive_call()) {
        (Some((Core::CallOutsideHandlers, [Known(Constant::Integer(depth)), Lambda(_)], _)), _) => {
            Some(Known(Constant::Integer(-depth)))
        }
        (
            Some((Core::CallOutsideHandlerOf, [operation @ (Local(_) | Global(..)), Lambda(_)], _)),
            _,
        ) => Some(operation.clone()),
        (
            _,
            Some((
                Primitive::CallMerged,
                [Known(Constant::Datum(tag)), place @ Local(_), _, Lambda(_)],
            )),
        ) if matches!(&tag.shape, Shape::List(elements) if elements.is_empty()) => {
            Some(place.clone())
        }
        _ => None,
    }
}

fn body_of(hiding: &mut Expr) -> &mut Expr {
    let Expr::Call(_, operands, _) = hiding else { unreachable!("`owed_by` has matched it") };
    let Some(Expr::Lambda(thunk)) = operands.last_mut() else { unreachable!("and its thunk") };
    &mut Rc::make_mut(thunk).clauses[0].body
}

/// Whether `expr` may change something, other than by a call that sees the marks.
fn may_act(expr: &Expr, blind: &SafeCallees) -> bool {
    let mut acts = false;
    expr.walk(&mut |expr| {
        acts |= match expr {
            Expr::SetLocal(..) | Expr::SetGlobal(..) => true,
            Expr::Call(callee, ..) => match **callee {
                Expr::Primitive(primitive) => primitive.effect() == Effect::Mutates,
                _ => blind.is_safe_callee(callee) && !callee.never_returns(),
            },
            _ => false,
        }
    });
    acts
}

fn never_returns(expr: &mut Expr) -> bool {
    let mut never = true;
    expr.for_each_tail(&mut |tail| never &= matches!(tail, Expr::Call(f, ..) if f.never_returns()));
    never
}

impl Hiding<'_> {
    fn around(&self, mut body: Expr, owed: Expr) -> Expr {
        let mut can_raise = false;
        body.walk(&mut |expr| can_raise |= matches!(expr, Expr::Call(..) | Expr::Lambda(_)));
        if !can_raise {
            body
        } else if self.gains(&mut body, MOST_STEPS) {
            Expr::sequence(vec![self.owe(owed)], self.sink(body, MOST_STEPS))
        } else {
            self.marked(body)
        }
    }

    fn owe(&self, owed: Expr) -> Expr {
        let variable = self.library.core(Core::OwedHiding).clone();
        Expr::SetGlobal(variable, Box::new(owed), self.site.position.clone())
    }

    fn owing_nothing(&self, next: Expr) -> Expr {
        Expr::sequence(vec![self.owe(Expr::Constant(Constant::Boolean(false)))], next)
    }

    fn marked(&self, body: Expr) -> Expr {
        let mut call = self.call.clone();
        *body_of(&mut call) = body;
        call
    }

    /// An interrupt can arrive just before the mark is pushed. It must find the mark still owed if
    /// the code is half done. Otherwise a bare call makes the quicker body.
    fn paying(&self, body: Expr) -> Expr {
        if self.acts_first {
            self.marked(self.owing_nothing(body))
        } else {
            self.owing_nothing(self.marked(body))
        }
    }

    /// Whether the statement looks at no mark, unless in an arm that never returns.
    fn is_blind_statement(&self, statement: &mut Expr) -> bool {
        match statement {
            Expr::If(test, yes, no) => {
                self.blind.is_safe(test)
                    && [yes, no]
                        .into_iter()
                        .all(|arm| self.blind.is_safe(arm) || never_returns(arm))
            }
            _ => self.blind.is_safe(statement),
        }
    }

    /// Whether all that `expr` does before its tails can do without the mark.
    fn begins_blind(&self, expr: &mut Expr) -> bool {
        match expr {
            Expr::If(test, ..) => self.blind.is_safe(test),
            Expr::Let(bindings, _) => bindings.iter().all(|(_, init)| self.blind.is_safe(init)),
            Expr::Sequence(effects, _) => effects.iter_mut().all(|it| self.is_blind_statement(it)),
            _ => false,
        }
    }

    /// Whether some path through `expr` would push no mark.
    fn gains(&self, expr: &mut Expr, steps: usize) -> bool {
        if self.blind.is_safe(expr) {
            return true;
        }
        steps > 0
            && self.begins_blind(expr)
            && match expr {
                Expr::If(_, yes, no) => self.gains(yes, steps - 1) || self.gains(no, steps - 1),
                Expr::Let(_, last) | Expr::Sequence(_, last) => self.gains(last, steps - 1),
                _ => false,
            }
    }

    /// Rewrites code that begins with the mark owed.
    fn sink(&self, mut expr: Expr, steps: usize) -> Expr {
        if self.blind.is_safe(&expr) {
            let value = Variable::new(Symbol::new("resumed"));
            let finish = self.owing_nothing(Expr::Local(value.clone()));
            return Expr::Let(vec![(value, expr)], Box::new(finish));
        }
        if steps == 0 || !self.begins_blind(&mut expr) {
            return self.paying(expr);
        }
        if let Expr::Sequence(effects, _) = &mut expr {
            for effect in effects {
                let Expr::If(_, yes, no) = effect else { continue };
                for arm in [yes, no].into_iter().filter(|arm| !self.blind.is_safe(arm)) {
                    **arm = self.paying(arm.take());
                }
            }
        }
        let sink = |tail: &mut Box<Expr>| **tail = self.sink(tail.take(), steps - 1);
        match &mut expr {
            Expr::If(_, yes, no) => [yes, no].into_iter().for_each(sink),
            Expr::Let(_, last) | Expr::Sequence(_, last) => sink(last),
            _ => unreachable!("no other form begins blind"),
        }
        expr
    }
}
