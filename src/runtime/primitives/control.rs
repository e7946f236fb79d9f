//! Procedures, records, several values, errors and `eval`.

use std::rc::Rc;

use super::{Function, Outcome};
use crate::datum::{Datum, FEATURES, Source, Span};
use crate::layout::context::Routine;
use crate::layout::object::Kind;
use crate::primitive::family::Control;
use crate::runtime::port::files;
use crate::runtime::{Callable, ErrorKind, Failure, Runtime, Slot, Stop, Value};

pub const fn definition(primitive: Control) -> Function {
    match primitive {
        Control::IsEq => |_, args| Ok((args[0] == args[1]).into()),
        Control::Not => |_, args| Ok((args[0] == Value::FALSE).into()),
        Control::IsProcedure => |_, args| Ok(args[0].as_procedure().is_some().into()),
        Control::Defined => {
            |_, args| initialised(args, ErrorKind::General, "variable used before its definition:")
        }
        Control::Bound => |_, args| initialised(args, ErrorKind::Unbound, "unbound variable:"),
        Control::IsTuple => |_, args| Ok(args[0].is_tuple().into()),
        Control::ValuesToList => |rt, args| Ok(rt.heap.list(&args[0].to_values())),
        Control::ExpectValues => expect_values,
        Control::ValuesRef => |_, args| Ok(args[0].to_values()[index(args[1])]),
        // A type is a record with no type.
        Control::MakeRecordType => {
            |rt, args| Ok(rt.heap.object(Kind::Record, &[Value::FALSE, args[0], args[1]]))
        }
        Control::Record => |rt, args| Ok(rt.heap.object(Kind::Record, args)),
        Control::IsRecord => |_, args| Ok(fields(args[0], args[1]).is_some().into()),
        Control::RecordRef => |rt, args| Ok(field(rt, args, args[3])?.get()),
        Control::RecordSet => |rt, args| {
            let slot = field(rt, args, args[4])?;
            rt.heap.store(slot, args[3]);
            Ok(Value::UNSPECIFIED)
        },
        Control::Wrap => |rt, args| Ok(rt.heap.procedure(rt.routine(Routine::Wrapper), args)),
        Control::IsWrapper => {
            |rt, args| Ok(matches!(rt.callable(args[0]), Some(Callable::Wrapper(_))).into())
        }
        Control::IsSlice => {
            |rt, args| Ok(matches!(rt.callable(args[0]), Some(Callable::Slice(_))).into())
        }
        Control::Captured => |_, args| {
            let (_, captures) =
                args[0].as_procedure().ok_or_else(|| Failure::expected("a procedure", args[0]))?;
            Ok(captures[index(args[1])].get())
        },
        Control::FixnumAdd => {
            |_, args| Ok(Value::from_word(args[0].word().wrapping_add(args[1].word())))
        }
        Control::KnownPair => |_, args| Ok(args[0]),
        Control::KnownProcedure => |_, args| Ok(args[0]),
        Control::KnownRecord => |_, args| Ok(args[0]),
        Control::Seldom => |_, _| Ok(Value::UNSPECIFIED),
        Control::SetMarkPayload => |rt, args| {
            rt.stack.set_payload(args[0].word(), args[1]);
            Ok(Value::UNSPECIFIED)
        },
        Control::CaptureClock => |rt, _| Ok((rt.context.capture_clock.get() as usize).into()),
        Control::Backtrace => |rt, args| {
            let sites: Vec<_> = match args {
                [frames] => rt.sites(rt.stack.reader.chain(*frames)).cloned().collect(),
                _ => rt.sites(rt.stack.frames()).cloned().collect(),
            };
            rt.backtrace_list(&sites)
        },
        Control::SetErrorHook => |rt, args| Ok(std::mem::replace(&mut rt.error_hook, args[0])),
        Control::Report => |rt, args| {
            rt.report(args, rt.machine_backtrace());
            Ok(Value::UNSPECIFIED)
        },
        Control::Describe => |rt, args| {
            let error = rt.describe(args, rt.machine_backtrace());
            Ok(rt.heap.resource(Rc::new(error)))
        },
        Control::HostWaits => |rt, args| Ok(rt.host_waits(args[0]).into()),
        Control::ReleaseInterrupts => |rt, _| {
            rt.release_interrupts();
            Ok(Value::UNSPECIFIED)
        },
        Control::Dynamic => |_, args| Ok(args[0]),
        Control::IsKnown => |_, _| {
            Err(Failure::error("may be used only in the test of (declare (inline test))", &[]))
        },
        Control::Fail => |_, _| Err(Stop::Failed.into()),
        Control::Environment => environment,
        Control::Eval => eval,
        Control::SupportHasRun => |rt, _| {
            rt.host.support_has_run();
            Ok(Value::UNSPECIFIED)
        },
        Control::Load => load,
        Control::Features => |rt, _| {
            let features: Vec<_> = FEATURES.iter().map(|feature| rt.symbol(feature)).collect();
            Ok(rt.heap.list(&features))
        },
    }
}

/// A small number that the library or the expander wrote.
fn index(value: Value) -> usize {
    value.as_fixnum().unwrap_or(0) as usize
}

fn initialised(args: &[Value], kind: ErrorKind, message: &str) -> Outcome {
    if args[0] == Value::UNDEFINED {
        Err(Failure::plain(kind, message, &args[1..]))
    } else {
        Ok(args[0])
    }
}

fn expect_values(_: &mut Runtime, args: &[Value]) -> Outcome {
    let (expected, got) = (index(args[1]), args[0].as_slots(Kind::Tuple).map_or(1, <[Slot]>::len));
    if got == expected {
        return Ok(args[0]);
    }
    Err(Failure::value_count(expected, got))
}

fn fields<'a>(record: Value, of_type: Value) -> Option<&'a [Slot]> {
    let (found, fields) = record.as_slots(Kind::Record)?.split_first()?;
    (found.get() == of_type).then_some(fields)
}

/// `args` begin with a record, its type and an index.
fn field<'a>(rt: &Runtime, args: &[Value], who: Value) -> Result<&'a Slot, Failure> {
    fields(args[0], args[1]).map(|fields| &fields[index(args[2])]).ok_or_else(|| {
        let name =
            args[1].as_slots(Kind::Record).map_or(args[1], |description| description[1].get());
        Failure::expected(&format!("a record of type {}", rt.brief(name)), args[0])
            .blamed_on(&rt.brief(who))
    })
}

/// Data that were never text, as the compiler takes them. Errors point at the call of `eval`.
fn as_code(rt: &mut Runtime, value: Value) -> Result<Datum, Failure> {
    rt.datum_of_value(value, &Span { source: Source::builtin("eval", "", 0), start: 0, end: 0 })
}

fn environment(rt: &mut Runtime, args: &[Value]) -> Outcome {
    let sets =
        args[0].to_elements().map(|sets| sets.into_iter().map(|set| as_code(rt, set)).collect());
    let sets: Option<Vec<Datum>> = Option::transpose(sets)?;
    Ok((rt.host.environment(rt, sets.as_deref()).map_err(Failure::in_opening)? as usize).into())
}

fn eval(rt: &mut Runtime, args: &[Value]) -> Outcome {
    let form = match rt.heap.resource_of::<Datum>(args[0]) {
        Some(loaded) => Datum::clone(&loaded),
        None => as_code(rt, args[0])?,
    };
    let support =
        rt.host.clone().compile(rt, &form, index(args[1]) as u32).map_err(Failure::in_opening)?;
    rt.hold_interrupts();
    Ok(support)
}

/// Each form is a resource, so that it keeps its positions.
fn load(rt: &mut Runtime, args: &[Value]) -> Outcome {
    let path = args[0].to_text().ok_or_else(|| Failure::expected("a file name", args[0]))?;
    let bytes = files::read_whole(&path)?
        .map_err(|cause| Failure::new(ErrorKind::File, format!("{cause}:"), args).in_opening())?;
    let forms =
        crate::datum::decode(&path, &bytes).and_then(|source| crate::datum::read_all(&source));
    let forms = forms.map_err(|fault| {
        Failure::new(ErrorKind::Read, format!("{}: {}", fault.span, fault.message), &[])
    })?;
    let forms: Vec<_> = forms.into_iter().map(|form| rt.heap.resource(Rc::new(form))).collect();
    Ok(rt.heap.list(&forms))
}
