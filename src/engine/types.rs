//! What sort of value a [`Value`] is.

use super::{Engine, Result, Value, maps};
use crate::layout::object::Kind;
use crate::runtime;

/// What [`Engine::type_of`] tells. More may be added, for what is now `Other`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// The value of a form that has none to give.
    Unspecified,
    /// `#t` or `#f`.
    Boolean,
    /// An exact integer, of any size.
    Integer,
    /// Any other number: inexact, a ratio, or complex.
    Number,
    /// For `char`.
    Character,
    /// For `String`.
    String,
    /// For [`Symbol`](super::Symbol).
    Symbol,
    /// For `Box<[u8]>`.
    Bytevector,
    /// `()`.
    EmptyList,
    /// For [`Pair`](super::Pair), and for `Vec` if it is a list.
    Pair,
    /// For `Vec` or [`Vector`](super::Vector).
    Vector,
    /// Zero or several values, for `Vec` or a tuple.
    Values,
    /// For [`Engine::call`].
    Procedure,
    /// A procedure that is a [`Continuation`](super::Continuation).
    Continuation,
    /// For [`Record`](super::Record).
    Record,
    /// One of SRFI 69, for `HashMap` or `BTreeMap`.
    HashTable,
    /// For `Rc` or [`Lent`](super::Lent).
    HostData,
    /// A port, the end-of-file object, or anything else that is not listed here.
    Other,
}

impl Engine {
    /// As an error message shows it.
    #[cfg(feature = "capi")]
    pub(crate) fn brief(&self, value: &Value) -> Result<String> {
        self.inspect(value, "a value", |runtime, it| Some(runtime.brief(it)))
    }

    /// Tells what sort of value this is, without converting it.
    ///
    /// ```
    /// # use segue::{Engine, Type};
    /// let engine = Engine::new()?;
    /// assert_eq!(engine.type_of(&engine.eval("(make-hash-table)")?)?, Type::HashTable);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn type_of(&self, value: &Value) -> Result<Type> {
        self.inspect(value, "a value", |runtime, it| {
            Some(match it.kind() {
                _ if it == runtime::Value::UNSPECIFIED => Type::Unspecified,
                _ if it == runtime::Value::NULL => Type::EmptyList,
                _ if it.as_boolean().is_some() => Type::Boolean,
                _ if it.as_fixnum().is_some() => Type::Integer,
                _ if it.as_character().is_some() => Type::Character,
                _ if it.as_symbol().is_some() => Type::Symbol,
                _ if it.as_pair().is_some() => Type::Pair,
                _ if runtime.is_continuation(it) => Type::Continuation,
                Some(Kind::Bignum) => Type::Integer,
                Some(Kind::Flonum | Kind::Ratio | Kind::Complex) => Type::Number,
                Some(Kind::String) => Type::String,
                Some(Kind::Bytevector) => Type::Bytevector,
                Some(Kind::Vector) => Type::Vector,
                Some(Kind::Tuple) => Type::Values,
                Some(Kind::Procedure) => Type::Procedure,
                Some(Kind::Record) if maps::is_record(runtime, it) => Type::Record,
                Some(Kind::Record) if maps::chains_of(runtime, it).is_some() => Type::HashTable,
                Some(Kind::Resource) if runtime.heap.as_host_data(it).is_some() => Type::HostData,
                _ => Type::Other,
            })
        })
    }
}
