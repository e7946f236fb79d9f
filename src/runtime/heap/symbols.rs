//! The names of symbols. A symbol is an immediate index into this table, and is never freed.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::runtime::SymbolId;

impl SymbolId {
    /// The label that `scheme/core/` gives the wrappers that are continuations. Every table starts
    /// with it.
    pub const CONTINUATION: Self = Self(0);
}

#[derive(Debug)]
pub struct Symbols {
    names: Vec<Rc<str>>,
    ids: FxHashMap<Rc<str>, SymbolId>,
    bytes: usize,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols = Self { names: Vec::new(), ids: FxHashMap::default(), bytes: 0 };
        symbols.intern("continuation");
        symbols
    }
}

impl Symbols {
    pub fn intern(&mut self, name: &str) -> SymbolId {
        if let Some(&id) = self.ids.get(name) {
            return id;
        }
        let (id, name) = (SymbolId(self.names.len() as u32), Rc::<str>::from(name));
        self.bytes += name.len() + 4 * size_of::<Rc<str>>();
        self.names.push(name.clone());
        self.ids.insert(name, id);
        id
    }

    pub fn name(&self, symbol: SymbolId) -> &str {
        &self.names[symbol.0 as usize]
    }

    /// For use while the heap is borrowed to allocate.
    pub fn shared_name(&self, symbol: SymbolId) -> Rc<str> {
        self.names[symbol.0 as usize].clone()
    }

    /// About how much memory the table takes, which counts against the heap's limit.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}
