//! Code that is compiled now and run later, from an executable or an image.
//!
//! Code given to `eval` must find the program's libraries and their variables where the compiled
//! code keeps them. The product holds a [`Recipe`]: the sources, and the slot of each global and
//! literal. The first `eval` expands the sources again, for their macros and names, and generates
//! no code.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::hash::{Hash, Hasher};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::{Compiler, Options, Reporter, try_with_deep_stack};
use crate::codegen::{SharedSlots, Slots};
use crate::datum::{self, Datum, Diagnostic, Source};
use crate::image::executable::{decode, encode};
use crate::image::{Image, Interface, Processor};
use crate::ir::{Constant, Expr, Global, Item, Optimizations, Unit};
use crate::runtime::host::{Extra, Handle, no_compiler};
use crate::runtime::{Failure, Globals, Host, Mutator, Uncaught, Value};
use crate::syntax::{Files, Module, Recording};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Product {
    Executable,
    Image,
}

/// Everything that a compilation depended on.
#[derive(Serialize, Deserialize)]
struct Recipe {
    product: Product,
    name: String,
    text: String,
    optimizations: Optimizations,
    library_path: Vec<PathBuf>,
    files: Recording,
    /// Of the unit that expanding must lead to.
    fingerprint: u64,
    slots: SharedSlots,
}

/// A program that is ready to be written.
pub struct Compiled {
    pub image: Image,
    pub interface: Interface<'static>,
    /// The libraries and included files that it came from.
    pub inputs: Vec<PathBuf>,
}

impl Compiled {
    /// Needs a deep stack.
    pub fn new(
        product: Product,
        source: &Rc<Source>,
        options: Options,
        reporter: Reporter,
    ) -> Result<Self, Diagnostic> {
        let compiler = Compiler::new(&options, reporter);
        let recording = Files::Recording(Recording::default());
        let (mut unit, mut interface, files) = expand(&compiler, product, source, recording)?;
        let (fingerprint, literals) = (fingerprint(&unit), literals(&unit));
        compiler.optimize(&mut unit);
        let image = compiler.generate(&unit, Processor::Any);
        let inputs = files.paths().map(Path::to_owned).collect();
        let recipe = Recipe {
            product,
            name: source.name.clone(),
            text: source.text.clone(),
            optimizations: options.optimizations,
            library_path: options.library_path,
            files,
            fingerprint,
            slots: compiler.slots.borrow().to_shared(&literals),
        };
        interface.recipe = encode(&recipe).into();
        Ok(Self { image, interface, inputs })
    }
}

fn expand(
    compiler: &Compiler,
    product: Product,
    source: &Rc<Source>,
    files: Files,
) -> Result<(Unit, Interface<'static>, Recording), Diagnostic> {
    let forms = datum::read_all(source)?;
    compiler.expander.borrow_mut().files = files;
    let mut interface = Interface::default();
    let unit = match product {
        Product::Executable => {
            interface.entries.push(compiler.run_entry_slot());
            compiler.expand_program(&forms)?
        }
        Product::Image => {
            interface.entries.extend(compiler.require_hooks().0);
            interface.entries.extend(Extra::ALL.map(|extra| compiler.require_extra(extra)));
            let Module { unit, exports } = compiler.expander.borrow_mut().module(&forms)?;
            let named = |name: &_, global| (String::from(name), compiler.slot(global));
            interface.exports.extend(exports.iter().map(|(name, it)| named(name.as_str(), it)));
            let unbound = compiler.expander.borrow().unbound_uses(&unit);
            interface.imports.extend(unbound.iter().map(|&(it, _)| named(it.name().as_str(), it)));
            unit
        }
    };
    let files = compiler.expander.borrow_mut().files.finish();
    compiler.remember_unbound(&unit);
    Ok((unit, interface, files))
}

/// In written order, which is what identifies a literal from one process to another.
fn literals(unit: &Unit) -> Vec<Rc<Datum>> {
    let mut literals = Vec::new();
    for item in unit.support.iter().chain(&unit.body) {
        item.expr().walk(&mut |expr| {
            if let Expr::Constant(Constant::Datum(datum)) = expr {
                literals.push(datum.clone());
            }
        });
    }
    literals
}

/// Covers the identity and the name of every global, in order.
fn fingerprint(unit: &Unit) -> u64 {
    let mut hasher = FxHasher::default();
    let mut add = |global: &Global| (global.id(), global.name()).hash(&mut hasher);
    for item in unit.support.iter().chain(&unit.body) {
        if let Item::Define(global, _) = item {
            add(global);
        }
        item.expr().walk(&mut |expr| {
            if let Expr::Global(global, _) | Expr::SetGlobal(global, ..) = expr {
                add(global);
            }
        });
    }
    hasher.finish()
}

/// A compiler that may have to follow a recipe when it is first needed.
pub struct LazyCompiler {
    recipe: Cow<'static, [u8]>,
    /// Holds `None` if expanding the recipe's sources again did not give the same unit.
    compiler: OnceCell<Option<Compiler>>,
    options: Options,
    reporter: Reporter,
}

impl LazyCompiler {
    pub fn ready(options: Options, reporter: Reporter) -> Self {
        let compiler = Some(Compiler::new(&options, reporter)).into();
        Self { recipe: Cow::default(), compiler, options, reporter }
    }

    pub fn dormant(recipe: Cow<'static, [u8]>, options: Options, reporter: Reporter) -> Self {
        Self { recipe, compiler: OnceCell::new(), options, reporter }
    }

    /// For a runtime whose program another compiles.
    pub fn absent(reporter: Reporter) -> Self {
        Self::dormant(Cow::default(), Options::default(), reporter)
    }

    pub fn wake(&self) -> Result<&Compiler, Failure> {
        if self.compiler.get().is_none() {
            if self.recipe.is_empty() {
                return Err(no_compiler());
            }
            try_with_deep_stack(|| self.compiler.get_or_init(|| self.follow_recipe()))?;
        }
        self.if_awake().ok_or_else(|| {
            Failure::error("this program compiles differently here: build it on this system", &[])
        })
    }

    pub fn if_awake(&self) -> Option<&Compiler> {
        self.compiler.get()?.as_ref()
    }

    /// Expansion is deterministic. The fingerprint makes sure, since a compiler that disagreed
    /// with the running code about a slot would corrupt it.
    fn follow_recipe(&self) -> Option<Compiler> {
        let recipe: Recipe = decode(&self.recipe)?;
        let mut options = self.options.clone();
        options.optimizations = recipe.optimizations;
        options.library_path.splice(..0, recipe.library_path);
        let mut compiler = Compiler::new(&options, self.reporter);
        let own_files = std::mem::take(&mut compiler.expander.get_mut().files);
        let source = Source::new(recipe.name, recipe.text);
        let files = Files::Replaying(recipe.files);
        let (mut unit, ..) = expand(&compiler, recipe.product, &source, files).ok()?;
        if fingerprint(&unit) != recipe.fingerprint {
            return None;
        }
        compiler.expander.get_mut().files = own_files;
        let literals = literals(&unit);
        let slots = Slots::from_shared(recipe.slots, &literals)?;
        unit.frozen = literals.into_iter().filter(|literal| slots.is_frozen(literal)).collect();
        compiler.recall(unit, slots);
        Some(compiler)
    }
}

impl Drop for LazyCompiler {
    fn drop(&mut self) {
        if let Some(compiler) = self.compiler.take().map(ManuallyDrop::new) {
            // Dropping the compiler needs the deep stack. If that cannot be mapped, the compiler
            // leaks.
            try_with_deep_stack(|| drop(ManuallyDrop::into_inner(compiler))).ok();
        }
    }
}

impl Host for LazyCompiler {
    fn environment(
        &self,
        mutator: &mut Mutator,
        import_sets: Option<&[Datum]>,
    ) -> Result<Handle, Failure> {
        self.wake()?.environment(mutator, import_sets)
    }

    fn forget_unreachable(&self, globals: &Globals, images_freed: u64) -> usize {
        self.if_awake().map_or(0, |compiler| compiler.forget_unreachable(globals, images_freed))
    }

    fn support_has_run(&self) {
        self.if_awake().inspect(|compiler| compiler.support_has_run());
    }

    fn compile(
        &self,
        mutator: &mut Mutator,
        form: &Datum,
        environment: Handle,
    ) -> Result<Value, Failure> {
        self.wake()?.compile(mutator, form, environment)
    }

    /// Only the compiler knows what an unbound name may have been meant for.
    fn report(&self, error: &Uncaught) {
        let compiler = error.unbound.as_ref().and_then(|_| self.wake().ok());
        (self.reporter.uncaught)(error, compiler.and_then(|compiler| compiler.suggestion(error)));
    }
}
