//! Says in a sentence what an event did.

use crate::runtime::trace::{BUNDLE, Cell, Event, HANDLER, Kind};

/// As in `1 frame` and `2 frames`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn sentence(event: &Event, cells: &[Cell]) -> String {
    let occasion = if event.is_after_end {
        " The program is over, and its threads are being stopped."
    } else {
        ""
    };
    action(event, cells) + occasion
}

fn action(event: &Event, cells: &[Cell]) -> String {
    let Event { kind, bytes, subject, after, .. } = event;
    let (mark, rest, is_bundle) = match subject.mark.map(|index| &cells[index]) {
        Some(Cell::Mark { label, rest, .. }) if label.role == BUNDLE => {
            (format!("the {label}"), *rest, true)
        }
        Some(Cell::Mark { label, rest, .. }) => (format!("the {label} mark"), *rest, false),
        _ => (String::new(), None, false),
    };
    let turns_off = matches!(subject.mark.map(|index| &cells[index]),
        Some(Cell::Mark { label, payload: Some(_), .. }) if label.role == HANDLER);
    let frames = counted(subject.frame_count as u64, "frame");
    let copied = format!("{frames} ({bytes} bytes)");
    let removed = match (subject.frame_count, subject.mark_count) {
        (_, 0) => format!("{frames} inside {mark}"),
        (0, 1) => mark.clone(),
        (_, 1) => format!("{mark} and {frames} inside it"),
        (0, marks) => format!("{mark} and {} inside it", counted(marks as u64 - 1, "mark")),
        (_, marks) => {
            format!("{mark}, and {frames} and {} inside it", counted(marks as u64 - 1, "mark"))
        }
    };
    let segments = counted(subject.segment_count as u64 + 1, "segment");
    let spread =
        if subject.segment_count > 0 { format!(" They lay in {segments}.") } else { String::new() };
    let value = event.value.as_deref().unwrap_or("a value");
    match kind {
        Kind::Mark if turns_off => {
            format!("Pushed {mark}. This one turns off the handler that is about to run.")
        }
        Kind::Mark => format!("Pushed {mark}."),
        Kind::Capture => match (bytes, rest) {
            (0, None) => format!("Captured an empty slice: no frame lies inside {mark}."),
            (0, _) => format!("Copied nothing: the frames inside {mark} are in the heap already."),
            _ => format!("Copied {copied} inside {mark} to the heap.{spread}"),
        },
        Kind::Drop if subject.frame_count + subject.mark_count == 0 => {
            format!("Dropped nothing: no frame lay on the stack inside {mark}, which stays.")
        }
        Kind::Drop => {
            format!("Dropped {removed} from the stack.{spread} The slice has all it needs.")
        }
        Kind::PutBack if is_bundle => format!("Put the marks back as one, {mark}."),
        Kind::Return if is_bundle => {
            format!("Returned {value} through the newest mark of {mark}, and popped that one.")
        }
        Kind::Cut if is_bundle && subject.frame_count + subject.mark_count == 0 => {
            format!("Changed which marks {mark} stands for.")
        }
        Kind::Cut if is_bundle && subject.mark_count == 0 => {
            format!("Cut {removed}, and changed which marks it stands for.")
        }
        Kind::PutBack if rest.is_none() => format!("Put {mark} back."),
        Kind::PutBack => format!("Put {mark} back. It shares its frames with the slice."),
        Kind::Cut if event.value.is_some() => {
            format!("Returned {value} by cutting {removed}.{spread}")
        }
        Kind::Cut => format!("Cut {removed}.{spread}"),
        Kind::Extend if subject.mark.is_none() => {
            format!("Returned {value} at once, since the slice is empty.")
        }
        Kind::Extend => format!("Extended the stack with {mark}, whose frames are in the heap."),
        Kind::Underflow => {
            format!("Copied {copied} back to the stack, and returned {value} there.")
        }
        Kind::Return => format!("Returned {value} through {mark}, and popped it."),
        Kind::Pause => format!("Paused at a poll, since the time of its {value} is up."),
        Kind::Overflow => {
            format!(
                "Ran out of room, and began segment {}, carrying {copied}.",
                after.stack.segments
            )
        }
        Kind::LeaveSegment => {
            format!("Left an empty segment, and returned into segment {}.", after.stack.segments)
        }
        Kind::MinorCollection => {
            format!("Collected the nursery, and moved {bytes} live bytes to the old generation.")
        }
        Kind::MajorCollection => {
            format!("Collected the whole heap, and found {bytes} bytes alive.")
        }
    }
}
