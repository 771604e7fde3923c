//! Watching for a prompt to fall due. The caller naps between looks, and decides when to give up.
//!
//! Each look reads the wall clock and the folders' change times, which catches a suspended machine and other processes'
//! changes alike, on every platform. The tasks are read again only after a change.

use super::delivery::{self, Batch, Recipient};
use super::store::{self, Tasks};
use crate::error::Result;
use crate::repo::Project;
use crate::time::Time;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// The longest time between two looks.
pub const NAP: Duration = Duration::from_millis(250);
/// Some file systems keep times in steps of up to two seconds, so a recent change may hide a second one.
const TIME_STEP: Duration = Duration::from_secs(2);

pub struct Watch<'a> {
    project: &'a Project,
    recipient: Recipient<'a>,
    tasks: Tasks,
    /// The folders' change times when `tasks` was read, if they were old enough to rely on.
    read_at: Option<Vec<(PathBuf, SystemTime)>>,
}

/// What one look found.
pub enum Look {
    Due(Box<Batch>),
    /// A task will fall due. Look again after this nap.
    NotYet(Duration),
    /// There is no task that the recipient could ever claim.
    NoTask,
}

impl<'a> Watch<'a> {
    pub fn new(project: &'a Project, recipient: Recipient<'a>) -> Watch<'a> {
        Watch {
            project,
            recipient,
            tasks: Tasks::default(),
            read_at: None,
        }
    }

    pub fn look(&mut self) -> Result<Look> {
        let now = Time::now()?;
        self.refresh(now)?;
        let Some(due) = self.tasks.next_claim(self.recipient.session) else {
            return Ok(Look::NoTask);
        };
        if due > now {
            let until_due = Duration::from_millis(due.since(now).unsigned_abs());
            return Ok(Look::NotYet(until_due.min(NAP)));
        }
        self.read_at = None;
        match delivery::claim(self.project, &self.recipient, &self.tasks, now)? {
            Some(batch) => Ok(Look::Due(Box::new(batch))),
            None => Ok(Look::NotYet(NAP)),
        }
    }

    fn refresh(&mut self, now: Time) -> Result<()> {
        let times = store::records(self.project).change_times()?;
        if self.read_at.as_ref() == Some(&times) {
            return Ok(());
        }
        let is_settled = times
            .iter()
            .all(|(_, time)| time.elapsed().is_ok_and(|age| age > TIME_STEP));
        self.read_at = is_settled.then_some(times);
        self.tasks = Tasks::read(self.project, now)?;
        Ok(())
    }
}
