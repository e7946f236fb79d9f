//! Expressions: macro uses, the choice of special form, variables and calls.

use std::rc::Rc;

use super::budget::Cost;
use super::derived::Builder;
use super::form::{Form, Identifier, Kind, with_help};
use super::keyword::Keyword;
use super::namespace::{Entry, Origin, Role};
use super::scope::{Binding, Resolution};
use super::{Expander, Result, derived, record};
use crate::datum::{Diagnostic, Shape, Symbol};
use crate::ir::{Expr, Global, Lambda, Linkage, Primitive, Variable};

impl Expander {
    /// Rewrites `form` until it is no use of a macro or of derived syntax, and tells which keyword
    /// it then starts with.
    pub(super) fn expand_head(&mut self, original: &Form) -> Result<(Form, Option<Keyword>)> {
        let mut form = original.clone();
        loop {
            let Some(head) = form.head() else { return Ok((form, None)) };
            let keyword = match self.resolve(head)? {
                Some(Binding::Keyword(keyword)) => keyword,
                Some(Binding::Macro(transformer)) => {
                    self.budget.spend(Cost::MACRO_USE, original.span())?;
                    form = self.apply_macro(&transformer, &form)?;
                    continue;
                }
                _ => return Ok((form, None)),
            };
            let build = Builder(form.span());
            form = match keyword {
                Keyword::Do => derived::do_loop(&form)?,
                Keyword::LetValues => derived::let_values(&form)?,
                Keyword::DefineValues => derived::define_values(&form)?,
                Keyword::DefineRecordType => record::definitions(&form, self.may_redefine())?,
                Keyword::Match => self.match_clauses(&form)?,
                Keyword::Place => derived::place(&form)?,
                Keyword::CondExpand => build.call("begin", self.chosen_clause(&form)?.to_vec()),
                Keyword::Include | Keyword::IncludeCi => {
                    build.call("begin", self.included_forms(&form, keyword)?)
                }
                Keyword::SyntaxError => return Err(syntax_error(&form, original)),
                _ => return Ok((form, Some(keyword))),
            };
        }
    }

    /// Whether a later unit can redefine what is defined here.
    fn may_redefine(&self) -> bool {
        let scope = self.context.scope;
        scope.is_top_level() && self.namespaces[scope.namespace].role == Role::Interactive
    }

    pub(super) fn expression(&mut self, form: &Form) -> Result<Expr> {
        self.named_expression(form, None)
    }

    pub(super) fn expressions(&mut self, forms: &[Form]) -> Result<Vec<Expr>> {
        forms.iter().map(|form| self.expression(form)).collect()
    }

    pub(super) fn sequence(&mut self, forms: &[Form]) -> Result<Expr> {
        let mut effects = self.expressions(forms)?;
        let last = effects.pop().unwrap_or(Expr::UNSPECIFIED);
        Ok(Expr::sequence(effects, last))
    }

    /// Expands the value of the variable `name`. A procedure is called after its variable.
    pub(super) fn initialiser(&mut self, name: &Form, value: &Form) -> Result<Expr> {
        self.named_expression(value, name.expect_identifier()?.procedure_name())
    }

    fn named_expression(&mut self, form: &Form, name: Option<&Symbol>) -> Result<Expr> {
        self.nested(1, form.span(), |this| {
            let (form, keyword) = this.expand_head(form)?;
            match (keyword, form.kind()) {
                (Some(keyword), _) => this.special_form(keyword, &form, name),
                (None, Kind::Identifier(identifier)) => this.reference(identifier, &form),
                (None, Kind::List(items)) => this.call(items, &form),
                (None, Kind::Dotted(..)) => Err(form.expected("a call to be a proper list")),
                (None, Kind::Vector(_) | Kind::Atom(_)) => this.quote(&form),
            }
        })
    }

    fn special_form(
        &mut self,
        keyword: Keyword,
        form: &Form,
        name: Option<&Symbol>,
    ) -> Result<Expr> {
        use Keyword::*;
        let misplaced = |place| Err(form.error(format!("`{}` belongs {place}", keyword.name())));
        match (keyword, keyword.operands(form)?) {
            (Quote, [datum]) => self.quote(datum),
            (Quasiquote, [template]) => self.quasiquote(template),
            (Set, [target, value]) => self.assignment(target, value),
            (Pack, [values]) => self.expression(values).map(Expr::packed),
            (LetEscape, [name, body @ ..]) => self.let_escape(name, body, form),
            (Handle, [body, clauses @ ..]) => self.handle(body, clauses, form),
            (Begin, forms) => self.sequence(forms),
            (If, [test, yes, no @ ..]) if no.len() <= 1 => {
                Ok(branch(self.expression(test)?, self.expression(yes)?, self.sequence(no)?))
            }
            (And, tests) => self.conjunction(tests, form),
            (Or, tests) => self.disjunction(tests, form),
            (Cond, clauses @ [_, ..]) => self.cond(clauses, form),
            (Case, [key, clauses @ ..]) if !clauses.is_empty() => self.case(key, clauses, form),
            (Lambda, clause @ [_, _, ..]) => self.lambda(name, &[clause], form),
            (NamedLambda, [name, clause @ ..]) if clause.len() >= 2 => {
                self.lambda(Some(name.expect_identifier()?.name()), &[clause], form)
            }
            (CaseLambda, clauses) => self.case_lambda(name, clauses, form),
            (Let, [name, bindings, body @ ..]) if name.identifier().is_some() => {
                self.named_let(name, bindings, body, form)
            }
            (Let, [bindings, body @ ..]) => self.parallel_let(bindings, body, form),
            (LetStar, [bindings, body @ ..]) => self.sequential_let(bindings, body, form),
            (Letrec | LetrecStar, [bindings, body @ ..]) => {
                self.letrec(keyword, bindings, body, form)
            }
            (LetSyntax | LetrecSyntax, [bindings, body @ ..]) => {
                self.let_syntax(keyword, bindings, body, form)
            }
            (Define | DefineSyntax, _) => Err(with_help(
                form.error("expected an expression, but found a definition"),
                "definitions belong at top level or directly in a body, such as (let () ...)",
            )),
            (Unquote | UnquoteSplicing, _) => misplaced("inside a quasiquotation"),
            (SyntaxRules, _) => misplaced("in the definition of a macro"),
            (Else | Arrow, _) => misplaced("in a clause of a form such as `cond`"),
            (Ellipsis | Underscore, _) => misplaced("in the rules of a macro"),
            _ => Err(keyword.malformed(form)),
        }
    }

    fn call(&mut self, items: &[Form], form: &Form) -> Result<Expr> {
        let [callee, operands @ ..] = items else {
            let error = form.error("expected an expression, but found ()");
            return Err(with_help(error, "the empty list is written '()"));
        };
        if let Some(word) = self.library_word(form) {
            return Err(form.error(format!("`{word}` belongs at top level")));
        }
        let callee = self.expression(callee)?;
        if matches!(callee, Expr::Primitive(Primitive::DeclareOperation)) {
            self.context.effect = Some(form.span().clone());
        }
        let operands = self.expressions(operands).inspect_err(|_| self.suspect(&callee))?;
        Ok(match callee {
            Expr::Lambda(lambda) if is_let(&lambda, operands.len()) => {
                let clause = Rc::unwrap_or_clone(lambda).clauses.remove(0);
                bind(clause.required.into_iter().zip(operands).collect(), clause.body)
            }
            _ => Expr::Call(Box::new(callee), operands, self.context.site(form).into()),
        })
    }

    fn reference(&mut self, identifier: &Identifier, form: &Form) -> Result<Expr> {
        let value = match self.use_of(identifier, form)? {
            Binding::Local(variable, _) => return Ok(Expr::Local(variable)),
            Binding::Global(global) => Expr::Global(global, self.context.site(form)),
            Binding::Primitive(primitive) => Expr::Primitive(primitive),
            Binding::Keyword(_) | Binding::Macro(_) => {
                return Err(not_a_variable(identifier, form));
            }
        };
        // An unbound name is the environment's own variable already.
        if !matches!(&value, Expr::Global(global, _) if global.linkage() == Linkage::Cell)
            && let Resolution::TopLevel(place) = self.locate(identifier, self.context.scope)
            && self.is_provisional(&place)?
        {
            return Ok(self.until_defined(&place, value, self.context.site(form)));
        }
        Ok(value)
    }

    fn assignment(&mut self, target: &Form, value: &Form) -> Result<Expr> {
        let identifier = target.expect_identifier()?;
        match self.use_of(identifier, target)? {
            Binding::Local(variable, _) => {
                variable.mark_assigned();
                Ok(Expr::SetLocal(variable, Box::new(self.expression(value)?)))
            }
            Binding::Global(global) => {
                if let Resolution::TopLevel(place) = self.locate(identifier, self.context.scope) {
                    self.check_assignable(&global, &place, target)?;
                }
                global.mark_assigned();
                let value = Box::new(self.expression(value)?);
                Ok(Expr::SetGlobal(global, value, self.context.site(target)))
            }
            Binding::Primitive(_) => Err(assigned_import(identifier, target)),
            Binding::Keyword(_) | Binding::Macro(_) => Err(not_a_variable(identifier, target)),
        }
    }

    fn check_assignable(&mut self, global: &Global, place: &Origin, target: &Form) -> Result<()> {
        if !matches!(self.namespaces.entry(place), Some(Entry::Defined(_)))
            && self.origin(place)?.is_some()
        {
            return Err(assigned_import(&place.name, target));
        }
        let role = self.namespaces[place.namespace].role;
        if global.is_fixed() && role != (Role::Sealed { unit: self.units }) {
            let name = global.name();
            let message = format!("cannot assign `{name}`: its library compiled it as a constant");
            let help = format!("assign it in a procedure of that library: (set! {name} ...)");
            return Err(with_help(target.error(message), help));
        }
        Ok(())
    }

    /// The binding that a reference or an assignment uses. A name defined nowhere is a global that
    /// has no value.
    fn use_of(&mut self, identifier: &Identifier, form: &Form) -> Result<Binding> {
        let binding = match self.locate(identifier, self.context.scope) {
            Resolution::Local(binding) => binding,
            Resolution::TopLevel(place) => match self.binding_at(&place)? {
                Some(Binding::Global(global)) if global.linkage() == Linkage::Sealed => {
                    let origin = self.origin(&place)?.expect("it has a binding");
                    self.check_finished(origin.namespace, form)?;
                    Binding::Global(global)
                }
                Some(binding) => binding,
                None => Binding::Global(self.unbound_global(place)),
            },
        };
        if let Binding::Local(_, Some(slot)) = &binding {
            slot.mention(self.context.site(form));
        }
        Ok(binding)
    }
}

pub fn branch(test: Expr, yes: Expr, no: Expr) -> Expr {
    Expr::If(Box::new(test), Box::new(yes), Box::new(no))
}

pub fn bind(bindings: Vec<(Variable, Expr)>, body: Expr) -> Expr {
    if bindings.is_empty() { body } else { Expr::Let(bindings, Box::new(body)) }
}

/// Whether calling `lambda` on the spot does no more than bind its parameters.
fn is_let(lambda: &Lambda, operands: usize) -> bool {
    lambda.name.is_none()
        && matches!(&lambda.clauses[..], [only] if only.rest.is_none() && only.required.len() == operands)
}

fn not_a_variable(identifier: &Identifier, form: &Form) -> Diagnostic {
    form.error(format!("expected a variable, but `{}` is syntax", identifier.name()))
}

fn assigned_import(identifier: &Identifier, form: &Form) -> Diagnostic {
    let error = form.error(format!("cannot assign `{}`, which is imported", identifier.name()));
    with_help(error, "define a variable of that name to shadow the import")
}

/// The complaint that `form` makes about `blamed`, the macro use that expanded to it.
fn syntax_error(form: &Form, blamed: &Form) -> Diagnostic {
    if let Some([_, message, irritants @ ..]) = form.list()
        && let Kind::Atom(Shape::String(message)) = message.kind()
    {
        let irritants = irritants.iter().map(|irritant| format!(" {}", irritant.sketch(3)));
        return blamed.error(format!("{message}{}", irritants.collect::<String>()));
    }
    Keyword::SyntaxError.malformed(form)
}
