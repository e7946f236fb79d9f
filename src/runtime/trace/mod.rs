//! Records what the trampolines of a traced run, the segments and the collector do.
//!
//! The recorder only reads: it never collects, allocates in the heap, or changes a register. Its one
//! effect is to keep the last few slices alive, so that a trace can show them.

mod describe;
mod record;
mod snapshot;

pub use describe::BUNDLE;
use describe::{DEFAULT_PROMPT, PROGRAM, RESET, WINDER, glimpse, label};
pub use record::*;
use snapshot::{Camera, Tables};

use super::memory::Address;
use super::stack::Mark;
use super::{Contents, Node, Runtime, Tracer, Value};
use crate::layout::context::Probe;

const KEPT_SLICES: usize = 4;

pub(super) struct Recorder {
    window: Window,
    trace: Trace,
    tables: Tables,
    /// Oldest first.
    kept: Vec<Kept>,
    doomed: Option<Doomed>,
    /// The call that captured last, and whether what it took has yet to be put back.
    taken: (u64, bool),
    /// The stack's counters of overflows and of carried bytes, as last seen.
    growth: (u64, u64),
}

struct Kept {
    event: u64,
    call: u64,
    slice: Contents,
}

/// What a cut or a return is about to remove. It is gone by the time of the event.
struct Doomed {
    kind: Kind,
    mark: Address,
    subject: Subject,
    /// What is returned, if the trampoline turns out to return it.
    value: Option<Value>,
}

impl Runtime {
    /// The runtime's strategy must be a traced one.
    pub fn start_trace(&mut self, window: Window) {
        self.recorder = Some(Box::new(Recorder {
            window,
            trace: Trace::default(),
            tables: Tables::default(),
            kept: Vec::new(),
            doomed: None,
            taken: (0, false),
            growth: (0, 0),
        }));
    }

    pub fn finish_trace(&mut self) -> Trace {
        let Some(recorder) = self.recorder.take() else { return Trace::default() };
        let Recorder { mut trace, tables, .. } = *recorder;
        tables.move_into(&mut trace);
        trace
    }

    #[inline]
    pub(super) fn observe(&mut self, look: impl FnOnce(&mut Recorder, &Self)) {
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
    label(runtime, mark.contents()).role
}

/// Whether this is one of the two marks that every program starts under.
fn is_start_up(runtime: &Runtime, mark: Mark<'_>, below: Option<Mark<'_>>) -> bool {
    match role(runtime, mark) {
        DEFAULT_PROMPT => below.is_some_and(|below| role(runtime, below) == PROGRAM),
        role => role == PROGRAM,
    }
}

impl Recorder {
    pub fn trace_roots(&mut self, tracer: &mut Tracer<'_>) {
        for Kept { slice: Contents { tag, payload, frames }, .. } in &mut self.kept {
            [tag, payload, frames].into_iter().for_each(|value| tracer.value(value));
        }
    }

    pub fn probe(&mut self, runtime: &Runtime, probe: Probe) {
        let is_capturing =
            matches!(probe, Probe::Capture | Probe::Replacing | Probe::Cut | Probe::Mark);
        let call = runtime.context.last_call.get();
        if !is_capturing || self.taken.0 != call {
            self.taken = (call, false);
        }
        match probe {
            Probe::Mark => self.marked(runtime),
            Probe::Extend => self.extended(runtime),
            Probe::Capture => self.captured(runtime),
            Probe::Cutting => self.cutting(runtime, Some(runtime.arguments[1])),
            Probe::Replacing => self.cutting(runtime, None),
            Probe::Cut | Probe::Return => self.removed(runtime),
            Probe::Underflow => self.underflowed(runtime),
            Probe::Returning => self.returning(runtime),
            Probe::Pause => {
                let reason = Some(runtime.arguments[0]);
                self.record(runtime, Kind::Pause, 0, reason, |_| Subject::default())
            }
        }
    }

    /// The library pushes a mark afresh, to resume a slice, or to undo the cut in a capture.
    fn marked(&mut self, runtime: &Runtime) {
        let mut marks = real_marks(runtime);
        let Some(mark) = marks.next() else { return };
        let has_frames = mark.rest().get().is_pointer();
        // The `reset` that a `shift` runs its body in is a new one.
        let kind = if self.taken.1 && (has_frames || role(runtime, mark) != RESET) {
            self.taken.1 = false;
            Kind::PutBack
        } else if has_frames {
            Kind::Extend
        } else if is_start_up(runtime, mark, marks.next()) {
            return;
        } else {
            Kind::Mark
        };
        self.record(runtime, kind, 0, None, |camera| about(camera, Some(mark)));
    }

    fn extended(&mut self, runtime: &Runtime) {
        let procedure = runtime.procedure();
        let is_pushed = matches!(procedure.as_procedure(), Some((_, [tag, _, frames]))
            if tag.get() == Node::BUNDLE_TAG || frames.get().is_pointer());
        let mark = real_marks(runtime).next().filter(|_| is_pushed);
        let value = Some(runtime.arguments[0]);
        self.record(runtime, Kind::Extend, 0, value, |camera| about(camera, mark));
    }

    fn captured(&mut self, runtime: &Runtime) {
        let Some(mark) = real_marks(runtime).next() else { return };
        let (frames, totals) = (runtime.arguments[3], &mut self.trace.totals);
        let bytes = runtime.context.bytes_captured.get() - totals.bytes_to_heap;
        totals.bytes_to_heap += bytes;
        if self.kept.len() == KEPT_SLICES {
            self.kept.remove(0);
        }
        let (event, call) = (totals.events + 1, runtime.context.last_call.get());
        self.kept.push(Kept { event, call, slice: Contents { frames, ..mark.contents() } });
        self.record(runtime, Kind::Capture, bytes, None, |camera| {
            let mut subject = about(camera, Some(mark));
            camera.add_frames(&mut subject, runtime.stack.reader.chain(frames), bytes);
            subject
        });
        self.doom(runtime, Kind::Drop, mark, None);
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
            self.doom(runtime, kind, mark, value);
        }
    }

    fn doom(&mut self, runtime: &Runtime, kind: Kind, mark: Mark<'_>, value: Option<Value>) {
        let mut subject = Subject::default();
        if self.keeps_next() {
            let camera = &mut Camera { runtime, tables: &mut self.tables };
            subject = about(camera, Some(mark));
            for stretch in runtime.stack.survey() {
                camera.add_frames(&mut subject, stretch.frames(), u64::MAX);
                if stretch.mark == mark {
                    break;
                } else if stretch.mark.is_real() {
                    camera.add_mark(&mut subject, stretch.mark);
                }
            }
        }
        self.doomed = Some(Doomed { kind, mark: mark.address(), subject, value });
    }

    fn removed(&mut self, runtime: &Runtime) {
        let Some(Doomed { kind, mark, mut subject, value }) = self.doomed.take() else { return };
        // `%freeze`, `%replace` and `%return-into` leave their mark, and the last returns into it.
        let mark_stays = runtime.context.mark.get() == mark.bits();
        if !mark_stays {
            if subject.cells.len() == subject.frame_count + subject.mark_count {
                subject.cells.extend(subject.mark);
            }
            subject.mark_count += 1;
        }
        self.taken.1 |= kind == Kind::Drop;
        let result = runtime.arguments[0];
        let value = value.filter(|&value| mark_stays || value == result).map(|_| result);
        self.record(runtime, kind, 0, value, |_| subject);
    }

    fn underflowed(&mut self, runtime: &Runtime) {
        let bytes = runtime.context.bytes_restored.get() - self.trace.totals.bytes_to_stack;
        self.trace.totals.bytes_to_stack += bytes;
        self.record(runtime, Kind::Underflow, bytes, Some(runtime.arguments[0]), |camera| {
            let mut subject = about(camera, real_marks(runtime).next());
            camera.add_frames(&mut subject, runtime.stack.frames(), bytes);
            subject
        });
    }

    fn returning(&mut self, runtime: &Runtime) {
        let mut marks = real_marks(runtime);
        if let Some(mark) = marks.next().filter(|&mark| !is_start_up(runtime, mark, marks.next())) {
            self.doom(runtime, Kind::Return, mark, Some(runtime.arguments[0]));
        }
    }

    /// The stack may have gone on to a new segment.
    pub fn grew(&mut self, runtime: &Runtime) {
        let growth = (runtime.stack.overflows, runtime.stack.bytes_carried);
        let before = std::mem::replace(&mut self.growth, growth);
        if growth != before {
            let bytes = growth.1 - before.1;
            self.record(runtime, Kind::Overflow, bytes, None, |camera| {
                let mut subject = Subject::default();
                camera.add_frames(&mut subject, runtime.stack.frames(), bytes);
                subject
            });
        }
    }

    pub fn left_segment(&mut self, runtime: &Runtime) {
        self.record(runtime, Kind::LeaveSegment, 0, None, |_| Subject::default());
    }

    /// `before` is the size that the old generation had.
    pub fn collected(&mut self, runtime: &Runtime, major: bool, before: usize) {
        let (kind, stayed) =
            if major { (Kind::MajorCollection, 0) } else { (Kind::MinorCollection, before) };
        let bytes = (runtime.heap.old_bytes() - stayed) as u64;
        self.record(runtime, kind, bytes, None, |_| Subject::default());
    }

    fn keeps_next(&self) -> bool {
        let position = self.trace.totals.events.checked_sub(self.window.skip);
        position.is_some_and(|position| position < self.window.limit)
    }

    fn record(
        &mut self,
        runtime: &Runtime,
        kind: Kind,
        bytes: u64,
        value: Option<Value>,
        subject: impl FnOnce(&mut Camera<'_>) -> Subject,
    ) {
        let is_kept = self.keeps_next();
        self.trace.totals.events += 1;
        if !is_kept {
            if self.trace.totals.events > self.window.skip {
                self.kept.clear();
            }
            return;
        }
        let camera = &mut Camera { runtime, tables: &mut self.tables };
        let place = match kind {
            Kind::Underflow | Kind::Return | Kind::LeaveSegment => camera.waiting_place(),
            _ => None,
        };
        self.trace.events.push(Event {
            number: self.trace.totals.events,
            kind,
            place: place.or_else(|| camera.place(runtime.context.last_call.get())),
            bytes,
            value: value.map(|value| glimpse(runtime, value)),
            subject: subject(camera),
            after: camera.snapshot(&self.kept),
        });
    }
}

fn about(camera: &mut Camera<'_>, mark: Option<Mark<'_>>) -> Subject {
    Subject { mark: mark.map(|mark| camera.mark(mark)), ..Subject::default() }
}
