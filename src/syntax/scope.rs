//! What identifiers mean.
//!
//! Expansion is depth first, and a macro is only used inside the scope that defines it. So every
//! local scope that can still matter is open, and its level alone names it. Each identifier has
//! its own stack of bindings, and looking one up does not depend on how deeply code is nested.

use std::mem;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::body::Slot;
use super::form::{Form, Identifier};
use super::import::Imports;
use super::keyword::Keyword;
use super::namespace::{Entry, NamespaceId, Origin, Role};
use super::rules::Macro;
use super::{Expander, Result};
use crate::datum::meter;
use crate::datum::{Site, Span, Symbol};
use crate::ir::{Global, Primitive, Variable};

#[derive(Clone)]
pub enum Binding {
    /// With a slot if a body or a `letrec` defines it.
    Local(Variable, Option<Slot>),
    Global(Global),
    Primitive(Primitive),
    Keyword(Keyword),
    Macro(Rc<Macro>),
}

impl PartialEq for Binding {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Local(left, _), Self::Local(right, _)) => left == right,
            (Self::Global(left), Self::Global(right)) => left == right,
            (Self::Primitive(left), Self::Primitive(right)) => left == right,
            (Self::Keyword(left), Self::Keyword(right)) => left == right,
            (Self::Macro(left), Self::Macro(right)) => Rc::ptr_eq(left, right),
            _ => false,
        }
    }
}

/// A namespace, and the open local scopes from the outermost up to `level`.
#[derive(Clone, Copy)]
pub struct Scope {
    pub namespace: NamespaceId,
    level: u32,
}

impl Scope {
    pub const CORE: Self = Self { namespace: NamespaceId::CORE, level: 0 };

    pub fn is_top_level(self) -> bool {
        self.level == 0
    }
}

/// Where in the program the expander is.
pub struct Context {
    pub scope: Scope,
    /// The nearest named procedure around the code.
    pub procedure: Option<Symbol>,
    /// The latest `define-effect`. All that it expands to has this span.
    pub effect: Option<Span>,
    pub imports: Imports,
    /// The local bindings of each identifier with their levels, outermost first.
    locals: FxHashMap<Identifier, Vec<(u32, Binding)>>,
    /// The identifiers of `locals`, in the order of binding.
    trail: Vec<Identifier>,
}

impl Context {
    pub fn top_level(namespace: NamespaceId) -> Self {
        let scope = Scope { namespace, level: 0 };
        let (imports, locals, trail) = Default::default();
        Self { scope, procedure: None, effect: None, imports, locals, trail }
    }

    /// Opens another scope, which closes with the `scoped` around it.
    pub fn deepen(&mut self) {
        self.scope.level += 1;
    }

    pub fn bind(&mut self, name: &Form, binding: Binding) -> Result<()> {
        let identifier = name.expect_identifier()?;
        let stack = self.locals.entry(identifier.clone()).or_default();
        if stack.last().is_some_and(|(level, _)| *level == self.scope.level) {
            return Err(name.error(format!("`{}` is bound twice", identifier.name())));
        }
        stack.push((self.scope.level, binding));
        self.trail.push(identifier.clone());
        Ok(())
    }

    pub fn bind_variable(&mut self, name: &Form) -> Result<Variable> {
        let variable = Variable::new(name.expect_identifier()?.name().clone());
        self.bind(name, Binding::Local(variable.clone(), None))?;
        Ok(variable)
    }

    /// The local names, innermost first.
    pub fn local_names(&self) -> impl Iterator<Item = &Symbol> {
        self.trail.iter().rev().filter_map(Identifier::procedure_name)
    }

    pub fn site(&self, form: &Form) -> Site {
        let is_in_effect = self.effect.as_ref().is_some_and(|effect| effect.contains(form.span()));
        Site::written(form.span().clone(), self.procedure.clone(), is_in_effect)
    }

    fn local(&self, identifier: &Identifier, scope: Scope) -> Option<&Binding> {
        if scope.is_top_level() {
            return None;
        }
        let stack = self.locals.get(identifier)?;
        let visible = stack.partition_point(|(level, _)| *level <= scope.level);
        stack[..visible].last().map(|(_, binding)| binding)
    }
}

/// Where the search for an identifier ends.
pub enum Resolution {
    Local(Binding),
    /// The namespace may define the name, import it, or lack it.
    TopLevel(Origin),
}

impl Expander {
    /// Runs `expand` in a new local scope.
    pub(super) fn scoped<T>(&mut self, expand: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (outer, bound) = (self.context.scope, self.context.trail.len());
        self.context.deepen();
        let result = expand(self);
        for identifier in self.context.trail.drain(bound..) {
            self.context.locals.get_mut(&identifier).and_then(Vec::pop);
        }
        self.context.scope = outer;
        result
    }

    /// Runs `expand` at the top level of `namespace`.
    pub(super) fn within<T>(
        &mut self,
        namespace: NamespaceId,
        expand: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = mem::replace(&mut self.context, Context::top_level(namespace));
        let is_metered = self.namespaces[namespace].role != Role::Builtin;
        let was_metered = mem::replace(&mut self.budget.is_metered, is_metered);
        let result = if is_metered { expand(self) } else { meter::briefly(|| expand(self)) };
        (self.context, self.budget.is_metered) = (outer, was_metered);
        result
    }

    pub(super) fn locate(&self, mut identifier: &Identifier, mut scope: Scope) -> Resolution {
        loop {
            if let Some(binding) = self.context.local(identifier, scope) {
                return Resolution::Local(binding.clone());
            }
            let namespace = scope.namespace;
            match identifier {
                Identifier::Renamed(renaming)
                    if !self.namespaces[namespace].names.contains_key(identifier) =>
                {
                    (identifier, scope) = (&renaming.original, renaming.scope);
                }
                _ => return Resolution::TopLevel(Origin { namespace, name: identifier.clone() }),
            }
        }
    }

    pub(super) fn resolve(&mut self, identifier: &Identifier) -> Result<Option<Binding>> {
        self.resolve_in(identifier, self.context.scope)
    }

    pub(super) fn resolve_in(
        &mut self,
        identifier: &Identifier,
        scope: Scope,
    ) -> Result<Option<Binding>> {
        match self.locate(identifier, scope) {
            Resolution::Local(binding) => Ok(Some(binding)),
            Resolution::TopLevel(place) => self.binding_at(&place),
        }
    }

    /// Whether `form` is a word such as `else`. This loads no library: those that are searched
    /// lazily export such words under their own names.
    pub(super) fn is_auxiliary(&self, form: &Form, keyword: Keyword) -> bool {
        let Some(identifier) = form.identifier() else { return false };
        let wanted = Binding::Keyword(keyword);
        match self.locate(identifier, self.context.scope) {
            Resolution::Local(binding) => binding == wanted,
            Resolution::TopLevel(place) => {
                let entry = match self.namespaces.entry(&place) {
                    None => return identifier.name().as_str() == keyword.name(),
                    Some(Entry::Imported(origin)) => self.namespaces.entry(origin),
                    own => own,
                };
                matches!(entry, Some(Entry::Defined(binding)) if *binding == wanted)
            }
        }
    }
}
