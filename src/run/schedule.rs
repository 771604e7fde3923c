//! The run's loop: keep the supervisors busy until every routine has a result, or the run must stop.

mod steps;

use super::files::Files;
use super::job::Setup;
use super::ledger::Ledger;
use super::pool::Pool;
use super::{Ended, Event, Host, Options, Run};
use crate::error::{Result, refuse};
use crate::registry::{MAX_JOBS, Routine};
use crate::report::overview::Overview;
use crate::report::summary;
use crate::results::lock::{self, Activity, Notice, Origin, Progress};
use crate::sandbox::credentials::Credentials;
use crate::sys::signals::Signals;
use crate::sys::spawn::Variable;
use crate::sys::{process, tree};
use crate::time::{SECOND, Time};
use std::collections::VecDeque;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(40);
/// How often the progress is written while nothing changes. After a laptop's sleep, that moves its deadline on.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// Beyond a routine's timeout: for stopping it, and for a look at the files.
const DEADLINE_MARGIN: i64 = 30 * SECOND;

impl Run<'_> {
    /// Runs the selected routines and records their results.
    pub(crate) fn carry_out(
        mut self,
        options: &Options,
        host: Host,
        tell: &mut dyn FnMut(Event),
    ) -> Result<Ended> {
        let state = std::mem::take(&mut self.state);
        let signals = if host.is_program() {
            Signals::catch(false).ok()
        } else {
            None
        };
        let now = Time::now()?;
        let notice = Notice::post(&self.folder, now);
        self.lock.show(&self.first_progress());
        let credentials = Credentials::among(std::env::vars_os());
        let removed = std::env::vars_os()
            .filter(|(name, _)| credentials.names.contains(name))
            .collect();
        if host.is_program() {
            process::become_reaper();
            process::erase_variables(&credentials.names);
        }
        let setup = Setup {
            root: self.project.root().into(),
            state: self.folder.path().into(),
            scratch: Default::default(),
            removed: credentials.names,
            secrets: credentials.values,
            wants_watch: self
                .order
                .routines
                .iter()
                .any(|index| self.registry.routines[*index].confine),
        };
        let schedule = Schedule {
            run: &self,
            options,
            host,
            signals: signals.as_ref(),
            removed,
            began: Instant::now(),
            queue: self.order.routines.iter().copied().collect(),
            parked: Vec::new(),
            pool: Pool::new(setup, &self.lock, host),
            files: Files::new(self.project, self.registry),
            ledger: Ledger::new(self.project, &self.folder, state, tell),
            shown: None,
            has_warned: false,
        };
        let ended = schedule.run(now);
        drop(notice);
        ended
    }
}

struct Schedule<'a> {
    run: &'a Run<'a>,
    options: &'a Options,
    host: Host,
    signals: Option<&'a Signals>,
    /// The variables that look like credentials.
    removed: Vec<Variable>,
    began: Instant,
    queue: VecDeque<usize>,
    parked: Vec<Parked>,
    pool: Pool<'a>,
    files: Files<'a>,
    ledger: Ledger<'a>,
    /// The progress as it was last written, and when.
    shown: Option<(Progress, Instant)>,
    has_warned: bool,
}

/// A routine that waits for another worktree's result for the same content.
struct Parked {
    index: usize,
    content: String,
    since: Instant,
}

impl<'a> Schedule<'a> {
    fn routine(&self, index: usize) -> &'a Routine {
        &self.run.registry.routines[index]
    }

    /// Runs the loop. However that ends, it stops the supervisors and saves the results that there are.
    fn run(mut self, now: Time) -> Result<Ended> {
        let scheduled = self
            .ledger
            .tidy(self.run.registry, now)
            .and_then(|()| self.run_all(now));
        // The supervisors clean up while we save.
        self.pool.dismiss();
        let saved = self.check_lock().and_then(|()| self.save_with_summary());
        let interrupted: Vec<_> = self
            .pool
            .started()
            .map(|started| self.routine(started.index))
            .collect();
        drop(self.pool);
        if scheduled.is_err() && self.host.is_program() {
            // A supervisor may have died, leaving its routine to us.
            tree::kill_adopted();
        }
        for routine in &interrupted {
            (self.ledger.tell)(Event::Interrupted(routine));
        }
        let signal = self.signals.and_then(Signals::stop_request);
        // A signal to our process group also kills a supervisor that has yet to leave it. That is no error.
        let scheduled = if signal.is_some() { Ok(()) } else { scheduled };
        let ended = saved.and_then(|summary| scheduled.map(|()| summary));
        match &ended {
            Ok(_) => self.run.lock.clear(),
            Err(error) => {
                let mut routines = self.ledger.unsaved;
                routines.extend(interrupted.iter().map(|routine| routine.name.clone()));
                self.run.lock.show(&Progress {
                    routines,
                    error: Some(error.to_string()),
                    ..self.run.first_progress()
                });
            }
        }
        Ok(Ended {
            summary: ended?,
            state: self.ledger.state,
            signal,
        })
    }

    fn run_all(&mut self, now: Time) -> Result<()> {
        self.take_over_results(now);
        while !self.must_stop() {
            self.check_lock()?;
            self.unpark()?;
            while let Some(&index) = self.queue.front()
                && self.has_room_for(index)
            {
                self.queue.pop_front();
                self.admit(index)?;
            }
            if self.pool.started().next().is_none() && self.parked.is_empty() {
                break;
            }
            self.ledger.save_if_due();
            self.show_progress();
            if let Some((started, execution)) =
                self.pool.next_ended(self.signals.map(AsFd::as_fd), TICK)?
            {
                self.finish(started, execution);
            }
        }
        Ok(())
    }

    fn must_stop(&self) -> bool {
        let must_give_way =
            self.run.order.origin != Origin::Hand && lock::is_awaited(&self.run.folder);
        must_give_way
            || self
                .signals
                .is_some_and(|signals| signals.stop_request().is_some())
    }

    fn check_lock(&self) -> Result<()> {
        if !self.run.lock.still_excludes() {
            refuse!(
                File,
                "the state folder was removed during the run, so the run stopped; run again"
            );
        }
        Ok(())
    }

    /// A routine that was named twice does not run beside itself.
    fn has_room_for(&self, index: usize) -> bool {
        let most = self
            .options
            .jobs
            .unwrap_or(self.run.registry.jobs)
            .clamp(1, MAX_JOBS);
        self.pool.started().count() < most
            && self.pool.started().all(|started| started.index != index)
    }

    /// Tells the caller what is running, and other processes too, through the lock file.
    fn show_progress(&mut self) {
        let mut under_way = Vec::new();
        for started in self.pool.started() {
            under_way.push((started.index, started.began));
        }
        for parked in &self.parked {
            under_way.push((parked.index, parked.since));
        }
        let mut running = Vec::new();
        let mut longest_left = 0.0_f64;
        for (index, began) in under_way {
            let routine = self.routine(index);
            running.push((routine.name.as_str(), began.elapsed()));
            longest_left = longest_left.max(routine.timeout_s - began.elapsed().as_secs_f64());
        }
        (self.ledger.tell)(Event::Running(&running));
        let progress = Progress {
            process: std::process::id(),
            origin: self.run.order.origin,
            routines: running.iter().map(|(name, _)| name.to_string()).collect(),
            has_unsaved: !self.ledger.unsaved.is_empty(),
            ..Progress::default()
        };
        if self
            .shown
            .as_ref()
            .is_some_and(|(shown, at)| *shown == progress && at.elapsed() < HEARTBEAT)
        {
            return;
        }
        let deadline = Time::by_system_clock().plus(longest_left as i64 * SECOND + DEADLINE_MARGIN);
        self.run.lock.show(&Progress {
            deadline: Some(deadline),
            ..progress.clone()
        });
        self.shown = Some((progress, Instant::now()));
    }

    /// Gives the summary's text.
    fn save_with_summary(&mut self) -> Result<String> {
        self.ledger.save()?;
        let state = &self.ledger.state;
        let look = self.files.now(state, &[]);
        let overview = Overview::new(
            self.run.project,
            self.run.registry,
            state,
            &look,
            Activity::Idle,
            Time::now()?,
        );
        let text = summary::text(&overview);
        self.run.folder.replace(summary::FILE, text.as_bytes())?;
        Ok(text)
    }
}
