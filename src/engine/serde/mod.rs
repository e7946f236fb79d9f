//! Conversions for the types that implement `serde`'s traits.
//!
//! A type such as an untagged enum asks what a value is before it knows what it wants. So no two
//! shapes of `serde`'s may look alike in Scheme: a sequence is a vector because a list could be a
//! map, and `None` is `null` because `#f` could be `Some(false)`.

mod deserializer;
mod serializer;

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Engine, Error, ErrorKind, FromScheme, IntoScheme, Result, Value};
use deserializer::Deserializer;
use serializer::Serializer;

/// The symbol for `None` and `()`.
const NULL: &str = "null";
/// `serde` quotes all of a string that it did not expect.
const MOST_MESSAGE_BYTES: usize = 1000;

/// Converts any type that implements `Serialize` or `Deserialize`. It needs the feature `serde`.
///
/// | `serde` | Scheme | From Scheme, also |
/// | --- | --- | --- |
/// | A struct | An association list whose keys are symbols | A record or a hash table |
/// | A map, or a struct with a flattened field | An association list | A record or a hash table |
/// | A sequence or a tuple | A vector | A list, several values or a bytevector |
/// | A string | A string | A symbol |
/// | `None`, `()` | The symbol `null` | The unspecified value |
/// | A variant with no data | Its name, as a symbol | A string |
/// | Any other variant | `((name . data))` | |
///
/// ```
/// # use segue::{Engine, Serde};
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Window { title: String, size: (u32, u32) }
///
/// let engine = Engine::new()?;
/// let Serde::<Window>(window) = engine.eval(r#"'((title . "Maze") (size 640 480))"#)?;
/// assert_eq!(engine.write(Serde(&window))?, r#"((title . "Maze") (size . #(640 480)))"#);
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Serde<T>(pub T);

impl<T: Serialize> IntoScheme for Serde<T> {
    fn into_scheme(self, engine: &Engine) -> Result<Value> {
        self.0.serialize(Serializer(engine))
    }
}

impl<T: DeserializeOwned> FromScheme for Serde<T> {
    fn from_scheme(value: Value, engine: &Engine) -> Result<Self> {
        engine.metered(|| T::deserialize(Deserializer::new(engine, value)).map(Self))
    }
}

fn mismatch(message: impl Display) -> Error {
    let mut message = message.to_string();
    if message.len() > MOST_MESSAGE_BYTES {
        message = format!("{}...", &message[..message.floor_char_boundary(MOST_MESSAGE_BYTES)]);
    }
    Error::of(ErrorKind::Conversion, message)
}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        mismatch(message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        mismatch(message)
    }
}
