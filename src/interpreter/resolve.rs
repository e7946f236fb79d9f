//! From the tree language to nodes: variables become indices, and globals and literals become slots.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::program::{Clause, Node, NodeId, Sequel, SharedCode, index};
use crate::datum::Datum;
use crate::image::{Image, Literal, Part, Procedure};
use crate::ir::{
    CallSite, Constant, Effect, Expr, Global, Item, Lambda, Pausing, Primitive, Unit, Variable,
};
use crate::runtime::{Failure, Mutator, Value};

/// The numbers of the slots. None is ever freed.
#[derive(Default)]
pub struct Slots {
    count: u32,
    globals: FxHashMap<Global, u32>,
    primitives: FxHashMap<Primitive, u32>,
}

impl Slots {
    pub fn of_global(&self, global: &Global) -> Option<u32> {
        self.globals.get(global).copied()
    }

    /// Forgets those that a unit has numbered and could not fill.
    fn truncate(&mut self, count: u32) {
        self.count = count;
        self.globals.retain(|_, slot| *slot < count);
        self.primitives.retain(|_, slot| *slot < count);
    }
}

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
    slots: &'a mut Slots,
    /// The number of the unit's first node.
    first: NodeId,
    nodes: Vec<Node>,
    /// All but the nodes. It has a part for each of them.
    image: Image,
    scope: Scope,
    literals: FxHashMap<*const Datum, u32>,
    /// The procedures that names are sure to hold.
    local_procedures: FxHashMap<&'a Variable, &'a Lambda>,
    global_procedures: FxHashMap<&'a Global, &'a Lambda>,
}

/// Gives a procedure that runs the unit's support, and returns its body as a thunk.
pub fn unit(
    code: &SharedCode,
    slots: &mut Slots,
    mutator: &mut Mutator,
    unit: &Unit,
) -> Result<Value, Failure> {
    let global_procedures = unit.support.iter().chain(&unit.body).filter_map(|item| match item {
        Item::Define(global, Expr::Lambda(lambda)) if global.is_fixed() => {
            Some((global, &**lambda))
        }
        _ => None,
    });
    let (numbers, slots_before) = (code.next_numbers(), slots.count);
    let mut resolver = Resolver {
        slots,
        first: numbers.start,
        nodes: Vec::new(),
        image: Image::default(),
        scope: Scope::default(),
        literals: FxHashMap::default(),
        local_procedures: FxHashMap::default(),
        global_procedures: global_procedures.collect(),
    };
    resolver.unit(unit);
    let Resolver { nodes, image, .. } = resolver;
    code.add(nodes);
    mutator.load_interpreted(image, numbers).inspect_err(|_| slots.truncate(slots_before))
}

impl<'a> Resolver<'a> {
    fn unit(&mut self, unit: &'a Unit) {
        for datum in &unit.frozen {
            let slot = self.add_slot(Literal::Frozen(datum.clone()));
            self.literals.insert(Rc::as_ptr(datum), slot);
        }
        let last = match unit.body.last() {
            Some(item) => self.item(item),
            None => self.constant(&Constant::Unspecified),
        };
        let last = self.add_node(Node::After(last, Sequel::Pack));
        let body = self.thunk(unit.body.split_last().map_or(&[], |(_, others)| others), last);
        let closure = self.add_node(Node::Closure(body, Vec::new()));
        self.image.parts[index(closure)].successors.clear();
        self.thunk(&unit.support, closure);
        self.image.entry = self.last_procedure();
    }

    fn add_node(&mut self, node: Node) -> NodeId {
        self.image.parts.push(Part {
            offset: self.nodes.len() as u32,
            slots: if let Node::Slot(slot) = node { vec![slot] } else { Vec::new() },
            successors: node.successors().into_iter().map(|it| index(it) as u32).collect(),
            is_operation: false,
        });
        self.nodes.push(node);
        self.first + self.nodes.len() as u64 - 1
    }

    fn add_procedure(&mut self, clauses: Vec<Clause>, lambda: Option<&Lambda>) -> NodeId {
        let node = self.add_node(Node::Procedure(clauses));
        self.image.parts[index(node)].is_operation = lambda.is_some_and(|it| it.is_operation);
        self.image.procedures.push(Procedure {
            offset: index(node) as u32,
            name: lambda.and_then(|lambda| lambda.name.clone()),
            span: lambda.map(|lambda| lambda.span.clone()),
            arities: lambda.iter().flat_map(|it| &it.clauses).map(|it| it.arity()).collect(),
        });
        node
    }

    fn add_slot(&mut self, literal: Literal) -> u32 {
        self.image.slots.push((self.slots.count, literal));
        self.slots.count += 1;
        self.slots.count - 1
    }

    /// A slot for the procedure that has just been added, which closes over nothing.
    fn last_procedure(&mut self) -> u32 {
        self.add_slot(Literal::Procedure(self.image.procedures.len() as u32 - 1))
    }

    fn global(&mut self, global: &Global) -> u32 {
        self.slots.of_global(global).unwrap_or_else(|| {
            let slot = self.add_slot(Literal::Global(global.role()));
            self.slots.globals.insert(global.clone(), slot);
            slot
        })
    }

    /// The slot of the one object that stands for a primitive.
    fn primitive(&mut self, primitive: Primitive) -> u32 {
        self.slots.primitives.get(&primitive).copied().unwrap_or_else(|| {
            let slot = self.add_slot(Literal::Primitive(primitive));
            self.slots.primitives.insert(primitive, slot);
            slot
        })
    }

    /// A procedure that runs the items, and then `last`.
    fn thunk(&mut self, items: &'a [Item], last: NodeId) -> NodeId {
        let effects = items.iter().map(|item| self.item(item)).collect();
        let body = self.chain(effects, Sequel::Discard, last);
        self.add_procedure(vec![Clause { required: 0, has_rest: false, body }], None)
    }

    /// None is in tail position, so a backtrace always reaches the top level.
    fn item(&mut self, item: &'a Item) -> NodeId {
        match item {
            Item::Define(global, Expr::Lambda(lambda)) if global.is_fixed() => {
                self.define_procedure(global, lambda)
            }
            Item::Define(global, value) => self.set_global(global, value),
            Item::Evaluate(expr) => self.expr(expr, false),
        }
    }

    /// The procedure is a constant, so a definition that runs again gives the same one.
    fn define_procedure(&mut self, global: &Global, lambda: &'a Lambda) -> NodeId {
        self.procedure(lambda, &[]);
        let (constant, slot) = (self.last_procedure(), self.global(global));
        let value = self.add_node(Node::Slot(constant));
        self.add_node(Node::After(value, Sequel::SetSlot(slot)))
    }

    fn expr(&mut self, expr: &'a Expr, tail: bool) -> NodeId {
        let node = match expr {
            Expr::Constant(constant) => return self.constant(constant),
            Expr::Local(variable) => Node::Local(self.scope.index(variable)),
            Expr::Global(global, _) => Node::Slot(self.global(global)),
            Expr::Primitive(primitive) => Node::Slot(self.primitive(*primitive)),
            Expr::SetLocal(variable, value) => {
                Node::After(self.expr(value, false), Sequel::SetLocal(self.scope.index(variable)))
            }
            Expr::SetGlobal(global, value, _) => return self.set_global(global, value),
            Expr::If(test, yes, no) => Node::After(
                self.expr(test, false),
                Sequel::Branch(self.expr(yes, tail), self.expr(no, tail)),
            ),
            Expr::Sequence(effects, last) => {
                let effects = effects.iter().map(|effect| self.expr(effect, false));
                let (effects, last) = (effects.collect(), self.expr(last, tail));
                return self.chain(effects, Sequel::Discard, last);
            }
            Expr::Pack(values) => Node::After(self.expr(values, false), Sequel::Pack),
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
        self.add_node(node)
    }

    /// Evaluates each of `nodes` in order, with this sequel, and then `last`.
    fn chain(&mut self, nodes: Vec<NodeId>, sequel: fn(NodeId) -> Sequel, last: NodeId) -> NodeId {
        let link = |next, node| self.add_node(Node::After(node, sequel(next)));
        nodes.into_iter().rfold(last, link)
    }

    fn constant(&mut self, constant: &Constant) -> NodeId {
        let node = match constant {
            Constant::Unspecified => Node::Immediate(Value::UNSPECIFIED),
            Constant::Undefined => Node::Immediate(Value::UNDEFINED),
            Constant::Boolean(value) => Node::Immediate((*value).into()),
            &Constant::Integer(value) => Value::fixnum(value).map_or_else(
                || Node::Slot(self.add_slot(Literal::Integer(value))),
                Node::Immediate,
            ),
            Constant::Datum(datum) => {
                let known = self.literals.get(&Rc::as_ptr(datum)).copied();
                let slot = known.unwrap_or_else(|| self.add_slot(Literal::Datum(datum.clone())));
                self.literals.insert(Rc::as_ptr(datum), slot);
                Node::Slot(slot)
            }
        };
        self.add_node(node)
    }

    fn set_global(&mut self, global: &Global, value: &'a Expr) -> NodeId {
        let (value, slot) = (self.expr(value, false), self.global(global));
        self.add_node(Node::After(value, Sequel::SetSlot(slot)))
    }

    /// Each runs with the values of those before it in the environment.
    fn operands(&mut self, exprs: impl Iterator<Item = &'a Expr>) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        for expr in exprs {
            nodes.push(self.expr(expr, false));
            self.scope.length += 1;
        }
        self.scope.length -= nodes.len();
        nodes
    }

    /// Makes locations for the values of `initialisers`, and runs `body` with them.
    fn bind(&mut self, initialisers: Vec<NodeId>, body: NodeId) -> NodeId {
        let bind = self.add_node(Node::Bind(initialisers.len(), body));
        self.chain(initialisers, Sequel::Push, bind)
    }

    fn let_form(&mut self, bindings: &'a [(Variable, Expr)], body: &'a Expr, tail: bool) -> NodeId {
        let initialisers = self.operands(bindings.iter().map(|(_, value)| value));
        self.scope.bind(bindings.iter().map(|(variable, _)| variable));
        let body = self.expr(body, tail);
        self.scope.length -= bindings.len();
        self.bind(initialisers, body)
    }

    /// Makes the locations, and then assigns the procedures to them.
    fn fix(
        &mut self,
        bindings: &'a [(Variable, Rc<Lambda>)],
        body: &'a Expr,
        tail: bool,
    ) -> NodeId {
        self.local_procedures
            .extend(bindings.iter().map(|(variable, lambda)| (variable, &**lambda)));
        self.scope.bind(bindings.iter().map(|(variable, _)| variable));
        let mut assignments = Vec::new();
        for (variable, lambda) in bindings {
            let (closure, index) = (self.lambda(lambda), self.scope.index(variable));
            assignments.push(self.add_node(Node::After(closure, Sequel::SetLocal(index))));
        }
        let body = self.expr(body, tail);
        self.scope.length -= bindings.len();
        let body = self.chain(assignments, Sequel::Discard, body);
        let undefined = self.constant(&Constant::Undefined);
        self.bind(vec![undefined; bindings.len()], body)
    }

    fn lambda(&mut self, lambda: &'a Lambda) -> NodeId {
        let free = self.free_variables(lambda);
        let number = self.procedure(lambda, &free);
        let indices = free.iter().map(|variable| self.scope.index(variable)).collect();
        self.add_node(Node::Closure(number, indices))
    }

    fn procedure(&mut self, lambda: &'a Lambda, free: &[Variable]) -> NodeId {
        let outer = std::mem::take(&mut self.scope);
        let mut clauses = Vec::new();
        for clause in &lambda.clauses {
            self.scope = Scope::default();
            self.scope.bind(free.iter().chain(clause.parameters()));
            let (required, has_rest) = (clause.required.len(), clause.rest.is_some());
            clauses.push(Clause { required, has_rest, body: self.expr(&clause.body, true) });
        }
        self.scope = outer;
        self.add_procedure(clauses, Some(lambda))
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
    ) -> NodeId {
        let nodes = self.operands([callee].into_iter().chain(operands));
        let polls = site.pausing == Pausing::Allowed && !callee.is_plain_primitive();
        let keeps_frame = !tail || self.keeps_frame(callee, operands.len());
        let call = self.add_node(Node::Call { arguments: operands.len(), keeps_frame });
        self.image.sites.push((index(call) as u32, site.position.clone()));
        let call = if polls { self.add_node(Node::Poll(call)) } else { call };
        self.chain(nodes, Sequel::Push, call)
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
