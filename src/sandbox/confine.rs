//! Where a routine may write.
//!
//! Landlock can only allow, and a right covers everything below its folder. So a folder that holds something guarded
//! is never allowed whole: its other entries are, one by one.

use super::tools::{self, ToolFiles};
use crate::repo::git;
use crate::repo::store::Folder;
use crate::sys::Ruleset;
use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Child;

/// How far we look for checkouts inside writable folders, shallowest first. Registered worktrees need no search.
const SEARCH_FOLDERS: usize = 1000;
const SEARCH_ENTRIES: usize = 20_000;

/// The sandbox of one run.
pub struct Confinement {
    root: PathBuf,
    guarded: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    /// For routines without `writes`.
    pub ruleset: Ruleset,
    pub variables: Vec<(&'static str, OsString)>,
    pub files: ToolFiles,
}

/// A sandbox that git is still being asked about.
pub struct Planned {
    ruleset: Ruleset,
    cache: PathBuf,
    files: ToolFiles,
    listing: Option<Child>,
}

/// Why routines cannot be confined on this machine, if they cannot.
pub fn obstacle() -> Option<String> {
    Ruleset::new().err()
}

/// Starts git's listing of ignored folders, which takes longer than all the rest of a run's set-up.
pub fn plan(root: &Path, state: &Folder) -> Result<Planned, String> {
    let ruleset = Ruleset::new()?;
    // Tools that walk the clone without asking git still pass over a dotted folder.
    let cache = state
        .create_child(".cache")
        .map_or_else(|_| state.path().into(), |cache| cache.path().to_owned());
    let files = tools::make_first(root, state.path(), &cache);
    let listing = git::top(root).and_then(|top| git::start_listing_ignored(top).ok());
    Ok(Planned {
        ruleset,
        cache,
        files,
        listing,
    })
}

impl Planned {
    /// Completes the sandbox. `scratch` is the run's temporary folder.
    pub fn finish(self, root: &Path, state: &Folder, scratch: &Path) -> Confinement {
        let top = git::top(root).unwrap_or(root);
        // The clone itself may lie in a folder that an outer checkout ignores.
        let mut guarded = [repository_places(top), vec![root.into()]].concat();
        allow_around(&self.ruleset, &["/".into()], &guarded);
        let state = state.path().canonicalize().unwrap_or_default();
        let mut writable =
            ignored_folders(top, &self.listing.and_then(git::answer).unwrap_or_default());
        writable.retain(|folder| !folder.starts_with(&state));
        guarded.extend(nested_checkouts(&writable));
        let variables = tools::variables(&self.cache, &writable);
        writable.extend(self.files.0.iter().cloned().chain([state, scratch.into()]));
        allow_around(&self.ruleset, &writable, &guarded);
        Confinement {
            root: root.into(),
            guarded,
            writable,
            ruleset: self.ruleset,
            variables,
            files: self.files,
        }
    }
}

impl Confinement {
    /// The rules for a routine that may also write in `folders`.
    pub fn widened(&self, folders: &[PathBuf]) -> Result<Ruleset, String> {
        let ruleset = Ruleset::new()?;
        let guarded = [self.guarded.as_slice(), &nested_checkouts(folders)].concat();
        // A folder inside some other checkout is not this clone's to open.
        let is_ours = |folder: &&PathBuf| git::top(folder) == git::top(&self.root);
        let places: Vec<_> = ["/".into()]
            .iter()
            .chain(&self.writable)
            .chain(folders.iter().filter(is_ours))
            .cloned()
            .collect();
        allow_around(&ruleset, &places, &guarded);
        Ok(ruleset)
    }
}

/// Makes a routine's `writes` folders and returns them, less any that a symlink leads elsewhere.
pub fn make_writes(root: &Path, writes: &[String]) -> Vec<PathBuf> {
    let make = |folder: &String| {
        Path::new(folder)
            .components()
            .try_fold(root.to_owned(), |parent, part| {
                let path = parent.join(part);
                let _ = fs::create_dir(&path);
                path.symlink_metadata()
                    .is_ok_and(|about| !about.is_symlink())
                    .then_some(path)
            })
    };
    writes.iter().filter_map(make).collect()
}

/// The checkout, its git data, the checkout which that data lies in, and the worktrees inside any of those.
fn repository_places(top: &Path) -> Vec<PathBuf> {
    let mut places = vec![top.to_owned()];
    if let Some(common) = git::common_folder(top) {
        places.extend(
            common
                .ancestors()
                .filter(|folder| folder.ends_with(".git"))
                .filter_map(Path::parent)
                .map(PathBuf::from),
        );
        let is_nested = |worktree: &PathBuf| places.iter().any(|place| worktree.starts_with(place));
        let nested: Vec<_> = git::linked_worktrees(&common).filter(is_nested).collect();
        places.extend(nested.into_iter().chain([common]));
    }
    places
}

/// The folders in git's listing that it really ignores. It also lists a folder that merely holds nothing but ignored
/// files, and then lists those too; such a folder counts only if it ignores itself.
fn ignored_folders(top: &Path, listing: &[u8]) -> Vec<PathBuf> {
    let entries: Vec<_> = listing.split(|byte| *byte == 0).collect();
    let is_ignored = |index: usize, folder: &[u8]| {
        let mut inside = entries[index + 1..]
            .iter()
            .map_while(|entry| entry.strip_prefix(folder))
            .peekable();
        inside.peek().is_none() || inside.any(|name| name == b".gitignore")
    };
    let folders = entries
        .iter()
        .enumerate()
        .filter(|(index, entry)| entry.ends_with(b"/") && is_ignored(*index, entry));
    folders
        .map(|(_, folder)| top.join(OsStr::from_bytes(&folder[..folder.len() - 1])))
        .collect()
}

fn nested_checkouts(folders: &[PathBuf]) -> Vec<PathBuf> {
    let (mut found, mut queue) = (Vec::new(), VecDeque::from(folders.to_vec()));
    let (mut folders_left, mut entries_left) = (SEARCH_FOLDERS, SEARCH_ENTRIES);
    let mut looks_left = folders.len() + 2 * SEARCH_FOLDERS;
    while let Some(folder) = queue.pop_front().filter(|_| looks_left > 0) {
        looks_left -= 1;
        if git::is_top(&folder) {
            found.push(folder);
        } else if folders_left > 0
            && entries_left > 0
            && !tools::OWNED_FOLDERS
                .iter()
                .any(|name| folder.ends_with(name))
        {
            folders_left -= 1;
            for entry in fs::read_dir(&folder)
                .into_iter()
                .flatten()
                .flatten()
                .take(entries_left)
            {
                entries_left -= 1;
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    queue.push_back(entry.path());
                }
            }
        }
    }
    found
}

/// Allows writing in `places`, except in `guarded` folders that lie inside them.
fn allow_around(ruleset: &Ruleset, places: &[PathBuf], guarded: &[PathBuf]) {
    let holders: std::collections::HashSet<&Path> = guarded
        .iter()
        .flat_map(|folder| folder.ancestors())
        .collect();
    let identities: Vec<_> = holders
        .iter()
        .filter_map(|folder| folder.metadata().ok())
        .map(|about| (about.dev(), about.ino()))
        .collect();
    let mut places = places.to_vec();
    while let Some(place) = places.pop() {
        if !holders.contains(place.as_path()) {
            // A place that has gone, or that takes no rule, stays read-only.
            let _ = ruleset.allow(&place, &identities);
        } else if !guarded.contains(&place) {
            places.extend(
                fs::read_dir(place)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.path()),
            );
        }
    }
}
