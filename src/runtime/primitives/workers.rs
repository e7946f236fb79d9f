//! Parcels, shared channels and workers, for `scheme/workers/`.

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use super::arguments::narrow;
use super::control::index;
use super::{Function, Outcome};
use crate::primitive::family::Workers;
use crate::runtime::crossing::{Cargo, Portable, Rules};
use crate::runtime::workers::{Carried, Channel, Choice, Got, Handle, News, Order, Trace};
use crate::runtime::{Failure, Mutator, Value};

pub const fn definition(primitive: Workers) -> Function {
    match primitive {
        Workers::SetCrossingRules => |mutator, args| {
            mutator.rules = Rules { same: args[0], refused: args[1], habits: args[2] };
            Ok(Value::UNSPECIFIED)
        },
        Workers::Parcel => parcel,
        Workers::NextSupport => |mutator, _| {
            let entry = mutator.next_support()?.inspect(|_| mutator.interrupts.hold());
            Ok(entry.unwrap_or(Value::FALSE))
        },
        Workers::OpenParcel => |mutator, args| {
            let carried = own::<Carried>(mutator, args[0]);
            let values = mutator.unpack(&carried.peek().parcel)?;
            carried.spend();
            Ok(mutator.heap.list(&values))
        },
        Workers::MakeChannel => |mutator, args| {
            let channel = Channel::new(narrow(args[0]).unwrap_or(usize::MAX));
            Ok(mutator.heap.resource(Rc::new(Portable(Arc::new(channel)))))
        },
        Workers::TryGet => |mutator, args| {
            let channel = channel(mutator, args[0]);
            Ok(match channel.try_get() {
                Got::Message(message) => mutator.carry(message, Some(channel)),
                Got::Nothing => Value::FALSE,
                Got::Closed => Value::EOF,
            })
        },
        Workers::TryPut => |mutator, args| {
            let carried = own::<Carried>(mutator, args[1]);
            let has_gone = channel(mutator, args[0]).try_put(carried.peek());
            has_gone.filter(|&it| it).inspect(|_| carried.spend());
            Ok(has_gone.map_or(Value::EOF, Value::from))
        },
        Workers::CloseChannel => |mutator, args| {
            mutator.ports.catch_up_stdout();
            channel(mutator, args[0]).close();
            Ok(Value::UNSPECIFIED)
        },
        Workers::Enlist => enlist,
        Workers::Withdraw => |mutator, args| {
            let choice = own::<Choice>(mutator, args[0]);
            if args[1].is_true() {
                choice.ring();
            }
            Ok(choice.withdraw().into())
        },
        Workers::Settle => |mutator, args| {
            let Some(served) = own::<Choice>(mutator, args[0]).settle() else {
                return Ok(Value::FALSE);
            };
            let parcel = served
                .got
                .map_or(Value::FALSE, |(message, from)| mutator.carry(message, Some(from)));
            Ok(mutator.heap.cons(served.index.into(), parcel))
        },
        Workers::Abandon => |mutator, args| {
            own::<Choice>(mutator, args[0]).abandon();
            Ok(Value::UNSPECIFIED)
        },
        Workers::StartWorkers => start_workers,
        Workers::WorkerNews => worker_news,
        Workers::CancelWorker => |mutator, args| order(mutator, args[0], Order::Cancel),
        Workers::StopWorker => |mutator, args| order(mutator, args[0], Order::Stop),
        Workers::AskParent => |mutator, args| {
            let post = mutator.workers.parent().expect("only a worker asks");
            let answer = post.ask(own::<Carried>(mutator, args[0]).peek(), &mutator.interrupts)?;
            Ok(mutator.carry(answer, None))
        },
        Workers::AnswerWorker => |mutator, args| {
            let answer = own::<Carried>(mutator, args[2]);
            own::<Handle>(mutator, args[0]).post.answer(index(args[1]), answer.peek());
            answer.spend();
            Ok(Value::UNSPECIFIED)
        },
        Workers::SetResult => |mutator, args| {
            mutator.workers.result = Some(own::<Carried>(mutator, args[0]).peek());
            Ok(Value::UNSPECIFIED)
        },
        Workers::RecallBacktrace => |mutator, args| {
            mutator.recall(&own::<Arc<Trace>>(mutator, args[0]), args[1]);
            Ok(args[1])
        },
        Workers::ProcessorCount => |_, _| {
            static COUNT: LazyLock<usize> =
                LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
            Ok((*COUNT).into())
        },
    }
}

/// A resource that the library has passed.
fn own<T: 'static>(mutator: &Mutator, owner: Value) -> Rc<T> {
    mutator.heap.resource_of(owner).expect("a primitive of this family made it")
}

fn channel(mutator: &Mutator, owner: Value) -> Arc<Channel> {
    own::<Portable>(mutator, owner).0.clone().downcast().expect("only channels are portable")
}

fn elements(list: Value) -> Vec<Value> {
    list.to_elements().unwrap_or_default()
}

fn parcel(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let carrier = mutator.heap.resource_of::<Portable>(args[3]);
    let cargo = Cargo {
        values: &args[1..3],
        carrier: carrier.as_deref(),
        is_code: args[3] == Value::TRUE,
        bindings: &[],
    };
    let message = mutator.message_of(cargo).map_err(|it| it.blamed_on(&mutator.brief(args[0])))?;
    // What its receiver prints must come after what has been printed here.
    mutator.ports.catch_up_stdout();
    Ok(mutator.carry(message, None))
}

fn enlist(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let option = |option: Value| {
        let (of, parcel) = option.as_pair().map_or((option, None), |it| (it.car(), Some(it.cdr())));
        (channel(mutator, of), parcel.map(|parcel| own(mutator, parcel)))
    };
    let options = elements(args[0]).into_iter().map(option).collect();
    let choice = Choice::new(options, mutator.ports.bell().clone(), mutator.ports.tone()?);
    let (event, ticket) = (choice.event().into(), mutator.heap.resource(Rc::new(choice)));
    Ok(mutator.heap.cons(ticket, event))
}

fn start_workers(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let job =
        Cargo { values: &elements(args[2]), bindings: &elements(args[3]), ..Cargo::default() };
    let handles = mutator.start_workers(index(args[1]), job);
    let handles = handles.map_err(|failure| failure.blamed_on(&mutator.brief(args[0])))?;
    let handles = Vec::from_iter(handles.into_iter().map(|it| mutator.heap.resource(Rc::new(it))));
    Ok(mutator.heap.list(&handles))
}

fn order(mutator: &Mutator, handle: Value, order: Order) -> Outcome {
    mutator.ports.catch_up_stdout();
    own::<Handle>(mutator, handle).post.order(order);
    Ok(Value::UNSPECIFIED)
}

fn worker_news(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let handle = own::<Handle>(mutator, args[0]);
    let read = |news: &News| {
        let list = news_as_list(mutator, news)?;
        if !matches!(news, News::Request(..) | News::Unjoined(_)) {
            handle.tone.take();
            mutator.note_end_of_worker();
        }
        Ok(list)
    };
    handle.post.read(read).unwrap_or_else(|| Err(Failure::blocked(handle.post.event)))
}

fn news_as_list(mutator: &mut Mutator, news: &News) -> Outcome {
    let mut failure = |trace: &Arc<Trace>, object: Option<_>| {
        let message = mutator.heap.string_from(&trace.message)?;
        let (kind, trace) = (mutator.heap.symbol(trace.kind.name()), Rc::new(trace.clone()));
        let object = object.map_or(Value::FALSE, |object| mutator.carry(object, None));
        Ok::<_, Failure>(vec![object, kind, message, mutator.heap.resource(trace)])
    };
    let (name, details) = match news {
        News::Unjoined(trace) => ("unjoined", failure(trace, None)?),
        News::Raised(trace, object) => ("raised", failure(trace, object.clone())?),
        &News::Request(number, ref message) => {
            ("request", vec![number.into(), mutator.carry(message.clone(), None)])
        }
        News::Returned(message) => ("returned", vec![mutator.carry(message.clone(), None)]),
        &News::Exited { status, is_abrupt } => {
            ("exited", vec![usize::from(status).into(), is_abrupt.into()])
        }
        News::Cancelled => ("cancelled", Vec::new()),
    };
    let (name, details) = (mutator.heap.symbol(name), mutator.heap.list(&details));
    Ok(mutator.heap.cons(name, details))
}
