//! `eqv?` and `equal?`, and hashes that agree with them.
//!
//! `equal?` follows Adams and Dybvig, "Efficient nondestructive equality checking for trees and
//! graphs" (2008). It alternates long spells of plain comparison with short ones that record which
//! objects it has assumed equal, so trees cost little more than a walk and cycles still end.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::arguments::{boolean, chain, same_text};
use super::pace::{Pace, STRIDE, strides};
use super::{Function, Outcome};
use crate::layout::object::Kind;
use crate::primitive::family::Equivalence;
use crate::runtime::{Failure, Heap, Mutator, Value};

pub const fn definition(primitive: Equivalence) -> Function {
    match primitive {
        Equivalence::IsBoolean => |_, args| Ok(args[0].as_boolean().is_some().into()),
        Equivalence::BooleanEqual => |_, args| chain(args.iter().copied(), boolean, PartialEq::eq),
        Equivalence::IsEqv => |_, args| Ok(eqv(args[0], args[1]).into()),
        Equivalence::IsEqual => |mutator, args| Ok(equal(mutator, args[0], args[1])?.into()),
        Equivalence::EqvHash => |mutator, args| Digest::of(mutator, args[0], Digest::identity),
        Equivalence::EqualHash => |mutator, args| Digest::of(mutator, args[0], Digest::contents),
    }
}

/// How many elements `equal?` compares in a plain spell.
const PLAIN_SPELL: isize = 2000;
/// How many new assumptions in a row end a recording spell.
const RECORDING_SPELL: isize = 20;

/// What one assumption counts for between polls. It stands for its share of a plain spell too.
const RECORDING_COST: usize = (PLAIN_SPELL / RECORDING_SPELL) as usize;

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

fn equal(mutator: &Mutator, mut a: Value, mut b: Value) -> Result<bool, Failure> {
    let mut assumptions = Assumptions { fuel: PLAIN_SPELL, parents: FxHashMap::default() };
    let (mut pending, mut pace) = (Vec::new(), Pace::new(&mutator.interrupts));
    // On a cycle, each plain spell may leave its own copy of the same comparisons pending. So with
    // this many, there are no more plain spells.
    let most_pending = mutator.limits.max_memory / 64;
    let mut must_compare = |a, b, elements, waiting: usize, pace: &mut Pace<'_>| {
        if assumptions.is_in_plain_spell(elements) {
            return Ok(true);
        } else if waiting > most_pending {
            assumptions.fuel = 0;
        }
        pace.spend(RECORDING_COST).map(|()| assumptions.unite(a, b))
    };
    loop {
        if a == b {
            // Nothing inside can differ.
        } else if let (Some(x), Some(y)) = (a.as_pair(), b.as_pair()) {
            if must_compare(a, b, 1, pending.len(), &mut pace)? {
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
                return Ok(false);
            }
            if !x.is_empty() && must_compare(a, b, x.len(), pending.len(), &mut pace)? {
                pending.push(Pending::Elements(a, b, 0));
            }
        } else if !equal_leaves(a, b, &mut pace)? {
            return Ok(false);
        }
        let Some(next) = take_next(&mut pending, &mut pace)? else { return Ok(true) };
        (a, b) = next;
    }
}

/// Skips the elements that are the same object.
#[inline]
fn take_next(
    pending: &mut Vec<Pending>,
    pace: &mut Pace<'_>,
) -> Result<Option<(Value, Value)>, Failure> {
    loop {
        let (a, b, start) = match pending.pop() {
            None => return Ok(None),
            Some(Pending::Values(a, b)) => return Ok(Some((a, b))),
            Some(Pending::Elements(a, b, start)) => (a, b, start),
        };
        let [x, y] = [&a, &b].map(|vector| vector.as_vector().unwrap_or_default());
        let end = x.len().min(start + STRIDE);
        let found = (start..end).find(|&index| x[index].get() != y[index].get());
        let next = found.map_or(end, |index| index + 1);
        pace.spend(next - start)?;
        if next < x.len() {
            pending.push(Pending::Elements(a, b, next));
        }
        if let Some(index) = found {
            return Ok(Some((x[index].get(), y[index].get())));
        }
    }
}

fn equal_leaves(a: Value, b: Value, pace: &mut Pace<'_>) -> Result<bool, Failure> {
    if let Some((a, b)) = a.as_string().zip(b.as_string()) {
        same_elements(a, b, pace, same_text)
    } else if let Some((a, b)) = a.as_bytevector().zip(b.as_bytevector()) {
        same_elements(a, b, pace, PartialEq::eq)
    } else {
        pace.spend(words_of_number(a)).map(|()| eqv(a, b))
    }
}

#[inline]
fn same_elements<T>(
    mut a: &[T],
    mut b: &[T],
    pace: &mut Pace<'_>,
    same: impl Fn(&[T], &[T]) -> bool,
) -> Result<bool, Failure> {
    while a.len() > STRIDE && a.len() == b.len() && same(&a[..STRIDE], &b[..STRIDE]) {
        pace.spend(STRIDE)?;
        (a, b) = (&a[STRIDE..], &b[STRIDE..]);
    }
    pace.spend(a.len()).map(|()| same(a, b))
}

fn words_of_number(value: Value) -> usize {
    match value.as_slots(Kind::Ratio).or(value.as_slots(Kind::Complex)) {
        Some(parts) => parts.iter().map(|part| words_of_number(part.get())).sum(),
        None => value.as_raw_words(Kind::Bignum).map_or(0, <[_]>::len),
    }
}

/// Classes of objects that are equal unless some comparison still to come says otherwise.
struct Assumptions {
    /// Positive in a plain spell. A recording spell counts on down from zero.
    fuel: isize,
    /// A union-find forest, in which a root has no entry. Each megabyte of addresses has a table of
    /// its own, since nothing could interrupt the growing of one huge table.
    parents: FxHashMap<u64, FxHashMap<u64, u64>>,
}

impl Assumptions {
    #[inline]
    fn is_in_plain_spell(&mut self, elements: usize) -> bool {
        let is_plain = self.fuel > 0;
        if is_plain {
            self.fuel = (self.fuel - elements as isize).max(0);
        }
        is_plain
    }

    fn parent(&self, object: u64) -> Option<u64> {
        self.parents.get(&(object >> 20))?.get(&object).copied()
    }

    fn set_parent(&mut self, object: u64, parent: u64) {
        self.parents.entry(object >> 20).or_default().insert(object, parent);
    }

    /// Whether the two were in different classes.
    fn unite(&mut self, a: Value, b: Value) -> bool {
        let (a, b) = (self.root(a.word()), self.root(b.word()));
        if a == b {
            self.fuel = 0;
            return false;
        }
        self.set_parent(a, b);
        self.fuel = if self.fuel > -RECORDING_SPELL { self.fuel - 1 } else { PLAIN_SPELL };
        true
    }

    fn root(&mut self, mut object: u64) -> u64 {
        while let Some(parent) = self.parent(object) {
            let Some(grandparent) = self.parent(parent) else { return parent };
            self.set_parent(object, grandparent);
            object = grandparent;
        }
        object
    }
}

/// A hash in the making. Its limits count the unfolded tree, so equal graphs hash alike.
struct Digest<'a> {
    heap: &'a mut Heap,
    pace: Pace<'a>,
    hasher: FxHasher,
    /// The low bits of the last identity. They are added unmixed, so that consecutive integers, and
    /// objects that were hashed in a row, share a table's cache lines.
    nearby: usize,
    objects: usize,
    depth: usize,
}

impl<'a> Digest<'a> {
    #[inline]
    fn of(
        Mutator { heap, interrupts, .. }: &'a mut Mutator,
        value: Value,
        add: impl Fn(&mut Self, Value) -> Result<(), Failure>,
    ) -> Outcome {
        let (pace, hasher) = (Pace::new(interrupts), FxHasher::default());
        let mut digest = Self { heap, pace, hasher, nearby: 0, objects: 0, depth: 0 };
        add(&mut digest, value)?;
        // Tables index by the low bits, so fold a wide product to make every bit count in them.
        let product = u128::from(digest.hasher.finish()) * 0x9e37_79b9_7f4a_7c15;
        Ok(((((product >> 64) as usize ^ product as usize) >> 5) + digest.nearby).into())
    }

    fn identity(&mut self, value: Value) -> Result<(), Failure> {
        if let Some(bits) = flonum_bits(value) {
            bits.hash(&mut self.hasher);
        } else if let Some(words) = value.as_raw_words(Kind::Bignum) {
            self.pace.spend(words.len())?;
            words.iter().for_each(|word| word.hash(&mut self.hasher));
        } else if let Some(parts) = value.as_slots(Kind::Ratio).or(value.as_slots(Kind::Complex)) {
            parts.iter().try_for_each(|part| self.identity(part.get()))?;
        } else {
            let identity = self.heap.identity_hash(value);
            (self.nearby, identity / 64).hash(&mut self.hasher);
            self.nearby = identity % 64;
        }
        Ok(())
    }

    fn contents(&mut self, mut value: Value) -> Result<(), Failure> {
        while let Some(pair) = value.as_pair() {
            // Marks the pair, so that the same leaves in another shape hash differently.
            self.hasher.write_u8(1);
            if !self.element(pair.car())? {
                return Ok(());
            }
            value = pair.cdr();
        }
        if let Some(slots) = value.as_vector() {
            slots.len().hash(&mut self.hasher);
            for slot in slots {
                if !self.element(slot.get())? {
                    break;
                }
            }
        } else if let Some(characters) = value.as_string() {
            self.pace.spend(characters.len())?;
            let (twos, last) = characters.as_chunks();
            for stride in strides(self.pace.interrupts, twos) {
                for [first, second] in stride? {
                    self.hasher.write_u64(u64::from(first.get()) | u64::from(second.get()) << 32);
                }
            }
            last.iter().for_each(|character| character.get().hash(&mut self.hasher));
            characters.len().hash(&mut self.hasher);
        } else if let Some(bytes) = value.as_bytevector() {
            self.pace.spend(bytes.len())?;
            for stride in strides(self.pace.interrupts, bytes) {
                stride?.iter().for_each(|byte| byte.get().hash(&mut self.hasher));
            }
            bytes.len().hash(&mut self.hasher);
        } else {
            self.identity(value)?;
        }
        Ok(())
    }

    /// Adds an element of a list or a vector, and returns whether there is room for more.
    fn element(&mut self, value: Value) -> Result<bool, Failure> {
        self.objects += 1;
        if self.depth < HASHED_DEPTH && self.objects < HASHED_OBJECTS {
            self.depth += 1;
            self.contents(value)?;
            self.depth -= 1;
        }
        Ok(self.objects < HASHED_OBJECTS)
    }
}
