//! A hook's hold on the routines: reading where they stand, starting a detached run, and waiting for it.

use super::plan::{self, Moment};
use crate::cron::registered::RegistryPrompt;
use crate::error::Result;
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
        // Starting a run wipes the traces of the one before.
        if let Some(problem) = earlier_problem.filter(|_| started == Ok(true)) {
            self.note_problem(problem);
        }
        for error in [started.as_ref().err(), refreshed.as_ref().err()]
            .into_iter()
            .flatten()
        {
            // Where the failed run could leave a record, the overview has this problem already.
            if !matches!(&self.activity, Activity::Broken(run) if run.error == Some(error.to_string()))
            {
                self.note_problem(format!("checks cannot run: {error}"));
            }
        }
        started == Ok(true)
    }

    fn note_problem(&mut self, problem: String) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    fn start_and_wait(&self, wanted: &Wanted) -> Result<bool> {
        let began = Instant::now();
        let mut is_started = false;
        let mut request_to_give_way = None;
        let mut results = Results::default();
        loop {
            if !is_started {
                let order = Order {
                    routines: wanted.routines.iter().map(|(index, _)| *index).collect(),
                    origin: wanted.origin,
                    is_for_due: true,
                    reuses: true,
                };
                let start = Run::take(self.project, &self.registry, order, &self.state, false)?;
                is_started = !matches!(start, Start::Busy);
                if let Start::Ready(run) = start {
                    // Our own run would give way to it too.
                    request_to_give_way = None;
                    let title = format!("run --due, for a {}", wanted.origin.name());
                    background::start(run, &Options::default(), &title, self.now)?;
                }
            }
            let activity = Activity::of(self.project);
            let is_worth_waiting = match &activity {
                Activity::Running(run) if !is_started && wanted.origin == Origin::Gate => {
                    if run.origin == Origin::Hook && request_to_give_way.is_none() {
                        request_to_give_way = lock::ask_to_give_way(&self.project.store.create()?);
                    }
                    let patience = wanted.patience.as_secs_f64();
                    let is_any_quick = wanted
                        .routines
                        .iter()
                        .any(|(_, seconds)| *seconds <= patience);
                    // A hook's run gives way at once, so even a slow gate can start.
                    run.origin == Origin::Hook || is_any_quick
                }
                Activity::Running(run) => {
                    run.is_starting || self.may_finish(wanted, run, results.latest(self.project)?)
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
        let is_quick = |seconds: f64| seconds <= wanted.patience.as_secs_f64();
        let mut is_any_pending = false;
        let mut is_any_quick = false;
        let mut slow_running = 0;
        for (index, seconds) in &wanted.routines {
            let name = &self.registry.routines[*index].name;
            if !latest.has_newer_result(&self.state, name) {
                is_any_pending = true;
                is_any_quick |= is_quick(*seconds);
                slow_running += usize::from(!is_quick(*seconds) && run.routines.contains(name));
            }
        }
        let has_ended = run
            .routines
            .iter()
            .all(|name| latest.has_newer_result(&self.state, name));
        (is_any_quick && (slow_running < self.registry.jobs || run.has_unsaved))
            || (!is_any_pending && has_ended)
    }

    /// Takes in what has happened since the load. The files are looked at again only for a new result.
    fn refresh(&mut self) -> Result<()> {
        self.activity = Activity::of(self.project);
        let mut state = State::load(self.project)?;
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
