//! Frees the code that can never run again.
//!
//! An image lives while a closure or a frame leads into it. It keeps the slots that it mentions,
//! whose values may lead into other images. So a major collection goes back and forth between
//! objects and images until neither gives anything new.
//!
//! The image of a whole program is not listed here, and lasts as long as its runtime. Only the
//! runtime that has loaded an image frees its code, and not while another holds its manifest.

use std::collections::BTreeMap;

use super::Tracer;
use super::crossing::Catalog;
use super::globals::Globals;
use super::positions::Positions;
use super::program::Program;

#[derive(Default)]
pub struct MortalImages {
    /// By the address of their code.
    images: BTreeMap<u64, MortalImage>,
    /// How many have been freed.
    pub freed: u64,
}

struct MortalImage {
    end: u64,
    slots: Box<[u32]>,
    /// What it counts for against the limit on memory.
    bytes: usize,
    is_marked: bool,
}

impl MortalImages {
    pub fn add(&mut self, code: std::ops::Range<u64>, slots: Box<[u32]>, bytes: usize) {
        self.images
            .insert(code.start, MortalImage { end: code.end, slots, bytes, is_marked: false });
    }

    /// The slots of an image that may be freed, if the image may be.
    pub fn slots_of(&self, start: u64) -> Option<&[u32]> {
        self.images.get(&start).map(|image| &*image.slots)
    }

    /// Finishes marking, once every other root has been traced.
    pub fn mark(&mut self, globals: &Globals, catalog: &mut Catalog, tracer: &mut Tracer<'_>) {
        let mut lent = catalog.lent_images();
        while let Some(address) = lent.next().or_else(|| tracer.next_code()) {
            if let Some((_, image)) = self.images.range_mut(..=address).next_back()
                && address < image.end
                && !std::mem::replace(&mut image.is_marked, true)
            {
                image.slots.iter().for_each(|&number| tracer.slot(globals.slot(number)));
                tracer.count_outside(image.bytes);
            }
        }
    }

    /// Frees the images that have not been marked, and the slots that only they used.
    pub fn sweep(
        &mut self,
        program: &Program,
        positions: &mut Positions,
        globals: &mut Globals,
        catalog: &mut Catalog,
    ) {
        self.images.retain(|&start, image| {
            if !image.is_marked {
                if catalog.is_loader {
                    program.remove(start..image.end);
                }
                catalog.remove(start);
                positions.remove(start);
                globals.remove_user(&image.slots);
                self.freed += 1;
            }
            std::mem::take(&mut image.is_marked)
        });
        globals.sweep(catalog.is_loader);
    }
}
