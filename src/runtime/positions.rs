//! The names and source positions of code, for messages and backtraces.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::stack::Frame;
use crate::datum::{Site, Span, Symbol};
use crate::image::{Image, Procedure};
use crate::layout::Arity;

/// An executable's positions are decoded only if something asks for one.
type LazyImage = LazyCell<Image, Box<dyn FnOnce() -> Image>>;

#[derive(Default)]
pub struct Positions {
    /// By the address of their code. Only their procedures and sites are left.
    images: BTreeMap<u64, LazyImage>,
    /// An interpreted procedure has an index into this where its code's address would be.
    interpreted: Vec<Procedure>,
}

impl Positions {
    pub(super) fn add(&mut self, address: u64, image: impl FnOnce() -> Image + 'static) {
        self.images.insert(address, LazyCell::new(Box::new(image)));
    }

    pub(super) fn remove(&mut self, address: u64) {
        self.images.remove(&address);
    }

    /// Returns the number that stands for the code of its closures.
    pub fn add_interpreted(
        &mut self,
        name: Option<Symbol>,
        span: Option<Span>,
        arities: Vec<Arity>,
    ) -> usize {
        self.interpreted.push(Procedure { offset: 0, name, span, arities });
        self.interpreted.len() - 1
    }

    pub(super) fn is_interpreted(&self, code: u64) -> bool {
        code < self.interpreted.len() as u64
    }

    fn image_at(&self, address: u64) -> Option<(&Image, u32)> {
        let (base, image) = self.images.range(..=address).next_back()?;
        Some((image, (address - base) as u32))
    }

    /// The procedure whose closures have this as their code.
    pub(super) fn procedure(&self, code: u64) -> Option<&Procedure> {
        self.interpreted
            .get(code as usize)
            .or_else(|| self.image_at(code).and_then(|(image, offset)| image.procedure_at(offset)))
    }

    pub(super) fn site_at(&self, return_address: u64) -> Option<&Site> {
        self.image_at(return_address).and_then(|(image, offset)| image.site_at(offset))
    }

    /// The calls that these frames wait for.
    pub(super) fn sites(&self, frames: impl Iterator<Item = Frame>) -> impl Iterator<Item = &Site> {
        // A deep stack is mostly one frame over and over.
        let mut last = (0, None);
        frames.filter_map(move |frame| {
            if last.0 != frame.return_address() {
                last = (frame.return_address(), self.site_at(frame.return_address()));
            }
            last.1
        })
    }
}
