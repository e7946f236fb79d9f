//! Bodies and `letrec`. A first pass finds the definitions; a second expands their values, noting
//! which of the new variables each mentions, so that `order` can arrange them.

use std::cell::RefCell;
use std::rc::Rc;

use super::binding::variable_pairs;
use super::budget::Cost;
use super::derived::Builder;
use super::form::Form;
use super::keyword::Keyword;
use super::order::{self, Mention, Statement};
use super::scope::Binding;
use super::{Expander, Result};
use crate::datum::Site;
use crate::ir::{Expr, Variable};

/// What a form in a body or at top level turns out to be.
pub enum Scanned {
    Definition { name: Form, value: Form },
    Syntax { name: Form, binding: Binding },
    Splice(Vec<Form>),
    Expression(Form),
}

type Mentions = Rc<RefCell<Vec<Mention>>>;

/// The position of a definition among the statements of its body.
#[derive(Clone)]
pub struct Slot {
    statement: usize,
    mentions: Mentions,
}

impl Slot {
    pub fn mention(&self, site: Site) {
        self.mentions.borrow_mut().push(Mention { statement: self.statement, site });
    }
}

/// The statements of a body between the two passes.
#[derive(Default)]
struct Draft {
    statements: Vec<(Option<(Form, Variable)>, Form)>,
    mentions: Mentions,
}

impl Expander {
    pub(super) fn scan(&mut self, form: &Form) -> Result<Scanned> {
        self.budget.spend(Cost::NODE, form.span())?;
        let (form, keyword) = self.expand_head(form)?;
        let Some(keyword @ (Keyword::Begin | Keyword::Define | Keyword::DefineSyntax)) = keyword
        else {
            return Ok(Scanned::Expression(form));
        };
        Ok(match (keyword, keyword.operands(&form)?) {
            (Keyword::Begin, forms) => Scanned::Splice(forms.to_vec()),
            (Keyword::Define, [name, value]) if name.identifier().is_some() => {
                Scanned::Definition { name: name.clone(), value: value.clone() }
            }
            (Keyword::Define, [header, body @ ..]) if !body.is_empty() => {
                let ([name, required @ ..], rest) = header.parts() else {
                    return Err(keyword.malformed(&form));
                };
                let formals = Form::join(required.to_vec(), rest.cloned(), header.span());
                let value = Builder(form.span()).call("lambda", [&[formals], body].concat());
                Scanned::Definition { name: name.clone(), value }
            }
            (Keyword::DefineSyntax, [name, transformer]) => {
                let binding = self.transformer(transformer, self.context.scope)?;
                Scanned::Syntax { name: name.clone(), binding }
            }
            _ => return Err(keyword.malformed(&form)),
        })
    }

    /// Expands `forms`, the body of `owner`.
    pub(super) fn body(&mut self, forms: &[Form], owner: &Form) -> Result<Expr> {
        self.scoped(|this| {
            let mut draft = Draft::default();
            let mut pending: Vec<Form> = forms.iter().rev().cloned().collect();
            while let Some(form) = pending.pop() {
                match this.scan(&form)? {
                    Scanned::Definition { name, value } => this.draft(&mut draft, name, value)?,
                    Scanned::Syntax { name, binding } => this.context.bind(&name, binding)?,
                    Scanned::Splice(forms) => pending.extend(forms.into_iter().rev()),
                    Scanned::Expression(form) => draft.statements.push((None, form)),
                }
            }
            let Some((None, last)) = draft.statements.pop() else {
                return Err(forms
                    .last()
                    .unwrap_or(owner)
                    .error("a body must end with an expression"));
            };
            let statements = this.expand_statements(draft, owner)?;
            Ok(order::arrange(statements, this.expression(&last)?))
        })
    }

    pub(super) fn letrec(
        &mut self,
        keyword: Keyword,
        bindings: &Form,
        body: &[Form],
        form: &Form,
    ) -> Result<Expr> {
        self.scoped(|this| {
            let mut draft = Draft::default();
            for (name, value) in variable_pairs(bindings)? {
                this.draft(&mut draft, name.clone(), value.clone())?;
            }
            let (statements, body) = (this.expand_statements(draft, form)?, this.body(body, form)?);
            Ok(match keyword {
                Keyword::Letrec => order::arrange_at_once(statements, body),
                _ => order::arrange(statements, body),
            })
        })
    }

    fn draft(&mut self, draft: &mut Draft, name: Form, value: Form) -> Result<()> {
        let variable = Variable::new(name.expect_identifier()?.name().clone());
        let slot = Slot { statement: draft.statements.len(), mentions: draft.mentions.clone() };
        self.context.bind(&name, Binding::Local(variable.clone(), Some(slot)))?;
        draft.statements.push((Some((name, variable)), value));
        Ok(())
    }

    fn expand_statements(&mut self, draft: Draft, owner: &Form) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        let mut levels = 0;
        for (definition, form) in draft.statements {
            let expr = self.nested(levels, owner.span(), |this| match &definition {
                Some((name, _)) => this.initialiser(name, &form),
                None => this.expression(&form),
            })?;
            levels += usize::from(definition.is_some() && !matches!(expr, Expr::Lambda(_)));
            let variable = definition.map(|(_, variable)| variable);
            statements.push(Statement { variable, expr, mentions: draft.mentions.take() });
        }
        Ok(statements)
    }
}
