//! `eqv?` and `equal?`, and hashes that agree with them.
//!
//! `equal?` follows Adams and Dybvig, "Efficient nondestructive equality checking for trees and
//! graphs" (2008). It alternates long spells of plain comparison with short ones that record which
//! objects it has assumed equal, so trees cost little more than a walk and cycles still end.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::Function;
use super::arguments::{boolean, chain, same_text};
use crate::layout::object::Kind;
use crate::primitive::family::Equivalence;
use crate::runtime::{Heap, Value};

pub const fn definition(primitive: Equivalence) -> Function {
    match primitive {
        Equivalence::IsBoolean => |_, args| Ok(args[0].as_boolean().is_some().into()),
        Equivalence::BooleanEqual => |_, args| chain(args.iter().copied(), boolean, PartialEq::eq),
        Equivalence::IsEqv => |_, args| Ok(eqv(args[0], args[1]).into()),
        Equivalence::IsEqual => |_, args| Ok(equal(args[0], args[1]).into()),
        Equivalence::EqvHash => {
            |mutator, args| Ok(Digest::of(&mut mutator.heap, args[0], Digest::identity))
        }
        Equivalence::EqualHash => {
            |mutator, args| Ok(Digest::of(&mut mutator.heap, args[0], Digest::contents))
        }
    }
}

/// How many elements `equal?` compares in a plain spell.
const PLAIN_SPELL: isize = 2000;
/// How many new assumptions in a row end a recording spell.
const RECORDING_SPELL: isize = 20;

/// A hash looks at no more objects than this, and no deeper, so that it ends on a cycle.
const HASHED_OBJECTS: usize = 4096;
const HASHED_DEPTH: usize = 32;

/// Numbers have one representation each, so their words tell.
fn eqv(a: Value, b: Value) -> bool {
    a == b
        || match a.kind() {
            Some(Kind::Flonum) => flonum_bits(a) == flonum_bits(b),
            Some(Kind::Bignum) => a.as_raw_words(Kind::Bignum) == b.as_raw_words(Kind::Bignum),
            Some(kind @ (Kind::Ratio | Kind::Complex)) => (a.as_slots(kind).zip(b.as_slots(kind)))
                .is_some_and(|(a, b)| a.iter().zip(b).all(|(a, b)| eqv(a.get(), b.get()))),
            _ => false,
        }
}

/// All NaNs count as one: which of them an operation gives depends on the processor.
fn flonum_bits(value: Value) -> Option<u64> {
    value.as_flonum().map(|flonum| if flonum.is_nan() { f64::NAN } else { flonum }.to_bits())
}

/// What `equal?` has yet to compare.
enum Pending {
    Values(Value, Value),
    /// Those of two vectors of one length, from this index on.
    Elements(Value, Value, usize),
}

fn equal(mut a: Value, mut b: Value) -> bool {
    let mut assumptions = Assumptions { fuel: PLAIN_SPELL, parents: FxHashMap::default() };
    let mut pending = Vec::new();
    loop {
        if a == b {
            // Nothing inside can differ.
        } else if let (Some(x), Some(y)) = (a.as_pair(), b.as_pair()) {
            if assumptions.must_compare(a, b, 1) {
                if x.car() == y.car() {
                    (a, b) = (x.cdr(), y.cdr());
                    continue;
                }
                if x.cdr() != y.cdr() && (x.car().is_pointer() || x.car().as_flonum().is_some()) {
                    pending.push(Pending::Values(x.cdr(), y.cdr()));
                }
                (a, b) = (x.car(), y.car());
                continue;
            }
        } else if let (Some(x), Some(y)) = (a.as_vector(), b.as_vector()) {
            if x.len() != y.len() {
                return false;
            }
            if !x.is_empty() && assumptions.must_compare(a, b, x.len()) {
                pending.push(Pending::Elements(a, b, 0));
            }
        } else if !equal_leaves(a, b) {
            return false;
        }
        let Some(next) = take_next(&mut pending) else { return true };
        (a, b) = next;
    }
}

/// Skips the elements that are the same object.
#[inline]
fn take_next(pending: &mut Vec<Pending>) -> Option<(Value, Value)> {
    loop {
        let (a, b, start) = match pending.pop()? {
            Pending::Values(a, b) => return Some((a, b)),
            Pending::Elements(a, b, start) => (a, b, start),
        };
        let [x, y] = [&a, &b].map(|vector| vector.as_vector().unwrap_or_default());
        if let Some(index) = (start..x.len()).find(|&index| x[index].get() != y[index].get()) {
            if index + 1 < x.len() {
                pending.push(Pending::Elements(a, b, index + 1));
            }
            return Some((x[index].get(), y[index].get()));
        }
    }
}

fn equal_leaves(a: Value, b: Value) -> bool {
    match a.kind() {
        Some(Kind::String) => {
            a.as_string().zip(b.as_string()).is_some_and(|(a, b)| same_text(a, b))
        }
        Some(Kind::Bytevector) => a.as_bytevector() == b.as_bytevector(),
        _ => eqv(a, b),
    }
}

/// Classes of objects that are equal unless some comparison still to come says otherwise.
struct Assumptions {
    /// Positive in a plain spell. A recording spell counts on down from zero.
    fuel: isize,
    /// A union-find forest, in which a root has no entry.
    parents: FxHashMap<u64, u64>,
}

impl Assumptions {
    #[inline]
    fn must_compare(&mut self, a: Value, b: Value, elements: usize) -> bool {
        if self.fuel > 0 {
            self.fuel = (self.fuel - elements as isize).max(0);
            return true;
        }
        self.unite(a, b)
    }

    /// Whether the two were in different classes.
    fn unite(&mut self, a: Value, b: Value) -> bool {
        let (a, b) = (self.root(a.word()), self.root(b.word()));
        if a == b {
            self.fuel = 0;
            return false;
        }
        self.parents.insert(a, b);
        self.fuel = if self.fuel > -RECORDING_SPELL { self.fuel - 1 } else { PLAIN_SPELL };
        true
    }

    fn root(&mut self, mut object: u64) -> u64 {
        while let Some(&parent) = self.parents.get(&object) {
            let Some(&grandparent) = self.parents.get(&parent) else { return parent };
            self.parents.insert(object, grandparent);
            object = grandparent;
        }
        object
    }
}

/// A hash in the making. Its limits count the unfolded tree, so equal graphs hash alike.
struct Digest<'a> {
    heap: &'a mut Heap,
    hasher: FxHasher,
    /// The low bits of the last identity. They are added unmixed, so that consecutive integers, and
    /// objects that were hashed in a row, share a table's cache lines.
    nearby: usize,
    objects: usize,
    depth: usize,
}

impl<'a> Digest<'a> {
    #[inline]
    fn of(heap: &'a mut Heap, value: Value, add: impl Fn(&mut Self, Value)) -> Value {
        let mut digest =
            Self { heap, hasher: FxHasher::default(), nearby: 0, objects: 0, depth: 0 };
        add(&mut digest, value);
        // Tables index by the low bits, so fold a wide product to make every bit count in them.
        let product = u128::from(digest.hasher.finish()) * 0x9e37_79b9_7f4a_7c15;
        ((((product >> 64) as usize ^ product as usize) >> 5) + digest.nearby).into()
    }

    fn identity(&mut self, value: Value) {
        if let Some(bits) = flonum_bits(value) {
            bits.hash(&mut self.hasher);
        } else if let Some(words) = value.as_raw_words(Kind::Bignum) {
            words.iter().for_each(|word| word.hash(&mut self.hasher));
        } else if let Some(parts) = value.as_slots(Kind::Ratio).or(value.as_slots(Kind::Complex)) {
            parts.iter().for_each(|part| self.identity(part.get()));
        } else {
            let identity = self.heap.identity_hash(value);
            (self.nearby, identity / 64).hash(&mut self.hasher);
            self.nearby = identity % 64;
        }
    }

    fn contents(&mut self, mut value: Value) {
        while let Some(pair) = value.as_pair() {
            // Marks the pair, so that the same leaves in another shape hash differently.
            self.hasher.write_u8(1);
            if !self.element(pair.car()) {
                return;
            }
            value = pair.cdr();
        }
        if let Some(slots) = value.as_vector() {
            slots.len().hash(&mut self.hasher);
            slots.iter().all(|slot| self.element(slot.get()));
        } else if let Some(characters) = value.as_string() {
            let (twos, last) = characters.as_chunks();
            for [first, second] in twos {
                self.hasher.write_u64(u64::from(first.get()) | u64::from(second.get()) << 32);
            }
            last.iter().for_each(|character| character.get().hash(&mut self.hasher));
            characters.len().hash(&mut self.hasher);
        } else if let Some(bytes) = value.as_bytevector() {
            bytes.iter().for_each(|byte| byte.get().hash(&mut self.hasher));
            bytes.len().hash(&mut self.hasher);
        } else {
            self.identity(value);
        }
    }

    /// Adds an element of a list or a vector, and returns whether there is room for more.
    fn element(&mut self, value: Value) -> bool {
        self.objects += 1;
        if self.depth < HASHED_DEPTH && self.objects < HASHED_OBJECTS {
            self.depth += 1;
            self.contents(value);
            self.depth -= 1;
        }
        self.objects < HASHED_OBJECTS
    }
}
