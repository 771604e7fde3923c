//! Which clone a command acts in, and where its registry and state are.

use super::git;
use super::store::Store;
use crate::error::{Context, Result, refuse};
use std::path::{Path, PathBuf};

/// The registry's place in a clone.
pub const REGISTRY: &str = "docs/routines.json";

/// A clone, with the places of its registry and its state.
#[derive(Debug, Clone)]
pub struct Project {
    pub(crate) root: PathBuf,
    pub(crate) registry: PathBuf,
    pub(crate) store: Store,
}

impl Project {
    /// Finds the clone that holds `folder`: the nearest folder with `docs/routines.json`, looking no higher than the
    /// top of the git checkout. Without a registry it is that top, and outside git it is `folder` itself.
    pub fn find(folder: impl AsRef<Path>) -> Result<Project> {
        let folder = folder.as_ref();
        // The kernel already knows the real path of the current folder.
        let real = if folder == Path::new(".") {
            std::env::current_dir()
        } else {
            folder.canonicalize()
        }
        .on("use the folder", folder)?;
        if !real.is_dir() {
            refuse!(
                File,
                "cannot use the folder {}: it is not a folder",
                folder.display()
            );
        }
        Ok(Project::holding(&real))
    }

    /// As [`Project::find`], for a path that is already canonical.
    fn holding(folder: &Path) -> Project {
        let has_registry = |folder: &&Path| folder.join(REGISTRY).symlink_metadata().is_ok();
        let root = match git::top(folder) {
            Some(top) => folder
                .ancestors()
                .take_while(|folder| *folder != top)
                .find(has_registry)
                .unwrap_or(top),
            None => folder,
        };
        Project {
            root: root.into(),
            registry: root.join(REGISTRY),
            store: Store::in_clone(root),
        }
    }

    /// This same project in the worktree that holds `folder`, if that is one of this repository's.
    pub(crate) fn in_worktree_of(&self, folder: &Path) -> Option<Project> {
        let folder = folder.canonicalize().ok()?;
        let (ours, theirs) = (git::top(&self.root)?, git::top(&folder)?);
        // Our git data is asked, since any folder could claim to belong to it.
        let common = git::common_folder(ours).filter(|_| theirs != ours)?;
        let is_ours = common == theirs.join(".git")
            || git::linked_worktrees(&common).any(|top| top == theirs);
        let place = theirs
            .join(self.root.strip_prefix(ours).ok()?)
            .canonicalize()
            .ok()?;
        is_ours.then(|| Project::holding(&place))
    }

    /// The clone's top folder, where routines run.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Reads the registry from the absolute `path` instead.
    pub fn with_registry(self, path: PathBuf) -> Project {
        Project {
            registry: path,
            ..self
        }
    }

    /// Keeps results and scheduled prompts in the absolute `folder` instead.
    pub fn with_state(self, folder: PathBuf) -> Project {
        Project {
            store: Store::chosen(folder),
            ..self
        }
    }

    /// `path` for a message: from the clone's top when it lies inside.
    pub(crate) fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.root)
            .unwrap_or(path)
            .display()
            .to_string()
    }
}
