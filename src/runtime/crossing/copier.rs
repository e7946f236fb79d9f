//! The copier. It numbers each object when it first meets it, which keeps sharing and cycles. It goes
//! depth first, from a list of its own, because that is the order in which the collector lays objects out.
//!
//! A [`Graph`] is the objects side by side, each as it is in a heap.
//! A pointer holds a number in place of an address, and a symbol an index into the graph's own names.
//! So the collector's `scan` finds the words to change, both on the way out and on the way in.
//!
//! Each captured frame is a hunk of its own, since slices may share the older frames of one.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::passage::Passage;
use crate::layout::WORD;
use crate::layout::object::{self, CONTENTS, Kind};
use crate::layout::stack::link;
use crate::layout::word::{FRAMES_TAG, PAIR_TAG, TAG_BITS};
use crate::runtime::heap::scan::{self, Visitor};
use crate::runtime::memory::{Address, prefer_huge_pages};
use crate::runtime::{Failure, Heap, Mutator, Slot, SymbolId, Value};

/// How many objects to copy between two looks for an interrupt.
const STRIDE: usize = 1 << 14;

#[derive(Default)]
pub struct Graph {
    words: Vec<u64>,
    /// The number of each object, in the order of the words.
    order: Vec<u32>,
    /// For the few objects that need more than a plain copy, in that order too.
    notes: Vec<Note>,
    symbols: Vec<Box<str>>,
    frozen_words: usize,
    /// About how many of the notes have one.
    passports: usize,
}

struct Note {
    object: u32,
    hash: Option<u32>,
    passage: Passage,
}

/// A value of a graph.
#[derive(Clone, Copy)]
pub struct Reference(Value);

pub enum Obstacle {
    /// What cannot cross, and the objects that lead to it, from itself outwards.
    Refused(String, Vec<Value>),
    Failed(Failure),
}

#[derive(Default)]
pub struct Writer {
    graph: Graph,
    numbers: Numbers,
    /// The code of the closures and frames that have been copied, for the owner to take.
    pub code: Vec<u64>,
    /// See [`Cargo::is_code`](super::Cargo::is_code).
    pub is_code: bool,
}

/// A runtime keeps these tables from one large message to the next, since fresh pages for them would
/// cost as much as the copying.
#[derive(Default)]
pub struct Numbers {
    /// Each object, and the number of the one that led to it first. That of a root is its own.
    objects: Vec<(Value, u32)>,
    parent: u32,
    /// For each block of the heap that has been met, where its entries are in `by_address`. Neighbours
    /// in the heap are then neighbours here, which a hash of each address would not give.
    blocks: FxHashMap<u64, usize>,
    /// For each word of those blocks: 1 more than the number of the object there, or 0.
    by_address: Vec<u32>,
    symbols: FxHashMap<u32, u32>,
}

impl Numbers {
    #[inline]
    fn count(&self) -> u32 {
        self.objects.len() as u32
    }

    #[inline]
    fn entry(&mut self, object: Value) -> &mut u32 {
        const BLOCK_WORDS: u64 = 128;
        let word = object.address().bits() / WORD as u64;
        let start = *self.blocks.entry(word / BLOCK_WORDS).or_insert_with(|| {
            self.by_address.extend([0; BLOCK_WORDS as usize]);
            self.by_address.len() - BLOCK_WORDS as usize
        });
        &mut self.by_address[start + (word % BLOCK_WORDS) as usize]
    }
}

fn numbered(number: u32, tag: u64) -> Value {
    // SAFETY: it stays inside a graph or a `Reference`, where nothing takes it for an address.
    unsafe { Value::from_word(u64::from(number) << TAG_BITS | tag) }
}

impl Visitor for Numbers {
    #[inline]
    fn visit(&mut self, value: Value) -> Option<Value> {
        if !value.is_pointer() {
            let (SymbolId(symbol), next) = (value.as_symbol()?, self.symbols.len() as u32);
            return Some(SymbolId(*self.symbols.entry(symbol).or_insert(next)).into());
        }
        let next = self.count();
        let entry = self.entry(value);
        if *entry != 0 {
            return Some(numbered(*entry - 1, value.tag()));
        }
        *entry = next + 1;
        self.objects.push((value, self.parent));
        Some(numbered(next, value.tag()))
    }
}

impl Writer {
    pub fn new(numbers: Numbers) -> Self {
        Self { numbers, ..Self::default() }
    }

    /// Adds all that `root` leads to. If something of it is refused, nothing is added.
    pub fn add(&mut self, mutator: &mut Mutator, root: Value) -> Result<Reference, Obstacle> {
        let Graph { ref words, ref order, ref notes, frozen_words, .. } = self.graph;
        let [words, objects, notes, code] =
            [words.len(), order.len(), notes.len(), self.code.len()];
        self.numbers.parent = objects as u32;
        let reference = Reference(self.numbers.visit(root).unwrap_or(root));
        self.copy_waiting(mutator).map(|()| reference).inspect_err(|_| {
            for (object, _) in self.numbers.objects.split_off(objects) {
                *self.numbers.entry(object) = 0;
            }
            self.graph.words.truncate(words);
            self.graph.notes.truncate(notes);
            self.code.truncate(code);
            self.graph.order.truncate(objects);
            self.graph.frozen_words = frozen_words;
        })
    }

    /// Adds an object that has no original.
    pub fn add_made(&mut self, passage: Passage) -> Reference {
        let object = self.graph.order.len() as u32;
        self.numbers.objects.push((Value::FALSE, object));
        self.graph.notes.push(Note { object, hash: None, passage });
        self.graph.order.push(object);
        Reference(numbered(object, PAIR_TAG))
    }

    fn copy_waiting(&mut self, mutator: &mut Mutator) -> Result<(), Obstacle> {
        let mut waiting = Vec::from_iter(self.graph.order.len() as u32..self.numbers.count());
        while let Some(object) = waiting.pop() {
            let (original, numbered) =
                (self.numbers.objects[object as usize].0, self.numbers.count());
            if self.graph.order.len() % STRIDE == STRIDE - 1 {
                mutator.interrupts.take().map_err(Obstacle::Failed)?;
                prefer_huge_pages(&self.graph.words);
                prefer_huge_pages(&self.graph.order);
            }
            let (mut passage, hash) = mutator
                .passage(original, self.is_code)
                .map_err(|what| Obstacle::Refused(what, self.route(object)))?;
            self.numbers.parent = object;
            if let Passage::Instead(other) = &mut passage {
                *other = self.numbers.visit(*other).unwrap_or(*other);
            } else if passage.has_contents() {
                let words = self.copy(mutator, original);
                self.graph.frozen_words += if let Passage::Frozen = passage { words } else { 0 };
            }
            if hash.is_some() || !matches!(passage, Passage::Copied) {
                self.graph.passports += usize::from(matches!(passage, Passage::Same(_)));
                self.graph.notes.push(Note { object, hash, passage });
            }
            self.graph.order.push(object);
            waiting.extend((numbered..self.numbers.count()).rev());
        }
        Ok(())
    }

    /// Gives the size of the copy.
    #[inline]
    fn copy(&mut self, mutator: &Mutator, original: Value) -> usize {
        let (words, reader) = (&mut self.graph.words, mutator.stack.reader);
        let (start, from) = (words.len(), original.address());
        // SAFETY: `original` leads to a whole object or captured frame, and then the new words are a
        // whole object too. Its values are still those of the heap when `scan` reads each.
        unsafe {
            let cells = |count| from.cells::<u64>(count).iter().map(|word| word.get());
            let code = if original.tag() == FRAMES_TAG {
                let frame = reader.at(from);
                words.push(Kind::Hunk.header(frame.words() + 1));
                words.extend(cells(frame.words()));
                words.push(link(frame.older().word()));
                Some(frame.return_address())
            } else {
                words.extend(cells(size(from.get(0))));
                original.as_procedure().map(|(code, _)| code)
            };
            self.code.extend(code.filter(|code| self.code.last() != Some(code)));
            let copy = Address::new(words[start..].as_mut_ptr() as u64);
            scan::objects(copy..copy.plus(words.len() - start), reader, &mut self.numbers);
        }
        words.len() - start
    }

    fn route(&self, object: u32) -> Vec<Value> {
        let objects = &self.numbers.objects;
        let parent = |&child: &u32| Some(objects[child as usize].1).filter(|&it| it != child);
        std::iter::successors(Some(object), parent).map(|it| objects[it as usize].0).collect()
    }

    pub fn words(&self) -> usize {
        self.graph.words.len()
    }

    /// Gives the tables back too, emptied, unless they are far larger than this graph needed.
    pub fn finish(self, heap: &Heap) -> (Graph, Numbers) {
        let Numbers { mut objects, mut by_address, symbols: indices, .. } = self.numbers;
        let mut symbols = vec![Box::default(); indices.len()];
        for (symbol, index) in indices {
            symbols[index as usize] = heap.symbols.name(SymbolId(symbol)).into();
        }
        if objects.capacity() > 4 * objects.len().max(STRIDE) {
            (objects, by_address) = Default::default();
        }
        objects.clear();
        by_address.clear();
        (Graph { symbols, ..self.graph }, Numbers { objects, by_address, ..Numbers::default() })
    }
}

/// The size in words of the object that begins with this word.
#[inline]
fn size(first: u64) -> usize {
    Kind::of_header(first).map_or(2, |kind| kind.words(object::length(first)))
}

/// What the objects and symbols of a graph have become in a heap. It is good until the next collection.
pub struct Copies<'heap> {
    heap: &'heap mut Heap,
    objects: Vec<Value>,
    symbols: Vec<Value>,
}

impl Copies<'_> {
    #[inline]
    pub fn get(&self, Reference(value): Reference) -> Value {
        match value.as_symbol() {
            Some(SymbolId(index)) => self.symbols[index as usize],
            None if value.is_pointer() => self.objects[(value.word() >> TAG_BITS) as usize],
            None => value,
        }
    }
}

impl Visitor for Copies<'_> {
    #[inline]
    fn visit(&mut self, value: Value) -> Option<Value> {
        Some(self.get(Reference(value)))
    }

    /// The collector finds a new object by itself, unless it is frozen.
    #[inline]
    fn slot(&mut self, slot: &Slot) {
        let value = self.get(Reference(slot.get()));
        if self.heap.is_frozen_address(slot.address()) {
            self.heap.store(slot, value);
        } else {
            slot.overwrite(value);
        }
    }
}

impl Graph {
    pub fn bytes(&self) -> usize {
        let names: usize = self.symbols.iter().map(|name| size_of_val(name) + name.len()).sum();
        names
            + size_of_val(&self.words[..])
            + size_of_val(&self.order[..])
            + size_of_val(&self.notes[..])
    }

    pub fn passages(&mut self) -> impl Iterator<Item = &mut Passage> {
        self.notes.iter_mut().map(|note| &mut note.passage)
    }

    /// If it fails, it has made nothing.
    ///
    /// # Safety
    ///
    /// The graph must be from a runtime of the same program, and its code must still be there.
    pub unsafe fn read<'a>(&self, mutator: &'a mut Mutator) -> Result<Copies<'a>, Failure> {
        let (heap, reader) = (&mut mutator.heap, mutator.stack.reader);
        heap.check_room(self.words.len() * WORD)?;
        heap.symbols.reserve(self.symbols.len());
        heap.reserve_passports(self.passports);
        let mut frozen = match self.frozen_words {
            0 => Address::default(),
            words => heap.allocate_frozen(words)?,
        };
        let (mut objects, mut runs) =
            (Vec::with_capacity(self.order.len()), Vec::<Range<Address>>::new());
        prefer_huge_pages(&objects);
        objects.resize(self.order.len(), Value::UNDEFINED);
        let (mut rest, mut notes) = (&self.words[..], self.notes.iter().peekable());
        for &number in &self.order {
            let note = notes.next_if(|note| note.object == number);
            let passage = note.map_or(&Passage::Copied, |note| &note.passage);
            let words = if passage.has_contents() { size(rest[0]) } else { 0 };
            let object = passage.find(heap).unwrap_or_else(|| {
                let to = match passage {
                    Passage::Frozen => {
                        frozen = frozen.plus(words);
                        frozen.minus(words)
                    }
                    _ => heap.allocate(words),
                };
                match runs.last_mut() {
                    Some(run) if run.end == to => run.end = to.plus(words),
                    _ => runs.push(to..to.plus(words)),
                }
                // SAFETY: this is the room just allocated. Nothing looks at its fields before `scan`
                // has made values of them.
                let object = unsafe {
                    Address::new(rest.as_ptr() as u64).copy_to(to, words);
                    match Kind::of_header(rest[0]) {
                        None => Value::pointer(to, PAIR_TAG),
                        Some(Kind::Hunk) => Value::pointer(to.plus(CONTENTS), FRAMES_TAG),
                        Some(kind) => Value::pointer(to, kind.tag()),
                    }
                };
                note.and_then(|note| note.hash).inspect(|&hash| heap.set_hash(object, hash));
                if let Passage::Same(passport) = *passage {
                    heap.give_passport(object, passport);
                }
                object
            });
            objects[number as usize] = object;
            rest = &rest[words..];
        }
        let symbols = self.symbols.iter().map(|name| heap.symbol(name)).collect();
        let mut copies = Copies { heap, objects, symbols };
        for note in &self.notes {
            if let Passage::Instead(other) = note.passage {
                copies.objects[note.object as usize] = copies.get(Reference(other));
            }
        }
        // SAFETY: each run is whole objects, and the caller vouches for the descriptors of frames.
        runs.into_iter().for_each(|run| unsafe { scan::objects(run, reader, &mut copies) });
        Ok(copies)
    }
}
