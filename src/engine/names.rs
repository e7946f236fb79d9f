//! The engine's global variables.

use super::{Engine, Error, ErrorKind, FromScheme, IntoScheme, Result, Value};
#[cfg(feature = "compiler")]
use crate::driver;
use crate::image::Interface;
use crate::runtime;

impl Engine {
    /// The value of a global variable, or of an image's export.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.eval::<()>("(define answer 42)")?;
    /// assert_eq!(engine.get::<i64>("answer")?, 42);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn get<T: FromScheme>(&self, name: &str) -> Result<T> {
        self.find(name)?.ok_or_else(|| self.unbound(name))
    }

    /// As [`Engine::get`], but a name that is not defined is no error. It is quick either way.
    ///
    /// ```
    /// # use segue::{Engine, Value};
    /// let engine = Engine::new()?;
    /// assert!(engine.find::<Value>("on-start")?.is_none());
    /// engine.eval::<()>("(define (on-start) 'ready)")?;
    /// assert!(engine.find::<Value>("on-start")?.is_some());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn find<T: FromScheme>(&self, name: &str) -> Result<Option<T>> {
        let Interface { exports, imports, .. } = &self.shared.image;
        let slot = exports.iter().chain(imports).find(|(each, _)| each == name);
        let value = match slot.filter(|_| !self.has_compiled()) {
            Some(&(_, slot)) => self.with(|runtime| {
                let value = runtime.globals.get(slot);
                (value != runtime::Value::UNDEFINED).then(|| Value(runtime.hold(value)))
            }),
            None => self.find_interactive(name),
        };
        value?.map(|value| self.converted(value)).transpose()
    }

    /// Defines a global variable, or one that an image leaves unbound.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.define("primes", vec![2, 3, 5])?;
    /// assert_eq!(engine.eval::<i64>("(apply * primes)")?, 30);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn define(&self, name: &str, value: impl IntoScheme) -> Result<()> {
        let value = self.value(value)?;
        let mut is_import = false;
        for &(_, slot) in self.shared.image.imports.iter().filter(|(each, _)| each == name) {
            self.with(|runtime| runtime.mutator.set_slot(slot, runtime.mutator.open(&value.0)))?;
            is_import = true;
        }
        if is_import && !self.has_compiled() {
            Ok(())
        } else {
            self.define_interactive(name, &value)
        }
    }
}

#[cfg(feature = "compiler")]
impl Engine {
    /// Whether the compiler has been started. Until then, names are looked up in the image's own
    /// tables, so that it need not be.
    fn has_compiled(&self) -> bool {
        self.shared.compiler.if_awake().is_some()
    }

    fn find_interactive(&self, name: &str) -> Result<Option<Value>> {
        self.find_in(&self.interaction_environment()?, name)
    }

    fn unbound(&self, name: &str) -> Error {
        self.interaction_environment().map_or_else(|error| error, |it| self.unbound_in(&it, name))
    }

    pub(super) fn unbound_in(&self, environment: &driver::Environment, name: &str) -> Error {
        let compiler = self.shared.compiler.if_awake();
        let meant =
            compiler.and_then(|it| it.expander.borrow().similar_definition(name, environment));
        unbound(&meant.map_or(name.into(), |meant| format!("{name}; did you mean `{meant}`?")))
    }

    fn define_interactive(&self, name: &str, value: &Value) -> Result<()> {
        self.define_in(&self.interaction_environment()?, name, value)
    }
}

#[cfg(not(feature = "compiler"))]
impl Engine {
    fn has_compiled(&self) -> bool {
        false
    }

    fn find_interactive(&self, _: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    fn unbound(&self, name: &str) -> Error {
        unbound(name)
    }

    /// Does nothing: without a compiler, no code can ever refer to a name that the image does not
    /// use.
    fn define_interactive(&self, _: &str, _: &Value) -> Result<()> {
        Ok(())
    }
}

fn unbound(name: &str) -> Error {
    Error::of(ErrorKind::Raised, format!("unbound variable: {name}"))
}
