//! Makes the enums and the rows from the notation of `table.rs`.

macro_rules! arity {
    ($count:literal) => {
        Arity::exactly($count)
    };
    ($least:literal..) => {
        Arity::at_least($least)
    };
    ($least:literal..=$most:literal) => {
        Arity::between($least, $most)
    };
}

/// `Some` of the first expression, if there is one.
macro_rules! first {
    () => {
        None
    };
    ($first:expr, $($others:expr,)*) => {
        Some($first)
    };
}

macro_rules! primitives {
    ($(
        $(#[$doc:meta])*
        $family:ident {$(
            $variant:ident $name:literal ($($arity:tt)*) $effect:ident $capability:ident
            $(, fold $folding:ident :: $fold:ident $(($fold_with:expr))?)?
            $(, inline $inlining:ident :: $inline:ident $(($inline_with:expr))?)?
            $(, path [$($half:ident)*])?
            $(, routine $routine:ident)?;
        )*}
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Primitive {
            $($($variant,)*)*
        }

        /// An enum for each family, so that whatever defines one must define all of it.
        #[allow(clippy::enum_variant_names, reason = "they are those of `Primitive`")]
        pub mod family {
            $(
                $(#[$doc])*
                #[derive(Clone, Copy, Debug, PartialEq, Eq)]
                pub enum $family {
                    $($variant,)*
                }
            )*
        }

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Family {
            $($family(family::$family),)*
        }

        impl Primitive {
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            pub const fn family(self) -> Family {
                match self {
                    $($(Self::$variant => Family::$family(family::$family::$variant),)*)*
                }
            }
        }

        /// An array with the instance of a function for each primitive's number.
        macro_rules! for_each_primitive {
            ($function:ident) => {
                [$($($function::<{ $crate::primitive::Primitive::$variant as usize }>,)*)*]
            };
        }
        pub(crate) use for_each_primitive;

        pub(super) static ROWS: [Row; Primitive::ALL.len()] = [$($(Row {
            name: $name,
            arity: arity!($($arity)*),
            effect: Effect::$effect,
            capability: Capability::$capability,
            folding: first!(
                $(folding::Folding::$folding(folding::$folding::$fold $(($fold_with))?),)?
                $(folding::Folding::Select(folding::Select::Path(&[$($half),*])),)?
            ),
            inlining: first!(
                $(inlining::Inlining::$inlining(inlining::$inlining::$inline $(($inline_with))?),)?
                $(inlining::Inlining::Access(inlining::Access::Path(&[$($half),*])),)?
            ),
            routine: first!($(Routine::$routine,)?),
        },)*)*];
    };
}
