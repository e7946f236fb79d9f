//! Environments: Scheme lists, newest entry first, that are never changed.
//!
//! An entry is an operand that waits for its call, or the location of a variable. Every variable
//! has a location, so the interpreter need not trust anyone about which are assigned.

use crate::runtime::{Heap, Pair, Value};

#[derive(Clone, Copy)]
pub struct Environment(pub Value);

fn pair(value: Value) -> Pair {
    value.as_pair().expect("`resolve` counted the entries, and locations are pairs")
}

impl Environment {
    pub const EMPTY: Self = Self(Value::NULL);

    pub fn push(self, heap: &mut Heap, entry: Value) -> Self {
        Self(heap.cons(entry, self.0))
    }

    /// Adds a variable with a fresh location.
    pub fn bind(self, heap: &mut Heap, value: Value) -> Self {
        let location = heap.cons(value, Value::NULL);
        self.push(heap, location)
    }

    /// Moves the newest `count` entries into `values`, oldest first, and gives what is left.
    pub fn pop_into(mut self, count: usize, values: &mut Vec<Value>) -> Self {
        values.clear();
        for _ in 0..count {
            values.push(pair(self.0).car());
            self.0 = pair(self.0).cdr();
        }
        values.reverse();
        self
    }

    fn entry(self, index: usize) -> Value {
        pair((0..index).fold(self.0, |rest, _| pair(rest).cdr())).car()
    }

    /// The variable's value is the car.
    pub fn location(self, index: usize) -> Pair {
        pair(self.entry(index))
    }

    /// An environment that shares these variables, and keeps no others alive.
    pub fn select(self, heap: &mut Heap, indices: &[usize]) -> Self {
        indices.iter().fold(Self::EMPTY, |chosen, &index| chosen.push(heap, self.entry(index)))
    }
}
