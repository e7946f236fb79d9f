//! Everything that the command says about a program.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use super::Status;
use crate::datum::{Diagnostic, Site, Span};
use crate::driver::{Reporter, Suggestion};
use crate::runtime::{Backtrace, Patient, Uncaught};

pub const REPORTER: Reporter = Reporter { uncaught, info: Some(info), warning };

/// Writes a line. If standard error is closed, there is nobody to tell.
pub fn line(text: impl Display) {
    Patient(io::stderr()).write_all(format!("{text}\n").as_bytes()).ok();
}

/// An error that has no place in the program.
pub fn failure(message: impl Display) -> Status {
    show(Level::ERROR, &message.to_string(), None, None);
    Status::FAILED
}

/// Options that do not go together.
pub fn misuse(message: &str) -> Status {
    failure(message);
    Status::USAGE
}

/// A read or syntax error.
pub fn rejection(fault: Diagnostic) -> Status {
    show(Level::ERROR, &fault.message, Some(&fault.span), fault.help.as_deref());
    Status::BAD_SOURCE
}

pub fn warning(doubt: &Diagnostic) {
    show(Level::WARNING, &doubt.message, Some(&doubt.span), doubt.help.as_deref());
}

fn info(Diagnostic { message, span, .. }: &Diagnostic) {
    line(printable(&format!("{}:{}: {message}", span.source.name, span.line_and_column().0)));
}

/// In order of position. Unfolding may have said one thing several times.
pub fn explanations(mut notes: Vec<Diagnostic>) -> String {
    notes.sort_by(|a, b| {
        (&a.span.source.name, a.span.start, &a.message).cmp(&(
            &b.span.source.name,
            b.span.start,
            &b.message,
        ))
    });
    let mut lines: Vec<_> =
        notes.iter().map(|note| printable(&format!("{}: {}\n", note.span, note.message))).collect();
    lines.dedup();
    lines.concat()
}

fn uncaught(error: &Uncaught, meant: Option<Suggestion>) {
    let Backtrace { calls, omitted, is_partial } = &error.backtrace;
    let place = calls.first().map(|(site, _)| site.span());
    show(Level::ERROR, &error.message, place, meant.map(|it| it.to_string()).as_deref());
    // The excerpt has said all there is to say about one call at top level.
    if calls.len() <= 1
        && calls.iter().all(|(site, count)| site.procedure().is_none() && *count == 1)
    {
        return;
    }
    line("backtrace, innermost first:");
    let at_least = if *is_partial { "at least " } else { "" };
    for (index, (site, count)) in calls.iter().enumerate() {
        if index == Backtrace::INNERMOST && *omitted > 0 {
            line(format_args!("  ... {at_least}{omitted} more"));
        }
        line(frame(site, at_least, *count));
    }
}

fn frame(site: &Site, at_least: &str, count: usize) -> String {
    let name = site.procedure_name();
    let repeats = if count > 1 { format!(" ({at_least}{count} times)") } else { String::new() };
    printable(&format!("  {name} at {}{repeats}", site.span()))
}

fn show(level: Level<'_>, message: &str, place: Option<&Span>, help: Option<&str>) {
    let report = Group::with_title(level.primary_title(printable(message)))
        .elements(place.map(excerpt))
        .elements(help.map(|help| Level::HELP.message(printable(help))));
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    line(if colour { Renderer::styled() } else { Renderer::plain() }.render(&[report]));
}

/// The line where `span` starts, with as much of it underlined as lies there.
fn excerpt(span: &Span) -> Snippet<'_, Annotation<'_>> {
    let (number, before, rest) = span.first_line();
    let [before, opening, rest] = [before, span.opening(), rest].map(printable);
    let underlined = before.len()..before.len() + opening.len();
    Snippet::source(before + &rest)
        .path(printable(&span.source.name))
        .line_start(number)
        .annotation(AnnotationKind::Primary.span(underlined))
}

/// Sources, names and messages may hold any character, and must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|each: char| each.is_control() && !matches!(each, '\t' | '\n'), "\u{fffd}")
}
