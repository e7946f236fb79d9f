//! Runs the examples in the documentation. Each `scheme` block is a whole program, and the `output`
//! block that must follow it is what it prints.

use crate::common;

/// A fenced block of Markdown.
struct Block<'a> {
    line: usize,
    language: &'a str,
    text: String,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let mut lines = (1..).zip(page.lines());
    let mut blocks = Vec::new();
    while let Some((line, text)) = lines.next() {
        if let Some(language) = text.strip_prefix("```") {
            let inside = lines.by_ref().map(|(_, text)| text).take_while(|text| *text != "```");
            let text = inside.flat_map(|text| [text, "\n"]).collect();
            blocks.push(Block { line, language, text });
        }
    }
    blocks
}

fn check(page: &str) {
    let blocks = blocks(page);
    let mut blocks = blocks.iter();
    let mut examples = 0;
    while let Some(Block { line, language, text }) = blocks.next() {
        assert_ne!(*language, "output", "the output at line {line} has no program");
        if *language != "scheme" {
            continue;
        }
        let output = blocks.next().filter(|block| block.language == "output");
        let output = output.unwrap_or_else(|| panic!("the program at line {line} has no output"));
        for options in [&[][..], &["--interpret"]] {
            let run = common::run_source(options, text);
            assert_eq!(run.output(), output.text, "the program at line {line}, with {options:?}");
        }
        examples += 1;
    }
    assert!(examples > 0);
}

#[test]
fn tutorial() {
    check(include_str!("../docs/tutorial.md"));
}

#[test]
fn control() {
    check(include_str!("../docs/control.md"));
}

#[test]
fn language() {
    check(include_str!("../docs/language.md"));
}

#[test]
fn matching() {
    check(include_str!("../docs/matching.md"));
}

#[test]
fn porting() {
    check(include_str!("../docs/porting.md"));
}

#[test]
fn staging() {
    check(include_str!("../docs/staging.md"));
}

#[test]
fn threads() {
    check(include_str!("../docs/threads.md"));
}

#[test]
fn workers() {
    check(include_str!("../docs/workers.md"));
}

#[test]
fn net() {
    check(include_str!("../docs/net.md"));
}

#[test]
fn os() {
    check(include_str!("../docs/os.md"));
}

#[test]
fn generators() {
    check(include_str!("../docs/generators.md"));
}

#[test]
fn limits() {
    check(include_str!("../docs/limits.md"));
}
