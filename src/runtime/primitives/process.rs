//! The process: its arguments, environment, clocks, randomness and end.

use std::env;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use super::arguments::{length, narrow, text};
use super::{Function, Outcome};
use crate::layout::object::Kind;
use crate::primitive::family::Process;
use crate::runtime::timer::Allowance;
use crate::runtime::{Backtrace, ErrorKind, Failure, Mutator, Value};

pub const fn definition(primitive: Process) -> Function {
    match primitive {
        Process::CommandLine => command_line,
        Process::GetEnvironmentVariable => environment_variable,
        Process::GetEnvironmentVariables => environment_variables,
        Process::EmergencyExit => |mutator, args| {
            mutator.hooks.last = Value::FALSE;
            mutator.workers.abandon();
            exit(mutator, args)
        },
        Process::Exit => exit,
        Process::SetFinalHook => {
            |mutator, args| Ok(std::mem::replace(&mut mutator.hooks.last, args[0]))
        }
        Process::NoteFailure => note_failure,
        Process::Origin => |mutator, _| Ok(mutator.origin()),
        Process::DismissFailure => |mutator, args| {
            mutator.dismiss_failure(args[0]);
            Ok(Value::UNSPECIFIED)
        },
        Process::SettleFailures => |mutator, _| Ok(mutator.settle_failures().into()),
        Process::CurrentSecond => current_second,
        Process::CurrentJiffy => current_jiffy,
        Process::JiffiesPerSecond => |_, _| Ok(1_000_000.into()),
        Process::PauseWithin => pause_within,
        Process::AllowArithmetic => |mutator, args| {
            let end = narrow(args[0]).map(|time| Instant::now() + Duration::from_micros(time));
            mutator.timer.allowance = end.map_or(Allowance::Unlimited, Allowance::Until);
            Ok(Value::UNSPECIFIED)
        },
        Process::SetOverdueHook => {
            |mutator, args| Ok(std::mem::replace(&mut mutator.hooks.overdue, args[0]))
        }
        Process::AwaitEvents => await_events,
        Process::RandomBytevector => random_bytevector,
    }
}

fn command_line(mutator: &mut Mutator, _: &[Value]) -> Outcome {
    let Mutator { heap, command_line, .. } = mutator;
    let words = command_line.iter().map(|word| heap.string_from(word));
    let words = words.collect::<Result<Vec<_>, _>>()?;
    Ok(heap.list(&words))
}

fn environment_variable(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let value = env::var_os(text(args[0])?);
    value.map_or(Ok(Value::FALSE), |value| mutator.heap.string_from(&value.to_string_lossy()))
}

fn environment_variables(mutator: &mut Mutator, _: &[Value]) -> Outcome {
    let heap = &mut mutator.heap;
    let mut entries = Vec::new();
    for (name, value) in env::vars_os() {
        let name = heap.string_from(&name.to_string_lossy())?;
        let value = heap.string_from(&value.to_string_lossy())?;
        entries.push(heap.cons(name, value));
    }
    Ok(heap.list(&entries))
}

fn exit(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    // An engine goes on to other calls.
    mutator.ports.set_ending(false);
    Err(Failure::exit(args.first().map_or(0, |&value| status(value))))
}

fn note_failure(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let chains = args[5].to_elements().unwrap_or_default();
    let frames = chains.into_iter().flat_map(|frames| mutator.stack.reader.chain(frames));
    let backtrace = Backtrace::of(mutator.positions.sites(frames));
    Ok(mutator.note_failure(args, backtrace))
}

/// An exact integer gives its low byte. `#t` is success, and so is the unspecified value, for the
/// sake of `(exit (main))`. Anything else is failure.
fn status(value: Value) -> u8 {
    if let Some(integer) = value.as_fixnum() {
        integer as u8
    } else if let Some([negative, lowest, ..]) = value.as_raw_words(Kind::Bignum) {
        if *negative == 0 { *lowest as u8 } else { lowest.wrapping_neg() as u8 }
    } else {
        u8::from(value != Value::TRUE && value != Value::UNSPECIFIED)
    }
}

fn current_second(mutator: &mut Mutator, _: &[Value]) -> Outcome {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Ok(mutator.heap.flonum(since_epoch.as_secs_f64()))
}

/// Microseconds since the first call, on a clock that never goes back.
fn current_jiffy(_: &mut Mutator, _: &[Value]) -> Outcome {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    Ok((START.elapsed().as_micros() as usize).into())
}

fn pause_within(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let delay = Duration::from_micros(narrow(args[0]).unwrap_or(0));
    mutator.pause_within(delay, args[1]).map(|()| Value::UNSPECIFIED).map_err(|cause| {
        Failure::plain(ErrorKind::Exhaustion, format!("cannot start a timer: {cause}"), &[])
    })
}

fn await_events(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let events = mutator.ports.await_events(narrow(args[0]).map(Duration::from_micros))?;
    Ok(mutator.heap.list(&events.into_iter().map(Value::from).collect::<Vec<_>>()))
}

fn random_bytevector(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let count = length(args[0])?;
    mutator.heap.check_room(count)?;
    let mut bytes = vec![0; count];
    getrandom::fill(&mut bytes).map_err(|error| Failure::error(error.to_string(), &[]))?;
    mutator.heap.bytevector(bytes.into_iter())
}
