//! What `status NAME` prints: all that is known of one routine, with its excerpt last.

use super::overview::{Overview, Row};
use super::screen::{Screen, age};
use super::{section, table, unpainted, yes_or_no};
use crate::text::one_line;
use crate::time::Time;

/// On a `screen`, times come with their ages.
pub fn text(overview: &Overview, row: &Row, screen: Option<&Screen>) -> String {
    let paint = screen.map_or(unpainted as _, |screen| screen.paint);
    let when = |time: Time| match screen {
        Some(_) => format!("{time}, {}", age(time, overview.now)),
        None => time.to_string(),
    };
    let routine = row.routine;
    let mut text = format!("{}: {}\n", row.name(), table::status(row, 0, paint));
    text += &field("note", &row.note());
    text += &field("why", &routine.why);
    let words: Vec<_> = routine.command.iter().map(|word| quoted(word)).collect();
    text += &field("command", &words.join(" "));
    text += &field("cwd", routine.cwd.as_deref().unwrap_or_default());
    if let Some(inputs) = &routine.inputs {
        text += &field("inputs", &inputs.patterns().join(" "));
    }
    text += &field("cadence", routine.cadence.name());
    text += &field("due", yes_or_no(row.is_due()));
    if let Some(since) = row.failing_since() {
        text += &field("since", &when(since));
    }
    for (index, (started, status)) in row.history().into_iter().rev().enumerate() {
        let label = if index == 0 { "runs" } else { "" };
        let started = started.map_or("an unknown time".into(), when);
        text += &field(label, &format!("{status:9}  {started}"));
    }
    text += &table::remarks(overview);
    for outcome in [row.skip(), row.finding()].into_iter().flatten() {
        if !outcome.output.is_empty() || !outcome.excerpt().is_empty() {
            text += "\n";
            text += &section(row.name(), outcome, outcome.shown_excerpt(), paint);
        }
    }
    if row.last().is_some_and(|last| !last.output.is_empty()) {
        text += &format!("\n`routines log {}` prints its last output.\n", row.name());
    }
    text
}

/// Nothing for an empty `value`.
fn field(label: &str, value: &str) -> String {
    if value.is_empty() {
        return String::new();
    }
    format!("  {label:8} {}\n", one_line(value))
}

/// In quotes only where a reader could not tell where the word ends.
fn quoted(word: &str) -> String {
    if word.contains(|character: char| character.is_whitespace() || "'\"".contains(character)) {
        format!("'{}'", word.replace('\'', r"'\''"))
    } else {
        word.into()
    }
}
