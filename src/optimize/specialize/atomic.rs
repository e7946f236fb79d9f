//! Whether an interrupt or a full heap could stop some code after it has changed something.

use crate::ir::{Core, Effect, Expr};

/// Whether `expr` makes no call and allocates nothing after its first change.
pub fn is_atomic(expr: &Expr) -> bool {
    has_changed(expr, false).is_some()
}

/// Whether something may have changed once `expr` has run, or `None` if it is not atomic.
fn has_changed(expr: &Expr, before: bool) -> Option<bool> {
    let after_children = || {
        let mut changed = Some(before);
        expr.for_each_child(|child| changed = changed.and_then(|it| has_changed(child, it)));
        changed
    };
    match expr {
        Expr::Lambda(_) => (!before).then_some(false),
        Expr::If(test, yes, no) => {
            let tested = has_changed(test, before)?;
            Some(has_changed(yes, tested)? | has_changed(no, tested)?)
        }
        Expr::SetLocal(..) | Expr::SetGlobal(..) => after_children().map(|_| true),
        Expr::Call(callee, ..) => match **callee {
            _ if after_children()? => None,
            Expr::Primitive(primitive) => Some(primitive.effect() > Effect::Raises),
            // Any other procedure may be unfolded here, and make several changes.
            _ => (callee.as_core() == Some(Core::LeaveClause)).then_some(false),
        },
        // Such a variable may need a box.
        Expr::Let(bindings, _) if bindings.iter().any(|(name, _)| name.is_assigned()) => None,
        Expr::Fix(..) | Expr::Pack(_) | Expr::LetEscape(..) | Expr::Handle(..) => None,
        _ => after_children(),
    }
}
