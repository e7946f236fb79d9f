//! Tells from the probes of a traced run what its trampolines, the segments and the collector do.
//!
//! The recorder never collects, allocates in the heap, or changes a register. Its one effect on the
//! program is to keep the last few slices alive, so that a trace can show them.

mod callers;
mod describe;
mod log;
mod overview;
mod record;
mod snapshot;

use callers::{Call, Callers, MOST_SEARCHED, NO_CALL};
pub use describe::{BUNDLE, HANDLER};
use describe::{DEFAULT_PROMPT, PROGRAM, RESET, WINDER};
use log::{Fact, Log};
pub use overview::{Cost, Line, Timeline};
pub use record::*;

use super::memory::Address;
use super::stack::Mark;
use super::{Contents, Node, Runtime, Tracer, Value};
use crate::datum::Span;
use crate::layout::context::Probe;

pub(super) struct Recorder {
    log: Log,
    doomed: Option<Doomed>,
    /// The stack before Rust moves the frames of a large capture.
    freezing: Option<Uncaptured>,
    /// That capture has been recorded, and its trampoline has yet to find no frame left.
    has_frozen: bool,
    taken: Option<Taken>,
    /// The stack's counters of overflows and of carried bytes, as last seen.
    growth: (u64, u64),
}

/// What a cut or a return is about to remove. It is gone by the time of the event.
struct Doomed {
    kind: Kind,
    /// None for the call that turns out to be waiting.
    call: Option<Call>,
    mark: Address,
    subject: Subject,
    /// What is returned, if the trampoline turns out to return it.
    value: Option<Value>,
}

/// What the capture in progress has taken off the stack, and may put back.
#[derive(Clone, Copy)]
struct Taken {
    call: Call,
    /// These tell it from a thread that the same call goes on to resume.
    newest_frames: Option<Value>,
}

/// The frames of a capture, while they are on the stack.
struct Uncaptured {
    callers: Callers,
    /// These two are there if the capture or its drop may be kept.
    subject: Subject,
    stack: Option<StackView>,
}

impl Runtime {
    /// The runtime's strategy must be a traced one.
    pub fn start_trace(&mut self, window: Window) {
        let (doomed, freezing, has_frozen, taken, growth) = Default::default();
        let log = Log::new(window);
        self.recorder =
            Some(Box::new(Recorder { log, doomed, freezing, has_frozen, taken, growth }));
    }

    /// Tells the trace that only the stopping of threads is left. Gives the program's last call.
    pub fn trace_end_of_program(&mut self) -> Option<Span> {
        self.recorder.as_mut()?.log.has_program_ended = true;
        let call = self.context.last_call.get();
        self.context.last_call.set(NO_CALL);
        callers::span_of(self, call).cloned()
    }

    /// For when no more code is going to run.
    pub fn take_trace(&mut self) -> Trace {
        self.recorder.as_mut().map(|recorder| recorder.log.take_trace()).unwrap_or_default()
    }

    /// What each line has captured and copied since the trace started.
    pub fn traced_lines(&self) -> Vec<Line> {
        self.recorder.as_ref().map(|recorder| recorder.log.lines()).unwrap_or_default()
    }

    #[inline]
    pub(super) fn observe(&mut self, look: impl FnOnce(&mut Recorder, &mut Self)) {
        if let Some(mut recorder) = self.recorder.take() {
            look(&mut recorder, self);
            self.recorder = Some(recorder);
        }
    }
}

fn real_marks(runtime: &Runtime) -> impl Iterator<Item = Mark<'_>> {
    runtime.stack.survey().map(|stretch| stretch.mark).filter(|&mark| mark.is_real())
}

fn role(runtime: &Runtime, mark: Mark<'_>) -> &'static str {
    describe::role(runtime, mark.contents())
}

/// Whether this is one of the two marks that every program starts under.
fn is_start_up(runtime: &Runtime, mark: Mark<'_>, below: Option<Mark<'_>>) -> bool {
    match role(runtime, mark) {
        DEFAULT_PROMPT => below.is_some_and(|below| role(runtime, below) == PROGRAM),
        role => role == PROGRAM,
    }
}

/// The frames of the newest mark that has any, of the first few that this one stands for.
fn newest_frames(mark: Contents) -> Option<Value> {
    mark.unbundled().take(MOST_SEARCHED).map(|mark| mark.frames).find(|frames| frames.is_pointer())
}

/// An event whose position is the call that gets the value.
fn arrival(runtime: &Runtime, kind: Kind) -> Fact {
    let fact = Fact::new(runtime, kind);
    Fact { call: callers::waiting_call(runtime).unwrap_or(fact.call), ..fact }
}

impl Recorder {
    pub fn trace_roots(&mut self, tracer: &mut Tracer<'_>) {
        self.log.trace_roots(tracer);
        if let Some(Taken { newest_frames: Some(frames), .. }) = &mut self.taken {
            tracer.value(frames);
        }
    }

    pub fn probe(&mut self, runtime: &mut Runtime, probe: Probe) {
        let is_capturing =
            matches!(probe, Probe::Capture | Probe::Replacing | Probe::Cut | Probe::Mark);
        let call = runtime.context.last_call.get();
        self.taken.take_if(|taken| !is_capturing || taken.call != call);
        let has_frozen = std::mem::take(&mut self.has_frozen);
        match probe {
            Probe::Mark => self.marked(runtime),
            Probe::Extend => self.extended(runtime),
            Probe::Capture if has_frozen => {}
            Probe::Capture => {
                let (before, frames) = (self.capturing(runtime), runtime.arguments[3]);
                self.captured(runtime, before, frames);
            }
            Probe::Cutting => self.cutting(runtime, Some(runtime.arguments[1])),
            Probe::Replacing => self.cutting(runtime, None),
            Probe::Cut | Probe::Return => self.removed(runtime),
            Probe::Underflow => self.underflowed(runtime),
            Probe::Returning => self.returning(runtime),
            Probe::Pause => {
                let value = Some(runtime.arguments[0]);
                self.record_plain(runtime, Fact { value, ..Fact::new(runtime, Kind::Pause) });
            }
        }
    }

    fn record_plain(&mut self, runtime: &Runtime, fact: Fact) {
        self.log.record(runtime, fact, |_| Subject::default());
    }

    /// The library pushes a mark afresh, to resume a slice, or to undo the cut in a capture.
    fn marked(&mut self, runtime: &Runtime) {
        let mut marks = real_marks(runtime);
        let Some(mark) = marks.next() else { return };
        let frames = newest_frames(mark.contents());
        callers::set_pusher(runtime, mark, NO_CALL);
        let is_taken = self.taken.take().is_some_and(|taken| taken.newest_frames == frames);
        // The `reset` that a `shift` runs its body in is a new one.
        let kind = if is_taken && (frames.is_some() || role(runtime, mark) != RESET) {
            Kind::PutBack
        } else if frames.is_some() {
            Kind::Extend
        } else if is_start_up(runtime, mark, marks.next()) {
            return;
        } else {
            callers::set_pusher(runtime, mark, runtime.context.last_call.get());
            Kind::Mark
        };
        self.log.record(runtime, Fact::new(runtime, kind), |camera| camera.about(Some(mark)));
    }

    fn extended(&mut self, runtime: &Runtime) {
        let procedure = runtime.procedure();
        let is_pushed = matches!(procedure.as_procedure(), Some((_, [tag, _, frames]))
            if tag.get() == Node::BUNDLE_TAG || frames.get().is_pointer());
        let mark = real_marks(runtime).next().filter(|_| is_pushed);
        mark.inspect(|&mark| callers::set_pusher(runtime, mark, NO_CALL));
        let fact = Fact { value: Some(runtime.arguments[0]), ..Fact::new(runtime, Kind::Extend) };
        self.log.record(runtime, fact, |camera| camera.about(mark));
    }

    /// Rust is about to move the frames of a capture into the `rest` of their mark.
    pub fn freezing(&mut self, runtime: &Runtime) {
        self.freezing = (!self.has_frozen).then(|| self.capturing(runtime));
    }

    pub fn frozen(&mut self, runtime: &mut Runtime) {
        let frames = real_marks(runtime).next().map(|mark| mark.rest().get());
        if let Some((before, frames)) = self.freezing.take().zip(frames) {
            self.captured(runtime, before, frames);
            self.has_frozen = true;
        }
    }

    fn capturing(&mut self, runtime: &Runtime) -> Uncaptured {
        // The capture, a collection that it may bring on, and the drop.
        let seen = self.log.before(runtime, 3).zip(real_marks(runtime).next());
        let (subject, stack) =
            seen.map(|(mut camera, mark)| (camera.above(mark), camera.stack())).unzip();
        Uncaptured {
            callers: Callers::of_capture(runtime),
            subject: subject.unwrap_or_default(),
            stack,
        }
    }

    fn captured(&mut self, runtime: &mut Runtime, before: Uncaptured, frames: Value) {
        let Uncaptured { callers, subject, stack } = before;
        callers.move_to_heap(runtime, frames);
        let Some(mark) = real_marks(runtime).next() else { return };
        let bytes = runtime.context.bytes_captured.get() - self.log.totals().bytes_to_heap;
        let fact = Fact { bytes, ..Fact::new(runtime, Kind::Capture) };
        let call = Some(fact.call);
        let slice = Contents { frames, ..mark.contents() };
        let earlier = self
            .taken
            .filter(|taken| taken.call == fact.call)
            .and_then(|taken| taken.newest_frames);
        self.taken =
            Some(Taken { call: fact.call, newest_frames: earlier.or(newest_frames(slice)) });
        self.log.keep_slice(fact.call, slice);
        let event = self.log.record(runtime, fact, |camera| Subject {
            cells: camera.captured_frames(frames, subject.cells.len()),
            originals: subject.cells.clone(),
            ..subject
        });
        // A large capture has dropped its frames already, but that is the next event's to show.
        if let Some((event, stack)) = event.zip(stack) {
            event.after.stack = stack;
        }
        let (kind, mark) = (Kind::Drop, mark.address());
        self.doomed = Some(Doomed { kind, call, mark, subject, value: None });
    }

    fn cutting(&mut self, runtime: &Runtime, value: Option<Value>) {
        let target =
            real_marks(runtime).find(|mark| mark.address().bits() == runtime.arguments[0].word());
        if let Some(mark) = target.filter(|&mark| role(runtime, mark) != PROGRAM) {
            // A winder's body returns by cutting it, with no frame left inside.
            let is_bare = runtime.context.stack_pointer.get() == mark.address().bits()
                && !mark.rest().get().is_pointer();
            let returns = is_bare && role(runtime, mark) == WINDER;
            let kind = if returns { Kind::Return } else { Kind::Cut };
            self.doom(runtime, kind, Some(runtime.context.last_call.get()), mark, value);
        }
    }

    fn returning(&mut self, runtime: &Runtime) {
        let mut marks = real_marks(runtime);
        if let Some(mark) = marks.next().filter(|&mark| !is_start_up(runtime, mark, marks.next())) {
            let call = callers::pusher(runtime, mark).filter(|_| role(runtime, mark) != BUNDLE);
            self.doom(runtime, Kind::Return, call, mark, Some(runtime.arguments[0]));
        }
    }

    fn doom(
        &mut self,
        runtime: &Runtime,
        kind: Kind,
        call: Option<Call>,
        mark: Mark<'_>,
        value: Option<Value>,
    ) {
        let subject = self.log.before(runtime, 1).map(|mut camera| camera.above(mark));
        let (mark, subject) = (mark.address(), subject.unwrap_or_default());
        self.doomed = Some(Doomed { kind, call, mark, subject, value });
    }

    fn removed(&mut self, runtime: &Runtime) {
        let Some(Doomed { kind, call, mark, mut subject, value }) = self.doomed.take() else {
            return;
        };
        // `%freeze`, `%replace` and `%return-into` leave their mark, and the last returns into it.
        let mark_stays = runtime.context.mark.get() == mark.bits();
        if !mark_stays {
            if subject.cells.len() == subject.frame_count + subject.mark_count {
                subject.cells.extend(subject.mark);
            }
            subject.mark_count += 1;
        }
        let result = runtime.arguments[0];
        let value = value.filter(|&value| mark_stays || value == result).map(|_| result);
        let fact = match call {
            Some(call) => Fact { call, ..Fact::new(runtime, kind) },
            None => arrival(runtime, kind),
        };
        self.log.record(runtime, Fact { value, ..fact }, |_| subject);
    }

    fn underflowed(&mut self, runtime: &Runtime) {
        // SAFETY: the trampoline has just stored a mark's `rest` there, and nothing has collected since.
        let originals = unsafe { Value::from_word(runtime.context.restored_from.get()) };
        callers::move_to_stack(runtime, originals);
        let bytes = runtime.context.bytes_restored.get() - self.log.totals().bytes_to_stack;
        let (value, fact) = (Some(runtime.arguments[0]), arrival(runtime, Kind::Underflow));
        self.log.record(
            runtime,
            Fact { bytes, value, originals: Some(originals), ..fact },
            |camera| {
                let mut subject = camera.about(real_marks(runtime).next());
                camera.add_frames(&mut subject, runtime.stack.frames(), bytes);
                Subject {
                    originals: camera.captured_frames(originals, subject.cells.len()),
                    ..subject
                }
            },
        );
    }

    /// The stack may have gone on to a new segment.
    pub fn grew(&mut self, runtime: &Runtime) {
        let growth = (runtime.stack.overflows, runtime.stack.bytes_carried);
        let before = std::mem::replace(&mut self.growth, growth);
        if growth != before {
            let bytes = growth.1 - before.1;
            self.log.record(
                runtime,
                Fact { bytes, ..Fact::new(runtime, Kind::Overflow) },
                |camera| {
                    let mut subject = Subject::default();
                    camera.add_frames(&mut subject, runtime.stack.frames(), bytes);
                    subject
                },
            );
        }
    }

    pub fn left_segment(&mut self, runtime: &Runtime) {
        self.record_plain(runtime, arrival(runtime, Kind::LeaveSegment));
    }

    /// `before` is the size that the old generation had.
    pub fn collected(&mut self, runtime: &Runtime, major: bool, before: usize) {
        let (kind, stayed) =
            if major { (Kind::MajorCollection, 0) } else { (Kind::MinorCollection, before) };
        let bytes = (runtime.heap.old_bytes() - stayed) as u64;
        self.record_plain(runtime, Fact { bytes, ..Fact::new(runtime, kind) });
    }
}
