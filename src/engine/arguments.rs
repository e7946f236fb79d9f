//! Lists of arguments, as tuples or as a `Vec`.

use self::sealed::{Need, Parameter};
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

/// The parameters of a host function: a tuple of up to eight, or a `Vec` for any number. A tuple may
/// end with some that are [`Optional`], and then a [`Rest`].
///
/// ```
/// let engine = segue::Engine::new()?;
/// engine.define_function("total", |_, terms: Vec<i64>| Ok(terms.iter().sum::<i64>()))?;
/// assert_eq!(engine.eval::<i64>("(total 1 2 3)")?, 6);
/// # Ok::<(), segue::Error>(())
/// ```
pub trait Parameters: sealed::Take {}

/// A parameter that a call may leave out. Unlike `Option`, it gives no meaning to `#f`.
///
/// ```
/// # use segue::{Engine, Optional};
/// let engine = Engine::new()?;
/// engine.define_function("step", |_, (n, Optional(by)): (i64, Optional<i64>)| {
///     Ok(n + by.unwrap_or(1))
/// })?;
/// assert_eq!(engine.eval::<(i64, i64)>("(list (step 5) (step 5 10))")?, (6, 15));
/// # Ok::<(), segue::Error>(())
/// ```
///
/// It cannot come before a parameter that is required:
///
/// ```compile_fail,E0080
/// # use segue::{Engine, Optional};
/// Engine::new()?.define_function("step", |_, (_, n): (Optional<i64>, i64)| Ok(n))?;
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Optional<T>(pub Option<T>);

/// A last parameter, which takes all the arguments that remain.
///
/// ```
/// # use segue::{Engine, Rest};
/// let engine = Engine::new()?;
/// engine.define_function("glue", |_, (glue, Rest(words)): (String, Rest<String>)| {
///     Ok(words.join(&glue))
/// })?;
/// assert_eq!(engine.eval::<String>(r#"(glue "-" "a" "b")"#)?, "a-b");
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rest<T>(pub Vec<T>);

/// A tuple is held in an array or a tuple, so a call with one allocates nothing.
mod sealed {
    use super::{Engine, Held, Received, Result};

    pub enum Need {
        Required,
        Optional,
        Rest,
    }

    /// One field of a tuple that is [`Take`].
    pub trait Parameter: Sized {
        const NEED: Need;
        const NEEDS_BUDGET: bool = true;
        type Argument: 'static;
        fn hold(arguments: &Received<'_>, index: usize) -> Self::Argument;
        fn take(engine: &Engine, index: usize, argument: Self::Argument) -> Result<Self>;
    }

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
        Ok(Rest::<T>::hold(arguments, 0))
    }

    fn take(engine: &Engine, list: Self::List) -> Result<Self> {
        Rest::take(engine, 0, list).map(|Rest(all)| all)
    }
}

impl<T: FromScheme> Parameter for T {
    const NEED: Need = Need::Required;
    const NEEDS_BUDGET: bool = !T::IS_SCALAR;
    type Argument = Held;

    #[inline]
    fn hold(arguments: &Received<'_>, index: usize) -> Held {
        arguments.hold(index)
    }

    #[inline]
    fn take(engine: &Engine, index: usize, argument: Held) -> Result<Self> {
        T::from_scheme(Value(argument), engine).map_err(|error| in_argument(index, &error))
    }
}

impl<T: FromScheme> Parameter for Optional<T> {
    const NEED: Need = Need::Optional;
    type Argument = Option<Held>;

    #[inline]
    fn hold(arguments: &Received<'_>, index: usize) -> Option<Held> {
        (index < arguments.count()).then(|| arguments.hold(index))
    }

    #[inline]
    fn take(engine: &Engine, index: usize, argument: Option<Held>) -> Result<Self> {
        argument.map(|given| T::take(engine, index, given)).transpose().map(Self)
    }
}

impl<T: FromScheme> Parameter for Rest<T> {
    const NEED: Need = Need::Rest;
    type Argument = Vec<Held>;

    fn hold(arguments: &Received<'_>, first: usize) -> Vec<Held> {
        (first..arguments.count()).map(|index| arguments.hold(index)).collect()
    }

    fn take(engine: &Engine, first: usize, arguments: Vec<Held>) -> Result<Self> {
        engine.metered(|| {
            engine.spend(arguments.len().saturating_mul(size_of::<T>()))?;
            let all = arguments.into_iter().enumerate();
            all.map(|(index, each)| T::take(engine, first + index, each))
                .collect::<Result<_>>()
                .map(Self)
        })
    }
}

/// It runs at compile time, so parameters that are out of order do not compile.
const fn arity(mut needs: &[Need]) -> Arity {
    let (mut least, mut most) = (0, 0);
    while let [need, later @ ..] = needs {
        match need {
            Need::Required if least == most => least += 1,
            Need::Required => panic!("a required parameter follows an `Optional` one"),
            Need::Optional => {}
            Need::Rest if later.is_empty() => return Arity::at_least(least),
            Need::Rest => panic!("a parameter follows `Rest`"),
        }
        (most, needs) = (most + 1, later);
    }
    Arity::between(least, most)
}

#[cold]
fn in_argument(index: usize, error: &Error) -> Error {
    match error.kind() {
        ErrorKind::Conversion => error.with_prefix(&format!("argument {}", index + 1)),
        _ => error.clone(),
    }
}

impl Error {
    #[cfg(feature = "capi")]
    pub(crate) fn wrong_count(expected: usize, got: usize) -> Self {
        Self::wrong_arity(Arity::exactly(expected as u32), got)
    }

    #[cold]
    fn wrong_arity(expected: Arity, got: usize) -> Self {
        let expected = Arity::describe(&[expected]);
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
        impl<$($name: Parameter),*> sealed::Take for ($($name,)*) {
            type List = ($($name::Argument,)*);

            #[inline]
            fn hold(arguments: &Received<'_>) -> Result<Self::List> {
                let arity = const { arity(&[$($name::NEED),*]) };
                let counts = arity.least as usize..=arity.most.map_or(usize::MAX, |most| most as usize);
                match arguments.count() {
                    count if counts.contains(&count) => Ok(($($name::hold(arguments, $index),)*)),
                    count => Err(Error::wrong_arity(arity, count)),
                }
            }

            #[inline]
            fn take(engine: &Engine, ($($name,)*): Self::List) -> Result<Self> {
                let _meter = (false $(|| $name::NEEDS_BUDGET)*).then(|| engine.meter());
                Ok(($(<$name>::take(engine, $index, $name)?,)*))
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
                convert::descend(engine, || {
                    let bytes_each = size_of::<Self>() / $count;
                    let mut parts = convert::elements(&value, engine, Some($count), bytes_each)?.into_iter();
                    let mut part = || parts.next().expect("it was counted");
                    Ok(($($name::from_scheme(part(), engine)?,)+))
                })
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
