//! What a runtime must know of an image that another has loaded.
//!
//! The loader makes an image's manifest when its code first crosses. Each parcel and each runtime with
//! that code holds the manifest, and the loader frees the code only once it is the last to.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use crate::image::executable::positions;
use crate::image::{Part, prepare_to_run};
use crate::runtime::Mutator;
use crate::runtime::globals::SlotFacts;

pub struct Manifest {
    pub code: Range<u64>,
    pub parts: Vec<Part>,
    /// The indices of the parts whose slots every runtime gets with the image's support.
    pub support: OnceLock<FxHashSet<u32>>,
    /// In order of number.
    slots: Vec<SlotFacts>,
    /// What it counts for against the limit on memory. None if it is never freed.
    mortal_bytes: Option<usize>,
    /// Packed, since sources and sites cannot be shared between threads.
    positions: Vec<u8>,
}

impl Manifest {
    /// The index of the part that holds this address.
    pub fn part_at(&self, address: u64) -> u32 {
        let offset = (address - self.code.start) as u32;
        self.parts.partition_point(|part| part.offset <= offset) as u32 - 1
    }

    pub fn is_operation(&self, code: u64) -> bool {
        self.parts[self.part_at(code) as usize].is_operation
    }

    /// For a slot that one of the parts reads.
    pub fn facts(&self, slot: u32) -> &SlotFacts {
        &self.slots[self.slots.partition_point(|facts| facts.number < slot)]
    }
}

/// The manifests that one runtime holds.
pub struct Catalog {
    pub is_loader: bool,
    /// By the address of their code.
    manifests: BTreeMap<u64, Arc<Manifest>>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self { is_loader: true, manifests: BTreeMap::new() }
    }
}

impl Catalog {
    /// The addresses of the images that the loader must keep for others.
    pub fn lent_images(&mut self) -> impl Iterator<Item = u64> {
        // Unlike a look at the count, `get_mut` orders the others' last use of the code before this.
        let manifests = self.is_loader.then_some(&mut self.manifests).into_iter().flatten();
        manifests.filter_map(|(&start, manifest)| Arc::get_mut(manifest).is_none().then_some(start))
    }

    pub fn remove(&mut self, start: u64) {
        self.manifests.remove(&start);
    }

    fn around(&self, address: u64) -> Option<&Arc<Manifest>> {
        let (_, manifest) = self.manifests.range(..=address).next_back()?;
        (address < manifest.code.end).then_some(manifest)
    }
}

impl Mutator {
    /// That of the image with the code of some closure or frame of this runtime.
    pub(super) fn manifest_of(&mut self, address: u64) -> &Arc<Manifest> {
        if self.catalog.around(address).is_none() {
            let manifest = self.make_manifest(address);
            self.catalog.manifests.insert(manifest.code.start, manifest.into());
        }
        self.catalog.around(address).expect("it has been made")
    }

    fn make_manifest(&self, address: u64) -> Manifest {
        let (image, code) = self.positions.image_before(address).expect("the code has been loaded");
        let mortal = self.mortal_images.slots_of(code.start);
        let read = image.parts.iter().flat_map(|part| &part.slots);
        let mut slots = Vec::from_iter(read.chain(mortal.unwrap_or_default()).copied());
        slots.sort_unstable();
        slots.dedup();
        Manifest {
            code,
            parts: image.parts.clone(),
            support: OnceLock::new(),
            slots: slots.into_iter().map(|slot| self.globals.facts(slot)).collect(),
            mortal_bytes: mortal.map(|_| image.bytes()),
            positions: positions::pack(image),
        }
    }

    /// Makes an image known to this runtime, unless it is already. Its slots must exist.
    pub(super) fn link(&mut self, manifest: &Arc<Manifest>) {
        let code = manifest.code.clone();
        if self.catalog.manifests.contains_key(&code.start) {
            return;
        }
        self.catalog.manifests.insert(code.start, manifest.clone());
        if let Some(bytes) = manifest.mortal_bytes {
            self.mortal_images.add(
                code.clone(),
                self.globals.add_foreign_user(&manifest.slots),
                bytes,
            );
            self.heap.add_outside(bytes);
        }
        let manifest = manifest.clone();
        let unpack = move || positions::unpack(&manifest.positions).expect("`pack` wrote them");
        self.positions.add(code, unpack);
        prepare_to_run();
    }
}
