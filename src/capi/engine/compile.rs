//! What needs the compiler.

use std::ffi::c_char;

use super::handle::{segue_value, store_if_wanted};
use super::make::make;
use super::{create, enter, pointers, segue_engine, segue_options};
use crate::capi::status::segue_status;
use crate::engine::Engine;

/// Makes an engine that sees `(segue)`, as the REPL does. `options` may be null. If it fails,
/// `segue_error_message(NULL)` says why.
///
/// Needs the feature `compiler`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_engine_new(
    options: *const segue_options,
    engine: *mut *mut segue_engine,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { create(options, engine, |options| Ok(Engine::with_options(options)?)) }
}

/// Compiles forms to machine code, runs them, and gives the value of the last. `result` may be null.
/// Their definitions and imports stay for later calls. The code is freed once nothing can reach it.
/// Compiling takes far longer than a `segue_call`.
///
/// Fails with `SEGUE_SYNTAX_ERROR`, or as `segue_call` does.
///
/// Needs the feature `compiler`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_eval(
    engine: *mut segue_engine,
    text: *const c_char,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter(engine, |engine| {
            store_if_wanted(result, engine.eval(pointers::text(text)?)?);
            Ok(())
        })
    }
}

/// Compiles a script once, to a procedure of no arguments that does what `segue_eval` would. Errors and
/// backtraces give it this name. The imports that it begins with are done now.
///
/// Fails as `segue_eval` does.
///
/// Needs the feature `compiler`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_compile(
    engine: *mut segue_engine,
    name: *const c_char,
    text: *const c_char,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        make(engine, result, |engine| {
            Ok(engine.compile(pointers::text(name)?, pointers::text(text)?)?)
        })
    }
}

/// As `segue_eval`, for a file. The host may load one into a sandbox.
///
/// Also fails with `SEGUE_FILE_ERROR`.
///
/// Needs the feature `compiler`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_load(
    engine: *mut segue_engine,
    path: *const c_char,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter(engine, |engine| {
            store_if_wanted(result, engine.load(pointers::path(path)?)?);
            Ok(())
        })
    }
}
