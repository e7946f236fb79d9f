//! Types and accessors.

use std::ffi::c_char;

use super::copies::Copies;
use super::error::Fault;
use super::handle::{Lent, handle_of, segue_value, store_if_wanted, value_of};
use super::{enter, own, segue_engine};
use crate::capi::barrier::required;
use crate::capi::status::segue_status;
use crate::engine::{Engine, FromScheme, Pair, Record, Symbol, Type, Value};

/// What sort of value a handle holds. More may be added, for what is now `SEGUE_TYPE_OTHER`.
#[repr(C)]
pub enum segue_type {
    /// `segue_type_of` has failed.
    SEGUE_TYPE_INVALID = 0,
    /// A port, the end-of-file object, or anything else that is not listed here.
    SEGUE_TYPE_OTHER = 1,
    /// The value of a form that has none to give.
    SEGUE_TYPE_UNSPECIFIED = 2,
    /// `#t` or `#f`.
    SEGUE_TYPE_BOOLEAN = 3,
    /// An exact integer, of any size.
    SEGUE_TYPE_INTEGER = 4,
    /// Any other number: inexact, a ratio, or complex.
    SEGUE_TYPE_NUMBER = 5,
    /// A Unicode scalar value.
    SEGUE_TYPE_CHARACTER = 6,
    /// For `segue_to_string`.
    SEGUE_TYPE_STRING = 7,
    /// For `segue_to_symbol`.
    SEGUE_TYPE_SYMBOL = 8,
    /// For `segue_to_bytevector`.
    SEGUE_TYPE_BYTEVECTOR = 9,
    /// `()`.
    SEGUE_TYPE_EMPTY_LIST = 10,
    /// For `segue_to_pair`, and for `segue_to_elements` if it is a list.
    SEGUE_TYPE_PAIR = 11,
    /// For `segue_to_elements`.
    SEGUE_TYPE_VECTOR = 12,
    /// Zero or several values, for `segue_to_elements`.
    SEGUE_TYPE_VALUES = 13,
    /// For `segue_call`.
    SEGUE_TYPE_PROCEDURE = 14,
    /// A procedure that is a continuation.
    SEGUE_TYPE_CONTINUATION = 15,
    /// From `segue_make_data`.
    SEGUE_TYPE_DATA = 16,
    /// For `segue_record_name` and `segue_to_entries`.
    SEGUE_TYPE_RECORD = 17,
    /// One of SRFI 69, for `segue_to_entries`.
    SEGUE_TYPE_HASH_TABLE = 18,
}

/// Tells the type of a value. Where another function would fail, it gives `SEGUE_TYPE_INVALID`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_type_of(
    engine: *mut segue_engine,
    value: *const segue_value,
) -> segue_type {
    use segue_type::*;
    let mut found = SEGUE_TYPE_INVALID;
    let classify = |engine: &Engine| {
        // SAFETY: the header's rules.
        let value = unsafe { value_of(value) }?;
        found = match engine.type_of(value)? {
            Type::Unspecified => SEGUE_TYPE_UNSPECIFIED,
            Type::Boolean => SEGUE_TYPE_BOOLEAN,
            Type::Integer => SEGUE_TYPE_INTEGER,
            Type::Number => SEGUE_TYPE_NUMBER,
            Type::Character => SEGUE_TYPE_CHARACTER,
            Type::String => SEGUE_TYPE_STRING,
            Type::Symbol => SEGUE_TYPE_SYMBOL,
            Type::Bytevector => SEGUE_TYPE_BYTEVECTOR,
            Type::EmptyList => SEGUE_TYPE_EMPTY_LIST,
            Type::Pair => SEGUE_TYPE_PAIR,
            Type::Vector => SEGUE_TYPE_VECTOR,
            Type::Values => SEGUE_TYPE_VALUES,
            Type::Procedure => SEGUE_TYPE_PROCEDURE,
            Type::Continuation => SEGUE_TYPE_CONTINUATION,
            Type::HostData => SEGUE_TYPE_DATA,
            Type::Record => SEGUE_TYPE_RECORD,
            Type::HashTable => SEGUE_TYPE_HASH_TABLE,
            Type::Other => SEGUE_TYPE_OTHER,
        };
        Ok(())
    };
    // SAFETY: the header's rules.
    unsafe { enter(engine, classify) };
    found
}

/// The whole of an accessor that converts a value to `T`, and stores what `finish` makes of that.
///
/// # Safety
/// The pointers are as the header says.
unsafe fn read<T: FromScheme, R>(
    engine: *mut segue_engine,
    value: *const segue_value,
    result: *mut R,
    finish: impl FnOnce(T) -> R,
) -> segue_status {
    // SAFETY: the caller's promise.
    unsafe {
        enter(engine, |engine| {
            let (value, result) = (value_of(value)?, required(result)?);
            result.write(finish(engine.convert(value)?));
            Ok(())
        })
    }
}

/// The whole of an accessor that keeps a copy with the handle.
///
/// # Safety
/// The pointers are as the header says.
unsafe fn lend(
    owner: *mut segue_engine,
    value: *const segue_value,
    copy: impl FnOnce(&Engine, &Value, &Copies) -> Result<(), Fault>,
) -> segue_status {
    // SAFETY: the caller's promise.
    unsafe {
        enter(owner, |engine| {
            let handle = handle_of(value)?;
            copy(engine, &handle.value, handle.copies(&own(owner)?.copies))
        })
    }
}

/// As [`read`], and lends the bytes that `finish` gives.
///
/// # Safety
/// The pointers are as the header says.
unsafe fn read_bytes<T: FromScheme, B: Into<Vec<u8>>, R>(
    engine: *mut segue_engine,
    value: *const segue_value,
    result: *mut *const R,
    length: *mut usize,
    finish: impl FnOnce(T) -> B,
) -> segue_status {
    // SAFETY: the caller's promise.
    unsafe {
        lend(engine, value, |engine, value, copies| {
            let (result, bytes) = (required(result)?, finish(engine.convert(value)?));
            result.write(copies.lend_bytes(&copies.contents, bytes, length)?);
            Ok(())
        })
    }
}

/// Reads `#t` or `#f`. As with every `segue_to_` function, anything else is `SEGUE_WRONG_TYPE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_to_boolean(
    engine: *mut segue_engine,
    value: *const segue_value,
    result: *mut bool,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { read(engine, value, result, |boolean| boolean) }
}

/// Reads an exact integer that fits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_to_integer(
    engine: *mut segue_engine,
    value: *const segue_value,
    result: *mut i64,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { read(engine, value, result, |integer| integer) }
}

/// Reads any real number, rounding it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_to_double(
    engine: *mut segue_engine,
    value: *const segue_value,
    result: *mut f64,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { read(engine, value, result, |number| number) }
}

/// Reads the code point of a character.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_to_character(
    engine: *mut segue_engine,
    value: *const segue_value,
    result: *mut u32,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { read(engine, value, result, |character: char| character.into()) }
}

/// Lends a copy of a string, with a zero after it. `length`, which may be null, gets its bytes
/// without that zero. The copy lasts until the handle is freed, or is read again after Scheme has
/// changed the value.
///
/// Fails with `SEGUE_OUT_OF_MEMORY` if all that the engine's accessors have lent would take more than
/// its `max_memory`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_to_string(
    engine: *mut segue_engine,
    value: *const segue_value,
    text: *mut *const c_char,
    length: *mut usize,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { read_bytes(engine, value, text, length, |text: String| text) }
}

/// As `segue_to_string`, for the name of a symbol.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_to_symbol(
    engine: *mut segue_engine,
    value: *const segue_value,
    name: *mut *const c_char,
    length: *mut usize,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { read_bytes(engine, value, name, length, |Symbol(name)| name) }
}

/// As `segue_to_string`, for a bytevector.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_to_bytevector(
    engine: *mut segue_engine,
    value: *const segue_value,
    bytes: *mut *const u8,
    length: *mut usize,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { read_bytes(engine, value, bytes, length, |bytes: Box<[u8]>| bytes) }
}

/// Gives new handles on the parts of a pair. `car` and `cdr` may each be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_to_pair(
    engine: *mut segue_engine,
    value: *const segue_value,
    car: *mut *mut segue_value,
    cdr: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter(engine, |engine| {
            let Pair(first, rest) = engine.convert(value_of(value)?)?;
            store_if_wanted(car, first);
            store_if_wanted(cdr, rest);
            Ok(())
        })
    }
}

/// Lends an array of handles on the elements of a list, a vector or several values. It lasts as the
/// copy of a string does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_to_elements(
    engine: *mut segue_engine,
    value: *const segue_value,
    elements: *mut *const *mut segue_value,
    count: *mut usize,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        lend(engine, value, |engine, value, copies| {
            let (elements, count) = (required(elements)?, required(count)?);
            let handles: Vec<segue_value> = engine.convert(value)?;
            let length = handles.len();
            elements.write(copies.lend_handles(&copies.elements, handles)?);
            count.write(length);
            Ok(())
        })
    }
}

/// As `segue_to_elements`, for the keys and the values of an association list or a hash table, or for
/// the names and the values of a record's fields. Each array has `count` handles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_to_entries(
    engine: *mut segue_engine,
    value: *const segue_value,
    keys: *mut *const *mut segue_value,
    values: *mut *const *mut segue_value,
    count: *mut usize,
) -> segue_status {
    // SAFETY: the header's rules. The values are the second half of the array that is lent.
    unsafe {
        lend(engine, value, |engine, value, copies| {
            let (keys, values, count) = (required(keys)?, required(values)?, required(count)?);
            let entries = engine.entries(value, 2 * Lent::BYTES_EACH)?;
            let (length, (first, second)): (_, (Vec<_>, Vec<_>)) =
                (entries.len(), entries.into_iter().unzip());
            let handles = first.into_iter().chain(second).map(segue_value::lent).collect();
            let both = copies.lend_handles(&copies.entries, handles)?;
            keys.write(both);
            values.write(both.add(length));
            count.write(length);
            Ok(())
        })
    }
}

/// As `segue_to_string`, for the name of a record's type, without the brackets of one like `<point>`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_record_name(
    engine: *mut segue_engine,
    value: *const segue_value,
    name: *mut *const c_char,
    length: *mut usize,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe { read_bytes(engine, value, name, length, |record: Record| record.name) }
}

/// As `segue_to_string`, for any value as `write` prints it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_write(
    engine: *mut segue_engine,
    value: *const segue_value,
    text: *mut *const c_char,
    length: *mut usize,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        lend(engine, value, |engine, value, copies| {
            required(text)?.write(copies.lend_bytes(
                &copies.written,
                engine.write(value)?,
                length,
            )?);
            Ok(())
        })
    }
}
