//! The host's objects, which Scheme can only pass around.

use std::any::{Any, type_name};
use std::rc::Rc;

use super::{Engine, FromScheme, IntoScheme, Result, Value};

impl Engine {
    /// The one object that stands for `data`. It prints as what `name` makes of `data`.
    pub(crate) fn host_data(
        &self,
        data: Rc<dyn Any>,
        name: fn(&dyn Any) -> String,
    ) -> Result<Value> {
        self.make(|runtime| Ok(runtime.heap.host_data(data.clone(), name)))
    }
}

impl<T: Any> IntoScheme for Rc<T> {
    fn into_scheme(self, engine: &Engine) -> Result<Value> {
        engine.host_data(self, |_| short_name(type_name::<T>()))
    }
}

impl<T: Any> FromScheme for Rc<T> {
    #[inline]
    fn from_scheme(value: Value, engine: &Engine) -> Result<Self> {
        let expected = format_args!("host data of the type {}", type_name::<T>());
        engine.inspect(&value, expected, |runtime, it| {
            runtime.heap.as_host_data(it)?.data.clone().downcast().ok()
        })
    }
}

/// A type's name without its modules, or the cell that makes it mutable:
/// `core::cell::RefCell<alloc::vec::Vec<game::Player>>` gives `Vec<Player>`.
pub(super) fn short_name(full: &str) -> String {
    let in_cell = |cell| full.strip_prefix(cell)?.strip_suffix('>');
    let inner = ["core::cell::RefCell<", "core::cell::Cell<"].into_iter().find_map(in_cell);
    let ends_path = |each: char| !each.is_alphanumeric() && !matches!(each, '_' | ':');
    let paths = inner.unwrap_or(full).split_inclusive(ends_path);
    paths.map(|path| path.rsplit_once("::").map_or(path, |(_, last)| last)).collect()
}
