//! A word that a trace keeps about a captured frame. It follows the frame, and dies with it.

use rustc_hash::FxHashMap;

use super::Heap;
use crate::runtime::Value;

/// By the frame's tagged address. A minor collection visits only the young.
#[derive(Default)]
pub struct FrameNotes {
    young: FxHashMap<u64, u64>,
    old: FxHashMap<u64, u64>,
}

impl FrameNotes {
    /// `moved` gives a frame's new place, or none if it died.
    pub fn update(&mut self, major: bool, moved: impl Fn(Value) -> Option<Value>) {
        for (frame, note) in std::mem::take(if major { &mut self.old } else { &mut self.young }) {
            // SAFETY: the word was a value until this pass, whose old memory is still mapped.
            let now = moved(unsafe { Value::from_word(frame) });
            self.old.extend(now.map(|now| (now.word(), note)));
        }
    }
}

impl Heap {
    pub fn frame_note(&self, frame: Value) -> Option<u64> {
        let FrameNotes { young, old } = &self.frame_notes;
        if self.nursery.spans(frame.word()) { young } else { old }.get(&frame.word()).copied()
    }

    pub fn set_frame_note(&mut self, frame: Value, note: u64) {
        let FrameNotes { young, old } = &mut self.frame_notes;
        if self.nursery.spans(frame.word()) { young } else { old }.insert(frame.word(), note);
    }
}
