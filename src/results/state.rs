//! `state.json`: an entry for each routine. Only the holder of the run lock writes it.

use super::entry::Entry;
use super::outcome::Outcome;
use crate::error::{Context, Result, refuse};
use crate::json::{self, Json, Value, object, quote};
use crate::registry::Registry;
use crate::repo::{Folder, Project};
use crate::sort;
use crate::time::{DAY, Time};
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hasher};

pub const FILE: &str = "state.json";
/// Room for the most routines that a registry may have, each with the largest results.
const MAX_BYTES: usize = 1 << 30;
const VERSION: i64 = 1;
/// A routine may be absent only on this branch, so its result stays for a while.
const KEEP_REMOVED: i64 = 30 * DAY;

/// The results recorded in a worktree.
#[derive(Debug, Clone, Default)]
pub struct State {
    entries: HashMap<String, Entry>,
    /// What could not be read, and so counts as never run.
    pub(crate) damage: Vec<String>,
    unknown: Json,
    /// Of the file that it was read from, unless that was damaged.
    checksum: Option<u64>,
}

impl State {
    /// Reads the project's results. Before the first run there are none.
    pub fn load(project: &Project) -> Result<State> {
        Ok(State::default().newer(project)?.unwrap_or_default())
    }

    /// The results as they are now; `None` if the file is still the one that this was read from.
    pub(crate) fn newer(&self, project: &Project) -> Result<Option<State>> {
        let Some(folder) = project.store.open()? else {
            return Ok(Some(State::default()));
        };
        let Some(bytes) = folder.read(FILE, MAX_BYTES)? else {
            return Ok(Some(State::default()));
        };
        let mut hasher = DefaultHasher::new();
        hasher.write(&bytes);
        let checksum = Some(hasher.finish());
        if checksum == self.checksum && self.damage.is_empty() {
            return Ok(None);
        }
        let mut state = State::parse(&bytes, &project.show(&folder.path().join(FILE)))?;
        state.checksum = checksum.filter(|_| state.damage.is_empty());
        Ok(Some(state))
    }

    fn parse(bytes: &[u8], place: &str) -> Result<State> {
        let mut top = match json::parse(bytes) {
            Ok(top) => top,
            Err(mistake) => {
                return Ok(State::damaged(&json::describe(place, bytes, vec![mistake])));
            }
        };
        let version = top.take("version").unwrap_or_default();
        if version
            .as_f64()
            .is_some_and(|version| version > VERSION as f64)
        {
            let version = version.line();
            refuse!(
                File,
                "{place} has version {version}, newer than this program reads; upgrade routines, or give --state"
            );
        }
        let Some(Value::Object(members)) = top.take("routines").map(|routines| routines.value)
        else {
            return Ok(State::damaged(&format!(
                "{place}: it has no object under \"routines\""
            )));
        };
        let mut state = State {
            unknown: top,
            ..State::default()
        };
        for member in members {
            match Entry::from_json(member.json) {
                Ok(entry) => { state.entries.insert(member.key, entry); }
                Err(field) => state.damage.push(format!(
                    "damaged entry {} in {place}: {field} has the wrong type; it counts as never run",
                    quote(&member.key),
                )),
            }
        }
        Ok(state)
    }

    fn damaged(cause: &str) -> State {
        State {
            damage: vec![format!("damaged {cause}; its results count as never run")],
            ..State::default()
        }
    }

    /// The last result of the routine called `name`.
    pub fn last(&self, name: &str) -> Option<&Outcome> {
        self.entry(name)?.last.as_ref()
    }

    /// The result of that routine which needs a look. A skip does not settle an earlier finding.
    pub fn finding(&self, name: &str) -> Option<&Outcome> {
        self.entry(name)?.finding()
    }

    pub(crate) fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.get(name)
    }

    pub(crate) fn entry_mut(&mut self, name: &str) -> &mut Entry {
        self.entries.entry(name.into()).or_default()
    }

    /// Whether that routine has had a result since `earlier` was read.
    pub(crate) fn has_newer_result(&self, earlier: &State, name: &str) -> bool {
        let results = |state: &State| state.entry(name).map_or(0, |entry| entry.results);
        self.last(name).is_some() && results(self) != results(earlier)
    }

    /// Forgets routines that left the registry long ago, and gives their names.
    pub(crate) fn prune(&mut self, registry: &Registry, now: Time) -> Vec<String> {
        let registered: HashSet<_> = registry
            .routines
            .iter()
            .map(|routine| &routine.name)
            .collect();
        let mut forgotten = Vec::new();
        self.entries.retain(|name, entry| {
            let is_old = entry
                .last_attempt
                .is_some_and(|attempt| now.since(attempt) > KEEP_REMOVED);
            let stays = registered.contains(name) || !is_old;
            if !stays {
                forgotten.push(name.clone());
            }
            stays
        });
        forgotten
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

    fn text(&self) -> String {
        let mut entries = Vec::from_iter(&self.entries);
        sort::by(&mut entries, |(one, _), (other, _)| one.cmp(other));
        let mut members = entries
            .into_iter()
            .map(|(name, entry)| (name.as_str(), entry.to_json()));
        let rest = object! {"version": VERSION}.with_all(&self.unknown);
        json::pretty_table("routines", &mut members, &rest)
    }

    pub(crate) fn save(&self, folder: &Folder) -> Result<()> {
        let text = self.text();
        if text.len() > MAX_BYTES {
            refuse!(
                File,
                "cannot write {}: the results are larger than the limit of 1 GiB",
                folder.path().join(FILE).display()
            );
        }
        folder.replace(FILE, text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::Routine;
    use crate::results::failure::Failure;
    use crate::results::outcome::Status;

    /// As many as a registry may list.
    const ROUTINES: usize = 10_000;

    /// The file for one routine with ten such findings, and then a skip with the same output.
    fn stored(output: &str, paths: &[String]) -> String {
        let routine = Routine::for_test("");
        let mut state = State::default();
        for status in [Status::Fail; 10].into_iter().chain([Status::Skipped]) {
            let outcome = Outcome {
                status,
                output: output.into(),
                failure: Failure::of_output(output),
                would_change: paths.to_vec(),
                ..Outcome::default()
            };
            state.entry_mut("a").record(&routine, outcome);
        }
        state.text()
    }

    #[test]
    fn the_most_routines_with_full_four_byte_output_fit_the_file() {
        let output = ("𝄞".repeat(99) + "\n").repeat(40);
        let text = stored(&output, &[]);
        assert!(text.len() * ROUTINES <= MAX_BYTES, "{}", text.len());
        let state = State::parse(text.as_bytes(), "state").unwrap();
        assert_eq!(state.finding("a").unwrap().output, output);
    }

    #[test]
    fn the_file_is_laid_out_as_any_other() {
        for text in [State::default().text(), stored("a\nb", &["c".into()])] {
            assert_eq!(json::parse(text.as_bytes()).unwrap().pretty(), text);
        }
    }

    #[test]
    fn a_file_with_many_small_values_is_read_back() {
        let paths: Vec<_> = (0..100).map(|number| number.to_string()).collect();
        let one = State::parse(stored("a\nb\nc\nd\ne\nf", &paths).as_bytes(), "state").unwrap();
        // Enough to pass the count of values that any file may have.
        let count = 2500;
        let mut state = State::default();
        for number in 0..count {
            *state.entry_mut(&number.to_string()) = one.entries["a"].clone();
        }
        let read = State::parse(state.text().as_bytes(), "state").unwrap();
        assert_eq!((read.damage, read.entries.len()), (Vec::new(), count));
    }
}
