//! The content of a project's files, for telling whether a result is still true.
//!
//! A wrong "unchanged" is a false all-clear, so every doubt counts as a change or as [`Unknown`]. Only names, bytes,
//! symlink targets and the executable bit count. Looking writes nothing in git's folder.

mod disk;
mod listing;
mod look;
#[cfg(test)]
pub(super) mod scratch;
mod table;
#[cfg(test)]
mod tests;

use super::Project;
use super::patterns::Inputs;
use crate::sort;
use disk::nanoseconds;
use std::fmt;
use std::hash::{DefaultHasher, Hasher};
use std::time::{Duration, Instant, SystemTime};
use table::{Row, Table};

/// Whether a look may write the cache, which spares later looks from reading files again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cache {
    Read,
    Update,
}

/// Why the content cannot be told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unknown {
    OutsideGit,
    /// The project lies in a folder that an outer checkout ignores.
    Ignored,
    GitMissing,
    GitRefused,
    OutOfTime,
}

impl Unknown {
    /// Whether git has nothing to say about this project, as opposed to having failed.
    pub fn is_outside_git(&self) -> bool {
        matches!(self, Unknown::OutsideGit | Unknown::Ignored)
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Unknown::OutsideGit => "the project is not in a git repository",
            Unknown::Ignored => "git ignores the whole project",
            Unknown::GitMissing => "git is not on PATH",
            Unknown::GitRefused => "git could not list the files",
            Unknown::OutOfTime => "looking at the files took too long",
        })
    }
}

/// The files as they were at one look. Ask it only about files that the look's `inputs` covered.
pub struct Snapshot {
    table: Table,
    /// When the look ended, in nanoseconds since 1970.
    taken: i64,
}

impl Snapshot {
    /// Looks once at every file that some of `inputs` cover.
    pub fn take(
        project: &Project,
        inputs: &[&Inputs],
        patience: Duration,
        cache: Cache,
    ) -> Result<Snapshot, Unknown> {
        Ok(Snapshot {
            table: look::look(project, inputs, Instant::now() + patience, cache)?,
            taken: nanoseconds(SystemTime::now()),
        })
    }

    /// Sixteen hex digits, equal for equal content in any worktree.
    pub fn digest(&self, inputs: &Inputs) -> String {
        let mut hasher = DefaultHasher::new();
        for row in &self.table.rows {
            if let Some(content) = self.content(row)
                && inputs.covers(self.table.path(row))
            {
                hasher.write_u64(content);
            }
        }
        format!("{:016x}", hasher.finish())
    }

    /// The patterns without `!` that match no file.
    pub fn unmatched(&self, inputs: &Inputs) -> Vec<String> {
        let rows = self.table.rows.iter();
        let files = rows.filter(|row| self.content(row).is_some());
        inputs.unmatched(files.map(|row| self.table.path(row)))
    }

    /// The paths that differ from `earlier`, were added or were removed, in order.
    pub fn changed_since(&self, earlier: &Snapshot, inputs: &Inputs) -> Vec<String> {
        let mut changed = Vec::new();
        for (one, other) in [(self, earlier), (earlier, self)] {
            for row in &one.table.rows {
                let path = one.table.path(row);
                if inputs.covers(path) && one.content(row) != other.content_at(path) {
                    changed.push(String::from_utf8_lossy(path).into_owned());
                }
            }
        }
        sort::ascending(&mut changed);
        changed.dedup();
        changed
    }

    /// The paths that were written, made or removed between `start` and this look, even if that was undone.
    ///
    /// A ctime may lag `start` by one tick of the kernel's clock, so it is also compared with the `earlier` look.
    pub fn touched_since(
        &self,
        start: SystemTime,
        earlier: Option<&Snapshot>,
        inputs: &Inputs,
    ) -> Vec<String> {
        let start = nanoseconds(start);
        let mut touched = Vec::new();
        for row in &self.table.rows {
            let path = self.table.path(row);
            let Some(seen) = row.seen else {
                continue;
            };
            let changed_before = earlier.and_then(|earlier| earlier.ctime_at(path));
            let is_rewritten =
                seen.exists() && changed_before.is_some_and(|changed| changed != seen.changed);
            if (is_rewritten || seen.changed_between(start, self.taken)) && inputs.covers(path) {
                touched.push(String::from_utf8_lossy(path).into_owned());
            }
        }
        touched
    }

    fn ctime_at(&self, path: &[u8]) -> Option<i64> {
        let row = self.table.find(path).filter(|row| row.is_current)?;
        Some(row.seen?.changed)
    }

    /// `None` where there is no file that counts.
    fn content(&self, row: &Row) -> Option<u64> {
        match row.seen {
            _ if !row.is_listed => None,
            Some(seen) if row.is_current => seen.exists().then_some(seen.content),
            // A file that this look passed over must not equal itself in another look.
            _ => Some(self.taken as u64),
        }
    }

    fn content_at(&self, path: &[u8]) -> Option<u64> {
        self.content(self.table.find(path)?)
    }
}
