//! The layout of a git checkout, read from its files, and git as a command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// What `git rev-parse --local-env-vars` lists, less the numbered configuration. They point git at one repository,
/// and a git hook that starts us has them set.
pub const REPOSITORY_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Whether `folder` is the top of a checkout.
pub fn is_top(folder: &Path) -> bool {
    fs::symlink_metadata(folder.join(".git")).is_ok()
}

/// The top of the checkout that holds `folder`.
pub fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_top(folder))
}

/// The path in one of git's one-line pointer files, which may be relative to that file.
fn follow(pointer: &Path, label: &str) -> Option<PathBuf> {
    let line = crate::sys::files::read(pointer, 1 << 20).ok()??;
    let target: &std::ffi::OsStr =
        std::os::unix::ffi::OsStrExt::from_bytes(line.strip_prefix(label.as_bytes())?.trim_ascii());
    pointer.parent()?.join(target).canonicalize().ok()
}

/// The git folder that all worktrees of the checkout at `top` share.
pub fn common_folder(top: &Path) -> Option<PathBuf> {
    let entry = top.join(".git");
    let own = follow(&entry, "gitdir:").or_else(|| entry.canonicalize().ok())?;
    follow(&own.join("commondir"), "").or(Some(own))
}

/// The tops of the linked worktrees registered in `common_folder`.
pub fn linked_worktrees(common_folder: &Path) -> impl Iterator<Item = PathBuf> {
    let records = fs::read_dir(common_folder.join("worktrees")).into_iter().flatten().flatten();
    records.filter_map(|record| Some(follow(&record.path().join("gitdir"), "")?.parent()?.to_owned()))
}

/// A git command in `folder` that only reads, with its output piped.
pub fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    for name in REPOSITORY_VARIABLES.iter().filter(|name| std::env::var_os(name).is_some()) {
        git.env_remove(name);
    }
    git.arg("-C").arg(folder).args(["--no-optional-locks", "-c", "core.fsmonitor="]).args(arguments);
    git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    git
}

/// What git printed, if it succeeded.
pub fn ask(folder: &Path, arguments: &[&str]) -> Option<String> {
    let output = command(folder, arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim_end().into())
}

/// Whether git ignores `path`, which need not exist. A folder's name ends in a slash.
pub fn ignores(folder: &Path, path: &str) -> bool {
    ask(folder, &["check-ignore", "--", path]).is_some()
}
