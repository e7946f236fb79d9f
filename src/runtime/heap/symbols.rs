//! The names of symbols. A symbol is an immediate index into this table. A major collection frees
//! those that it does not meet, and their indices are used again.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::runtime::SymbolId;

impl SymbolId {
    /// The label that `scheme/core/` gives the wrappers that are continuations. Every table starts
    /// with it, and keeps it.
    pub const CONTINUATION: Self = Self(0);
}

/// What the tables take for a symbol, beside the bytes of its name.
const ENTRY_BYTES: usize = 96;

#[derive(Debug)]
pub struct Symbols {
    /// Each name with its hash. None where the symbol has been freed.
    entries: Vec<Option<(Rc<str>, u32)>>,
    ids: FxHashMap<Rc<str>, SymbolId>,
    free: Vec<SymbolId>,
    bytes: usize,
}

impl Default for Symbols {
    fn default() -> Self {
        let (entries, ids, free) = Default::default();
        let mut symbols = Self { entries, ids, free, bytes: 0 };
        symbols.intern("continuation");
        symbols
    }
}

impl Symbols {
    pub(super) fn intern(&mut self, name: &str) -> SymbolId {
        if let Some(&id) = self.ids.get(name) {
            return id;
        }
        let id = self.free.pop().unwrap_or_else(|| {
            self.entries.push(None);
            SymbolId(self.entries.len() as u32 - 1)
        });
        let (hash, name) = (FxBuildHasher.hash_one(name) as u32, Rc::<str>::from(name));
        self.bytes += name.len() + ENTRY_BYTES;
        self.entries[id.0 as usize] = Some((name.clone(), hash));
        self.ids.insert(name, id);
        id
    }

    pub fn reserve(&mut self, count: usize) {
        self.ids.reserve(count);
    }

    #[inline]
    fn entry(&self, symbol: SymbolId) -> &(Rc<str>, u32) {
        self.entries[symbol.0 as usize].as_ref().expect("only unreachable symbols are freed")
    }

    pub fn name(&self, symbol: SymbolId) -> &str {
        &self.entry(symbol).0
    }

    /// For use while the heap is borrowed to allocate.
    pub fn shared_name(&self, symbol: SymbolId) -> Rc<str> {
        self.entry(symbol).0.clone()
    }

    /// It depends on the name alone, since a program may keep a hash for longer than its symbol.
    #[inline]
    pub fn hash(&self, symbol: SymbolId) -> u32 {
        self.entry(symbol).1
    }

    pub fn contains(&self, index: u64) -> bool {
        self.entries.get(index as usize).is_some_and(Option::is_some)
    }

    /// Every index is less than this.
    pub fn capacity(&self) -> usize {
        self.entries.len()
    }

    /// About how much memory the table takes, which counts against the heap's limit.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn sweep(&mut self, are_live: &[bool]) {
        let entries = self.entries.iter_mut().zip(are_live).enumerate();
        for (index, (entry, is_live)) in entries.skip(1).rev() {
            if let Some((name, _)) = entry.take_if(|_| !is_live) {
                self.bytes -= name.len() + ENTRY_BYTES;
                self.ids.remove(&name);
                self.free.push(SymbolId(index as u32));
            }
        }
    }
}
