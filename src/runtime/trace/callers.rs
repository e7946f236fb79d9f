//! Which call in the program the library is carrying out. That call is an event's position.
//!
//! The program's code sets `Context::last_call` before each call. But the library calls the program
//! too, and then goes on. Here it runs the cleanup, and then cuts the mark for `escape`:
//!
//! ```scheme
//! (let/ec a (dynamic-wind before (lambda () (escape a 42)) (lambda () (display "out"))))
//! ```
//!
//! So the library saves `last_call` around each call of its own. A slot for that would change the
//! frames that are being studied, so it is kept beside the frame, and moves when the frame does:
//!
//! ```text
//! on the stack   in the segment's shadow, opposite the frame's return address
//! in the heap    in the heap's notes on frames
//! ```
//!
//! Opposite a mark, the shadow holds the call that pushed it.

use crate::datum::{Site, Span};
use crate::runtime::stack::{Frame, Mark, Stretch};
use crate::runtime::{Runtime, Value};

/// An address for which `Positions` has the call's site.
pub type Call = u64;

pub const NO_CALL: Call = 0;

/// How many marks or frames an event looks through, so that a deep stack makes none slower.
pub const MOST_SEARCHED: usize = 32;

/// The calls that the library's frames in a capture work for, each with the index of its frame.
pub struct Callers(Vec<(usize, Call)>);

/// The stretches that a capture takes: those down to the top real mark.
fn stretches_to_capture(runtime: &Runtime) -> impl Iterator<Item = Stretch<'_>> {
    let mut goes_on = true;
    let survey = runtime.stack.survey();
    survey.take_while(move |stretch| std::mem::replace(&mut goes_on, !stretch.mark.is_real()))
}

/// Where the program wrote the call, if it did.
pub fn span_of(runtime: &Runtime, call: Call) -> Option<&Span> {
    runtime.positions.site_at(call)?.in_program().map(Site::span)
}

/// The call that a frame of the program waits for. A frame of the library has none.
fn own_call(runtime: &Runtime, frame: Frame) -> Option<Call> {
    Some(frame.return_address()).filter(|&call| span_of(runtime, call).is_some())
}

/// Each captured frame from this one on, with the value that leads to it.
fn captured(runtime: &Runtime, frames: Value) -> impl Iterator<Item = (Value, Frame)> + use<> {
    runtime.stack.reader.chain(frames).scan(frames, |next, frame| {
        // SAFETY: `chain` gives only captured frames.
        Some((std::mem::replace(next, unsafe { frame.older() }), frame))
    })
}

impl Callers {
    /// While the frames are still on the stack.
    pub fn of_capture(runtime: &Runtime) -> Self {
        let frames = stretches_to_capture(runtime)
            .flat_map(|stretch| stretch.frames().map(move |frame| (stretch, frame)));
        let site = |frame: Frame| runtime.positions.site_at(frame.return_address());
        let of_library = frames
            .enumerate()
            .filter(|&(_, (_, frame))| site(frame).is_none_or(Site::runs_in_library));
        let shadow = |(stretch, frame): (_, Frame)| runtime.stack.shadow_in(stretch, frame.start());
        Self(of_library.map(|(index, each)| (index, shadow(each).get())).collect())
    }

    /// `frames` is what the capture made.
    pub fn move_to_heap(self, runtime: &mut Runtime, frames: Value) {
        let mut copies = captured(runtime, frames).enumerate();
        for (wanted, call) in self.0 {
            if let Some((_, (copy, _))) = copies.find(|&(index, _)| index == wanted) {
                runtime.heap.set_frame_note(copy, call);
            }
        }
    }
}

/// The frames above the top mark have just been copied back from `originals`.
pub fn move_to_stack(runtime: &Runtime, originals: Value) {
    let Some(top) = runtime.stack.survey().next() else { return };
    for (copy, (original, _)) in top.frames().zip(captured(runtime, originals)) {
        // A frame that another worker captured has no note.
        let call = runtime.heap.frame_note(original).unwrap_or(NO_CALL);
        runtime.stack.shadow_in(top, copy.start()).set(call);
    }
}

/// The call that the next value goes to.
pub fn waiting_call(runtime: &Runtime) -> Option<Call> {
    let frames = runtime.stack.survey().take(MOST_SEARCHED).flat_map(|stretch| {
        let shadow = move |frame: Frame| runtime.stack.shadow_in(stretch, frame.start()).get();
        let rests = stretch.mark.contents().unbundled().take(MOST_SEARCHED);
        let in_heap = rests.flat_map(|mark| captured(runtime, mark.frames));
        (stretch.frames().map(move |frame| (frame, Some(shadow(frame)))))
            .chain(in_heap.map(|(value, frame)| (frame, runtime.heap.frame_note(value))))
    });
    frames.take(MOST_SEARCHED).find_map(|(frame, saved)| {
        own_call(runtime, frame).or(saved.filter(|&call| call != NO_CALL))
    })
}

/// `NO_CALL` is for a mark that has come back from a slice.
pub fn set_pusher(runtime: &Runtime, mark: Mark<'_>, call: Call) {
    runtime.stack.shadow(mark.address()).set(call);
}

pub fn pusher(runtime: &Runtime, mark: Mark<'_>) -> Option<Call> {
    Some(runtime.stack.shadow(mark.address()).get()).filter(|&call| call != NO_CALL)
}
