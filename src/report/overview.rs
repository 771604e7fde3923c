//! The registry and the results side by side, which every report is drawn from.

use crate::error::Result;
use crate::registry::{Registry, Routine};
use crate::repo::Project;
use crate::results::lock;
use crate::results::outcome::{Outcome, Status};
use crate::results::state::State;
use crate::time::Time;

pub struct Overview<'a> {
    pub project: &'a Project,
    pub rows: Vec<Row<'a>>,
    pub damage: &'a [String],
    pub now: Time,
}

pub struct Row<'a> {
    pub routine: &'a Routine,
    pub last: Option<&'a Outcome>,
    pub finding: Option<&'a Outcome>,
    pub is_due: bool,
    pub is_running: bool,
}

impl<'a> Overview<'a> {
    /// With what is running at this moment.
    pub fn live(
        project: &'a Project,
        registry: &'a Registry,
        state: &'a State,
    ) -> Result<Overview<'a>> {
        Overview::new(project, registry, state, lock::running(project))
    }

    pub fn new(
        project: &'a Project,
        registry: &'a Registry,
        state: &'a State,
        running: Option<Vec<String>>,
    ) -> Result<Overview<'a>> {
        let now = Time::now()?;
        let row = |routine: &'a Routine| Row {
            routine,
            last: state.last(&routine.name),
            finding: state.finding(&routine.name),
            is_due: routine.is_due(state, now),
            is_running: running
                .as_ref()
                .is_some_and(|names| names.contains(&routine.name)),
        };
        Ok(Overview {
            project,
            rows: registry.routines.iter().map(row).collect(),
            damage: &state.damage,
            now,
        })
    }

    /// The routines that need a look, each with its finding.
    pub fn findings(&self) -> impl Iterator<Item = (&'a str, &'a Outcome)> {
        self.rows
            .iter()
            .filter_map(|row| Some((row.name(), row.finding?)))
    }
}

impl<'a> Row<'a> {
    pub fn name(&self) -> &'a str {
        &self.routine.name
    }

    pub fn status(&self) -> &'static str {
        self.last.map_or("never run", |last| last.status.name())
    }

    pub fn last_run(&self) -> &str {
        self.last.map_or("never", |last| &last.started)
    }

    /// The last result, if it is a skip.
    pub fn skip(&self) -> Option<&'a Outcome> {
        self.last.filter(|last| last.status == Status::Skipped)
    }

    /// The finding from before a skip.
    pub fn unresolved(&self) -> Option<&'a Outcome> {
        self.skip().and(self.finding)
    }

    /// The last result's note, and what else a reader of a table should know.
    pub fn note(&self) -> String {
        let running = self.is_running.then(|| "running now".into());
        let note = self
            .last
            .map(|last| last.note.clone())
            .filter(|note| !note.is_empty());
        let unresolved = self.unresolved().map(|finding| {
            format!(
                "the {} of {} is unresolved",
                finding.status.name(),
                finding.started
            )
        });
        [running, note, unresolved]
            .into_iter()
            .flatten()
            .collect::<Vec<String>>()
            .join("; ")
    }
}
