//! The files that a routine makes in a checkout. Those that git would show afterwards are moved to `removed/`.
//!
//! Only what we saw the routine make is ever moved, and only while it is still that same file.

use super::copies::move_file;
use super::places::Places;
use super::policy::Area;
use crate::repo::Folder;
use crate::repo::git;
use crate::repo::ignores::Ignores;
use crate::repo::index::Index;
use crate::sort;
use crate::sys::{self, files};
use crate::text;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const REMOVED: &str = "removed";
const KEEP_REMOVED: Duration = Duration::from_secs(7 * 24 * 3600);
/// Most new files are gone again within this time, and cost no look.
const LOOK_INTERVAL: Duration = Duration::from_millis(20);
/// If a file is still missing by then, the call that was to make it has failed.
const LONGEST_CALL: Duration = Duration::from_secs(2);
/// Birth times come from a clock that lags by a tick.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// Tells a file from a later one at the same path, which may well get the same inode.
#[derive(Clone, Copy, PartialEq)]
pub struct FileId {
    inode: u64,
    born: Option<SystemTime>,
}

impl FileId {
    pub fn of(path: &Path) -> Option<FileId> {
        Some(FileId {
            inode: path.symlink_metadata().ok()?.ino(),
            born: sys::birth_time(path),
        })
    }
}

#[derive(Default)]
pub struct NewFiles {
    /// Each path with its file, once we know it.
    files: HashMap<PathBuf, Option<FileId>>,
    /// Paths whose file we have yet to look up, with when they were allowed.
    unseen: Vec<(Instant, PathBuf)>,
    next_look: Option<Instant>,
    /// The folders that have held a new file.
    folders: HashSet<PathBuf>,
}

/// What became of a routine's new files.
#[derive(Default)]
pub struct Cleared {
    pub moved: Vec<PathBuf>,
    /// Moved too, but git tracks them: they had been deleted, and the routine made them again.
    pub remade: Vec<PathBuf>,
    /// Those that could not be moved, or that git did not answer for.
    pub left: Vec<PathBuf>,
    pub destination: PathBuf,
}

impl NewFiles {
    /// Whether the file that is at `path` is the routine's.
    pub fn has(&self, path: &Path) -> bool {
        let known = self.files.get(path);
        known.is_some_and(|file| file.is_none() || *file == FileId::of(path))
    }

    /// `file` is `None` for one that the call has yet to make.
    pub fn add(&mut self, path: &Path, file: Option<FileId>) {
        self.files.insert(path.into(), file);
        self.folders.extend(path.parent().map(PathBuf::from));
        if file.is_none() {
            self.unseen.push((Instant::now(), path.into()));
        }
    }

    pub fn forget(&mut self, path: &Path) {
        self.files.remove(path);
    }

    /// The file that is about to leave `path`. It stays on record there, since the move may fail.
    pub fn before_move(&mut self, path: &Path) -> Option<FileId> {
        let file = FileId::of(path);
        if let Some(known @ None) = self.files.get_mut(path) {
            *known = file;
        }
        file
    }

    /// Notes which file each new path has become, so that one which an editor puts there later is not taken for it.
    pub fn identify(&mut self) {
        if self.next_look.is_some_and(|next| Instant::now() < next) {
            return;
        }
        self.next_look = Some(Instant::now() + LOOK_INTERVAL);
        for (allowed, path) in std::mem::take(&mut self.unseen) {
            let Some(known @ None) = self.files.get_mut(&path) else {
                continue;
            };
            *known = FileId::of(&path);
            if known.is_some() {
                continue;
            }
            if allowed.elapsed() < LONGEST_CALL {
                self.unseen.push((allowed, path));
            } else {
                self.forget(&path);
            }
        }
    }

    /// Moves away what is still there, untracked and not ignored.
    pub fn clear_away(self, places: &Places, routine: &str, started: SystemTime) -> Cleared {
        let mut cleared = Cleared::default();
        // Asked afresh, since the routine may have written a `.gitignore`.
        let mut ignores = Ignores::default();
        let mut unwanted = Vec::new();
        for path in self.files.keys() {
            let is_still_ours =
                path.symlink_metadata().is_ok_and(|about| !about.is_dir()) && self.has(path);
            let Some(top) = places.checkout_of(path).filter(|_| is_still_ours) else {
                continue;
            };
            if places.area(path, &[]) == Area::Checkout {
                match ignores.covers(top, path) {
                    Some(true) => {}
                    Some(false) => unwanted.push((top, path)),
                    None => cleared.left.push(path.clone()),
                }
            }
        }
        if !unwanted.is_empty() {
            cleared.destination = places
                .state
                .join(REMOVED)
                .join(format!("{routine}-{}", text::random_id()));
            sort::ascending(&mut unwanted);
            move_away(&unwanted, started, &mut cleared);
        }
        let mut folders = Vec::from_iter(&self.folders);
        sort::ascending(&mut folders);
        for folder in folders.into_iter().rev() {
            remove_if_new_and_empty(folder, places, started, &mut ignores);
        }
        cleared
    }
}

fn move_away(unwanted: &[(&Path, &PathBuf)], started: SystemTime, cleared: &mut Cleared) {
    let mut indexes = HashMap::new();
    let is_usable = cleared
        .destination
        .parent()
        .is_some_and(|removed| !removed.is_symlink());
    for (top, path) in unwanted {
        let owner = submodule_of(path, top).unwrap_or(top);
        let Some(index) = indexes.entry(owner).or_insert_with(|| Index::read(owner)) else {
            cleared.left.push(path.to_path_buf());
            continue;
        };
        let is_tracked = index.tracks(path);
        if is_tracked && has_index_changed(owner, started) {
            // Somebody has staged it meanwhile.
            continue;
        }
        let place = cleared
            .destination
            .join(path.strip_prefix(top).unwrap_or(path));
        let is_moved = is_usable
            && place
                .parent()
                .is_some_and(|folder| fs::create_dir_all(folder).is_ok())
            && move_file(path, &place).is_ok();
        match (is_moved, is_tracked) {
            (false, _) => cleared.left.push(path.to_path_buf()),
            (true, false) => cleared.moved.push(path.to_path_buf()),
            (true, true) => cleared.remade.push(path.to_path_buf()),
        }
    }
}

/// The top of the submodule of the checkout `top` that holds `path`.
fn submodule_of<'a>(path: &'a Path, top: &Path) -> Option<&'a Path> {
    path.ancestors()
        .take_while(|folder| *folder != top)
        .find(|folder| folder.join(".git").is_file())
}

fn has_index_changed(top: &Path, since: SystemTime) -> bool {
    let written = git::own_folder(top)
        .and_then(|folder| folder.join("index").metadata().ok()?.modified().ok());
    written.is_some_and(|written| written >= since)
}

/// Removes `folder` and the folders above it, while they are empty, not ignored, and younger than the run.
fn remove_if_new_and_empty(
    folder: &Path,
    places: &Places,
    started: SystemTime,
    ignores: &mut Ignores,
) {
    let Some(top) = places.checkout_of(folder) else {
        return;
    };
    for folder in folder.ancestors().take_while(|folder| *folder != top) {
        let is_unwanted = is_born_since(folder, started)
            && places.area(folder, &[]) == Area::Checkout
            && fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
            && ignores.covers_folder(top, folder) == Some(false);
        if folder.exists() && !(is_unwanted && fs::remove_dir(folder).is_ok()) {
            return;
        }
    }
}

pub fn is_born_since(path: &Path, start: SystemTime) -> bool {
    sys::birth_time(path).is_some_and(|born| born + CLOCK_TICK >= start)
}

/// Deletes what has been in `removed/` for a week.
pub fn prune_removed(state: &Folder) {
    let Ok(Some(removed)) = state.child(REMOVED) else {
        return;
    };
    for name in removed.names().unwrap_or_default() {
        let path = removed.path().join(&name);
        let modified = path.symlink_metadata().and_then(|about| about.modified());
        let is_old =
            modified.is_ok_and(|modified| modified.elapsed().is_ok_and(|age| age > KEEP_REMOVED));
        if is_old
            && !removed
                .tracked_paths()
                .iter()
                .any(|tracked| tracked.iter().any(|part| *part == *name))
        {
            files::remove_tree(&path);
        }
    }
}
