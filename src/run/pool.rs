//! A run's supervisors: one for each job that runs at the same time, so that no cleanup touches another routine.

use super::Host;
use super::files::Before;
use super::job::{Job, Setup};
use super::supervisor::Supervisor;
use crate::error::{Context, Result, refuse};
use crate::results::execution::Execution;
use crate::results::lock::RunLock;
use crate::results::shared::Claim;
use crate::sandbox::scratch::Scratch;
use crate::sys::streams::wait_readable;
use crate::time::Time;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

pub struct Pool<'a> {
    setup: Setup,
    lock: &'a RunLock,
    host: Host,
    slots: Vec<Slot>,
}

struct Slot {
    supervisor: Supervisor,
    started: Option<Started>,
}

/// A routine that a supervisor is running.
pub struct Started {
    /// Its place in the registry.
    pub index: usize,
    pub time: Time,
    pub began: Instant,
    pub before: Before,
    pub unconfined_because: Option<String>,
    pub _claim: Option<Claim>,
}

impl<'a> Pool<'a> {
    pub fn new(setup: Setup, lock: &'a RunLock, host: Host) -> Pool<'a> {
        Pool {
            setup,
            lock,
            host,
            slots: Vec::new(),
        }
    }

    pub fn started(&self) -> impl Iterator<Item = &Started> {
        self.slots.iter().filter_map(|slot| slot.started.as_ref())
    }

    /// The number of a supervisor without a job. One is started if there is none.
    pub fn free_slot(&mut self) -> Result<usize> {
        if let Some(number) = self.slots.iter().position(|slot| slot.started.is_none()) {
            return Ok(number);
        }
        let scratch = Scratch::make(&self.setup.root, &self.setup.state)?;
        self.setup.scratch = scratch.path().into();
        let supervisor = Supervisor::start(&self.setup, scratch, self.lock, self.host)
            .to("start a supervisor")?;
        self.slots.push(Slot {
            supervisor,
            started: None,
        });
        Ok(self.slots.len() - 1)
    }

    /// Why that supervisor cannot watch writes.
    pub fn obstacle(&self, slot: usize) -> Option<&str> {
        self.slots[slot].supervisor.obstacle.as_deref()
    }

    pub fn assign(&mut self, slot: usize, job: &Job, started: Started) -> Result<()> {
        self.slots[slot].started = Some(started);
        self.slots[slot]
            .supervisor
            .assign(job)
            .to("reach a supervisor")
    }

    /// Waits at most `limit` for a job to end, or for `signals`.
    pub fn next_ended(
        &mut self,
        signals: Option<BorrowedFd>,
        limit: Duration,
    ) -> Result<Option<(Started, Execution)>> {
        let mut sources = vec![signals];
        sources.extend(self.slots.iter().map(|slot| Some(slot.supervisor.as_fd())));
        let ready = wait_readable(&sources, Some(limit));
        let Some(number) = ready
            .iter()
            .position(|is_ready| *is_ready)
            .and_then(|at| at.checked_sub(1))
        else {
            return Ok(None);
        };
        let slot = &mut self.slots[number];
        match slot
            .supervisor
            .execution()
            .and_then(|execution| Some((slot.started.take()?, execution)))
        {
            Some(ended) => Ok(Some(ended)),
            None => refuse!(
                System,
                "the run ended early because a supervising process was stopped; run again"
            ),
        }
    }

    /// Tells all supervisors to stop. Dropping the pool waits for them.
    pub fn dismiss(&self) {
        for slot in &self.slots {
            slot.supervisor.dismiss();
        }
    }
}
