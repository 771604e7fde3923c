//! Which files count: git's list of the tracked ones and the untracked ones that it does not ignore.
//!
//! Only names are taken from git. Its object ids and flags can disagree with the bytes on the disk.

use super::Unknown;
use crate::repo::git;
use crate::sys::streams::wait_readable;
use std::io::{ErrorKind, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::Child;
use std::time::{Duration, Instant};

/// Each line is `? PATH` for an untracked path, or `TAG MODE OBJECT STAGE<tab>PATH`. The mode shows a submodule.
const ARGUMENTS: &[&str] = &[
    // A clone mounted into a container often has another owner. Listing it runs none of its programs.
    "-c",
    "safe.directory=*",
    "ls-files",
    "-z",
    "-t",
    "--stage",
    "--others",
    "--exclude-standard",
];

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
}

impl Listing {
    pub fn start(folder: &Path) -> Result<Listing, Unknown> {
        match git::start(folder, ARGUMENTS) {
            Ok(git) => Ok(Listing {
                git,
                pending: Vec::new(),
                listed: Listed::default(),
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
        Ok(std::mem::take(&mut self.listed))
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
        while let Ok(line) = std::ffi::CStr::from_bytes_until_nul(&self.pending[used..]) {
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
                Some(tab) => (&line[tab + 1..], line[1..].starts_with(b" 160000")),
                None => return,
            },
        };
        // Git says `./` in a submodule whose `.git` is not a repository, where it falls back to the outer one.
        if matches!(path, b"." | b"./") {
            return;
        }
        if is_repository {
            self.repositories.push(path.to_vec());
        } else {
            self.files.extend_from_slice(path);
            self.files.push(0);
        }
    }
}
