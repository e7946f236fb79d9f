//! Removes needless jumps: those to a jump, those to the next step, and branches over a jump.

use super::graph::Test;
use super::machine::{Label, Step};

/// Local labels are numbered below `labels`.
pub fn straighten(mut steps: Vec<Step>, labels: u32) -> Vec<Step> {
    // Every cycle polls for interrupts, so no chain of bare jumps is one.
    let mut forwards = vec![None; labels as usize];
    for pair in steps.windows(2) {
        if let [Step::Label(Label::Local(from)), Step::Jump(to)] = *pair {
            forwards[from as usize] = Some(to);
        }
    }
    let mut is_used = vec![false; labels as usize];
    for target in steps.iter_mut().filter_map(target) {
        while let Label::Local(number) = *target {
            let Some(further) = forwards[number as usize] else {
                is_used[number as usize] = true;
                break;
            };
            *target = further;
        }
    }

    let (mut kept, mut reachable) = (0, true);
    for index in 0..steps.len() {
        if let Step::Label(label) = steps[index] {
            if matches!(label, Label::Local(number) if !is_used[number as usize]) {
                continue;
            }
            kept -= usize::from(falls_into(label, &mut steps[..kept]));
            reachable = true;
        }
        if reachable {
            reachable = !matches!(
                steps[index],
                Step::Jump(_)
                    | Step::Return
                    | Step::Unreachable
                    | Step::Call { descriptor: None, .. }
            );
            steps.swap(kept, index);
            kept += 1;
            poll_last(&mut steps[..kept]);
        }
    }
    steps.truncate(kept);
    steps
}

fn target(step: &mut Step) -> Option<&mut Label> {
    match step {
        Step::Jump(target) | Step::Branch { target, .. } | Step::UnlessCount { target, .. } => {
            Some(target)
        }
        _ => None,
    }
}

/// Rewrites "if interrupted go to the slow path; jump to the header" as "unless interrupted go to
/// the header; jump to the slow path", so that a turn of the loop runs only one jump.
fn poll_last(kept: &mut [Step]) {
    if let [.., Step::Branch { test, when: when @ false, target, .. }, Step::Jump(header)] = kept
        && matches!(test, Test::NoRequest { .. } | Test::StackRoom(_))
    {
        *when = true;
        std::mem::swap(target, header);
    }
}

/// Whether the last step is a jump that is needless before this label, perhaps once the branch
/// before it has been turned round.
fn falls_into(label: Label, kept: &mut [Step]) -> bool {
    match kept {
        [.., Step::Jump(target)] if *target == label => true,
        [.., Step::Branch { when, target, .. }, Step::Jump(other)] if *target == label => {
            (*when, *target) = (!*when, *other);
            true
        }
        _ => false,
    }
}
