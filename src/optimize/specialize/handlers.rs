//! Specialises the code under a `handle` to its clauses.
//!
//! Inside the body, and in copies of the known procedures that it calls, the handler is known to
//! be the innermost. An operation then needs no search for its clause: a direct clause is unfolded
//! in its place, an aborting one is a cut, and any other is a capture.
//!
//! Sound:  the mark is still pushed, so unknown code can find the handler. A slice that holds
//!         specialised frames also holds the handlers that those frames assume, because a handler
//!         stays known only above marks that delimit no continuation: handlers that never capture,
//!         and the passive marks of winders, parameters and exception handlers. Under any other
//!         mark no handler is known: the code that runs there is a procedure that is passed to the
//!         primitive that pushes the mark, and so is specialised with no handlers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::atomic::is_atomic;
use super::budget::LARGE;
use super::expression::unless_leaving;
use super::value::*;
use super::{Context, Specializer};
use crate::ir::{
    CallSite, ClauseKind, Constant, Core, Expr, Handle, HandlerClause, Linkage, Optimization,
    Primitive,
};
use crate::optimize::directions::{Declarations, walk_code};

pub type HandlerId = usize;

/// One `handle`, or a gap: any number of handlers that a recursion has pushed.
pub struct Handler {
    clauses: Vec<KnownClause>,
    /// For a gap, which has no clauses: the outer handlers' operations that it may handle too.
    gap: Option<Vec<ClosureId>>,
    /// The next handler, if it is known too.
    outer: Option<HandlerId>,
    /// The group in which the copies that are specialised to this handler are defined.
    pub group: GroupId,
    site: CallSite,
    /// The `handle` whose body or copies were being specialised when this one was met. The chain
    /// keeps a recursion through a `handle` from being specialised for ever.
    ancestor: Option<HandlerId>,
    performers: FxHashMap<ClosureId, bool>,
}

#[derive(Clone, Copy)]
struct KnownClause {
    operation: ClosureId,
    kind: ClauseKind,
    count: usize,
    run: ClosureId,
}

impl Specializer<'_> {
    fn core(&mut self, core: Core) -> Value {
        self.global(&self.state.library.core(core).clone()).expect("a library definition is fixed")
    }

    /// Evaluates what `lower_control` would make of the form, and notes what its body may assume.
    pub(super) fn handle(&mut self, form: &Handle, site: &CallSite) -> Outcome {
        let mut payload = Vec::new();
        let mut clauses = self.state.enabled.has(Optimization::Handlers).then(Vec::new);
        for clause in &form.clauses {
            let operation = unless_leaving!(self.expression(&clause.operation, false));
            let operation = self.name(operation, None);
            let run = self.lambda(&clause.procedure);
            clauses = clauses
                .zip(self.known_clause(clause, &operation, run))
                .map(|(earlier, clause)| [earlier, vec![clause]].concat());
            // A direct clause is only ever unfolded at its operations, so the mark gets a procedure
            // of its own, which has no other user and is unfolded too.
            let run = if clause.kind.is_direct() { self.lambda(&clause.procedure) } else { run };
            let (maker, [name, count]) = clause.maker();
            let maker = self.core(maker);
            let arguments = [Value::Constant(name), Value::Constant(count), Value::Closure(run)];
            // The procedure that makes a clause never searches the marks, so nothing needs hiding.
            let made = self.at(Context { hidden: 0, ..self.context.clone() }, |this| {
                this.call(&maker, &arguments, site)
            });
            payload.extend([operation, self.name(made, None)]);
        }
        let payload = self.call(&Value::Primitive(Primitive::List), &payload, site);
        let payload = self.name(payload, None);

        // The copies are defined inside the body, so that a copy with one caller can become a loop
        // in the body's frame.
        let group = self.groups.len();
        self.groups.push(Vec::new());
        let body = self.lambda(&form.body);
        let mut ancestry = std::iter::successors(self.context.ancestry, |&handler| {
            self.handlers[handler].ancestor
        });
        let is_new = !ancestry.any(|handler| self.handlers[handler].site.is_at(site));
        if let Some(clauses) = clauses {
            let keeps_outer = self.context.hidden == 0
                && clauses.iter().all(|clause| clause.kind != ClauseKind::Suspending);
            let (outer, ancestor) =
                (self.context.handlers.filter(|_| keeps_outer), self.context.ancestry);
            let (site, performers) = (site.clone(), FxHashMap::default());
            let id = self.handlers.len();
            self.handlers.push(Handler {
                clauses,
                gap: None,
                outer,
                group,
                site,
                ancestor,
                performers,
            });
            let known = if is_new { Some(id) } else { self.as_gap(id) };
            let assumes = &mut self.closures[body].assumes;
            assumes.handlers = known;
            if is_new {
                (assumes.opens, assumes.ancestry) = (Some(group), Some(id));
            }
        }
        let tag = self.core(Core::EffectsTag);
        self.push_mark(Primitive::CallMarked, tag, payload, body, site)
    }

    fn push_mark(
        &mut self,
        pusher: Primitive,
        tag: Value,
        payload: Value,
        body: ClosureId,
        site: &CallSite,
    ) -> Outcome {
        let mark = [tag, payload, Value::Constant(Constant::Integer(0)), Value::Closure(body)];
        self.leave_call(&Value::Primitive(pusher), &mark, site)
    }

    /// What is still known if a handler is one of any number like it.
    fn as_gap(&mut self, id: HandlerId) -> Option<HandlerId> {
        let handler = &self.handlers[id];
        let operations: Vec<_> = handler.clauses.iter().map(|clause| clause.operation).collect();
        Some(self.gap_above(handler.outer?, &operations))
    }

    /// A gap whose handlers may handle `operations`. Equal gaps are one, so that a recursion comes
    /// back to the same copy.
    fn gap_above(&mut self, id: HandlerId, operations: &[ClosureId]) -> HandlerId {
        let next = &self.handlers[id];
        let outer = if next.gap.is_some() { next.outer } else { Some(id) };
        let is_in_gap = |operation: &ClosureId| {
            operations.iter().chain(next.gap.iter().flatten()).any(|other| other == operation)
        };
        let clauses = self.known_handlers(outer).flat_map(|outer| &outer.clauses);
        let gap = Some(clauses.map(|clause| clause.operation).filter(is_in_gap).collect());
        let same = self.handlers.iter().rposition(|it| it.outer == outer && it.gap == gap);
        if same.is_none() {
            let (site, group, ancestor) = (next.site.clone(), next.group, None);
            let (clauses, performers) = Default::default();
            self.handlers.push(Handler { clauses, gap, outer, group, site, ancestor, performers });
        }
        same.unwrap_or(self.handlers.len() - 1)
    }

    /// Evaluates `(call-with-passive-mark tag payload thunk)` or `call-with-binding`, whose thunk has
    /// no other user.
    pub(super) fn push_passive_mark(
        &mut self,
        pusher: Primitive,
        arguments: &[Value],
        site: &CallSite,
    ) -> Option<Outcome> {
        let [tag, payload, Value::Closure(body)] = arguments else { return None };
        // An interrupt or a full heap is raised where the clause was unfolded, so a `guard` there
        // must not be able to catch a clause half done. Beyond a gap, clauses hide such marks.
        self.closures[*body].assumes.handlers = match self.context.handlers {
            Some(id) if self.may_stop_half_done(id) => Some(self.gap_above(id, &[])),
            known => known,
        };
        Some(self.push_mark(pusher, tag.clone(), payload.clone(), *body, site))
    }

    fn may_stop_half_done(&self, innermost: HandlerId) -> bool {
        self.known_handlers(Some(innermost)).flat_map(|handler| &handler.clauses).any(|clause| {
            clause.kind.is_direct() && !is_atomic(&self.closures[clause.run].lambda.clauses[0].body)
        })
    }

    fn known_clause(
        &mut self,
        &HandlerClause { kind, count, .. }: &HandlerClause,
        operation: &Value,
        run: ClosureId,
    ) -> Option<KnownClause> {
        let &Value::Closure(operation) = operation else { return None };
        self.closures[run].shared |= kind == ClauseKind::Suspending;
        let is_operation =
            Declarations::of(self.closures[operation].lambda.only_clause()?).is_operation;
        is_operation.then_some(KnownClause { operation, kind, count, run })
    }

    fn known_handlers(&self, innermost: Option<HandlerId>) -> impl Iterator<Item = &Handler> {
        std::iter::successors(innermost.map(|id| &self.handlers[id]), |handler| {
            handler.outer.map(|id| &self.handlers[id])
        })
    }

    /// Performs an operation by its clause, if that is known.
    pub(super) fn perform(
        &mut self,
        operation: ClosureId,
        arguments: &[Value],
        site: &CallSite,
    ) -> Option<Outcome> {
        self.operations.insert(self.closures[operation].name.clone());
        let (mut passed, mut has_gap) = (0, false);
        let (outer, clause) = {
            let mut handlers = self.known_handlers(self.context.handlers);
            loop {
                let handler = handlers.next()?;
                if let Some(clause) = handler.clauses.iter().find(|it| it.operation == operation) {
                    break (handler.outer, *clause);
                } else if handler.gap.as_ref().is_some_and(|gap| gap.contains(&operation)) {
                    return None;
                }
                (passed, has_gap) = (passed + 1, has_gap || handler.gap.is_some());
            }
        };
        let depth = self.context.hidden + passed + 1;
        let (run, lambda) = (Value::Closure(clause.run), self.closures[clause.run].lambda.clone());
        let outcome = match clause.kind {
            _ if clause.count != arguments.len() => return None,
            _ if has_gap => self.perform_beyond_gap(clause, arguments, site)?,
            ClauseKind::Direct | ClauseKind::DirectOfValues
                if self.budget.afford_large(&lambda.clauses[0].body) =>
            {
                // The clause is also in the payload of the handler's mark, so this unfolding is a
                // copy.
                self.closures[clause.run].shared = true;
                let context = Context { handlers: outer, hidden: depth, ..self.context.clone() };
                let resumed = self.unfold(clause.run, &lambda.clauses[0], arguments, site, context);
                self.resume_with(resumed, clause.kind == ClauseKind::Direct, site)
            }
            ClauseKind::Aborting if arguments.is_empty() => self.abort_to(depth, &run, site),
            ClauseKind::Aborting => {
                let operands = arguments.iter().map(|argument| self.residual(argument)).collect();
                let call = Expr::Call(Box::new(self.residual(&run)), operands, site.clone());
                let thunk =
                    self.name(Outcome::Residual(Expr::lambda(Vec::new(), call, site.span())), None);
                self.abort_to(depth, &thunk, site)
            }
            ClauseKind::Suspending if depth == 1 && arguments.len() <= 1 => {
                let carried =
                    arguments.first().cloned().unwrap_or(Value::Constant(Constant::Boolean(false)));
                let suspend = self.core(Core::SuspendToHandler);
                self.call(&suspend, &[run, carried], site)
            }
            _ => return None,
        };
        let text = if clause.kind.is_direct() {
            "this operation goes straight to its clause, with no search"
        } else {
            "this operation knows its clause, and looks only for the handler's mark"
        };
        self.explain(site, text);
        Some(outcome)
    }

    /// The handler's depth is not known, so a direct clause is unfolded above a hiding mark of its
    /// own, as unknown code would run it. `hiding` then leaves out the mark where it can.
    fn perform_beyond_gap(
        &mut self,
        clause: KnownClause,
        arguments: &[Value],
        site: &CallSite,
    ) -> Option<Outcome> {
        let lambda = self.closures[clause.run].lambda.clone();
        let source = &lambda.clauses[0];
        if clause.kind != ClauseKind::Direct || !self.budget.afford_large(&source.body) {
            return None;
        }
        self.closures[clause.run].shared = true;
        let context = Context { handlers: None, hidden: 0, ..self.context.clone() };
        let body = self.block(|this| this.unfold(clause.run, source, arguments, site, context));
        let operation = self.residual(&Value::Closure(clause.operation));
        let operands = vec![operation, Expr::lambda(Vec::new(), body, site.span())];
        let call = self.state.library.call(Core::CallOutsideHandlerOf, operands, site);
        Some(Outcome::Residual(self.outside_hidden_handlers(call, false, site)))
    }

    /// Makes the values of an unfolded clause the result of its operation. With `single`, the
    /// clause must give exactly one value, and is to blame if it does not. Otherwise any number of
    /// values are passed on, for the code around the operation to accept or refuse.
    fn resume_with(&mut self, values: Outcome, single: bool, site: &CallSite) -> Outcome {
        match unless_leaving!(values) {
            Outcome::Residual(code) if code.is_single() => Outcome::Residual(code),
            values if single => self.name(values, None).into(),
            values => {
                let packed = self.pack(values);
                let packed = self.name(packed, None);
                self.unpack(&packed, site)
            }
        }
    }

    /// Cuts the innermost `depth` handlers, running the winders among them, and calls the thunk.
    fn abort_to(&mut self, depth: usize, thunk: &Value, site: &CallSite) -> Outcome {
        let operands =
            vec![Expr::integer(self.context.hidden), Expr::integer(depth), self.residual(thunk)];
        Outcome::Leaves(self.state.library.call(Core::AbortToHandler, operands, site))
    }

    /// The same, but runs no winder.
    pub(super) fn leave_handlers(
        &mut self,
        depth: usize,
        thunk: &Value,
        site: &CallSite,
    ) -> Outcome {
        let operands = vec![Expr::integer(depth), self.residual(thunk)];
        Outcome::Leaves(self.state.library.call(Core::LeaveHandler, operands, site))
    }

    /// In an unfolded clause, wraps the call so that it runs above a hiding mark. That mark accepts
    /// only one value, so the call's values are packed above it and unpacked below, unless the call
    /// `leaves` and never returns.
    pub(super) fn outside_hidden_handlers(
        &self,
        call: Expr,
        leaves: bool,
        site: &CallSite,
    ) -> Expr {
        if self.context.hidden == 0 {
            return call;
        }
        let thunk =
            Expr::lambda(Vec::new(), if leaves { call } else { call.packed() }, site.span());
        let operands = vec![Expr::integer(self.context.hidden), thunk];
        let outside = self.state.library.call(Core::CallOutsideHandlers, operands, site);
        if leaves { outside } else { outside.unpacked(site) }
    }

    /// The handlers that a copy of this procedure should assume, if a copy is likely to pay.
    pub(super) fn handlers_for_copy(&mut self, procedure: ClosureId) -> Option<HandlerId> {
        let mut id = self.context.handlers.filter(|_| self.context.hidden == 0)?;
        // If the procedure contains the `handle` form, each recursive call pushes a new handler, so
        // a copy for this very handler would be called only once.
        let handler = &self.handlers[id];
        if handler.gap.is_none()
            && self.closures[procedure].lambda.span.encloses(handler.site.span())
        {
            id = self.as_gap(id)?;
        }
        self.may_perform(procedure, id).then_some(id)
    }

    /// Whether the procedure, or one that it mentions within a bounded search, mentions one of the
    /// handlers' operations.
    fn may_perform(&mut self, start: ClosureId, handlers: HandlerId) -> bool {
        if let Some(&answer) = self.handlers[handlers].performers.get(&start) {
            return answer;
        }
        let (mut waiting, mut seen, mut effort, mut found) =
            (vec![start], FxHashSet::from_iter([start]), 0, false);
        while let Some(id) = waiting.pop().filter(|_| !found && effort < 2 * LARGE) {
            found = self
                .known_handlers(Some(handlers))
                .flat_map(|handler| &handler.clauses)
                .any(|clause| clause.operation == id);
            let Closure { lambda, scope, name, .. } = self.closures[id].clone();
            if matches!(name, Name::Global(global) if global.linkage() == Linkage::Builtin) {
                continue;
            }
            for clause in &lambda.clauses {
                walk_code(&clause.body, &mut |expr| {
                    effort += 1;
                    let value = match expr {
                        Expr::Local(variable) => self.lookup_from(scope, variable).cloned(),
                        Expr::Global(global, _) => self.global(global),
                        _ => None,
                    };
                    if let Some(Value::Closure(mentioned)) = value
                        && seen.insert(mentioned)
                    {
                        waiting.push(mentioned);
                    }
                });
            }
        }
        self.handlers[handlers].performers.insert(start, found);
        found
    }
}
