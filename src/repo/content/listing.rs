//! Which files count: git's list of the tracked ones and the untracked ones that it does not ignore.
//!
//! Only names are taken from git. Its object ids and flags can disagree with the bytes on the disk.

use super::Unknown;
use crate::repo::git::{self, ANY_OWNER, LIST_SPARSE_INDEX};
use crate::sys::streams::wait_readable;
use std::ffi::CStr;
use std::io::{ErrorKind, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// With `-t`, a line is `? PATH` for an untracked path, or `TAG MODE OBJECT STAGE<tab>PATH`.
const EVERYTHING: &str = "-c index.sparse=false ls-files -z -t --stage --others --exclude-standard";
const UNTRACKED: &str = "ls-files -z -t --others --exclude-standard";
const SUBMODULE_MODE: &[u8] = b" 160000";

/// What one repository holds, as paths from the folder that was listed.
#[derive(Default)]
pub struct Listed {
    /// Each ends in NUL.
    pub files: Vec<u8>,
    /// Submodules and other repositories, which git does not enter.
    pub repositories: Vec<Vec<u8>>,
}

/// Git at work on a list. Dropping it ends git.
pub struct Listing {
    git: Child,
    /// The start of a line whose end has not arrived.
    pending: Vec<u8>,
    listed: Listed,
    /// The folder, if git is listing only its index.
    to_walk: Option<PathBuf>,
}

impl Listing {
    pub fn start(folder: &Path) -> Result<Listing, Unknown> {
        if !git::top(folder).is_some_and(git::has_sparse_index) {
            return Listing::spawn(command(folder, EVERYTHING));
        }
        // To compare a sparse index with the disk, git would expand it, and that writes objects.
        let mut git = git::command(folder, LIST_SPARSE_INDEX);
        git.args(["-t", "--stage"]);
        let mut listing = Listing::spawn(git)?;
        listing.to_walk = Some(folder.into());
        Ok(listing)
    }

    /// Lists what git does not ignore in `folder`, as if it tracked nothing.
    pub fn walk(folder: &Path) -> Result<Listing, Unknown> {
        let mut git = command(folder, UNTRACKED);
        // No file has this name, and a missing index counts as an empty one.
        git.env("GIT_INDEX_FILE", "");
        Listing::spawn(git)
    }

    fn spawn(mut git: Command) -> Result<Listing, Unknown> {
        match git.spawn() {
            Ok(git) => Ok(Listing {
                git,
                pending: Vec::new(),
                listed: Listed::default(),
                to_walk: None,
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Unknown::GitMissing),
            Err(_) => Err(Unknown::GitRefused),
        }
    }

    /// Takes what git has printed so far, so that a full pipe does not stop it.
    pub fn keep_up(&mut self) {
        while self.read(Duration::ZERO) {}
    }

    pub fn finish(mut self, deadline: Instant) -> Result<Listed, Unknown> {
        while self.git.stdout.is_some() {
            let left = deadline.checked_duration_since(Instant::now());
            self.read(left.ok_or(Unknown::OutOfTime)?);
        }
        if !self.git.wait().is_ok_and(|status| status.success()) {
            return Err(Unknown::GitRefused);
        }
        let mut listed = std::mem::take(&mut self.listed);
        if let Some(folder) = &self.to_walk {
            let walked = Listing::walk(folder)?.finish(deadline)?;
            listed.files.extend(walked.files);
            listed.repositories.extend(walked.repositories);
        }
        Ok(listed)
    }

    /// Whether more arrived within `limit`. The pipe is closed at its end.
    fn read(&mut self, limit: Duration) -> bool {
        let Some(output) = &mut self.git.stdout else {
            return false;
        };
        if !wait_readable(&[Some(output.as_fd())], Some(limit))[0] {
            return false;
        }
        let mut buffer = [0; 32 << 10];
        let Ok(count @ 1..) = output.read(&mut buffer) else {
            self.git.stdout = None;
            return false;
        };
        self.pending.extend_from_slice(&buffer[..count]);
        let mut used = 0;
        while let Ok(line) = CStr::from_bytes_until_nul(&self.pending[used..]) {
            self.listed.add(line.to_bytes());
            used += line.count_bytes() + 1;
        }
        self.pending.drain(..used);
        true
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        // A process stuck on a dead mount does not end, so the wait for it is short.
        if self.git.kill().is_ok() {
            let given_up = Instant::now() + Duration::from_millis(50);
            while matches!(self.git.try_wait(), Ok(None)) && Instant::now() < given_up {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }
}

impl Listed {
    fn add(&mut self, line: &[u8]) {
        let (path, is_repository) = match line {
            [b'?', b' ', folder @ .., b'/'] => (folder, true),
            [b'?', b' ', path @ ..] => (path, false),
            _ => match line.iter().position(|byte| *byte == b'\t') {
                Some(tab) => (&line[tab + 1..], line[1..].starts_with(SUBMODULE_MODE)),
                None => return,
            },
        };
        // What ends in a slash is a folder that a sparse index leaves out.
        if is_repository {
            self.repositories.push(path.to_vec());
        } else if !path.ends_with(b"/") {
            self.files.extend_from_slice(path);
            self.files.push(0);
        }
    }
}

fn command(folder: &Path, words: &str) -> Command {
    let mut git = git::command(folder, &["-c", ANY_OWNER]);
    git.args(words.split(' '));
    git
}
