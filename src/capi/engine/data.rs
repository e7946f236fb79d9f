//! The host's pointers, in Scheme's hands.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::rc::Rc;

use super::error::Fault;
use super::handle::{segue_value, value_of};
use super::make::make;
use super::{enter, pointers, segue_engine};
use crate::capi::barrier::required;
use crate::capi::status::segue_status::{self, *};
use crate::engine::{Engine, ErrorKind, Value};

/// Releases the host's data. It runs exactly once: after a collection finds the data unreachable,
/// when it is withdrawn or replaced, when the engine is freed, or when the call that it was given to
/// fails. It may free handles, but cannot use the engine.
pub type segue_destructor = Option<unsafe extern "C" fn(data: *mut c_void)>;

pub(super) struct Owned {
    pointer: *mut c_void,
    destructor: segue_destructor,
}

impl Owned {
    /// # Safety
    /// The destructor may be called with the pointer, once.
    pub(super) unsafe fn new(pointer: *mut c_void, destructor: segue_destructor) -> Self {
        Self { pointer, destructor }
    }

    pub(super) fn pointer(&self) -> *mut c_void {
        self.pointer
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if let Some(destructor) = self.destructor {
            // SAFETY: the promise of `new`.
            unsafe { destructor(self.pointer) };
        }
    }
}

struct Tagged {
    tag: Box<str>,
    /// None once it has been withdrawn.
    data: RefCell<Option<Owned>>,
}

fn printed_tag(tagged: &dyn Any) -> String {
    tagged.downcast_ref::<Tagged>().expect("`segue_make_data` made it").tag.to_string()
}

/// The host data that `value` is, if it has this tag.
fn tagged(engine: &Engine, value: &Value, tag: &str) -> Result<Rc<Tagged>, Fault> {
    let got = match engine.convert::<Rc<Tagged>>(value) {
        Ok(tagged) if *tagged.tag == *tag => return Ok(tagged),
        Ok(tagged) => tagged.tag.to_string(),
        Err(error) if error.kind() == ErrorKind::Conversion => engine.brief(value)?,
        Err(error) => return Err(error.into()),
    };
    Err(Fault::new(SEGUE_WRONG_TYPE, format!("expected host data of the type {tag}, got {got}")))
}

/// Wraps a pointer as a value that Scheme can only pass around. `tag` names its type, and is copied.
/// The value prints as `#<tag>`. Each call makes a new one, so keep the handle to give the same one
/// again. `destructor` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_make_data(
    engine: *mut segue_engine,
    tag: *const c_char,
    data: *mut c_void,
    destructor: segue_destructor,
    result: *mut *mut segue_value,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        let data = Some(Owned::new(data, destructor)).into();
        make(engine, result, |engine| {
            let tagged = Rc::new(Tagged { tag: pointers::text(tag)?.into(), data });
            Ok(engine.host_data(tagged, printed_tag)?)
        })
    }
}

/// Reads the pointer of host data that was made with an equal tag.
///
/// Fails with `SEGUE_MISUSE` if it has been withdrawn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_to_data(
    engine: *mut segue_engine,
    value: *const segue_value,
    tag: *const c_char,
    data: *mut *mut c_void,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter(engine, |engine| {
            let (value, tag, data) = (value_of(value)?, pointers::text(tag)?, required(data)?);
            let pointer = tagged(engine, value, tag)?.data.borrow().as_ref().map(Owned::pointer);
            let withdrawn = || Fault::misuse(&format!("the host has withdrawn this {tag}"));
            data.write(pointer.ok_or_else(withdrawn)?);
            Ok(())
        })
    }
}

/// Takes back the pointer of host data that was made with an equal tag, and runs its destructor now.
/// Scheme may keep the value, but `segue_to_data` then fails. Withdrawing it again does nothing.
///
/// To lend a local variable, make data of its address, call Scheme, and withdraw it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn segue_withdraw_data(
    engine: *mut segue_engine,
    value: *const segue_value,
    tag: *const c_char,
) -> segue_status {
    // SAFETY: the header's rules.
    unsafe {
        enter(engine, |engine| {
            drop(tagged(engine, value_of(value)?, pointers::text(tag)?)?.data.take());
            Ok(())
        })
    }
}
