//! Private files, bounded reads, atomic replacement and the run lock.

use super::check;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Options for a file that only its owner reads. Opening follows no symlink and never waits on a named pipe.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options
        .mode(0o600)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

/// Whether `path` is a folder, and not a symlink to one.
pub fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|about| about.is_dir())
}

/// Makes a folder that only its owner can enter.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Reads a user's file, which may be a symlink. A missing file is `None`.
pub fn read(path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    read_with(
        OpenOptions::new().custom_flags(libc::O_NONBLOCK),
        path,
        limit,
    )
}

/// Reads one of our own files, never through a symlink. A missing file is `None`.
pub fn read_private(path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    read_with(&mut private(), path, limit)
}

fn read_with(options: &mut OpenOptions, path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let file = match options.read(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    let about = file.metadata()?;
    if !about.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if about.len() > limit as u64 {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} MiB",
            limit >> 20
        )));
    }
    let mut bytes = Vec::with_capacity(about.len() as usize);
    file.take(about.len()).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// The home folder with its symlinks resolved, so that it compares with a clone's path.
pub fn real_home() -> Option<PathBuf> {
    std::env::home_dir()?.canonicalize().ok()
}

/// Whether opening failed because the path is a symlink.
pub fn refused_symlink(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ELOOP)
}

/// Whether `path` is a file that somebody may execute.
pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|about| about.is_file() && about.permissions().mode() & 0o111 != 0)
}

/// Sets the times of an existing file to now, in one system call. A symlink is not followed.
pub fn touch(path: &Path) -> io::Result<()> {
    let name = std::ffi::CString::new(path.as_os_str().as_encoded_bytes())?;
    let now = std::ptr::null();
    // SAFETY: `name` is a C string, and null stands for the present time.
    check(unsafe {
        libc::utimensat(
            libc::AT_FDCWD,
            name.as_ptr(),
            now,
            libc::AT_SYMLINK_NOFOLLOW,
        )
    })
    .map(drop)
}

/// Whether we could write in `folder`, without trying.
pub fn check_writable(folder: &Path) -> io::Result<()> {
    let name = std::ffi::CString::new(folder.as_os_str().as_encoded_bytes())?;
    // SAFETY: `name` is a C string, and all zeros is a valid `statvfs` for the call to fill in.
    let disk = unsafe {
        let mut disk: libc::statvfs = std::mem::zeroed();
        check(libc::access(name.as_ptr(), libc::W_OK))?;
        check(libc::statvfs(name.as_ptr(), &raw mut disk))?;
        disk
    };
    if disk.f_blocks > 0 && disk.f_bfree == 0 {
        Err(io::ErrorKind::StorageFull.into())
    } else {
        Ok(())
    }
}

/// Gives `file` the permissions of `old` and, where we may, its owner.
pub fn copy_access(old: &fs::Metadata, file: &File) -> io::Result<()> {
    let _ = std::os::unix::fs::fchown(file, Some(old.uid()), Some(old.gid()));
    file.set_permissions(old.permissions())
}

/// Puts a file or folder on the disk, as far as its file system can.
pub fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // On macOS std asks for `F_FULLFSYNC`, which network shares lack. Some cannot sync a folder at all.
        Err(error) if is_unsupported(&error) => {}
        synced => return synced,
    }
    // SAFETY: the call takes a plain number.
    match check(unsafe { libc::fsync(file.as_raw_fd()) }) {
        Err(error) if !is_unsupported(&error) => Err(error),
        _ => Ok(()),
    }
}

fn is_unsupported(error: &io::Error) -> bool {
    let codes = [libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOTTY, libc::EINVAL];
    error
        .raw_os_error()
        .is_some_and(|code| codes.contains(&code))
}

/// Removes a folder with all it holds, read-only folders too, as far as it can.
///
/// Each subfolder is first moved up to the top, so that paths stay short however deep the tree is.
pub fn remove_tree(top: &Path) {
    if !is_real_folder(top) {
        let _ = fs::remove_file(top);
        return;
    }
    let unlock = |folder: &Path| fs::set_permissions(folder, PermissionsExt::from_mode(0o700));
    let _ = unlock(top);
    let mut pending = vec![top.to_owned()];
    let mut moved = 0;
    while let Some(folder) = pending.pop() {
        let entries: Vec<_> = fs::read_dir(&folder)
            .into_iter()
            .flatten()
            .flatten()
            .collect();
        for entry in entries {
            let path = entry.path();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let _ = fs::remove_file(path);
                continue;
            }
            moved += 1;
            let place = top.join(format!(".removing-{}-{moved}", std::process::id()));
            if unlock(&path)
                .and_then(|()| fs::rename(&path, &place))
                .is_ok()
            {
                pending.push(place);
            }
        }
        let _ = fs::remove_dir(folder);
    }
    let _ = fs::remove_dir(top);
}

/// New content waiting beside the file that it will replace. Dropped uncommitted, it leaves nothing behind.
///
/// Each has a temporary name of its own, `.RANDOM.NAME.tmp`, so writers never put each other's content in place.
pub struct Staged {
    file: File,
    temporary: Option<PathBuf>,
    target: PathBuf,
}

impl Staged {
    /// Writes `bytes` beside `target`, with permissions `mode` less the umask.
    pub fn new(target: PathBuf, bytes: &[u8], mode: u32) -> io::Result<Staged> {
        let random = RandomState::new().hash_one(std::process::id());
        let mut name = OsString::from(format!(".{random:016x}"));
        name.push(Staged::name_ending(&target));
        let temporary = target.with_file_name(name);
        let file = private()
            .mode(mode)
            .write(true)
            .create_new(true)
            .open(&temporary)?;
        let mut staged = Staged {
            file,
            temporary: Some(temporary),
            target,
        };
        staged.file.write_all(bytes)?;
        Ok(staged)
    }

    fn name_ending(target: &Path) -> OsString {
        let mut ending = OsString::from(".");
        ending.push(target.file_name().unwrap_or_default());
        ending.push(".tmp");
        ending
    }

    /// Removes what killed writers of `target` left beside it. The caller must be its only writer at present.
    pub fn remove_leftovers(target: &Path) {
        let folder = target.parent().unwrap_or(target);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if Staged::is_leftover(&entry.file_name(), target) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    /// Whether `name` is that of a file that was staged for `target`.
    pub fn is_leftover(name: &std::ffi::OsStr, target: &Path) -> bool {
        let ending = Staged::name_ending(target);
        match name
            .as_encoded_bytes()
            .strip_suffix(ending.as_encoded_bytes())
        {
            Some([b'.', random @ ..]) => {
                random.len() == 16 && random.iter().all(u8::is_ascii_hexdigit)
            }
            _ => false,
        }
    }

    /// The staged file, for syncing it or setting its permissions.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Replaces the target in one step.
    pub fn commit(mut self) -> io::Result<()> {
        if let Some(temporary) = &self.temporary {
            fs::rename(temporary, &self.target)?;
        }
        self.temporary = None;
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            let _ = fs::remove_file(temporary);
        }
    }
}

/// Locks a file or folder that others hold only briefly; `false` if it is still taken after `patience`.
pub fn lock_within(file: &File, patience: Duration) -> io::Result<bool> {
    let began = Instant::now();
    // The kernel offers no lock wait with a time limit.
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if began.elapsed() >= patience => return Ok(false),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

/// Locks `file` for as long as any process keeps this open file; `false` if it is taken and `wait` is off.
///
/// This is not `File::lock`, because a reader could test that lock only by taking it, and so turn a run away.
pub fn take_lock(file: &File, wait: bool) -> io::Result<bool> {
    match whole_file_lock(
        file,
        if wait {
            libc::F_OFD_SETLKW
        } else {
            libc::F_OFD_SETLK
        },
    ) {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => {
            Ok(false)
        }
        locked => locked.map(|_| true),
    }
}

/// Whether somebody holds the lock of [`take_lock`].
pub fn is_locked(file: &File) -> bool {
    whole_file_lock(file, libc::F_OFD_GETLK)
        .is_ok_and(|lock| lock.l_type != libc::F_UNLCK as libc::c_short)
}

fn whole_file_lock(file: &File, command: libc::c_int) -> io::Result<libc::flock> {
    // SAFETY: all zeros is a valid `flock` that covers the whole file, and it outlives the call.
    unsafe {
        let mut lock: libc::flock = std::mem::zeroed();
        lock.l_type = libc::F_WRLCK as libc::c_short;
        check(libc::fcntl(file.as_raw_fd(), command, &raw mut lock)).map(|_| lock)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_synced_is_no_error() {
        let null = File::create("/dev/null").unwrap();
        assert!(null.sync_all().is_err());
        sync(&null).unwrap();
    }
}
