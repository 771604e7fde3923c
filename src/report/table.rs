//! What `status` prints in a pipe, in the Python tool's form, and what the MCP tools answer.

use super::overview::{Overview, Row};
use super::{Painter, padded, section, unpainted, yes_or_no};
use crate::results::outcome::Outcome;
use crate::text::one_line;

/// The table, then what `shown` picks of each finding's output.
pub fn text(overview: &Overview, shown: fn(&Outcome) -> &str) -> String {
    let mut text = format!(
        "{:22} {:7} {:21} {:10} {:4} note\n",
        "routine", "cadence", "last run (UTC)", "result", "due"
    );
    for row in &overview.rows {
        let status = status(row, 10, unpainted);
        let line = format!(
            "{:22} {:7} {:21} {status} {:4} {}",
            row.name(),
            row.routine.cadence.name(),
            row.last_run(),
            yes_or_no(row.is_due()),
            one_line(&row.note())
        );
        text += line.trim_end();
        text += "\n";
    }
    text += &remarks(overview);
    for (row, finding) in overview.findings() {
        text += "\n";
        text += &section(row.name(), finding, shown(finding), unpainted);
    }
    text
}

/// The row's status, padded to `width`.
pub(super) fn status(row: &Row, width: usize, paint: Painter) -> String {
    match row.last() {
        Some(last) => padded(last.status, width, paint),
        None => format!("{:width$}", row.status()),
    }
}

/// What a reader of any result should know, each after a blank line.
pub(super) fn remarks(overview: &Overview) -> String {
    let mut text = String::new();
    if let Some(hold) = &overview.hold {
        text += &format!("\n{}\n", hold.details(overview.project).join("\n"));
    }
    for problem in overview.problems() {
        text += &format!("\n{}\n", one_line(&problem));
    }
    for (reason, names) in unconfined(overview) {
        text += &format!(
            "\nran unconfined ({}): {}\n",
            one_line(reason),
            names.join(", ")
        );
    }
    text
}

/// The routines whose last run was not watched, by reason.
fn unconfined<'a>(overview: &Overview<'a>) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut by_reason: Vec<(_, Vec<_>)> = Vec::new();
    for row in &overview.rows {
        if let Some(reason) = row
            .last()
            .and_then(|last| last.unconfined_because.as_deref())
        {
            match by_reason.iter_mut().find(|(known, _)| *known == reason) {
                Some((_, names)) => names.push(row.name()),
                None => by_reason.push((reason, vec![row.name()])),
            }
        }
    }
    by_reason
}
