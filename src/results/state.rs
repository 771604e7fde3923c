//! `state.json`: each routine's last result. Only the holder of the run lock writes it.

use super::outcome::{Outcome, Status};
use crate::error::{Context, Result, refuse};
use crate::json::{self, Json, Value, object, quote};
use crate::registry::{Registry, Routine};
use crate::repo::Project;
use crate::repo::store::Folder;
use crate::sys::files::Staged;
use crate::time::{DAY, Time};
use std::collections::{BTreeMap, HashSet};

const FILE: &str = "state.json";
const MAX_BYTES: usize = 128 << 20;
const VERSION: i64 = 1;
const HISTORY_LINES: usize = 10;
/// A routine may be absent only on this branch, so its result stays for a while.
const KEEP_REMOVED: i64 = 30 * DAY;

/// The results recorded in a clone.
#[derive(Debug, Default)]
pub struct State {
    entries: BTreeMap<String, Entry>,
    /// What could not be read, and so counts as never run.
    pub(crate) damage: Vec<String>,
    unknown: Json,
}

#[derive(Debug, Default)]
pub struct Entry {
    pub last: Option<Outcome>,
    /// A finding that later skips have not settled.
    pub unresolved: Option<Outcome>,
    pub last_attempt: Option<String>,
    pub last_completed: Option<String>,
    pub definition: Option<String>,
    history: Vec<String>,
    unknown: Json,
}

impl State {
    /// Reads the project's results. Before the first run there are none.
    pub fn load(project: &Project) -> Result<State> {
        let bytes = project
            .store
            .open()?
            .map(|folder| folder.read(FILE, MAX_BYTES))
            .transpose()?
            .flatten();
        let Some(bytes) = bytes else {
            return Ok(State::default());
        };
        let place = || project.show(&project.store.path().join(FILE));
        let damaged = |cause: String| State {
            damage: vec![format!("{cause}; its results count as never run")],
            ..State::default()
        };
        let mut top = match json::parse(&bytes) {
            Ok(top) => top,
            Err(mistake) => {
                return Ok(damaged(json::describe(
                    &format!("damaged {}", place()),
                    &bytes,
                    vec![mistake],
                )));
            }
        };
        if let Some(version) = top.take("version").filter(|version| {
            version
                .as_f64()
                .is_some_and(|version| version > VERSION as f64)
        }) {
            refuse!(
                File,
                "{} has version {}, newer than this program reads; upgrade routines, or give --state",
                place(),
                version.line()
            );
        }
        let Some(Value::Object(members)) = top.take("routines").map(|routines| routines.value)
        else {
            return Ok(damaged(format!(
                "damaged {}: it has no object under \"routines\"",
                place()
            )));
        };
        let mut state = State {
            unknown: top,
            ..State::default()
        };
        for member in members {
            match Entry::from_json(member.json) {
                Ok(entry) => drop(state.entries.insert(member.key, entry)),
                Err(field) => state.damage.push(format!(
                    "damaged entry {} in {}: {field} has the wrong type; it counts as never run",
                    quote(&member.key),
                    place()
                )),
            }
        }
        Ok(state)
    }

    /// The last result of the routine called `name`.
    pub fn last(&self, name: &str) -> Option<&Outcome> {
        self.entry(name)?.last.as_ref()
    }

    /// The result of that routine which needs a look. A skip does not settle an earlier finding.
    pub fn finding(&self, name: &str) -> Option<&Outcome> {
        let entry = self.entry(name)?;
        let last = entry.last.as_ref()?;
        if last.status == Status::Skipped {
            entry.unresolved.as_ref()
        } else {
            Some(last).filter(|last| last.status.needs_a_look())
        }
    }

    pub(crate) fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.get(name)
    }

    pub(crate) fn record(&mut self, routine: &Routine, outcome: Outcome) {
        let unresolved = self
            .finding(&routine.name)
            .filter(|_| outcome.status == Status::Skipped)
            .cloned();
        let entry = self.entries.entry(routine.name.clone()).or_default();
        let definition = Some(routine.definition());
        if outcome.status != Status::Skipped {
            entry.last_completed = outcome.started.get(..10).map(String::from);
        } else if (entry.definition.is_some() && entry.definition != definition)
            || entry
                .last_completed
                .as_ref()
                .is_some_and(|date| *date > outcome.started)
        {
            // What completed was another command, or its date cannot be right.
            entry.last_completed = None;
        }
        entry
            .history
            .push(format!("{} {}", outcome.started, outcome.status.name()));
        entry
            .history
            .drain(..entry.history.len().saturating_sub(HISTORY_LINES));
        entry.last_attempt = Some(outcome.started.clone());
        (entry.last, entry.unresolved, entry.definition) = (Some(outcome), unresolved, definition);
    }

    /// Forgets routines that left the registry long ago, and gives their names.
    pub(crate) fn prune(&mut self, registry: &Registry, now: Time) -> Vec<String> {
        let registered: HashSet<_> = registry
            .routines
            .iter()
            .map(|routine| &routine.name)
            .collect();
        let is_old = |entry: &Entry| {
            entry
                .last_attempt
                .as_deref()
                .and_then(Time::parse)
                .is_some_and(|at| now.0 - at.0 > KEEP_REMOVED)
        };
        let removed = self
            .entries
            .iter()
            .filter(|(name, entry)| !registered.contains(name) && is_old(entry));
        let names: Vec<_> = removed.map(|(name, _)| name.clone()).collect();
        names
            .iter()
            .for_each(|name| drop(self.entries.remove(name)));
        names
    }

    /// Keeps the present file under a new name, which it returns.
    pub(crate) fn keep_copy(folder: &Folder) -> Result<String> {
        let name = format!("{FILE}.damaged-{}", crate::text::random_id());
        let bytes = folder.read(FILE, MAX_BYTES)?.unwrap_or_default();
        folder
            .stage_durably(&name, &bytes)?
            .commit()
            .on("write", &folder.path().join(&name))?;
        Ok(name)
    }

    pub(crate) fn save(&self, folder: &Folder) -> Result<()> {
        let routines = self.entries.iter().fold(object! {}, |all, (name, entry)| {
            all.with(name, entry.to_json())
        });
        Staged::remove_leftovers(&folder.path().join(FILE));
        folder.replace(
            FILE,
            object! {"routines": routines, "version": VERSION}
                .with_all(&self.unknown)
                .pretty()
                .as_bytes(),
        )
    }
}

impl Entry {
    fn from_json(mut json: Json) -> std::result::Result<Entry, &'static str> {
        if !json.is_object() {
            return Err("the entry");
        }
        Ok(Entry {
            last: json.take("last").map(Outcome::from_json).transpose()?,
            unresolved: json
                .take("unresolved")
                .map(Outcome::from_json)
                .transpose()?,
            last_attempt: json.take_as("last_attempt", Json::into_string)?,
            last_completed: json.take_as("last_completed", Json::into_string)?,
            definition: json.take_as("definition", Json::into_string)?,
            history: json
                .take_as("history", Json::into_strings)?
                .unwrap_or_default(),
            unknown: json,
        })
    }

    fn to_json(&self) -> Json {
        object! {"history": Json::list(&self.history)}
            .with_some("last", self.last.as_ref().map(Outcome::to_json))
            .with_some("last_attempt", self.last_attempt.as_ref())
            .with_some("last_completed", self.last_completed.as_ref())
            .with_some("definition", self.definition.as_ref())
            .with_some("unresolved", self.unresolved.as_ref().map(Outcome::to_json))
            .with_all(&self.unknown)
    }
}
