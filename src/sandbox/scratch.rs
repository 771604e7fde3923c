//! Private temporary folders: one for a run, and in it one for each supervisor.

use crate::error::{Context, Result};
use crate::repo::git;
use crate::repo::store::Folder;
use crate::sys::files;
use crate::text;
use std::fs;
use std::path::{Path, PathBuf};

/// A folder that is removed with all it holds when dropped.
pub struct Scratch(PathBuf);

impl Scratch {
    /// In the system's temporary folder, if that lies outside the clone; failing that in `/tmp`, then in `state`.
    pub fn for_run(root: &Path, state: &Folder) -> Result<Scratch> {
        let name = format!("routines-{}", text::random_id());
        let within = |parent: PathBuf| {
            files::make_private_folder(&parent.join(&name)).map(|()| Scratch(parent.join(&name)))
        };
        let outside = [std::env::temp_dir(), "/tmp".into()]
            .into_iter()
            .filter_map(|parent| parent.canonicalize().ok());
        match outside
            .filter(|parent| !parent.starts_with(git::top(root).unwrap_or(root)))
            .find_map(|parent| within(parent).ok())
        {
            Some(scratch) => Ok(scratch),
            None => within(state.path().into()).on("make a temporary folder in", state.path()),
        }
    }

    /// A folder inside this one, which [`Scratch::renew`] makes.
    pub fn slot(&self, number: usize) -> Scratch {
        Scratch(self.0.join(number.to_string()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Leaves the folder existing and empty. Most routines put nothing in it, and looking is cheaper than remaking.
    pub fn renew(&self) {
        if !fs::read_dir(&self.0).is_ok_and(|mut entries| entries.next().is_none()) {
            files::remove_tree(&self.0);
            let _ = files::make_private_folder(&self.0);
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if fs::remove_dir(&self.0).is_err() {
            files::remove_tree(&self.0);
        }
    }
}
