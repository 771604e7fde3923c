//! What `status --json` prints. The first seven fields are the Python tool's.

use super::overview::{Overview, Row};
use crate::json::{Json, object};
use crate::results::outcome::Outcome;

pub fn list(overview: &Overview) -> Json {
    Json::list(overview.rows.iter().map(of_row))
}

/// What `status NAME --json` prints.
pub fn detail(row: &Row) -> Json {
    let mut history = Vec::new();
    for (started, status) in row.history() {
        history.push(object! {"started": started.map(|time| time.to_string()), "status": status});
    }
    of_row(row)
        .with("command", Json::list(&row.routine.command))
        .with("why", &row.routine.why)
        .with("history", Json::list(history))
}

fn of_row(row: &Row) -> Json {
    let last = row.last();
    let finding = row.finding();
    object! {
        "name": row.name(),
        "cadence": row.routine.cadence.name(),
        "last_run": last.map(Outcome::started_text),
        "status": row.status(),
        "note": last.map_or("", |last| &last.note),
        "due": row.is_due(),
        "output": last.map_or("", |last| &last.output),
        "running": row.is_running,
        "confined": last.and_then(|last| last.confined),
        "unresolved": row.unresolved().map(unresolved),
        "current": row.standing.is_current,
        "excerpt": finding.map_or("", Outcome::excerpt),
        "failing_since": row.failing_since().map(|since| since.to_string()),
        "new": Json::list(finding.map_or(&[][..], |finding| &finding.failure.new)),
        "flaky": row.flips().is_some(),
        "snoozed_until": row.snooze.as_ref().map(|snooze| snooze.until.to_string()),
        "reused_from": last.and_then(|last| last.reused_from.as_ref()),
        "would_change": Json::list(last.map_or(&[][..], |last| &last.would_change)),
    }
}

fn unresolved(finding: &Outcome) -> Json {
    object! {
        "last_run": finding.started_text(),
        "status": finding.status.name(),
        "note": &finding.note,
        "output": &finding.output,
    }
}
