//! Code as the machine runs it: nodes that are numbered, so that a frame can name one by a fixnum.
//!
//! A node waits for at most one other, so a frame is just that node and its environment. Operands
//! that are already evaluated wait in the environment, as variables with no name.
//!
//! ```text
//! (f (g) x)     =>     Push(f, Push(Push(g, Call 0), Push(x, Call 2)))
//! ```

use rustc_hash::FxHashMap;

use crate::datum::Site;
use crate::ir::{Global, Primitive};
use crate::runtime::{Mutator, Value};

pub type NodeId = usize;

pub enum Node {
    /// A global, a constant or a primitive.
    Slot(usize),
    /// A variable, by how many entries of the environment are newer.
    Local(usize),
    /// The number of a procedure, and the variables that it closes over, oldest first.
    Closure(usize, Vec<usize>),
    /// Evaluates the node, and then does something with its value.
    After(NodeId, Sequel),
    /// Turns this many values, the newest in the environment, into variables for the node.
    Bind(usize, NodeId),
    /// The procedure and its arguments are the newest values. A call with a site keeps a frame,
    /// which only backtraces need; one without is a tail call.
    Call { arguments: usize, site: Option<Site> },
    /// Calls the pause hook if that is due, and then evaluates the node.
    Poll(NodeId),
}

#[derive(Clone, Copy)]
pub enum Sequel {
    /// This and `Pack` take any number of values. The others take one.
    Discard(NodeId),
    Pack,
    Push(NodeId),
    Branch(NodeId, NodeId),
    SetLocal(usize),
    SetSlot(usize),
}

pub struct Clause {
    pub required: usize,
    pub has_rest: bool,
    pub body: NodeId,
}

#[derive(Default)]
pub struct Program {
    pub nodes: Vec<Node>,
    /// Roots of the collector.
    pub slots: Vec<Value>,
    /// By the number that the runtime gave each procedure.
    pub procedures: FxHashMap<usize, Vec<Clause>>,
    globals: FxHashMap<Global, usize>,
    primitives: FxHashMap<Primitive, usize>,
}

impl Program {
    pub fn add_node(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn add_slot(&mut self, value: Value) -> usize {
        self.slots.push(value);
        self.slots.len() - 1
    }

    /// The slot of a global.
    pub fn global(&mut self, global: &Global) -> usize {
        self.globals.get(global).copied().unwrap_or_else(|| {
            let slot = self.add_slot(Value::UNDEFINED);
            self.globals.insert(global.clone(), slot);
            slot
        })
    }

    /// The slot of the one object that stands for a primitive.
    pub fn primitive(&mut self, mutator: &mut Mutator, primitive: Primitive) -> usize {
        self.primitives.get(&primitive).copied().unwrap_or_else(|| {
            let slot = self.add_slot(mutator.primitive(primitive));
            self.primitives.insert(primitive, slot);
            slot
        })
    }

    /// The calls that frames of these nodes wait for.
    pub fn sites(&self, nodes: impl Iterator<Item = NodeId>) -> impl Iterator<Item = &Site> {
        nodes.filter_map(|node| match &self.nodes[node] {
            Node::Call { site, .. } => site.as_ref(),
            _ => None,
        })
    }
}

impl Clause {
    pub fn accepts(&self, count: usize) -> bool {
        if self.has_rest { count >= self.required } else { count == self.required }
    }
}
