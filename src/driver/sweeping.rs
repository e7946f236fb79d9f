//! Keeps the compiler's state in step with the code that is still alive, and says what it weighs.

use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use super::{Compiler, try_with_deep_stack};
use crate::datum::Source;
use crate::image::Image;
use crate::ir::Global;
use crate::runtime::{Globals, Mutator};

#[derive(Default)]
pub struct Holdings {
    /// The texts that loaded code points into. Many images may share one, so they are counted here.
    sources: FxHashMap<*const Source, Weak<Source>>,
    /// The size of the names, macros and definitions that the last sweep kept.
    bytes: usize,
    /// The expander's changes and the freed images, as counted at the last sweep.
    swept_at: (u64, u64),
    /// A program that has never used `eval` has nothing to sweep.
    is_needed: bool,
}

impl Compiler {
    pub(super) fn note_sources(&self, mutator: &mut Mutator, image: &Image) {
        let mut holdings = self.holdings.borrow_mut();
        let sites = image.sites.iter().flat_map(|(_, site)| site.chain()).map(|site| site.span());
        let spans = sites.chain(image.procedures.iter().flat_map(|procedure| &procedure.span));
        for source in spans.map(|span| &span.source).filter(|source| !source.builtin) {
            holdings.sources.entry(Rc::as_ptr(source)).or_insert_with(|| {
                mutator.heap.add_outside(source.text.len());
                Rc::downgrade(source)
            });
        }
    }

    pub(super) fn expect_garbage(&self) {
        self.holdings.borrow_mut().is_needed = true;
    }

    /// Gives the size of what is kept.
    pub(super) fn sweep(&self, globals: &Globals, images_freed: u64) -> usize {
        let mut holdings = self.holdings.borrow_mut();
        let now = (self.expander.borrow_mut().changes(self.is_loading.get()), images_freed);
        // If there is no stack to drop them on, the definitions wait for the next collection.
        if holdings.is_needed
            && holdings.swept_at != now
            && let Ok(bytes) = try_with_deep_stack(|| self.forget_definitions(globals))
        {
            (holdings.bytes, holdings.swept_at) = (bytes, now);
        }
        holdings.sources.retain(|_, source| source.strong_count() > 0);
        let sources = holdings.sources.values().filter_map(Weak::upgrade);
        holdings.bytes + sources.map(|source| source.text.len()).sum::<usize>()
    }

    fn forget_definitions(&self, globals: &Globals) -> usize {
        let (mut expander, mut slots) = (self.expander.borrow_mut(), self.slots.borrow_mut());
        let is_used = |global: &Global| {
            self.interpreter.is_some()
                || slots.of_global(global).is_some_and(|slot| globals.is_used(slot))
        };
        let kept = expander.sweep(self.is_loading.get(), is_used);
        self.unbound.borrow_mut().retain(|_, global| expander.is_unbound(global));
        let bytes = kept.bytes + self.optimizer.borrow_mut().keep_only(kept.globals);
        slots.forget_dropped_literals();
        bytes
    }
}
