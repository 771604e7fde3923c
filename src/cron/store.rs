//! The repository's tasks, as records named by their ids. A damaged one is reported, and never stops the others.

use super::task::{Occurrence, Task, is_id};
use crate::error::{Error, Result, refuse};
use crate::json::quote;
use crate::repo::Project;
use crate::repo::records::{Record, Records};
use crate::time::{Time, Zone};
use std::time::Duration;

/// How long a command waits for the lock.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// The tasks at one moment.
#[derive(Default)]
pub struct Tasks {
    /// In the order that they will fire.
    pub live: Vec<(Task, Occurrence)>,
    /// Each id with what is wrong.
    pub damaged: Vec<(String, String)>,
    /// The ids of pinned tasks that nobody came for. The next delivery removes them.
    pub(super) abandoned: Vec<String>,
}

pub fn records(project: &Project) -> Records<'_> {
    Records::new(project, "cron")
}

impl Tasks {
    /// Reads the tasks without the lock. Those that wait in the state folder move to the repository if they can.
    pub fn read(project: &Project, now: Time) -> Result<Tasks> {
        Ok(Tasks::from_records(records(project).read()?, now))
    }

    /// As [`Tasks::read`], but nothing is moved.
    pub fn peek(project: &Project, now: Time) -> Result<Tasks> {
        Ok(Tasks::from_records(records(project).peek()?, now))
    }

    pub(super) fn from_records(records: Vec<Record>, now: Time) -> Tasks {
        let mut tasks = Tasks::default();
        if records.is_empty() {
            return tasks;
        }
        let zone = Zone::local();
        for record in records.into_iter().filter(|record| is_id(&record.name)) {
            let id = record.name.clone();
            match read_task(record, &zone, now) {
                Ok((task, next)) if task.is_abandoned(next, now) => tasks.abandoned.push(id),
                Ok((task, next)) => {
                    let place = tasks
                        .live
                        .partition_point(|(_, other)| other.due <= next.due);
                    tasks.live.insert(place, (task, next));
                }
                Err(error) => tasks.damaged.push((id, error.to_string())),
            }
        }
        tasks
    }

    /// When `session` can first claim one of them.
    pub fn next_claim(&self, session: Option<&str>) -> Option<Time> {
        let times = self
            .live
            .iter()
            .filter_map(|(task, next)| task.claimable_at(*next, session));
        times.min()
    }
}

fn read_task(record: Record, zone: &Zone, now: Time) -> Result<(Task, Occurrence)> {
    let id = record.name;
    let task = Task::from_json(&id, record.content?, zone)
        .map_err(|cause| Error::file(format!("{id}.json: {cause}")))?;
    match task.next(now) {
        Some(next) => Ok((task, next)),
        None => refuse!(
            File,
            "{id}.json: {} never fires",
            quote(&task.expression.text)
        ),
    }
}

pub(super) fn has_id(records: &[Record], id: &str) -> bool {
    records.iter().any(|record| record.name == id)
}

/// Deletes a task, damaged or not, and says so.
pub fn delete(project: &Project, id: &str) -> Result<String> {
    if !is_id(id) {
        refuse!(
            Usage,
            "Invalid cron job id {}: an id is 8 lower-case hex digits; see the list",
            quote(id)
        );
    }
    let records = records(project);
    // The first look spares a wrong id the making of folders and locks.
    if has_id(&records.peek()?, id) {
        let locked = records.lock_or_defer(PATIENCE)?;
        if has_id(&locked.read()?, id) {
            locked.remove(id)?;
            return Ok(format!("Deleted cron job {id}."));
        }
    }
    refuse!(Usage, "No cron job with id {id}.")
}
