//! Shows a trace to people and to other programs. `docs/tracing.md` describes the three forms.

mod costs;
mod document;
mod ending;
mod narrate;
mod text;

pub use costs::costs;
pub use document::Document;
pub use ending::Ending;
pub use text::text;

pub fn json(document: &Document<'_>) -> String {
    serde_json::to_string(document).expect("every key is a string") + "\n"
}

/// The page is its own viewer, with the JSON inside.
pub fn page(document: &Document<'_>) -> String {
    format!(
        include_str!("page/page.html"),
        style = include_str!("page/page.css"),
        script = concat!(
            include_str!("page/elements.js"),
            include_str!("page/source.js"),
            include_str!("page/machine.js"),
            include_str!("page/steps.js"),
        ),
        // Only a `<` can end a script element, and in JSON one can occur only within a string.
        trace = json(document).replace('<', "\\u003c"),
    )
}
