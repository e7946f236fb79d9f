//! Under `--gc-stress`, checks the heap, the stack and the hunks around collections.
//!
//! Every value must be well formed, and a pointer must lead to an object of its kind. Every frame
//! must return to a call, and frames must fill their stretch or hunk exactly.
//!
//! Before each collection: the segments that have run, and what they reach in the nursery.
//! After it, as often as an allowance pays for: everything. The nursery is empty then, so a word
//! that the write barrier missed leads nowhere.

#[cfg(test)]
mod tests;

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::Runtime;
use super::memory::Address;
use super::stack::{Frame, Stretch};
use crate::layout::WORD;
use crate::layout::context::Routine;
use crate::layout::object::{self, CONTENTS, Kind, PROCEDURE_CODE};
use crate::layout::stack::*;
use crate::layout::word::*;

/// Each collection adds this many bytes to an allowance, and a check of the whole heap and stack
/// spends its size. The first `EARLY_COLLECTIONS` add much, so that a small program is checked
/// every time. Later ones add little, so that a long program still ends.
const EARLY_ALLOWANCE: usize = 32 << 10;
const LATE_ALLOWANCE: usize = 128;
const EARLY_COLLECTIONS: u64 = 2000;
/// Before one of the later collections, only this many of the newest frames and marks are read.
const LATE_DEPTH: usize = 8;

/// From some word to the end of its region or stretch, so that no fault leads the verifier outside.
type Words<'a> = &'a [Cell<u64>];

type Checked<T = ()> = Result<T, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
}

#[derive(Default)]
pub struct Verifier {
    /// The addresses that earlier passes have already found to be valid.
    return_addresses: FxHashSet<u64>,
    entries: FxHashSet<u64>,
    allowance: usize,
}

impl Verifier {
    /// For when code has been freed.
    pub fn forget_addresses(&mut self) {
        self.return_addresses.clear();
        self.entries.clear();
    }
}

impl Runtime {
    pub(super) fn verify_if_stressed(&mut self, moment: Moment) {
        if self.limits.gc_stress
            && (moment == Moment::Before || self.can_afford_whole_pass())
            && let Err(fault) = self.verify(moment)
        {
            panic!("{moment:?} a collection, the verifier found {fault}");
        }
    }

    fn is_early(&self) -> bool {
        let counters = &self.heap.counters;
        counters.minor_collections + counters.major_collections <= EARLY_COLLECTIONS
    }

    fn can_afford_whole_pass(&mut self) -> bool {
        self.verifier.allowance += if self.is_early() { EARLY_ALLOWANCE } else { LATE_ALLOWANCE };
        let cost =
            self.heap.old_bytes() + self.stack.bytes_used() + self.globals.count() as usize * WORD;
        (self.verifier.allowance >= cost).then(|| self.verifier.allowance = 0).is_some()
    }

    fn verify(&mut self, moment: Moment) -> Checked {
        let mut known = std::mem::take(&mut self.verifier);
        let (targets, waiting) = Default::default();
        let mut pass = Pass { runtime: self, known: &mut known, moment, targets, waiting };
        let outcome = if moment == Moment::Before { pass.roots() } else { pass.everything() };
        self.verifier = known;
        outcome
    }
}

struct Pass<'a> {
    runtime: &'a Runtime,
    known: &'a mut Verifier,
    moment: Moment,
    /// After a collection, every pointer that the heap has a target for. Before one, those into the
    /// nursery that have turned up: it cannot be walked, since its frames have no header.
    targets: FxHashSet<u64>,
    /// Young objects and frames that have yet to be read, each with its tag.
    waiting: Vec<(Words<'a>, u64)>,
}

impl<'a> Pass<'a> {
    fn roots(&mut self) -> Checked {
        self.stack().map_err(|fault| fault + ", on the stack")?;
        while let Some((at, tag)) = self.waiting.pop() {
            let read = if tag == FRAMES_TAG { self.captured_frames(at) } else { self.object(at) };
            read.map_err(|fault| fault + ", in the nursery")?;
        }
        Ok(())
    }

    fn everything(&mut self) -> Checked {
        let (heap, globals) = (&self.runtime.heap, &self.runtime.globals);
        heap.old_regions().try_for_each(|region| self.index(region))?;
        for mut at in heap.old_regions() {
            while !at.is_empty() {
                let here = at.as_ptr();
                at = match self.is_frame(at) {
                    true => self.captured_frames(at),
                    false => self.object(at),
                }
                .map_err(|fault| format!("{fault}, in the object at {here:p}"))?;
            }
        }
        for slot in 0..globals.count() {
            let word = globals.get(slot).word();
            self.value(word).map_err(|fault| format!("{fault}, in the global slot {slot}"))?;
        }
        self.roots()
    }

    /// Whether these are the older frames of a hunk, whose start a major collection has freed.
    fn is_frame(&mut self, at: Words<'a>) -> bool {
        let word = at[0].get();
        self.known.return_addresses.contains(&word) || self.runtime.program.is_return_address(word)
    }

    /// Learns where the objects and captured frames of a region start.
    fn index(&mut self, mut at: Words<'a>) -> Checked {
        while !at.is_empty() {
            let ((kind, words), address) = (shape(at), Address::of(at).bits());
            if self.is_frame(at) {
                at = self.index_frames(at)?;
                continue;
            } else if kind == Some(Kind::Forwarded) || words > at.len() {
                return Err(format!("the bad header {:#x} at {address:#x}", at[0].get()));
            } else if kind != Some(Kind::Hunk) {
                self.targets.insert(address + kind.map_or(PAIR_TAG, Kind::tag));
            } else if !self.index_frames(&at[CONTENTS..words])?.is_empty() {
                return Err(format!("frames that do not fill the hunk at {address:#x}"));
            }
            at = &at[words..];
        }
        Ok(())
    }

    /// Returns the words after the link.
    fn index_frames(&mut self, mut at: Words<'a>) -> Checked<Words<'a>> {
        while at.len() > 1 && !is_link(at[0].get()) {
            self.targets.insert(Address::of(at).bits() + FRAMES_TAG);
            at = self.split_frame(at).map_err(|fault| fault + ", in a hunk")?.1;
        }
        match at {
            [link, after @ ..] if is_link(link.get()) => Ok(after),
            _ => Err(format!("frames that do not fill the hunk before {:p}", at.as_ptr())),
        }
    }

    #[inline]
    fn value(&mut self, word: u64) -> Checked {
        match word & TAG_MASK {
            FIXNUM_TAG | FLONUM_TAG => Ok(()),
            IMMEDIATE_TAG if is_immediate(word) => Ok(()),
            IMMEDIATE_TAG if word & 0xff == SYMBOL_BYTE => {
                let is_known = self.runtime.heap.symbols.contains(word >> PAYLOAD_SHIFT);
                is_known.then_some(()).ok_or_else(|| format!("the freed symbol {word:#x}"))
            }
            IMMEDIATE_TAG => Err(format!("{word:#x}, which is no value")),
            _ if self.targets.contains(&word) => Ok(()),
            tag => self.unlisted_pointer(word - tag, tag),
        }
    }

    /// Before a collection there is no list of the objects, so a pointer is judged by the words
    /// that it leads to.
    fn unlisted_pointer(&mut self, address: u64, tag: u64) -> Checked {
        let heap = &self.runtime.heap;
        let offset = address.wrapping_sub(Address::of(heap.young()).bits()) as usize / WORD;
        let young = heap.young().get(offset..).filter(|rest| !rest.is_empty());
        let found = young.or_else(|| heap.old_words_from(Address::new(address)));
        let Some(at) = found.filter(|_| self.moment == Moment::Before) else {
            return Err(format!("the pointer {:#x}, which leads to no object", address + tag));
        };
        let (kind, words) = shape(at);
        if tag == FRAMES_TAG {
            self.split_frame(at)?;
        } else if kind.map_or(PAIR_TAG, Kind::tag) != tag || words > at.len() {
            return Err(format!("a pointer with the tag {tag} to the word {:#x}", at[0].get()));
        }
        if young.is_some() {
            self.targets.insert(address + tag);
            self.waiting.push((at, tag));
        }
        Ok(())
    }

    /// Returns the words after it.
    fn object(&mut self, at: Words<'a>) -> Checked<Words<'a>> {
        let (kind, words) = shape(at);
        match kind {
            Some(Kind::Hunk) => return self.captured_frames(&at[CONTENTS..]),
            Some(Kind::Forwarded) => return Err("an object that has moved".into()),
            Some(Kind::Procedure) => {
                let code = at[PROCEDURE_CODE].get();
                if self.known.entries.insert(code) && !self.runtime.is_entry(code) {
                    return Err(format!("the code address {code:#x}, which is no procedure's"));
                }
            }
            _ => {}
        }
        let first = kind.map_or(0, |_| object::extent(at[0].get()).0);
        at[first..words].iter().try_for_each(|word| self.value(word.get()))?;
        Ok(&at[words..])
    }

    /// The frame that begins here, and the words after it.
    fn split_frame(&mut self, at: Words<'a>) -> Checked<(Frame, Words<'a>)> {
        let address = at[0].get();
        if !self.known.return_addresses.contains(&address) {
            if !self.runtime.program.is_return_address(address) {
                return Err(format!("the return address {address:#x}, which follows no call"));
            }
            self.known.return_addresses.insert(address);
        }
        // SAFETY: a descriptor precedes that address. The frame is given out only if it fits in `at`.
        let frame = unsafe { self.runtime.stack.reader.at(Address::of(at)) };
        let after = at.get(frame.words()..);
        Ok((
            frame,
            after.ok_or_else(|| format!("too long a frame, which returns to {address:#x}"))?,
        ))
    }

    /// Returns the words after it.
    fn frame(&mut self, at: Words<'a>) -> Checked<Words<'a>> {
        let ((frame, after), mut outcome) = (self.split_frame(at)?, Ok(()));
        frame.for_each_live_slot(|slot| {
            if let Err(fault) = self.value(slot.get().word()) {
                outcome = Err(format!("{fault}, in a frame that returns to {:#x}", at[0].get()));
            }
        });
        outcome.map(|()| after)
    }

    /// Returns the words after the link.
    fn captured_frames(&mut self, mut at: Words<'a>) -> Checked<Words<'a>> {
        while !is_link(at.first().ok_or("captured frames with no link after them")?.get()) {
            at = self.frame(at)?;
        }
        self.frames(link(at[0].get())).map(|()| &at[1..])
    }

    /// A `rest`, or what a link leads to.
    fn frames(&mut self, word: u64) -> Checked {
        match word == NO_FRAMES || word & TAG_MASK == FRAMES_TAG {
            true => self.value(word),
            false => Err(format!("{word:#x} in place of captured frames")),
        }
    }

    fn stack(&mut self) -> Checked {
        let all = self.moment == Moment::After;
        let mut depth = 0..if all || self.runtime.is_early() { usize::MAX } else { LATE_DEPTH };
        for Stretch { words: mut at, mark, .. } in self.runtime.stack.stretches_to_verify(all) {
            while !at.is_empty() && depth.next().is_some() {
                at = self.frame(at)?;
            }
            if depth.next().is_none() {
                break;
            }
            let underflow =
                if mark.is_real() { Routine::Underflow } else { Routine::SegmentUnderflow };
            if mark.words()[MARK_RETURN].get() != self.runtime.routine(underflow) {
                return Err(format!("frames that do not end at a mark, at {:x?}", mark.address()));
            }
            self.frames(mark.rest().get().word())?;
            mark.slots().iter().try_for_each(|slot| self.value(slot.get().word()))?;
        }
        Ok(())
    }
}

/// An object's kind, which for a pair is none, and its size in words.
fn shape(at: Words<'_>) -> (Option<Kind>, usize) {
    let kind = Kind::of_header(at[0].get());
    (kind, kind.map_or(2, |kind| kind.words(object::length(at[0].get()))))
}

fn is_immediate(word: u64) -> bool {
    matches!(word, FALSE | TRUE | NULL | UNSPECIFIED | EOF | UNDEFINED)
        || word & 0xff == CHARACTER_BYTE
}
