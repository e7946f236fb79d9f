//! Lays out Scheme code for people. A form that fits its line stays on it. Otherwise a body is
//! indented by two columns, and operands line up under the first.

use crate::datum::{Datum, Shape};

const WIDTH: usize = 100;
/// Indentation stops here, or deep code would be all margin.
const DEEPEST_INDENT: usize = 72;
/// Operands line up beside an operator no longer than this, and under a longer one.
const LONGEST_HANGING_OPERATOR: usize = 16;

/// `code` on as many lines as it needs, with no newline at the end.
pub fn pretty(code: &Datum) -> String {
    let mut page = Page::default();
    page.form(code);
    page.text
}

#[derive(Default)]
struct Page {
    text: String,
    column: usize,
}

impl Page {
    fn put(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.chars().count();
    }

    fn new_line(&mut self, indent: usize) {
        self.column = indent.min(DEEPEST_INDENT);
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n(' ', self.column));
    }

    fn form(&mut self, form: &Datum) {
        let Shape::List(items) = &form.shape else { return self.put(&form.to_string()) };
        let room = WIDTH.saturating_sub(self.column);
        let fits = form.abridged(room).len() <= room;
        crate::native::with_room(|| match (keyword(items), &**items) {
            (Some("quote"), [_, quoted]) => {
                self.put("'");
                self.form(quoted);
            }
            _ => self.list(items, fits),
        });
    }

    fn list(&mut self, items: &[Datum], fits: bool) {
        self.put("(");
        let (beside_first, indent) = if fits { (items.len(), 0) } else { layout(items) };
        let indent = self.column + indent;
        for (index, item) in items.iter().enumerate() {
            match index {
                0 => {}
                _ if index <= beside_first => self.put(" "),
                _ => self.new_line(indent),
            }
            self.form(item);
        }
        self.put(")");
    }
}

fn keyword(items: &[Datum]) -> Option<&str> {
    match &items.first()?.shape {
        Shape::Symbol(symbol) => Some(symbol.as_str()),
        _ => None,
    }
}

/// How many items share a line with the first, and how far from it the others are indented.
fn layout(items: &[Datum]) -> (usize, usize) {
    match keyword(items) {
        Some("begin" | "case-lambda") => (0, 1),
        Some("let") if items.get(1..).and_then(keyword).is_some() => (2, 1),
        Some("lambda" | "when" | "unless" | "case" | "do" | "set!" | "suspend" | "abort") => (1, 1),
        Some(name) if name.starts_with("let") || name.starts_with("define") => (1, 1),
        Some(name) if name.len() <= LONGEST_HANGING_OPERATOR => (1, name.chars().count() + 1),
        Some(_) => (0, 1),
        None => (0, 0),
    }
}
