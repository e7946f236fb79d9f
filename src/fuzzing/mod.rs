//! What the targets in `fuzz/` call. Each takes any bytes, panics only at a fault in Segue, and
//! returns whether the bytes were accepted. None runs Scheme.

#[cfg(test)]
mod tests;

use crate::datum::reader::Text;
use crate::datum::{self, Datum, Diagnostic, Source, Style};
use crate::driver::{self, Compiler, Reporter, with_deep_stack};
use crate::engine::{Engine, Options};
use crate::image::Processor;
use crate::ir::{self, Unit};
use crate::runtime::{Limits, Runtime, Value};

const QUIET: Reporter = Reporter { uncaught: |_, _| {}, info: Some(locate), warning: locate };

/// Reads as the compiler does and as `read` does. What is read must be written stably.
pub fn reader(bytes: &[u8]) -> bool {
    let Ok(source) = datum::decode("fuzz", bytes).inspect_err(locate) else { return false };
    let trees = datum::read_all(&source).inspect_err(locate);
    for written in trees.iter().flatten().map(Datum::to_string) {
        let again = datum::read_all(&Source::new("written", &written)).unwrap();
        assert_eq!(Vec::from_iter(again.iter().map(Datum::to_string)), [written]);
    }
    let runtime = &mut Runtime::for_test();
    let (mut input, mut fold_case, mut count) = (Text::new(&source.text), false, 0);
    while let Some(value) = read_value(runtime, &mut input, &mut fold_case) {
        let written = runtime.show(value, Style::Shared);
        let again = read_value(runtime, &mut Text::new(&written), &mut false).unwrap();
        assert_eq!(runtime.show(again, Style::Shared), written);
        count += 1;
    }
    trees.inspect(|trees| assert_eq!(trees.len(), count)).is_ok()
}

fn read_value(runtime: &mut Runtime, input: &mut Text<'_>, fold_case: &mut bool) -> Option<Value> {
    runtime.heap.read(input, fold_case).ok().filter(|&value| value != Value::EOF)
}

/// Expands a program. The result must pass the verifier.
pub fn expander(bytes: &[u8]) -> bool {
    with_unit(bytes, |_, unit| ir::verify(&unit).unwrap())
}

/// Takes a program all the way to machine code.
pub fn compiler(bytes: &[u8]) -> bool {
    with_unit(bytes, |compiler, mut unit| {
        compiler.optimize(&mut unit).iter().for_each(locate);
        compiler.generate(&unit, Processor::Any);
    })
}

fn with_unit(bytes: &[u8], work: impl FnOnce(&Compiler, Unit)) -> bool {
    let forms = datum::decode("fuzz", bytes).and_then(|source| datum::read_all(&source));
    let Ok(forms) = forms else { return false };
    let limits = Limits { sandboxed: true, ..Limits::default() };
    with_deep_stack(|| {
        let compiler = Compiler::new(&driver::Options { limits, ..Default::default() }, QUIET);
        compiler.expand_program(&forms).inspect_err(locate).map(|it| work(&compiler, it)).is_ok()
    })
}

/// Gives the bytes the magic, checksum and stamp of an image, loads that, and collects its literals.
pub fn image(bytes: &[u8]) -> bool {
    let loaded = Engine::load_image(&crate::image::file::seal(bytes), Options::new());
    loaded.map(|(engine, _)| engine.collect().unwrap()).is_ok()
}

/// Finds the text that a report would show.
fn locate(fault: &Diagnostic) {
    assert!(fault.span.source.text.contains(fault.span.opening()));
}
