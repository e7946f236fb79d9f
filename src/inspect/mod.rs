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
        style = concat!(
            include_str!("page/page.css"),
            include_str!("page/memory.css"),
            include_str!("page/small.css"),
        ),
        script = concat!(
            include_str!("page/elements.js"),
            include_str!("page/words.js"),
            include_str!("page/tokens.js"),
            include_str!("page/source.js"),
            include_str!("page/cells.js"),
            include_str!("page/arrows.js"),
            include_str!("page/machine.js"),
            include_str!("page/address.js"),
            include_str!("page/filter.js"),
            include_str!("page/ribbon.js"),
            include_str!("page/overview.js"),
            include_str!("page/steps.js"),
        ),
        // Only a `<` can end a script element, and in JSON one can occur only within a string.
        trace = json(document).replace('<', "\\u003c"),
    )
}
