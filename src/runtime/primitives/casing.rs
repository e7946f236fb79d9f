//! The case of whole strings, a stride at a time.

use std::cell::Cell;

use unicase::UniCase;

use super::pace::{Pace, STRIDE, encode, strides};
use crate::runtime::{Failure, Interrupter};

pub type Mapping = fn(&Interrupter, &[Cell<char>]) -> Result<String, Failure>;

pub fn upcase(interrupts: &Interrupter, characters: &[Cell<char>]) -> Result<String, Failure> {
    by_strides(interrupts, characters, str::to_uppercase)
}

pub fn foldcase(interrupts: &Interrupter, characters: &[Cell<char>]) -> Result<String, Failure> {
    by_strides(interrupts, characters, |text| UniCase::new(text).to_folded_case())
}

/// For a mapping that does not depend on a character's neighbours.
#[inline]
fn by_strides(
    interrupts: &Interrupter,
    characters: &[Cell<char>],
    mapping: fn(&str) -> String,
) -> Result<String, Failure> {
    if characters.len() <= STRIDE {
        return Ok(mapping(&encode(interrupts, characters)?));
    }
    strides(interrupts, characters).map(|part| Ok(mapping(&encode(interrupts, part?)?))).collect()
}

/// `Σ` has a form of its own at the end of a word, and the letters that decide may be any distance
/// away. So a long string cannot be given to the standard library in strides.
pub fn downcase(interrupts: &Interrupter, characters: &[Cell<char>]) -> Result<String, Failure> {
    if characters.len() <= STRIDE {
        return Ok(encode(interrupts, characters)?.to_lowercase());
    }
    let (mut text, mut pace) = (String::with_capacity(characters.len()), Pace::new(interrupts));
    for (index, character) in characters.iter().map(Cell::get).enumerate() {
        pace.spend(1)?;
        let ends_word = character == 'Σ'
            && begins_with_cased(&mut pace, characters[..index].iter().rev())?
            && !begins_with_cased(&mut pace, characters[index + 1..].iter())?;
        if ends_word { text.push('ς') } else { text.extend(character.to_lowercase()) }
    }
    Ok(text)
}

/// Whether the first character that Unicode does not call case-ignorable has a case. The standard
/// library reveals both properties only by what it does to a `Σ`.
fn begins_with_cased<'a>(
    pace: &mut Pace<'_>,
    characters: impl Iterator<Item = &'a Cell<char>>,
) -> Result<bool, Failure> {
    for character in characters.map(Cell::get) {
        pace.spend(64)?;
        let ends_word = |start: &str| format!("{start}{character}Σ").to_lowercase().ends_with('ς');
        if ends_word("") {
            return Ok(true);
        } else if !ends_word("a") {
            break;
        }
    }
    Ok(false)
}
