//! What a hook does with the routines: reading where they stand, starting a detached run, and waiting for it.

use super::plan::{self, Moment};
use crate::cron::registered::RegistryPrompt;
use crate::error::{Error, Result};
use crate::registry::Registry;
use crate::repo::content::Cache;
use crate::repo::holds::{self, Hold};
use crate::repo::{Project, git};
use crate::report::overview::{Overview, Row};
use crate::results::lock::{self, Activity, Origin, Progress};
use crate::results::standing::{self, Look};
use crate::results::state::{self, State};
use crate::run::reuse::Reuse;
use crate::run::{Options, Order, Run, Start, background};
use crate::sort;
use crate::time::Time;
use std::borrow::Cow;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

/// How long a hook may look at the files. A look that runs out keeps what it has read, so the next gets further.
const LOOK_PATIENCE: Duration = Duration::from_millis(1500);
const SHORTEST_NAP: Duration = Duration::from_micros(500);
const LONGEST_NAP: Duration = Duration::from_millis(10);

pub struct Checks<'a> {
    project: &'a Project,
    registry: Registry,
    state: State,
    look: Look,
    activity: Activity,
    now: Time,
    /// What went wrong in starting a run, or kept one from starting.
    pub problems: Vec<String>,
    /// The hold that kept a run from starting.
    pub hold: Option<Hold>,
}

/// Routines that a hook wants to run.
pub struct Wanted {
    pub origin: Origin,
    /// Places in the registry, each with the seconds that it is expected to take.
    pub routines: Vec<(usize, f64)>,
    /// How long to wait for those that may finish in that time.
    pub patience: Duration,
}

impl Wanted {
    fn order(&self) -> Order {
        Order {
            routines: self.routines.iter().map(|(index, _)| *index).collect(),
            origin: self.origin,
            is_for_due: true,
            reuses: true,
        }
    }

    /// Whether a routine that takes so long may finish while the hook waits.
    fn is_quick(&self, seconds: f64) -> bool {
        seconds <= self.patience.as_secs_f64()
    }

    fn is_any_quick(&self) -> bool {
        self.routines
            .iter()
            .any(|(_, seconds)| self.is_quick(*seconds))
    }
}

impl<'a> Checks<'a> {
    /// `None` if the project has no registry.
    pub fn load(project: &'a Project, now: Time) -> Result<Option<Checks<'a>>> {
        let Some(registry) = Registry::load_if_present(project)? else {
            return Ok(None);
        };
        // Before the state, so that a run which ends meanwhile is not taken for one that left no result.
        let activity = Activity::of(project);
        let state = State::load(project)?;
        let look = look(project, &registry, &state);
        Ok(Some(Checks {
            project,
            registry,
            state,
            look,
            activity,
            now,
            problems: Vec::new(),
            hold: None,
        }))
    }

    pub fn prompts(&self) -> &[RegistryPrompt] {
        &self.registry.prompts
    }

    pub fn overview(&self) -> Overview<'_> {
        Overview::new(
            self.project,
            &self.registry,
            &self.state,
            &self.look,
            self.activity.clone(),
            self.now,
        )
    }

    /// Starts what is due at this moment. `false` if something is, but could not be started.
    pub fn start_due(&mut self, moment: Moment, patience: Duration) -> bool {
        let overview = self.overview();
        let was_lost = |row: &Row| match &overview.activity {
            Activity::Broken(run) => run.routines.iter().any(|name| name == row.name()),
            _ => false,
        };
        let reuse = Reuse::new(self.project);
        let mut routines = Vec::new();
        for (index, row) in overview.rows.iter().enumerate() {
            if !was_lost(row) && self.is_undone(row, &reuse) {
                routines.push((index, 0.0));
            } else if plan::should_start(row, moment, was_lost(row), self.now) {
                routines.push((index, plan::last_duration(row)));
            }
        }
        self.run(Wanted {
            origin: Origin::Hook,
            routines,
            patience,
        })
    }

    /// Whether the files are back as they were for an earlier pass. Taking that over runs nothing, so it needs no rest.
    fn is_undone(&self, row: &Row, reuse: &Reuse) -> bool {
        let finding = row.finding().filter(|_| row.is_outdated());
        finding.is_some_and(|last| reuse.has_result(row.routine, last, &self.look, self.now))
    }

    /// Starts them detached, and takes in the results that come in time. `false` if they could not be started.
    pub fn run(&mut self, mut wanted: Wanted) -> bool {
        if wanted.routines.is_empty() {
            return true;
        }
        if let Some(operation) = git::operation_in_progress(self.project.root()) {
            self.note_problem(format!(
                "no check starts until the {operation} in progress has ended"
            ));
            return false;
        }
        self.hold = holds::check(self.project);
        if self.hold.is_some() {
            return false;
        }
        let earlier_problem = self.activity.problem();
        // Quick results should not wait behind a slow routine.
        sort::by(&mut wanted.routines, |(_, one), (_, other)| {
            one.total_cmp(other)
        });
        let started = self.start_and_wait(&wanted);
        let refreshed = self.refresh();
        let is_started = started == Ok(true);
        // Starting a run wipes the traces of the one before.
        if is_started && let Some(problem) = earlier_problem {
            self.note_problem(problem);
        }
        if let Err(error) = started {
            self.note_error(&error);
        }
        if let Err(error) = refreshed {
            self.note_error(&error);
        }
        is_started
    }

    fn note_error(&mut self, error: &Error) {
        // Where the failed run could leave a record, the overview has this problem already.
        let is_on_record =
            matches!(&self.activity, Activity::Broken(run) if run.error == Some(error.to_string()));
        if !is_on_record {
            self.note_problem(format!("checks cannot run: {error}"));
        }
    }

    fn note_problem(&mut self, problem: String) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    /// Tries to start a run, and waits while that may pay. `false` if another run kept the lock all the while.
    fn start_and_wait(&self, wanted: &Wanted) -> Result<bool> {
        let began = Instant::now();
        let mut is_started = false;
        // The request stands for as long as this holds it.
        let mut request_to_give_way = None;
        let mut results = Results::default();
        loop {
            if !is_started {
                match Run::take(
                    self.project,
                    &self.registry,
                    wanted.order(),
                    Cow::Borrowed(&self.state),
                    false,
                )? {
                    Start::Busy => {}
                    // Another run has given the results.
                    Start::Nothing => is_started = true,
                    Start::Ready(run) => {
                        // Withdrawn first, or our own run would give way to it too.
                        request_to_give_way = None;
                        let title = format!("run --due, for a {}", wanted.origin.name());
                        background::start(run, &Options::default(), &title, self.now)?;
                        is_started = true;
                    }
                }
            }
            let is_gate_kept_out = !is_started && wanted.origin == Origin::Gate;
            let is_worth_waiting = match Activity::of(self.project) {
                // A hook's run gives way at once, so even a slow gate can start.
                Activity::Running(run) if is_gate_kept_out && run.origin == Origin::Hook => {
                    if request_to_give_way.is_none() {
                        request_to_give_way = lock::ask_to_give_way(&self.project.store.create()?);
                    }
                    true
                }
                Activity::Running(_) if is_gate_kept_out => wanted.is_any_quick(),
                Activity::Running(run) => {
                    run.is_starting || self.may_finish(wanted, &run, results.latest(self.project)?)
                }
                Activity::Stalled(_) => false,
                Activity::Idle | Activity::Broken(_) => !is_started,
            };
            if !is_worth_waiting || began.elapsed() >= wanted.patience {
                return Ok(is_started);
            }
            std::thread::sleep((began.elapsed() / 10).clamp(SHORTEST_NAP, LONGEST_NAP));
        }
    }

    /// Whether `run` may yet give a wanted result in time, or has given them all and is about to end.
    fn may_finish(&self, wanted: &Wanted, run: &Progress, latest: &State) -> bool {
        let mut is_any_pending = false;
        let mut is_quick_one_pending = false;
        let mut slow_running = 0;
        for (index, seconds) in &wanted.routines {
            let name = &self.registry.routines[*index].name;
            if latest.has_newer_result(&self.state, name) {
                continue;
            }
            is_any_pending = true;
            if wanted.is_quick(*seconds) {
                is_quick_one_pending = true;
            } else if run.routines.contains(name) {
                slow_running += 1;
            }
        }
        if !is_any_pending {
            return run
                .routines
                .iter()
                .all(|name| latest.has_newer_result(&self.state, name));
        }
        // Once slow routines fill every job, a quick result can only come if it is there already, waiting to be saved.
        is_quick_one_pending && (slow_running < self.registry.jobs || run.has_unsaved)
    }

    /// Takes in what has happened since the load. The files are looked at again only for a new result.
    fn refresh(&mut self) -> Result<()> {
        self.activity = Activity::of(self.project);
        let Some(mut state) = self.state.newer(self.project)? else {
            return Ok(());
        };
        if self
            .registry
            .routines
            .iter()
            .any(|routine| state.has_newer_result(&self.state, &routine.name))
        {
            self.look = look(self.project, &self.registry, &state);
            self.now = Time::now()?;
        }
        // The run has put a damaged file aside, which the agent must still hear of.
        state.damage = std::mem::take(&mut self.state.damage);
        self.state = state;
        Ok(())
    }
}

fn look(project: &Project, registry: &Registry, state: &State) -> Look {
    Look::take(
        project,
        &standing::scopes(registry, state),
        LOOK_PATIENCE,
        Cache::Update,
    )
}

/// The results of a run in progress. They are read again only when their file has been replaced.
#[derive(Default)]
struct Results {
    state: State,
    version: Option<(u64, i64, u64)>,
}

impl Results {
    fn latest(&mut self, project: &Project) -> Result<&State> {
        let about = project.store.path().join(state::FILE).metadata().ok();
        let version = about.map(|about| (about.ino(), about.mtime_nsec(), about.size()));
        if version != self.version {
            self.state = State::load(project)?;
            self.version = version;
        }
        Ok(&self.state)
    }
}
