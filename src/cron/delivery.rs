//! Claiming what is due.
//!
//! [`claim`] writes the new task files under the lock, the caller prints the text, and only [`Batch::commit`] makes the
//! files take effect. So a full disk cannot make a fire repeat, and a text that could not be printed stays due.

use super::envelope::{envelope, origin};
use super::registered::RegistryPrompt;
use super::rights::{Asker, Right, right};
use super::store::{self, Tasks};
use super::task::Fire;
use crate::error::Result;
use crate::repo::Project;
use crate::repo::holds::{self, Hold};
use crate::repo::records::Locked;
use crate::sys::files::Staged;
use crate::time::Time;
use std::time::Duration;

/// Holds prompts that were too large to hand over.
const OVERSIZE_FOLDER: &str = "prompts";
const KEEP_OVERSIZE: Duration = Duration::from_secs(30 * 24 * 3600);
/// Left free for the caller to tell of a hold.
const HOLD_NOTICE_BYTES: usize = 600;

/// Who asks for due prompts, and how much they can take.
#[derive(Clone, Copy)]
pub struct Recipient<'a> {
    pub asker: Asker<'a>,
    /// Bytes free in this answer.
    pub room: usize,
    /// Bytes free in an answer with nothing else in it.
    pub most_room: usize,
    /// How long to wait for the lock.
    pub patience: Duration,
}

impl<'a> Recipient<'a> {
    /// A command, which can print any amount.
    pub fn unlimited(asker: Asker<'a>) -> Recipient<'a> {
        Recipient {
            asker,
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

    /// Adds `fire` if it fits.
    fn add(
        &mut self,
        project: &Project,
        recipient: &Recipient,
        fire: &Fire,
        now: Time,
    ) -> Result<()> {
        let session = recipient.asker.session;
        let origin = origin(fire, project, session);
        let mut text = origin.clone() + &envelope(fire, &fire.task.prompt, now);
        if text.len() > recipient.most_room {
            text = origin + &envelope(fire, &save_oversize(project, fire)?, now);
        }
        if !self.text.is_empty() {
            text.insert(0, '\n');
        }
        if self.text.len() + text.len() > recipient.room {
            return Ok(());
        }
        self.text += &text;
        match fire.successor(session, now) {
            Some(successor) => self
                .successors
                .push(store::stage(&self.locked, &successor)?),
            None => self.finished.push(fire.task.id.clone()),
        }
        Ok(())
    }
}

/// What a claim came to.
#[derive(Default)]
pub struct Claim {
    /// The fires that are due and fit, if there are any.
    pub batch: Option<Batch>,
    /// Why a due prompt of the registry was left out.
    pub hold: Option<Hold>,
}

/// Claims what is due for `recipient`. `seen` is a reading without the lock, which only decides whether to take it.
pub fn claim(
    project: &Project,
    recipient: &Recipient,
    prompts: &[RegistryPrompt],
    seen: &Tasks,
    now: Time,
) -> Result<Claim> {
    let mut claim = Claim::default();
    if super::is_disabled() {
        return Ok(claim);
    }
    let mut has_work = !seen.abandoned.is_empty();
    let mut is_prompt_due = false;
    for live in &seen.live {
        has_work |= live.is_unsaved;
        match right(&live.task, live.next, recipient.asker, now) {
            Right::Now if live.task.name.is_some() => is_prompt_due = true,
            Right::Now | Right::AfterOwner => has_work = true,
            Right::Never | Right::Later(_) => {}
        }
    }
    // This asks git, so it is done only for a due prompt, and before the lock is taken.
    if is_prompt_due {
        claim.hold = holds::check(project);
    }
    let may_fire_prompts = is_prompt_due && claim.hold.is_none();
    if !has_work && !may_fire_prompts {
        return Ok(claim);
    }

    let mut recipient = *recipient;
    if claim.hold.is_some() {
        recipient.room = recipient.room.saturating_sub(HOLD_NOTICE_BYTES);
    }
    let locked = store::records(project).lock(recipient.patience)?;
    let mut tasks = Tasks::from_records(locked.read()?, prompts, now);
    bring_up_to_date(&locked, &mut tasks, recipient.asker, now)?;
    let mut batch = Batch {
        text: String::new(),
        successors: Vec::new(),
        finished: Vec::new(),
        locked,
    };
    for live in &tasks.live {
        let is_ours = right(&live.task, live.next, recipient.asker, now) == Right::Now;
        if is_ours && (live.task.name.is_none() || may_fire_prompts) {
            batch.add(project, &recipient, &live.task.fire(live.next, now), now)?;
        }
    }
    claim.batch = (!batch.text.is_empty()).then_some(batch);
    Ok(claim)
}

/// Records what holds whether or not anything gets printed.
fn bring_up_to_date(locked: &Locked, tasks: &mut Tasks, asker: Asker, now: Time) -> Result<()> {
    for id in &tasks.abandoned {
        locked.remove(id)?;
    }
    for live in &mut tasks.live {
        if right(&live.task, live.next, asker, now) == Right::AfterOwner {
            live.task.history.found_due = Some(now);
            live.is_unsaved = true;
        }
    }
    store::save(locked, &tasks.unsaved())
}

/// Saves a prompt that could never fit, and returns the words that stand in for it. The task's own file would not do,
/// since it may go with this fire.
fn save_oversize(project: &Project, fire: &Fire) -> Result<String> {
    let folder = project.store.create()?.create_child(OVERSIZE_FOLDER)?;
    let name = format!("{}.txt", store::record_name(fire.task));
    folder.prune(KEEP_OVERSIZE);
    folder.replace(&name, fire.task.prompt.as_bytes())?;
    let path = folder.path().join(name);
    Ok(format!(
        "This prompt is too long to show here. Read it from the file {}",
        path.display()
    ))
}
