//! All that is remembered of one routine in one worktree, and how a new result changes it.

use super::outcome::{Outcome, Status};
use crate::json::{Json, object};
use crate::registry::Routine;
use crate::text::{self, name_list};
use crate::time::{Date, Time};

const HISTORY_LINES: usize = 10;
const DURATIONS: usize = 3;
/// After this many runs in a row that changed the same inputs, the routine itself is taken to change them.
const SELF_CHANGING_RUNS: u32 = 3;

#[derive(Debug, Clone, Default)]
pub struct Entry {
    pub last: Option<Outcome>,
    /// A finding that later skips have not settled.
    pub unresolved: Option<Outcome>,
    pub last_attempt: Option<Time>,
    pub last_completed: Option<Date>,
    pub definition: Option<String>,
    /// Each is `TIME STATUS`.
    pub history: Vec<String>,
    /// How many results were recorded. It tells a reader that there is a new one.
    pub results: u32,
    /// Whether it has ever completed in this worktree.
    pub has_completed: bool,
    /// Seconds that its last runs took, newest last.
    pub durations: Vec<f64>,
    /// Present from a finding until the next pass.
    pub failing: Option<Failing>,
    /// How often the result has flipped between a pass and a finding on the present content.
    pub flips: u32,
    /// How many runs in a row had the same inputs change under them.
    pub disturbed_runs: u32,
    /// How many runs in a row died while it was running.
    pub deaths: u32,
    unknown: Json,
}

/// A time without a pass.
#[derive(Debug, Clone, Default)]
pub struct Failing {
    /// Tells this time from the next, even if the failure is the same.
    pub id: String,
    pub since: Option<Time>,
    /// Since when no new failure has joined.
    pub same_since: Option<Time>,
    /// Whether the run before had all of the last run's failures.
    pub is_repeated: bool,
}

impl Entry {
    /// The result that needs a look. A skip does not settle an earlier finding.
    pub fn finding(&self) -> Option<&Outcome> {
        self.completed()
            .filter(|outcome| outcome.status.needs_a_look())
    }

    /// The last result, or the finding from before it if it is a skip.
    fn completed(&self) -> Option<&Outcome> {
        match &self.last {
            Some(last) if last.status == Status::Skipped => self.unresolved.as_ref(),
            last => last.as_ref(),
        }
    }

    pub fn is_flaky(&self) -> bool {
        self.flips >= 2
    }

    /// Whether its own runs keep changing its inputs. A watched routine cannot, so there it was somebody else.
    pub fn changes_own_inputs(&self) -> bool {
        self.disturbed_runs >= SELF_CHANGING_RUNS
            && self
                .last
                .as_ref()
                .is_some_and(|last| last.confined == Some(false))
    }

    pub fn has_other_definition(&self, routine: &Routine) -> bool {
        self.definition
            .as_ref()
            .is_some_and(|definition| *definition != routine.definition())
    }

    pub fn record(&mut self, routine: &Routine, outcome: Outcome) {
        let is_redefined = self.has_other_definition(routine);
        let date = outcome.started.map(Time::date);
        if outcome.status == Status::Skipped {
            self.unresolved = self.finding().cloned();
            // What completed was another command, or its date cannot be right.
            if is_redefined || self.last_completed > date {
                self.last_completed = None;
            }
        } else {
            self.count_flip(&outcome, is_redefined);
            self.follow_failure(&outcome);
            self.unresolved = None;
            self.last_completed = date;
            if outcome.reused_from.is_none() {
                self.has_completed = true;
            }
            push_bounded(&mut self.durations, outcome.seconds, DURATIONS);
        }
        let line = format!("{} {}", outcome.started_text(), outcome.status.name());
        // A result that comes back from an earlier run here is no new run.
        if outcome.reused_from.is_none() || !self.history.contains(&line) {
            push_bounded(&mut self.history, line, HISTORY_LINES);
        }
        self.count_disturbance(&outcome);
        self.results = self.results.wrapping_add(1);
        self.deaths = 0;
        self.last_attempt = outcome.started;
        self.definition = Some(routine.definition());
        self.last = Some(outcome);
        if let Some(note) = self.self_changing_note()
            && let Some(last) = &mut self.last
        {
            last.add_note(&note);
        }
    }

    pub fn self_changing_note(&self) -> Option<String> {
        if !self.changes_own_inputs() {
            return None;
        }
        let last = self.last.as_ref()?;
        let names = name_list(&last.changed_during, 160);
        Some(format!(
            "its runs keep changing {names}, so only its cadence makes it due"
        ))
    }

    fn count_flip(&mut self, outcome: &Outcome, is_redefined: bool) {
        let is_settled =
            |outcome: &Outcome| outcome.content.is_some() && outcome.changed_during.is_empty();
        let comparable = self.completed().filter(|before| {
            !is_redefined
                && is_settled(before)
                && is_settled(outcome)
                && before.content == outcome.content
        });
        match comparable {
            Some(before) if before.status.needs_a_look() != outcome.status.needs_a_look() => {
                self.flips = self.flips.saturating_add(1);
            }
            Some(_) => {}
            None => self.flips = 0,
        }
    }

    fn follow_failure(&mut self, outcome: &Outcome) {
        if !outcome.status.needs_a_look() {
            self.failing = None;
            return;
        }
        let identity = &outcome.failure.identity;
        let is_repeated = self
            .finding()
            .is_some_and(|before| !identity.adds_to(&before.failure.identity));
        let failing = self.failing.get_or_insert_with(|| Failing {
            id: text::random_id(),
            since: outcome.started,
            ..Failing::default()
        });
        failing.is_repeated = is_repeated;
        if !is_repeated {
            failing.same_since = outcome.started;
        }
    }

    fn count_disturbance(&mut self, outcome: &Outcome) {
        let before = self
            .last
            .as_ref()
            .map_or(&[][..], |last| &last.changed_during);
        self.disturbed_runs = if outcome
            .changed_during
            .iter()
            .any(|path| before.contains(path))
        {
            self.disturbed_runs.saturating_add(1)
        } else {
            u32::from(!outcome.changed_during.is_empty())
        };
    }

    /// The error is the field that has the wrong type. A stamp that cannot be read counts as none.
    pub(super) fn from_json(mut json: Json) -> Result<Entry, &'static str> {
        if !json.is_object() {
            return Err("the entry");
        }
        let count = |json: Json| u32::try_from(json.as_i64()?).ok();
        let numbers = |json: Json| json.as_list()?.iter().map(Json::as_f64).collect();
        let last_completed = json
            .take_as("last_completed", Json::into_string)?
            .as_deref()
            .and_then(Date::parse);
        let mut entry = Entry {
            last: json.take("last").map(Outcome::from_json).transpose()?,
            unresolved: json
                .take("unresolved")
                .map(Outcome::from_json)
                .transpose()?,
            last_attempt: json
                .take_as("last_attempt", Json::into_string)?
                .as_deref()
                .and_then(Time::parse),
            last_completed,
            definition: json.take_as("definition", Json::into_string)?,
            history: json
                .take_as("history", Json::into_strings)?
                .unwrap_or_default(),
            results: json.take_as("results", count)?.unwrap_or(0),
            has_completed: json
                .take_as("has_completed", |json| json.as_bool())?
                .unwrap_or(last_completed.is_some()),
            durations: json.take_as("durations", numbers)?.unwrap_or_default(),
            failing: json.take_as("failing", Failing::from_json)?,
            flips: json.take_as("flips", count)?.unwrap_or(0),
            disturbed_runs: json.take_as("disturbed_runs", count)?.unwrap_or(0),
            deaths: json.take_as("deaths", count)?.unwrap_or(0),
            unknown: json,
        };
        // The Python tool and 0.1.0 record a finding and its duration, but not since when it has failed.
        let since = entry.finding().map(|finding| finding.started);
        let unrecorded = |since| Failing {
            since,
            same_since: since,
            ..Failing::default()
        };
        entry.failing =
            since.map(|since| entry.failing.take().unwrap_or_else(|| unrecorded(since)));
        if entry.durations.is_empty() {
            entry
                .durations
                .extend(entry.completed().map(|outcome| outcome.seconds));
        }
        Ok(entry)
    }

    pub(super) fn to_json(&self) -> Json {
        let unless_zero = |count: u32| (count > 0).then_some(i64::from(count));
        object! {"history": Json::list(&self.history)}
            .with_some("last", self.last.as_ref().map(Outcome::to_json))
            .with_some(
                "last_attempt",
                self.last_attempt.map(|time| time.to_string()),
            )
            .with_some(
                "last_completed",
                self.last_completed.map(|date| date.to_string()),
            )
            .with_some("definition", self.definition.as_ref())
            .with_some("unresolved", self.unresolved.as_ref().map(Outcome::to_json))
            .with_some("results", unless_zero(self.results))
            .with("has_completed", self.has_completed)
            .with("durations", Json::list(self.durations.iter().copied()))
            .with_some("failing", self.failing.as_ref().map(Failing::to_json))
            .with_some("flips", unless_zero(self.flips))
            .with_some("disturbed_runs", unless_zero(self.disturbed_runs))
            .with_some("deaths", unless_zero(self.deaths))
            .with_all(&self.unknown)
    }
}

impl Failing {
    fn from_json(json: Json) -> Option<Failing> {
        Some(Failing {
            id: json.text("id")?.into(),
            since: json.text("since").and_then(Time::parse),
            same_since: json.text("same_since").and_then(Time::parse),
            is_repeated: json.get("is_repeated")?.as_bool()?,
        })
    }

    fn to_json(&self) -> Json {
        object! {
            "id": &self.id,
            "since": self.since.map(|time| time.to_string()),
            "same_since": self.same_since.map(|time| time.to_string()),
            "is_repeated": self.is_repeated,
        }
    }
}

fn push_bounded<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}
