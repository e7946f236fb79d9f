//! The interactive session: a person at a terminal, or a stream of entries from a pipe.
//!
//! An entry is the fewest whole lines that end between data. Its forms run one by one.

mod pipe;
mod terminal;

use std::io::{self, IsTerminal};
use std::rc::Rc;

use super::{Outcome, Status, report, run, signals};
use crate::datum::{self, Datum, Source};
use crate::driver::{Halt, Runner};
use crate::runtime::Stop;

pub fn run(runner: &mut Runner) -> Outcome {
    if io::stdin().is_terminal() { converse(runner) } else { follow_pipe(runner) }
}

/// An error drops the rest of its entry, and is forgotten once it has been shown.
fn converse(runner: &mut Runner) -> Outcome {
    let mut terminal = terminal::Terminal::open(runner)?;
    while let Some(entry) = next_entry(|| {
        let entry = terminal.entry();
        // One that came too late for the entry before is not meant for this one.
        runner.runtime.interrupts.take().ok();
        entry
    })? {
        for form in read(&entry).unwrap_or_default() {
            if evaluate(runner, &form)?.is_err() {
                break;
            }
        }
        // The line editor would write over an unfinished line.
        if !runner.runtime.ports.stdout_at_line_start() {
            run::written(runner.runtime.ports.write_stdout("\n"))?;
        }
        run::flush(&runner.runtime).ok();
    }
    Ok(())
}

/// Every form runs, and the first error gives the status.
fn follow_pipe(runner: &mut Runner) -> Outcome {
    let (mut pipe, mut outcome) = (pipe::Pipe::default(), Ok(()));
    while let Some(entry) = next_entry(|| pipe.entry(runner.runtime.ports.stdin_lines_read()))? {
        runner.runtime.ports.wake_stdin_readers();
        match entry.and_then(|entry| read(&entry)) {
            Ok(forms) => {
                for form in forms {
                    outcome = outcome.and(evaluate(runner, &form)?);
                }
            }
            Err(status) => outcome = outcome.and(Err(status)),
        }
    }
    outcome
}

/// A signal ends the session as the end of its input does.
fn next_entry<T>(read: impl FnOnce() -> Outcome<Option<T>>) -> Outcome<Option<T>> {
    signals::unless_signalled(read).unwrap_or(Ok(None))
}

fn is_incomplete(text: &str) -> bool {
    datum::read_all(&Source::new("", text)).is_err_and(|fault| fault.incomplete)
}

fn read(entry: &Rc<Source>) -> Outcome<Vec<Datum>> {
    datum::read_all(entry).map_err(report::rejection)
}

/// Runs a form and shows its values. The outer error ends the session; the inner one does not.
fn evaluate(runner: &mut Runner, form: &Datum) -> Outcome<Outcome> {
    let outcome = match runner.run_entry(form) {
        Ok(values) => run::print_values(&runner.runtime, values),
        Err(Halt::Stopped(Stop::Exit(status))) => return Err(Status(status)),
        Err(halt) => Err(run::halted(halt)),
    };
    if outcome == Err(Status::SUCCESS) {
        // Nobody reads standard output any more.
        return Err(Status::SUCCESS);
    }
    Ok(outcome.and(run::flush(&runner.runtime)))
}
