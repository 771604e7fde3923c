//! The task files, `cron/<id>.json`. Anyone may read them; every change happens under one lock, after a fresh read.

use super::task::{Occurrence, Task, is_id};
use crate::error::{Context, Result, refuse};
use crate::json::{self, quote};
use crate::repo::Project;
use crate::repo::store::Folder;
use crate::sys::files::Staged;
use crate::time::Time;
use std::fs::{self, File};
use std::time::Duration;

const FOLDER: &str = "cron";
/// Beside the folder, which so holds nothing but tasks.
const LOCK: &str = ".cron.lock";
const MAX_FILE_BYTES: usize = 1 << 20;
/// How long a command waits for the lock.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// What the folder held at one moment.
#[derive(Default)]
pub struct Tasks {
    /// In the order that they will fire.
    pub live: Vec<(Task, Occurrence)>,
    /// Each id with what is wrong.
    pub damaged: Vec<(String, String)>,
    /// Pinned tasks that nobody came for.
    abandoned: Vec<String>,
    /// Files that a killed writer left.
    litter: Vec<String>,
}

fn file(id: &str) -> String {
    format!("{id}.json")
}

/// The task folder, if there is one.
pub fn folder(project: &Project) -> Result<Option<Folder>> {
    project.store.open_child(FOLDER)
}

impl Tasks {
    /// Reads the tasks without the lock.
    pub fn read(project: &Project, now: Time) -> Result<Tasks> {
        folder(project)?.map_or(Ok(Tasks::default()), |folder| {
            Tasks::read_from(&folder, now)
        })
    }

    fn read_from(folder: &Folder, now: Time) -> Result<Tasks> {
        let mut tasks = Tasks::default();
        for entry in fs::read_dir(folder.path()).on("read", folder.path())? {
            let name = entry
                .on("read", folder.path())?
                .file_name()
                .to_string_lossy()
                .into_owned();
            let Some(id) = name.strip_suffix(".json").filter(|id| is_id(id)) else {
                tasks
                    .litter
                    .extend((name.starts_with('.') && name.ends_with(".json.tmp")).then_some(name));
                continue;
            };
            match read_task(folder, id, now) {
                Ok(Some((task, next))) if task.is_abandoned(next, now) => {
                    tasks.abandoned.push(task.id)
                }
                Ok(task) => tasks.live.extend(task),
                Err(cause) => tasks.damaged.insert(
                    tasks.damaged.partition_point(|(other, _)| **other < *id),
                    (id.into(), cause),
                ),
            }
        }
        tasks
            .live
            .sort_unstable_by(|(one, first), (other, second)| {
                (first.due, &one.id).cmp(&(second.due, &other.id))
            });
        Ok(tasks)
    }

    pub fn has_abandoned(&self) -> bool {
        !self.abandoned.is_empty()
    }
}

/// `None` if the file has gone since it was listed.
fn read_task(
    folder: &Folder,
    id: &str,
    now: Time,
) -> std::result::Result<Option<(Task, Occurrence)>, String> {
    let name = file(id);
    let Some(bytes) = folder
        .read(&name, MAX_FILE_BYTES)
        .map_err(|error| error.to_string())?
    else {
        return Ok(None);
    };
    let json =
        json::parse(&bytes).map_err(|mistake| json::describe(&name, &bytes, vec![mistake]))?;
    let task = Task::from_json(id, json).map_err(|cause| format!("{name}: {cause}"))?;
    let next = task
        .next(now)
        .ok_or_else(|| format!("{name}: {} never fires", quote(&task.expression.text)))?;
    Ok(Some((task, next)))
}

/// The right to change the tasks.
pub struct Locked {
    pub state: Folder,
    folder: Folder,
    _lock: File,
}

impl Locked {
    pub fn take(project: &Project, patience: Duration) -> Result<Locked> {
        let state = project.store.create()?;
        let lock = state.lock(LOCK, patience)?;
        Ok(Locked {
            folder: state.create_child(FOLDER)?,
            state,
            _lock: lock,
        })
    }

    /// Reads the tasks, and clears away what is no longer one.
    pub fn tasks(&self, now: Time) -> Result<Tasks> {
        let tasks = Tasks::read_from(&self.folder, now)?;
        for name in tasks
            .abandoned
            .iter()
            .map(|id| file(id))
            .chain(tasks.litter.iter().cloned())
        {
            self.folder.remove(&name)?;
        }
        Ok(tasks)
    }

    pub fn has(&self, id: &str) -> bool {
        self.folder.path().join(file(id)).symlink_metadata().is_ok()
    }

    pub fn stage(&self, task: &Task) -> Result<Staged> {
        self.folder
            .stage_durably(&file(&task.id), task.to_json().pretty().as_bytes())
    }

    /// Puts staged tasks in place and removes the tasks `finished`, durably.
    pub fn commit(&self, staged: Vec<Staged>, finished: &[&str]) -> Result<()> {
        staged
            .into_iter()
            .try_for_each(Staged::commit)
            .on("write in", self.folder.path())?;
        finished
            .iter()
            .try_for_each(|id| self.folder.remove(&file(id)).map(drop))?;
        self.folder.sync()
    }
}

/// Deletes a task, damaged or not, and says so.
pub fn delete(project: &Project, id: &str) -> Result<String> {
    if !is_id(id) {
        refuse!(
            Usage,
            "Invalid cron job id {}: an id is 8 lower-case hex digits; see the list",
            quote(id)
        );
    }
    let locked = folder(project)?
        .map(|_| Locked::take(project, PATIENCE))
        .transpose()?;
    let Some(locked) = locked.filter(|locked| locked.has(id)) else {
        refuse!(Usage, "No cron job with id {id}.")
    };
    locked.commit(Vec::new(), &[id])?;
    Ok(format!("Deleted cron job {id}."))
}
