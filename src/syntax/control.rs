//! The forms that the macros `let/ec` and `handle` expand to.

use std::rc::Rc;

use super::form::Form;
use super::keyword::Keyword;
use super::{Expander, Result};
use crate::datum::Symbol;
use crate::ir::{ClauseKind, EscapeTag, Expr, Handle, HandlerClause, Lambda, LetEscape, Variable};

impl Expander {
    pub(super) fn let_escape(&mut self, name: &Form, body: &[Form], form: &Form) -> Result<Expr> {
        let body = Rc::new(self.anonymous(1, std::slice::from_ref(name), body, form)?);
        let site = self.context.site(form).into();
        Ok(Expr::LetEscape(LetEscape { body, tag: EscapeTag::Object }, site))
    }

    pub(super) fn handle(&mut self, body: &Form, clauses: &[Form], form: &Form) -> Result<Expr> {
        let clauses = clauses.iter().map(|clause| self.handler_clause(clause, form));
        let clauses = clauses.collect::<Result<_>>()?;
        let body = Rc::new(self.anonymous(1, &[], std::slice::from_ref(body), form)?);
        Ok(Expr::Handle(Box::new(Handle { clauses, body }), self.context.site(form).into()))
    }

    fn handler_clause(&mut self, clause: &Form, form: &Form) -> Result<HandlerClause> {
        let malformed = || Keyword::Handle.malformed(form);
        let Some([call, continuation, body @ ..]) = clause.list() else { return Err(malformed()) };
        let (Some([name, arguments @ ..]), Some(continuation)) = (call.list(), continuation.list())
        else {
            return Err(malformed());
        };
        let operation = self.expression(name)?;
        let mut procedure = self.anonymous(3, &[continuation, arguments].concat(), body, form)?;
        let kind =
            if continuation.is_empty() { ClauseKind::Aborting } else { ClauseKind::Suspending };
        if kind == ClauseKind::Suspending && arguments.is_empty() {
            procedure.clauses[0].required.push(Variable::new(Symbol::new("unused")));
        }
        let spelling = name.identifier().map(|name| name.name().clone());
        Ok(HandlerClause {
            operation,
            name: spelling.unwrap_or_else(|| Symbol::new(&name.sketch(3))),
            span: name.span().clone(),
            count: arguments.len(),
            kind,
            procedure: Rc::new(procedure),
        })
    }

    /// Once the form has been lowered, the body lies this many `levels` below it in the tree.
    fn anonymous(
        &mut self,
        levels: usize,
        parameters: &[Form],
        body: &[Form],
        form: &Form,
    ) -> Result<Lambda> {
        let expand = |this: &mut Self| this.clause(None, (parameters, None), body, form);
        let clauses = vec![self.nested(levels, form.span(), expand)?];
        Ok(Lambda::new(None, clauses, form.span().clone()))
    }
}
