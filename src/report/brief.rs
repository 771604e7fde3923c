//! The brief: counts first, then a line for each finding, within 2,000 bytes. It never passes off "not checked" as
//! "all clear".

use super::SUMMARY;
use super::overview::{Overview, Row};
use crate::results::outcome::{Outcome, Status};
use crate::text::{self, last_line, one_line};

pub const MAX_BYTES: usize = 2000;
const NAME_LIST_BYTES: usize = 240;
const EXCERPT_CHARACTERS: usize = 160;
const DAMAGE_BYTES: usize = 240;

/// What `status --brief` prints.
pub fn plain(overview: &Overview) -> String {
    let line = |(name, finding): (&str, &Outcome)| {
        format!(
            "  {name}: {} at {}. {}",
            finding.status.name(),
            one_line(&finding.started),
            one_line(excerpt(finding))
        )
    };
    compose(
        headline(overview, "routines"),
        &mut overview.findings().map(line),
    )
}

/// The last line of a result's output, cut short.
pub fn excerpt(outcome: &Outcome) -> &str {
    let line = last_line(&outcome.output);
    &line[..line
        .char_indices()
        .nth(EXCERPT_CHARACTERS)
        .map_or(line.len(), |(at, _)| at)]
}

/// The counts, the routines that have no fresh result, and where to read more. `program` starts this program.
pub fn headline(overview: &Overview, program: &str) -> String {
    let (total, findings) = (overview.rows.len(), overview.findings().count());
    let was_checked = |row: &Row| row.last.is_some_and(|last| last.status != Status::Skipped);
    let mut line = match findings {
        0 if !overview.rows.iter().any(was_checked) => {
            format!("routines: 0 of {total} checked, so nothing is known yet")
        }
        0 => format!("routines: none of {total} need a look"),
        _ => format!("routines: {findings} of {total} need a look"),
    };
    let mut list = |label: &str, wanted: fn(&Row) -> bool| {
        let names: Vec<_> = overview
            .rows
            .iter()
            .filter(|row| wanted(row))
            .map(Row::name)
            .collect();
        if !names.is_empty() {
            line.extend(["; ", label, ": ", &name_list(&names)]);
        }
    };
    list("running", |row| row.is_running);
    list("skipped", |row| row.skip().is_some());
    list("never run here", |row| {
        row.last.is_none() && !row.is_running
    });
    list("due again", |row| {
        row.is_due && row.last.is_some() && row.skip().is_none() && !row.is_running
    });
    let summary = overview
        .project
        .show(&overview.project.store.path().join(SUMMARY));
    line += &format!(
        ". Details: {program} status ({}).",
        text::tail(&one_line(&summary), NAME_LIST_BYTES)
    );
    if let Some(damage) = overview.damage.first() {
        line += &format!("\n  {}", text::head(&one_line(damage), DAMAGE_BYTES));
    }
    line
}

fn name_list(names: &[&str]) -> String {
    let mut room = NAME_LIST_BYTES;
    let fitting = names
        .iter()
        .take_while(|name| {
            room.checked_sub(name.len() + 2)
                .inspect(|left| room = *left)
                .is_some()
        })
        .count();
    let list = names[..fitting].join(", ");
    if fitting == names.len() {
        list
    } else {
        format!("{list} and {} more", names.len() - fitting)
    }
}

/// `heading`, then as many of `lines` as fit, then how many did not.
pub fn compose(heading: String, lines: &mut dyn Iterator<Item = String>) -> String {
    let room = MAX_BYTES - "\n  and 10000 more\n".len();
    let mut brief = String::from(text::head(&heading, room));
    while let Some(line) = lines.next() {
        if brief.len() + 1 + line.len() > room {
            return format!("{brief}\n  and {} more", 1 + lines.count());
        }
        brief.extend(["\n", line.trim_end()]);
    }
    brief
}
