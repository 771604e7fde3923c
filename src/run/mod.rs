//! A run: take the lock, hand the chosen routines to supervisors, and record what comes back.

pub mod background;
mod capture;
mod execute;
mod files;
mod job;
mod launch;
mod ledger;
mod pool;
pub mod reuse;
mod schedule;
pub mod supervisor;

use crate::error::{Result, refuse};
use crate::registry::{Registry, Routine};
use crate::repo::content::Cache;
use crate::repo::{Folder, Project};
use crate::report::{self, Painter};
use crate::results::lock::{self, Origin, Progress, RunLock};
use crate::results::outcome::Outcome;
use crate::results::standing::{self, Look};
use crate::results::state::State;
use crate::text::visible;
use crate::time::Time;
use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

/// Which routines to run.
#[derive(Debug, Clone)]
pub enum Selection {
    /// Every routine.
    All,
    /// Those that are due. They may take over a result for the same content.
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
}

/// Runs a built-in check with these arguments in this folder, and gives its exit code and output.
pub type BuiltInCheck = fn(&[OsString], &Path) -> (u8, String);

/// Whose process a run is in.
#[derive(Clone, Copy)]
pub enum Host {
    /// Our own program's. The run may catch signals, adopt orphans, blank credentials and start the program again.
    Program,
    /// Another program's, which it leaves as it is.
    Library(BuiltInCheck),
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
#[expect(clippy::large_enum_variant, reason = "there is one for each run")]
pub enum Start<'a> {
    /// No routine is selected.
    Nothing,
    /// Another run holds the lock.
    Busy,
    /// The lock is ours.
    Ready(Run<'a>),
}

/// Routines to run, and on what terms.
#[derive(Debug, Clone)]
pub struct Order {
    /// Places in the registry.
    pub routines: Vec<usize>,
    pub origin: Origin,
    /// Whether they were chosen for being due. One that gets a result before we have the lock is then left out.
    pub is_for_due: bool,
    /// Whether a result for the same content may stand in for a run.
    pub reuses: bool,
}

/// Selected routines, with the lock that lets them run.
pub struct Run<'a> {
    project: &'a Project,
    registry: &'a Registry,
    folder: Folder,
    lock: RunLock,
    state: State,
    order: Order,
}

/// How a run ended.
#[derive(Debug)]
pub struct Ended {
    /// All results, the new ones among them.
    pub state: State,
    /// The signal that interrupted the run.
    pub signal: Option<i32>,
    /// The text of `summary.md`.
    pub(crate) summary: String,
}

impl Host {
    fn is_program(self) -> bool {
        matches!(self, Host::Program)
    }
}

impl Selection {
    /// The order for a run by hand.
    pub(crate) fn order(
        &self,
        project: &Project,
        registry: &Registry,
        state: &State,
        now: Time,
    ) -> Result<Order> {
        let those = |is_wanted: &dyn Fn(usize, &Routine) -> bool| {
            (0..registry.routines.len())
                .filter(|index| is_wanted(*index, &registry.routines[*index]))
                .collect()
        };
        let routines = match self {
            Selection::All => those(&|_, _| true),
            Selection::Due => {
                let look = Look::take(
                    project,
                    &standing::scopes(registry, state),
                    standing::PATIENCE,
                    Cache::Update,
                );
                let standings = look.standings(project, registry, state, now);
                those(&|index, _| standings[index].due.is_some())
            }
            Selection::Ci if !registry.routines.iter().any(|routine| routine.ci) => {
                refuse!(
                    Usage,
                    "--ci would check nothing: no routine has \"ci\": true; mark one in the registry"
                )
            }
            Selection::Ci => those(&|_, routine| routine.ci),
            Selection::Failed => {
                // A damaged result may have been a finding.
                let is_lost = |name: &str| !state.damage.is_empty() && state.last(name).is_none();
                those(&|_, routine| {
                    state.finding(&routine.name).is_some() || is_lost(&routine.name)
                })
            }
            Selection::Named(names) => registry.positions(names)?,
        };
        let is_for_due = matches!(self, Selection::Due);
        Ok(Order {
            routines,
            origin: Origin::Hand,
            is_for_due,
            reuses: is_for_due,
        })
    }
}

impl<'a> Run<'a> {
    /// Selects routines and takes the run lock. With `wait`, it waits for the lock, and a hook's run gives way.
    pub fn prepare(
        project: &'a Project,
        registry: &'a Registry,
        selection: &Selection,
        wait: bool,
    ) -> Result<Start<'a>> {
        let seen = State::load(project)?;
        let order = selection.order(project, registry, &seen, Time::now()?)?;
        Run::take(project, registry, order, Cow::Owned(seen), wait)
    }

    /// Takes the lock for an `order` that was drawn up from the results `seen`. An empty one writes nothing.
    pub(crate) fn take(
        project: &'a Project,
        registry: &'a Registry,
        mut order: Order,
        seen: Cow<State>,
        wait: bool,
    ) -> Result<Start<'a>> {
        if order.routines.is_empty() {
            return Ok(Start::Nothing);
        }
        let folder = project.store.create()?;
        let lock = if wait {
            RunLock::take(&folder)?
        } else if order.origin == Origin::Hook && lock::is_awaited(&folder) {
            return Ok(Start::Busy);
        } else if let Some(lock) = RunLock::try_take(&folder)? {
            lock
        } else {
            return Ok(Start::Busy);
        };
        let newer = seen.newer(project)?;
        if order.is_for_due
            && let Some(newer) = &newer
        {
            order
                .routines
                .retain(|index| !newer.has_newer_result(&seen, &registry.routines[*index].name));
        }
        let mut state = newer.unwrap_or_else(|| seen.into_owned());
        if order.routines.is_empty() {
            return Ok(Start::Nothing);
        }
        if let Some(killed) = lock.broken_run.as_ref().filter(|run| run.error.is_none()) {
            for name in &killed.routines {
                let entry = state.entry_mut(name);
                entry.deaths = entry.deaths.saturating_add(1);
            }
        }
        lock.clear();
        Ok(Start::Ready(Run {
            project,
            registry,
            folder,
            lock,
            state,
            order,
        }))
    }

    /// The selected routines' names, in the order that they will start.
    pub fn names(&self) -> Vec<&'a str> {
        let routines = &self.registry.routines;
        self.order
            .routines
            .iter()
            .map(|index| routines[*index].name.as_str())
            .collect()
    }

    pub(crate) fn opening_line(&self) -> String {
        let names = self.names();
        format!("routines: running {}: {}", names.len(), names.join(", "))
    }

    /// The progress of this run while it is about to start.
    fn first_progress(&self) -> Progress {
        Progress {
            process: std::process::id(),
            origin: self.order.origin,
            routines: self.names().into_iter().take(1).map(String::from).collect(),
            is_starting: true,
            ..Progress::default()
        }
    }
}

impl Event<'_> {
    /// The line that a run prints for it.
    pub(crate) fn line(&self, options: &Options, paint: Painter) -> Option<String> {
        Some(match self {
            Event::Running(_) => return None,
            Event::Finished(routine, outcome) => report::result_line(&routine.name, outcome, paint),
            Event::Left(routine) => {
                let budget = options.budget.unwrap_or_default().as_secs_f64();
                format!(
                    "  {:22} left for next time (the {budget} s budget is used)",
                    routine.name
                )
            }
            Event::Interrupted(routine) => {
                format!("  {:22} interrupted; no result was recorded", routine.name)
            }
            Event::Warning(warning) => format!(
                "routines: {}",
                visible(warning).replace('\n', "\nroutines: ")
            ),
        })
    }
}

/// Why writes cannot be watched in this project, if they cannot. It tries a real one.
pub fn confinement_obstacle(project: &Project) -> Option<String> {
    execute::start_watch(project.root(), project.store.path()).err()
}
