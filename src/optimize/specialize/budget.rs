//! The limits on unfolding. They count nodes of the tree, and never time.

use crate::ir::Expr;
use crate::optimize::directions::is_remark;

/// A procedure up to this size is unfolded wherever it is called.
pub const SMALL: usize = 28;
/// A recursive one up to this size is unfolded once into itself.
pub const DOUBLED: usize = 40;
/// One up to this size is unfolded where it is given a known procedure, or copied for an escape.
pub const MEDIUM: usize = 160;
/// One up to this size is copied for a handler.
pub const LARGE: usize = 1_000;

/// How deep unfoldings nest unasked, and when asked for.
pub const SILENT_DEPTH: usize = 10;
pub const STAGED_DEPTH: usize = 2_500;

/// What one top-level item may still spend.
#[derive(Default)]
pub struct Budget {
    /// On what the specialiser thinks of by itself. Running out is silent.
    pub silent: Allowance,
    /// On what the programmer asks for. Running out is a warning.
    pub staged: Allowance,
    pub ran_out: bool,
    /// The code would be too deep for later passes, so the attempt is given up.
    pub is_too_deep: bool,
}

#[derive(Default)]
pub struct Allowance(usize);

impl Budget {
    pub fn for_item(expr: &Expr) -> Self {
        let size = size(expr, usize::MAX);
        Self {
            silent: Allowance(1_000 + 4 * size),
            staged: Allowance(60_000 + 20 * size),
            ..Self::default()
        }
    }

    /// For a second try, so that endless unfolding does not leave a whole budget's worth of code.
    pub fn after_running_out(expr: &Expr) -> Self {
        let staged = Allowance(200 + 4 * size(expr, usize::MAX));
        Self { staged, ran_out: true, ..Self::for_item(expr) }
    }

    /// Pays for a copy of this code for a handler.
    pub fn afford_large(&mut self, body: &Expr) -> bool {
        let size = size(body, LARGE);
        size <= LARGE && self.silent.spend(size)
    }
}

impl Allowance {
    /// Spends this much, if it is there.
    pub fn spend(&mut self, nodes: usize) -> bool {
        self.0.checked_sub(nodes).map(|left| self.0 = left).is_some()
    }
}

/// The number of nodes, or some number above `limit`. Remarks to the specialiser are free, so that
/// adding one changes no decision.
pub fn size(expr: &Expr, limit: usize) -> usize {
    fn add(expr: &Expr, total: &mut usize, limit: usize) {
        if *total <= limit && !is_remark(expr) {
            *total += match expr {
                Expr::Sequence(..) | Expr::Primitive(_) => 0,
                // These count as the calls that they become.
                Expr::LetEscape(..) => 5,
                Expr::Handle(form, _) => {
                    4 + form.clauses.iter().map(|it| 5 + 2 * it.count).sum::<usize>()
                }
                _ => 1,
            };
            expr.for_each_child(|child| add(child, total, limit));
        }
    }
    let mut total = 0;
    add(expr, &mut total, limit);
    total
}

/// Tells each variable how often it is used, and each local procedure whether it mentions itself.
/// Remarks do not count.
pub fn count_uses(expr: &Expr) {
    match expr {
        _ if is_remark(expr) => {}
        Expr::Local(variable) => variable.add_use(),
        Expr::Fix(bindings, body) => {
            for (name, lambda) in bindings {
                let before = name.uses();
                lambda.clauses.iter().for_each(|clause| count_uses(&clause.body));
                if name.uses() > before {
                    name.mark_recursive();
                }
            }
            count_uses(body);
        }
        _ => expr.for_each_child(count_uses),
    }
}
