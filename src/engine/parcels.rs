//! Engines that share a program, and the values that move between them.

use std::fmt;
use std::sync::Arc;

use super::{Engine, Error, ErrorKind, FromScheme, IntoScheme, Options, Result, Value, Vector};
#[cfg(feature = "compiler")]
use crate::driver::LazyCompiler;
use crate::image::Interface;
use crate::runtime::host::{Extra, Hooks};
use crate::runtime::{self, Invitation};

/// An engine's machine code, for engines on any threads to run: see [`Engine::from_program`]. It
/// grows as that engine compiles more, and may outlive it.
#[derive(Clone)]
pub struct Program(Arc<Blueprint>);

struct Blueprint {
    code: Arc<runtime::Program>,
    /// As in an image.
    entries: Vec<u32>,
    /// Stands for the engines that are yet to be made, so that no parcel assumes anything of them.
    _absentee: Invitation,
}

/// A copy of a value that belongs to no engine and no thread: see [`Engine::pack`].
#[derive(Clone)]
pub struct Parcel {
    contents: Arc<runtime::Parcel>,
    program: Program,
}

/// What an engine keeps once it shares its program.
pub struct Sharing {
    program: Program,
    pack: Value,
    unpack: Value,
}

impl Engine {
    /// This engine's program, to make others from.
    ///
    /// ```
    /// # use segue::{Engine, Options};
    /// let program = Engine::new()?.program()?;
    /// std::thread::spawn(move || Engine::from_program(&program, Options::new()).is_ok());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn program(&self) -> Result<Program> {
        Ok(self.sharing()?.program.clone())
    }

    /// An engine that runs the same machine code as another, and so can [unpack](Engine::unpack) its
    /// closures and continuations. It has no compiler, and no names. Its top-level variables arrive
    /// with the first parcel that needs them.
    ///
    /// ```
    /// # use segue::{Engine, Options, Value};
    /// let first = Engine::new()?;
    /// let parcel = first.pack(first.eval::<Value>("(define base 40) (lambda (n) (+ base n))")?)?;
    /// let second = Engine::from_program(&first.program()?, Options::new())?;
    /// assert_eq!(second.call::<i64>(&second.unpack(&parcel)?, (2,))?, 42);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn from_program(program: &Program, options: Options) -> Result<Self> {
        let Blueprint { code, entries, .. } = &*program.0;
        let engine = Self::assemble(
            &options,
            Interface { entries: entries.clone(), ..Interface::default() },
            #[cfg(feature = "compiler")]
            LazyCompiler::absent(super::compile::REPORTER),
        )?;
        engine.attempt(|runtime| {
            runtime.calls.hooks = Hooks(*entries.first_chunk().expect("they begin with the hooks"));
            runtime.accept(Invitation::to(code.clone()));
            runtime.run_supports()?;
            runtime.interrupts.release();
            Ok(())
        })?;
        engine.begin_sharing(program.clone())?;
        Ok(engine)
    }

    /// Copies a value and all that it can reach, as sending it to a worker would.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let port: segue::Value = engine.eval("(list (open-output-string))")?;
    /// assert_eq!(
    ///     engine.pack(&port).unwrap_err().to_string(),
    ///     "pack: an output port cannot cross to another worker; it is in a list"
    /// );
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn pack(&self, value: impl IntoScheme) -> Result<Parcel> {
        let Sharing { program, pack, .. } = self.sharing()?;
        let packed: Value = self.call(pack, (value,))?;
        let contents =
            self.inspect(&packed, "a parcel", |runtime, it| runtime.export_parcel(it))?;
        Ok(Parcel { contents, program: program.clone() })
    }

    /// Makes a copy of what a parcel holds, any number of times. The parcel must be from an engine with
    /// the same [`Program`].
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let parcel = engine.pack(vec![1, 2])?;
    /// assert_eq!(engine.unpack::<Vec<i64>>(&parcel)?, [1, 2]);
    /// assert!(segue::Engine::new()?.unpack::<Vec<i64>>(&parcel).is_err());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn unpack<T: FromScheme>(&self, parcel: &Parcel) -> Result<T> {
        let sharing =
            self.shared.sharing.get().filter(|it| Arc::ptr_eq(&it.program.0, &parcel.program.0));
        let sharing = sharing.ok_or_else(|| {
            Error::of(ErrorKind::Misuse, "this parcel belongs to another program")
        })?;
        let packed = self.make(|runtime| Ok(runtime.import_parcel(parcel.contents.clone())))?;
        self.call(&sharing.unpack, (packed,))
    }

    /// As [`Options::max_workers`], for the C interface.
    #[cfg(feature = "capi")]
    pub(crate) fn limit_workers(&self, count: usize) -> Result<()> {
        self.with(|runtime| runtime.limits.max_workers = Some(count))
    }

    fn sharing(&self) -> Result<&Sharing> {
        if let Some(sharing) = self.shared.sharing.get() {
            return Ok(sharing);
        }
        let extras = Extra::ALL.map(|extra| self.slot_of(extra));
        let extras: Vec<_> = extras.into_iter().collect::<Result<_>>()?;
        let blueprint = self.attempt(|runtime| {
            runtime.publish_supports()?;
            let entries = [&runtime.calls.hooks.0[..], &extras].concat();
            Ok(Blueprint { code: runtime.program().clone(), entries, _absentee: runtime.invite() })
        })?;
        self.begin_sharing(Program(blueprint.into()))
    }

    fn begin_sharing(&self, program: Program) -> Result<&Sharing> {
        let slot = program.0.entries[Hooks::NAMES.len() + Extra::Parcels as usize];
        self.with(|runtime| runtime.expect_outsiders())?;
        let Vector::<Value>(procedures) =
            self.convert(self.make(|runtime| Ok(runtime.globals.get(slot)))?)?;
        let [pack, unpack] = procedures.try_into().expect("`parcels-for-host` has two");
        Ok(self.shared.sharing.get_or_init(|| Sharing { program, pack, unpack }))
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").finish_non_exhaustive()
    }
}

impl fmt::Debug for Parcel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parcel").finish_non_exhaustive()
    }
}
