//! Snoozes: failures that have to wait. They belong to the repository, so they hold in every worktree.
//!
//! A snooze covers only the failure that it was made for. It ends at its date, at a pass, or when a new failure joins.

use super::entry::Entry;
use super::failure::Identity;
use super::outcome::{Outcome, Status};
use crate::error::{Result, refuse};
use crate::json::{Json, object};
use crate::repo::Project;
use crate::repo::records::Records;
use crate::time::Time;
use std::collections::HashMap;
use std::time::Duration;

const KIND: &str = "snoozes";
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub struct Snooze {
    pub until: Time,
    pub reason: Option<String>,
    failure: Identity,
}

/// Every snooze, by its routine's name. One that cannot be read hides nothing.
pub fn read_all(project: &Project) -> HashMap<String, Snooze> {
    let mut snoozes = HashMap::new();
    for record in Records::new(project, KIND).read().unwrap_or_default() {
        if let Some(snooze) = record.content.ok().and_then(Snooze::from_json) {
            snoozes.insert(record.name, snooze);
        }
    }
    snoozes
}

fn read(project: &Project, name: &str) -> Option<Snooze> {
    let record = Records::new(project, KIND).get(name).ok()??;
    Snooze::from_json(record.content.ok()?)
}

/// Snoozes what is wrong with the routine `name` now: its finding, and its skip.
pub fn add(
    project: &Project,
    name: &str,
    entry: Option<&Entry>,
    until: Time,
    reason: Option<&str>,
) -> Result<()> {
    let Some(failure) = entry.and_then(trouble) else {
        refuse!(
            Usage,
            "{name} has no finding or skip here, so there is nothing to snooze"
        );
    };
    let record =
        object! {"until": until.to_string(), "reason": reason, "failure": failure.to_text()};
    Records::new(project, KIND)
        .lock_or_defer(PATIENCE)?
        .put(name, &record)
}

/// `false` if there was none.
pub fn remove(project: &Project, name: &str) -> Result<bool> {
    let records = Records::new(project, KIND);
    if records.get(name)?.is_none() {
        return Ok(false);
    }
    records.lock_or_defer(PATIENCE)?.remove(name)?;
    Ok(true)
}

/// Ends the snooze of the trouble in `entry`, if the new `outcome` is a pass or adds to it.
///
/// Another worktree's results say nothing about the failure that was snoozed, unless they had it too.
pub fn end_if_overtaken(project: &Project, name: &str, entry: &Entry, outcome: &Outcome) {
    if outcome.status == Status::Skipped {
        return;
    }
    let Some(before) = trouble(entry) else {
        return;
    };
    let Some(snooze) = read(project, name).filter(|snooze| !before.adds_to(&snooze.failure)) else {
        return;
    };
    if outcome.status == Status::Ok || outcome.failure.identity.adds_to(&snooze.failure) {
        // If this fails, the snooze still covers no new failure.
        let _ = remove(project, name);
    }
}

fn trouble(entry: &Entry) -> Option<Identity> {
    let finding = entry
        .finding()
        .map(|finding| finding.failure.identity.clone());
    match entry
        .last
        .as_ref()
        .filter(|last| last.status == Status::Skipped)
    {
        Some(skip) => Some(
            finding
                .unwrap_or_default()
                .with_lines(std::slice::from_ref(&skip.note)),
        ),
        None => finding,
    }
}

impl Snooze {
    /// Whether it covers the entry's finding, or where there is none, its skip.
    pub fn covers(&self, entry: &Entry, now: Time) -> bool {
        let present = entry
            .finding()
            .map(|finding| finding.failure.identity.clone())
            .or_else(|| trouble(entry));
        now < self.until && present.is_some_and(|present| !present.adds_to(&self.failure))
    }

    fn from_json(json: Json) -> Option<Snooze> {
        Some(Snooze {
            until: Time::parse(json.text("until")?)?,
            reason: json.text("reason").map(String::from),
            failure: Identity::parse(json.text("failure")?),
        })
    }
}
