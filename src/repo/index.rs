//! What a checkout's index tracks, read without making git write anything.
//!
//! Most git commands expand a sparse index in memory, and that writes tree objects. So it is listed as it is, and a path
//! in a folder that it leaves out is looked up in `HEAD`.

use super::git;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub struct Index {
    top: PathBuf,
    /// Files, and the folders that hold them, from the top.
    tracked: HashSet<PathBuf>,
    /// The folders that a sparse index leaves out.
    left_out: HashSet<PathBuf>,
}

impl Index {
    pub fn read(top: &Path) -> Option<Index> {
        let listing = git::answer(git::start(top, git::index_listing(top)).ok()?)?;
        let mut index = Index {
            top: top.into(),
            tracked: HashSet::new(),
            left_out: HashSet::new(),
        };
        for name in listing.split(|byte| *byte == 0) {
            let path = Path::new(OsStr::from_bytes(name));
            if name.ends_with(b"/") {
                index.left_out.insert(path.into());
            }
            for path in path.ancestors() {
                if !index.tracked.insert(path.into()) {
                    break;
                }
            }
        }
        Some(index)
    }

    /// Whether `path`, which starts with the checkout's top, is a tracked file or a folder that holds one.
    pub fn tracks(&self, path: &Path) -> bool {
        let name = path.strip_prefix(&self.top);
        name.is_ok_and(|name| self.tracked.contains(name)) || self.leaves_out(path)
    }

    /// Whether `path` is tracked, in a folder that a sparse index leaves out.
    pub fn leaves_out(&self, path: &Path) -> bool {
        let Ok(name) = path.strip_prefix(&self.top) else {
            return false;
        };
        if !name.ancestors().any(|above| self.left_out.contains(above)) {
            return false;
        }
        let arguments = [
            "-c",
            git::ANY_OWNER,
            "--literal-pathspecs",
            "ls-tree",
            "HEAD",
            "--",
        ];
        let lookup = git::command(&self.top, &arguments).arg(name).spawn();
        lookup
            .ok()
            .and_then(git::answer)
            .is_some_and(|entry| !entry.is_empty())
    }
}
