//! Where each routine stands now. One look at the files serves all of them, and none is taken if no file matters.

use super::due::{self, Due, Present};
use super::state::State;
use crate::registry::{Registry, Routine};
use crate::repo::Project;
use crate::repo::content::{Cache, Snapshot, Unknown};
use crate::repo::patterns::Inputs;
use crate::time::Time;
use std::time::Duration;

/// How long a command may look at the files.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// The files at one moment, as far as some scopes cover them.
pub struct Look {
    /// Each scope with its digest, if the files are known.
    scopes: Vec<(Inputs, Option<String>)>,
    pub snapshot: Option<Snapshot>,
    /// Why the files are not known.
    pub unknown: Option<Unknown>,
}

#[derive(Debug, Clone, Default)]
pub struct Standing {
    pub due: Option<Due>,
    /// Whether its result is true of the files as they are. `None` if files do not matter, or are unknown.
    pub is_current: Option<bool>,
    /// The digest of the files in its scope.
    pub content: Option<String>,
}

/// The files that matter to each routine, given its result.
pub fn scopes<'a>(registry: &'a Registry, state: &State) -> Vec<&'a Inputs> {
    registry
        .routines
        .iter()
        .filter_map(|routine| scope(routine, state))
        .collect()
}

pub fn scope<'a>(routine: &'a Routine, state: &State) -> Option<&'a Inputs> {
    routine.scope(state.finding(&routine.name).is_some())
}

pub fn missing_paths<'a>(routine: &'a Routine, project: &Project) -> Vec<&'a String> {
    routine
        .requires
        .iter()
        .filter(|path| !project.root().join(path).exists())
        .collect()
}

impl Look {
    pub fn take(project: &Project, scopes: &[&Inputs], patience: Duration, cache: Cache) -> Look {
        let mut distinct: Vec<&Inputs> = Vec::new();
        for scope in scopes {
            if !distinct.contains(scope) {
                distinct.push(scope);
            }
        }
        let mut look = Look {
            scopes: Vec::new(),
            snapshot: None,
            unknown: None,
        };
        if !distinct.is_empty() {
            match Snapshot::take(project, &distinct, patience, cache) {
                Ok(snapshot) => look.snapshot = Some(snapshot),
                Err(unknown) => look.unknown = Some(unknown),
            }
        }
        for scope in distinct {
            let digest = look
                .snapshot
                .as_ref()
                .map(|snapshot| snapshot.digest(scope));
            look.scopes.push((scope.clone(), digest));
        }
        look
    }

    /// The look of a command that only reads.
    pub fn for_reading(project: &Project, registry: &Registry, state: &State) -> Look {
        Look::take(project, &scopes(registry, state), PATIENCE, Cache::Read)
    }

    pub fn covers(&self, scope: &Inputs) -> bool {
        self.scopes.iter().any(|(covered, _)| covered == scope)
    }

    pub fn digest(&self, scope: &Inputs) -> Option<&str> {
        let (_, digest) = self.scopes.iter().find(|(covered, _)| covered == scope)?;
        digest.as_deref()
    }

    /// In the registry's order.
    pub fn standings(
        &self,
        project: &Project,
        registry: &Registry,
        state: &State,
        now: Time,
    ) -> Vec<Standing> {
        let mut standings = Vec::new();
        for routine in &registry.routines {
            let entry = state.entry(&routine.name);
            let content = scope(routine, state).and_then(|scope| self.digest(scope));
            let lacked_a_path = state
                .last(&routine.name)
                .is_some_and(|last| last.lacked_a_path());
            let has_required_paths = lacked_a_path && missing_paths(routine, project).is_empty();
            standings.push(Standing {
                due: due::due(
                    routine,
                    entry,
                    Present {
                        now,
                        content,
                        has_required_paths,
                    },
                ),
                is_current: entry.and_then(|entry| due::is_current(routine, entry, content)),
                content: content.map(String::from),
            });
        }
        standings
    }
}
