//! One routine's way through a run, from its turn in the queue to its recorded result.
//!
//! It is started only if nothing else gives its result: an obstacle, or another run on the same content.

use super::{Parked, Schedule};
use crate::error::Result;
use crate::registry::Routine;
use crate::results::execution::{Execution, Exit};
use crate::results::outcome::{Outcome, SkipReason};
use crate::results::shared::Claim;
use crate::run::pool::Started;
use crate::run::reuse::Advice;
use crate::run::{Event, launch};
use crate::sandbox;
use crate::time::Time;
use std::time::Instant;

impl Schedule<'_> {
    /// Before anything starts, so that a result which is there need not wait for a slow routine.
    pub(super) fn take_over_results(&mut self, now: Time) {
        for index in std::mem::take(&mut self.queue) {
            let routine = self.routine(index);
            match self.advise(routine, now) {
                Advice::TakeOver(outcome)
                    if launch::obstacle(routine, self.run.project).is_none() =>
                {
                    self.ledger.record(routine, *outcome, "");
                }
                _ => self.queue.push_back(index),
            }
        }
        if !self.ledger.unsaved.is_empty() && !self.queue.is_empty() {
            let _ = self.ledger.save();
        }
    }

    fn advise(&mut self, routine: &Routine, now: Time) -> Advice {
        if !self.run.order.reuses || routine.inputs.is_none() {
            return Advice::Run(None);
        }
        let look = self.files.now(&self.ledger.state, &[]);
        self.ledger
            .reuse
            .advise(routine, self.ledger.state.last(&routine.name), &look, now)
    }

    /// Queues the parked routines that no other worktree is running any more, and starts those that waited too long.
    pub(super) fn unpark(&mut self) -> Result<()> {
        for parked in std::mem::take(&mut self.parked) {
            let routine = self.routine(parked.index);
            if !self.ledger.reuse.is_claimed(routine, &parked.content) {
                self.queue.push_front(parked.index);
            } else if parked.since.elapsed().as_secs_f64() > routine.timeout_s
                && self.has_room_for(parked.index)
            {
                // The other run must be stuck.
                self.start(parked.index, None, Time::now()?)?;
            } else {
                self.parked.push(parked);
            }
        }
        Ok(())
    }

    /// Starts a routine whose turn has come, unless its result can be had without that.
    pub(super) fn admit(&mut self, index: usize) -> Result<()> {
        let routine = self.routine(index);
        if self
            .options
            .budget
            .is_some_and(|budget| self.began.elapsed() >= budget)
        {
            (self.ledger.tell)(Event::Left(routine));
            return Ok(());
        }
        let now = Time::now()?;
        let mut known = launch::obstacle(routine, self.run.project);
        if known.is_none() && routine.scope(false).is_some() {
            known = launch::unmatched_inputs(routine, &self.files.now(&self.ledger.state, &[]));
        }
        if let Some(outcome) = known {
            self.record_unstarted(routine, outcome, now);
            return Ok(());
        }
        match self.advise(routine, now) {
            Advice::TakeOver(outcome) => self.ledger.record(routine, *outcome, ""),
            Advice::Wait(content) => self.parked.push(Parked {
                index,
                content,
                since: Instant::now(),
            }),
            Advice::Run(claim) => self.start(index, claim, now)?,
        }
        Ok(())
    }

    fn start(&mut self, index: usize, claim: Option<Claim>, now: Time) -> Result<()> {
        let routine = self.routine(index);
        let project = self.run.project;
        let entry = self.ledger.state.entry(&routine.name);
        let job = match launch::job(routine, entry, project, &self.removed, self.host) {
            Ok(job) => job,
            Err(execution) => {
                let outcome = launch::judge(routine, entry, project, &self.removed, *execution);
                self.record_unstarted(routine, outcome, now);
                return Ok(());
            }
        };
        let slot = self.pool.free_slot()?;
        let obstacle = if routine.confine {
            self.pool.obstacle(slot).map(String::from)
        } else {
            None
        };
        if let Some(obstacle) = &obstacle {
            if routine.requires_confinement {
                let note = format!("it requires confinement, and there is none: {obstacle}");
                self.record_unstarted(routine, Outcome::skipped(SkipReason::Unwatched, note), now);
                return Ok(());
            }
            if !self.has_warned {
                self.has_warned = true;
                (self.ledger.tell)(Event::Warning(&format!(
                    "routines run unconfined: {obstacle}"
                )));
            }
        }
        sandbox::make_folders(project.root(), &routine.writes);
        let before = self
            .files
            .before(routine, &self.ledger.state, obstacle.is_some());
        let unconfined_because = if routine.confine {
            obstacle
        } else {
            Some("\"confine\" is false in the registry".into())
        };
        let started = Started {
            index,
            time: now,
            began: Instant::now(),
            before,
            unconfined_because,
            _claim: claim,
        };
        self.pool.assign(slot, &job, started)
    }

    /// Records the result of a routine that no supervisor ran. It holds until the files change, like any other.
    fn record_unstarted(&mut self, routine: &Routine, mut outcome: Outcome, now: Time) {
        outcome.started = Some(now);
        let has_finding =
            outcome.status.needs_a_look() || self.ledger.state.finding(&routine.name).is_some();
        if !outcome.lacked_a_path()
            && let Some(scope) = routine.scope(has_finding)
        {
            outcome.content = self
                .files
                .now(&self.ledger.state, &[scope])
                .digest(scope)
                .map(String::from);
        }
        self.ledger.record(routine, outcome, "");
    }

    pub(super) fn finish(&mut self, started: Started, execution: Execution) {
        let routine = self.routine(started.index);
        let output = execution.output.clone();
        let writes = execution.writes.clone().unwrap_or_default();
        let has_run = !matches!(execution.exit, Exit::NotStarted(_));
        let entry = self.ledger.state.entry(&routine.name);
        let mut outcome = launch::judge(routine, entry, self.run.project, &self.removed, execution);
        outcome.started = Some(started.time);
        if has_run {
            outcome.confined = Some(started.unconfined_because.is_none());
            outcome.unconfined_because = started.unconfined_because;
        }
        self.files
            .stamp(routine, &self.ledger.state, &started.before, &mut outcome);
        // After the stamp, which would take this for an edit during the run.
        if !writes.would_change.is_empty() {
            sandbox::outdate_caches(self.run.project.root(), &writes.would_change);
            self.files.forget();
        }
        self.ledger.record(routine, outcome, &output);
    }
}
