//! Lets an interrupt end the printing of one long atom.

use std::fmt::{self, Write};

use super::{STRIDE, View};

pub struct Paced<'a, V> {
    view: &'a V,
    out: &'a mut dyn Write,
    /// The bytes since the last poll.
    written: usize,
}

impl<'a, V> Paced<'a, V> {
    pub fn new(view: &'a V, out: &'a mut dyn Write) -> Self {
        Self { view, out, written: 0 }
    }
}

impl<V: View> Write for Paced<'_, V> {
    fn write_str(&mut self, mut text: &str) -> fmt::Result {
        while self.written + text.len() > STRIDE {
            let (stride, rest) = text.split_at(text.floor_char_boundary(STRIDE - self.written));
            self.out.write_str(stride)?;
            (text, self.written) = (rest, 0);
            if self.view.is_interrupted() {
                return Err(fmt::Error);
            }
        }
        self.written += text.len();
        self.out.write_str(text)
    }
}
