//! Loads code, and knows what each procedure and return address is.

use std::cell::LazyCell;

use super::primitives::Outcome;
use super::stack::Frame;
use super::{ErrorKind, Failure, Runtime, Slot, SymbolId, Value};
use crate::datum::{Site, Span, Symbol};
use crate::image::executable::Resident;
use crate::image::{CodeSpace, Image, Literal, Procedure};
use crate::layout::Arity;
use crate::layout::context::Routine;
use crate::layout::object::PROCEDURE_CAPTURES;
use crate::layout::stack::WRAPPER_LABEL;
use crate::primitive::Primitive;

#[derive(Default)]
pub struct Procedures {
    space: CodeSpace,
    /// By address, each without its code and slots.
    images: std::collections::BTreeMap<u64, LazyImage>,
    /// An interpreted procedure has an index into this where its code's address would be.
    interpreted: Vec<Procedure>,
    pub hidden_handlers: rustc_hash::FxHashMap<u64, u32>,
}

/// An executable's source positions are decoded only if something asks for one.
type LazyImage = LazyCell<Image, Box<dyn FnOnce() -> Image>>;

fn no_memory(_: std::io::Error) -> Failure {
    Failure::error("no memory is left for more code", &[]).blamed_on("eval")
}

/// What a slot is about to get.
enum Filling {
    Value(Value),
    Root,
    /// By its index in an image whose code has no address yet.
    Procedure(usize),
}

/// What a procedure object is, by its code.
#[derive(Clone, Copy, Debug)]
pub enum Callable<'a> {
    Primitive(Primitive),
    Interpreted(usize, &'a [Slot]),
    Slice(&'a [Slot]),
    Wrapper(&'a [Slot]),
    Host,
    Compiled(u64),
}

impl Runtime {
    /// Makes an image runnable, and returns its entry. If that fails, no slot has changed.
    pub fn load(&mut self, mut image: Image) -> Result<Value, Failure> {
        let slots = self.prepare_slots(std::mem::take(&mut image.slots))?;
        let base = self.procedures.space.install(&mut image).map_err(no_memory)?;
        self.fill_slots(slots, |index| base + u64::from(image.procedures[index].offset));
        self.most_arguments = self.most_arguments.max(image.most_arguments);
        self.procedures
            .hidden_handlers
            .extend(image.hidden_handlers.iter().map(|&(at, count)| (base + u64::from(at), count)));
        let entry = self.slot(image.entry);
        self.procedures.images.insert(base, LazyCell::new(Box::new(|| image)));
        Ok(entry)
    }

    /// As [`Runtime::load`], for code that runs where it is.
    pub fn adopt(&mut self, image: Resident) -> Result<Value, Failure> {
        let (base, offsets) = (image.address(), image.offsets());
        let slots = self.prepare_slots(image.slots())?;
        self.fill_slots(slots, |index| base + u64::from(offsets[index]));
        self.most_arguments = self.most_arguments.max(image.most_arguments());
        self.procedures.hidden_handlers.extend(
            image.hidden_handlers().iter().map(|&(at, count)| (base + u64::from(at), count)),
        );
        self.procedures.images.insert(base, LazyCell::new(Box::new(move || image.positions())));
        Ok(self.slot(image.entry()))
    }

    /// Adds slots for globals that no code has used yet.
    pub fn add_slots(&mut self, slots: Vec<(u32, Literal)>) -> Result<(), Failure> {
        let slots = self.prepare_slots(slots)?;
        self.fill_slots(slots, |_| unreachable!("procedures come with code"));
        Ok(())
    }

    /// Does all that can fail. The values need no roots, since nothing collects before they are stored.
    fn prepare_slots(
        &mut self,
        slots: Vec<(u32, Literal)>,
    ) -> Result<Vec<(u32, Filling)>, Failure> {
        let count = slots.last().map_or(0, |&(slot, _)| slot + 1);
        self.context.commit_slots(count).map_err(no_memory)?;
        let prepare = |(slot, literal)| {
            let value = match literal {
                Literal::Undefined => Value::UNDEFINED,
                Literal::Root => return Ok((slot, Filling::Root)),
                Literal::Symbol(name) => self.symbol(name.as_str()),
                Literal::Integer(integer) => self.heap.integer(integer)?,
                Literal::Datum(datum) => self.value_of_datum(&datum)?,
                Literal::Frozen(datum) => self.frozen_value_of_datum(&datum)?,
                Literal::Primitive(primitive) => self.primitive(primitive),
                Literal::Procedure(index) => return Ok((slot, Filling::Procedure(index as usize))),
            };
            Ok((slot, Filling::Value(value)))
        };
        slots.into_iter().map(prepare).collect()
    }

    /// `address` gives that of a procedure's code, from its index.
    fn fill_slots(&mut self, slots: Vec<(u32, Filling)>, address: impl Fn(usize) -> u64) {
        self.slot_count = slots.last().map_or(0, |&(slot, _)| slot + 1).max(self.slot_count);
        for (slot, filling) in slots {
            let value = match filling {
                Filling::Value(value) => value,
                Filling::Root => {
                    self.root_slots.push(slot);
                    Value::UNDEFINED
                }
                Filling::Procedure(index) => self.heap.procedure(address(index), &[]),
            };
            self.set_slot(slot, value);
        }
    }

    pub fn set_slot(&mut self, slot: u32, value: Value) {
        assert!(slot < self.slot_count);
        self.heap.store(Slot::at(self.context.slot(slot)), value);
    }

    #[inline]
    pub fn slot(&self, slot: u32) -> Value {
        assert!(slot < self.slot_count);
        Slot::at(self.context.slot(slot)).get()
    }

    /// As [`Runtime::slot`], for one that may only have been numbered so far.
    pub fn loaded_slot(&self, slot: u32) -> Option<Value> {
        (slot < self.slot_count).then(|| self.slot(slot))
    }

    /// A primitive as a procedure, which holds its number.
    pub fn primitive(&mut self, primitive: Primitive) -> Value {
        let routine = primitive.routine().unwrap_or(Routine::Primitive);
        self.heap.procedure(self.routine(routine), &[(primitive as usize).into()])
    }

    /// Returns the number that stands for the code of its closures.
    pub fn add_interpreted(
        &mut self,
        name: Option<Symbol>,
        span: Option<Span>,
        arities: Vec<Arity>,
    ) -> usize {
        self.procedures.interpreted.push(Procedure { offset: 0, name, span, arities });
        self.procedures.interpreted.len() - 1
    }

    pub fn slice(&mut self, tag: Value, payload: Value, frames: Value) -> Value {
        self.heap.procedure(self.routine(Routine::Extend), &[tag, payload, frames])
    }

    pub fn callable<'a>(&self, procedure: Value) -> Option<Callable<'a>> {
        let (code, captures) = procedure.as_procedure()?;
        let routine = || Routine::ALL.iter().find(|&&routine| self.routine(routine) == code);
        if code < self.procedures.interpreted.len() as u64 {
            return Some(Callable::Interpreted(code as usize, captures));
        }
        Some(match routine() {
            Some(Routine::Extend) => Callable::Slice(captures),
            Some(Routine::Wrapper) => Callable::Wrapper(captures),
            Some(Routine::CallHost) => Callable::Host,
            Some(_) => {
                Callable::Primitive(Primitive::numbered(captures[0].get().as_fixnum()? as usize)?)
            }
            None => Callable::Compiled(code),
        })
    }

    /// As `continuation?` in `scheme/core/marks.scm`.
    pub fn is_continuation(&self, value: Value) -> bool {
        match self.callable(value) {
            Some(Callable::Slice(_)) => true,
            Some(Callable::Wrapper(fields)) => {
                let label = fields[WRAPPER_LABEL - PROCEDURE_CAPTURES].get().as_symbol();
                label.is_some_and(SymbolId::labels_continuation)
            }
            _ => false,
        }
    }

    #[inline(always)]
    pub fn apply_primitive(&mut self, procedure: Value, arguments: &[Value]) -> Outcome {
        let number = Value::from_word(procedure.address().get(PROCEDURE_CAPTURES))
            .as_fixnum()
            .unwrap_or(0) as usize;
        let (arity, function) = self.definitions[number];
        if !arity.accepts(arguments.len()) {
            return Err(self.misapplied(procedure, arguments.len()));
        }
        function(self, arguments)
            .map_err(|failure| failure.of_primitive(Primitive::ALL[number], procedure, arguments))
    }

    /// The arguments that `(apply f a ... list)` gives `f`.
    pub fn spread(&self, apply: Value, arguments: &[Value]) -> Result<Vec<Value>, Failure> {
        let [_, leading @ .., list] = arguments else {
            return Err(self.misapplied(apply, arguments.len()));
        };
        let mut spread = list
            .to_elements()
            .ok_or_else(|| Failure::expected("a list", *list).blamed_on("apply"))?;
        spread.splice(..0, leading.iter().copied());
        Ok(spread)
    }

    fn image_at(&self, address: u64) -> Option<(&Image, u32)> {
        let (base, image) = self.procedures.images.range(..=address).next_back()?;
        Some((image, (address - base) as u32))
    }

    /// Whether a procedure may have this as its code.
    pub(super) fn is_entry(&self, code: u64) -> bool {
        code < self.procedures.interpreted.len() as u64
            || Routine::ALL.iter().any(|&routine| self.routine(routine) == code)
            || self.source_of(Callable::Compiled(code)).is_some()
    }

    /// An image that was read from a file does not list its descriptors, so it cannot say no.
    pub(super) fn is_return_address(&self, address: u64) -> bool {
        self.image_at(address).is_some_and(|(Image { data, .. }, offset)| {
            data.is_empty() || data.binary_search_by_key(&offset, |&(after, _)| after).is_ok()
        })
    }

    fn source_of(&self, callable: Callable<'_>) -> Option<&Procedure> {
        match callable {
            Callable::Interpreted(index, _) => self.procedures.interpreted.get(index),
            Callable::Compiled(code) => {
                self.image_at(code).and_then(|(image, offset)| image.procedure_at(offset))
            }
            _ => None,
        }
    }

    pub(super) fn site_at(&self, return_address: u64) -> Option<&Site> {
        self.image_at(return_address).and_then(|(image, offset)| image.site_at(offset))
    }

    /// The calls that these frames wait for.
    pub(super) fn sites(&self, frames: impl Iterator<Item = Frame>) -> impl Iterator<Item = &Site> {
        // A deep stack is mostly one frame over and over.
        let mut last = (0, None);
        frames.filter_map(move |frame| {
            if last.0 != frame.return_address() {
                last = (frame.return_address(), self.site_at(frame.return_address()));
            }
            last.1
        })
    }

    /// How a procedure prints between `#<` and `>`, such as `procedure map` or `continuation`.
    pub fn describe_procedure(&self, procedure: Value) -> String {
        let name = match self.callable(procedure) {
            Some(Callable::Slice(_)) => return "continuation".into(),
            Some(Callable::Wrapper(fields)) => {
                return self.brief(fields[WRAPPER_LABEL - PROCEDURE_CAPTURES].get());
            }
            Some(Callable::Host) => {
                return format!("procedure {}", self.host_function(procedure).name);
            }
            Some(Callable::Primitive(primitive)) => Some(primitive.name()),
            other => other
                .and_then(|callable| self.source_of(callable)?.name.as_ref().map(Symbol::as_str)),
        };
        name.map_or("procedure".into(), |name| format!("procedure {name}"))
    }

    /// The error for a call of what is no procedure, or of one that does not take `count` arguments.
    #[cold]
    pub fn misapplied(&self, procedure: Value, count: usize) -> Failure {
        let Some(callable) = self.callable(procedure) else {
            return Failure::plain(
                ErrorKind::General,
                "expected a procedure to call, got",
                &[procedure],
            );
        };
        let (who, arities) = match (callable, self.source_of(callable)) {
            (Callable::Primitive(primitive), _) => {
                (primitive.name().into(), vec![primitive.arity()])
            }
            (_, Some(Procedure { name, span, arities, .. })) => {
                let name = name.as_ref().map_or("anonymous procedure", Symbol::as_str);
                let place = span.as_ref().filter(|span| !span.source.builtin);
                (
                    place.map_or(name.into(), |span| format!("{name} (defined at {span})")),
                    arities.clone(),
                )
            }
            _ => (self.describe_procedure(procedure), Vec::new()),
        };
        Failure::error(format!("expected {}, got {count}", Arity::describe(&arities)), &[])
            .blamed_on(&who)
    }
}
