//! `lambda`, and the forms of `let` that are not recursive definitions.

use std::rc::Rc;

use super::expression::bind;
use super::form::Form;
use super::keyword::Keyword;
use super::scope::Binding;
use super::{Expander, Result};
use crate::datum::Symbol;
use crate::ir::{Clause, Expr, Lambda, Primitive, Variable};

/// Takes `((left right) ...)` apart.
pub fn pairs<'a>(bindings: &'a Form, shape: &str) -> Result<Vec<(&'a Form, &'a Form)>> {
    let pair = |binding: &'a Form| match binding.list() {
        Some([left, right]) => Ok((left, right)),
        _ => Err(binding.expected(&format!("a binding {shape}"))),
    };
    bindings.expect_list("a list of bindings")?.iter().map(pair).collect()
}

pub fn variable_pairs(bindings: &Form) -> Result<Vec<(&Form, &Form)>> {
    pairs(bindings, "(variable init)")
}

impl Expander {
    /// Each of `clauses` is formals and a body.
    pub(super) fn lambda(
        &mut self,
        name: Option<&Symbol>,
        clauses: &[&[Form]],
        form: &Form,
    ) -> Result<Expr> {
        let expand = |clause: &&[Form]| self.clause(name, clause[0].parts(), &clause[1..], form);
        let clauses: Vec<_> = clauses.iter().map(expand).collect::<Result<_>>()?;
        let is_operation = matches!(&clauses[..], [Clause { body: Expr::Sequence(effects, _), .. }]
            if matches!(effects[0].as_primitive_call(), Some((Primitive::DeclareOperation, _))));
        let (name, span) = (name.cloned(), form.span().clone());
        Ok(Expr::Lambda(Rc::new(Lambda { name, clauses, span, is_operation })))
    }

    pub(super) fn case_lambda(
        &mut self,
        name: Option<&Symbol>,
        clauses: &[Form],
        form: &Form,
    ) -> Result<Expr> {
        let clauses = clauses.iter().map(|clause| match clause.list() {
            Some(items @ [_, _, ..]) => Ok(items),
            _ => Err(clause.expected("a clause (formals body ...)")),
        });
        self.lambda(name, &clauses.collect::<Result<Vec<_>>>()?, form)
    }

    pub(super) fn clause(
        &mut self,
        name: Option<&Symbol>,
        (required, rest): (&[Form], Option<&Form>),
        body: &[Form],
        form: &Form,
    ) -> Result<Clause> {
        let outer = self.context.procedure.clone();
        self.context.procedure = name.or(outer.as_ref()).cloned();
        let clause = self.scoped(|this| {
            let required = this.bind_variables(required)?;
            let rest = rest.map(|name| this.context.bind_variable(name)).transpose()?;
            Ok(Clause { required, rest, body: this.body(body, form)? })
        });
        self.context.procedure = outer;
        clause
    }

    fn bind_variables(&mut self, names: &[Form]) -> Result<Vec<Variable>> {
        names.iter().map(|name| self.context.bind_variable(name)).collect()
    }

    /// The names of `bindings`, and their values, which are expanded outside the names' scope.
    fn names_and_values(&mut self, bindings: &Form) -> Result<(Vec<Form>, Vec<Expr>)> {
        let expand =
            |(name, init): (&Form, &Form)| Ok((name.clone(), self.initialiser(name, init)?));
        variable_pairs(bindings)?.into_iter().map(expand).collect()
    }

    pub(super) fn parallel_let(
        &mut self,
        bindings: &Form,
        body: &[Form],
        form: &Form,
    ) -> Result<Expr> {
        let (names, values) = self.names_and_values(bindings)?;
        self.scoped(|this| {
            let variables = this.bind_variables(&names)?;
            Ok(bind(variables.into_iter().zip(values).collect(), this.body(body, form)?))
        })
    }

    pub(super) fn sequential_let(
        &mut self,
        bindings: &Form,
        body: &[Form],
        form: &Form,
    ) -> Result<Expr> {
        let pairs = variable_pairs(bindings)?;
        self.nested(pairs.len() / 2, form.span(), |this| {
            this.scoped(|this| {
                let mut bindings = Vec::new();
                for (name, init) in pairs {
                    let value = this.initialiser(name, init)?;
                    this.context.deepen();
                    bindings.push((this.context.bind_variable(name)?, value));
                }
                let body = this.body(body, form)?;
                Ok(bindings.into_iter().rfold(body, |body, binding| bind(vec![binding], body)))
            })
        })
    }

    pub(super) fn named_let(
        &mut self,
        name: &Form,
        bindings: &Form,
        body: &[Form],
        form: &Form,
    ) -> Result<Expr> {
        let (parameters, values) = self.names_and_values(bindings)?;
        self.scoped(|this| {
            let variable = this.context.bind_variable(name)?;
            let name = name.expect_identifier()?.procedure_name();
            let clauses = vec![this.clause(name, (&parameters, None), body, form)?];
            let lambda = Rc::new(Lambda::new(name.cloned(), clauses, form.span().clone()));
            let callee = Box::new(Expr::Local(variable.clone()));
            let call = Expr::Call(callee, values, this.context.site(form).into());
            if !variable.is_assigned() {
                return Ok(Expr::Fix(vec![(variable, lambda)], Box::new(call)));
            }
            let initialise = Expr::SetLocal(variable.clone(), Box::new(Expr::Lambda(lambda)));
            Ok(bind(vec![(variable, Expr::UNSPECIFIED)], Expr::sequence(vec![initialise], call)))
        })
    }

    pub(super) fn let_syntax(
        &mut self,
        keyword: Keyword,
        bindings: &Form,
        body: &[Form],
        form: &Form,
    ) -> Result<Expr> {
        let outer = self.context.scope;
        self.scoped(|this| {
            let scope = if keyword == Keyword::LetSyntax { outer } else { this.context.scope };
            let macros = pairs(bindings, "(name transformer)")?
                .into_iter()
                .map(|(name, transformer)| Ok((name, this.transformer(transformer, scope)?)));
            for (name, binding) in macros.collect::<Result<Vec<(_, Binding)>>>()? {
                this.context.bind(name, binding)?;
            }
            this.body(body, form)
        })
    }
}
