//! What git tracks in a state folder. Such a file came with a commit, so it says nothing true about this worktree.
//!
//! Git's answer holds until its index changes. It is kept in the worktree's git folder, so most calls start no process.

use super::git;
use crate::sys::files;
use crate::text;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const MAX_CACHE_BYTES: usize = 16 << 20;

/// Absolute paths, spelled as git has them. A submodule is one path, which covers all below it.
#[derive(Debug, Default)]
pub struct Tracked(Vec<PathBuf>);

impl Tracked {
    /// What is tracked at or below `folder`, whose path holds no symlink. The folder need not exist.
    pub fn within(folder: &Path) -> Tracked {
        let mut paths = Vec::new();
        if let Some(top) = folder.parent().and_then(git::top) {
            paths.extend(listed(top, folder));
        }
        if git::is_top(folder) {
            paths.extend(listed(folder, folder));
        }
        Tracked(paths)
    }

    /// As [`Tracked::within`], for a folder that may be reached through symlinks.
    pub fn within_linked(folder: &Path) -> Tracked {
        let Ok(real) = folder.canonicalize() else {
            return Tracked::default();
        };
        let mut tracked = Tracked::within(&real);
        for path in &mut tracked.0 {
            if let Ok(inside) = path.strip_prefix(&real) {
                *path = folder.join(inside).components().collect();
            }
        }
        tracked
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.0
    }

    /// The tracked file that `path` names, or the submodule that holds it.
    pub fn covering(&self, path: &Path) -> Option<&Path> {
        let covers = |tracked: &&Path| path.ancestors().any(|place| is_same_place(tracked, place));
        self.0.iter().map(PathBuf::as_path).find(covers)
    }
}

/// Whether two spellings name one file. Only the file system knows whether case matters.
fn is_same_place(one: &Path, other: &Path) -> bool {
    if one == other {
        return true;
    }
    if !one.as_os_str().eq_ignore_ascii_case(other) {
        return false;
    }
    match (one.symlink_metadata(), other.symlink_metadata()) {
        (Ok(one), Ok(other)) => one.dev() == other.dev() && one.ino() == other.ino(),
        _ => false,
    }
}

/// What the checkout at `top` tracks in `folder`.
fn listed(top: &Path, folder: &Path) -> Vec<PathBuf> {
    let inside = folder.strip_prefix(top).unwrap_or(folder);
    let listing = cached_listing(top, &inside.to_string_lossy()).unwrap_or_default();
    let mut paths = Vec::new();
    for name in listing.split(|byte| *byte == 0) {
        if !name.is_empty() && !name.ends_with(b"/") {
            paths.push(top.join(OsStr::from_bytes(name)));
        }
    }
    paths
}

/// The cache is one line that identifies the index, then git's output. Where git cannot answer, its last answer stands.
fn cached_listing(top: &Path, inside: &str) -> Option<Vec<u8>> {
    let git_folder = git::own_folder(top)?;
    let index = git_folder.join("index").metadata().ok()?;
    let key = format!(
        "{} {} {}.{} {}.{}",
        index.ino(),
        index.len(),
        index.mtime(),
        index.mtime_nsec(),
        index.ctime(),
        index.ctime_nsec()
    );
    let cache = git_folder.join(format!("routines-tracked-{}", text::fingerprint([inside])));
    let cached = files::read_private(&cache, MAX_CACHE_BYTES);
    let cached = cached.ok().flatten().unwrap_or_default();
    let mut parts = cached.splitn(2, |byte| *byte == b'\n');
    let is_current = parts.next() == Some(key.as_bytes());
    let last_answer = parts.next().map(Vec::from);
    if is_current {
        return last_answer;
    }
    let Some(listing) = git::list_tracked(top, inside) else {
        return last_answer;
    };
    // In a read-only git folder, the next call asks again.
    let _ = save(&cache, &[key.as_bytes(), b"\n", &listing].concat());
    Some(listing)
}

/// Any number of processes may save at once, so each writes under a name of its own.
fn save(cache: &Path, bytes: &[u8]) -> io::Result<()> {
    let temporary = cache.with_extension(text::random_id());
    let mut file = files::private()
        .write(true)
        .create_new(true)
        .open(&temporary)?;
    let saved = file
        .write_all(bytes)
        .and_then(|()| fs::rename(&temporary, cache));
    if saved.is_err() {
        fs::remove_file(&temporary)?;
    }
    saved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_case_counts_exactly_where_it_names_the_same_file() {
        let folder = std::env::temp_dir().join(format!("routines.tracked.{}", text::random_id()));
        fs::create_dir(&folder).unwrap();
        let theirs = folder.join("STATE.json");
        let ours = folder.join("state.json");
        fs::write(&theirs, "").unwrap();
        let tracked = Tracked(vec![theirs.clone()]);
        if !ours.exists() {
            fs::write(&ours, "").unwrap();
            assert_eq!(tracked.covering(&ours), None);
            // A hard link gives one file both names, as a file system that ignores case does.
            fs::remove_file(&ours).unwrap();
            fs::hard_link(&theirs, &ours).unwrap();
        }
        assert_eq!(tracked.covering(&ours), Some(theirs.as_path()));
        fs::remove_dir_all(folder).unwrap();
    }
}
