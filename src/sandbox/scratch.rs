//! Private temporary folders: one for each supervisor.

use crate::error::{Context, Result};
use crate::repo::git;
use crate::sys::files;
use crate::text;
use std::fs;
use std::path::{Path, PathBuf};

/// The path of a Unix socket must fit in about 100 bytes, and macOS's own temporary folder takes half of that.
const MAX_PARENT_BYTES: usize = 48;

/// A folder that is removed with all it holds when dropped.
pub struct Scratch(PathBuf);

impl Scratch {
    /// In the system's temporary folder, if that is short and outside the checkout; else in `/tmp`, then in `state`.
    pub fn make(root: &Path, state: &Path) -> Result<Scratch> {
        let name = format!("routines-{}", text::random_id());
        let checkout = git::top(root).unwrap_or(root);
        for parent in [std::env::temp_dir(), "/tmp".into()] {
            if let Ok(parent) = parent.canonicalize()
                && !parent.starts_with(checkout)
                && parent.as_os_str().len() < MAX_PARENT_BYTES
                && files::make_private_folder(&parent.join(&name)).is_ok()
            {
                return Ok(Scratch(parent.join(name)));
            }
        }
        files::make_private_folder(&state.join(&name)).on("make a temporary folder in", state)?;
        Ok(Scratch(state.join(name)))
    }

    /// A folder that another process has made.
    pub fn adopt(path: PathBuf) -> Scratch {
        Scratch(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A routine's `TMPDIR`.
    pub fn temporary(&self) -> PathBuf {
        self.0.join("t")
    }

    /// Leaves that folder there and empty. Most routines put nothing in it, and looking is cheaper than remaking.
    pub fn empty_temporary(&self) {
        let path = self.temporary();
        if !fs::read_dir(&path).is_ok_and(|mut entries| entries.next().is_none()) {
            files::remove_tree(&path);
            let _ = files::make_private_folder(&path);
        }
    }

    /// Where private copies go. It is not made.
    pub fn copies(&self) -> PathBuf {
        self.0.join("copies")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        files::remove_tree(&self.0);
    }
}
