//! A set of the identities of objects.

use rustc_hash::FxHashMap;

const WORDS: usize = 4;
/// How many consecutive identities share an entry. No two objects are closer than 8.
const SPAN: usize = WORDS * 64 * 8;

/// Identities are addresses, so one bit for each takes a small part of the room that the objects do.
#[derive(Default)]
pub struct Identities(FxHashMap<usize, [u64; WORDS]>);

fn word_and_bit(identity: usize) -> (usize, u64) {
    let index = identity % SPAN / 8;
    (index / 64, 1 << (index % 64))
}

impl Identities {
    #[inline]
    pub fn contains(&self, identity: usize) -> bool {
        let (word, bit) = word_and_bit(identity);
        self.0.get(&(identity / SPAN)).is_some_and(|words| words[word] & bit != 0)
    }

    /// Gives whether it is new.
    pub fn insert(&mut self, identity: usize) -> bool {
        let (word, bit) = word_and_bit(identity);
        let word = &mut self.0.entry(identity / SPAN).or_default()[word];
        std::mem::replace(word, *word | bit) & bit == 0
    }
}
