//! A compiler and a runtime, joined.

mod compiler;
mod deep_stack;
mod loading;
mod names;
mod recipe;
mod standalone;
mod sweeping;

use std::io;
use std::path::PathBuf;
use std::rc::Rc;

pub use compiler::{Blamed, Compiler, Reporter};
pub use deep_stack::{try_with_deep_stack, with_deep_stack, with_usual_stack};
pub use loading::Lifetime;
pub use names::Lookup;
pub use recipe::{Compiled, LazyCompiler, Product};
pub use standalone::Standalone;

use crate::datum::{Datum, Diagnostic};
use crate::image::Architecture;
use crate::ir::Optimizations;
pub use crate::ir::Unit;
use crate::runtime::{Limits, Runtime, Stop, Value};
pub use crate::syntax::{Environment, Expander, LibraryName, Suggestion, count_declarations};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub optimizations: Optimizations,
    /// Run with the reference interpreter, which takes no optimised code.
    pub interpret: bool,
    /// Code for another machine can be listed or built, but not run.
    pub architecture: Architecture,
    pub library_path: Vec<PathBuf>,
    pub limits: Limits,
}

/// Why code gave no value.
#[derive(Debug)]
pub enum Halt {
    /// It never started.
    Rejected(Diagnostic),
    Stopped(Stop),
}

pub struct Runner {
    pub runtime: Runtime,
    pub compiler: Rc<Compiler>,
}

impl Runner {
    pub fn new(options: Options, reporter: Reporter) -> io::Result<Self> {
        let compiler = Rc::new(Compiler::new(&options, reporter));
        Ok(Self { runtime: Runtime::new(options.limits, compiler.clone())?, compiler })
    }

    pub fn run_program(&mut self, forms: &[Datum]) -> Result<Value, Halt> {
        self.run(Lifetime::Program, |expander| expander.program(forms))
    }

    /// Evaluates a form in the interaction environment. The value is good until the next run.
    pub fn run_entry(&mut self, form: &Datum) -> Result<Value, Halt> {
        let environment = self.compiler.interaction_environment();
        self.run(Lifetime::Entry, |expander| expander.entry(form, &environment))
    }

    /// What an entry expands to. It defines and imports nothing.
    #[cfg(feature = "cli")]
    pub fn expansion(&mut self, form: &Datum) -> Result<Unit, Halt> {
        let (compiler, environment) = (&self.compiler, self.compiler.interaction_environment());
        let expand = |expander: &mut Expander| {
            expander.entry(form, &environment).inspect(|_| expander.withdraw_unit())
        };
        let unit =
            compiler.metered(&mut self.runtime, Lifetime::Entry, |it| compiler.expand(it, expand));
        unit.map_err(|failure| Halt::Stopped(self.runtime.abandon(failure)))?
            .map_err(Halt::Rejected)
    }

    /// Defines a variable in the interaction environment.
    #[cfg(feature = "cli")]
    pub fn define(&mut self, name: &str, value: Value) -> Result<(), Halt> {
        let environment = self.compiler.interaction_environment();
        let defined = self.compiler.define(&mut self.runtime, name, value, &environment);
        defined.map_err(|failure| Halt::Stopped(self.runtime.abandon(failure)))
    }

    /// Runs the cleanups of the threads that remain. Nothing may run afterwards.
    pub fn stop_threads(&mut self) -> Result<(), Halt> {
        self.runtime.take_final_hook().map_or(Ok(()), |hook| self.call(hook, &[]).map(drop))
    }

    fn run(
        &mut self,
        lifetime: Lifetime,
        expand: impl Fn(&mut Expander) -> Result<Unit, Diagnostic>,
    ) -> Result<Value, Halt> {
        let loaded = self.compiler.load_forms(&mut self.runtime, lifetime, expand);
        let support = loaded
            .map_err(|failure| Halt::Stopped(self.runtime.abandon(failure)))?
            .map_err(Halt::Rejected)?;
        self.runtime.interrupts.hold();
        let body = self.call(support, &[])?;
        self.runtime.interrupts.release();
        self.call(self.compiler.run_entry(&self.runtime), &[body])
    }

    fn call(&mut self, procedure: Value, arguments: &[Value]) -> Result<Value, Halt> {
        self.runtime.call(procedure, arguments).map_err(Halt::Stopped)
    }
}
