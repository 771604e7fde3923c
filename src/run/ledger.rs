//! Records a run's results, and saves them soon after they come.

use super::Event;
use super::reuse::Reuse;
use crate::error::Result;
use crate::registry::{Registry, Routine};
use crate::repo::{Folder, Project};
use crate::report::summary;
use crate::results::outcome::Outcome;
use crate::results::state::{self, State};
use crate::results::{lock, log, snooze};
use crate::sandbox;
use crate::time::Time;
use std::time::{Duration, Instant};

/// How long a result waits for others to share its save.
const SAVE_DELAY: Duration = Duration::from_millis(150);

pub struct Ledger<'a> {
    project: &'a Project,
    folder: &'a Folder,
    pub state: State,
    pub reuse: Reuse<'a>,
    pub tell: &'a mut dyn FnMut(Event),
    /// The routines whose results are not on the disk yet.
    pub unsaved: Vec<String>,
    save_at: Option<Instant>,
    save_delay: Duration,
}

impl<'a> Ledger<'a> {
    pub fn new(
        project: &'a Project,
        folder: &'a Folder,
        state: State,
        tell: &'a mut dyn FnMut(Event),
    ) -> Ledger<'a> {
        let reuse = Reuse::new(project);
        Ledger {
            project,
            folder,
            state,
            reuse,
            tell,
            unsaved: Vec::new(),
            save_at: None,
            save_delay: SAVE_DELAY,
        }
    }

    /// Keeps a copy of a damaged state, and clears away what is no longer needed.
    pub fn tidy(&mut self, registry: &Registry, now: Time) -> Result<()> {
        if !self.state.damage.is_empty() {
            let copy = self
                .project
                .show(&self.folder.path().join(State::keep_copy(self.folder)?));
            let damage = std::mem::take(&mut self.state.damage).join("\n");
            (self.tell)(Event::Warning(&format!(
                "{damage}\nthe damaged file is kept as {copy}"
            )));
        }
        for name in self.state.prune(registry, now) {
            log::remove(self.folder, &name);
        }
        sandbox::prune_removed(self.folder);
        self.folder
            .remove_leftovers(&[state::FILE, summary::FILE, lock::NOTICE]);
        Ok(())
    }

    /// `output` is all that was kept of the routine's output.
    pub fn record(&mut self, routine: &Routine, mut outcome: Outcome, output: &str) {
        let name = &routine.name;
        outcome.has_log =
            outcome.output.len() < output.len() && log::write(self.folder, name, output).is_ok();
        if !outcome.has_log && self.state.last(name).is_some_and(|last| last.has_log) {
            log::remove(self.folder, name);
        }
        self.reuse.publish(routine, &outcome);
        let entry = self.state.entry_mut(name);
        snooze::end_if_overtaken(self.project, name, entry, &outcome);
        entry.record(routine, outcome);
        if let Some(recorded) = &entry.last {
            (self.tell)(Event::Finished(routine, recorded));
        }
        self.unsaved.push(name.clone());
        self.save_at.get_or_insert(Instant::now() + self.save_delay);
    }

    /// Saves if a result has waited long enough. If that fails, the save at the end says why.
    pub fn save_if_due(&mut self) {
        if self.save_at.is_some_and(|due| Instant::now() >= due) {
            let _ = self.save();
        }
    }

    pub fn save(&mut self) -> Result<()> {
        let began = Instant::now();
        self.save_at = None;
        self.state.save(self.folder)?;
        self.unsaved.clear();
        // A huge state is saved less often, to keep the run's time linear.
        self.save_delay = SAVE_DELAY.max(began.elapsed() * 4);
        Ok(())
    }
}
