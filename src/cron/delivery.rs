//! Claiming what is due.
//!
//! [`claim`] writes the new task files under the lock, the caller prints the text, and only [`Batch::commit`] makes the
//! files take effect. So a full disk cannot make a fire repeat, and a text that could not be printed stays due.

use super::envelope::envelope;
use super::store::{self, Tasks};
use super::task::Fire;
use crate::error::Result;
use crate::repo::Project;
use crate::repo::records::Locked;
use crate::sys::files::Staged;
use crate::time::Time;
use std::time::Duration;

/// Holds prompts that were too large to hand over.
const OVERSIZE_FOLDER: &str = "prompts";
const KEEP_OVERSIZE: Duration = Duration::from_secs(30 * 24 * 3600);

/// Who asks for due prompts, and how much they can take.
#[derive(Clone, Copy)]
pub struct Recipient<'a> {
    pub session: Option<&'a str>,
    /// Bytes free in this answer.
    pub room: usize,
    /// Bytes free in an answer with nothing else in it.
    pub most_room: usize,
    /// How long to wait for the lock.
    pub patience: Duration,
}

impl<'a> Recipient<'a> {
    /// A command, which can print any amount.
    pub fn unlimited(session: Option<&'a str>) -> Recipient<'a> {
        Recipient {
            session,
            room: usize::MAX,
            most_room: usize::MAX,
            patience: store::PATIENCE,
        }
    }
}

/// Fires that nobody else can claim while this value lives. Dropped without a commit, they stay due.
#[must_use]
pub struct Batch {
    text: String,
    /// Declared before the lock, so that they are cleared away while it is still held.
    successors: Vec<Staged>,
    finished: Vec<String>,
    locked: Locked,
}

impl Batch {
    /// The envelopes, with no newline after the last.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Records the fires as delivered. Call it once the text has been printed.
    pub fn commit(self) -> Result<()> {
        self.locked.commit(self.successors, &self.finished)
    }
}

/// The fires that are due for `recipient` and fit, if there are any. `seen` is a reading without the lock, which only
/// decides whether to take it.
pub fn claim(
    project: &Project,
    recipient: &Recipient,
    seen: &Tasks,
    now: Time,
) -> Result<Option<Batch>> {
    let any_due = seen
        .next_claim(recipient.session)
        .is_some_and(|due| due <= now);
    if super::is_disabled() || (!any_due && seen.abandoned.is_empty()) {
        return Ok(None);
    }
    let locked = store::records(project).lock(recipient.patience)?;
    let tasks = Tasks::from_records(locked.read()?, now);
    for id in &tasks.abandoned {
        locked.remove(id)?;
    }
    let mut batch = Batch {
        text: String::new(),
        successors: Vec::new(),
        finished: Vec::new(),
        locked,
    };
    for (task, next) in &tasks.live {
        if task
            .claimable_at(*next, recipient.session)
            .is_none_or(|due| due > now)
        {
            continue;
        }
        let fire = task.fire(*next, now);
        let mut text = envelope(&fire, &task.prompt, now);
        if text.len() > recipient.most_room {
            text = envelope(&fire, &save_oversize(project, &fire)?, now);
        }
        if !batch.text.is_empty() {
            text.insert(0, '\n');
        }
        if batch.text.len() + text.len() > recipient.room {
            continue;
        }
        batch.text += &text;
        match fire.successor(recipient.session) {
            Some(successor) => batch
                .successors
                .push(batch.locked.stage(&task.id, &successor.to_json())?),
            None => batch.finished.push(task.id.clone()),
        }
    }
    Ok((!batch.text.is_empty()).then_some(batch))
}

/// Saves a prompt that could never fit, and returns the words that stand in for it. The task's own file would not do,
/// since it may go with this fire.
fn save_oversize(project: &Project, fire: &Fire) -> Result<String> {
    let folder = project.store.create()?.create_child(OVERSIZE_FOLDER)?;
    let name = format!("{}.txt", fire.task.id);
    folder.prune(KEEP_OVERSIZE);
    folder.replace(&name, fire.task.prompt.as_bytes())?;
    let path = folder.path().join(name);
    Ok(format!(
        "This prompt is too long to show here. Read it from the file {}",
        path.display()
    ))
}
