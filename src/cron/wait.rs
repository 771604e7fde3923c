//! Watching for a prompt to fall due. The caller naps between looks, and decides when to give up.
//!
//! Each look reads the wall clock and the change times of the folders and the registry, which catches a suspended machine and other processes'
//! changes alike, on every platform. The tasks are read again only after a change.

use super::delivery::{self, Batch, Recipient};
use super::registered::RegistryPrompt;
use super::rights::{Right, right};
use super::store::{self, Tasks};
use crate::error::Result;
use crate::repo::Project;
use crate::repo::holds::Hold;
use crate::time::Time;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

/// The longest time between two looks.
pub const NAP: Duration = Duration::from_millis(250);
/// Some file systems keep times in steps of up to two seconds, so a recent change may hide a second one.
const TIME_STEP: Duration = Duration::from_secs(2);
/// How long a hold is taken to last before git is asked again.
const HOLD_PAUSE: Duration = Duration::from_secs(5);

/// Gives the prompts that the project's registry has now.
pub type ReadPrompts = fn(&Project) -> Result<Vec<RegistryPrompt>>;

pub struct Watch<'a> {
    project: &'a Project,
    recipient: Recipient<'a>,
    read_prompts: ReadPrompts,
    prompts: Vec<RegistryPrompt>,
    tasks: Tasks,
    /// The change times when `tasks` was read, if they were old enough to rely on.
    read_at: Option<Vec<(PathBuf, SystemTime)>>,
    last_look: Time,
    held_at: Option<Instant>,
}

/// What one look found.
pub enum Look {
    Due(Box<Batch>),
    /// A prompt of the registry is due, but may not fire.
    Held(Hold),
    /// A task will fall due. Look again after this nap.
    NotYet(Duration),
    /// There is no task that the recipient could ever claim.
    NoTask,
}

impl<'a> Watch<'a> {
    pub fn new(
        project: &'a Project,
        recipient: Recipient<'a>,
        read_prompts: ReadPrompts,
    ) -> Watch<'a> {
        Watch {
            project,
            recipient,
            read_prompts,
            prompts: Vec::new(),
            tasks: Tasks::default(),
            read_at: None,
            last_look: Time(0),
            held_at: None,
        }
    }

    pub fn look(&mut self) -> Result<Look> {
        let now = Time::now()?;
        self.refresh(now)?;
        let is_held = self.held_at.is_some_and(|time| time.elapsed() < HOLD_PAUSE);
        let mut nap = None;
        for live in &self.tasks.live {
            let wait = match right(&live.task, live.next, self.recipient.asker, now) {
                Right::Never => continue,
                _ if live.is_unsaved => Duration::ZERO,
                Right::Later(time) => Duration::from_millis(time.since(now).unsigned_abs()),
                Right::Now if is_held && live.task.name.is_some() => NAP,
                Right::Now | Right::AfterOwner => Duration::ZERO,
            };
            nap = Some(wait.min(nap.unwrap_or(NAP)));
        }
        match nap {
            None => Ok(Look::NoTask),
            Some(Duration::ZERO) => self.claim(now),
            Some(nap) => Ok(Look::NotYet(nap)),
        }
    }

    fn claim(&mut self, now: Time) -> Result<Look> {
        self.read_at = None;
        let claim = delivery::claim(
            self.project,
            &self.recipient,
            &self.prompts,
            &self.tasks,
            now,
        )?;
        self.held_at = claim.hold.is_some().then(Instant::now);
        Ok(match (claim.batch, claim.hold) {
            (Some(batch), _) => Look::Due(Box::new(batch)),
            (None, Some(hold)) => Look::Held(hold),
            (None, None) => Look::NotYet(NAP),
        })
    }

    fn refresh(&mut self, now: Time) -> Result<()> {
        let mut times = store::records(self.project).change_times()?;
        let registry = &self.project.registry;
        if let Ok(time) = registry.metadata().and_then(|about| about.modified()) {
            times.push((registry.clone(), time));
        }
        let is_clock_set_back = now < self.last_look;
        self.last_look = now;
        if self.read_at.as_ref() == Some(&times) && !is_clock_set_back {
            return Ok(());
        }
        let is_settled = times
            .iter()
            .all(|(_, time)| time.elapsed().is_ok_and(|age| age > TIME_STEP));
        self.read_at = is_settled.then_some(times);
        // A registry in the middle of an edit must not stop the tasks.
        self.prompts = (self.read_prompts)(self.project).unwrap_or_default();
        self.tasks = Tasks::read(self.project, &self.prompts, now)?;
        Ok(())
    }
}
