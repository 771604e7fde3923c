//! The state folder and its subfolders: private, ignored by git, and never entered through a symlink.

use crate::error::{Context, Result, refuse};
use crate::sys::files::{self, Staged};
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const PRIVATE: u32 = 0o600;

/// A place for state that may not exist yet.
#[derive(Debug, Clone)]
pub struct Store {
    path: PathBuf,
    /// A clone may come with symlinks at the default place; a place that the user chose is taken as given.
    is_default: bool,
}

/// A folder of state that was found or made.
pub struct Folder(PathBuf);

impl Store {
    pub fn in_clone(root: &Path) -> Store {
        Store {
            path: root.join("work/routines"),
            is_default: true,
        }
    }

    pub fn chosen(path: PathBuf) -> Store {
        Store {
            path,
            is_default: false,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path, unless it is the default.
    pub fn chosen_path(&self) -> Option<&Path> {
        (!self.is_default).then_some(&self.path)
    }

    /// The folder, if it exists. Nothing is written.
    pub fn open(&self) -> Result<Option<Folder>> {
        let exists = match self.path.parent() {
            Some(work) if self.is_default => {
                is_folder(work, false)? && is_folder(&self.path, false)?
            }
            _ => is_folder(&self.path, true)?,
        };
        Ok(exists.then(|| Folder(self.path.clone())))
    }

    /// The subfolder `name`, if it exists. Nothing is written.
    pub fn open_child(&self, name: &str) -> Result<Option<Folder>> {
        self.open()?.map_or(Ok(None), |folder| folder.child(name))
    }

    /// The folder, made if it is missing.
    pub fn create(&self) -> Result<Folder> {
        let is_new = self.open()?.is_none();
        if is_new {
            self.path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .on("make the state folder", &self.path)?;
            make_folder(&self.path)?;
        }
        let ignore = self.path.join(".gitignore");
        if (is_new || self.is_default)
            && !ignore.symlink_metadata().is_ok_and(|about| about.len() > 0)
        {
            let file = files::private().write(true).create(true).open(&ignore);
            file.and_then(|mut file| std::io::Write::write_all(&mut file, b"*\n"))
                .on("write", &ignore)?;
        }
        let folder = Folder(self.path.clone());
        if self.is_default {
            super::undo::clear_old_records(&folder);
        }
        Ok(folder)
    }
}

fn is_folder(path: &Path, follow: bool) -> Result<bool> {
    let about = match if follow {
        path.metadata()
    } else {
        path.symlink_metadata()
    } {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        about => about.on("use the state folder", path)?,
    };
    if !about.is_dir() {
        let what = if about.is_symlink() {
            "a symlink"
        } else {
            "not a folder"
        };
        refuse!(
            File,
            "cannot keep state in {}: it is {what}; move it away or give --state",
            path.display()
        );
    }
    Ok(true)
}

fn make_folder(path: &Path) -> Result<()> {
    match files::make_private_folder(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => is_folder(path, false).map(drop),
        made => made.on("make the state folder", path),
    }
}

impl Folder {
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn child(&self, name: &str) -> Result<Option<Folder>> {
        let path = self.0.join(name);
        Ok(is_folder(&path, false)?.then_some(Folder(path)))
    }

    pub fn create_child(&self, name: &str) -> Result<Folder> {
        let path = self.0.join(name);
        make_folder(&path).map(|()| Folder(path))
    }

    pub fn read(&self, name: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        let path = self.0.join(name);
        files::read_private(&path, limit).on("read", &path)
    }

    /// Opens a file to read and write, making it if it is missing.
    pub fn open(&self, name: &str) -> Result<File> {
        let path = self.0.join(name);
        files::private()
            .read(true)
            .write(true)
            .create(true)
            .open(&path)
            .on("write", &path)
    }

    /// Replaces a file in one step, so that readers see the old content or the new.
    pub fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.0.join(name);
        Staged::new(path.clone(), bytes, PRIVATE)
            .and_then(Staged::commit)
            .on("write", &path)
    }

    /// Puts new content for a file on the disk, to replace it later.
    pub fn stage_durably(&self, name: &str, bytes: &[u8]) -> Result<Staged> {
        let path = self.0.join(name);
        Staged::new(path.clone(), bytes, PRIVATE)
            .and_then(|staged| staged.file().sync_all().map(|()| staged))
            .on("write", &path)
    }

    /// Puts the folder's renames and removals on the disk.
    pub fn sync(&self) -> Result<()> {
        File::open(&self.0)
            .and_then(|folder| folder.sync_all())
            .on("write", &self.0)
    }

    /// Removes a file; `false` if there was none.
    pub fn remove(&self, name: &str) -> Result<bool> {
        let path = self.0.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).on("remove", &path),
        }
    }

    /// Opens and locks a file that others hold only briefly, waiting at most `patience`.
    pub fn lock(&self, name: &str, patience: Duration) -> Result<File> {
        let (file, began) = (self.open(name)?, Instant::now());
        // The kernel offers no lock wait with a time limit.
        loop {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) if began.elapsed() < patience => {
                    std::thread::sleep(Duration::from_millis(2))
                }
                Err(TryLockError::WouldBlock) => {
                    refuse!(
                        File,
                        "another process keeps {} locked; try again",
                        self.0.join(name).display()
                    )
                }
                locked => {
                    return locked
                        .map(|()| file)
                        .map_err(Into::into)
                        .on("lock", &self.0.join(name));
                }
            }
        }
    }

    /// Removes the files that nobody has written for `age`.
    pub fn prune(&self, age: Duration) {
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let modified = entry.metadata().and_then(|about| about.modified());
            if modified.is_ok_and(|modified| modified.elapsed().is_ok_and(|elapsed| elapsed > age))
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
