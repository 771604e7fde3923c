//! The files that a routine makes in a checkout. Those that git would show afterwards are moved to `removed/`.
//!
//! Only what we saw the routine make is ever moved, and only while it is still that same file.

use super::copies::move_file;
use super::places::Places;
use crate::repo::Folder;
use crate::repo::git;
use crate::repo::ignores::Ignores;
use crate::sys::{self, files};
use crate::text;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const REMOVED: &str = "removed";
const KEEP_REMOVED: Duration = Duration::from_secs(7 * 24 * 3600);
/// By then a call that we allowed has been carried out.
const CALL_TIME: Duration = Duration::from_millis(20);
/// Birth times come from a clock that lags by a tick.
const CLOCK_TICK: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct NewFiles {
    /// Each with its inode, once we know it.
    files: BTreeMap<PathBuf, Option<u64>>,
    /// Files whose inode we have yet to look up, with when they were allowed.
    unseen: Vec<(Instant, PathBuf)>,
    /// The folders that have held a new file.
    folders: BTreeSet<PathBuf>,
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
    /// Whether the file at `path`, with this inode, is the routine's.
    pub fn has(&self, path: &Path, inode: u64) -> bool {
        self.files
            .get(path)
            .is_some_and(|known| known.is_none_or(|known| known == inode))
    }

    pub fn add(&mut self, path: &Path, inode: Option<u64>) {
        self.files.insert(path.into(), inode);
        self.folders.extend(path.parent().map(PathBuf::from));
        if inode.is_none() {
            self.unseen.push((Instant::now(), path.into()));
        }
    }

    pub fn forget(&mut self, path: &Path) {
        self.files.remove(path);
    }

    /// Notes which file each new path has become, so that one which an editor puts there later is not taken for it.
    pub fn identify(&mut self) {
        let ready = self
            .unseen
            .partition_point(|(allowed, _)| allowed.elapsed() > CALL_TIME);
        for (_, path) in self.unseen.drain(..ready) {
            if let Some(inode @ None) = self.files.get_mut(&path) {
                *inode = path.symlink_metadata().ok().map(|about| about.ino());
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
            let is_still_ours = path
                .symlink_metadata()
                .is_ok_and(|about| !about.is_dir() && self.has(path, about.ino()));
            let Some(top) = places.checkout_of(path).filter(|_| is_still_ours) else {
                continue;
            };
            if places.area(path, &[]) == super::policy::Area::Checkout {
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
            move_away(&unwanted, started, &mut cleared);
        }
        for folder in self.folders.iter().rev() {
            remove_if_new_and_empty(folder, places, started, &mut ignores);
        }
        cleared
    }
}

fn move_away(unwanted: &[(&Path, &PathBuf)], started: SystemTime, cleared: &mut Cleared) {
    let mut indexes = BTreeMap::new();
    let is_usable = cleared
        .destination
        .parent()
        .is_some_and(|removed| !removed.is_symlink());
    for (top, path) in unwanted {
        let Some(index) = indexes
            .entry(top)
            .or_insert_with(|| Index::read(top, started))
        else {
            cleared.left.push(path.to_path_buf());
            continue;
        };
        let below = path.strip_prefix(top).unwrap_or(path);
        let is_tracked = index.paths.contains(below.as_os_str().as_encoded_bytes());
        if is_tracked && index.has_changed {
            // Somebody has staged it meanwhile.
            continue;
        }
        let place = cleared.destination.join(below);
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

/// What a checkout tracks, and whether that has changed during the run.
struct Index {
    paths: HashSet<Vec<u8>>,
    has_changed: bool,
}

impl Index {
    fn read(top: &Path, started: SystemTime) -> Option<Index> {
        let listing =
            git::answer(git::start(top, &["-c", git::ANY_OWNER, "ls-files", "-z"]).ok()?)?;
        let written = git::own_folder(top)
            .and_then(|folder| folder.join("index").metadata().ok()?.modified().ok());
        Some(Index {
            paths: listing.split(|byte| *byte == 0).map(Vec::from).collect(),
            has_changed: written.is_some_and(|written| written >= started),
        })
    }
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
        let is_new = sys::birth_time(folder).is_some_and(|born| born + CLOCK_TICK >= started);
        let is_unwanted = is_new
            && places.area(folder, &[]) == super::policy::Area::Checkout
            && fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
            && ignores.covers_folder(top, folder) == Some(false);
        if folder.exists() && !(is_unwanted && fs::remove_dir(folder).is_ok()) {
            return;
        }
    }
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
