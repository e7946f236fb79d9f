//! Turns recursive definitions into `Let`, `Fix` and as few assignments as possible.
//!
//! ```text
//! (define (f) x) (define x (g)) (f)   =>   (let ((x (g))) (fix ((f (lambda () x))) (f)))
//! ```
//!
//! Statements keep their order, except procedures: making one has no effect, so it waits until another
//! statement needs it. A variable that is still mentioned before its definition starts as `Undefined`
//! and is assigned, and those early references check it. Compare Ghuloum and Dybvig, "Fixing
//! Letrec (reloaded)".

use std::mem;
use std::rc::Rc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::budget::with_stack;
use crate::datum::{Datum, Shape, Site};
use crate::ir::{Constant, Expr, Lambda, Primitive, Variable};

/// More groups of procedures than this share one `Fix`, to keep the tree shallow.
const MOST_GROUPS: usize = 200;

/// A definition, or an expression if it has no variable.
pub struct Statement {
    pub variable: Option<Variable>,
    pub expr: Expr,
    pub mentions: Vec<Mention>,
}

/// A use of the variable that `statement` defines.
pub struct Mention {
    pub statement: usize,
    pub site: Site,
}

impl Statement {
    fn is_procedure(&self) -> bool {
        let fixed = self.variable.as_ref().is_some_and(|variable| !variable.is_assigned());
        fixed && matches!(self.expr, Expr::Lambda(_))
    }
}

enum Layer {
    Let(Vec<(Variable, Expr)>),
    Fix(Vec<(Variable, Rc<Lambda>)>),
    Effects(Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// A procedure that nothing has needed yet.
    Waiting,
    /// Any other statement that has yet to run.
    Ahead,
    /// Ahead, but its variable is bound already, to `Undefined`.
    Declared,
    Done,
}

struct Arrangement {
    statements: Vec<Statement>,
    states: Vec<State>,
    layers: Vec<Layer>,
}

/// As `letrec*` does: runs `statements` in order, and then `last`.
pub fn arrange(statements: Vec<Statement>, last: Expr) -> Expr {
    let mut arrangement = Arrangement::new(statements);
    for index in 0..arrangement.statements.len() {
        if matches!(arrangement.states[index], State::Ahead | State::Declared) {
            arrangement.run(index);
        }
    }
    arrangement.finish(last)
}

/// As `letrec` does: makes the locations, computes all the values, and then assigns them. Only a
/// value that returns twice can tell that from `letrec*`.
///
/// R7RS forbids a value to use the earlier variables, but programs do. So one that is mentioned
/// also gets its value straight away.
pub fn arrange_at_once(statements: Vec<Statement>, last: Expr) -> Expr {
    if !statements.iter().any(|statement| statement.expr.may_return_twice()) {
        return arrange(statements, last);
    }
    let mut arrangement = Arrangement::new(statements);
    let is_value = |index: &usize| arrangement.states[*index] == State::Ahead;
    let values: Vec<usize> = (0..arrangement.statements.len()).filter(is_value).collect();
    values.iter().for_each(|&index| arrangement.declare(index));
    let (mut assignments, mut early) = (Vec::new(), 0);
    for &index in &values {
        if !arrangement.statements[index].mentions.is_empty() {
            assignments[early..].iter().cloned().for_each(|each| arrangement.effect(each));
            early = assignments.len();
        }
        arrangement.prepare_for(index);
        let (variable, value) = arrangement.take(index);
        let variable = variable.expect("each statement of a `letrec` is a definition");
        let held = Variable::new(variable.name().clone());
        arrangement.layers.push(Layer::Let(vec![(held.clone(), value)]));
        assignments.push(Expr::SetLocal(variable, Box::new(Expr::Local(held))));
    }
    values.iter().for_each(|&index| arrangement.states[index] = State::Done);
    arrangement.layers.push(Layer::Effects(assignments));
    arrangement.finish(last)
}

impl Arrangement {
    fn new(statements: Vec<Statement>) -> Self {
        let state = |statement: &Statement| {
            if statement.is_procedure() { State::Waiting } else { State::Ahead }
        };
        Self { states: statements.iter().map(state).collect(), statements, layers: Vec::new() }
    }

    /// Places a statement that is no procedure, after all that it needs.
    fn run(&mut self, index: usize) {
        self.prepare_for(index);
        let (variable, expr) = self.take(index);
        match (variable, mem::replace(&mut self.states[index], State::Done)) {
            (Some(variable), State::Declared) => self.effect(Expr::SetLocal(variable, expr.into())),
            (Some(variable), _) => self.layers.push(Layer::Let(vec![(variable, expr)])),
            (None, _) => self.effect(expr),
        }
    }

    /// Places the procedures that a statement can reach, and declares the variables.
    fn prepare_for(&mut self, index: usize) {
        let mut needed = vec![index];
        let mut visited = 0;
        while let Some(&user) = needed.get(visited) {
            visited += 1;
            for at in 0..self.statements[user].mentions.len() {
                let statement = self.statements[user].mentions[at].statement;
                match self.states[statement] {
                    State::Waiting => {
                        self.states[statement] = State::Done;
                        needed.push(statement);
                    }
                    State::Ahead => self.declare(statement),
                    State::Declared | State::Done => {}
                }
            }
        }
        self.place_procedures(&needed[1..]);
    }

    fn declare(&mut self, index: usize) {
        self.states[index] = State::Declared;
        let variable =
            self.statements[index].variable.clone().expect("only variables are mentioned");
        variable.mark_assigned();
        let binding = (variable, Expr::Constant(Constant::Undefined));
        match self.layers.last_mut() {
            Some(Layer::Let(bindings)) if is_undefined(&bindings[0].1) => bindings.push(binding),
            _ => self.layers.push(Layer::Let(vec![binding])),
        }
    }

    fn effect(&mut self, expr: Expr) {
        match self.layers.last_mut() {
            Some(Layer::Effects(effects)) => effects.push(expr),
            _ => self.layers.push(Layer::Effects(vec![expr])),
        }
    }

    fn place_procedures(&mut self, procedures: &[usize]) {
        let mentioned =
            |index: usize| self.statements[index].mentions.iter().map(|each| each.statement);
        let mut groups = recursive_groups(procedures, mentioned);
        if groups.len() > MOST_GROUPS {
            groups = vec![groups.concat()];
        }
        for group in groups {
            let bindings = group.into_iter().map(|index| match self.take(index) {
                (Some(variable), Expr::Lambda(lambda)) => (variable, lambda),
                _ => unreachable!("only procedures wait"),
            });
            let layer = Layer::Fix(bindings.collect());
            self.layers.push(layer);
        }
    }

    /// Takes a statement's code, with checks on the variables that have no value yet.
    fn take(&mut self, index: usize) -> (Option<Variable>, Expr) {
        let mut expr = mem::replace(&mut self.statements[index].expr, Expr::UNSPECIFIED);
        let mut early = FxHashMap::default();
        for Mention { statement, site } in &self.statements[index].mentions {
            if let (State::Declared, Some(variable)) =
                (self.states[*statement], &self.statements[*statement].variable)
            {
                early.entry(variable).or_insert(site);
            }
        }
        if !early.is_empty() {
            check_references(&mut expr, &early);
        }
        (self.statements[index].variable.clone(), expr)
    }

    fn finish(mut self, last: Expr) -> Expr {
        let waiting = |index: &usize| self.states[*index] == State::Waiting;
        let waiting: Vec<usize> = (0..self.statements.len()).filter(waiting).collect();
        self.place_procedures(&waiting);
        self.layers.into_iter().rfold(last, |body, layer| match layer {
            Layer::Let(bindings) => Expr::Let(bindings, Box::new(body)),
            Layer::Fix(bindings) => Expr::Fix(bindings, Box::new(body)),
            Layer::Effects(effects) => Expr::Sequence(effects, Box::new(body)),
        })
    }
}

fn is_undefined(expr: &Expr) -> bool {
    matches!(expr, Expr::Constant(Constant::Undefined))
}

/// The strongly connected components among `nodes`, each after those that it uses.
pub fn recursive_groups<Uses: Iterator<Item = usize>>(
    nodes: &[usize],
    uses: impl Fn(usize) -> Uses,
) -> Vec<Vec<usize>> {
    if nodes.len() <= 1 {
        return nodes.iter().map(|&node| vec![node]).collect();
    }
    let mut graph = DiGraph::<usize, ()>::new();
    // The search finds independent components from the last node to the first.
    let indices: FxHashMap<usize, NodeIndex> =
        nodes.iter().rev().map(|&node| (node, graph.add_node(node))).collect();
    for node in nodes {
        for used in uses(*node).filter_map(|used| indices.get(&used)) {
            graph.add_edge(indices[node], *used, ());
        }
    }
    let members = |component: Vec<NodeIndex>| {
        let mut members: Vec<usize> = component.into_iter().map(|index| graph[index]).collect();
        members.sort_unstable();
        members
    };
    kosaraju_scc(&graph).into_iter().map(members).collect()
}

/// Wraps each reference to an `early` variable as `(%defined x 'x)`.
fn check_references(expr: &mut Expr, early: &FxHashMap<&Variable, &Site>) {
    match expr {
        Expr::Local(variable) => {
            if let Some(&site) = early.get(variable) {
                let (shape, span) = (Shape::Symbol(variable.name().clone()), site.span().clone());
                let name = Expr::Constant(Constant::of(Datum { shape, span }));
                *expr = Expr::primitive_call(
                    Primitive::Defined,
                    vec![expr.clone(), name],
                    site.clone(),
                );
            }
        }
        _ => expr.for_each_child_mut(|child| with_stack(|| check_references(child, early))),
    }
}
