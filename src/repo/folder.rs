//! The files in a store: private, and never reached through a symlink.
//!
//! What git tracks here is not ours. It reads as absent, is left out of listings, and is never changed.

use super::tracked::Tracked;
use super::{git, owner};
use crate::error::{Result, refuse};
use crate::sys::files::{self, Staged};
use crate::text;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

const PRIVATE: u32 = 0o600;
const IGNORE_FILE: &str = ".gitignore";
/// Its age says when the folder was last pruned.
const PRUNE_MARK: &str = ".pruned";
const PRUNE_INTERVAL: Duration = Duration::from_secs(24 * 3600);
const MAX_NAMES_SHOWN: usize = 3;

/// A folder of state that was found or made.
#[derive(Debug, Clone)]
pub struct Folder {
    path: PathBuf,
    /// The top of the store that it is part of.
    store: PathBuf,
    tracked: Arc<Tracked>,
}

/// Whether a folder is at `path`, in the store at `store`. Anything else in its place is an error.
pub fn is_folder(path: &Path, follows_symlink: bool, store: &Path) -> Result<bool> {
    let about = if follows_symlink {
        path.metadata()
    } else {
        path.symlink_metadata()
    };
    if about
        .as_ref()
        .is_err_and(|error| error.kind() == ErrorKind::NotFound)
    {
        return Ok(false);
    }
    let about = owner::explain(about, "use the state folder", path, store)?;
    if about.is_dir() {
        return Ok(true);
    }
    let what = if about.is_symlink() {
        "a symlink"
    } else {
        "not a folder"
    };
    refuse!(
        File,
        "cannot keep state in {}: it is {what}; move it away or give --state",
        path.display()
    );
}

impl Folder {
    pub(super) fn new(path: &Path, store: &Path, tracked: Tracked) -> Folder {
        Folder {
            path: path.into(),
            store: store.into(),
            tracked: Arc::new(tracked),
        }
    }

    /// For messages. Opening files by this path would skip the check for tracked ones.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn child(&self, name: &str) -> Result<Option<Folder>> {
        let child = self.subfolder(name);
        let exists = !self.is_tracked(&child.path) && is_folder(&child.path, false, &self.store)?;
        Ok(exists.then_some(child))
    }

    pub fn create_child(&self, name: &str) -> Result<Folder> {
        let child = self.subfolder(name);
        child.make()?;
        Ok(child)
    }

    fn subfolder(&self, name: &str) -> Folder {
        Folder {
            path: self.path.join(name),
            ..self.clone()
        }
    }

    pub(super) fn make(&self) -> Result<()> {
        self.refuse_tracked(&self.path)?;
        match files::make_private_folder(&self.path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                is_folder(&self.path, false, &self.store).map(drop)
            }
            made => self.explain(made, "make the state folder", &self.path),
        }
    }

    pub(super) fn hide_from_git(&self) -> Result<()> {
        let path = self.path.join(IGNORE_FILE);
        if self.is_tracked(&path) || path.symlink_metadata().is_ok_and(|about| about.len() > 0) {
            return Ok(());
        }
        let written = self.open(IGNORE_FILE)?.write_all(b"*\n");
        self.explain(written, "write", &path)
    }

    /// The names in the folder, in no order.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in self.explain(fs::read_dir(&self.path), "read", &self.path)? {
            let entry = self.explain(entry, "read", &self.path)?;
            if !self.is_tracked(&entry.path()) {
                names.extend(entry.file_name().into_string());
            }
        }
        Ok(names)
    }

    pub fn has(&self, name: &str) -> bool {
        let path = self.path.join(name);
        !self.is_tracked(&path) && path.symlink_metadata().is_ok()
    }

    pub fn read(&self, name: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        let path = self.path.join(name);
        if self.is_tracked(&path) {
            return Ok(None);
        }
        self.explain(files::read_private(&path, limit), "read", &path)
    }

    /// Opens a file to read, if it is there and may be read.
    pub fn open_existing(&self, name: &str) -> Option<File> {
        let path = self.path.join(name);
        if self.is_tracked(&path) {
            return None;
        }
        files::private().read(true).open(path).ok()
    }

    /// Opens a file to read and write, making it if it is missing.
    pub fn open(&self, name: &str) -> Result<File> {
        let path = self.path_to_change(name)?;
        let file = files::private()
            .read(true)
            .write(true)
            .create(true)
            .open(&path);
        self.explain(file, "write", &path)
    }

    /// Replaces a file in one step, so that readers see the old content or the new.
    pub fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let committed = self.stage(name, bytes)?.commit();
        self.explain(committed, "write", &self.path.join(name))
    }

    /// Puts new content for a file on the disk, to replace it later.
    pub fn stage_durably(&self, name: &str, bytes: &[u8]) -> Result<Staged> {
        let staged = self.stage(name, bytes)?;
        self.explain(files::sync(staged.file()), "write", &self.path.join(name))?;
        Ok(staged)
    }

    fn stage(&self, name: &str, bytes: &[u8]) -> Result<Staged> {
        let path = self.path_to_change(name)?;
        self.explain(Staged::new(path.clone(), bytes, PRIVATE), "write", &path)
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let from = self.path_to_change(from)?;
        let to = self.path_to_change(to)?;
        self.explain(fs::rename(&from, to), "move", &from)
    }

    /// Puts the folder's renames and removals on the disk.
    pub fn sync(&self) -> Result<()> {
        let synced = File::open(&self.path).and_then(|folder| files::sync(&folder));
        self.explain(synced, "write", &self.path)
    }

    /// Removes a file; `false` if there was none.
    pub fn remove(&self, name: &str) -> Result<bool> {
        let path = self.path_to_change(name)?;
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => self.explain(removed, "remove", &path).map(|()| true),
        }
    }

    /// Removes the temporary files of writers that were killed. It is for the holder of the lock that they took.
    pub fn remove_leftovers(&self, targets: &[&str]) {
        for name in self.names().unwrap_or_default() {
            if targets
                .iter()
                .any(|target| Staged::is_leftover(name.as_ref(), target.as_ref()))
            {
                let _ = self.remove(&name);
            }
        }
    }

    /// Whether files could be written here, without trying.
    pub fn check_writable(&self) -> Result<()> {
        self.explain(files::check_writable(&self.path), "write in", &self.path)
    }

    /// Opens and locks a file that others hold only briefly, waiting at most `patience`.
    pub fn lock(&self, name: &str, patience: Duration) -> Result<File> {
        let file = self.open(name)?;
        let path = self.path.join(name);
        if !self.explain(files::lock_within(&file, patience), "lock", &path)? {
            refuse!(
                Busy,
                "another process keeps {} locked; try again",
                path.display()
            );
        }
        Ok(file)
    }

    /// Removes the files that nobody has written for `age`. It looks at most once a day, and what it cannot remove stays.
    pub fn prune(&self, age: Duration) {
        if self
            .age_of(PRUNE_MARK)
            .is_some_and(|since| since < PRUNE_INTERVAL)
        {
            return;
        }
        let _ = self.open(PRUNE_MARK).map(|mut mark| mark.write_all(b"\n"));
        for name in self.names().unwrap_or_default() {
            if self.age_of(&name).is_some_and(|since| since > age) {
                let _ = self.remove(&name);
            }
        }
    }

    fn age_of(&self, name: &str) -> Option<Duration> {
        let about = self.path.join(name).symlink_metadata().ok()?;
        about.modified().ok()?.elapsed().ok()
    }

    /// The files in this store that git tracks.
    pub fn tracked_paths(&self) -> Vec<&Path> {
        let mut paths = Vec::new();
        for path in self.tracked.paths() {
            // Git was asked without regard to case, so some may lie in another folder.
            let inside: PathBuf = path.iter().skip(self.store.iter().count()).collect();
            if self.is_tracked(&self.store.join(inside)) {
                paths.push(path.as_path());
            }
        }
        paths
    }

    /// One line that names those files and the fix, if there are any.
    pub fn tracked_problem(&self) -> Option<String> {
        let paths = self.tracked_paths();
        let top = self
            .store
            .parent()
            .and_then(git::top)
            .unwrap_or(&self.store);
        let mut names = Vec::new();
        for path in paths.iter().take(MAX_NAMES_SHOWN) {
            names.push(text::one_line(
                &path.strip_prefix(top).unwrap_or(path).to_string_lossy(),
            ));
        }
        if names.is_empty() {
            return None;
        }
        let mut names = names.join(", ");
        if paths.len() > MAX_NAMES_SHOWN {
            names += &format!(" and {} more", paths.len() - MAX_NAMES_SHOWN);
        }
        let fix = untracking_advice(&paths[..paths.len().min(MAX_NAMES_SHOWN)]);
        Some(format!(
            "git tracks {names} in the state folder, where tracked files are neither read nor changed; {fix}"
        ))
    }

    fn is_tracked(&self, path: &Path) -> bool {
        self.tracked.covering(path).is_some()
    }

    fn refuse_tracked(&self, path: &Path) -> Result<()> {
        if let Some(tracked) = self.tracked.covering(path) {
            refuse!(
                File,
                "cannot change {}: git tracks it; {}",
                path.display(),
                untracking_advice(&[tracked])
            );
        }
        Ok(())
    }

    fn path_to_change(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(name);
        self.refuse_tracked(&path)?;
        Ok(path)
    }

    fn explain<T>(&self, result: io::Result<T>, verb: &str, path: &Path) -> Result<T> {
        owner::explain(result, verb, path, &self.store)
    }
}

/// Not `git rm --cached`, after which the files would still be on the disk, and be believed.
fn untracking_advice(paths: &[&Path]) -> String {
    let mut command = String::from("git rm -f");
    for path in paths {
        command += " ";
        command += &text::one_line(&text::shell_word(&path.to_string_lossy()));
    }
    format!("run `{command}` and commit, or give --state another folder")
}
