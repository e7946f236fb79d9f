//! Copying values from one runtime to another that runs the same program.
//!
//! A [`Parcel`] belongs to no heap and no thread. How it travels is up to `workers`, or to the host.
//!
//! | File | Job |
//! | --- | --- |
//! | `copier` | Objects and frames, out of one heap and into another. |
//! | `passage` | Which objects are copied, which stay the same object, and which cannot cross. |
//! | `route` | How one that cannot was reached. |
//! | `parcel` | The slots that the code of the copies reads, and their values in turn. |
//! | `manifest` | What a runtime must know of code that another has loaded. |
//! | `support` | Segue's own definitions, which each runtime evaluates for itself. |
//! | `census` | The large variables that every runtime has already. |
//!
//! One runtime, the *loader*, has the compiler and loads all the code. A slot has the same number in
//! every runtime, but in the others it is undefined until some code that reads it arrives.

mod census;
mod copier;
mod manifest;
mod parcel;
mod passage;
mod route;
mod support;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use census::Census;
pub use census::Membership;
pub use copier::Numbers;
pub use manifest::Catalog;
pub use parcel::{Cargo, Parcel};
pub use passage::{Portable, Rules};
use support::Support;
pub use support::Supports;

use super::Mutator;
use super::program::Program;

/// What the runtimes of one program share beside its code.
#[derive(Default)]
pub struct Commons {
    supports: Mutex<Vec<Arc<Support>>>,
    census: Arc<Census>,
}

/// Lets a new runtime run the program of another.
pub struct Invitation {
    program: Arc<Program>,
    membership: Membership,
}

impl Mutator {
    pub fn invite(&self) -> Invitation {
        Invitation::to(self.program.clone())
    }

    /// For a new runtime, in place of loading anything.
    pub fn accept(&mut self, Invitation { program, membership }: Invitation) {
        /// Its multiples are spread as evenly as can be, however many there are.
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        static ACCEPTED: AtomicU64 = AtomicU64::new(1);
        (self.program, self.membership) = (program, Some(membership));
        self.catalog.is_loader = false;
        // Frames hold readings of this clock, which must not pass for those of another runtime.
        let start = ACCEPTED.fetch_add(1, Relaxed).wrapping_mul(GOLDEN_RATIO);
        self.context.capture_clock.set(start >> 5);
        self.heap.issue_hashes_from((start >> 32) as u32);
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }
}

impl Invitation {
    pub fn to(program: Arc<Program>) -> Self {
        Self { membership: Membership::new(&program.commons.census), program }
    }
}
