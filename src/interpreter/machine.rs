//! The machine's steps: evaluate a node, return a value, apply a procedure.

use super::continuation::Continuation;
use super::environment::Environment;
use super::operations::Operation;
use super::program::{Code, Node, NodeId, Sequel, index};
use crate::datum::Site;
use crate::runtime::{Backtrace, Callable, Failure, Mutator, Runtime, Stop, Tracer, Value};

/// What a frame or a mark counts for against the stack's limit.
const FRAME_BYTES: usize = 64;
/// How many more frames the handlers and cleanups of a stack overflow may use.
const RESERVE_FRAMES: usize = 1 << 16;

/// What the machine does next.
#[derive(Clone, Copy)]
pub enum State {
    Evaluate(NodeId, Environment),
    Return(Value),
    /// Returns several values, or none.
    ReturnTuple(Value),
    /// To `Machine::arguments`.
    Apply(Value),
    Halt(Value),
}

impl State {
    pub fn return_packed(values: Value) -> Self {
        if values.is_tuple() { Self::ReturnTuple(values) } else { Self::Return(values) }
    }
}

pub struct Machine<'a> {
    pub runtime: &'a mut Runtime,
    code: Code<'a>,
    pub continuation: Continuation,
    pub arguments: Vec<Value>,
    /// The stack has passed its limit, and not been half empty since.
    reserve_is_open: bool,
    /// While the stack is beyond even the reserve, the depth at which the program is given up.
    last_depth: Option<usize>,
    /// The next call is part of the operation that makes it.
    call_is_joined: bool,
}

impl<'a> Machine<'a> {
    pub fn new(runtime: &'a mut Runtime, code: Code<'a>) -> Self {
        runtime.forget_error_hook();
        let continuation = Continuation::empty(&mut runtime.heap);
        Self {
            runtime,
            code,
            continuation,
            arguments: Vec::new(),
            reserve_is_open: false,
            last_depth: None,
            call_is_joined: false,
        }
    }

    pub fn run(mut self, procedure: Value, arguments: &[Value]) -> Result<Value, Stop> {
        let mut state = self.call(procedure, arguments);
        loop {
            let next = match state {
                State::Halt(value) => return Ok(value),
                _ if self.runtime.heap.wants_collection() => self.collect(false, state),
                State::Evaluate(node, environment) => Ok(self.evaluate(node, environment)),
                State::Return(value) => Ok(self.return_to_frame(value)),
                State::ReturnTuple(tuple) => self.return_tuple(tuple),
                State::Apply(procedure) => self.apply(procedure),
            };
            state = match next {
                Ok(next) => next,
                Err(failure) => {
                    let (hook, arguments) = self.runtime.error_call(failure)?;
                    self.call(hook, &arguments)
                }
            };
        }
    }

    pub fn call(&mut self, procedure: Value, arguments: &[Value]) -> State {
        self.arguments.clear();
        self.arguments.extend_from_slice(arguments);
        State::Apply(procedure)
    }

    fn evaluate(&mut self, node: NodeId, environment: Environment) -> State {
        let Mutator { heap, globals, .. } = &mut self.runtime.mutator;
        let (nodes, frames) = (self.code.unit_of(node), &mut self.continuation.frames);
        match nodes[index(node)] {
            Node::Immediate(value) => State::Return(value),
            Node::Slot(slot) => State::Return(globals.get(slot)),
            Node::Procedure(_) => unreachable!("only a closure leads to one"),
            Node::Local(index) => State::Return(environment.location(index).car()),
            Node::Closure(procedure, ref free) => {
                let closed = environment.select(heap, free);
                State::Return(heap.procedure(procedure, &[closed.0]))
            }
            Node::After(first, sequel) => {
                // Most operands are variables and constants, which are not worth a frame.
                let value = match nodes[index(first)] {
                    Node::Immediate(value) => value,
                    Node::Slot(slot) => globals.get(slot),
                    Node::Local(index) => environment.location(index).car(),
                    _ => {
                        *frames = frames.push(heap, node, environment);
                        return State::Evaluate(first, environment);
                    }
                };
                self.follow(sequel, value, environment)
            }
            Node::Bind(count, body) => {
                let outer = environment.pop_into(count, &mut self.arguments);
                let bind = |inner: Environment, value| inner.bind(heap, value);
                State::Evaluate(body, self.arguments.drain(..).fold(outer, bind))
            }
            Node::Call { arguments, keeps_frame } => {
                if keeps_frame {
                    *frames = frames.push(heap, node, Environment::EMPTY);
                }
                environment.pop_into(1 + arguments, &mut self.arguments);
                State::Apply(self.arguments.remove(0))
            }
            Node::Poll(call) => {
                let Some(hook) = self.runtime.take_pause() else {
                    return State::Evaluate(call, environment);
                };
                *frames = frames.push(&mut self.runtime.heap, node, environment);
                self.arguments.clear();
                State::Apply(hook)
            }
        }
    }

    fn return_to_frame(&mut self, value: Value) -> State {
        let Some((node, environment, older)) = self.continuation.frames.pop() else {
            let Some(below) = self.continuation.popped(&mut self.runtime.heap) else {
                return State::Halt(value);
            };
            self.continuation = below;
            return State::Return(value);
        };
        self.continuation.frames = older;
        let sequel = match *self.code.node(node) {
            Node::After(_, sequel) => sequel,
            Node::Poll(call) => Sequel::Discard(call),
            _ => return State::Return(value),
        };
        self.follow(sequel, value, environment)
    }

    /// The frame of the last call stays, so that an error has its position.
    fn return_tuple(&mut self, tuple: Value) -> Result<State, Failure> {
        let mut frames = self.continuation.frames;
        while let Some((node, _, older)) = frames.pop() {
            match self.code.node(node) {
                Node::After(_, Sequel::Discard(_) | Sequel::Pack) => {
                    return Ok(State::Return(tuple));
                }
                Node::After(..) => return Err(Failure::value_count(1, tuple.to_values().len())),
                _ => self.continuation.frames = std::mem::replace(&mut frames, older),
            }
        }
        let Some(below) = self.continuation.popped(&mut self.runtime.heap) else {
            return Ok(State::Halt(tuple));
        };
        self.continuation = below;
        Ok(State::ReturnTuple(tuple))
    }

    fn follow(&mut self, sequel: Sequel, value: Value, environment: Environment) -> State {
        let heap = &mut self.runtime.heap;
        match sequel {
            Sequel::Discard(next) => State::Evaluate(next, environment),
            Sequel::Pack => State::Return(value),
            Sequel::Push(next) => State::Evaluate(next, environment.push(heap, value)),
            Sequel::Branch(yes, no) => {
                State::Evaluate(if value.is_true() { yes } else { no }, environment)
            }
            Sequel::SetLocal(index) => {
                heap.store(environment.location(index).car_slot(), value);
                State::Return(Value::UNSPECIFIED)
            }
            Sequel::SetSlot(slot) => {
                self.runtime.set_slot(slot, value);
                State::Return(Value::UNSPECIFIED)
            }
        }
    }

    fn apply(&mut self, procedure: Value) -> Result<State, Failure> {
        let is_joined = std::mem::take(&mut self.call_is_joined);
        let state = match self.runtime.callable(&procedure) {
            Some(Callable::Interpreted(code, closed)) => {
                if !is_joined {
                    self.runtime.interrupts.take()?;
                    self.check_depth()?;
                }
                self.enter(
                    code,
                    closed.first().map_or(Environment::EMPTY, |it| Environment(it.get())),
                )
            }
            Some(Callable::Primitive(primitive)) => match Operation::of(primitive) {
                None => Some(self.apply_primitive(procedure)?),
                Some(_) if !primitive.arity().accepts(self.arguments.len()) => None,
                Some(operation) => {
                    self.call_is_joined = operation.joins_its_callee();
                    Some(self.perform(operation, procedure)?)
                }
            },
            Some(Callable::Slice([tag, payload, frames])) => {
                Some(self.extend(tag.get(), payload.get(), frames.get()))
            }
            Some(Callable::Jump([.., detour])) => {
                let packed = self.runtime.heap.tuple(&self.arguments);
                Some(self.call(detour.get(), &[procedure, packed]))
            }
            Some(Callable::Wrapper([wrapped, ..])) => Some(State::Apply(wrapped.get())),
            _ => None,
        };
        state.ok_or_else(|| self.runtime.misapplied(procedure, self.arguments.len()))
    }

    /// Starts the first clause that accepts the arguments, if one does.
    fn enter(&mut self, code: NodeId, closed: Environment) -> Option<State> {
        let heap = &mut self.runtime.heap;
        let Node::Procedure(clauses) = self.code.node(code) else { return None };
        let clause = clauses.iter().find(|clause| clause.accepts(self.arguments.len()))?;
        if clause.has_rest {
            let rest = heap.list(&self.arguments.split_off(clause.required));
            self.arguments.push(rest);
        }
        let bind = |inner: Environment, value| inner.bind(heap, value);
        Some(State::Evaluate(clause.body, self.arguments.drain(..).fold(closed, bind)))
    }

    fn apply_primitive(&mut self, procedure: Value) -> Result<State, Failure> {
        let apply =
            |this: &mut Self, primitive| this.runtime.apply_primitive(primitive, &this.arguments);
        let value = match apply(self, procedure) {
            Err(failure) if failure.wants_collection() => {
                let State::Apply(moved) = self.collect(true, State::Apply(procedure))? else {
                    unreachable!("collecting changes no state's kind")
                };
                apply(self, moved)
            }
            outcome => outcome,
        };
        self.arguments.clear();
        value.map(State::Return)
    }

    /// Fails when the stack passes its limit, and again if the handlers use up their reserve.
    fn check_depth(&mut self) -> Result<(), Failure> {
        let (depth, limit) =
            (self.continuation.depth(), self.runtime.limits.max_stack / FRAME_BYTES);
        self.reserve_is_open &= depth > limit / 2;
        if depth <= limit + if self.reserve_is_open { RESERVE_FRAMES } else { 0 } {
            self.last_depth = None;
            return Ok(());
        }
        match self.last_depth {
            None => {
                self.reserve_is_open = true;
                self.last_depth = Some(depth + RESERVE_FRAMES);
                Err(self.runtime.stack_overflow())
            }
            Some(last) if depth <= last => Ok(()),
            Some(_) => {
                let (message, trace) =
                    ("stack overflow while handling a stack overflow", self.backtrace());
                Err(self.runtime.give_up(message, Some(trace)).into())
            }
        }
    }

    pub fn backtrace(&self) -> Backtrace {
        Backtrace::of(self.sites(self.continuation.nodes()))
    }

    /// The calls that frames of these nodes wait for.
    pub fn sites(&self, nodes: impl Iterator<Item = NodeId>) -> impl Iterator<Item = &Site> {
        nodes.filter_map(|node| self.runtime.positions.site_at(node))
    }

    /// Collects garbage, and gives the state with its values where they now are.
    fn collect(&mut self, major: bool, mut state: State) -> Result<State, Failure> {
        let registers = |tracer: &mut Tracer<'_>| {
            let (State::Evaluate(_, Environment(held))
            | State::Return(held)
            | State::ReturnTuple(held)
            | State::Apply(held)
            | State::Halt(held)) = &mut state;
            let roots = self.arguments.iter_mut().chain([held]);
            roots.for_each(|root| tracer.value(root));
            self.continuation.trace(tracer);
        };
        // SAFETY: between two steps, the machine has no values but its registers.
        unsafe { self.runtime.collect(major, registers) }?;
        Ok(state)
    }
}
