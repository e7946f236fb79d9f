//! Takes the user's calls of library procedures out of tail position, where that costs no space.
//!
//! ```text
//! (error "oh")       =>     (values (error "oh"))
//! (partition p l)    =>     (%unpack (%pack (partition p l)))
//! ```
//!
//! Gives:  a frame at each such call, so that a backtrace begins at the line that went wrong.
//! Sound:  the library procedure either never returns, or never tail-calls the user's code. So no
//!         loop of tail calls goes through it, and the stack gains at most one extra frame for
//!         each frame that it would have had anyway.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Optimizer;
use super::library::Library;
use crate::ir::{Core, Expr, Global, Lambda, Linkage, Part, Primitive, Unit};

pub fn run(unit: &mut Unit, state: &mut Optimizer) {
    let mut known = FxHashMap::default();
    for item in &mut unit.body {
        item.expr_mut().rewrite(&mut |expr| {
            expr.for_each_part_mut(|part| {
                let Part::Procedure(lambda) = part else { return };
                for clause in &mut Rc::make_mut(lambda).clauses {
                    keep_in_tails(&mut clause.body, &state.library, &mut known);
                }
            });
        });
    }
}

fn keep_in_tails(body: &mut Expr, library: &Library, known: &mut FxHashMap<Global, Ending>) {
    body.for_each_tail(&mut |tail| match tail {
        Expr::Label(_, body) => keep_in_tails(body, library, known),
        Expr::Call(callee, _, site) => {
            let (Expr::Global(global, _), site) = (&**callee, site.clone()) else { return };
            *tail = match ending_of(global, library, known) {
                Ending::OneValue => {
                    Expr::primitive_call(Primitive::Values, vec![tail.take()], site)
                }
                Ending::AnyValues => tail.take().repacked(&site),
                Ending::UnknownCall => return,
            };
        }
        _ => {}
    });
}

/// What a procedure's tail positions may do. The variants are in order of generality, and a
/// procedure gets the most general one among its tails.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    OneValue,
    AnyValues,
    UnknownCall,
}

fn ending_of(global: &Global, library: &Library, known: &mut FxHashMap<Global, Ending>) -> Ending {
    if global.linkage() != Linkage::Builtin {
        return Ending::UnknownCall;
    }
    if global.core().is_some_and(Core::never_returns) {
        return Ending::OneValue;
    }
    let Some(Expr::Lambda(lambda)) = library.definition(global) else { return Ending::UnknownCall };
    if let Some(&answer) = known.get(global) {
        return answer;
    }
    // While the procedure is being examined, a call back to it through another global finds
    // `UnknownCall`. That is the safe answer, since such a call is left in tail position.
    known.insert(global.clone(), Ending::UnknownCall);
    let mut of_callee = |callee: &Global| {
        if callee == global { Ending::OneValue } else { ending_of(callee, library, known) }
    };
    let answer = most_of_tails(lambda, &mut of_callee);
    known.insert(global.clone(), answer);
    answer
}

/// The most general `Ending` among the tails of `lambda`. The tails of its local procedures are
/// examined too, so a tail call of a local procedure adds nothing by itself.
fn most_of_tails(lambda: &Lambda, of_callee: &mut dyn FnMut(&Global) -> Ending) -> Ending {
    let mut pending: Vec<&Expr> = lambda.clauses.iter().map(|clause| &clause.body).collect();
    let (mut local, mut most) = (Vec::new(), Ending::OneValue);
    while let Some(expr) = pending.pop().filter(|_| most < Ending::UnknownCall) {
        match expr {
            Expr::If(_, yes, no) => pending.extend([&**yes, &**no]),
            Expr::Sequence(_, last) | Expr::Let(_, last) => pending.push(last),
            Expr::Fix(bindings, body) => {
                local.extend(bindings.iter().map(|(name, _)| name));
                let clauses = bindings.iter().flat_map(|(_, lambda)| &lambda.clauses);
                pending.extend(clauses.map(|clause| &clause.body).chain([&**body]));
            }
            Expr::Call(callee, ..) => {
                most = most.max(match &**callee {
                    Expr::Global(global, _) => of_callee(global),
                    Expr::Local(variable) if local.contains(&variable) => Ending::OneValue,
                    _ if !callee.is_plain_primitive() => Ending::UnknownCall,
                    _ if expr.is_single() => Ending::OneValue,
                    _ => Ending::AnyValues,
                })
            }
            _ if expr.pushes_mark() => most = Ending::UnknownCall,
            _ => {}
        }
    }
    most
}
