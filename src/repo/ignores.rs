//! Asks git which paths it ignores, one by one, without listing the tree.
//!
//! A tracked file is never ignored, and neither is a folder that holds one. So one "yes" for a folder covers all in it.

use super::git;
use super::index::Index;
use crate::sys::streams::wait_readable;
use std::collections::HashMap;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

/// The routine waits meanwhile, and so does a request to stop it.
const PATIENCE: Duration = Duration::from_secs(10);
/// An answer is the rule's file, its line, its pattern, and the path.
const ANSWER_FIELDS: usize = 4;

/// Remembers what git has said. Its processes start at the first need.
#[derive(Default)]
pub struct Ignores {
    /// One for each checkout, since git refuses a question about a path in a submodule.
    processes: HashMap<PathBuf, Checker>,
    folders: HashMap<PathBuf, FolderKind>,
    /// Once git has let us wait in vain, it is asked no more.
    has_stalled: bool,
}

#[derive(Clone)]
enum FolderKind {
    Ignored,
    /// Not ignored, in the checkout or submodule with this top.
    Within(PathBuf),
}

impl Ignores {
    /// Whether git ignores `path`, which lies below the checkout `top`. `None` if git does not answer.
    pub fn covers(&mut self, top: &Path, path: &Path) -> Option<bool> {
        match self.folder(top, path.parent()?)? {
            FolderKind::Ignored => Some(true),
            FolderKind::Within(checkout) => self.ask(&checkout, path),
        }
    }

    /// As [`Ignores::covers`], for a folder.
    pub fn covers_folder(&mut self, top: &Path, folder: &Path) -> Option<bool> {
        Some(matches!(self.folder(top, folder)?, FolderKind::Ignored))
    }

    /// Ends the git processes. They start again if they are needed.
    pub fn rest(&mut self) {
        self.processes.clear();
    }

    fn folder(&mut self, top: &Path, folder: &Path) -> Option<FolderKind> {
        let is_known = |folder: &&Path| *folder == top || self.folders.contains_key(*folder);
        let known = folder.ancestors().find(is_known)?;
        let mut kind = if known == top {
            FolderKind::Within(top.into())
        } else {
            self.folders[known].clone()
        };
        let mut path = known.to_owned();
        for name in folder.strip_prefix(known).ok()? {
            let FolderKind::Within(checkout) = &kind else {
                break;
            };
            path.push(name);
            // A rule for folders does not yet match one that is still to be made.
            if !path.is_dir() {
                break;
            }
            if self.ask(checkout, &path)? {
                kind = FolderKind::Ignored;
            } else if git::is_top(&path) {
                kind = FolderKind::Within(path.clone());
            }
            self.folders.insert(path.clone(), kind.clone());
        }
        Some(kind)
    }

    fn ask(&mut self, checkout: &Path, path: &Path) -> Option<bool> {
        if self.has_stalled {
            return None;
        }
        let began = Instant::now();
        let mut checker = self
            .processes
            .remove(checkout)
            .or_else(|| Checker::start(checkout))?;
        let is_ignored = checker.ask(checkout, path);
        match is_ignored {
            Some(_) => drop(self.processes.insert(checkout.into(), checker)),
            None => self.has_stalled = began.elapsed() >= PATIENCE,
        }
        is_ignored
    }
}

/// A `git check-ignore` that waits for questions.
struct Checker {
    git: Child,
    /// A sparse index, which git is not to read.
    index: Option<Index>,
}

impl Checker {
    fn start(checkout: &Path) -> Option<Checker> {
        let mut index = None;
        if git::has_sparse_index(checkout) {
            index = Some(Index::read(checkout)?);
        }
        let git = git::check_ignore(checkout, index.is_some())
            .args(["--stdin", "-z", "--verbose", "--non-matching"])
            .env("GIT_FLUSH", "1")
            .stdin(Stdio::piped())
            .spawn()
            .ok()?;
        Some(Checker { git, index })
    }

    fn ask(&mut self, checkout: &Path, path: &Path) -> Option<bool> {
        let has_rule = self.has_rule(path.strip_prefix(checkout).ok()?)?;
        Some(has_rule && !self.index.as_ref().is_some_and(|index| index.tracks(path)))
    }

    fn has_rule(&mut self, path: &Path) -> Option<bool> {
        // After `./`, a colon in a name is not taken for a pathspec's magic.
        let question = [b"./", path.as_os_str().as_encoded_bytes(), b"\0"].concat();
        self.git.stdin.as_mut()?.write_all(&question).ok()?;
        let output = self.git.stdout.as_mut()?;
        let began = Instant::now();
        let mut answer = Vec::new();
        let mut buffer = [0; 1024];
        while answer.iter().filter(|byte| **byte == 0).count() < ANSWER_FIELDS {
            let left = PATIENCE.checked_sub(began.elapsed())?;
            // A signal ends the wait early.
            if !wait_readable(&[Some(output.as_fd())], Some(left))[0] {
                continue;
            }
            let count = output.read(&mut buffer).ok().filter(|count| *count > 0)?;
            answer.extend(&buffer[..count]);
        }
        let pattern = answer.split(|byte| *byte == 0).nth(2)?;
        Some(!pattern.is_empty() && !pattern.starts_with(b"!"))
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        // It may have been collected with a routine's processes, and its number must not be signalled then.
        if matches!(self.git.try_wait(), Ok(None)) && self.git.kill().is_ok() {
            let _ = self.git.wait();
        }
    }
}
