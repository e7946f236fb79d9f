//! Numbers for `eq?` hashing, which stay the same when their objects move.
//!
//! Young and old objects are held apart, so a minor collection visits only the young.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Heap;
use crate::layout::word::TAG_BITS;
use crate::runtime::Value;

/// Objects this close together share an entry, so a run of them misses the cache once.
const BLOCK_BYTES: u64 = 1024;

/// For each block, a sorted list of its objects: each object's tagged address as an offset into the
/// block, and the object's number.
#[derive(Default)]
struct Table(FxHashMap<u64, SmallVec<[(u16, u32); 2]>>);

#[derive(Default)]
pub struct Identities {
    young: Table,
    old: Table,
    issued: u32,
}

#[inline]
fn block_and_offset(object: Value) -> (u64, u16) {
    (object.word() / BLOCK_BYTES, (object.word() % BLOCK_BYTES) as u16)
}

impl Table {
    #[inline]
    fn get(&self, object: Value) -> Option<u32> {
        let (block, offset) = block_and_offset(object);
        let entries = self.0.get(&block)?;
        entries.binary_search_by_key(&offset, |entry| entry.0).ok().map(|index| entries[index].1)
    }

    fn get_or_insert(&mut self, object: Value, fresh: impl FnOnce() -> u32) -> u32 {
        let (block, offset) = block_and_offset(object);
        let entries = self.0.entry(block).or_default();
        let index =
            entries.binary_search_by_key(&offset, |entry| entry.0).unwrap_or_else(|index| {
                entries.insert(index, (offset, fresh()));
                index
            });
        entries[index].1
    }
}

impl Identities {
    /// `moved` gives an object's new place, or none if it died.
    pub fn update(&mut self, major: bool, moved: impl Fn(Value) -> Option<Value>) {
        let mut arrivals = Vec::new();
        let table = if major { &mut self.old } else { &mut self.young };
        table.0.retain(|block, entries| {
            entries.retain(|&mut (offset, number)| {
                // SAFETY: the word was a value until this pass, whose old memory is still mapped.
                let object = unsafe { Value::from_word(block * BLOCK_BYTES + u64::from(offset)) };
                let now = moved(object);
                arrivals.extend(now.filter(|&now| now != object).map(|now| (now, number)));
                now == Some(object)
            });
            !entries.is_empty()
        });
        table.0.shrink_to(4 * table.0.len());
        arrivals
            .into_iter()
            .for_each(|(object, number)| _ = self.old.get_or_insert(object, || number));
    }
}

impl Heap {
    /// Consecutive for consecutive integers, and for objects that are first asked about in a row.
    pub fn identity_hash(&mut self, value: Value) -> usize {
        if let Some(symbol) = value.as_symbol() {
            return self.symbols.hash(symbol) as usize;
        } else if !value.is_pointer() {
            return value.word().rotate_right(TAG_BITS) as usize;
        }
        let Identities { young, old, issued } = &mut self.identities;
        let table = if self.nursery.spans(value.word()) { young } else { old };
        table.get_or_insert(value, || {
            *issued = issued.wrapping_add(1);
            *issued
        }) as usize
    }

    /// The hash of an object, if anything has asked for it.
    #[inline]
    pub fn known_hash(&self, object: Value) -> Option<u32> {
        let Identities { young, old, .. } = &self.identities;
        if self.nursery.spans(object.word()) { young.get(object) } else { old.get(object) }
    }

    /// Gives a copy the hash of its original, so that a table in which it is a key stays right.
    pub fn set_hash(&mut self, object: Value, hash: u32) {
        let Identities { young, old, .. } = &mut self.identities;
        let table = if self.nursery.spans(object.word()) { young } else { old };
        table.get_or_insert(object, || hash);
    }

    /// So that the objects of several heaps seldom have the same hashes when they meet.
    pub fn issue_hashes_from(&mut self, first: u32) {
        self.identities.issued = first;
    }
}
