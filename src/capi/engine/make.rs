//! Constructors.

use std::ffi::{c_char, c_void};

use super::error::Fault;
use super::handle::{segue_value, value_of, values_of};
use super::{enter, pointers, segue_engine};
use crate::capi::barrier::required;
use crate::capi::status::segue_status::{self, *};
use crate::engine::{Engine, IntoScheme, Pair, Symbol, Values, Vector};

/// The whole of a function that gives a new handle.
///
/// # Safety
/// The pointers are as the header says.
pub(super) unsafe fn make<T: IntoScheme>(
    engine: *mut segue_engine,
    result: *mut *mut segue_value,
    build: impl FnOnce(&Engine) -> Result<T, Fault>,
) -> segue_status {
    // SAFETY: the caller's promise.
    unsafe {
        enter(engine, |engine| {
            required(result)?.write(segue_value::give(engine.value(build(engine)?)?));
            Ok(())
        })
    }
}

/// Makes `#t` or `#f`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_boolean(
    engine: *mut segue_engine,
    boolean: bool,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(boolean)) }
}

/// Makes an exact integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_integer(
    engine: *mut segue_engine,
    integer: i64,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(integer)) }
}

/// Makes an inexact real number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_double(
    engine: *mut segue_engine,
    number: f64,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(number)) }
}

/// Makes a character from a Unicode scalar value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_character(
    engine: *mut segue_engine,
    code_point: u32,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(char::from_u32(code_point).ok_or(SEGUE_INVALID_TEXT)?)) }
}

/// Makes a string from `length` bytes, which may include zeros, or from `SEGUE_AUTO_LENGTH`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_string(
    engine: *mut segue_engine,
    text: *const c_char,
    length: usize,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(pointers::counted_text(text, length)?)) }
}

/// As `segue_make_string`, for the symbol of that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_symbol(
    engine: *mut segue_engine,
    name: *const c_char,
    length: usize,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(Symbol(pointers::counted_text(name, length)?.into()))) }
}

/// Makes a bytevector that is a copy of the bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_bytevector(
    engine: *mut segue_engine,
    bytes: *const c_void,
    length: usize,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(pointers::array(bytes.cast::<u8>(), length)?)) }
}

/// Makes a pair.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_pair(
    engine: *mut segue_engine,
    car: *const segue_value,
    cdr: *const segue_value,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(Pair(value_of(car)?, value_of(cdr)?))) }
}

/// Makes a list. With a count of zero it is the empty list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_list(
    engine: *mut segue_engine,
    count: usize,
    elements: *const *mut segue_value,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(values_of(elements, count)?)) }
}

/// Makes a vector.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_vector(
    engine: *mut segue_engine,
    count: usize,
    elements: *const *mut segue_value,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(Vector(values_of(elements, count)?))) }
}

/// Makes several values, for a host function to return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_values(
    engine: *mut segue_engine,
    count: usize,
    elements: *const *mut segue_value,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { make(engine, result, |_| Ok(Values(values_of(elements, count)?))) }
}
