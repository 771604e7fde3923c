//! Private copies, which take a routine's writes in place of the project's files.
//!
//! A file counts as one that would change only if nobody else has changed it during the run.

use crate::sys::files;
use crate::sys::watch::OpenFlags;
use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub struct Copies {
    folder: PathBuf,
    started: SystemTime,
    by_original: HashMap<PathBuf, Copy>,
}

struct Copy {
    path: PathBuf,
    /// The original's content when the routine first wrote. `None` if somebody had just edited it, since the routine
    /// may then be writing back what it read before.
    original: Option<u64>,
}

/// The originals that the routine wrote to, and that nobody else changed meanwhile.
#[derive(Default)]
pub struct Compared {
    pub different: Vec<PathBuf>,
    pub same: Vec<PathBuf>,
}

impl Copies {
    /// `folder` is made at the first need, and removed at the end.
    pub fn new(folder: PathBuf, started: SystemTime) -> Copies {
        Copies {
            folder,
            started,
            by_original: HashMap::new(),
        }
    }

    /// Opens the copy of `original`.
    pub fn open(&mut self, original: &Path, flags: OpenFlags) -> io::Result<File> {
        flags.open(&self.filled(original)?)
    }

    pub fn truncate(&mut self, original: &Path, length: u64) -> io::Result<()> {
        let path = self.filled(original)?;
        files::private().write(true).open(path)?.set_len(length)
    }

    /// Takes the file at `source` as the copy of `original`.
    pub fn replace(&mut self, original: &Path, source: &Path) -> io::Result<()> {
        move_file(source, &self.path_for(original)?)
    }

    /// Compares each copy with its original, and removes the copies.
    pub fn finish(self) -> Compared {
        let mut compared = Compared::default();
        for (original, copy) in &self.by_original {
            if copy.original.is_none() || content(original) != copy.original {
                continue;
            }
            match content(&copy.path) {
                None => {}
                written if written == copy.original => compared.same.push(original.clone()),
                Some(_) => compared.different.push(original.clone()),
            }
        }
        if !self.by_original.is_empty() {
            files::remove_tree(&self.folder);
        }
        compared
    }

    /// The path of the copy, which is made if it is missing. It has the original's mode, so it is as hard to write.
    fn filled(&mut self, original: &Path) -> io::Result<PathBuf> {
        let path = self.path_for(original)?;
        if path.symlink_metadata().is_ok() {
            return Ok(path);
        }
        if let Err(error) = fs::copy(original, &path) {
            let _ = fs::remove_file(&path);
            return Err(error);
        }
        Ok(path)
    }

    fn path_for(&mut self, original: &Path) -> io::Result<PathBuf> {
        if let Some(copy) = self.by_original.get(original) {
            return Ok(copy.path.clone());
        }
        fs::create_dir_all(&self.folder)?;
        let path = self.folder.join(self.by_original.len().to_string());
        let content = content(original);
        let modified = original.symlink_metadata()?.modified()?;
        let was_edited = (self.started..=SystemTime::now()).contains(&modified);
        let copy = Copy {
            path: path.clone(),
            original: content.filter(|_| !was_edited),
        };
        self.by_original.insert(original.into(), copy);
        Ok(path)
    }
}

/// Moves the time of each file on by a microsecond. `paths` are from `root`.
///
/// A formatter that has written our copy may note in its cache that the real file, by its time, is in order. Ruff
/// would then pass it over from now on, even by hand.
pub fn outdate_caches(root: &Path, paths: &[String]) {
    for path in paths {
        if let Ok(file) = files::private().read(true).open(root.join(path))
            && let Ok(modified) = file.metadata().and_then(|about| about.modified())
        {
            let _ = file.set_modified(modified + Duration::from_micros(1));
        }
    }
}

/// Moves a file or symlink, also to another file system.
pub fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {}
        moved => return moved,
    }
    let _ = fs::remove_file(to);
    match fs::read_link(from) {
        Ok(target) => symlink(target, to)?,
        Err(_) => drop(fs::copy(from, to)?),
    }
    fs::remove_file(from)
}

/// A hash of a file's bytes, or of a symlink's target.
fn content(path: &Path) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    if let Ok(target) = fs::read_link(path) {
        hasher.write(target.as_os_str().as_encoded_bytes());
        return Some(!hasher.finish());
    }
    let mut reader = BufReader::new(files::private().read(true).open(path).ok()?);
    while let bytes @ [_, ..] = reader.fill_buf().ok()? {
        hasher.write(bytes);
        let count = bytes.len();
        reader.consume(count);
    }
    Some(hasher.finish())
}
