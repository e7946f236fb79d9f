//! Lists of arguments, as tuples or as a `Vec`.

use super::{Engine, Error, ErrorKind, FromScheme, IntoScheme, Result, Value, convert};
use crate::layout::Arity;
use crate::runtime::host::{Held, Received};

/// The arguments of a call: a tuple of up to eight, or a `Vec` of any number.
///
/// ```
/// let engine = segue::Engine::new()?;
/// let add = engine.get("+")?;
/// assert_eq!(engine.call::<f64>(&add, (1, 2.5))?, 3.5);
/// assert_eq!(engine.call::<i64>(&add, vec![1, 2, 3])?, 6);
/// # Ok::<(), segue::Error>(())
/// ```
pub trait Arguments: sealed::Give {}

/// The parameters of a host function: a tuple of up to eight, or a `Vec` for any number.
///
/// ```
/// let engine = segue::Engine::new()?;
/// engine.define_function("total", |_, terms: Vec<i64>| Ok(terms.iter().sum::<i64>()))?;
/// assert_eq!(engine.eval::<i64>("(total 1 2 3)")?, 6);
/// # Ok::<(), segue::Error>(())
/// ```
pub trait Parameters: sealed::Take {}

/// A tuple is held in an array, so a call with one allocates nothing.
mod sealed {
    use super::{Engine, Held, Received, Result};

    pub trait Give {
        type List: AsRef<[Held]> + Into<Vec<Held>>;
        fn give(self, engine: &Engine) -> Result<Self::List>;
    }

    /// In two steps, since converting runs the host's code, which may collect.
    pub trait Take: Sized {
        type List: 'static;
        fn hold(arguments: &Received<'_>) -> Result<Self::List>;
        fn take(engine: &Engine, list: Self::List) -> Result<Self>;
    }
}

impl<T: sealed::Give> Arguments for T {}
impl<T: sealed::Take> Parameters for T {}

impl<T: IntoScheme> sealed::Give for Vec<T> {
    type List = Vec<Held>;

    fn give(self, engine: &Engine) -> Result<Self::List> {
        self.into_iter().map(|each| Ok(engine.value(each)?.0)).collect()
    }
}

impl<T: FromScheme> sealed::Take for Vec<T> {
    type List = Vec<Held>;

    fn hold(arguments: &Received<'_>) -> Result<Self::List> {
        Ok((0..arguments.count()).map(|index| arguments.hold(index)).collect())
    }

    fn take(engine: &Engine, list: Self::List) -> Result<Self> {
        list.into_iter().enumerate().map(|(index, each)| parameter(engine, index, each)).collect()
    }
}

#[inline]
fn parameter<T: FromScheme>(engine: &Engine, index: usize, argument: Held) -> Result<T> {
    T::from_scheme(Value(argument), engine).map_err(|error| in_argument(index, &error))
}

#[cold]
fn in_argument(index: usize, error: &Error) -> Error {
    match error.kind() {
        ErrorKind::Conversion => error.with_prefix(&format!("argument {}", index + 1)),
        _ => error.clone(),
    }
}

impl Error {
    #[cold]
    pub(crate) fn wrong_count(expected: usize, got: usize) -> Self {
        let expected = Arity::describe(&[Arity::exactly(expected as u32)]);
        Self::of(ErrorKind::Conversion, format!("expected {expected}, got {got}"))
    }
}

macro_rules! tuples {
    ($($count:literal: $($name:ident $index:tt)*;)*) => {$(
        #[allow(unused, reason = "there may be no fields")]
        impl<$($name: IntoScheme),*> sealed::Give for ($($name,)*) {
            type List = [Held; $count];

            #[inline]
            fn give(self, engine: &Engine) -> Result<Self::List> {
                Ok([$(engine.value(self.$index)?.0),*])
            }
        }

        #[allow(non_snake_case, unused, reason = "the types name the fields, and may be none")]
        impl<$($name: FromScheme),*> sealed::Take for ($($name,)*) {
            type List = [Held; $count];

            #[inline]
            fn hold(arguments: &Received<'_>) -> Result<Self::List> {
                match arguments.count() {
                    $count => Ok([$(arguments.hold($index)),*]),
                    got => Err(Error::wrong_count($count, got)),
                }
            }

            #[inline]
            fn take(engine: &Engine, [$($name),*]: Self::List) -> Result<Self> {
                Ok(($(parameter::<$name>(engine, $index, $name)?,)*))
            }
        }

        tuples!(@as_list $count $($name)*);
    )*};
    (@as_list $count:literal) => {};
    (@as_list $count:literal $($name:ident)+) => {
        impl<$($name: IntoScheme),+> IntoScheme for ($($name,)+) {
            fn into_scheme(self, engine: &Engine) -> Result<Value> {
                convert::list(self, engine)
            }
        }

        impl<$($name: FromScheme),+> FromScheme for ($($name,)+) {
            fn from_scheme(value: Value, engine: &Engine) -> Result<Self> {
                let mut parts = convert::elements(&value, engine, Some($count))?.into_iter();
                let mut part = || parts.next().expect("it was counted");
                convert::descend(|| Ok(($($name::from_scheme(part(), engine)?,)+)))
            }
        }
    };
}

tuples! {
    0: ;
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}
