//! A runner's life, from the options to the last flush.

use std::fmt::{self, Write};
use std::io;
use std::mem::ManuallyDrop;

use super::arguments::{Running, Stats};
use super::{Outcome, Status, panics, report, signals};
use crate::datum::{Style, printer};
use crate::driver::{Halt, Runner, Standalone};
use crate::image::debug;
use crate::image::executable::Resident;
use crate::inspect;
use crate::runtime::trace::Window;
use crate::runtime::{Runtime, Stop, Value};

pub fn with_runner(
    running: Running,
    command_line: Vec<String>,
    work: impl FnOnce(&mut Runner) -> Outcome,
) -> Outcome {
    check_traceable(&running)?;
    if running.debug_info {
        debug::expect_debugger();
    }
    if running.perf_map {
        debug::start_perf_map().map_err(report::failure)?;
    }
    let stats = running.stats;
    let runner = Runner::new(running.options(), report::REPORTER);
    supervise(
        runner,
        |runner| &mut runner.runtime,
        command_line,
        stats,
        |runner| {
            if stats == Some(Stats::Lines) {
                runner.runtime.start_trace(Window::EMPTY);
            }
            let outcome = work(runner);
            stop_threads(runner).map_err(halted).and(outcome)
        },
    )
}

pub fn check_traceable(running: &Running) -> Outcome {
    if running.interpret && running.is_traced() {
        return Err(report::misuse("the interpreter has no machine stack to trace"));
    }
    Ok(())
}

/// Runs the cleanups of the threads that remain, unless that has been done.
pub fn stop_threads(runner: &mut Runner) -> Result<(), Halt> {
    signals::let_finish();
    runner.stop_threads()
}

/// Runs the program in this executable. Every argument is its own.
pub fn standalone(program: Resident) -> Outcome {
    let arguments = std::env::args_os().map(|argument| argument.into_string());
    let command_line = arguments.collect::<Result<_, _>>().map_err(|argument| {
        report::failure(format_args!("the argument {argument:?} is not valid UTF-8"));
        Status::USAGE
    })?;
    let program = Standalone::new(program, report::REPORTER);
    let run = |program: &mut Standalone| {
        let ending = program.run().map(drop);
        signals::let_finish();
        program.stop_threads().and(ending).map_err(stopped)
    };
    supervise(program, |program| &mut program.runtime, command_line, None, run)
}

/// However `work` ends, the program's output is flushed, and losing any of it is a failure.
fn supervise<T>(
    owner: io::Result<T>,
    runtime: fn(&mut T) -> &mut Runtime,
    command_line: Vec<String>,
    stats: Option<Stats>,
    work: impl FnOnce(&mut T) -> Outcome,
) -> Outcome {
    let owner =
        owner.map_err(|cause| report::failure(format_args!("cannot reserve memory: {cause}")))?;
    // The kernel frees it faster.
    let owner = &mut *ManuallyDrop::new(owner);
    runtime(owner).command_line = command_line;
    runtime(owner).report_failures_early();
    signals::watch(runtime(owner).interrupts.clone());
    let outcome = panics::contain_with(owner, work, |owner| {
        flush(runtime(owner)).ok();
    });
    runtime(owner).stop_workers();
    // Any that are left came before an `emergency-exit`, whose status stands.
    runtime(owner).settle_failures();
    let flushed = flush(runtime(owner)).and(drain_sockets(runtime(owner)));
    if stats.is_some() {
        for (name, count) in runtime(owner).statistics() {
            report::line(format_args!("{name}: {count}"));
        }
    }
    if stats == Some(Stats::Lines) {
        report::line(report::printable(&inspect::costs(&runtime(owner).traced_lines())));
    }
    flushed.and(outcome)
}

fn drain_sockets(runtime: &Runtime) -> Outcome {
    runtime.ports.drain_sockets(&runtime.heap).map_err(report::failure)
}

pub fn flush(runtime: &Runtime) -> Outcome {
    runtime.ports.flush(&runtime.heap).map_err(report::failure)
}

pub fn halted(halt: Halt) -> Status {
    match halt {
        Halt::Rejected(fault) => report::rejection(fault),
        Halt::Stopped(stop) => stopped(stop),
    }
}

fn stopped(stop: Stop) -> Status {
    match stop {
        Stop::Exit(status) => Status(status),
        Stop::Failed | Stop::Terminated | Stop::TimedOut => Status::FAILED,
    }
}

/// Writes each value on a line of its own, except the unspecified one. With a `width`, a long one takes
/// several lines.
pub fn print_values(runtime: &Runtime, values: Value, width: Option<usize>) -> Outcome {
    let mut out = StandardOutput { runtime, result: Ok(()) };
    let mut shown = values.to_values().into_iter().filter(|&value| value != Value::UNSPECIFIED);
    let printed = shown.try_for_each(|value| {
        if !runtime.ports.stdout_at_line_start() {
            out.write_char('\n')?;
        }
        match width.and_then(|width| printer::filled(&runtime.mutator, value, width)) {
            Some(text) => out.write_str(&text)?,
            None => printer::print(&runtime.mutator, value, Style::Write, &mut out)?,
        }
        out.write_char('\n')
    });
    // The printer may have stopped by itself. An empty write finds out if that was for an interrupt.
    if printed.is_err() && out.result.is_ok() && out.write_str("").is_ok() {
        out.result = Err(io::ErrorKind::OutOfMemory.into());
    }
    written(out.result)
}

/// Judges a write to standard output. A reader that has seen enough is no failure.
pub fn written(result: io::Result<()>) -> Outcome {
    result.map_err(|cause| match cause.kind() {
        io::ErrorKind::BrokenPipe => Status::SUCCESS,
        _ => report::failure(cause),
    })
}

/// A value's text can be far larger than the value, so it is not gathered first.
struct StandardOutput<'a> {
    runtime: &'a Runtime,
    result: io::Result<()>,
}

impl Write for StandardOutput<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.result = match self.runtime.interrupts.take() {
            Ok(()) => self.runtime.ports.write_stdout(text),
            // Nobody wants the rest.
            Err(_) if signals::has_come() => Err(io::ErrorKind::BrokenPipe.into()),
            Err(_) => Err(io::Error::other("interrupted")),
        };
        if self.result.is_ok() { Ok(()) } else { Err(fmt::Error) }
    }
}
