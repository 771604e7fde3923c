//! Paths with what was seen at each, in memory and as the cache file.
//!
//! The file is a checksum, then for each path its three numbers, the path and a NUL. One that is damaged, or that
//! another format or hasher wrote, fails the checksum and counts as empty.

use super::disk::Seen;
use crate::sort;
use std::ffi::CStr;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

const FORMAT: &[u8] = b"routines content 1";

/// Rows in the order of their paths' bytes.
#[derive(Default)]
pub struct Table {
    /// Holds every path, each followed by NUL. One block takes far less time and memory than one for each path.
    names: Vec<u8>,
    pub rows: Vec<Row>,
}

pub struct Row {
    name: Range<usize>,
    /// `None` if no look has ever needed the file.
    pub seen: Option<Seen>,
    /// Git names the path in this look.
    pub is_listed: bool,
    /// `seen` is true of this look, and not just remembered.
    pub is_current: bool,
}

impl Row {
    fn new(name: Range<usize>, seen: Option<Seen>) -> Row {
        Row {
            name,
            seen,
            is_listed: false,
            is_current: false,
        }
    }
}

impl Table {
    pub fn path(&self, row: &Row) -> &[u8] {
        &self.names[row.name.clone()]
    }

    pub fn c_path(&self, row: &Row) -> &CStr {
        CStr::from_bytes_until_nul(&self.names[row.name.start..]).unwrap_or_default()
    }

    /// The index of the first row whose path is not before `path`.
    fn position(&self, path: &[u8]) -> usize {
        self.rows.partition_point(|row| self.path(row) < path)
    }

    pub fn find(&self, path: &[u8]) -> Option<&Row> {
        let row = self.rows.get(self.position(path))?;
        (self.path(row) == path).then_some(row)
    }

    pub fn unlist_folder(&mut self, folder: &[u8]) {
        let prefix = [folder, b"/"].concat();
        for index in self.position(&prefix)..self.rows.len() {
            if !self.path(&self.rows[index]).starts_with(&prefix) {
                break;
            }
            self.rows[index].is_listed = false;
        }
    }

    /// Where a symlink has replaced a tracked folder, git lists both it and the files that are gone.
    pub fn unlist_below_files(&mut self) {
        for next in 1..self.rows.len() {
            let row = &self.rows[next - 1];
            let path = self.path(row);
            if self.path(&self.rows[next]).starts_with(path)
                && row.is_current
                && row.seen.is_some_and(|seen| seen.exists())
            {
                self.unlist_folder(&Vec::from(path));
            }
        }
    }

    /// Marks the NUL-terminated `paths` as listed, and adds rows for those that are new.
    pub fn list(&mut self, mut paths: &[u8]) {
        let mut added = Vec::new();
        let mut next = 0;
        while let Ok(path) = CStr::from_bytes_until_nul(paths) {
            let path = path.to_bytes();
            paths = &paths[path.len() + 1..];
            // Git's order is ours, so the next row is nearly always the one.
            if !self.has_at(next, path) {
                next = self.position(path);
            }
            if self.has_at(next, path) {
                self.rows[next].is_listed = true;
                next += 1;
                continue;
            }
            let start = self.names.len();
            self.names.extend_from_slice(path);
            self.names.push(0);
            added.push(Row {
                is_listed: true,
                ..Row::new(start..start + path.len(), None)
            });
        }
        if !added.is_empty() {
            self.rows.extend(added);
            let path = |row: &Row| &self.names[row.name.clone()];
            sort::by(&mut self.rows, |one, other| path(one).cmp(path(other)));
            // A file with a merge conflict is listed once for each side.
            self.rows.dedup_by(|one, other| path(one) == path(other));
        }
    }

    fn has_at(&self, index: usize, path: &[u8]) -> bool {
        let row = self.rows.get(index);
        row.is_some_and(|row| self.path(row) == path)
    }

    pub fn decode(bytes: Vec<u8>) -> Option<Table> {
        let mut rest = &bytes[..];
        if take_number(&mut rest)? != checksum(rest) {
            return None;
        }
        let mut rows = Vec::new();
        while !rest.is_empty() {
            let seen = Seen {
                content: take_number(&mut rest)?,
                stamp: take_number(&mut rest)?,
                changed: take_number(&mut rest)? as i64,
            };
            let start = bytes.len() - rest.len();
            let length = CStr::from_bytes_until_nul(rest).ok()?.count_bytes();
            rest = &rest[length + 1..];
            rows.push(Row::new(start..start + length, Some(seen)));
        }
        Some(Table { names: bytes, rows })
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = vec![0; 8];
        for row in &self.rows {
            let Some(seen) = row.seen else { continue };
            for number in [seen.content, seen.stamp, seen.changed as u64] {
                bytes.extend_from_slice(&number.to_le_bytes());
            }
            bytes.extend_from_slice(self.c_path(row).to_bytes_with_nul());
        }
        let sum = checksum(&bytes[8..]);
        bytes[..8].copy_from_slice(&sum.to_le_bytes());
        bytes
    }
}

fn take_number(rest: &mut &[u8]) -> Option<u64> {
    let (number, after) = rest.split_first_chunk()?;
    *rest = after;
    Some(u64::from_le_bytes(*number))
}

fn checksum(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(FORMAT);
    hasher.write(bytes);
    hasher.finish()
}
