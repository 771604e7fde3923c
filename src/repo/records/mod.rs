//! A folder of named JSON records that belong to the repository, such as tasks.
//!
//! Anyone may read them. Every change happens under a lock, after a fresh read. Where git's folder is read-only, a change
//! waits in the state folder (see `waiting`), and overrides the repository's record until a later call moves it over.

mod waiting;

use super::Project;
use super::store::{Folder, Store};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::json::{self, Json};
use crate::sort;
use crate::sys::files::{self, Staged};
use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

const MAX_RECORD_BYTES: usize = 1 << 20;

/// The records of one kind. Each is the file `KIND/NAME.json`.
pub struct Records<'a> {
    kind: &'static str,
    repository: Store,
    state: &'a Store,
}

pub struct Record {
    pub name: String,
    /// The error says what is wrong with the file.
    pub content: Result<Json>,
}

/// The right to change the records.
pub struct Locked {
    folders: Folders,
    /// Where changes are written.
    target: Folder,
    /// Whether that is the state folder, because git's folder is read-only.
    is_deferred: bool,
    _locks: Vec<File>,
}

/// The folders of one kind that exist.
struct Folders {
    home: Option<Folder>,
    /// A later one overrides an earlier one.
    waiting: Vec<Folder>,
}

/// The files' bytes by name, or why they cannot be read.
type Contents = HashMap<String, Result<Vec<u8>>>;

fn file_name(name: &str) -> String {
    format!("{name}.json")
}

/// The record that `file` holds, if it ends in `suffix`. Hidden files are never records.
fn record_name<'a>(file: &'a str, suffix: &str) -> Option<&'a str> {
    file.strip_suffix(suffix)
        .filter(|name| !name.starts_with('.'))
}

impl<'a> Records<'a> {
    pub fn new(project: &'a Project, kind: &'static str) -> Records<'a> {
        Records {
            kind,
            repository: project.repository_store(),
            state: &project.store,
        }
    }

    /// The records in the order of their names, read without the lock. Changes that wait are moved over if they can be.
    pub fn read(&self) -> Result<Vec<Record>> {
        let folders = self.folders()?;
        if folders.waiting.iter().any(waiting::has_changes)
            && let Ok(locked) = self.lock(Duration::ZERO)
        {
            return locked.read();
        }
        self.read_unlocked(&folders, None)
    }

    /// The record called `name`, without reading the repository's others.
    pub fn get(&self, name: &str) -> Result<Option<Record>> {
        Ok(self.read_unlocked(&self.folders()?, Some(name))?.pop())
    }

    /// As [`Records::read`], but nothing is moved.
    pub fn peek(&self) -> Result<Vec<Record>> {
        self.read_unlocked(&self.folders()?, None)
    }

    fn read_unlocked(&self, folders: &Folders, only: Option<&str>) -> Result<Vec<Record>> {
        let records = folders.read(only)?;
        // Another process may have made the repository's folder meanwhile, and moved records there.
        if folders.home.is_none()
            && !folders.waiting.is_empty()
            && self.repository.open_child(self.kind)?.is_some()
        {
            return self.folders()?.read(only);
        }
        Ok(records)
    }

    /// Where the repository keeps the record `name`.
    pub fn path_of(&self, name: &str) -> PathBuf {
        self.repository.path().join(self.kind).join(file_name(name))
    }

    /// When each folder last changed. While this stays the same, so do the records.
    pub fn change_times(&self) -> Result<Vec<(PathBuf, SystemTime)>> {
        let folders = self.folders()?;
        let mut times = Vec::new();
        for folder in folders.home.iter().chain(&folders.waiting) {
            if let Ok(time) = folder.path().metadata().and_then(|about| about.modified()) {
                times.push((folder.path().into(), time));
            }
        }
        Ok(times)
    }

    /// Refuses where git's folder is read-only. Nothing is made.
    pub fn require_writable(&self) -> Result<()> {
        if !self.repository.is_in_git_folder() {
            return Ok(());
        }
        let checked = match self.repository.open()? {
            Some(store) => store.child(self.kind)?.unwrap_or(store).check_writable(),
            None => {
                let path = self.repository.path();
                let nearest = path
                    .ancestors()
                    .find(|folder| folder.exists())
                    .unwrap_or(path);
                files::check_writable(nearest).on("write in", nearest)
            }
        };
        match checked {
            Err(error) if error.kind() == ErrorKind::Denied => Err(read_only(&error)),
            // A full disk must not stand in the way of a deletion.
            _ => Ok(()),
        }
    }

    /// Locks the records for all worktrees, and moves over the changes that wait in this one.
    pub fn lock(&self, patience: Duration) -> Result<Locked> {
        self.require_writable()?;
        let store = self.repository.create()?;
        let mut locks = vec![store.lock(&self.lock_name(), patience)?];
        let home = self.create_folder(&store)?;
        let mut waiting = Vec::new();
        for state in self.state_folders()? {
            if let Some(folder) = state.child(self.kind)?.filter(waiting::has_changes) {
                locks.push(state.lock(&self.lock_name(), patience)?);
                waiting::move_over(&folder, &home)?;
                waiting.push(folder);
            }
        }
        Ok(Locked {
            folders: Folders {
                home: Some(home.clone()),
                waiting,
            },
            target: home,
            is_deferred: false,
            _locks: locks,
        })
    }

    /// As [`Records::lock`], but where git's folder is read-only the changes wait in the state folder. Other worktrees
    /// are then not locked out, so this is for changes that do not depend on a record's content.
    pub fn lock_or_defer(&self, patience: Duration) -> Result<Locked> {
        match self.lock(patience) {
            Err(error)
                if error.kind() == ErrorKind::Denied && self.repository.is_in_git_folder() => {}
            locked => return locked,
        }
        let state = self.state.create()?;
        let lock = state.lock(&self.lock_name(), patience)?;
        let target = self.create_folder(&state)?;
        Ok(Locked {
            folders: self.folders()?,
            target,
            is_deferred: true,
            _locks: vec![lock],
        })
    }

    /// The lock lies beside the folder, which so holds nothing but records.
    fn lock_name(&self) -> String {
        format!(".{}.lock", self.kind)
    }

    fn create_folder(&self, store: &Folder) -> Result<Folder> {
        if let Some(folder) = store.child(self.kind)? {
            return Ok(folder);
        }
        let folder = store.create_child(self.kind)?;
        store.sync()?;
        Ok(folder)
    }

    /// The state folders in which changes may wait: `work/routines/`, then `.routines/`.
    fn state_folders(&self) -> Result<Vec<Folder>> {
        let Some(current) = self.state.open()? else {
            return Ok(Vec::new());
        };
        let mut folders = Vec::new();
        folders.extend(
            self.state
                .work_folder()
                .filter(|work| work.path() != current.path()),
        );
        if self.repository.is_in_git_folder() {
            folders.push(current);
        }
        Ok(folders)
    }

    fn folders(&self) -> Result<Folders> {
        let mut waiting = Vec::new();
        for state in self.state_folders()? {
            waiting.extend(state.child(self.kind)?);
        }
        let home = self.repository.open_child(self.kind)?;
        Ok(Folders { home, waiting })
    }
}

fn read_only(cause: &Error) -> Error {
    let message = format!(
        "git's folder is read-only here, as in an agent's sandbox, and this must be recorded there for all worktrees; \
         run it where that folder can be written ({cause})"
    );
    Error::new(ErrorKind::Denied, message)
}

impl Folders {
    /// All records, or `only` the one of that name.
    fn read(&self, only: Option<&str>) -> Result<Vec<Record>> {
        // What waits is read first, so that a record which moves meanwhile is met in one place or the other.
        let mut contents = Contents::new();
        for folder in &self.waiting {
            waiting::read_into(&mut contents, folder, self.home.as_ref())?;
        }
        if let Some(home) = &self.home {
            let files = match only {
                Some(name) => vec![file_name(name)],
                None => home.names()?,
            };
            for file in files {
                if let Some(name) = record_name(&file, ".json")
                    && !contents.contains_key(name)
                    && let Some(bytes) = home.read(&file, MAX_RECORD_BYTES).transpose()
                {
                    contents.insert(name.into(), bytes);
                }
            }
        }
        let mut records = Vec::new();
        for (name, bytes) in contents {
            if only.is_none_or(|only| only == name) && bytes.as_deref() != Ok(waiting::DELETION) {
                let content = bytes.and_then(|bytes| parse(&name, &bytes));
                records.push(Record { name, content });
            }
        }
        sort::by(&mut records, |one, other| one.name.cmp(&other.name));
        Ok(records)
    }
}

fn parse(name: &str, bytes: &[u8]) -> Result<Json> {
    json::parse(bytes)
        .map_err(|mistake| Error::file(json::describe(&file_name(name), bytes, vec![mistake])))
}

impl Locked {
    /// The records, in the order of their names.
    pub fn read(&self) -> Result<Vec<Record>> {
        self.folders.read(None)
    }

    /// Writes a record durably. `name` must be fit for a file.
    pub fn put(&self, name: &str, content: &Json) -> Result<()> {
        self.commit(vec![self.stage(name, content)?], &[])
    }

    /// Removes a record durably, damaged or not.
    pub fn remove(&self, name: &str) -> Result<()> {
        self.commit(Vec::new(), &[name.into()])
    }

    /// Puts a record on the disk, to take effect with [`Locked::commit`].
    pub fn stage(&self, name: &str, content: &Json) -> Result<Staged> {
        self.target
            .stage_durably(&file_name(name), content.pretty().as_bytes())
    }

    /// Puts the `staged` records in place and removes those named in `removed`, durably.
    pub fn commit(&self, mut staged: Vec<Staged>, removed: &[String]) -> Result<()> {
        for name in removed {
            let file = file_name(name);
            if self.is_deferred {
                staged.push(self.target.stage_durably(&file, waiting::DELETION)?);
                continue;
            }
            self.target.remove(&file)?;
            // A file that cannot be read was not moved over.
            for folder in self
                .folders
                .waiting
                .iter()
                .filter(|folder| folder.has(&file))
            {
                folder.remove(&file)?;
            }
        }
        for record in staged {
            record.commit().on("write in", self.target.path())?;
        }
        // With the lock held and our own files in place, any temporary file is a killed writer's.
        for file in self.target.names()? {
            if file.starts_with('.') && file.ends_with(".tmp") {
                self.target.remove(&file)?;
            }
        }
        self.target.sync()
    }
}
