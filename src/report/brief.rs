//! The brief: counts first, then a line for each finding, within 2,000 bytes. It never passes off "not checked" as
//! "all clear".

use super::overview::{Overview, Row};
use super::{gist, summary};
use crate::text::{self, name_list, one_line};

pub const MAX_BYTES: usize = 2000;
const NAME_LIST_BYTES: usize = 240;
const GIST_BYTES: usize = 160;
const PROBLEM_BYTES: usize = 240;
/// Left free for the count of the lines that did not fit.
const COUNT_BYTES: usize = "\n  and 10000 more\n".len();

type IsInGroup = fn(&Row) -> bool;

/// What `status --brief` prints.
pub fn text(overview: &Overview) -> String {
    let mut brief = headline(overview);
    let total = overview.findings().count();
    for (shown, (row, finding)) in overview.findings().enumerate() {
        let marks = [
            (row.is_outdated(), ", outdated"),
            (row.flips().is_some(), ", flaky"),
            (row.snooze.is_some(), ", snoozed"),
        ];
        let mut line = format!(
            "\n  {}: {} at {}",
            row.name(),
            finding.status.name(),
            finding.started_text()
        );
        for (applies, mark) in marks {
            if applies {
                line += mark;
            }
        }
        line += ". ";
        line += &gist(finding, GIST_BYTES);
        if brief.len() + line.len() > MAX_BYTES - COUNT_BYTES {
            return format!("{brief}\n  and {} more", total - shown);
        }
        brief += line.trim_end();
    }
    brief
}

/// The counts, the routines that have no fresh result, and where to read more.
pub fn headline(overview: &Overview) -> String {
    let mut line = format!("routines: {}", counts(overview));
    let summary = overview
        .project
        .show(&overview.project.store.path().join(summary::FILE));
    line += &format!(
        ". Details: routines status ({}).",
        text::tail(&one_line(&summary), NAME_LIST_BYTES)
    );
    if let Some(hold) = &overview.hold {
        line += &format!("\n  {}", text::head(&hold.for_anyone(), PROBLEM_BYTES));
    }
    for problem in overview.damage.iter().chain(&overview.problems()).take(2) {
        line += &format!("\n  {}", text::head(&one_line(problem), PROBLEM_BYTES));
    }
    line
}

/// How many routines need a look, and which have no fresh result.
fn counts(overview: &Overview) -> String {
    let total = overview.rows.len();
    let checked = overview
        .rows
        .iter()
        .filter(|row| row.last().is_some() && row.skip().is_none());
    let current = checked.filter(|row| !row.is_outdated()).count();
    let mut line = match overview.findings().count() {
        0 if current == 0 => format!("0 of {total} checked, so nothing is known yet"),
        0 if current < total => format!("{current} of {total} checked, with no finding so far"),
        0 => format!("none of {total} need a look"),
        findings => format!("{findings} of {total} need a look"),
    };
    let groups: [(&str, IsInGroup); 4] = [
        ("running", |row| row.is_running),
        ("skipped", |row| row.skip().is_some()),
        ("never run here", |row| {
            row.last().is_none() && !row.is_running
        }),
        ("due again", |row| {
            row.is_due() && row.last().is_some() && row.skip().is_none() && !row.is_running
        }),
    ];
    for (label, is_in_group) in groups {
        let names: Vec<_> = overview
            .rows
            .iter()
            .filter(|row| is_in_group(row))
            .map(Row::name)
            .collect();
        if !names.is_empty() {
            line += &format!("; {label}: {}", name_list(&names, NAME_LIST_BYTES));
        }
    }
    line
}
