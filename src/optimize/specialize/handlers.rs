//! Specialises the code under a `handle` to its clauses.
//!
//! Inside the body, and in copies of the known procedures that it calls, the handler is known to
//! be the innermost mark. An operation then needs no search: a direct clause is unfolded in its
//! place, an aborting one is a cut, and any other is one `%suspend`.
//!
//! Sound:  the mark is still pushed, for unknown code. A slice that holds specialised frames also
//!         holds the handlers that they assume, since an outer handler stays known only through
//!         inner ones that never hand out a continuation. Any other mark ends the knowledge: the
//!         code above it is a procedure that is passed, not called.

use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::LARGE;
use super::expression::unless_leaving;
use super::value::*;
use super::{Place, Specializer};
use crate::datum::Site;
use crate::ir::{Constant, Expr, Linkage, Primitive};
use crate::optimize::directions::{Declarations, walk_code};

pub type HandlerId = usize;

pub struct Handler {
    clauses: Vec<HandlerClause>,
    /// The next mark, if it is a known handler too.
    outer: Option<HandlerId>,
    /// Where copies that assume it are defined.
    pub group: GroupId,
    site: Site,
    /// The `handle` whose copies this one was met in.
    ancestor: Option<HandlerId>,
    performers: FxHashMap<ClosureId, bool>,
}

#[derive(Clone, Copy)]
struct HandlerClause {
    operation: ClosureId,
    kind: Kind,
    count: usize,
    run: ClosureId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It may resume with several values, or none, unless it is `single`.
    Direct {
        single: bool,
    },
    Aborting,
    Suspending,
}

fn primitive(name: &str) -> Value {
    Value::Primitive(Primitive::known(name))
}

impl Specializer<'_> {
    fn builtin(&mut self, name: &str) -> Value {
        self.global(&self.state.library.builtin(name).clone())
            .expect("a library definition is fixed")
    }

    /// `operands` are those of `call-with-handler`: `(list operation (kind 'name count run) ...)`
    /// and the body as a thunk.
    pub(super) fn handle(&mut self, operands: &[Expr], site: &Site) -> Outcome {
        let listed = operands[0].as_primitive_call().map_or(&[][..], |(_, listed)| listed);
        let (mut payload, mut clauses) = (Vec::new(), Some(Vec::new()));
        for pair in listed.chunks(2) {
            let Expr::Call(maker, parts, _) = &pair[1] else {
                unreachable!("only `handle` makes a clause")
            };
            let mut values = Vec::new();
            for part in [&pair[0], &**maker].into_iter().chain(parts) {
                let outcome = unless_leaving!(self.expression(part, false));
                values.push(self.name(outcome, None));
            }
            clauses = clauses
                .zip(self.known_clause(&values))
                .map(|(earlier, clause)| [earlier, vec![clause]].concat());
            // Making a clause looks at no mark.
            let made = self.at(Place { hidden: 0, ..self.place.clone() }, |this| {
                this.call(&values[1], &values[2..], site)
            });
            payload.extend([values.swap_remove(0), self.name(made, None)]);
        }
        let payload = self.call(&primitive("list"), &payload, site);
        let payload = self.name(payload, None);

        // Inside the body, a copy that is called once can be a loop in its frame.
        let group = self.groups.len();
        self.groups.push(Vec::new());
        let body = self.expression(&operands[1], false);
        let body = self.name(body, None);
        let mut ancestry =
            std::iter::successors(self.place.ancestry, |&handler| self.handlers[handler].ancestor);
        let is_new = !ancestry.any(|handler| self.handlers[handler].site.is_at(site));
        if let (Some(clauses), &Value::Closure(body), true) = (clauses, &body, is_new) {
            let keeps_outer = self.place.hidden == 0
                && clauses.iter().all(|clause| clause.kind != Kind::Suspending);
            let (outer, ancestor) =
                (self.place.handlers.filter(|_| keeps_outer), self.place.ancestry);
            self.handlers.push(Handler {
                clauses,
                outer,
                group,
                site: site.clone(),
                ancestor,
                performers: FxHashMap::default(),
            });
            let assumes = &mut self.closures[body].assumes;
            assumes.opens = Some(group);
            (assumes.handlers, assumes.ancestry) =
                (Some(self.handlers.len() - 1), Some(self.handlers.len() - 1));
        }
        let mark =
            [self.builtin("effects-tag"), payload, Value::Constant(Constant::Integer(0)), body];
        self.leave_call(&primitive("%call-marked"), &mark, site)
    }

    /// `values` are the operation, and then the maker of the clause and its arguments.
    fn known_clause(&mut self, values: &[Value]) -> Option<HandlerClause> {
        let &[
            Value::Closure(operation),
            ref maker,
            _,
            Value::Constant(Constant::Integer(count)),
            Value::Closure(run),
        ] = values
        else {
            return None;
        };
        let kind = match self.builtin_name(maker)? {
            "direct-clause" => Kind::Direct { single: true },
            "direct-clause-of-values" => Kind::Direct { single: false },
            "aborting-clause" => Kind::Aborting,
            _ => Kind::Suspending,
        };
        self.closures[run].shared |= kind == Kind::Suspending;
        let is_operation =
            Declarations::of(self.closures[operation].lambda.only_clause()?).is_operation;
        is_operation.then_some(HandlerClause { operation, kind, count: count as usize, run })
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
        site: &Site,
    ) -> Option<Outcome> {
        let (passed, outer, clause) = self
            .known_handlers(self.place.handlers)
            .enumerate()
            .find_map(|(passed, handler)| {
                Some((
                    passed,
                    handler.outer,
                    *handler.clauses.iter().find(|clause| clause.operation == operation)?,
                ))
            })?;
        let depth = self.place.hidden + passed + 1;
        let (run, lambda) = (Value::Closure(clause.run), self.closures[clause.run].lambda.clone());
        let outcome = match clause.kind {
            _ if clause.count != arguments.len() => return None,
            Kind::Direct { single } if self.budget.afford_large(&lambda.clauses[0].body) => {
                // The handler's mark holds the clause too.
                self.closures[clause.run].shared = true;
                let place = Place { handlers: outer, hidden: depth, ..self.place.clone() };
                let resumed = self.unfold(clause.run, &lambda.clauses[0], arguments, site, place);
                self.resume_with(resumed, single, site)
            }
            Kind::Aborting if arguments.is_empty() => self.leave_handlers(depth, &run, site),
            Kind::Aborting => {
                let operands = arguments.iter().map(|argument| self.residual(argument)).collect();
                let call = Expr::Call(Box::new(self.residual(&run)), operands, site.clone());
                let thunk =
                    self.name(Outcome::Residual(Expr::lambda(Vec::new(), call, site.span())), None);
                self.leave_handlers(depth, &thunk, site)
            }
            Kind::Suspending if depth == 1 && arguments.len() <= 1 => {
                let carried =
                    arguments.first().cloned().unwrap_or(Value::Constant(Constant::Boolean(false)));
                self.leave_call(&primitive("%suspend"), &[run, carried], site)
            }
            _ => return None,
        };
        self.explain(site, "this operation goes straight to its clause, with no search");
        Some(outcome)
    }

    /// Gives an operation the values of its unfolded clause. A wrong number is the clause's error
    /// if that is `single`, and otherwise the error of the code around the operation.
    fn resume_with(&mut self, values: Outcome, single: bool, site: &Site) -> Outcome {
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

    /// Cuts the innermost `depth` handlers, and calls the thunk.
    pub(super) fn leave_handlers(&mut self, depth: usize, thunk: &Value, site: &Site) -> Outcome {
        let operands = vec![Expr::integer(depth), self.residual(thunk)];
        Outcome::Leaves(self.state.library.call("leave-handler", operands, site))
    }

    /// A call made by an unfolded clause. Its values must pass the hiding mark as one.
    pub(super) fn outside_hidden_handlers(&self, call: Expr, leaves: bool, site: &Site) -> Expr {
        let thunk =
            Expr::lambda(Vec::new(), if leaves { call } else { call.packed() }, site.span());
        let operands = vec![Expr::integer(self.place.hidden), thunk];
        let outside = self.state.library.call("call-outside-handlers", operands, site);
        if leaves { outside } else { outside.unpacked(site) }
    }

    /// Whether a copy for these handlers is likely to pay: the procedure, or one that it mentions
    /// within a bounded search, mentions one of their operations.
    pub(super) fn may_perform(&mut self, start: ClosureId, handlers: HandlerId) -> bool {
        if let Some(&answer) = self.handlers[handlers].performers.get(&start) {
            return answer;
        }
        // A procedure that holds the `handle` pushes another as it recurs, so a copy would serve once.
        if self.closures[start].lambda.span.encloses(self.handlers[handlers].site.span()) {
            return false;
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
