//! The specialiser: an online partial evaluator, in the manner of Waddell and Dybvig's inliner.
//!
//! It runs the program on the values that are known at compile time, and emits a statement for each
//! step that needs an unknown value. The emitted code is called residual, and to unfold a call is
//! to inline it. The specialiser works on the lexically scoped tree, and unfolding walks the
//! callee's whole body. So code after a call is copied with the body that it is written in,
//! whichever variables it mentions.
//!
//! Takes:  a unit in which `definedness` has wrapped every read of a global that could fail.
//! Gives:  a unit that names every intermediate value, for `tidy` to clean up.
//! Sound:  operands are named in order before any is used, so no effect is copied or reordered,
//!         and nothing that would raise is folded.
//! Cost:   linear, since each item has a [`Budget`] in proportion to its size, and the code of a
//!         procedure is visited only where it is unfolded or needed.

mod atomic;
mod budget;
mod calls;
mod copies;
mod expression;
mod fold;
mod handlers;
mod searches;
mod several;
mod value;

use std::rc::Rc;

use budget::Budget;
use handlers::{Handler, HandlerId};
use rustc_hash::{FxHashMap, FxHashSet};
use value::*;

use super::callers::Caller;
use super::{NoteKind, Optimizer, directions};
use crate::datum::{Site, Source, Span, Symbol};
use crate::ir::{CallSite, Clause, Expr, Global, Item, Lambda, Primitive, Unit, Variable};

struct Specializer<'a> {
    state: &'a mut Optimizer,
    closures: Vec<Closure>,
    scopes: Vec<Scope>,
    /// For each group, the closures that are needed and have no code yet.
    groups: Vec<Vec<ClosureId>>,
    handlers: Vec<Handler>,
    /// The operations that have been seen to be called.
    operations: FxHashSet<Name>,
    globals: FxHashMap<Global, Value>,
    copies: copies::Copies,
    /// What has been emitted in the innermost residual scope.
    statements: Vec<Statement>,
    /// How many expressions are being evaluated, and statements wait in outer scopes. Each of them
    /// may become a level of the tree around the innermost scope.
    outer_levels: usize,
    /// How many numbers [`Context::branch`] has had.
    branches: usize,
    context: Context,
    budget: Budget,
    /// Some site that has been seen, for an emitted read of a global, which has no site of its own.
    any_site: Option<Site>,
}

/// Where in the source the specialiser is, and how it got there.
#[derive(Clone, Default)]
struct Context {
    scope: ScopeId,
    /// A new number for each arm of a residual `if`, and each residual procedure.
    branch: usize,
    /// The calls being unfolded, innermost first.
    unfolding: Option<Rc<Unfolding>>,
    /// The handlers that are known to be the innermost marks.
    handlers: Option<HandlerId>,
    ancestry: Option<HandlerId>,
    /// Inside an unfolded clause of a handler: how many of the innermost handlers are still on the
    /// stack but must be hidden from the clause. Otherwise 0.
    hidden: usize,
    /// Inside an unfolding that the programmer asked for.
    staged: bool,
    /// Inside the test of a `declare`, whose code is thrown away.
    testing: bool,
}

struct Unfolding {
    lambda: Rc<Lambda>,
    /// None for the procedure whose code is being made.
    call: Option<Site>,
    depth: usize,
    outer: Option<Rc<Unfolding>>,
}

/// Records the unit's definitions, so that calls of them can be unfolded in this and later units.
pub fn learn(unit: &Unit, state: &mut Optimizer) {
    let defined = unit.body.iter().filter_map(|item| match item {
        Item::Define(global, _) => Some(global.clone()),
        Item::Evaluate(_) => None,
    });
    state.literals.begin_unit(&state.library, defined.collect());
    state.library.learn(&unit.body);
    unit.support.iter().chain(&unit.body).for_each(|item| budget::count_uses(item.expr()));
}

pub fn run(unit: &mut Unit, state: &mut Optimizer) {
    learn(unit, state);
    let declarations = directions::declarations(&unit.body);
    let used = searches::used_globals(&unit.body);
    let mut specializer = Specializer {
        state,
        closures: Vec::new(),
        scopes: Vec::new(),
        groups: vec![Vec::new()],
        handlers: Vec::new(),
        operations: FxHashSet::default(),
        globals: FxHashMap::default(),
        copies: copies::Copies::default(),
        statements: Vec::new(),
        outer_levels: 0,
        branches: 0,
        context: Context::default(),
        budget: Budget::default(),
        any_site: None,
    };
    for items in [&mut unit.support, &mut unit.body] {
        *items =
            std::mem::take(items).into_iter().flat_map(|item| specializer.item(item)).collect();
    }
    specializer.explain_searches(&unit.body, &used);
    unit.frozen.append(&mut state.literals.frozen);
    let explained: FxHashSet<_> =
        state.notes.iter().map(|(_, note)| position(&note.span)).collect();
    for (kind, span) in declarations.iter().filter(|(_, span)| !explained.contains(&position(span)))
    {
        let text = format!("declare {kind}: no call is known to reach this procedure");
        state.note(NoteKind::Explanation, span, text);
    }
}

fn position(span: &Span) -> (*const Source, u32) {
    (Rc::as_ptr(&span.source), span.start)
}

impl Specializer<'_> {
    /// Specialises a top-level item. The result lists the definitions of any copies of top-level
    /// procedures that this item is the first to need, and then the item itself.
    fn item(&mut self, mut item: Item) -> Vec<Item> {
        let source = item.expr_mut().take();
        let (first_closure, first_note) = (self.closures.len(), self.state.notes.len());
        let mut made = self.attempt(&source, Budget::for_item(&source));
        if self.budget.ran_out {
            self.forget_attempt(first_closure, first_note);
            made = self.attempt(&source, Budget::after_running_out(&source));
        }
        if self.budget.is_too_deep {
            self.forget_attempt(first_closure, first_note);
            made = (source, Vec::new());
        }
        let (code, mut items) = made;
        self.state.library.learn(&items);
        *item.expr_mut() = code;
        items.push(item);
        items
    }

    /// Keeps only its warnings.
    fn forget_attempt(&mut self, first_closure: ClosureId, first_note: usize) {
        self.copies.forget_from(first_closure);
        let notes = self.state.notes.split_off(first_note);
        self.state.notes.extend(notes.into_iter().filter(|(kind, _)| *kind == NoteKind::Warning));
    }

    /// The code for a top-level expression, and the definitions of the copies that it needs.
    fn attempt(&mut self, source: &Expr, budget: Budget) -> (Expr, Vec<Item>) {
        self.budget = budget;
        self.context = Context { scope: self.new_scope(None, false), ..Context::default() };
        let code = match source {
            Expr::Lambda(lambda) => {
                Expr::Lambda(self.code_of(lambda, None, &Assumptions::default()))
            }
            _ => self.block(|this| this.expression(source, false)),
        };
        let mut items = Vec::new();
        for (name, lambda) in self.needed_procedures(TOP_LEVEL) {
            let Name::Global(global) = name else {
                unreachable!("top-level procedures are global")
            };
            items.push(Item::Define(global, Expr::Lambda(lambda)));
        }
        (code, items)
    }

    fn explain(&mut self, site: &Site, text: impl Into<String>) {
        if !self.context.testing {
            self.state.note(NoteKind::Explanation, site.span(), text);
        }
    }

    fn new_scope(&mut self, parent: Option<ScopeId>, is_copy: bool) -> ScopeId {
        self.scopes.push(Scope { parent, is_copy, values: FxHashMap::default() });
        self.scopes.len() - 1
    }

    fn new_branch(&mut self) -> usize {
        self.branches += 1;
        self.branches
    }

    fn scopes_from(&self, scope: Option<ScopeId>) -> impl Iterator<Item = &Scope> {
        std::iter::successors(scope, |&scope| self.scopes[scope].parent)
            .map(|scope| &self.scopes[scope])
    }

    fn lookup_from(&self, scope: Option<ScopeId>, variable: &Variable) -> Option<&Value> {
        self.scopes_from(scope).find_map(|scope| scope.values.get(variable))
    }

    /// Runs `work` in `context`, and then restores the current context.
    fn at<T>(&mut self, context: Context, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = work(self);
        self.context = outer;
        result
    }

    /// Runs `work`, and returns the statements that it emits instead of adding them to the current
    /// scope.
    fn apart(&mut self, work: impl FnOnce(&mut Self) -> Outcome) -> (Vec<Statement>, Outcome) {
        let outer = std::mem::take(&mut self.statements);
        let outcome = self.deeper(outer.len(), work);
        (std::mem::replace(&mut self.statements, outer), outcome)
    }

    fn deeper<T>(&mut self, levels: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        self.outer_levels += levels;
        let result = work(self);
        self.outer_levels -= levels;
        result
    }

    /// Whether there is no room for this many more levels, or there has been none before.
    fn is_too_deep(&mut self, levels: usize) -> bool {
        if self.outer_levels + self.statements.len() + levels > self.state.most_levels {
            self.budget.is_too_deep = true;
            let call = self.context.unfolding.as_ref().and_then(|it| it.call.clone());
            call.filter(|_| self.context.staged).inspect(|call| self.run_out(call));
        }
        self.budget.is_too_deep
    }

    /// The code for `work`, as a scope of its own.
    fn block(&mut self, work: impl FnOnce(&mut Self) -> Outcome) -> Expr {
        let (statements, outcome) = self.apart(work);
        self.close(statements, outcome)
    }

    /// Builds one expression from the statements and the outcome, last statement first. In that
    /// order, every use of a procedure has been seen before its definition, which is kept only if
    /// needed.
    fn close(&mut self, mut statements: Vec<Statement>, outcome: Outcome) -> Expr {
        if self.is_too_deep(statements.len()) {
            return Expr::UNSPECIFIED;
        }
        let mut code = self.code_for(outcome);
        while let Some(statement) = statements.pop() {
            code = match statement {
                Statement::Bind(variable, init) => {
                    Expr::Let(vec![(variable, init)], Box::new(code))
                }
                Statement::Effect(effect) => {
                    let mut effects = vec![effect];
                    while let Some(Statement::Effect(earlier)) =
                        statements.pop_if(|each| matches!(each, Statement::Effect(_)))
                    {
                        effects.push(earlier);
                    }
                    effects.reverse();
                    Expr::sequence(effects, code)
                }
                Statement::Procedures(group) => {
                    let local = |(name, lambda)| {
                        if let Name::Local(name) = name { Some((name, lambda)) } else { None }
                    };
                    let levels = statements.len() + 1;
                    let caller = self.groups[group]
                        .last()
                        .and_then(|&id| self.closures[id].assumes.made_in.as_ref()?.call.clone());
                    let needed = self.deeper(levels, |this| this.needed_procedures(group));
                    let bindings: Vec<_> = needed.into_iter().filter_map(local).collect();
                    if bindings.is_empty() {
                        continue;
                    }
                    let mut fix = Expr::Fix(bindings, Box::new(code));
                    if let Some(site) = caller {
                        Caller::new(site).name_in_loops(&mut fix);
                    }
                    fix
                }
            };
        }
        code
    }

    fn needed_procedures(&mut self, group: GroupId) -> Vec<(Name, Rc<Lambda>)> {
        let mut made = Vec::new();
        while let Some(id) = self.groups[group].pop() {
            let Closure { lambda, scope, name, assumes, .. } = self.closures[id].clone();
            made.push((name, self.code_of(&lambda, scope, &assumes)));
        }
        made
    }

    fn code_of(
        &mut self,
        lambda: &Rc<Lambda>,
        parent: Option<ScopeId>,
        assumes: &Assumptions,
    ) -> Rc<Lambda> {
        let unfolding = Some(Rc::new(Unfolding {
            lambda: lambda.clone(),
            call: None,
            depth: 0,
            outer: assumes.made_in.clone(),
        }));
        let (handlers, ancestry, staged) = (assumes.handlers, assumes.ancestry, assumes.staged);
        let mut clauses = Vec::new();
        for (index, clause) in lambda.clauses.iter().enumerate() {
            if assumes.arguments.as_ref().is_none_or(|(kept, _)| *kept == index) {
                let context = Context {
                    scope: self.new_scope(parent, assumes.arguments.is_some()),
                    branch: self.new_branch(),
                    unfolding: unfolding.clone(),
                    handlers,
                    ancestry,
                    staged,
                    ..Context::default()
                };
                clauses.push(self.at(context, |this| this.code_of_clause(clause, assumes)));
            }
        }
        Rc::new(Lambda {
            name: lambda.name.clone(),
            clauses,
            span: lambda.span.clone(),
            ..**lambda
        })
    }

    fn code_of_clause(&mut self, clause: &Clause, assumes: &Assumptions) -> Clause {
        let known = |position: usize| {
            assumes.arguments.as_ref().and_then(|(_, known)| known.get(position)?.clone())
        };
        let mut parameters = Vec::new();
        let body = self.block(|this| {
            this.statements.extend(assumes.opens.map(Statement::Procedures));
            for (position, source) in clause.parameters().enumerate() {
                if let Some(value) = known(position) {
                    this.bind(source, value);
                    continue;
                }
                let parameter = source.renamed();
                let is_escape = assumes.binds_escape
                    && position == 0
                    && !source.is_assigned()
                    && !clause.required.is_empty();
                let value = if is_escape {
                    Value::Escape(parameter.clone(), this.open_group())
                } else {
                    Value::Local(parameter.clone())
                };
                this.scopes[this.context.scope].values.insert(source.clone(), value);
                parameters.push(parameter);
            }
            this.expression(&clause.body, true)
        });
        let rest = clause.rest.as_ref().and_then(|_| parameters.pop());
        Clause { required: parameters, rest, body }
    }

    /// Gives a source variable its value. A variable that is assigned gets a residual variable of
    /// its own.
    fn bind(&mut self, source: &Variable, mut value: Value) {
        if let Value::Closure(id) = value {
            self.closures[id].shared |= source.uses() > 1;
        }
        if source.is_assigned() {
            let (location, init) = (source.renamed(), self.residual(&value));
            self.statements.push(Statement::Bind(location.clone(), init));
            value = Value::Local(location);
        }
        self.scopes[self.context.scope].values.insert(source.clone(), value);
    }

    /// Emits the outcome, and gives a value that stands for it. A new variable is named after
    /// `like`.
    fn name(&mut self, outcome: Outcome, like: Option<&Variable>) -> Value {
        match outcome {
            Outcome::Known(value) => value,
            unknown => {
                let code = self.code_for(unknown);
                let variable = Variable::new(
                    like.map_or_else(|| Symbol::new("t"), |like| like.name().clone()),
                );
                self.statements.push(Statement::Bind(variable.clone(), code));
                Value::Local(variable)
            }
        }
    }

    fn code_for(&mut self, outcome: Outcome) -> Expr {
        match outcome {
            Outcome::Known(value) => self.residual(&value),
            Outcome::Several(parts, site) => {
                let operands = parts.iter().map(|part| self.residual(part)).collect();
                Expr::primitive_call(Primitive::Values, operands, site)
            }
            Outcome::Residual(code) | Outcome::Leaves(code) => code,
        }
    }

    /// The residual code that refers to a value. Referring to a closure marks it as needed, so that
    /// its code is emitted.
    fn residual(&mut self, value: &Value) -> Expr {
        let name = match value {
            Value::Constant(constant) => return Expr::Constant(constant.clone()),
            Value::Part(_, access) => return Expr::clone(access),
            Value::Primitive(primitive) => return Expr::Primitive(*primitive),
            Value::Packed(parts, None) => return self.residual(&parts[0]).packed(),
            Value::Packed(_, Some(variable))
            | Value::Escape(variable, _)
            | Value::Local(variable) => {
                return Expr::Local(variable.clone());
            }
            Value::Global(global) => Name::Global(global.clone()),
            Value::Closure(id) => {
                let closure = &mut self.closures[*id];
                // If the closure was needed already, this is a second use, which may pass it an
                // argument that is not an escape.
                closure.assumes.binds_escape &= !closure.needed;
                if !self.context.testing && !std::mem::replace(&mut closure.needed, true) {
                    self.groups[closure.group].push(*id);
                }
                closure.name.clone()
            }
        };
        match name {
            Name::Local(variable) => Expr::Local(variable),
            Name::Global(global) => {
                Expr::Global(global, self.any_site.clone().expect("a global was read at some site"))
            }
        }
    }

    /// The site for a residual call: `source`, together with the calls that it was unfolded into.
    fn site(&self, source: &Site, is_tail: bool) -> CallSite {
        let caller = self.context.unfolding.as_ref().and_then(|unfolding| unfolding.call.as_ref());
        CallSite {
            hidden_handlers: self.context.hidden as u32,
            ..source.unfolded(caller, is_tail).into()
        }
    }
}
