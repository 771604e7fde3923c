//! Claiming what is due.
//!
//! Under the lock, the new task files are written first, then the text is handed over, and only then do the files
//! take effect. So a full disk cannot make a fire repeat, and a failed hand-over leaves it due.

use super::envelope::envelope;
use super::store::{Locked, Tasks};
use super::task::{Fire, Occurrence, Task};
use crate::error::Result;
use crate::repo::Project;
use crate::time::Time;
use std::time::Duration;

/// Holds prompts that were too large to hand over.
const OVERSIZE_FOLDER: &str = "prompts";
const KEEP_OVERSIZE: Duration = Duration::from_secs(30 * 24 * 3600);

/// Who asks for due prompts, and how much they can take.
pub struct Claimant<'a> {
    pub session: Option<&'a str>,
    /// Bytes free in this answer.
    pub room: usize,
    /// Bytes free in an answer with nothing else in it.
    pub most_room: usize,
    pub patience: Duration,
}

impl<'a> Claimant<'a> {
    /// A command, which can print any amount.
    pub fn unlimited(session: Option<&'a str>) -> Claimant<'a> {
        Claimant {
            session,
            room: usize::MAX,
            most_room: usize::MAX,
            patience: super::store::PATIENCE,
        }
    }

    /// When the first of `tasks` can be claimed.
    pub fn next_claim(&self, tasks: &Tasks) -> Option<Time> {
        tasks
            .live
            .iter()
            .filter_map(|(task, next)| task.claimable_at(*next, self.session))
            .min()
    }

    /// Gives `hand_over` the envelopes that are due and fit, if there are any, and says whether it did. `seen` is a
    /// reading without the lock, which only decides whether to take it.
    pub fn claim(
        &self,
        project: &Project,
        seen: &Tasks,
        hand_over: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<bool> {
        let now = Time::now()?;
        if super::is_disabled()
            || (self.next_claim(seen).is_none_or(|due| due > now) && !seen.has_abandoned())
        {
            return Ok(false);
        }
        let locked = Locked::take(project, self.patience)?;
        let now = Time::now()?;
        let tasks = locked.tasks(now)?;
        let is_ours = |(task, next): &&(Task, Occurrence)| {
            task.claimable_at(*next, self.session)
                .is_some_and(|due| due <= now)
        };
        let (mut text, mut staged, mut finished) = (String::new(), Vec::new(), Vec::new());
        for (task, next) in tasks.live.iter().filter(is_ours) {
            let fire = task.fire(*next, now);
            let envelope = self.fitted(&locked, &fire, now)?;
            let separator = if text.is_empty() { "" } else { "\n" };
            if text.len() + separator.len() + envelope.len() <= self.room {
                text.extend([separator, &envelope]);
                match fire.successor(self.session) {
                    Some(successor) => staged.push(locked.stage(&successor)?),
                    None => finished.push(task.id.as_str()),
                }
            }
        }
        if !text.is_empty() {
            hand_over(&text)?;
            locked.commit(staged, &finished)?;
        }
        Ok(!text.is_empty())
    }

    /// The envelope, naming a file in place of a prompt that could never fit. The task's own file may go with this fire.
    fn fitted(&self, locked: &Locked, fire: &Fire, now: Time) -> Result<String> {
        let whole = envelope(fire, &fire.task.prompt, now);
        if whole.len() <= self.most_room {
            return Ok(whole);
        }
        let (folder, name) = (
            locked.state.create_child(OVERSIZE_FOLDER)?,
            format!("{}.txt", fire.task.id),
        );
        folder.prune(KEEP_OVERSIZE);
        folder.replace(&name, fire.task.prompt.as_bytes())?;
        let path = folder.path().join(name);
        Ok(envelope(
            fire,
            &format!(
                "This prompt is too long to show here. Read it from the file {}",
                path.display()
            ),
            now,
        ))
    }
}
