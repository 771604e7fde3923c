//! The newest result for each definition and content, which all worktrees share so that equal content is checked once.
//!
//! It is only a shortcut: whatever goes wrong here, the routine simply runs.

use super::due::has_lapsed;
use super::outcome::{Outcome, Status};
use crate::json;
use crate::registry::{Cadence, Routine};
use crate::repo::{Folder, Project};
use crate::text;
use crate::time::Time;
use std::fs::File;
use std::time::Duration;

const FOLDER: &str = "results";
const MAX_BYTES: usize = 1 << 20;
/// Longer than the longest cadence.
const KEEP: Duration = Duration::from_secs(31 * 24 * 3600);
/// The content of a routine that depends on no file.
pub const NO_FILES: &str = "none";

pub struct Shared {
    folder: Folder,
    worktree: String,
}

/// Says that this worktree is checking some content, for as long as it lives.
pub struct Claim {
    _lock: Option<File>,
}

/// Whether `routine` has results to share at all.
pub fn is_sharing(routine: &Routine) -> bool {
    routine.inputs.is_some() && routine.cadence != Cadence::Session
}

/// Whether a due routine, whose last result is `last`, may take `found` over.
pub fn is_reusable(routine: &Routine, found: &Outcome, last: Option<&Outcome>, now: Time) -> bool {
    let depends_on_files = routine.scope(false).is_some();
    let is_valid =
        found.status == Status::Ok || (!depends_on_files && found.status != Status::Timeout);
    let is_in_period = !has_lapsed(
        routine.cadence,
        found.started,
        found.started.map(Time::date),
        now,
    );
    // A routine that is due in spite of this very result must run.
    let is_ours_already = last.is_some_and(|last| {
        last.status != Status::Skipped
            && last.content == found.content
            && last.started >= found.started
    });
    is_valid && is_in_period && !is_ours_already
}

impl Shared {
    /// In git's folder, or where that is read-only, in this worktree's state folder.
    pub fn open(project: &Project) -> Option<Shared> {
        let writable = |store: &crate::repo::store::Store| {
            let folder = store.create().ok()?.create_child(FOLDER).ok()?;
            folder.check_writable().ok().map(|()| folder)
        };
        let folder = writable(&project.repository_store()).or_else(|| writable(&project.store))?;
        folder.prune(KEEP);
        Some(Shared {
            folder,
            worktree: project.root().display().to_string(),
        })
    }

    /// The result, with the worktree that it came from.
    pub fn newest(&self, routine: &Routine, content: &str) -> Option<Outcome> {
        let Ok(Some(bytes)) = self.folder.read(&file(routine, content, "json"), MAX_BYTES) else {
            return None;
        };
        Outcome::from_json(json::parse(&bytes).ok()?).ok()
    }

    pub fn publish(&self, routine: &Routine, content: &str, outcome: &Outcome) {
        let shared = Outcome {
            reused_from: Some(self.worktree.clone()),
            has_log: false,
            ..outcome.clone()
        };
        let name = file(routine, content, "json");
        if self
            .folder
            .replace(&name, shared.to_json().line().as_bytes())
            .is_err()
        {
            // An older pass must not outlive this result.
            let _ = self.folder.remove(&name);
        }
        let _ = self.folder.remove(&file(routine, content, "lock"));
    }

    /// `None` while another worktree is checking this content.
    pub fn claim(&self, routine: &Routine, content: &str) -> Option<Claim> {
        let lock = self.folder.open(&file(routine, content, "lock")).ok();
        match lock.as_ref().map(File::try_lock) {
            Some(Err(std::fs::TryLockError::WouldBlock)) => None,
            _ => Some(Claim { _lock: lock }),
        }
    }
}

fn file(routine: &Routine, content: &str, extension: &str) -> String {
    let key = text::fingerprint([&routine.definition(), content]);
    format!("{}-{key}.{extension}", routine.name)
}
