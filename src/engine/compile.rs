//! What an engine does only with a compiler.

use std::path::Path;
use std::rc::Rc;

use super::{Engine, Error, FromScheme, Options, Result, Value};
use crate::datum::{self, Datum, Diagnostic, Shape, Source, Span, Symbol};
use crate::driver::{self, Environment, Expander, LazyCompiler, Lifetime, Lookup, Reporter, Unit};
use crate::image::Interface;
use crate::runtime::host::Extra;

/// A library prints only what the program asks for. Errors are returned.
pub(super) const REPORTER: Reporter = Reporter { uncaught: |_, _| {}, info: None, warning: |_| {} };

impl From<&Options> for driver::Options {
    fn from(Options { limits, library_path, .. }: &Options) -> Self {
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
        let hooks = engine.load_unit(|it| it.entries(&[], &it.interaction_environment()))?;
        engine.run_unit(&hooks, true)?;
        Ok(engine)
    }

    /// Compiles forms to machine code, runs them, and gives the value of the last.
    ///
    /// Their definitions and imports stay for later calls. The code is freed once nothing can
    /// reach it. Compiling takes far longer than a [`call`](Engine::call).
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.eval::<()>("(define (twice x) (* 2 x))")?;
    /// assert_eq!(engine.eval::<i64>("(twice 21)")?, 42);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn eval<T: FromScheme>(&self, text: &str) -> Result<T> {
        self.eval_in(&self.interaction_environment()?, &self.read(&Source::new("<eval>", text))?)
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
        let forms = self.read(&datum::decode(name, &bytes).map_err(Error::rejected)?)?;
        self.eval_in(&self.interaction_environment()?, &forms)
    }

    /// Compiles a script once, to a procedure of no arguments that does what [`Engine::eval`] would.
    /// Errors and backtraces give it this name. The imports that it begins with are done now.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.define("count", 0)?;
    /// let script = engine.compile("count.scm", "(set! count (+ count 1)) (/ 6 (- 2 count))")?;
    /// assert_eq!(engine.call::<i64>(&script, ())?, 6);
    /// let error = engine.call::<i64>(&script, ()).unwrap_err();
    /// assert_eq!(error.backtrace()[0].file, "count.scm");
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn compile(&self, name: &str, text: &str) -> Result<Value> {
        self.compile_in(&self.interaction_environment()?, name, text)
    }

    /// Gives its slot.
    pub(super) fn compile_extra(&self, extra: Extra) -> Result<u32> {
        let slot = self
            .attempt(|runtime| Ok(self.shared.compiler.wake()?.require_extra_in(runtime, extra)))?;
        self.eval_in::<()>(&self.interaction_environment()?, &[]).map(|()| slot)
    }

    pub(super) fn interaction_environment(&self) -> Result<Environment> {
        self.attempt(|_| Ok(self.shared.compiler.wake()?.interaction_environment()))
    }

    pub(super) fn read(&self, source: &Rc<Source>) -> Result<Vec<Datum>> {
        let forms = self.attempt(|runtime| match runtime.read_source(source) {
            Err(failure) if failure.wants_collection() => {
                super::access::collect(runtime, true)?;
                runtime.read_source(source)
            }
            forms => forms,
        });
        forms?.map_err(Error::rejected)
    }

    pub(super) fn eval_in<T: FromScheme>(
        &self,
        environment: &Environment,
        forms: &[Datum],
    ) -> Result<T> {
        let support = self.load_unit(|expander| expander.entries(forms, environment))?;
        self.converted(self.run_unit(&support, false)?)
    }

    pub(super) fn compile_in(
        &self,
        environment: &Environment,
        name: &str,
        text: &str,
    ) -> Result<Value> {
        let forms = self.read(&Source::new(name, text))?;
        let (declarations, body) = forms.split_at(driver::count_declarations(&forms));
        // This also runs any libraries that an `environment` has left for the next unit.
        self.eval_in::<()>(environment, declarations)?;
        self.run_support(&self.load_unit(|expander| expander.script(body, environment))?, false)
    }

    /// Gives the procedure that runs the unit's support.
    fn load_unit(
        &self,
        expand: impl Fn(&mut Expander) -> Result<Unit, Diagnostic>,
    ) -> Result<Value> {
        let compiled = self.attempt(|runtime| {
            let loaded = self.shared.compiler.wake()?.load_forms(runtime, Lifetime::Entry, expand);
            Ok(loaded?.map(|support| Value(runtime.hold(support))))
        });
        compiled?.map_err(Error::rejected)
    }

    pub(super) fn find_in(&self, environment: &Environment, name: &str) -> Result<Option<Value>> {
        let known = self.attempt(|runtime| {
            Ok(match self.shared.compiler.wake()?.look_up(runtime, name, environment)? {
                Lookup::Unbound => Some(None),
                Lookup::Value(value) => Some(Some(Value(runtime.hold(value)))),
                Lookup::Unknown => None,
            })
        })?;
        known.map(Ok).unwrap_or_else(|| {
            let span =
                Span { source: Source::new("<get>", name), start: 0, end: name.len() as u32 };
            let form = Datum { shape: Shape::Symbol(Symbol::new(name)), span };
            self.eval_in(environment, &[form]).map(Some)
        })
    }

    pub(super) fn define_in(
        &self,
        environment: &Environment,
        name: &str,
        value: &Value,
    ) -> Result<()> {
        self.attempt(|runtime| {
            let value = runtime.open(&value.0);
            self.shared.compiler.wake()?.define(runtime, name, value, environment)
        })
    }
}
