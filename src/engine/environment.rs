//! Libraries that the host defines, and environments that have only the names that it grants.

use std::fmt;

use super::{Engine, Error, ErrorKind, FromScheme, IntoScheme, Result, Value};
use crate::datum::{Source, Symbol};
use crate::driver;

/// The global variables and macros of one script. See [`Engine::environment`].
///
/// Once it is dropped, they last only for as long as code that uses them does.
pub struct Environment {
    engine: Engine,
    names: driver::Environment,
}

impl Engine {
    /// Defines a library that exports these values, in place of any earlier one of that name.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let twice = engine.function("twice", |_, (n,): (i64,)| Ok(2 * n))?;
    /// engine.define_library("(game math)", [("twice", twice), ("lives", engine.value(3)?)])?;
    /// assert_eq!(engine.eval::<i64>("(import (game math)) (twice lives)")?, 6);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn define_library<N: AsRef<str>, V: IntoScheme>(
        &self,
        name: &str,
        exports: impl IntoIterator<Item = (N, V)>,
    ) -> Result<()> {
        let [name] = &self.read(&Source::new("<library>", name))?[..] else {
            return Err(Error::of(ErrorKind::Syntax, "expected one library name, such as (game)"));
        };
        let named = |(name, value): (N, V)| Ok((Symbol::new(name.as_ref()), self.value(value)?));
        let exports = exports.into_iter().map(named).collect::<Result<Vec<_>>>()?;
        let defined = self.attempt(|runtime| {
            super::access::collect_if_due(runtime)?;
            let open = |(name, value): &(Symbol, Value)| (name.clone(), runtime.open(&value.0));
            let exports = Vec::from_iter(exports.iter().map(open));
            self.shared.compiler.wake()?.define_library(runtime, name, &exports)
        });
        defined?.map_err(Error::rejected)
    }

    /// A new environment that has only the names of these import sets, and takes definitions.
    ///
    /// Its code may `import` only the libraries that are named whole here, and may define none.
    /// Granting `eval` or `load` grants all that the engine has.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let first = engine.environment("(scheme base) (only (scheme write) display)")?;
    /// let second = engine.environment("(scheme base)")?;
    /// first.eval::<()>("(define secret 42)")?;
    /// assert_eq!(first.get::<i64>("secret")?, 42);
    /// assert!(second.eval::<i64>("secret").is_err());
    /// assert!(second.eval::<()>("(import (scheme file))").is_err());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn environment(&self, imports: &str) -> Result<Environment> {
        let sets = self.read(&Source::new("<imports>", imports))?;
        let names =
            self.attempt(|runtime| self.shared.compiler.wake()?.script_environment(runtime, &sets));
        let names = names?.map_err(Error::rejected)?;
        // An empty unit runs the libraries that have just been read from their files.
        self.eval_in::<()>(&names, &[])?;
        Ok(Environment { engine: self.view(), names })
    }
}

impl Environment {
    /// As [`Engine::eval`].
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// assert_eq!(engine.environment("(only (scheme base) *)")?.eval::<i64>("(* 6 7)")?, 42);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn eval<T: FromScheme>(&self, text: &str) -> Result<T> {
        self.engine.eval_in(&self.names, &self.engine.read(&Source::new("<eval>", text))?)
    }

    /// As [`Engine::compile`].
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let environment = engine.environment("(scheme base)")?;
    /// engine.call::<()>(&environment.compile("player.scm", "(define speed 3)")?, ())?;
    /// assert_eq!(environment.get::<i64>("speed")?, 3);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn compile(&self, name: &str, text: &str) -> Result<Value> {
        self.engine.compile_in(&self.names, name, text)
    }

    /// As [`Engine::get`].
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// assert!(engine.environment("")?.get::<segue::Value>("car").is_err());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn get<T: FromScheme>(&self, name: &str) -> Result<T> {
        self.find(name)?.ok_or_else(|| self.engine.unbound_in(&self.names, name))
    }

    /// As [`Engine::find`].
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// assert_eq!(engine.environment("(scheme base)")?.find::<i64>("speed")?, None);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn find<T: FromScheme>(&self, name: &str) -> Result<Option<T>> {
        let value = self.engine.find_in(&self.names, name)?;
        value.map(|value| self.engine.converted(value)).transpose()
    }

    /// As [`Engine::define`].
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let environment = engine.environment("")?;
    /// environment.define("name", "Ada")?;
    /// assert_eq!(environment.eval::<String>("name")?, "Ada");
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn define(&self, name: &str, value: impl IntoScheme) -> Result<()> {
        self.engine.define_in(&self.names, name, &self.engine.value(value)?)
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").finish_non_exhaustive()
    }
}
