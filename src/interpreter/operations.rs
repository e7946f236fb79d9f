//! The primitives that call a procedure or touch the continuation, which compiled code leaves to
//! the trampolines. `scheme/core/marks.scm` says what each does.

use smallvec::SmallVec;

use super::continuation::{Frames, Mark, MarkField};
use super::machine::{Machine, State};
use crate::primitive::family::{Control, Process, Slices, Stack};
use crate::primitive::{Family, Primitive};
use crate::runtime::{Backtrace, Contents, Failure, Value};

#[derive(Clone, Copy)]
pub enum Operation {
    Apply,
    ApplyValues,
    Values,
    Unpack,
    TopMark,
    ReadMark(MarkField),
    MarkInTail,
    SetMarkCache,
    CallMarked,
    CallMerged,
    Suspend,
    Freeze,
    Snapshot,
    Cut,
    Escape,
    ReturnInto,
    Replace,
    Poll,
    IsInterrupted,
    Backtrace,
    Report,
    NoteFailure,
}

impl Operation {
    pub fn of(primitive: Primitive) -> Option<Self> {
        Some(match primitive.family() {
            Family::Stack(primitive) => match primitive {
                Stack::Apply => Self::Apply,
                Stack::ApplyValues => Self::ApplyValues,
                Stack::Values => Self::Values,
                Stack::Unpack => Self::Unpack,
                Stack::TopMark => Self::TopMark,
                Stack::MarkTag => Self::ReadMark(MarkField::Tag),
                Stack::MarkPayload => Self::ReadMark(MarkField::Payload),
                Stack::MarkPrevious => Self::ReadMark(MarkField::Previous),
                Stack::MarkCache => Self::ReadMark(MarkField::Cache),
                Stack::InTailOfMark => Self::MarkInTail,
                Stack::Poll => Self::Poll,
                Stack::IsInterrupted => Self::IsInterrupted,
                Stack::NotePause => Self::Values,
                Stack::CallMarked => Self::CallMarked,
                Stack::CallMerged => Self::CallMerged,
                Stack::Suspend => Self::Suspend,
                Stack::Freeze => Self::Freeze,
                Stack::Snapshot => Self::Snapshot,
                Stack::Cut => Self::Cut,
                Stack::Escape => Self::Escape,
                Stack::ReturnInto => Self::ReturnInto,
                Stack::Replace => Self::Replace,
                // An engine never interprets, so there is no host to return to.
                Stack::ReturnToHost => return None,
            },
            // The Rust definitions of these look at the stack of compiled code.
            Family::Slices(Slices::SetMarkCache) => Self::SetMarkCache,
            Family::Control(Control::Backtrace) => Self::Backtrace,
            Family::Control(Control::Report) => Self::Report,
            Family::Process(Process::NoteFailure) => Self::NoteFailure,
            _ => return None,
        })
    }

    /// Whether the procedure that it calls begins with no chance of an interrupt or an overflow
    /// between, as in compiled code. `scheme/core/lifting.scm` counts on that.
    pub fn joins_its_callee(self) -> bool {
        matches!(
            self,
            Self::Suspend | Self::Cut | Self::Replace | Self::CallMarked | Self::CallMerged
        )
    }
}

impl Machine<'_> {
    /// `primitive` is the object that was called. It accepts the number of arguments.
    pub fn perform(&mut self, operation: Operation, primitive: Value) -> Result<State, Failure> {
        let arguments: SmallVec<[Value; 4]> = self.arguments.drain(..).collect();
        let (here, heap) = (self.continuation, &mut self.runtime.heap);
        Ok(match (operation, &arguments[..]) {
            (Operation::Apply, &[procedure, ..]) => {
                if procedure == primitive {
                    self.runtime.interrupts.take()?;
                }
                self.arguments = self.runtime.spread(primitive, &arguments)?;
                State::Apply(procedure)
            }
            (Operation::ApplyValues, &[procedure, values]) => {
                self.call(procedure, &values.to_values())
            }
            (Operation::Values, values) => State::return_packed(heap.tuple(values)),
            (Operation::Unpack, &[packed]) => State::return_packed(packed),
            (Operation::TopMark, []) => State::Return(here.mark.0),
            (Operation::ReadMark(field), &[mark]) => State::Return(Mark(mark).get(field)),
            (Operation::MarkInTail, &[mark]) => {
                State::Return(Frames(Mark(mark).get(MarkField::Frames)).pop().is_none().into())
            }
            // A needless `%poll` does no harm.
            (Operation::IsInterrupted, []) => State::Return(Value::TRUE),
            (Operation::Poll, []) => match self.runtime.take_pause() {
                Some(hook) => self.call(hook, &[]),
                None => State::Return(Value::UNSPECIFIED),
            },
            (Operation::SetMarkCache, &[mark, value]) => {
                heap.store(Mark(mark).slot(MarkField::Cache), value);
                State::Return(Value::UNSPECIFIED)
            }
            (Operation::CallMarked, &[tag, payload, frames, thunk]) => {
                self.continuation = here.marked(heap, tag, payload, Frames(frames));
                self.call(thunk, &[])
            }
            (Operation::CallMerged, &[tag, payload, frames, thunk]) => {
                self.continuation = here.merged(heap, tag, payload, Frames(frames));
                self.call(thunk, &[])
            }
            (Operation::Suspend, &[procedure, extra]) => {
                let Contents { tag, payload, frames } = here.contents();
                let slice = self.runtime.slice(tag, payload, frames);
                self.runtime.count_capture();
                self.cut(here.mark);
                self.call(procedure, &[slice, extra])
            }
            (Operation::Freeze, &[procedure, extra]) => {
                self.runtime.count_capture();
                self.call(procedure, &[here.frames.0, extra])
            }
            (Operation::Snapshot, &[procedure, detour]) => {
                let jump = self.runtime.jump(here.contents(), detour);
                self.runtime.count_capture();
                self.call(procedure, &[jump])
            }
            (Operation::Cut, &[mark, procedure, extra]) => {
                self.cut(Mark(mark));
                self.call(procedure, &[extra])
            }
            (Operation::Escape, &[mark, value]) => {
                self.cut(Mark(mark));
                State::return_packed(value)
            }
            (Operation::ReturnInto, &[mark, frames, value]) => {
                (self.continuation.mark, self.continuation.frames) = (Mark(mark), Frames(frames));
                State::return_packed(value)
            }
            (Operation::Replace, &[mark, tag, payload, frames, procedure, extra]) => {
                self.continuation = Mark(mark).replaced(heap, Contents { tag, payload, frames });
                self.call(procedure, &[extra])
            }
            (Operation::Backtrace, frames) => {
                let sites: Vec<_> = match frames {
                    &[frames] => self.sites(Frames(frames).nodes()).cloned().collect(),
                    _ => self.sites(here.nodes()).cloned().collect(),
                };
                State::Return(self.runtime.backtrace_list(&sites)?)
            }
            (Operation::Report, error) => {
                let backtrace = self.backtrace();
                self.runtime.report(error, backtrace);
                State::Return(Value::UNSPECIFIED)
            }
            (Operation::NoteFailure, error @ &[.., chains]) => {
                let chains = chains.to_elements().unwrap_or_default();
                let nodes = chains.into_iter().flat_map(|frames| Frames(frames).nodes());
                let backtrace = Backtrace::of(self.sites(nodes));
                State::Return(self.runtime.note_failure(error, backtrace))
            }
            _ => unreachable!("the patterns cover each primitive's arity"),
        })
    }

    /// Calls a slice: pushes its mark and frames, and returns the arguments into them. The payload
    /// #t says that an equal mark on top may serve.
    pub fn extend(&mut self, tag: Value, payload: Value, frames: Value) -> State {
        let (here, heap) = (self.continuation, &mut self.runtime.heap);
        self.continuation = if payload == Value::TRUE {
            here.merged(heap, tag, payload, Frames(frames))
        } else {
            here.marked(heap, tag, payload, Frames(frames))
        };
        State::return_packed(heap.tuple(&std::mem::take(&mut self.arguments)))
    }

    fn cut(&mut self, mark: Mark) {
        self.continuation = mark.below().expect("the library never cuts the oldest mark");
    }
}
