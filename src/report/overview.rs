//! The registry, the results and the files side by side. Every report, and every hook's decision, is drawn from this.

use crate::registry::{Registry, Routine};
use crate::repo::Project;
use crate::repo::content::Unknown;
use crate::repo::holds::{self, Hold};
use crate::results::entry::Entry;
use crate::results::lock::Activity;
use crate::results::outcome::{Outcome, Status};
use crate::results::snooze::{self, Snooze};
use crate::results::standing::{Look, Standing};
use crate::results::state::State;
use crate::time::Time;
use std::collections::HashMap;

pub struct Overview<'a> {
    pub project: &'a Project,
    /// In the registry's order.
    pub rows: Vec<Row<'a>>,
    pub damage: &'a [String],
    pub activity: Activity,
    /// Why the files are not known, although they matter.
    pub unknown: Option<Unknown>,
    /// Known only after [`Overview::with_hold`], since git may have to be asked.
    pub hold: Option<Hold>,
    pub now: Time,
}

pub struct Row<'a> {
    pub routine: &'a Routine,
    pub entry: Option<&'a Entry>,
    pub standing: Standing,
    pub is_running: bool,
    /// The snooze that covers its finding or skip.
    pub snooze: Option<Snooze>,
}

impl<'a> Overview<'a> {
    /// As things are at this moment. Nothing is written.
    pub fn live(
        project: &'a Project,
        registry: &'a Registry,
        state: &'a State,
        now: Time,
    ) -> Overview<'a> {
        let look = Look::for_reading(project, registry, state);
        Overview::new(project, registry, state, &look, Activity::of(project), now)
    }

    pub fn new(
        project: &'a Project,
        registry: &'a Registry,
        state: &'a State,
        look: &Look,
        activity: Activity,
        now: Time,
    ) -> Overview<'a> {
        let mut snoozes: Option<HashMap<_, _>> = None;
        let mut rows = Vec::new();
        for (routine, standing) in registry
            .routines
            .iter()
            .zip(look.standings(project, registry, state, now))
        {
            let entry = state.entry(&routine.name);
            let is_running = activity.is_running(&routine.name);
            let mut row = Row {
                routine,
                entry,
                standing,
                is_running,
                snooze: None,
            };
            let can_be_snoozed = row.finding().is_some() || row.skip().is_some();
            if can_be_snoozed && let Some(entry) = entry {
                let snoozes = snoozes.get_or_insert_with(|| snooze::read_all(project));
                row.snooze = snoozes
                    .remove(&routine.name)
                    .filter(|snooze| snooze.covers(entry, now));
            }
            rows.push(row);
        }
        Overview {
            project,
            rows,
            damage: &state.damage,
            activity,
            unknown: look.unknown,
            hold: None,
            now,
        }
    }

    pub fn with_hold(mut self) -> Overview<'a> {
        self.hold = holds::peek(self.project);
        self
    }

    /// The routines that need a look, each with its finding.
    pub fn findings(&self) -> impl Iterator<Item = (&Row<'a>, &'a Outcome)> {
        self.rows
            .iter()
            .filter_map(|row| Some((row, row.finding()?)))
    }

    /// What keeps the results from being complete or true.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = Vec::from_iter(self.activity.problem());
        if let Some(unknown) = self.unknown.filter(|unknown| !unknown.is_outside_git()) {
            problems.push(format!(
                "changed files go unnoticed, and cadence alone decides what is due: {unknown}"
            ));
        }
        problems
    }
}

impl<'a> Row<'a> {
    pub fn name(&self) -> &'a str {
        &self.routine.name
    }

    pub fn last(&self) -> Option<&'a Outcome> {
        self.entry?.last.as_ref()
    }

    pub fn finding(&self) -> Option<&'a Outcome> {
        self.entry?.finding()
    }

    /// The last result, if it is a skip.
    pub fn skip(&self) -> Option<&'a Outcome> {
        self.last().filter(|last| last.status == Status::Skipped)
    }

    /// The finding from before a skip.
    pub fn unresolved(&self) -> Option<&'a Outcome> {
        self.skip().and(self.finding())
    }

    pub fn is_due(&self) -> bool {
        self.standing.due.is_some()
    }

    /// Whether its result is known not to speak for the files as they are.
    pub fn is_outdated(&self) -> bool {
        self.standing.is_current == Some(false)
    }

    /// How often its result has flipped on the present content, if that makes it flaky.
    pub fn flips(&self) -> Option<u32> {
        self.entry
            .filter(|entry| entry.is_flaky() && !self.is_outdated())
            .map(|entry| entry.flips)
    }

    /// Since when it has had no pass.
    pub fn failing_since(&self) -> Option<Time> {
        self.entry?.failing.as_ref()?.since
    }

    /// When each of its last runs started, and its status. The newest is last.
    pub fn history(&self) -> Vec<(Option<Time>, &'a str)> {
        let mut runs = Vec::new();
        for line in self.entry.iter().flat_map(|entry| &entry.history) {
            let (started, status) = line.rsplit_once(' ').unwrap_or(("", line));
            runs.push((Time::parse(started), status));
        }
        runs
    }

    pub fn status(&self) -> &'static str {
        self.last().map_or("never run", |last| last.status.name())
    }

    pub fn last_run(&self) -> String {
        self.last().map_or("never".into(), Outcome::started_text)
    }

    /// The last result's note, and what else a reader of a table should know.
    pub fn note(&self) -> String {
        let mut parts = Vec::new();
        if self.is_running {
            parts.push("running now".into());
        }
        if self.is_outdated() {
            parts.push("outdated".into());
        }
        if let Some(last) = self.last()
            && !last.note.is_empty()
        {
            parts.push(last.note.clone());
        }
        if let Some(finding) = self.unresolved() {
            parts.push(format!(
                "the {} of {} is unresolved",
                finding.status.name(),
                finding.started_text()
            ));
        }
        if let Some(flips) = self.flips() {
            parts.push(format!("flaky: flipped {flips} times"));
        }
        if let Some(snooze) = &self.snooze {
            parts.push(match &snooze.reason {
                Some(reason) => format!("snoozed until {} ({reason})", snooze.until),
                None => format!("snoozed until {}", snooze.until),
            });
        }
        if let Some(last) = self.last()
            && let Some(worktree) = &last.reused_from
        {
            parts.push(format!("reused from {worktree}"));
        }
        parts.join("; ")
    }
}

#[cfg(test)]
impl<'a> Row<'a> {
    pub fn for_test(routine: &'a Routine, entry: &'a Entry, standing: Standing) -> Row<'a> {
        Row {
            routine,
            entry: Some(entry),
            standing,
            is_running: false,
            snooze: None,
        }
    }
}
