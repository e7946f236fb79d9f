//! The reader of `src/datum`, without the numeric tower, whose crates are slow to build.

#[path = "../../datum/reader/index.rs"]
pub mod index;
#[path = "../../datum/reader/lexer.rs"]
mod lexer;
#[path = "../../datum/reader/numeral.rs"]
mod numeral;
#[path = "../../datum/reader/parser.rs"]
mod parser;
#[path = "../../datum/spelling.rs"]
mod spelling;
#[path = "../../datum/reader/text.rs"]
mod text;

use std::convert::Infallible;

use numeral::{Numeral, Real, Size};

pub mod reader {
    pub use super::index;
    pub use super::parser::*;
    pub use super::text::Text;
}

/// As much of a number as the lexer needs: the value of a byte that is written as an integer.
#[derive(Debug)]
pub enum Number {
    Integer(i64),
    Other,
}

impl Number {
    /// A numeral with no value, such as `1/0`, passes here. The test that expands all the built-in
    /// libraries finds it.
    pub fn parse(text: &str, radix: u32) -> Result<Option<Self>, Infallible> {
        let text = text.to_ascii_lowercase();
        Ok(Numeral::split(&text, radix).map(|(notation, numeral)| match numeral {
            Numeral::Real(Real {
                negative: false,
                size: Size::Fraction { numerator, denominator: "1" },
            }) if notation.exact != Some(false) => {
                i64::from_str_radix(numerator, notation.radix).map_or(Self::Other, Self::Integer)
            }
            _ => Self::Other,
        }))
    }
}
