//! What one file holds now.
//!
//! Stat data stand in for a file's bytes only if the file was at rest when it was read. A second write within one tick
//! of the file system's clock would leave them as they were.

use crate::sys::files;
use crate::sys::stat::{Kind, Stat, open_folder_at, stat_at};
use std::ffi::{CStr, CString, OsStr};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

/// A larger file stands by its stat data.
const LARGEST_READ: u64 = 64 << 20;
const SECOND: i64 = 1_000_000_000;
/// How long a removed file is remembered, so that a run that began before its removal learns of it.
const REMOVAL_MEMORY: i64 = 24 * 3600 * SECOND;
/// Well over a tick of any clock that gives fractions of a second.
const REST: i64 = SECOND / 10;

/// What was found at a path.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Seen {
    /// A hash of the path, the kind and the bytes; 0 if no file is there.
    pub content: u64,
    /// A hash of the stat data that vouch for `content`; 0 if they cannot.
    pub stamp: u64,
    /// The ctime. For a missing file it is that of its nearest folder, when the file was first missed.
    pub changed: i64,
}

impl Seen {
    pub fn exists(&self) -> bool {
        self.content != 0
    }

    /// Whether the last change may lie between two times.
    pub fn changed_between(&self, start: i64, end: i64) -> bool {
        self.changed <= end && self.changed.saturating_add(rounding(self.changed)) >= start
    }
}

/// The project's files.
pub struct Disk<'a> {
    root: &'a Path,
    folder: File,
    /// The folder of the last file that was confirmed, since the next is usually beside it.
    nearby: Option<(CString, File)>,
    buffer: Vec<u8>,
}

impl Disk<'_> {
    pub fn open(root: &Path) -> io::Result<Disk<'_>> {
        Ok(Disk {
            root,
            folder: File::open(root)?,
            nearby: None,
            buffer: vec![0; 32 << 10],
        })
    }

    pub fn full_path(&self, path: &[u8]) -> PathBuf {
        self.root.join(OsStr::from_bytes(path))
    }

    /// Whether the stat data alone show that `seen` still holds.
    pub fn confirms(&mut self, path: &CStr, seen: &Seen) -> bool {
        match self.stat_nearby(path) {
            Ok(stat) => seen.stamp == stamp(&stat),
            Err(error) => is_missing(&error) && !seen.exists(),
        }
    }

    /// Spares the kernel the walk down to the same folder for each of its files.
    fn stat_nearby(&mut self, path: &CStr) -> io::Result<Stat> {
        let bytes = path.to_bytes();
        let Some(slash) = bytes.iter().rposition(|byte| *byte == b'/') else {
            return stat_at(&self.folder, path);
        };
        let folder = match &mut self.nearby {
            Some((name, folder)) if name.as_bytes() == &bytes[..slash] => folder,
            nearby => {
                let name = CString::new(&bytes[..slash])?;
                let folder = open_folder_at(&self.folder, &name)?;
                &nearby.insert((name, folder)).1
            }
        };
        stat_at(folder, &path[slash + 1..])
    }

    /// What is worth remembering of a file that git no longer lists.
    pub fn recent_removal(&self, path: &CStr, earlier: Option<Seen>) -> Option<Seen> {
        let is_gone = earlier.is_some() && stat_at(&self.folder, path).is_err();
        let seen = is_gone.then(|| self.missing(path, earlier))?;
        (seen.changed > nanoseconds(SystemTime::now()) - REMOVAL_MEMORY).then_some(seen)
    }

    pub fn examine(&mut self, path: &CStr, earlier: Option<Seen>) -> Seen {
        let mut hasher = DefaultHasher::new();
        hasher.write(path.to_bytes_with_nul());
        let stat = match stat_at(&self.folder, path) {
            Ok(stat) if stat.kind != Kind::Folder => stat,
            // In a folder that we may not enter, a file stands by that folder's ctime.
            Err(error) if !is_missing(&error) => {
                let changed = self.nearest_folder_change(path);
                hasher.write_i64(changed);
                return Seen {
                    content: hasher.finish().max(1),
                    stamp: 0,
                    changed,
                };
            }
            _ => return self.missing(path, earlier),
        };
        // The clock is read before the bytes, so that any write that they lack gets a later ctime.
        let is_at_rest = is_at_rest(stat.changed, nanoseconds(SystemTime::now()));

        stat.kind.hash(&mut hasher);
        let is_large = stat.size > LARGEST_READ;
        let is_unreadable = !is_large && self.read(path, stat.kind, &mut hasher).is_err();
        if is_large || is_unreadable {
            hasher.write_u64(stamp(&stat));
        }
        let can_vouch = is_at_rest && !is_unreadable;
        Seen {
            content: hasher.finish().max(1),
            stamp: if can_vouch { stamp(&stat) } else { 0 },
            changed: stat.changed,
        }
    }

    fn read(&mut self, path: &CStr, kind: Kind, hasher: &mut DefaultHasher) -> io::Result<()> {
        let path = self.full_path(path.to_bytes());
        match kind {
            Kind::Symlink => hasher.write(fs::read_link(path)?.as_os_str().as_bytes()),
            Kind::File | Kind::Executable => {
                let mut file = files::private().read(true).open(path)?.take(LARGEST_READ);
                while let count @ 1.. = file.read(&mut self.buffer)? {
                    hasher.write(&self.buffer[..count]);
                }
            }
            Kind::Folder | Kind::Special => {}
        }
        Ok(())
    }

    fn missing(&self, path: &CStr, earlier: Option<Seen>) -> Seen {
        match earlier {
            Some(seen) if !seen.exists() => seen,
            _ => Seen {
                changed: self.nearest_folder_change(path),
                ..Seen::default()
            },
        }
    }

    fn nearest_folder_change(&self, path: &CStr) -> i64 {
        let from_root = Path::new(".").join(OsStr::from_bytes(path.to_bytes()));
        for folder in from_root.ancestors().skip(1) {
            let name = CString::new(folder.as_os_str().as_bytes()).unwrap_or_default();
            if let Ok(stat) = stat_at(&self.folder, &name) {
                return stat.changed;
            }
        }
        0
    }
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn stamp(stat: &Stat) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write_u64(stat.inode);
    hasher.write_u64(stat.size);
    hasher.write_i64(stat.modified);
    hasher.write_i64(stat.changed);
    hasher.write_u8(stat.kind as u8);
    hasher.finish().max(1)
}

/// Whether a write at `now` would give a file another ctime. One that lies ahead comes from a clock that was set back.
fn is_at_rest(changed: i64, now: i64) -> bool {
    now.abs_diff(changed) > (REST + rounding(changed)) as u64
}

/// How far a file's time may have been rounded down. Some file systems keep only whole, or even, seconds.
fn rounding(time: i64) -> i64 {
    if time % SECOND == 0 { 2 * SECOND } else { 0 }
}

/// `time` as files have it.
pub fn nanoseconds(time: SystemTime) -> i64 {
    let since_1970 = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since_1970.as_nanos() as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_at_rest_once_its_clock_has_ticked() {
        // The ctime and the present, in milliseconds.
        let cases = [
            (10_500, 10_500, false),
            (10_500, 10_510, false),
            (10_500, 10_490, false),
            (10_500, 10_700, true),
            (10_500, 5_000, true),
            (10_000, 11_999, false),
            (10_000, 12_200, true),
        ];
        for (changed, now, expected) in cases {
            let found = is_at_rest(changed * 1_000_000, now * 1_000_000);
            assert_eq!(found, expected, "{changed} {now}");
        }
    }
}
