//! Turns recursive definitions into `Let`, `Fix` and as few assignments as possible.
//!
//! ```text
//! (define (f) x) (define x (g)) (f)   =>   (let ((x (g))) (fix ((f (lambda () x))) (f)))
//! ```
//!
//! Steps keep their order, except procedures: making one has no effect, so it waits until another
//! step needs it. A variable that is still mentioned before its definition starts as `Undefined`
//! and is assigned, and those early references check it. Compare Ghuloum and Dybvig, "Fixing
//! Letrec (reloaded)".

use std::mem;
use std::rc::Rc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::budget::with_stack;
use crate::datum::{Datum, Shape, Site};
use crate::ir::{Constant, Expr, Lambda, Variable};

/// More groups of procedures than this share one `Fix`, to keep the tree shallow.
const MOST_GROUPS: usize = 200;

/// A definition, or an expression if it has no variable.
pub struct Step {
    pub variable: Option<Variable>,
    pub expr: Expr,
    pub mentions: Vec<Mention>,
}

/// A use of the variable that `step` defines.
pub struct Mention {
    pub step: usize,
    pub site: Site,
}

impl Step {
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
    /// Any other step that has yet to run.
    Ahead,
    /// Ahead, but its variable is bound already, to `Undefined`.
    Declared,
    Done,
}

struct Arrangement {
    steps: Vec<Step>,
    states: Vec<State>,
    layers: Vec<Layer>,
}

/// As `letrec*` does: runs `steps` in order, and then `last`.
pub fn arrange(steps: Vec<Step>, last: Expr) -> Expr {
    let mut arrangement = Arrangement::new(steps);
    for index in 0..arrangement.steps.len() {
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
pub fn arrange_at_once(steps: Vec<Step>, last: Expr) -> Expr {
    if !steps.iter().any(|step| step.expr.may_return_twice()) {
        return arrange(steps, last);
    }
    let mut arrangement = Arrangement::new(steps);
    let is_value = |index: &usize| arrangement.states[*index] == State::Ahead;
    let values: Vec<usize> = (0..arrangement.steps.len()).filter(is_value).collect();
    values.iter().for_each(|&index| arrangement.declare(index));
    let (mut assignments, mut early) = (Vec::new(), 0);
    for &index in &values {
        if !arrangement.steps[index].mentions.is_empty() {
            assignments[early..].iter().cloned().for_each(|each| arrangement.effect(each));
            early = assignments.len();
        }
        arrangement.prepare_for(index);
        let (variable, value) = arrangement.take(index);
        let variable = variable.expect("each step of a `letrec` is a definition");
        let held = Variable::new(variable.name().clone());
        arrangement.layers.push(Layer::Let(vec![(held.clone(), value)]));
        assignments.push(Expr::SetLocal(variable, Box::new(Expr::Local(held))));
    }
    values.iter().for_each(|&index| arrangement.states[index] = State::Done);
    arrangement.layers.push(Layer::Effects(assignments));
    arrangement.finish(last)
}

impl Arrangement {
    fn new(steps: Vec<Step>) -> Self {
        let state = |step: &Step| if step.is_procedure() { State::Waiting } else { State::Ahead };
        Self { states: steps.iter().map(state).collect(), steps, layers: Vec::new() }
    }

    /// Places a step that is no procedure, after all that it needs.
    fn run(&mut self, index: usize) {
        self.prepare_for(index);
        let (variable, expr) = self.take(index);
        match (variable, mem::replace(&mut self.states[index], State::Done)) {
            (Some(variable), State::Declared) => self.effect(Expr::SetLocal(variable, expr.into())),
            (Some(variable), _) => self.layers.push(Layer::Let(vec![(variable, expr)])),
            (None, _) => self.effect(expr),
        }
    }

    /// Places the procedures that a step can reach, and declares the variables.
    fn prepare_for(&mut self, index: usize) {
        let mut needed = vec![index];
        let mut visited = 0;
        while let Some(&user) = needed.get(visited) {
            visited += 1;
            for at in 0..self.steps[user].mentions.len() {
                let step = self.steps[user].mentions[at].step;
                match self.states[step] {
                    State::Waiting => {
                        self.states[step] = State::Done;
                        needed.push(step);
                    }
                    State::Ahead => self.declare(step),
                    State::Declared | State::Done => {}
                }
            }
        }
        self.place_procedures(&needed[1..]);
    }

    fn declare(&mut self, index: usize) {
        self.states[index] = State::Declared;
        let variable = self.steps[index].variable.clone().expect("only variables are mentioned");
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
        let mentioned = |index: usize| self.steps[index].mentions.iter().map(|each| each.step);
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

    /// Takes a step's code, with checks on the variables that have no value yet.
    fn take(&mut self, index: usize) -> (Option<Variable>, Expr) {
        let mut expr = mem::replace(&mut self.steps[index].expr, Expr::UNSPECIFIED);
        let mut early = FxHashMap::default();
        for Mention { step, site } in &self.steps[index].mentions {
            if let (State::Declared, Some(variable)) =
                (self.states[*step], &self.steps[*step].variable)
            {
                early.entry(variable).or_insert(site);
            }
        }
        if !early.is_empty() {
            check_references(&mut expr, &early);
        }
        (self.steps[index].variable.clone(), expr)
    }

    fn finish(mut self, last: Expr) -> Expr {
        let waiting = |index: &usize| self.states[*index] == State::Waiting;
        let waiting: Vec<usize> = (0..self.steps.len()).filter(waiting).collect();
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
    let check = |expr: &mut Expr| with_stack(|| check_references(expr, early));
    let check_lambda = |lambda: &mut Rc<Lambda>| {
        Rc::make_mut(lambda).clauses.iter_mut().for_each(|clause| check(&mut clause.body));
    };
    match expr {
        Expr::Local(variable) => {
            if let Some(&site) = early.get(variable) {
                let (shape, span) = (Shape::Symbol(variable.name().clone()), site.span().clone());
                let name = Expr::Constant(Constant::of(Datum { shape, span }));
                *expr = Expr::primitive_call("%defined", vec![expr.clone(), name], site.clone());
            }
        }
        Expr::Constant(_) | Expr::Global(..) | Expr::Primitive(_) => {}
        Expr::SetLocal(_, value) | Expr::SetGlobal(_, value, _) | Expr::Pack(value) => check(value),
        Expr::If(test, yes, no) => [test, yes, no].into_iter().for_each(|child| check(child)),
        Expr::Sequence(many, one) | Expr::Call(one, many, _) => {
            many.iter_mut().chain([&mut **one]).for_each(check);
        }
        Expr::Lambda(lambda) => check_lambda(lambda),
        Expr::Let(bindings, body) => {
            bindings.iter_mut().map(|(_, init)| init).chain([&mut **body]).for_each(check);
        }
        Expr::Fix(bindings, body) => {
            bindings.iter_mut().for_each(|(_, lambda)| check_lambda(lambda));
            check(body);
        }
    }
}
