//! A file's stat data, by its path from an open folder, which spares the kernel the walk down to that folder.

use super::check;
use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};

/// What is at a path. A symlink is not followed.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Kind {
    File,
    Executable,
    Symlink,
    Folder,
    /// A named pipe, a socket or a device.
    Special,
}

/// The stat data that a write changes. Times are nanoseconds since 1970.
pub struct Stat {
    pub kind: Kind,
    pub inode: u64,
    pub size: u64,
    pub modified: i64,
    /// The ctime, which no program can set back.
    pub changed: i64,
}

/// Opens the folder at `path` in `folder`. Nothing else is opened, so a named pipe cannot make it wait.
pub fn open_folder_at(folder: &File, path: &CStr) -> io::Result<File> {
    let flags = libc::O_RDONLY | libc::O_DIRECTORY | libc::O_CLOEXEC;
    // SAFETY: `path` is a C string, and the descriptor is new.
    unsafe {
        let descriptor = check(libc::openat(folder.as_raw_fd(), path.as_ptr(), flags))?;
        Ok(File::from_raw_fd(descriptor))
    }
}

/// `lstat` of `path` in `folder`.
pub fn stat_at(folder: &File, path: &CStr) -> io::Result<Stat> {
    // SAFETY: `path` is a C string, and all zeros is a valid `stat` for the call to fill in.
    let about = unsafe {
        let mut about: libc::stat = std::mem::zeroed();
        check(libc::fstatat(
            folder.as_raw_fd(),
            path.as_ptr(),
            &raw mut about,
            libc::AT_SYMLINK_NOFOLLOW,
        ))?;
        about
    };
    let kind = match about.st_mode & libc::S_IFMT {
        libc::S_IFREG if about.st_mode & libc::S_IXUSR != 0 => Kind::Executable,
        libc::S_IFREG => Kind::File,
        libc::S_IFLNK => Kind::Symlink,
        libc::S_IFDIR => Kind::Folder,
        _ => Kind::Special,
    };
    Ok(Stat {
        kind,
        inode: about.st_ino,
        size: about.st_size as u64,
        modified: nanoseconds(about.st_mtime, about.st_mtime_nsec),
        changed: nanoseconds(about.st_ctime, about.st_ctime_nsec),
    })
}

fn nanoseconds(seconds: i64, fraction: i64) -> i64 {
    seconds.wrapping_mul(1_000_000_000).wrapping_add(fraction)
}
