//! The continuation: a list of marks, and an immutable list of frames above each.
//!
//! ```text
//!   frames -> [node][environment][depth][older] -> ... -> 0
//!   mark ---> [tag][payload][cache][depth][frames][previous] -> ... -> [#t] ... [0]
//!                                             `-> the frames that the mark returns to
//! ```
//!
//! Frames know nothing of what lies under their mark, so a slice simply shares them. A frame has the
//! shape of a closure, with its node for the code, so that the runtime can tell what it will use.

use std::iter::successors;

use super::environment::Environment;
use super::program::NodeId;
use crate::runtime::{Contents, Heap, Slot, Tracer, Value};

#[derive(Clone, Copy)]
pub struct Frames(pub Value);

#[derive(Clone, Copy)]
pub struct Mark(pub Value);

#[derive(Clone, Copy)]
pub enum MarkField {
    Tag,
    Payload,
    Cache,
    /// How many frames and marks there are from this one down.
    Depth,
    Frames,
    Previous,
}

#[derive(Clone, Copy)]
pub struct Continuation {
    /// Those above the top mark.
    pub frames: Frames,
    pub mark: Mark,
}

fn object<const N: usize>(heap: &mut Heap, fields: [Value; N]) -> Value {
    heap.vector(fields.into_iter()).expect("only a large object can be refused")
}

fn number(slot: &Slot) -> usize {
    slot.get().as_fixnum().expect("depths are fixnums") as usize
}

impl Frames {
    pub fn none() -> Self {
        Self(0.into())
    }

    fn fields(&self) -> Option<(NodeId, &[Slot; 3])> {
        self.0.as_procedure().and_then(|(node, fields)| Some((node, fields.try_into().ok()?)))
    }

    fn depth(self) -> usize {
        self.fields().map_or(0, |(_, [_, depth, _])| number(depth))
    }

    pub fn push(self, heap: &mut Heap, node: NodeId, environment: Environment) -> Self {
        Self(heap.procedure(node, &[environment.0, (self.depth() + 1).into(), self.0]))
    }

    /// The newest frame, and the others.
    pub fn pop(self) -> Option<(NodeId, Environment, Self)> {
        let (node, [environment, _, older]) = self.fields()?;
        Some((node, Environment(environment.get()), Self(older.get())))
    }

    /// Innermost first.
    pub fn nodes(self) -> impl Iterator<Item = NodeId> {
        successors(self.pop(), |&(_, _, older)| older.pop()).map(|(node, ..)| node)
    }
}

impl Mark {
    pub fn slot(&self, field: MarkField) -> &Slot {
        &self.0.as_vector().expect("the library passes only real marks")[field as usize]
    }

    pub fn get(self, field: MarkField) -> Value {
        self.slot(field).get()
    }

    /// What is left when this mark and all above it are cut. The oldest mark has nothing below.
    pub fn below(self) -> Option<Continuation> {
        let (frames, previous) = (self.get(MarkField::Frames), self.get(MarkField::Previous));
        previous
            .is_pointer()
            .then_some(Continuation { frames: Frames(frames), mark: Self(previous) })
    }

    /// Changes the mark, and gives what is left when all above it is replaced too.
    pub fn replaced(self, heap: &mut Heap, contents: Contents) -> Continuation {
        heap.store(self.slot(MarkField::Tag), contents.tag);
        heap.store(self.slot(MarkField::Payload), contents.payload);
        heap.store(self.slot(MarkField::Cache), Value::NULL);
        Continuation { frames: Frames(contents.frames), mark: self }
    }
}

impl Continuation {
    /// Holds only the oldest mark, which looks like the base of a stack segment.
    pub fn empty(heap: &mut Heap) -> Self {
        let zero = 0.into();
        let oldest = object(heap, [Value::TRUE, zero, Value::NULL, zero, zero, zero]);
        Self { frames: Frames::none(), mark: Mark(oldest) }
    }

    /// How many frames and marks it holds.
    pub fn depth(self) -> usize {
        self.frames.depth() + number(self.mark.slot(MarkField::Depth))
    }

    /// With a new mark, and these frames above that.
    pub fn marked(self, heap: &mut Heap, tag: Value, payload: Value, frames: Frames) -> Self {
        let depth = (self.depth() + 1).into();
        let mark = object(heap, [tag, payload, Value::NULL, depth, self.frames.0, self.mark.0]);
        Self { frames, mark: Mark(mark) }
    }

    /// As `marked`, but a top mark with nothing above it serves if it has this tag, or if the tag
    /// is #f and so only joins frames.
    pub fn merged(self, heap: &mut Heap, tag: Value, payload: Value, frames: Frames) -> Self {
        let top = self.mark.get(MarkField::Tag);
        match self.frames.pop() {
            None if tag == Value::FALSE && top != Value::TRUE => Self { frames, ..self },
            None if top == tag => {
                self.mark.replaced(heap, Contents { tag, payload, frames: frames.0 })
            }
            _ => self.marked(heap, tag, payload, frames),
        }
    }

    pub fn contents(self) -> Contents {
        let [tag, payload] = [MarkField::Tag, MarkField::Payload].map(|field| self.mark.get(field));
        Contents { tag, payload, frames: self.frames.0 }
    }

    /// What is left after a return through the newest mark, which may be one of a bundle.
    pub fn popped(self, heap: &mut Heap) -> Option<Self> {
        let in_bundle = self.contents().popped().map(|rest| self.mark.replaced(heap, rest));
        in_bundle.or_else(|| self.mark.below())
    }

    /// The node of every frame, innermost first.
    pub fn nodes(self) -> impl Iterator<Item = NodeId> {
        successors(Some(self), |inner| inner.mark.below())
            .flat_map(|each| each.contents().unbundled())
            .flat_map(|mark| Frames(mark.frames).nodes())
    }

    pub fn trace(&mut self, tracer: &mut Tracer<'_>) {
        tracer.value(&mut self.frames.0);
        tracer.value(&mut self.mark.0);
    }
}
