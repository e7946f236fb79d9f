//! The error for an object that cannot cross.

use crate::layout::object::Kind;
use crate::layout::word::FRAMES_TAG;
use crate::runtime::{Callable, Failure, Mutator, Slot, Value};

const MOST_STEPS: usize = 8;

impl Mutator {
    /// `route` begins with the object, and each of the others holds the one before it.
    pub(super) fn refusal(&self, what: &str, route: &[Value]) -> Failure {
        let mut steps = Vec::new();
        let mut last_frame = 0;
        for pair in route.windows(2) {
            let is_frame = pair[1].tag() == FRAMES_TAG;
            // Of a chain of pairs or frames, only the first says anything.
            let is_link =
                pair[1].as_pair().is_some_and(|it| it.cdr() == pair[0] && !steps.is_empty())
                    || is_frame && pair[0].tag() == FRAMES_TAG;
            if self.is_continuation(pair[1]) {
                // How the library has put the frames together is of no interest.
                steps.truncate(if last_frame > 0 { last_frame } else { steps.len() });
            }
            steps.extend(self.step(pair[1], pair[0]).filter(|_| !is_link));
            last_frame =
                if is_frame || self.is_continuation(pair[1]) { steps.len() } else { last_frame };
            steps.dedup();
        }
        if steps.len() > MOST_STEPS {
            steps.splice(MOST_STEPS / 2..steps.len() - MOST_STEPS / 2, ["...".into()]);
        }
        let place =
            if steps.is_empty() { String::new() } else { format!("; it is {}", steps.join(", ")) };
        let article = if what.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" };
        Failure::error(format!("{article} {what} cannot cross to another worker{place}"), &[])
    }

    /// Where in `whole` the `part` is.
    fn step(&self, whole: Value, part: Value) -> Option<String> {
        let position = |slots: &[Slot]| slots.iter().position(|slot| slot.get() == part);
        let in_frame = |address| {
            let site =
                self.positions.site_at(address)?.chain().find(|it| !it.span().source.builtin)?;
            Some(format!("in the frame at {}", site.span()))
        };
        if let Some(frame) = self.stack.reader.chain(whole).next() {
            in_frame(frame.return_address())
        } else if whole.as_pair().is_some() {
            Some("in a list".into())
        } else if let Some(elements) = whole.as_vector() {
            Some(format!("at index {} of a vector", position(elements)?))
        } else if let Some(slots) = whole.as_slots(Kind::Record) {
            let names =
                slots[0].get().as_slots(Kind::Record)?[2].get().to_elements().unwrap_or_default();
            let field = names
                .get(position(&slots[1..])?)
                .map(|&name| format!("the field {} of ", self.brief(name)));
            Some(format!(
                "in {}a record of type {}",
                field.unwrap_or_default(),
                self.record_name(whole)?
            ))
        } else {
            match self.callable(&whole)? {
                Callable::Compiled(code) | Callable::Interpreted(code, _) => {
                    let procedure = self.positions.procedure(code)?;
                    let span = procedure.span.as_ref().filter(|span| !span.source.builtin);
                    let place = span.map(|span| format!(" at {span}")).unwrap_or_default();
                    Some(format!("in a variable of the {}{place}", self.describe_procedure(whole)))
                }
                _ if self.is_continuation(whole) => Some("in a continuation".into()),
                _ => None,
            }
        }
    }
}
