//! What `status` prints.

use super::overview::Overview;
use super::{Painter, padded, yes_or_no};
use crate::text::{one_line, visible};
use std::collections::BTreeMap;

/// The table, then the output of each finding.
pub fn text(overview: &Overview, paint: Painter) -> String {
    let mut text = format!(
        "{:22} {:7} {:21} {:10} {:4} note\n",
        "routine", "cadence", "last run (UTC)", "result", "due"
    );
    for row in &overview.rows {
        let status = match row.last() {
            Some(last) => padded(last.status, 10, paint),
            None => format!("{:10}", row.status()),
        };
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
    for (row, finding) in overview.findings() {
        text += &format!(
            "\n--- {} ({}) ---\n{}\n",
            row.name(),
            paint(finding.status),
            visible(finding.shown_output())
        );
    }
    text
}

/// The routines whose last run was not watched, by reason.
fn unconfined<'a>(overview: &Overview<'a>) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for row in &overview.rows {
        if let Some(reason) = row
            .last()
            .and_then(|last| last.unconfined_because.as_deref())
        {
            by_reason.entry(reason).or_default().push(row.name());
        }
    }
    by_reason
}
