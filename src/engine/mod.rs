//! The Rust API. `docs/embedding.md` is its manual.
//!
//! | Files | Job |
//! | --- | --- |
//! | `compile`, `options` | Making an engine, and evaluating. |
//! | `names`, `environment` | Global variables, libraries, and the environments of scripts. |
//! | `value`, `types` | Values, and what sort each is. `docs/values.md` is their manual. |
//! | `convert`, `arguments`, `maps`, `serde`, `budget` | Conversions, and the limit on what they copy. |
//! | `host_data`, `lending` | The host's objects, shared or lent. |
//! | `function`, `suspendable` | Host functions. `runtime::host` says how Scheme calls them. |
//! | `tasks` | Green threads, and async calls in both directions. |
//! | `parcels` | Engines that share a program, and values that move between them. |
//! | `deadline`, `clock` | Time limits, and the thread that keeps time. |
//! | `error`, `ledger` | Errors, and the objects that they stand for. |
//! | `shared`, `loan`, `access` | The way to the runtime. |

mod access;
mod arguments;
mod budget;
mod clock;
#[cfg(feature = "compiler")]
mod compile;
mod convert;
mod deadline;
#[cfg(feature = "compiler")]
mod environment;
mod error;
mod function;
mod host_data;
mod ledger;
mod lending;
mod loan;
mod maps;
mod names;
mod options;
mod parcels;
#[cfg(feature = "serde")]
mod serde;
mod shared;
mod suspendable;
mod tasks;
mod types;
mod value;

use std::fmt;
use std::rc::Rc;

#[cfg(feature = "serde")]
pub use self::serde::Serde;
pub use arguments::{Arguments, Optional, Parameters, Rest};
use budget::Budget;
pub use convert::{FromScheme, IntoScheme, Pair, Symbol, Values, Vector};
#[cfg(feature = "compiler")]
pub use environment::Environment;
use error::Details;
pub use error::{Error, ErrorKind, Frame, Result};
pub use lending::{Lent, lend, lend_mut};
use loan::Loan;
pub use maps::Record;
pub use options::Options;
pub use parcels::{Parcel, Program};
use shared::Shared;
pub use suspendable::Caller;
pub use tasks::{Origin, Task};
pub use types::Type;
pub use value::{Continuation, Value};

#[cfg(feature = "compiler")]
use crate::driver::LazyCompiler;
use crate::image::file::Refusal;
use crate::image::{self, Interface};
pub use crate::runtime::Interrupter;
use crate::runtime::Runtime;
use crate::runtime::host::{Extra, Hooks, Roots};

/// A Scheme world of its own: a heap, a stack, and code. Dropping it frees them all.
///
/// A process may have any number, on any threads. An engine stays usable after an error, and after
/// a panic in a host function.
///
/// ```
/// let engine = segue::Engine::new()?;
/// engine.define("limit", 10)?;
/// let squares: Vec<i64> = engine.eval("(filter (lambda (n) (< n limit)) (map square (iota 9)))")?;
/// assert_eq!(squares, [0, 1, 4, 9]);
/// # Ok::<(), segue::Error>(())
/// ```
///
/// It stays on the thread that made it.
///
/// ```compile_fail,E0277
/// let engine = segue::Engine::new()?;
/// std::thread::spawn(move || drop(engine));
/// # Ok::<(), segue::Error>(())
/// ```
pub struct Engine {
    shared: Rc<Shared>,
    /// Whether dropping this `Engine` frees the runtime. It is false for the views that host
    /// functions get, which the runtime itself owns.
    is_owner: bool,
    budget: Budget,
}

impl Engine {
    /// An engine that holds what `segue build --image` compiled, and has run its top level.
    ///
    /// [`Engine::get`] gives the image's exports, and [`Engine::define`] supplies the names that it
    /// leaves unbound. An image that is damaged, or from another build of Segue, is refused.
    ///
    /// # Safety
    ///
    /// An image is machine code, and is trusted as a shared library is. The bytes must be what
    /// `segue build` wrote, or an accidental corruption of that.
    ///
    /// ```
    /// # use segue::{Engine, ErrorKind, Options};
    /// // SAFETY: this is no forgery of an image.
    /// let refused = unsafe { Engine::from_image(b"(display 1)", Options::new()) };
    /// assert_eq!(refused.unwrap_err().kind(), ErrorKind::Image);
    /// ```
    pub unsafe fn from_image(bytes: &[u8], options: Options) -> Result<Self> {
        let (engine, support) = Self::load_image(bytes, options)?;
        engine.run_unit(&support, true)?;
        Ok(engine)
    }

    /// Runs none of the image's code. Gives the procedure that runs its support.
    pub(crate) fn load_image(bytes: &[u8], options: Options) -> Result<(Self, Value)> {
        let refused = |refusal: Refusal| Error::of(ErrorKind::Image, refusal.to_string());
        let (image, Interface { entries, exports, imports, recipe }) =
            image::file::read(bytes).map_err(refused)?;
        let hooks = Hooks(*entries.first_chunk().ok_or_else(|| refused(Refusal::Damaged))?);
        let names = Interface { entries, exports, imports, ..Interface::default() };
        let engine = Self::assemble(
            &options,
            names,
            #[cfg(feature = "compiler")]
            LazyCompiler::dormant(recipe.into_owned().into(), (&options).into(), compile::REPORTER),
        )?;
        let support = engine.attempt(|runtime| {
            runtime.calls.hooks = hooks;
            let support = runtime.load(image)?;
            runtime.add_support(support);
            Ok(Value(runtime.hold(support)))
        })?;
        Ok((engine, support))
    }

    fn assemble(
        options: &Options,
        image: Interface<'static>,
        #[cfg(feature = "compiler")] compiler: LazyCompiler,
    ) -> Result<Self> {
        let shared = Rc::new(Shared {
            runtime: Loan::empty(),
            roots: Rc::<Roots>::default(),
            interrupter: Default::default(),
            ledger: Default::default(),
            activations: Rc::default(),
            threads: Default::default(),
            clock: Default::default(),
            sharing: Default::default(),
            image,
            #[cfg(feature = "compiler")]
            compiler,
        });
        let mut runtime = Runtime::new(options.limits, shared.clone()).map_err(|cause| {
            Error::of(ErrorKind::Exhausted, format!("cannot reserve memory: {cause}"))
        })?;
        runtime.roots = shared.roots.clone();
        runtime.ports.use_streams(options.standard_streams());
        shared.interrupter.get_or_init(|| runtime.interrupts.clone());
        shared.runtime.fill(Box::new(runtime));
        Ok(Self { shared, is_owner: true, budget: Budget::default() })
    }

    /// Has it compiled, unless it came with the engine's image.
    fn slot_of(&self, extra: Extra) -> Result<u32> {
        match self.shared.image.entries.get(Hooks::NAMES.len() + extra as usize) {
            Some(&slot) => Ok(slot),
            #[cfg(feature = "compiler")]
            None => self.compile_extra(extra),
            #[cfg(not(feature = "compiler"))]
            None => Err(Error::of(ErrorKind::Image, "the image is damaged")),
        }
    }

    fn view(&self) -> Self {
        Self { shared: self.shared.clone(), is_owner: false, budget: Budget::default() }
    }

    /// Calls a procedure, under a default prompt.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let join = engine.get("string-append")?;
    /// assert_eq!(engine.call::<String>(&join, ("se", "gue"))?, "segue");
    /// # Ok::<(), segue::Error>(())
    /// ```
    #[inline]
    pub fn call<T: FromScheme>(&self, procedure: &Value, arguments: impl Arguments) -> Result<T> {
        self.check_own(procedure)?;
        let arguments = arguments.give(self)?;
        if self.shared.runtime.depth() == 0 {
            drop(self.shared.ledger.borrow_mut().uncaught.take());
        }
        let reply = self.with(|runtime| runtime.call_for_host(&procedure.0, arguments.as_ref()))?;
        let value = self.receive(reply);
        if self.shared.threads.has_news() {
            self.catch_up_with_threads();
        }
        self.converted(value?)
    }

    /// Makes a Scheme value.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let text = engine.value("shared")?;
    /// assert!(engine.call::<bool>(&engine.get("eq?")?, (&text, &text))?);
    /// # Ok::<(), segue::Error>(())
    /// ```
    #[inline]
    pub fn value(&self, value: impl IntoScheme) -> Result<Value> {
        let value = value.into_scheme(self)?;
        self.check_own(&value).map(|()| value)
    }

    /// Converts a Scheme value to a Rust type.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let value: segue::Value = engine.eval("1/2")?;
    /// assert_eq!(engine.convert::<f64>(&value)?, 0.5);
    /// assert!(engine.convert::<i64>(&value).is_err());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn convert<T: FromScheme>(&self, value: impl IntoScheme) -> Result<T> {
        self.converted(self.value(value)?)
    }

    /// A value as `write` prints it. Text of more than `max_memory`, or 256 MiB, is an error of the
    /// kind [`Exhausted`](ErrorKind::Exhausted).
    ///
    /// ```
    /// assert_eq!(segue::Engine::new()?.write((1, "two", 'c'))?, r#"(1 "two" #\c)"#);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn write(&self, value: impl IntoScheme) -> Result<String> {
        self.written(&self.value(value)?)
    }

    /// An error that raises this object when a host function returns it.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.define_function("fail", |engine, ()| Err::<(), _>(engine.raise(404)))?;
    /// assert_eq!(engine.eval::<i64>("(guard (e ((number? e) e)) (fail))")?, 404);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn raise(&self, object: impl IntoScheme) -> Error {
        let made = self.value(object).and_then(|object| {
            let shown = self.with(|runtime| runtime.brief(runtime.open(&object.0)))?;
            let error = Error::of(ErrorKind::Raised, format!("uncaught exception: {shown}"));
            Ok(self.shared.ledger.borrow_mut().enter(Details::clone(&error.0), Some(object.0)))
        });
        made.unwrap_or_else(|error| error)
    }

    /// The object that was raised, if this engine raised one for the error.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let error = engine.eval::<()>("(raise (list 'code 7))").unwrap_err();
    /// assert_eq!(engine.write(engine.raised(&error))?, "(code 7)");
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn raised(&self, error: &Error) -> Option<Value> {
        self.shared.ledger.borrow().object_of(error).map(Value)
    }

    /// Collects all garbage now: unreachable host data are dropped, and abandoned functions end.
    ///
    /// ```
    /// # use std::rc::Rc;
    /// let (engine, data) = (segue::Engine::new()?, Rc::new("mine"));
    /// drop(engine.value(data.clone())?);
    /// engine.collect()?;
    /// assert_eq!(Rc::strong_count(&data), 1);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn collect(&self) -> Result<()> {
        self.shared.ledger.borrow_mut().sweep();
        let collected = self.attempt(|runtime| access::collect(runtime, true));
        self.catch_up_with_threads();
        collected
    }

    /// A handle that stops this engine's code from another thread.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.interrupter().terminate();
    /// assert!(engine.eval::<()>("(let spin () (spin))").is_err());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn interrupter(&self) -> Interrupter {
        self.shared.interrupter.get().expect("`assemble` has set it").clone()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if self.is_owner {
            self.shared.runtime.clear();
            self.shared.threads.close();
            self.shared.clock.get().inspect(|clock| clock.close());
        }
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").finish_non_exhaustive()
    }
}
