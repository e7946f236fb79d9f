//! What C asks about a value, where Rust would try a conversion.

use super::{Engine, Result, Value};
use crate::layout::object::Kind;
use crate::runtime;

pub(crate) enum Type {
    Unspecified,
    Boolean,
    Integer,
    /// Any other number.
    Number,
    Character,
    String,
    Symbol,
    Bytevector,
    EmptyList,
    Pair,
    Vector,
    Values,
    Procedure,
    Continuation,
    /// Host data, or something of the runtime's own.
    Resource,
    Other,
}

impl Engine {
    /// As an error message shows it.
    pub(crate) fn brief(&self, value: &Value) -> Result<String> {
        self.inspect(value, "a value", |runtime, it| Some(runtime.brief(it)))
    }

    pub(crate) fn type_of(&self, value: &Value) -> Result<Type> {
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
                Some(Kind::Resource | Kind::Port) => Type::Resource,
                _ => Type::Other,
            })
        })
    }
}
