//! The registry's prompts, as tasks.
//!
//! The registry says what to deliver, and one record for each name says what the repository has delivered. Worktrees may
//! hold different versions of a prompt. Each version counts from when it was first seen, and a delivery of one counts for
//! all. A record stays when its prompt is absent, since another branch may have it.

use super::expression::Expression;
use super::task::{History, Task};
use super::task_file;
use crate::json::{Json, object};
use crate::text;
use crate::time::{Time, Zone};

/// The key of a record that maps each version's fingerprint to when it was first seen.
const VERSIONS: &str = "versions";
const MAX_VERSIONS: usize = 100;

/// An entry of the registry's `prompts`.
#[derive(Debug, Clone)]
pub struct RegistryPrompt {
    pub name: String,
    pub expression: Expression,
    pub prompt: String,
    /// A complaint about each. With any, it cannot fire.
    pub unknown_keys: Vec<String>,
}

pub fn record_name(name: &str) -> String {
    format!("prompt-{name}")
}

fn version(expression: &Expression, prompt: &str) -> String {
    text::fingerprint([&*expression.text, prompt])
}

impl RegistryPrompt {
    /// The task that it stands for, given its record, and whether this version is new to the repository.
    pub(super) fn task(
        &self,
        record: Option<Json>,
        local: &Zone,
        now: Time,
    ) -> Result<(Task, bool), String> {
        let mut task = Task {
            id: text::fingerprint([&*self.name])[..8].into(),
            name: Some(self.name.clone()),
            expression: self.expression.clone(),
            zone: local.clone(),
            has_own_zone: true,
            prompt: self.prompt.clone(),
            recurring: true,
            created: now,
            exact: None,
            keep: true,
            pin: None,
            maker: None,
            worktree: None,
            history: History::default(),
            unknown: Json::default(),
        };
        let Some(record) = record else {
            return Ok((task, true));
        };
        let mut versions = record.get(VERSIONS).cloned().unwrap_or_default();
        let seen = task_file::take_time(&mut versions, &version(&self.expression, &self.prompt))?;
        let stored = task_file::read(&task.id, record, local)?;
        task.created = seen.unwrap_or(now);
        task.zone = stored.zone;
        task.unknown = stored.unknown;
        task.history = stored.history;
        // A delivery on another schedule stands for all that was due by then on this one.
        if stored.expression.text != self.expression.text {
            task.history.last_fired = task.history.delivered;
        }
        Ok((task, seen.is_none()))
    }
}

/// The record of `task`, which is one of the registry's, with its version among those seen.
pub(super) fn record(task: &Task) -> Json {
    let mut record = task_file::write(task);
    let mut earlier = record.take(VERSIONS).unwrap_or_default();
    let own = version(&task.expression, &task.prompt);
    earlier.take(&own);
    // The most recently used come first, so those that go are the longest out of use.
    let mut versions = object! {}.with(&own, task.created.0);
    for member in earlier.members().iter().take(MAX_VERSIONS - 1) {
        versions = versions.with(&member.key, member.json.clone());
    }
    record.with(VERSIONS, versions)
}
