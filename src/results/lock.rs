//! One run at a time. The kernel's lock on `.lock` decides; `run.lock` only informs.
//!
//! `.lock` also holds the run's progress, overwritten in place so that a full disk does not stop it. A run that ends
//! well clears it, so progress without a lock means that the run died or could not save.

use crate::error::{Context, Result};
use crate::json::{self, Json, object};
use crate::repo::{Folder, Project};
use crate::sys::{self, files};
use crate::text;
use crate::time::{SECOND, Time};
use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};

const LOCK: &str = ".lock";
/// Locked by whoever waits for the run lock. A hook's run gives way to them.
const WAITING: &str = ".waiting";
pub const NOTICE: &str = "run.lock";
const MAX_PROGRESS_BYTES: usize = 8192;
/// Their names must fit in the progress.
const MAX_NAMES: usize = 128;

/// Who started a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Hand,
    Hook,
    Gate,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Progress {
    pub process: u32,
    pub origin: Origin,
    /// The routines that are running, or that got no saved result.
    pub routines: Vec<String>,
    /// Whether the run has yet to see which results it can take over.
    pub is_starting: bool,
    /// Whether it has results that are about to be saved.
    pub has_unsaved: bool,
    /// By the system's clock. A run that is still on this progress after that has stalled.
    pub deadline: Option<Time>,
    /// Why the run could not go on or save.
    pub error: Option<String>,
}

/// What runs are doing in a worktree.
#[derive(Debug, Clone, PartialEq)]
pub enum Activity {
    Idle,
    Running(Progress),
    /// Suspended, or past its timeouts.
    Stalled(Progress),
    /// The last run died, or ended with an error.
    Broken(Progress),
}

pub struct RunLock {
    file: File,
    /// What the run before left behind, if it did not end well.
    pub broken_run: Option<Progress>,
}

impl RunLock {
    /// `None` when another run has the lock.
    pub fn try_take(folder: &Folder) -> Result<Option<RunLock>> {
        let file = folder.open(LOCK)?;
        let is_ours = files::take_lock(&file, false).on("lock", &folder.path().join(LOCK))?;
        Ok(is_ours.then(|| RunLock::held(file)))
    }

    /// Waits for the lock. A run that a hook started gives way.
    pub fn take(folder: &Folder) -> Result<RunLock> {
        let waiting = folder.open(WAITING)?;
        files::take_lock(&waiting, true).on("lock", &folder.path().join(WAITING))?;
        let file = folder.open(LOCK)?;
        files::take_lock(&file, true).on("lock", &folder.path().join(LOCK))?;
        Ok(RunLock::held(file))
    }

    fn held(file: File) -> RunLock {
        RunLock {
            broken_run: read_progress(&file),
            file,
        }
    }

    /// The lock that our parent took and handed down as `file`.
    pub fn inherited(file: File) -> RunLock {
        RunLock {
            file,
            broken_run: None,
        }
    }

    /// A descriptor that holds the lock too, for another process.
    pub fn share(&self) -> std::io::Result<File> {
        self.file.try_clone()
    }

    /// `false` once the file was removed, as by `git clean -x`: another run could then take a new one.
    pub fn still_excludes(&self) -> bool {
        self.file.metadata().is_ok_and(|about| about.nlink() > 0)
    }

    /// Progress is for onlookers, so failing to write it does not stop a run.
    pub fn show(&self, progress: &Progress) {
        let _ = self
            .file
            .write_all_at((progress.to_json().line() + "\n").as_bytes(), 0);
    }

    /// Says that the run has ended well.
    pub fn clear(&self) {
        let _ = self.file.write_all_at(b"\n", 0);
    }
}

/// Asks a hook's run to give way, for as long as the file is kept. `None` if somebody already does.
pub fn ask_to_give_way(folder: &Folder) -> Option<File> {
    folder
        .open(WAITING)
        .ok()
        .filter(|file| files::take_lock(file, false).unwrap_or(false))
}

/// Whether somebody is waiting for the run lock.
pub fn is_awaited(folder: &Folder) -> bool {
    folder
        .open_existing(WAITING)
        .is_some_and(|file| files::is_locked(&file))
}

impl Activity {
    pub fn of(project: &Project) -> Activity {
        let folder = project.store.open().ok().flatten();
        let Some(file) = folder.and_then(|folder| folder.open_existing(LOCK)) else {
            return Activity::Idle;
        };
        let progress = read_progress(&file);
        if files::is_locked(&file) {
            let progress = progress.unwrap_or(Progress {
                is_starting: true,
                ..Progress::default()
            });
            let is_late = progress
                .deadline
                .is_some_and(|deadline| deadline < Time::by_system_clock());
            if is_late || sys::is_suspended(progress.process) {
                return Activity::Stalled(progress);
            }
            return Activity::Running(progress);
        }
        // Read again, since the run may have ended well between our two looks.
        match progress {
            Some(progress) if read_progress(&file).as_ref() == Some(&progress) => {
                Activity::Broken(progress)
            }
            _ => Activity::Idle,
        }
    }

    /// The progress of the run that holds the lock.
    pub fn holder(&self) -> Option<&Progress> {
        match self {
            Activity::Running(progress) | Activity::Stalled(progress) => Some(progress),
            Activity::Idle | Activity::Broken(_) => None,
        }
    }

    pub fn is_running(&self, name: &str) -> bool {
        self.holder()
            .is_some_and(|progress| progress.routines.iter().any(|running| running == name))
    }

    /// What is wrong, with the fix.
    pub fn problem(&self) -> Option<String> {
        match self {
            Activity::Idle | Activity::Running(_) => None,
            Activity::Stalled(progress) => Some(format!(
                "a run is suspended or stuck (process {}), and no check can start until it is resumed or ended",
                progress.process
            )),
            Activity::Broken(Progress {
                error: Some(error), ..
            }) => Some(format!("the last run kept no results: {error}")),
            Activity::Broken(progress) if progress.routines.is_empty() => {
                Some("the last run was killed".into())
            }
            Activity::Broken(progress) => Some(format!(
                "the last run was killed while it ran {}",
                text::name_list(&progress.routines, 120)
            )),
        }
    }
}

fn read_progress(file: &File) -> Option<Progress> {
    let mut buffer = [0; MAX_PROGRESS_BYTES];
    let count = file.read_at(&mut buffer, 0).ok()?;
    let line = buffer[..count]
        .split(|byte| *byte == b'\n')
        .next()
        .filter(|line| !line.is_empty())?;
    let mut json = json::parse(line).ok()?;
    Some(Progress {
        process: json.get("pid")?.as_i64()?.try_into().ok()?,
        origin: Origin::named(json.text("origin")?)?,
        routines: json.take("routines")?.into_strings()?,
        is_starting: json.get("starting")?.as_bool()?,
        has_unsaved: json.get("unsaved")?.as_bool()?,
        deadline: json.get("deadline")?.as_i64().map(Time),
        error: json.text("error").map(String::from),
    })
}

impl Progress {
    fn to_json(&self) -> Json {
        object! {
            "pid": i64::from(self.process),
            "origin": self.origin.name(),
            "routines": Json::list(self.routines.iter().take(MAX_NAMES)),
            "starting": self.is_starting,
            "unsaved": self.has_unsaved,
            "deadline": self.deadline.map(|deadline| deadline.0),
            "error": self.error.as_ref().map(|error| text::head(error, 400)),
        }
    }
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Origin::Hand => "hand",
            Origin::Hook => "hook",
            Origin::Gate => "gate",
        }
    }

    pub fn named(name: &str) -> Option<Origin> {
        [Origin::Hand, Origin::Hook, Origin::Gate]
            .into_iter()
            .find(|origin| origin.name() == name)
    }
}

/// `run.lock`, for as long as this value lives.
pub struct Notice<'a>(&'a Folder);

impl Notice<'_> {
    pub fn post(folder: &Folder, now: Time) -> Notice<'_> {
        let content = object! {"pid": i64::from(std::process::id()), "t": now.0.div_euclid(SECOND)};
        let _ = folder.replace(NOTICE, content.line().as_bytes());
        Notice(folder)
    }
}

impl Drop for Notice<'_> {
    fn drop(&mut self) {
        let _ = self.0.remove(NOTICE);
    }
}
