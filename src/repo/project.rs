//! Which clone a command acts in, and where its registry and state are.

use super::git;
use super::index::Index;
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
        };
        let real = real.on("use the folder", folder)?;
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
        let root = root_of(folder);
        Project {
            root: root.into(),
            registry: root.join(REGISTRY),
            store: Store::in_worktree(root),
        }
    }

    /// This same project in the worktree that holds `folder`, if that is one of this repository's.
    pub(crate) fn in_worktree_of(&self, folder: &Path) -> Option<Project> {
        let folder = folder.canonicalize().ok()?;
        let our_top = git::top(&self.root)?;
        let their_top = git::top(&folder)?;
        if their_top == our_top {
            return None;
        }
        // Our git data is asked, since any folder could claim to belong to it.
        let common = git::common_folder(our_top)?;
        let is_main_worktree = common == their_top.join(".git");
        if !is_main_worktree && !git::linked_worktrees(&common).any(|top| top == their_top) {
            return None;
        }
        let inside = self.root.strip_prefix(our_top).ok()?;
        let root = their_top.join(inside).canonicalize().ok()?;
        Some(Project::holding(&root))
    }

    /// This project's root in each worktree of its repository, the main one first.
    pub(crate) fn roots_in_worktrees(&self) -> Vec<PathBuf> {
        let mut roots = Vec::new();
        if let Some(top) = git::top(&self.root)
            && let Some(common) = git::common_folder(top)
            && let Ok(inside) = self.root.strip_prefix(top)
        {
            let main = common
                .parent()
                .filter(|_| common.ends_with(".git"))
                .map(PathBuf::from);
            for other in main.into_iter().chain(git::linked_worktrees(&common)) {
                // Each side must name the other, since any folder can claim to belong to a repository.
                if git::common_folder(&other).as_ref() == Some(&common) {
                    roots.push(other.join(inside).components().collect());
                }
            }
        }
        if roots.contains(&self.root) {
            roots
        } else {
            vec![self.root.clone()]
        }
    }

    /// Where all worktrees keep what cannot be made again. With `--state`, or outside git, that is the state folder.
    pub(crate) fn repository_store(&self) -> Store {
        if self.store.chosen_path().is_some() {
            return self.store.clone();
        }
        Store::in_repository(&self.root).unwrap_or_else(|| self.store.clone())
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

    /// Whether git tracks the missing file at `path`, but a sparse checkout leaves it out.
    pub(crate) fn is_left_out_of_checkout(&self, path: &Path) -> bool {
        let own = git::top(&self.root).and_then(git::own_folder);
        if !own.is_some_and(|own| own.join("info/sparse-checkout").exists()) {
            return false;
        }
        if let Some(top) = git::top(&self.root).filter(|top| git::has_sparse_index(top)) {
            let index = Index::read(top);
            return index.is_some_and(|index| index.leaves_out(&self.root.join(path)));
        }
        let path = path.to_string_lossy();
        let listed = git::ask(
            &self.root,
            &[
                "-c",
                git::KEEP_INDEX_FULL,
                "--literal-pathspecs",
                "ls-files",
                "-t",
                "--",
                &path,
            ],
        );
        listed.is_some_and(|line| line.starts_with("S "))
    }

    /// `path` for a message: from the clone's top when it lies inside.
    pub(crate) fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.root)
            .unwrap_or(path)
            .display()
            .to_string()
    }
}

/// The nearest folder with a registry from `folder` up to the top of its checkout, or else that top.
fn root_of(folder: &Path) -> &Path {
    let Some(top) = git::top(folder) else {
        return folder;
    };
    for candidate in folder.ancestors() {
        if candidate == top || candidate.join(REGISTRY).symlink_metadata().is_ok() {
            return candidate;
        }
    }
    top
}
