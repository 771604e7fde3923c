//! Which content a routine saw, and whether it changed under it.
//!
//! The look after one routine serves as the look before the next. A routine without `inputs` costs no look unless it
//! has a finding.

use crate::registry::{Registry, Routine};
use crate::repo::Project;
use crate::repo::content::Cache;
use crate::repo::patterns::Inputs;
use crate::results::outcome::Outcome;
use crate::results::standing::{self, Look};
use crate::results::state::State;
use crate::text::name_list;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

/// An older look is not taken for the present.
const MAX_AGE: Duration = Duration::from_millis(50);
const MAX_CHANGED_PATHS: usize = 20;

pub struct Files<'a> {
    project: &'a Project,
    registry: &'a Registry,
    latest: Option<(Instant, Rc<Look>)>,
}

/// The files as a routine started.
pub struct Before {
    look: Option<Rc<Look>>,
    started: SystemTime,
    /// Whether its writes should have been watched, but cannot be.
    is_unwatched: bool,
}

impl<'a> Files<'a> {
    pub fn new(project: &'a Project, registry: &'a Registry) -> Files<'a> {
        Files {
            project,
            registry,
            latest: None,
        }
    }

    /// The files now, for every routine's scope and for `also`.
    pub fn now(&mut self, state: &State, also: &[&Inputs]) -> Rc<Look> {
        let mut scopes = standing::scopes(self.registry, state);
        scopes.extend(also);
        if let Some((taken, look)) = &self.latest
            && taken.elapsed() < MAX_AGE
            && scopes.iter().all(|scope| look.covers(scope))
        {
            return look.clone();
        }
        self.latest = None;
        let look = Rc::new(Look::take(
            self.project,
            &scopes,
            standing::PATIENCE,
            Cache::Update,
        ));
        self.latest = Some((Instant::now(), look.clone()));
        look
    }

    /// For after we have touched a file, so that the next routine does not start from a look that lacks that.
    pub fn forget(&mut self) {
        self.latest = None;
    }

    pub fn before(&mut self, routine: &Routine, state: &State, is_unwatched: bool) -> Before {
        // A result that has flipped may flip again, which can only be told if a pass has its content too.
        let may_flip = state
            .entry(&routine.name)
            .is_some_and(|entry| entry.finding().is_some() || entry.flips > 0);
        let scopes = scopes(routine, may_flip, is_unwatched);
        let look = (!scopes.is_empty()).then(|| self.now(state, &scopes));
        Before {
            look,
            started: SystemTime::now(),
            is_unwatched,
        }
    }

    /// Gives `outcome` the content that it saw, and the inputs that changed meanwhile.
    pub fn stamp(
        &mut self,
        routine: &Routine,
        state: &State,
        before: &Before,
        outcome: &mut Outcome,
    ) {
        self.forget();
        let files_matter = outcome.status.needs_a_look() || before.look.is_some();
        let scopes = scopes(routine, files_matter, before.is_unwatched);
        if scopes.is_empty() {
            return;
        }
        let look = self.now(state, &scopes);
        let Some(after) = &look.snapshot else {
            return;
        };
        let earlier = before.look.as_ref().and_then(|look| look.snapshot.as_ref());
        if before.is_unwatched
            && let Some(earlier) = earlier
        {
            let changed = after.changed_since(earlier, &routine.all_files);
            if !changed.is_empty() {
                outcome.add_note(&format!(
                    "changed while it ran unwatched: {}",
                    name_list(&changed, 160)
                ));
            }
        }
        let Some(scope) = routine.scope(files_matter) else {
            return;
        };
        let mut changed = earlier
            .map(|earlier| after.changed_since(earlier, scope))
            .unwrap_or_default();
        if changed.is_empty() {
            // An edit and its undo leave the content as it was, but the routine may have seen what lay between.
            changed = after.touched_since(before.started, earlier, scope);
            // When it happens in each run, it is the routine that touches them. A watched one cannot.
            if earlier.is_some()
                && outcome.confined == Some(false)
                && changed_last_time(routine, state, &changed)
            {
                changed.clear();
            }
        }
        changed.truncate(MAX_CHANGED_PATHS);
        outcome.changed_during = changed;
        outcome.content = look.digest(scope).map(String::from);
    }
}

/// Whether each of `paths` also changed during the routine's last run.
fn changed_last_time(routine: &Routine, state: &State, paths: &[String]) -> bool {
    state
        .last(&routine.name)
        .is_some_and(|last| paths.iter().all(|path| last.changed_during.contains(path)))
}

fn scopes(routine: &Routine, has_finding: bool, is_unwatched: bool) -> Vec<&Inputs> {
    let all_files = is_unwatched.then_some(&routine.all_files);
    routine
        .scope(has_finding)
        .into_iter()
        .chain(all_files)
        .collect()
}
