//! Reads one definition of a built-in file. Reading them all would dominate start-up.

use super::Result;
use super::form::Form;
use crate::datum::reader::index::{File, TopLevelForm};
use crate::datum::{self, Source};

/// One top-level form of a file.
#[derive(Clone)]
pub struct Excerpt {
    file: &'static File,
    form: &'static TopLevelForm,
}

impl Excerpt {
    pub fn all_in(file: &'static File) -> impl Iterator<Item = Self> {
        file.forms.iter().map(move |form| Self { file, form })
    }

    /// The one name that it defines, if the index knows it.
    pub fn defined_name(&self) -> Option<&'static str> {
        Some(&self.file.text[self.form.name.clone()?])
    }

    pub fn read(&self) -> Result<Form> {
        let text = &self.file.text[self.form.range.clone()];
        let File { path, is_pausable, .. } = *self.file;
        let data =
            datum::read_all(&Source::builtin(path, text, self.form.lines_before, is_pausable))?;
        Ok(Form::from(data.first().expect("the index gives the range of a datum")))
    }
}
