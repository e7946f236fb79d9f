//! What `docs/limits.md` promises, and source files and output in the real world.

mod arithmetic;
mod growth;
mod host;
mod interrupts;
mod memory;
mod output;
/// An emulator's own memory would count.
#[cfg(target_arch = "x86_64")]
mod scratch;
mod sources;
mod streams;

use std::process::Command;

use crate::common::{Folder, Run, under_ulimit};

/// `segue ARGUMENT ...` after `ulimit LIMIT`.
fn limited(limit: &str, folder: &Folder, arguments: &[&str]) -> Run {
    limited_command(limit, folder, &folder.command(arguments))
}

fn limited_command(limit: &str, folder: &Folder, command: &Command) -> Run {
    Run::of(under_ulimit(limit, command).current_dir(folder.path()), "")
}
