//! The program in the running executable.

use std::io;
use std::rc::Rc;

use super::{LazyCompiler, Options, Reporter};
use crate::image::Interface;
use crate::image::executable::Resident;
use crate::runtime::{Runtime, Stop, Value};

pub struct Standalone {
    pub runtime: Runtime,
    resident: Resident,
    run_entry: u32,
}

impl Standalone {
    pub fn new(resident: Resident, reporter: Reporter) -> io::Result<Self> {
        let Interface { entries, recipe, .. } = resident.interface();
        let options = Options::default();
        let limits = options.limits;
        let host = Rc::new(LazyCompiler::dormant(recipe, options, reporter));
        Ok(Self { runtime: Runtime::new(limits, host)?, resident, run_entry: entries[0] })
    }

    pub fn run(&mut self) -> Result<Value, Stop> {
        let runtime = &mut self.runtime;
        let support = runtime.adopt(self.resident).map_err(|failure| runtime.abandon(failure))?;
        runtime.add_support(support);
        let body = runtime.call(support, &[])?;
        runtime.call(runtime.globals.get(self.run_entry), &[body])
    }

    /// Runs the cleanups of the threads that remain.
    pub fn stop_threads(&mut self) -> Result<(), Stop> {
        self.runtime.take_final_hook().map_or(Ok(()), |hook| self.runtime.call(hook, &[]).map(drop))
    }
}
