//! One look at the files: confirm what the cache remembers while git makes its list, then read the rest.
//!
//! A row is current only after its file was stat'ed in this look. The cache saves reading, and decides nothing else.

use super::disk::Disk;
use super::listing::{Listed, Listing};
use super::table::Table;
use super::{Cache, Unknown};
use crate::repo::patterns::Inputs;
use crate::repo::{Project, git};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Instant;

const CACHE_FILE: &str = "content";
const LARGEST_CACHE: usize = 512 << 20;
/// So many stats take less time than git needs to fill its pipe.
const STATS_BETWEEN_READS: usize = 128;

struct Look<'a> {
    project: &'a Project,
    inputs: &'a [&'a Inputs],
    deadline: Instant,
    disk: Disk<'a>,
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

/// The path from the root, if the state folder lies below it.
fn state_folder(project: &Project) -> Option<Vec<u8>> {
    let real = project.store.path().canonicalize().ok()?;
    let inside = real.strip_prefix(project.root()).ok()?;
    Some(inside.as_os_str().as_bytes().to_vec())
}

impl Look<'_> {
    fn complete(&mut self, mut listing: Listing) -> Result<(), Unknown> {
        self.confirm_remembered(&mut listing)?;
        let mut listed = listing.finish(self.deadline)?;
        let is_empty = listed.files.is_empty() && listed.repositories.is_empty();
        if is_empty && !git::is_top(self.project.root()) {
            return Err(Unknown::Ignored);
        }
        loop {
            self.list(listed)?;
            listed = Listed::default();
            listed.repositories = self.examine_the_rest()?;
            if listed.repositories.is_empty() {
                self.table.unlist_below_files();
                return Ok(());
            }
        }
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

    /// Marks the listed files in the table, with those of submodules and nested repositories at any depth.
    fn list(&mut self, listed: Listed) -> Result<(), Unknown> {
        let mut files = listed.files;
        let mut waiting = listed.repositories;
        while let Some(folder) = waiting.pop() {
            if !self.inputs.iter().any(|inputs| inputs.may_reach(&folder)) {
                continue;
            }
            let top = self.disk.full_path(&folder);
            if top.symlink_metadata().is_ok_and(|about| !about.is_dir()) {
                files.extend([&folder[..], b"\0"].concat());
                continue;
            }
            let inner = self.list_inner(&top)?;
            for path in inner.files.split_inclusive(|byte| *byte == 0) {
                files.extend([&folder[..], b"/", path].concat());
            }
            for path in inner.repositories {
                waiting.push([&folder[..], b"/", &path].concat());
            }
        }
        self.table.list(&files);
        if let Some(folder) = state_folder(self.project) {
            self.table.unlist_folder(&folder);
        }
        Ok(())
    }

    /// What lies in a folder that the outer repository takes for another one.
    fn list_inner(&self, top: &Path) -> Result<Listed, Unknown> {
        if git::is_top(top) {
            // Another worktree of this repository has results of its own.
            let ours = git::top(self.project.root()).and_then(git::common_folder);
            if git::common_folder(top) == ours {
                return Ok(Listed::default());
            }
            let listed = Listing::start(top)?.finish(self.deadline)?;
            // Where `.git` is no repository, the outer one answers, and names only the submodule itself.
            if listed.repositories != [b"./"] {
                return Ok(listed);
            }
        }
        // A submodule that is not checked out is nearly always empty.
        if !top.read_dir().is_ok_and(|names| names.count() > 0) {
            return Ok(Listed::default());
        }
        Listing::walk(top)?.finish(self.deadline)
    }

    /// Makes every wanted row current. Returns the repositories that stand where git tracks a file.
    fn examine_the_rest(&mut self) -> Result<Vec<Vec<u8>>, Unknown> {
        let mut repositories = Vec::new();
        for index in 0..self.table.rows.len() {
            let row = &self.table.rows[index];
            let path = self.table.path(row);
            if (row.is_current && row.is_listed) || !self.is_wanted(path) {
                continue;
            }
            self.check_time()?;
            let seen = if row.is_listed {
                let seen = self.disk.examine(self.table.c_path(row), row.seen);
                if !seen.exists() && git::is_top(&self.disk.full_path(path)) {
                    repositories.push(path.to_vec());
                }
                Some(seen)
            } else {
                self.disk.recent_removal(self.table.c_path(row), row.seen)
            };
            let row = &mut self.table.rows[index];
            self.differs_from_cache |= row.seen != seen;
            row.seen = seen;
            row.is_current = seen.is_some();
        }
        Ok(repositories)
    }
}
