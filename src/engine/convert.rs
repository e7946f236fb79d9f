//! Conversions between Rust's types and Scheme's.

use std::cell::Cell;

use super::maps::cars;
use super::{Arguments, Engine, Error, Result, Value};
use crate::datum::Number;
use crate::layout::object::Kind;
use crate::native::within_room;
use crate::runtime::host::Held;
use crate::runtime::{self, Mutator, Slot};

/// A Rust type that can become a Scheme value.
///
/// | Rust | Scheme |
/// | --- | --- |
/// | `()` | the unspecified value |
/// | `bool`, `char`, integers, floats | the same |
/// | `&str`, `String`, [`Symbol`] | a new string; a symbol |
/// | `&[u8]`, `Box<[u8]>` | a new bytevector |
/// | `Option<T>` | `T`, or `#f` |
/// | `Vec<T>`, tuples | a list |
/// | [`Pair`], [`Vector`], [`Values`] | a pair; a vector; several values |
/// | `HashMap`, `BTreeMap` | an association list |
/// | `Rc<T>`, [`Lent`](super::Lent) | host data, which Scheme can only pass around |
///
/// ```
/// # use segue::{Engine, IntoScheme, Result, Symbol, Value};
/// struct Point(f64, f64);
/// impl IntoScheme for Point {
///     fn into_scheme(self, engine: &Engine) -> Result<Value> {
///         (Symbol("point".into()), self.0, self.1).into_scheme(engine)
///     }
/// }
/// let engine = Engine::new()?;
/// assert_eq!(engine.write(Point(1.0, 2.5))?, "(point 1.0 2.5)");
/// # Ok::<(), segue::Error>(())
/// ```
pub trait IntoScheme {
    /// Makes the value in this engine. [`Engine::value`] is the usual way to call it.
    fn into_scheme(self, engine: &Engine) -> Result<Value>;
}

/// A Rust type that a Scheme value can become.
///
/// The types are the owned ones of [`IntoScheme`]. `()` takes anything, a float takes any real
/// number, a `Vec` or a tuple takes a list, a vector or several values, and a map takes an
/// association list, a hash table or a record. A type may be recursive: a value that is circular,
/// too deep for the stack, or larger than `max_memory` once copied, is an error.
///
/// ```
/// # use segue::{Engine, FromScheme, Result, Value};
/// struct Point(f64, f64);
/// impl FromScheme for Point {
///     fn from_scheme(value: Value, engine: &Engine) -> Result<Self> {
///         engine.convert(value).map(|(x, y)| Point(x, y))
///     }
/// }
/// assert_eq!(Engine::new()?.eval::<Point>("(vector 1 5/2)")?.1, 2.5);
/// # Ok::<(), segue::Error>(())
/// ```
pub trait FromScheme: Sized {
    /// The type has no parts to copy, so a call need not open a budget for it.
    #[doc(hidden)]
    const IS_SCALAR: bool = false;

    /// Converts a value of this engine. [`Engine::convert`] is the usual way to call it.
    fn from_scheme(value: Value, engine: &Engine) -> Result<Self>;
}

/// A symbol, by its name.
///
/// ```
/// assert_eq!(segue::Engine::new()?.eval::<segue::Symbol>("'apple")?.0, "apple");
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub String);

/// A pair, by its car and its cdr.
///
/// ```
/// assert_eq!(segue::Engine::new()?.write(segue::Pair(1, 2))?, "(1 . 2)");
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair<A, B>(pub A, pub B);

/// A vector, by its elements.
///
/// ```
/// assert_eq!(segue::Engine::new()?.write(segue::Vector(vec![1, 2]))?, "#(1 2)");
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vector<T>(pub Vec<T>);

/// Several values, for a host function to return.
///
/// ```
/// let engine = segue::Engine::new()?;
/// engine.define_function("split", |_, (n,): (i64,)| Ok(segue::Values((n / 10, n % 10))))?;
/// assert_eq!(engine.eval::<i64>("(call-with-values (lambda () (split 42)) +)")?, 6);
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Values<T>(pub T);

/// Implements a trait for several types, each by one expression.
macro_rules! conversions {
    (IntoScheme: $(impl$(<$($generic:ident: $bound:path),*>)? for $type:ty, |$this:pat_param, $engine:pat_param| $body:expr;)*) => {$(
        impl$(<$($generic: $bound),*>)? IntoScheme for $type {
            #[inline]
            fn into_scheme(self, $engine: &Engine) -> Result<Value> {
                let $this = self;
                $body
            }
        }
    )*};
    (FromScheme, IS_SCALAR = $is_scalar:literal: $(impl$(<$($generic:ident: $bound:path),*>)? for $type:ty, |$value:pat_param, $engine:pat_param| $body:expr;)*) => {$(
        impl$(<$($generic: $bound),*>)? FromScheme for $type {
            const IS_SCALAR: bool = $is_scalar;

            #[inline]
            fn from_scheme($value: Value, $engine: &Engine) -> Result<Self> {
                $body
            }
        }
    )*};
}

conversions! { IntoScheme:
    impl for Value, |value, _| Ok(value);
    impl for &Value, |value, _| Ok(value.clone());
    impl for (), |(), _| Ok(Value(Held::UNSPECIFIED));
    impl for bool, |value, engine| engine.immediate(value.into());
    impl for char, |value, engine| engine.immediate(value.into());
    impl for f64, |value, engine| engine.make(|runtime| Ok(runtime.heap.flonum(value)));
    impl for f32, |value, engine| f64::from(value).into_scheme(engine);
    impl for &str, |text, engine| engine.make(|runtime| runtime.heap.string_from(text));
    impl for String, |text, engine| text.as_str().into_scheme(engine);
    impl for &String, |text, engine| text.as_str().into_scheme(engine);
    impl for Symbol, |Symbol(name), engine| engine.make(|runtime| Ok(runtime.heap.symbol(&name)));
    impl for &[u8], |bytes, engine| engine.make(|runtime| runtime.heap.bytevector(bytes.iter().copied()));
    impl for Box<[u8]>, |bytes, engine| bytes[..].into_scheme(engine);
    impl<T: IntoScheme> for Option<T>, |value, engine| match value {
        Some(value) => value.into_scheme(engine),
        None => false.into_scheme(engine),
    };
    impl<T: IntoScheme> for Vec<T>, |elements, engine| list(elements, engine);
    impl<T: IntoScheme> for Vector<T>, |Vector(elements), engine| {
        engine.compound(elements, |runtime, parts| runtime.heap.vector(parts.iter().copied()))
    };
    impl<T: Arguments> for Values<T>, |Values(values), engine| {
        engine.compound(values, |runtime, parts| Ok(runtime.heap.tuple(parts)))
    };
    impl<A: IntoScheme, B: IntoScheme> for Pair<A, B>, |Pair(car, cdr), engine| {
        engine.compound((car, cdr), |runtime, parts| Ok(runtime.heap.cons(parts[0], parts[1])))
    };
}

conversions! { FromScheme, IS_SCALAR = true:
    impl for Value, |value, _| Ok(value);
    impl for (), |_, _| Ok(());
    impl for bool, |value, engine| engine.inspect(&value, "a boolean", |_, it| it.as_boolean());
    impl for char, |value, engine| engine.inspect(&value, "a character", |_, it| it.as_character());
    impl for f64, |value, engine| engine.inspect(&value, "a real number", |runtime, it| {
        it.as_flonum().map(Ok).or_else(|| rounded(engine, runtime, it))
    })?;
    impl for f32, |value, engine| f64::from_scheme(value, engine).map(|float| float as f32);
}

conversions! { FromScheme, IS_SCALAR = false:
    impl for String, |value, engine| engine.copy_out(&value, "a string", |runtime, it| {
        Some(engine.copy_text(runtime, it.as_string()?))
    });
    impl for Symbol, |value, engine| engine.copy_out(&value, "a symbol", |runtime, it| {
        let name = runtime.heap.symbols.name(it.as_symbol()?);
        Some(engine.pay(runtime, name.len()).map(|()| Self(name.into())))
    });
    impl for Box<[u8]>, |value, engine| engine.copy_out(&value, "a bytevector", |runtime, it| {
        let bytes = it.as_bytevector()?;
        Some(engine.pay(runtime, bytes.len()).map(|()| bytes.iter().map(Cell::get).collect()))
    });
    impl<T: FromScheme> for Option<T>, |value, engine| match value.0.as_immediate() {
        Some(runtime::Value::FALSE) => Ok(None),
        _ => T::from_scheme(value, engine).map(Some),
    };
    impl<T: FromScheme> for Vec<T>, |value, engine| descend(engine, || {
        let elements = elements(&value, engine, None, size_of::<T>())?;
        elements.into_iter().map(|element| T::from_scheme(element, engine)).collect()
    });
    impl<T: FromScheme> for Vector<T>, |value, engine| {
        engine.inspect(&value, "a vector", |_, it| it.as_vector().map(drop))?;
        Vec::from_scheme(value, engine).map(Self)
    };
    impl<A: FromScheme, B: FromScheme> for Pair<A, B>, |value, engine| {
        let [car, cdr] = engine.inspect(&value, "a pair", |runtime, it| {
            it.as_pair().map(|pair| [pair.car(), pair.cdr()].map(|part| Value(runtime.hold(part))))
        })?;
        descend(engine, || {
            // A recursive type keeps each pair in a box.
            engine.spend(size_of::<Self>().max(size_of::<Value>()))?;
            Ok(Self(A::from_scheme(car, engine)?, B::from_scheme(cdr, engine)?))
        })
    };
}

/// Rounding an exact number copies it, and it may be huge.
fn rounded(engine: &Engine, runtime: &Mutator, value: runtime::Value) -> Option<Result<f64>> {
    if let Some(small) = value.as_fixnum() {
        return Some(Ok(small as f64));
    }
    let real = value.as_number().filter(Number::is_real)?;
    Some(engine.metered(|| engine.pay(runtime, real.bits() / 8)).map(|()| real.to_f64()))
}

macro_rules! integers {
    ($($type:ty)*) => {
        conversions! { IntoScheme: $(impl for $type, |integer, engine| {
            match i64::try_from(integer).ok().and_then(runtime::Value::fixnum) {
                Some(fixnum) => engine.immediate(fixnum),
                None => engine.make(|runtime| runtime.heap.number(&dashu_int::IBig::from(integer).into())),
            }
        };)* }
        conversions! { FromScheme, IS_SCALAR = true: $(impl for $type, |value, engine| {
            let small = value.0.as_immediate().and_then(|it| it.as_fixnum()?.try_into().ok());
            small.map_or_else(|| wide(&value, engine, concat!("an integer that fits ", stringify!($type))), Ok)
        };)* }
    };
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

#[cold]
fn wide<T: TryFrom<dashu_int::IBig>>(value: &Value, engine: &Engine, what: &str) -> Result<T> {
    engine.inspect(value, what, |_, it| match it.as_number()? {
        Number::Integer(integer) => dashu_int::IBig::from(integer).try_into().ok(),
        Number::Big(integer) => dashu_int::IBig::clone(&integer).try_into().ok(),
        _ => None,
    })
}

pub(super) fn list(elements: impl Arguments, engine: &Engine) -> Result<Value> {
    engine.compound(elements, |runtime, parts| Ok(runtime.heap.list(parts)))
}

/// Converts the parts of a value. They may nest to any depth, or hold the value itself.
pub(super) fn descend<T>(engine: &Engine, convert: impl FnOnce() -> Result<T>) -> Result<T> {
    engine.metered(|| within_room(convert)).unwrap_or_else(|| Err(Error::no_room()))
}

/// Those of a list, a vector or several values. The caller will take `element_bytes` for each.
pub(super) fn elements(
    value: &Value,
    engine: &Engine,
    count: Option<usize>,
    element_bytes: usize,
) -> Result<Vec<Value>> {
    let what = count.map_or("a list".into(), |count| format!("a list of {count}"));
    engine.copy_out(value, what, |runtime, it| {
        let slots = it.as_vector().or_else(|| it.as_slots(Kind::Tuple));
        let length = slots.map(<[Slot]>::len).or_else(|| it.list_length());
        let length = length.filter(|&length| count.is_none_or(|count| count == length))?;
        let bytes = length.saturating_mul(element_bytes.max(size_of::<Value>()));
        Some(engine.pay(runtime, bytes).map(|()| {
            let parts = slots.unwrap_or_default().iter().map(Slot::get).chain(cars(it));
            let mut held = Vec::with_capacity(length);
            held.extend(parts.map(|part| Value(runtime.hold(part))));
            held
        }))
    })
}
