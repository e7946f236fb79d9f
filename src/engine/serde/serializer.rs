//! From `serde`'s data model to Scheme values.

use serde::{Serialize, ser};

use super::{NULL, mismatch};
use crate::engine::{Engine, Error, Pair, Result, Value, Vector};

#[derive(Clone, Copy)]
pub(super) struct Serializer<'a>(pub &'a Engine);

/// A vector or an association list in the making.
pub(super) struct Parts<'a> {
    serializer: Serializer<'a>,
    /// The name of the variant whose data these are.
    variant: Option<&'static str>,
    parts: Vec<Value>,
    /// The key of a map whose value has yet to come.
    key: Option<Value>,
}

impl<'a> Serializer<'a> {
    fn symbol(self, name: &str) -> Result<Value> {
        self.0.make(|runtime| Ok(runtime.heap.symbol(name)))
    }

    fn tagged(self, variant: Option<&str>, data: Value) -> Result<Value> {
        match variant {
            Some(name) => self.0.value((Pair(self.symbol(name)?, data),)),
            None => Ok(data),
        }
    }

    fn parts(self, variant: Option<&'static str>) -> Result<Parts<'a>> {
        Ok(Parts { serializer: self, variant, parts: Vec::new(), key: None })
    }
}

impl Parts<'_> {
    fn element(&mut self, element: &(impl Serialize + ?Sized)) -> Result<()> {
        self.parts.push(element.serialize(self.serializer)?);
        Ok(())
    }

    fn entry(&mut self, key: Value, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.parts.push(self.serializer.0.value(Pair(key, value.serialize(self.serializer)?))?);
        Ok(())
    }

    fn into_vector(self) -> Result<Value> {
        self.serializer.tagged(self.variant, self.serializer.0.value(Vector(self.parts))?)
    }

    fn into_list(self) -> Result<Value> {
        self.serializer.tagged(self.variant, self.serializer.0.value(self.parts)?)
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, value: $type) -> Result<Value> {
            self.0.value(value)
        }
    )*};
}

impl<'a> ser::Serializer for Serializer<'a> {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Parts<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Parts<'a>;
    type SerializeTupleVariant = Parts<'a>;
    type SerializeMap = Parts<'a>;
    type SerializeStruct = Parts<'a>;
    type SerializeStructVariant = Parts<'a>;

    scalars! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_f32(f32) serialize_f64(f64) serialize_bool(bool) serialize_char(char)
        serialize_str(&str) serialize_bytes(&[u8])
    }

    fn serialize_none(self) -> Result<Value> {
        self.symbol(NULL)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<Value> {
        self.symbol(NULL)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<Value> {
        self.symbol(NULL)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Value> {
        self.symbol(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<Value> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<Value> {
        self.tagged(Some(variant), value.serialize(self)?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Parts<'a>> {
        self.parts(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Parts<'a>> {
        self.parts(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Parts<'a>> {
        self.parts(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Parts<'a>> {
        self.parts(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Parts<'a>> {
        self.parts(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Parts<'a>> {
        self.parts(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Parts<'a>> {
        self.parts(Some(variant))
    }
}

macro_rules! vectors {
    ($($trait:ident::$method:ident)*) => {$(
        impl ser::$trait for Parts<'_> {
            type Ok = Value;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, element: &T) -> Result<()> {
                self.element(element)
            }

            fn end(self) -> Result<Value> {
                self.into_vector()
            }
        }
    )*};
}

vectors! {
    SerializeSeq::serialize_element
    SerializeTuple::serialize_element
    SerializeTupleStruct::serialize_field
    SerializeTupleVariant::serialize_field
}

macro_rules! structs {
    ($($trait:ident)*) => {$(
        impl ser::$trait for Parts<'_> {
            type Ok = Value;
            type Error = Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
                self.entry(self.serializer.symbol(name)?, value)
            }

            fn end(self) -> Result<Value> {
                self.into_list()
            }
        }
    )*};
}

structs!(SerializeStruct SerializeStructVariant);

impl ser::SerializeMap for Parts<'_> {
    type Ok = Value;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.key = Some(key.serialize(self.serializer)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let key = self.key.take().ok_or_else(|| mismatch("a value came before its key"))?;
        self.entry(key, value)
    }

    fn end(self) -> Result<Value> {
        self.into_list()
    }
}
