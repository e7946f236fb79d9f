//! `segue trace`: runs a program with the traced trampolines, and writes what they did.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use super::arguments::Tracing;
use super::build::{spare_inputs, unwritable};
use super::{Outcome, Status, read_forms, read_source, report, run, signals};
use crate::datum::Span;
use crate::driver::{Blamed, Halt, Runner};
use crate::inspect::{self, Document, Ending};
use crate::runtime::trace::Window;
use crate::runtime::{Patient, Stop};

type Format = fn(&Document<'_>) -> String;

const TEXT: Format = |document| report::printable(&inspect::text(document));

struct Output {
    format: Format,
    name: PathBuf,
    file: File,
    past: Past,
}

/// What was there before the run. A file stays as it was until there is a trace to put in it.
#[derive(PartialEq)]
enum Past {
    Nothing,
    File,
    /// Or anything else that needs no truncating.
    Stream,
}

pub fn trace(tracing: Tracing) -> Outcome {
    let Tracing { text, json, html, skip, limit, mut running, command_line } = tracing;
    running.traced = true;
    run::check_traceable(&running)?;
    let source = read_source(&command_line[0])?;
    let forms = read_forms(&source)?;
    let wanted = [(TEXT, text), (inspect::json, json), (inspect::page, html)];
    let wanted = wanted.into_iter().filter_map(|(format, name)| Some((format, name?)));
    let wanted = Vec::from_iter(wanted);
    let follows_output = wanted.is_empty();
    let outputs = open_outputs(wanted, Path::new(&command_line[0]))?;
    let window = Window { skip, limit };
    run::with_runner(running, command_line, |runner| {
        runner.runtime.start_trace(window);
        let ending = match runner.run_program(&forms) {
            Err(Halt::Rejected(fault)) => return Err(report::rejection(fault)),
            ending => ending.map(drop),
        };
        let last_call = runner.runtime.trace_end_of_program();
        let ending = run::stop_threads(runner).and(ending);
        // The program's output comes first. A failure is reported by the last flush.
        runner.runtime.ports.flush(&runner.runtime.heap).ok();
        if follows_output && !runner.runtime.ports.stdout_at_line_start() {
            report::line("");
        }
        let (trace, ended) =
            (runner.runtime.take_trace(), how_it_ended(runner, &ending, last_call));
        let (strategy, optimized) = (runner.runtime.limits.strategy, runner.compiler.optimizes());
        let document = Document::new(&trace, &ended, &source, window, strategy, optimized);
        outputs.into_iter().try_for_each(|output| output.write(&document))?;
        ending.map_err(run::halted)
    })
}

fn how_it_ended(runner: &Runner, ending: &Result<(), Halt>, call: Option<Span>) -> Ending {
    match (signals::received(), ending, runner.compiler.blamed.take()) {
        (Some(name), ..) => Ending::Signalled(name),
        (_, Ok(()), _) => Ending::Finished,
        (_, Err(Halt::Stopped(Stop::Exit(0))), _) if runner.runtime.ports.is_stdout_unread() => {
            Ending::Unread
        }
        (_, &Err(Halt::Stopped(Stop::Exit(status))), _) => Ending::Exited { status, call },
        (.., Some(Blamed { message, backtrace, .. })) => Ending::Failed { message, backtrace },
        (.., None) => Ending::Exited { status: Status::FAILED.0, call: None },
    }
}

fn is_standard_output(name: &Path) -> bool {
    ["-", "/dev/stdout"].map(Path::new).contains(&name)
}

/// Before the run, so that a bad name does not waste it.
fn open_outputs(wanted: Vec<(Format, PathBuf)>, program: &Path) -> Outcome<Vec<Output>> {
    if wanted.is_empty() {
        let file = duplicate(io::stderr().as_fd()).map_err(report::failure)?;
        return Ok(vec![Output {
            format: TEXT,
            name: "standard error".into(),
            file,
            past: Past::Stream,
        }]);
    } else if wanted.iter().filter(|(_, name)| is_standard_output(name)).count() > 1 {
        return Err(report::misuse(
            "only one of --text, --json and --html can have standard output",
        ));
    }
    let mut outputs = Vec::<Output>::new();
    for (format, name) in wanted {
        let (opened, name) = if is_standard_output(&name) {
            (take_standard_output().map(|file| (file, Past::Stream)), "standard output".into())
        } else {
            let in_use = outputs.iter().map(|output| output.name.as_path()).chain([program]);
            spare_inputs(&name, in_use, "the trace uses")?;
            (open_untouched(&name), name)
        };
        let (file, past) = opened.map_err(|cause| unwritable(&name, cause))?;
        outputs.push(Output { format, name, file, past });
    }
    Ok(outputs)
}

fn open_untouched(name: &Path) -> io::Result<(File, Past)> {
    let is_new = name.symlink_metadata().is_err();
    let file = File::options().write(true).create(true).truncate(false).open(name)?;
    let kind = if file.metadata()?.is_file() { Past::File } else { Past::Stream };
    Ok((file, if is_new { Past::Nothing } else { kind }))
}

fn duplicate(stream: BorrowedFd<'_>) -> io::Result<File> {
    stream.try_clone_to_owned().map(File::from)
}

/// From now on the program's own output goes to standard error.
fn take_standard_output() -> io::Result<File> {
    let file = duplicate(io::stdout().as_fd())?;
    // SAFETY: both descriptors are the process's standard ones, and both stay open.
    let result = unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(file) }
}

impl Output {
    fn write(mut self, document: &Document<'_>) -> Outcome {
        let text = (self.format)(document);
        let past = std::mem::replace(&mut self.past, Past::File);
        let emptied = if past == Past::Stream { Ok(()) } else { self.file.set_len(0) };
        match emptied.and_then(|()| Patient(&self.file).write_all(text.as_bytes())) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(unwritable(&self.name, cause))
            }
            _ => Ok(()),
        }
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if self.past == Past::Nothing {
            fs::remove_file(&self.name).ok();
        }
    }
}
