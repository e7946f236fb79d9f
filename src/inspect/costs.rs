//! The table of the lines that capture and copy most, as text.

use super::narrate::counted;
use super::text::form;
use crate::runtime::trace::{Cost, Line};

const HEADINGS: [&str; 3] = ["captures", "bytes to heap", "bytes to stack"];

pub fn costs(lines: &[Line]) -> String {
    if lines.is_empty() {
        return "No line captured anything.".into();
    }
    let (leaders, others): (Vec<_>, Vec<_>) = lines.iter().partition(|line| line.is_leading);
    let name = |line: &Line| match &line.call {
        Some(call) => format!("{}:{}  {}", call.source.name, call.first_line().0, form(call)),
        None => "no position".into(),
    };
    let sum = others.iter().map(|line| line.cost).reduce(Cost::and);
    let costs = (leaders.iter().map(|line| (line.cost, name(line))))
        .chain(sum.map(|sum| (sum, counted(others.len() as u64, "other line"))));
    let figures = |cost: Cost| [cost.captures, cost.bytes_to_heap, cost.bytes_to_stack];
    let rows = costs.map(|(cost, name)| row(figures(cost).map(|it| it.to_string()), &name));
    Vec::from_iter([row(HEADINGS.map(String::from), "line")].into_iter().chain(rows)).join("\n")
}

fn row([captures, to_heap, to_stack]: [String; 3], name: &str) -> String {
    format!("{captures:>10}  {to_heap:>14}  {to_stack:>14}  {name}")
}
