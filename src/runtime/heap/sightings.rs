//! What marking meets that has no mark bit: symbols, code and frozen literals.

use rustc_hash::FxHashSet;

use crate::runtime::SymbolId;

/// Most closures and frames share their code with a recent one, so few addresses reach the set.
const RECENT: usize = 256;

pub struct Sightings {
    /// For each symbol, whether it has been met.
    pub symbols: Vec<bool>,
    /// The addresses of code that have yet to be followed.
    pub code: Vec<u64>,
    /// Where the frozen literals start that have been met.
    pub literals: FxHashSet<u64>,
    pub outside_bytes: usize,
    seen_code: FxHashSet<u64>,
    recent_code: [u64; RECENT],
}

impl Sightings {
    pub fn new(symbols: usize) -> Self {
        let (code, literals, seen_code) = Default::default();
        let symbols = vec![false; symbols];
        Self { symbols, code, literals, outside_bytes: 0, seen_code, recent_code: [0; RECENT] }
    }

    #[inline(always)]
    pub fn symbol(&mut self, symbol: SymbolId) {
        self.symbols[symbol.0 as usize] = true;
    }

    #[inline(always)]
    pub fn code(&mut self, address: u64) {
        let recent = &mut self.recent_code[(address ^ address >> 6) as usize % RECENT];
        if std::mem::replace(recent, address) != address {
            self.rare_code(address);
        }
    }

    #[inline(never)]
    fn rare_code(&mut self, address: u64) {
        if self.seen_code.insert(address) {
            self.code.push(address);
        }
    }
}
