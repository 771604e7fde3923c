//! The run's loop: keep the supervisors busy, and save results soon after they come.

use super::execute::Setting;
use super::supervisor::Supervisor;
use super::{Ended, Event, MAX_JOBS, Options, Run};
use crate::error::{Context, Result, refuse};
use crate::report;
use crate::report::overview::Overview;
use crate::results::lock::Notice;
use crate::results::log;
use crate::results::state::State;
use crate::sandbox::confine;
use crate::sandbox::credentials::Credentials;
use crate::sandbox::scratch::Scratch;
use crate::sandbox::variables;
use crate::sys::signals::Signals;
use crate::sys::streams::wait_readable;
use crate::sys::{become_reaper, process, tree};
use crate::time::Time;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

/// How long a result waits for others to share its save.
const SAVE_DELAY: Duration = Duration::from_millis(150);
const TICK: Duration = Duration::from_millis(100);

/// A routine that a supervisor is running.
#[derive(Clone, Copy)]
struct Job {
    index: usize,
    started: Time,
    began: Instant,
}

struct Slot {
    supervisor: Supervisor,
    job: Option<Job>,
}

impl Run<'_> {
    /// Runs the selected routines and records their results. Each supervisor is a fork of the calling process, so no
    /// other thread may change the environment meanwhile.
    pub fn execute(mut self, options: &Options, tell: &mut dyn FnMut(Event)) -> Result<Ended> {
        let mut state = std::mem::take(&mut self.state);
        let signals = options
            .owns_process
            .then(|| Signals::catch(false))
            .transpose()
            .to("catch signals")?;
        let now = Time::now()?;
        let _notice = Notice::post(&self.folder, now);
        self.tidy(&mut state, now, tell)?;
        let (scratch, setting) = self.set_up(options, tell)?;
        let mut schedule = Schedule {
            run: &self,
            options,
            setting,
            scratch: &scratch,
            state,
            slots: Vec::new(),
            tell,
        };
        let scheduled = schedule.run_all(signals.as_ref());
        // The supervisors clean up while we save.
        schedule
            .slots
            .iter()
            .for_each(|slot| slot.supervisor.dismiss());
        let saved = self
            .check_lock()
            .and_then(|()| self.save_with_summary(&schedule.state));
        schedule.wind_up(scheduled.is_err());
        saved.and(scheduled)?;
        Ok(Ended {
            state: schedule.state,
            signal: signals.and_then(|signals| signals.stop_request()),
        })
    }

    fn check_lock(&self) -> Result<()> {
        if !self.lock.still_excludes() {
            refuse!(
                File,
                "the state folder was removed during the run, so the run stopped; run again"
            );
        }
        Ok(())
    }

    fn save_with_summary(&self, state: &State) -> Result<()> {
        state.save(&self.folder)?;
        let summary = report::summary(&Overview::new(self.project, self.registry, state, None)?);
        self.folder.replace(report::SUMMARY, summary.as_bytes())
    }

    fn tidy(&self, state: &mut State, now: Time, tell: &mut dyn FnMut(Event)) -> Result<()> {
        if !state.damage.is_empty() {
            let copy = self
                .project
                .show(&self.folder.path().join(State::keep_copy(&self.folder)?));
            let warning = format!(
                "{}\nthe damaged file is kept as {copy}",
                std::mem::take(&mut state.damage).join("\n")
            );
            tell(Event::Warning(&warning));
        }
        state
            .prune(self.registry, now)
            .iter()
            .for_each(|name| log::remove(&self.folder, name));
        Ok(())
    }

    fn set_up(
        &self,
        options: &Options,
        tell: &mut dyn FnMut(Event),
    ) -> Result<(Scratch, Setting<'_>)> {
        let root = self.project.root();
        let wants_sandbox = self
            .selected
            .iter()
            .any(|index| self.registry.routines[*index].confine);
        let planned = if wants_sandbox {
            confine::plan(root, &self.folder)
        } else {
            Err(String::new())
        };
        if let (Err(obstacle), true) = (&planned, wants_sandbox) {
            tell(Event::Warning(&format!(
                "routines run unconfined: {obstacle}"
            )));
        }
        let credentials = Credentials::among(std::env::vars_os());
        if options.owns_process {
            become_reaper();
            credentials
                .names
                .iter()
                .for_each(|name| process::erase_variable(name));
        }
        let scratch = Scratch::for_run(root, &self.folder)?;
        let confinement = planned.map(|planned| planned.finish(root, &self.folder, scratch.path()));
        let inherited = variables::inherited(&credentials);
        Ok((
            scratch,
            Setting {
                root,
                state: &self.folder,
                credentials,
                inherited,
                confinement,
            },
        ))
    }
}

struct Schedule<'a> {
    run: &'a Run<'a>,
    options: &'a Options,
    setting: Setting<'a>,
    scratch: &'a Scratch,
    state: State,
    slots: Vec<Slot>,
    tell: &'a mut dyn FnMut(Event),
}

impl Schedule<'_> {
    fn run_all(&mut self, signals: Option<&Signals>) -> Result<()> {
        let (began, routines) = (Instant::now(), &self.run.registry.routines);
        let mut waiting = self.run.selected.iter().copied().peekable();
        let (mut save_at, mut save_delay) = (None, SAVE_DELAY);
        let may_go_on = || signals.is_none_or(|signals| signals.stop_request().is_none());
        while may_go_on() {
            self.run.check_lock()?;
            while let Some(index) = waiting.next_if(|index| self.has_room_for(*index)) {
                match self.options.budget {
                    Some(budget) if began.elapsed() >= budget => {
                        (self.tell)(Event::Left(&routines[index]))
                    }
                    _ => self.start(index)?,
                }
            }
            let running: Vec<_> = self
                .jobs()
                .map(|job| (routines[job.index].name.as_str(), job.began.elapsed()))
                .collect();
            if running.is_empty() {
                break;
            }
            self.run
                .lock
                .show_running(&running.iter().map(|(name, _)| *name).collect::<Vec<_>>());
            (self.tell)(Event::Running(&running));
            if let Some(due) = save_at.take_if(|due| Instant::now() >= *due) {
                // If this fails, the save at the end says why. A huge state is saved less often, to keep time linear.
                let _ = self.state.save(&self.run.folder);
                save_delay = SAVE_DELAY.max(due.elapsed() * 4);
            }
            let limit = save_at.map_or(TICK, |due: Instant| {
                TICK.min(due.saturating_duration_since(Instant::now()))
            });
            let sources: Vec<_> = self
                .slots
                .iter()
                .map(|slot| Some(slot.supervisor.as_fd()))
                .chain([signals.map(AsFd::as_fd)])
                .collect();
            let ready = wait_readable(&sources, Some(limit));
            for number in (0..self.slots.len()).filter(|number| ready[*number]) {
                if may_go_on() {
                    self.collect(number)?;
                    save_at.get_or_insert(Instant::now() + save_delay);
                }
            }
        }
        Ok(())
    }

    fn jobs(&self) -> impl Iterator<Item = Job> {
        self.slots.iter().filter_map(|slot| slot.job)
    }

    /// A routine that was named twice does not run beside itself.
    fn has_room_for(&self, index: usize) -> bool {
        let most = self
            .options
            .jobs
            .unwrap_or(self.run.registry.jobs)
            .clamp(1, MAX_JOBS);
        self.jobs().count() < most && self.jobs().all(|job| job.index != index)
    }

    fn start(&mut self, index: usize) -> Result<()> {
        let number = self
            .slots
            .iter()
            .position(|slot| slot.job.is_none())
            .unwrap_or(self.slots.len());
        if number == self.slots.len() {
            let supervisor = Supervisor::start(
                self.run.registry,
                &self.setting,
                self.run.lock.descriptor(),
                self.scratch,
                number,
            );
            self.slots.push(Slot {
                supervisor: supervisor.to("start a supervisor")?,
                job: None,
            });
        }
        self.slots[number].job = Some(Job {
            index,
            started: Time::now()?,
            began: Instant::now(),
        });
        self.slots[number]
            .supervisor
            .assign(index)
            .to("reach a supervisor")
    }

    fn collect(&mut self, number: usize) -> Result<()> {
        let slot = &mut self.slots[number];
        let Some((mut outcome, job)) = slot
            .supervisor
            .result()
            .and_then(|outcome| Some((outcome, slot.job.take()?)))
        else {
            refuse!(
                File,
                "the run ended early because a supervising process was stopped; run again"
            );
        };
        let routine = &self.run.registry.routines[job.index];
        outcome.started = job.started.to_string();
        if !outcome.has_log
            && self
                .state
                .last(&routine.name)
                .is_some_and(|last| last.has_log)
        {
            log::remove(&self.run.folder, &routine.name);
        }
        (self.tell)(Event::Finished(routine, &outcome));
        self.state.record(routine, outcome);
        Ok(())
    }

    /// Waits for the dismissed supervisors.
    fn wind_up(&mut self, supervisor_may_be_dead: bool) {
        let interrupted: Vec<_> = self.jobs().collect();
        self.slots.clear();
        if supervisor_may_be_dead && self.options.owns_process {
            tree::kill_adopted();
        }
        interrupted.iter().for_each(|job| {
            (self.tell)(Event::Interrupted(&self.run.registry.routines[job.index]))
        });
    }
}
