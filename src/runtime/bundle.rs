//! Bundles, as Rust sees them. `scheme/core/slices.scm` makes them.

use std::iter::successors;

use super::{Slot, Value};
use crate::layout::object::CONTENTS;
use crate::layout::stack::{BUNDLE_TAG, NODE_FRAMES, NODE_NEXT, NODE_PAYLOAD, NODE_TAG};

/// A mark in a bundle, other than the oldest.
#[derive(Clone, Copy)]
pub struct Node(pub Value);

/// What a mark holds.
#[derive(Clone, Copy)]
pub struct Contents {
    pub tag: Value,
    pub payload: Value,
    pub frames: Value,
}

const _: () = assert!(Node::BUNDLE_TAG.word() == BUNDLE_TAG);

impl Node {
    pub const BUNDLE_TAG: Value = Value::UNDEFINED;

    pub fn slot(&self, field: usize) -> &Slot {
        &self.0.as_vector().expect("the library passes only real nodes")[field - CONTENTS]
    }
}

impl Contents {
    fn node(self) -> Option<Node> {
        (self.tag == Node::BUNDLE_TAG).then_some(Node(self.payload))
    }

    /// What a bundle holds once its newest mark has been popped. `None` for any other mark.
    pub fn popped(self) -> Option<Self> {
        let node = self.node()?;
        let [next, frames] = [NODE_NEXT, NODE_FRAMES].map(|field| node.slot(field).get());
        Some(match next.as_procedure() {
            Some((_, [tag, payload, _])) => Self { tag: tag.get(), payload: payload.get(), frames },
            _ => Self { payload: next, frames, ..self },
        })
    }

    /// Each mark that this one stands for, with the captured frames above it, newest first.
    pub fn unbundled(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |each| each.popped()).map(|each| {
            each.node().map_or(each, |node| {
                let [tag, payload] = [NODE_TAG, NODE_PAYLOAD].map(|field| node.slot(field).get());
                Self { tag, payload, ..each }
            })
        })
    }
}
