//! Where a path really leads, and which part of the repository that is.

use super::policy::Area;
use crate::repo::git;
use crate::sort;
use crate::sys;
use crate::sys::files::is_real_folder;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};

/// The kernel gives up after as many.
const MAX_SYMLINKS: usize = 40;
/// Our own entries in a state folder. A routine may keep others there.
const OUR_ENTRIES: &[&str] = &[
    ".gitignore",
    ".lock",
    ".waiting",
    ".moving",
    ".pruned",
    ".told-unconfined",
    ".cron.lock",
    ".snoozes.lock",
    "run.lock",
    "last-run.log",
    "summary.md",
    "content",
    "cron",
    "init",
    "logs",
    "prompts",
    "removed",
    "results",
    "sessions",
    "snoozes",
    "undo",
];

/// The folders that decide what a write means.
pub struct Places {
    pub root: PathBuf,
    pub state: PathBuf,
    /// The checkout that holds `root`.
    pub top: PathBuf,
    /// That checkout and the repository's other worktrees, deepest first.
    checkouts: Vec<PathBuf>,
    git_folder: Option<PathBuf>,
    /// The state folder of each worktree.
    state_folders: Vec<PathBuf>,
    /// Other places where a checkout, or a part of one, is mounted; each with the path that it stands for.
    aliases: Vec<(PathBuf, PathBuf)>,
}

impl Places {
    /// `None` outside git. `root` must be canonical.
    pub fn around(root: &Path, state: &Path) -> Option<Places> {
        let top = git::top(root)?;
        let state = state.canonicalize().unwrap_or(state.into());
        let git_folder = git::common_folder(top);
        let mut checkouts = vec![top.to_owned()];
        if let Some(common) = &git_folder {
            checkouts.extend(git::linked_worktrees(common));
            let main = common.ancestors().find(|folder| folder.ends_with(".git"));
            checkouts.extend(main.and_then(Path::parent).map(PathBuf::from));
        }
        sort::by(&mut checkouts, |one, other| other.cmp(one));
        checkouts.dedup();
        let mut state_folders = vec![state.clone()];
        if let Ok(below) = state.strip_prefix(top) {
            state_folders.extend(checkouts.iter().map(|checkout| checkout.join(below)));
        }
        Some(Places {
            root: root.into(),
            top: top.into(),
            aliases: aliases(&checkouts, &sys::mounts()),
            state,
            checkouts,
            git_folder,
            state_folders,
        })
    }

    /// What `process` reaches by the absolute `path`. A symlink at its end is followed only if `follows`.
    pub fn resolve(&self, path: &Path, process: u32, follows: bool) -> PathBuf {
        let mut resolved = PathBuf::from("/");
        let mut rest = names_in_reverse(path);
        // One call for the whole path spares one for each of its folders.
        let mut symlinks_left = if sys::is_free_of_symlinks(path) {
            0
        } else {
            MAX_SYMLINKS
        };
        while let Some(name) = rest.pop() {
            if name == ".." {
                resolved.pop();
                continue;
            }
            // Read by us, these would name our own process. `/dev/stdout` leads here.
            if resolved.as_os_str() == "/proc" && (name == "self" || name == "thread-self") {
                resolved.push(process.to_string());
                continue;
            }
            resolved.push(name);
            if (follows || !rest.is_empty())
                && symlinks_left > 0
                && let Ok(target) = fs::read_link(&resolved)
            {
                symlinks_left -= 1;
                resolved.pop();
                if target.is_absolute() {
                    resolved.push("/");
                }
                rest.extend(names_in_reverse(&target));
            }
        }
        if self.checkout_of(&resolved).is_none() {
            for (alias, real) in &self.aliases {
                if let Ok(below) = resolved.strip_prefix(alias) {
                    return real.join(below).components().collect();
                }
            }
        }
        resolved
    }

    /// The top of the worktree that holds `path`.
    pub fn checkout_of(&self, path: &Path) -> Option<&Path> {
        self.checkouts
            .iter()
            .map(PathBuf::as_path)
            .find(|top| path.starts_with(top))
    }

    /// The area of a resolved path, as far as it can be told without asking git.
    pub fn area(&self, path: &Path, writes: &[PathBuf]) -> Area {
        if let Some(inside) = self
            .git_folder
            .as_ref()
            .and_then(|folder| path.strip_prefix(folder).ok())
        {
            return area_in_git_folder(inside);
        }
        if self
            .state_folders
            .iter()
            .any(|state| is_our_file(state, path))
        {
            return Area::Reserved;
        }
        match self.checkout_of(path) {
            None => Area::Free,
            Some(top)
                if top == self.top && writes.iter().any(|folder| path.starts_with(folder)) =>
            {
                Area::Free
            }
            Some(_) => Area::Checkout,
        }
    }

    /// Whether moving `folder` would take a checkout, git's folder or a state folder with it.
    pub fn are_within(&self, folder: &Path) -> bool {
        let mut guarded = self
            .checkouts
            .iter()
            .chain(&self.git_folder)
            .chain(&self.state_folders);
        guarded.any(|place| place.starts_with(folder))
    }

    /// `path` for a note: from the project's root when it lies inside.
    pub fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.root)
            .unwrap_or(path)
            .display()
            .to_string()
    }
}

fn names_in_reverse(path: &Path) -> Vec<OsString> {
    let parts = path.components().rev();
    let names = parts.filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
    names.map(|part| part.as_os_str().to_owned()).collect()
}

/// `inside` is from the top of git's folder. A submodule's data lies below `modules`.
fn area_in_git_folder(inside: &Path) -> Area {
    let names: Vec<_> = inside.iter().map(OsStr::as_encoded_bytes).collect();
    area_by_names(&names)
}

fn area_by_names(names: &[&[u8]]) -> Area {
    match names {
        [b"objects", _, ..] | [b"lfs", b"objects", ..] => Area::GitObjects,
        // Beside its objects, LFS keeps only caches and temporary files.
        [b"lfs", _, ..] => Area::Free,
        [b"worktrees", _, rest @ ..] => area_by_names(rest),
        [b"modules", _, rest @ ..] => {
            // A submodule's name may have slashes, and a branch may be called `objects`.
            let is_known = |name: &&[u8]| matches!(*name, b"objects" | b"lfs" | b"refs");
            area_by_names(&rest[rest.iter().position(is_known).unwrap_or(0)..])
        }
        _ => Area::Reserved,
    }
}

fn is_our_file(state: &Path, path: &Path) -> bool {
    let name = path
        .strip_prefix(state)
        .ok()
        .and_then(|inside| inside.iter().next()?.to_str());
    name.is_some_and(|name| OUR_ENTRIES.contains(&name) || name.starts_with("state.json"))
}

fn aliases(checkouts: &[PathBuf], mounts: &[sys::Mount]) -> Vec<(PathBuf, PathBuf)> {
    let mut aliases = Vec::new();
    for checkout in checkouts {
        let holders = mounts
            .iter()
            .filter(|mount| checkout.starts_with(&mount.place));
        let Some(holder) = holders.max_by_key(|mount| mount.place.as_os_str().len()) else {
            continue;
        };
        let on_device = holder
            .root
            .join(checkout.strip_prefix(&holder.place).unwrap_or(checkout));
        for other in mounts
            .iter()
            .filter(|mount| mount.device == holder.device && mount.place != holder.place)
        {
            if let Ok(below) = other.root.strip_prefix(&on_device) {
                aliases.push((other.place.clone(), checkout.join(below)));
            } else if let Ok(below) = on_device.strip_prefix(&other.root) {
                aliases.push((other.place.join(below), checkout.clone()));
            }
        }
    }
    aliases
}

/// Makes a routine's `writes` folders, without following a symlink out of them.
pub fn make_folders(root: &Path, folders: &[String]) {
    for folder in folders {
        let mut path = root.to_owned();
        for part in Path::new(folder).components() {
            path.push(part);
            let _ = fs::create_dir(&path);
            if !is_real_folder(&path) {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_objects_and_lfs_data_are_open_in_gits_folder() {
        for (path, expected) in [
            ("objects/ab/cd", Area::GitObjects),
            ("lfs/objects/ab/cd", Area::GitObjects),
            ("lfs/tmp/1", Area::Free),
            ("modules/vendor/library/objects/ab/cd", Area::GitObjects),
            ("modules/lfs/config", Area::Reserved),
            ("modules/library/refs/heads/objects", Area::Reserved),
            ("worktrees/a/modules/library/lfs/tmp/1", Area::Free),
            ("worktrees/objects/HEAD", Area::Reserved),
            ("refs/heads/lfs/a", Area::Reserved),
            ("routines/cron/a.json", Area::Reserved),
            ("objects", Area::Reserved),
            ("", Area::Reserved),
        ] {
            assert_eq!(area_in_git_folder(Path::new(path)), expected, "{path}");
        }
    }
}
