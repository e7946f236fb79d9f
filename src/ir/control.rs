//! The forms `let/ec` and `handle`. The optimiser chooses how each is to be done, and then
//! `optimize::lower_control` turns them into calls of the library.

use std::rc::Rc;

use super::{Clause, Constant, Core, Expr, Lambda, Variable};
use crate::datum::{Shape, Span, Symbol};

#[derive(Clone, Debug)]
pub struct LetEscape {
    /// A procedure of the escape. It runs above a new mark, in a frame of its own.
    pub body: Rc<Lambda>,
    pub tag: EscapeTag,
}

/// How an escape finds its mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EscapeTag {
    /// The escape is a procedure that holds the tag.
    Object,
    /// The variable holds the tag itself, a number, and is used only to escape and to abort.
    Number,
}

#[derive(Clone, Debug)]
pub struct Handle {
    pub clauses: Vec<HandlerClause>,
    /// A thunk. It runs above the handler's mark, in a frame of its own.
    pub body: Rc<Lambda>,
}

#[derive(Clone, Debug)]
pub struct HandlerClause {
    pub operation: Expr,
    /// The operation as the clause spells it, for messages.
    pub name: Symbol,
    pub span: Span,
    /// How many arguments the operation takes.
    pub count: usize,
    pub kind: ClauseKind,
    pub procedure: Rc<Lambda>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClauseKind {
    /// The procedure takes the continuation, and then the operation's arguments. If there are
    /// none it takes one that it ignores, because `%suspend` always passes one.
    Suspending,
    /// It takes only the arguments, and runs once the handler's mark has been cut.
    Aborting,
    /// It takes only the arguments, runs on top of the operation, and resumes by returning a value.
    Direct,
    /// The same, but it may return several values, or none.
    DirectOfValues,
}

impl ClauseKind {
    pub fn is_direct(self) -> bool {
        matches!(self, Self::Direct | Self::DirectOfValues)
    }
}

impl LetEscape {
    pub fn clause(&self) -> &Clause {
        &self.body.clauses[0]
    }

    pub fn variable(&self) -> &Variable {
        &self.clause().required[0]
    }
}

impl HandlerClause {
    /// The procedure that makes the clause at run time, and what it takes before the procedure.
    pub fn maker(&self) -> (Core, [Constant; 2]) {
        let maker = match self.kind {
            ClauseKind::Suspending => Core::SuspendingClause,
            ClauseKind::Aborting => Core::AbortingClause,
            ClauseKind::Direct => Core::DirectClause,
            ClauseKind::DirectOfValues => Core::DirectClauseOfValues,
        };
        let name = Constant::shaped(Shape::Symbol(self.name.clone()), &self.span);
        (maker, [name, Constant::Integer(self.count as i64)])
    }
}

impl Expr {
    /// The definitions that the optimiser may use in place of this node. The expander adds them to
    /// the unit's support, since it is too late to do so once they are needed.
    pub fn may_need(&self) -> &'static [Core] {
        use Core::*;
        match self {
            Self::LetEscape(..) => {
                &[CallWithEscape, NextEscapeNumber, EscapeToNumber, AbortToNumber]
            }
            Self::Handle(..) => &[
                CallWithHandler,
                EffectsTag,
                SuspendingClause,
                AbortingClause,
                DirectClause,
                DirectClauseOfValues,
                LeaveClause,
                LeaveHandler,
                CallOutsideHandlers,
                CallOutsideHandlerOf,
                SuspendToHandler,
                AbortToHandler,
                OwedHiding,
                PayHiding,
            ],
            _ if self.as_core() == Some(CallCc) => &[NextEscapeNumber, EscapeToNumber],
            _ => &[],
        }
    }
}
