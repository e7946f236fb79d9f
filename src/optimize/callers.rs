//! Names the caller in the sites of code that has lost its frame, for backtraces and traces.
//!
//! The sites in a procedure name no caller, since the frame below names it. But the body of a `let/ec`
//! that becomes a label runs in the frame around it. So does the loop of an unfolded `for-each`.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::datum::Site;
use crate::ir::{Expr, Lambda, Loops, Part, Variable};

/// The form whose code now runs in the frame around it.
pub struct Caller {
    site: Site,
    /// For [`Site::within`].
    moved: FxHashMap<*const (), [Site; 2]>,
}

impl Caller {
    pub fn new(site: Site) -> Self {
        Self { site, moved: FxHashMap::default() }
    }

    /// Changes this node alone, and none of its parts.
    pub fn name_in(&mut self, expr: &mut Expr) {
        if let Expr::Call(_, _, site) | Expr::LetEscape(_, site) | Expr::Handle(_, site) = expr {
            site.position = site.within(&self.site, &mut self.moved);
        }
    }

    /// `fix` comes from a procedure that was unfolded at this caller. Its body names the caller already.
    pub fn name_in_loops(&mut self, fix: &mut Expr) {
        let loops = Loops::of(fix);
        if let Expr::Fix(bindings, _) = fix {
            self.bindings(bindings, &loops);
        }
    }

    fn bindings(&mut self, bindings: &mut [(Variable, Rc<Lambda>)], loops: &Loops) {
        if loops.are_loops(bindings) {
            for (_, lambda) in bindings {
                self.expr(&mut Rc::make_mut(lambda).clauses[0].body, loops);
            }
        }
    }

    fn expr(&mut self, expr: &mut Expr, loops: &Loops) {
        self.name_in(expr);
        if let Expr::Fix(bindings, _) = expr {
            self.bindings(bindings, loops);
        }
        expr.for_each_part_mut(|part| {
            if let Part::Expr(child) = part {
                self.expr(child, loops);
            }
        });
    }
}
