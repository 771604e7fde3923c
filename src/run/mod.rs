//! A run: choose routines under the lock, hand them to supervisors, and record what comes back.

pub mod background;
mod capture;
mod execute;
mod schedule;
mod supervisor;

use crate::error::{Result, refuse};
use crate::registry::{Registry, Routine};
use crate::repo::Project;
use crate::repo::store::Folder;
use crate::results::lock::RunLock;
use crate::results::outcome::Outcome;
use crate::results::state::State;
use crate::time::Time;
use std::time::Duration;

pub use crate::registry::validate::MAX_JOBS;

/// Which routines to run.
#[derive(Debug, Clone)]
pub enum Selection {
    /// Every routine.
    All,
    /// Those that are due.
    Due,
    /// Those marked `ci`.
    Ci,
    /// Those that need a look.
    Failed,
    /// These, in this order.
    Named(Vec<String>),
}

/// How to run them.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// How many at once, in place of the registry's `jobs`.
    pub jobs: Option<usize>,
    /// Start none after this long.
    pub budget: Option<Duration>,
    /// Whether the run has the process to itself, and so may catch its signals, adopt its orphans and blank the
    /// credentials in its environment.
    pub(crate) owns_process: bool,
}

/// What a run tells its caller as it goes.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// These are running, and have been for so long. It comes several times a second.
    Running(&'a [(&'a str, Duration)]),
    /// A routine has a result.
    Finished(&'a Routine, &'a Outcome),
    /// The budget was used up before this routine's turn.
    Left(&'a Routine),
    /// This routine was stopped without a result.
    Interrupted(&'a Routine),
    /// Something that the user should know.
    Warning(&'a str),
}

/// The answer to a request for a run.
pub enum Start<'a> {
    /// No routine is selected.
    Nothing,
    /// Another run holds the lock.
    Busy,
    /// The lock is ours.
    Ready(Run<'a>),
}

/// Selected routines, with the lock that lets them run.
pub struct Run<'a> {
    project: &'a Project,
    registry: &'a Registry,
    pub(crate) folder: Folder,
    pub(super) lock: RunLock,
    state: State,
    selected: Vec<usize>,
}

/// How a run ended.
#[derive(Debug)]
pub struct Ended {
    /// All results, the new ones among them.
    pub state: State,
    /// The signal that interrupted the run.
    pub signal: Option<i32>,
}

impl Selection {
    /// The places in the registry of the routines that this selects.
    pub(crate) fn pick(&self, registry: &Registry, state: &State) -> Result<Vec<usize>> {
        // The clock is read after the state, or another run's fresh stamp would seem to lie in the future.
        let now = Time::now()?;
        let those = |wanted: &dyn Fn(&Routine) -> bool| {
            (0..)
                .zip(&registry.routines)
                .filter(|(_, routine)| wanted(routine))
                .map(|(index, _)| index)
                .collect()
        };
        Ok(match self {
            Selection::All => those(&|_| true),
            Selection::Due => those(&|routine| routine.is_due(state, now)),
            Selection::Ci if !registry.routines.iter().any(|routine| routine.ci) => {
                refuse!(
                    File,
                    "--ci would check nothing: no routine has \"ci\": true; mark one in the registry"
                )
            }
            Selection::Ci => those(&|routine| routine.ci),
            Selection::Failed => {
                // A damaged result may have been a finding.
                let is_lost = |name: &str| !state.damage.is_empty() && state.last(name).is_none();
                those(&|routine| state.finding(&routine.name).is_some() || is_lost(&routine.name))
            }
            Selection::Named(names) => registry.positions(names)?,
        })
    }
}

impl<'a> Run<'a> {
    /// Takes the run lock, waiting for it if `wait` is set, and selects routines from the results as they then are.
    pub fn prepare(
        project: &'a Project,
        registry: &'a Registry,
        selection: &Selection,
        wait: bool,
    ) -> Result<Start<'a>> {
        let folder = project.store.create()?;
        let Some(lock) = RunLock::take(&folder, wait)? else {
            return Ok(Start::Busy);
        };
        let state = State::load(project)?;
        let selected = selection.pick(registry, &state)?;
        Ok(if selected.is_empty() {
            Start::Nothing
        } else {
            Start::Ready(Run {
                project,
                registry,
                folder,
                lock,
                state,
                selected,
            })
        })
    }

    /// The selected routines' names, in the order that they will start.
    pub fn names(&self) -> Vec<&'a str> {
        self.selected
            .iter()
            .map(|index| self.registry.routines[*index].name.as_str())
            .collect()
    }
}
