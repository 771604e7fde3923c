//! Where a store is, and making it.
//!
//! A worktree's state folder is `.routines/`. Until that exists it is `work/routines/`, where that exists or git ignores
//! `work/`. The choice is made anew at each use, so a long-lived process follows a folder that was moved.

pub use super::folder::Folder;

use super::folder::is_folder;
use super::tracked::Tracked;
use super::{git, owner, undo};
use crate::error::Result;
use crate::sys::files::{self, is_real_folder};
use crate::text;
use std::fs;
use std::path::{Path, PathBuf};

const STATE_FOLDER: &str = ".routines";
const WORK_FOLDER: &str = "work/routines";
/// The repository's store, in git's common folder.
const REPOSITORY_FOLDER: &str = "routines";
/// Every state folder that has been used holds one of these.
const SIGNS_OF_USE: &[&str] = &[
    "state.json",
    ".lock",
    ".cron.lock",
    "cron",
    "snoozes",
    "sessions",
    "undo",
    "init",
];

/// A place for state that may not exist yet.
#[derive(Debug, Clone)]
pub struct Store {
    path: PathBuf,
    kind: Kind,
}

#[derive(Debug, Clone)]
enum Kind {
    /// The default state folder. A commit may put a symlink there, so none is followed.
    Worktree { root: PathBuf, work_folder: PathBuf },
    /// Given with `--state`, and taken as given.
    Chosen,
    /// Among the user's own settings, which they are free to keep in git.
    Personal,
    /// In git's common folder. `top` also holds the stores of the repository's other projects.
    Repository { top: PathBuf },
}

impl Store {
    /// The default state folder of the project at `root`.
    pub fn in_worktree(root: &Path) -> Store {
        let kind = Kind::Worktree {
            root: root.into(),
            work_folder: root.join(WORK_FOLDER),
        };
        Store {
            path: root.join(STATE_FOLDER),
            kind,
        }
    }

    pub fn chosen(path: PathBuf) -> Store {
        Store {
            path,
            kind: Kind::Chosen,
        }
    }

    /// A folder of the user's own settings. What git tracks there is believed.
    pub fn personal(path: PathBuf) -> Store {
        Store {
            path,
            kind: Kind::Personal,
        }
    }

    /// The store that all worktrees of the project at `root` share; `None` outside git.
    pub(super) fn in_repository(root: &Path) -> Option<Store> {
        let checkout = git::top(root)?;
        let top = git::common_folder(checkout)?.join(REPOSITORY_FOLDER);
        let mut path = top.clone();
        if root != checkout {
            let inside = root.strip_prefix(checkout).ok()?.to_string_lossy();
            path.push(format!("project-{}", text::fingerprint([&*inside])));
        }
        Some(Store {
            path,
            kind: Kind::Repository { top },
        })
    }

    /// Where the folder is, or would be made. The latter may take a git process, which [`Store::open`] spares.
    pub fn path(&self) -> &Path {
        match &self.kind {
            Kind::Worktree { root, work_folder }
                if is_absent(&self.path)
                    && (holds_our_state(work_folder) || should_make(root, work_folder)) =>
            {
                work_folder
            }
            _ => &self.path,
        }
    }

    /// The path, if it was given with `--state`.
    pub fn chosen_path(&self) -> Option<&Path> {
        matches!(self.kind, Kind::Chosen).then_some(&self.path)
    }

    pub(super) fn is_in_git_folder(&self) -> bool {
        matches!(self.kind, Kind::Repository { .. })
    }

    /// The folder, if it exists. It is not made.
    pub fn open(&self) -> Result<Option<Folder>> {
        let follows_symlink = matches!(self.kind, Kind::Chosen | Kind::Personal);
        if is_folder(&self.path, follows_symlink, self.top(&self.path))? {
            return Ok(Some(self.folder_at(&self.path)));
        }
        Ok(self.work_folder())
    }

    /// `work/routines/`, if it exists and is ours, even when `.routines/` has taken over.
    pub(super) fn work_folder(&self) -> Option<Folder> {
        match &self.kind {
            Kind::Worktree { work_folder, .. } if holds_our_state(work_folder) => {
                Some(self.folder_at(work_folder))
            }
            _ => None,
        }
    }

    /// The subfolder `name`, if it exists. It is not made.
    pub fn open_child(&self, name: &str) -> Result<Option<Folder>> {
        match self.open()? {
            Some(folder) => folder.child(name),
            None => Ok(None),
        }
    }

    /// Gives the empty file `name` the present time, if the folder exists. Only the first call opens anything.
    pub fn touch(&self, name: &str) {
        if files::touch(&self.path.join(name)).is_ok() {
            return;
        }
        if let Kind::Worktree { work_folder, .. } = &self.kind
            && files::touch(&work_folder.join(name)).is_ok()
        {
            return;
        }
        if let Ok(Some(folder)) = self.open() {
            let _ = folder.open(name);
        }
    }

    /// The folder, made if it is missing.
    pub fn create(&self) -> Result<Folder> {
        let existing = self.open()?;
        let needs_ignore_file = match self.kind {
            Kind::Worktree { .. } => true,
            Kind::Chosen | Kind::Personal => existing.is_none(),
            Kind::Repository { .. } => false,
        };
        let folder = match existing {
            Some(folder) => folder,
            None => self.make()?,
        };
        if needs_ignore_file {
            folder.hide_from_git()?;
        }
        if let Kind::Worktree { .. } = self.kind {
            undo::clear_old_records(self, &folder);
        }
        Ok(folder)
    }

    fn make(&self) -> Result<Folder> {
        let path = self.path();
        if let Some(parent) = path.parent() {
            owner::explain(
                fs::create_dir_all(parent),
                "make the state folder",
                path,
                self.top(path),
            )?;
        }
        let folder = self.folder_at(path);
        folder.make()?;
        Ok(folder)
    }

    /// What git tracks in the folder, and we therefore pass over: one line with the names and the fix.
    pub fn tracked_problem(&self) -> Option<String> {
        self.open().ok()??.tracked_problem()
    }

    /// How to leave `work/routines/`, while that is the state folder.
    pub fn moving_advice(&self) -> Option<String> {
        // Moved along, tracked files would be believed.
        if !is_absent(&self.path) || !self.work_folder()?.tracked_paths().is_empty() {
            return None;
        }
        Some(format!(
            "{WORK_FOLDER} is in use, where packaging tools and linters can trip over it; \
             to move it, run `mv {WORK_FOLDER} {STATE_FOLDER}` while no run is going"
        ))
    }

    fn folder_at(&self, path: &Path) -> Folder {
        let tracked = match self.kind {
            Kind::Worktree { .. } => Tracked::within(path),
            Kind::Chosen => Tracked::within_linked(path),
            Kind::Personal | Kind::Repository { .. } => Tracked::default(),
        };
        Folder::new(path, self.top(path), tracked)
    }

    /// The highest folder that is ours, when the store is at `path`.
    fn top<'a>(&'a self, path: &'a Path) -> &'a Path {
        match &self.kind {
            Kind::Repository { top } => top,
            _ => path,
        }
    }
}

fn is_absent(path: &Path) -> bool {
    path.symlink_metadata().is_err()
}

/// Whether `work/routines/` exists and is ours. With tracked files and no state beside them, it is the project's own.
fn holds_our_state(work_folder: &Path) -> bool {
    if !is_real_folder(work_folder) || !work_folder.parent().is_some_and(is_real_folder) {
        return false;
    }
    let tracked = Tracked::within(work_folder);
    if tracked.paths().is_empty() {
        return true;
    }
    for name in SIGNS_OF_USE {
        let sign = work_folder.join(name);
        let holds_tracked = tracked.paths().iter().any(|path| path.starts_with(&sign));
        if !is_absent(&sign) && !holds_tracked && tracked.covering(&sign).is_none() {
            return true;
        }
    }
    false
}

/// Whether a new state folder belongs in `work/`. Unless git ignores that, packaging tools and linters trip over it.
fn should_make(root: &Path, work_folder: &Path) -> bool {
    let work = root.join("work");
    (is_absent(&work) || is_real_folder(&work))
        && git::top(root).is_some()
        // Asked about `work/` itself, git takes a blank line in a file with CRLF endings for a match.
        && git::ignores(root, "work/anything")
        && Tracked::within(work_folder).paths().is_empty()
        // Another process may have made it just now.
        && (is_absent(work_folder) || is_real_folder(work_folder))
}
