//! One run at a time. The kernel's lock on `.lock` decides; `run.lock` only informs.
//!
//! The first line of `.lock` names the routines now running, and counts only while the lock is held.

use crate::error::{Context, Result};
use crate::json::object;
use crate::repo::Project;
use crate::repo::store::Folder;
use crate::sys::files;
use crate::time::{SECOND, Time};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::{FileExt, MetadataExt};

const LOCK: &str = ".lock";
pub const NOTICE: &str = "run.lock";

pub struct RunLock(File);

impl RunLock {
    /// `None` when another run has it, unless we `wait`.
    pub fn take(folder: &Folder, wait: bool) -> Result<Option<RunLock>> {
        let lock = RunLock(folder.open(LOCK)?);
        let is_ours = files::take_lock(&lock.0, wait).on("lock", &folder.path().join(LOCK))?;
        Ok(is_ours
            .then_some(lock)
            .inspect(|lock| lock.show_running(&[])))
    }

    /// `false` once the file was removed, as by `git clean -x`: another run could then take a new one.
    pub fn still_excludes(&self) -> bool {
        self.0.metadata().is_ok_and(|about| about.nlink() > 0)
    }

    pub fn descriptor(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    /// Progress is for onlookers, so failing to write it does not stop a run.
    pub fn show_running(&self, names: &[&str]) {
        let _ = self.0.write_all_at((names.join(" ") + "\n").as_bytes(), 0);
    }
}

/// `run.lock`, for as long as this value lives.
pub struct Notice<'a>(&'a Folder);

impl Notice<'_> {
    pub fn post(folder: &Folder, now: Time) -> Notice<'_> {
        let content = object! {"pid": i64::from(std::process::id()), "t": now.0.div_euclid(SECOND)};
        let _ = folder.replace(NOTICE, content.line().as_bytes());
        Notice(folder)
    }
}

impl Drop for Notice<'_> {
    fn drop(&mut self) {
        let _ = self.0.remove(NOTICE);
    }
}

/// The names of the routines running now; `None` when no run is going.
pub fn running(project: &Project) -> Option<Vec<String>> {
    let lock = project
        .store
        .open()
        .ok()??
        .open_existing(LOCK)
        .filter(files::is_locked)?;
    let line = BufReader::new(lock.take(1 << 20))
        .lines()
        .next()
        .and_then(std::io::Result::ok)
        .unwrap_or_default();
    Some(line.split_whitespace().map(String::from).collect())
}
