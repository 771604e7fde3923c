//! The layout of a git checkout, read from its files, and git as a command.

use super::index::Index;
use crate::sys::files;
use crate::sys::streams::wait_readable;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(20);
const MAX_POINTER_BYTES: usize = 1 << 20;
/// A clone mounted into a container often has another owner. Reading its index and ignore rules runs none of its programs.
pub const ANY_OWNER: &str = "safe.directory=*";
/// Git would otherwise make a full index sparse as it reads it, and that writes objects.
pub const KEEP_INDEX_FULL: &str = "index.sparse=false";
/// Lists a sparse index as it is, since expanding it would write objects. A folder that it leaves out ends in a slash.
pub const LIST_SPARSE_INDEX: &[&str] = &[
    "-c",
    ANY_OWNER,
    "-c",
    "sparse.expectFilesOutsideOfPatterns=true",
    "ls-files",
    "-z",
    "--sparse",
];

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

/// They would change what the paths that we give to git mean.
const PATHSPEC_VARIABLES: &[&str] = &[
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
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
    let line = files::read(pointer, MAX_POINTER_BYTES).ok()??;
    let target = OsStr::from_bytes(line.strip_prefix(label.as_bytes())?.trim_ascii());
    pointer.parent()?.join(target).canonicalize().ok()
}

/// The git folder of the checkout at `top` alone, which holds its index and `HEAD`.
pub fn own_folder(top: &Path) -> Option<PathBuf> {
    let entry = top.join(".git");
    if entry.symlink_metadata().ok()?.is_dir() {
        return Some(entry);
    }
    let folder = follow(&entry, "gitdir:").or_else(|| entry.canonicalize().ok())?;
    folder.is_dir().then_some(folder)
}

/// The git folder that all worktrees of the checkout at `top` share.
pub fn common_folder(top: &Path) -> Option<PathBuf> {
    let own = own_folder(top)?;
    follow(&own.join("commondir"), "").or(Some(own))
}

/// A sparse index has an empty extension called `sdir`, which at most two hashes and a few numbers follow.
pub fn has_sparse_index(top: &Path) -> bool {
    const MARK: &[u8] = b"sdir\0\0\0\0";
    index_tail(top).is_some_and(|tail| tail.windows(MARK.len()).any(|bytes| bytes == MARK))
}

fn index_tail(top: &Path) -> Option<[u8; 96]> {
    let path = own_folder(top)?.join("index");
    let index = files::private().read(true).open(path).ok()?;
    let mut tail = [0; 96];
    let start = index
        .metadata()
        .ok()?
        .len()
        .checked_sub(tail.len() as u64)?;
    index.read_exact_at(&mut tail, start).ok()?;
    Some(tail)
}

/// The tops of the linked worktrees registered in `common_folder`.
pub fn linked_worktrees(common_folder: &Path) -> impl Iterator<Item = PathBuf> {
    let mut tops = Vec::new();
    if let Ok(records) = fs::read_dir(common_folder.join("worktrees")) {
        for record in records.flatten() {
            if let Some(git_file) = follow(&record.path().join("gitdir"), "") {
                tops.extend(git_file.parent().map(PathBuf::from));
            }
        }
    }
    tops.into_iter()
}

/// Starts a git command in `folder` that only reads. [`answer`] gets what it prints.
pub fn start(folder: &Path, arguments: &[&str]) -> io::Result<Child> {
    command(folder, arguments).spawn()
}

/// What [`start`] starts.
pub fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    for name in REPOSITORY_VARIABLES.iter().chain(PATHSPEC_VARIABLES) {
        git.env_remove(name);
    }
    git.arg("-C")
        .arg(folder)
        .args(["--no-optional-locks", "-c", "core.fsmonitor="])
        .args(arguments);
    git.stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    git
}

/// What git printed, if it succeeded in time.
pub fn answer(mut git: Child) -> Option<Vec<u8>> {
    let began = Instant::now();
    let mut output = git.stdout.take()?;
    let mut printed = Vec::new();
    let mut buffer = [0; 4096];
    while let Some(left) = PATIENCE.checked_sub(began.elapsed()) {
        if wait_readable(&[Some(output.as_fd())], Some(left))[0] {
            match output.read(&mut buffer) {
                Ok(count @ 1..) => printed.extend(&buffer[..count]),
                _ => return git.wait().ok()?.success().then_some(printed),
            }
        }
    }
    // It is not waited for, since a process stuck on a dead mount does not end.
    let _ = git.kill();
    None
}

/// [`start`], then [`answer`] as text.
pub fn ask(folder: &Path, arguments: &[&str]) -> Option<String> {
    let printed = answer(start(folder, arguments).ok()?)?;
    Some(String::from_utf8_lossy(&printed).trim_end().into())
}

/// Whether git ignores `path`, which need not exist. A folder's name ends in a slash.
pub fn ignores(folder: &Path, path: &str) -> bool {
    let sparse_top = top(folder).filter(|top| has_sparse_index(top));
    let mut git = check_ignore(folder, sparse_top.is_some());
    let has_rule = git
        .args(["--", path])
        .spawn()
        .ok()
        .and_then(answer)
        .is_some();
    match sparse_top {
        Some(top) if has_rule => {
            Index::read(top).is_some_and(|index| !index.tracks(&folder.join(path)))
        }
        _ => has_rule,
    }
}

/// `git check-ignore`. It would expand a sparse index, so it is kept from one: the caller must then rule out tracked paths.
pub fn check_ignore(folder: &Path, is_sparse: bool) -> Command {
    let mut git = command(
        folder,
        &["-c", ANY_OWNER, "-c", KEEP_INDEX_FULL, "check-ignore"],
    );
    if is_sparse {
        git.arg("--no-index");
    }
    git
}

/// The arguments that list the index of the checkout at `top` as it is.
pub fn index_listing(top: &Path) -> &'static [&'static str] {
    if has_sparse_index(top) {
        LIST_SPARSE_INDEX
    } else {
        &["-c", ANY_OWNER, "-c", KEEP_INDEX_FULL, "ls-files", "-z"]
    }
}

/// What the checkout at `top` tracks at or below `path`, in any case: names from `top` that end in NUL.
pub fn list_tracked(top: &Path, path: &str) -> Option<Vec<u8>> {
    let pathspec = format!(":(icase,literal){path}");
    let listing = index_listing(top);
    answer(command(top, listing).args(["--", &pathspec]).spawn().ok()?)
}

/// The operation that has left the checkout around `folder` half-way between two commits.
pub fn operation_in_progress(folder: &Path) -> Option<&'static str> {
    let own = own_folder(top(folder)?)?;
    let marks = [
        ("rebase-merge", "rebase"),
        ("rebase-apply", "rebase"),
        ("MERGE_HEAD", "merge"),
        ("CHERRY_PICK_HEAD", "cherry-pick"),
        ("REVERT_HEAD", "revert"),
        ("BISECT_START", "bisect"),
    ];
    let (_, operation) = marks
        .into_iter()
        .find(|(mark, _)| own.join(mark).exists())?;
    Some(operation)
}
