//! A string as an input.

use super::parser::Input;

/// Its positions are in bytes.
pub struct Text<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }
}

impl Input for Text<'_> {
    #[inline]
    fn peek(&mut self) -> Option<char> {
        match *self.text.as_bytes().get(self.position)? {
            byte @ ..0x80 => Some(byte.into()),
            _ => self.text[self.position..].chars().next(),
        }
    }

    #[inline]
    fn advance(&mut self, peeked: char) {
        self.position += peeked.len_utf8();
    }

    fn position(&self) -> usize {
        self.position
    }
}
