//! Libraries that the host defines, and the environments of scripts.

use std::cell::RefCell;
use std::ffi::c_char;

use super::error::Fault;
use super::handle::{segue_value, store_or_null, value_of, values_of};
use super::owner::Owner;
use super::{enter, pointers, segue_engine};
use crate::capi::barrier::{barrier, required};
use crate::capi::status::segue_status::{self, *};
use crate::engine::Environment;

/// The global variables and macros of one script. Free it before or after its engine. After, any other
/// use is `SEGUE_MISUSE`. Its errors are its engine's.
pub struct segue_environment {
    owner: Owner,
    /// Borrowed by every call that is under way.
    names: RefCell<Environment>,
}

/// As [`enter`].
///
/// # Safety
/// `environment` is null, or came from [`segue_environment_new`] and has not been freed.
unsafe fn enter_environment(
    environment: *const segue_environment,
    body: impl FnOnce(&Environment) -> Result<(), Fault>,
) -> segue_status {
    barrier(|| {
        // SAFETY: the caller's promise.
        let segue_environment { owner, names } = unsafe { required(environment)?.as_ref() };
        owner.attempt(|_| body(&names.borrow()))
    })
}

/// Defines a library, with a name such as `"(game math)"`, that exports each of `values` under the
/// matching one of `names`. It replaces any earlier library of that name.
///
/// Needs the feature `compiler`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_define_library(
    engine: *mut segue_engine,
    name: *const c_char,
    count: usize,
    names: *const *const c_char,
    values: *const *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter(engine, |engine| {
            let names = pointers::array(names, count)?.iter().map(|&name| pointers::text(name));
            let names = names.collect::<Result<Vec<_>, _>>()?;
            let exports = names.into_iter().zip(values_of(values, count)?);
            Ok(engine.define_library(pointers::text(name)?, exports)?)
        })
    }
}

/// Makes an environment that has only the names of these import sets, such as
/// `"(scheme base) (only (game math) twice)"`. Its code may `import` only the libraries that are named
/// whole here. Granting `eval` or `load` grants all that the engine has.
///
/// Fails with `SEGUE_SYNTAX_ERROR`, or as `segue_call` does.
///
/// Needs the feature `compiler`, as all the functions of environments do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_environment_new(
    engine: *mut segue_engine,
    imports: *const c_char,
    environment: *mut *mut segue_environment,
) -> segue_status {
    // SAFETY: the header's rules. `enter` has checked the engine.
    unsafe {
        enter(engine, |inner| {
            let destination = required(environment)?;
            let names = inner.environment(pointers::text(imports)?)?.into();
            let owner = Owner::new(engine);
            destination.write(Box::into_raw(Box::new(segue_environment { owner, names })));
            Ok(())
        })
    }
}

/// As `segue_define`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_environment_define(
    environment: *mut segue_environment,
    name: *const c_char,
    value: *const segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter_environment(environment, |names| {
            Ok(names.define(pointers::text(name)?, value_of(value)?)?)
        })
    }
}

/// As `segue_find`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_environment_find(
    environment: *mut segue_environment,
    name: *const c_char,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter_environment(environment, |names| {
            store_or_null(result, || Ok(names.find(pointers::text(name)?)?))
        })
    }
}

/// As `segue_compile`. The script's definitions go into the environment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_environment_compile(
    environment: *mut segue_environment,
    name: *const c_char,
    text: *const c_char,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter_environment(environment, |names| {
            let destination = required(result)?;
            let script = names.compile(pointers::text(name)?, pointers::text(text)?)?;
            destination.write(segue_value::give(script));
            Ok(())
        })
    }
}

/// Frees an environment. Its variables last for as long as code that uses them does. Null is allowed,
/// and does nothing.
///
/// Fails with `SEGUE_MISUSE` from a callback that one of its own functions has led to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_environment_free(
    environment: *mut segue_environment,
) -> segue_status {
    if environment.is_null() {
        return SEGUE_OK;
    }
    // SAFETY: the header's rules. No call is using it, and the caller gives it up.
    barrier(|| unsafe {
        (*environment).owner.engine()?;
        (*environment).names.try_borrow_mut().or(Err(SEGUE_MISUSE))?;
        drop(Box::from_raw(environment));
        Ok(())
    })
}
