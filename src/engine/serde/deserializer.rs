//! From Scheme values to `serde`'s data model. It all runs inside one [`Engine::metered`].

use std::collections::HashSet;
use std::fmt::Display;
use std::vec;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};

use super::{MOST_MESSAGE_BYTES, NULL, mismatch};
use crate::engine::convert::{descend, elements};
use crate::engine::maps::cars;
use crate::engine::{Engine, Error, ErrorKind, FromScheme, Result, Symbol, Type, Value};
use crate::runtime;

/// As in `serde_json`. Watching the stack is not enough: `serde` reads an untagged enum into a
/// buffer, and then recurses over that by itself.
const MOST_NESTED: usize = 128;

pub(super) struct Deserializer<'a> {
    engine: &'a Engine,
    value: Value,
    depth: usize,
}

/// Makes the deserializers for the parts of a value.
#[derive(Clone, Copy)]
struct Level<'a> {
    engine: &'a Engine,
    depth: usize,
}

impl<'a> Level<'a> {
    fn part(self, value: Value) -> Deserializer<'a> {
        Deserializer { engine: self.engine, value, depth: self.depth }
    }

    /// Reads a part that its collection will store.
    fn read<'de, S: DeserializeSeed<'de>>(self, seed: S, value: Value) -> Result<S::Value> {
        // The part's handle has been paid for already.
        self.engine.spend(size_of::<S::Value>().saturating_sub(size_of::<Value>()))?;
        seed.deserialize(self.part(value))
    }
}

impl<'a> Deserializer<'a> {
    pub(super) fn new(engine: &'a Engine, value: Value) -> Self {
        Self { engine, value, depth: 0 }
    }

    fn convert<T: FromScheme>(&self) -> Result<T> {
        T::from_scheme(self.value.clone(), self.engine)
    }

    fn type_of(&self) -> Result<Type> {
        self.engine.type_of(&self.value)
    }

    fn refuse<T>(&self, expected: impl Display) -> Result<T> {
        self.engine.inspect(&self.value, expected, |_, _| None)
    }

    fn deeper<T>(&self, read: impl FnOnce(Level<'a>) -> Result<T>) -> Result<T> {
        if self.depth == MOST_NESTED {
            let message =
                format!("a value is nested too deeply: the limit is {MOST_NESTED} levels");
            return Err(Error::of(ErrorKind::Exhausted, message));
        }
        descend(self.engine, || read(Level { engine: self.engine, depth: self.depth + 1 }))
    }

    fn is_null(&self) -> Result<bool> {
        self.engine.inspect(&self.value, "a value", |runtime, it| {
            let name = it.as_symbol().map(|symbol| runtime.heap.symbols.name(symbol));
            Some(it == runtime::Value::UNSPECIFIED || name == Some(NULL))
        })
    }

    /// That of a string or a symbol.
    fn text(&self) -> Result<String> {
        match self.type_of()? {
            Type::Symbol => self.convert().map(|Symbol(name)| name),
            _ => self.convert(),
        }
    }

    /// Whether a list looks like a map, and not like a list of lists such as `((1 2) (3 4))`.
    fn is_association_list(&self) -> Result<bool> {
        let is_entry = |element: runtime::Value| {
            element.as_pair().is_some_and(|entry| {
                let (key, value) = (entry.car(), entry.cdr());
                let is_dotted = value.as_pair().is_none() && value != runtime::Value::NULL;
                is_dotted || key.as_symbol().is_some() || key.as_string().is_some()
            })
        };
        self.engine.inspect(&self.value, "a list", |_, it| {
            it.list_length().map(|_| cars(it).all(is_entry))
        })
    }

    fn integer<'de, V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value> {
        let integer = match self.convert::<i128>() {
            Ok(integer) => integer,
            Err(too_wide) => return visitor.visit_u128(self.convert().or(Err(too_wide))?),
        };
        match (u64::try_from(integer), i64::try_from(integer)) {
            (Ok(unsigned), _) => visitor.visit_u64(unsigned),
            (_, Ok(signed)) => visitor.visit_i64(signed),
            _ => visitor.visit_i128(integer),
        }
    }

    fn sequence<'de, V: Visitor<'de>>(&self, count: Option<usize>, visitor: V) -> Result<V::Value> {
        self.deeper(|level| {
            let parts = match self.type_of()? {
                Type::Bytevector => self.bytes_as_elements(count)?,
                _ => elements(&self.value, self.engine, count, 0)?,
            };
            visitor.visit_seq(Elements { level, rest: parts.into_iter(), taken: 0 })
        })
    }

    /// `serde` reads a `Vec<u8>` as it does any other sequence.
    fn bytes_as_elements(&self, count: Option<usize>) -> Result<Vec<Value>> {
        let bytes = self.convert::<Box<[u8]>>()?;
        if let Some(count) = count.filter(|&count| count != bytes.len()) {
            return self.refuse(format_args!("{count} bytes"));
        }
        self.engine.spend(bytes.len() * size_of::<Value>())?;
        bytes.into_iter().map(|byte| self.engine.value(byte)).collect()
    }

    fn entries(&self, level: Level<'a>) -> Result<Entries<'a>> {
        let rest = self.engine.entries(&self.value, 0)?.into_iter();
        Ok(Entries { level, rest, seen: HashSet::new(), pending: None })
    }
}

macro_rules! scalars {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.convert()?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.type_of()? {
            Type::Unspecified | Type::Symbol if self.is_null()? => visitor.visit_unit(),
            Type::Boolean => self.deserialize_bool(visitor),
            Type::Integer => self.integer(visitor),
            Type::Number => self.deserialize_f64(visitor),
            Type::Character => self.deserialize_char(visitor),
            Type::String | Type::Symbol => self.deserialize_string(visitor),
            Type::Bytevector => visitor.visit_byte_buf(self.convert::<Box<[u8]>>()?.into()),
            Type::Pair if !self.is_association_list()? => self.deserialize_seq(visitor),
            Type::Vector | Type::Values => self.deserialize_seq(visitor),
            Type::EmptyList | Type::Pair | Type::Record | Type::HashTable => {
                self.deserialize_map(visitor)
            }
            _ => self.refuse(&visitor as &dyn de::Expected),
        }
    }

    scalars! {
        deserialize_i8 visit_i8 deserialize_i16 visit_i16 deserialize_i32 visit_i32
        deserialize_i64 visit_i64 deserialize_i128 visit_i128
        deserialize_u8 visit_u8 deserialize_u16 visit_u16 deserialize_u32 visit_u32
        deserialize_u64 visit_u64 deserialize_u128 visit_u128
        deserialize_f32 visit_f32 deserialize_f64 visit_f64
        deserialize_bool visit_bool deserialize_char visit_char
    }

    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct);

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_string(self.text()?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_string(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_string(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_null()? {
            return visitor.visit_none();
        }
        // A type such as `struct Chain(Option<Box<Chain>>)` recurses without reaching any part.
        self.deeper(|level| visitor.visit_some(level.part(self.value.clone())))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.deeper(|level| visitor.visit_newtype_struct(level.part(self.value.clone())))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.sequence(None, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value> {
        self.sequence(Some(count), visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        count: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.sequence(Some(count), visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deeper(|level| visitor.visit_map(self.entries(level)?))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.type_of()? {
            Type::Symbol | Type::String => visitor.visit_enum(self.text()?.into_deserializer()),
            Type::Pair if self.is_association_list()? => {
                self.deeper(|level| match self.entries(level)? {
                    one if one.rest.len() == 1 => {
                        visitor.visit_enum(MapAccessDeserializer::new(one))
                    }
                    _ => self.refuse(format_args!("one variant of {name}")),
                })
            }
            _ => self.refuse(format_args!("a variant of {name}")),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }
}

/// Says in which part a value is of the wrong type, while the message is short enough to read.
fn within(part: &str, error: Error) -> Error {
    let fits = part.len() + error.0.message.len() < MOST_MESSAGE_BYTES;
    if error.kind() == ErrorKind::Conversion && fits { error.with_prefix(part) } else { error }
}

struct Elements<'a> {
    level: Level<'a>,
    rest: vec::IntoIter<Value>,
    taken: usize,
}

impl<'de> de::SeqAccess<'de> for Elements<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(element) = self.rest.next() else { return Ok(None) };
        self.taken += 1;
        let read = self.level.read(seed, element);
        read.map(Some).map_err(|error| within(&format!("element {}", self.taken), error))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

struct Entries<'a> {
    level: Level<'a>,
    rest: vec::IntoIter<(Value, Value)>,
    /// The keys so far, as text. The first entry for a key hides the later ones, as from `assoc`.
    seen: HashSet<String>,
    /// The text of the key that was read last, and its value.
    pending: Option<(String, Value)>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        for (key, value) in self.rest.by_ref() {
            let key = self.level.part(key);
            let text = match key.type_of()? {
                Type::String | Type::Symbol => key.text()?,
                _ => key.engine.write(&key.value)?,
            };
            if self.seen.insert(text.clone()) {
                self.pending = Some((text, value));
                return self.level.read(seed, key.value).map(Some);
            }
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (key, value) = self.pending.take().ok_or_else(|| mismatch("no key has been read"))?;
        self.level.read(seed, value).map_err(|error| within(&key, error))
    }
}
