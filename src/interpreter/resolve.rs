//! From the tree language to nodes: variables become indices, and literals become objects.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::environment::Environment;
use super::program::{Clause, Node, NodeId, Program, Sequel};
use crate::datum::Datum;
use crate::ir::{CallSite, Constant, Effect, Expr, Global, Item, Lambda, Pausing, Unit, Variable};
use crate::runtime::{Failure, Mutator, Value};

type Resolved = Result<NodeId, Failure>;

/// What the environment will hold, within one clause of a procedure.
#[derive(Default)]
struct Scope {
    /// Counted from the oldest entry.
    positions: FxHashMap<Variable, usize>,
    length: usize,
}

impl Scope {
    fn bind<'v>(&mut self, variables: impl IntoIterator<Item = &'v Variable>) {
        for variable in variables {
            self.positions.insert(variable.clone(), self.length);
            self.length += 1;
        }
    }

    fn index(&self, variable: &Variable) -> usize {
        self.length - 1 - self.positions[variable]
    }
}

struct Resolver<'a> {
    program: &'a mut Program,
    mutator: &'a mut Mutator,
    scope: Scope,
    literals: FxHashMap<*const Datum, usize>,
    /// The procedures that names are sure to hold.
    local_procedures: FxHashMap<&'a Variable, &'a Lambda>,
    global_procedures: FxHashMap<&'a Global, &'a Lambda>,
}

/// Gives a procedure that runs the unit's support, and returns its body as a thunk.
pub fn unit(program: &mut Program, mutator: &mut Mutator, unit: &Unit) -> Result<Value, Failure> {
    let global_procedures = unit.support.iter().chain(&unit.body).filter_map(|item| match item {
        Item::Define(global, Expr::Lambda(lambda)) if global.is_fixed() => {
            Some((global, &**lambda))
        }
        _ => None,
    });
    let mut resolver = Resolver {
        program,
        mutator,
        scope: Scope::default(),
        literals: FxHashMap::default(),
        local_procedures: FxHashMap::default(),
        global_procedures: global_procedures.collect(),
    };
    for datum in &unit.frozen {
        let slot = resolver.program.add_slot(resolver.mutator.heap.frozen_value_of_datum(datum)?);
        resolver.literals.insert(Rc::as_ptr(datum), slot);
    }
    let last = match unit.body.last() {
        Some(item) => resolver.item(item)?,
        None => resolver.constant(&Constant::Unspecified)?,
    };
    let last = resolver.program.add_node(Node::After(last, Sequel::Pack));
    let body = resolver.thunk(unit.body.split_last().map_or(&[], |(_, others)| others), last)?;
    let closure = resolver.program.add_node(Node::Closure(body, Vec::new()));
    let support = resolver.thunk(&unit.support, closure)?;
    Ok(mutator.heap.procedure(support as u64, &[Environment::EMPTY.0]))
}

impl<'a> Resolver<'a> {
    /// The number of a procedure that runs the items, and then `last`.
    fn thunk(&mut self, items: &'a [Item], last: NodeId) -> Result<usize, Failure> {
        let effects = items.iter().map(|item| self.item(item)).collect::<Result<_, _>>()?;
        let body = self.chain(effects, Sequel::Discard, last);
        let number = self.mutator.positions.add_interpreted(None, None, Vec::new());
        self.program.procedures.insert(number, vec![Clause { required: 0, has_rest: false, body }]);
        Ok(number)
    }

    /// None is in tail position, so a backtrace always reaches the top level.
    fn item(&mut self, item: &'a Item) -> Resolved {
        match item {
            Item::Define(global, Expr::Lambda(lambda)) if global.is_fixed() => {
                self.define_procedure(global, lambda)
            }
            Item::Define(global, value) => self.set_global(global, value),
            Item::Evaluate(expr) => self.expr(expr, false),
        }
    }

    /// The procedure is a constant, so a definition that runs again gives the same one.
    fn define_procedure(&mut self, global: &Global, lambda: &'a Lambda) -> Resolved {
        let number = self.procedure(lambda, &[])?;
        let procedure = self.mutator.heap.procedure(number as u64, &[Environment::EMPTY.0]);
        let (constant, slot) = (self.program.add_slot(procedure), self.program.global(global));
        let value = self.program.add_node(Node::Slot(constant));
        Ok(self.program.add_node(Node::After(value, Sequel::SetSlot(slot))))
    }

    fn expr(&mut self, expr: &'a Expr, tail: bool) -> Resolved {
        let node = match expr {
            Expr::Constant(constant) => return self.constant(constant),
            Expr::Local(variable) => Node::Local(self.scope.index(variable)),
            Expr::Global(global, _) => Node::Slot(self.program.global(global)),
            Expr::Primitive(primitive) => {
                Node::Slot(self.program.primitive(self.mutator, *primitive))
            }
            Expr::SetLocal(variable, value) => {
                Node::After(self.expr(value, false)?, Sequel::SetLocal(self.scope.index(variable)))
            }
            Expr::SetGlobal(global, value, _) => return self.set_global(global, value),
            Expr::If(test, yes, no) => Node::After(
                self.expr(test, false)?,
                Sequel::Branch(self.expr(yes, tail)?, self.expr(no, tail)?),
            ),
            Expr::Sequence(effects, last) => {
                let effects = effects.iter().map(|effect| self.expr(effect, false));
                let (effects, last) = (effects.collect::<Result<_, _>>()?, self.expr(last, tail)?);
                return Ok(self.chain(effects, Sequel::Discard, last));
            }
            Expr::Pack(values) => Node::After(self.expr(values, false)?, Sequel::Pack),
            Expr::Lambda(lambda) => return self.lambda(lambda),
            Expr::Let(bindings, body) => return self.let_form(bindings, body, tail),
            Expr::Fix(bindings, body) => return self.fix(bindings, body, tail),
            Expr::Call(callee, operands, site) => return self.call(callee, operands, site, tail),
            Expr::LetEscape(..) | Expr::Handle(..) => {
                unreachable!("`lower_control` has made these calls")
            }
            Expr::Label(..) | Expr::Jump(..) => {
                unreachable!("the interpreter runs unoptimised code")
            }
        };
        Ok(self.program.add_node(node))
    }

    /// Evaluates each of `nodes` in order, with this sequel, and then `last`.
    fn chain(&mut self, nodes: Vec<NodeId>, sequel: fn(NodeId) -> Sequel, last: NodeId) -> NodeId {
        let link = |next, node| self.program.add_node(Node::After(node, sequel(next)));
        nodes.into_iter().rfold(last, link)
    }

    fn constant(&mut self, constant: &Constant) -> Resolved {
        let slot = match constant {
            Constant::Unspecified => self.program.add_slot(Value::UNSPECIFIED),
            Constant::Undefined => self.program.add_slot(Value::UNDEFINED),
            Constant::Boolean(value) => self.program.add_slot((*value).into()),
            Constant::Integer(value) => self.program.add_slot(self.mutator.heap.integer(*value)?),
            Constant::Datum(datum) => match self.literals.get(&Rc::as_ptr(datum)) {
                Some(&slot) => slot,
                None => {
                    let slot = self.program.add_slot(self.mutator.heap.value_of_datum(datum)?);
                    self.literals.insert(Rc::as_ptr(datum), slot);
                    slot
                }
            },
        };
        Ok(self.program.add_node(Node::Slot(slot)))
    }

    fn set_global(&mut self, global: &Global, value: &'a Expr) -> Resolved {
        let (value, slot) = (self.expr(value, false)?, self.program.global(global));
        Ok(self.program.add_node(Node::After(value, Sequel::SetSlot(slot))))
    }

    /// Each runs with the values of those before it in the environment.
    fn operands(&mut self, exprs: impl Iterator<Item = &'a Expr>) -> Result<Vec<NodeId>, Failure> {
        let mut nodes = Vec::new();
        for expr in exprs {
            nodes.push(self.expr(expr, false)?);
            self.scope.length += 1;
        }
        self.scope.length -= nodes.len();
        Ok(nodes)
    }

    /// Makes locations for the values of `initialisers`, and runs `body` with them.
    fn bind(&mut self, initialisers: Vec<NodeId>, body: NodeId) -> NodeId {
        let bind = self.program.add_node(Node::Bind(initialisers.len(), body));
        self.chain(initialisers, Sequel::Push, bind)
    }

    fn let_form(
        &mut self,
        bindings: &'a [(Variable, Expr)],
        body: &'a Expr,
        tail: bool,
    ) -> Resolved {
        let initialisers = self.operands(bindings.iter().map(|(_, value)| value))?;
        self.scope.bind(bindings.iter().map(|(variable, _)| variable));
        let body = self.expr(body, tail)?;
        self.scope.length -= bindings.len();
        Ok(self.bind(initialisers, body))
    }

    /// Makes the locations, and then assigns the procedures to them.
    fn fix(
        &mut self,
        bindings: &'a [(Variable, Rc<Lambda>)],
        body: &'a Expr,
        tail: bool,
    ) -> Resolved {
        self.local_procedures
            .extend(bindings.iter().map(|(variable, lambda)| (variable, &**lambda)));
        self.scope.bind(bindings.iter().map(|(variable, _)| variable));
        let mut assignments = Vec::new();
        for (variable, lambda) in bindings {
            let (closure, index) = (self.lambda(lambda)?, self.scope.index(variable));
            assignments.push(self.program.add_node(Node::After(closure, Sequel::SetLocal(index))));
        }
        let body = self.expr(body, tail)?;
        self.scope.length -= bindings.len();
        let body = self.chain(assignments, Sequel::Discard, body);
        let undefined = self.constant(&Constant::Undefined)?;
        Ok(self.bind(vec![undefined; bindings.len()], body))
    }

    fn lambda(&mut self, lambda: &'a Lambda) -> Resolved {
        let free = self.free_variables(lambda);
        let number = self.procedure(lambda, &free)?;
        let indices = free.iter().map(|variable| self.scope.index(variable)).collect();
        Ok(self.program.add_node(Node::Closure(number, indices)))
    }

    /// Gives the number of its code.
    fn procedure(&mut self, lambda: &'a Lambda, free: &[Variable]) -> Result<usize, Failure> {
        let outer = std::mem::take(&mut self.scope);
        let mut clauses = Vec::new();
        for clause in &lambda.clauses {
            self.scope = Scope::default();
            self.scope.bind(free.iter().chain(clause.parameters()));
            let (required, has_rest) = (clause.required.len(), clause.rest.is_some());
            clauses.push(Clause { required, has_rest, body: self.expr(&clause.body, true)? });
        }
        self.scope = outer;
        let arities = lambda.clauses.iter().map(|clause| clause.arity()).collect();
        let number = self.mutator.positions.add_interpreted(
            lambda.name.clone(),
            Some(lambda.span.clone()),
            arities,
        );
        self.program.procedures.insert(number, clauses);
        Ok(number)
    }

    /// Oldest first. No variable is bound twice, so those that are in scope here are the free ones.
    fn free_variables(&self, lambda: &Lambda) -> Vec<Variable> {
        let mut free = std::collections::BTreeMap::new();
        for clause in &lambda.clauses {
            clause.body.walk(&mut |expr| {
                if let Expr::Local(variable) | Expr::SetLocal(variable, _) = expr
                    && let Some(&position) = self.scope.positions.get(variable)
                {
                    free.insert(position, variable.clone());
                }
            });
        }
        free.into_values().collect()
    }

    fn call(
        &mut self,
        callee: &'a Expr,
        operands: &'a [Expr],
        site: &CallSite,
        tail: bool,
    ) -> Resolved {
        let nodes = self.operands([callee].into_iter().chain(operands))?;
        let polls = site.pausing == Pausing::Allowed && !callee.is_plain_primitive();
        let site =
            (!tail || self.keeps_frame(callee, operands.len())).then(|| site.position.clone());
        let call = self.program.add_node(Node::Call { arguments: operands.len(), site });
        let call = if polls { self.program.add_node(Node::Poll(call)) } else { call };
        Ok(self.chain(nodes, Sequel::Push, call))
    }

    /// Whether a call in tail position has a frame all the same, to give an error its position.
    /// As in compiled code, it has if it calls a plain primitive or is sure to fail.
    fn keeps_frame(&self, callee: &Expr, count: usize) -> bool {
        let procedure = match callee {
            Expr::Primitive(primitive) => {
                return primitive.effect() != Effect::Control || !primitive.arity().accepts(count);
            }
            Expr::Local(variable) => self.local_procedures.get(variable),
            Expr::Global(global, _) => self.global_procedures.get(global),
            _ => None,
        };
        procedure.is_some_and(|lambda| lambda.clause_for(count).is_none())
    }
}
