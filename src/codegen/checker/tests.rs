use super::check;
use crate::codegen::allocate::allocate;
use crate::codegen::graph::*;
use crate::codegen::liveness::Liveness;
use crate::codegen::machine::{Descriptor, Registers, Step};
use crate::codegen::order;

const REGISTERS: Registers = Registers { general: 10, frame_alignment: 1 };

/// A loop that swaps two variables, and keeps a third and a float across a call.
fn swapping_loop() -> (Graph, Vec<Step>) {
    let mut graph = Graph::default();
    let [entry, header, body, exit] = [(); 4].map(|()| graph.block());
    let [a, b, kept, x, y, called, flonum] = [(); 7].map(|()| graph.temp());
    let float = graph.temp().unboxed();
    graph.blocks[entry].parameters = vec![a, b, kept];
    graph.push(entry, Action::Op(Op::Float(FloatOp::FromInteger)), Some(float), &[a.into()]);
    graph.end(entry, Exit::Jump(header), &[a.into(), b.into()]);
    graph.blocks[header].parameters = vec![x, y];
    let test = Test::Integers(Relation::Less);
    let branch = Exit::Branch { test, result: None, yes: body, no: exit };
    graph.end(header, branch, &[x.into(), y.into()]);
    let call = Call::new(Callee::Direct(0, 0), false, None);
    graph.push(body, Action::Call(call), Some(called), &[y.into(), x.into()]);
    graph.end(body, Exit::Jump(header), &[y.into(), called.into()]);
    let fields = [kept.into(), float.into()];
    graph.push(exit, Action::Op(Op::Allocate { tag: 1 }), Some(flonum), &fields);
    graph.end(exit, Exit::Return, &[flonum.into()]);

    let steps = allocated(&graph);
    (graph, steps)
}

fn allocated(graph: &Graph) -> Vec<Step> {
    let order = order::reverse_postorder(graph);
    let mut steps = Vec::new();
    allocate(graph, &order, &Liveness::of(graph, &order), REGISTERS, &mut 0, &mut steps);
    assert_eq!(check(graph, &steps, REGISTERS, 0), Ok(()));
    steps
}

fn fault_with_descriptor(change: impl Fn(&mut Descriptor)) -> String {
    let (graph, mut steps) = swapping_loop();
    for step in &mut steps {
        if let Step::Call { descriptor: Some(descriptor), .. } = step {
            change(descriptor);
        }
    }
    check(&graph, &steps, REGISTERS, 0).unwrap_err()
}

#[test]
fn no_step_can_be_left_out() {
    let (graph, steps) = swapping_loop();
    assert!(steps.iter().filter(|step| matches!(step, Step::Move { .. })).count() >= 6);
    for index in 0..steps.len() {
        let mut fewer = steps.clone();
        let step = fewer.remove(index);
        assert!(check(&graph, &fewer, REGISTERS, 0).is_err(), "{step:?} of {steps:#?}");
    }
}

#[test]
fn a_live_slot_must_be_in_the_mask() {
    for index in 0..2 {
        let fault = fault_with_descriptor(|frame| _ = frame.live_slots.remove(index));
        assert!(fault.contains("does not hold") || fault.contains("no tagged value"), "{fault}");
    }
}

#[test]
fn a_float_must_not_be_in_the_mask() {
    let fault = fault_with_descriptor(|frame| frame.live_slots = (0..frame.words - 1).collect());
    assert!(fault.contains("no tagged value"), "{fault}");
}

#[test]
fn a_sum_that_overwrites_its_operand_must_be_undone_on_overflow() {
    let mut graph = Graph::default();
    let [entry, header, again, overflow] = [(); 4].map(|()| graph.block());
    let [first, counter, next] = [(); 3].map(|()| graph.temp());
    graph.blocks[entry].parameters = vec![first];
    graph.end(entry, Exit::Jump(header), &[first.into()]);
    graph.blocks[header].parameters = vec![counter];
    let test = Test::Fits(IntegerOp::Add);
    let branch = Exit::Branch { test, result: Some(next), yes: again, no: overflow };
    graph.end(header, branch, &[counter.into(), Operand::Word(8)]);
    graph.end(again, Exit::Jump(header), &[next.into()]);
    graph.end(overflow, Exit::Return, &[counter.into()]);

    let mut steps = allocated(&graph);
    let undo = |step: &Step| matches!(step, Step::Op { op, .. } if Some(*op) == test.undoing());
    steps.remove(steps.iter().position(undo).expect("the sum is made in place"));
    assert!(check(&graph, &steps, REGISTERS, 0).unwrap_err().contains("overwrites an operand"));
}
