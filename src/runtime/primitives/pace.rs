//! How a primitive whose time grows with its arguments looks for interrupts. Short work never looks,
//! so it costs nothing and always finishes.

use std::cell::Cell;

use crate::runtime::{Failure, Interrupter, Value};

/// How many elements a primitive handles between two polls.
pub const STRIDE: usize = 1 << 16;

/// Counts work that comes in amounts of any size.
pub struct Pace<'a> {
    pub interrupts: &'a Interrupter,
    spent: usize,
}

impl<'a> Pace<'a> {
    #[inline]
    pub fn new(interrupts: &'a Interrupter) -> Self {
        Self { interrupts, spent: 0 }
    }

    #[inline]
    pub fn spend(&mut self, elements: usize) -> Result<(), Failure> {
        self.spent += elements;
        if self.spent <= STRIDE {
            return Ok(());
        }
        self.spent = 0;
        self.interrupts.take()
    }
}

/// `items` a stride at a time. If they are more than one stride, it polls before each.
#[inline]
pub fn strides<'a, T>(
    interrupts: &Interrupter,
    items: &'a [T],
) -> impl DoubleEndedIterator<Item = Result<&'a [T], Failure>> + ExactSizeIterator {
    let is_long = items.len() > STRIDE;
    let poll = move || if is_long { interrupts.take() } else { Ok(()) };
    items.chunks(STRIDE).map(move |stride| poll().map(|()| stride))
}

/// The characters, copied.
#[inline]
pub fn encode(interrupts: &Interrupter, characters: &[Cell<char>]) -> Result<String, Failure> {
    let mut text = String::with_capacity(characters.len());
    for stride in strides(interrupts, characters) {
        text.extend(stride?.iter().map(Cell::get));
    }
    Ok(text)
}

/// As [`Value::measure`].
#[inline]
pub fn measure(interrupts: &Interrupter, list: Value) -> Result<Option<(usize, Value)>, Failure> {
    let (mut rest, mut count) = (list, 0);
    loop {
        let (milestone, due) = (rest, 2 * count + 64);
        while count < due {
            if count >= STRIDE {
                interrupts.take()?;
            }
            let pause = due.min(count + STRIDE);
            while count < pause {
                let Some(pair) = rest.as_pair() else { return Ok(Some((count, rest))) };
                (rest, count) = (pair.cdr(), count + 1);
                if rest == milestone {
                    return Ok(None);
                }
            }
        }
    }
}
