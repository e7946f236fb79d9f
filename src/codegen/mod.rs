//! From the tree language to machine code.
//!
//! Everything up to `machine::Step` is the same for all targets.

#![forbid(unsafe_code)]

#[allow(clippy::useless_conversion, reason = "dynasm converts every register number")]
mod aarch64;
mod allocate;
mod backwards;
mod cells;
mod checker;
mod checks;
mod floats;
mod free_variables;
mod graph;
mod jumps;
mod labels;
mod liveness;
mod lower;
mod machine;
mod mapping;
mod order;
mod parts;
mod slots;
mod versions;
#[allow(clippy::useless_conversion, reason = "dynasm converts every register number")]
mod x86_64;

use checks::TailCalls;
use graph::{Action, Graph, Op, ProcedureId};
use liveness::Liveness;
use lower::{Lowered, Lowering};
use machine::{Label, Place, Registers, Step, Target};
use mapping::Mapper;
pub use slots::{SharedSlots, Slots};

use crate::datum::Site;
use crate::datum::meter;
use crate::image::{Architecture, Data, Image, Procedure, Processor};
use crate::ir::{Clause, Optimizations, Unit};
use crate::layout::context::REGISTER_ARGUMENTS;
use crate::layout::stack::{MASKED_WORDS, SMALL_FRAME};
use crate::layout::{Arity, Strategy, WORD, word};

const EMITTED_STEP_BYTES: usize = 48;

/// Compiles a unit whose reads of globals have been checked. `slots` carries over from the units
/// that will be loaded before it.
pub fn compile(
    unit: &Unit,
    slots: &mut Slots,
    architecture: Architecture,
    processor: Processor,
    strategy: Strategy,
    enabled: Optimizations,
) -> Image {
    let mut target: Box<dyn Target> = match architecture {
        Architecture::X86_64 => Box::new(x86_64::Encoder::new(strategy, processor)),
        Architecture::Aarch64 => Box::new(aarch64::Encoder::new(strategy)),
    };
    slots.freeze(&unit.frozen);
    let mut image =
        Image { architecture, entry: slots.procedure(lower::SUPPORT), ..Image::default() };
    let (mut lowering, mut mapper) = (Lowering::new(unit), Mapper::default());
    let (mut tail_calls, may_cross) = (TailCalls::default(), unit.may_cross());
    loop {
        let room = meter::room();
        let Some(mut procedure) = lowering.next(slots) else { break };
        let lambda = procedure.lambda.as_deref();
        image.procedures.push(Procedure {
            offset: target.offset(),
            name: lambda.and_then(|lambda| lambda.name.clone()),
            span: lambda.map(|lambda| lambda.span.clone()),
            arities: arities(&procedure),
        });
        image.most_arguments = image
            .most_arguments
            .max(procedure.graphs.iter().map(most_arguments).max().unwrap_or(0));
        let steps =
            procedure_steps(&mut procedure, slots, &mut tail_calls, target.registers(), enabled);
        let steps = if strategy.traced { noting_calls(steps) } else { steps };
        if may_cross {
            image.parts.push(parts::of(&procedure, target.offset(), &steps, slots));
        }
        target.begin_procedure(&steps);
        for step in &steps {
            meter::tick();
            target.emit(step);
            mapper.step(step, target.offset(), target.depths());
            image.data.extend(trailing_data(step).map(|data| (target.offset(), data)));
            match step {
                Step::NoteCall(site) => image.sites.push((target.offset(), site.clone())),
                Step::Call { site: Some(site), descriptor: Some(_), .. } => {
                    image.sites.push((target.offset(), site.position.clone()));
                    if site.hidden_handlers > 0 {
                        image.hidden_handlers.push((target.offset(), site.hidden_handlers));
                    }
                }
                _ => {}
            }
        }
        mapper.end_procedure(target.offset());
        target.end_procedure();
        // Its graphs and steps are dropped now. Its code stays, with the tables that describe it.
        meter::refund(room.saturating_sub(meter::room()));
        meter::spend(EMITTED_STEP_BYTES * steps.len());
    }
    let map = mapper.finish(target.depths());
    Image { code: target.finish(), slots: slots.fresh(), map, ..image }
}

/// For a trace, keeps `Context::last_call` up to date. A tail call leaves no frame, so the stack alone
/// could not say where a control operator was used.
fn noting_calls(steps: Vec<Step>) -> Vec<Step> {
    let mut noted = Vec::new();
    for step in steps {
        let Step::Call { site, descriptor, .. } = &step else {
            noted.push(step);
            continue;
        };
        let site = site.as_ref().map(|site| &site.position);
        let is_saved = descriptor.is_some() && site.is_none_or(Site::runs_in_library);
        noted.extend(is_saved.then_some(Step::SaveLastCall));
        noted.extend(site.and_then(Site::in_program).cloned().map(Step::NoteCall));
        noted.push(step);
        noted.extend(is_saved.then_some(Step::RestoreLastCall));
    }
    noted
}

fn trailing_data(step: &Step) -> Option<Data> {
    match step {
        Step::Call { descriptor: Some(_), .. } => Some(Data::Descriptor),
        Step::GatherRest { .. } => Some(Data::RequiredCount),
        _ => None,
    }
}

fn procedure_steps(
    procedure: &mut Lowered,
    slots: &Slots,
    tail_calls: &mut TailCalls,
    registers: Registers,
    enabled: Optimizations,
) -> Vec<Step> {
    let site =
        procedure.lambda.as_ref().map(|lambda| Site::new(lambda.span.clone(), lambda.name.clone()));
    let (mut steps, mut labels) = (vec![Step::Label(Label::Procedure(procedure.id))], 0);
    tail_calls.begin_procedure();
    let arities = arities(procedure);
    for (index, (graph, arity)) in procedure.graphs.iter_mut().zip(arities).enumerate() {
        let mut graph = versions::expand(graph, slots, enabled);
        checks::insert(&mut graph, tail_calls, site.as_ref());
        let (order, liveness) = fit_frame(&mut graph, site.as_ref());
        let next_clause = clause_entry(procedure.id, index, arity, &mut labels, &mut steps);
        let first_label = labels;
        let first_step = steps.len();
        allocate::allocate(&graph, &order, &liveness, registers, &mut labels, &mut steps);
        if cfg!(debug_assertions) {
            checker::check(&graph, &steps[first_step..], registers, first_label)
                .unwrap_or_else(|fault| panic!("after register allocation: {fault}"));
        }
        steps.push(Step::Label(next_clause));
    }
    steps.push(Step::Misapplied);
    jumps::straighten(steps, labels)
}

fn arities(procedure: &Lowered) -> Vec<Arity> {
    let top_level = vec![Arity::exactly(0)];
    procedure
        .lambda
        .as_ref()
        .map_or(top_level, |lambda| lambda.clauses.iter().map(Clause::arity).collect())
}

/// Gives the graph's order and liveness, once it reserves a large frame if it may need one.
fn fit_frame(graph: &mut Graph, site: Option<&Site>) -> (Vec<graph::BlockId>, Liveness) {
    /// A return address, alignment, and an operation's result beside its operands.
    const OVERHEAD: usize = 4;
    let analyse = |graph: &Graph| {
        let order = order::reverse_postorder(graph);
        let liveness = Liveness::of(graph, &order);
        (order, liveness)
    };
    let (order, liveness) = analyse(graph);
    let slots = liveness.peak + OVERHEAD;
    assert!(slots < MASKED_WORDS, "only cells may lie beyond a descriptor's mask");
    if graph.cells == 0 && slots * WORD <= SMALL_FRAME {
        return (order, liveness);
    }
    checks::reserve_frame(graph, slots + graph.cells as usize, site);
    analyse(graph)
}

/// The way from a call through a closure into one clause. Returns the label that tries the next.
fn clause_entry(
    id: ProcedureId,
    index: usize,
    arity: Arity,
    labels: &mut u32,
    steps: &mut Vec<Step>,
) -> Label {
    let (direct, next_clause, gather) =
        (Label::Clause(id, index as u32), Label::Local(*labels), Label::Local(*labels + 1));
    *labels += 2;
    steps.push(Step::UnlessCount { arity, target: next_clause });
    if arity.most.is_none() {
        if (arity.least as usize) < REGISTER_ARGUMENTS {
            steps.extend([
                Step::UnlessCount { arity: Arity::exactly(arity.least), target: gather },
                Step::Move {
                    to: Place::Register(arity.least as u8),
                    from: Place::Word(word::NULL),
                },
                Step::Jump(direct),
                Step::Label(gather),
            ]);
        }
        steps.push(Step::GatherRest { required: arity.least });
    }
    steps.push(Step::Label(direct));
    next_clause
}

fn most_arguments(graph: &Graph) -> usize {
    let counts = graph.blocks.iter().flat_map(|block| {
        let inside = block.instructions.iter().map(|instruction| match instruction.action {
            Action::Op(Op::LoadArgument(position)) => position as usize + 1,
            _ => instruction.operands.len(),
        });
        inside.chain([block.exit_operands.len()])
    });
    counts.max().unwrap_or(0)
}
