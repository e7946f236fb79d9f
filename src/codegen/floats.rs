//! Guesses which operands of arithmetic are flonums, from what the whole unit puts in them.
//!
//! ```text
//! (define (scale s v) (* s (x v)))  (scale 2.0 (point 1.0 0.5))      both factors are flonums
//! ```
//!
//! Each variable, record field and procedure's result is a node, and what numbers it may hold flows
//! from node to node. Vectors that may be the same share the node of their elements.
//!
//! Sound:  a guess only decides which case is tested first, and is laid out in line.
//! Cost:   two walks, and a few visits of each edge.

use std::ops::BitOr;
use std::rc::Rc;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::datum::{Number, Shape};
use crate::ir::{Clause, Constant, Expr, Global, Item, Lambda, Primitive, Unit, Variable};
use crate::primitive::Family;
use crate::primitive::inlining::{Inlining, Numeric};

type Node = usize;

/// The sorts of value that a node may hold. Nothing that is known to be no number counts.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Sorts {
    float: bool,
    exact: bool,
    unknown: bool,
}

const NOTHING: Sorts = Sorts { float: false, exact: false, unknown: false };
const FLOAT: Sorts = Sorts { float: true, ..NOTHING };
const EXACT: Sorts = Sorts { exact: true, ..NOTHING };
const UNKNOWN: Sorts = Sorts { unknown: true, ..NOTHING };

impl BitOr for Sorts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            float: self.float | other.float,
            exact: self.exact | other.exact,
            unknown: self.unknown | other.unknown,
        }
    }
}

impl Sorts {
    /// Those of a sum or a product. One float makes it a float.
    fn combine(self, other: Self) -> Self {
        let may_be_exact = |sorts: Self| sorts.exact || sorts.unknown;
        let either = self | other;
        Self {
            float: either.float,
            exact: self.exact && other.exact,
            unknown: either.unknown && may_be_exact(self) && may_be_exact(other),
        }
    }
}

#[derive(Clone, Copy, Default)]
enum Rule {
    /// It holds what flows into it.
    #[default]
    Any,
    /// A field or an element. The unknown values that are stored there are taken to be like the rest.
    Stored,
    Arithmetic(Node, Node),
}

#[derive(Default)]
struct Facts {
    sorts: Sorts,
    rule: Rule,
    users: SmallVec<[Node; 2]>,
    /// Only for the representative of its vectors.
    elements: Option<Node>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Place {
    Local(Variable),
    Global(Global),
    Field(Box<Self>, i64),
    Result(*const Clause),
}

pub struct LikelyFloats {
    /// Sorted.
    operands: Vec<*const Expr>,
    /// The unit is a whole program, and only input could give it a float.
    pub are_absent: bool,
}

#[derive(Default)]
struct Flow<'a> {
    nodes: Vec<Facts>,
    vectors: UnionFind<Node>,
    places: FxHashMap<Place, Node>,
    procedures: FxHashMap<Place, &'a Lambda>,
    operands: Vec<(&'a Expr, Node)>,
}

impl LikelyFloats {
    pub fn of(unit: &Unit) -> Self {
        let items = || unit.support.iter().chain(&unit.body);
        let mut has_floats = false;
        for item in &unit.body {
            item.expr().walk(&mut |expr| has_floats |= origin(expr).float || is_division(expr));
        }
        if !has_floats {
            return Self { operands: Vec::new(), are_absent: unit.last_entries.is_some() };
        }
        let mut flow = Flow::default();
        for item in items() {
            if let Item::Define(global, Expr::Lambda(lambda)) = item {
                flow.procedures.insert(Place::Global(global.clone()), lambda);
            }
        }
        for item in items() {
            match item {
                Item::Define(_, Expr::Lambda(lambda)) => flow.procedure(lambda),
                Item::Define(global, expr) => flow.assign(Place::Global(global.clone()), expr),
                Item::Evaluate(expr) => _ = flow.value(expr),
            }
        }
        flow.spread();
        let likely = flow.operands.iter().filter(|&&(_, node)| flow.nodes[node].sorts == FLOAT);
        let mut likely: Vec<_> = likely.map(|&(operand, _)| &raw const *operand).collect();
        likely.sort_unstable();
        Self { operands: likely, are_absent: false }
    }

    pub fn is_likely(&self, operand: &Expr) -> bool {
        self.operands.binary_search(&(&raw const *operand)).is_ok()
    }
}

/// What an expression gives, whatever its parts are.
fn origin(expr: &Expr) -> Sorts {
    use Primitive::*;
    match expr {
        Expr::Constant(Constant::Integer(_)) => EXACT,
        Expr::Constant(Constant::Datum(datum)) => match datum.shape {
            Shape::Number(Number::Float(_)) => FLOAT,
            Shape::Number(_) => EXACT,
            _ => NOTHING,
        },
        Expr::Constant(_) | Expr::Primitive(_) => NOTHING,
        _ => match expr.as_primitive_call() {
            Some((Inexact | ExactToInexact | Sqrt | Exp | Log | Sin | Cos | Tan | Atan, _)) => {
                FLOAT
            }
            Some((Length | VectorLength | StringLength | CharToInteger | BytevectorU8Ref, _)) => {
                EXACT
            }
            Some((Exact | InexactToExact | Quotient | Remainder | Modulo | FixnumAdd, _)) => EXACT,
            Some((Cons | List, _)) => NOTHING,
            Some((other, _)) if matches!(other.inlining(), Some(Inlining::Predicate(_))) => NOTHING,
            _ => UNKNOWN,
        },
    }
}

/// Programs that divide mostly mean floats, even if they only read them.
fn is_division(expr: &Expr) -> bool {
    matches!(expr, Expr::Primitive(Primitive::Divide))
}

fn place(expr: &Expr) -> Option<Place> {
    match expr {
        Expr::Local(variable) => Some(Place::Local(variable.clone())),
        Expr::Global(global, _) => Some(Place::Global(global.clone())),
        _ => None,
    }
}

impl<'a> Flow<'a> {
    fn node(&mut self, sorts: Sorts, rule: Rule) -> Node {
        self.nodes.push(Facts { sorts, rule, ..Facts::default() });
        self.vectors.new_set()
    }

    fn at(&mut self, place: Place) -> Node {
        self.places.get(&place).copied().unwrap_or_else(|| {
            let rule = if let Place::Field(..) = place { Rule::Stored } else { Rule::Any };
            let node = self.node(NOTHING, rule);
            self.places.insert(place, node);
            node
        })
    }

    fn field(&mut self, of_type: &Expr, index: i64) -> Node {
        match place(of_type) {
            Some(of_type) => self.at(Place::Field(of_type.into(), index)),
            None => self.node(UNKNOWN, Rule::Any),
        }
    }

    fn elements(&mut self, vector: Node) -> Node {
        let vector = self.vectors.find_mut(vector);
        self.nodes[vector].elements.unwrap_or_else(|| {
            let node = self.node(NOTHING, Rule::Stored);
            *self.nodes[vector].elements.insert(node)
        })
    }

    fn flows(&mut self, from: Node, to: Node) {
        self.nodes[from].users.push(to);
        let mut same = Some([from, to]);
        while let Some([one, other]) =
            same.take().map(|pair| pair.map(|it| self.vectors.find_mut(it)))
        {
            if self.vectors.union(one, other) {
                let elements = [one, other].map(|it| self.nodes[it].elements);
                self.nodes[self.vectors.find_mut(one)].elements = elements[0].or(elements[1]);
                if let [Some(ones), Some(others)] = elements {
                    self.nodes[ones].users.push(others);
                    self.nodes[others].users.push(ones);
                    same = Some([ones, others]);
                }
            }
        }
    }

    fn assign(&mut self, place: Place, expr: &'a Expr) {
        let (from, to) = (self.value(expr), self.at(place));
        self.flows(from, to);
    }

    fn procedure(&mut self, lambda: &'a Lambda) {
        lambda.clauses.iter().for_each(|clause| self.assign(Place::Result(clause), &clause.body));
    }

    /// Nobody knows who calls it.
    fn escapes(&mut self, lambda: &Lambda) {
        for parameter in lambda.clauses.iter().flat_map(Clause::parameters) {
            let node = self.at(Place::Local(parameter.clone()));
            self.nodes[node].sorts.unknown = true;
        }
    }

    fn value(&mut self, expr: &'a Expr) -> Node {
        if let Some(place) = place(expr) {
            self.procedures.get(&place).copied().inspect(|lambda| self.escapes(lambda));
            return self.at(place);
        }
        match expr {
            Expr::SetLocal(variable, value) => self.assign(Place::Local(variable.clone()), value),
            Expr::SetGlobal(global, value, _) => self.assign(Place::Global(global.clone()), value),
            Expr::If(test, yes, no) => {
                let [_, yes, no] = [test, yes, no].map(|part| self.value(part));
                let either = self.node(NOTHING, Rule::Any);
                [yes, no].into_iter().for_each(|arm| self.flows(arm, either));
                return either;
            }
            Expr::Sequence(effects, last) => {
                effects.iter().for_each(|effect| _ = self.value(effect));
                return self.value(last);
            }
            Expr::Let(bindings, body) => {
                bindings
                    .iter()
                    .for_each(|(name, init)| self.assign(Place::Local(name.clone()), init));
                return self.value(body);
            }
            Expr::Fix(bindings, body) => {
                let named = |(name, lambda): &'a (Variable, Rc<Lambda>)| {
                    (Place::Local(name.clone()), &**lambda)
                };
                self.procedures.extend(bindings.iter().map(named));
                bindings.iter().for_each(|(_, lambda)| self.procedure(lambda));
                return self.value(body);
            }
            Expr::Lambda(lambda) => {
                self.escapes(lambda);
                self.procedure(lambda);
            }
            Expr::Call(callee, operands, _) => {
                if let Some(result) = self.call(callee, operands) {
                    return result;
                }
                if callee.never_returns() {
                    return self.node(NOTHING, Rule::Any);
                }
            }
            _ => expr.for_each_child(|child| _ = self.value(child)),
        }
        self.node(origin(expr), Rule::Any)
    }

    /// None if the operands do not say what the result is.
    fn call(&mut self, callee: &'a Expr, operands: &'a [Expr]) -> Option<Node> {
        let arguments: SmallVec<[Node; 4]> = operands.iter().map(|it| self.value(it)).collect();
        if let Expr::Primitive(primitive) = *callee {
            return self.primitive(primitive, operands, &arguments);
        }
        let Some(lambda) = place(callee).and_then(|name| self.procedures.get(&name).copied())
        else {
            self.value(callee);
            return None;
        };
        let clause = &lambda.clauses[lambda.clause_for(operands.len())?];
        for (parameter, &argument) in clause.required.iter().zip(&arguments) {
            let parameter = self.at(Place::Local(parameter.clone()));
            self.flows(argument, parameter);
        }
        Some(self.at(Place::Result(clause)))
    }

    fn primitive(
        &mut self,
        primitive: Primitive,
        operands: &'a [Expr],
        arguments: &[Node],
    ) -> Option<Node> {
        use Numeric::*;
        if matches!(primitive.family(), Family::Numbers(_)) {
            self.operands.extend(operands.iter().zip(arguments.iter().copied()));
        }
        let (stored, into): (&[Node], _) = match (primitive, operands, arguments) {
            (Primitive::Record, [of_type, ..], [_, values @ ..]) => {
                for (index, &value) in (0..).zip(values) {
                    let field = self.field(of_type, index);
                    self.flows(value, field);
                }
                return Some(self.node(NOTHING, Rule::Any));
            }
            (
                Primitive::RecordRef,
                [_, of_type, Expr::Constant(Constant::Integer(index)), _],
                _,
            ) => {
                return Some(self.field(of_type, *index));
            }
            (
                Primitive::RecordSet,
                [_, of_type, Expr::Constant(Constant::Integer(index)), ..],
                _,
            ) => {
                let field = self.field(of_type, *index);
                self.flows(arguments[3], field);
                return None;
            }
            (Primitive::VectorRef, _, &[vector, _]) => return Some(self.elements(vector)),
            (Primitive::VectorCopy | Primitive::Defined, _, &[same, ..]) => return Some(same),
            (Primitive::VectorSet, _, [vector, _, value @ ..]) => (value, *vector),
            (Primitive::MakeVector, _, [_, values @ ..]) | (Primitive::Vector, _, values) => {
                (values, self.node(NOTHING, Rule::Any))
            }
            _ => {
                let Inlining::Numeric(
                    Add | Subtract | Multiply | Divide | Square | Abs | Min | Max | Round(_),
                ) = primitive.inlining()?
                else {
                    return None;
                };
                return arguments.iter().copied().reduce(|left, right| {
                    let result = self.node(NOTHING, Rule::Arithmetic(left, right));
                    [left, right].into_iter().for_each(|term| self.nodes[term].users.push(result));
                    result
                });
            }
        };
        let elements = self.elements(into);
        stored.iter().for_each(|&value| self.flows(value, elements));
        Some(into)
    }

    fn spread(&mut self) {
        let mut changed: Vec<Node> = (0..self.nodes.len()).collect();
        while let Some(node) = changed.pop() {
            for index in 0..self.nodes[node].users.len() {
                let (user, sorts) = (self.nodes[node].users[index], self.nodes[node].sorts);
                let Facts { sorts: before, rule, .. } = self.nodes[user];
                self.nodes[user].sorts = before
                    | match rule {
                        Rule::Any => sorts,
                        Rule::Stored => Sorts { unknown: false, ..sorts },
                        Rule::Arithmetic(left, right) => {
                            self.nodes[left].sorts.combine(self.nodes[right].sorts)
                        }
                    };
                changed.extend((self.nodes[user].sorts != before).then_some(user));
            }
        }
    }
}
