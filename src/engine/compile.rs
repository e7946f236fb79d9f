//! What an engine does only with a compiler.

use std::path::Path;
use std::rc::Rc;

use super::{Engine, Error, FromScheme, Options, Result, Value};
use crate::datum::{self, Datum, Shape, Source, Span, Symbol};
use crate::driver::{self, LazyCompiler, Reporter};
use crate::image::Interface;
use crate::runtime::{self, Failure};

/// A library prints only what the program asks for. Errors are returned.
pub(super) const REPORTER: Reporter = Reporter {
    uncaught: |_, _| {},
    info: |note| {
        eprintln!("{}:{}: {}", note.span.source.name, note.span.first_line().0, note.message)
    },
    warning: |_| {},
};

impl From<&Options> for driver::Options {
    fn from(Options { limits, library_path }: &Options) -> Self {
        Self { limits: *limits, library_path: library_path.clone(), ..Self::default() }
    }
}

impl Engine {
    /// An engine that sees `(segue)`, as the REPL does.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// assert_eq!(engine.eval::<i64>("(fold + 0 (iota 5))")?, 10);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn new() -> Result<Self> {
        Self::with_options(Options::new())
    }

    /// As [`Engine::new`], with limits or in a sandbox.
    ///
    /// ```
    /// # use segue::{Engine, Options};
    /// let engine = Engine::with_options(Options::new().sandboxed(true))?;
    /// assert!(engine.eval::<()>(r#"(delete-file "notes.txt")"#).is_err());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn with_options(options: Options) -> Result<Self> {
        let compiler = LazyCompiler::ready((&options).into(), REPORTER);
        let engine = Self::assemble(&options, Interface::default(), compiler)?;
        engine.attempt(|runtime| {
            runtime.calls.hooks = engine.shared.compiler.wake()?.require_hooks();
            Ok(())
        })?;
        engine.run_unit(&engine.compile(|| Ok(Vec::new()))?, true)?;
        Ok(engine)
    }

    /// Compiles forms to machine code, runs them, and gives the value of the last.
    ///
    /// Their definitions and imports stay for later calls. Code is freed only with the engine, so
    /// evaluate a procedure once and [`call`](Engine::call) it many times.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.eval::<()>("(define (twice x) (* 2 x))")?;
    /// assert_eq!(engine.eval::<i64>("(twice 21)")?, 42);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn eval<T: FromScheme>(&self, text: &str) -> Result<T> {
        self.run(&Source::new("<eval>", text))
    }

    /// As [`Engine::eval`], for a file. Backtraces have its name. The host may load one into a
    /// sandbox.
    ///
    /// ```
    /// let path = std::env::temp_dir().join(format!("segue-{}.scm", std::process::id()));
    /// std::fs::write(&path, "(define answer 42) answer")?;
    /// assert_eq!(segue::Engine::new()?.load::<i64>(&path)?, 42);
    /// std::fs::remove_file(path)?;
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn load<T: FromScheme>(&self, path: impl AsRef<Path>) -> Result<T> {
        let name = path.as_ref().display().to_string();
        let bytes = std::fs::read(path)
            .map_err(|cause| Error::new(cause).with_prefix(&format!("cannot read {name}")))?;
        self.run(&datum::decode(name, &bytes).map_err(Error::rejected)?)
    }

    fn run<T: FromScheme>(&self, source: &Rc<Source>) -> Result<T> {
        let support = self.compile(|| datum::read_all(source))?;
        T::from_scheme(self.run_unit(&support, false)?, self)
    }

    /// Gives the procedure that runs the support of the forms.
    fn compile(&self, forms: impl Fn() -> Result<Vec<Datum>, datum::Diagnostic>) -> Result<Value> {
        let compiled = self.attempt(|runtime| {
            let compiler = self.shared.compiler.wake()?;
            let loaded = compiler.load_forms(runtime, |expander| {
                expander.entries(&forms()?, expander.interaction_environment())
            });
            Ok(loaded?.map(|support| Value(runtime.hold(support))))
        });
        compiled?.map_err(Error::rejected)
    }

    /// If no code has used the name yet, evaluates it as an expression, which also gives the usual
    /// error if it is unbound.
    pub(super) fn get_interactive(&self, name: &str) -> Result<Value> {
        let known = self.attempt(|runtime| {
            let slot = self.shared.compiler.wake()?.variable(runtime, name);
            let value = slot.map(|slot| runtime.globals.get(slot));
            Ok(value.filter(|&it| it != runtime::Value::UNDEFINED).map(|it| runtime.hold(it)))
        })?;
        known.map(|held| Ok(Value(held))).unwrap_or_else(|| {
            let span =
                Span { source: Source::new("<get>", name), start: 0, end: name.len() as u32 };
            let form = Datum { shape: Shape::Symbol(Symbol::new(name)), span };
            self.run_unit(&self.compile(|| Ok(vec![form.clone()]))?, false)
        })
    }

    pub(super) fn define_interactive(&self, name: &str, value: &Value) -> Result<()> {
        self.attempt(|runtime| -> Result<(), Failure> {
            let slot = self.shared.compiler.wake()?.define_variable(runtime, name)?;
            runtime.mutator.set_slot(slot, runtime.mutator.open(&value.0));
            Ok(())
        })
    }
}
