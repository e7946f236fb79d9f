//! Turns `let/ec` and `handle` into calls of the library.
//!
//! ```text
//! (let/ec k body)                 =>  (call-with-escape 'k "file:1:2" (lambda (k) body))
//! (let/ec k (f (k 1))), numbered  =>  (let ((k (next-escape-number)))
//!                                       (%call-marked k #f 0
//!                                         (lambda () (f (escape-to-number k 'k "file:1:2" 1)))))
//! (handle body ((op x) k form))   =>  (call-with-handler
//!                                       (list op (suspending-clause 'op 1 (lambda (k x) form)))
//!                                       (lambda () body))
//! ```
//!
//! Gives:  a unit with neither form. The specialiser has already evaluated each `handle` that it met.
//! Cost:   two walks.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::escapes::take_escape;
use super::library::Library;
use crate::datum::Shape;
use crate::ir::{
    CallSite, Constant, Core, EscapeTag, Expr, Handle, LetEscape, Primitive, Unit, Variable,
};

/// The name and the position of a `let/ec`, for the message about an escape that has no mark.
type Description = [Expr; 2];

pub fn run(unit: &mut Unit, library: &Library) {
    for item in unit.support.iter_mut().chain(&mut unit.body) {
        let (mut has_control, mut numbered) = (false, FxHashMap::default());
        item.expr().walk(&mut |expr| {
            has_control |= matches!(expr, Expr::LetEscape(..) | Expr::Handle(..));
            if let Expr::LetEscape(form @ LetEscape { tag: EscapeTag::Number, .. }, site) = expr {
                numbered.insert(form.variable().clone(), describe(form, site));
            }
        });
        if !has_control {
            continue;
        }
        item.expr_mut().rewrite(&mut |expr| {
            *expr = match expr.take() {
                Expr::LetEscape(form, site) => let_escape(form, &site, library),
                Expr::Handle(form, site) => handle(*form, &site, library),
                mut other => use_of_number(&mut other, &numbered, library).unwrap_or(other),
            }
        });
    }
}

fn describe(form: &LetEscape, site: &CallSite) -> Description {
    let span = site.span();
    let position = if span.source.is_library() { String::new() } else { span.to_string() };
    [Shape::Symbol(form.variable().name().clone()), Shape::String(position.into())]
        .map(|shape| Expr::Constant(Constant::shaped(shape, site.span())))
}

fn let_escape(form: LetEscape, site: &CallSite, library: &Library) -> Expr {
    if form.tag == EscapeTag::Object {
        let operands = describe(&form, site).into_iter().chain([Expr::Lambda(form.body)]);
        return library.call(Core::CallWithEscape, operands.collect(), site);
    }
    let k = form.variable().clone();
    let body = Rc::unwrap_or_clone(form.body).clauses.remove(0).body;
    let (payload, frames) = (Expr::Constant(Constant::Boolean(false)), Expr::integer(0));
    let thunk = Expr::lambda(Vec::new(), body, site.span());
    let operands = vec![Expr::Local(k.clone()), payload, frames, thunk];
    Expr::Let(
        vec![(k, library.call(Core::NextEscapeNumber, Vec::new(), site))],
        Box::new(Expr::primitive_call(Primitive::CallMarked, operands, site.clone())),
    )
}

/// What `expr` becomes, if it escapes or aborts to one of the `numbered` marks.
fn use_of_number(
    expr: &mut Expr,
    numbered: &FxHashMap<Variable, Description>,
    library: &Library,
) -> Option<Expr> {
    let Expr::Call(callee, operands, site) = expr else { return None };
    let target = match callee.as_core() {
        Some(Core::EscapeWith | Core::AbortWith) => operands.first()?,
        _ => callee,
    };
    let Expr::Local(k) = target else { return None };
    let (k, description) = numbered.get_key_value(k)?;
    let (procedure, (last, site)) = match callee.as_core() {
        Some(Core::AbortWith) => (Core::AbortToNumber, (operands.pop()?, site.clone())),
        _ => (Core::EscapeToNumber, take_escape(expr, k)?),
    };
    let operands = [Expr::Local(k.clone())].into_iter().chain(description.clone()).chain([last]);
    Some(library.call(procedure, operands.collect(), &site))
}

fn handle(Handle { clauses, body }: Handle, site: &CallSite, library: &Library) -> Expr {
    let mut listed = Vec::new();
    for clause in clauses {
        let (maker, leading) = clause.maker();
        let operands =
            leading.map(Expr::Constant).into_iter().chain([Expr::Lambda(clause.procedure)]);
        listed.extend([clause.operation, library.call(maker, operands.collect(), site)]);
    }
    let listed = Expr::primitive_call(Primitive::List, listed, site.clone());
    library.call(Core::CallWithHandler, vec![listed, Expr::Lambda(body)], site)
}
