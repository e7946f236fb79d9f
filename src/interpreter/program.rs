//! Code as the machine runs it: nodes that are numbered, so that a frame can name one.
//!
//! A node waits for at most one other, so a frame is just that node and its environment. Operands
//! that are already evaluated wait in the environment, as variables with no name.
//!
//! ```text
//! (f (g) x)     =>     Push(f, Push(Push(g, Call 0), Push(x, Call 2)))
//! ```

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::runtime::{FIRST_INTERPRETED, Value, lock};

/// Stands where compiled code has an address. Its low bits are an index into the nodes of its unit.
pub type NodeId = u64;

const INDEX_BITS: u32 = 32;

pub enum Node {
    /// A value that means the same in every runtime.
    Immediate(Value),
    /// A global, a literal or a primitive.
    Slot(u32),
    /// A variable, by how many entries of the environment are newer.
    Local(usize),
    /// The code of closures. It is never evaluated.
    Procedure(Vec<Clause>),
    /// A procedure, and the variables that it closes over, oldest first.
    Closure(NodeId, Vec<usize>),
    /// Evaluates the node, and then does something with its value.
    After(NodeId, Sequel),
    /// Turns this many values, the newest in the environment, into variables for the node.
    Bind(usize, NodeId),
    /// The procedure and its arguments are the newest values. A call that is no tail call keeps a
    /// frame, which only backtraces need.
    Call { arguments: usize, keeps_frame: bool },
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
    SetSlot(u32),
}

pub struct Clause {
    pub required: usize,
    pub has_rest: bool,
    pub body: NodeId,
}

/// The nodes of each unit, for the machines on all threads.
#[derive(Default)]
pub struct SharedCode(Mutex<Vec<Arc<[Node]>>>);

impl SharedCode {
    fn units(&self) -> MutexGuard<'_, Vec<Arc<[Node]>>> {
        lock(&self.0)
    }

    /// The numbers that the nodes of the next unit may have.
    pub fn next_numbers(&self) -> Range<NodeId> {
        let start = FIRST_INTERPRETED + ((self.units().len() as u64) << INDEX_BITS);
        start..start + u64::from(u32::MAX)
    }

    pub fn add(&self, nodes: Vec<Node>) {
        self.units().push(nodes.into());
    }
}

/// The units that one machine has met, so that a step takes no lock.
pub struct Code<'a> {
    shared: &'a SharedCode,
    units: Vec<Arc<[Node]>>,
}

impl<'a> Code<'a> {
    pub fn new(shared: &'a SharedCode) -> Self {
        Self { shared, units: Vec::new() }
    }

    /// All the nodes of the unit that has this one.
    #[inline]
    pub fn unit_of(&mut self, node: NodeId) -> &[Node] {
        let unit = ((node - FIRST_INTERPRETED) >> INDEX_BITS) as usize;
        if unit >= self.units.len() {
            self.units.extend_from_slice(&self.shared.units()[self.units.len()..]);
        }
        &self.units[unit]
    }

    #[inline]
    pub fn node(&mut self, node: NodeId) -> &Node {
        &self.unit_of(node)[index(node)]
    }
}

/// Where a node is among those of its unit.
pub fn index(node: NodeId) -> usize {
    node as u32 as usize
}

impl Node {
    /// The nodes that may run because this one does.
    pub fn successors(&self) -> Vec<NodeId> {
        match *self {
            Self::Immediate(_) | Self::Slot(_) | Self::Local(_) | Self::Call { .. } => Vec::new(),
            Self::Procedure(ref clauses) => clauses.iter().map(|clause| clause.body).collect(),
            Self::Closure(next, _) | Self::Bind(_, next) | Self::Poll(next) => vec![next],
            Self::After(first, Sequel::Discard(next) | Sequel::Push(next)) => vec![first, next],
            Self::After(first, Sequel::Branch(yes, no)) => vec![first, yes, no],
            Self::After(first, _) => vec![first],
        }
    }
}

impl Clause {
    pub fn accepts(&self, count: usize) -> bool {
        if self.has_rest { count >= self.required } else { count == self.required }
    }
}
