//! The objects that continuations are made of.

use super::control::index;
use super::{Function, Outcome};
use crate::layout::context::Routine;
use crate::layout::object::Kind;
use crate::layout::stack::*;
use crate::primitive::family::Slices;
use crate::runtime::{Callable, Failure, Node, Value};

pub const fn definition(primitive: Slices) -> Function {
    match primitive {
        Slices::Wrap => {
            |mutator, args| Ok(mutator.heap.procedure(mutator.routine(Routine::Wrapper), args))
        }
        Slices::IsWrapper => |mutator, args| {
            Ok(matches!(mutator.callable(&args[0]), Some(Callable::Wrapper(_))).into())
        },
        Slices::Slice => |mutator, args| Ok(mutator.slice(args[0], args[1], args[2])),
        Slices::IsSlice => {
            |mutator, args| Ok(matches!(mutator.callable(&args[0]), Some(Callable::Slice(_))).into())
        }
        Slices::IsJump => {
            |mutator, args| Ok(matches!(mutator.callable(&args[0]), Some(Callable::Jump(_))).into())
        }
        Slices::Captured => |_, args| {
            let (_, captures) =
                args[0].as_procedure().ok_or_else(|| Failure::expected("a procedure", args[0]))?;
            Ok(captures[index(args[1])].get())
        },
        Slices::BundleTag => |_, _| Ok(Node::BUNDLE_TAG),
        Slices::IsBundleTag => |_, args| Ok((args[0] == Node::BUNDLE_TAG).into()),
        Slices::Node => |mutator, args| Ok(mutator.heap.object(Kind::Vector, args)),
        Slices::NodeTag => |_, args| field(args, NODE_TAG),
        Slices::NodePayload => |_, args| field(args, NODE_PAYLOAD),
        Slices::NodeFrames => |_, args| field(args, NODE_FRAMES),
        Slices::NodeNext => |_, args| field(args, NODE_NEXT),
        Slices::NodeBase => |_, args| field(args, NODE_BASE),
        Slices::NodeWinders => |_, args| field(args, NODE_WINDERS),
        Slices::NodeCache => |_, args| field(args, NODE_CACHE),
        Slices::SetNodeCache => |mutator, args| {
            mutator.heap.store(Node(args[0]).slot(NODE_CACHE), args[1]);
            Ok(Value::UNSPECIFIED)
        },
        Slices::SetMarkCache => |mutator, args| {
            mutator.stack.set_cache(args[0].word(), args[1]);
            Ok(Value::UNSPECIFIED)
        },
        Slices::CountSearch => |mutator, args| {
            mutator.context.marks_searched.add(index(args[0]) as u64);
            Ok(Value::UNSPECIFIED)
        },
        Slices::CaptureClock => {
            |mutator, _| Ok((mutator.context.capture_clock.get() as usize).into())
        }
    }
}

fn field(args: &[Value], field: usize) -> Outcome {
    Ok(Node(args[0]).slot(field).get())
}
