//! The names and source positions of code, for messages and backtraces.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;

use super::stack::Frame;
use crate::datum::Site;
use crate::image::{Image, Procedure};

/// An executable's positions are decoded only if something asks for one.
type LazyImage = LazyCell<Image, Box<dyn FnOnce() -> Image>>;

#[derive(Default)]
pub struct Positions {
    /// By the address of their code, each with where that ends. Only their procedures, sites and parts
    /// are left.
    images: BTreeMap<u64, (u64, LazyImage)>,
}

impl Positions {
    pub(super) fn add(&mut self, code: Range<u64>, image: impl FnOnce() -> Image + 'static) {
        self.images.insert(code.start, (code.end, LazyCell::new(Box::new(image))));
    }

    pub(super) fn remove(&mut self, address: u64) {
        self.images.remove(&address);
    }

    /// The last image that starts no later than this address, and its code.
    pub(super) fn image_before(&self, address: u64) -> Option<(&Image, Range<u64>)> {
        let (&start, (end, image)) = self.images.range(..=address).next_back()?;
        Some((image, start..*end))
    }

    /// The procedure whose closures have this as their code.
    pub(super) fn procedure(&self, address: u64) -> Option<&Procedure> {
        let (image, code) = self.image_before(address)?;
        image.procedure_at((address - code.start) as u32)
    }

    pub fn site_at(&self, return_address: u64) -> Option<&Site> {
        let (image, code) = self.image_before(return_address)?;
        image.site_at((return_address - code.start) as u32)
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
