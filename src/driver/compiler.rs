//! The whole of compilation, from data to an image.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::sweeping::Holdings;
use super::{Options, deep_stack, with_deep_stack};
use crate::datum::{Datum, Diagnostic, Symbol};
use crate::image::{self, Architecture, Image, Processor};
use crate::interpreter::Interpreter;
use crate::ir::{Global, Optimizations, Unit};
use crate::optimize::{NoteKind, Optimizer};
use crate::runtime::host::{Extra, Hooks};
use crate::runtime::{Backtrace, Mutator, Strategy, Uncaught, Value};
use crate::syntax::{Expander, Files, LibraryName, Suggestion};
use crate::{codegen, scheme};

const CORE: &[&str] = &["segue", "core"];
const SCHEDULER: &[&str] = &["segue", "core", "scheduler"];

/// How the user is told of things.
#[derive(Clone, Copy)]
pub struct Reporter {
    /// An uncaught error, with what may help if it is about an unbound name.
    pub uncaught: fn(&Uncaught, Option<Suggestion>),
    /// What a `pe-info` prints. Without this it goes to the program's standard error.
    pub info: Option<fn(&Diagnostic)>,
    pub warning: fn(&Diagnostic),
}

pub struct Compiler {
    optimizations: Optimizations,
    architecture: Architecture,
    strategy: Strategy,
    pub expander: RefCell<Expander>,
    pub(super) optimizer: RefCell<Optimizer>,
    pub(super) slots: RefCell<codegen::Slots>,
    /// The newest unit has gone to the runtime, and its support has not run to its end.
    pub(super) is_loading: Cell<bool>,
    /// Takes the place of the code generator with `Options::interpret`.
    pub(super) interpreter: Option<Interpreter>,
    /// The Scheme procedure that every run starts in.
    run_entry: Global,
    /// The names that loaded code uses and nothing has defined.
    pub(super) unbound: RefCell<FxHashMap<Symbol, Global>>,
    pub(super) holdings: RefCell<Holdings>,
    pub(super) reporter: Reporter,
    /// In a traced run, the error that explains why the run failed, if it does.
    pub blamed: RefCell<Option<Blamed>>,
}

pub struct Blamed {
    pub message: String,
    pub backtrace: Backtrace,
    is_unjoined: bool,
}

impl Compiler {
    pub fn new(options: &Options, reporter: Reporter) -> Self {
        let Options { optimizations, interpret, architecture, .. } = *options;
        let optimizations = if interpret { Optimizations::NONE } else { optimizations };
        let mut expander = Expander::new(&scheme::SOURCES, options.library_path.clone());
        expander.set_processor(architecture.feature());
        expander.limit_nesting(deep_stack::levels());
        if options.limits.sandboxed {
            expander.files = Files::Denied;
        }
        if options.limits.pause_stress {
            expander.require(SCHEDULER, "pause-stress");
        }
        let run_entry = expander.require(CORE, "run-entry");
        Self {
            optimizations,
            architecture,
            strategy: options.limits.strategy,
            expander: expander.into(),
            optimizer: Optimizer::new(optimizations, deep_stack::levels()).into(),
            slots: RefCell::default(),
            is_loading: Cell::default(),
            blamed: RefCell::default(),
            interpreter: interpret.then(Interpreter::default),
            run_entry,
            unbound: RefCell::default(),
            holdings: RefCell::default(),
            reporter,
        }
    }

    pub(super) fn blame(
        &self,
        &Uncaught { ref message, ref backtrace, is_unjoined, .. }: &Uncaught,
    ) {
        let mut blamed = self.blamed.borrow_mut();
        // The failures of threads are reported after the error that ends the program.
        let is_better = !is_unjoined || blamed.as_ref().is_none_or(|earlier| earlier.is_unjoined);
        if self.strategy.traced && is_better {
            let (message, backtrace) = (message.clone(), backtrace.clone());
            *blamed = Some(Blamed { message, backtrace, is_unjoined });
        }
    }

    pub fn optimizes(&self) -> bool {
        self.optimizations != Optimizations::NONE
    }

    pub fn expand_program(&self, forms: &[Datum]) -> Result<Unit, Diagnostic> {
        self.expander.borrow_mut().program(forms)
    }

    /// Has the next unit define what calls from the host need.
    pub fn require_hooks(&self) -> Hooks {
        Hooks(Hooks::NAMES.map(|name| self.slot(&self.expander.borrow_mut().require(CORE, name))))
    }

    /// Has the next unit define a procedure that only some hosts need, and gives its slot.
    pub fn require_extra(&self, extra: Extra) -> u32 {
        self.slot(&self.expander.borrow_mut().require(SCHEDULER, extra.name()))
    }

    pub(super) fn slot(&self, global: &Global) -> u32 {
        self.slots.borrow_mut().global(global)
    }

    /// What the user may have meant by the unbound name in this error.
    pub fn suggestion(&self, error: &Uncaught) -> Option<Suggestion> {
        let global = self.unbound.borrow().get(&Symbol::new(error.unbound.as_ref()?))?.clone();
        self.expander.borrow_mut().suggestion(&global)
    }

    /// Puts this compiler in the state of the one that compiled `unit` into an image. `slots` is
    /// the numbering that the earlier compiler ended with.
    pub(super) fn recall(&mut self, mut unit: Unit, slots: codegen::Slots) {
        self.optimizer.get_mut().recall(&mut unit);
        self.slots = slots.into();
    }

    /// Reports the optimiser's warnings and `pe-info`s, and returns its explanations.
    pub fn optimize(&self, unit: &mut Unit) -> Vec<Diagnostic> {
        self.optimize_for(unit, None)
    }

    pub(super) fn optimize_for(
        &self,
        unit: &mut Unit,
        program: Option<&Mutator>,
    ) -> Vec<Diagnostic> {
        let mut explanations = Vec::new();
        for (kind, note) in self.optimizer.borrow_mut().run(unit) {
            match kind {
                NoteKind::Explanation => explanations.push(note),
                NoteKind::Warning => (self.reporter.warning)(&note),
                NoteKind::Info => match self.reporter.info {
                    Some(report) => report(&note),
                    None => {
                        let (span, message) = (&note.span, &note.message);
                        let line =
                            format!("{}:{}: {message}", span.source.name, span.first_line().0);
                        program.map(|program| program.ports.write_stderr_line(&line));
                    }
                },
            }
        }
        explanations
    }

    pub fn generate(&self, unit: &Unit, processor: Processor) -> Image {
        codegen::compile(
            unit,
            &mut self.slots.borrow_mut(),
            self.architecture,
            processor,
            self.strategy,
            self.optimizations,
        )
    }

    /// The machine code of the unit's body, for people.
    #[cfg(feature = "cli")]
    pub fn listing(&self, unit: &Unit) -> String {
        image::listing(&self.generate(unit, Processor::This), &self.slots.borrow().global_names())
    }

    /// What the interaction environment binds, in order.
    pub fn interactive_names(&self) -> Vec<Symbol> {
        let mut expander = self.expander.borrow_mut();
        let environment = expander.interaction_environment();
        with_deep_stack(|| expander.names(&environment))
    }

    /// See [`Expander::names_holding`].
    pub fn names_holding(&self, text: &str) -> Vec<(Symbol, Option<LibraryName>)> {
        let names = with_deep_stack(|| self.expander.borrow_mut().names_holding(text));
        names.expect("the built-in libraries are well formed")
    }

    /// Keeps the unit's unbound names, to suggest others if using one fails.
    pub(super) fn remember_unbound(&self, unit: &Unit) {
        let unbound = self.expander.borrow().unbound_uses(unit);
        self.unbound
            .borrow_mut()
            .extend(unbound.into_iter().map(|(global, _)| (global.name().clone(), global.clone())));
    }

    /// The procedure `run-entry`. The support that defines it must have run.
    pub(super) fn run_entry(&self, mutator: &Mutator) -> Value {
        mutator.globals.get(self.slot_of(&self.run_entry).expect("its support has defined it"))
    }

    pub(super) fn slot_of(&self, global: &Global) -> Option<u32> {
        match &self.interpreter {
            Some(interpreter) => interpreter.slot_of(global),
            None => self.slots.borrow().of_global(global),
        }
    }

    pub(super) fn run_entry_slot(&self) -> u32 {
        self.slot(&self.run_entry)
    }
}
