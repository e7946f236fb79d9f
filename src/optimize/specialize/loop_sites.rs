//! Names the caller in the sites of a loop that has been unfolded with its procedure.
//!
//! The code of a local procedure is made as if it had a frame of its own, so its sites name no
//! caller. A loop has no frame. Without this, a backtrace or a trace taken inside an unfolded
//! `for-each` would not mention the call of `for-each`.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::datum::Site;
use crate::ir::{Expr, Lambda, Loops, Part, Variable};

struct Renamer<'a> {
    caller: &'a Site,
    loops: Loops,
    /// For [`Site::within`].
    moved: FxHashMap<*const (), [Site; 2]>,
}

/// `fix` comes from a procedure that was unfolded at `caller`.
pub fn name_caller(fix: &mut Expr, caller: &Site) {
    let mut renamer = Renamer { caller, loops: Loops::of(fix), moved: FxHashMap::default() };
    if let Expr::Fix(bindings, _) = fix {
        renamer.bindings(bindings);
    }
}

impl Renamer<'_> {
    fn bindings(&mut self, bindings: &mut [(Variable, Rc<Lambda>)]) {
        if self.loops.are_loops(bindings) {
            for (_, lambda) in bindings {
                self.expr(&mut Rc::make_mut(lambda).clauses[0].body);
            }
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Call(_, _, site) | Expr::LetEscape(_, site) | Expr::Handle(_, site) => {
                site.position = site.within(self.caller, &mut self.moved);
            }
            Expr::Fix(bindings, _) => self.bindings(bindings),
            _ => {}
        }
        expr.for_each_part_mut(|part| {
            if let Part::Expr(child) = part {
                self.expr(child);
            }
        });
    }
}
