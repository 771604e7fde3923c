//! One look at the files: confirm what the cache remembers while git makes its list, then read the rest.
//!
//! A row is current only after its file was stat'ed in this look. The cache saves reading, and decides nothing else.

use super::disk::{Disk, SECOND, nanoseconds};
use super::listing::{Listed, Listing};
use super::table::Table;
use super::{Cache, Unknown};
use crate::repo::patterns::{Inputs, is_within};
use crate::repo::{Project, git};
use std::os::unix::ffi::OsStrExt;
use std::time::{Instant, SystemTime};

const CACHE_FILE: &str = "content";
const LARGEST_CACHE: usize = 512 << 20;
/// How long a removed file is remembered, so that a run that began before its removal learns of it.
const REMOVAL_MEMORY: i64 = 24 * 3600 * SECOND;
/// So many stats take less time than git needs to fill its pipe.
const STATS_BETWEEN_READS: usize = 128;

struct Look<'a> {
    project: &'a Project,
    inputs: &'a [&'a Inputs],
    deadline: Instant,
    disk: Disk<'a>,
    /// The path from the root, if the state folder lies below it.
    state_folder: Option<Vec<u8>>,
    table: Table,
    differs_from_cache: bool,
}

/// A table in which every listed file that `inputs` cover is current.
pub fn look(
    project: &Project,
    inputs: &[&Inputs],
    deadline: Instant,
    cache: Cache,
) -> Result<Table, Unknown> {
    git::top(project.root()).ok_or(Unknown::OutsideGit)?;
    let listing = Listing::start(project.root())?;
    let mut look = Look {
        project,
        inputs,
        deadline,
        disk: Disk::open(project.root()).map_err(|_| Unknown::GitRefused)?,
        state_folder: state_folder(project),
        table: load_cache(project).unwrap_or_default(),
        differs_from_cache: false,
    };
    let outcome = look.complete(listing);
    if cache == Cache::Update
        && look.differs_from_cache
        && let Ok(folder) = project.store.create()
    {
        // Writers need not take turns: a clash spoils the checksum at worst, and the next look reads again.
        let _ = folder.replace(CACHE_FILE, &look.table.encode());
    }
    outcome.map(|()| look.table)
}

fn load_cache(project: &Project) -> Option<Table> {
    let folder = project.store.open().ok()??;
    Table::decode(folder.read(CACHE_FILE, LARGEST_CACHE).ok()??)
}

fn state_folder(project: &Project) -> Option<Vec<u8>> {
    let real = project.store.path().canonicalize().ok()?;
    let inside = real.strip_prefix(project.root()).ok()?;
    Some(inside.as_os_str().as_bytes().to_vec())
}

impl Look<'_> {
    fn complete(&mut self, mut listing: Listing) -> Result<(), Unknown> {
        self.confirm_remembered(&mut listing)?;
        let listed = listing.finish(self.deadline)?;
        let is_empty = listed.files.is_empty() && listed.repositories.is_empty();
        if is_empty && !git::is_top(self.project.root()) {
            return Err(Unknown::Ignored);
        }
        let files = self.with_inner_repositories(listed)?;
        self.table.list(&files);
        drop(files);
        self.unlist_state_folder();
        self.examine_the_rest()
    }

    fn check_time(&self) -> Result<(), Unknown> {
        if Instant::now() > self.deadline {
            return Err(Unknown::OutOfTime);
        }
        Ok(())
    }

    fn is_wanted(&self, path: &[u8]) -> bool {
        self.inputs.iter().any(|inputs| inputs.covers(path))
    }

    fn confirm_remembered(&mut self, listing: &mut Listing) -> Result<(), Unknown> {
        for index in 0..self.table.rows.len() {
            if index % STATS_BETWEEN_READS == 0 {
                self.check_time()?;
                listing.keep_up();
            }
            let row = &self.table.rows[index];
            if let Some(seen) = &row.seen
                && self.is_wanted(self.table.path(row))
            {
                self.table.rows[index].is_current =
                    self.disk.confirms(self.table.c_path(row), seen);
            }
        }
        Ok(())
    }

    /// The listed files, and those of submodules and nested repositories at any depth.
    fn with_inner_repositories(&self, listed: Listed) -> Result<Vec<u8>, Unknown> {
        let mut files = listed.files;
        let mut waiting = listed.repositories;
        while let Some(folder) = waiting.pop() {
            if !self.should_enter(&folder) {
                continue;
            }
            let inner = Listing::start(&self.disk.full_path(&folder))?.finish(self.deadline)?;
            for path in inner.files.split_inclusive(|byte| *byte == 0) {
                files.extend([&folder[..], b"/", path].concat());
            }
            for path in inner.repositories {
                waiting.push([&folder[..], b"/", &path].concat());
            }
        }
        Ok(files)
    }

    fn should_enter(&self, folder: &[u8]) -> bool {
        let top = self.disk.full_path(folder);
        let is_wanted = self.inputs.iter().any(|inputs| inputs.may_reach(folder));
        if !is_wanted || top.is_symlink() || !git::is_top(&top) {
            return false;
        }
        // Another worktree of this repository has results of its own.
        git::common_folder(&top) != git::top(self.project.root()).and_then(git::common_folder)
    }

    fn unlist_state_folder(&mut self) {
        let Some(folder) = &self.state_folder else {
            return;
        };
        let first = self.table.position(&[folder, &b"/"[..]].concat());
        for index in first..self.table.rows.len() {
            if !is_within(self.table.path(&self.table.rows[index]), folder) {
                break;
            }
            self.table.rows[index].is_listed = false;
        }
    }

    fn examine_the_rest(&mut self) -> Result<(), Unknown> {
        let long_ago = nanoseconds(SystemTime::now()) - REMOVAL_MEMORY;
        for index in 0..self.table.rows.len() {
            let row = &self.table.rows[index];
            let is_settled = row.is_current && row.is_listed;
            if is_settled || !self.is_wanted(self.table.path(row)) {
                continue;
            }
            self.check_time()?;
            let path = self.table.c_path(row);
            let seen = if row.is_listed {
                Some(self.disk.examine(path))
            } else if row.is_current {
                row.seen
                    .filter(|seen| !seen.exists() && seen.changed > long_ago)
            } else if row.seen.is_some() && self.disk.is_missing(path) {
                Some(self.disk.examine(path))
            } else {
                None
            };
            let row = &mut self.table.rows[index];
            self.differs_from_cache |= row.seen != seen;
            row.seen = seen;
            row.is_current = true;
        }
        Ok(())
    }
}
